"""The result type, file access, word normalization and parse error that the readers have in common."""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from wordlore._io.archives import add_corruption_hint, is_archive, iter_members
from wordlore._io.files import StrPath, open_bytes, open_text, validate_input_file
from wordlore.errors import WordloreError

_log = logging.getLogger(__name__)

# Each word's features and their values. A word that is listed with none has an empty dict.
type Lexicon = dict[str, dict[str, float]]

# The one-letter tags of WordNet and FrameNet, as the paper's feature names spell them.
PARTS_OF_SPEECH = {"n": "Noun", "v": "Verb", "a": "Adj", "s": "Adj", "r": "Adv"}


def add_features(lexicon: Lexicon, word: str, *features: str) -> None:
    """Add the normalized `word` to `lexicon`, with the value 1 for each of `features`."""
    lexicon.setdefault(normalize_word(word), {}).update(dict.fromkeys(features, 1.0))


def normalize_word(word: str) -> str:
    """Return `word` in lower case with underscores for spaces, as in WordNet's index."""
    return word.lower().replace(" ", "_")


def get_lexicon_name(path: StrPath) -> str:
    """Return the file name of `path` without any extension: `moods` for `moods.csv.gz`."""
    return Path(path).name.lstrip(".").partition(".")[0] or "lexicon"


def iter_source_files(path: StrPath, is_selected: Callable[[PurePosixPath], bool]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each selected, non-hidden file in a directory or archive, or of a single file."""
    root = Path(path)
    if root.is_dir():
        for file in sorted(root.rglob("[!.]*")):
            if is_selected(PurePosixPath(file.relative_to(root).as_posix())) and file.is_file():
                yield from iter_source_files(file, is_selected)
    elif is_archive(root.name):
        with add_corruption_hint():
            for member in iter_members(validate_input_file(root)):
                if not (name := PurePosixPath(member.name)).name.startswith(".") and is_selected(name):
                    yield str(root / name), member.open().read()
    else:
        with open_bytes(root) as stream:
            yield str(root), stream.read()


def build_parse_error(name: object, line_number: int, problem: str) -> WordloreError:
    """Return the error for `problem` at `line_number` of the file `name`."""
    return WordloreError(
        f"{name}, line {line_number}: {problem}. Correct that line, or check that this is the right file."
    )


def iter_line_matches(path: StrPath, encoding: str, line_pattern: str, example: str) -> Iterator[tuple[str, ...]]:
    """Yield the groups of `line_pattern` for each line of `path`, skipping a preamble such as a license notice.

    Raise `WordloreError`, which quotes `example`, if no line matches or a line after the first match does not.
    """
    pattern, has_matched, preamble_end = re.compile(line_pattern), False, 0
    with open_text(path, encoding) as text:
        for line_number, line in enumerate(text, 1):
            if match := pattern.fullmatch(line.strip()):
                has_matched = True
                yield match.groups()
            elif line.strip(" \t\n,;"):
                if has_matched:
                    raise build_parse_error(
                        path, line_number, f"{line.strip()[:60]!r} does not have the format of {example!r}"
                    )
                preamble_end = line_number
    if not has_matched:
        raise build_parse_error(path, 1, f"no line has the format of {example!r}")
    if preamble_end:
        _log.warning("%s: skipped lines 1 to %d as a preamble.", path, preamble_end)
