"""SIMD vectors of floats for kernels. LLVM maps them to AVX-512, AVX2 or NEON registers.

When LLVM vectorizes a loop over a row automatically, it adds aliasing checks and a scalar remainder loop, which cost
more than a short row does. Rows are instead read in vectors of `VECTOR_LANES` floats, and a quad is a vector of four.
Both types support + - * /, min and max.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from wordlore._runtime.jit import build_element_pointer, llvm_intrinsic

# With 16 lanes, the 16 registers of AVX2 cannot hold the accumulators of a step.
VECTOR_LANES = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
_INDEX = ir.IntType(32)


class _Floats(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        super().__init__(f"floats{count}")
        self.count = count


_LANES, _QUAD = _Floats(VECTOR_LANES), _Floats(4)
_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_LANES)
register_model(_Floats)(
    lambda manager, value_type: models.PrimitiveModel(
        manager, value_type, ir.VectorType(ir.FloatType(), value_type.count)
    )
)


def _define_operator(operation: Any, generate: Any) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _Floats) and a == b else None)
    lower_builtin(operation, _Floats, _Floats)(lambda context, builder, signature, pair: generate(builder, *pair))


# `contract` lets a product and a sum become one fused instruction.
_define_operator(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define_operator(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define_operator(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define_operator(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _emit_shuffle(builder: Any, a: Any, b: Any, indices: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INDEX, len(indices)), list(indices)))


@llvm_intrinsic
def advance_lane(_: Any, lane: Any) -> Any:
    """Return `lane + VECTOR_LANES`, hidden from LLVM, which would otherwise unroll the loop and spill registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(64)
        following = builder.add(arguments[0], integer(VECTOR_LANES))
        return builder.asm(ir.FunctionType(integer, [integer]), "", "=r,0", [following], False)

    return types.int64(types.int64), generate


@llvm_intrinsic
def load_vector(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(build_element_pointer(context, builder, signature, arguments, _VECTOR), align=4)

    return _LANES(array, types.int64), generate


@llvm_intrinsic
def store_floats(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Store a vector or a quad at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], build_element_pointer(context, builder, signature, arguments, arguments[2].type), align=4
        )

    return types.void(array, types.int64, values), generate


@llvm_intrinsic
def load_quad(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            build_element_pointer(context, builder, signature, arguments, context.get_value_type(_QUAD)), align=4
        )

    return _QUAD(array, types.int64), generate


def _get_pair_pointers(builder: Any, addresses: Any) -> list[Any]:
    pair_pointer = ir.VectorType(ir.FloatType(), 2).as_pointer()
    return [builder.inttoptr(builder.extract_value(addresses, index), pair_pointer) for index in range(4)]


@llvm_intrinsic
def gather_pairs(_: Any, addresses: Any) -> Any:
    """Load two floats from each of four `addresses`. Return a quad of the first floats and a quad of the second."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = [builder.load(pointer, align=4) for pointer in _get_pair_pointers(builder, arguments[0])]
        low, high = (_emit_shuffle(builder, left, right, range(4)) for left, right in (pairs[:2], pairs[2:]))
        quads = [_emit_shuffle(builder, low, high, range(field, 8, 2)) for field in range(2)]
        return context.make_tuple(builder, signature.return_type, quads)

    return types.UniTuple(_QUAD, 2)(types.UniTuple(types.int64, 4)), generate


@llvm_intrinsic
def scatter_pairs(_: Any, addresses: Any, first: Any, second: Any) -> Any:
    """The inverse of `gather_pairs`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for index, pointer in enumerate(_get_pair_pointers(builder, arguments[0])):
            builder.store(_emit_shuffle(builder, arguments[1], arguments[2], [index, 4 + index]), pointer, align=4)

    return types.void(types.UniTuple(types.int64, 4), _QUAD, _QUAD), generate


@llvm_intrinsic
def make_quad(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = ir.Constant(context.get_value_type(_QUAD), ir.Undefined)
        for index, value in enumerate(arguments):
            result = builder.insert_element(result, value, _INDEX(index))
        return result

    return _QUAD(*[types.float32] * 4), generate


@llvm_intrinsic
def fill_quad(_: Any, value: Any) -> Any:
    """Return a quad with `value` in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(context.get_value_type(_QUAD), ir.Undefined), *arguments, _INDEX(0))
        return _emit_shuffle(builder, first, first, [0] * 4)

    return _QUAD(types.float32), generate


@llvm_intrinsic
def unpack_quad(_: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_element(arguments[0], _INDEX(index)) for index in range(4)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(types.float32, 4)(_QUAD), generate


@llvm_intrinsic
def broadcast_quad(_: Any, quad: Any) -> Any:
    """Return four vectors, each with one element of `quad` in all of its lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [_emit_shuffle(builder, arguments[0], arguments[0], [index] * VECTOR_LANES) for index in range(4)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(_LANES, 4)(_QUAD), generate


def make_shuffle(*indices: int) -> Any:
    """Return an intrinsic that builds a quad from the elements of another at `indices`."""

    def shuffle_quad(_: Any, quad: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _emit_shuffle(builder, arguments[0], arguments[0], indices)

        return _QUAD(_QUAD), generate

    return llvm_intrinsic(shuffle_quad)


@llvm_intrinsic
def sqrt_quad(_: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, "llvm.sqrt.v4f32"), arguments)

    return _QUAD(_QUAD), generate


@llvm_intrinsic
def sum_lanes(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the horizontal sums of four vectors as a quad. The order of the additions is fixed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def add_shuffled(a: Any, b: Any, low: Any, high: Any) -> Any:
            return builder.fadd(_emit_shuffle(builder, a, b, low), _emit_shuffle(builder, a, b, high))

        eights = [
            add_shuffled(value, value, range(8), range(8, 16)) if VECTOR_LANES == 16 else value for value in arguments
        ]
        low, high = (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)
        fours = [add_shuffled(a, b, low, high) for a, b in (eights[::2], eights[1::2])]
        twos = add_shuffled(fours[0], fours[1], (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15))
        return add_shuffled(twos, twos, (0, 1, 4, 5), (2, 3, 6, 7))

    return _QUAD(*[_LANES] * 4), generate
