"""A hash table from pairs of ids to consecutive indices, for use in kernels."""

import numpy as np

from wordlore._runtime.jit import I64, I64Out, kernel, kernel_helper, u64
from wordlore.types import Array


@kernel_helper
def pack_pair(first: int, second: int) -> int:
    return np.int64(first) << 32 | np.int64(second)  # type: ignore[return-value]


@kernel_helper
def mix_hash(key: int) -> int:
    """Return a 32-bit hash that depends on all bits of `key`."""
    return np.int64(((u64(key) ^ (u64(key) >> u64(29))) * u64(0x9E3779B97F4A7C15)) >> u64(32))  # type: ignore[return-value]


@kernel_helper
def _find_slot(table: I64, key: int) -> int:
    mask = len(table) - 2
    slot = mix_hash(key) & mask
    while table[u64(slot)] != key and table[u64(slot)] >= 0:
        slot = (slot + 2) & mask
    return slot


@kernel_helper
def lookup_pair(table: I64, key: int) -> int:
    """Return the index of `key` in the keys that `table` was built from, or -1."""
    return table[u64(_find_slot(table, key) + 1)]  # type: ignore[no-any-return]


@kernel
def _insert_keys(keys: I64, table: I64Out) -> None:
    for index, key in enumerate(keys):
        slot = _find_slot(table, key)
        table[slot], table[slot + 1] = key, index


def build_pair_table(keys: Array) -> Array:
    """Return a table of the distinct `keys`. A slot is a key and its index, or -1 twice if it is empty."""
    table = np.full(8 << len(keys).bit_length(), -1, np.int64)
    _insert_keys(keys, table)
    return table
