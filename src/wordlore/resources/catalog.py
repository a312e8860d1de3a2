"""The entries of catalogue.toml and omw.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from wordlore.errors import InvalidValueError, format_suggestions
from wordlore.naming import Call
from wordlore.validation import validate_parameters


@dataclass(frozen=True)
class Download:
    """One published file, which may be an archive.

    Attributes:
        file: The file name in the cache.
        url: The direct URL, or None if the file must be downloaded manually.
        mirrors: Other URLs of the same file, in the order in which they are tried.
        page: The web page for a manual download.
        size: The size in bytes, which is an estimate if `sha256` is None.
        sha256: The pinned checksum.
        members: The base name of each file to extract, with its checksum or an empty string.
        made_by: The authors, if they differ from the resource's.
        terms: The license, if it differs from the resource's.
        restricted: The license that the user must accept before the download.
    """

    file: str
    url: str | None = None
    mirrors: Sequence[str] = ()
    page: str | None = None
    size: int | None = None
    sha256: str | None = None
    members: Mapping[str, str] = field(default_factory=dict)
    made_by: str | None = None
    terms: str | None = None
    restricted: str | None = None

    @property
    def files(self) -> list[str]:
        """The names of the usable files: the archive's members, or the file itself."""
        return list(self.members) or [self.file]


@dataclass(frozen=True)
class Resource:
    """A lexicon, a benchmark or a set of vectors.

    Attributes:
        name: The key in the catalog, which is also the name of its directory.
        kind: The category, such as "lexicon".
        what: A short description.
        made_by: The authors.
        terms: The license.
        downloads: The published files.
    """

    name: str
    kind: str
    what: str
    made_by: str
    terms: str
    downloads: tuple[Download, ...]

    @property
    def files(self) -> list[str]:
        """The names of the usable files of all downloads."""
        return [file for download in self.downloads for file in download.files]

    @validate_parameters
    def get_download(self, file: str) -> Download:
        """Find the download that provides a file.

        Args:
            file: The name of a published file or of an archive member.

        Returns:
            The download that is or contains `file`.

        Raises:
            InvalidValueError: If the resource has no such file.
        """
        for download in self.downloads:
            if file == download.file or file in download.members:
                return download
        raise InvalidValueError(
            f"{self.name} has no file {file!r}. Its files are: {', '.join(self.files)}.", parameter="file"
        )


def _read_toml(file: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))


@cache
def catalogue() -> dict[str, Resource]:
    """List all resources.

    Returns:
        Each resource, by name.
    """
    entries = _read_toml("catalogue.toml") | {"omw": _read_toml("omw.toml")["omw"]}
    for entry in entries.values():
        base = entry.pop("base", "")
        for fields in (fields for fields in entry["downloads"] if "url" in fields):
            fields.update(url=base + fields["url"], file=fields.get("file") or fields["url"].rpartition("/")[2])
        entry["downloads"] = tuple(Download(**fields) for fields in entry["downloads"])
    return {name: Resource(name, **entry) for name, entry in entries.items()}


@cache
def list_languages() -> dict[str, list[str]]:
    """List the languages of the Open Multilingual Wordnet.

    Returns:
        The files of the resource `omw` for each language code.
    """
    return dict(_read_toml("omw.toml")["languages"])


@validate_parameters
def get_resource(name: str) -> Resource:
    """Look up a resource in the catalog.

    Args:
        name: The name of the resource.

    Returns:
        Its catalog entry.

    Raises:
        InvalidValueError: If there is no such resource.
    """
    if name in catalogue():
        return catalogue()[name]
    hint = format_suggestions(name, catalogue(), 50)
    raise InvalidValueError(
        f"There is no resource {name!r}.{hint} To list them, use: {Call('resources.catalogue')}", parameter="name"
    )


@validate_parameters
def terms(name: str, file: str | None = None) -> dict[str, str]:
    """Get the license of a resource, as vectors store it in `sources`.

    Args:
        name: The name of the resource.
        file: One of its files, whose authors and license may differ from the resource's.

    Returns:
        The values of "name", "made_by" and "terms".

    Raises:
        InvalidValueError: If there is no such resource or file.
    """
    resource = get_resource(name)
    if file is None:
        return {"name": name, "made_by": resource.made_by, "terms": resource.terms}
    download = resource.get_download(file)
    license_text = download.restricted or download.terms or resource.terms
    return {"name": name, "made_by": download.made_by or resource.made_by, "terms": license_text}
