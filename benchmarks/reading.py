"""Time the reading of corpora up to their vocabulary, and `--phrases auto` against two passes of gensim's `Phrases`.

python benchmarks/reading.py CORPUS... [--threads 1 2] [--baseline OLD/src] [--phrases] [--split DIRECTORY]

`--split` also reads each corpus, which must be one text file, as 14,000 files in nested directories and as a zip of
them. Both are built in DIRECTORY unless they exist. Each time is the best of `--repeats` in a new process, after a
small run that loads the kernels.

`--phrases` requires gensim, which has no build for Python 3.14. Use a 3.13 environment that has gensim and wordlore's
dependencies, with PYTHONPATH set to src.
"""

import shutil
import sys
from pathlib import Path

from measuring import add_baseline_argument, create_parser, format_verdict, make_environment, run_process

FILE_COUNT, FILES_PER_DIRECTORY = 14_000, 100
MAX_LAYOUT_RATIO, MIN_TWO_THREAD_SPEEDUP = 1.5, 1.7

WORDLORE_PROGRAM = """
import logging, sys, time, wordlore
corpus, threads, repeats, *flags = sys.argv[1:]
options = dict.fromkeys(flags, "auto") | {"threads": int(threads)}
class ReadingFinished(Exception): pass
class StopAtVocabulary(logging.Handler):
    def emit(self, record):
        if record.getMessage().startswith("The vocabulary has"): raise ReadingFinished
logging.basicConfig(level="INFO", handlers=[StopAtVocabulary()])
def time_reading(corpus):
    start = time.perf_counter()
    try: wordlore.count(corpus, **options)
    except ReadingFinished: return time.perf_counter() - start
time_reading(["a b"] * 5)
print(min(time_reading(corpus) for _ in range(int(repeats))), file=sys.stderr)
"""
# gensim only learns the phrases, whereas wordlore also joins them in the corpus.
GENSIM_PROGRAM = """
import sys, time
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence
lines, settings = LineSentence(sys.argv[1]), dict(scoring="npmi", threshold=0.5, min_count=10)
start = time.perf_counter()
Phrases(Phrases(lines, **settings).freeze()[lines], **settings).freeze()
print(time.perf_counter() - start, file=sys.stderr)
"""


def time_program(program, *arguments, **options):
    return float(run_process(sys.executable, "-c", program, *arguments, **options).log.split()[-1])


def split_corpus(corpus, output_directory):
    """Return a directory with the lines of `corpus` in FILE_COUNT files of similar size, and a zip of it."""
    directory = output_directory / f"{corpus.stem}-files"
    archive = Path(f"{directory}.zip")
    if not archive.exists():
        size = corpus.stat().st_size
        with corpus.open("rb") as stream:
            for index in range(FILE_COUNT):
                group = index // FILES_PER_DIRECTORY
                path = directory / f"{group // 10:02}" / str(group % 10) / f"{index:05}.txt"
                path.parent.mkdir(parents=True, exist_ok=True)
                length = max(size * (index + 1) // FILE_COUNT - stream.tell(), 0)
                path.write_bytes(stream.read(length) + stream.readline())
        shutil.make_archive(directory, "zip", directory)
    return [directory, archive]


def measure_corpus(corpus, arguments):
    """Print and return the seconds that reading `corpus` takes with each number of threads."""
    megabytes = sum(path.stat().st_size for path in [corpus, *corpus.rglob("*")] if path.is_file()) / 1e6
    gensim_seconds = time_program(GENSIM_PROGRAM, corpus) if arguments.phrases else None
    seconds_by_threads = {}
    for threads in arguments.threads:
        command = (WORDLORE_PROGRAM, corpus, threads, arguments.repeats, *["phrases"] * arguments.phrases)
        seconds = seconds_by_threads[threads] = time_program(*command)
        line = f"{corpus.name}, {megabytes:.0f} MB, {threads} threads: {seconds:.2f} s, {megabytes / seconds:.1f} MB/s"
        if arguments.baseline:
            baseline_seconds = time_program(*command, env=make_environment(arguments.baseline))
            line += f"; baseline {baseline_seconds:.2f} s, ratio {seconds / baseline_seconds:.2f}"
        if gensim_seconds:
            line += f"; gensim {gensim_seconds:.1f} s, {gensim_seconds / seconds:.1f} times as long"
        print(line, flush=True)
    if {1, 2} <= seconds_by_threads.keys():
        speedup = seconds_by_threads[1] / seconds_by_threads[2]
        print(
            f"  two threads are {speedup:.2f} times as fast as one: {format_verdict(speedup >= MIN_TWO_THREAD_SPEEDUP)}"
        )
    return seconds_by_threads


def main():
    parser = create_parser(__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    add_baseline_argument(parser)
    parser.add_argument("--phrases", action="store_true")
    parser.add_argument("--split", type=Path)
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        layouts = split_corpus(corpus, arguments.split) if arguments.split else []
        one_file_seconds = measure_corpus(corpus, arguments)
        for layout in layouts:
            for threads, seconds in measure_corpus(layout, arguments).items():
                ratio = seconds / one_file_seconds[threads]
                print(f"  {threads} threads: {ratio:.2f} times one file: {format_verdict(ratio <= MAX_LAYOUT_RATIO)}")


if __name__ == "__main__":
    main()
