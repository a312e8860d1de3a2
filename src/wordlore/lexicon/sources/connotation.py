"""The connotation lexicon of Feng, Kang, Kuznetsova and Choi (2013)."""

from wordlore._io.files import StrPath
from wordlore.lexicon.sources.base import Lexicon, add_features, iter_line_matches

_PARTS_OF_SPEECH = {"noun": "Noun", "propernoun": "ProperNoun", "verb": "Verb", "adjective": "Adj"}
_POLARITIES = {"positive": "Pos", "negative": "Neg", "neutral": "Neut"}
FEATURE_NAMES = {
    f"{pos},{polarity}": f"Con.{_PARTS_OF_SPEECH[pos]}.{_POLARITIES[polarity]}"
    for pos in _PARTS_OF_SPEECH
    for polarity in _POLARITIES
}


def read_connotations(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read the `word_pos,polarity` lines at `path`."""
    lexicon: Lexicon = {}
    line_pattern = rf"(.+)_({'|'.join(_PARTS_OF_SPEECH)})[\t,; ]+({'|'.join(_POLARITIES)})"
    for word, pos, polarity in iter_line_matches(path, encoding, line_pattern, "delay_noun,negative"):
        add_features(lexicon, word, FEATURE_NAMES[f"{pos},{polarity}"])
    return lexicon
