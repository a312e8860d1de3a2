"""The CPU update: one kernel that claims blocks from a shared queue, and trains their cells two at a time.

With the weighted error e = weight * error, and a row's accumulator G, a step is

    w -= rate / sqrt(epsilon + damping * G) * (e * c + decay * weight * w);  G += e^2;  b -= e / sqrt(G).

Decay is applied in one chunk of every `DECAY_PERIOD`, at that many times its strength, which saves a third of the
multiplications in the others. Both rates decay to 0 during a fit. A weighted error that would move the dot product past
its target is clipped, so no count and no rate makes a row diverge.

Two cells (w0, c0) and (w1, c1) load four rows into registers. The crossed pairs (w0, c1) and (w1, c0) need no
additional memory traffic, so they are the negative samples of a fit that has them. Each loop over the rows has variants
that omit the negative samples and the decay.

A step has three phases: dot products, scalar arithmetic, and row updates. Two consecutive steps that share no row go
through each phase together, which hides the latency of the scalar arithmetic and does not change the result.
"""

from typing import Annotated, Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from wordlore._runtime.jit import (
    F32Out,
    I64Out,
    fetch_and_add,
    kernel,
    kernel_helper,
    load_acquire,
    make_pointer,
    prefetch,
    u64,
)
from wordlore.training.backends.cpu.sample_mask import compute_sample_mask, count_set_bits, find_lowest_set_bit
from wordlore.training.backends.cpu.simd import (
    advance_lane,
    broadcast_quad,
    fill_quad,
    gather_pairs,
    load_quad,
    load_vector,
    make_quad,
    make_shuffle,
    scatter_pairs,
    sqrt_quad,
    store_floats,
    sum_lanes,
    unpack_quad,
)
from wordlore.training.grid import CHUNK, CHUNK_SIZE, COLUMN, ROW
from wordlore.training.schedule import DECAY_PERIOD, NEGATIVE_CUTOFF, NEGATIVE_MAX_TARGET, NEGATIVE_SLOPE

BLOCK = np.dtype(
    [(name, np.int64) for name in ("group", "next_group", "stratum", "phase", "length", "regularized")]
    + [(name, np.int64) for name in ("dim", "stride", "decay_phase")]
    # Addresses. That of the cells is 0 while they are on disk.
    + [(name, np.int64) for name in ("cells", "loss_table", "words", "word_state", "word_log_factors")]
    + [(name, np.int64) for name in ("contexts", "context_state", "context_log_factors")]
    + [(name, np.float32) for name in ("rate", "bias_rate", "decay", "epsilon", "damping", "zero_weight")]
    # Filled in by the kernel.
    + [("loss", np.float64), ("updates", np.int64)],
    align=True,
)
type Blocks = Annotated[NDArray[Any], numba.from_dtype(BLOCK)[::1]]

# Sampled cells are listed in batches of about `_BATCH`, and `_LIST_UNROLL` list entries are written unconditionally.
_BATCH = 512
_LIST_UNROLL = 16
# The prefetch distance for rows, in floats, and its limits in steps. The distance for cells is in chunks.
_PREFETCH_FLOATS, _MIN_PREFETCH_STEPS, _MAX_PREFETCH_STEPS = 1024, 2, 4
_PREFETCH_CHUNKS = 48
# The list of sampled cells, with space for the entries that are written or prefetched beyond its end.
SAMPLED_SIZE = 2 * (_BATCH + CHUNK) + max(_LIST_UNROLL, 2 * _MAX_PREFETCH_STEPS + 4)
# The phases of a step pass on up to three quads.
_STEP_SCRATCH = 12
SCRATCH_SIZE = 2 * _STEP_SCRATCH
# How often a thread polls whether its block may start, before it returns to Python.
_MAX_SPINS = 50_000
_FLOAT_BYTES = 4

# A quad has a value for each row (w0, w1, c0, c1), or for each cell (w0 c0, w1 c1, w0 c1, w1 c0). On row values, these
# shuffles select each cell's word and context. On cell values, they select each row's observed cell and negative
# sample.
_select_first, _select_second = make_shuffle(0, 1, 0, 1), make_shuffle(2, 3, 3, 2)
_swap_pair, _select_upper_half = make_shuffle(1, 0, 1, 0), make_shuffle(2, 3, 2, 3)
# The indices of the four rows in their groups.
type RowIds = tuple[Any, Any, Any, Any]


class _Constants(NamedTuple):
    """Fields of a block as values. The compiler would reload a record's fields after each store to a row."""

    cells: int
    loss_table: int
    words: int
    word_state: int
    word_log_factors: int
    contexts: int
    context_state: int
    context_log_factors: int
    dim: int
    stride: int
    decay_phase: int
    rate: float
    bias_rate: float
    decay: float
    epsilon: float
    damping: float
    zero_weight: float


@kernel_helper
def _copy_constants(block: Any) -> _Constants:
    return _Constants(
        block.cells,
        block.loss_table,
        block.words,
        block.word_state,
        block.word_log_factors,
        block.contexts,
        block.context_state,
        block.context_log_factors,
        block.dim,
        block.stride,
        block.decay_phase,
        block.rate,
        block.bias_rate,
        block.decay,
        block.epsilon,
        block.damping,
        block.zero_weight,
    )


@kernel_helper
def _list_sampled_cells(
    block: Any, start: int, epoch: int, rate_line: tuple[int, int, int], sampled: Any
) -> tuple[int, int, int]:
    """Write the offsets of the next sampled cells to `sampled`, in pairs. An odd cell is paired with itself.

    Return the offset of the next chunk, the length of the list, and the number of distinct cells in it.
    """
    cells, length, size, repeated = make_pointer(block.cells, np.uint16), block.length, 0, 0
    while start < length and size < _BATCH:
        mask = compute_sample_mask(cells, start, start // CHUNK_SIZE, block.phase, epoch, rate_line)
        index, size = size, size + count_set_bits(mask)
        while index < size:
            # A fixed trip count makes the branch predictable. The surplus entries are overwritten.
            for offset in range(_LIST_UNROLL):
                sampled[u64(index + offset)] = start + find_lowest_set_bit(mask)
                mask &= mask - 1
            index += _LIST_UNROLL
        start += CHUNK_SIZE
        # The pairing affects only negative samples and decay.
        if block.regularized or start == length or size >= _BATCH:
            sampled[u64(size)] = sampled[u64(max(size - 1, 0))]
            repeated += size & 1
            size += size & 1
    # Prefetching reads these entries, so they must be valid offsets.
    for index in range(size, size + 2 * _MAX_PREFETCH_STEPS + 4):
        sampled[u64(index)] = 0
    return start, size, size - repeated


@kernel_helper
def _get_row_ids(cells: Any, first: int, second: int) -> RowIds:
    i0, i1, j0, j1 = cells[first + ROW], cells[second + ROW], cells[first + COLUMN], cells[second + COLUMN]
    return np.int64(i0), np.int64(i1), np.int64(j0), np.int64(j1)


@kernel_helper
def _get_addresses(words: int, contexts: int, ids: RowIds, float_count: int) -> tuple[int, int, int, int]:
    """Return the addresses of the four rows in the tables at `words` and `contexts`, of `float_count` columns."""
    size = _FLOAT_BYTES * float_count
    return words + size * ids[0], words + size * ids[1], contexts + size * ids[2], contexts + size * ids[3]


@kernel_helper
def _get_rows(words: int, contexts: int, ids: RowIds, float_count: int) -> tuple[Any, Any, Any, Any]:
    w0, w1, c0, c1 = _get_addresses(words, contexts, ids, float_count)
    return (
        make_pointer(w0, np.float32),
        make_pointer(w1, np.float32),
        make_pointer(c0, np.float32),
        make_pointer(c1, np.float32),
    )


@kernel_helper
def _has_shared_row(left: RowIds, right: RowIds) -> Any:
    words = (left[0] == right[0]) | (left[0] == right[1]) | (left[1] == right[0]) | (left[1] == right[1])
    return words | (left[2] == right[2]) | (left[2] == right[3]) | (left[3] == right[2]) | (left[3] == right[3])


@kernel_helper
def _compute_products(block: Any, ids: RowIds, prefetch_ids: RowIds, regularized: bool, out: Any) -> None:
    """Write a quad of the cells' dot products to `out`, and then a quad of their rows' summed squared norms."""
    w0, w1, c0, c1 = _get_rows(block.words, block.contexts, ids, block.stride)
    next_word, _, next_context, _ = _get_rows(block.words, block.contexts, prefetch_ids, block.stride)
    # |w|^2 + |c|^2 is |w + c|^2 - 2 w.c, which takes half the multiplications.
    p00 = p11 = p01 = p10 = s0 = s1 = broadcast_quad(fill_quad(0))[0]
    lane = 0
    while lane < block.dim:
        prefetch(next_word, lane)
        prefetch(next_context, lane)
        x0, x1, y0, y1 = load_vector(w0, lane), load_vector(w1, lane), load_vector(c0, lane), load_vector(c1, lane)
        p00, p11 = p00 + x0 * y0, p11 + x1 * y1
        if regularized:
            p01, p10 = p01 + x0 * y1, p10 + x1 * y0
        s0, s1 = s0 + (x0 + y0) * (x0 + y0), s1 + (x1 + y1) * (x1 + y1)
        lane = advance_lane(lane)
    if regularized:
        products = sum_lanes(p00, p11, p01, p10)
        squares = _select_first(sum_lanes(s0, s1, s0, s1) - fill_quad(2) * products)
        squares = squares + make_quad(0, 0, 1, 1) * _swap_pair(squares)
    else:
        products = sum_lanes(p00, p11, s0, s1)
        squares = _select_upper_half(products) - fill_quad(2) * products
    store_floats(out, 0, products)
    store_floats(out, 4, squares)


@kernel_helper
def _compute_coefficients(
    block: Any, ids: RowIds, codes: tuple[Any, Any], is_pair: bool, regularized: bool, scratch: Any
) -> Any:
    """Update the biases and accumulators, and return the cells' losses as a quad.

    `scratch` holds the result of `_compute_products`. It receives three quads: each row's coefficient for its observed
    cell, its coefficient for its negative sample, and the factor by which decay would scale it.
    """
    products, squares = load_quad(scratch, 0), load_quad(scratch, 4)
    state_addresses = _get_addresses(block.word_state, block.context_state, ids, 2)
    biases, accumulators = gather_pairs(state_addresses)
    steps = fill_quad(block.rate) / sqrt_quad(fill_quad(block.epsilon) + fill_quad(block.damping) * accumulators)
    loss_addresses = _get_addresses(block.loss_table, block.loss_table, (codes[0], codes[1], codes[0], codes[1]), 2)
    targets, row_weights = gather_pairs(loss_addresses)
    weights = make_quad(1, 1, 0, 0) * row_weights
    if regularized:
        w0, w1, c0, c1 = _get_rows(block.word_log_factors, block.context_log_factors, ids, 1)
        log_factors, zero_weight = make_quad(w0[0], w1[0], c0[0], c1[0]), block.zero_weight * is_pair
        expected = _select_first(log_factors) + _select_second(log_factors)
        rarity = max(
            fill_quad(0), min(fill_quad(1), (fill_quad(NEGATIVE_CUTOFF) - expected) * fill_quad(NEGATIVE_SLOPE))
        )
        targets = make_quad(1, 1, 0, 0) * targets + make_quad(0, 0, 1, 1) * min(
            expected, fill_quad(NEGATIVE_MAX_TARGET)
        )
        weights = weights + make_quad(0, 0, zero_weight, zero_weight) * row_weights * rarity

    errors = products + (_select_first(biases) + _select_second(biases) - targets)
    weighted_errors = (
        weights * errors / max(fill_quad(1), weights * max(_select_first(steps), _select_second(steps)) * squares)
    )
    positive = _select_first(weighted_errors)
    store_floats(scratch, 0, steps * positive)
    total, accumulators = positive, accumulators + positive * positive
    if regularized:
        negative = _select_second(weighted_errors)
        total, accumulators = total + negative, accumulators + negative * negative
        store_floats(scratch, 4, steps * negative)
        store_floats(
            scratch, 8, max(fill_quad(0), fill_quad(1) - steps * fill_quad(DECAY_PERIOD * block.decay) * row_weights)
        )
    scatter_pairs(state_addresses, biases - fill_quad(block.bias_rate) * total / sqrt_quad(accumulators), accumulators)
    return weights * errors * errors * make_quad(1, is_pair, 1, 1)


@kernel_helper
def _update_rows(
    block: Any, ids: RowIds, prefetch_ids: RowIds, regularized: bool, decays: bool, coefficients: Any
) -> None:
    w0, w1, c0, c1 = _get_rows(block.words, block.contexts, ids, block.stride)
    _, next_word, _, next_context = _get_rows(block.words, block.contexts, prefetch_ids, block.stride)
    m0, m1, m2, m3 = broadcast_quad(load_quad(coefficients, 0))
    z0, z1, z2, z3 = broadcast_quad(load_quad(coefficients, 4))
    k0, k1, k2, k3 = broadcast_quad(load_quad(coefficients, 8))
    lane = 0
    while lane < block.dim:
        prefetch(next_word, lane)
        prefetch(next_context, lane)
        x0, x1, y0, y1 = load_vector(w0, lane), load_vector(w1, lane), load_vector(c0, lane), load_vector(c1, lane)
        a0, a1, b0, b1 = (k0 * x0, k1 * x1, k2 * y0, k3 * y1) if decays else (x0, x1, y0, y1)
        a0, a1, b0, b1 = a0 - m0 * y0, a1 - m1 * y1, b0 - m2 * x0, b1 - m3 * x1
        if regularized:
            a0, a1, b0, b1 = a0 - z0 * y1, a1 - z1 * y0, b0 - z2 * x1, b1 - z3 * x0
        store_floats(w0, lane, a0)
        store_floats(w1, lane, a1)
        store_floats(c0, lane, b0)
        store_floats(c1, lane, b1)
        lane = advance_lane(lane)


@kernel_helper
def _get_step_scratch(scratch: int, offset: int) -> Any:
    """Return the scratch floats of the step that starts `offset` cells into its batch."""
    return make_pointer(np.int64(scratch) + offset * (_STEP_SCRATCH * _FLOAT_BYTES // 2), np.float32)


@kernel_helper
def _train_sampled_cells(block: Any, sampled: Any, size: int, regularized: bool, scratch: int) -> float:
    """Train the first `size` entries of `sampled`, and return their loss. `scratch` is an address."""
    cells, losses, start = make_pointer(block.cells, np.uint16), fill_quad(0), 0
    distance = 2 * min(max(_PREFETCH_FLOATS // block.stride, _MIN_PREFETCH_STEPS), _MAX_PREFETCH_STEPS)
    while start < size:
        first, second = sampled[u64(start)], sampled[u64(start + 1)]
        for field in (0, ROW, COLUMN):
            prefetch(cells, first + field + _PREFETCH_CHUNKS * CHUNK_SIZE)
        ids = _get_row_ids(cells, first, second)
        third, fourth = sampled[u64(start + 2)], sampled[u64(start + 3)]
        next_ids = _get_row_ids(cells, third, fourth)
        # The cells of a pair that share a row take separate steps. The second stays in the list.
        is_split = ((ids[0] == ids[1]) | (ids[2] == ids[3])) & (first != second)
        is_next_split = ((next_ids[0] == next_ids[1]) | (next_ids[2] == next_ids[3])) & (third != fourth)
        stop = start + 4
        if is_split | is_next_split | _has_shared_row(ids, next_ids) | (stop > size):
            stop = start + 2
            sampled[u64(start + 1)] = first if is_split else second

        for index in range(start, stop, 2):
            out = _get_step_scratch(scratch, index - start)
            ids = _get_row_ids(cells, sampled[u64(index)], sampled[u64(index + 1)])
            prefetch_ids = _get_row_ids(cells, sampled[u64(index + distance)], sampled[u64(index + distance + 1)])
            _compute_products(block, ids, prefetch_ids, regularized, out)
        for index in range(start, stop, 2):
            out = _get_step_scratch(scratch, index - start)
            left, right = sampled[u64(index)], sampled[u64(index + 1)]
            ids, codes = _get_row_ids(cells, left, right), (np.int64(cells[left]), np.int64(cells[right]))
            losses = losses + _compute_coefficients(block, ids, codes, left != right, regularized, out)
        for index in range(start, stop, 2):
            out = _get_step_scratch(scratch, index - start)
            ids = _get_row_ids(cells, sampled[u64(index)], sampled[u64(index + 1)])
            prefetch_ids = _get_row_ids(cells, sampled[u64(index + distance)], sampled[u64(index + distance + 1)])
            if (
                regularized
                and (u64(sampled[u64(index)]) // u64(CHUNK_SIZE) + u64(block.decay_phase)) % u64(DECAY_PERIOD) == 0
            ):
                _update_rows(block, ids, prefetch_ids, True, True, out)
            else:
                _update_rows(block, ids, prefetch_ids, regularized, False, out)

        if is_split:
            sampled[u64(start)] = sampled[u64(start + 1)] = second
        else:
            start = stop
    loss0, loss1, loss2, loss3 = unpack_quad(losses)
    return loss0 + loss1 + loss2 + loss3  # type: ignore[no-any-return]


@kernel
def claim_block(next_block: I64Out) -> int:
    """Atomically increment the shared counter `next_block`, and return the index of the claimed block."""
    return fetch_and_add(next_block, 0)  # type: ignore[no-any-return]


@kernel
def train_queue(
    blocks: Blocks,
    block_index: int,
    next_block: I64Out,
    strata_done: I64Out,
    budget: int,
    sampled: I64Out,
    scratch: F32Out,
    epoch: int,
    full_rate_code: int,
    code_range: int,
    slope: int,
) -> int:
    """Train the block at `block_index`, and then further unclaimed blocks until their lengths exceed `budget`.

    Return the index of the block that this thread has claimed and not trained. The call returns early if that block is
    on disk, or if its dependencies are unfinished after `_MAX_SPINS` polls.
    """
    while block_index < len(blocks) and budget > 0 and blocks[block_index].cells:
        block, spins = blocks[block_index], 0
        while min(load_acquire(strata_done, block.group), load_acquire(strata_done, block.next_group)) < block.stratum:
            spins += 1
            if spins > _MAX_SPINS:
                return block_index
        start, constants, scratch_address = 0, _copy_constants(block), scratch.ctypes.data
        while start < block.length:
            start, size, updates = _list_sampled_cells(
                block, start, epoch, (full_rate_code, code_range, slope), sampled
            )
            # A constant argument makes the compiler emit a specialized loop.
            if block.regularized:
                block.loss += _train_sampled_cells(constants, sampled, size, True, scratch_address)
            else:
                block.loss += _train_sampled_cells(constants, sampled, size, False, scratch_address)
            block.updates += updates
        fetch_and_add(strata_done, block.group)
        budget -= block.length + 1
        block_index = fetch_and_add(next_block, 0)
    return block_index
