"""What strict mypy reports for a user's script."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import wordlore

SETUP = ["import wordlore", 'v = wordlore.train("corpus.txt", dim=100, tokenizer="whitespace")']
EXPECTED_ERRORS = {
    'wordlore.trian("corpus.txt")': "attr-defined",
    "wordlore.integrations.to_trch(v)": "attr-defined",
    'v.most_similr("king")': "attr-defined",
    'wordlore.train("corpus.txt", dimm=100)': "call-arg",
    'wordlore.load("a.lore", limt=100)': "call-arg",
    'wordlore.train("corpus.txt", dim="100")': "arg-type",
    'wordlore.train("corpus.txt", tokenizer="whitespaec")': "arg-type",
    'wordlore.count("corpus.txt", keep_case="no")': "arg-type",
}
TYPED_EXPRESSIONS = ["v", 'v.most_similar("king")', 'v["king"]', "v.vectors", 'wordlore.fit("corpus.txt").vectors']


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The text that mypy prints for each line of the script."""
    pytest.importorskip("mypy")
    lines = [*SETUP, *EXPECTED_ERRORS, *(f"reveal_type({expression})" for expression in TYPED_EXPRESSIONS)]
    script = tmp_path_factory.mktemp("typing") / "script.py"
    script.write_text("\n".join(lines), encoding="utf-8")
    source_root = Path(wordlore.__file__).parents[1]
    # The project's settings and cache save analysing the dependencies again.
    output = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", str(script)],
        cwd=source_root.parent,
        env=os.environ | {"MYPYPATH": str(source_root)},
        capture_output=True,
        text=True,
    ).stdout
    return {line: " ".join(re.findall(rf"script\.py:{number}: (.*)", output)) for number, line in enumerate(lines, 1)}


def test_accepts_valid_call(reports):
    assert [reports[line] for line in SETUP] == ["", ""]


@pytest.mark.parametrize(("line", "error_code"), EXPECTED_ERRORS.items())
def test_rejects_mistake(reports, line, error_code):
    assert f"[{error_code}]" in reports[line]


@pytest.mark.parametrize("expression", TYPED_EXPRESSIONS)
def test_expression_is_not_any(reports, expression):
    (revealed,) = re.findall('Revealed type is "(.*)"', reports[f"reveal_type({expression})"])
    # Type arguments, such as an array's shape, may be `Any`.
    while (outer := re.sub(r"\[[^\[\]]*\]", "", revealed)) != revealed:
        revealed = outer
    assert "Any" not in revealed.split(" | ")
