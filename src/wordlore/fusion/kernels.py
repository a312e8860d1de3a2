"""The product `left.T @ (right @ dense)` of two CSR matrices and a dense one, without storing `right @ dense`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordlore._runtime.jit import F32, I32, I64, F32Out, build_element_pointer, kernel, llvm_intrinsic, prefetch, u64
from wordlore.vectors import Array, Matrix

# The dense matrix is processed in strips whose rows are one cache line each, since they are accessed at random.
_STRIP_WIDTH = 16
_ROW_TYPE = ir.VectorType(ir.FloatType(), _STRIP_WIDTH)
_PREFETCH_DISTANCE = 24


def multiply_chain(left: Matrix, right: Matrix, dense: Array) -> Array:
    """Return `left.T @ (right @ dense)`."""
    result = np.empty((left.shape[1], dense.shape[1]), np.float32)
    source, target = _allocate_strip(len(dense)), _allocate_strip(len(result))
    matrices = (*_get_arrays(left), *_get_arrays(right))
    for start in range(0, dense.shape[1], _STRIP_WIDTH):
        column_count = min(_STRIP_WIDTH, dense.shape[1] - start)
        source[:, :column_count], target[:] = dense[:, start : start + column_count], 0
        _add_product(*matrices, source.ravel(), target.ravel())
        result[:, start : start + column_count] = target[:, :column_count]
    return result


def _allocate_strip(row_count: int) -> Array:
    """Return zeros whose rows are aligned to cache lines."""
    buffer = np.zeros((row_count + 1) * _STRIP_WIDTH, np.float32)
    start = -(buffer.ctypes.data // buffer.itemsize) % _STRIP_WIDTH
    return buffer[start : start + row_count * _STRIP_WIDTH].reshape(row_count, _STRIP_WIDTH)


def _get_arrays(matrix: Matrix) -> tuple[Array, Array, Array]:
    return np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32), matrix.data


@llvm_intrinsic
def _allocate_zero_row(_: Any) -> Any:
    """Return a pointer to a zeroed row on the stack, which LLVM keeps in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = cgutils.alloca_once_value(builder, _ROW_TYPE(None))
        return builder.bitcast(row, context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(), generate


@llvm_intrinsic
def _add_scaled_row(_: Any, target: Any, target_offset: Any, source: Any, source_offset: Any, factor: Any) -> Any:
    """Add `factor` times the row at `source[source_offset]` to that at `target[target_offset]`, with SIMD."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target_row = build_element_pointer(context, builder, signature, arguments, _ROW_TYPE)
        source_row = build_element_pointer(context, builder, types.void(*signature.args[2:]), arguments[2:], _ROW_TYPE)
        first_lane = builder.insert_element(_ROW_TYPE(None), arguments[4], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), _STRIP_WIDTH)(None))
        product = builder.fmul(factors, builder.load(source_row, align=4))
        builder.store(builder.fadd(builder.load(target_row, align=4), product), target_row, align=4)

    return types.void(target, types.int64, source, types.int64, types.float32), generate


@kernel
def _add_product(
    left_indptr: I64,
    left_indices: I32,
    left_values: F32,
    right_indptr: I64,
    right_indices: I32,
    right_values: F32,
    source: F32,
    target: F32Out,
) -> None:
    """Add `left.T @ (right @ source)` to `target`. Both strips are flat."""
    for row in range(len(left_indptr) - 1):
        if left_indptr[row] == left_indptr[row + 1]:
            continue
        total = _allocate_zero_row()
        for entry in range(right_indptr[row], right_indptr[row + 1]):
            prefetch(source, right_indices[u64(min(entry + _PREFETCH_DISTANCE, len(right_indices) - 1))] * _STRIP_WIDTH)
            _add_scaled_row(total, 0, source, right_indices[u64(entry)] * _STRIP_WIDTH, right_values[u64(entry)])
        for entry in range(left_indptr[row], left_indptr[row + 1]):
            prefetch(target, left_indices[u64(min(entry + _PREFETCH_DISTANCE, len(left_indices) - 1))] * _STRIP_WIDTH)
            _add_scaled_row(target, left_indices[u64(entry)] * _STRIP_WIDTH, total, 0, left_values[u64(entry)])
