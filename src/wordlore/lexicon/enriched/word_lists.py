"""The parts that are built from word lists: Roget's heads, FrameNet's frames and the antonyms."""

import numpy as np

from wordlore.lexicon.english import FUNCTION_WORDS
from wordlore.lexicon.enriched.vocabulary import EnglishWords
from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.sources.base import Lexicon
from wordlore.lexicon.sources.framenet import Frame
from wordlore.lexicon.sources.roget import Paragraph
from wordlore.vectors import Matrix
from wordlore.vectors.algebra import build_sparse_matrix, normalize_rows, replace_values

# The list size at which membership has zero weight.
_MAX_LIST_SIZE = 20_000
_PARENT_RELATIONS = ("Inherits from", "Uses", "Perspective on", "Is Causative of", "Is Inchoative of", "Subframe of")


class ThesaurusFeatures:
    """A column for each head (`Roget.897.Love`), paragraph (`….Noun.love`) and group (`….Noun.love.fondness`)."""

    def __init__(self, paragraphs: list[Paragraph], vocabulary: EnglishWords) -> None:
        self.features: list[str] = []
        self._word_count = len(vocabulary)
        self._name_counts: dict[str, int] = {}
        heads: dict[str, int] = {}
        entry_rows: list[int] = []
        group_columns: list[int] = []
        group_sizes, entry_pos = [], []
        word_rows = vocabulary.rows
        for head, pos, groups in paragraphs:
            if head not in heads:
                heads[head] = self._add_column(f"Roget.{head}")
            paragraph = self._add_column(f"Roget.{head}.{pos}.{groups[0][0]}")
            for words in groups:
                if rows := [word_rows[word] for word in words if word in word_rows]:
                    group_columns += heads[head], paragraph, self._add_column(f"{self.features[paragraph]}.{words[0]}")
                    entry_rows += rows
                    group_sizes.append(len(rows))
                    entry_pos += [pos] * len(rows)
        self._rows = np.array(entry_rows, np.int32)
        self._columns = np.array(group_columns, np.int32).reshape(-1, 3).repeat(group_sizes, axis=0)
        self._pos_frequencies = vocabulary.compute_pos_frequencies(self._rows, entry_pos)
        sizes = np.bincount(self._columns.ravel())[self._columns]
        self._specificity = np.log(np.maximum(_MAX_LIST_SIZE / (sizes + 2), 1))

    def _add_column(self, name: str) -> int:
        """Append a column called `name`, with a numeric suffix if the name repeats, and return its index."""
        self._name_counts[name] = count = self._name_counts.get(name, 0) + 1
        self.features.append(name if count == 1 else f"{name}{count}")
        return len(self.features) - 1

    def build_matrix(self, weights: Weights) -> Matrix:
        """Return the word-by-feature matrix."""
        values = self._specificity**weights.smallness_power * [weights.head, weights.paragraph, weights.group]
        values *= self._pos_frequencies[:, None] ** weights.usage_power
        # Repeated entries are summed in quadrature: four entries have twice the weight of one.
        shape = (self._word_count, len(self.features))
        squares = build_sparse_matrix(np.repeat(self._rows, 3), self._columns.ravel(), values.ravel() ** 2, shape)
        return replace_values(squares, np.sqrt(squares.data))


class FrameFeatures:
    """A column for each frame, for all parts of speech. A word has a smaller weight on its frames' parents."""

    def __init__(self, frames: list[Frame], vocabulary: EnglishWords) -> None:
        self.features = [f"Frame.{frame.name}" for frame in frames]
        self._shape = (len(vocabulary), len(frames))
        frame_indices = {frame.name: index for index, frame in enumerate(frames)}
        units = [(word, pos, index) for index, frame in enumerate(frames) for word, pos in dict.fromkeys(frame.units)]
        self._rows = np.array([vocabulary.rows[word] for word, _, _ in units], int)
        self._columns = [index for _, _, index in units]
        self._pos_frequencies = vocabulary.compute_pos_frequencies(self._rows, (pos for _, pos, _ in units))
        links = [
            (index, frame_indices[parent])
            for index, frame in enumerate(frames)
            for relation in _PARENT_RELATIONS
            for parent in frame.related.get(relation, ())
            if parent in frame_indices
        ]
        children, parents = np.array(links, int).reshape(-1, 2).T
        self._parents = build_sparse_matrix(children, parents, 1, (len(frames), len(frames)))

    def build_matrix(self, weights: Weights) -> Matrix:
        """Return the word-by-feature matrix."""
        evoked = build_sparse_matrix(self._rows, self._columns, self._pos_frequencies**weights.usage_power, self._shape)
        return evoked + weights.parent_frame * (evoked @ self._parents)


class AntonymFeatures:
    """A column for each word: `Anto.Fair` is positive for the antonyms of `fair`, and negative for `fair` itself."""

    def __init__(self, lexicon: Lexicon, vocabulary: EnglishWords) -> None:
        entries = ((word, name.removeprefix("Anto.").lower()) for word, names in lexicon.items() for name in names)
        rows = vocabulary.rows
        # The list comes from OCR and was split at spaces, so it has word fragments and function words.
        pairs = [
            (rows[word], rows[antonym])
            for word, antonym in entries
            if word != antonym and word in rows and antonym in rows
            if len(word) > 2 and len(antonym) > 2 and FUNCTION_WORDS.isdisjoint((word, antonym))
        ]
        words, antonyms = np.array(pairs, int).reshape(-1, 2).T
        directed_pairs = build_sparse_matrix(words, antonyms, 1, (len(vocabulary), len(vocabulary)))
        self._pairs = directed_pairs + directed_pairs.T

    def build_matrix(self, weights: Weights) -> Matrix:
        """Return the word-by-feature matrix."""
        pairs, antonym_counts = self._pairs, np.diff(self._pairs.indptr)
        antonyms = normalize_rows(
            replace_values(pairs, pairs.data / (1.0 + antonym_counts[pairs.indices]) ** weights.antonym_power)
        )
        nonempty_rows = np.flatnonzero(antonym_counts)
        return antonyms - build_sparse_matrix(nonempty_rows, nonempty_rows, weights.self_antonym, pairs.shape)
