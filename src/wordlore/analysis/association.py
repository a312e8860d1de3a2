"""`weat`: the word embedding association test (Caliskan, Bryson and Narayanan 2017).

A target word's association is its mean cosine with the attribute words A minus its mean cosine with B. The effect size
is the difference between the mean associations of the targets X and Y, divided by their sample standard deviation.
"""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np

from wordlore._io.files import StrPath, open_text
from wordlore.analysis.row_results import RowResult
from wordlore.analysis.word_sets import WordSetLike, compute_word_cosines, parse_word_set, resolve_word_set
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.types import Array
from wordlore.validation import NonNegativeInt, Range, validate_parameters

_MAX_EXACT_TARGETS = 40
_VALUES_PER_BATCH = 1_000_000
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Association(RowResult):
    """The result of `weat`. Its table has a row for each target word.

    Attributes:
        effect_size: The difference between the mean associations of X and Y, in sample standard deviations.
        p: The one-sided p-value: the fraction of partitions of the targets whose statistic is at least as large.
        exact: Whether all partitions were enumerated.
        shuffles: The number of partitions that were enumerated or sampled.
        statistic: The sum of the associations of X minus that of Y.
        associations: The association of each target word.
        used: The words that have a vector, for each of "x", "y", "a" and "b".
        missing: The words that have no vector, for each set.
    """

    effect_size: float
    p: float
    exact: bool
    shuffles: int
    statistic: float
    associations: dict[str, float]
    used: dict[str, list[str]]
    missing: dict[str, list[str]]

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Returns:
            The value of each attribute.
        """
        return asdict(self)

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        rows = [[word, name, self.associations[word]] for name in "xy" for word in self.used[name]]
        return ["word", "set", "association"], rows


@validate_parameters
def weat(
    vectors: VectorsLike,
    x: WordSetLike,
    y: WordSetLike,
    a: WordSetLike,
    b: WordSetLike,
    *,
    sets: StrPath | Mapping[str, Sequence[str]] | None = None,
    shuffles: Annotated[int, Range(1, 10**8)] = 100_000,
    seed: NonNegativeInt = 0,
    encoding: str = "utf-8",
) -> Association:
    """Test whether the targets `x` are more associated with the attributes `a`, relative to `b`, than `y` are.

    Each set is a list of words, a string of comma-separated words, or the path of a word list.

    Args:
        vectors: The vectors, or the path of their file.
        x: The first set of target words.
        y: The second set of target words.
        a: The first set of attribute words.
        b: The second set of attribute words.
        sets: Named word lists, or the path of a JSON object of them. `x`, `y`, `a` and `b` then hold their names.
        shuffles: The number of partitions to sample for more than 40 targets. For up to 40, p is exact.
        seed: The random seed of the sampled partitions.
        encoding: The encoding of word lists and of the file `sets`.

    Returns:
        The effect size, the p-value and each target's association.

    Raises:
        InvalidValueError: If a set has no word with a vector or is not in `sets`, if `x` and `y` overlap, or if all
            targets have the same association.
        WordloreError: If a file can't be read.
    """
    word_sets = {name: parse_word_set(words, encoding) for name, words in zip("xyab", (x, y, a, b), strict=True)}
    if sets is not None:
        named_sets = _read_named_sets(sets, encoding) if isinstance(sets, str | os.PathLike) else sets
        word_sets = {name: _expand_set_names(words, named_sets, name) for name, words in word_sets.items()}
    vectors = as_vectors(vectors)
    used, missing = {}, {}
    for name, words in word_sets.items():
        used[name], missing[name] = resolve_word_set(vectors, words, name)
    if overlap := [word for word in used["x"] if word in used["y"]]:
        raise InvalidValueError(
            f"{overlap[0]!r} is in both {Param('x')} and {Param('y')}. Remove it from one of them.", parameter="y"
        )
    targets, x_count = used["x"] + used["y"], len(used["x"])
    a_cosines, b_cosines = (compute_word_cosines(vectors, targets, used[name]).mean(axis=1) for name in "ab")
    scores = a_cosines - b_cosines
    if scores.std() < _TOLERANCE:
        raise InvalidValueError(
            f"All targets have the same association, so the effect size is undefined. "
            f"Check that {Param('a')} and {Param('b')} differ."
        )
    is_exact = len(targets) <= _MAX_EXACT_TARGETS
    return Association(
        effect_size=float((scores[:x_count].mean() - scores[x_count:].mean()) / scores.std(ddof=1)),
        p=_compute_exact_p(scores, x_count) if is_exact else _estimate_p(scores, x_count, shuffles, seed),
        exact=is_exact,
        shuffles=math.comb(len(targets), x_count) if is_exact else shuffles,
        statistic=float(scores[:x_count].sum() - scores[x_count:].sum()),
        associations=dict(zip(targets, scores.tolist(), strict=True)),
        used=used,
        missing=missing,
    )


def _read_named_sets(path: StrPath, encoding: str) -> dict[str, list[str]]:
    with open_text(path, encoding) as stream:
        try:
            named_sets = json.load(stream)
        except json.JSONDecodeError as error:
            raise WordloreError(f"{path} is not JSON: {error}.") from error
    if not isinstance(named_sets, dict) or not all(isinstance(words, list) for words in named_sets.values()):
        raise WordloreError(f'{path} must map names to lists of words, as in {{"flowers": ["rose", "tulip"]}}.')
    return {name: list(map(str, words)) for name, words in named_sets.items()}


def _expand_set_names(names: Sequence[str], named_sets: Mapping[str, Sequence[str]], parameter: str) -> list[str]:
    if unknown_names := [name for name in names if name not in named_sets]:
        raise InvalidValueError(
            f"{Param('sets')} has no set {unknown_names[0]!r}. Its sets are: {', '.join(named_sets)}.",
            parameter=parameter,
        )
    return [word for name in names for word in named_sets[name]]


def _compute_exact_p(scores: Array, x_count: int) -> float:
    """Return the fraction of subsets of size `x_count` whose sum is at least that of the first `x_count` scores.

    This meets in the middle: it enumerates the subset sums of each half of `scores`, and counts the qualifying pairs.
    """
    left_sums, right_sums = _compute_subset_sums(scores[::2]), _compute_subset_sums(scores[1::2])
    threshold, extreme_count = scores[:x_count].sum() - _TOLERANCE, 0
    for left_size, sums in enumerate(left_sums):
        if 0 <= x_count - left_size < len(right_sums):
            complements = right_sums[x_count - left_size]
            extreme_count += int((len(complements) - np.searchsorted(complements, threshold - sums)).sum())
    return extreme_count / math.comb(len(scores), x_count)


def _compute_subset_sums(values: Array) -> list[Array]:
    """Return, for each subset size, the sorted sums of all subsets of `values` of that size."""
    sums = np.zeros(1)
    for value in values:
        sums = np.append(sums, sums + value)
    sizes = np.bitwise_count(np.arange(len(sums)))
    return [np.sort(sums[sizes == size]) for size in range(len(values) + 1)]


def _estimate_p(scores: Array, x_count: int, shuffles: int, seed: int) -> float:
    rng, batch_size, extreme_count = np.random.default_rng(seed), _VALUES_PER_BATCH // len(scores), 0
    for start in range(0, shuffles, batch_size):
        shuffled = rng.permuted(np.tile(scores, (min(batch_size, shuffles - start), 1)), axis=1)
        extreme_count += int(np.count_nonzero(shuffled[:, :x_count].sum(axis=1) >= scores[:x_count].sum() - _TOLERANCE))
    return (extreme_count + 1) / (shuffles + 1)
