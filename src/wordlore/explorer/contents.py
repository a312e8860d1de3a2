"""`explore`: selects the words of a page and assembles their data."""

import dataclasses
import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from wordlore._io.files import StrPath, get_format_suffix, is_stream, validate_output_path
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore._version import __version__
from wordlore.analysis.comparison import compare
from wordlore.config import ConditionsLike, EncodingsLike, PatternsLike, ReaderOptions
from wordlore.corpus.sources import CorpusLike, find_corpus
from wordlore.errors import InvalidValueError, WordloreError, format_word_list
from wordlore.explorer.document import Page, render_html
from wordlore.explorer.layout import compute_layout
from wordlore.explorer.provenance import describe_provenance, list_source_licenses
from wordlore.explorer.quantization import encode_checksums, quantize_parts
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.types import Array
from wordlore.validation import PositiveInt, validate_parameters
from wordlore.vectors import Vectors
from wordlore.vectors.lookup import fold_word

_log = logging.getLogger(__name__)

DEFAULT_WORD_COUNT = 30_000
# Browsers limit a string to 512 MB, and are slow well before that.
_MAX_VALUE_COUNT = 300_000_000
_MAX_SHIFTS = 100
_SHIFT_FIELDS = ("word", "distance", "typical", "excess")


@validate_parameters
def explore(
    vectors: VectorsLike,
    other: VectorsLike | None = None,
    *,
    corpus: CorpusLike | None = None,
    output: StrPath | None = None,
    limit: PositiveInt | None = None,
    words: str | Iterable[str] | None = None,
    title: str | None = None,
    field: str | int | None = None,
    where: ConditionsLike = (),
    plain_text: bool = False,
    header: bool | None = None,
    exclude: PatternsLike = (),
    encoding: EncodingsLike = "utf-8",
    replace_bad_bytes: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Page:
    """Build an HTML page for exploring one or two sets of vectors offline.

    The options from `field` to `replace_bad_bytes` specify how `corpus` is read, as they do for `train`.

    Args:
        vectors: The vectors, or the path of their file.
        other: A second set of vectors to compare with.
        corpus: Any corpus that `train` accepts, from which up to three passages are added for each word.
        output: An `.html` file to save the page to.
        limit: The number of most frequent words to include from each set. Default: 30,000, or 15,000 for each of two
            sets, or none if `words` is set.
        words: Words to include regardless of their frequency.
        title: The title of the page. Default: the names of the vector files.
        field: The name or number of the column with the text.
        where: Use only the documents whose fields match, as in party=Green or year=1945..1990.
        plain_text: Read whole lines, even of a table.
        header: Whether a table has a header row. Default: detected.
        exclude: Skip the files and directories that match these patterns.
        encoding: The encoding of all files, or GLOB=NAME for those that match a pattern. Default: utf-8.
        replace_bad_bytes: Read bytes that can't be decoded as a token separator.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        The page, which a notebook displays inline.

    Raises:
        InvalidTypeError: If a keyword is unknown, or an argument has the wrong type.
        InvalidValueError: If a reader option is set without `corpus`, `output` is not an HTML file, the page would be
            empty or too large, or `corpus` has none of its words.
        WordloreError: If an input can't be read, or `output` can't be written.
    """
    reader_keywords: dict[str, Any] = {
        "field": field,
        "where": where,
        "plain_text": plain_text,
        "header": header,
        "exclude": exclude,
        "encoding": encoding,
        "replace_bad_bytes": replace_bad_bytes,
    }
    reader_options = ReaderOptions(**reader_keywords)
    if corpus is None:
        _reject_reader_options(reader_options)
    corpus_source = None if corpus is None else find_corpus(corpus)
    sources = [vectors] if other is None else [vectors, other]
    if output is not None:
        validate_output_path(output, [*sources, *(corpus_source.file_identities if corpus_source else ())])
        if get_format_suffix(output) not in (".html", ".htm") and not is_stream(output):
            raise InvalidValueError(
                f"{Param('output')} must have the extension .html for a browser to open it, got {output}.",
                parameter="output",
            )
    vector_sets = [as_vectors(source, progress=progress) for source in sources]
    names = _make_set_names(sources)

    selected_words = [] if words is None else _match_words(vector_sets, words)
    limit = limit or (DEFAULT_WORD_COUNT // len(vector_sets) if words is None else 0)
    for vector_set in vector_sets:
        selected_words += [vector_set.index_to_key[row] for row in vector_set.rows_by_frequency[:limit].tolist()]
    comparison = None
    if other is not None:
        comparison = _find_largest_shifts(
            vector_sets[0], vector_sets[1], None if words is None else set(selected_words)
        )
        selected_words += [shift["word"] for shift in comparison["shifts"]]
    subsets = [_select_rows(vector_set, selected_words) for vector_set in vector_sets]
    passages = None
    if corpus_source is not None:
        # Reading a corpus needs Numba, which is slow to import.
        from wordlore.explorer.passages import sample_passages

        page_words = list(dict.fromkeys(chain(*subsets)))
        passages = sample_passages(corpus_source, reader_options, vector_sets, page_words, progress)

    contents = {
        "title": title or " and ".join(names),
        "version": __version__,
        "sets": [
            _build_set_data(name, vector_set, subset, progress)
            for name, vector_set, subset in zip(names, vector_sets, subsets, strict=True)
        ],
        "moved": comparison,
        "passages": passages,
    }
    progress(Progress("Compressing", 0, 1))
    page = Page(render_html(contents), tuple(map(len, subsets)))
    if output is not None:
        page.save(output)
    progress(Progress("Compressing", 1, 1))
    return page


def _reject_reader_options(options: ReaderOptions) -> None:
    """Raise `InvalidValueError` for the first of `options` that differs from its default."""
    for field in dataclasses.fields(options):
        if getattr(options, field.name) != field.default:
            raise InvalidValueError(
                f"{Param(field.name)} specifies how to read a corpus, so it requires {Param('corpus')}.",
                parameter=field.name,
            )


def _make_set_names(sources: list[VectorsLike]) -> list[str]:
    names = ["" if isinstance(source, Vectors) else Path(source).stem for source in sources]
    if len(sources) == 1:
        return [names[0] or "Word vectors"]
    return names if all(names) and names[0] != names[1] else ["First", "Second"]


def _match_words(vector_sets: list[Vectors], words: Iterable[str]) -> list[str]:
    """Return the vocabulary entries that `words` match in any of `vector_sets`, and warn about unknown words."""
    first = vector_sets[0].lookup(words)
    lookups = [first, *(vectors.lookup(first.words) for vectors in vector_sets[1:])]
    rows_by_word = zip(first.words, *(lookup.rows for lookup in lookups), strict=True)
    unknown = [word for word, *rows in rows_by_word if max(rows) < 0]
    if len(unknown) == len(first):
        raise InvalidValueError(
            f"No word in {Param('words')} has a vector. Check the list's spelling and its column.", parameter="words"
        )
    if unknown:
        _log.warning("%d of the listed words have no vector, such as %s.", len(unknown), format_word_list(unknown, 5))
    return [match.matched for match in chain(*lookups) if match.matched is not None]


def _select_rows(vectors: Vectors, words: list[str]) -> Vectors:
    """Return the rows of `vectors` for `words`, in descending order of frequency."""
    rows = vectors.rows_by_frequency
    subset = vectors.take(rows[np.isin(rows, [vectors.key_to_index.get(word, -1) for word in words])])
    if not len(subset):
        raise InvalidValueError(
            f"One set of vectors has no word for the page. Use other vectors, or set {Param('limit')}.",
            parameter="limit",
        )
    if sum(part.matrix.size for part in subset.parts.values()) > _MAX_VALUE_COUNT:
        raise InvalidValueError(
            f"A page of {len(subset):,} words would be too large for a browser. Lower {Param('limit')}.",
            parameter="limit",
        )
    return subset


def _find_largest_shifts(first: Vectors, second: Vectors, candidates: set[str] | None) -> dict[str, Any]:
    """Return the largest `shifts` among `candidates` or all words, and a `reason` if the sets can't be aligned."""
    try:
        all_shifts = compare(first, second, top=_MAX_SHIFTS if candidates is None else len(first))
    except WordloreError as error:
        _log.warning("The page can't list the words that moved most. %s", error)
        return {"shifts": [], "reason": str(error)}
    shifts = [shift for shift in all_shifts if candidates is None or shift.word in candidates][:_MAX_SHIFTS]
    return {"shifts": [{name: getattr(shift, name) for name in _SHIFT_FIELDS} for shift in shifts]}


def _build_set_data(name: str, vectors: Vectors, subset: Vectors, progress: ProgressCallback) -> dict[str, Any]:
    """Return the argument of `Space` in page/space.js. `subset` has the rows of `vectors` that the page includes."""
    vocabulary = (vectors.index_to_key[row] for row in np.flatnonzero(vectors.nonzero_mask).tolist())
    omitted = [word for word in chain(vocabulary, vectors.aliases) if word not in subset]
    aliases = subset.lookup([*subset.aliases, *_strip_language_prefixes(subset, chain(subset, subset.aliases))])
    points = compute_layout(subset, progress)
    language = vectors.tokenizer.language if vectors.tokenizer else None
    return {
        "name": name,
        "words": subset.index_to_key,
        "total": int(np.count_nonzero(vectors.nonzero_mask)),
        "counts": None if subset.counts is None else subset.counts.astype(np.float64),
        "aliases": [(alias, row) for alias, row in zip(aliases.words, aliases.rows.tolist(), strict=True) if row >= 0],
        "prefixes": [(prefix, subset.key_to_index[word]) for prefix, word in subset.prefixes.items()],
        "omittedChecksumDeltas": encode_checksums([*omitted, *_strip_language_prefixes(vectors, omitted)]),
        "language": language,
        "hasDotlessI": fold_word("I", language) == "ı",
        "suggested": _suggest_words(subset.index_to_key, points),
        "labelOrder": _compute_label_order(subset.index_to_key),
        "points": points,
        "parts": quantize_parts(subset),
        "provenance": describe_provenance(vectors),
        "sources": list_source_licenses(vectors),
    }


def _strip_language_prefixes(vectors: Vectors, words: Iterable[str]) -> list[str]:
    """Return `chien` for `fr:chien` and so on if `vectors` are multilingual, and otherwise no words."""
    return [word.partition(":")[2] for word in words] if len(vectors.languages) > 1 else []


def _compute_label_order(words: list[str]) -> Array:
    """Return the rows by label priority: by frequency, with function words, numbers and very short words demoted."""
    ranks = np.arange(len(words))
    is_demoted = np.array([word.isdigit() or (word.isascii() and len(word) < 3) for word in words])
    is_demoted[: min(len(words) // 50, 150)] = True
    return np.argsort(ranks + is_demoted * (len(words) // 10), kind="stable").astype(np.uint32)


def _suggest_words(words: list[str], points: Array) -> list[str]:
    """Return a frequent word from the densest grid cell in each of 16 regions of the map."""
    frequent_rows = range(min(len(words) // 20, 300), min(len(words), 2000))
    rows = [row for row in frequent_rows if words[row].isalpha() and len(words[row].encode()) > 3] or list(
        frequent_rows
    )
    cells, regions = (np.floor((points + 1) * 0.4999 * size).astype(int) @ [size, 1] for size in (40, 4))
    densities = np.bincount(cells)[cells]
    best_rows = {regions[row]: row for row in sorted(rows, key=lambda row: (densities[row], -row))}
    return [words[row] for row in sorted(best_rows.values())]
