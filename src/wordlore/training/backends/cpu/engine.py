"""The threads that train blocks on the CPU."""

import time
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wordlore._runtime.parallel import Pool
from wordlore.training.backends.cpu.kernel import BLOCK, SAMPLED_SIZE, SCRATCH_SIZE, claim_block, train_queue
from wordlore.training.grid import Stripe
from wordlore.training.parameters import CONTEXT, WORD, Parameters, allocate_aligned, pad_dim
from wordlore.training.schedule import EpochTotals, FractionCallback, Schedule
from wordlore.types import Array

# The rows of a group, and their biases and accumulators.
Group = tuple[Array, Array]
# A thread returns from the kernel, to report progress and check for Ctrl-C, after this much block length times stride.
_WORK_PER_CALL = 1 << 32
# Context groups are trained in bands of at least this many, whose rows stay in the last-level cache.
_MIN_BAND_SIZE = 4
# The seconds that a thread sleeps when its block can't start yet.
_POLL_INTERVAL = 1e-4


def _get_addresses(arrays: Iterable[object]) -> Array:
    """Return the address of each of `arrays`, or 0 for one that is on disk."""
    return np.array([array.ctypes.data if isinstance(array, np.ndarray) else 0 for array in arrays], np.int64)


def _build_queue(
    schedule: Schedule, epoch: int, groups: range, context_keys: range, band_size: int
) -> tuple[Array, Array]:
    """Return the blocks in a valid training order, without addresses, and the context group of each."""
    fit, paired_keys = schedule.fit, np.arange(schedule.size)[:, None] + np.arange(len(groups))
    strata, word_indices = np.nonzero((paired_keys >= context_keys.start) & (paired_keys < context_keys.stop))
    order = np.argsort((strata + word_indices) // band_size, kind="stable")
    strata, word_indices = strata[order], word_indices[order]
    blocks, partners = np.zeros(len(word_indices), BLOCK), schedule.get_partner(groups.start + word_indices, strata)
    blocks["group"], blocks["next_group"], blocks["stratum"] = word_indices, (word_indices + 1) % len(groups), strata
    blocks["phase"] = schedule.phases[groups.start + word_indices, partners]
    rate_fraction = schedule.get_rate_fraction(epoch, strata)
    blocks["rate"], blocks["bias_rate"] = fit.learning_rate * rate_fraction, rate_fraction
    for name in ("decay", "epsilon", "damping", "zero_weight"):
        blocks[name] = getattr(fit, name)
    blocks["dim"], blocks["stride"], blocks["decay_phase"] = fit.dim, pad_dim(fit.dim), blocks["phase"] + epoch
    blocks["loss_table"] = schedule.loss_table.ctypes.data
    blocks["regularized"] = bool(fit.decay or fit.zero_weight)
    return blocks, partners


def train_blocks(
    schedule: Schedule,
    epoch: int,
    groups: range,
    stripes: Sequence[Stripe],
    words: Sequence[Group],
    contexts: Mapping[int, Group],
    pool: Pool,
    on_progress: FractionCallback = lambda _: None,
) -> Array:
    """Train the blocks between `contexts` and the word `groups`. Return the totals by stratum and word group.

    The keys of `contexts` are consecutive, and the n-th of `groups` is paired with key n + s in stratum s. A block
    starts after the two preceding blocks that share its groups, so the result is independent of threads and of the
    queue's order.
    """
    context_keys, threads = range(min(contexts), max(contexts) + 1), min(pool.threads, len(groups))
    blocks, partners = _build_queue(schedule, epoch, groups, context_keys, max(_MIN_BAND_SIZE, 2 * threads))
    word_indices, strata, bounds = blocks["group"], blocks["stratum"], np.array([stripe.bounds for stripe in stripes])
    starts = _get_addresses([stripe.cells for stripe in stripes])[word_indices]
    blocks["cells"] = np.where(starts, starts + np.uint16().itemsize * bounds[word_indices, partners], 0)
    blocks["length"] = bounds[word_indices, partners + 1] - bounds[word_indices, partners]
    for role, arrays, indices, ids in (
        ("word", words, word_indices, groups.start + word_indices),
        ("context", [contexts[key] for key in context_keys], word_indices + strata - context_keys.start, partners),
    ):
        blocks[f"{role}s"], blocks[f"{role}_state"] = (
            _get_addresses(field)[indices] for field in zip(*arrays, strict=True)
        )
        blocks[f"{role}_log_factors"] = _get_addresses(schedule.log_factors)[ids]

    next_block, strata_done = np.zeros(1, np.int64), np.maximum(context_keys.start - np.arange(len(groups)), 0)
    budget = _WORK_PER_CALL // pad_dim(schedule.fit.dim)
    sampling = schedule.sampling
    sampling_arguments = epoch, sampling.full_rate_code, sampling.code_range, sampling.slope

    # The kernel has only the addresses of these arrays, and a thread may still be in it after another has failed.
    def run_thread(thread: int, _keep_alive: object = (schedule, words, contexts)) -> None:
        block_index, next_report = claim_block(next_block), 0
        buffers = np.zeros(SAMPLED_SIZE, np.int64), allocate_aligned((SCRATCH_SIZE,))
        while block_index < len(blocks):
            pool.raise_if_stopped()
            if thread == 0 and block_index >= next_report:
                on_progress(block_index / len(blocks))
                next_report = block_index + len(groups)
            if not blocks["cells"][block_index]:
                cells = stripes[word_indices[block_index]].get_block(partners[block_index])
                blocks["cells"][block_index] = cells.ctypes.data
            previous_index = block_index
            block_index = train_queue(
                blocks, block_index, next_block, strata_done, budget, *buffers, *sampling_arguments
            )
            if block_index == previous_index:
                time.sleep(_POLL_INTERVAL)

    on_progress(0)
    pool.run(run_thread, threads)
    totals = np.zeros((schedule.size, len(groups), 2))
    totals[strata, word_indices] = np.column_stack([blocks["loss"], blocks["updates"]])
    return totals


def sum_totals(totals: Array) -> EpochTotals:
    loss, updates = totals.reshape(-1, 2).sum(axis=0)
    return EpochTotals(float(loss), int(updates))


class CpuEngine:
    def __init__(self, schedule: Schedule, stripes: Sequence[Stripe], pool: Pool) -> None:
        self._schedule, self._stripes, self._pool = schedule, stripes, pool

    def load(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def get_parameters(self) -> Parameters:
        return self._parameters

    def run_epoch(self, epoch: int, on_progress: FractionCallback) -> EpochTotals:
        size, (rows, bias_and_accumulator) = self._schedule.size, self._parameters
        words, contexts = (list(zip(rows[role], bias_and_accumulator[role], strict=True)) for role in (WORD, CONTEXT))
        groups = range(size), self._stripes, words, dict(enumerate(contexts * 2))
        return sum_totals(train_blocks(self._schedule, epoch, *groups, self._pool, on_progress))
