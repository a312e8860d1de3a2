"""Lookup of a resource's file: in WORDLORE_DATA, then in the cache, and then by download."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.errors import WordloreError
from wordlore.naming import Call
from wordlore.resources.catalog import Download, get_resource
from wordlore.resources.download import TransferError, download_file, extract_member
from wordlore.validation import validate_parameters


def cache_folder() -> Path:
    """Get the directory in which downloads are stored.

    Returns:
        The value of WORDLORE_CACHE, or else the platform's user cache directory for wordlore.
    """
    from platformdirs import user_cache_path

    return Path(os.environ.get("WORDLORE_CACHE") or user_cache_path("wordlore", appauthor=False)).expanduser()


@validate_parameters
def find_local_file(name: str, file: str) -> Path | None:
    """Find a resource's file in WORDLORE_DATA or in the cache. Its checksum is not verified.

    Args:
        name: The name of the resource.
        file: The name of the file.

    Returns:
        The path of the file, or None if it is in neither directory.

    Raises:
        InvalidTypeError: If `name` or `file` is not a string.
    """
    data_directory = os.environ.get("WORDLORE_DATA")
    directories = [Path(data_directory).expanduser(), cache_folder()] if data_directory else [cache_folder()]
    return next((path for directory in directories if (path := directory / name / file).exists()), None)


@validate_parameters
def get_availability(name: str) -> Literal["yes", "partly", "no"]:
    """Check whether a resource can be used without a download.

    Args:
        name: The name of the resource.

    Returns:
        "yes" if all of its files or their archives are on disk, "partly" if some are, and "no" otherwise.

    Raises:
        InvalidValueError: If there is no such resource.
    """
    resource = get_resource(name)
    is_local = [
        bool(find_local_file(name, file) or find_local_file(name, resource.get_download(file).file))
        for file in resource.files
    ]
    return "yes" if all(is_local) else "partly" if any(is_local) else "no"


@validate_parameters
def locate(name: str, file: str, *, progress: ProgressCallback = ignore_progress, accept_terms: bool = False) -> Path:
    """Get a resource's file, and download and extract it if necessary.

    Args:
        name: The name of the resource.
        file: The name of the file.
        progress: A callback that receives download progress.
        accept_terms: Whether to accept the license of a restricted file.

    Returns:
        The path of the file.

    Raises:
        InvalidValueError: If there is no such resource or file.
        WordloreError: If the download fails, is disabled by WORDLORE_OFFLINE, or requires `accept_terms`.
    """
    if local_path := find_local_file(name, file):
        return local_path
    download = get_resource(name).get_download(file)
    download_path = find_local_file(name, download.file) or _download_to_cache(name, download, progress, accept_terms)
    if file == download.file:
        return download_path
    target = _create_cache_directory(name) / file
    extract_member(download_path, file, target)
    return target


@validate_parameters
def list_pending_licenses(name: str, file: str | None = None) -> list[str]:
    """List the licenses that must be accepted before `fetch` can download a resource.

    Args:
        name: The name of the resource, or "NAME/FILE" for one of its files.
        file: One of its files. By default all are considered.

    Returns:
        "FILE: LICENSE" for each restricted download that is not on disk.

    Raises:
        InvalidValueError: If there is no such resource or file.
    """
    name, files = _resolve_files(name, file)
    downloads = (get_resource(name).get_download(file) for file in files if not find_local_file(name, file))
    pending = (
        download
        for download in downloads
        if download.restricted and download.url and not find_local_file(name, download.file)
    )
    return list(dict.fromkeys(f"{download.file}: {download.restricted}" for download in pending))


@validate_parameters
def fetch(
    name: str, file: str | None = None, *, accept_terms: bool = False, progress: ProgressCallback = ignore_progress
) -> list[Path]:
    """Download and extract the files of a resource that are not on disk.

    Args:
        name: The name of the resource, or "NAME/FILE" for one of its files.
        file: One of its files. By default all are fetched.
        accept_terms: Whether to accept the licenses of restricted files.
        progress: A callback that receives download progress.

    Returns:
        The path of each file.

    Raises:
        InvalidValueError: If there is no such resource or file.
        WordloreError: If a download fails, is disabled by WORDLORE_OFFLINE, or requires `accept_terms`.
    """
    name, files = _resolve_files(name, file)
    return [locate(name, file, progress=progress, accept_terms=accept_terms) for file in files]


def _resolve_files(name: str, file: str | None) -> tuple[str, list[str]]:
    """Return the resource's name and the requested files. Without `file`, `name` may be "NAME/FILE"."""
    if file is None:
        name, _, file = name.partition("/")
    return name, [file] if file else get_resource(name).files


def _create_cache_directory(name: str) -> Path:
    directory = cache_folder() / name
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WordloreError(
            f"Can't create the directory {directory}: {error.strerror}. Set WORDLORE_CACHE to a writable directory."
        ) from error
    return directory


def _download_to_cache(name: str, download: Download, progress: ProgressCallback, accept_terms: bool) -> Path:
    restriction = f" Its terms: {download.restricted}." if download.restricted else ""
    manual_hint = (
        f"Download it from {download.url or download.page} and save it as {cache_folder() / name / download.file}, "
        f"or under {name}/ in the WORDLORE_DATA directory."
    )
    missing_message = f"{name}/{download.file} is not on this computer"
    if download.url is None:
        raise WordloreError(f"{missing_message}, and has no direct URL.{restriction} {manual_hint}")
    if download.restricted and not accept_terms:
        fetch_call = Call("resources.fetch", name=f"{name}/{download.files[0]}", accept_terms=True)
        raise WordloreError(
            f"{missing_message}, and is fetched only after you accept its terms: {download.restricted}. "
            f"To accept them, run: {fetch_call}\nOr manually: {manual_hint}",
            parameter="accept_terms",
        )
    if os.environ.get("WORDLORE_OFFLINE", "").strip().lower() not in ("", "0", "false", "no"):
        raise WordloreError(f"{missing_message}, and WORDLORE_OFFLINE disables downloads.{restriction} {manual_hint}")
    target = _create_cache_directory(name) / download.file
    failures = []
    for url in (download.url, *download.mirrors):
        try:
            download_file(replace(download, url=url), target, progress)
            return target
        except TransferError as error:
            failures.append(f"from {url}: {error}")
    raise WordloreError(f"Can't download {name}/{download.file} {'; nor '.join(failures)}. {manual_hint}")
