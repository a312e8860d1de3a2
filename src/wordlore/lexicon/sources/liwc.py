"""LIWC's `.dic`: numbered categories between two lines of `%`, then words and their numbers. `birch*` is a wildcard."""

import re

from wordlore._io.files import StrPath, open_text
from wordlore.lexicon.sources.base import Lexicon, build_parse_error

# `(02 134)125/464` means 125 after a word of those categories. Without a context, the second number applies.
_CONDITION_PATTERN = re.compile(r"(\([\d ]+\)|<\w+>)\d+/?")
_ENTRY_PATTERN = re.compile(r"([^\t]+?)\s*\t([\d\s]+)|(.+?)((?:\s+\d+)+)")


def read_liwc(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read the dictionary at `path`, with a binary feature for each category."""
    categories: dict[int, str] = {}
    lexicon: Lexicon = {}
    section = 0
    with open_text(path, encoding) as text:
        for line_number, line in enumerate(map(str.strip, text), 1):
            if line == "%":
                section += 1
            elif line and section == 1:
                if not (category := re.fullmatch(r"(\d+)\s+(.+?)(?:\s+\(.*\))?", line)):
                    raise build_parse_error(
                        path, line_number, f"{line[:60]!r} is not a number and the name of a category"
                    )
                categories[int(category[1])] = category[2]
            elif line:
                entry = _ENTRY_PATTERN.fullmatch(_CONDITION_PATTERN.sub("", line))
                category_ids = list(map(int, (entry[2] or entry[4]).split())) if entry else []
                if not entry or not set(category_ids) <= set(categories):
                    raise build_parse_error(
                        path, line_number, f"{line[:60]!r} is not a word and the numbers of listed categories"
                    )
                lexicon.setdefault(entry[1] or entry[3], {}).update(
                    {categories[category_id]: 1.0 for category_id in category_ids}
                )
    return lexicon
