"""Terminal output: results on standard output, progress on standard error. User text is never parsed as markup."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from wordlore._runtime.progress import Progress, ProgressCallback

_LOG_INTERVAL_SECONDS = 5


def print_json(value: object) -> None:
    """Print `value` as JSON, in batches. Encoding a long list in one call takes ten times its text's size in memory."""
    fragments = json.JSONEncoder(ensure_ascii=False, indent=2, allow_nan=False).iterencode(value)
    while text := "".join(islice(fragments, 100_000)):
        print(re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text), end="")
    print()


def printable(text: str, *, lines: bool = False) -> str:
    """Return `text` with terminal control characters escaped. With `lines`, newlines and tabs are preserved."""
    control_pattern = "[\0-\x08\x0b-\x1f\x7f-\x9f]" if lines else "[\0-\x1f\x7f-\x9f]"
    return re.sub(control_pattern, lambda match: repr(match[0])[1:-1], text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Sequence[int] = ()) -> None:
    """Print aligned columns, without truncation or wrapping. `right_aligned` holds the indices of numeric columns."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for index, (cell, width) in enumerate(zip(line, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if index in right_aligned else cell + padding)
        print("  ".join(cells).rstrip())


@contextmanager
def progress_display() -> Iterator[ProgressCallback]:
    """Yield a progress callback that draws a bar for each stage, or prints lines if stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield _ProgressLogger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as ProgressBars

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[note]}", markup=False),
    )
    tasks: dict[str, TaskID] = {}
    with ProgressBars(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bars:

        def update_bar(progress: Progress) -> None:
            if progress.stage not in tasks:
                tasks[progress.stage] = bars.add_task(printable(progress.stage), total=progress.total, note="")
            bars.update(tasks[progress.stage], completed=progress.done, total=progress.total, note=progress.note)

        yield update_bar


class _ProgressLogger:
    """A progress callback that prints a line every `_LOG_INTERVAL_SECONDS`, and when a stage finishes."""

    def __init__(self) -> None:
        # The time and the value of `done` in each stage's first report.
        self._first_reports: dict[str, tuple[float, float]] = {}
        self._finished_stages: set[str] = set()
        self._last_print_time = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        stage, done, total, note = progress
        now = time.monotonic()
        start_time, done_at_start = self._first_reports.setdefault(stage, (now, done))
        if total is not None and done >= total:
            if stage in self._finished_stages:
                return
            self._finished_stages.add(stage)
            state = f"done in {now - start_time:.1f} s"
        elif now - self._last_print_time < _LOG_INTERVAL_SECONDS:
            return
        elif total is None or done <= done_at_start:
            state = f"{now - start_time:.0f} s so far"
        else:
            remaining_seconds = (now - start_time) * (total - done) / (done - done_at_start)
            state = f"{done / total:.0%}, {timedelta(seconds=round(remaining_seconds))} left"
        self._last_print_time = now
        print(printable(f"{stage}: {state}" + (f", {note}" if note else "")), file=sys.stderr)
