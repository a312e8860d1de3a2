"""Builds `Vectors` from lexicons: reads the sources, applies the recipe, and optionally reduces the dimension."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl

from wordlore._io.files import StrPath
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.lexicon.enriched import PARTS
from wordlore.lexicon.enriched.assembly import build_enriched_vectors
from wordlore.lexicon.feature_frames import (
    build_sparse_part,
    convert_to_frame,
    list_words,
    merge_shared_features,
    normalize_frame_words,
)
from wordlore.lexicon.lexicon_options import FileLayout, LexiconOptions, Recipe, resolve_lexicon_options
from wordlore.lexicon.size_table import compute_size_table
from wordlore.lexicon.source_loader import SourceLoader
from wordlore.lexicon.sources.base import get_lexicon_name
from wordlore.lexicon.wildcards import apply_wildcards
from wordlore.validation import PositiveInt, validate_parameters
from wordlore.vectors import Vectors
from wordlore.vectors.dense import reduce_to_dense

# The dense reduction weights words by familiarity. Otherwise rare words, such as plant genera, would dominate it.
_FAMILIARITY_POWER, _MAX_FAMILIARITY = 0.5, 50


@validate_parameters
def build_lexicon(
    recipe: Recipe | None = None,
    *,
    sources: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    files: StrPath | Iterable[StrPath] = (),
    language: str | Iterable[str] = (),
    wordnet: StrPath | Iterable[StrPath] = (),
    dense: PositiveInt | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    column: str | None = None,
    feature_column: str | None = None,
    weight_column: str | None = None,
    feature_names: Sequence[str] = (),
    progress: ProgressCallback = ignore_progress,
) -> Vectors:
    """Build vectors whose every column is a named feature from a lexicon.

    Built-in sources are downloaded on first use.

    Args:
        recipe: "enriched" for weighted, signed features from open sources, or "paper" for the binary features of
            Faruqui and Dyer (2015). The default is "enriched", unless `files` are the only input.
        sources: Names from `wordlore.lexicon.SOURCES`, each optionally as `name=path` to read your own copy. They are
            added to the enriched recipe. The paper recipe reads only these, or all sources if none is named.
        without: The names of sources to exclude.
        files: Your own lexicons. If no recipe, source, language or wordnet is set, only these are read.
        language: One or more language codes. The default is English, or the languages of `wordnet`.
        wordnet: Your own wordnets, as Open Multilingual Wordnet tables or WN-LMF files.
        dense: The dimension of a dense matrix to reduce the result to. By default the result is sparse.
        encoding: The text encoding of your own files.
        header: Whether the tables in `files` have a header row. By default this is detected.
        column: The name or 1-based number of the word column in `files`. By default it is detected.
        feature_column: The name or number of the column that holds feature names.
        weight_column: The name or number of the column that holds feature weights.
        feature_names: Names for the first value columns of `files`, in order. Any later columns are skipped.
        progress: A function that receives a `Progress` after each step.

    Returns:
        Vectors with a sparse part for each feature group or file, or one dense part if `dense` is set.
        `record["sizes"]` has the word count and feature count of each sparse part.

    Raises:
        InvalidValueError: If a source or language is unknown, or the arguments conflict.
        WordloreError: If a file is missing or malformed, or a source can't be downloaded.
    """
    options = resolve_lexicon_options(
        recipe,
        sources=sources,
        without=without,
        files=files,
        language=language,
        wordnet=wordnet,
        dense=dense,
        encoding=encoding,
        layout=FileLayout(header, column, feature_column, weight_column, feature_names),
    )
    return build_from_options(options, progress)


def build_from_options(options: LexiconOptions, progress: ProgressCallback = ignore_progress) -> Vectors:
    """Build the vectors that the resolved `options` describe."""
    loader = SourceLoader(options, progress)
    lexicons = _read_custom_files(options, loader)
    if options.recipe == "enriched":
        vectors, familiarity = build_enriched_vectors(options, loader, lexicons, progress)
        importance = np.minimum(familiarity, _MAX_FAMILIARITY) ** _FAMILIARITY_POWER
    else:
        vectors, importance = _build_unweighted_union(options, loader, lexicons, progress), None
    vectors = apply_wildcards(vectors, lexicons)
    # Store only file names, because vectors get published and directory names can be private.
    stored_options = replace(
        options,
        files=[Path(file).name for file in options.files],
        wordnets=[Path(file).name for file in options.wordnets],
        sources={name: custom_path and Path(custom_path).name for name, custom_path in options.sources.items()},
    )
    size_table = compute_size_table(vectors, use_paper_rows=options.recipe == "paper")
    vectors = vectors.replace(
        sources=loader.licenses, record={"made_by": "lexicon", "options": asdict(stored_options), "sizes": size_table}
    )
    if options.dense is None:
        return vectors
    if importance is None:
        # The paper takes U.
        matrix = reduce_to_dense(vectors.parts, options.dense, scaling="u", progress=progress)
    else:
        matrix = reduce_to_dense(
            vectors.parts,
            options.dense,
            fit_weights=importance,
            svd_weights=importance * vectors.inverse_norms,
            scaling="unit",
            progress=progress,
        )
    return vectors.with_parts({"lexicon": matrix})


def _read_custom_files(options: LexiconOptions, loader: SourceLoader) -> dict[str, pl.DataFrame]:
    """Return the frame of each of `options.files`, under a unique part name."""
    lexicons: dict[str, pl.DataFrame] = {}
    for file in options.files:
        name = get_lexicon_name(file)
        while name in lexicons or (options.recipe and (name in options.sources or name in PARTS)):
            name += "+"
        # The built-in sources are in lower case, so `Fear` must be normalized to match their `fear`.
        lexicons[name] = (
            normalize_frame_words(loader.read_custom_file(file)) if options.recipe else loader.read_custom_file(file)
        )
    return lexicons


def _build_unweighted_union(
    options: LexiconOptions, loader: SourceLoader, files: dict[str, pl.DataFrame], progress: ProgressCallback
) -> Vectors:
    """Return the sources and `files` with their original values, as in the paper recipe."""
    lexicons: dict[str, pl.DataFrame] = {}
    for name in options.sources:
        lexicons[name] = convert_to_frame(loader.read_source(name))
        progress(Progress("Reading", len(lexicons), len(options.sources), name))
    # NRC also lists words with no emotion, which the paper omits.
    words = sorted({word for frame in lexicons.values() for word in list_words(frame.drop_nulls())})
    words = list(dict.fromkeys(words + [word for frame in files.values() for word in list_words(frame)]))
    parts = {name: build_sparse_part(frame, words) for name, frame in merge_shared_features(lexicons | files).items()}
    return Vectors(words, {name: part for name, part in parts.items() if part.dim})
