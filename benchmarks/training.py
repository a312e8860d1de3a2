"""Time `train` commands against a baseline release, and measure their scaling with threads. Requires Linux.

    python benchmarks/training.py JOB CORPUS --directory SCRATCH [--baseline OLD/src] [--repeats 3]

demo       Stanford's demo settings, against the baseline, and on one thread against two
default    the same for the default model; the vectors remain in the directory, for quality.py
first-use  the default model with an empty kernel cache, against later runs
serial     the serial fraction of the default model's CPU time; requires py-spy
"""

import os
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import WORDLORE, add_baseline_argument, create_directory, create_parser, make_environment, run_process
from stanford import DEMO_OPTIONS

SAMPLES_PER_SECOND = 100
CPU_TIME_PROGRAM = """
import sys, time
from wordlore.cli.app import main
try:
    main()
finally:
    print("CPU", time.thread_time(), time.process_time(), file=sys.stderr)
"""


def build_train_arguments(arguments, output_name, *options):
    return ["train", arguments.corpus, "-o", arguments.directory / f"{arguments.corpus.stem}-{output_name}", *options]


def compare_variants(variants, repeats):
    """Print the median time of each variant, and its ratio to that of the first.

    `variants` maps a name to the command's arguments and a function that returns its environment. The runs are
    interleaved, so that a change in the machine's speed affects all variants equally.
    """
    processes = {name: [] for name in variants}
    for _ in range(repeats):
        for name, (command, get_environment) in variants.items():
            processes[name].append(run_process(*WORDLORE, *command, env=get_environment()))
    medians = {name: statistics.median(process.seconds for process in runs) for name, runs in processes.items()}
    for name, runs in processes.items():
        ratio = medians[name] / next(iter(medians.values()))
        print(f"{name}: {medians[name]:.2f} s, {ratio:.2f} times ({'; '.join(map(str, runs))})", flush=True)


def compare_with_baseline(arguments, extension, *options):
    def build_command(release, threads):
        return build_train_arguments(arguments, f"{release}{extension}", *options, "--threads", threads)

    variants = {
        "current": (build_command("current", 2), os.environ.copy),
        "baseline": (build_command("baseline", 2), lambda: make_environment(arguments.baseline)),
        "one thread": (build_command("current", 1), os.environ.copy),
    }
    compare_variants(variants, arguments.repeats)


def time_demo_settings(arguments):
    compare_with_baseline(arguments, ".txt", *DEMO_OPTIONS)


def time_default_model(arguments):
    compare_with_baseline(arguments, ".lore")


def time_first_use(arguments):
    command = build_train_arguments(arguments, "current.lore")
    with tempfile.TemporaryDirectory() as cache_root:
        variants = {
            "later": (command, os.environ.copy),
            "first": (command, lambda: os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=cache_root)}),
        }
        compare_variants(variants, arguments.repeats)


def measure_serial_fraction(arguments):
    """Print the main thread's CPU time plus the time that other threads hold the GIL, over the total CPU time."""
    profile = arguments.directory / "gil.txt"
    profiler = ["py-spy", "record", "--gil", "--threads", "--nonblocking", "--format", "raw"]
    profiler += ["--rate", SAMPLES_PER_SECOND, "-o", profile]
    command = build_train_arguments(arguments, "current.lore", "--threads", 2)
    log = run_process(*profiler, "--", sys.executable, "-c", CPU_TIME_PROGRAM, *command).log
    main_seconds, total_seconds = map(float, log.rpartition("CPU")[2].split()[:2])
    gil_seconds = Counter()
    for stack, _, sample_count in (line.rpartition(" ") for line in profile.read_text().splitlines()):
        gil_seconds["main" if "MainThread" in stack else "workers"] += int(sample_count) / SAMPLES_PER_SECOND
    serial_fraction = (main_seconds + gil_seconds["workers"]) / total_seconds
    print(
        f"of {total_seconds:.1f} CPU seconds: main thread {main_seconds:.2f}, "
        f"other threads with the GIL {gil_seconds['workers']:.2f}"
    )
    print(f"serial fraction {serial_fraction:.1%}")
    for core_count in (16, 64):
        max_speedup = 1 / (serial_fraction + (1 - serial_fraction) / core_count)
        print(f"estimate for {core_count} cores: at most {max_speedup:.0f} times as fast as one")


def main():
    jobs = {
        "demo": time_demo_settings,
        "default": time_default_model,
        "first-use": time_first_use,
        "serial": measure_serial_fraction,
    }
    parser = create_parser(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("corpus", type=Path)
    add_baseline_argument(parser)
    parser.add_argument("--directory", type=create_directory, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.job in ("demo", "default") and arguments.baseline is None:
        parser.error(f"{arguments.job} requires --baseline")
    jobs[arguments.job](arguments)


if __name__ == "__main__":
    main()
