"""Selects documents by their fields, according to the conditions in `where`."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from wordlore._io.tables import normalize_label
from wordlore._io.tables.cells import MISSING_VALUES
from wordlore.config import CONDITION
from wordlore.errors import InvalidValueError
from wordlore.naming import Param

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = r"-?\d+(?:[.,]\d+)?"
_DATE = r"\d{4}-\d\d(?:-\d\d)?"
_BOUND = f"{_DATE}|{_NUMBER}"
_RANGE = re.compile(rf"({_BOUND})?\s*\.\.\s*({_BOUND})?(?<!^\.\.)")


class DocumentFilter:
    """Accepts a document if each field matches one of its `=` conditions, and all of its other conditions."""

    def __init__(self, where: Sequence[str]) -> None:
        self._where = where
        self._conditions_by_field: dict[str, list[tuple[str, str, str]]] = {}
        for condition in where:
            name, relation, value = (part.strip() for part in CONDITION.split(condition, 1))
            if relation in _COMPARISONS and not re.fullmatch(_BOUND, value):
                raise InvalidValueError(
                    f"{Param('where', condition)} needs a number, or a date such as 1990-12-31.", parameter="where"
                )
            self._conditions_by_field.setdefault(name, []).append((condition, relation, value))
        self.field_names = list(self._conditions_by_field)
        self._matched_conditions: set[str] = set()
        self._has_accepted = False
        self._accepts_value = lru_cache(4096)(self._evaluate_conditions)

    def accepts(self, fields: Mapping[str, str]) -> bool:
        # No short circuit: every field is evaluated, to record which conditions ever match.
        is_accepted = all([self._accepts_value(name, fields.get(name, "")) for name in self.field_names])  # noqa: C419
        self._has_accepted |= is_accepted
        return is_accepted

    def _evaluate_conditions(self, name: str, cell: str) -> bool:
        alternatives, requirements = list[bool](), list[bool]()
        for condition, relation, value in self._conditions_by_field[name]:
            if relation in _COMPARISONS:
                requirements.append(_compare_to_bound(cell, relation, value, condition))
                continue
            if bounds := _RANGE.fullmatch(value):
                limits = zip((">=", "<="), bounds.groups(), strict=True)
                is_match = all(
                    _compare_to_bound(cell, comparison, bound, condition) for comparison, bound in limits if bound
                )
            else:
                is_match = _normalize_value(cell) == _normalize_value(value)
            if is_match:
                self._matched_conditions.add(condition)
            (alternatives if relation == "=" else requirements).append(is_match == (relation == "="))
        return all(requirements) and (any(alternatives) or not alternatives)

    def validate_matches(self) -> list[str]:
        """Return a warning for each value that never occurred. Raise `InvalidValueError` if nothing was accepted."""
        hint = f"Check the values of {Param('where')}."
        if self._where and not self._has_accepted:
            raise InvalidValueError(f"No row has {' and '.join(self._where)}. {hint}", parameter="where")
        return [
            f"No row has {name}={value}. {hint}"
            for name, conditions in self._conditions_by_field.items()
            for condition, relation, value in conditions
            if relation not in _COMPARISONS and condition not in self._matched_conditions
        ]


def _compare_to_bound(cell: str, comparison: str, bound: str, condition: str) -> bool:
    """Compare `cell` with `bound`. Dates are compared at the precision of `bound`, so `<=1990` includes that year."""
    cell = cell.strip()
    if cell.lower() in (*MISSING_VALUES, "none"):
        return False
    if re.match(_DATE, cell) and re.fullmatch(rf"{_DATE}|\d{{4}}", bound):
        length = min(len(cell), len(bound))
        return _COMPARISONS[comparison](int(cell[:length].replace("-", "")), int(bound[:length].replace("-", "")))
    # In 1,234 the comma could be a thousands separator or a decimal separator.
    if all(re.fullmatch(_NUMBER, value) and not re.search(r",\d{3}$", value) for value in (cell, bound)):
        return _COMPARISONS[comparison](float(cell.replace(",", ".")), float(bound.replace(",", ".")))
    raise InvalidValueError(
        f"{Param('where', condition)} can't be applied to {cell[:40]!r}. "
        "Ranges need plain numbers, or dates such as 1990-12-31.",
        parameter="where",
    )


def _normalize_value(value: str) -> str:
    # A table that was exported from a data frame may have 1990.0 for 1990.
    value = normalize_label(value)
    return value[:-2] if value.endswith((".0", ",0")) and value[:-2].isdigit() else value
