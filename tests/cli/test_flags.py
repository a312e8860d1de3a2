import pickle

import pytest
import typer

from wordlore._runtime.processes import open_process_pool
from wordlore.cli.commands import app
from wordlore.cli.flags import FlagStyle
from wordlore.naming import Call, Param, use_name_style


@pytest.fixture(scope="module")
def style():
    style = FlagStyle()
    style.select_command(typer.main.get_command(app), "features")
    return pickle.loads(pickle.dumps(style))


@pytest.mark.parametrize(
    ("reference", "expected_python", "expected_shell"),
    [
        (Param("min_count"), "`min_count`", "--min-count"),
        (Param("parts"), "`parts`", "--part"),
        (Param("vectors"), "`vectors`", "VECTORS"),
        (Param("device", "cuda"), "device='cuda'", "--device cuda"),
        (Param("keep_case", True), "keep_case=True", "--keep-case"),
        (Param("header", False), "header=False", "--no-header"),
        (Param("parts", ["a", "min_count b"]), "parts=['a', 'min_count b']", "--part a --part 'min_count b'"),
        (Call("load", format="glove"), "wordlore.load(..., format='glove')", "wordlore convert --from glove"),
        (Call("Vectors.language"), "wordlore.Vectors.language", "wordlore.Vectors.language"),
    ],
)
def test_reference_follows_active_style(style, reference, expected_python, expected_shell):
    with use_name_style(style):
        assert f"{reference}" == expected_shell
    assert f"{reference}" == expected_python


def test_worker_process_inherits_style(style):
    with use_name_style(style), open_process_pool(1) as pool:
        assert pool.submit(str, Param("parts")).result() == "--part"
