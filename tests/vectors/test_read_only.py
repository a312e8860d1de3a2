"""No array that `Vectors` returns can make its cached norms stale."""

import copy
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors

VALUES = np.array([[3, 4], [1, 0]], np.float32)
COPIERS = {
    "original": lambda vectors: vectors,
    "deepcopy": copy.deepcopy,
    "pickle": lambda v: pickle.loads(pickle.dumps(v)),
}


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("copy_vectors", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("part_count", [1, 2])
@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_matrices_reject_writes(layout, part_count, copy_vectors):
    vectors = copy_vectors(Vectors("ab", {str(index): layout(VALUES) for index in range(part_count)}))
    for matrix in (vectors.vectors, vectors.parts["0"].matrix):
        # The second index is not a stored entry of the sparse layout.
        for index in ((0, 0), (1, 1)):
            with pytest.raises(ValueError, match="read-only"):
                matrix[index] = 7
        with pytest.raises(ValueError, match="read-only"):
            matrix *= 2
    assert vectors.similarity("a", "b") == pytest.approx(0.6)


@pytest.mark.parametrize("name", ["norms", "inverse_norms", "nonzero_mask", "rows_by_frequency"])
def test_cached_arrays_reject_writes(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(Vectors("ab", VALUES), name)[0] = 0


@pytest.mark.parametrize("mmap", [False, True])
def test_loaded_matrix_rejects_writes(tmp_path, mmap):
    Vectors("ab", VALUES).save(tmp_path / "v.lore")
    with pytest.raises(ValueError, match="read-only"):
        wordlore.load(tmp_path / "v.lore", mmap=mmap).vectors[0] = 0


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_copies_are_writable_and_independent(layout):
    vectors = Vectors("ab", layout(VALUES))
    for matrix in (vectors["a"], vectors[["a", "b"]], vectors.rows([0]), vectors.vectors.copy()):
        matrix *= 0
    assert vectors.similarity("a", "b") == pytest.approx(0.6)


def test_argument_stays_writable():
    matrix = VALUES.copy()
    Vectors("ab", matrix)
    assert matrix.flags.writeable


@pytest.mark.parametrize(
    "reduce_matrix",
    [lambda m: m.max(), lambda m: abs(m).sum(), lambda m: m.count_nonzero(), lambda m: m.sorted_indices().sum()],
)
def test_scipy_reduces_matrix_with_unsorted_duplicate_entries(reduce_matrix):
    matrix = Part(csr_array((np.array([1, -2, 3], np.float32), [1, 0, 1], [0, 3]), shape=(1, 2))).matrix
    assert reduce_matrix(matrix) == reduce_matrix(csr_array([[-2, 4]]))
    assert not matrix.data.flags.writeable
