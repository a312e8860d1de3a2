"""The design of a contrast: each document's group, period and unit."""

import logging
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from wordlore._io.tables import normalize_label, parse_number
from wordlore.analysis.usage.embedding import ContextSpace
from wordlore.analysis.usage.index import Occurrences, TokenIndex
from wordlore.analysis.usage.samples import Sample
from wordlore.errors import InvalidValueError
from wordlore.naming import Param
from wordlore.types import Array

_log = logging.getLogger(__name__)

_MAX_GROUPS = 200
# If more units use a word, each group's units are subsampled, which bounds the memory of a test.
_MAX_UNITS = 20_000
# Shorter texts can be identical without being duplicates.
_MIN_DUPLICATE_LENGTH = 300
_MISSING_LABELS = ("", "na", "n/a", "nan", "null")


class Factors(NamedTuple):
    """The fields that define a contrast. `bin` applies to `over` if that is set, and else to `by`."""

    by: str
    over: str | None = None
    unit: str | None = None
    bin: int | None = None

    @property
    def field_names(self) -> list[str]:
        return [name for name in (self.by, self.over, self.unit) if name is not None]

    @property
    def unit_label(self) -> str:
        """The plural noun for the units in messages."""
        return "documents" if self.unit is None else f"units ({self.unit})"


class Observation(NamedTuple):
    """The data of one word in one period.

    `groups` has the group of each occurrence. `counts` has a column for each group, and its rows count occurrences,
    documents and units.
    """

    period: int
    occurrences: Occurrences
    groups: Array
    counts: Array
    sample: Sample


class Design:
    """`groups` and `periods` are sorted names. Without `over`, the only period is None."""

    def __init__(self, index: TokenIndex, factors: Factors) -> None:
        self._index, self.factors = index, factors
        by, over, unit, bin_width = factors
        columns = dict(zip(factors.field_names, zip(*index.fields, strict=True), strict=True))
        self.groups, groups = _encode_levels(columns[by], by, "by", None if over else bin_width)
        periods = np.zeros_like(groups)
        units = _assign_document_units(index) if unit is None else _encode_levels(columns[unit], unit, "unit")[1]
        self.periods: Sequence[str | None] = [None]
        if over is not None:
            self.periods, periods = _encode_levels(columns[over], over, "over", bin_width)
        for parameter, name, levels in (("by", by, self.groups), ("over", over, self.periods)):
            if len(levels) > _MAX_GROUPS:
                raise InvalidValueError(
                    f"{name} has {len(levels):,} values, and at most {_MAX_GROUPS} can be compared. "
                    f"Merge numbers or dates with {Param('bin')}, or select values with {Param('where')}.",
                    parameter=parameter,
                )
        if len(self.groups) < 2:
            raise InvalidValueError(
                f"All documents have the {by} {self.groups[0]!r}. A contrast needs two groups or more.", parameter="by"
            )
        is_complete = np.minimum.reduce([groups, periods, units]) >= 0
        # Unit ids are permuted, so that the first units of a group are a random sample of it.
        units = np.random.default_rng(0).permutation(units.max() + 1)[units]
        cells, cell_ids = np.unique(np.column_stack([periods, groups, units])[is_complete], axis=0, return_inverse=True)
        self._periods, self._groups, self._units = cells.T
        self._document_cells = np.full(len(groups), -1)
        self._document_cells[is_complete] = cell_ids.ravel()
        self.document_counts = np.bincount(groups[is_complete], minlength=len(self.groups))
        self.unit_counts = np.bincount(np.unique(cells[:, 1:], axis=0)[:, 0], minlength=len(self.groups))

    def build_full_samples(self) -> list[Sample]:
        """Return, for each period, the sample of a word that occurs in every document."""
        sample = Sample(self._units, self._groups, np.ones(len(self._units)), np.zeros((len(self._units), 0)))
        return [sample.take(self._periods == period) for period in range(len(self.periods))]

    def observe_word(self, space: ContextSpace, phrase: list[int], occurrences: Occurrences) -> list[Observation]:
        """Return the word's observation in each period in which it occurs."""
        documents = self._index.documents[self._index.find_segments(occurrences.positions)]
        cells = self._document_cells[documents]
        if len(self.periods) == 1 and cells.min() >= 0:
            return [self._build_observation(0, space, phrase, occurrences, documents)]
        periods = np.where(cells < 0, -1, self._periods[cells])
        rows_by_period = (
            (period, np.flatnonzero(periods == period)) for period in np.unique(periods[cells >= 0]).tolist()
        )
        return [
            self._build_observation(period, space, phrase, occurrences.take(rows), documents[rows])
            for period, rows in rows_by_period
        ]

    def _build_observation(
        self, period: int, space: ContextSpace, phrase: list[int], occurrences: Occurrences, documents: Array
    ) -> Observation:
        document_starts = np.flatnonzero(np.diff(documents, prepend=-1))
        lengths = np.diff(document_starts, append=len(documents))
        document_cells = self._document_cells[documents[document_starts]]
        cells, slots = np.unique(document_cells, return_inverse=True)
        groups, group_count = self._groups[cells], len(self.groups)
        document_groups = groups[slots]
        occurrence_groups = np.repeat(document_groups, lengths)
        counts = np.array(
            [np.bincount(labels, minlength=group_count) for labels in (occurrence_groups, document_groups, groups)]
        )
        slots, embedded = np.repeat(slots, lengths), occurrences
        if len(cells) > _MAX_UNITS:
            mask = np.arange(len(cells)) - np.searchsorted(groups, groups) < _MAX_UNITS // np.count_nonzero(counts[0])
            cells = cells[mask]
            embedded = occurrences.take(mask[slots])
            slots = (np.cumsum(mask) - 1)[slots[mask[slots]]]
        means, embedded_counts = space.compute_means(embedded, phrase, slots, len(cells))
        sample = Sample(self._units[cells], self._groups[cells], embedded_counts, means)
        sample = sample if embedded_counts.all() else sample.take(embedded_counts > 0)
        return Observation(period, occurrences, occurrence_groups, counts, sample)


def _encode_levels(
    values: Sequence[str], field: str, parameter: str, bin_width: int | None = None
) -> tuple[list[str], Array]:
    """Return the sorted levels of `field`, and the index of each of `values` among them, or -1 if it is missing.

    With `bin_width`, the levels are bins of numbers or years. Errors name `parameter`.
    """
    distinct = [value for value in dict.fromkeys(values) if value.strip().lower() not in _MISSING_LABELS]
    if not distinct:
        raise InvalidValueError(
            f"No document has a field {field!r}. The fields of a table are its columns, if {Param('field')} names the "
            f"one with the text. Those of a file are 'folder', 'file' and the columns of {Param('metadata')}.",
            parameter=parameter,
        )
    numbers = {value: _parse_level(value, dates=bin_width is not None) for value in distinct}
    keys: dict[str, tuple[float, str]] = {}
    names: dict[tuple[float, str], str] = {}
    for value, number in numbers.items():
        if bin_width is None:
            keys[value] = (math.inf, normalize_label(value)) if number is None else (number, "")
            names.setdefault(keys[value], value.strip())
        elif number is None:
            raise InvalidValueError(
                f"{Param('bin')} needs numbers, or dates like 1990-12-31, but {field} has {value[:40]!r}.",
                parameter="bin",
            )
        else:
            start = int(number // bin_width) * bin_width
            keys[value] = (start, "")
            names[start, ""] = f"{start}–{start + bin_width - 1}" if bin_width > 1 else str(start)
    index_by_key = {key: index for index, key in enumerate(sorted(names))}
    levels = np.array([index_by_key[keys[value]] if value in keys else -1 for value in values])
    if missing_count := np.count_nonzero(levels < 0):
        _log.warning(f"{missing_count:,} of {len(values):,} documents have no {field} (or NA), and are in no group.")
    return [names[key] for key in index_by_key], levels


def _parse_level(value: str, *, dates: bool) -> float | None:
    """Parse `value`. With `dates`, a date gives its year. Otherwise only integers parse, as 1.1 and 1.10 may differ."""
    if match := re.fullmatch(r"(\d{4})-\d\d(?:-\d\d.*)?" if dates else r"(-?\d{1,15})(?:\.0)?", value.strip()):
        return float(match[1])
    return parse_number(value) if dates and not re.search(r",\d{3}$", value) else None


def _assign_document_units(index: TokenIndex) -> Array:
    """Return a unit id for each document. Duplicates are not independent, so they get the id of their first copy."""
    units, document_by_hash = np.arange(len(index.names)), dict[int, int]()
    if index.options.keep_repeats:
        return units
    for segment in np.flatnonzero(np.diff(index.documents, prepend=-1)).tolist():
        if len(text := index.read_text(segment)) >= _MIN_DUPLICATE_LENGTH:
            document = int(index.documents[segment])
            units[document] = document_by_hash.setdefault(xxhash.xxh3_64_intdigest(text.encode()), document)
    if duplicate_count := np.count_nonzero(units != np.arange(len(units))):
        _log.info(
            f"{duplicate_count:,} documents are duplicates, and are shuffled with their originals. "
            f"{Param('keep_repeats', True)} makes them separate units."
        )
    return units
