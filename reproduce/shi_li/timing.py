"""Times counting and training separately. The first measurement is cached, so run it on an idle machine."""

import statistics
import time
from itertools import pairwise

import wordlore

ROUNDS, EPOCHS = 5, 3
_COUNTING_OPTIONS = ("window", "min_count")


def measure_times(corpus, models, options):
    """Return, for each round and model, the seconds for counting and for an epoch over sampled and over all cells.

    The models are interleaved, so that drift in the machine's speed affects them equally.
    """
    for model in models:
        # Compile the kernels before timing them.
        wordlore.train(wordlore.count(["a b c a b c"] * 10, model=model), model=model, dim=options["dim"], epochs=1)
    return [{model: _time_stages(corpus, options | {"model": model}) for model in models} for _ in range(ROUNDS)]


def _time_stages(corpus, options):
    start_time = time.perf_counter()
    counts = wordlore.count(corpus, **{name: options[name] for name in ("model", *_COUNTING_OPTIONS)})
    seconds = {"counting": time.perf_counter() - start_time}
    for name, all_cells in (("sampled", False), ("all", True)):
        seconds[name] = _time_epoch(counts, options | {"epochs": EPOCHS, "all_cells": all_cells})
    return seconds


def _time_epoch(counts, options):
    """Return the median epoch time, summed over the model's fits. `blended` has two."""
    timestamps = {}

    def record_timestamp(step):
        if step.stage.startswith("Training"):
            timestamps.setdefault(step.stage, {}).setdefault(int(step.done), time.perf_counter())

    wordlore.train(counts, progress=record_timestamp, **options)
    return sum(statistics.median(b - a for a, b in pairwise(stage.values())) for stage in timestamps.values())
