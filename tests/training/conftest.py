import numpy as np
import pytest


@pytest.fixture(scope="session")
def topical_corpus(tmp_path_factory):
    """120,000 tokens in which `t3w7` is word 7 of topic 3. Nine words in ten have their line's topic."""
    generator = np.random.default_rng(0)
    weights = 1 / np.arange(1, 41)
    words = generator.choice(40, (6000, 20), p=weights / weights.sum())
    is_off_topic = generator.random(words.shape) < 0.1
    topics = np.where(is_off_topic, generator.integers(10, size=words.shape), generator.integers(10, size=(6000, 1)))
    lines = (" ".join(map("t{}w{}".format, *line)) for line in zip(topics, words, strict=True))
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("\n".join(lines))
    return path
