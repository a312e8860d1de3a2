"""The benchmark corpora, from three files of English Wikipedia in WikiExtractor's format."""

import bz2
import os
import re
from pathlib import Path


def list_extracts():
    return [Path(os.environ["WORDLORE_DATA"]) / "enwiki-2015" / f"{name}.txt.bz2" for name in ("AA", "AB", "AC")]


def prepare(sources, path, max_tokens=None):
    """Write the lowercase alphanumeric tokens of `sources` to `path` unless it exists, and return `path`.

    Each paragraph is one line. The output ends with the line that reaches `max_tokens`.
    """
    path, token_count = Path(path), 0
    if path.exists():
        return path
    temporary_path = path.with_suffix(".part")
    with temporary_path.open("w", encoding="utf-8") as output:
        for source in sources:
            with bz2.open(source, "rt", encoding="utf-8") as lines:
                for line in lines:
                    if max_tokens is not None and token_count >= max_tokens:
                        break
                    if not line.startswith("<") and (tokens := re.findall(r"[^\W_]+", line.lower())):
                        output.write(" ".join(tokens) + "\n")
                        token_count += len(tokens)
    return temporary_path.replace(path)


def prepare_wiki_1m(directory):
    return prepare(list_extracts()[1:2], Path(directory) / "wiki-1M.txt", 1_000_000)


def prepare_wiki_17m(extract, directory):
    return prepare([extract], Path(directory) / "wiki-17M.txt")
