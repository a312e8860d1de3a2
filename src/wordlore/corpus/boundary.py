"""Chooses the default `boundary`, at which context windows stop."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from wordlore.config import ReaderOptions
from wordlore.corpus.documents import DocumentReader
from wordlore.corpus.readers.detection import detect_format
from wordlore.corpus.sources import Corpus
from wordlore.errors import WordloreError

_SAMPLE_FILE_COUNT = 25
_SAMPLE_CHARACTER_COUNT = 1 << 16


def resolve_boundary(corpus: Corpus, options: ReaderOptions) -> ReaderOptions:
    """Return `options` with a `boundary`: by default "paragraph" if most files are hard-wrapped, else "line"."""
    if options.boundary is not None:
        return options
    can_sample = not options.is_pretokenized and options.field is None and corpus.is_rereadable
    votes = (
        list(map(_is_hard_wrapped, islice(_iter_first_lines(corpus, options), _SAMPLE_FILE_COUNT)))
        if can_sample
        else []
    )
    return replace(options, boundary="paragraph" if 2 * sum(votes) > len(votes) else "line")


def _iter_first_lines(corpus: Corpus, options: ReaderOptions) -> Iterator[list[str]]:
    """Yield the first lines of a sample of the plain text files. Other formats have one line per paragraph."""
    reader = DocumentReader(corpus, options)
    for file in reader.iter_files(replace(corpus, files=corpus.files[:: 1 + len(corpus.files) // _SAMPLE_FILE_COUNT])):
        # Errors are reported later, when the whole corpus is read.
        with suppress(WordloreError, OSError, UnicodeError), reader.open_file(file) as source:
            if detect_format(source) == "plain":
                data = source.stream.read(2 * _SAMPLE_CHARACTER_COUNT)
                text = data.decode(source.encoding or options.default_encoding, "replace")
                yield text.replace("\r\n", "\n").replace("\r", "\n")[:_SAMPLE_CHARACTER_COUNT].split("\n")


def _is_hard_wrapped(lines: list[str]) -> bool:
    """Return whether `lines` are prose in which most lines reach a common margin and end in mid-sentence."""
    text_lines = sorted((line.rstrip() for line in lines if line.strip()), key=len)
    if len(text_lines) < 20 or len(lines) - len(text_lines) < 3:
        return False
    margin = len(text_lines[int(0.9 * len(text_lines))])
    full_lines = [line for line in text_lines if 0.8 * margin <= len(line) <= 1.1 * margin]
    mid_sentence_count = sum(line[-1] not in ".!?" for line in full_lines)
    # Text with one sentence per line and no final periods has no blank lines, and no periods inside a line.
    is_prose = sum(". " in line or ", " in line for line in full_lines) > 0.1 * len(full_lines)
    return (
        50 <= margin <= 130
        and len(full_lines) > 0.45 * len(text_lines)
        and mid_sentence_count > 0.7 * len(full_lines)
        and is_prose
    )
