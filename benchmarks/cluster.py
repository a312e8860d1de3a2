"""Compare a run on Ray nodes of one CPU each with a local run on as many threads. All nodes are on this machine.

    python benchmarks/cluster.py wiki-17M.txt [--model symmetric] [--dim 300] [--epochs 5] [--nodes 2] [--kill]

The times include connecting to the nodes and starting the workers. They exclude node startup and compilation.
With --kill, a third run has one of its workers killed in the middle of the second epoch.
"""

from contextlib import suppress

import psutil
from measuring import StageTimer, create_parser, time_call
from ray.cluster_utils import Cluster

import wordlore
from wordlore.config import MODELS
from wordlore.training.backends.cluster.connection import get_private_node_options, restrict_to_loopback


def kill_worker():
    """Kill one Ray worker among the descendants of this process, and return whether there was one."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if " ".join(process.cmdline()).startswith("ray::Worker"):
                process.kill()
                return True
    return False


def time_training(title, corpus, *, kill=False, **options):
    """Return the seconds of a run, and its words and matrix bytes."""
    timer, is_killed = StageTimer(), False

    def report_progress(progress):
        nonlocal is_killed
        timer(progress)
        if kill and not is_killed and progress.stage.startswith("Training") and progress.done > 1.3:
            is_killed = kill_worker()

    seconds, vectors = time_call(wordlore.train, corpus, progress=report_progress, **options)
    if kill and not is_killed:
        raise SystemExit("No worker was killed: the run is too short.")
    breakdown = ", ".join(f"{stage.lower()} {stage_seconds:.1f}" for stage, stage_seconds in timer.items())
    print(f"{title}: {seconds:.1f} s ({breakdown})", flush=True)
    return seconds, (vectors.index_to_key, vectors.vectors.tobytes())


def main():
    parser = create_parser(__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", choices=MODELS)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--nodes", type=int, default=2)
    parser.add_argument("--kill", action="store_true")
    options = vars(parser.parse_args())
    corpus, nodes, kill = (options.pop(name) for name in ("corpus", "nodes", "kill"))

    wordlore.train(["this run compiles the kernels"] * 10, dim=16)
    local_seconds, expected = time_training("local", corpus, threads=nodes, **options)
    with restrict_to_loopback():
        cluster = Cluster()
        try:
            for _ in range(nodes):
                cluster.add_node(num_cpus=1, object_store_memory=10**9, **get_private_node_options())
            seconds, actual = time_training("cluster", corpus, cluster=cluster.address, **options)
            print(f"{seconds / local_seconds:.2f} times the local time, same vectors: {actual == expected}.")
            if kill:
                _, actual = time_training("with a kill", corpus, kill=True, cluster=cluster.address, **options)
                print(f"Same vectors after the kill: {actual == expected}.")
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    main()
