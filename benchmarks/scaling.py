"""Measure training under a memory limit, on large corpora, after SIGKILL, and from initial vectors.

python benchmarks/scaling.py --directory SCRATCH [limit] [kills] [adapt] [--large CORPUS...]
"""

import filecmp
import random
import signal
import subprocess
import time
from contextlib import suppress

from measuring import WORDLORE, compute_test_scores, create_directory, create_parser, print_scores, run_process
from wiki import list_extracts, prepare_wiki_1m

import wordlore


def measure_memory_limit(directory):
    command = [*WORDLORE, "train", *list_extracts(), "--dim", 100, "-o"]
    unlimited, limited = directory / "unlimited.lore", directory / "limited.lore"
    print("no limit:", run_process(*command, unlimited))
    print("--memory 1GB:", run_process(*command, limited, "--memory", "1GB"))
    print("identical files:", filecmp.cmp(unlimited, limited, shallow=False))


def measure_large_corpora(directory, corpora):
    """Train the default model on each of `corpora` in 4 GB, and compare the time per token with the first one's."""
    first_ns_per_token = None
    for index, corpus in enumerate(corpora):
        output = directory / f"large-{index}.lore"
        process = run_process(*WORDLORE, "train", *corpus.split(","), "-o", output, "--memory", "4GB")
        token_count, entry_count = process.sum_logged_counts("tokens"), process.sum_logged_counts("cells")
        ns_per_token = 1e9 * process.seconds / token_count
        first_ns_per_token = first_ns_per_token or ns_per_token
        print(
            f"{corpus}: {process}; {token_count:,} tokens, {entry_count:,} matrix entries; "
            f"{ns_per_token:.0f} ns per token, {ns_per_token / first_ns_per_token:.2f} times the first"
        )
        print("  " + "\n  ".join(line for line in process.log.splitlines() if " left" not in line), flush=True)


def check_resume_after_kill(directory, trial_count=20):
    """Kill runs at random times, resume them, and compare their outputs with that of an uninterrupted run."""
    corpus = prepare_wiki_1m(directory)
    command = [*WORDLORE, "train", str(corpus), "--dim", "50", "--epochs", "20", "--checkpoint-every", "0", "-o"]
    expected, output = directory / "uninterrupted.lore", directory / "killed.lore"
    seconds, rng = run_process(*command, expected).seconds, random.Random(0)
    identical_count = resumed_count = killed_count = 0
    while killed_count < trial_count:
        output.unlink(missing_ok=True)
        with subprocess.Popen([*command, output], stderr=subprocess.DEVNULL) as child, suppress(ProcessLookupError):
            time.sleep(rng.uniform(0.2, 1) * seconds)
            child.kill()
        if child.returncode == -signal.SIGKILL:
            killed_count += 1
            resumed_count += "Resuming" in run_process(*command, output, "--resume").log
            identical_count += filecmp.cmp(expected, output, shallow=False)
    print(f"{identical_count} of {trial_count} killed runs gave identical files; {resumed_count} used a checkpoint")


def score_adaptation(directory):
    corpus = prepare_wiki_1m(directory)
    initial = wordlore.load(list_extracts()[0].parents[1] / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz")
    from_scratch, adapted = wordlore.train(corpus, dim=50), wordlore.train(corpus, init=initial)
    common_words = [word for word in from_scratch if word in initial]
    print(f"scored on the {len(common_words):,} of the corpus's {len(from_scratch):,} words that have initial vectors")
    for name, vectors in {"from scratch": from_scratch, "adapted": adapted, "initial": initial}.items():
        print_scores(name, compute_test_scores(vectors.take([vectors.get_index(word) for word in common_words])))


def main():
    jobs = {"limit": measure_memory_limit, "kills": check_resume_after_kill, "adapt": score_adaptation}
    parser = create_parser(__doc__)
    parser.add_argument("jobs", nargs="*", choices=jobs)
    parser.add_argument("--large", nargs="+", default=[], help="corpora, each one path or several joined by commas")
    parser.add_argument("--directory", type=create_directory, required=True)
    arguments = parser.parse_args()
    measure_large_corpora(arguments.directory, arguments.large)
    for name in arguments.jobs or (() if arguments.large else jobs):
        jobs[name](arguments.directory)


if __name__ == "__main__":
    main()
