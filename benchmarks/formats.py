"""Compare loading, saving and searching with gensim. Each measurement runs in a separate process.

    PYTHONPATH=src python3.13 benchmarks/formats.py [--words 400000] [--dim 300] [--only JOB...] [--sparse LEXICON.lore]

gensim has no build for Python 3.14, so use a 3.13 environment that has gensim and wordlore's dependencies.
The vectors are seeded normal variates with five decimals, as in Stanford's files. Files are read from the page cache.
Peak memory is read from /proc, so it requires Linux.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import xxhash
from measuring import WORDLORE, create_parser, run_process, time_call

import wordlore

QUERY_COUNT = 1000
JOBS = ["load-text", "save-text", "load-binary", "batch", "one-query", "processes"]


def read_memory_bytes(field_name):
    """Return a field of /proc/self/status, or NaN if it is unavailable."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith(field_name)), float("nan"))


def import_operations(library):
    """Return the functions with which `library` loads vectors, saves them, and answers a batch of queries."""
    if library == "wordlore":
        return wordlore.load, wordlore.Vectors.save, wordlore.Vectors.most_similar_batch
    from gensim.models import KeyedVectors

    def load_vectors(path):
        return KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")

    def query_batch(vectors, words):
        return [vectors.most_similar(word) for word in words]

    return load_vectors, KeyedVectors.save_word2vec_format, query_batch


def compute_fingerprint(vectors):
    return [xxhash.xxh3_64_hexdigest(data) for data in (vectors.vectors, " ".join(vectors.index_to_key).encode())]


def measure_job(library, job, directory):
    """Return the seconds of `job`, a fingerprint of its result and, for loading, peak memory over the matrix size."""
    load_vectors, save_vectors, query_batch = import_operations(library)
    initial_bytes = read_memory_bytes("VmRSS")
    seconds, vectors = time_call(load_vectors, directory / ("vectors.vec" if job == "load-text" else "vectors.bin"))
    if job.startswith("load"):
        peak_ratio = (read_memory_bytes("VmHWM") - initial_bytes) / vectors.vectors.nbytes
        return {"seconds": seconds, "peak_ratio": peak_ratio, "result": compute_fingerprint(vectors)}
    if job == "save-text":
        output = directory / "saved.vec"
        seconds, _ = time_call(save_vectors, vectors, output)
        fingerprint = compute_fingerprint(wordlore.load(output))
        output.unlink()
        return {"seconds": seconds, "result": fingerprint}
    words = vectors.index_to_key[:: max(len(vectors) // QUERY_COUNT, 1)][:QUERY_COUNT]
    vectors.most_similar(words[0])
    if job == "batch":
        seconds, neighbor_lists = time_call(query_batch, vectors, words)
    else:
        durations, neighbor_lists = zip(*(time_call(vectors.most_similar, word) for word in words[:50]), strict=True)
        seconds = statistics.median(durations)
    return {"seconds": seconds, "result": [sorted(word for word, _ in neighbors) for neighbors in neighbor_lists]}


def measure_in_subprocess(library, job, directory):
    """Return the result of `measure_job` in a new process. For the shortest job, return the median of five."""
    command = [sys.executable, __file__, "--child", library, job, str(directory)]
    repeats = 5 if job == "load-binary" else 1
    measurements = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return sorted(measurements, key=lambda measurement: measurement["seconds"])[repeats // 2]


def compare_with_gensim(job, directory):
    actual, reference = (measure_in_subprocess(library, job, directory) for library in ("wordlore", "gensim"))
    mismatch_count = sum(left != right for left, right in zip(actual["result"], reference["result"], strict=True))
    speedup = reference["seconds"] / actual["seconds"]
    line = f"{job}: {actual['seconds']:.4f} s, gensim {reference['seconds']:.4f} s, {speedup:.1f}x"
    line += f"; {mismatch_count} results differ" if mismatch_count else "; same results"
    if "peak_ratio" in actual:
        line += f"; peak {actual['peak_ratio']:.2f} x the matrix, gensim {reference['peak_ratio']:.2f}"
    print(line, flush=True)


def time_processes(directory, word):
    small_path = str(directory / "small.vec")
    gensim_program = f"from gensim.models import KeyedVectors; KeyedVectors.load_word2vec_format({small_path!r})"
    for label, command in {
        "wordlore similar, on .lore": [*WORDLORE, "similar", directory / "vectors.lore", word],
        "load 1,000 words": [sys.executable, "-c", f"import wordlore; wordlore.load({small_path!r})"],
        "load 1,000 words, gensim": [sys.executable, "-c", gensim_program],
        "import wordlore": [sys.executable, "-c", "import wordlore"],
    }.items():
        seconds = statistics.median(run_process(*command).seconds for _ in range(3))
        print(f"{label}: {seconds:.2f} s, including startup", flush=True)


def time_sparse_queries(path):
    vectors = wordlore.load(path)
    words = vectors.index_to_key[:: max(len(vectors) // 300, 1)]
    first_ms, *later_ms = (1000 * time_call(vectors.most_similar, word)[0] for word in words)
    median_ms, p99_ms = np.percentile(later_ms, [50, 99])
    print(f"{vectors}: median {median_ms:.1f} ms, 99th percentile {p99_ms:.1f} ms, first query {first_ms:.0f} ms")


def write_inputs(directory, word_count, dim):
    """Write random vectors to `directory` in each format, and return their first word."""
    rng = np.random.default_rng(0)
    stems = rng.integers(ord("a"), ord("z") + 1, (word_count, 4), np.uint8).view("S4")[:, 0]
    words = [f"{stem.decode()}{index:x}" for index, stem in enumerate(stems)]
    # Adding 0 turns -0.0 into 0.0.
    vectors = wordlore.Vectors(words, (0.4 * rng.standard_normal((word_count, dim), np.float32)).round(5) + 0)
    for name in ("vectors.vec", "vectors.bin", "vectors.lore"):
        vectors.save(directory / name)
    vectors.take(range(min(word_count, 1000))).save(directory / "small.vec")
    return words[0]


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--words", type=int, default=400_000)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--only", nargs="*", choices=JOBS, default=JOBS)
    parser.add_argument("--sparse", nargs="*", default=[], help="sparse vectors to time single queries on")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        library, job, directory = arguments.child
        print(json.dumps(measure_job(library, job, Path(directory))))
        return
    for path in arguments.sparse:
        time_sparse_queries(path)
    if arguments.only:
        with tempfile.TemporaryDirectory() as directory:
            word = write_inputs(Path(directory), arguments.words, arguments.dim)
            for job in arguments.only:
                if job == "processes":
                    time_processes(Path(directory), word)
                else:
                    compare_with_gensim(job, Path(directory))


if __name__ == "__main__":
    main()
