"""The state that `contrast` and `passages` both need: the token index of the corpus and its context space."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from wordlore._io.files import StrPath
from wordlore._runtime.context import RunContext, start_run
from wordlore._runtime.progress import ProgressCallback
from wordlore.analysis.usage.embedding import ContextSpace, select_dense_parts, train_pooled_vectors
from wordlore.analysis.usage.fields import FieldResolver
from wordlore.analysis.usage.index import Occurrences, TokenIndex
from wordlore.config import ModelOptions, TrainingOptions, VocabularyOptions, get_declarations
from wordlore.corpus.sources import CorpusLike
from wordlore.errors import UnknownWordError, format_suggestions
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.vectors import Vectors

# Hints for the keywords of `train` that `contrast` and `passages` don't accept.
TRAINING_KEYWORD_HINTS = dict.fromkeys(
    [*get_declarations(ModelOptions, VocabularyOptions), "keep_punctuation"],
    "Pass it to wordlore.train, and pass the result as `vectors`.",
)


@dataclass(frozen=True)
class CorpusContext:
    index: TokenIndex
    vectors: Vectors | None
    run: RunContext

    @cached_property
    def space(self) -> ContextSpace:
        """The embedding of contexts. If `vectors` is None, the first access trains vectors on the corpus."""
        index, run = self.index, self.run
        return ContextSpace(index, self.vectors or train_pooled_vectors(index, index.seed, run.runtime, run.progress))

    def find_occurrences(self, word: str) -> tuple[list[int], Occurrences]:
        """Return the token ids of `word` and its occurrences. Raise `UnknownWordError` if there are none."""
        phrase = self.index.encode_phrase(word)
        occurrences = self.index.find_phrase_occurrences(phrase)
        if not len(occurrences.positions):
            hint = format_suggestions(word, self.index.words) or f" Check its spelling and {Param('where')}."
            raise UnknownWordError(f"{word!r} doesn't occur in the corpus.{hint}")
        return phrase, occurrences


@contextmanager
def open_corpus(
    corpus: CorpusLike,
    fields: Sequence[str],
    metadata: StrPath | None,
    vectors: VectorsLike | None,
    progress: ProgressCallback,
    options: TrainingOptions,
) -> Iterator[CorpusContext]:
    """Index `corpus`, keeping the values of `fields` for each document. The index is valid until the block ends."""
    loaded = None if vectors is None else select_dense_parts(as_vectors(vectors, progress=progress))
    # Without explicit tokenizer options, the corpus is tokenized as it was for the vectors.
    inherited_tokenizer = loaded and not options.explicit & {"tokenizer", "keep_case", "language"} and loaded.tokenizer
    with start_run(options.runtime, progress, None) as run:
        index = TokenIndex(
            corpus,
            FieldResolver(fields, metadata, options.reader),
            inherited_tokenizer or options.tokenizer,
            options.model.seed,
            run,
        )
        yield CorpusContext(index, loaded, run)
