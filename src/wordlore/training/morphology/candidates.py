"""Candidate pairs of related words, by spelling alone. A pair's rule is the way in which its words differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordlore.types import Array
from wordlore.vectors.oov.hashing import MAX_WORDS, HashIndex, SubstringHasher, expand_ranges, get_comparable_spelling

_MIN_STEM_LENGTH = 3
_MAX_AFFIX_LENGTH = 6
_MIN_MEMBER_LENGTH = 4
# A suffix or a rule with fewer occurrences is treated as a coincidence.
_MIN_OCCURRENCES = 4
# Bounds the time and memory where nearly all strings are words, as among codes made of letters.
_MAX_PAIRS_PER_WORD = 16
# The rules that link a compound with its last and its first member. A prefix's rule is its hash.
_HEAD, _MODIFIER = np.uint64(0), np.uint64(1)


class Candidates(NamedTuple):
    """Each pair's two rows, the id of its rule, and the number of characters that its words have in common.

    The words of a `mutual` pair differ in their suffixes. Otherwise the first is a substring of the second.
    """

    first: Array
    second: Array
    rule: Array
    common_length: Array
    mutual: Array

    def select_pairs(self, indices: Array) -> "Candidates":
        return Candidates(*(column[indices] for column in self))


def find_candidates(words: Sequence[str], counts: Array) -> Candidates:
    """Return the pairs, sorted by rule. `words` are in descending frequency. Those with a count of 0 are skipped."""
    spellings = list(map(get_comparable_spelling, words))
    rows = np.flatnonzero(np.fromiter(map(bool, spellings), bool, len(spellings)) & (counts > 0))[:MAX_WORDS]
    rows = np.array(sorted(rows.tolist(), key=spellings.__getitem__), np.int32)
    hasher = SubstringHasher([spellings[row] for row in rows.tolist()])
    suffix_pairs, member_pairs = (
        _filter_rare_rules(_find_suffix_pairs(hasher)),
        _filter_rare_rules(_find_member_pairs(hasher)),
    )
    member_pairs = member_pairs._replace(rule=member_pairs.rule + suffix_pairs.rule.max(initial=-1) + 1)
    pairs = Candidates(*map(np.concatenate, zip(suffix_pairs, member_pairs, strict=True)))
    return pairs._replace(first=rows[pairs.first], second=rows[pairs.second])


def _find_suffix_pairs(hasher: SubstringHasher) -> Candidates:
    """Return pairs such as walk-ed and walk-ing, split after their common prefix. The words must be sorted."""
    min_stem_lengths = np.maximum(hasher.lengths - _MAX_AFFIX_LENGTH, _MIN_STEM_LENGTH)
    words, splits = expand_ranges(min_stem_lengths, np.maximum(hasher.lengths - min_stem_lengths + 1, 0))
    # This makes the words of each stem adjacent, and among them those with the same next character.
    order = np.argsort(splits.astype(np.uint8), kind="stable")
    words, splits = words[order], splits[order]
    stems = hasher.hash_substrings(words, 0, splits)
    branches = hasher.hash_substrings(words, 0, np.minimum(splits + 1, hasher.lengths[words]))
    stem_ends = _find_run_ends(stems)
    is_branching = np.zeros(len(words) + 1, bool)
    is_branching[stem_ends[_find_run_ends(branches) < stem_ends]] = True
    words, splits, stems, branches = (column[is_branching[stem_ends]] for column in (words, splits, stems, branches))
    suffix_ids, suffix_counts = _factorize(hasher.hash_substrings(words, splits, hasher.lengths[words]))

    min_count = _MIN_OCCURRENCES
    while True:
        frequent = np.flatnonzero(suffix_counts >= min_count)
        branch_ends = _find_run_ends(branches[frequent])
        partner_counts = _find_run_ends(stems[frequent]) - branch_ends
        if partner_counts.sum() <= _MAX_PAIRS_PER_WORD * len(hasher.lengths):
            break
        min_count *= 2
    first, second = expand_ranges(branch_ends, partner_counts)
    words, splits, suffix_ids = (
        words[frequent].astype(np.int32),
        splits[frequent].astype(np.uint8),
        suffix_ids[frequent],
    )
    rules = suffix_ids[first] * len(suffix_counts) + suffix_ids[second]
    return Candidates(words[first], words[second], rules, splits[first], np.ones(len(rules), bool))


def _find_member_pairs(hasher: SubstringHasher) -> Candidates:
    """Return the words that end with another word, after a prefix or, in a compound, after a third word."""
    index = HashIndex(hasher.hashes, np.arange(len(hasher.lengths)))
    words, splits = expand_ranges(np.ones_like(hasher.lengths), np.maximum(hasher.lengths - _MIN_MEMBER_LENGTH, 0))
    matches, heads = index.find(hasher.hash_substrings(words, splits, hasher.lengths[words]))
    words, splits = words[matches], splits[matches]
    modifiers = np.full(len(words), -1)
    # One letter may link the members, as in Arbeit-s-zeit.
    for end in (splits - 1, splits):
        matches, modifier_ids = index.find(hasher.hash_substrings(words, 0, end))
        modifiers[matches] = modifier_ids
    compound = (modifiers >= 0) & (hasher.lengths[modifiers] >= _MIN_MEMBER_LENGTH)
    has_head = compound | (splits <= _MAX_AFFIX_LENGTH)
    first = np.concatenate([heads[has_head], modifiers[compound]])
    rules = np.where(compound, _HEAD, hasher.hash_substrings(words, 0, splits))[has_head]
    return Candidates(
        first,
        np.concatenate([words[has_head], words[compound]]),
        np.append(rules, np.full(compound.sum(), _MODIFIER)),
        hasher.lengths[first].astype(np.uint8),
        np.zeros(len(first), bool),
    )


def _filter_rare_rules(pairs: Candidates) -> Candidates:
    common = pairs.select_pairs(np.flatnonzero(_factorize(pairs.rule)[1] >= _MIN_OCCURRENCES))
    by_rule = common.select_pairs(np.argsort(common.rule, kind="stable"))
    return by_rule._replace(rule=np.cumsum(np.append(False, np.diff(by_rule.rule) != 0))[: len(by_rule.rule)])


def _factorize(values: Array) -> tuple[Array, Array]:
    """Return each value's index among the distinct `values`, and its number of occurrences."""
    _, ids, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ids, counts[ids]


def _find_run_ends(values: Array) -> Array:
    """Return, for each index, the end of its run of equal `values`."""
    ends = np.append(np.flatnonzero(values[1:] != values[:-1]) + 1, len(values))
    return np.repeat(ends, np.diff(ends, prepend=0))
