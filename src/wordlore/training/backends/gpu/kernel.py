"""The CPU kernel's update as one Triton kernel, which shuffles, samples and trains all blocks of a stratum.

Many programs share a block without locks. Updates are atomic additions, so none is lost, but one may be computed from a
stale row. `launches` limits the cells in flight so that this is rare.
"""

# Triton reads a kernel's annotations as its own types, and its decorator has none.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

import triton
import triton.language as tl

from wordlore.training import grid, parameters, sampling, schedule
from wordlore.training.backends.gpu import launches

# A kernel can access only constexpr globals.
_ROW, _COLUMN = tl.constexpr(grid.ROW), tl.constexpr(grid.COLUMN)
_CHUNK, _CHUNK_SIZE = tl.constexpr(grid.CHUNK), tl.constexpr(grid.CHUNK_SIZE)
_BIAS, _ACCUMULATOR = tl.constexpr(parameters.BIAS), tl.constexpr(parameters.ACCUMULATOR)
_GOLDEN_RATIO_STEP, _PROBABILITY_SCALE = (
    tl.constexpr(sampling.GOLDEN_RATIO_STEP),
    tl.constexpr(sampling.PROBABILITY_SCALE),
)
_NEGATIVE_MAX_TARGET, _NEGATIVE_CUTOFF = (
    tl.constexpr(schedule.NEGATIVE_MAX_TARGET),
    tl.constexpr(schedule.NEGATIVE_CUTOFF),
)
_NEGATIVE_SLOPE, _BLOCK_FIELDS = tl.constexpr(schedule.NEGATIVE_SLOPE), tl.constexpr(launches.BLOCK_FIELDS)
_DECAY_PERIOD = tl.constexpr(schedule.DECAY_PERIOD)


@triton.jit
def _load_rows(memory, ids, live, hyperparameters, STRIDE: tl.constexpr, SPAN: tl.constexpr):
    """Return the vector, bias, accumulator and step size of each of the rows `ids`.

    Atomic additions are performed in the L2 cache. `.cg` reads from there, bypassing the incoherent L1 cache.
    """
    rows, row_state = memory
    rate, _, _, epsilon, damping = hyperparameters
    lanes, starts = tl.arange(0, SPAN)[None, :], ids.to(tl.int64) * STRIDE
    vectors = tl.load(rows + starts + lanes, live & (lanes < STRIDE), 0.0, cache_modifier=".cg")
    biases = tl.load(row_state + 2 * ids + _BIAS, live, 0.0, cache_modifier=".cg")
    accumulators = tl.load(row_state + 2 * ids + _ACCUMULATOR, live, 1.0, cache_modifier=".cg")
    return vectors, biases, accumulators, rate * tl.rsqrt(epsilon + damping * accumulators)


@triton.jit
def _compute_error(word, context, target, weight, squares):
    """Return the weighted error and the loss of the cells between two results of `_load_rows`."""
    error = tl.sum(word[0] * context[0], 1, keep_dims=True) + (word[1] + context[1] - target)
    weighted_error = weight * error / tl.maximum(1.0, weight * tl.maximum(word[3], context[3]) * squares)
    return weighted_error, weight * error * error


@triton.jit
def _compute_negative_error(word, context, expected, weight, squares):
    rarity = tl.maximum(0.0, tl.minimum(1.0, (_NEGATIVE_CUTOFF - expected) * _NEGATIVE_SLOPE))
    return _compute_error(word, context, tl.minimum(expected, _NEGATIVE_MAX_TARGET), weight * rarity, squares)


@triton.jit
def _update_row(
    memory, ids, live, row, weight, positive, negative, hyperparameters, STRIDE: tl.constexpr, SPAN: tl.constexpr
):
    """Update a row for its observed cell and its negative sample, each a weighted error and the other row.

    The additions are relaxed and their results unused, so a program does not wait for them.
    """
    rows, row_state = memory
    vector, _, accumulators, step = row
    _, bias_rate, decay, _, _ = hyperparameters
    lanes = tl.arange(0, SPAN)[None, :]
    delta = -step * (positive[0] * positive[1][0] + negative[0] * negative[1][0])
    delta -= tl.minimum(1.0, step * decay * weight) * vector
    squared = positive[0] * positive[0] + negative[0] * negative[0]
    bias_delta = -bias_rate * (positive[0] + negative[0]) * tl.rsqrt(accumulators + squared)
    tl.atomic_add(rows + ids.to(tl.int64) * STRIDE + lanes, delta, live & (lanes < STRIDE), sem="relaxed")
    tl.atomic_add(row_state + 2 * ids + _BIAS, bias_delta, live, sem="relaxed")
    tl.atomic_add(row_state + 2 * ids + _ACCUMULATOR, squared, live, sem="relaxed")


@triton.jit
def _select_cells(chunk, ranks, selected_ranks, first_word, first_context):
    """Return the word, the context and the code of the sampled cells whose rank is in `selected_ranks`."""
    cell = tl.sum(tl.where(ranks == selected_ranks, chunk, 0), 1, keep_dims=True)
    i, j = (cell >> 16) & 0xFFFF, cell >> 32
    return (first_word + i).to(tl.int32), (first_context + j).to(tl.int32), (cell & 0xFFFF).to(tl.int32)


@triton.jit
def _load_field(pointers):
    """Load unsigned 16-bit integers, which PyTorch stores as signed ones."""
    return tl.load(pointers, eviction_policy="evict_first").to(tl.int64) & 0xFFFF


# Triton would otherwise compile anew for a value of 1, and for a multiple of 16.
@triton.jit(do_not_specialize=["rows_per_group", "stratum", "epoch", "chunk_stride"])
def train_stratum(
    cells,
    blocks,
    rows,
    row_state,
    visit_rates,
    loss_table,
    log_factors,
    totals,
    rows_per_group,
    stratum,
    epoch,
    chunk_stride,
    rate,
    bias_rate,
    decay,
    epsilon,
    damping,
    ZERO_WEIGHT: tl.constexpr,
    STRIDE: tl.constexpr,
    SPAN: tl.constexpr,
    PAIRS: tl.constexpr,
):
    """Train one stratum. The launch grid is (programs of the largest block, K).

    A row has STRIDE floats, and SPAN is the next power of two. A block's programs visit its chunks with a step of
    `chunk_stride`. A program samples the cells of a chunk, and trains them PAIRS pairs at a time. The loss and the
    number of updates are added to `totals`.
    """
    iteration, group, size = tl.program_id(0).to(tl.int64), tl.program_id(1).to(tl.int64), tl.num_programs(1)
    block = blocks + (stratum * size + group) * _BLOCK_FIELDS
    start, length, programs = tl.load(block), tl.load(block + 1), tl.load(block + 2)
    partner, phase = tl.load(block + 3), tl.load(block + 4)
    if iteration >= programs:
        return
    chunks = length // _CHUNK_SIZE
    first_word, first_context = group * rows_per_group, (size + partner) * rows_per_group
    memory = rows, row_state
    losses, updates = tl.full((PAIRS, 1), 0, tl.float64), tl.full((), 0, tl.int64)

    # The interpreter can't take a run-time bound in `range` under NumPy 2.4, so both loops use `while`.
    while iteration < chunks:
        chunk_index, lanes = iteration * chunk_stride % chunks, tl.arange(0, _CHUNK)[None, :]
        pointers = cells + start + chunk_index * _CHUNK_SIZE + lanes
        codes = _load_field(pointers)
        chunk, visit_rate = (
            codes | _load_field(pointers + _ROW) << 16 | _load_field(pointers + _COLUMN) << 32,
            tl.load(visit_rates + codes),
        )
        is_sampled = (
            ((chunk_index * _CHUNK + lanes) * _GOLDEN_RATIO_STEP + phase + epoch * visit_rate)
            & (_PROBABILITY_SCALE - 1)
        ) < visit_rate
        ranks = tl.where(is_sampled, tl.cumsum(is_sampled.to(tl.int32), 1), 0)
        chunk_decay = tl.where((chunk_index + phase + epoch) % _DECAY_PERIOD == 0, _DECAY_PERIOD * decay, 0.0)
        hyperparameters = rate, bias_rate, chunk_decay, epsilon, damping
        sampled_count, done, is_second_pass = tl.max(ranks), 0, 0
        while done < sampled_count:
            selected_ranks = done + 1 + 2 * tl.arange(0, PAIRS)[:, None]
            i0, j0, code0 = _select_cells(chunk, ranks, selected_ranks, first_word, first_context)
            i1, j1, code1 = _select_cells(chunk, ranks, selected_ranks + 1, first_word, first_context)
            # Where two cells share a row, the second is trained in a second pass.
            shared = (selected_ranks < sampled_count) & ((i0 == i1) | (j0 == j1))
            live0, live1 = (
                selected_ranks <= sampled_count * (1 - is_second_pass),
                (selected_ranks < sampled_count) & (shared.to(tl.int32) == is_second_pass),
            )
            w0, c0 = (
                _load_rows(memory, i0, live0, hyperparameters, STRIDE, SPAN),
                _load_rows(memory, j0, live0, hyperparameters, STRIDE, SPAN),
            )
            w1, c1 = (
                _load_rows(memory, i1, live1, hyperparameters, STRIDE, SPAN),
                _load_rows(memory, j1, live1, hyperparameters, STRIDE, SPAN),
            )
            weight0, weight1 = (
                tl.load(loss_table + 2 * code0 + 1, live0, 0.0),
                tl.load(loss_table + 2 * code1 + 1, live1, 0.0),
            )
            squares0 = tl.sum(w0[0] * w0[0] + c0[0] * c0[0], 1, keep_dims=True)
            squares1 = tl.sum(w1[0] * w1[0] + c1[0] * c1[0], 1, keep_dims=True)
            error0, loss0 = _compute_error(w0, c0, tl.load(loss_table + 2 * code0), weight0, squares0)
            error1, loss1 = _compute_error(w1, c1, tl.load(loss_table + 2 * code1), weight1, squares1)
            losses += (loss0 + loss1).to(tl.float64)
            error01, error10 = tl.full((PAIRS, 1), 0, tl.float32), tl.full((PAIRS, 1), 0, tl.float32)
            if ZERO_WEIGHT > 0:
                negative_weight, squares = tl.where(live0 & live1, ZERO_WEIGHT, 0.0), squares0 + squares1
                # Words and contexts have the same factors.
                expected01 = tl.load(log_factors + i0) + tl.load(log_factors + j1 - size * rows_per_group)
                expected10 = tl.load(log_factors + i1) + tl.load(log_factors + j0 - size * rows_per_group)
                error01, loss0 = _compute_negative_error(w0, c1, expected01, negative_weight * weight0, squares)
                error10, loss1 = _compute_negative_error(w1, c0, expected10, negative_weight * weight1, squares)
                losses += (loss0 + loss1).to(tl.float64)
            _update_row(memory, i0, live0, w0, weight0, (error0, c0), (error01, c1), hyperparameters, STRIDE, SPAN)
            _update_row(memory, i1, live1, w1, weight1, (error1, c1), (error10, c0), hyperparameters, STRIDE, SPAN)
            _update_row(memory, j0, live0, c0, weight0, (error0, w0), (error10, w1), hyperparameters, STRIDE, SPAN)
            _update_row(memory, j1, live1, c1, weight1, (error1, w1), (error01, w0), hyperparameters, STRIDE, SPAN)
            is_second_pass = (1 - is_second_pass) * tl.max(shared.to(tl.int32))
            done += (1 - is_second_pass) * 2 * PAIRS
        updates += sampled_count
        iteration += programs

    tl.atomic_add(totals, tl.sum(losses), sem="relaxed")
    tl.atomic_add(totals + 1, updates.to(tl.float64), sem="relaxed")
