"""Checkpoints: a directory next to the output with the tokens, the current fit's cells, and each fit's parameters."""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import xxhash
from filelock import FileLock, Timeout

from wordlore._io import container
from wordlore._io.container import Container, NamedArray, pack_strings
from wordlore._io.files import StrPath, is_stream
from wordlore._io.storage import StoredArray
from wordlore.config import RuntimeOptions, TrainingOptions
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.sources import CHECKPOINT_SUFFIX
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.language_codes import normalize_language_code
from wordlore.naming import Param
from wordlore.tokenizer import Tokenizer
from wordlore.training.cooccurrence.tokens import Tokens
from wordlore.training.grid import Stripe
from wordlore.training.parameters import Parameters

_log = logging.getLogger(__name__)
CONTAINER_TYPE = "checkpoint"
_RUN, _TOKENS, _CELLS = "run", "tokens", "cells"
# Parameters are saved at intervals that add about 1% to the run time, at this disk speed. Saving tokens or cells takes
# nearly as long as computing them, so they are saved only after `_MIN_DATA_INTERVAL` seconds.
_DISK_BYTES_PER_SECOND = 400e6
_WORK_PER_SAVE = 100
_MIN_PARAMETER_INTERVAL = 5
_MIN_DATA_INTERVAL = 30
# The stored keys of the fields of `Parameters`.
_PARAMETER_KEYS = ("rows", "extras")


class Checkpoint:
    """The saved state of a run. If `directory` is None, nothing is saved or loaded."""

    def __init__(self, directory: Path | None, runtime: RuntimeOptions) -> None:
        self._directory, self._runtime = directory, runtime
        self._start_time = self._last_save_time = time.monotonic()
        self.claimed = False
        self._vocabulary_hash: str | None = None
        # Not None until the run's identity has been written, which precedes the first save.
        self._get_identity: Callable[[], Mapping[str, Any]] | None = None
        self._identity_thread: Thread | None = None

    def claim_directory(self, get_identity: Callable[[], Mapping[str, Any]]) -> None:
        """Adopt the directory if its stored identity equals that of `get_identity`.

        The checkpoint of a different run is deleted, unless `resume` is set or it holds much work, which raises an
        error.
        """
        self.claimed = True
        if self._directory is None:
            return
        # It hashes the whole corpus, so it is called lazily and at most once.
        get_identity = cache(get_identity)
        stored_run = self._open_file(_RUN)
        identity = self._identity = {} if stored_run is None else json.loads(json.dumps(get_identity()))
        if stored_run is None:
            if self._runtime.resume:
                _log.info("There is no checkpoint in %s, so the run starts from the beginning.", self._directory)
        elif not (differing := [name for name in identity if identity[name] != _read_identity(stored_run).get(name)]):
            return
        elif self._runtime.resume or self._get_saved_seconds() > 2 * _MIN_DATA_INTERVAL:
            self.claimed = False
            name = differing[0]
            difference = (
                "another corpus" if name == "corpus" else f"{Param(name)} {_read_identity(stored_run).get(name)}"
            )
            if name == "corpus" and stored_run.version == 1:
                difference += ", or by wordlore 0.2.0, which tokenized differently and can still finish it"
            raise InvalidValueError(
                f"{self._directory} holds an unfinished run that was made with {difference}. "
                "Repeat that run to finish it, choose another output, or delete the directory.",
                parameter=name,
            )
        del stored_run
        for path in self._list_files():
            path.unlink()
        self._get_identity = get_identity

    def check_vocabulary(self, vocabulary: Vocabulary, *, stable: bool) -> None:
        """Delete the saved state if it was trained with a vocabulary other than `vocabulary`.

        Another release may tokenize the same text differently. State without a vocabulary hash is retained only if the
        tokenizer is `stable` across releases.
        """
        if self._directory is None:
            return
        self._vocabulary_hash = xxhash.xxh3_128_hexdigest(pack_strings(vocabulary.words).data)
        saved = [path for path in self._list_files() if path.name != _RUN and path.name[0] != "."]
        hashes = {Container(path, CONTAINER_TYPE).metadata.get("vocabulary") for path in saved}
        if hashes - {self._vocabulary_hash, *[None] * stable}:
            _log.warning("%s was made with another release's tokens, so training starts again.", self._directory)
            for path in saved:
                path.unlink()

    def _list_files(self) -> list[Path]:
        assert self._directory is not None
        return [path for path in self._directory.iterdir() if path.name != "lock"]

    def _get_saved_seconds(self) -> float:
        saved = (
            Container(path, CONTAINER_TYPE).metadata.get("seconds", 0)
            for path in self._list_files()
            if path.name[0] != "."
        )
        return float(max(saved, default=0))

    def _open_file(self, name: str) -> Container | None:
        if self._directory is None or not (self._directory / name).exists():
            return None
        return Container(self._directory / name, CONTAINER_TYPE)

    def _is_save_due(self, seconds: float) -> bool:
        interval = self._runtime.checkpoint_every
        return self._directory is not None and time.monotonic() - self._last_save_time >= (
            seconds if interval is None else interval
        )

    def _write_file(self, name: str, metadata: Mapping[str, Any], arrays: Iterable[NamedArray]) -> None:
        assert self._directory is not None
        if self._get_identity is not None:
            if self._identity_thread is not None:
                self._identity_thread.join()
            container.write_container(self._directory / _RUN, CONTAINER_TYPE, self._get_identity(), {})
            self._get_identity = None
        metadata = {**metadata, "seconds": time.monotonic() - self._start_time, "vocabulary": self._vocabulary_hash}
        container.write_container(self._directory / name, CONTAINER_TYPE, metadata, arrays)
        self._last_save_time = time.monotonic()

    def load_tokens(self) -> Tokens | None:
        if (stored := self._open_file(_TOKENS)) is None:
            return None
        _log.info("Resuming from the saved tokens.")
        chunks = map(Chunk, *(_split_sections(stored, field) for field in Chunk._fields))
        tokenizer = Tokenizer.from_metadata(stored.metadata, self._identity)
        return Tokens(
            list(chunks), Vocabulary(stored.read_strings("vocabulary"), stored.open_disk_array("totals")[:], tokenizer)
        )

    def save_tokens(self, tokens: Tokens) -> None:
        if self._get_identity is not None:
            # Hashing the corpus overlaps with counting.
            self._identity_thread = Thread(target=self._get_identity, daemon=True)
            self._identity_thread.start()
        if self._is_save_due(_MIN_DATA_INTERVAL):
            arrays: list[NamedArray] = [
                ("vocabulary", pack_strings(tokens.vocabulary.words)),
                ("totals", tokens.vocabulary.counts),
            ]
            for field, sections in zip(Chunk._fields, zip(*tokens.chunks, strict=True), strict=True):
                arrays += _concatenate_sections(field, sections)
            tokenizer = tokens.vocabulary.tokenizer
            self._write_file(_TOKENS, {"tokenizer": tokenizer and tokenizer.to_record()}, arrays)

    def load_stripes(self, fit: str, stripe_count: int) -> list[Stripe] | None:
        """Return the saved cells of `fit`, or None if they must be counted again.

        That includes those of version 0.2.0, which named their fit under another key, and those of another grid.
        """
        stored = self._open_file(_CELLS)
        if stored is None or stored.metadata.get("cells_of") != fit or len(stored.metadata["counted"]) != stripe_count:
            return None
        _log.info("Resuming from the saved counts.")
        bounds = stored.open_disk_array("bounds")[:].reshape(len(stored.metadata["counted"]), -1)
        return list(map(Stripe, _split_sections(stored, "cells"), bounds, stored.metadata["counted"]))

    def save_stripes(self, fit: str, stripes: Sequence[Stripe]) -> None:
        if self._is_save_due(_MIN_DATA_INTERVAL):
            cells, bounds, entry_counts = zip(*stripes, strict=True)
            arrays = [*_concatenate_sections("cells", cells), ("bounds", iter(bounds))]
            self._write_file(_CELLS, {"cells_of": fit, "counted": entry_counts}, arrays)

    def load_losses(self, fit: str) -> list[float]:
        """Return the loss of each completed epoch of `fit`."""
        stored = self._open_file(f"fit-{fit}")
        return [] if stored is None else list(stored.metadata["losses"])

    def restore_parameters(self, fit: str, parameters: Parameters) -> Parameters:
        """Overwrite `parameters` with the saved ones of `fit`, if there are any, and return them."""
        if (stored := self._open_file(f"fit-{fit}")) is not None:
            _log.info("Resuming after epoch %d of %s.", len(stored.metadata["losses"]), fit)
            # The release that saved the parameters may have used another number of groups.
            _, group_count, rows_per_group, _ = stored.read_array("extras").shape
            for name, array in zip(_PARAMETER_KEYS, parameters, strict=True):
                saved, size = stored.open_disk_array(name), rows_per_group * array.shape[-1]
                for index, (role, group) in enumerate(np.ndindex(2, group_count)):
                    ids = np.arange(
                        group, min(group_count * rows_per_group, array.shape[1] * array.shape[2]), group_count
                    )
                    rows = saved[index * size : (index + 1) * size].reshape(rows_per_group, -1)
                    array[role][parameters.locate_words(ids)] = rows[: len(ids)]
        return parameters

    def should_save_parameters(self, size: int, *, finished: bool) -> bool:
        """Return whether to save parameters of `size` bytes now.

        A run that has saved anything also saves each `finished` fit, which would otherwise have to be counted again.
        """
        return (finished and self._last_save_time > self._start_time) or self._is_save_due(
            max(_MIN_PARAMETER_INTERVAL, _WORK_PER_SAVE * size / _DISK_BYTES_PER_SECOND)
        )

    def save_parameters(self, fit: str, parameters: Parameters, losses: Sequence[float]) -> None:
        self._write_file(f"fit-{fit}", {"losses": losses}, zip(_PARAMETER_KEYS, parameters, strict=True))


def _read_identity(run: Container) -> dict[str, Any]:
    """Return the stored identity of `run`, with defaults for the options that were added after it was written."""
    identity: dict[str, Any] = {**json.loads(json.dumps(TrainingOptions().to_record())), **run.metadata}
    # Earlier releases stored an alias such as `fra` as it was given.
    return identity | {"language": identity["language"] and normalize_language_code(identity["language"])}


def _concatenate_sections(name: str, sections: Sequence[StoredArray]) -> list[NamedArray]:
    return [(name, (piece[:] for piece in sections)), (f"{name}/starts", np.cumsum([0, *map(len, sections)]))]


def _split_sections(stored: Container, name: str) -> list[StoredArray]:
    array = stored.open_disk_array(name)
    return [array.get_view(start, stop) for start, stop in pairwise(stored.open_disk_array(f"{name}/starts")[:])]


@contextmanager
def open_checkpoint(output: StrPath | None, runtime: RuntimeOptions) -> Iterator[Checkpoint]:
    """Lock and yield the checkpoint of `output`. Delete it on success, and on a failure that can't be resumed."""
    if output is None or is_stream(output):
        if runtime.resume:
            raise InvalidValueError(
                f"{Param('resume')} requires {Param('output')} to be a file, next to which the checkpoint is stored.",
                parameter="resume",
            )
        yield Checkpoint(None, runtime)
        return
    directory = Path(f"{output}{CHECKPOINT_SUFFIX}")
    # The saved tokens are the text of the corpus, which may be private.
    directory.mkdir(0o700, exist_ok=True)
    names = {path.name for path in directory.iterdir()}
    if _RUN not in names and any(
        name not in ("lock", _TOKENS, _CELLS) and not name.startswith((".", "fit-")) for name in names
    ):
        raise WordloreError(
            f"{directory} is needed for checkpoints, but holds other files. Move it, or choose another output."
        )
    try:
        lock = FileLock(directory / "lock", timeout=0)
        lock.acquire()
    except Timeout:
        raise WordloreError(f"Another run is writing {output}. Wait for it, or choose another output.") from None
    checkpoint, should_delete = Checkpoint(directory, runtime), False
    try:
        # Remove the partial files of a killed process.
        for partial in directory.glob(".*.part*"):
            partial.unlink()
        yield checkpoint
        should_delete = True
    except BaseException as error:
        saved = {path.name for path in directory.iterdir()} - {"lock", _RUN}
        should_delete = isinstance(error, DivergedError) or not (saved or (_RUN in names and not checkpoint.claimed))
        if saved and checkpoint.claimed and not should_delete:
            _log.info("The checkpoint is in %s. To continue, repeat the run with %s.", directory, Param("resume", True))
        raise
    finally:
        lock.release()
        if should_delete:
            shutil.rmtree(directory, ignore_errors=True)


class DivergedError(WordloreError):
    """The parameters are no longer finite, so the run can't be resumed."""
