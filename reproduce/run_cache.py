"""The cache of finished runs, which lets an interrupted reproduction resume."""

import hashlib
import json
import sys
import time
from pathlib import Path

import xxhash

import wordlore


def hash_file(path):
    """Return a hash of the content of `path`, so that a moved file hits the cache and a modified one misses it."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


class RunCache:
    """Stores each run as a file in `directory`, named by a hash of its `key`, which lists all its inputs.

    Unless `allow_new_runs` is true, the methods return None for a run that is not cached.
    """

    def __init__(self, directory, *, allow_new_runs=True):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.allow_new_runs = allow_new_runs

    def compute_file(self, title, key, suffix, write, *, required=False):
        """Return the path of the run `key`, calling `write(path)` first if it is not cached."""
        digest = xxhash.xxh3_64_hexdigest(json.dumps(key, sort_keys=True).encode())
        path = self.directory / f"{digest}{suffix}"
        if not path.exists() and (required or self.allow_new_runs):
            self._execute_run(title, path, write)
        return path if path.exists() else None

    def _execute_run(self, title, path, write):
        print(f"{title} ...", end=" ", file=sys.stderr, flush=True)
        start_time = time.perf_counter()
        temporary_path = path.with_stem(f"{path.stem}-unfinished")
        write(temporary_path)
        temporary_path.replace(path)
        print(f"{time.perf_counter() - start_time:.1f} s", file=sys.stderr)

    def compute_corpus(self, title, key, write):
        """Return the path of a prepared corpus. It is always written, because other keys contain its hash."""
        return self.compute_file(title, key, ".txt", write, required=True)

    def compute_vectors(self, title, key, build_vectors):
        """Return the path of the saved result of `build_vectors()`."""
        return self.compute_file(title, key, ".lore", lambda path: build_vectors().save(path))

    def compute_json(self, title, key, compute_value):
        """Return the result of `compute_value()`, cached as JSON."""
        path = self.compute_file(
            title, key, ".json", lambda path: path.write_text(json.dumps(compute_value()), encoding="utf-8")
        )
        return path and json.loads(path.read_text(encoding="utf-8"))

    def compute_scores(self, title, vectors, tasks=(), **options):
        """Return the results of `wordlore.evaluate` by (name, task), skipping the `vectors` whose path is None."""
        vectors = {name: path for name, path in vectors.items() if path}
        if not vectors:
            return {}

        def build_key(value):
            if isinstance(value, list | tuple):
                return [build_key(item) for item in value]
            if isinstance(value, Path):
                return value.name if value.is_relative_to(self.directory) else hash_file(value)
            return value

        key = [build_key(list(vectors.items())), tasks, build_key(sorted(options.items()))]
        return self.compute_results(title, key, lambda: wordlore.evaluate(vectors, tasks, **options))

    def compute_results(self, title, key, evaluate):
        """Return the results of `evaluate()` as dicts, by (vectors name, task)."""
        results = self.compute_json(title, key, lambda: [result.to_dict() for result in evaluate()])
        return {(result["vectors"], result["task"]): result for result in results or ()}
