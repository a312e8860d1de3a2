"""The `Executor` protocol, which counts a fit's matrix and creates its engine, and its local implementation."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from wordlore._io.storage import ArrayStore
from wordlore._runtime.context import RunContext
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.backends.cpu.engine import CpuEngine
from wordlore.training.checkpoint import Checkpoint
from wordlore.training.cooccurrence.counts import Counts
from wordlore.training.cooccurrence.stripes import CountRows
from wordlore.training.cooccurrence.tokens import EncodedCorpus
from wordlore.training.grid import Stripe, StripeBuilder
from wordlore.training.models import Fit
from wordlore.training.schedule import Engine, Schedule


class Executor(Protocol):
    def open_engine(
        self, source: EncodedCorpus | Counts, schedule: Schedule, stage: str
    ) -> AbstractContextManager[tuple[Engine, int]]:
        """Count the matrix of `schedule.fit`, and yield an engine and the number of nonzero entries."""


def create_stripe_converter(
    fit: Fit, vocabulary: Vocabulary, groups: range, store: ArrayStore, run: RunContext
) -> Callable[[CountRows, int], Stripe]:
    """Return a function that converts the counts of one of `groups` to training cells in `store`."""
    build_stripe = StripeBuilder(fit, vocabulary)

    def convert_stripe(rows: CountRows, index: int) -> Stripe:
        stripe = build_stripe(rows, index)
        # The first stripes hold the most frequent words, so the rest are somewhat smaller than this one.
        if index == groups[:4][-1]:
            run.budget.spill.require_disk_space(1.5 * len(stripe.cells) * (groups.stop - index), "The training cells")
        return stripe._replace(cells=store.put(stripe.cells[:]))

    return convert_stripe


class LocalExecutor:
    def __init__(self, run: RunContext, checkpoint: Checkpoint) -> None:
        self._run, self._checkpoint = run, checkpoint

    @contextmanager
    def open_engine(
        self, source: EncodedCorpus | Counts, schedule: Schedule, stage: str
    ) -> Iterator[tuple[Engine, int]]:
        fit, run = schedule.fit, self._run
        with run.create_store() as store:
            if (stripes := self._checkpoint.load_stripes(fit.name, schedule.size)) is None:
                convert_stripe = create_stripe_converter(fit, source.vocabulary, range(schedule.size), store, run)
                stripes = list(source.map_stripes(fit.spec, convert_stripe, run, stage))
                self._checkpoint.save_stripes(fit.name, stripes)
            yield self._create_engine(schedule, stripes), sum(stripe.matrix_entry_count for stripe in stripes)

    def _create_engine(self, schedule: Schedule, stripes: list[Stripe]) -> Engine:
        if self._run.runtime.device == "cpu":
            return CpuEngine(schedule, stripes, self._run.pool)
        from wordlore.training.backends.gpu.engine import GpuEngine

        return GpuEngine(schedule, stripes)
