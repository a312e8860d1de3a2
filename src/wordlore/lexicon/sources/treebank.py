"""Parts of speech from a treebank: the Penn Treebank's bracketed or tagged files, or CoNLL-U in any language."""

import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath

from wordlore._io.conllu import FORM, UPOS, parse_conllu
from wordlore._io.files import StrPath, decode_stream, get_format_suffix
from wordlore.errors import WordloreError
from wordlore.lexicon.sources.base import Lexicon, add_features, build_parse_error, iter_source_files

EXTENSIONS = (".conllu", ".mrg", ".pos")

# The paper keeps a tag's first letter only, so that NN, NNS and NNP are all nouns.
_POS_BY_INITIAL = {
    **{"n": "Noun", "v": "Verb", "j": "Adj", "r": "Adv", "i": "Prep", "d": "Det", "p": "Pron", "w": "Wh"},
    **{"c": "ConjOrNum", "m": "Modal", "f": "Foreign", "u": "Intj", "l": "ListItem", "s": "Symbol", "t": "To"},
    **{"e": "There", "$": "Currency"},
}
_LEAF_PATTERN = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\)")
_BRACKET_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}


def format_penn_feature(tag: str) -> str:
    """Return `PTB.Noun` for the Penn Treebank `tag` `NNS`."""
    return f"PTB.{_POS_BY_INITIAL.get(tag[0].lower(), tag[0].upper())}"


def read_treebank(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read one treebank file, or all of those in a zip or directory."""
    lexicon: Lexicon = {}
    for name, content in iter_source_files(path, _is_treebank):
        with decode_stream(io.BytesIO(content), name, encoding) as file:
            text = file.read()
        if get_format_suffix(name) == ".conllu" or re.search(r"^1\t.*\t.*\t", text, re.MULTILINE):
            pairs = _parse_conllu_tags(name, text)
        else:
            pairs = (
                _parse_bracketed_tags(name, text)
                if re.search(r"^\s*\(\s*[(A-Z]", text, re.MULTILINE)
                else _parse_slash_tags(name, text)
            )
        for word, feature in dict.fromkeys(pairs):
            add_features(lexicon, unicodedata.normalize("NFC", word), feature)
    if not lexicon:
        raise WordloreError(f"{path} has no tagged words. Supported extensions: {', '.join(EXTENSIONS)}.")
    return lexicon


def _is_treebank(file: PurePosixPath) -> bool:
    return get_format_suffix(file) in EXTENSIONS


def _parse_conllu_tags(name: str, text: str) -> Iterator[tuple[str, str]]:
    for _, line_type, fields in parse_conllu(text.split("\n"), name):
        if line_type == "word" and fields[UPOS] != "_":
            yield fields[FORM], f"POS.{fields[UPOS].capitalize()}"


def _parse_bracketed_tags(name: str, text: str) -> Iterator[tuple[str, str]]:
    depth = start_line = 0
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.startswith("*x*"):
            start_line = start_line if depth else line_number
            depth += line.count("(") - line.count(")")
            if depth < 0:
                raise build_parse_error(name, line_number, "a closing bracket has no opening bracket")
    if depth:
        raise build_parse_error(name, start_line, "the tree that starts here never closes")
    for tag, word in _LEAF_PATTERN.findall(text):
        if tag != "-NONE-":
            yield _unescape_penn_word(word), format_penn_feature(_BRACKET_ESCAPES.get(tag, tag))


def _parse_slash_tags(name: str, text: str) -> Iterator[tuple[str, str]]:
    for line_number, line in enumerate(text.split("\n"), 1):
        for token in () if line.startswith(("=====", "*x*")) else line.split():
            word, _, tags = token.rpartition("/")
            if word and tags:
                # Where annotators could not decide, they gave two tags: JJ|NN.
                yield from ((_unescape_penn_word(word), format_penn_feature(tag)) for tag in tags.split("|") if tag)
            elif token not in ("[", "]"):
                raise build_parse_error(name, line_number, f"{token[:40]!r} is not a word and its tag, as in love/NN")


def _unescape_penn_word(word: str) -> str:
    return _BRACKET_ESCAPES.get(word, word.replace("\\/", "/").replace("\\*", "*"))
