"""Threads that both read and process the items of several sequential streams, so that no thread only reads."""

import heapq
import sys
from collections.abc import Callable, Iterable, Iterator
from threading import Condition
from typing import Any

from wordlore._runtime.parallel import Pool

# The index of the iterator that yields the streams. It is advanced only when no open stream is idle.
_LISTING_INDEX = sys.maxsize


def map_streams[Item, Result](
    process: Callable[[Item], Result], streams: Iterable[Iterable[Item]], pool: Pool, thread_count: int
) -> list[Result]:
    """Return `process(item)` for each item of each of `streams`, in order, using `thread_count` threads of `pool`.

    A thread takes one item from the earliest stream that no other thread is reading, and releases the stream before it
    processes the item. If several streams fail, the error of the earliest is raised.
    """
    scheduler = _Scheduler(iter(streams))
    results: dict[tuple[int, int], Result] = {}

    def process_next_item() -> bool:
        if (entry := scheduler.acquire_item()) is None:
            return False
        key, item = entry
        try:
            results[key] = process(item)
        except BaseException as error:
            scheduler.record_error(key, error)
        return True

    def run_worker(_: int) -> None:
        while process_next_item():
            pool.raise_if_stopped()

    pool.run(run_worker, thread_count)
    if scheduler.errors:
        raise scheduler.errors[min(scheduler.errors)]
    return [results[key] for key in sorted(results)]


class _Scheduler:
    """Hands out items with their key, which is the index of their stream and their index in it."""

    def __init__(self, streams: Iterator[Any]) -> None:
        self.errors: dict[tuple[int, int], BaseException] = {}
        self._condition = Condition()
        # A heap of the iterators that no thread is reading, each with the key of its next item.
        self._idle: list[tuple[tuple[int, int], Iterator[Any]]] = [((_LISTING_INDEX, 0), streams)]
        self._busy_count = 0

    def acquire_item(self) -> tuple[tuple[int, int], Any] | None:
        """Read the next item, or return None when there are no more."""
        while entry := self._acquire_iterator():
            key, iterator = entry
            stream_index, item_index = key
            released = []
            try:
                item = next(iterator)
                released.append(((stream_index, item_index + 1), iterator))
                if stream_index != _LISTING_INDEX:
                    return key, item
                released.append(((item_index, 0), iter(item)))
            except StopIteration:
                pass
            except BaseException as error:
                self.record_error(key, error)
            finally:
                self._release_iterators(released)
        return None

    def record_error(self, key: tuple[int, int], error: BaseException) -> None:
        """No item after `key` is read from now on."""
        with self._condition:
            self.errors[key] = error

    def _acquire_iterator(self) -> tuple[tuple[int, int], Iterator[Any]] | None:
        with self._condition:
            while self._idle or self._busy_count:
                if not self._idle:
                    self._condition.wait()
                elif (entry := heapq.heappop(self._idle))[0] < min(self.errors, default=(_LISTING_INDEX + 1,)):
                    self._busy_count += 1
                    return entry
            self._condition.notify_all()
            return None

    def _release_iterators(self, entries: list[tuple[tuple[int, int], Iterator[Any]]]) -> None:
        with self._condition:
            self._busy_count -= 1
            for entry in entries:
                heapq.heappush(self._idle, entry)
            self._condition.notify(max(len(entries), 1))
