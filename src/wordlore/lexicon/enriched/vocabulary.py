"""The English vocabulary of the enriched recipe: its words, their senses and their aliases."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from wordlore.lexicon.english import generate_derivations, generate_inflections
from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.sources.wordnet import WordNet
from wordlore.vectors import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, safe_reciprocal, scale_rows

_POS_IDS = {"n": 0, "v": 1, "a": 2, "r": 3}
_POS_IDS_BY_NAME = {"Noun": 0, "Verb": 1, "Adj": 2, "Adv": 3}
_WORD, _FORM = pl.col("word"), pl.col("form")


class Senses(NamedTuple):
    """Parallel arrays with an item for each (word, synset). `is_inherited` marks the senses of `leave` in `left`."""

    rows: Array
    synsets: Array
    counts: Array
    ranks: Array
    pos: Array
    is_proper: Array
    is_inherited: Array


class WeightedWords(NamedTuple):
    """The input of the recipe in any language: word-by-synset and word-by-English-word matrices, and familiarity."""

    senses: Matrix
    translations: Matrix
    familiarity: Array


class EnglishWords:
    """The words of WordNet and of the other sources, in descending order of familiarity.

    Familiarity is a proxy for frequency: a word's number of entries in all sources plus its tagged occurrences.
    """

    def __init__(self, wordnet: WordNet, additional_words: Iterable[str]) -> None:
        self.wordnet = wordnet
        # A `lemma` is the index of a (word, pos).
        senses = wordnet.senses.with_columns(lemma=(pl.col("rank") == 1).cum_sum())
        lemmas = senses.group_by("lemma", maintain_order=True).agg(
            pl.first("word", "pos"), frequency=pl.len() + pl.sum("count")
        )
        self._wordnet_frequencies = lemmas.group_by("word", maintain_order=True).agg(pl.sum("frequency"))
        entries = pl.DataFrame({"word": list(additional_words)}, {"word": pl.String}).with_columns(
            frequency=pl.lit(1, pl.Int64)
        )
        entries = pl.concat([self._wordnet_frequencies, entries]).group_by("word").agg(familiarity=pl.sum("frequency"))
        # The likeliest lemma of a form comes first.
        self._forms = generate_inflections(lemmas, wordnet.irregular_forms).sort(
            "ambiguous", -pl.col("frequency"), maintain_order=True
        )
        aliases = _generate_aliases(lemmas, self._forms, entries)
        # `kung` occurs only in `kung_fu`, so it is an alias. A token of several phrases gets all their senses.
        tokens = _find_phrase_tokens(self._wordnet_frequencies["word"], pl.concat([entries["word"], aliases["form"]]))
        self._aliases = pl.concat([aliases, tokens.filter(_FORM.is_unique())])
        shared_tokens = tokens.filter(_FORM.is_duplicated())
        entries = pl.concat([entries, shared_tokens.select(word=_FORM.unique(), familiarity=pl.lit(1, pl.Int64))])
        self._entries = entries.sort(-pl.col("familiarity"), "word").with_row_index("row")
        self.familiarity = self._entries["familiarity"].to_numpy().astype(np.float32)
        self.senses = self._collect_senses(senses, lemmas, shared_tokens)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def word_column(self) -> pl.Series:
        return self._entries["word"]

    @cached_property
    def words(self) -> list[str]:
        return self.word_column.to_list()

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @property
    def aliases(self) -> dict[str, str]:
        return dict(zip(self._aliases["form"].to_list(), self._aliases["word"].to_list(), strict=True))

    def _find_row(self, word: pl.Expr) -> pl.Expr:
        return word.replace_strict(self._entries["word"], self._entries["row"], default=None)

    def _collect_senses(self, senses: pl.DataFrame, lemmas: pl.DataFrame, shared_tokens: pl.DataFrame) -> Senses:
        """Return the senses of each lemma, and those that inflected forms and `shared_tokens` take from lemmas."""
        is_other_word = pl.col("ambiguous") & _FORM.is_in(self._wordnet_frequencies["word"].implode())
        forms = self._forms.lazy().filter(_FORM.is_in(self.word_column.implode()), ~is_other_word)
        sources = [
            lemmas.lazy().with_columns(form="word"),
            forms.unique(["form", "lemma", "ambiguous"], keep="first", maintain_order=True),
            shared_tokens.lazy().join(lemmas.lazy(), "word", maintain_order="left_right"),
        ]
        form_lemmas = pl.concat([source.select("form", "lemma") for source in sources])
        # A proper noun has no lower-case spelling in its synset.
        common_senses = (
            self.wordnet.lemmas.lazy().select("synset", word="lemma", is_proper=False).unique(["synset", "word"])
        )
        table = (
            form_lemmas.with_columns(row=self._find_row(_FORM))
            .join(senses.lazy(), "lemma", maintain_order="left_right")
            .join(common_senses, ["synset", "word"], "left", maintain_order="left")
            .with_columns(
                pl.col("pos").replace_strict(_POS_IDS), pl.col("is_proper").is_null(), is_inherited=_FORM != _WORD
            )
            .select(pl.col("row", "synset", "count", "rank", "pos", "is_proper", "is_inherited").cast(pl.Int32))
        )
        return Senses(*(column.to_numpy() for column in table.collect(engine="in-memory")))

    def build_sense_matrix(self, weights: Weights, *, include_inherited: bool = True) -> Matrix:
        """Return the word-by-synset matrix of sense weights."""
        senses = (
            self.senses
            if include_inherited
            else Senses(*(column[self.senses.is_inherited == 0] for column in self.senses))
        )
        values = (1.0 + senses.counts) ** weights.count_power / senses.ranks**weights.rank_power
        values *= weights.proper**senses.is_proper * weights.inflected**senses.is_inherited
        return build_sparse_matrix(senses.rows, senses.synsets, values, (len(self), len(self.wordnet.synsets)))

    def apply_weights(self, weights: Weights) -> WeightedWords:
        """Return the English words as input for the recipe. Each word is its own translation."""
        identity = build_sparse_matrix(range(len(self)), range(len(self)), 1, (len(self), len(self)))
        return WeightedWords(self.build_sense_matrix(weights), identity, self.familiarity)

    def compute_sense_typicality(self, weights: Weights) -> Matrix:
        """Return a synset-by-word matrix of sense weights, scaled so that a word's main sense has 1."""
        senses = self.build_sense_matrix(weights, include_inherited=False)
        return scale_rows(senses, safe_reciprocal(senses.max(axis=1).toarray())).T.tocsr()

    def compute_synset_statistics(self) -> tuple[Array, Array]:
        """Return each synset's tagged count, and whether all its lemmas are proper nouns."""
        is_direct, synset_count = self.senses.is_inherited == 0, len(self.wordnet.synsets)
        synsets, counts, is_common = (
            self.senses.synsets[is_direct],
            self.senses.counts[is_direct],
            1 - self.senses.is_proper[is_direct],
        )
        return np.bincount(synsets, counts, synset_count), np.bincount(synsets, is_common, synset_count) == 0

    def map_tokens_to_rows(self) -> pl.DataFrame:
        """Return the `row` of the likeliest lemma for each `token` in running text: `having` is `have`."""
        words, frequencies = self._wordnet_frequencies
        is_likelier = pl.col("frequency") > _FORM.replace_strict(words, frequencies, default=0)
        forms = self._forms.lazy().filter(_FORM.is_in(self.word_column.implode()), ~pl.col("ambiguous"), is_likelier)
        aliases = self._aliases.lazy().filter(~_WORD.str.contains("_", literal=True))
        spellings = pl.concat([forms.select("form", "word").unique("form", keep="first"), aliases])
        lemmatized = spellings.select(token="form", row=self._find_row(_WORD)).collect()
        unchanged = self._entries.select(token="word", row="row").join(lemmatized, "token", "anti")
        return pl.concat([lemmatized, unchanged])

    def compute_pos_frequencies(self, rows: Array, parts_of_speech: Iterable[str]) -> Array:
        """Return the count of each (row, part of speech), relative to the word's most frequent part of speech."""
        pos_ids = np.array([_POS_IDS_BY_NAME.get(name, len(_POS_IDS)) for name in parts_of_speech], int)
        is_direct, pos_count = self.senses.is_inherited == 0, len(_POS_IDS) + 1
        flat_indices = self.senses.rows[is_direct] * pos_count + self.senses.pos[is_direct]
        counts = 0.5 + np.bincount(flat_indices, self.senses.counts[is_direct] + 1, len(self) * pos_count).reshape(
            -1, pos_count
        )
        counts[:, -1] = counts.max(axis=1)
        return np.asarray(counts[rows, pos_ids] / counts[rows, -1])


def _generate_aliases(lemmas: pl.DataFrame, forms: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """Return each `form` that is not in `entries` with its `word`: inflections, respelled compounds and derivations."""
    lemmas = lemmas.join(entries, "word", maintain_order="left")
    is_familiar = pl.col("familiarity") > 1
    compounds = lemmas.filter(_WORD.str.contains("-") | (is_familiar & (_WORD.str.count_matches("_") == 1)))
    spellings = [
        compounds.with_columns(form=_WORD.str.replace_all("[-_]", "")),
        compounds.with_columns(form=_WORD.str.replace_all("_", "-")),
        generate_derivations(lemmas.filter(is_familiar, _WORD.str.contains(r"^\p{L}{3,}$"))),
    ]
    aliases = [forms, pl.concat(spellings).sort("lemma", maintain_order=True)]
    candidates = pl.concat([table.select("form", "word") for table in aliases])
    return candidates.filter(~_FORM.is_in(entries["word"].implode())).unique("form", keep="first", maintain_order=True)


def _find_phrase_tokens(words: pl.Series, excluded: pl.Series) -> pl.DataFrame:
    """Return each token (`form`) of each phrase (`word`) among `words`, unless the token is in `excluded`."""
    phrases = words.to_frame("word").filter(_WORD.str.contains("_", literal=True))
    tokens = phrases.select(form=_WORD.str.split("_"), word="word").explode("form")
    return tokens.filter(_FORM.str.contains("^[a-z]{3,}$"), ~_FORM.is_in(excluded.implode()))
