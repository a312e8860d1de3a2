"""The memory budget of a run. Each stage's working memory is reserved, and array stores may use the rest."""

import ctypes
import platform
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from wordlore._io.files import StrPath
from wordlore._io.storage import SpillPolicy
from wordlore._runtime.cgroups import CGROUP_ROOT, MEMBERSHIP_FILE, iter_cgroups
from wordlore.errors import InvalidValueError
from wordlore.formatting import format_size
from wordlore.naming import Param

# Bounds the duration of a kernel call, during which Ctrl-C has no effect.
MAX_SHARD_TOKENS = 1 << 28
BYTES_PER_SHARD_TOKEN = 8
# A word as a Python string, in lists and dictionaries.
BYTES_PER_WORD = 250
_DEFAULT_FRACTION = 0.7
# The interpreter and its libraries count toward the limit, up to this size. The caller's other data doesn't.
_MAX_LIBRARY_BYTES = 450e6
_MARGIN_BYTES = 60e6
_MIN_WORKING_BYTES = 80e6
_BYTES_PER_READER = 40e6
# Real text fills under half of the possible cells. Each is stored as a count, and copied once during conversion.
_BYTES_PER_POSSIBLE_CELL = 18


def get_available_memory(root: Path = CGROUP_ROOT, membership_file: Path = MEMBERSHIP_FILE) -> int:
    """Return the bytes that this process can still allocate: the free memory, or less under a cgroup's limit."""
    available = [psutil.virtual_memory().available]
    for directory, version in iter_cgroups("memory", root, membership_file):
        limit_file, usage_key = ("memory.max", "anon") if version == 2 else ("memory.limit_in_bytes", "total_rss")
        # A group that isn't visible from here, or whose limit reads "max", limits nothing.
        with suppress(OSError, ValueError):
            statistics = dict(map(str.split, (directory / "memory.stat").read_text().splitlines()))
            available.append(int((directory / limit_file).read_text()) - int(statistics[usage_key]))
    return int(min(available))


def release_freed_memory() -> None:
    """Return freed memory to the system. glibc's per-thread arenas can retain hundreds of MB between stages."""
    if platform.system() == "Linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class MemoryBudget:
    """Divides `limit` bytes among the stages of a run. Data beyond the budget is spilled to `spill_directory`."""

    def __init__(self, limit: int | None, threads: int, spill_directory: StrPath | None) -> None:
        self.limit = int(_DEFAULT_FRACTION * get_available_memory()) if limit is None else limit
        self._threads = threads
        self._reserved_bytes = min(psutil.Process().memory_info().rss, _MAX_LIBRARY_BYTES) + _MARGIN_BYTES
        self._require_memory(_MIN_WORKING_BYTES, "The program and its buffers", f"Raise {Param('memory')}.")
        free_bytes = self.limit - self._reserved_bytes
        self.reader_count = self._compute_concurrency(0.4 * free_bytes, _BYTES_PER_READER)
        self.vocabulary_bytes = 0.6 * free_bytes
        self._store_bytes = 0.1 * free_bytes
        self.spill = SpillPolicy(self._store_bytes, spill_directory)
        self.max_concurrent_stripes, self.shard_tokens = 1, 1

    def allocate_stages(
        self, word_count: int, token_count: int, max_stripe_cells: int, fit_bytes: Sequence[int]
    ) -> None:
        """Divide the memory again for a known vocabulary. Raise `InvalidValueError` if the limit is too low.

        `max_stripe_cells` bounds the cells of one stripe, and `fit_bytes` has the size of each fit.
        """
        self._reserved_bytes += word_count * BYTES_PER_WORD + self._store_bytes - self.spill.available_bytes
        hint = f"Raise {Param('memory')} or {Param('min_count')}, or lower {Param('dim')} or {Param('max_vocab')}."
        self._require_memory(sum(fit_bytes), f"The parameters for {word_count:,} words", hint)
        # Earlier fits stay in memory while later ones are counted.
        free_bytes = self.limit - self._reserved_bytes - sum(fit_bytes[:-1])
        stripe_bytes = _BYTES_PER_POSSIBLE_CELL * max_stripe_cells + 16 * word_count
        self._require_memory(
            sum(fit_bytes[:-1]) + stripe_bytes + _MIN_WORKING_BYTES / 2, "The counts being summed", hint
        )
        self.max_concurrent_stripes = self._compute_concurrency(0.45 * free_bytes, stripe_bytes)
        concurrent_bytes = self.max_concurrent_stripes * stripe_bytes
        self.shard_tokens = int(min(0.8 * (free_bytes - concurrent_bytes) / BYTES_PER_SHARD_TOKEN, MAX_SHARD_TOKENS))
        # Boundaries also take a position in a shard, and there are fewer of them than tokens.
        counting_bytes = concurrent_bytes + BYTES_PER_SHARD_TOKEN * min(self.shard_tokens, 2 * token_count)
        self.spill.available_bytes = self._store_bytes = free_bytes - max(counting_bytes, sum(fit_bytes[-1:]))

    def _compute_concurrency(self, memory: float, task_bytes: float) -> int:
        return int(max(1, min(memory // task_bytes, self._threads + 1)))

    def _require_memory(self, size: float, subject: str, hint: str) -> None:
        if self._reserved_bytes + size > self.limit:
            raise InvalidValueError(
                f"{subject} need a memory limit of about {format_size(self._reserved_bytes + size)}, "
                f"and it is {format_size(self.limit)}. {hint}",
                parameter="memory",
            )
