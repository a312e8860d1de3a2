"""A CSR array whose values can't be modified. Importing this module imports SciPy."""

from typing import Any

from scipy.sparse import csr_array

from wordlore.types import Matrix


class ReadOnlyCsrArray(csr_array):  # type: ignore[misc]
    """A CSR array over read-only buffers. Slices, copies and the results of arithmetic are plain `csr_array`s.

    SciPy sorts the indices in place before reductions such as `max`, which would fail on read-only buffers. This class
    sorts a copy instead.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # SciPy builds each result by calling the class of the operand.
        return csr_array(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return csr_array, ((self.data, self.indices, self.indptr), self.shape)

    @classmethod
    def wrap_matrix(cls, matrix: Matrix) -> Matrix:
        """Return a read-only view of the CSR array `matrix`, which itself stays writable."""
        view = object.__new__(cls)
        view._share_buffers(matrix)
        return view

    def sort_indices(self) -> None:
        if not self.has_sorted_indices:
            self._share_buffers(self.sorted_indices())

    def sum_duplicates(self) -> None:
        if not self.has_canonical_format:
            canonical = self.copy()
            canonical.sum_duplicates()
            self._share_buffers(canonical)

    def _share_buffers(self, matrix: Matrix) -> None:
        buffers = {name: getattr(matrix, name).view() for name in ("data", "indices", "indptr")}
        for buffer in buffers.values():
            buffer.setflags(write=False)
        self.__dict__ = vars(matrix) | buffers
