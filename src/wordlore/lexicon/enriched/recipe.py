"""Builds the parts of the enriched recipe. A part's rows are normalized, and then scaled by the part's weight."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from wordlore._runtime.parallel import count_usable_cores, open_thread_pool
from wordlore.lexicon.enriched.definitions import DefinitionFeatures
from wordlore.lexicon.enriched.graph import SynsetGraph
from wordlore.lexicon.enriched.vocabulary import EnglishWords, WeightedWords
from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.enriched.word_lists import AntonymFeatures, FrameFeatures, ThesaurusFeatures
from wordlore.lexicon.sources import supersenses
from wordlore.lexicon.sources.base import Lexicon
from wordlore.lexicon.sources.framenet import Frame
from wordlore.lexicon.sources.roget import Paragraph
from wordlore.lexicon.sources.wordnet import CATEGORIES, WordNet
from wordlore.vectors import Array, Matrix, Part
from wordlore.vectors.algebra import (
    build_sparse_matrix,
    compute_row_norms,
    normalize_rows,
    prune_small_values,
    replace_values,
    scale_rows,
    stack_rows,
)

# The source of each part.
PARTS = {
    "synsets": "wordnet",
    "definitions": "wordnet",
    "fields": "wordnet",
    "roget": "roget",
    "frames": "framenet",
    "antonyms": "antonyms",
}
# Unit rows are pruned below a threshold that decreases with the word's familiarity. Most words are rare, so pruning
# removes two thirds of the file.
_MAX_THRESHOLD, _THRESHOLD_POWER, _MIN_THRESHOLD = 0.105, 0.6, 0.015
_BATCH_SIZE = 4096


class EnrichedRecipe:
    """The parsed sources of the recipe, before any `Weights` are applied."""

    def __init__(self, wordnet: WordNet, frames: list[Frame], paragraphs: list[Paragraph], antonyms: Lexicon) -> None:
        framenet_words = (word for frame in frames for word, _ in frame.units)
        # Most of Roget's phrases are idioms that never occur as a single token.
        roget_words = (
            word for paragraph in paragraphs for words in paragraph.groups for word in words if "_" not in word
        )
        self._synsets = wordnet.synsets
        # Polars and SciPy release the GIL.
        with ThreadPoolExecutor(1) as executor:
            graph = executor.submit(SynsetGraph, wordnet)
            self.vocabulary = vocabulary = EnglishWords(wordnet, chain(framenet_words, roget_words))
            definitions = executor.submit(DefinitionFeatures, vocabulary)
            self._word_lists: dict[str, ThesaurusFeatures | FrameFeatures | AntonymFeatures] = {
                "roget": ThesaurusFeatures(paragraphs, vocabulary),
                "frames": FrameFeatures(frames, vocabulary),
                "antonyms": AntonymFeatures(antonyms, vocabulary),
            }
            self._graph, self._definitions = graph.result(), definitions.result()
        fields = wordnet.synsets["category"].to_numpy()
        self._fields = build_sparse_matrix(range(len(fields)), fields, 1, (len(fields), len(CATEGORIES)))

    def build_part_matrix(self, name: str, weights: Weights, words: WeightedWords) -> Matrix:
        """Return the part `name` with unit rows. A norm is below 1 if a word list lacks some translations."""
        if name in self._word_lists:
            summed = words.translations @ normalize_rows(self._word_lists[name].build_matrix(weights))
            return scale_rows(summed, 1 / np.maximum(compute_row_norms(summed), 1))
        if name == "fields":
            return normalize_rows(words.senses @ self._fields)
        synset_ids = np.flatnonzero(np.bincount(words.senses.indices))
        synsets = build_sparse_matrix(range(len(synset_ids)), synset_ids, 1, (len(synset_ids), len(self._synsets)))
        if name == "synsets":
            synset_features, power = self._graph.compute_features(synsets, weights), weights.synset_power
        else:
            synset_features, power = (
                self._definitions.compute_features(synsets, self._graph, weights),
                weights.definition_power,
            )
        senses, synset_features = words.senses[:, synset_ids], normalize_rows(synset_features)
        thresholds = np.maximum(_MAX_THRESHOLD / words.familiarity**_THRESHOLD_POWER, _MIN_THRESHOLD)

        def build_batch(start: int) -> Matrix:
            rows = slice(start, start + _BATCH_SIZE)
            summed = senses[rows] @ synset_features
            summed = replace_values(summed, np.sign(summed.data) * np.abs(summed.data) ** np.float32(power))
            return normalize_rows(prune_small_values(normalize_rows(summed), thresholds[rows]))

        with open_thread_pool(count_usable_cores()) as threads:
            return stack_rows(list(threads.map(build_batch, range(0, len(thresholds), _BATCH_SIZE))))

    def build_parts(self, names: list[str], weights: Weights, words: WeightedWords) -> dict[str, Part]:
        """Return the parts in `names`, each scaled by the square root of its weight."""
        # WordNet's parts are built one at a time, to limit the peak memory.
        with ThreadPoolExecutor(1) as executor:
            futures = {
                name: executor.submit(self._build_part, name, weights, words)
                for name in names
                if name in self._word_lists
            }
            wordnet_parts = {name: self._build_part(name, weights, words) for name in names if name not in futures}
            return {name: futures[name].result() if name in futures else wordnet_parts[name] for name in names}

    def _build_part(self, name: str, weights: Weights, words: WeightedWords) -> Part:
        columns = self.select_columns(name)
        matrix = self.build_part_matrix(name, weights, words)[:, columns]
        matrix.data *= np.float32(np.sqrt(compute_part_weight(name, weights)))
        matrix.sort_indices()
        return Part(matrix, self._format_feature_names(name, columns))

    def select_columns(self, name: str) -> Array:
        """Return the indices of the columns of the part `name` that are used. They are equal for all languages."""
        if name == "synsets":
            return np.arange(len(self._synsets))
        if name == "definitions":
            return self._definitions.columns
        matrix = self._fields if name == "fields" else self._word_lists[name].build_matrix(Weights())
        return np.flatnonzero(np.bincount(matrix.indices))

    def _format_feature_names(self, name: str, columns: Array) -> list[str]:
        if name == "synsets":
            return ("Synset." + self._synsets["name"].gather(columns)).to_list()
        if name == "definitions":
            return ("Def." + self.vocabulary.word_column.gather(columns)).to_list()
        if name == "antonyms":
            return [f"Anto.{word.capitalize()}" for word in self.vocabulary.word_column.gather(columns)]
        source = self._word_lists.get(name)
        names = (
            source.features
            if isinstance(source, ThesaurusFeatures | FrameFeatures)
            else list(map(supersenses.format_feature_name, CATEGORIES))
        )
        return [names[column] for column in columns.tolist()]


def compute_part_weight(name: str, weights: Weights) -> float:
    """Return the squared row norm of the part `name`. The weights of all parts sum to 1."""
    relative_weights = {part: 1.0 if part == "synsets" else float(getattr(weights, part)) for part in PARTS}
    return relative_weights[name] / sum(relative_weights.values())
