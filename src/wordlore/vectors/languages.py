"""Multilingual vectors, in which each word starts with its language code, as in `fr:chien`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wordlore.errors import InvalidValueError
from wordlore.vectors.algebra import make_csr, stack_rows
from wordlore.vectors.parts import Part

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors


def get_language_prefix(vectors: "Vectors", language: str, parameter: str = "language") -> str:
    """Return the prefix of the words of `language`, or "" for monolingual vectors. An error names `parameter`."""
    if vectors.languages and language not in vectors.languages:
        raise InvalidValueError(
            f"These vectors have no words of {language!r}. They have: {', '.join(vectors.languages)}.",
            parameter=parameter,
        )
    return f"{language}:" if len(vectors.languages) > 1 else ""


def list_language_words(vectors: "Vectors", language: str) -> list[str]:
    """Return the words of `language`, with their prefix."""
    prefix = get_language_prefix(vectors, language)
    return [word for word in vectors if word.startswith(prefix)]


def select_language(vectors: "Vectors", language: str) -> "Vectors":
    """Return the vectors of the words of `language`, without their prefix."""
    prefix = get_language_prefix(vectors, language, "code")
    selected = vectors.take([row for row, word in enumerate(vectors) if word.startswith(prefix)])
    return _rename_words(selected, lambda word: word.removeprefix(prefix), language)


def add_language_prefix(vectors: "Vectors") -> "Vectors":
    """Return `vectors` with the language prefix on every word, which multilingual vectors have already."""
    language, *other_languages = vectors.languages
    return vectors if other_languages else _rename_words(vectors, f"{language}:".__add__, language)


def merge_languages(inputs: Sequence["Vectors"]) -> "Vectors":
    """Stack `inputs` of different languages. Parts and features that have the same name are merged."""
    if len(inputs) == 1:
        return inputs[0]
    return stack_disjoint_vectors(list(map(add_language_prefix, inputs)))


def stack_disjoint_vectors(inputs: Sequence["Vectors"]) -> "Vectors":
    """Stack `inputs` that have no word in common, and whose parts are all sparse with named features."""
    words = [word for vectors in inputs for word in vectors]
    return inputs[0].replace(
        words=words,
        parts={
            name: _stack_part(inputs, name)
            for name in dict.fromkeys(name for vectors in inputs for name in vectors.parts)
        },
        counts=None,
        aliases={alias: word for vectors in inputs[::-1] for alias, word in vectors.aliases.items()},
        prefixes={prefix: word for vectors in inputs[::-1] for prefix, word in vectors.prefixes.items()},
        languages=dict.fromkeys(code for vectors in inputs for code in vectors.languages),
        sources=[source for vectors in inputs for source in vectors.sources],
    )


def _stack_part(inputs: Sequence["Vectors"], name: str) -> Part:
    """Stack the part `name` of all `inputs`, over the union of their features."""
    parts = [vectors.parts.get(name) or Part(make_csr((len(vectors), 0)), []) for vectors in inputs]
    features = list(dict.fromkeys(feature for part in parts for feature in part.features or ()))
    column_indices = dict(zip(features, range(len(features)), strict=True))
    blocks, labels = [], {}
    for part in parts:
        columns, matrix = np.fromiter(map(column_indices.__getitem__, part.features or ()), np.int32), part.matrix
        blocks.append(make_csr((matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], len(features))))
        for code, names in part.labels.items():
            labels[code] = np.full(len(features), "", object)
            labels[code][columns] = names
    stacked = stack_rows(blocks)
    stacked.sort_indices()
    masks = [np.zeros(part.matrix.shape[0], bool) if part.predicted is None else part.predicted for part in parts]
    predicted = np.concatenate(masks) if any(map(np.any, masks)) else None
    return Part(stacked, features, predicted, {code: names.tolist() for code, names in labels.items()})


def _rename_words(vectors: "Vectors", rename: Callable[[str], str], language: str) -> "Vectors":
    aliases, prefixes = (
        dict(zip(map(rename, mapping), map(rename, mapping.values()), strict=True))
        for mapping in (vectors.aliases, vectors.prefixes)
    )
    return vectors.replace(words=map(rename, vectors), aliases=aliases, prefixes=prefixes, languages=[language])
