"""The byte stream of a vector file that is plain, compressed or in a zip, with its first bytes for format detection."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from wordlore._io.archives import Member, ZipArchive, add_corruption_hint
from wordlore._io.files import StrPath, decompress_stream, make_stream, validate_input_file
from wordlore._io.tables import is_binary_table
from wordlore.errors import WordloreError

HEAD_BYTES = 1 << 16
_MAX_HEAD_BYTES = 1 << 25
_IGNORED_MEMBER_PREFIXES = ("readme", "licen", "notice", "copying", ".")


@dataclass(frozen=True)
class VectorFile:
    """An open file. `stream` is at offset 0, `head` is a copy of its first bytes, and `size` is None if compressed."""

    name: str
    stream: BinaryIO
    head: bytes
    size: int | None


def peek_head(name: str, stream: BinaryIO, size: int | None) -> VectorFile:
    head = stream.read(HEAD_BYTES)
    # Text with very long lines needs more bytes to include a header and a complete row.
    while head.count(b"\n") < 3 and b"\0" not in head and len(head) < _MAX_HEAD_BYTES:
        if not (chunk := stream.read(len(head))):
            break
        head += chunk
    return VectorFile(name, prepend_bytes(head, stream), head, size)


def prepend_bytes(prefix: bytes, stream: BinaryIO) -> io.BufferedReader:
    """Return a stream of `prefix` followed by the rest of `stream`, which need not be seekable."""
    start, rest = io.BytesIO(prefix), cast(io.BufferedIOBase, stream)
    return make_stream(lambda buffer: start.readinto(buffer) or rest.readinto(buffer))


def find_backing_file(path: StrPath) -> Path:
    """Return the file that contains `path`: itself, or the zip in `glove.6B.zip/glove.6B.50d.txt`."""
    full_path = Path(path)
    if not full_path.exists():
        return next(
            (parent for parent in full_path.parents if parent.is_file() and zipfile.is_zipfile(parent)), full_path
        )
    return full_path


@contextmanager
def open_vector_file(path: StrPath) -> Iterator[VectorFile]:
    file = validate_input_file(find_backing_file(path))
    with ExitStack() as stack:
        opened = stack.enter_context(file.open("rb"))
        raw_stream: BinaryIO = opened
        name, size = str(path), file.stat().st_size or None
        if opened.peek(4)[:4] in (b"PK\x03\x04", b"PK\x05\x06") and not is_binary_table(path):
            stack.enter_context(add_corruption_hint())
            archive = stack.enter_context(closing(ZipArchive(file)))
            member = _select_member(archive, file, Path(path).relative_to(file).as_posix())
            raw_stream, name, size = member.open(), f"{file}/{member.name}", member.size
        stream = stack.enter_context(decompress_stream(raw_stream, name))
        yield peek_head(name, stream, size if stream is raw_stream else None)


def _select_member(archive: ZipArchive, file: Path, requested: str) -> Member:
    """Return the member named `requested` or, if that is ".", the only one that may contain vectors."""
    members = {member.name: member for member in archive.iter_members(lambda size: None)}
    if requested in members:
        return members[requested]
    if any(name.endswith("data.pkl") for name in members):
        raise WordloreError(
            f"{file} is a PyTorch pickle, which is not opened because unpickling can run code. "
            "If you trust it, load it with torch and pass its words and weights to wordlore.Vectors."
        )
    candidates = [name for name in members if not PurePosixPath(name).name.lower().startswith(_IGNORED_MEMBER_PREFIXES)]
    if len(candidates) == 1 and requested == ".":
        return members[candidates[0]]
    if not candidates:
        raise WordloreError(f"{file} contains no vector file. Check that it is the right download.")
    cause = f"has {len(candidates)} files" if requested == "." else f"has no {requested}"
    raise WordloreError(
        f"{file} {cause}. Select one like this:" + "".join(f"\n  {file}/{name}" for name in candidates[:12])
    )
