"""The registry of built-in sources. A new source needs a reader in this package, and an entry here."""

from collections.abc import Callable
from typing import NamedTuple

from wordlore._io.files import StrPath
from wordlore.lexicon.sources import color, connotation, emotion, framenet, roget, supersenses, treebank, wordnet
from wordlore.lexicon.sources.base import Lexicon

RELEASED_RESOURCE = "faruqui-lexicons"


class LexiconSource(NamedTuple):
    """Where a source is published, and how to read it.

    `resource` and `file` identify the original edition in the catalog, and `read` takes its path and encoding.
    `released_file` is Faruqui and Dyer's edition, which the paper recipe uses.
    """

    resource: str
    file: str
    read: Callable[[StrPath, str], Lexicon] | None
    released_file: str | None = None


# In the order of the paper's Table 1.
SOURCES = {
    "wordnet": LexiconSource(
        "wordnet", "wordnet.zip", lambda path, _: wordnet.extract_features(wordnet.read_wordnet(path)), "wordnet.txt"
    ),
    "supersenses": LexiconSource("adjective-supersenses", "words.predicted", supersenses.read_adjective_features),
    "framenet": LexiconSource(
        "framenet",
        "framenet_v17.zip",
        lambda path, _: framenet.extract_features(framenet.read_frames(path)),
        "framenet.txt",
    ),
    "emotion": LexiconSource(
        "nrc-emotion", "NRC-Emotion-Lexicon-Wordlevel-v0.92.txt", emotion.read_emotions, "emotions.txt"
    ),
    "connotation": LexiconSource(
        "connotation-feng2013", "connotation_lexicon_a.0.1.csv", connotation.read_connotations, "connotation.txt"
    ),
    "colour": LexiconSource("nrc-colour", "NRC-color-lexicon-senselevel-v0.92.txt", color.read_colors, "color.txt"),
    "pos": LexiconSource("treebank-sample", "treebank.zip", treebank.read_treebank, "ptb.txt"),
    "roget": LexiconSource(
        "roget1911", "10681-body.txt", lambda path, _: roget.extract_features(roget.read_paragraphs(path))
    ),
    "antonyms": LexiconSource(RELEASED_RESOURCE, "antonyms.txt", None),
}
