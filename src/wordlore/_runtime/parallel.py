"""Threads for kernels that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from threading import Event, Lock

from wordlore._runtime.cgroups import read_cpu_quota

_BLAS_LIMIT_LOCK = Lock()


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, by its CPU affinity and its cgroup's quota."""
    # Training also runs under Python 3.12 on Linux, which has no `process_cpu_count`.
    core_count = (os.process_cpu_count() or 1) if hasattr(os, "process_cpu_count") else len(os.sched_getaffinity(0))
    return min(core_count, read_cpu_quota() or core_count)


class StoppedError(Exception):
    """Ends a task whose pool is shutting down."""


class Pool:
    """A thread pool with ordered results. Long tasks call `raise_if_stopped` often, so that Ctrl-C ends them soon."""

    def __init__(self, executor: ThreadPoolExecutor, threads: int) -> None:
        self.threads = threads
        self.stopped = Event()
        self._executor = executor

    def raise_if_stopped(self) -> None:
        if self.stopped.is_set():
            raise StoppedError

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item], *, max_concurrency: int | None = None
    ) -> Iterator[Result]:
        """Yield `task(item)` in order. At most `max_concurrency` results are pending, which bounds their memory."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            if len(pending) >= (max_concurrency or 2 * self.threads):
                yield _wait_for_futures(pending.popleft())
            pending.append(self._executor.submit(task, item))
        while pending:
            yield _wait_for_futures(pending.popleft())

    def submit[Result](self, task: Callable[[], Result]) -> Future[Result]:
        """Start `task` in the background. It occupies one of the threads, so it must not wait for other tasks."""
        return self._executor.submit(task)

    def run(self, task: Callable[[int], None], copies: int) -> None:
        """Run `task(index)` for each index below `copies`, and raise the first error. Tasks may be interdependent."""
        _wait_for_futures(*(self._executor.submit(task, index) for index in range(copies)))


def _wait_for_futures[Result](*futures: Future[Result]) -> Result:
    while True:
        # On Windows, Ctrl-C doesn't end a wait without a timeout.
        done, running = wait(futures, 0.2, FIRST_EXCEPTION)
        results = [future.result() for future in done]
        if not running:
            return results[0]


@contextmanager
def open_thread_pool(threads: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(threads, "wordlore")
    pool = Pool(executor, threads)
    try:
        yield pool
    finally:
        pool.stopped.set()
        executor.shutdown(cancel_futures=True)


@contextmanager
def open_matmul_pool(threads: int | None = None) -> Iterator[Pool]:
    """Yield a pool for matrix products, with BLAS limited to one thread to avoid oversubscription."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        # The limit is process-wide. An overlapping call would save it as the original value, and later restore it.
        if _BLAS_LIMIT_LOCK.acquire(blocking=False):
            stack.callback(_BLAS_LIMIT_LOCK.release)
            stack.enter_context(threadpool_limits(1, "blas"))
        yield stack.enter_context(open_thread_pool(threads or count_usable_cores()))
