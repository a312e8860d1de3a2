import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pytest

from wordlore import InvalidTypeError, InvalidValueError, WordloreError
from wordlore._io.files import StrPath
from wordlore._runtime.progress import ProgressCallback
from wordlore.validation import PositiveInt, Range, validate_parameters, validate_value

if TYPE_CHECKING:
    import polars as pl

type Mode = Literal["skip", "guess"]
Rate = Annotated[float | None, Range(0, 1, exclusive=True)]


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (PositiveInt, np.int32(1)),
        (PositiveInt | None, None),
        (Rate, 1),
        (Rate, np.float32(0.5)),
        (Rate, None),
        (bool, np.True_),
        (Mode, "skip"),
        (Mode | StrPath, "other"),
        (StrPath, Path("a")),
        (Sequence[str], np.array(["a"])),
        (list[Mode], ("skip",)),
        (Iterable[tuple[str, str]], [["a", "b"]]),
        (ProgressCallback, print),
    ],
)
def test_accepts_value_that_satisfies_hint(hint, value):
    assert validate_value("name", value, hint) is None


@pytest.mark.parametrize(
    ("hint", "value", "error_type"),
    [
        (PositiveInt, 0, ValueError),
        (PositiveInt | None, -1, ValueError),
        (PositiveInt, 1.0, TypeError),
        (PositiveInt, True, TypeError),
        (PositiveInt, None, TypeError),
        (Rate, 0, ValueError),
        (Rate, 1.5, ValueError),
        (Rate, float("nan"), ValueError),
        (Annotated[float, Range(0)], float("inf"), ValueError),
        (bool, "no", TypeError),
        (Mode, "skp", ValueError),
        (Mode, np.zeros(2), TypeError),
        (StrPath, 3, TypeError),
        (Iterable[str], "word", TypeError),
        (Iterable[str], ["word", 1], TypeError),
        (Sequence[str], iter("a"), TypeError),
        (list[Mode], ["skp"], ValueError),
        (ProgressCallback, "print", TypeError),
    ],
)
def test_rejects_value_that_violates_hint(hint, value, error_type):
    with pytest.raises(error_type) as caught:
        validate_value("name", value, hint)
    assert isinstance(caught.value, WordloreError)
    assert caught.value.parameter == "name"


@validate_parameters
def collect_words(
    words: Iterable[str], *limits: PositiveInt, mode: "Mode" = "skip", frame: "pl.DataFrame | None" = None
):
    return list(words)


def test_decorator_does_not_consume_iterator():
    assert collect_words(iter(["a", "b"])) == ["a", "b"]


def test_decorator_ignores_type_imported_only_for_type_checking():
    assert collect_words(["a"], frame=object()) == ["a"]


@pytest.mark.parametrize(
    ("args", "kwargs", "error_type", "parameter"),
    [
        (["a"], {}, InvalidTypeError, "words"),
        ([[], 1, 0], {}, InvalidValueError, "limits"),
        ([[]], {"mode": "skp"}, InvalidValueError, "mode"),
        ([[]], {"mdoe": "skip"}, InvalidTypeError, "mdoe"),
    ],
)
def test_decorator_names_invalid_parameter(args, kwargs, error_type, parameter):
    with pytest.raises(error_type) as caught:
        collect_words(*args, **kwargs)
    assert caught.value.parameter == parameter


def test_message_gives_parameter_constraint_and_value():
    with pytest.raises(InvalidValueError, match=r"^dim must be at least 1, got 0\.$"):
        validate_value("dim", 0, PositiveInt)


def test_pickled_error_keeps_parameter():
    error = pickle.loads(pickle.dumps(InvalidValueError("message", parameter="dim")))
    assert (str(error), error.parameter) == ("message", "dim")
