"""The tokenizer and its phrases are stored with counts, checkpoints and adapted vectors."""

import pytest

import wordlore

OPTIONS = {"dim": 16, "epochs": 3, "min_count": 1}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "phrases.txt").write_text("red oak\n")
    (tmp_path / "text.txt").write_text("a red oak stands by the river\nthe elm stands by a red oak\n" * 5)
    return tmp_path / "text.txt"


def test_counts_preserve_phrases(corpus, tmp_path):
    wordlore.count(corpus, output=tmp_path / "c.counts", phrases=tmp_path / "phrases.txt", min_count=1)
    assert wordlore.train(tmp_path / "c.counts", dim=16, epochs=3).tokenizer("A red oak") == ["a", "red_oak"]


def test_checkpoint_preserves_phrases(corpus, tmp_path):
    def interrupt_training(progress):
        if progress.stage.startswith("Training"):
            raise KeyboardInterrupt

    options = {**OPTIONS, "output": tmp_path / "v.lore", "phrases": tmp_path / "phrases.txt", "checkpoint_every": 0}
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(corpus, progress=interrupt_training, **options)
    assert wordlore.train(corpus, resume=True, **options).tokenizer("A red oak") == ["a", "red_oak"]


def test_adaptation_uses_phrases_of_init(corpus, tmp_path):
    initial = wordlore.train(corpus, phrases=tmp_path / "phrases.txt", **OPTIONS)
    adapted = wordlore.train(corpus, init=initial, **OPTIONS)
    assert (adapted.counts[adapted.get_index("red_oak")], "oak" in adapted) == (10, False)


def test_rejects_sum_of_counts_with_different_tokenizers(corpus):
    plain = wordlore.count(corpus, min_count=1)
    with pytest.raises(wordlore.InvalidValueError) as caught:
        plain + wordlore.count(corpus, vocabulary=plain, keep_case=True)
    assert caught.value.parameter == "keep_case"
