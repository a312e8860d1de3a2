import sys
from pathlib import Path

import pytest

# The reproductions are run from a checkout, and are not installed.
sys.path.insert(0, str(Path(__file__).parents[2]))


@pytest.fixture
def read_report_table():
    """Return a function that reads the rows of a report section, keyed by their first `key_length` cells."""

    def read_table(directory, section, key_length=1):
        text = (directory / "report.md").read_text(encoding="utf-8").split(f"## {section}\n")[1].split("\n## ")[0]
        rows = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]
        return {" ".join(row[:key_length]): row[key_length:] for row in rows}

    return read_table
