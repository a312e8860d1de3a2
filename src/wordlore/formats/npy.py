"""A NumPy `.npy` matrix, with one word per row in the sidecar file `NAME.npy.words.txt`."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from wordlore._io.files import open_atomic_writer, open_text
from wordlore.errors import WordloreError
from wordlore.formats.export import Export
from wordlore.formats.lines import get_bom_prefix
from wordlore.formats.rows import LoadOptions, RowCollector
from wordlore.formats.source import VectorFile
from wordlore.vectors import Vectors

_BYTES_PER_BLOCK = 1 << 21


def _get_words_path(matrix_path: Path) -> Path:
    return matrix_path.with_name(f"{matrix_path.name}.words.txt")


def read_npy(source: VectorFile, options: LoadOptions) -> Vectors:
    try:
        is_version_1 = np.lib.format.read_magic(source.stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
        shape, is_fortran_order, dtype = read_header(source.stream)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise WordloreError(f"{source.name} has a corrupt or truncated header. Copy it again.") from error
    if len(shape) != 2 or dtype.kind not in "fiu" or is_fortran_order:
        raise WordloreError(
            f"{source.name} is not a numeric matrix in row-major order, and objects are never unpickled. "
            "Save numpy.ascontiguousarray(matrix, 'float32') instead."
        )
    words_path = _get_words_path(Path(source.name))
    if not words_path.is_file():
        raise WordloreError(f"{source.name} has no word list. Write one word per row to {words_path}.")
    with open_text(words_path, options.encoding) as text:
        words = text.read().rstrip("\n").split("\n")
    if len(words) != shape[0]:
        raise WordloreError(f"{source.name} has {shape[0]:,} rows, but {words_path} has {len(words):,} lines.")
    rows, row_bytes = RowCollector(source.name, options, shape[1], len(words), None), shape[1] * dtype.itemsize
    block_size = max(_BYTES_PER_BLOCK // row_bytes, 1)
    for start in range(0, len(words), block_size):
        block = words[start : start + block_size]
        raw = source.stream.read(row_bytes * len(block))
        if len(raw) < row_bytes * len(block):
            raise WordloreError(f"{source.name} is truncated. Copy it again.")
        with np.errstate(over="ignore", invalid="ignore"):
            rows.add_rows(block, np.frombuffer(raw, dtype).reshape(len(block), -1).astype(np.float32, copy=False))
        if rows.is_complete:
            break
    return rows.build_vectors()


def write_npy(export: Export, path: Path) -> None:
    export.validate_words("The word list of an .npy file", "\n\r")
    with open_atomic_writer(_get_words_path(path)) as words_stream, open_atomic_writer(path) as stream:
        shape = (len(export.words), export.dim)
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for _, values in export.iter_blocks():
            stream.write(values.tobytes())
        words_stream.write(get_bom_prefix(export.words[0]) + "\n".join(export.words).encode() + b"\n")
