"""`evaluate`: scores every set of vectors on every task, and tests the differences between them."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from wordlore._io.files import StrPath, make_unique_names, validate_input_file
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.config import Device
from wordlore.errors import InvalidTypeError, InvalidValueError, WordloreError
from wordlore.evaluation import catalog
from wordlore.evaluation.analogy import AnalogyTask
from wordlore.evaluation.evaluation_options import AnalogyMethod, EvaluationOptions, UnknownWordPolicy
from wordlore.evaluation.pairs import read_pairs
from wordlore.evaluation.questions import read_questions
from wordlore.evaluation.results import Difference, Result, Results, Section
from wordlore.evaluation.similarity import SimilarityTask
from wordlore.evaluation.splits import build_splits
from wordlore.evaluation.statistics import SIGNIFICANCE_LEVEL
from wordlore.evaluation.tagging.conll import read_tagged_sentences
from wordlore.evaluation.tagging.inputs import PROJECTION_DIM
from wordlore.evaluation.tagging.task import TaggingTask
from wordlore.evaluation.task import Outcome, Task
from wordlore.evaluation.vocabulary import append_inferred_rows, retokenize_task, select_language
from wordlore.formats import VectorsLike, as_vectors
from wordlore.formats.source import find_backing_file
from wordlore.naming import Param
from wordlore.validation import PositiveInt, Range, Seed, validate_parameters
from wordlore.vectors import Array, Vectors

_log = logging.getLogger(__name__)

_MIN_RESAMPLES = 100

type PathsLike = StrPath | Iterable[StrPath] | None


@validate_parameters
def evaluate(
    vectors: VectorsLike | Iterable[Vectors | StrPath] | Mapping[str, VectorsLike],
    tasks: str | Iterable[str] | None = (),
    *,
    pairs: PathsLike = (),
    analogies: PathsLike = (),
    sentences: PathsLike = (),
    tagged: PathsLike = (),
    unknown: UnknownWordPolicy = "skip",
    language: str | None = None,
    method: AnalogyMethod = "add",
    max_vocab: PositiveInt | None = None,
    resamples: Annotated[int, Range(0, 1_000_000)] = 1000,
    seed: Seed = 0,
    seeds: PositiveInt = 3,
    epochs: PositiveInt | None = None,
    random_start: bool = False,
    device: Device = "cpu",
    threads: PositiveInt | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    columns: Sequence[str] | None = None,
    score_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    tag_column: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Results:
    """Score vectors on benchmarks or custom data, and compare them.

    Without `tasks` or a file, the quick tasks are run. A column is selected by its name or by its number from 1.

    Args:
        vectors: The vectors or the path of their file, a list of these, or a dictionary of them by name.
        tasks: The names of benchmarks, such as "simlex", or the groups "quick" and "all".
        pairs: Files with two words and a rating in each row. Each file is a task.
        analogies: Files with four words in each row. Each file is a task.
        sentences: The files of one classification task, with a label and a text in each row: a single file, training
            and test files, or training, development and test files.
        tagged: The files of one tagging task, in CoNLL columns or CoNLL-U, and in the same order as `sentences`.
        unknown: Whether a pair or question with an unknown word is skipped or scored as zero. "guess" first infers
            vectors for unknown words, in every task, and scores the remaining items as zero.
        language: The language to select from multilingual vectors, or two codes ("fr,de") for cross-lingual pairs.
        method: The analogy objective: "add" for 3CosAdd, or "mul" for 3CosMul.
        max_vocab: Use only this many words from the start of each vocabulary.
        resamples: The number of bootstrap resamples, at least 100, or 0 to skip the bootstrap.
        seed: The random seed of the bootstrap and of the first tagger.
        seeds: The number of taggers to train, with consecutive seeds.
        epochs: The maximum number of epochs of a tagger. Default: 50, or 20 from 5,000 training sentences.
        random_start: Also train taggers from random embeddings, as a baseline.
        device: The device to train taggers on.
        threads: The number of threads. Default: all cores.
        encoding: The encoding of the task files.
        header: Whether the task files have a header row. Default: detected.
        columns: The word columns: two for `pairs`, four for `analogies`, or one for `tagged`. Default: detected.
        score_column: The rating column of `pairs`. Default: detected.
        text_column: The text column of `sentences`. Default: detected.
        label_column: The label column of `sentences`. Default: detected.
        tag_column: The tag column of `tagged`. Default: the last column, or UPOS in CoNLL-U.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        A list with a `Result` for each set of vectors on each task.

    Raises:
        InvalidTypeError: If a keyword is unknown, or an argument has the wrong type.
        InvalidValueError: If an argument is out of range, a task is unknown, an option for taggers is set without a
            tagging task, or multilingual vectors need `language`.
        WordloreError: If a file can't be read, a benchmark can't be downloaded, or a tagging task lacks PyTorch.
    """
    if 0 < resamples < _MIN_RESAMPLES:
        raise InvalidValueError(
            f"{Param('resamples')} must be at least {_MIN_RESAMPLES}, or 0 for no intervals, got {resamples}.",
            parameter="resamples",
        )
    options = EvaluationOptions(
        unknown=unknown,
        method=method,
        max_vocab=max_vocab,
        resamples=resamples,
        seed=seed,
        seeds=seeds,
        epochs=epochs,
        device=device,
        threads=threads,
        encoding=encoding,
        header=header,
        columns=columns or (),
        score_column=score_column,
        text_column=text_column,
        label_column=label_column,
        tag_column=tag_column,
    )
    sources = _name_vectors(vectors)
    benchmark_names = catalog.resolve_task_names(_as_list(tasks))
    custom_tasks = list(_iter_custom_tasks(*map(_as_list, (pairs, analogies, sentences, tagged)), options=options))
    tasks_by_name = _collect_tasks(benchmark_names, custom_tasks, progress)
    tagging_tasks = {name: task for name, task in tasks_by_name.items() if isinstance(task, TaggingTask)}
    if not tagging_tasks and (random_start or device != "cpu"):
        parameter = "random_start" if random_start else "device"
        raise InvalidValueError(
            f"{Param(parameter)} applies only to taggers. Add {Param('tasks', 'pos')}, {Param('tasks', 'chunking')} "
            f"or {Param('tagged')}.",
            parameter=parameter,
        )
    # The benchmarks are in English.
    language = language or (None if custom_tasks else "en")

    results = Results()
    outcomes: dict[str, dict[str, Outcome]] = {name: {} for name in tasks_by_name}

    def add_result(label: str, task_name: str, outcome: Outcome) -> None:
        results.append(_build_result(label, task_name, tasks_by_name[task_name], outcome, outcomes[task_name], options))
        outcomes[task_name][label] = outcome

    baseline_dim = 0
    for label, source in sources.items():
        vectors_progress = _prefix_progress(label, progress)
        loaded = as_vectors(source, limit=max_vocab, progress=vectors_progress)
        baseline_dim = baseline_dim or (PROJECTION_DIM if loaded.is_sparse else loaded.vector_size)
        loaded, language_tasks = select_language(loaded, tasks_by_name, language)
        for task_name, outcome in _iter_outcomes(loaded, language_tasks, options, vectors_progress):
            add_result(label, task_name, outcome)
    if random_start:
        (label,) = make_unique_names(["random start"], reserved_names=list(sources))
        for task_name, task in tagging_tasks.items():
            task_progress = _prefix_progress(f"{label}, {task_name}", progress)
            add_result(label, task_name, task.evaluate_random_baseline(baseline_dim, options, task_progress))
    return results


def _iter_outcomes(
    vectors: Vectors, tasks: Mapping[str, Task], options: EvaluationOptions, progress: ProgressCallback
) -> Iterator[tuple[str, Outcome]]:
    """Yield the name of each of `tasks` with the outcome of `vectors` on it."""
    tasks = {name: retokenize_task(task, vectors) for name, task in tasks.items()}
    vocabulary_size = len(vectors)
    if options.unknown == "guess":
        vectors = append_inferred_rows(vectors, (word for task in tasks.values() for word in task.words))
    inferred_words = set(vectors.index_to_key[vocabulary_size:])
    task_options = replace(options, max_vocab=vocabulary_size or None)
    for name, task in tasks.items():
        outcome = task.evaluate_vectors(vectors, task_options, _prefix_progress(name, progress))
        if options.unknown == "guess":
            outcome.policy = f"words are guessed where they can be; {outcome.policy}"
            outcome.details["guessed"] = [word for word in dict.fromkeys(task.words) if word in inferred_words]
        if options.max_vocab:
            outcome.policy = f"only the first {options.max_vocab:,} words are known; {outcome.policy}"
        yield name, outcome


def _iter_custom_tasks(
    pairs: list[StrPath],
    analogies: list[StrPath],
    sentences: list[StrPath],
    tagged: list[StrPath],
    *,
    options: EvaluationOptions,
) -> Iterator[tuple[StrPath, Task]]:
    """Yield the path that names each custom task, and the task."""
    table_options: dict[str, Any] = {"columns": options.columns, "header": options.header, "encoding": options.encoding}
    for path in pairs:
        yield path, SimilarityTask(read_pairs(path, score_column=options.score_column, **table_options))
    for path in analogies:
        yield path, AnalogyTask(read_questions(path, **table_options))
    if sentences:
        from wordlore.evaluation.labeled import read_labeled_sentences
        from wordlore.evaluation.sentiment import SentenceTask

        yield sentences[-1], SentenceTask.from_files(read_labeled_sentences(sentences, options))
    if tagged:
        files = [read_tagged_sentences(path, tag_column=options.tag_column, **table_options) for path in tagged]
        if len(files) == 1:
            _log.info(
                "With one file, a tenth of the sentences is tested and a tenth of the rest is for early stopping."
            )
        yield tagged[-1], TaggingTask(build_splits(files, "tagged"))


def _collect_tasks(
    benchmark_names: list[str], custom_tasks: list[tuple[StrPath, Task]], progress: ProgressCallback
) -> dict[str, Task]:
    """Return the benchmarks and `custom_tasks` by unique names, or the quick tasks if both lists are empty."""
    if not benchmark_names and not custom_tasks:
        return _load_quick_tasks(progress)
    tasks = {name: catalog.load_task(name, progress) for name in benchmark_names}
    custom_names = make_unique_names([path for path, _ in custom_tasks], reserved_names=benchmark_names)
    return tasks | {name: task for name, (_, task) in zip(custom_names, custom_tasks, strict=True)}


def _load_quick_tasks(progress: ProgressCallback) -> dict[str, Task]:
    """Load the default benchmarks. One that is unavailable is skipped with a warning, unless all are."""
    tasks, failures = {}, {}
    for name in catalog.QUICK_TASKS:
        try:
            tasks[name] = catalog.load_task(name, progress)
        except WordloreError as error:
            failures[name] = error
    if not tasks:
        raise WordloreError(
            f"No benchmark is available. {next(iter(failures.values()))} "
            f"Custom files need no download: see {Param('pairs')} and {Param('analogies')}."
        )
    for name, failure in failures.items():
        _log.warning("The task %s is skipped. %s", name, failure)
    return tasks


def _as_list(items: object) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | Vectors) else [items]


def _name_vectors(vectors: VectorsLike | Iterable[VectorsLike] | Mapping[str, VectorsLike]) -> dict[str, VectorsLike]:
    """Return each set of `vectors` by a unique name. Paths are validated now, before any task is run."""
    sources = list(vectors.values()) if isinstance(vectors, Mapping) else _as_list(vectors)
    if not sources:
        raise InvalidValueError(f"{Param('vectors')} must not be empty.", parameter="vectors")
    for source in sources:
        if not isinstance(source, Vectors | str | os.PathLike):
            raise InvalidTypeError(
                f"{Param('vectors')} must be Vectors or the path of a vector file, or a list or dictionary of these, "
                f"got {type(source).__name__}.",
                parameter="vectors",
            )
        if not isinstance(source, Vectors):
            validate_input_file(find_backing_file(source))
    paths = ["vectors" if isinstance(source, Vectors) else source for source in sources]
    return dict(zip(vectors if isinstance(vectors, Mapping) else make_unique_names(paths), sources, strict=True))


def _prefix_progress(prefix: str, progress: ProgressCallback) -> ProgressCallback:
    def report_progress(step: Progress) -> None:
        progress(step._replace(stage=f"{prefix}, {step.stage}"))

    return report_progress


def _build_result(
    label: str,
    task_name: str,
    task: Task,
    outcome: Outcome,
    earlier_outcomes: Mapping[str, Outcome],
    options: EvaluationOptions,
) -> Result:
    def score_section(mask: Array) -> Section:
        score = outcome.item_scores.select_items(outcome.scored & mask).compute_score()
        return Section(score, int((outcome.covered & mask).sum()), int(mask.sum()))

    item_scores = outcome.item_scores.select_items(outcome.scored)
    score = item_scores.compute_score()
    return Result(
        label,
        task_name,
        score,
        covered=int(outcome.covered.sum()),
        total=len(outcome.covered),
        unit=task.unit,
        metric=task.metric,
        policy=outcome.policy,
        interval=None if score is None else item_scores.compute_interval(options.resamples, options.seed),
        sections={name: score_section(mask) for name, mask in outcome.sections.items()},
        differences=[_compare_outcomes(outcome, other, name, options) for name, other in earlier_outcomes.items()],
        **outcome.details,
    )


def _compare_outcomes(left: Outcome, right: Outcome, right_label: str, options: EvaluationOptions) -> Difference:
    """Return the score of `left` minus that of `right`, on the items that both cover."""
    left_mask, right_mask = (
        outcome.covered if outcome.compared is None else outcome.compared for outcome in (left, right)
    )
    mask = left_mask & right_mask
    left_items, right_items = left.item_scores.select_items(mask), right.item_scores.select_items(mask)
    left_score, right_score = left_items.compute_score(), right_items.compute_score()
    if left_score is None or right_score is None:
        return Difference(right_label, None, int(mask.sum()), left_items.test, None, False)
    p_value = left_items.compute_p_value(right_items, options.resamples, options.seed)
    is_significant = p_value is not None and p_value < SIGNIFICANCE_LEVEL
    return Difference(right_label, left_score - right_score, int(mask.sum()), left_items.test, p_value, is_significant)
