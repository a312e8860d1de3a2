"""Resolves the input of `count` and `train` to either text or counts, with the options that apply to it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from wordlore._io.container import read_container_type
from wordlore._io.files import StrPath
from wordlore._runtime.context import RunContext
from wordlore.config import TrainingOptions
from wordlore.corpus.encoder import load_phrase_list, resolve_reader_options
from wordlore.corpus.sources import Corpus, find_corpus
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError
from wordlore.formats import load
from wordlore.formats.stanford import read_vocabulary
from wordlore.naming import Param
from wordlore.training.cooccurrence import counts as counts_file
from wordlore.training.cooccurrence.counts import Counts, load_counts, require_matrices
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.cooccurrence.stanford import is_record_file, read_records
from wordlore.training.cooccurrence.tokens import Tokens
from wordlore.training.memory import plan_memory
from wordlore.training.models import get_matrix_specs, resolve_learning_rate
from wordlore.vectors import Vectors

_MAX_STORED_NAMES = 20

type VocabularyLike = StrPath | Counts | Vectors | Iterable[str]


@dataclass(frozen=True)
class Input:
    """A resolved input. `counts` is None for text. `words` is the fixed vocabulary, if there is one."""

    corpus: Corpus
    options: TrainingOptions
    counts: Counts | None = None
    words: list[str] | None = None

    @property
    def file_names(self) -> list[str]:
        """The file names to store with the result. Directories are omitted, since paths may be private."""
        if self.counts is not None:
            return self.counts.corpus
        files = [file for file in self.corpus.files if not any(map(file.matches, self.options.reader.exclude))]
        omitted_count = len(files) - _MAX_STORED_NAMES
        return [file.path.name for file in files[:_MAX_STORED_NAMES]] + [f"{omitted_count:,} more files"] * (
            omitted_count > 0
        )

    def compute_fingerprint(self, tokens: Tokens | None = None) -> str:
        """Return a hash that identifies the corpus. A pipe or an iterable is identified by its `tokens`."""
        digest = xxhash.xxh3_128(repr(self.words).encode())
        if self.corpus.files and self.corpus.is_rereadable:
            digest.update(self.corpus.compute_fingerprint().encode())
        else:
            terms = [term for summands in self.counts.matrices.values() for term in summands] if self.counts else []
            for pieces in tokens.chunks if tokens else (rows for term in terms for rows in term):
                for piece in pieces:
                    digest.update(piece[:].data)
        return digest.hexdigest()


def find_input(corpus: Any) -> Corpus | Counts:
    """Return the sum of the `Counts` in `corpus`, or else its sources, without reading them."""
    if isinstance(corpus, Counts):
        return corpus
    if isinstance(corpus, list | tuple) and corpus and all(isinstance(item, Counts) for item in corpus):
        return reduce(add, corpus)  # type: ignore[no-any-return]
    return find_corpus(corpus)


def resolve_input(
    source: Corpus | Counts, options: TrainingOptions, vocabulary: VocabularyLike | None, run: RunContext
) -> Input:
    """Load `source` if it holds counts, and resolve `options` against it and against `vocabulary`."""
    fixed = _load_fixed_vocabulary(vocabulary)
    if isinstance(source, Counts):
        return _resolve_counts(Corpus(), source, options, fixed)
    container_types = [read_container_type(file.path) if file.is_container else None for file in source.files]
    if any(container_types):
        file_paths = [file.path for file in source.files]
        for path, container_type in zip(file_paths, container_types, strict=True):
            if container_type != counts_file.CONTAINER_TYPE:
                raise InvalidValueError(
                    f"{path} holds {container_type or 'text'}. Pass only text, or only counts. "
                    f"To start from vectors, use {Param('init')}.",
                    parameter="corpus",
                )
        return _resolve_counts(source, reduce(add, map(load_counts, file_paths)), options, fixed)
    if len(source.files) == 1 and is_record_file(source.files[0].path):
        return _resolve_records(source, options, fixed, run)
    if fixed is not None and options.explicit & {"min_count", "max_vocab"}:
        raise InvalidValueError(
            f"{Param('vocabulary')} fixes the words, so {Param('min_count')} and {Param('max_vocab')} can't apply.",
            parameter="vocabulary",
        )
    if fixed is not None and fixed.tokenizer is not None:
        # The vocabulary's words can only be found by joining the same phrases.
        language, phrases = options.tokenizer.language or fixed.tokenizer.language, options.vocabulary.phrases
        options = options.with_values(
            language=language, phrases=fixed.tokenizer if phrases in (None, "auto") else phrases
        )
    return Input(
        source, resolve_reader_options(source, _resolve_model(options)), words=None if fixed is None else fixed.words
    )


def _resolve_model(options: TrainingOptions) -> TrainingOptions:
    return replace(options, model=resolve_learning_rate(options.model))


def _resolve_counts(corpus: Corpus, counts: Counts, options: TrainingOptions, fixed: Vocabulary | None) -> Input:
    if fixed is not None and fixed.words != counts.words:
        raise InvalidValueError(
            f"{Param('vocabulary')} differs from the vocabulary of these counts. Omit it, or count again.",
            parameter="vocabulary",
        )
    stored, requested = counts.options.to_counts_record(), load_phrase_list(options).to_record()
    for name in stored:
        if name != "model" and name in options.explicit and requested[name] != stored[name]:
            raise InvalidValueError(
                f"These counts were made with {Param(name)} {stored[name]}, which can't be changed now. "
                "Omit the option, or count again.",
                parameter=name,
            )
    model = options.with_defaults(model=counts.options.model.model, window=counts.options.model.window).model
    options = replace(
        counts.options, model=resolve_learning_rate(model), runtime=options.runtime, explicit=options.explicit
    )
    require_matrices(counts, get_matrix_specs(options.model), options.model.model)
    return Input(corpus, options, counts)


def _resolve_records(corpus: Corpus, options: TrainingOptions, fixed: Vocabulary | None, run: RunContext) -> Input:
    path = corpus.files[0].path
    if fixed is None or not fixed.token_count:
        raise InvalidValueError(
            f"{path} holds Stanford's co-occurrence records. Pass their vocab.txt as {Param('vocabulary')}.",
            parameter="vocabulary",
        )
    # Records don't store their window, so that of `options` is assumed.
    model = options.model.model if "model" in options.explicit else None
    options = _resolve_model(options.with_values(model=model or "symmetric"))
    plan_memory(run.budget, fixed, [MatrixSpec("symmetric", options.model.window, True)])
    stripes, symmetric = read_records(path, fixed, run.exit_stack.enter_context(run.create_store()), run)
    options = options.with_values(model=model or ("symmetric" if symmetric else "asymmetric"))
    spec = MatrixSpec("symmetric" if symmetric else "left", options.model.window, symmetric)
    counts = Counts(replace(fixed, tokenizer=options.tokenizer), {spec: [stripes]}, options, [path.name])
    require_matrices(counts, get_matrix_specs(options.model), options.model.model)
    return Input(corpus, options, counts, fixed.words)


def _load_fixed_vocabulary(source: VocabularyLike | None) -> Vocabulary | None:
    if isinstance(source, str | os.PathLike):
        container_type = read_container_type(source)
        if container_type is None:
            words, counts = read_vocabulary(Path(source))
            return _validate_vocabulary(Vocabulary(words, np.asarray(counts, np.int64)))
        source = load_counts(source) if container_type == counts_file.CONTAINER_TYPE else load(source)
    if source is None:
        return None
    if isinstance(source, Counts):
        return source.vocabulary
    words = list(source)
    return _validate_vocabulary(Vocabulary(words, np.zeros(len(words), np.int64), getattr(source, "tokenizer", None)))


def _validate_vocabulary(vocabulary: Vocabulary) -> Vocabulary:
    if not vocabulary.words or "" in vocabulary.words or len(set(vocabulary.words)) < len(vocabulary):
        raise InvalidValueError(
            f"{Param('vocabulary')} must have at least one word, with no duplicates and no empty strings.",
            parameter="vocabulary",
        )
    return vocabulary
