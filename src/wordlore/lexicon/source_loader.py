"""Locates each source's file, passes it to its reader, and collects the licenses of all sources."""

import logging
from functools import cached_property
from pathlib import Path

import polars as pl

from wordlore import resources
from wordlore._io.files import get_format_suffix, validate_input_file
from wordlore._runtime.progress import ProgressCallback
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.language_codes import get_language_name
from wordlore.lexicon.feature_frames import convert_to_frame
from wordlore.lexicon.lexicon_options import LexiconOptions
from wordlore.lexicon.sources import custom, omw, released, supersenses, wordnet
from wordlore.lexicon.sources.base import Lexicon
from wordlore.lexicon.sources.registry import RELEASED_RESOURCE, SOURCES
from wordlore.naming import Param
from wordlore.vectors import SourceLicense

_log = logging.getLogger(__name__)

_CUSTOM_LICENSE = "those of the file that was given"
# The first two have no download URL, and the full Penn Treebank is not free.
_ALWAYS_RELEASED = ("connotation", "colour", "pos")


class SourceLoader:
    """Locates all files on construction, so that a missing one is reported before the slow readers run."""

    def __init__(self, options: LexiconOptions, progress: ProgressCallback) -> None:
        self._options, self._progress = options, progress
        self.licenses: list[SourceLicense] = []
        for file in [*options.files, *options.wordnets]:
            # Format detection reads the first lines twice, which a pipe does not allow.
            if not validate_input_file(file).is_file():
                raise WordloreError(f"{file} is not a regular file. Save its contents to a file, and pass that.")
        self.wordnets: dict[str, list[omw.LinkedWordnet]] = {}
        custom_wordnets = [
            (file, linked) for file in options.wordnets for linked in omw.read_linked_wordnets(file, options.encoding)
        ]
        custom_languages = [linked.language or self._get_single_language(file) for file, linked in custom_wordnets]
        self.languages = list(dict.fromkeys(options.languages + custom_languages))
        available_codes = {*resources.list_languages(), *custom_languages}
        if unknown_codes := [code for code in self.languages if code not in available_codes]:
            supported = ", ".join(f"{code} ({get_language_name(code)})" for code in resources.list_languages())
            raise InvalidValueError(
                f"The catalog has no wordnet for {Param('language', unknown_codes[0])}. "
                f"Pass your own as {Param('wordnet')}, or choose from: {supported}.",
                parameter="language",
            )
        for code in options.languages:
            self._read_wordnets(code, optional=code in custom_languages)
        for (file, linked), code in zip(custom_wordnets, custom_languages, strict=True):
            self.wordnets.setdefault(code, []).append(linked)
            self.licenses.append(
                SourceLicense(Path(file).name, linked.author or "not recorded", linked.license or _CUSTOM_LICENSE)
            )
        self.paths = {name: self._locate_source(name, custom_path) for name, custom_path in options.sources.items()}
        self.licenses += [_get_custom_file_license(Path(file)) for file in options.files]

    def _get_single_language(self, file: str) -> str:
        if len(self._options.languages) != 1:
            raise InvalidValueError(
                f"{file} does not state its language. Set {Param('language')} to exactly one code.",
                parameter="language",
            )
        return self._options.languages[0]

    def _read_wordnets(self, code: str, *, optional: bool) -> None:
        """Read the catalog's wordnets for `code`. Raise only if none is available and they are not `optional`."""
        failures = []
        for file in resources.list_languages().get(code, ()):
            try:
                path = resources.locate("omw", file, progress=self._progress)
            except WordloreError as error:
                failures.append(error)
                continue
            self.licenses.append(_get_resource_license("omw", file))
            self.wordnets.setdefault(code, []).extend(omw.read_linked_wordnets(path))
        if failures and code not in self.wordnets and not optional:
            raise failures[0]
        for failure in failures:
            _log.warning("%r is built from fewer wordnets than usual. %s", code, failure)

    def _locate_source(self, name: str, custom_path: str | None) -> Path:
        source = SOURCES[name]
        prefers_released = self._options.recipe == "paper" or name in _ALWAYS_RELEASED
        if custom_path is None and source.released_file and prefers_released:
            return self._locate_resource(RELEASED_RESOURCE, source.released_file)
        if custom_path is None:
            return self._locate_resource(source.resource, source.file)
        path = Path(custom_path).expanduser()
        if not path.exists():
            raise InvalidValueError(
                f"{path} does not exist. Check the path of {name!r} in {Param('sources')}.", parameter="sources"
            )
        # A custom treebank may have any license. A copy of any other source has that of the original.
        self.licenses.append(
            _get_custom_file_license(path) if name == "pos" else _get_resource_license(source.resource, source.file)
        )
        return path

    def _locate_resource(self, resource: str, file: str) -> Path:
        self.licenses.append(_get_resource_license(resource, file))
        return resources.locate(resource, file, progress=self._progress)

    @cached_property
    def wordnet(self) -> wordnet.WordNet:
        """The WordNet database, which the supersenses need even if the released WordNet file is used."""
        path = self.paths.get("wordnet")
        if path is None or (self._options.recipe == "paper" and _is_released_file(path)):
            path = self._locate_resource(*SOURCES["wordnet"][:2])
        return wordnet.read_wordnet(path)

    def read_custom_file(self, file: str) -> pl.DataFrame:
        """Read one of `options.files`. A file with the name of a published source is parsed by that source's reader."""
        read = next((source.read for source in SOURCES.values() if source.file == Path(file).name), None)
        encoding = self._options.encoding
        return (
            custom.read_custom_lexicon(file, encoding, self._options.layout)
            if read is None
            else convert_to_frame(read(file, encoding))
        )

    def read_source(self, name: str) -> Lexicon:
        """Return the paper's features of the source `name`, from its original file or the released one."""
        path = self.paths[name]
        encoding = self._options.encoding if self._options.sources[name] else "utf-8"
        if _is_released_file(path):
            return released.read_released_file(path, encoding)
        if (read := SOURCES[name].read) is None:
            antonym_lists = (
                custom.read_custom_lexicon(path, encoding)
                .drop_nulls()
                .group_by("word", maintain_order=True)
                .agg("feature")
            )
            return {
                word: {f"Anto.{antonym.capitalize()}": 1.0 for antonym in antonyms}
                for word, antonyms in antonym_lists.rows()
            }
        lexicon = read(path, encoding)
        # The enriched recipe has the fields of nouns and verbs already.
        if name == "supersenses" and self._options.recipe == "paper":
            for word, features in supersenses.extract_noun_and_verb_features(self.wordnet).items():
                lexicon.setdefault(word, {}).update(features)
        return lexicon


def _get_resource_license(resource: str, file: str) -> SourceLicense:
    source_license = SourceLicense(**resources.terms(resource, file))
    if len(resources.get_resource(resource).files) > 1:
        return source_license._replace(name=f"{resource}/{file}")
    return source_license


def _get_custom_file_license(path: Path) -> SourceLicense:
    """Return the license of the published source that `path` is a copy of, or a placeholder."""
    for source in SOURCES.values():
        if path.name == source.file and (source.resource != RELEASED_RESOURCE or _is_released_file(path)):
            return _get_resource_license(source.resource, source.file)
        if path.name == source.released_file and _is_released_file(path):
            return _get_resource_license(RELEASED_RESOURCE, path.name)
    return SourceLicense(path.name, "not recorded", _CUSTOM_LICENSE)


def _is_released_file(path: Path) -> bool:
    return path.is_file() and get_format_suffix(path) == ".txt" and released.is_released_format(path, "latin-1")
