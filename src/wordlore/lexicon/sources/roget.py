"""Roget's Thesaurus of 1911, as Project Gutenberg's e-text 10681.

A numbered head has paragraphs for each part of speech, and semicolons split a paragraph into groups of close synonyms.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wordlore._io.files import StrPath, open_text
from wordlore.errors import WordloreError
from wordlore.lexicon.sources.base import Lexicon, normalize_word

_HEAD_PATTERN = re.compile(
    r"^(\d+[a-z]?)\.? +((?:.|\n(?![\n\d])){1,200}?)\s*--\s*(?=N\.|V\.|Adj\.|Adv\.|\[)", re.MULTILINE
)
# A blank line, or the title of a run of heads, such as `2. Spoken Language`.
_HEAD_END_PATTERN = re.compile(r"\n\n(?! |V\.|Adj\.|Adv\.)|\n\d\. [A-Z][^\n]*\n\n")
_PARAGRAPH_PATTERN = re.compile(r"\n +|(?:^|\n)(?=(?:N|V|Adj|Adv|Int|Phr)\.\s)")
_LABEL_PATTERN = re.compile(r"(N|V|Adj|Adv|Int|Phr)\.\s")
_PARTS_OF_SPEECH = {"N": "Noun", "V": "Verb", "Adj": "Adj", "Adv": "Adv"}
_ANNOTATION_PATTERN = re.compile(r"\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|\^")
# `&c 494` points to another head, and `&c adj.` to another paragraph of this one.
_REFERENCE_PATTERN = re.compile(r"&c\.?(?:\s*(?:n|v|adj|adv)\b\.?)?|\b\d+[a-z]?\b")
# A whole comma-separated entry that consists of words.
_ENTRY_PATTERN = re.compile(r"(?<![^,])[a-z][a-z'-]*+(?:_[a-z][a-z'-]*+)*+(?![^,])")


class Paragraph(NamedTuple):
    """The synonym groups of one `head`, such as `897.Love`, and one `pos`, such as `Noun`."""

    head: str
    pos: str
    groups: list[list[str]]


def read_paragraphs(path: StrPath) -> list[Paragraph]:
    """Read the paragraphs of all heads from the e-text at `path`."""
    with open_text(path, "latin-1") as file:
        fields = _HEAD_PATTERN.split(file.read())
    paragraphs = [
        paragraph
        for number, title, body in zip(fields[1::3], fields[2::3], fields[3::3], strict=True)
        for paragraph in _parse_paragraphs(
            f"{number}.{'_'.join(_ANNOTATION_PATTERN.sub('', title).split()).strip('._')}", body
        )
    ]
    if not paragraphs:
        raise WordloreError(f"{path} has no head like `1. Existence -- N. ...`. Pass Gutenberg's 10681-body.txt.")
    return paragraphs


def _parse_paragraphs(head: str, body: str) -> Iterator[Paragraph]:
    label = "N"
    for text in _PARAGRAPH_PATTERN.split(_HEAD_END_PATTERN.split(body, maxsplit=1)[0]):
        if label_match := _LABEL_PATTERN.match(text):
            label, text = label_match[1], text[label_match.end() :]
        cleaned = " ".join(_REFERENCE_PATTERN.sub(",", _ANNOTATION_PATTERN.sub("", text)).split()).replace(".", ";")
        for separator in ",;":
            cleaned = cleaned.replace(f" {separator}", separator).replace(f"{separator} ", separator)
        groups = [
            list(dict.fromkeys(words))
            for words in map(_ENTRY_PATTERN.findall, normalize_word(cleaned).split(";"))
            if words
        ]
        # Interjections and quotations are not synonyms.
        if groups and label in _PARTS_OF_SPEECH:
            yield Paragraph(head, _PARTS_OF_SPEECH[label], groups)


def extract_features(paragraphs: list[Paragraph]) -> Lexicon:
    """Return the paper's features: the single words that have a head and a part of speech in common with a word.

    The paper does not define its synonym sets. This definition comes closest to its 34 features per word.
    """
    synonym_sets: dict[tuple[str, str], list[str]] = defaultdict(list)
    for head, pos, groups in paragraphs:
        synonym_sets[head, pos] += (word for group in groups for word in group if "_" not in word)
    lexicon: Lexicon = {}
    for words in synonym_sets.values():
        synonyms = {f"Syno.{word.capitalize()}": 1.0 for word in words}
        for word in words if len(synonyms) > 1 else ():
            lexicon.setdefault(word, {}).update(synonyms)
    return lexicon
