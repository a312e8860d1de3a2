"""The driver of a run on a cluster. It reads the input, and the workers count and train."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import ray

from wordlore._runtime.context import RunContext
from wordlore._runtime.progress import Progress
from wordlore.training.backends.cluster.connection import connect_to_cluster
from wordlore.training.backends.cluster.group import WorkerGroup
from wordlore.training.backends.cpu.engine import sum_totals
from wordlore.training.cooccurrence.counts import Counts
from wordlore.training.cooccurrence.stripes import compute_grid_size
from wordlore.training.cooccurrence.tokens import EncodedCorpus
from wordlore.training.parameters import CONTEXT, WORD, Parameters
from wordlore.training.schedule import Engine, EpochTotals, FractionCallback, Schedule

_SEGMENTS_PER_MESSAGE = 8
# The driver fetches the parameters at intervals that add about 2% to the run time, at this transfer speed.
_FETCH_BYTES_PER_SECOND = 200e6
_WORK_PER_FETCH = 50


class ClusterExecutor:
    """Each worker gets all tokens and counts the rows of its own word groups, so workers exchange no counts."""

    def __init__(self, run: RunContext) -> None:
        assert run.runtime.cluster is not None
        run.exit_stack.enter_context(connect_to_cluster(run.runtime.cluster, run.pool.threads))
        self._run, self._group = run, WorkerGroup(run)
        run.exit_stack.callback(self._group.stop_workers)
        self._group.launch_workers()

    @contextmanager
    def open_engine(
        self, source: EncodedCorpus | Counts, schedule: Schedule, stage: str
    ) -> Iterator[tuple[Engine, int]]:
        group = self._group
        if not group.history:
            group.run_and_record_step(partial(self._send_corpus, source))
        history_length = len(group.history)
        cell_count = group.run_and_record_step(partial(self._count_matrix, source, schedule, stage))
        yield ClusterEngine(group, schedule.size), cell_count
        del group.history[history_length:]

    def _send_corpus(self, source: EncodedCorpus | Counts) -> None:
        self._group.call_all("set_vocabulary", ray.put(source.vocabulary.words), ray.put(source.vocabulary.counts))
        self._connect_ring(compute_grid_size(source.vocabulary))
        segments = source.segments if isinstance(source, EncodedCorpus) else ()
        for start in range(0, len(segments), _SEGMENTS_PER_MESSAGE):
            self._group.call_all("add_segments", ray.put(segments[start : start + _SEGMENTS_PER_MESSAGE]))

    def _connect_ring(self, group_count: int) -> None:
        """Connect each worker that has word groups to its predecessor, to which it sends its context groups."""
        group = self._group
        members = [
            worker
            for worker, partition in zip(group.workers, group.partition_groups(group_count), strict=True)
            if partition
        ]
        addresses = group.wait_for_results([worker.listen.remote() for worker in members])
        group.wait_for_results([worker.connect.remote(addresses[index - 1]) for index, worker in enumerate(members)])

    def _count_matrix(self, source: EncodedCorpus | Counts, schedule: Schedule, stage: str) -> int:
        group, run = self._group, self._run
        partitions = group.partition_groups(schedule.size)
        group.call_all("start_fit", schedule.fit, partitions, per_worker=range(len(partitions)))
        if isinstance(source, EncodedCorpus):
            cell_count = sum(
                group.call_all(
                    "count_stripes", on_progress=lambda fraction: run.progress(Progress(stage, 0.999 * fraction, 1))
                )
            )
            run.progress(Progress(stage, 1, 1))
            return int(cell_count)
        stripe_workers = [
            worker for worker, partition in zip(group.workers, partitions, strict=True) for _ in partition
        ]
        cell_counts = source.map_stripes(
            schedule.fit.spec,
            lambda rows, index: ray.get(stripe_workers[index].add_counts.remote(rows, index)),
            run,
            stage,
        )
        return int(sum(cell_counts))


class ClusterEngine:
    """Holds the parameters of a completed epoch. Replacement workers load them, and replay the later epochs."""

    def __init__(self, group: WorkerGroup, group_count: int) -> None:
        self._group, self._group_count, self._history_start = group, group_count, len(group.history)

    def load(self, parameters: Parameters) -> None:
        self._parameters = parameters
        del self._group.history[self._history_start :]
        self._group.run_step(self._send_parameters)
        self._reset_history()

    def run_epoch(self, epoch: int, on_progress: FractionCallback) -> EpochTotals:
        fetch_interval = _WORK_PER_FETCH * self._parameters.nbytes / _FETCH_BYTES_PER_SECOND
        if time.monotonic() - self._last_sync_time > fetch_interval:
            self.get_parameters()
        totals = self._group.run_step(partial(self._group.call_all, "run_epoch", epoch, on_progress=on_progress))
        self._group.history.append(partial(self._group.call_all, "run_epoch", epoch))
        return sum_totals(np.concatenate(totals, axis=1))

    def get_parameters(self) -> Parameters:
        if self._group.history[-1] != self._send_parameters:
            # Nothing is overwritten until all has arrived, since recovery from a failure needs the old values.
            fetched = self._group.run_step(partial(self._group.call_all, "get_parameters"))
            rows, bias_and_accumulator = self._parameters
            for role in (WORD, CONTEXT):
                for index, pair in enumerate(pair for roles in fetched for pair in roles[role]):
                    rows[role, index], bias_and_accumulator[role, index] = pair
            self._reset_history()
        return self._parameters

    def _reset_history(self) -> None:
        self._group.history[self._history_start :] = [self._send_parameters]
        self._last_sync_time = time.monotonic()

    def _send_parameters(self) -> None:
        rows, bias_and_accumulator = self._parameters
        worker_parameters = [
            [[(rows[role, group], bias_and_accumulator[role, group]) for group in groups] for role in (WORD, CONTEXT)]
            for groups in self._group.partition_groups(self._group_count)
        ]
        self._group.call_all("load", per_worker=worker_parameters)
