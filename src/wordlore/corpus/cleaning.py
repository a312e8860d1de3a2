"""Removes boilerplate from text: archives' licenses and notes, subtitle timestamps, and markup residue."""

import re
from html import unescape
from html.entities import html5

# Text that was escaped twice has &amp;nbsp;.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z]\w{1,30};)")
_TAGS = "b|blockquote|br|center|div|font|i|nowiki|onlyinclude|p|poem|ref|small|span|sub|sup|templatestyles"
_TAG = re.compile(rf"</?(?:{_TAGS})(?: [-\w]+=[^<>\n]{{0,300}})? ?/?>", re.IGNORECASE)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# What precedes a subtitle in SRT or WebVTT: an empty line, an optional identifier, and the timestamps.
_TIME = r"(?:\d+:)?\d\d:\d\d[,.]\d{3}"
_CUE_SEPARATOR = r"\A(?:WEBVTT.*\n(?:.+\n){0,9})?\n?|\n\n"
_CUE = re.compile(rf"(?:(?:{_CUE_SEPARATOR})(?:[\w/-]{{1,60}}\n)?|\n){_TIME} --> {_TIME}.*")
# Aozora Bunko's annotations: readings in kana, the markers of their start, and editors' notes.
_RUBY = re.compile(r"(?<=[々〆ヶ一-鿿])《[ぁ-ヿ]+》|｜(?=[^｜《\n]{1,30}《[ぁ-ヿ]+》)|［＃[^］\n]{1,200}］")

# The line that ends a header or starts a license. A title may continue on a second line.
_MARKER = re.compile(
    r"\n[ *]*+(?:(?P<header>START OF TH\w+ (?:COPYRIGHTED )?PROJECT GUTENBERG(?:[^*\n]*\n[^*\n]+\*\*\*|.*)"
    r'|END[* ]THE SMALL PRINT.*|SMALL PRINT! FOR __ COMPLETE SHAKESPEARE.*(?:\n\["Small.*)?)'
    r"|(?:END OF|End of) (?i:(?:th\w+ )?(?:copyrighted )?(?:Project Gutenberg|Etext)))"
)
_MENTION = re.compile("Gutenberg|GUTENBERG|gutenberg")
_SHAKESPEARE_NOTICE = re.compile(r"<<THIS ELECTRONIC VERSION OF[^>]{0,1000}>>")
_CREDITS = re.compile(r"\s*(?:Produced by|(?:This )?[Ee]-?text (?:was )?(?:prepared|produced) by)(?:.+\n){1,6}\n")
# The maximum number of characters between two mentions of Project Gutenberg in a header or a license.
MAX_MENTION_DISTANCE = 6000
# `clean_text` changes a text only if its UTF-8 has one of these substrings, or a match of the pattern for & or <.
TRIGGER_SUBSTRINGS = tuple(map(str.encode, ("\x1b", "-->", "《", "＃", "GUTENBERG")))
TRIGGER_PATTERNS = {
    ord("&"): re.compile(rb"&[^\s&;]{2,130};"),
    # Some letters outside ASCII match ASCII ones when case is ignored.
    ord("<"): re.compile(rb"</?(?:(?:%s)[ />]|[a-z]{0,15}[\x80-\xff])" % _TAGS.encode(), re.IGNORECASE),
}


def clean_utf8(data: bytes) -> bytes:
    """Apply `clean_text` to the UTF-8 text `data`."""
    return clean_text(data.decode()).encode()


def clean_text(text: str) -> str:
    """Return `text` without boilerplate, and with its HTML entities decoded."""
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    if "-->" in text:
        text = _CUE.sub("", text)
    if "《" in text or "＃" in text:
        text = _RUBY.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    return _strip_gutenberg_boilerplate(text) if "GUTENBERG" in text else text


def _decode_entity(entity: re.Match[str]) -> str:
    if entity[1][0] == "#" or entity[1] in html5:
        return unescape(f"&{entity[1]}")
    return entity[0].replace("amp;", "", 1) if entity[0].startswith("&amp;") else entity[0]


def _strip_gutenberg_boilerplate(text: str) -> str:
    """Remove the headers and licenses from `text`, which may be several concatenated books.

    Each extends from its marker for as long as mentions of the project are at most MAX_MENTION_DISTANCE apart.
    """
    text = f"\n{text}"
    markers = list(_MARKER.finditer(text))
    sections, position = [], 0
    for index, marker in enumerate(markers):
        next_start = markers[index + 1].start() if index + 1 < len(markers) else len(text)
        if marker["header"]:
            sections.append(text[position : _find_header_start(text, position, marker.start())])
            credits = _CREDITS.match(text, marker.end(), next_start)
            position = (credits or marker).end()
        else:
            sections.append(text[position : marker.start()])
            position = _find_license_end(text, marker.end(), next_start)
    text = "\n\n".join([*sections, text[position:]])
    return _SHAKESPEARE_NOTICE.sub("", text) if "<" in text else text


def _find_header_start(text: str, min_offset: int, start: int) -> int:
    while mention := _MENTION.search(text, max(min_offset, start - MAX_MENTION_DISTANCE), start):
        start = mention.start()
    return max(min_offset, text.rfind("\n\n", min_offset, start))


def _find_license_end(text: str, end: int, max_offset: int) -> int:
    while mention := _MENTION.search(text, end, min(max_offset, end + MAX_MENTION_DISTANCE)):
        end = mention.end()
    paragraph_end = text.find("\n\n", end, max_offset)
    return max_offset if paragraph_end < 0 else paragraph_end
