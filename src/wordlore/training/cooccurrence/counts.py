"""`Counts`, a vocabulary with its named co-occurrence matrices, and its file format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial

import numpy as np

from wordlore._io import container
from wordlore._io.container import Container, NamedArray, pack_strings
from wordlore._io.files import StrPath
from wordlore._runtime.context import RunContext
from wordlore.config import TrainingOptions, get_declarations
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError
from wordlore.naming import Param
from wordlore.tokenizer import Tokenizer
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.cooccurrence.stripes import FIXED_POINT_ONE, CountRows, StoredRows, add_rows, compute_grid_size
from wordlore.types import Array
from wordlore.validation import validate_parameters
from wordlore.vectors import Matrix
from wordlore.vectors.algebra import make_csr, stack_rows

CONTAINER_TYPE = "counts"
# The stored keys of the fields of `MatrixSpec`.
_SPEC_KEYS = ("name", "window", "symmetric", "thinning")

# A matrix is the sum of one or more terms, each a list of stripes.
Term = Sequence[StoredRows]


class Counts:
    """Co-occurrence counts, as `count` and `load_counts` return them. Counts over one vocabulary can be added with `+`.

    Args:
        vocabulary: The words, their counts and their tokenizer.
        matrices: The stripes of each matrix, as a list of terms to be summed.
        options: The options that the text was read and counted with.
        corpus: The names of the corpus's files.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        matrices: Mapping[MatrixSpec, Sequence[Term]],
        options: TrainingOptions,
        corpus: Sequence[str],
    ) -> None:
        self.vocabulary, self.matrices, self.options, self.corpus = vocabulary, dict(matrices), options, list(corpus)

    def __repr__(self) -> str:
        return f"<Counts: {len(self.words):,} words; {', '.join(spec.name for spec in self.matrices)}>"

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows and columns of each matrix."""
        return self.vocabulary.words

    @property
    def word_counts(self) -> Array:
        """The number of occurrences of each word."""
        return self.vocabulary.counts

    @property
    def left(self) -> Matrix:
        """The CSR array whose entry (i, j) is the weighted count of word j to the left of word i."""
        return self.get_matrix("left")

    @property
    def right(self) -> Matrix:
        """The transpose of `left`."""
        return self.left.T.tocsr()

    @property
    def symmetric(self) -> Matrix:
        """The sum of `left` and `right`."""
        if any(spec.name == "symmetric" for spec in self.matrices):
            return self.get_matrix("symmetric")
        left = self.left
        return left + left.T

    @validate_parameters
    def get_matrix(self, name: str) -> Matrix:
        """Load one stored matrix.

        Args:
            name: The name of the matrix, such as "left" or "symmetric".

        Returns:
            A SciPy CSR array of float64.

        Raises:
            InvalidValueError: If these counts have no such matrix.
        """
        spec = next((spec for spec in self.matrices if spec.name == name), None)
        if spec is None:
            raise InvalidValueError(
                f"These counts hold {_format_matrices(self)}, and not {name}. "
                f"Count again with another {Param('model')}.",
                parameter="name",
            )
        word_count, stripe_count = len(self.words), compute_grid_size(self.vocabulary)
        stripes = [load_stripe(self, spec, index, stripe_count) for index in range(stripe_count)]
        matrix = stack_rows(
            [
                make_csr((rows.values / FIXED_POINT_ONE, rows.columns, rows.starts), (len(rows.starts) - 1, word_count))
                for rows in stripes
            ]
        )
        matrix = matrix[np.argsort(np.argsort(np.arange(word_count) % stripe_count, kind="stable"))]
        matrix.sort_indices()
        return matrix

    def __add__(self, other: "Counts") -> "Counts":
        """Add the counts of another corpus.

        Args:
            other: Counts with the same vocabulary and tokenizer.

        Returns:
            The sums of the matrices that both have.

        Raises:
            InvalidValueError: If the vocabularies or the tokenizers differ, or the counts have no matrix in common.
        """
        if not isinstance(other, Counts):
            return NotImplemented
        if self.words != other.words:
            raise InvalidValueError(
                "Counts can be added only over the same vocabulary. "
                f"Count each corpus with the same counts, vectors or vocab.txt as {Param('vocabulary')}.",
                parameter="vocabulary",
            )
        common_specs = [spec for spec in self.matrices if spec in other.matrices]
        if not common_specs:
            raise InvalidValueError(
                f"Counts of {_format_matrices(self)} can't be added to counts of {_format_matrices(other)}."
            )
        if self.vocabulary.tokenizer != other.vocabulary.tokenizer:
            left_options, right_options = self.options.to_record(), other.options.to_record()
            name = next(
                (name for name in get_declarations(Tokenizer) if left_options[name] != right_options[name]), "phrases"
            )
            raise InvalidValueError(f"These counts differ in {Param(name)}, so they can't be added.", parameter=name)
        return Counts(
            replace(self.vocabulary, counts=self.word_counts + other.word_counts),
            {spec: [*self.matrices[spec], *other.matrices[spec]] for spec in common_specs},
            self.options,
            self.corpus + other.corpus,
        )

    @validate_parameters
    def map_stripes[Result](
        self, spec: MatrixSpec, convert: Callable[[CountRows, int], Result], run: RunContext, stage: str
    ) -> Iterator[Result]:
        """Apply a function to each stripe of a matrix, in parallel.

        Args:
            spec: The matrix.
            convert: A function of a stripe's rows and its index.
            run: The threads, memory budget and progress callback to use.
            stage: The name of the stage in progress reports.

        Returns:
            The result of `convert` for each stripe, in order.
        """
        stripe_count = compute_grid_size(self.vocabulary)
        return run.map_stripes(
            lambda index: convert(load_stripe(self, spec, index, stripe_count), index), range(stripe_count), stage
        )

    @validate_parameters
    def save(self, path: StrPath) -> None:
        """Write the counts to a file, atomically.

        Args:
            path: The output file, which `load_counts` and `train` can read.

        Raises:
            WordloreError: If `path` can't be written.
        """
        stripe_count = compute_grid_size(self.vocabulary)
        matrices = {
            spec: map(partial(load_stripe, self, spec, stripe_count=stripe_count), range(stripe_count))
            for spec in self.matrices
        }
        write_counts(path, self.vocabulary, matrices, self.options, self.corpus)


def require_matrices(counts: Counts, specs: Iterable[MatrixSpec], model: str) -> None:
    """Raise `InvalidValueError` if `counts` lack any of `specs`, the matrices that `model` needs."""
    for spec in specs:
        if spec not in counts.matrices:
            raise InvalidValueError(
                f"The model {model} needs the matrix {_format_spec(spec)}, "
                f"and these counts hold {_format_matrices(counts)}. Count again with {Param('model', model)}.",
                parameter="model",
            )


def load_stripe(counts: Counts, spec: MatrixSpec, index: int, stripe_count: int) -> CountRows:
    """Return the rows `index`, `index + stripe_count` and so on of the matrix `spec`."""
    word_count = len(counts.words)
    runs = (run for term in counts.matrices[spec] for run in _restripe(term, index, stripe_count, word_count))
    return add_rows(runs, word_count)


def _format_matrices(counts: Counts) -> str:
    return ", ".join(map(_format_spec, counts.matrices))


def _format_spec(spec: MatrixSpec) -> str:
    return f"{spec.name} (window {spec.window})"


def _restripe(term: Term, index: int, stripe_count: int, word_count: int) -> Iterator[CountRows]:
    """Yield the terms of stripe `index` of `stripe_count`. `term` may have another number of stripes."""
    if len(term) == stripe_count:
        yield term[index].load()
        return
    row_ids = np.arange(index, word_count, stripe_count)
    for source_index in np.unique(row_ids % len(term)):
        yield (
            term[source_index]
            .load()
            .select_rows(np.where(row_ids % len(term) == source_index, row_ids // len(term), -1))
        )


def write_counts(
    path: StrPath,
    vocabulary: Vocabulary,
    matrices: Mapping[MatrixSpec, Iterable[CountRows]],
    options: TrainingOptions,
    corpus: Sequence[str],
) -> None:
    """Write the stripes of `matrices` one at a time, so that no matrix is entirely in memory."""
    cell_counts = {spec.name: 0 for spec in matrices}

    def iter_arrays() -> Iterator[NamedArray]:
        yield "words", pack_strings(vocabulary.words)
        yield "counts", vocabulary.counts
        for spec, stripes in matrices.items():
            for index, rows in enumerate(stripes):
                cell_counts[spec.name] += len(rows.columns)
                yield from ((f"{spec.name}/{index}/{name}", array) for name, array in rows._asdict().items())

    metadata = {
        "words": len(vocabulary),
        "tokens": vocabulary.token_count,
        "cells": cell_counts,
        "stripes": compute_grid_size(vocabulary),
    }
    specs = [dict(zip(_SPEC_KEYS, astuple(spec), strict=True)) for spec in matrices]
    record = {"corpus": corpus, "options": options.to_counts_record()}
    tokenizer = vocabulary.tokenizer and vocabulary.tokenizer.to_record()
    container.write_container(
        path, CONTAINER_TYPE, metadata | {"matrices": specs, "record": record, "tokenizer": tokenizer}, iter_arrays()
    )


@validate_parameters
def load_counts(path: StrPath) -> Counts:
    """Open a file of counts. The matrices stay on disk until they are used.

    Args:
        path: A file that `count` or `Counts.save` wrote.

    Returns:
        The counts.

    Raises:
        WordloreError: If the file is missing, corrupt, of a newer format, or holds something else.
    """
    stored = Container(path, CONTAINER_TYPE)

    def open_stripe(name: str, index: int) -> StoredRows:
        return StoredRows(*(stored.open_disk_array(f"{name}/{index}/{field}") for field in CountRows._fields))

    record = stored.metadata["record"]
    tokenizer = Tokenizer.from_metadata(stored.metadata, record["options"])
    return Counts(
        Vocabulary(stored.read_strings("words"), stored.open_disk_array("counts")[:], tokenizer),
        {
            MatrixSpec(*(spec[key] for key in _SPEC_KEYS)): [
                [open_stripe(spec["name"], index) for index in range(stored.metadata["stripes"])]
            ]
            for spec in stored.metadata["matrices"]
        },
        TrainingOptions.from_record(record["options"]),
        record["corpus"],
    )
