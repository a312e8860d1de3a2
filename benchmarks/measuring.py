"""Helpers of the benchmarks: argument parsing, timers for calls, processes and stages, and the test scores."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import wordlore

WORDLORE = [sys.executable, "-m", "wordlore"]
TEST_TASKS = ["google", "ws353", "men", "simlex"]


def create_parser(description):
    """Return an argument parser that preserves the line breaks of `description`."""
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def resolve_path(text):
    return Path(text).resolve()


def create_directory(text):
    """Create the directory `text` unless it exists, and return its absolute path."""
    (directory := resolve_path(text)).mkdir(parents=True, exist_ok=True)
    return directory


def add_baseline_argument(parser):
    """Add `--baseline`. It is validated, because with a wrong path Python would import the current release."""

    def parse_baseline(text):
        if not Path(text, "wordlore").is_dir():
            raise argparse.ArgumentTypeError(f"{text} does not contain the wordlore package")
        return resolve_path(text)

    parser.add_argument("--baseline", type=parse_baseline, help="the src directory of another release")


def make_environment(source_directory):
    """Return the environment of a process that imports wordlore from `source_directory`, or as usual if it is None."""
    return os.environ | ({"PYTHONPATH": str(source_directory)} if source_directory else {})


def time_call(function, *arguments, **options):
    """Return the duration of a call in seconds, and its result."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


class StageTimer(Counter):
    """A `progress` callback that accumulates the seconds of each stage, keyed by the first word of its name."""

    def __init__(self):
        super().__init__()
        self._last_report_time = time.perf_counter()

    def __call__(self, progress):
        now = time.perf_counter()
        self[progress.stage.split()[0]] += now - self._last_report_time
        self._last_report_time = now


class ProcessResult(NamedTuple):
    """The resource usage of a process, including its startup. `log` is its standard error."""

    seconds: float
    peak_gb: float
    log: str
    cpu_seconds: float

    def get_stage_seconds(self, prefix):
        """Return the total logged duration of the stages whose names start with `prefix`."""
        return sum(map(float, re.findall(rf"^{prefix}[^:]*: done in ([\d.]+) s", self.log, re.MULTILINE)))

    def sum_logged_counts(self, unit):
        """Return the sum of the numbers that precede `unit` at the end of a logged sentence."""
        return sum(int(match.replace(",", "")) for match in re.findall(rf"([\d,]+) {unit}\.", self.log))

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_gb:.2f} GB"


def run_process(*command, stdout=subprocess.DEVNULL, **options):
    """Run `command` and return its `ProcessResult`, or exit if it fails. Requires Linux.

    A child inherits the peak memory of this process, so load no large data before the call.
    """
    start = time.perf_counter()
    command = list(map(str, command))
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True, **options) as child:
        log = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{log[-2000:]}")
    seconds = time.perf_counter() - start
    return ProcessResult(seconds, usage.ru_maxrss * 1024 / 1e9, log, usage.ru_utime + usage.ru_stime)


def compute_test_scores(vectors):
    """Return the scores of `vectors` on `TEST_TASKS`, and on the two sections of the Google analogies."""
    results = {result.task: result for result in wordlore.evaluate(vectors, TEST_TASKS, resamples=0)}
    sections = {name: results["google"].sections[name].score for name in ("semantic", "syntactic")}
    return sections | {task: result.score for task, result in results.items()}


def print_scores(title, scores):
    print(f"{title}: " + ", ".join(f"{name} {score:.1f}" for name, score in scores.items()), flush=True)


def format_verdict(is_target_met):
    return "met" if is_target_met else "MISSED"
