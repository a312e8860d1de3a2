"""The driver's workers, and their replacement after a failure."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from wordlore._runtime.context import RunContext
from wordlore._version import __version__
from wordlore.errors import WordloreError
from wordlore.naming import Param, get_name_style
from wordlore.training.backends.cluster.connection import PRIVATE
from wordlore.training.backends.cluster.worker import MAX_CONCURRENT_CALLS, Worker
from wordlore.training.schedule import FractionCallback

_log = logging.getLogger(__name__)
_MAX_CONSECUTIVE_FAILURES = 5
_START_TIMEOUT = 300
_POLL_INTERVAL = 0.25


class WorkerGroup:
    """One worker per node. `history` has the steps that replacement workers must replay to reach the current state.

    A lost worker takes its context groups with it, so all workers are then replaced, on the nodes that are alive.
    """

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self.workers: list[Any] = []
        self.history: list[Callable[[], object]] = []
        self._threads: list[int] = []
        self._starting: list[Any] = []

    def run_and_record_step[Result](self, step: Callable[[], Result]) -> Result:
        """Run `step` as `run_step` does, and append it to `history`."""
        result = self.run_step(step)
        self.history.append(step)
        return result

    def run_step[Result](self, step: Callable[[], Result]) -> Result:
        """Run `step` and return its result. If a worker is lost, replace all workers and retry."""
        for failure_count in count(1):
            try:
                if not self.workers:
                    self.launch_workers()
                if self._starting:
                    self.wait_for_results(self._starting, timeout=_START_TIMEOUT)
                    self._starting = []
                    for earlier_step in self.history:
                        earlier_step()
                return step()
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                if not isinstance(cause, RayError | ConnectionError | TimeoutError):
                    raise cause from error
                if failure_count == _MAX_CONSECUTIVE_FAILURES:
                    raise WordloreError(
                        f"Workers were lost {failure_count} times in a row. Check that every node has wordlore "
                        f"{__version__} and enough memory, and that the nodes can connect to one another. "
                        f"Ray reports: {cause}"
                    ) from error
                _log.warning("A worker was lost. New workers are redoing its work, and the vectors won't change.")
                self.stop_workers()
        raise AssertionError

    def stop_workers(self) -> None:
        while self.workers:
            ray.kill(self.workers.pop())

    def partition_groups(self, group_count: int) -> list[range]:
        """Return each worker's possibly empty range of word groups, in proportion to its threads."""
        ends = np.rint(group_count * np.cumsum(self._threads) / sum(self._threads)).astype(int).tolist()
        return list(map(range, [0, *ends], ends))

    def call_all(
        self, method: str, *common: Any, per_worker: Sequence[Any] = (), on_progress: FractionCallback | None = None
    ) -> list[Any]:
        """Call `method` on all workers, with the `common` arguments and then an item of `per_worker`."""
        calls = [
            getattr(worker, method).remote(*common, *per_worker[index : index + 1])
            for index, worker in enumerate(self.workers)
        ]
        return self.wait_for_results(calls, on_progress)

    def wait_for_results(
        self, calls: list[Any], on_progress: FractionCallback | None = None, timeout: float = math.inf
    ) -> list[Any]:
        """Return the results of `calls`. The first failure is raised early, since other workers may be blocked."""
        pending, deadline = calls, time.monotonic() + timeout
        while pending:
            done, pending = ray.wait(pending, timeout=_POLL_INTERVAL)
            ray.get(done)
            if not done and on_progress is not None:
                on_progress(min(self.call_all("get_progress")))
            if time.monotonic() > deadline:
                raise WordloreError(
                    f"The workers didn't start within {timeout} seconds. If other jobs hold some of the cluster's "
                    f"CPUs, request fewer per node with {Param('threads')}."
                )
        return list(ray.get(calls))

    def launch_workers(self) -> None:
        """Start the workers without waiting for them, so that the driver can read meanwhile."""
        runtime = self._run.runtime
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
        if not nodes:
            raise WordloreError("The Ray cluster has no node with a CPU. Add one with `ray start --address`.")
        self._threads = [int(min(node["Resources"]["CPU"], runtime.threads or math.inf)) for node in nodes]
        if runtime.cluster == PRIVATE:
            # Two workers, so that a trial on one machine exercises the ring as a real cluster does.
            self._threads = [len(half) for half in np.array_split(range(self._threads[0]), 2) if len(half)]
            nodes *= len(self._threads)
            runtime = replace(runtime, temp_dir=self._run.budget.spill.directory.absolute())
        workers_by_host = Counter(node["NodeManagerHostname"] for node in nodes)
        self._starting = []
        for node, threads in zip(nodes, self._threads, strict=True):
            strategy = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            actor_class = ray.remote(
                num_cpus=threads, max_concurrency=MAX_CONCURRENT_CALLS, scheduling_strategy=strategy
            )(Worker)
            self.workers.append(worker := actor_class.remote())
            host_worker_count = workers_by_host[node["NodeManagerHostname"]]
            self._starting.append(
                worker.start_threads.remote(
                    __version__, replace(runtime, threads=threads), host_worker_count, get_name_style()
                )
            )
        _log.info("Ray workers: %d, with %d threads in all.", len(self.workers), sum(self._threads))
