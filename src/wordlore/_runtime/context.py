"""The resources that the stages of one run share: threads, the memory budget and the progress callback."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wordlore._io.files import StrPath, is_stream
from wordlore._io.storage import ArrayStore
from wordlore._runtime.budget import MemoryBudget
from wordlore._runtime.parallel import Pool, count_usable_cores, open_thread_pool
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.config import RuntimeOptions
from wordlore.errors import InvalidValueError
from wordlore.naming import Param


@dataclass(frozen=True)
class RunContext:
    runtime: RuntimeOptions
    pool: Pool
    budget: MemoryBudget
    progress: ProgressCallback
    # Closed at the end of the run, after its threads have stopped.
    exit_stack: ExitStack

    def create_store(self) -> ArrayStore:
        return ArrayStore(self.budget.spill)

    def map_stripes[Result](
        self, task: Callable[[int], Result], indices: range, stage: str, span: tuple[float, float] = (0, 1)
    ) -> Iterator[Result]:
        """Yield the result of `task` for each of `indices` in order, and report progress over `span` of `stage`."""
        self.progress(Progress(stage, span[0], 1))
        for done, result in enumerate(
            self.pool.map(task, indices, max_concurrency=self.budget.max_concurrent_stripes), 1
        ):
            self.progress(Progress(stage, span[1] - (span[1] - span[0]) * (len(indices) - done) / len(indices), 1))
            yield result


@contextmanager
def start_run(runtime: RuntimeOptions, progress: ProgressCallback, output: StrPath | None) -> Iterator[RunContext]:
    threads = runtime.threads or count_usable_cores()
    # The system's temporary directory is often small, or is backed by memory.
    spill_directory = runtime.temp_dir or (
        None if output is None or is_stream(output) else Path(output).resolve().parent
    )
    if spill_directory is not None and not Path(spill_directory).is_dir():
        raise InvalidValueError(f"{Param('temp_dir', str(spill_directory))} is not a directory.", parameter="temp_dir")
    with ExitStack() as exit_stack, open_thread_pool(threads) as pool:
        yield RunContext(
            runtime, pool, MemoryBudget(runtime.memory_bytes, threads, spill_directory), progress, exit_stack
        )
