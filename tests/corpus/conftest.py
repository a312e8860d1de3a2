import pytest

import wordlore


@pytest.fixture
def count_pairs():
    """A function that returns the weighted count of each ordered pair of words within a window of 2."""

    def run_count(corpus, **options):
        counts = wordlore.count(corpus, **{"model": "asymmetric", "min_count": 1, "window": 2} | options)
        left = counts.left.tocoo()
        return {(counts.words[j], counts.words[i]): x for i, j, x in zip(left.row, left.col, left.data, strict=True)}

    return run_count


@pytest.fixture
def count_words():
    """A function that returns the count of each word of a corpus."""

    def run_count(corpus, **options):
        counts = wordlore.count(corpus, **{"model": "asymmetric", "min_count": 1, "window": 1} | options)
        return dict(zip(counts.words, counts.word_counts.tolist(), strict=True))

    return run_count


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a file under `tmp_path`, and returns its path."""

    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content
