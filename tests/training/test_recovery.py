"""A low memory limit, an interruption or a full disk does not change the result."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
from collections import namedtuple

import numpy as np
import pytest

import wordlore
from wordlore import InvalidValueError, WordloreError
from wordlore._io import container, storage
from wordlore._runtime import budget
from wordlore.config import MODELS
from wordlore.training.cooccurrence import stripes

OPTIONS = {"dim": 20, "epochs": 6, "window": 5}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


class AlwaysSpill(storage.SpillPolicy):
    available_bytes = property(lambda self: 0, lambda self, value: None)


def interrupt_at(stage, done):
    def check_progress(progress):
        if progress.stage == stage and progress.done >= done:
            raise KeyboardInterrupt

    return check_progress


@pytest.fixture(scope="module")
def expected_bytes(topical_corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "v.lore"
    wordlore.train(topical_corpus, output=path, **OPTIONS)
    return path.read_bytes()


@pytest.fixture
def interrupted(topical_corpus, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(
            topical_corpus,
            output=tmp_path / "v.lore",
            checkpoint_every=0,
            progress=interrupt_at("Training symmetric", 3),
            **OPTIONS,
        )
    return tmp_path / "v.lore"


@posix
@pytest.mark.parametrize("model", MODELS)
def test_200_spills_with_few_open_files_give_the_same_vectors(topical_corpus, tmp_path, monkeypatch, model):
    import resource

    expected = wordlore.train(topical_corpus, model=model, **OPTIONS).vectors
    monkeypatch.setattr(budget, "MAX_SHARD_TOKENS", 600)
    monkeypatch.setattr(budget, "SpillPolicy", AlwaysSpill)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 50, limits[1]))  # noqa: PTH208
    try:
        spilled = wordlore.train(topical_corpus, model=model, temp_dir=tmp_path, **OPTIONS).vectors
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (spilled == expected).all()
    assert not list(tmp_path.iterdir())


def test_rejects_parameters_that_exceed_the_memory_limit():
    corpus = [[f"w{number}" for number in range(100_000)]]
    with pytest.raises(InvalidValueError, match=r"100,000 words .* 1\.\d GB") as caught:
        wordlore.train(
            corpus, min_count=1, dim=1000, model="symmetric", memory="800MB", progress=interrupt_at("Counting", 0)
        )
    assert caught.value.parameter == "memory"


def test_rejects_corpus_that_exceeds_free_disk_space(topical_corpus, monkeypatch):
    monkeypatch.setattr(budget, "SpillPolicy", AlwaysSpill)
    monkeypatch.setattr(storage.shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(WordloreError, match=r"637\.8 kB"):
        wordlore.train(topical_corpus, progress=pytest.fail)


@pytest.mark.parametrize(
    ("line", "directory", "files"),
    [
        ("0::/job/step", "job", {"memory.max": "300000000", "memory.stat": "anon 100000000\nfile 7"}),
        ("4:memory:/hidden", "memory", {"memory.limit_in_bytes": "300000000", "memory.stat": "total_rss 100000000"}),
    ],
)
def test_a_containers_limit_bounds_the_available_memory(tmp_path, line, directory, files):
    (tmp_path / "cgroup").write_text(f"2:cpu:/\n{line}\n")
    (tmp_path / directory).mkdir()
    for name, text in files.items():
        (tmp_path / directory / name).write_text(text)
    assert budget.get_available_memory(tmp_path, tmp_path / "cgroup") == 200_000_000


@pytest.mark.parametrize(
    ("stage", "done", "skipped"),
    [
        ("Counting symmetric", 0, {"Reading"}),
        ("Training symmetric", 3.4, {"Reading", "Counting symmetric"}),
        ("Training sides", 1, {"Reading", "Counting symmetric", "Training symmetric", "Counting sides"}),
    ],
)
def test_resuming_skips_what_was_finished_and_gives_the_same_bytes(
    topical_corpus, tmp_path, expected_bytes, monkeypatch, stage, done, skipped
):
    # So that even this small corpus reports in the middle of an epoch.
    monkeypatch.setattr("wordlore.training.backends.cpu.engine._WORK_PER_CALL", 1 << 6)
    output, reports = tmp_path / "v.lore", []
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(
            topical_corpus, output=output, checkpoint_every=0, threads=1, progress=interrupt_at(stage, done), **OPTIONS
        )
    assert output.read_text() == "earlier"
    wordlore.train(topical_corpus, output=output, resume=True, threads=3, progress=reports.append, **OPTIONS)
    assert output.read_bytes() == expected_bytes
    assert (reports[0].stage, reports[0].done) == (stage, int(done))
    assert not skipped & {report.stage for report in reports}
    assert list(tmp_path.iterdir()) == [output]


def test_rejected_resume_preserves_the_checkpoint(topical_corpus, tmp_path, interrupted, expected_bytes):
    other = tmp_path / topical_corpus.name
    other.write_text(topical_corpus.read_text().replace("t1w1 ", "t1w2 ", 1))
    with pytest.raises(InvalidValueError, match="`dim` 20") as dim_error:
        wordlore.train(topical_corpus, output=interrupted, resume=True, **OPTIONS | {"dim": 30})
    with pytest.raises(InvalidValueError) as corpus_error:
        wordlore.train(other, output=interrupted, resume=True, **OPTIONS)
    assert (dim_error.value.parameter, corpus_error.value.parameter) == ("dim", "corpus")
    wordlore.train(topical_corpus, output=interrupted, resume=True, progress=interrupt_at("Reading", 0), **OPTIONS)
    assert interrupted.read_bytes() == expected_bytes


def test_new_run_ignores_checkpoint_of_other_options(topical_corpus, interrupted):
    fresh = wordlore.train(topical_corpus, output=interrupted, seed=1, **OPTIONS)
    assert (fresh.vectors == wordlore.train(topical_corpus, seed=1, **OPTIONS).vectors).all()


def test_discards_parameters_of_another_vocabulary(topical_corpus, interrupted, expected_bytes, caplog):
    directory = interrupted.with_name("v.lore.checkpoint")
    (directory / "tokens").unlink()
    saved = container.Container(directory / "fit-symmetric", "checkpoint")
    arrays = [(name, saved.read_array(name)[:, ::-1].copy()) for name in ("rows", "extras")]
    container.write_container(directory / "fit-symmetric", "checkpoint", saved.metadata | {"vocabulary": None}, arrays)
    wordlore.train(topical_corpus, output=interrupted, resume=True, **OPTIONS)
    assert "another release's tokens" in caplog.text
    assert interrupted.read_bytes() == expected_bytes


def test_resumes_without_saved_tokens(topical_corpus, interrupted, expected_bytes, caplog):
    caplog.set_level("INFO")
    (interrupted.with_name("v.lore.checkpoint") / "tokens").unlink()
    wordlore.train(topical_corpus, output=interrupted, resume=True, **OPTIONS)
    assert "Resuming after epoch 3" in caplog.text
    assert interrupted.read_bytes() == expected_bytes


def test_checkpoint_with_another_grid_size_resumes_from_its_saved_epoch(topical_corpus, tmp_path, monkeypatch):
    """Release 0.3.0 used a smaller grid for most corpora. The cells are recounted, and the parameters reused."""
    options, reports = OPTIONS | {"model": "symmetric", "output": tmp_path / "v.lore"}, []
    directory = tmp_path / "v.lore.checkpoint"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stripes, "_GROUPS_FOR_THREADS", 1)
        wordlore.train(topical_corpus, checkpoint_every=0, progress=interrupt_at("Training", 3), **options)
    saved_grid_size = len(container.Container(directory / "cells", "checkpoint").metadata["counted"])
    saved_losses = container.Container(directory / "fit-symmetric", "checkpoint").metadata["losses"]

    resumed = wordlore.fit(topical_corpus, resume=True, progress=reports.append, **options).fits["symmetric"]
    assert (saved_grid_size, resumed.parameters.rows.shape[1]) == (4, 8)
    assert "Counting" in {report.stage for report in reports}
    assert next(report.done for report in reports if report.stage == "Training") == 3
    assert resumed.losses[:3] == saved_losses
    # Rows that were restored to the wrong words would raise the loss.
    uninterrupted = wordlore.fit(topical_corpus, model="symmetric", **OPTIONS).fits["symmetric"]
    assert resumed.losses == pytest.approx(uninterrupted.losses, rel=0.1)


@posix
def test_only_its_owner_can_read_a_checkpoint(interrupted):
    assert interrupted.with_name("v.lore.checkpoint").stat().st_mode & 0o077 == 0


def test_iterable_is_identified_by_its_tokens(topical_corpus, tmp_path):
    lines, options = topical_corpus.read_text().splitlines(), OPTIONS | {"output": tmp_path / "v.lore"}
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(iter(lines), checkpoint_every=0, progress=interrupt_at("Training sides", 2), **options)
    with pytest.raises(InvalidValueError) as caught:
        wordlore.train(iter(lines[1:]), resume=True, **options)
    assert caught.value.parameter == "corpus"
    resumed = wordlore.train(iter(lines), resume=True, progress=interrupt_at("Training symmetric", 0), **options)
    assert (resumed.vectors == wordlore.train(lines, **OPTIONS).vectors).all()


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_resumes_after_signal(topical_corpus, tmp_path, cli, name):
    output = tmp_path / "v.lore"
    arguments = ["train", topical_corpus, "-o", output, "--dim", "20", "--epochs", "400", "--checkpoint-every"]
    with subprocess.Popen(
        [sys.executable, "-m", "wordlore", *arguments, "0"], stderr=subprocess.PIPE, text=True
    ) as run:
        while not (tmp_path / "v.lore.checkpoint" / "fit-symmetric").exists():
            assert run.poll() is None
        run.send_signal(getattr(signal, name))
        assert "Traceback" not in run.stderr.read()
    assert run.returncode in (-9, 130)
    assert "Resuming after epoch" in cli(*arguments, "1000", "--resume").err
    assert (wordlore.load(output).vectors == wordlore.train(topical_corpus, dim=20, epochs=400).vectors).all()
    assert list(tmp_path.iterdir()) == [output]


def raise_disk_full(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_resumes_after_disk_full_error(topical_corpus, interrupted, monkeypatch, expected_bytes):
    with monkeypatch.context() as patch, pytest.raises(WordloreError, match="No space left"):
        patch.setattr(container, "_write_array", raise_disk_full)
        wordlore.train(topical_corpus, output=interrupted, resume=True, **OPTIONS)
    with monkeypatch.context() as patch, pytest.raises(WordloreError, match=r"No space left.*temp.dir"):
        patch.setattr(budget, "SpillPolicy", AlwaysSpill)
        patch.setattr(tempfile, "TemporaryFile", raise_disk_full)
        wordlore.train(topical_corpus, output=interrupted, resume=True, **OPTIONS)
    wordlore.train(topical_corpus, output=interrupted, resume=True, progress=interrupt_at("Reading", 0), **OPTIONS)
    assert interrupted.read_bytes() == expected_bytes


def test_concurrent_runs_lock_only_their_output(topical_corpus, tmp_path, expected_bytes):
    def start_others(progress):
        if (progress.stage, progress.done) == ("Saving", 0):
            with pytest.raises(WordloreError, match="Another run is writing"):
                wordlore.train(topical_corpus, output=tmp_path / "a.lore", **OPTIONS)
            wordlore.train(topical_corpus, output=tmp_path / "b.lore", **OPTIONS)

    wordlore.train(topical_corpus, output=tmp_path / "a.lore", progress=start_others, **OPTIONS)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [expected_bytes] * 2


def test_does_not_delete_unrelated_checkpoint_directory(topical_corpus, tmp_path):
    (tmp_path / "v.lore.checkpoint").mkdir()
    np.save(tmp_path / "v.lore.checkpoint" / "mine.npy", [1])
    with pytest.raises(WordloreError, match="holds other files"):
        wordlore.train(topical_corpus, output=tmp_path / "v.lore", **OPTIONS)
    assert (tmp_path / "v.lore.checkpoint" / "mine.npy").exists()
