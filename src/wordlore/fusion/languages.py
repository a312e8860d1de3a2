"""Fusion inputs in several languages. Their words get language prefixes, and their lexicons are merged."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from wordlore.errors import InvalidValueError
from wordlore.language_codes import normalize_language_code
from wordlore.naming import Param
from wordlore.vectors import Vectors
from wordlore.vectors.languages import add_language_prefix, merge_languages

UNKNOWN_PART = "unknown"
_MERGED_LEXICON_NAME = "lexicon"


def assign_languages(inputs: Mapping[str, Vectors], default_codes: Sequence[str]) -> dict[str, Vectors]:
    """Return `inputs` with `languages` set. An input that specifies none gets the next of `default_codes`."""
    codes_by_input = {name: _get_languages(vectors) for name, vectors in inputs.items()}
    unspecified = [name for name, codes in codes_by_input.items() if not codes]
    is_multilingual = len({code for codes in codes_by_input.values() for code in codes}) > 1
    if (default_codes or is_multilingual) and len(default_codes) != len(unspecified):
        raise InvalidValueError(
            f"{Param('language')} must have a code for each input that has no language: {', '.join(unspecified)}."
            if unspecified
            else f"Every input has a language already. Omit {Param('language')}.",
            parameter="language",
        )
    codes_by_input |= {
        name: [normalize_language_code(code)] for name, code in zip(unspecified, default_codes, strict=False)
    }
    return {name: vectors.replace(languages=codes_by_input[name]) for name, vectors in inputs.items()}


def _get_languages(vectors: Vectors) -> Sequence[str]:
    """Return the languages of `vectors`, or else that of their tokenizer."""
    code = vectors.tokenizer and vectors.tokenizer.language
    return vectors.languages or ([code] if code else [])


def merge_multilingual_inputs(inputs: Mapping[str, Vectors]) -> dict[str, Vectors]:
    """Return `inputs` with language prefixes. Lexicons of different languages are merged into the first input.

    An input that is itself a fusion is split into its lexicon and its other parts, which become a separate input.
    """
    lexicons: dict[str, Vectors] = {}
    for name, vectors in inputs.items():
        lexicon_languages = {code for other in lexicons.values() for code in other.languages}
        lexicon_parts = [
            key for key, part in vectors.parts.items() if part.is_sparse and part.features and key != UNKNOWN_PART
        ]
        if lexicon_parts and lexicon_languages.isdisjoint(vectors.languages):
            lexicons[name] = vectors.part(*lexicon_parts)
    if len(lexicons) < 2:
        lexicons = {}
    merged = (
        {_MERGED_LEXICON_NAME: merge_languages([_drop_predicted_rows(vectors) for vectors in lexicons.values()])}
        if lexicons
        else {}
    )
    for name, vectors in inputs.items():
        if name in lexicons:
            if not (other_parts := [key for key in vectors.parts if key not in (*lexicons[name].parts, UNKNOWN_PART)]):
                continue
            vectors = _drop_predicted_rows(vectors.part(*other_parts))
        merged[name + "+" * (name in merged)] = add_language_prefix(vectors)
    return merged


def _drop_predicted_rows(vectors: Vectors) -> Vectors:
    """Return `vectors` without the rows that an earlier fusion predicted in every part."""
    masks = [part.predicted for part in vectors.parts.values() if part.predicted is not None]
    return vectors.take(np.flatnonzero(~reduce(np.logical_and, masks))) if len(masks) == len(vectors.parts) else vectors
