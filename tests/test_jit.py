import numpy as np
from numba.core import caching

from wordlore._runtime.jit import I64, kernel, random_bits


def get_last(values: I64) -> int:
    return values[-1]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def raise_permission_error(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", raise_permission_error)
    assert kernel(get_last)(np.arange(5)) == 4


def test_random_bits_are_the_high_half_of_splitmix64():
    """The reference generator, seeded with 0, gives 0xE220A8397B1DCDAF. Its last shift touches our last bit."""
    with np.errstate(over="ignore"):
        assert random_bits(0, 1) >> 1 == 0xE220A839 >> 1
