"""Parsing of single cells: numbers in the file's notation, missing values and category labels."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from wordlore.errors import WordloreError

# In lower case.
MISSING_VALUES = frozenset(("", "-", "#", "na", "n/a", "#n/a", "null", "nan"))
_THOUSANDS_SEPARATORS = "'’ \u00a0\u2009\u202f"
# Both are keyed by the decimal separator. The other one of "." and "," separates thousands.
_NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[-+−]?(?:[1-9]\d{{0,2}}(?:[{thousands}{_THOUSANDS_SEPARATORS}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:[eE][-+−]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}
_NUMBER_TRANSLATIONS = {
    decimal: str.maketrans(f"{decimal}−", ".-", thousands + _THOUSANDS_SEPARATORS)
    for decimal, thousands in (".,", ",.")
}


@lru_cache(8192)
def parse_number(cell: str, decimal: str = ".,") -> float | None:
    """Return the finite value of `cell`, or None. The decimal separators in `decimal` are tried in order."""
    for separator in decimal:
        if _NUMBER_PATTERNS[separator].fullmatch(cell):
            try:
                value = float(cell.translate(_NUMBER_TRANSLATIONS[separator]))
            except ValueError:
                return None
            return value if math.isfinite(value) else None
    return None


def detect_decimal_separator(cells: Collection[str], separator: str, name: object) -> str | None:
    """Infer the decimal separator of the file `name` from `cells`. Return None if both give the same values."""
    interpretations = {cell: (parse_number(cell, "."), parse_number(cell, ",")) for cell in cells}
    unambiguous = ((point, comma) for point, comma in interpretations.values() if (point is None) != (comma is None))
    votes = Counter("." if comma is None else "," for _, comma in unambiguous)
    ambiguous_cell = next((cell for cell, (point, comma) in interpretations.items() if point != comma), None)
    if votes or ambiguous_cell is None:
        return max(votes, key=votes.__getitem__, default=None)
    # Every separator is followed by three digits, so it may separate thousands.
    if "," in ambiguous_cell and separator == ",":
        return "."
    # Semicolon delimiters, or integers such as 987, suggest that "." separates thousands. Comma delimiters exclude it.
    has_integers = any(re.fullmatch(r"-?\d\d\d?", cell) for cell in cells)
    if "." in ambiguous_cell and (separator == "," or not (separator == ";" or has_integers)):
        return "."
    low, high = sorted(filter(None, interpretations[ambiguous_cell]), key=abs)
    raise WordloreError(
        f"{name}: {ambiguous_cell!r} could be {low:g} or {high:.0f}, and no other number shows which. "
        "Save the numbers without thousands separators, or with four decimals."
    )


def normalize_label(cell: str) -> str:
    """Return the comparison key of a label: NFKC-normalized, case-folded and without a trailing period."""
    label = unicodedata.normalize("NFKC", cell).strip().casefold()
    return label.removesuffix(".") if label[-2:-1].isalpha() else label
