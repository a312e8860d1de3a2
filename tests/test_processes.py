import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from wordlore import WordloreError
from wordlore._runtime.processes import open_process_pool
from wordlore.corpus import workers

# It has no main guard.
SCRIPT = """
import os, sys, time
from wordlore._runtime.processes import open_process_pool
print("started", flush=True)
with open_process_pool(2) as pool:
    pid = pool.submit(os.getpid).result()
    pool.submit(time.sleep, 600)
    print(pid, flush=True)
    sys.stdin.read()
"""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("is_killed", [True, False])
def test_busy_and_idle_workers_end_with_the_parent(tmp_path, is_killed):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], text=True, **pipes) as parent:
        assert parent.stdout.readline() == "started\n"
        worker_pid = int(parent.stdout.readline())
        children = psutil.Process(parent.pid).children(recursive=True)
        assert worker_pid in [child.pid for child in children]
        if is_killed:
            parent.kill()
        output, errors = parent.communicate(timeout=120)
    assert output == ""
    assert is_killed or (parent.returncode, errors) == (0, "")
    deadline = time.monotonic() + 60
    while any(map(is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, children))


def test_a_daemonic_process_uses_threads(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with open_process_pool(1) as pool:
        assert pool.submit(os.getpid).result() == os.getpid()


def test_a_worker_that_dies_raises_an_error(monkeypatch):
    monkeypatch.setattr(workers, "START_DELAY_SECONDS", 0)
    monkeypatch.setattr(workers, "MIN_GIL_FRACTION", 0)
    with workers.AdaptiveProcessPool(2) as pool:
        assert pool.run_task(os.getpid) != os.getpid()
        with pytest.raises(WordloreError, match="terminated unexpectedly"):
            pool.run_task(os._exit, 1)
