"""The provenance that a page displays. Only selected fields of `record` are used, since it may contain local paths."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from wordlore.vectors import Vectors

_CHOICE_OPTIONS = ("model", "recipe", "method", "tokenizer", "language", "boundary")
_MAX_FILE_NAMES = 8


def _get_basename(name: str) -> str:
    """Return the last component of the path `name`, with either Windows or POSIX separators."""
    return PureWindowsPath(name).name


def describe_provenance(vectors: Vectors) -> list[tuple[str, str]]:
    """Return (label, text) pairs that describe how `vectors` were made."""
    record = vectors.record
    producer, corpus, tokens = record.get("made_by", "not recorded"), record.get("corpus"), record.get("tokens")
    descriptions = {
        "Made by": f"wordlore {producer}" if producer in ("lexicon", "fuse") else _get_basename(str(producer)),
        "Corpus": _format_file_list(corpus) if isinstance(corpus, list) else "",
        "Tokens": f"{tokens:,}" if isinstance(tokens, int) else "",
        "Options": _format_options(record.get("options")),
    }
    for number, side in enumerate(record.get("sides", ()) if producer == "fuse" else (), 1):
        details = (_get_basename(side["name"]), f"weight {side['weight']:.3g}", _format_options(side.get("options")))
        descriptions[f"Side {number}"] = ", ".join(filter(None, details))
    descriptions["Parts"] = ", ".join(f"{name} ({part.dim:,} columns)" for name, part in vectors.parts.items())
    return [(label, text) for label, text in descriptions.items() if text]


def list_source_licenses(vectors: Vectors) -> list[tuple[str, str, str]]:
    """Return each source's name, authors and license. A name may contain slashes, so only absolute paths are cut."""
    return [
        (_get_basename(name) if PureWindowsPath(name).anchor else name, made_by, license_text)
        for name, made_by, license_text in vectors.sources
    ]


def _format_file_list(names: list[Any]) -> str:
    text = ", ".join(_get_basename(str(name)) for name in names[:_MAX_FILE_NAMES])
    return text + (f" and {len(names) - _MAX_FILE_NAMES:,} more" if len(names) > _MAX_FILE_NAMES else "")


def _format_options(options: object) -> str:
    """Format the numbers, enabled bools and `_CHOICE_OPTIONS` in `options`. Any other string could be a path."""
    descriptions = []
    for name, value in options.items() if isinstance(options, Mapping) else ():
        if value is True:
            descriptions.append(name.replace("_", " "))
        elif type(value) in (int, float) or (value and name in _CHOICE_OPTIONS):
            descriptions.append(f"{name.replace('_', ' ')} {value}")
    return ", ".join(descriptions)
