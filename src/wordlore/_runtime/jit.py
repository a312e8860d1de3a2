"""Numba kernels as annotated functions. They are compiled on import and cached, and they release the GIL."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, cast, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from numpy.typing import NDArray

# Contiguous arrays of one dimension. A kernel may write only to those whose type ends in Out.
type U8 = Annotated[NDArray[Any], types.Array(types.uint8, 1, "C", readonly=True)]
type U16 = Annotated[NDArray[Any], types.Array(types.uint16, 1, "C", readonly=True)]
type I32 = Annotated[NDArray[Any], types.Array(types.int32, 1, "C", readonly=True)]
type U32 = Annotated[NDArray[Any], types.Array(types.uint32, 1, "C", readonly=True)]
type I64 = Annotated[NDArray[Any], types.Array(types.int64, 1, "C", readonly=True)]
type F32 = Annotated[NDArray[Any], types.Array(types.float32, 1, "C", readonly=True)]
type U8Out = Annotated[NDArray[Any], types.uint8[::1]]
type U16Out = Annotated[NDArray[Any], types.uint16[::1]]
type I32Out = Annotated[NDArray[Any], types.int32[::1]]
type I64Out = Annotated[NDArray[Any], types.int64[::1]]
type F32Out = Annotated[NDArray[Any], types.float32[::1]]
type F64Out = Annotated[NDArray[Any], types.float64[::1]]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# Numba checks each signed index for being negative. In inner loops, u64(index) avoids that check.
u64: Any = np.uint64


@cache
def _log_compilation() -> None:
    logging.getLogger(__name__).info("Compiling the kernels for this processor. This happens once.")


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _log_compilation()

    def on_end(self, _: object) -> None:
        pass


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that loads without importing Numba's compiler and scipy.linalg, which take a quarter of a second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` eagerly for its annotated types, on the main thread, where Ctrl-C can interrupt it."""
    hints = get_type_hints(function, include_extras=True)
    del hints["return"]
    signature = tuple(_SCALARS.get(hint) or hint.__value__.__metadata__[0] for hint in hints.values())
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # Raised when neither the package's directory nor the user's cache can be written to. Each run then compiles.
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    with event.install_listener("numba:compile", _CompilationListener()):
        compiled.compile(signature)
    compiled.disable_compile()
    return cast(Function, compiled)


def kernel_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` an inlined helper for kernels. It remains callable from Python."""
    options = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.extending.register_jitable(**options)(function))


def llvm_intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    """Register `define` as a Numba intrinsic, which generates LLVM code."""
    return cast(Callable[..., Any], intrinsic(define))


def build_element_pointer(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """Emit a pointer to an element, in an intrinsic whose first arguments are an array or a pointer, and an index."""
    array_type, data = signature.args[0], arguments[0]
    if isinstance(array_type, types.Array):
        data = context.make_array(array_type)(context, builder, data).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointee.as_pointer())


@llvm_intrinsic
def make_pointer(_: Any, address: Any, dtype: Any) -> Any:
    """Cast `address` to a pointer, which is indexed without checks. The caller keeps the memory alive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(dtype.dtype)(types.int64, dtype), generate


@llvm_intrinsic
def fetch_and_add(_: Any, counters: Any, index: Any) -> Any:
    """Atomically increment `counters[index]` with acquire-release ordering, and return its previous value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        int64 = ir.IntType(64)
        return builder.atomic_rmw(
            "add", build_element_pointer(context, builder, signature, arguments, int64), int64(1), "acq_rel"
        )

    return types.int64(counters, types.int64), generate


@llvm_intrinsic
def load_acquire(_: Any, counters: Any, index: Any) -> Any:
    """Atomically load `counters[index]` with acquire ordering."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            build_element_pointer(context, builder, signature, arguments, ir.IntType(64)), "acquire", 8
        )

    return types.int64(counters, types.int64), generate


@llvm_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Prefetch the cache line of `array[index]`. `index` may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, int32 = build_element_pointer(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, int32(0), int32(3), int32(1)])

    return types.void(array, types.int64), generate


@kernel_helper
def random_bits(key: int, position: int) -> int:
    """Return 32 random bits as a pure function of `key` and `position`: SplitMix64 without its last shift."""
    state = u64(key) + u64(position) * u64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> u64(27))) * u64(0x94D049BB133111EB)
    return np.int64(state >> u64(32))  # type: ignore[return-value]


def random_key(*names: object) -> int:
    """Return the key for `random_bits` that `names` identify, such as a purpose, a seed and an index."""
    import xxhash

    return xxhash.xxh3_64_intdigest(" ".join(map(str, names)).encode()) >> 1
