import inspect
import os
import pickle
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from wordlore.cli.app import main

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")
os.environ["WORDLORE_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def data_directory():
    """Return the directory of real corpora, lexicons and benchmarks."""
    directory = os.environ.get("WORDLORE_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("needs real data: set WORDLORE_DATA")
    return Path(directory)


_GENSIM_PROGRAM = """
import pickle, sys
{source}
with open(sys.argv[1], "rb") as file:
    result = {name}(*pickle.load(file))
with open(sys.argv[1], "wb") as file:
    pickle.dump(result, file)
"""


@pytest.fixture(scope="session")
def run_with_gensim(tmp_path_factory):
    """Return a function that calls `function(*arguments)` in the interpreter that WORDLORE_GENSIM_PYTHON names.

    Only the source of `function` is sent, so it must do its own imports. Arguments and result are pickled to a file.
    """
    interpreter = os.environ.get("WORDLORE_GENSIM_PYTHON")
    if not interpreter:
        pytest.skip("needs an interpreter with gensim: set WORDLORE_GENSIM_PYTHON")
    # Tests may change the working directory.
    interpreter = Path(interpreter).absolute()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "src")}

    def call_function(function, *arguments):
        path = tmp_path_factory.mktemp("gensim") / "exchange.pickle"
        path.write_bytes(pickle.dumps(arguments))
        program = _GENSIM_PROGRAM.format(source=textwrap.dedent(inspect.getsource(function)), name=function.__name__)
        subprocess.run([interpreter, "-c", program, path], env=environment, check=True)
        return pickle.loads(path.read_bytes())

    return call_function


@pytest.fixture(scope="session")
def load_with_gensim(run_with_gensim):
    """Return a function that gives the words and the matrix that gensim reads from a word2vec or GloVe file."""

    def load_file(path, options):
        from gensim.models import KeyedVectors

        keyed = KeyedVectors.load_word2vec_format(path, **options)
        return keyed.index_to_key, keyed.vectors

    return lambda path, **options: run_with_gensim(load_file, path, options)


class CommandResult(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Return a function that runs `wordlore` with its arguments in this process, and gives a `CommandResult`."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as caught:
            main([str(argument) for argument in arguments])
        return CommandResult(caught.value.code or 0, *capsys.readouterr())

    return run_command
