"""`passages`: the occurrences of a word, with their context."""

import logging

import numpy as np

from wordlore._io.files import StrPath
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.analysis.usage.corpus_context import TRAINING_KEYWORD_HINTS, CorpusContext, open_corpus
from wordlore.analysis.usage.index import Occurrences
from wordlore.analysis.usage.results import Passages
from wordlore.analysis.usage.snippets import PassageExtractor
from wordlore.config import Boundary, ConditionsLike, EncodingsLike, PatternsLike, TrainingOptions
from wordlore.corpus.sources import CorpusLike
from wordlore.formats import VectorsLike
from wordlore.naming import Param
from wordlore.tokenizer import TokenizerKind
from wordlore.types import Array
from wordlore.validation import NonNegativeInt, PositiveInt, validate_parameters_with

_log = logging.getLogger(__name__)

_MAX_DISTANCE = 10
_BATCH_SIZE = 50_000


@validate_parameters_with(TRAINING_KEYWORD_HINTS)
def passages(
    corpus: CorpusLike,
    word: str,
    *,
    near: str | None = None,
    top: PositiveInt | None = None,
    width: NonNegativeInt = 70,
    vectors: VectorsLike | None = None,
    metadata: StrPath | None = None,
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
) -> Passages:
    """List the occurrences of a word or phrase, with their context.

    Args:
        corpus: A file or directory, a list of `Path`s, a data frame, or an iterable of texts, records or token lists.
        word: The word or phrase to find.
        near: List only the occurrences that have this word within ten tokens, the closest first. With `vectors`, or if
            there are none, the other occurrences follow, ranked by the similarity of their context to this word.
        top: The maximum number of passages. Default: all.
        width: The number of characters of context on each side.
        vectors: The vectors that rank contexts for `near`, or the path of their file. Default: trained if needed.
        metadata: A table of additional fields for `where`, with a row for each file.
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
        The passages, in corpus order unless `near` is set.

    Raises:
        UnknownWordError: If `word` doesn't occur in the corpus, or contexts must be ranked and `near` has no vector.
        InvalidValueError: If two arguments conflict, or `vectors` has no dense part.
        WordloreError: If the corpus or `metadata` can't be read.
    """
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
    with open_corpus(corpus, (), metadata, vectors, progress, options) as context:
        phrase, occurrences = context.find_occurrences(word)
        documents = context.index.documents[context.index.find_segments(occurrences.positions)]
        _log.info(f"{word!r} has {len(documents):,} occurrences in {len(np.unique(documents)):,} documents.")
        positions = (
            occurrences.positions
            if near is None
            else occurrences.positions[_rank_by_proximity(context, phrase, occurrences, near)]
        )
        if top is not None and top < len(positions):
            _log.info(f"These are the first {top:,}. Raise {Param('top')} for more.")
        extractor = PassageExtractor(context.index, width)
        return Passages(extractor.extract_passage(position, len(phrase)) for position in positions[:top].tolist())


def _rank_by_proximity(context: CorpusContext, phrase: list[int], occurrences: Occurrences, near: str) -> Array:
    """Return indices into `occurrences`, ranked by token distance to `near` and then by context similarity."""
    index, positions = context.index, occurrences.positions
    near_ids = index.encode_phrase(near)
    near_positions = np.concatenate(
        [[-2 * _MAX_DISTANCE - len(near_ids)], index.find_phrase_occurrences(near_ids).positions, [2**62]]
    )
    before = near_positions[np.searchsorted(near_positions, positions) - 1]
    after = near_positions[np.searchsorted(near_positions, positions, "right")]
    gaps = np.array([positions - before - len(near_ids) + 1, after - positions - len(phrase) + 1])
    gaps[index.find_segments(np.array([before, after])) != index.find_segments(positions)] = _MAX_DISTANCE + 1
    distances = gaps.min(axis=0).clip(max=_MAX_DISTANCE + 1)
    close_count = np.count_nonzero(distances <= _MAX_DISTANCE)
    _log.info(f"{close_count:,} of them have {near!r} within {_MAX_DISTANCE} tokens.")
    if close_count and context.vectors is None:
        return np.argsort(distances, kind="stable")[:close_count]
    if context.vectors is None:
        context.find_occurrences(near)
    space = context.space
    batches = (occurrences.take(slice(start, start + _BATCH_SIZE)) for start in range(0, len(positions), _BATCH_SIZE))
    cosines = [space.compute_cosines(space.embed_occurrences(batch, phrase), near) for batch in batches]
    return np.lexsort((-np.concatenate(cosines), distances))
