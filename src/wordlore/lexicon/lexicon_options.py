"""The options of `build_lexicon`, resolved once. The field names are keys of the stored record."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from wordlore._io.files import StrPath
from wordlore.errors import InvalidValueError
from wordlore.language_codes import normalize_language_code
from wordlore.lexicon.sources.registry import RELEASED_RESOURCE, SOURCES
from wordlore.naming import Param
from wordlore.validation import PositiveInt, validate_parameters

type Recipe = Literal["enriched", "paper"]

OPEN_SOURCES = ("wordnet", "framenet", "roget", "antonyms")
# The names that the paper, the released files and the resource catalog use for the sources.
_SOURCE_ALIASES = {source.resource: name for name, source in SOURCES.items() if source.resource != RELEASED_RESOURCE}
_SOURCE_ALIASES |= {
    "supersense": "supersenses",
    "emotions": "emotion",
    "color": "colour",
    "ptb": "pos",
    "treebank": "pos",
    "synonyms": "roget",
    "thesaurus": "roget",
}


@dataclass(frozen=True)
class FileLayout:
    """Overrides for the detected layout of custom tables. The fields are keywords of `build_lexicon`."""

    header: bool | None = None
    column: str | None = None
    feature_column: str | None = None
    weight_column: str | None = None
    feature_names: Sequence[str] = ()


@dataclass(frozen=True)
class LexiconOptions:
    """The resolved arguments of `build_lexicon`.

    `recipe` is None if only `files` are read. `sources` maps each name to a custom path, or to None. `languages` are
    read from the catalog, and `wordnets` are paths of custom wordnets.
    """

    recipe: str | None
    sources: dict[str, str | None]
    files: list[str]
    dense: int | None
    encoding: str
    languages: list[str]
    wordnets: list[str]
    layout: FileLayout

    @property
    def input_paths(self) -> list[str]:
        """All paths that the caller supplied."""
        return [*self.files, *self.wordnets, *filter(None, self.sources.values())]


@validate_parameters
def resolve_lexicon_options(
    recipe: Recipe | None = None,
    *,
    sources: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    files: StrPath | Iterable[StrPath] = (),
    dense: PositiveInt | None = None,
    encoding: str = "utf-8",
    language: str | Iterable[str] = (),
    wordnet: StrPath | Iterable[StrPath] = (),
    layout: FileLayout = FileLayout(),
) -> LexiconOptions:
    """Normalize the arguments of `build_lexicon`. Raise `InvalidValueError` if they conflict."""
    paths, wordnets = _list_unique_strings(files), _list_unique_strings(wordnet)
    languages = list(
        dict.fromkeys(
            normalize_language_code(code) for codes in _list_unique_strings(language) for code in codes.split(",")
        )
    )
    requested: dict[str, str | None] = {}
    for source in _list_unique_strings(sources):
        name, _, path = source.partition("=")
        if requested.setdefault(_resolve_source_name(name, "sources"), path or None) != (path or None):
            raise InvalidValueError(
                f"{Param('sources')} has two different paths for {name!r}. Keep one.", parameter="sources"
            )
    excluded = {_resolve_source_name(name, "without") for name in _list_unique_strings(without)}
    if recipe is None and paths and not (requested or excluded or languages or wordnets):
        return LexiconOptions(None, {}, paths, dense, encoding, [], [], layout)
    recipe = "enriched" if recipe is None else recipe
    selected = {*OPEN_SOURCES, *requested} if recipe == "enriched" else set(requested or SOURCES)
    if recipe == "enriched" and "wordnet" in excluded:
        raise InvalidValueError(
            f"The enriched recipe requires WordNet. To exclude it, use {Param('recipe', 'paper')}.", parameter="without"
        )
    if recipe == "paper" and (wordnets or set(languages) - {"en"}):
        raise InvalidValueError(
            f"{Param('recipe', 'paper')} supports only the English WordNet. For other wordnets, omit it.",
            parameter="recipe",
        )
    if not selected - excluded:
        raise InvalidValueError(
            f"{Param('without')} excludes every source. To read only your own lexicons, pass only {Param('files')}.",
            parameter="without",
        )
    source_paths = {name: requested.get(name) for name in SOURCES if name in selected - excluded}
    return LexiconOptions(
        recipe, source_paths, paths, dense, encoding, languages or ["en"] * (not wordnets), wordnets, layout
    )


def _list_unique_strings(values: StrPath | Iterable[StrPath]) -> list[str]:
    items: Iterable[StrPath] = [values] if isinstance(values, str | os.PathLike) else values
    return list(dict.fromkeys(os.fspath(item) for item in items))


def _resolve_source_name(name: str, parameter: str) -> str:
    canonical_name = _SOURCE_ALIASES.get(name.lower(), name.lower())
    if canonical_name not in SOURCES:
        raise InvalidValueError(
            f"Unknown source {name!r}. The sources are: {', '.join(SOURCES)}. "
            f"For your own lexicon, use {Param('files')}.",
            parameter=parameter,
        )
    return canonical_name
