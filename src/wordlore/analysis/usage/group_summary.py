"""The descriptive part of a contrast: the effect's interval, and each group's position, neighbors and passages."""

from collections.abc import Sequence

import numpy as np

from wordlore._runtime.jit import random_key
from wordlore.analysis.axes import Poles
from wordlore.analysis.usage.corpus_context import CorpusContext
from wordlore.analysis.usage.design import Design, Observation
from wordlore.analysis.usage.effects import MIN_UNITS_FOR_INTERVAL, Effect, estimate_position
from wordlore.analysis.usage.permutation import run_permutation_test
from wordlore.analysis.usage.results import Contrast, Passage
from wordlore.analysis.usage.samples import Sample
from wordlore.analysis.usage.snippets import PassageExtractor
from wordlore.types import Array

_NEIGHBOR_COUNT, _POLE_WORD_COUNT, _PASSAGE_COUNT = 8, 4, 3
# A group's typical passages are selected from this many evenly spaced occurrences.
_CANDIDATE_COUNT = 2000


class GroupSummarizer:
    def __init__(self, context: CorpusContext, design: Design, poles: Poles | None) -> None:
        self._index, self._space, self._design, self._poles = context.index, context.space, design, poles
        self._extractor = PassageExtractor(context.index)

    def summarize_word(self, phrase: list[int], pairs: Sequence[tuple[Contrast, Observation]], shuffles: int) -> None:
        """Fill in the descriptive fields of each result in `pairs`, which all belong to the word `phrase`."""
        pairs = [(result, observation) for result, observation in pairs if len(observation.sample.counts)]
        if not pairs:
            return
        direction, poles = self._resolve_axis(phrase, [observation.sample for _, observation in pairs])
        for result, observation in pairs:
            result.poles, sample = poles, observation.sample
            key = random_key("describing", self._index.seed, result.word, result.period)
            if result.effect is not None:
                result.interval = Effect(sample.select_comparable()).compute_interval(key)
                if result.interval is None and result.p is not None:
                    requirement = (
                        f"An interval needs {MIN_UNITS_FOR_INTERVAL} {self._design.factors.unit_label} in each group."
                    )
                    result.note = f"{result.note} {requirement}".lstrip()
            if result.p is not None and self._poles is not None:
                result.axis_p = run_permutation_test(
                    sample.select_comparable().project_onto(direction), shuffles, key
                ).p
            for summary in result.groups:
                group = self._design.groups.index(summary.group)
                if (mask := sample.groups == group).any():
                    group_sample = sample.take(mask)
                    baseline = None if mask.all() else sample.take(~mask).mean
                    summary.position, summary.interval = estimate_position(group_sample.project_onto(direction))
                    summary.neighbours = self._space.find_neighbors(
                        group_sample.mean, baseline, phrase, _NEIGHBOR_COUNT
                    )
                    summary.passages = self._select_passages(phrase, observation, group, group_sample.mean, baseline)

    def _resolve_axis(self, phrase: list[int], samples: list[Sample]) -> tuple[Array, tuple[list[str], list[str]]]:
        """Return the direction and pole words of the user's axis, or else of the units' first principal component."""
        means = np.vstack([sample.means for sample in samples])
        weights = np.hstack([sample.weights for sample in samples])
        mean = weights @ means / weights.sum()
        if self._poles is not None:
            return self._space.transform @ self._poles.compute_direction(), (self._poles.low, self._poles.high)
        residuals = (means - mean) * weights[:, None]
        direction = np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
        # The sign is chosen so that later periods and groups have higher positions.
        direction *= 1 if np.arange(len(means)) @ residuals @ direction >= 0 else -1
        step = 2 * ((means - mean) @ direction).std() * direction
        low, high = (
            self._space.find_neighbors(mean + offset, mean - offset, phrase, _POLE_WORD_COUNT)
            for offset in (-step, step)
        )
        return direction, (low, high)

    def _select_passages(
        self, phrase: list[int], observation: Observation, group: int, mean: Array, baseline: Array | None
    ) -> list[Passage]:
        """Return passages from distinct documents, whose contexts are close to `mean` and far from `baseline`.

        Full windows are preferred, since a very short line shows little context.
        """
        rows = np.flatnonzero(observation.groups == group)
        occurrences = observation.occurrences.take(rows[:: len(rows) // _CANDIDATE_COUNT + 1])
        coverage = (occurrences.windows >= 0).mean(axis=1)
        scores = (
            self._space.embed_occurrences(occurrences, phrase)
            @ (mean if baseline is None else mean - baseline / 2)
            * np.sqrt(coverage)
        )
        positions = occurrences.positions[np.argsort(-scores, kind="stable")]
        first_indices = np.unique(self._index.documents[self._index.find_segments(positions)], return_index=True)[1]
        return [
            self._extractor.extract_passage(position, len(phrase))
            for position in positions[np.sort(first_indices)[:_PASSAGE_COUNT]].tolist()
        ]
