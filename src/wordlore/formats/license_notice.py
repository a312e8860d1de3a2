"""The licenses of the vectors' sources, in a sidecar file for formats that can't store them."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from wordlore._io.files import is_stream, replace_atomically
from wordlore.vectors import SourceLicense

_PREAMBLE = "These word vectors were made from the sources below. Their terms apply: keep this file with the vectors.\n"
_ENTRY = re.compile(r"^Source: (.*)\nMade by: (.*)\nTerms: (.*)$", re.MULTILINE)


def _get_notice_path(export_path: Path) -> Path:
    return (
        export_path / "NOTICE.txt" if export_path.is_dir() else export_path.with_name(f"{export_path.name}.NOTICE.txt")
    )


def read_notice(export_path: Path) -> list[SourceLicense]:
    notice = _get_notice_path(export_path)
    text = notice.read_text(encoding="utf-8", errors="replace") if notice.is_file() else ""
    return [SourceLicense(*entry) for entry in _ENTRY.findall(text)] if text.startswith(_PREAMBLE) else []


def write_notice(export_path: Path, sources: Sequence[SourceLicense]) -> None:
    """Write the notice for `export_path`. Without `sources`, remove the notice of any earlier export to that path."""
    if is_stream(export_path):
        return
    notice = _get_notice_path(export_path)
    if not sources:
        if read_notice(export_path):
            notice.unlink()
        return
    entries = [[" ".join((value or "not stated").split()) for value in source] for source in sources]
    text = _PREAMBLE + "".join(
        f"\nSource: {name}\nMade by: {made_by}\nTerms: {terms}\n" for name, made_by, terms in entries
    )
    with replace_atomically(notice) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")
    logging.getLogger(__name__).info("The terms of the sources are in %s. Keep it with %s.", notice, export_path.name)
