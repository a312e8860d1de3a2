"""The co-occurrence records of Stanford's `cooccur` and `shuffle`, so that a pipeline can swap in one stage."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from wordlore._io.files import StrPath, open_atomic_writer, open_bytes
from wordlore._io.storage import ArrayStore
from wordlore._runtime.context import RunContext
from wordlore._runtime.progress import Progress
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param
from wordlore.training.cooccurrence.stripes import FIXED_POINT_ONE, CountRows, StoredRows, add_rows, compute_grid_size
from wordlore.types import Array

# Ids start at 1. The later word is the row of the left matrix, and the earlier word its column.
RECORD = np.dtype([("earlier", "<i4"), ("later", "<i4"), ("value", "<f8")])
_RECORDS_PER_BATCH = 1 << 19
_MAX_COUNT = 2**63 / FIXED_POINT_ONE


def is_record_file(path: Path) -> bool:
    """Return whether `path` starts with a record. Text has no zero bytes at the offsets of the ids' high bytes."""
    if not path.is_file():
        return False
    with open_bytes(path) as stream:
        head = stream.read(RECORD.itemsize)
    return (
        len(head) == RECORD.itemsize
        and head[3] == head[7] == 0
        and 1e-4 < np.frombuffer(head, RECORD)["value"][0] < _MAX_COUNT
    )


def write_records(path: StrPath, stripes: Iterable[CountRows], stripe_count: int) -> None:
    """Write all `stripe_count` stripes of a matrix to `path` as records."""
    with open_atomic_writer(path) as stream:
        for index, rows in enumerate(stripes):
            records = np.empty(len(rows.columns), RECORD)
            records["earlier"], records["value"] = rows.columns + 1, rows.values / FIXED_POINT_ONE
            records["later"] = np.repeat(
                np.arange(len(rows.starts) - 1) * stripe_count + index + 1, np.diff(rows.starts)
            )
            stream.write(records.view(np.uint8).data)


def read_records(
    path: Path, vocabulary: Vocabulary, store: ArrayStore, run: RunContext
) -> tuple[list[StoredRows], bool]:
    """Return the stripes of the matrix in `path`, whose records may be in any order, and whether it is symmetric."""
    word_count, stripe_count = len(vocabulary), compute_grid_size(vocabulary)
    rows_per_stripe = -(-word_count // stripe_count)
    batches: list[list[StoredRows]] = []
    # A randomized test of symmetry: the terms of an entry and of its transpose cancel for any hash values.
    hashes, asymmetry = np.random.default_rng(0).integers(1 << 62, size=(2, word_count)), 0
    with open_bytes(path) as stream, run.create_store() as scratch:
        while data := stream.read(_RECORDS_PER_BATCH * RECORD.itemsize):
            rows, columns, values = _parse_records(data, path, word_count)
            asymmetry += int((hashes[0, rows] * hashes[1, columns] - hashes[0, columns] * hashes[1, rows]).sum())
            positions = rows % stripe_count * rows_per_stripe + rows // stripe_count
            order = np.argsort(positions, kind="stable")
            batch = CountRows(
                np.append(0, np.cumsum(np.bincount(positions, minlength=stripe_count * rows_per_stripe))),
                columns[order],
                values[order],
            )
            stripe_rows = (
                index * rows_per_stripe + np.arange(len(range(index, word_count, stripe_count)))
                for index in range(stripe_count)
            )
            batches.append([batch.select_rows(row_ids).put_in_store(scratch) for row_ids in stripe_rows])
            run.progress(Progress("Reading", len(batches), None))

        def sum_batches(index: int) -> StoredRows:
            return add_rows(
                (stripes[index].load() for stripes in batches), word_count, has_duplicates=True
            ).put_in_store(store)

        return list(run.map_stripes(sum_batches, range(stripe_count), "Reading")), asymmetry % 2**64 == 0


def _parse_records(data: bytes, path: Path, word_count: int) -> tuple[Array, Array, Array]:
    if len(data) % RECORD.itemsize:
        raise WordloreError(f"Truncated file {path}: its last record has fewer than {RECORD.itemsize} bytes.")
    records = np.frombuffer(data, RECORD)
    rows, columns, values = records["later"] - 1, records["earlier"] - 1, records["value"]
    if min(rows.min(), columns.min()) < 0 or max(rows.max(), columns.max()) >= word_count:
        raise InvalidValueError(
            f"{path} has ids outside the {word_count:,} words of {Param('vocabulary')}. "
            "Pass the vocab.txt that it was counted with.",
            parameter="vocabulary",
        )
    if not ((values > 0) & (values < _MAX_COUNT)).all():
        raise WordloreError(f"Corrupt file {path}: it has counts that are not between 0 and {_MAX_COUNT:.0e}.")
    return rows, columns, np.maximum(np.rint(values * FIXED_POINT_ONE), 1).astype(np.int64)
