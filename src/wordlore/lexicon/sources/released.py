"""The files that Faruqui and Dyer released, which are also the only edition of the antonym list (Ordway 1913).

Their features get the names that the paper prints. In the WordNet and FrameNet files a line starts with `word.pos`,
and the part of speech moves onto the features.
"""

import re
from functools import lru_cache
from itertools import islice

from wordlore._io.files import StrPath, open_text
from wordlore.formats.features import read_entries
from wordlore.lexicon.sources import connotation, emotion, framenet, supersenses, treebank
from wordlore.lexicon.sources.base import Lexicon, add_features, build_parse_error

_SYNSET_PREFIXES = {"syn": "Synset", "hyper": "Hyper", "hypo": "Hypo", "holo": "Holo", "root_hyper": "Root"}
_POS_TEMPLATES = {
    "WN_anto": "Anto.{value}.{pos}",
    "WN_pertai": "Pertain.{value}.{pos}",
    "FN_frame": "{pos}.Frame.{value}",
    "FN_role": "{pos}.Frame.Role.{value}",
}
_WORD_PREFIXES = {"Antonym": "Anto", "Synonym": "Syno", "Color": "Color"}
_SUPERSENSE_PATTERN = re.compile(r"wn_((?:noun|verb|adj)\.\w+)")


def is_released_format(path: StrPath, encoding: str = "utf-8") -> bool:
    """Return whether the first entries of `path` have only features of Faruqui and Dyer's files."""
    with open_text(path, encoding) as text:
        entries = [line.split()[1:] for line in islice(filter(str.strip, text), 5)]
    return bool(entries) and all(
        features and all(_convert_feature_name(name, "") for name in features) for features in entries
    )


def read_released_file(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read one of the released files, and rename its features as in the paper."""
    lexicon: Lexicon = {}
    for line_number, key, features in read_entries(path, encoding):
        if not features:
            raise build_parse_error(path, line_number, f"{key[:40]!r} has no features")
        # The features determine whether a dot starts a part of speech: `aug.` and `ariz.-based` are words.
        word, pos = key, ""
        if features[0].startswith("FN_"):
            word, pos = framenet.parse_lexical_unit(key)
        elif features[0].startswith("WN_"):
            word, _, pos = key.rpartition(".")
        if not word:
            raise build_parse_error(
                path, line_number, f"{key[:40]!r} is not a word and its part of speech, as in film.n"
            )
        add_features(lexicon, word, *(_convert_feature_name(feature, pos) or feature for feature in features))
    return lexicon


@lru_cache(maxsize=4096)
def _convert_feature_name(feature: str, pos: str) -> str | None:
    """Return the paper's name for a released `feature`, or None if it is not recognized."""
    prefix, _, value = feature.partition(":")
    if prefix in _POS_TEMPLATES:
        return _POS_TEMPLATES[prefix].format(value=value if prefix.startswith("FN") else value.lower(), pos=pos)
    if prefix in _WORD_PREFIXES:
        return f"{_WORD_PREFIXES[prefix]}.{value.capitalize()}"
    if prefix.startswith("WN_") and prefix[3:] in _SYNSET_PREFIXES:
        return f"{_SYNSET_PREFIXES[prefix[3:]]}.{value}"
    if feature.startswith("ptb.") and feature[4:]:
        return treebank.format_penn_feature(feature[4:])
    if feature.startswith("emotion_"):
        return emotion.FEATURE_NAMES.get(feature.removeprefix("emotion_"))
    if supersense := _SUPERSENSE_PATTERN.fullmatch(feature):
        return supersenses.format_feature_name(supersense[1])
    return connotation.FEATURE_NAMES.get(feature)
