"""Merges the wordnets of one language into normalized words, their synsets and their inflected forms."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from wordlore.errors import WordloreError
from wordlore.lexicon.sources.omw import LinkedWordnet
from wordlore.lexicon.sources.wordnet import WordNet
from wordlore.tokenizer import CHARACTER_REPLACEMENTS, DOTLESS_I_LANGUAGES

_log = logging.getLogger(__name__)

# Markup that running text lacks: parenthesized remarks, wiki brackets, directional marks, Hebrew and Arabic vowel
# signs, and a Chinese suffix with its plus sign (`快乐+的`).
_MARKUP_PATTERN = (
    r"\s*\([^()]*\)|\[\[|\]\]|^[!?*]+\b|[\u200e\u200f]|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]"
    r"|\+\p{Han}+$"
)
# Characters that running text often replaces with a simpler spelling.
_SIMPLIFIED_SPELLINGS = {"ё": "е", "œ": "oe", "æ": "ae", "ß": "ss", "ş": "ș", "ţ": "ț"}


def normalize_spelling(words: pl.Expr, language: str) -> pl.Expr:
    """Return `Tokenizer.normalize` as a Polars expression that also strips markup and joins phrases with `_`."""
    cleaned = words.str.replace_many(CHARACTER_REPLACEMENTS).str.normalize("NFKC").str.replace_all(_MARKUP_PATTERN, "")
    cleaned = cleaned.str.replace_all(r"(\p{Cyrillic})\u0301", "${1}")
    if language in DOTLESS_I_LANGUAGES:
        cleaned = cleaned.str.replace_all("I", "ı")
    return cleaned.str.replace_all("İ", "i").str.to_lowercase().str.strip_chars().str.replace_all(r"\s+", "_")


@dataclass(frozen=True)
class LanguageWords:
    """The vocabulary of one language.

    `senses` has the columns `word`, `synset` (an identifier) and `source` (the wordnet's index). `forms` has the
    columns `form` and `word`.
    """

    language: str
    senses: pl.DataFrame
    forms: pl.DataFrame

    def resolve_synsets(self, wordnet: WordNet) -> pl.DataFrame:
        """Return each `word`, its `synset` id in `wordnet`, and the number of wordnets that list it as `votes`."""
        names, ids = wordnet.identifiers["name"], wordnet.identifiers["synset"]
        synset = pl.col("synset").str.replace("-s", "-a").replace_strict(names, ids, default=None)
        senses = self.senses.with_columns(synset)
        if (unknown_count := senses["synset"].null_count()) >= len(senses) / 2:
            raise WordloreError(
                f"WordNet lacks the synsets of {unknown_count:,} of the {len(senses):,} senses in {self.language!r}. "
                "Both the wordnet's offsets and WordNet itself must be those of release 3.0."
            )
        if unknown_count:
            _log.info("%d senses in %r were skipped: WordNet 3.0 lacks their synsets.", unknown_count, self.language)
        return senses.drop_nulls().group_by("word", "synset", maintain_order=True).agg(votes=pl.n_unique("source"))


def merge_wordnets(wordnets: Sequence[LinkedWordnet], language: str, inflection_path: Path | None) -> LanguageWords:
    """Merge the `wordnets` of `language`. `inflection_path` is a file of `form<tab>lemma` lines, or None."""
    senses = pl.concat([words.senses.with_columns(source=index) for index, words in enumerate(wordnets)])
    senses = senses.with_columns(normalize_spelling(pl.col("word"), language)).filter(pl.col("word") != "")
    forms = _collect_forms(senses["word"].unique(maintain_order=True), wordnets, language, inflection_path)
    return LanguageWords(language, senses, forms)


def _collect_forms(
    words: pl.Series, wordnets: Sequence[LinkedWordnet], language: str, inflection_path: Path | None
) -> pl.DataFrame:
    """Return each `form` and its `word`. The wordnets' forms win, then simplified spellings, then simplemma's."""
    wordnet_forms = [
        pl.DataFrame(wordnet.forms, {"form": pl.String, "word": pl.String}, orient="row") for wordnet in wordnets
    ]
    # `快乐+的` is also written as one word.
    suffixed = (wordnet.senses.filter(pl.col("word").str.contains(r"\+\p{Han}")) for wordnet in wordnets)
    wordnet_forms += [
        senses.select(form=pl.col("word").str.replace("+", "", literal=True), word="word") for senses in suffixed
    ]
    simplified = pl.DataFrame({"form": words.str.replace_many(_SIMPLIFIED_SPELLINGS), "word": words})
    simplified = simplified.unique("form", keep="first", maintain_order=True)
    forms = pl.concat([pl.concat(wordnet_forms).select(normalize_spelling(pl.all(), language)), simplified])
    if inflection_path is not None:
        forms = pl.concat([forms, _read_inflected_forms(inflection_path, words, simplified)])
    forms = forms.with_columns(normalize_spelling(pl.col("form"), language))
    simplifiable = forms.filter(pl.col("form").str.contains_any(list(_SIMPLIFIED_SPELLINGS)))
    forms = pl.concat([forms, simplifiable.with_columns(pl.col("form").str.replace_many(_SIMPLIFIED_SPELLINGS))])
    return forms.filter(pl.col("form") != pl.col("word")).unique("form", keep="first", maintain_order=True)


def _read_inflected_forms(path: Path, words: pl.Series, simplified: pl.DataFrame) -> pl.DataFrame:
    """Return the forms in `path` whose lemma is one of `words`, or a form of one: `perdus`, `perdu`, `perdre`."""
    schema = {"form": pl.String, "lemma": pl.String}
    table = pl.scan_csv(path, separator="\t", has_header=False, quote_char=None, schema=schema, glob=False)
    lemma = pl.col("lemma").str.to_lowercase()
    simplified_match = lemma.str.replace_many(_SIMPLIFIED_SPELLINGS).replace_strict(
        simplified["form"], simplified["word"], default=None
    )
    lemmas = table.select("lemma").unique().collect(engine="streaming")
    lemmas = lemmas.with_columns(word=pl.when(lemma.is_in(words.implode())).then(lemma).otherwise(simplified_match))

    def select_forms(matched_lemmas: pl.DataFrame) -> pl.DataFrame:
        joined = table.join(matched_lemmas.lazy(), "lemma", maintain_order="left")
        return joined.select("form", "word").collect(engine="streaming")

    direct = select_forms(lemmas.drop_nulls())
    indirect = direct.rename({"form": "lemma"}).join(lemmas.filter(pl.col("word").is_null()), "lemma", "semi")
    return pl.concat([direct, select_forms(indirect)])
