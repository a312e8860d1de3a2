"""The NRC Emotion Lexicon (Mohammad and Turney 2013), at word level: eight emotions and two polarities."""

from wordlore._io.files import StrPath
from wordlore.lexicon.sources.base import Lexicon, add_features, iter_line_matches

_EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
FEATURE_NAMES = {"positive": "Pol.Pos", "negative": "Pol.Neg"} | {
    name: f"Emo.{name.capitalize()}" for name in _EMOTIONS
}


def read_emotions(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read the word-level file at `path`. A word with no association is listed without features."""
    lexicon: Lexicon = {}
    line_pattern = rf"(.+?)[\t,; ]+({'|'.join(FEATURE_NAMES)})[\t,; ]+([01])"
    for word, category, association in iter_line_matches(path, encoding, line_pattern, "abandon<tab>fear<tab>1"):
        add_features(lexicon, word, *([FEATURE_NAMES[category]] if association == "1" else []))
    return lexicon
