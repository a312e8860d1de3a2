"""Assembles the enriched vectors of each requested language, and any additional lexicons, into one `Vectors`."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.lexicon.enriched.recipe import PARTS, EnrichedRecipe
from wordlore.lexicon.enriched.translation import TranslatedWords
from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.feature_frames import build_sparse_part, convert_to_frame, list_words
from wordlore.lexicon.language_words import merge_wordnets
from wordlore.lexicon.lemmatizer import open_inflection_tables
from wordlore.lexicon.lexicon_options import OPEN_SOURCES, LexiconOptions
from wordlore.lexicon.source_loader import SourceLoader
from wordlore.lexicon.sources import color, framenet, roget
from wordlore.vectors import Array, Part, Vectors
from wordlore.vectors.algebra import gather_rows, replace_values
from wordlore.vectors.languages import merge_languages, stack_disjoint_vectors

# The mean squared row norm of an added source and of a custom file. The recipe's parts sum to at most 1.
_SOURCE_WEIGHT, _FILE_WEIGHT = 0.03, 0.25


class EnrichedVectors(NamedTuple):
    """Vectors, and each word's `familiarity`: a proxy for its frequency that is 1 for the rarest words."""

    vectors: Vectors
    familiarity: Array


def build_enriched_vectors(
    options: LexiconOptions, loader: SourceLoader, files: dict[str, pl.DataFrame], progress: ProgressCallback
) -> EnrichedVectors:
    """Build the enriched recipe from the sources of `loader`, with a part for each custom lexicon in `files`."""
    progress(Progress("Reading", 0, 1))
    paths, languages = loader.paths, loader.languages
    with open_inflection_tables(list(loader.wordnets)) as wait_for_inflections:
        recipe = read_recipe(loader)
        words_by_language = {
            code: merge_wordnets(wordnets, code, wait_for_inflections(code))
            for code, wordnets in loader.wordnets.items()
        }
    added_sources = {name: _read_added_source(loader, name) for name in paths if name not in OPEN_SOURCES}
    # A custom treebank belongs to the first language, like a custom file. All other sources are English.
    custom_lexicons = {"pos": (added_sources.pop("pos"), _SOURCE_WEIGHT)} if options.sources.get("pos") else {}
    custom_lexicons |= {name: (frame, _FILE_WEIGHT) for name, frame in files.items()}
    progress(Progress("Reading", 1, 1))

    part_names, english = [name for name, source in PARTS.items() if source in paths], recipe.vocabulary
    results: list[EnrichedVectors] = []
    for code in languages:
        progress(Progress("Weighting", len(results), len(languages), code))
        segments = []
        if code == "en" and "en" in options.languages:
            parts = recipe.build_parts(part_names, Weights(), english.apply_weights(Weights()))
            vectors = Vectors(english.words, parts, aliases=english.aliases, key_to_index=english.rows)
            weighted_sources = {name: (frame, _SOURCE_WEIGHT) for name, frame in added_sources.items()}
            segments.append(_add_lexicon_parts(EnrichedVectors(vectors, english.familiarity), weighted_sources))
        if code in words_by_language:
            translated = TranslatedWords(words_by_language.pop(code), english, Weights())
            segments.append(_build_translated_vectors(recipe, part_names, translated, added_sources))
        combined = segments[0] if len(segments) == 1 else _append_new_words(*segments)
        combined = _add_lexicon_parts(combined, {} if results else custom_lexicons)
        results.append(EnrichedVectors(combined.vectors.replace(languages=[code]), combined.familiarity))
    progress(Progress("Weighting", len(results), len(results)))
    return EnrichedVectors(
        merge_languages([result.vectors for result in results]),
        np.concatenate([result.familiarity for result in results]),
    )


def read_recipe(loader: SourceLoader) -> EnrichedRecipe:
    """Read WordNet, and those of FrameNet, Roget and the antonym list that `loader` has located."""
    paths = loader.paths
    # Polars parses WordNet without the GIL, so the pure-Python readers run meanwhile.
    with ThreadPoolExecutor(1) as executor:
        frames = executor.submit(lambda: framenet.read_frames(paths["framenet"]) if "framenet" in paths else [])
        paragraphs = executor.submit(lambda: roget.read_paragraphs(paths["roget"]) if "roget" in paths else [])
        antonyms = executor.submit(lambda: loader.read_source("antonyms") if "antonyms" in paths else {})
        return EnrichedRecipe(loader.wordnet, frames.result(), paragraphs.result(), antonyms.result())


def _read_added_source(loader: SourceLoader, name: str) -> pl.DataFrame:
    """Return the source `name` as a frame, without the placeholder feature for a word with no color."""
    frame = convert_to_frame(loader.read_source(name))
    return frame.with_columns(pl.when(pl.col("feature") != color.NO_COLOR_FEATURE).then(pl.col("feature", "value")))


def _build_translated_vectors(
    recipe: EnrichedRecipe, part_names: list[str], words: TranslatedWords, added_sources: Mapping[str, pl.DataFrame]
) -> EnrichedVectors:
    """Return the vectors of `words`. An added source contributes the weighted mean over a word's translations."""
    parts = recipe.build_parts(part_names, Weights(), words.weighted)
    if words.language != "en":
        for name, labels in words.compute_labels().items():
            if name in parts:
                column_labels = labels[recipe.select_columns(name)].tolist()
                parts[name] = replace(parts[name], labels={words.language: column_labels})
    translations = words.weighted.translations
    averaging_matrix = replace_values(translations, translations.data**2)
    for name, frame in added_sources.items():
        part = _scale_part(build_sparse_part(frame, recipe.vocabulary.words), _SOURCE_WEIGHT)
        parts[name] = Part((averaging_matrix @ part.matrix).sorted_indices(), part.features)
    return EnrichedVectors(Vectors(words.words, parts, aliases=words.aliases), words.weighted.familiarity)


def _append_new_words(base: EnrichedVectors, extension: EnrichedVectors) -> EnrichedVectors:
    """Return `base`, followed by the words that only `extension` has."""
    new_rows = [row for row, word in enumerate(extension.vectors) if word not in base.vectors]
    vectors = stack_disjoint_vectors([base.vectors, extension.vectors.take(new_rows)])
    return EnrichedVectors(vectors, np.append(base.familiarity, extension.familiarity[new_rows]))


def _add_lexicon_parts(base: EnrichedVectors, lexicons: Mapping[str, tuple[pl.DataFrame, float]]) -> EnrichedVectors:
    """Return `base` with a part for each (frame, weight) in `lexicons`, and a row for each new word."""
    if not lexicons:
        return base
    rows, aliases = base.vectors.key_to_index, dict(base.vectors.aliases)
    lexicon_words = (word for frame, _ in lexicons.values() for word in list_words(frame.drop_nulls()))
    new_words = [word for word in dict.fromkeys(lexicon_words) if word not in rows]
    words = base.vectors.index_to_key + new_words
    # An alias that a lexicon lists, such as `accolades`, gets its own row, with a copy of its lemma's features.
    source_rows = np.array([*range(len(rows)), *(rows.get(aliases.pop(word, word), -1) for word in new_words)])
    parts = {
        name: replace(part, matrix=gather_rows(part.matrix, source_rows)) for name, part in base.vectors.parts.items()
    }
    familiarity = np.pad(base.familiarity, (0, len(new_words)), constant_values=1)
    for name, (frame, weight) in lexicons.items():
        parts[name] = _scale_part(build_sparse_part(frame, words), weight)
        if weight == _FILE_WEIGHT:
            familiarity = np.maximum(familiarity, 2 * (parts[name].squared_norms > 0))
    return EnrichedVectors(Vectors(words, parts, aliases=aliases), familiarity)


def _scale_part(part: Part, weight: float) -> Part:
    """Scale `part` by one factor, so that the mean squared norm of its nonzero rows is `weight`."""
    squared_norms = part.squared_norms[part.squared_norms > 0]
    return Part(
        part.matrix * np.float32(np.sqrt(weight / squared_norms.mean()) if len(squared_norms) else 1), part.features
    )
