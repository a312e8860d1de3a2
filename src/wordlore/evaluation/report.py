"""Evaluation results as text tables, Markdown and CSV. Words and file names are escaped for each format."""

import re
from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from wordlore._io.tables.writer import format_cell
from wordlore.evaluation.results import Result, select_sections, tabulate_results
from wordlore.formatting import format_number
from wordlore.validation import validate_parameters


class ReportTable(NamedTuple):
    """A table of formatted cells. `right_aligned` has the indices of the numeric columns."""

    title: str
    header: list[str]
    rows: list[list[str]]
    right_aligned: Sequence[int] = ()


def build_report_tables(results: Sequence[Result], *, sections: bool = False) -> list[ReportTable]:
    """Return the tables of scores, differences, features and guessed words, omitting empty ones."""
    tables = [
        _build_score_table(results, sections),
        _build_difference_table(results),
        _build_feature_table(results),
        _build_guess_table(results),
    ]
    return [table for table in tables if table.rows]


def describe_policies(results: Sequence[Result]) -> list[str]:
    """Return a line for each distinct metric and policy, with the tasks that use it."""
    tasks: dict[str, dict[str, None]] = {}
    for result in results:
        tasks.setdefault(f"{result.metric} × 100; {result.policy}.", {})[result.task] = None
    return [f"{', '.join(names)}: {policy}" for policy, names in tasks.items()]


@validate_parameters
def to_markdown(results: Sequence[Result], *, sections: bool = False) -> str:
    """Format evaluation results as Markdown.

    Args:
        results: The results of `evaluate`.
        sections: Whether to list every section of the analogies, and not only the semantic and syntactic totals.

    Returns:
        Tables of the scores, differences, features and guessed words, followed by the scoring policies.

    Raises:
        InvalidTypeError: If `results` is not a list of `Result`s.
    """
    blocks = []
    for table in build_report_tables(results, sections=sections):
        rule = ["---:" if column in table.right_aligned else "---" for column in range(len(table.header))]
        header, *rows = ([_escape_markdown(text) for text in row] for row in [table.header, *table.rows])
        blocks += [table.title, "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])]
    blocks.append("\n".join(f"- {_escape_markdown(line)}" for line in describe_policies(results)))
    return "\n\n".join(filter(None, blocks)) + "\n"


@validate_parameters
def to_csv(results: Sequence[Result], *, sections: bool = False) -> str:
    """Format evaluation results as CSV.

    Args:
        results: The results of `evaluate`.
        sections: Whether to list every section of the analogies, and not only the semantic and syntactic totals.

    Returns:
        A row for each result and section, with three additional columns for each set of vectors that is compared with.

    Raises:
        InvalidTypeError: If `results` is not a list of `Result`s.
    """
    columns, rows = tabulate_results(results, sections=sections)
    rounded = ([float(f"{value:.6g}") if isinstance(value, float) else value for value in row] for row in rows)
    lines: list[Sequence[object]] = [[name for name, _ in columns], *rounded]
    return "".join(",".join(map(format_cell, line)) + "\n" for line in lines)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", " ".join(text.splitlines()))


def _group_by_task(results: Sequence[Result]) -> list[list[Result]]:
    tasks: dict[str, list[Result]] = {}
    for result in results:
        tasks.setdefault(result.task, []).append(result)
    return list(tasks.values())


def _build_score_table(results: Sequence[Result], sections: bool) -> ReportTable:
    rows = []
    for group in _group_by_task(results):
        for result in group:
            interval = "" if result.interval is None else "{:.1f} to {:.1f}".format(*result.interval)
            seeds = "" if result.spread is None else f"± {result.spread:.2f} over {len(result.runs)} seeds"
            covered = f"{result.covered:,} of {result.total:,} {result.unit}"
            rows.append([result.task, result.vectors, format_number(result.score, ".1f"), interval, covered, seeds])
        for name in select_sections(group[0], sections):
            for result in group:
                section = result.sections[name]
                covered = f"{section.covered:,} of {section.total:,} {result.unit}"
                rows.append(
                    [f"{result.task}: {name}", result.vectors, format_number(section.score, ".1f"), "", covered, ""]
                )
    column_count = 6 if any(row[5] for row in rows) else 5
    header = ["task", "vectors", "score", "95% interval", "covered", "spread"]
    return ReportTable("", header[:column_count], [row[:column_count] for row in rows], right_aligned=[2, 3])


def _build_difference_table(results: Sequence[Result]) -> ReportTable:
    rows = [
        [
            *(
                result.task,
                result.vectors,
                difference.other,
                format_number(difference.difference, "+.1f"),
                f"{difference.items:,}",
            ),
            "<0.001" if difference.p is not None and difference.p < 0.001 else format_number(difference.p),
            "n/a" if difference.p is None else "yes" if difference.significant else "no",
            difference.test,
        ]
        for group in _group_by_task(results)
        for result in group
        for difference in result.differences
    ]
    header = ["task", "vectors", "against", "difference", "items", "p", "significant", "test"]
    return ReportTable("Differences, on the items that both cover:", header, rows, right_aligned=[3, 4, 5])


def _build_guess_table(results: Sequence[Result]) -> ReportTable:
    rows = [
        [
            result.task,
            result.vectors,
            f"{len(result.guessed):,}",
            shorten(", ".join(result.guessed), 200, placeholder=" ..."),
        ]
        for result in results
        if result.guessed
    ]
    return ReportTable(
        "Guessed words (JSON and CSV list all of them):", ["task", "vectors", "count", "words"], rows, [2]
    )


def _build_feature_table(results: Sequence[Result]) -> ReportTable:
    rows = [
        [result.task, result.vectors, label, f"{weight:.3f}", feature]
        for result in results
        for label, features in result.features.items()
        for feature, weight in features
    ]
    header = ["task", "vectors", "label", "weight", "feature"]
    return ReportTable("The features that weigh most:", header, rows, right_aligned=[3])
