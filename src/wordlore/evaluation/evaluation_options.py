"""The options that `evaluate` passes to its tasks and file readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wordlore.config import Device

type UnknownWordPolicy = Literal["skip", "zero", "guess"]
type AnalogyMethod = Literal["add", "mul"]


@dataclass(frozen=True)
class EvaluationOptions:
    """The keywords of `evaluate` that tasks and file readers depend on. `evaluate` validates and documents them."""

    unknown: UnknownWordPolicy = "skip"
    method: AnalogyMethod = "add"
    max_vocab: int | None = None
    resamples: int = 1000
    seed: int = 0
    seeds: int = 3
    epochs: int | None = None
    device: Device = "cpu"
    threads: int | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    columns: Sequence[str] = ()
    score_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    tag_column: str | None = None
