"""Number formatting for messages and reports."""


def format_number(value: float | None, form: str = ".3f") -> str:
    """Format `value` with the format specification `form`. None and NaN give "n/a"."""
    return "n/a" if value is None or value != value else format(value, form)


def format_size(byte_count: float) -> str:
    """Format `byte_count` with a decimal unit, as in "1.5 GB"."""
    for unit_bytes, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if byte_count >= unit_bytes:
            return f"{byte_count / unit_bytes:,.1f} {unit}"
    return f"{byte_count:,.0f} bytes"
