"""Training on real Ray nodes, all on loopback, gives the same bytes as a local run."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import wordlore
from wordlore import WordloreError

ray = pytest.importorskip("ray")

from ray.cluster_utils import Cluster  # noqa: E402

from wordlore.training.backends.cluster import group  # noqa: E402
from wordlore.training.backends.cluster.connection import get_private_node_options, restrict_to_loopback  # noqa: E402
from wordlore.training.backends.cluster.group import WorkerGroup  # noqa: E402
from wordlore.training.cooccurrence.stripes import compute_grid_size  # noqa: E402

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Ray has no clusters of several nodes on Windows")
SMALL = {"dim": 24, "epochs": 3, "window": 4}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """600,000 tokens, which give a grid of 32 groups, so that each worker has several batches."""
    ids = np.random.default_rng(0).zipf(1.3, (30_000, 20)) % 5_000
    path = tmp_path_factory.mktemp("cluster") / "text.txt"
    path.write_text("\n".join(" ".join(f"w{word}" for word in line) for line in ids.tolist()))
    return path


@pytest.fixture(scope="class")
def address():
    """Three unequal nodes: with two, sending groups in the wrong direction would go undetected."""
    with restrict_to_loopback():
        cluster = Cluster()
        try:
            for cpus in (1, 2, 1):
                cluster.add_node(num_cpus=cpus, **get_private_node_options())
            yield cluster.address
        finally:
            cluster.shutdown()


def find_worker_processes():
    processes = []
    for process in psutil.Process().children(recursive=True):
        try:
            processes += [process] * " ".join(process.cmdline()).startswith("ray::Worker")
        except psutil.NoSuchProcess:
            continue
    return processes


def assert_same_vectors(actual, expected):
    assert actual.index_to_key == expected.index_to_key
    assert actual.vectors.tobytes() == expected.vectors.tobytes()
    assert actual.record == expected.record


class TestThreeNodes:
    @pytest.mark.parametrize("model", ["blended", "symmetric"])
    def test_text_gives_the_local_vectors(self, address, corpus, model):
        actual = wordlore.train(corpus, model=model, cluster=address, **SMALL)
        assert_same_vectors(actual, wordlore.train(corpus, model=model, **SMALL))

    def test_a_counts_file_gives_the_local_vectors(self, address, corpus, tmp_path):
        counts = wordlore.count(corpus, output=tmp_path / "text.counts", model="concatenated", window=4)
        assert compute_grid_size(counts.vocabulary) == 32
        actual = wordlore.train(tmp_path / "text.counts", cluster=address, **SMALL)
        assert_same_vectors(actual, wordlore.train(corpus, model="concatenated", **SMALL))

    def test_adaptation_with_more_workers_than_groups_gives_the_local_vectors(self, address, tmp_path):
        path = tmp_path / "tiny.txt"
        path.write_text("the cat sat on the mat\nthe dog sat on the log\n" * 20)
        options = {"model": "symmetric", **SMALL}
        options["init"] = wordlore.train(path, seed=1, **options)
        assert_same_vectors(wordlore.train(path, cluster=address, **options), wordlore.train(path, **options))

    def test_recovers_from_worker_killed_during_epoch(self, address, corpus, monkeypatch, caplog):
        call_all, killed = WorkerGroup.call_all, []

        def kill_and_call_all(worker_group, method, *arguments, **keywords):
            if method == "run_epoch" and arguments == (2,) and not killed:
                # Suspended first, so that the other workers are in the middle of the epoch when it is killed.
                killed.append(find_worker_processes()[-1])
                killed[0].suspend()
                threading.Timer(0.5, killed[0].kill).start()
            return call_all(worker_group, method, *arguments, **keywords)

        monkeypatch.setattr(WorkerGroup, "call_all", kill_and_call_all)
        actual = wordlore.train(corpus, model="asymmetric", cluster=address, **SMALL)
        assert "A worker was lost" in caplog.text
        assert_same_vectors(actual, wordlore.train(corpus, model="asymmetric", **SMALL))

    def test_texts_and_counts_in_memory_give_the_local_vectors(self, address, corpus):
        texts, options = corpus.read_text().splitlines()[:5000], {"model": "symmetric", **SMALL}
        expected = wordlore.train(texts, **options)
        assert_same_vectors(wordlore.train(iter(texts), cluster=address, **options), expected)
        counts = wordlore.count(texts, model="symmetric", window=4)
        assert wordlore.train(counts, cluster=address, **options).vectors.tobytes() == expected.vectors.tobytes()

    def test_worker_error_is_raised_unwrapped(self, address, corpus, monkeypatch):
        monkeypatch.setattr(group, "__version__", "0.0.1")
        with pytest.raises(WordloreError, match=r"^\S+ has wordlore .* Install 0.0.1 on every node") as caught:
            wordlore.train(corpus, cluster=address)
        assert type(caught.value) is WordloreError
        assert not ray.is_initialized()


@pytest.fixture(scope="module")
def interrupted_run(corpus, tmp_path_factory):
    """A run on a private cluster, inspected after its first checkpoint and then stopped with SIGINT."""
    tmp_path = tmp_path_factory.mktemp("private")
    output, options = tmp_path / "out.lore", {**SMALL, "model": "symmetric", "epochs": 150, "checkpoint_every": 0}
    script = f"import wordlore; wordlore.train({str(corpus)!r}, output={str(output)!r}, cluster='local', **{options})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as driver:
        try:
            deadline = time.monotonic() + 120
            while not list(tmp_path.glob("*/fit-*")):
                assert driver.poll() is None, driver.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.05)
            started = psutil.Process(driver.pid).children(recursive=True)
            commands = " ".join(" ".join(process.cmdline()) for process in started)
            connections = [connection for process in started for connection in process.net_connections()]
            driver.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in driver.communicate(timeout=20)[1]
        finally:
            driver.kill()
    _, alive = psutil.wait_procs(started, timeout=3)
    survivors = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    return SimpleNamespace(
        commands=commands, connections=connections, survivors=survivors, output=output, options=options
    )


def test_private_cluster_has_no_dashboard(interrupted_run):
    assert "gcs_server" in interrupted_run.commands
    assert "dashboard.py" not in interrupted_run.commands


def test_private_cluster_uses_only_loopback(interrupted_run):
    endpoints = [end for connection in interrupted_run.connections for end in (connection.laddr, connection.raddr)]
    assert {end.ip.removeprefix("::ffff:") for end in endpoints if end} == {"127.0.0.1"}


def test_interrupt_stops_all_processes_of_private_cluster(interrupted_run):
    assert interrupted_run.survivors == []


def test_cluster_checkpoint_resumes_locally(interrupted_run, corpus):
    resumed = wordlore.train(corpus, output=interrupted_run.output, resume=True, **interrupted_run.options)
    assert_same_vectors(resumed, wordlore.train(corpus, **interrupted_run.options))


def test_does_not_start_ray_without_loopback_restriction(corpus, monkeypatch):
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(WordloreError, match=r"has no ray\._private\.node\.Node\.start_api_server"):
        wordlore.train(corpus, cluster="local")
    assert "RAY_USAGE_STATS_ENABLED" not in os.environ


def test_rejects_address_without_cluster(corpus):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        with pytest.raises(
            WordloreError, match=f"No Ray cluster answers at 127.0.0.1:{unused_socket.getsockname()[1]}"
        ):
            wordlore.train(corpus, cluster=f"127.0.0.1:{unused_socket.getsockname()[1]}")


def test_rejects_address_without_port(corpus):
    with pytest.raises(wordlore.InvalidValueError) as caught:
        wordlore.train(corpus, cluster="127.0.0.1")
    assert caught.value.parameter == "cluster"
