"""Progress reports. The library prints nothing: it calls a `ProgressCallback`, and logs to the `wordlore` logger."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """The state of one stage of a long operation.

    Attributes:
        stage: The name of the stage, such as "Reading".
        done: The number of completed units.
        total: The total number of units, or None if it is unknown.
        note: Additional text to display, such as the current loss.
    """

    stage: str
    done: float
    total: float | None
    note: str = ""


ProgressCallback = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """Discard `progress`. This is the default callback."""
