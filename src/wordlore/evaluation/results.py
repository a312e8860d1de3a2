"""The result types of `evaluate`. Scores are percentages: Spearman's ρ, accuracy or F1, times 100."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from wordlore._io.files import StrPath, open_text
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.results import TabularResult
from wordlore.validation import validate_parameters

if TYPE_CHECKING:
    import polars as pl

_SUMMARY_SECTIONS = ("semantic", "syntactic")


@dataclass(frozen=True)
class Section:
    """The score on one named section of a task.

    Attributes:
        score: The score, or None if no item is scored.
        covered: The number of items whose words have vectors.
        total: The number of items.
    """

    score: float | None
    covered: int
    total: int


@dataclass(frozen=True)
class Difference:
    """The comparison of two sets of vectors on the items that both cover.

    Attributes:
        other: The name of the vectors that are compared with.
        difference: The score minus that of `other`, or None if either is undefined.
        items: The number of items that both cover.
        test: The name of the significance test.
        p: The two-sided p-value, or None if no test was run.
        significant: Whether `p` is below 0.05.
    """

    other: str
    difference: float | None
    items: int
    test: str
    p: float | None
    significant: bool


@dataclass
class Result:
    """The result of one set of vectors on one task.

    Attributes:
        vectors: The name of the vectors.
        task: The name of the task.
        score: The metric times 100, or None if no item is covered. For a tagger, the mean of `runs`.
        covered: The number of items whose words have vectors.
        total: The number of items.
        unit: The noun for the items, such as "pairs".
        metric: "Spearman", "accuracy" or "F1".
        policy: A description of how words were matched and how unknown words were scored.
        interval: The 95% bootstrap interval of `score`.
        sections: The score on each named section of the task.
        differences: The comparison with each earlier set of vectors.
        runs: A tagger's score for each seed.
        spread: The standard deviation of `runs`.
        features: For each label of a classifier, the named features with the largest weights.
        tuned: The hyperparameters that were selected on the development data.
        guessed: The task's words whose vectors were inferred.
    """

    vectors: str
    task: str
    score: float | None
    covered: int
    total: int
    unit: str
    metric: str
    policy: str
    interval: tuple[float, float] | None = None
    sections: dict[str, Section] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    runs: list[float] = field(default_factory=list)
    spread: float | None = None
    features: dict[str, list[tuple[str, float]]] = field(default_factory=dict)
    tuned: dict[str, Any] = field(default_factory=dict)
    guessed: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Returns:
            The attributes by name, with sections and differences as dictionaries.
        """
        return asdict(self)


class Results(list[Result], TabularResult):
    """A list with a `Result` for each set of vectors on each task."""

    def to_polars(self) -> "pl.DataFrame":
        """Convert the results to a data frame.

        Returns:
            The columns of `to_csv`, with a row for each result, whose `section` is null, and for each of its sections.
        """
        import polars as pl

        columns, rows = tabulate_results(self, sections=True)
        return pl.DataFrame(rows, schema=columns, orient="row")

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to values that `json.dumps` accepts.

        Returns:
            The attributes of each result, in a list under the key "results".
        """
        return {"results": [result.to_dict() for result in self]}


def select_sections(result: Result, include_all: bool) -> dict[str, Section]:
    """Return all sections of `result` if `include_all`, and otherwise only the semantic and syntactic totals."""
    return {name: section for name, section in result.sections.items() if include_all or name in _SUMMARY_SECTIONS}


def tabulate_results(results: Sequence[Result], *, sections: bool) -> tuple[list[tuple[str, type]], list[list[object]]]:
    """Return the name and type of each column, and a row for each of `results` and each selected section."""
    others = list(dict.fromkeys(difference.other for result in results for difference in result.differences))
    has_guesses = any(result.guessed for result in results)
    columns: list[tuple[str, type]] = [("vectors", str), ("task", str), ("section", str)]
    columns += [(name, float) for name in ("score", "low", "high", "spread")]
    columns += [("covered", int), ("total", int), ("metric", str), ("policy", str)]
    if has_guesses:
        columns.append(("guessed", str))
    for other in others:
        columns += [
            (f"difference against {other}", float),
            (f"items against {other}", int),
            (f"p against {other}", float),
        ]

    rows = []
    for result in results:
        row: list[object] = [result.vectors, result.task, None, result.score, *(result.interval or (None, None))]
        row += [result.spread, result.covered, result.total, result.metric, result.policy]
        if has_guesses:
            row.append(", ".join(result.guessed))
        differences = {difference.other: difference for difference in result.differences}
        for difference in map(differences.get, others):
            row += [difference.difference, difference.items, difference.p] if difference else [None] * 3
        rows.append(row)
        for name, section in select_sections(result, sections).items():
            row = [result.vectors, result.task, name, section.score, None, None, None, section.covered, section.total]
            rows.append(row + [None] * (len(columns) - len(row)))
    return columns, rows


@validate_parameters
def read_results(
    paths: StrPath | Iterable[StrPath], tasks: str | Iterable[str] = (), *, encoding: str = "utf-8"
) -> Results:
    """Read results that `Results.save` or the command `evaluate` wrote as JSON.

    Args:
        paths: One or more JSON files. If several have a result for the same vectors and task, the last is used.
        tasks: The names of the tasks to keep. Default: all.
        encoding: The encoding of the files.

    Returns:
        The results, in the order of the files.

    Raises:
        InvalidValueError: If one of `tasks` is in none of the files.
        WordloreError: If a file can't be read, or contains no evaluation results.
    """
    results: dict[tuple[str, str], Result] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        with open_text(path, encoding) as stream:
            text = stream.read()
        try:
            document = json.loads(text)
            entries = document["results"] if isinstance(document, dict) else document
            results |= {(result.vectors, result.task): result for result in map(_parse_result, entries)}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise WordloreError(
                f"{path} is not the JSON output of evaluate ({error}). Save the results as JSON."
            ) from error
    available = list(dict.fromkeys(task for _, task in results))
    entries = [tasks] if isinstance(tasks, str) else tasks
    requested = [name for entry in entries for name in ([entry] if entry in available else entry.split(","))]
    for name in requested:
        if name not in available:
            raise InvalidValueError(
                f"The results have no task {name!r}. Their tasks are: {', '.join(available)}.", parameter="tasks"
            )
    return Results(result for result in results.values() if result.task in (requested or available))


def _parse_result(entry: dict[str, Any]) -> Result:
    result = Result(**entry)
    result.score = None if result.score is None else float(result.score)
    result.interval = result.interval and (float(result.interval[0]), float(result.interval[1]))
    result.sections = {name: Section(**section) for name, section in entry.get("sections", {}).items()}
    result.differences = [Difference(**difference) for difference in entry.get("differences", [])]
    result.features = {label: [(name, weight) for name, weight in top] for label, top in result.features.items()}
    return result
