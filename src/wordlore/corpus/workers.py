"""Runs work that holds the GIL, such as segmenting and parsing, in processes once there is enough of it."""

import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from threading import Lock
from typing import Any, Self

from wordlore._runtime.processes import open_process_pool
from wordlore.errors import WordloreError
from wordlore.naming import Param

# Until this much work has been done, starting processes would cost more than it saves.
START_DELAY_SECONDS = 0.2
# Nor do they help while that work holds the GIL for less than this fraction of the elapsed time.
MIN_GIL_FRACTION = 0.3


class AdaptiveProcessPool:
    """Runs each call in the calling thread at first, and later in a pool with a process for each of `threads`."""

    def __init__(self, threads: int = 1) -> None:
        self._thread_count = threads
        self._seconds, self._start_time = 0.0, time.monotonic()
        self._executor: Executor | None = None
        self._lock, self._stack = Lock(), ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._thread_count, self._executor = 1, None
        self._stack.close()

    def run_task[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return `function(*arguments)`. All of them must be picklable."""
        try:
            with self._lock:
                min_seconds = max(START_DELAY_SECONDS, MIN_GIL_FRACTION * (time.monotonic() - self._start_time))
                if self._executor is None and self._thread_count > 1 and self._seconds >= min_seconds:
                    self._executor = self._stack.enter_context(open_process_pool(self._thread_count))
                future = None if self._executor is None else self._executor.submit(function, *arguments)
            if future is not None:
                return future.result()
        except BrokenExecutor as error:
            raise WordloreError(
                f"A corpus reader process terminated unexpectedly. {Param('threads', 1)} avoids using one."
            ) from error
        start = time.thread_time()
        result = function(*arguments)
        self._seconds += time.thread_time() - start
        return result
