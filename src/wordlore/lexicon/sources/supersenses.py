"""Supersenses: WordNet's semantic fields for nouns and verbs, and those of Tsvetkov et al. (2014) for adjectives."""

from wordlore._io.files import StrPath
from wordlore.lexicon.sources.base import Lexicon, add_features, iter_line_matches
from wordlore.lexicon.sources.wordnet import CATEGORIES, WordNet


def format_feature_name(category: str) -> str:
    """Return `SS.Noun.Animal` for the `category` `noun.animal`."""
    return f"SS.{category.title()}"


def extract_noun_and_verb_features(wordnet: WordNet) -> Lexicon:
    """Return the supersenses of the single-word nouns and verbs in `wordnet`."""
    lexicon: Lexicon = {}
    categories, names = wordnet.synsets["category"].to_list(), list(map(format_feature_name, CATEGORIES))
    for word, pos, synset in wordnet.senses.select("word", "pos", "synset").iter_rows():
        if pos in "nv" and "_" not in word:
            add_features(lexicon, word, names[categories[synset]])
    return lexicon


def read_adjective_features(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read Tsvetkov et al.'s `words.predicted` at `path`."""
    lexicon: Lexicon = {}
    for word, field in iter_line_matches(path, encoding, r"([^\t]+)\t([A-Z]+)(?:\t.*)?", "abashed<tab>FEELING"):
        add_features(lexicon, word, format_feature_name(f"adj.{field}"))
    return lexicon
