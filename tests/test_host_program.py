"""Effects on the host: users' files, standard streams, terminals, signals and thread pools."""

import errno
import os
import pickle
import shutil
import signal
import stat
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import wordlore
from wordlore import Vectors, WordloreError
from wordlore._runtime.parallel import open_matmul_pool
from wordlore.cli import app, commands
from wordlore.evaluation import statistics

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, devices or signals")
VECTORS = Vectors(["a", "b", "c*"], [[1, 0], [0.5, 2], [1, 1]])
GLOVE = b"a 1.0 0.0\nb 0.5 2.0\nc* 1.0 1.0\n"
TEXT = "one two three\n" * 9
STDOUT_PATHS = ["-", pytest.param("/dev/stdout", marks=requires_posix)]


@pytest.fixture
def lore(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VECTORS.save("v.lore")
    return tmp_path / "v.lore"


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "c.txt").write_text(TEXT)
    return path


def run_wordlore(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, "-m", "wordlore", *arguments], timeout=120, **streams)


@requires_posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
@pytest.mark.parametrize(("name", "to"), [("v.lore", None), ("v.txt.gz", None), ("v.csv", None), ("log", "projector")])
def test_replaced_file_keeps_permissions(tmp_path, mode, name, to):
    VECTORS.save(tmp_path / name, to)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for path in files:
        path.chmod(mode)
    VECTORS.save(tmp_path / name, to)
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {mode}


@pytest.mark.parametrize("options", [{}, {"limit": 5}, {"words": ["a", "b", "c*"]}])
def test_loaded_values_survive_overwritten_file(lore, options):
    loaded = wordlore.load(lore, **options)
    Vectors("xyz", np.full((3, 2), 7)).save("other.lore")
    shutil.copyfile("other.lore", lore)
    assert loaded.vectors.tolist() == VECTORS.vectors.tolist()


def test_mmap_option_maps_file(lore):
    buffer = wordlore.load(lore, mmap=True).vectors
    while isinstance(buffer, np.ndarray):
        buffer = buffer.base
    assert type(buffer).__name__ == "mmap"


def test_writing_to_mapped_array_leaves_file_unchanged(lore):
    mapped = wordlore.load(lore, mmap=True)
    # A read-only array rejects the write, which protects the file as well as copy-on-write does.
    with suppress(ValueError):
        mapped.vectors[:] = 0
    assert wordlore.load(lore).vectors.tolist() == VECTORS.vectors.tolist()


def assert_inputs_unchanged(corpus):
    assert corpus.read_text() == TEXT
    assert [path.name for path in corpus.parent.iterdir()] == [corpus.name]


def test_command_rejects_output_that_is_stdin(corpus):
    with corpus.open() as stream:
        assert b"also an input" in run_wordlore("train", "-", "-o", corpus, stdin=stream).stderr
    assert_inputs_unchanged(corpus)


def test_train_rejects_output_that_is_input_stream(corpus):
    with corpus.open() as stream, pytest.raises(WordloreError, match="also an input"):
        wordlore.train(stream, output=corpus)
    assert_inputs_unchanged(corpus)


def test_command_rejects_same_path_for_two_outputs(cli, corpus):
    assert "another output" in cli("count", corpus, "-o", "x", "--save-vocabulary", "./x").err
    assert_inputs_unchanged(corpus)


@pytest.mark.parametrize("target", STDOUT_PATHS)
def test_redirected_stdout_is_appended_to(lore, target):
    (log := lore.with_name("log")).write_bytes(b"before\n")
    with log.open("ab") as stream:
        run_wordlore("convert", lore, target, "--to", "glove", stdout=stream)
    assert log.read_bytes() == b"before\n" + GLOVE
    assert sorted(path.name for path in lore.parent.iterdir()) == ["log", "v.lore"]


@pytest.mark.parametrize("target", STDOUT_PATHS)
def test_container_is_written_to_pipe(lore, target):
    assert run_wordlore("convert", lore, target, "--to", "lore").stdout == lore.read_bytes()
    assert list(lore.parent.iterdir()) == [lore]


def test_rejects_multifile_format_for_stdout(cli, lore):
    assert "several files" in cli("convert", lore, "-", "--to", "npy").err


# Raises a signal during a write, or during the import of the module that `trigger` names.
SIGNAL_PROGRAM = """
import builtins, os, signal, sys
from wordlore.cli.app import main
number, trigger = int(sys.argv.pop()), sys.argv.pop()
if trigger == "write":
    os.fsync = lambda _: signal.raise_signal(number)
else:
    load = builtins.__import__
    builtins.__import__ = lambda name, *a, **k: signal.raise_signal(number) if name == trigger else load(name, *a, **k)
signal.signal(number, signal.SIG_DFL)
main()
"""


@requires_posix
@pytest.mark.parametrize(("name", "trigger"), [("SIGTERM", "write"), ("SIGHUP", "write"), ("SIGINT", "typer")])
def test_signal_exits_cleanly(lore, name, trigger):
    signal_number = getattr(signal, name)
    command = [sys.executable, "-c", SIGNAL_PROGRAM, "convert", lore, "out.bin", trigger, str(signal_number.value)]
    process = subprocess.run(command, capture_output=True, timeout=120)
    assert (process.returncode, process.stderr, list(lore.parent.iterdir())) == (128 + signal_number, b"", [lore])


def test_overlapping_calls_restore_blas_threads():
    def get_blas_thread_counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    entered, may_exit = threading.Event(), threading.Event()

    def hold_pool():
        with open_matmul_pool():
            entered.set()
            may_exit.wait(30)

    with threadpool_limits(2, "blas"):
        initial_counts, thread = get_blas_thread_counts(), threading.Thread(target=hold_pool)
        with open_matmul_pool():
            thread.start()
            assert entered.wait(30)
            assert get_blas_thread_counts() <= {1}
        may_exit.set()
        thread.join()
        assert get_blas_thread_counts() == initial_counts


def test_hint_for_corrupt_checkpoint_works(corpus):
    def interrupt_training(progress):
        if progress.stage.startswith("Training") and progress.done >= 2:
            raise KeyboardInterrupt

    options = {"output": "t.lore", "dim": 4, "epochs": 4, "model": "symmetric", "checkpoint_every": 0}
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(corpus, progress=interrupt_training, **options)
    os.truncate("t.lore.checkpoint/fit-symmetric", 100)
    with pytest.raises(WordloreError, match=r"Delete the \w+ t\.lore\.checkpoint"):
        wordlore.train(corpus, resume=True, **options)
    shutil.rmtree("t.lore.checkpoint")
    assert len(wordlore.train(corpus, resume=True, **options)) == 3


@pytest.mark.parametrize("flags", [[], ["--markdown"], ["--csv"], ["--json"], ["--score-column", "absent"]])
def test_output_escapes_control_characters(cli, lore, flags):
    Vectors(["a", "b", "c"], VECTORS.vectors).save(name := "v\x9b2J.lore")
    lore.with_name("p.csv").write_text("word1,word2,score\x1b[2J\na,b,1\na,c,2\nb,c,3\n")
    _, out, err = cli("evaluate", name, "--pairs", "p.csv", "--score-column", "3", *flags)
    assert "2J" in out + err
    assert not {"\x1b", "\x9b"} & set(out + err)


def test_bootstrap_sorts_pairs_once(monkeypatch):
    sorted_lengths, argsort = [], np.argsort
    monkeypatch.setattr(np, "argsort", lambda values: sorted_lengths.append(len(values)) or argsort(values))
    statistics.Correlation(*np.random.default_rng(0).random((2, 20_000))).compute_interval(100, 0)
    assert sorted_lengths == [20_000] * 2


def test_counts_can_be_pickled(lore):
    counts = wordlore.count(TEXT.splitlines(), output="c.counts")
    for original in (counts, wordlore.load_counts("c.counts")):
        assert (pickle.loads(pickle.dumps(original)).left != counts.left).nnz == 0


@pytest.fixture
def windows_expansion(lore, monkeypatch):
    """Enable the path expansion of Windows, and restore the command callbacks that it wraps."""
    for group in commands.app.registered_groups:
        for command in group.typer_instance.registered_commands:
            monkeypatch.setattr(command, "callback", command.callback)
    monkeypatch.setattr(app, "WINDOWS", True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(lore.parent))
    lore.with_name("cases.txt").write_text("a b 1\na c* 2\nb c* 3\n")


def test_windows_expands_home_directory(cli, windows_expansion):
    assert cli("similar", "~/v.lore", "b", "--top", 1).out.split()[2] == "c*"


def test_windows_does_not_expand_words(cli, windows_expansion):
    assert cli("similar", "v.lore", "c*", "--top", 1).out.split()[2] == "b"


def test_windows_expands_globs(cli, windows_expansion):
    assert "v.lore" in cli("evaluate", "*.lore", "--pairs", "cases.txt").out


def test_windows_broken_pipe_prints_no_error(cli, lore, monkeypatch):
    def raise_broken_pipe(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(app, "WINDOWS", True)
    monkeypatch.setattr(commands, "expand_paths", lambda _: None)
    monkeypatch.setattr("wordlore.cli.query.print_table", raise_broken_pipe)
    monkeypatch.setattr(os, "dup2", lambda *_: None)
    monkeypatch.setattr(sys.stdout, "fileno", lambda: 1)
    assert cli("similar", lore, "a").err == ""
