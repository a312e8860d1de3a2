"""LLVM instructions for kernels that process bytes 8 or 64 at a time. None checks bounds, and all are little-endian."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from wordlore._runtime.jit import U8, build_element_pointer, kernel_helper, llvm_intrinsic

_INT64 = ir.IntType(64)


@llvm_intrinsic
def load_uint64(_: Any, data: Any, offset: Any) -> Any:
    """Return the 8 bytes that start at `data[offset]`, as one integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(build_element_pointer(context, builder, signature, arguments, _INT64), align=1)

    return types.uint64(data, types.int64), generate


@llvm_intrinsic
def store_uint64(_: Any, data: Any, offset: Any, value: Any) -> Any:
    """Write `value` to the 8 bytes that start at `data[offset]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], build_element_pointer(context, builder, signature, arguments, _INT64), align=1)

    return types.void(data, types.int64, types.uint64), generate


@llvm_intrinsic
def _match_range(_: Any, data: Any, offset: Any, low: Any, span: Any) -> Any:
    """Return a 64-bit mask whose bit i is set if `low <= data[offset + i] <= low + span`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = ir.VectorType(ir.IntType(8), 64)

        def broadcast(value: Any) -> Any:
            first_lane = builder.insert_element(vector_type(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), 64)(None))

        vector = builder.load(build_element_pointer(context, builder, signature, arguments, vector_type), align=1)
        matches = builder.icmp_unsigned("<=", builder.sub(vector, broadcast(arguments[2])), broadcast(arguments[3]))
        return builder.bitcast(matches, _INT64)

    return types.uint64(data, types.int64, types.uint8, types.uint8), generate


@kernel_helper
def match_bytes(data: U8, offset: int, low: int, high: int) -> Any:
    """Return a 64-bit mask whose bit i is set if `low <= data[offset + i] <= high`."""
    return _match_range(data, offset, np.uint8(low), np.uint8(high - low))


@kernel_helper
def match_byte(data: U8, offset: int, value: int) -> Any:
    """Return a 64-bit mask whose bit i is set if `data[offset + i] == value`."""
    return _match_range(data, offset, np.uint8(value), np.uint8(0))


@llvm_intrinsic
def count_set_bits(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@llvm_intrinsic
def count_trailing_zeros(_: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit of `mask`, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate
