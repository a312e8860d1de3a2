"""The NRC Colour Lexicon (Mohammad 2011), at sense level. A word has the colors of all its senses."""

from wordlore._io.files import StrPath
from wordlore.lexicon.sources.base import Lexicon, add_features, iter_line_matches

# The lexicon's value where its annotators disagreed. The paper counts it as a twelfth color.
NO_COLOR_FEATURE = "Color.None"


def read_colors(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read the sense-level file at `path`."""
    lexicon: Lexicon = {}
    for word, color in iter_line_matches(
        path, encoding, r"(.*?)--.*[\t,; ]Colour=(\w+).*", "blood--life<tab>Colour=red"
    ):
        # One line of the published file has no word.
        if word:
            add_features(lexicon, word, f"Color.{color.capitalize()}")
    return lexicon
