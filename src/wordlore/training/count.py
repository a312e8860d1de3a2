"""The public function `count`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from wordlore._io.files import StrPath, is_stream, validate_output_path
from wordlore._runtime.context import start_run
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.config import (
    DECLARATIONS,
    Boundary,
    ConditionsLike,
    EncodingsLike,
    ModelName,
    PatternsLike,
    PhrasesLike,
    TrainingOptions,
    format_record,
)
from wordlore.corpus.sources import Corpus, CorpusLike
from wordlore.errors import InvalidValueError
from wordlore.formats.stanford import write_vocabulary
from wordlore.naming import Param
from wordlore.tokenizer import TokenizerKind
from wordlore.training.cooccurrence.counts import Counts, load_counts, write_counts
from wordlore.training.cooccurrence.specs import MatrixSpec, create_no_pairs_error
from wordlore.training.cooccurrence.stanford import write_records
from wordlore.training.cooccurrence.stripes import CountRows, compute_grid_size
from wordlore.training.cooccurrence.tokens import read_text
from wordlore.training.gensim_keywords import GENSIM_KEYWORD_HINTS
from wordlore.training.inputs import VocabularyLike, find_input, resolve_input
from wordlore.training.memory import plan_memory
from wordlore.training.models import get_matrix_specs
from wordlore.validation import validate_parameters_with

_log = logging.getLogger(__name__)
_KEYWORD_HINTS = GENSIM_KEYWORD_HINTS | dict.fromkeys(DECLARATIONS, "It does not affect counting. Pass it to train.")


@validate_parameters_with(_KEYWORD_HINTS)
def count(
    corpus: CorpusLike | Counts,
    *,
    output: StrPath | None = None,
    to: Literal["counts", "stanford"] = "counts",
    vocabulary: VocabularyLike | None = None,
    save_vocabulary: StrPath | None = None,
    model: ModelName | None = None,
    window: int | None = None,
    min_count: int | None = None,
    max_vocab: int | None = None,
    phrases: PhrasesLike = None,
    tokenizer: TokenizerKind | None = None,
    keep_case: bool | None = None,
    keep_punctuation: bool | None = None,
    language: str | None = None,
    field: str | int | None = None,
    where: ConditionsLike = (),
    plain_text: bool = False,
    header: bool | None = None,
    exclude: PatternsLike = (),
    encoding: EncodingsLike = "utf-8",
    replace_bad_bytes: bool = False,
    boundary: Boundary | None = None,
    keep_repeats: bool = False,
    threads: int | None = None,
    memory: float | str | None = None,
    temp_dir: StrPath | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Counts | None:
    """Count co-occurrences, or add up counts.

    An option that is None is inherited from stored counts, and else has its default.

    Args:
        corpus: A file or directory, a list of `Path`s, a data frame, an iterable of texts or of token lists, or
            `Counts`.
        output: A file to write the counts to as they are computed.
        to: The format of `output`: "counts", or "stanford" for the records of Stanford's tools.
        vocabulary: A fixed vocabulary: a list of words, `Counts`, `Vectors`, or the path of either or of a vocab.txt.
        save_vocabulary: A file to write the words to, as Stanford's vocab.txt.
        model: The model to fit. Default: blended.
        window: The number of context words on each side. Default: 15.
        min_count: The minimum count of a word in the vocabulary. Default: 5.
        max_vocab: Keep only this many of the most frequent words.
        phrases: The phrases to join into words: "auto" to detect them, or a file that lists them.
        tokenizer: How text is split into tokens. Default: words.
        keep_case: Don't convert tokens to lower case.
        keep_punctuation: Keep punctuation marks as tokens, as taggers need.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.
        field: The name or number of the column with the text.
        where: Use only the documents whose fields match, as in party=Green or year=1945..1990.
        plain_text: Read whole lines, even of a table.
        header: Whether a table has a header row. Default: detected.
        exclude: Skip the files and directories that match these patterns.
        encoding: The encoding of all files, or GLOB=NAME for those that match a pattern. Default: utf-8.
        replace_bad_bytes: Read bytes that can't be decoded as a token separator.
        boundary: The unit of text at which windows stop. Default: paragraph for hard-wrapped prose, else line.
        keep_repeats: Count a duplicated passage each time it occurs.
        threads: The number of threads. Default: all cores.
        memory: The memory limit, such as 2GB. More data goes to disk. Default: 70% of what is free.
        temp_dir: The directory for data that exceeds `memory`. Default: the output's, or the system's.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        The counts, or None if they were written to a stream or as Stanford's records.

    Raises:
        InvalidTypeError: If a keyword is unknown, or an argument has the wrong type.
        InvalidValueError: If an argument is out of range, or conflicts with another or with stored counts.
        WordloreError: If the corpus can't be read or has no pairs of words, or an output can't be written.
    """
    options = TrainingOptions.from_keywords(
        model=model,
        window=window,
        min_count=min_count,
        max_vocab=max_vocab,
        phrases=phrases,
        tokenizer=tokenizer,
        keep_case=keep_case,
        keep_punctuation=keep_punctuation,
        language=language,
        field=field,
        where=where,
        plain_text=plain_text,
        header=header,
        exclude=exclude,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        boundary=boundary,
        keep_repeats=keep_repeats,
        threads=threads,
        memory=memory,
        temp_dir=temp_dir,
    )
    if to == "stanford":
        options = options.with_defaults(model="symmetric")
        if output is None or (vocabulary is None and save_vocabulary is None):
            raise InvalidValueError(
                f"Stanford's records contain only word ids, so {Param('to', 'stanford')} requires {Param('output')}, "
                f"and {Param('save_vocabulary')} or {Param('vocabulary')}.",
                parameter="to",
            )
        if options.model.model == "blended":
            raise InvalidValueError(
                f"Stanford's records hold one matrix, and blended has two. Choose another {Param('model')}.",
                parameter="model",
            )
    unresolved = find_input(corpus)
    protected_paths = [corpus, *(unresolved.file_identities if isinstance(unresolved, Corpus) else ()), vocabulary]
    for target in (path for path in (output, save_vocabulary) if path is not None):
        validate_output_path(target, protected_paths)
        protected_paths.append(target)

    with start_run(options.runtime, progress, output) as run:
        resolved = resolve_input(unresolved, options, vocabulary, run)
        with run.create_store() as store:
            source = resolved.counts or read_text(resolved.corpus, resolved.options, resolved.words, run, store).encode(
                run
            )
        specs = get_matrix_specs(resolved.options.model)
        if "model" not in options.explicit:
            # With the left matrix, the counts serve three models, and give the three matrices of Shi & Li.
            left_specs = get_matrix_specs(replace(resolved.options.model, model="asymmetric"))
            specs = list(resolved.counts.matrices if resolved.counts else dict.fromkeys(specs + left_specs))
        _log.info(
            "%s\nOptions: %s", source.vocabulary.format_summary(), format_record(resolved.options.to_counts_record())
        )
        plan_memory(run.budget, source.vocabulary, specs)
        matrices = {
            spec: _require_pairs(source.map_stripes(spec, lambda rows, _: rows, run, f"Counting {spec.name}"), spec)
            for spec in specs
        }
        if output is None:
            # This store outlives the run. Its file is closed when the counts are garbage collected.
            store = run.create_store()
            stored = {spec: [[rows.put_in_store(store) for rows in stripes]] for spec, stripes in matrices.items()}
            counts: Counts | None = Counts(source.vocabulary, stored, resolved.options, resolved.file_names)
        elif to == "stanford":
            write_records(output, matrices[specs[0]], compute_grid_size(source.vocabulary))
            counts = None
        else:
            write_counts(output, source.vocabulary, matrices, resolved.options, resolved.file_names)
            counts = None if is_stream(output) else load_counts(output)
        if save_vocabulary is not None:
            write_vocabulary(save_vocabulary, source.vocabulary.words, source.vocabulary.counts)
        return counts


def _require_pairs(stripes: Iterable[CountRows], spec: MatrixSpec) -> Iterator[CountRows]:
    """Yield `stripes`, and then raise an error if all were empty."""
    cell_count = 0
    for rows in stripes:
        cell_count += len(rows.columns)
        yield rows
    if not cell_count and not spec.subsampling:
        raise create_no_pairs_error()
