"""`contrast`: permutation tests of whether groups of documents use a word in different contexts."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Annotated

import numpy as np

from wordlore._io.files import StrPath
from wordlore._runtime.jit import random_key
from wordlore._runtime.parallel import Pool, open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.analysis.axes import Poles
from wordlore.analysis.usage.corpus_context import TRAINING_KEYWORD_HINTS, CorpusContext, open_corpus
from wordlore.analysis.usage.design import Design, Factors, Observation
from wordlore.analysis.usage.effects import Effect
from wordlore.analysis.usage.group_summary import GroupSummarizer
from wordlore.analysis.usage.index import Occurrences
from wordlore.analysis.usage.permutation import compute_min_p, compute_q_values, run_permutation_test
from wordlore.analysis.usage.results import SIGNIFICANCE_LEVEL, Contrast, Contrasts, GroupUse
from wordlore.analysis.word_sets import WordSetLike, parse_word_set
from wordlore.config import Boundary, ConditionsLike, EncodingsLike, PatternsLike, TrainingOptions
from wordlore.corpus.sources import CorpusLike
from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike
from wordlore.naming import Param
from wordlore.tokenizer import TokenizerKind
from wordlore.validation import PositiveInt, Range, validate_parameters_with

_log = logging.getLogger(__name__)

_DEFAULT_SUMMARY_COUNT, _MAX_SUMMARY_COUNT = 20, 100
# A p-value is refined while fewer than `_MIN_EXTREME_COUNT` shuffles reach the observed statistic, until q could be as
# low as `_TARGET_Q` or the test has summed `_MAX_SUMMED_ROWS` rows.
_MIN_EXTREME_COUNT, _TARGET_Q, _MAX_SUMMED_ROWS = 10, 0.002, 200_000_000
_WORDS_PER_TASK = 16

Target = tuple[str, list[int], Occurrences]


@dataclass
class _Test:
    """A result, with the state that is needed to refine its p-value and to rank it."""

    result: Contrast
    row_count: int
    min_p: float
    extreme_count: int = 0
    z: float = 0


@validate_parameters_with(TRAINING_KEYWORD_HINTS)
def contrast(
    corpus: CorpusLike,
    by: str,
    *,
    word: str | Iterable[str] = (),
    unit: str | None = None,
    bin: PositiveInt | None = None,
    over: str | None = None,
    low: WordSetLike | None = None,
    high: WordSetLike | None = None,
    metadata: StrPath | None = None,
    vectors: VectorsLike | None = None,
    top: PositiveInt | None = None,
    min_count: PositiveInt = 30,
    shuffles: Annotated[int, Range(20, 10**7)] = 1000,
    seed: int = 0,
    tokenizer: TokenizerKind | None = None,
    keep_case: bool | None = None,
    language: str | None = None,
    field: str | int | None = None,
    where: ConditionsLike = (),
    plain_text: bool = False,
    header: bool | None = None,
    exclude: PatternsLike = (),
    encoding: EncodingsLike = "utf-8",
    replace_bad_bytes: bool = False,
    boundary: Boundary | None = None,
    keep_repeats: bool = False,
    threads: int | None = None,
    memory: float | str | None = None,
    temp_dir: StrPath | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Contrasts:
    """Test whether groups of documents use words in different contexts.

    Args:
        corpus: A file or directory, a list of `Path`s, a data frame, or an iterable of records.
        by: The field whose values define the groups: a column, "folder", or a column of `metadata`.
        word: The words or phrases to test. Default: scan all words with at least `min_count` occurrences.
        unit: The field that identifies dependent documents, such as their author. Default: each document is a unit.
        bin: The width of the bins for the numbers or years of `over`, or else of `by`.
        over: The field whose values define periods. The groups are compared within each period.
        low: The negative pole of an axis: a list of words, a string of comma-separated words, or a word list's path.
        high: The positive pole, in the same forms.
        metadata: A table of additional fields, with a row for each file.
        vectors: The vectors that embed contexts, or the path of their file. Default: trained on the corpus.
        top: The maximum number of results. A scan summarizes the groups of this many, up to 100, or else of 20.
        min_count: The minimum number of occurrences of a word in a scan.
        shuffles: The initial number of permutations per test. Tests with very small p-values get more.
        seed: The random seed. Default: 0.
        tokenizer: How text is split into tokens. Default: as for `vectors`, or else words.
        keep_case: Don't convert tokens to lower case.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.
        field: The name or number of the column with the text.
        where: Use only the documents whose fields match, as in party=Green or year=1945..1990.
        plain_text: Read whole lines, even of a table.
        header: Whether a table has a header row. Default: detected.
        exclude: Skip the files and directories that match these patterns.
        encoding: The encoding of all files, or GLOB=NAME for those that match a pattern. Default: utf-8.
        replace_bad_bytes: Read bytes that can't be decoded as a token separator.
        boundary: The unit of text at which windows stop. Default: paragraph for hard-wrapped prose, else line.
        keep_repeats: Count a duplicated passage each time it occurs.
        threads: The number of threads. Default: all cores.
        memory: The memory limit, such as 2GB. More data goes to disk. Default: 70% of what is free.
        temp_dir: The directory for data that exceeds `memory`. Default: the system's.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        A result for each word and period, in ascending order of p.

    Raises:
        UnknownWordError: If a requested word doesn't occur in the corpus.
        InvalidValueError: If a field is missing, there are too few or too many groups, a scan can test no word, only
            one pole is set, or `vectors` has no dense part.
        WordloreError: If the corpus or `metadata` can't be read.
    """
    words = list(dict.fromkeys([word] if isinstance(word, str) else word))
    options = TrainingOptions.from_keywords(
        seed=seed,
        tokenizer=tokenizer,
        keep_case=keep_case,
        language=language,
        field=field,
        where=where,
        plain_text=plain_text,
        header=header,
        exclude=exclude,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        boundary=boundary,
        keep_repeats=keep_repeats,
        threads=threads,
        memory=memory,
        temp_dir=temp_dir,
    )
    if (low is None) != (high is None):
        raise InvalidValueError(
            f"An axis needs both {Param('low')} and {Param('high')}.", parameter="low" if low is None else "high"
        )
    pole_words = [parse_word_set(pole, options.reader.default_encoding) for pole in (low, high) if pole is not None]
    factors = Factors(by, over, unit, bin)
    with open_corpus(corpus, factors.field_names, metadata, vectors, progress, options) as context:
        design = Design(context.index, factors)
        _validate_unit_counts(design, is_scan=not words)
        tester = _Tester(context, design, {phrase: context.find_occurrences(phrase) for phrase in words}, min_count)
        poles = Poles(tester.space.vectors, *pole_words) if pole_words else None
        with open_matmul_pool(context.run.pool.threads) as pool:
            tests = tester.run_tests(shuffles, pool)
            results = [test.result for test in tests[:top]]
            summarized = results if words else results[: min(top or _DEFAULT_SUMMARY_COUNT, _MAX_SUMMARY_COUNT)]
            tester.summarize_results(summarized, GroupSummarizer(context, design, poles), shuffles)
    verdict = _format_verdict(tests, factors)
    return Contrasts(results, verdict, factors, words, design.groups, list(design.periods), poles is not None)


class _Tester:
    def __init__(
        self,
        context: CorpusContext,
        design: Design,
        requested: dict[str, tuple[list[int], Occurrences]],
        min_count: int,
    ) -> None:
        self._index, self._design, self._requested, self._min_count = context.index, design, requested, min_count
        frequent = np.flatnonzero(context.index.counts >= min_count).tolist()
        self._words = list(requested) or [context.index.words[word] for word in frequent]
        if not self._words:
            raise InvalidValueError(
                f"No word has {min_count} occurrences. Lower {Param('min_count')}, or name words with {Param('word')}.",
                parameter="min_count",
            )
        self._progress, self.space = context.run.progress, context.space
        self._tests: dict[tuple[str, int], _Test] = {}

    def run_tests(self, shuffles: int, pool: Pool) -> list[_Test]:
        """Test every word, and return the tests in ascending order of p.

        With thousands of tests, p = 0.001 is not significant. Tests whose p is limited by `shuffles` are therefore
        continued with more permutations.
        """
        self._run_pass(self._words, shuffles, pool, "Testing")
        tested = [test for test in self._tests.values() if test.result.p is not None]
        if not tested and not self._requested:
            raise InvalidValueError(
                f"No word has {self._min_count} occurrences and enough {self._design.factors.unit_label} in two "
                f"groups for a test. Lower {Param('min_count')}, or use a larger corpus.",
                parameter="min_count",
            )
        while imprecise := [test for test in tested if _needs_refinement(test)]:
            next_shuffles = min(10 * shuffles, int(len(tested) / len(imprecise) / _TARGET_Q))
            if next_shuffles < 2 * shuffles:
                break
            words = list(dict.fromkeys(test.result.word for test in imprecise))
            self._run_pass(words, shuffles := next_shuffles, pool, f"Shuffling {next_shuffles:,} times")
        q_values = compute_q_values(np.array([test.result.p for test in tested]))
        for test, q in zip(tested, q_values.tolist(), strict=True):
            test.result.q = q
        return sorted(self._tests.values(), key=lambda test: (test.result.p or 2, -test.z, test.result.word))

    def summarize_results(self, results: Sequence[Contrast], summarizer: GroupSummarizer, shuffles: int) -> None:
        result_by_key = {(result.word, result.period): result for result in results}
        words = list(dict.fromkeys(result.word for result in results))
        for word, phrase, occurrences in chain.from_iterable(self._iter_batches(words)):
            pairs = [
                (result_by_key[key], observation)
                for observation in self._design.observe_word(self.space, phrase, occurrences)
                if (key := (word, self._design.periods[observation.period])) in result_by_key
            ]
            summarizer.summarize_word(phrase, pairs, shuffles)

    def _iter_batches(self, words: list[str]) -> Iterator[Iterator[Target]]:
        """Yield `words` with their ids and occurrences, in batches that fit in the memory budget."""
        index = self._index
        if self._requested:
            yield ((word, *self._requested[word]) for word in words)
            return
        for batch in index.iter_occurrence_batches(np.array([index.word_to_id[word] for word in words]), 2**62):
            yield ((index.words[word], [word], occurrences) for word, occurrences in batch)

    def _run_pass(self, words: list[str], shuffles: int, pool: Pool, stage: str) -> None:
        completed_count = 0
        self._progress(Progress(stage, 0, len(words)))
        # Each batch is finished before the next is gathered, or pending tasks would keep several in memory.
        for batch in self._iter_batches(words):
            for tests in pool.map(partial(self._test_words, shuffles=shuffles, pool=pool), _split_tasks(batch)):
                self._tests.update(tests)
                completed_count = min(completed_count + _WORDS_PER_TASK, len(words))
                self._progress(Progress(stage, completed_count, len(words), f"{completed_count:,} words"))

    def _test_words(self, targets: list[Target], shuffles: int, pool: Pool) -> dict[tuple[str, int], _Test]:
        tests = {}
        for word, phrase, occurrences in targets:
            for observation in self._design.observe_word(self.space, phrase, occurrences):
                pool.raise_if_stopped()
                test = self._test_observation(word, observation, shuffles)
                if self._requested or test.result.p is not None:
                    tests[word, observation.period] = test
        return tests

    def _test_observation(self, word: str, observation: Observation, shuffles: int) -> _Test:
        sample, design = observation.sample.select_comparable(), self._design
        if (test := self._tests.get((word, observation.period))) is None:
            groups = [
                GroupUse(name, *row)
                for name, row in zip(design.groups, observation.counts.T.tolist(), strict=True)
                if row[0]
            ]
            test = _Test(
                Contrast(word, design.periods[observation.period], groups), len(sample.counts), compute_min_p(sample)
            )
            if not self._requested and (test.min_p >= SIGNIFICANCE_LEVEL or len(observation.groups) < self._min_count):
                return test
            if sample.group_count > 1 and np.isfinite(effect := Effect(sample).value):
                test.result.effect = effect
            test.result.note = _format_note(test, observation, design)
            if test.min_p >= SIGNIFICANCE_LEVEL:
                return test
        elif test.result.p is None or not _needs_refinement(test):
            return test
        else:
            shuffles = min(shuffles, _MAX_SUMMED_ROWS // test.row_count)
        result = test.result
        key = random_key("shuffles", self._index.seed, word, result.period, result.shuffles)
        outcome = run_permutation_test(sample, shuffles - result.shuffles, key)
        test.extreme_count, test.z, result.shuffles = test.extreme_count + outcome.extreme_count, outcome.z, shuffles
        # Sampling error can put the estimate below the minimum p of the exact test.
        result.p = max((test.extreme_count + 1) / (shuffles + 1), test.min_p)
        return test


def _split_tasks(targets: Iterator[Target]) -> Iterator[list[Target]]:
    return iter(lambda: list(islice(targets, _WORDS_PER_TASK)), [])


def _needs_refinement(test: _Test) -> bool:
    shuffles = test.result.shuffles
    return (
        test.extreme_count < _MIN_EXTREME_COUNT
        and test.min_p * shuffles < 1
        and 2 * shuffles * test.row_count < _MAX_SUMMED_ROWS
    )


def _format_too_few_units(unit_label: str, counts: Iterable[tuple[str, int]]) -> str:
    summary = ", ".join(f"{group} has {count:,}" for group, count in islice(counts, 12))
    return f"Too few {unit_label} for a test: {summary}. With so few, no p could be below {SIGNIFICANCE_LEVEL}."


def _format_note(test: _Test, observation: Observation, design: Design) -> str:
    unit_label = design.factors.unit_label
    counts = np.bincount(observation.sample.groups, minlength=len(design.groups)).tolist()
    if test.min_p >= SIGNIFICANCE_LEVEL:
        return _format_too_few_units(f"{unit_label} with this word", zip(design.groups, counts, strict=True))
    singletons = [group for group, count in zip(design.groups, counts, strict=True) if count == 1]
    return f"Excluded from the test, with only one of the {unit_label}: {', '.join(singletons)}." if singletons else ""


def _validate_unit_counts(design: Design, *, is_scan: bool) -> None:
    """Log the group sizes. If a scan could test no word, raise `InvalidValueError` before vectors are trained."""
    factors = design.factors
    for name, sizes in {"documents": design.document_counts, factors.unit_label: design.unit_counts}.items():
        summary = ", ".join(f"{group} {size:,}" for group, size in zip(design.groups, sizes, strict=True))
        _log.info("The groups' %s: %s.", name, summary)
    if not is_scan:
        return
    if min(compute_min_p(sample.select_comparable()) for sample in design.build_full_samples()) >= SIGNIFICANCE_LEVEL:
        unit_label = factors.unit_label + " in a period" * bool(factors.over)
        raise InvalidValueError(
            _format_too_few_units(unit_label, zip(design.groups, design.unit_counts.tolist(), strict=True))
            + f" Two groups need four each. Add documents, or merge groups with {Param('bin')}."
            + f" {Param('word')} still summarizes single words.",
            parameter="unit" if factors.unit else "by",
        )


def _format_verdict(tests: Sequence[_Test], factors: Factors) -> str:
    tested = [test for test in tests if test.result.p is not None]
    if not tested:
        return f"Nothing could be tested: there are too few {factors.unit_label}."
    significant_count = sum(test.result.significant for test in tested)
    noun = ("test" if factors.over else "word") + "s" * (len(tested) > 1)
    criterion = (
        f"at a false discovery rate of {SIGNIFICANCE_LEVEL:.0%}"
        if len(tested) > 1
        else f"at the {SIGNIFICANCE_LEVEL:.0%} level"
    )
    if significant_count:
        caution = f" This assumes that documents are independent. If some have the same author, add {Param('unit')}."
        return (
            f"Significant differences by {factors.by}: {significant_count:,} of {len(tested):,} {noun}, "
            f"{criterion}.{'' if factors.unit else caution}"
        )
    verdict = f"Nothing is significant: no difference by {factors.by} in {len(tested):,} {noun}, {criterion}."
    # With few units the minimum p is large, so a word can be significant only if many others are too.
    if len(tested) > 1 and min(test.min_p for test in tested) * len(tested) >= SIGNIFICANCE_LEVEL:
        verdict += (
            f" There are too few {factors.unit_label} for one word to stand out among so many. "
            f"Name a few with {Param('word')}."
        )
    return verdict
