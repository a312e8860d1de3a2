"""Compare wordlore with Stanford's GloVe programs on wiki-17M. Takes 10 to 15 minutes, nearly all in those programs.

    python benchmarks/stanford.py PROGRAMS [--ofast PROGRAMS] --directory SCRATCH

PROGRAMS is their build directory. --ofast names a build with -Ofast, and adds single epochs over all matrix entries.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from measuring import (
    WORDLORE,
    compute_test_scores,
    create_directory,
    create_parser,
    print_scores,
    resolve_path,
    run_process,
)
from wiki import list_extracts, prepare_wiki_17m

DEMO_OPTIONS = [
    *("--model", "symmetric", "--dim", 50, "--window", 15, "--epochs", 15, "--min-count", 5, "--x-max", 10),
    *("--tokenizer", "whitespace", "--keep-case"),
]
# Exits as soon as training starts.
PREPROCESSING_PROGRAM = """
import os, sys, wordlore
def exit_at_training(progress):
    if progress.stage == "Training":
        os._exit(0)
options = dict(model="symmetric", dim=50, tokenizer="whitespace", keep_case=True)
wordlore.train(sys.argv[1], **options, threads=int(sys.argv[2]), progress=exit_at_training)
"""


def build_glove_options(threads, dim, epochs):
    files = f"-input-file shuffled.bin -vocab-file vocab.txt -save-file stanford-{epochs} -binary 0"
    return f"{files} -threads {threads} -x-max 10 -iter {epochs} -vector-size {dim} -verbose 2".split()


def run_stanford_pipeline(programs, corpus, threads):
    """Run the four programs with the options of their demo.sh, and return the `ProcessResult` of each."""
    steps = {
        "vocab_count": ("-min-count 5", corpus, "vocab.txt"),
        "cooccur": ("-memory 4.0 -vocab-file vocab.txt -window-size 15", corpus, "counted.bin"),
        "shuffle": ("-memory 4.0", "counted.bin", "shuffled.bin"),
    }
    processes = {}
    for name, (options, source, target) in steps.items():
        with Path(source).open("rb") as reader, Path(target).open("wb") as writer:
            processes[name] = run_process(programs / name, *options.split(), "-verbose", 0, stdin=reader, stdout=writer)
    return processes | {"glove": run_process(programs / "glove", *build_glove_options(threads, 50, 15))}


def time_stanford_epoch(programs, threads, dim):
    """Return the seconds between the last line that `glove` logs before training and the line of its first epoch."""
    command = [programs / "glove", *build_glove_options(threads, dim, 1)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        start = time.perf_counter()
        for line in child.stderr:
            if "iter: 001" in line:
                child.kill()
                return time.perf_counter() - start
            start = time.perf_counter()
    sys.exit("glove exited before the end of its first epoch.")


def print_speedup(title, stanford_seconds, wordlore_seconds):
    speedup = stanford_seconds / wordlore_seconds
    print(f"{title}: {stanford_seconds:.1f} s against {wordlore_seconds:.2f} s, {speedup:.0f} times", flush=True)


def main():
    parser = create_parser(__doc__)
    parser.add_argument("programs", type=resolve_path)
    parser.add_argument("--ofast", type=resolve_path)
    parser.add_argument("--directory", type=create_directory, required=True)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    threads, corpus = arguments.threads, prepare_wiki_17m(list_extracts()[0], arguments.directory)
    os.chdir(arguments.directory)

    def run_training(output, *options):
        return run_process(*WORDLORE, "train", corpus, "-o", output, "--threads", threads, *DEMO_OPTIONS, *options)

    wordlore_runs = sorted(run_training("wordlore.txt") for _ in range(3))
    print("wordlore:", *wordlore_runs, sep="\n  ", flush=True)
    preprocessing = run_process(sys.executable, "-c", PREPROCESSING_PROGRAM, corpus, threads)
    stanford_steps = run_stanford_pipeline(arguments.programs, corpus, threads)
    print("Stanford:", *(f"{name}: {process}" for name, process in stanford_steps.items()), sep="\n  ")
    stanford_seconds = sum(process.seconds for process in stanford_steps.values())
    print_speedup("entire command", stanford_seconds, wordlore_runs[1].seconds)
    print_speedup("up to training", stanford_seconds - stanford_steps["glove"].seconds, preprocessing.seconds)
    for dim in (50, 300) if arguments.ofast else ():
        process = run_training("all-cells.lore", "--dim", dim, "--all-cells", "--epochs", 3)
        epoch_seconds = process.get_stage_seconds("Training") / 3
        print_speedup(f"all cells, {dim}d, -Ofast", time_stanford_epoch(arguments.ofast, threads, dim), epoch_seconds)
    print_scores("Stanford", compute_test_scores("stanford-15.txt"))
    print_scores("wordlore", compute_test_scores("wordlore.txt"))


if __name__ == "__main__":
    main()
