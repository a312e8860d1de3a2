"""Time the jobs of jobs.toml on a small and a large input, against their peers and a baseline release.

    PYTHONPATH=src python3.13 benchmarks/everything.py [--only WORD...] [--baseline OLD/src] [--where shell]
    python benchmarks/everything.py --no-peers | --growth [--baseline OLD/src] [--directory DIRECTORY]

Most peers require gensim, which has no build for Python 3.14. To time them, use a 3.13 environment that has gensim and
wordlore's dependencies. The inputs are seeded and synthetic. Requires Linux and the extras `test` and `torch`.
"""

import contextlib
import logging
import math
import os
import re
import shlex
import sys
import tempfile
import tomllib
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import (
    WORDLORE,
    add_baseline_argument,
    create_directory,
    create_parser,
    make_environment,
    run_process,
    time_call,
)

import wordlore


class InputSize(NamedTuple):
    """The sizes of the vocabulary, the vectors, the corpus, and each list of words, pairs or sentences."""

    word_count: int
    dim: int
    token_count: int
    row_count: int


SIZES = {
    "small": InputSize(2_000, 50, 50_000, 100),
    "large": InputSize(120_000, 200, 1_000_000, 2_000),
    "tenfold": InputSize(1_200_000, 200, 10_000_000, 20_000),
}
# The statements that define the names in jobs, in order. Each is executed only if its key matches the code of a job.
SETUP_STATEMENTS = {
    **{name: f"import {name}" for name in ("difflib", "torch", "wordlore")},
    **{name: f"from wordlore import {name}" for name in ("integrations", "plot")},
    **{
        name: f"from sklearn import {name}"
        for name in (
            "decomposition",
            "feature_extraction",
            "linear_model",
            "manifold",
            "model_selection",
            "preprocessing",
        )
    },
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "Path": "from pathlib import Path",
    "Figure": "from matplotlib.figure import Figure",
    "sparse": "from scipy import sparse",
    "orthogonal_procrustes": "from scipy.linalg import orthogonal_procrustes",
    "utils": "from gensim import utils",
    "KeyedVectors|keyed|other_keyed": "from gensim.models import KeyedVectors",
    "keyed": "keyed = KeyedVectors.load_word2vec_format('a.bin', binary=True)",
    "other_keyed": "other_keyed = KeyedVectors.load_word2vec_format('b.bin', binary=True)",
    "v|other|lexicon(?!\\.(csv|npz))": "v, other, lexicon = map(wordlore.load, ('a.bin', 'b.bin', 'lexicon.lore'))",
    "multipart": "multipart = wordlore.load('a.bin'); multipart = multipart.with_parts("
    "dict(zip('abc', map(np.ascontiguousarray, np.array_split(multipart.vectors, 3, axis=1)))))",
    "words": "words = open('words.txt').read().split()",
    "typos": "typos = open('typos.txt').read().split()",
    "texts(?!\\.)": "texts = open('corpus.txt').read().splitlines()",
}
# A job is repeated until it has run for TARGET_SECONDS or reached its maximum number of runs or calls.
MAX_PROCESS_RUNS, MAX_CALLS, TARGET_SECONDS = 3, 200, 0.5


def generate_words(count, rng):
    """Return w0 to w9, which jobs refer to, and random stems with four suffixes, which exercise the morphology."""
    syllables = np.array([consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"])
    syllable_rows = rng.choice(syllables, (count, 4))
    stems = dict.fromkeys("".join(row[: 3 + index % 2]) for index, row in enumerate(syllable_rows))
    forms = [stem + suffix for stem in stems for suffix in ("", "s", "ng", "rt")]
    return np.array([f"w{index}" for index in range(10)] + forms[: count - 10])


def write_rows(name, rows, separator=" "):
    Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


def write_inputs(size, environment):
    """Write the inputs to the working directory. `environment` selects the oldest release that must read them."""
    from scipy.sparse import save_npz

    word_count, dim, token_count, row_count = size
    rng = np.random.default_rng(1)
    words = generate_words(word_count, rng)

    def run_command(line, **options):
        run_process(*WORDLORE, *line.split(), env=environment, **options)

    def sample_zipf(item_count, shape):
        return (item_count ** rng.random(shape)).astype(int) - 1

    # As in trained vectors, a few directions account for most of the variance.
    matrix = rng.standard_normal((word_count, dim), np.float32) * np.arange(1, dim + 1) ** -0.3
    vectors = wordlore.Vectors(words.tolist(), matrix)
    for name in ("a.bin", "a.vec", "a.csv"):
        vectors.save(name)
    run_command("convert a.bin a.lore")
    vectors.with_parts(matrix[:, ::-1] + 0.1 * rng.standard_normal(matrix.shape, np.float32)).save("b.bin")
    Path("cache/glove-6b").mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile("cache/glove-6b/glove.6B.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write("a.vec", "glove.6B.50d.txt")

    corpus = words[sample_zipf(word_count, (token_count // 20, 20))]
    write_rows("corpus.txt", corpus)
    speeches = ((" ".join(text), "ab"[index % 2]) for index, text in enumerate(corpus.reshape(-1, 500)))
    write_rows("speeches.csv", [("text", "party"), *speeches], ",")
    run_command("count corpus.txt -o a.counts")
    run_command("train a.counts --dim 6 --epochs 5 -o trained.lore")
    sentences = corpus[:row_count]
    write_rows("texts.csv", [("text", "label"), *((" ".join(line), "w5" in line) for line in sentences)], ",")
    write_rows("tagged.txt", (row for line in sentences for row in [*((word, f"T{word[-1]}") for word in line), ()]))
    queries = rng.choice(words[10:], row_count, replace=False)
    write_rows("words.txt", zip(queries))
    # From the large input to the tenfold one, the similarity matrix of these words grows tenfold.
    write_rows("matrix.txt", zip(queries[: math.isqrt(2000 * row_count)]))
    typos = [word[:3] + word[2:] for word in queries]
    write_rows("typos.txt", zip(typos))
    ratings = rng.random(row_count).round(2)
    write_rows("ratings.csv", [("word", "rating"), *zip(queries, ratings, strict=True)], ",")
    write_rows("pairs.tsv", zip(*rng.choice(words, (2, row_count)), ratings, strict=True), "\t")
    write_rows("typos.tsv", zip(typos, rng.choice(words, row_count), ratings, strict=True), "\t")
    write_rows("analogies.txt", [(":", "all"), *rng.choice(words[:row_count], (row_count // 2, 4))])

    lexicon_words = np.repeat(words[::2], 8)
    features = (f"f{feature}" for feature in sample_zipf(word_count // 4, len(lexicon_words)))
    write_rows("lexicon.csv", [("word", "feature"), *zip(lexicon_words, features, strict=True)], ",")
    run_command("lexicon --file lexicon.csv -o lexicon.lore")
    save_npz("lexicon.npz", wordlore.load("lexicon.lore").vectors, compressed=False)
    with Path("scores.json").open("w") as scores:
        run_command("evaluate a.lore b.bin --pairs pairs.tsv --analogies analogies.txt --json", stdout=scores)
    Path("ready").touch()


def write_gensim_input():
    wordlore.integrations.to_gensim(wordlore.load("a.bin")).save("a.gensim", separately=["vectors"])


@contextlib.contextmanager
def enter_input_directory(size_name, root, environment):
    """Change to the directory of the inputs of `size_name`, and write those that are missing.

    A subprocess writes them, because the timed commands inherit the peak memory of this process.
    """
    (directory := Path(root, size_name)).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(directory):
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            if not Path("ready").exists():
                executor.submit(write_inputs, SIZES[size_name], environment).result()
            if find_spec("gensim") and not Path("a.gensim").exists():
                executor.submit(write_gensim_input).result()
        yield


def run_job(job, *command, env=None):
    """Execute the `before` statement of `job`, and then run `command`, which defaults to the job's."""
    exec(job.get("before", ""), {"Path": Path})
    return run_process(*command or (*WORDLORE, *shlex.split(job["command"])), env=env)


def select_setup(code):
    """Return the `SETUP_STATEMENTS` that `code` needs."""
    return [statement for pattern, statement in SETUP_STATEMENTS.items() if re.search(rf"\b({pattern})\b", code)]


def time_processes(job, baseline_environment):
    """Return the minimum seconds of the job's command, of its peer and of the baseline. A missing one is None."""
    durations, baseline_durations, peer_seconds = [], [], None
    # The first run may compile kernels.
    while len(durations) < 2 or (len(durations) < MAX_PROCESS_RUNS and sum(durations) < TARGET_SECONDS):
        durations.append(run_job(job).seconds)
        if baseline_environment:
            baseline_durations.append(run_job(job, env=baseline_environment).seconds)
    if peer := job.get("peer"):
        program = "\n".join([*select_setup(peer), peer])
        peer_seconds = min(run_job(job, sys.executable, "-c", program).seconds for _ in range(2))
    return min(durations), peer_seconds, min(baseline_durations, default=None)


def time_calls(job, namespace):
    """Return the minimum seconds of the job's call and of its peer, and None, since the baseline is not timed."""

    def time_code(code):
        compiled, durations = compile(code, "job", "exec"), []
        # The first call may import modules or compile kernels.
        while len(durations) < 2 or (len(durations) < MAX_CALLS and sum(durations) < TARGET_SECONDS):
            exec(job.get("before", ""), namespace)
            durations.append(time_call(exec, compiled, namespace)[0])
        return min(durations)

    return time_code(job["call"]), job.get("peer") and time_code(job["peer"]), None


def format_duration(seconds):
    units = (("s", 1), ("ms", 1e-3), ("µs", 1e-6))
    return next(f"{seconds / scale:.3g} {unit}" for unit, scale in units if seconds >= scale) if seconds else ""


def print_times(jobs, where, size_name, baseline_environment):
    print(f"\n| {where.title()}, {size_name} | wordlore | Peer | Peer / wordlore | Baseline | wordlore / baseline |")
    print("|---" + "|---:" * 5 + "|")
    is_python, namespace = where == "python", {}
    if is_python:
        code = [job.get(key) or "" for job in jobs.values() for key in ("before", "call", "peer")]
        exec("\n".join(select_setup(" ".join(["wordlore np", *code]))), namespace)
    for name, job in jobs.items():
        if ("call" if is_python else "command") not in job or (job.get("small_only") and size_name != "small"):
            continue
        seconds, peer_seconds, baseline_seconds = (
            time_calls(job, namespace) if is_python else time_processes(job, baseline_environment)
        )
        cells = [
            format_duration(seconds),
            format_duration(peer_seconds),
            f"{peer_seconds / seconds:.1f}" if peer_seconds else "",
            format_duration(baseline_seconds),
            f"{seconds / baseline_seconds:.2f}" if baseline_seconds else "",
        ]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def print_growth(jobs, root, environment=None):
    print("| From large to tenfold | CPU time | Growth | Peak memory | Growth |\n|---" + "|---:" * 4 + "|")
    for name, job in jobs.items():
        if "command" in job and not job.get("small_only"):
            processes = []
            for size_name in ("large", "tenfold"):
                with enter_input_directory(size_name, root, environment):
                    processes.append(run_job(job, env=environment))
            large, tenfold = processes
            print(
                f"| `{name}` | {format_duration(tenfold.cpu_seconds)} | {tenfold.cpu_seconds / large.cpu_seconds:.1f} "
                f"| {tenfold.peak_gb:.2f} GB | {tenfold.peak_gb / large.peak_gb:.1f} |",
                flush=True,
            )


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="the jobs whose names contain one of these")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small", "large"])
    parser.add_argument("--where", nargs="*", choices=["shell", "python"], default=["shell", "python"])
    add_baseline_argument(parser)
    parser.add_argument("--growth", action="store_true", help="compare each command on inputs ten times as large")
    parser.add_argument("--directory", type=create_directory, help="cache the inputs here, for later runs")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    os.environ |= {"WORDLORE_DATA": "", "WORDLORE_CACHE": "cache", "WORDLORE_OFFLINE": "1"}
    # Commands run in the input directory, where a relative PYTHONPATH would not resolve.
    if python_path := os.environ.get("PYTHONPATH"):
        os.environ["PYTHONPATH"] = os.pathsep.join(
            str(Path(entry).resolve()) for entry in python_path.split(os.pathsep)
        )
    baseline_environment = arguments.baseline and make_environment(arguments.baseline)
    jobs = tomllib.loads(Path(__file__).with_name("jobs.toml").read_text(encoding="utf-8"))
    overrides = {"peer": None} if arguments.no_peers else {}
    jobs = {name: job | overrides for name, job in jobs.items() if any(word in name for word in arguments.only)}
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = arguments.directory or temporary_directory
        if arguments.growth:
            if baseline_environment:
                print("Baseline release:")
                print_growth(jobs, root, baseline_environment)
                print("\nCurrent release:")
            print_growth(jobs, root)
            return
        for size_name in arguments.sizes:
            with enter_input_directory(size_name, root, baseline_environment):
                for where in arguments.where:
                    print_times(jobs, where, size_name, baseline_environment)


if __name__ == "__main__":
    main()
