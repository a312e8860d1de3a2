"""Prepares the corpora from their published files, and caches the results."""

import bz2
import gzip
import re

from benchmarks.wiki import prepare
from reproduce.run_cache import hash_file

# Pronunciations, and square brackets, which hold etymologies and the sources of entries.
_MARKUP_PATTERN = re.compile(r"\\[^\\\n]*\\|\[[^][]*\]")


def prepare_gcide(cache, path):
    """Return the path of a corpus with one paragraph of the dictionary at `path` on each line."""

    def write_corpus(target):
        with gzip.open(path, "rt", encoding="latin-1") as stream:
            paragraphs = re.split(r"\n\s*\n", _MARKUP_PATTERN.sub(" ", stream.read()))
        lines = (" ".join(re.findall(r"[^\W_]+", paragraph.lower())) for paragraph in paragraphs)
        target.write_text("".join(f"{line}\n" for line in lines if line), encoding="utf-8", newline="\n")

    return cache.compute_corpus("Preparing GCIDE", ["gcide", hash_file(path)], write_corpus)


def prepare_wikipedia(cache, extracts):
    """Return the path of the concatenated `extracts`, each tokenized like wiki-17M."""
    key = ["wikipedia", *map(hash_file, extracts)]
    return cache.compute_corpus("Preparing Wikipedia", key, lambda target: prepare(extracts, target))


def prepare_punctuated_wikipedia(cache, extract):
    """Return the path of `extract` without its markup. It keeps punctuation, which the taggers need vectors for."""

    def write_corpus(target):
        with bz2.open(extract) as lines, target.open("wb") as output:
            output.writelines(line for line in lines if not line.startswith(b"<"))

    return cache.compute_corpus("Unpacking Wikipedia", ["punctuated", hash_file(extract)], write_corpus)
