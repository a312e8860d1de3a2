"""English function words, negations and word forms for the enriched recipe.

Irregular inflections come from WordNet's exception lists, and regular ones from spelling rules.
"""

import re

import polars as pl

TOKEN = re.compile(r"[a-z]+(?:-[a-z]+)*|[();]")
# Function words and the boilerplate of definitions. WordNet lists some of them only as symbols: `in` means inch.
FUNCTION_WORDS = frozenset(
    TOKEN.findall(
        "a an the of or and to in on at by for with from as that which who whom whose is are be been being was were it "
        "its into than this these those their his her your you one ones some something someone somebody any especially "
        "usually used etc e g having has have such so when where s often typically"
    )
)
NEGATIONS = frozenset(("not", "no", "never", "without", "lacking", "devoid"))
# A short monosyllable doubles its final consonant, and WordNet lists those forms: `hoped` is not a form of `hop`.
_DOUBLING = r"^(?:qu|[^aeiou])*[aeiou][^aeiouwxy]$"

_WORD, _POS = pl.col("word"), pl.col("pos")
_HAS_CONSONANT_Y = _WORD.str.contains(r"[^aeiou]y$")
_STEM = pl.when(_HAS_CONSONANT_Y).then(_WORD.str.head(-1) + "i").otherwise(_WORD)
_STEM_BEFORE_E = _STEM.str.strip_suffix("e")


def generate_inflections(lemmas: pl.DataFrame, irregular_forms: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `lemmas` (`word`, `pos`, ...) once for each inflected `form`, the irregular forms first.

    An `ambiguous` form follows the rules but may be an unrelated word: `seed` from `see`, `number` from `numb`.
    """
    form, length = pl.col("form"), _WORD.str.len_chars()
    irregular = irregular_forms.filter(form != _WORD).join(lemmas, ["word", "pos"], maintain_order="left")
    has_past = _WORD.is_in(irregular.filter(_POS == "v", ~form.str.contains("(ing|s)$"))["word"].implode())
    is_noun, is_verb, doubles_consonant = _POS == "n", _POS == "v", _WORD.str.contains(_DOUBLING)
    takes_es = _HAS_CONSONANT_Y | _WORD.str.contains("([sxz]|[cs]h)$")
    has_silent_e = (length > 2) & _WORD.str.contains("[^eoy]e$")
    syllable_count = _WORD.str.strip_suffix("e").str.count_matches("[aeiouy]+")
    is_gradable = (
        (_POS == "a") & ~doubles_consonant & (syllable_count <= 1 + _WORD.str.contains("(y|er|ow)$").cast(pl.UInt32))
    )
    rules = [
        (
            is_noun | is_verb,
            pl.when(takes_es).then(_STEM + "es").otherwise(_WORD + "s"),
            (_WORD == "be") | (is_noun & _WORD.str.ends_with("s")),
        ),
        ((is_noun | is_verb) & _WORD.str.ends_with("o"), _WORD + "es", pl.lit(False)),
        (is_noun & _WORD.str.ends_with("man"), _WORD.str.head(-3) + "men", pl.lit(True)),
        (is_verb & ~doubles_consonant, _STEM_BEFORE_E + "ed", has_past | (length < 3)),
        (
            is_verb & ~doubles_consonant,
            pl.when(has_silent_e).then(_WORD.str.head(-1)).otherwise(_WORD) + "ing",
            pl.lit(False),
        ),
        (is_gradable, _STEM_BEFORE_E + "er", pl.lit(True)),
        (is_gradable, _STEM_BEFORE_E + "est", pl.lit(True)),
    ]
    # Letters and symbols such as `a` and `ha` would give `as` and `has`.
    inflectable = lemmas.filter(_WORD.str.contains(r"^-*\p{L}[\p{L}-]*$"), (length > 2) | is_verb)
    regular = _apply_rules(
        inflectable,
        [(condition, {"form": inflected, "ambiguous": is_ambiguous}) for condition, inflected, is_ambiguous in rules],
    )
    return pl.concat([irregular.with_columns(ambiguous=False).select(regular.columns), regular])


def generate_derivations(lemmas: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `lemmas` once for each productive `form` that dictionaries omit: `achingly`, `watchable`."""
    suffix = pl.when(_WORD.str.ends_with("ic")).then(pl.lit("ally")).otherwise(pl.lit("ly"))
    adverb = pl.when(_WORD.str.ends_with("le")).then(_WORD.str.head(-1) + "y").otherwise(_STEM + suffix)
    rules = [(_POS == "a", adverb), (_POS == "a", _STEM + "ness"), (_POS == "v", _STEM_BEFORE_E + "able")]
    return _apply_rules(lemmas, [(condition, {"form": form}) for condition, form in rules])


def _apply_rules(lemmas: pl.DataFrame, rules: list[tuple[pl.Expr, dict[str, pl.Expr]]]) -> pl.DataFrame:
    """Return a row for each lemma and each (condition, new columns) that it matches, in the order of `lemmas`."""
    indexed = lemmas.lazy().with_row_index("order")
    matches = pl.concat([indexed.filter(condition).with_columns(**columns) for condition, columns in rules])
    return matches.sort("order", maintain_order=True).drop("order").collect()
