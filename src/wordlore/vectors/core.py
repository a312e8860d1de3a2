"""`Vectors`. A method that gensim's `KeyedVectors` also has keeps gensim's name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from wordlore._io.files import StrPath
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.tokenizer import Tokenizer
from wordlore.types import Array, FloatArray, FloatMatrix, Indices, Matrix, MatrixLike
from wordlore.validation import NonNegativeInt, PositiveInt, validate_parameters
from wordlore.vectors import explanation, guessed_queries, languages, queries
from wordlore.vectors.algebra import make_read_only, safe_reciprocal, scale_rows, stack_columns
from wordlore.vectors.explanation import Explanation
from wordlore.vectors.gensim_hints import build_attribute_error
from wordlore.vectors.lookup import Matches, VariantIndex, Words, match_words
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors
from wordlore.vectors.oov import inference
from wordlore.vectors.oov.subword_index import SubwordIndex
from wordlore.vectors.parts import Part
from wordlore.vectors.queries import Neighbors, QueryTerms
from wordlore.vectors.suggestions import NotInVocabularyError, suggest_spellings
from wordlore.vectors.word_movers import compute_word_movers_distance

_PAIR_BATCH_SIZE = 8192
# Queries use one concatenated copy of dense parts that have at most this many values.
_MAX_JOINED_VALUES = 1 << 22
_FLOAT32 = np.dtype(np.float32)
_join_buffers = bytearray().join

type PartsLike = Part | Mapping[str, Part | MatrixLike] | MatrixLike


class SourceLicense(NamedTuple):
    """A source of the vectors, and its license.

    Attributes:
        name: The name of the corpus, lexicon or file.
        made_by: Its authors.
        terms: Its license terms.
    """

    name: str
    made_by: str
    terms: str


class _GensimHintMeta(type):
    """Adds hints for gensim's class methods, such as `load_word2vec_format`."""

    if not TYPE_CHECKING:

        def __getattr__(cls, name):
            raise build_attribute_error(name)


class Vectors(metaclass=_GensimHintMeta):
    """A list of words and one or more named parts. A word's vector is the concatenation of its rows in all parts.

    Vectors are immutable: their matrices and norms are read-only. To change values, pass a copy to `with_parts`.

    Args:
        words: The word of each row, without duplicates.
        parts: A `Part` or a matrix for each name, or a single one, which is named "vectors". A float32 matrix is not
            copied, so don't modify it afterward.
        counts: The corpus frequency of each word.
        aliases: A mapping from other spellings (`ran`) to words that have a row (`run`).
        prefixes: A mapping from a lowercase prefix (`birch`) to the word (`birch*`) that stands for all words with it.
        languages: Language codes, such as `fr`. If there are several, each word starts with its code: `fr:chien`.
        morphological_neighbors: The words that each word was smoothed toward in training.
        tokenizer: The tokenizer of the training corpus.
        sources: The sources of the vectors, with their licenses.
        record: JSON-compatible metadata on how the vectors were made. It has no effect on behavior.
        key_to_index: The row of each word, if the caller has this mapping already.

    Raises:
        InvalidValueError: If `words` has a duplicate, `parts` is empty, or a part doesn't have a row for each word.
    """

    @validate_parameters
    def __init__(
        self,
        words: str | Iterable[str],
        parts: PartsLike,
        *,
        counts: Array | Sequence[float] | None = None,
        aliases: Mapping[str, str] | None = None,
        prefixes: Mapping[str, str] | None = None,
        languages: Iterable[str] = (),
        morphological_neighbors: MorphologicalNeighbors | None = None,
        tokenizer: Tokenizer | None = None,
        sources: Iterable[SourceLicense] = (),
        record: Mapping[str, Any] | None = None,
        key_to_index: dict[str, int] | None = None,
    ) -> None:
        # A SciPy DOK array is a mapping too.
        named_parts = parts if isinstance(parts, Mapping) and not hasattr(parts, "shape") else {"vectors": parts}
        self.index_to_key: list[str] = list(words)
        self.key_to_index: dict[str, int] = key_to_index or dict(zip(self.index_to_key, range(len(self)), strict=True))
        self.parts: dict[str, Part] = {
            name: part if isinstance(part, Part) else Part(part) for name, part in named_parts.items()
        }
        self.counts = None if counts is None else np.asarray(counts, dtype=np.int64)
        self.aliases = dict(aliases or {})
        self.prefixes = dict(prefixes or {})
        self.languages = tuple(languages)
        self.morphological_neighbors = morphological_neighbors
        self.tokenizer = tokenizer
        self.sources = tuple(dict.fromkeys(sources))
        self.record = dict(record or {})
        if len(self.key_to_index) != len(self):
            duplicate = next(word for row, word in enumerate(self.index_to_key) if self.key_to_index[word] != row)
            raise InvalidValueError(f"words must be distinct, but {duplicate!r} is listed twice.", parameter="words")
        if not self.parts:
            raise InvalidValueError("parts must have at least one part.", parameter="parts")
        for name, part in self.parts.items():
            if part.matrix.shape[0] != len(self):
                raise InvalidValueError(
                    f"The part {name!r} has {part.matrix.shape[0]} rows for {len(self)} words.", parameter="parts"
                )

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return word in self.key_to_index or word in self.aliases

    def __getitem__(self, words: str | Iterable[str]) -> FloatMatrix:
        """Copy the vector of one word, or those of several.

        Args:
            words: A word or an alias in its exact spelling, or a list of them.

        Returns:
            A writable copy, with a row for each word of a list. It is sparse if any part is.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        vector: FloatMatrix
        # This runs in users' inner loops, so the common case makes no Python call and no type check.
        try:
            row = self.key_to_index[words]  # type: ignore[index]
        except (KeyError, TypeError):
            row = None
        if row is None:
            if not isinstance(words, str) and isinstance(words, Iterable):
                matrix: FloatMatrix = self._gather_rows([self.get_index(word) for word in words])
                return matrix
            row = self.get_index(words)
        blocks = self._row_major_blocks
        if len(blocks) == 1:
            vector = blocks[0][row].copy()
        elif blocks:
            # This takes half the time of `np.concatenate`.
            vector = np.frombuffer(_join_buffers([block[row] for block in blocks]), _FLOAT32)
        else:
            vector = self._gather_rows([row])[0]
        return vector

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise build_attribute_error(name)

    def __repr__(self) -> str:
        parts = ", ".join(f"{name} {part.dim:,}" for name, part in self.parts.items())
        return f"<Vectors: {len(self):,} words; {parts}>"

    def __sklearn_clone__(self) -> "Vectors":
        """Return `self`, so that the folds of a grid search don't copy the vectors."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        # The caches would double the size of a pickle.
        members = vars(Vectors)
        return {name: value for name, value in vars(self).items() if not isinstance(members.get(name), cached_property)}

    @property
    def vector_size(self) -> int:
        """The number of columns of all parts."""
        return sum(part.dim for part in self.parts.values())

    @cached_property
    def is_sparse(self) -> bool:
        """Whether any part is sparse."""
        return any(part.is_sparse for part in self.parts.values())

    @cached_property
    def vectors(self) -> FloatMatrix:
        """All parts concatenated, read-only: a NumPy array, or a SciPy CSR array if any part is sparse."""
        matrices = [part.matrix for part in self.parts.values()]
        matrix: FloatMatrix = matrices[0] if len(matrices) == 1 else make_read_only(stack_columns(matrices))
        return matrix

    @cached_property
    def norms(self) -> FloatArray:
        """The Euclidean norm of each word's vector, read-only."""
        return make_read_only(np.asarray(np.sqrt(sum(part.squared_norms for part in self.parts.values()))))

    @cached_property
    def inverse_norms(self) -> FloatArray:
        """The reciprocal of each norm, read-only. It is 0 for a zero vector, whose cosines are therefore 0."""
        if not np.isfinite(self.norms).all():
            word = self.index_to_key[int(np.isfinite(self.norms).argmin())]
            raise WordloreError(f"The vector of {word!r} has no finite norm. Remove it, or rebuild the vectors.")
        return make_read_only(safe_reciprocal(self.norms))

    @cached_property
    def nonzero_mask(self) -> Array:
        """A mask of the rows that are not all zeros. It ends with an extra False, for the index -1."""
        return make_read_only(np.append(self.norms != 0, False))

    @cached_property
    def rows_by_frequency(self) -> Array:
        """The indices of the nonzero rows, by descending count. Without `counts`, they are in row order."""
        rows = np.arange(len(self)) if self.counts is None else np.argsort(-self.counts, kind="stable")
        return make_read_only(rows[self.nonzero_mask[rows]])

    @cached_property
    def _column_blocks(self) -> list[Matrix]:
        """The matrix of each part, or their concatenation if it is small and dense, which saves calls in a query."""
        is_small = len(self) * self.vector_size <= _MAX_JOINED_VALUES and not self.is_sparse
        return [self.vectors] if is_small else [part.matrix for part in self.parts.values()]

    @cached_property
    def _row_major_blocks(self) -> list[Array]:
        """`_column_blocks` if there is one dense block, or several with contiguous rows. Otherwise an empty list."""
        if self.is_sparse:
            return []
        blocks = self._column_blocks
        return blocks if len(blocks) == 1 or all(block.strides[1] == block.itemsize for block in blocks) else []

    @cached_property
    def _variant_index(self) -> VariantIndex:
        return VariantIndex(self)

    @cached_property
    def _subword_index(self) -> tuple[Array, SubwordIndex]:
        return inference.build_subword_index(self)

    def _gather_rows(self, indices: Indices) -> Matrix:
        rows = np.asarray(indices, dtype=np.intp)
        return stack_columns([part.matrix[rows] for part in self.parts.values()])

    @validate_parameters
    def rows(self, indices: Indices) -> Matrix:
        """Copy rows by index.

        Args:
            indices: The row indices.

        Returns:
            The rows of all parts, concatenated. The result is sparse if any part is.
        """
        return self._gather_rows(indices)

    def get_index(self, word: str) -> int:
        """Get the row of a word.

        Args:
            word: A word or an alias, in its exact spelling.

        Returns:
            The row index.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
        """
        row = self.key_to_index.get(word)
        if row is None and (row := self.key_to_index.get(self.aliases.get(word, word))) is None:
            raise NotInVocabularyError(word, self.suggest)
        return row

    @validate_parameters
    def lookup(self, words: Words) -> Matches:
        """Match words to rows.

        The exact spelling has priority, then an alias, then a variant, then the longest of `prefixes`. A variant
        differs in Unicode normal form, in case, or in the separator of a phrase. A row of zeros never matches.

        Args:
            words: The words to match.

        Returns:
            The row of each word, and how it matched.
        """
        return match_words(self, words)

    def find(self, word: str) -> int | None:
        """Match one word, as `lookup` does.

        Args:
            word: The word to match.

        Returns:
            The row index, or None if nothing matches.

        Raises:
            InvalidTypeError: If `word` is not a string.
        """
        row = self.key_to_index.get(word, -1)
        if not self.nonzero_mask[row]:
            row, _ = self._variant_index.match_word(word, "word")
        return None if row < 0 else row

    def resolve_row(self, word: str) -> int:
        """Get the row that a query uses for a word.

        Args:
            word: The word to match.

        Returns:
            The index that `find` returns, or else that of the word's row of zeros.

        Raises:
            UnknownWordError: If nothing matches `word`.
        """
        row = self.find(word)
        return self.get_index(word) if row is None else row

    @validate_parameters
    def find_rows(self, words: Words) -> Array:
        """Match words, as `lookup` does.

        Args:
            words: The words to match.

        Returns:
            The row index of each word, or -1 if nothing matches.
        """
        return match_words(self, words).rows

    @validate_parameters
    def suggest(self, word: str) -> list[str]:
        """Suggest words with a similar spelling.

        Args:
            word: A word that may be misspelled.

        Returns:
            Up to three words of the vocabulary.
        """
        return suggest_spellings(self, word)

    @validate_parameters
    def guess(self, words: Words) -> "Vectors":
        """Get vectors for words, and infer those of unknown words from words with a similar spelling.

        Args:
            words: The words, which need not be in the vocabulary.

        Returns:
            A row for each distinct word that has a vector or resembles a known word. `Part.predicted` marks guesses.
        """
        return inference.guess_vectors(self, words)

    @validate_parameters
    def guessed_from(self, word: str) -> list[str]:
        """List the sources of a guess.

        Args:
            word: A word that need not be in the vocabulary.

        Returns:
            The words whose vectors `guess` averages, by descending weight.
        """
        return inference.list_source_words(self, word)

    @validate_parameters
    def language(self, code: str) -> "Vectors":
        """Select the words of one language.

        Args:
            code: One of `languages`.

        Returns:
            The vectors of these words, which are spelled without their language prefix.

        Raises:
            InvalidValueError: If `code` is not among `languages`.
        """
        return languages.select_language(self, code)

    @validate_parameters
    def part(self, *names: str) -> "Vectors":
        """Select parts, without copying any array.

        Args:
            *names: The names of the parts.

        Returns:
            The same words with only these parts.

        Raises:
            InvalidValueError: If a name is not in `parts`.
        """
        for name in names:
            if name not in self.parts:
                raise InvalidValueError(
                    f"There is no part {name!r}. The parts are: {', '.join(self.parts)}.", parameter="names"
                )
        return self.with_parts({name: self.parts[name] for name in names})

    @validate_parameters
    def replace(
        self,
        *,
        words: str | Iterable[str] | EllipsisType = ...,
        parts: PartsLike | EllipsisType = ...,
        counts: Array | Sequence[float] | EllipsisType | None = ...,
        aliases: Mapping[str, str] | EllipsisType | None = ...,
        prefixes: Mapping[str, str] | EllipsisType | None = ...,
        languages: Iterable[str] | EllipsisType = ...,
        morphological_neighbors: MorphologicalNeighbors | EllipsisType | None = ...,
        tokenizer: Tokenizer | EllipsisType | None = ...,
        sources: Iterable[SourceLicense] | EllipsisType = ...,
        record: Mapping[str, Any] | EllipsisType | None = ...,
    ) -> "Vectors":
        """Replace some of the constructor's arguments, without copying any array. Omitted ones keep their values.

        Args:
            words: The word of each row.
            parts: The parts.
            counts: The corpus frequency of each word.
            aliases: The mapping from other spellings to words.
            prefixes: The mapping from prefixes to words.
            languages: The language codes.
            morphological_neighbors: The words that each word was smoothed toward.
            tokenizer: The tokenizer.
            sources: The sources, with their licenses.
            record: The metadata.

        Returns:
            The new vectors.
        """
        return Vectors(
            _get_replacement(words, self.index_to_key),
            self.parts if parts is ... else parts,
            counts=_get_replacement(counts, self.counts),
            aliases=_get_replacement(aliases, self.aliases),
            prefixes=_get_replacement(prefixes, self.prefixes),
            languages=_get_replacement(languages, self.languages),
            morphological_neighbors=_get_replacement(morphological_neighbors, self.morphological_neighbors),
            tokenizer=_get_replacement(tokenizer, self.tokenizer),
            sources=_get_replacement(sources, self.sources),
            record=_get_replacement(record, self.record),
            key_to_index=self.key_to_index if words is ... else None,
        )

    @validate_parameters
    def with_parts(self, parts: PartsLike, *, record: Mapping[str, Any] | None = None) -> "Vectors":
        """Replace the values.

        Args:
            parts: A `Part` or a matrix for each name, or a single one.
            record: Entries to add to the metadata.

        Returns:
            The same words with these parts.
        """
        return self.replace(parts=parts, record={**self.record, **(record or {})})

    @validate_parameters
    def take(self, indices: Indices) -> "Vectors":
        """Select words by row.

        Args:
            indices: The row indices, in the order of the result.

        Returns:
            A copy with only these words, and their aliases and prefixes.
        """
        rows = np.asarray(indices, dtype=np.intp)
        words = [self.index_to_key[row] for row in rows]
        selected = set(words)
        return self.replace(
            words=words,
            parts={name: part.take(rows) for name, part in self.parts.items()},
            counts=None if self.counts is None else self.counts[rows],
            aliases={alias: word for alias, word in self.aliases.items() if word in selected},
            prefixes={prefix: word for prefix, word in self.prefixes.items() if word in selected},
        )

    @validate_parameters
    def dense(self, width: PositiveInt, *, progress: ProgressCallback = ignore_progress) -> "Vectors":
        """Reduce the vectors to one dense part: UΣ of the truncated SVD of the normalized rows.

        Args:
            width: The number of columns.
            progress: A callback that receives progress reports.

        Returns:
            The same words with the reduced vectors.

        Raises:
            InvalidValueError: If `width` exceeds the number of words or of columns.
        """
        from wordlore.vectors.dense import reduce_to_dense
        from wordlore.vectors.svd import validate_rank

        validate_rank(width, (len(self), self.vector_size), parameter="width")
        unit_parts = {"vectors": Part(scale_rows(self.vectors, self.inverse_norms))}
        reduced = reduce_to_dense(unit_parts, width, progress=progress)
        return self.replace(parts=reduced, record=self.record | {"reduced_to": int(width)})

    @validate_parameters
    def cosines(self, first: Indices, second: Indices) -> FloatArray:
        """Compute the cosines of pairs of rows.

        Args:
            first: The index of the first row of each pair.
            second: The index of the second row of each pair.

        Returns:
            The cosine of each pair.
        """
        left, right = np.asarray(first, dtype=np.intp), np.asarray(second, dtype=np.intp)
        dots, matrices = np.empty(len(left), np.float32), [part.matrix for part in self.parts.values()]
        for start in range(0, len(left), _PAIR_BATCH_SIZE):
            batch = slice(start, start + _PAIR_BATCH_SIZE)
            dots[batch] = sum((matrix[left[batch]] * matrix[right[batch]]).sum(axis=1) for matrix in matrices)
        return np.asarray(dots * self.inverse_norms[left] * self.inverse_norms[right]).clip(-1, 1)

    @validate_parameters
    def similarity(self, first: str, second: str) -> float:
        """Compute the cosine of two words.

        Args:
            first: A word.
            second: Another word.

        Returns:
            The cosine, which is 0 if either vector is zero.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        left, right, inverse_norms = self.resolve_row(first), self.resolve_row(second), self.inverse_norms
        dot = 0
        for part in self.parts.values():
            dot += part.matrix[left].dot(part.matrix[right])
        return max(-1.0, min(float(dot * inverse_norms[left] * inverse_norms[right]), 1.0))

    @validate_parameters
    def n_similarity(self, ws1: QueryTerms, ws2: QueryTerms) -> float:
        """Compute the cosine of the mean vectors of two lists of words. Unknown words are ignored.

        Args:
            ws1: The first list of words.
            ws2: The second list of words.

        Returns:
            The cosine, which is 0 if a list has no known word. Words are not normalized before they are averaged.

        Raises:
            InvalidValueError: If a list is empty.
        """
        return queries.compute_mean_cosine(self, {"ws1": ws1, "ws2": ws2})

    @validate_parameters
    def distances(self, word_or_vector: str | MatrixLike, other_words: Words = ()) -> FloatArray:
        """Compute the cosine distances from a word or a vector to other words.

        Args:
            word_or_vector: A word or a vector.
            other_words: The words to compare with. If it is empty, all words are used.

        Returns:
            One minus the cosine with each of these words, in their order.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        query = [queries.Term(queries.parse_key(self, word_or_vector, "word_or_vector"), 1.0)]
        rows = [self.resolve_row(word) for word in ([other_words] if isinstance(other_words, str) else other_words)]
        return 1 - queries.compute_cosines(self, query, np.array(rows) if rows else range(len(self)))

    @validate_parameters
    def rank(self, key1: str, key2: str) -> int:
        """Compute the rank of one word among the neighbors of another.

        Args:
            key1: The word whose neighbors are ranked.
            key2: The word whose rank is returned.

        Returns:
            One plus the number of other words that are nearer to `key1` than `key2` is.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        row = self.resolve_row(key1)
        cosines = queries.compute_cosines(self, [queries.Term(row, 1.0)], range(len(self)))
        is_nearer = cosines > cosines[self.resolve_row(key2)]
        is_nearer[row] = False
        return 1 + int(np.count_nonzero(is_nearer))

    @validate_parameters
    def wmdistance(self, document1: Iterable[str], document2: Iterable[str], norm: bool = True) -> float:
        """Compute the Word Mover's Distance (Kusner et al. 2015) of two documents. Unknown words are ignored.

        Args:
            document1: The tokens of the first document.
            document2: The tokens of the second document.
            norm: Whether word vectors are normalized before their Euclidean distances are computed.

        Returns:
            The distance, which is infinite if a document has no known word.
        """
        return compute_word_movers_distance(self, document1, document2, norm)

    @overload
    def most_similar(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> Neighbors: ...

    @overload
    def most_similar(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        *,
        topn: None,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> FloatArray: ...

    @overload
    def most_similar(
        self,
        positive: QueryTerms | None,
        negative: QueryTerms | None,
        topn: None,
        *,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> FloatArray: ...

    @validate_parameters
    def most_similar(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        topn: int | None = 10,
        *,
        restrict_vocab: NonNegativeInt | None = None,
        within: Words | None = None,
    ) -> Neighbors | FloatArray:
        """Find the words nearest to the sum of the positive terms minus the negative ones (3CosAdd).

        A term is a word or a vector, alone or in a pair with its weight. Words are normalized, and vectors are not.

        Args:
            positive: The term or the list of terms to add.
            negative: The term or the list of terms to subtract.
            topn: The number of words to return, or None for all cosines.
            restrict_vocab: The number of rows to search, from the first.
            within: The words to search.

        Returns:
            Pairs of a word and its cosine, in descending order and without the query's words. If `topn` is None, an
            array with the cosine of each searched word.

        Raises:
            InvalidValueError: If there is no term, a term is malformed, or no word of `within` is known.
            UnknownWordError: If a term is not in the vocabulary.
        """
        query = queries.parse_query(self, positive, negative)
        candidates = queries.resolve_candidates(self, restrict_vocab, within)
        if topn is None:
            return queries.compute_cosines(self, query, candidates)
        return queries.find_neighbors(self, query, topn, candidates)

    @overload
    def most_similar_cosmul(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> Neighbors: ...

    @overload
    def most_similar_cosmul(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        *,
        topn: None,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> FloatArray: ...

    @overload
    def most_similar_cosmul(
        self,
        positive: QueryTerms | None,
        negative: QueryTerms | None,
        topn: None,
        *,
        restrict_vocab: int | None = None,
        within: Words | None = None,
    ) -> FloatArray: ...

    @validate_parameters
    def most_similar_cosmul(
        self,
        positive: QueryTerms | None = None,
        negative: QueryTerms | None = None,
        topn: int | None = 10,
        *,
        restrict_vocab: NonNegativeInt | None = None,
        within: Words | None = None,
    ) -> Neighbors | FloatArray:
        """Find the nearest words by 3CosMul: the product of the positive similarities over that of the negative ones.

        Args:
            positive: The word or vector, or the list of them, in the numerator.
            negative: The word or vector, or the list of them, in the denominator.
            topn: The number of words to return, or None for all scores.
            restrict_vocab: The number of rows to search, from the first.
            within: The words to search.

        Returns:
            Pairs of a word and its score, in descending order and without the query's words. If `topn` is None, an
            array with the score of each searched word.

        Raises:
            InvalidValueError: If there is no term, a term is malformed or weighted, or no word of `within` is known.
            UnknownWordError: If a term is not in the vocabulary.
        """
        candidates = queries.resolve_candidates(self, restrict_vocab, within)
        query = queries.parse_query(self, positive, negative, allow_weights=False)
        scores = queries.compute_cosmul_scores(self, query, candidates)
        return scores if topn is None else queries.select_neighbors(self, query, candidates, scores, topn)

    @validate_parameters
    def most_similar_batch(
        self,
        positives: QueryTerms,
        negatives: QueryTerms | None = None,
        topn: int = 10,
        *,
        restrict_vocab: NonNegativeInt | None = None,
        within: Words | None = None,
    ) -> list[Neighbors]:
        """Run many `most_similar` queries in one pass over the vocabulary.

        Args:
            positives: The terms to add, for each query.
            negatives: The terms to subtract or None, for each query.
            topn: The number of words to return for each query.
            restrict_vocab: The number of rows to search, from the first.
            within: The words to search.

        Returns:
            The result of `most_similar` for each query.

        Raises:
            InvalidValueError: If `positives` and `negatives` differ in length, or a query is malformed.
            UnknownWordError: If a term is not in the vocabulary.
        """
        added = [positives] if isinstance(positives, str) else list(positives)
        subtracted = [None] * len(added) if negatives is None else list(negatives)
        if len(subtracted) != len(added):
            raise InvalidValueError(
                f"negatives must have an item for each of the {len(added)} queries, got {len(subtracted)}.",
                parameter="negatives",
            )
        batch = [
            queries.parse_query(self, positive, negative, parameters=("positives", "negatives"))
            for positive, negative in zip(added, subtracted, strict=True)
        ]
        return list(queries.iter_neighbors(self, batch, topn, queries.resolve_candidates(self, restrict_vocab, within)))

    @validate_parameters
    def find_similar(
        self,
        words: Words,
        minus: Words = (),
        *,
        top: PositiveInt = 10,
        within: Words | None = None,
        language: str | None = None,
        cosmul: bool = False,
    ) -> Neighbors:
        """Find the nearest words as `wordlore similar` does, which guesses the vector of an unknown word.

        Args:
            words: The words to add.
            minus: The words to subtract. For "a is to b as c is to what?", add b and c, and subtract a.
            top: The number of words to return.
            within: The words to search.
            language: The code of the language whose words are searched.
            cosmul: Whether to rank by 3CosMul instead of the cosine.

        Returns:
            Pairs of a word and its score, in descending order.

        Raises:
            InvalidValueError: If a word has a zero vector, or `language` is not among `languages`.
            UnknownWordError: If a word resembles no known word, or the vocabulary has it only with a tag.
        """
        added, subtracted = ([terms] if isinstance(terms, str) else list(terms) for terms in (words, minus))
        return guessed_queries.find_similar(
            self, added, subtracted, top=top, within=within, language=language, cosmul=cosmul
        )

    @validate_parameters
    def doesnt_match(self, words: Iterable[str]) -> str:
        """Find the outlier in a list of words. Unknown words are ignored, with a warning.

        Args:
            words: The list of words.

        Returns:
            The word that has the lowest cosine with the mean of the list.

        Raises:
            InvalidValueError: If no word is in the vocabulary.
        """
        return queries.find_outlier(self, words)

    @validate_parameters
    def get_mean_vector(
        self,
        keys: QueryTerms,
        weights: Iterable[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> FloatMatrix:
        """Compute the weighted mean of words and vectors.

        Args:
            keys: The words and vectors.
            weights: A weight for each key. By default, all are equal.
            pre_normalize: Whether each word's vector is normalized first.
            post_normalize: Whether the mean is normalized.
            ignore_missing: Whether unknown words are skipped.

        Returns:
            The mean, which is zero if no word is known. It is sparse if any part is.

        Raises:
            InvalidValueError: If `keys` is empty, or `weights` has another length.
            UnknownWordError: If a word is unknown and `ignore_missing` is false.
        """
        terms = queries.parse_mean_terms(self, keys, weights, ignore_missing=ignore_missing)
        sums = queries.compute_query_sums(self, [terms], normalize_words=pre_normalize)
        mean: FloatMatrix = stack_columns(queries.normalize_blocks(sums) if post_normalize else sums)[0]
        return mean

    @validate_parameters
    def explain(self, word: str, other: str | None = None, *, top: NonNegativeInt | None = 10) -> Explanation:
        """Split the cosine of two words, or the squared norm of one, by part and by feature.

        Args:
            word: A word.
            other: A second word, or None to list the strongest features of `word`.
            top: The number of features to list, or None for all.

        Returns:
            The contribution of each part and of the strongest features.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        return explanation.explain(self, word, other, top=top)

    @validate_parameters
    def words_with(self, feature: str) -> list[tuple[str, float]]:
        """List the words that have a named feature.

        Args:
            feature: The name of a column. Its case is ignored if there is no exact match.

        Returns:
            Pairs of a word and its value, in descending order. A negative value means the opposite of the feature.

        Raises:
            InvalidValueError: If no part has `feature`.
        """
        return explanation.list_words_with_feature(self, feature)

    @validate_parameters
    def save(
        self,
        path: StrPath,
        to: str | None = None,
        *,
        underscores: bool = False,
        force: bool = False,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        """Write the vectors to a file, atomically.

        Args:
            path: The output file, or the directory for a format that has several files.
            to: The name of the format. By default, the extension of `path` selects it.
            underscores: Whether spaces in words are written as underscores.
            force: Whether to write sparse vectors in a dense format even if that takes more than 1 GB.
            progress: A callback that receives progress reports.

        Raises:
            WordloreError: If the format is unknown or can't store these vectors, or `path` can't be written.
        """
        from wordlore.formats import save

        save(self, path, to, underscores=underscores, force=force, progress=progress)


def _get_replacement[Value](replacement: Value | EllipsisType, current: Value) -> Value:
    return current if isinstance(replacement, EllipsisType) else replacement
