"""The storage, threads and memory that are available for reading a corpus."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from wordlore._io.storage import ArrayStore
from wordlore._runtime.parallel import Pool
from wordlore._runtime.progress import ProgressCallback, ignore_progress


class Workspace(NamedTuple):
    """`store` holds the results, and `scratch` intermediate arrays. `max_concurrency` tasks share `memory` bytes."""

    store: ArrayStore
    scratch: ArrayStore
    pool: Pool
    max_concurrency: int
    memory: float
    progress: ProgressCallback = ignore_progress

    def map[Item, Result](self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.pool.map(task, items, max_concurrency=self.max_concurrency))
