"""One worker: the tokens, the training cells of some consecutive word groups, and their parameters."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import ray

from wordlore._io.storage import SpillPolicy
from wordlore._runtime.budget import MemoryBudget
from wordlore._runtime.context import start_run
from wordlore._runtime.progress import Progress
from wordlore._version import __version__
from wordlore.config import RuntimeOptions
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import WordloreError
from wordlore.naming import NameStyle, use_name_style
from wordlore.training.backends.cluster.ring import RingAddress, RingLink
from wordlore.training.backends.cpu.engine import Group, train_blocks
from wordlore.training.cooccurrence.segments import Segment
from wordlore.training.cooccurrence.stripes import CountRows
from wordlore.training.cooccurrence.tokens import EncodedCorpus
from wordlore.training.executor import create_stripe_converter
from wordlore.training.grid import Stripe
from wordlore.training.memory import plan_memory
from wordlore.training.models import Fit
from wordlore.training.parameters import allocate_aligned
from wordlore.training.schedule import Schedule
from wordlore.types import Array

# One long call, and the driver's polling of its progress.
MAX_CONCURRENT_CALLS = 2


def _copy_group(group: Group) -> Group:
    """Return a writable, aligned copy of `group`. Arrays from Ray are read-only and may be unaligned."""
    rows = allocate_aligned(group[0].shape)
    rows[:] = group[0]
    return rows, group[1].copy()


class Worker:
    """A Ray actor. The driver calls its methods in the order of their definition."""

    def __init__(self) -> None:
        self._progress = 0.0
        self._segments: list[Segment] = []
        self._run_stack, self._fit_stack = ExitStack(), ExitStack()

    def start_threads(
        self, version: str, runtime: RuntimeOptions, host_worker_count: int, name_style: NameStyle
    ) -> None:
        """Check the version, and start the threads. `host_worker_count` workers share this host's memory."""
        self._run_stack.enter_context(use_name_style(name_style))
        host = socket.gethostname()
        if version != __version__:
            raise WordloreError(f"{host} has wordlore {__version__}. Install {version} on every node.")
        try:
            runtime = replace(runtime, memory=runtime.memory or MemoryBudget(None, 1, None).limit // host_worker_count)
            self._run = self._run_stack.enter_context(start_run(runtime, self._record_progress, None))
        except WordloreError as error:
            raise WordloreError(f"On {host}: {error}", parameter=error.parameter) from None

    def _record_progress(self, progress: Progress) -> None:
        self._progress = progress.done / (progress.total or 1)

    def get_progress(self) -> float:
        return self._progress

    def set_vocabulary(self, words: list[str], counts: Array) -> None:
        self._vocabulary = Vocabulary(words, counts)
        self._token_store = self._run_stack.enter_context(self._run.create_store())

    def add_segments(self, segments: Sequence[Segment]) -> None:
        # Without a copy, the arrays would stay pinned in Ray's object store.
        for segment in segments:
            self._segments.append(segment._replace(codes=self._token_store.put(segment.codes[:].copy())))

    def listen(self) -> RingAddress:
        self._ring = RingLink(ray.util.get_node_ip_address())
        return self._ring.address

    def connect(self, target: RingAddress) -> None:
        self._ring.connect(target)

    def start_fit(self, fit: Fit, partitions: Sequence[range], worker_index: int) -> None:
        self._progress = 0
        self._stripes: dict[int, Stripe] = {}
        self._words: list[Group] = []
        self._contexts: list[Group] = []
        self._fit_stack.close()
        # A worker holds one fit at a time, so each has all the memory that the tokens leave.
        budget = copy(self._run.budget)
        budget.spill = SpillPolicy(budget.spill.available_bytes, budget.spill.directory)
        self._fit_run = run = replace(self._run, budget=budget)
        plan_memory(run.budget, self._vocabulary, [fit.spec], [fit])
        group_count, groups = partitions[-1].stop, partitions[worker_index]
        self._schedule, self._groups = Schedule(fit, group_count, self._vocabulary.counts), groups
        # With two batches on every worker, one is transferred while the other is trained.
        self._batch_size = max(1, min(len(partition) for partition in partitions if partition) // 2)
        self._convert_stripe = create_stripe_converter(
            fit, self._vocabulary, groups, self._fit_stack.enter_context(run.create_store()), run
        )

    def count_stripes(self) -> int:
        """Count this worker's stripes from the tokens, and return their number of nonzero entries."""
        if not self._groups:
            self._progress = 1
            return 0
        tokens = EncodedCorpus(self._segments, self._vocabulary)
        return sum(tokens.map_stripes(self._schedule.fit.spec, self.add_counts, self._fit_run, "", self._groups))

    def add_counts(self, rows: CountRows, index: int) -> int:
        """Store stripe `index` as training cells, and return its number of nonzero entries."""
        self._stripes[index] = stripe = self._convert_stripe(rows, index)
        return stripe.matrix_entry_count

    def load(self, roles: tuple[Sequence[Group], Sequence[Group]]) -> None:
        """Set the word and context groups. Between epochs, a worker's context groups have its word groups' indices."""
        self._words, self._contexts = (list(map(_copy_group, groups)) for groups in roles)

    def run_epoch(self, epoch: int) -> Array:
        """Train each batch of context groups with this worker's word groups, and send it on. Return the blocks' totals.

        Context groups are indexed in order of arrival, starting with the resident ones. Word group g is paired with
        index g + s in stratum s. The last to arrive are the initially resident groups.
        """
        schedule, groups, batch_size = self._schedule, self._groups, self._batch_size
        group_count, totals = schedule.size, np.zeros((schedule.size, len(groups), 2))
        if not groups:
            self._progress = 1
            return totals
        incoming = chain(self._contexts, self._ring.receive(group_count, like=self._contexts[0]))
        contexts: dict[int, Group] = {}
        stripes = [self._stripes[group] for group in groups]
        self._contexts = []
        for start in range(0, group_count + len(groups), batch_size):
            self._progress = start / (group_count + len(groups))
            contexts.update(enumerate(islice(incoming, batch_size), start))
            arrived = {index: contexts[index] for index in contexts if index >= start}
            totals += train_blocks(schedule, epoch, groups, stripes, self._words, arrived, self._run.pool)
            if start < group_count:
                self._ring.send([contexts.pop(index) for index in range(start, min(start + batch_size, group_count))])
        self._contexts = list(contexts.values())
        self._ring.finish_sending()
        return totals

    def get_parameters(self) -> tuple[list[Group], list[Group]]:
        return self._words, self._contexts
