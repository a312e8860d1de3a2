"""Trains and evaluates the models, reusing cached runs."""

from dataclasses import dataclass
from pathlib import Path

import wordlore
from reproduce.run_cache import RunCache, hash_file
from reproduce.shi_li import neighbors, timing
from wordlore.resources import locate

PAPER_MODELS = ("symmetric", "asymmetric", "concatenated")
MODELS = (*PAPER_MODELS, "blended")
TIMING_DIM = 200
PRESETS = {
    "quick": {"dim": 200, "window": 10, "min_count": 10},
    "paper": {"dim": 500, "window": 14, "min_count": 10, "epochs": 50, "x_max": 100, "all_cells": True},
}


@dataclass
class Experiments:
    """The experiments for one set of training `options`. The taggers and the window sweep use `reduced_dim`."""

    cache: RunCache
    options: dict
    reduced_dim: int
    models: tuple = MODELS

    def train_model(self, corpus, model, **overrides):
        options = self.options | overrides | {"model": model}
        title = f"Training on {corpus.name}: " + ", ".join(f"{name} {value}" for name, value in options.items())

        def write_vectors(path):
            # With an output path, an interrupted run resumes from its last checkpoint.
            wordlore.train(corpus, output=path, resume=True, **options)

        return self.cache.compute_file(title, [hash_file(corpus), options], ".lore", write_vectors)

    def train_all_models(self, corpus, **overrides):
        return {model: path for model in self.models if (path := self.train_model(corpus, model, **overrides))}

    def score_analogies(self, corpus, **overrides):
        return self.cache.compute_scores(
            "Analogies",
            self.train_all_models(corpus, **overrides),
            analogies=split_google_analogies(self.cache.directory),
        )

    def find_neighbors(self, corpus):
        vectors = self.train_all_models(corpus)
        return (
            neighbors.find_same_form_neighbors({model: wordlore.load(path) for model, path in vectors.items()})
            if vectors
            else {}
        )

    def measure_times(self, corpus):
        options = self.options | {"dim": TIMING_DIM}
        key = ["times", hash_file(corpus), options, self.models, timing.ROUNDS]
        return self.cache.compute_json("Timing", key, lambda: timing.measure_times(corpus, self.models, options)) or []

    def score_taggers(self, corpus, task, **options):
        results = {}
        for model in self.models:
            vectors = self.train_model(corpus, model, dim=self.reduced_dim, keep_punctuation=True)
            results |= self.cache.compute_scores(f"{task} from {model}", {model: vectors}, [task], **options)
        return results


def split_google_analogies(directory):
    """Write Google's syntactic and semantic analogies to two files in `directory`, to test them separately."""
    sections_by_task = {"syntactic": [], "semantic": []}
    for section in locate("google-analogies", "questions-words.txt").read_text(encoding="utf-8").split(": ")[1:]:
        sections_by_task["syntactic" if section.startswith("gram") else "semantic"].append(f": {section}")
    for name, sections in sections_by_task.items():
        (directory / name).write_text("".join(sections), encoding="utf-8")
    return [Path(directory, name) for name in sections_by_task]
