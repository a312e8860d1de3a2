"""The wordnet of any language, linked to WordNet 3.0: a table of the Open Multilingual Wordnet, or WN-LMF."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import polars as pl

from wordlore._io.files import StrPath, open_bytes
from wordlore._io.tables import Column, EmptyTableError, Schema, read_table
from wordlore.errors import WordloreError
from wordlore.language_codes import normalize_language_code
from wordlore.lexicon.sources.base import build_parse_error

_log = logging.getLogger(__name__)

_EXAMPLE_LINE = "02084071-n<tab>fra:lemma<tab>chien"
_TABLE_SCHEMA = Schema(
    "senses",
    (Column("synset"),),
    ragged=True,
    # Definitions and examples are not used, and may open a quotation mark that never closes.
    comment=r'\s*"?#.*|[^\t]*\t([\w-]+:)?(def|exe)\t.*',
)
_ROW_TYPE_PATTERN = r"^(?:(?<language>[\w-]+):)??(?<type>lemma[:\w]*|\w+)$"
# The placeholders for a concept that has no word in a language.
_LEXICAL_GAPS = ("", "GAP!", "PSEUDOGAP!")
# The relations that link a synset missing from WordNet 3.0 to one that it has.
_BROADER_RELATIONS = ("hypernym", "instance_hypernym", "similar")
_MAX_LINK_DEPTH = 5


@dataclass(frozen=True)
class LinkedWordnet:
    """One language's words in one wordnet.

    `senses` has the columns `word`, unnormalized, and `synset`: an offset (`02084071-n`) or an interlingual identifier
    (`i46360`). `forms` holds (form, word) pairs. `language` is None if the file does not state it.
    """

    language: str | None
    senses: pl.DataFrame
    forms: list[tuple[str, str]]
    author: str
    license: str


def read_linked_wordnets(path: StrPath, encoding: str = "utf-8") -> list[LinkedWordnet]:
    """Return a wordnet for each language in the OMW table or WN-LMF file at `path`."""
    with open_bytes(path) as stream:
        is_xml = stream.read(256).decode(errors="ignore").lstrip("\ufeff\0 \t\r\n").startswith("<")
    wordnets = list(_read_lmf(path)) if is_xml else _read_table(path, encoding)
    if not (wordnets := [wordnet for wordnet in wordnets if len(wordnet.senses)]):
        raise WordloreError(
            f"{path} links no word to WordNet 3.0. Pass a table with lines like {_EXAMPLE_LINE}, "
            "or a WN-LMF file whose synsets have the attribute ili."
        )
    return wordnets


def _read_table(path: StrPath, encoding: str) -> list[LinkedWordnet]:
    try:
        table = read_table(path, _TABLE_SCHEMA, columns={"synset": "1"}, header=False, encoding=encoding, quiet=True)
    except EmptyTableError:
        return []
    synsets, row_types = (table.get_column(index).str.to_lowercase() for index in (0, 1))
    rows = (
        row_types.str.extract_groups(_ROW_TYPE_PATTERN)
        .struct.unnest()
        .with_columns(synset=synsets, word=table.get_column(2))
    )
    is_invalid = ~synsets.str.contains(r"^\d{8}-[nvars]$") | rows["type"].is_null()
    if is_invalid.any():
        row = table.get_row(is_invalid.arg_true()[0])
        raise build_parse_error(path, row.line, f"{row} does not have the format of {_EXAMPLE_LINE}")
    header_cells = table.layout.comments.get(1, "").split(table.layout.separator)
    author, language, _, license_name, *_ = [cell.strip('#" ') for cell in header_cells] + [""] * 4
    # The first line of the Arabic file from Wiktionary names another language, so the rows take precedence.
    row_language = pl.col("language").fill_null(language)
    lemmas = rows.filter(pl.col("type") == "lemma", ~pl.col("word").is_in(_LEXICAL_GAPS)).with_columns(row_language)
    return [
        LinkedWordnet(normalize_language_code(code) or None, senses.select("word", "synset"), [], author, license_name)
        for (code,), senses in lemmas.group_by("language", maintain_order=True)
    ]


def _read_lmf(path: StrPath) -> Iterator[LinkedWordnet]:
    senses: list[tuple[str, str]] = []
    forms: list[tuple[str, str]] = []
    ili_by_synset: dict[str, str] = {}
    parent_by_synset: dict[str, str] = {}
    for element in _iter_xml_elements(path):
        if element.tag == "LexicalEntry" and (lemma := element.find("Lemma")) is not None:
            word = lemma.get("writtenForm", "")
            senses += [(word, sense.get("synset", "")) for sense in element.iterfind("Sense")]
            forms += [(form.get("writtenForm", ""), word) for form in element.iterfind("Form")]
        elif element.tag == "Synset" and re.fullmatch(r"i\d+", element.get("ili", "")):
            ili_by_synset[element.get("id", "")] = element.get("ili", "")
        elif element.tag == "Synset":
            links = (link.get("target", "") for link in element if link.get("relType") in _BROADER_RELATIONS)
            parent_by_synset[element.get("id", "")] = next(links, "")
        elif element.tag == "Lexicon":
            for _ in range(_MAX_LINK_DEPTH):
                ili_by_synset |= {
                    synset: ili_by_synset[parent]
                    for synset, parent in parent_by_synset.items()
                    if parent in ili_by_synset
                }
            linked_senses = [(word, ili_by_synset[synset]) for word, synset in senses if synset in ili_by_synset]
            if 0 < len(linked_senses) < len(senses):
                _log.warning(
                    "%s: %d senses with no link to WordNet 3.0 were skipped.", path, len(senses) - len(linked_senses)
                )
            frame = pl.DataFrame(linked_senses, {"word": pl.String, "synset": pl.String}, orient="row")
            language = normalize_language_code(element.get("language", "")) or None
            yield LinkedWordnet(language, frame, forms, element.get("label", ""), element.get("license", ""))
            senses, forms = [], []
        else:
            continue
        element.clear()


def _iter_xml_elements(path: StrPath) -> Iterator[ElementTree.Element]:
    """Yield each element at its end tag, so that a large file is never fully in memory."""
    with open_bytes(path) as stream:
        try:
            yield from (element for _, element in ElementTree.iterparse(stream))
        except ElementTree.ParseError as error:
            raise build_parse_error(path, error.position[0], "this is not well-formed XML") from error
