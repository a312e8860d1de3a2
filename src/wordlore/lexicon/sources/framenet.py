"""FrameNet (Baker, Fillmore and Lowe 1998), read from the XML files in its `frame` directory."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

from wordlore._io.files import StrPath
from wordlore.errors import WordloreError
from wordlore.lexicon.sources.base import (
    PARTS_OF_SPEECH,
    Lexicon,
    add_features,
    build_parse_error,
    iter_source_files,
    normalize_word,
)

# Remarks such as `practice [mass]`, and the prepositions that a word governs, as in `fall (on)`.
_ANNOTATION_PATTERN = re.compile(r"[ _]*[(\[].*?[)\]]+")


class Frame(NamedTuple):
    """A semantic frame. `units` are the (word, part of speech) that evoke it; `related` maps relations to frames."""

    name: str
    roles: list[str]
    units: list[tuple[str, str]]
    related: dict[str, list[str]]


def read_frames(path: StrPath) -> list[Frame]:
    """Read the frames from a zip, a directory or one XML file."""
    frames = []
    # A full release has 800 MB of annotation in other directories.
    for name, content in iter_source_files(
        path, lambda file: file.suffix == ".xml" and file.parent.name in ("frame", "")
    ):
        try:
            root = ElementTree.fromstring(content)
        except ElementTree.ParseError as error:
            raise build_parse_error(name, error.position[0], "this is not well-formed XML") from error
        if root.tag.rpartition("}")[2] == "frame":
            roles = [role.get("name", "") for role in root.iterfind("{*}FE")]
            # FrameNet marks the units that it has withdrawn with the status "Problem".
            units = [unit.get("name", "") for unit in root.iterfind("{*}lexUnit") if unit.get("status") != "Problem"]
            related = {
                relation.get("type", ""): [other.text or "" for other in relation]
                for relation in root.iterfind("{*}frameRelation")
            }
            frames.append(Frame(root.get("name", ""), roles, [parse_lexical_unit(unit) for unit in units], related))
    if not frames:
        raise WordloreError(f"{path} has no frames. Pass FrameNet's zip, or the directory that contains `frame`.")
    return frames


def parse_lexical_unit(unit: str) -> tuple[str, str]:
    """Return the word and part of speech of `unit`: `fall` and `Verb` for `fall (on).v`."""
    word, _, pos = unit.rpartition(".")
    return normalize_word(_ANNOTATION_PATTERN.sub("", word).strip(" _") or word), PARTS_OF_SPEECH.get(
        pos, pos.capitalize()
    )


def extract_features(frames: list[Frame]) -> Lexicon:
    """Return the paper's features: the frames that a word evokes and their roles, with its part of speech."""
    lexicon: Lexicon = {}
    for frame in frames:
        for word, pos in frame.units:
            add_features(
                lexicon, word, f"{pos}.Frame.{frame.name}", *(f"{pos}.Frame.Role.{role}" for role in frame.roles)
            )
    return lexicon
