"""Each example runs on synthetic text whose words belong to fixed topics, and must recover that structure."""

import csv
import random
import re
import runpy
import textwrap
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import wordlore

EXAMPLES = Path(__file__).parent.parent / "examples"
TOPICS = {topic: [topic + letter for letter in "abcdefghijklmnopqrst"] for topic in ("sea", "farm", "law", "art")}


def generate_sentence(rng, extra_words=()):
    """Return ten words of a random topic. `extra_words` maps a topic to one additional word."""
    topic = rng.choice(list(TOPICS))
    return " ".join(rng.choices(TOPICS[topic] + ([extra_words[topic]] if topic in extra_words else []), k=10))


def write_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_script(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *arguments])
        return runpy.run_path(str(EXAMPLES / name)), capsys.readouterr().out

    return run_script


def test_explore_books_recovers_topics(run_example):
    pytest.importorskip("matplotlib")
    rng = random.Random(0)
    Path("books").mkdir()
    for book in range(3):
        paragraphs = (", ".join(generate_sentence(rng) for _ in range(5)) + "." for _ in range(100))
        Path(f"books/{book}.txt").write_text("\n\n".join(textwrap.fill(text, 72) for text in paragraphs))
    _, out = run_example("explore_books.py", "books", "seaa", "lawa")
    assert "80 words; windows stopped at each paragraph" in out
    assert re.search(r"seaa: (sea\w, ){4}sea\w\nlawa: (law\w, ){4}law\w", out)
    assert all(Path(name).read_bytes().startswith(b"\x89PNG") for name in ("map.png", "loss.png"))
    assert len(wordlore.load("books.lore")) == 80
    assert Path("books.html").read_text(encoding="utf-8").lower().startswith("<!doctype html>")


def test_compare_groups_ranks_word_with_two_senses_first(run_example):
    pytest.importorskip("matplotlib")
    rng, senses = random.Random(0), {"Sailors": {"sea": "bank"}, "Judges": {"law": "bank"}}
    rows = [
        (party, index % 20, 1960 + index, "\n".join(generate_sentence(rng, senses[party]) for _ in range(60)))
        for index, party in enumerate([*senses] * 20)
    ]
    write_csv("t.csv", [("party", "president", "year", "text"), *rows])
    _, out = run_example("compare_groups.py", "t.csv", "Sailors", "Judges", "bank")
    assert "Strongest evidence: bank," in out
    assert re.search(r"Judges, \d+ uses: law\w.*\n.*\nSailors, \d+ uses: sea\w", out)
    assert "bank,1980–1999," in Path("periods.csv").read_text(encoding="utf-8")
    assert Path("periods.png").read_bytes().startswith(b"\x89PNG")


def test_classify_sentences_explains_unseen_word_by_feature(run_example):
    rng = random.Random(0)
    moods = {"good": ("Joy", ["fine", "great", "lovely"]), "bad": ("Gloom", ["dull", "awful", "grim"])}
    lines = [f"{word} {feature}" for feature, words in moods.values() for word in words]
    Path("moods.txt").write_text("\n".join([*lines, "dreary Gloom", "film Thing", "play Thing"]))
    wordlore.build_lexicon(files="moods.txt").save("moods.lore")
    rows = [(f"A {rng.choice(moods[label][1])} {rng.choice(['film', 'play'])}.", label) for label in [*moods] * 25]
    write_csv("t.csv", [("text", "label"), *rows])
    _, out = run_example("classify_sentences.py", "moods.lore", "t.csv", "A dreary film.")
    assert "10 held-out sentences: 100.0%\nFor bad: Gloom," in out
    assert "For good: Joy," in out
    assert "'A dreary film.' is bad, because of:\n  Gloom +" in out


def test_adapt_vectors_improves_random_vectors(run_example):
    pytest.importorskip("torch")
    rng, words = random.Random(0), [word for topic in TOPICS.values() for word in topic]
    wordlore.Vectors(words, np.random.default_rng(0).normal(size=(80, 20))).save("downloaded.vec")
    Path("notes.txt").write_text("\n".join(generate_sentence(rng, {"sea": "kelp"}) for _ in range(3000)))
    write_csv("ratings.csv", [(a, b, int(a[:3] == b[:3])) for a, b in combinations(words[::2], 2)])
    namespace, out = run_example("adapt_vectors.py", "downloaded.vec", "notes.txt", "ratings.csv")
    assert out.startswith("1 new words")
    assert re.search(r"\| after \| before \| \+\d+\.\d \| 780 \| 0\.00\d \| yes \|", out)
    assert "shape (10, 20)" in out
    row = namespace["embedding"].weight[namespace["ids"]["kelp"]].detach().numpy()
    np.testing.assert_array_equal(row, wordlore.load("adapted.lore")["kelp"])


def test_search_tickets_matches_misspelled_query(run_example):
    rng = random.Random(0)
    topics = {"money": "refund payment invoice charged billing", "access": "password account locked username signin"}
    rows = [(" ".join(rng.choices(topics[label].split(), k=6)), label) for label in [*topics] * 200]
    write_csv("t.csv", [("text", "label"), *rows])
    for query, label in {"refnud invoce": "money", "pasword lokced": "access"}.items():
        _, out = run_example("search_tickets.py", "t.csv", query)
        _, summary, *matches = out.splitlines()
        assert summary == f"Word vectors: 100.0% of 80 held-out tickets; the query is {label}"
        assert len(matches) == 5
        assert {word for line in matches for word in line.split()[1:]} <= set(topics[label].split())
