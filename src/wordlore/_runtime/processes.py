"""Worker processes, for work that holds the GIL. loky starts them without running the user's script again."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from wordlore.naming import NameStyle, get_name_style, set_name_style

_PARENT_POLL_INTERVAL = 0.2


@contextmanager
def open_process_pool(max_workers: int) -> Iterator[Executor]:
    """Yield an executor of `max_workers` processes, which are killed when the block or this process ends.

    Where no process can be started, such as in a frozen application, the workers are threads.
    """
    if (executor := _create_process_executor(max_workers)) is None:
        with ThreadPoolExecutor(max_workers, "wordlore") as threads:
            yield threads
        return
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _create_process_executor(max_workers: int) -> Executor | None:
    from multiprocessing import current_process

    if not sys.executable or getattr(sys, "frozen", False) or current_process().daemon:
        return None
    # Some systems have no named semaphores.
    with suppress(ImportError, NotImplementedError, OSError):
        from loky import ProcessPoolExecutor

        # Windows can wait for no more processes than this.
        worker_count = min(max_workers, 60) if sys.platform == "win32" else max_workers
        executor: Executor = ProcessPoolExecutor(
            worker_count, initializer=_initialize_worker, initargs=(os.getpid(), get_name_style())
        )
        return executor
    return None


def _initialize_worker(parent_pid: int, name_style: NameStyle) -> None:
    set_name_style(name_style)
    # Ctrl-C reaches the whole process group, and the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The library prints nothing, and errors are sent to the parent.
    with Path(os.devnull).open("wb") as null_device:
        for descriptor in (1, 2):
            os.dup2(null_device.fileno(), descriptor)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    """End this process once `parent_pid` has ended. A loky worker would otherwise wait for tasks forever."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL_INTERVAL)
    os._exit(1)
