"""The rule of `Sampling` for a whole chunk of cells at once, in vector instructions."""

from typing import Any

from llvmlite import ir
from numba import types

from wordlore._runtime.jit import build_element_pointer, llvm_intrinsic
from wordlore.training.grid import CHUNK
from wordlore.training.sampling import GOLDEN_RATIO_STEP, PROBABILITY_SCALE, PROBABILITY_SCALE_BITS

_INT32 = ir.IntType(32)
_INT32_VECTOR = ir.VectorType(_INT32, CHUNK)


@llvm_intrinsic
def compute_sample_mask(_: Any, cells: Any, start: Any, chunk: Any, phase: Any, epoch: Any, rate_line: Any) -> Any:
    """Return a bit for each sampled cell of the chunk at `start`.

    `rate_line` is the `full_rate_code`, `code_range` and `slope` of `Sampling`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def broadcast(value: Any) -> Any:
            """Broadcast `value` as 32 bits, which suffices because the rule is modulo a smaller power of two."""
            first = builder.insert_element(_INT32_VECTOR(None), builder.trunc(value, _INT32), _INT32(0))
            return builder.shuffle_vector(first, first, _INT32_VECTOR(None))

        def clip_values(values: Any, comparison: str, limits: Any) -> Any:
            return builder.select(builder.icmp_signed(comparison, values, limits), values, limits)

        chunk, phase, epoch = map(broadcast, arguments[2:5])
        full_rate_code, code_range, slope = (
            broadcast(builder.extract_value(arguments[5], index)) for index in range(3)
        )
        stored = build_element_pointer(context, builder, signature, arguments, ir.VectorType(ir.IntType(16), CHUNK))
        codes, zeros = builder.zext(builder.load(stored, align=2), _INT32_VECTOR), _INT32_VECTOR(None)
        steps = clip_values(clip_values(builder.sub(full_rate_code, codes), ">", zeros), "<", code_range)
        bits = builder.sub(_INT32_VECTOR([PROBABILITY_SCALE_BITS] * CHUNK), builder.mul(slope, steps))
        visit_rates = builder.fptosi(builder.bitcast(bits, ir.VectorType(ir.FloatType(), CHUNK)), _INT32_VECTOR)

        draws = builder.add(
            builder.mul(chunk, _INT32_VECTOR([CHUNK * GOLDEN_RATIO_STEP % PROBABILITY_SCALE] * CHUNK)), phase
        )
        draws = builder.add(
            draws, _INT32_VECTOR([index * GOLDEN_RATIO_STEP % PROBABILITY_SCALE for index in range(CHUNK)])
        )
        draws = builder.and_(
            builder.add(draws, builder.mul(epoch, visit_rates)), _INT32_VECTOR([PROBABILITY_SCALE - 1] * CHUNK)
        )
        is_sampled = builder.and_(builder.icmp_signed("<", draws, visit_rates), builder.icmp_signed(">", codes, zeros))
        return builder.bitcast(is_sampled, ir.IntType(CHUNK))

    return types.int64(cells, *[types.int64] * 4, types.UniTuple(types.int64, 3)), generate


@llvm_intrinsic
def find_lowest_set_bit(_: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit of `mask`."""
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.cttz(
        *arguments, ir.IntType(1)(0)
    )


@llvm_intrinsic
def count_set_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)
