"""Maps another language's words onto the English columns, through their synsets and their English translations."""

import numpy as np
import polars as pl

from wordlore.lexicon.enriched.vocabulary import EnglishWords, WeightedWords
from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.language_words import LanguageWords
from wordlore.vectors import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, normalize_rows, prune_small_values, replace_values, scale_rows

# The thresholds below which the translations and the indirect senses in a unit row are pruned.
_MIN_TRANSLATION_WEIGHT, _MIN_SENSE_WEIGHT = 0.15, 0.12


class TranslatedWords:
    """The words of one language, in descending order of familiarity.

    The weight of an English translation grows with the synsets that it has in common with the word, and with how
    typical those are for it. A word also inherits its translations' other senses, which compensates for the gaps in a
    small wordnet.
    """

    def __init__(self, vocabulary: LanguageWords, english: EnglishWords, weights: Weights) -> None:
        sense_table = vocabulary.resolve_synsets(english.wordnet)
        words = sense_table["word"].unique(maintain_order=True)
        word_enum = pl.Enum(words)
        rows, synsets = sense_table["word"].cast(word_enum).to_physical().to_numpy(), sense_table["synset"].to_numpy()
        votes, (counts, is_proper) = sense_table["votes"].to_numpy(), english.compute_synset_statistics()
        values = votes * (1 + counts[synsets]) ** weights.linked_count_power * weights.proper ** is_proper[synsets]
        direct_senses = normalize_rows(build_sparse_matrix(rows, synsets, values, (len(words), len(counts))))

        # A form that is also a word, such as French `porte`, inherits its lemma's senses at a reduced weight.
        forms = vocabulary.forms.filter(pl.col("word").is_in(words.implode()))
        is_word = forms["form"].is_in(words.implode())
        form_rows, lemma_rows = (column.cast(word_enum).to_physical() for column in forms.filter(is_word))
        senses = normalize_rows(
            direct_senses
            + build_sparse_matrix(form_rows, lemma_rows, weights.inflected, (len(words), len(words))) @ direct_senses
        )

        typicality = english.compute_sense_typicality(weights)
        lemma_counts = np.maximum(np.diff(typicality.indptr), 1).astype(np.float32)
        translations = normalize_rows(
            _prune_rows(normalize_rows(senses @ scale_rows(typicality, lemma_counts**-0.5)), _MIN_TRANSLATION_WEIGHT)
        )
        indirect_senses = normalize_rows(
            translations @ normalize_rows(english.build_sense_matrix(weights, include_inherited=False))
        )
        senses = senses + weights.indirect_sense * _prune_rows(indirect_senses, _MIN_SENSE_WEIGHT)
        # Familiarity is the mean over the translations, increased for a word with several senses or sources.
        familiarity = replace_values(translations, translations.data**2) @ english.familiarity
        familiarity = np.maximum(familiarity * np.sqrt(np.bincount(rows, votes)), 1)
        order = np.argsort(-familiarity, kind="stable")

        self.language = vocabulary.language
        self.words: list[str] = words.gather(order).to_list()
        self.aliases: dict[str, str] = dict(forms.filter(~is_word).iter_rows())
        self.weighted = WeightedWords(senses[order], translations[order], familiarity[order])
        self._direct_senses = direct_senses[order]

    def compute_labels(self) -> dict[str, Array]:
        """Return, for each part whose columns are synsets or English words, each column's translation or ""."""
        # Prefer a word whose main sense is the column, and among those the more familiar one.
        preference = self.weighted.familiarity.astype(np.float32) ** 0.25
        words = np.array([*self.words, ""], object)
        synset_labels, word_labels = (
            words[_find_column_argmax(scale_rows(matrix, preference))]
            for matrix in (self._direct_senses, self.weighted.translations)
        )
        return {"synsets": synset_labels, "definitions": word_labels, "antonyms": word_labels}


def _prune_rows(matrix: Matrix, threshold: float) -> Matrix:
    """Drop the values below `threshold`, except for each row's maximum."""
    return prune_small_values(matrix, np.minimum(threshold, matrix.max(axis=1).toarray()))


def _find_column_argmax(matrix: Matrix) -> Array:
    """Return the row of each column's maximum, or -1 for an empty column."""
    entries, best_rows = matrix.tocoo(), np.full(matrix.shape[1], -1)
    order = np.argsort(-entries.data, kind="stable")
    columns, first_indices = np.unique(entries.col[order], return_index=True)
    best_rows[columns] = entries.row[order[first_indices]]
    return best_rows
