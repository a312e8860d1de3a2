import ast
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import wordlore

WORDS = list("abcdefgh")


@pytest.fixture
def vectors():
    return wordlore.Vectors(WORDS, np.random.default_rng(0).normal(size=(8, 3)))


for_each_function = pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda source: wordlore.align(source, source).vectors.tolist(), "source"),
        (lambda source: wordlore.compare(source, source, "a"), "a"),
        (lambda source: wordlore.features(source, WORDS).to_numpy().tolist(), "vectors"),
        (lambda source: wordlore.similarity(source, [("a", "b")]).values.tolist(), "vectors"),
        (lambda source: wordlore.similarity_matrix(source, WORDS).values.tolist(), "vectors"),
    ],
    ids=["align", "compare", "features", "similarity", "similarity_matrix"],
)


@for_each_function
def test_accepts_vector_path(vectors, tmp_path, call, parameter):
    vectors.save(tmp_path / "v.lore")
    assert call(str(tmp_path / "v.lore")) == call(vectors)


@for_each_function
def test_rejects_ndarray(vectors, call, parameter):
    with pytest.raises(wordlore.InvalidTypeError, match="ndarray") as caught:
        call(vectors.vectors)
    assert caught.value.parameter == parameter


def test_evaluate_accepts_path_inside_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("one.txt", "a 1 0\nb 1 1\nc 0 1\nd -1 0\n")
        archive.writestr("two.txt", "a 1 0\n")
    (tmp_path / "pairs").write_text("a b 3\na c 2\na d 1\n")
    (result,) = wordlore.evaluate(tmp_path / "both.zip" / "one.txt", pairs=tmp_path / "pairs")
    assert result.score == pytest.approx(100)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("'numpy' in sys.modules", "False"), ("wordlore.integrations.to_torch.__name__", "to_torch")],
    ids=["numpy_is_not_loaded", "subpackage_is_reachable"],
)
def test_import_is_lazy(expression, expected):
    program = f"import sys, wordlore; print({expression})"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == f"{expected}\n"


@pytest.mark.parametrize("directory", ["examples", "reproduce"])
def test_scripts_use_only_documented_names(directory):
    root = Path(__file__).parents[1]
    code_spans = re.findall("`.*?`", (root / "docs/python.md").read_text("utf-8"))
    documented = set(re.findall(r"[\w.]+", " ".join(code_spans)))
    used = set()
    for path in (root / directory).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("wordlore."):
                used |= {node.module, *(name.name for name in node.names)}
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "wordlore":
                used.add(node.attr)
    assert "train" in used
    assert used - documented == set()
