"""Compare the default model with gensim's skip-gram, both at 300d with their defaults, on the same tokens and threads.

    PYTHONPATH=src python3.13 benchmarks/skipgram.py --directory SCRATCH [1M] [17M] [50M]

gensim has no build for Python 3.14, so use a 3.13 environment that has gensim and wordlore's dependencies.
Skip-gram vectors that already exist in the directory are scored again, and not timed.
"""

import sys

from measuring import WORDLORE, create_directory, create_parser, run_process
from quality import report_quality
from wiki import list_extracts, prepare

# For each corpus, the slice of the extracts and the maximum number of tokens.
CORPORA = {"1M": (slice(1, 2), 1_000_000), "17M": (slice(0, 1), None), "50M": (slice(0, 3), None)}
# corpus_file is gensim's fastest input mode.
GENSIM_PROGRAM = """
import sys
from gensim.models import Word2Vec
model = Word2Vec(corpus_file=sys.argv[1], sg=1, vector_size=300, workers=int(sys.argv[3]))
model.wv.save_word2vec_format(sys.argv[2], binary=True)
"""


def main():
    parser = create_parser(__doc__)
    parser.add_argument("sizes", nargs="*", choices=CORPORA)
    parser.add_argument("--directory", type=create_directory, required=True)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    directory, threads, outputs = arguments.directory, arguments.threads, []
    for size in arguments.sizes or CORPORA:
        extract_slice, max_tokens = CORPORA[size]
        corpus = prepare(list_extracts()[extract_slice], directory / f"wiki-{size}.txt", max_tokens)
        wordlore_output, gensim_output = directory / f"blended-{size}.lore", directory / f"skipgram-{size}.bin"
        process = run_process(*WORDLORE, "train", corpus, "-o", wordlore_output, "--threads", threads)
        print(size, "wordlore:", process, flush=True)
        if not gensim_output.exists():
            process = run_process(sys.executable, "-c", GENSIM_PROGRAM, corpus, gensim_output, threads)
            print(size, "gensim:", process, flush=True)
        outputs += [wordlore_output, gensim_output]
    for path in outputs:
        report_quality(path)


if __name__ == "__main__":
    main()
