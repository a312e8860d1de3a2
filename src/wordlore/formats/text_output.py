"""Writing of GloVe and word2vec text. Each number has the shortest form that parses to the same float32."""

import io
import logging
import os
import stat
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordlore._io.files import open_atomic_writer
from wordlore._io.tables.writer import format_sparse_row
from wordlore._runtime.parallel import open_thread_pool
from wordlore.errors import format_word_list
from wordlore.formats import lines
from wordlore.formats.export import Export
from wordlore.formats.text import MAX_POLARS_COLUMNS
from wordlore.naming import Call
from wordlore.vectors import Array

_log = logging.getLogger(__name__)

_THREAD_COUNT = 2
_BLOCKS_PER_FLUSH = 4


def write_text(export: Export, path: Path, *, header: bool) -> None:
    format_label = "word2vec text" if header else "GloVe text"
    export.validate_words(format_label, "\t\n\r")
    if phrases := [word for word in export.words if " " in word]:
        _validate_phrases(export, format_label)
        _log.warning(
            "%s of the words contain spaces (%s). wordlore and spaCy read them. For gensim, use: %s",
            *(f"{len(phrases):,}", format_word_list(phrases), Call("Vectors.save", underscores=True)),
        )
    if not header and export.dim == 1:
        export.validate_detection(format_label, (word.encode() + b" 0.0\n" for word in export.words))
    with open_atomic_writer(path) as stream:
        if header:
            stream.write(b"%d %d\n" % (len(export.words), export.dim))
        else:
            stream.write(lines.get_bom_prefix(export.words[0]))
        write_rows(stream, export.iter_blocks(), " ")


def _validate_phrases(export: Export, format_label: str) -> None:
    def is_ambiguous(word: str) -> bool:
        first, *others = word.encode().split(b" ")
        numbers = filter(lines.NUMBER.fullmatch, others)
        return not (
            first and all(others) and all(block_number.isdigit() or block_number.isalpha() for block_number in numbers)
        )

    export.reject_words(format_label, is_ambiguous)
    # The reader infers the dimension from the first rows, so words such as `route 66` must be a minority there.
    counts = [
        1 + lines.count_trailing_numbers(word.encode().split(b" ")) for word in export.words[: lines.SAMPLE_LINES]
    ]
    if lines.infer_dim(counts) > 1 or (counts[0] > 1 and export.dim > 500):
        export.reject_words(format_label, lambda word: lines.count_trailing_numbers(word.encode().split(b" ")) > 0)


def write_rows(stream: BinaryIO, blocks: Iterable[tuple[list[str] | None, Array]], separator: str) -> None:
    """Write a line for each row, with its word if there is one. Formatting runs in parallel with writing."""
    is_regular_file = isinstance(stream, io.BufferedWriter) and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    flushes: list[Future[None]] = []
    with open_thread_pool(_THREAD_COUNT) as pool, ThreadPoolExecutor(1, "wordlore") as sync_executor:
        for block_number, text in enumerate(pool.map(lambda block: _format_block(*block, separator), blocks), 1):
            stream.write(text)
            # The file is synced before it is renamed. Syncing only at the end would add 20% to the time.
            if (
                is_regular_file
                and block_number % _BLOCKS_PER_FLUSH == 0
                and all(flush.done() for flush in flushes[-1:])
            ):
                flushes.append(sync_executor.submit(os.fsync, stream.fileno()))
    for flush in flushes:
        flush.result()


def _format_block(words: list[str] | None, values: Array, separator: str) -> bytes:
    import polars as pl

    if values.shape[1] > MAX_POLARS_COLUMNS:
        frame = pl.DataFrame({"row": [_format_wide_row(row, separator) for row in values]})
    else:
        frame = pl.DataFrame(np.asfortranarray(values), orient="row")
    if words is not None:
        frame.insert_column(0, pl.Series("word", words, pl.String))
    text = io.BytesIO()
    frame.write_csv(text, include_header=False, separator=separator, quote_style="never")
    return text.getvalue()


def _format_wide_row(row: Array, separator: str) -> str:
    import polars as pl

    (columns,) = np.nonzero(row)
    return format_sparse_row(
        columns.tolist(), pl.Series(row[columns]).cast(pl.String).to_list(), len(row), "0.0", separator
    )
