"""Arrays that stay in memory up to a limit, and spill to a temporary file beyond it."""

import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO, Protocol, Self

import numpy as np

from wordlore._io.files import StrPath
from wordlore.errors import WordloreError
from wordlore.formatting import format_size
from wordlore.naming import Param
from wordlore.types import Array


class StoredArray(Protocol):
    """A one-dimensional array, in memory or on disk. Slicing returns a NumPy array."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: slice, /) -> Array: ...


class SharedFile:
    """A file that several threads read arrays from. It is read and never mapped, so it adds no resident memory."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.lock = stream, Lock()
        weakref.finalize(self, stream.close)


class DiskArray:
    """A one-dimensional array of `length` items at the byte `offset` of `file`. Slicing reads it."""

    def __init__(self, file: SharedFile, offset: int, dtype: Any, length: int) -> None:
        self._file, self._offset, self._dtype, self._length = file, offset, np.dtype(dtype), length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: slice, /) -> Array:
        start, stop, _ = index.indices(self._length)
        array = np.empty(stop - start, self._dtype)
        with self._file.lock:
            self._file.stream.seek(self._offset + start * self._dtype.itemsize)
            if self._file.stream.readinto(array.view(np.uint8)) != array.nbytes:  # type: ignore[attr-defined]
                raise WordloreError(f"{self._file.stream.name} was truncated while it was in use.")
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the values, because an open file can't be sent to another process."""
        return np.asarray, (self[:],)

    def get_view(self, start: int, stop: int) -> "DiskArray":
        """Return the items from `start` to `stop`, without reading them."""
        return DiskArray(self._file, self._offset + int(start) * self._dtype.itemsize, self._dtype, int(stop - start))


class SpillPolicy:
    """The number of bytes that the stores of a run may still keep in memory, and the directory that they spill to."""

    def __init__(self, size: float, directory: StrPath | None = None) -> None:
        self.available_bytes, self.directory, self.lock = size, Path(directory or tempfile.gettempdir()), Lock()

    def require_disk_space(self, size: float, description: str) -> None:
        """Raise `WordloreError` if `size` bytes exceed the available memory and disk space together."""
        required_bytes, free_bytes = size - max(self.available_bytes, 0), shutil.disk_usage(self.directory).free
        if required_bytes > free_bytes:
            raise WordloreError(
                f"{description} will need about {format_size(required_bytes)} of disk space, and {self.directory} has "
                f"{format_size(free_bytes)} free. Free up space, or choose another directory with {Param('temp_dir')}.",
                parameter="temp_dir",
            )


class ArrayStore:
    """The arrays of one stage. They spill to an anonymous file, which even a killed process doesn't leave behind."""

    def __init__(self, spill: SpillPolicy) -> None:
        self._spill, self._resident_bytes, self._file_size = spill, 0, 0
        self._file: SharedFile | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._spill.lock:
            self._spill.available_bytes += self._resident_bytes
            self._resident_bytes = 0
        if self._file is not None:
            with self._file.lock, suppress(OSError):
                self._file.stream.close()

    def put(self, array: Array) -> StoredArray:
        """Return `array` itself if it fits in the memory limit, or else a copy on disk."""
        try:
            with self._spill.lock:
                if array.nbytes <= self._spill.available_bytes:
                    self._spill.available_bytes -= array.nbytes
                    self._resident_bytes += array.nbytes
                    return array
                if self._file is None:
                    self._file = SharedFile(tempfile.TemporaryFile(dir=self._spill.directory, prefix="wordlore-"))  # noqa: SIM115
                offset, self._file_size = self._file_size, self._file_size + array.nbytes
            with self._file.lock:
                self._file.stream.seek(offset)
                self._file.stream.write(array.view(np.uint8).data)
                self._file.stream.flush()
        except OSError as error:
            raise WordloreError(
                f"Can't write temporary data to {self._spill.directory}: {error.strerror}. "
                f"Free up space, or choose another directory with {Param('temp_dir')}, "
                f"and continue with {Param('resume', True)}.",
                parameter="temp_dir",
            ) from error
        return DiskArray(self._file, offset, array.dtype, len(array))
