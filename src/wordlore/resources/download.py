"""Downloading and extraction. A file is renamed to its target only after it has been verified."""

import hashlib
import io
import shutil
from contextlib import closing
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from wordlore._io.archives import add_corruption_hint, is_archive, iter_members
from wordlore._io.files import open_bytes, replace_atomically
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.errors import WordloreError
from wordlore.formatting import format_size
from wordlore.resources.catalog import Download

_CHUNK_BYTES = 1 << 18
_TIMEOUT_SECONDS = 30


class TransferError(WordloreError):
    """A download failed. The message is a clause, to which the caller adds the URL and a hint."""


def download_file(download: Download, target: Path, progress: ProgressCallback) -> None:
    """Download `download.url` to `target` atomically. Raise `TransferError` if the transfer or verification fails."""
    import requests

    stage = f"Downloading {download.file}"

    def write_chunk(chunk: bytes) -> None:
        stream.write(chunk)
        # `download.size` may be an estimate, and the stage is complete only after verification.
        total = download.size and max(download.size, stream.tell() + 1)
        progress(Progress(stage, stream.tell(), total, format_size(stream.tell())))

    # The temporary file keeps the download's name, whose extension determines the archive type.
    with TemporaryDirectory(prefix=".", dir=target.parent) as directory:
        temporary_file = Path(directory, download.file)
        try:
            with (
                temporary_file.open("wb") as stream,
                requests.get(download.url or "", stream=True, timeout=_TIMEOUT_SECONDS) as response,
            ):
                response.raise_for_status()
                for chunk in response.iter_content(_CHUNK_BYTES):
                    write_chunk(chunk)
        except requests.HTTPError as error:
            raise TransferError(f"the server answered {str(error).partition(' for url')[0]}") from error
        except requests.RequestException as error:
            raise TransferError(f"the connection failed or was interrupted ({type(error).__name__})") from error
        _verify_download(download, temporary_file)
        size = temporary_file.replace(target).stat().st_size
    progress(Progress(stage, size, size))


def extract_member(path: Path, base_name: str, target: Path) -> None:
    """Extract the member with the base name `base_name` from the archive `path` to `target`."""
    with add_corruption_hint(), closing(iter_members(path)) as members:
        name = _find_member_name(path, [member.name for member in iter_members(path)], base_name)
        with replace_atomically(target) as temporary, temporary.open("wb") as temporary_file:
            shutil.copyfileobj(
                next(member for member in members if member.name == name).open(), temporary_file, _CHUNK_BYTES
            )


def _verify_download(download: Download, path: Path) -> None:
    with path.open("rb") as stream:
        start = stream.read(256).lstrip().lower()
        if not start or start.startswith((b"<!doctype html", b"<html")):
            raise TransferError(f"the server sent {'a web page' if start else 'nothing'} instead of the file")
        stream.seek(0)
        _verify_checksum(stream, download.sha256, "its checksum")
    try:
        # Without a pinned checksum, reading to the end still verifies the archive's internal checksums.
        if is_archive(path.name):
            names = [member.name for member in iter_members(path)]
            checksums = {
                _find_member_name(path, names, base_name): digest for base_name, digest in download.members.items()
            }
            for member in iter_members(path):
                if member.name in checksums or not checksums:
                    _verify_checksum(member.open(), checksums.get(member.name), f"the checksum of {member.name}")
        elif path.suffix == ".gz":
            with open_bytes(path) as decompressed:
                _verify_checksum(decompressed, None, "")
    except TransferError:
        raise
    except WordloreError as error:
        raise TransferError(f"the archive is corrupt, or doesn't contain {', '.join(download.files)}") from error


def _verify_checksum(stream: BinaryIO, expected_digest: str | None, label: str) -> None:
    digest = hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").hexdigest()
    if expected_digest and digest != expected_digest:
        raise TransferError(
            f"{label} is {digest}, not {expected_digest}, so it is corrupt or its publisher has changed it"
        )


def _find_member_name(path: Path, names: list[str], base_name: str) -> str:
    # Match base names, because publishers move files between directories from one release to the next.
    matches = [name for name in names if PurePosixPath(name).name == base_name]
    if not matches:
        raise WordloreError(f"{path} doesn't contain {base_name}. Delete it, or replace it with the published archive.")
    return min(matches, key=len)
