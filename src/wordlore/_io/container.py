"""The file format of vectors, counts and checkpoints: named arrays and a JSON index, with no pickle.

    magic | arrays, each starting at a multiple of 64 | index | index length | index checksum | magic

The index comes last, so that an array can be written in blocks before its length is known.
"""

import json
import math
import mmap
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

from wordlore._io.files import StrPath, replace_atomically, validate_input_file
from wordlore._io.storage import DiskArray, SharedFile
from wordlore._version import __version__
from wordlore.errors import WordloreError
from wordlore.types import Array

MAGIC = b"\x89LORE\r\n\x1a"
VERSION = 2
_ALIGNMENT = 64
_TRAILER = struct.Struct("<QQ8s")
_CHECKSUM_BLOCK_LENGTH = 1 << 17

NamedArray = tuple[str, Array | Iterator[Array]]


def pack_strings(strings: Sequence[str]) -> Array:
    """Encode `strings` as a byte array. They may contain line feeds and lone surrogates."""
    return np.frombuffer(json.dumps(list(strings), ensure_ascii=False).encode("utf-8", "surrogatepass"), np.uint8)


def write_container(
    path: StrPath, container_type: str, metadata: Mapping[str, Any], arrays: Mapping[str, Array] | Iterable[NamedArray]
) -> None:
    """Write `metadata` and `arrays` to `path` atomically.

    An iterator in `arrays` yields consecutive row blocks of one array, and must yield at least one.
    """
    with replace_atomically(path) as temporary, temporary.open("wb") as stream:
        stream.write(MAGIC)
        entries = {
            name: _write_array(stream, [array] if isinstance(array, np.ndarray) else array)
            for name, array in (arrays.items() if isinstance(arrays, Mapping) else arrays)
        }
        index = {
            "version": VERSION,
            "kind": container_type,
            "written_by": __version__,
            "meta": metadata,
            "arrays": entries,
        }
        encoded = json.dumps(index).encode()
        stream.write(encoded + _TRAILER.pack(len(encoded), xxhash.xxh3_64_intdigest(encoded), MAGIC))


def _write_array(stream: BinaryIO, blocks: Iterable[Array]) -> dict[str, Any]:
    """Append the array that consists of `blocks` to `stream`, and return its index entry."""
    stream.write(bytes(-stream.tell() % _ALIGNMENT))
    offset, row_count, checksum = stream.tell(), 0, xxhash.xxh3_64()
    for block in blocks:
        raw = np.ascontiguousarray(block).reshape(-1).view(np.uint8).data
        stream.write(raw)
        checksum.update(raw)
        row_count += len(block)
    shape = [row_count, *block.shape[1:]]
    return {"dtype": block.dtype.str, "shape": shape, "offset": offset, "checksum": checksum.intdigest()}


def read_container_type(path: StrPath) -> str | None:
    """Return the type of the container at `path`, such as "counts", or None if it is not a container."""
    if not Path(path).is_file():
        return None
    with Path(path).open("rb") as stream:
        return str(_read_index(stream, path)["kind"]) if stream.read(len(MAGIC)) == MAGIC else None


def _make_corruption_error(path: StrPath, cause: str) -> WordloreError:
    directory = Path(path).parent
    if directory.suffix == ".checkpoint":
        return WordloreError(f"Corrupt file {path}: {cause}. Delete the directory {directory}, and train again.")
    return WordloreError(f"Corrupt file {path}: {cause}. Copy or create it again.")


def _read_index(stream: BinaryIO, path: StrPath) -> dict[str, Any]:
    end = stream.seek(0, 2) - _TRAILER.size
    if end < len(MAGIC):
        raise _make_corruption_error(path, "it is truncated")
    stream.seek(end)
    length, checksum, magic = _TRAILER.unpack(stream.read())
    if magic != MAGIC or length > end:
        raise _make_corruption_error(path, "it is truncated or has an invalid trailer")
    stream.seek(end - length)
    encoded = stream.read(length)
    if xxhash.xxh3_64_intdigest(encoded) != checksum:
        raise _make_corruption_error(path, "checksum mismatch in the index")
    index: dict[str, Any] = json.loads(encoded)
    if index["version"] > VERSION:
        raise WordloreError(
            f"{path} was written by wordlore {index['written_by']}, in a newer format. Upgrade wordlore."
        )
    return index


class Container:
    """An open container of `container_type`. Each array's checksum is verified when the array is requested.

    With `mapped`, arrays are memory-mapped. Overwriting the file in place then changes them or crashes the process.
    """

    def __init__(self, path: StrPath, container_type: str, *, mapped: bool = False) -> None:
        self.path = validate_input_file(path)
        self._file = SharedFile(self.path.open("rb"))
        if self._file.stream.read(len(MAGIC)) != MAGIC:
            raise WordloreError(f"{path} is not a wordlore {container_type} file.")
        index = _read_index(self._file.stream, path)
        if index["kind"] != container_type:
            raise WordloreError(f"{path} holds {index['kind']}, not {container_type}.")
        # Copy-on-write: callers may modify their arrays without changing the file.
        self._map = mmap.mmap(self._file.stream.fileno(), 0, access=mmap.ACCESS_COPY) if mapped else None
        self.version: int = index["version"]
        self.metadata: dict[str, Any] = index["meta"]
        self._entries: dict[str, dict[str, Any]] = index["arrays"]

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def read_array(self, name: str) -> Array:
        entry = self._entries[name]
        if self._map is not None:
            self.open_disk_array(name)
            return np.ndarray(entry["shape"], entry["dtype"], self._map, entry["offset"])
        array = self._open_flat_array(name)[:]
        self._verify_checksum(name, [array])
        return array.reshape(entry["shape"])

    def open_disk_array(self, name: str) -> DiskArray:
        """Return the flattened array `name` without loading it. Its checksum is verified block by block."""
        flat = self._open_flat_array(name)
        self._verify_checksum(
            name,
            (flat[start : start + _CHECKSUM_BLOCK_LENGTH] for start in range(0, len(flat), _CHECKSUM_BLOCK_LENGTH)),
        )
        return flat

    def _open_flat_array(self, name: str) -> DiskArray:
        entry = self._entries[name]
        if np.dtype(entry["dtype"]).kind not in "biuf":
            raise _make_corruption_error(self.path, f"array {name!r} has the non-numeric dtype {entry['dtype']}")
        return DiskArray(self._file, entry["offset"], entry["dtype"], math.prod(entry["shape"]))

    def _verify_checksum(self, name: str, blocks: Iterable[Array]) -> None:
        checksum = xxhash.xxh3_64()
        for block in blocks:
            checksum.update(block.view(np.uint8).data)
        if checksum.intdigest() != self._entries[name]["checksum"]:
            raise _make_corruption_error(self.path, f"checksum mismatch in array {name!r}")

    def read_strings(self, name: str) -> list[str]:
        strings: list[str] = json.loads(self.read_array(name).tobytes().decode("utf-8", "surrogatepass"))
        return strings
