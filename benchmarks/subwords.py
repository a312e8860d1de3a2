"""Compare the default model with fastText's skip-gram, both at 100d with their defaults, on the same tokens.

    python benchmarks/subwords.py --directory SCRATCH [LANGUAGE]... [--no-training | --no-scores]

fastText vectors that already exist in the directory are scored again, and not timed. Requires `pip install fasttext`.
"""

import json
import os
import re
import statistics
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from measuring import WORDLORE, create_directory, create_parser, print_scores, run_process
from wiki import list_extracts, prepare

import wordlore
from wordlore._runtime.progress import ignore_progress
from wordlore.evaluation.catalog import load_task
from wordlore.evaluation.pairs import read_pairs

DATA_DIRECTORY = Path(os.environ.get("WORDLORE_DATA", "."))
# With these options, wordlore reads the same tokens as fastText.
READER_OPTIONS = ["--tokenizer", "whitespace", "--keep-repeats"]
TASKS = {"english": ["ws353", "rg65", "simlex", "simverb", "men", "rw", "google"]}
PAIR_FILES = {
    "german": [
        "wordsim-de-ru/simlex-german.txt",
        "wordsim-de-ru/wordsim353-german.txt",
        "wordsim-de-ru/semeval17-de.txt",
    ],
    "russian": [
        "multisimlex/russian.tsv",
        "wordsim-de-ru/wordsim353-russian.txt",
        "wordsim-de-ru/simlex-russian.txt",
        "wordsim-de-ru/russian-hj.csv",
    ],
    "french": ["multisimlex/french.tsv"],
}
ANALOGY_FILES = {"german": ["analogies-de-fr/german-syntactic.txt"], "french": ["analogies-de-fr/french.txt"]}
LANGUAGES = ["english", *PAIR_FILES]
# Saves the vectors of the vocabulary and of the query words. A phrase gets the mean of its words' vectors.
FASTTEXT_PROGRAM = """
import json, sys, fasttext, numpy as np
corpus, query_path, output, threads = sys.argv[1:]
model = fasttext.train_unsupervised(corpus, "skipgram", dim=100, thread=int(threads), verbose=0)
queries = json.load(open(query_path))
np.savez(
    output,
    words=json.dumps([model.words, queries]),
    vocabulary=[model[word] for word in model.words],
    queries=[model.get_sentence_vector(word.lower()) for word in queries],
)
"""


def iter_books(language):
    """Yield the bytes of each book in the Russian or French corpus."""
    if language == "russian":
        with tarfile.open(DATA_DIRECTORY / "ruslit" / "ruslit.tar.xz") as archive:
            yield from (archive.extractfile(member).read() for member in archive if member.name.endswith(".txt"))
    else:
        with zipfile.ZipFile(DATA_DIRECTORY / "eltec-fra" / "novels.zip") as archive:
            yield from map(archive.read, archive.namelist())


def prepare_corpus(language, directory):
    path = directory / f"{language}.txt"
    if language == "english":
        return prepare(list_extracts()[:1], path)
    if language == "german":
        return prepare([DATA_DIRECTORY / "dewiki" / "wiki.txt.bz2"], path)
    if not path.exists():
        lines = (line for book in iter_books(language) for line in book.decode(errors="replace").lower().splitlines())
        tokenized_lines = filter(None, (" ".join(re.findall(r"[^\W_]+", line)) for line in lines))
        path.write_text("\n".join(tokenized_lines), encoding="utf-8")
    return path


def list_rated_words(language):
    tasks = [load_task(name, ignore_progress) for name in TASKS.get(language, []) if name != "google"]
    pairs = [pair for task in tasks for pair in task.pairs]
    pairs += [pair for name in PAIR_FILES.get(language, []) for pair in read_pairs(DATA_DIRECTORY / name)]
    return sorted({word for pair in pairs for word in pair[:2]})


def time_command(title, *command):
    process = run_process(*command)
    print(f"{title}: {process}, {process.cpu_seconds:.1f} s of CPU", flush=True)


def train_models(language, directory, threads):
    corpus = prepare_corpus(language, directory)
    options = ["--dim", 100, "--threads", threads, *READER_OPTIONS]
    time_command(f"{language}, wordlore", *WORDLORE, "train", corpus, "-o", directory / f"{language}.lore", *options)
    query_path, output = directory / f"{language}.json", directory / f"{language}.npz"
    if not output.exists():
        query_path.write_text(json.dumps(list_rated_words(language)))
        command = [sys.executable, "-c", FASTTEXT_PROGRAM, corpus, query_path, output, threads]
        time_command(f"{language}, fastText", *command)


def compute_scores(vectors, language, unknown):
    """Return the scores on rated pairs and, if `unknown` is "skip", on each section of the analogies."""
    tasks, analogy_files = TASKS.get(language, []), ANALOGY_FILES.get(language, [])
    if unknown != "skip":
        tasks, analogy_files = [name for name in tasks if name != "google"], []
    pairs = [DATA_DIRECTORY / name for name in PAIR_FILES.get(language, [])]
    analogies = [DATA_DIRECTORY / name for name in analogy_files]
    scores = {}
    for result in wordlore.evaluate(vectors, tasks, pairs=pairs, analogies=analogies, unknown=unknown, resamples=0):
        sections = {name: result.sections[name].score for name in ("semantic", "syntactic") if name in result.sections}
        scores |= sections or {result.task: result.score}
    return scores | {"mean": statistics.mean(scores.values())}


def score_models(language, directory):
    wordlore_path, fasttext_arrays = directory / f"{language}.lore", np.load(directory / f"{language}.npz")
    words, queries = json.loads(fasttext_arrays["words"].item())
    for title, vectors, unknown in [
        ("in vocabulary, wordlore", wordlore_path, "skip"),
        ("in vocabulary, fastText", wordlore.Vectors(words, fasttext_arrays["vocabulary"]), "skip"),
        ("all pairs, wordlore", wordlore_path, "guess"),
        ("all pairs, fastText", wordlore.Vectors(queries, fasttext_arrays["queries"]), "zero"),
    ]:
        print_scores(f"{language}, {title}", compute_scores(vectors, language, unknown))


def main():
    parser = create_parser(__doc__)
    parser.add_argument("languages", nargs="*", choices=LANGUAGES)
    parser.add_argument("--directory", type=create_directory, required=True)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-training", action="store_true")
    parser.add_argument("--no-scores", action="store_true")
    arguments = parser.parse_args()
    languages = arguments.languages or LANGUAGES
    if not arguments.no_training:
        for language in languages:
            train_models(language, arguments.directory, arguments.threads)
    if not arguments.no_scores:
        for language in languages:
            score_models(language, arguments.directory)


if __name__ == "__main__":
    main()
