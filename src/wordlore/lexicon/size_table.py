"""Counts the words and features of each part, as in Table 1 of Faruqui and Dyer (2015)."""

from typing import Any

import numpy as np

from wordlore.vectors import Vectors

# For each row of the table: the parts that it covers, and the published word count and feature count.
_PUBLISHED_SIZES = {
    "WordNet": (("wordnet",), 10_794, 92_117),
    "Supersense": (("supersenses",), 71_836, 54),
    "FrameNet": (("framenet",), 9_462, 4_221),
    "Emotion": (("emotion",), 6_468, 10),
    "Connotation": (("connotation",), 76_134, 12),
    "Color": (("colour",), 14_182, 12),
    "Part of Speech": (("pos",), 35_606, 20),
    "Syn. & Ant.": (("roget", "antonyms"), 35_693, 75_972),
    "Union": ((), 119_257, 172_418),
}


def compute_size_table(vectors: Vectors, *, use_paper_rows: bool = False) -> list[dict[str, Any]]:
    """Return the counts of `words` with a feature, `features` and nonzero `values`, for each part and their union.

    With `use_paper_rows`, parts are grouped as in the paper, and each row also has the `published` counts.
    """
    titles = {name: title for title, (names, _, _) in _PUBLISHED_SIZES.items() for name in names if use_paper_rows}
    groups: dict[str, list[str]] = {}
    for name in vectors.parts:
        groups.setdefault(titles.get(name, name), []).append(name)
    return [
        {
            "lexicon": title,
            "words": int(np.count_nonzero(sum(vectors.parts[name].squared_norms for name in names))),
            "features": sum(vectors.parts[name].dim for name in names),
            "values": sum(int(np.count_nonzero(vectors.parts[name].matrix.data)) for name in names),
        }
        | ({"published": list(_PUBLISHED_SIZES[title][1:])} if use_paper_rows and title in _PUBLISHED_SIZES else {})
        for title, names in [*groups.items(), ("Union", list(vectors.parts))]
    ]
