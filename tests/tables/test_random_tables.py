"""A random table of each schema, written in any dialect, is read correctly or rejected."""

import csv
import io
import random

import polars as pl
import pytest
import xlsxwriter

import wordlore
from wordlore import WordloreError
from wordlore._io.tables import read_words
from wordlore.evaluation import EvaluationOptions, read_pairs
from wordlore.evaluation.labeled import read_labeled_sentences
from wordlore.evaluation.questions import read_questions
from wordlore.evaluation.tagging.conll import read_tagged_sentences
from wordlore.lexicon.sources import custom

PLAIN_WORDS = [
    "cat",
    "dog",
    "Käse",
    "猫",
    "oak",
    "elm",
    "sun",
    "moon",
    "owl",
    "fox",
    "tea",
    "ink",
    "map",
    "sea",
    "ice",
    "bus",
]
SPECIAL_WORDS = [
    "word",
    "first",
    "second",
    "label",
    "total",
    "null",
    "#tag",
    "o'clock",
    "1984",
    "a,b",
    "c;d",
    'say"',
    "ice cream",
]


def draw_words(rng, count, is_space_separated):
    """Return distinct words. The first is never special, because a word in the first row may be taken for a header."""
    special_words = [word for word in SPECIAL_WORDS if not (is_space_separated and set(word) & set(" ,;"))]
    other_words = rng.sample(
        [*special_words, *(word + "s" for word in PLAIN_WORDS), *(word + "y" for word in PLAIN_WORDS)], count - 1
    )
    return [rng.choice(PLAIN_WORDS), *other_words]


def draw_numbers(rng, count):
    scale, decimals = rng.choice([1, 10, 30_000]), rng.choice([0, 1, 2, 3, 4])
    return [round(rng.uniform(-scale / 3, scale), decimals) + 0.0 for _ in range(count)]


def generate_word_list(rng, count, is_space_separated):
    columns = {"word": draw_words(rng, count, True)} | (
        {"freq": draw_numbers(rng, count)} if rng.random() < 0.5 else {}
    )
    return columns, read_words, columns["word"]


def generate_pairs(rng, count, is_space_separated):
    columns = {
        "word1": draw_words(rng, count, is_space_separated),
        "word2": draw_words(rng, count, is_space_separated),
        "score": draw_numbers(rng, count),
    }
    return columns, read_pairs, list(zip(*columns.values(), strict=True))


def generate_analogies(rng, count, is_space_separated):
    columns = {f"word{position}": draw_words(rng, count, is_space_separated) for position in "1234"}
    expected = list(zip(*columns.values(), strict=True))
    return columns, lambda path: [(*question[:3], *question.answers) for question in read_questions(path)], expected


def generate_sentences(rng, count, is_space_separated):
    texts = [
        " ".join(rng.choices([*PLAIN_WORDS, ",", ";", '"'], k=rng.randint(3, 8))).lower() + " end"
        for _ in range(count + 6)
    ]
    columns = {"label": ["pos", "neg"] * 3 + rng.choices(["pos", "neg"], k=count), "text": texts}

    def read_file(path):
        return [(row.label, " ".join(row.words)) for row in read_labeled_sentences([path], EvaluationOptions())[0]]

    return columns, read_file, list(zip(*columns.values(), strict=True))


def generate_tagged_tokens(rng, count, is_space_separated):
    columns = {"token": draw_words(rng, count, is_space_separated), "tag": rng.choices("NV", k=count)}
    return columns, read_tagged_sentences, [tuple(map(tuple, columns.values()))]


def generate_vectors(rng, count, is_space_separated):
    # Without a header, spaces or tabs give GloVe text, in which a quotation mark is a literal character.
    unquoted = [word.rstrip('"') for word in draw_words(rng, count, is_space_separated)]
    columns = {"word": unquoted} | {name: draw_numbers(rng, count) for name in "pqr"}

    def read_file(path):
        vectors = wordlore.load(path)
        return [(word, *map(pytest.approx, vectors[word].tolist())) for word in vectors]

    return columns, read_file, list(zip(*columns.values(), strict=True))


def generate_lexicon(rng, count, is_space_separated):
    features = rng.choices(["animal", "plant", "thing"], k=count)
    columns = {
        "word": draw_words(rng, count, is_space_separated),
        "feature": features,
        "weight": draw_numbers(rng, count),
    }
    columns["weight"][0] = 1.5
    return columns, lambda path: custom.read_custom_lexicon(path).rows(), list(zip(*columns.values(), strict=True))


def write_random_dialect(rng, columns, directory, separator):
    rows = [list(columns)] * (rng.random() < 0.6) + [list(row) for row in zip(*columns.values(), strict=True)]
    title = [["Data of our study"], []] * (rows[0] == list(columns) and rng.random() < 0.3)
    if separator == "parquet":
        pl.DataFrame(columns).write_parquet(directory / "t.parquet")
        return directory / "t.parquet"
    if separator == "xlsx":
        with xlsxwriter.Workbook(directory / "t.xlsx", {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(title + rows):
                sheet.write_row(index, 0, row)
        return directory / "t.xlsx"
    # "." separates thousands only with semicolons. Between tabs, 1.234 is indistinguishable from a decimal fraction.
    number_separators = rng.choice([["", "."], [",", "."], ["", ","], [".", ","]][: {",": 2, ";": 4}.get(separator, 3)])

    def format_cell(cell):
        digits = "" if isinstance(cell, str) else f"{cell:_}".removesuffix(".0")
        return digits.replace(".", number_separators[1]).replace("_", number_separators[0]) or cell

    stream = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(title + [list(map(format_cell, row)) for row in rows])
    (directory / "t.txt").write_bytes(stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"])))
    return directory / "t.txt"


@pytest.mark.parametrize(
    "generate_case",
    [
        generate_word_list,
        generate_pairs,
        generate_analogies,
        generate_sentences,
        generate_tagged_tokens,
        generate_vectors,
        generate_lexicon,
    ],
)
def test_random_table_round_trips_or_is_rejected(tmp_path, generate_case, seeds=120):
    errors = []
    for seed in range(seeds):
        rng = random.Random(seed)
        separator = rng.choice([*",;\t| ,;\t", "xlsx", "parquet"])
        columns, read_file, expected = generate_case(rng, rng.randint(3, 25), separator == " ")
        path = write_random_dialect(rng, columns, tmp_path, separator)
        try:
            assert read_file(path) == expected, f"seed {seed}: {path.read_bytes()[:300]}"
        except WordloreError as error:
            errors.append(str(error))
    assert len(errors) < seeds / 10, errors
