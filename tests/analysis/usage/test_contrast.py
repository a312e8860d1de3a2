import csv
import inspect
import json
import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import wordlore
from wordlore import InvalidTypeError, InvalidValueError, Vectors
from wordlore.config import ReaderOptions, TrainingOptions, get_declarations
from wordlore.tokenizer import Tokenizer

TOPICS = {topic: [topic + letter for letter in "abcdefghijkl"] for topic in ("sea", "farm", "law", "art")}
WORDS = [word for words in TOPICS.values() for word in words]
CORPUS_KEYWORDS = [
    *get_declarations(ReaderOptions),
    "tokenizer",
    "keep_case",
    "language",
    "seed",
    "threads",
    "memory",
    "temp_dir",
]
VECTORS = Vectors(WORDS, np.eye(4, 10).repeat(12, axis=0) + np.random.default_rng(0).normal(0, 0.2, (48, 10)))


def make_speech(rng, senses):
    """Return lines of one topic each. `senses` has pairs of an additional word and the topic of its line."""
    lines = []
    for word, topic in [*senses, *((None, topic) for topic in TOPICS)] * 3:
        words = rng.choices(TOPICS[topic], k=8)
        lines.append(" ".join([*words[:4], *filter(None, [word]), *words[4:]]) + ".")
    return "\n".join(lines)


def make_record(index):
    """Sailors' `bank` has the sea sense from 1980. `often` differs only in frequency, and `quirk` only by author."""
    rng, party, author = random.Random(index), ("Sailors", "Judges")[index % 2], index % 12
    year = 1960 + index // 2
    senses = [("Bank", "sea" if party == "Sailors" and year >= 1980 else "law"), ("red tape", "law")]
    senses += [("often", "art")] * (4 if party == "Sailors" else 1)
    senses += [("quirk", "sea" if author in (0, 2, 4, 6, 1) else "farm")]
    return {"party": party, "author": f"a{author}", "year": year, "text": make_speech(rng, senses)}


RECORDS = [make_record(index) for index in range(80)]


def run_contrast(by="party", records=RECORDS, **keywords):
    return wordlore.contrast(records, by, **{"field": "text", "vectors": VECTORS} | keywords)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("t.csv", "w", newline="", encoding="utf-8") as stream:  # noqa: PTH123
        writer = csv.DictWriter(stream, list(RECORDS[0]))
        writer.writeheader()
        writer.writerows(RECORDS)
    VECTORS.save("v.lore")
    return ["t.csv", "--field", "text", "--vectors", "v.lore"]


@pytest.fixture(scope="module")
def scan():
    """A scan that trains its own vectors, on a corpus that can be read only once."""
    return run_contrast(records=iter(RECORDS), vectors=None)


def test_scan_ranks_changed_words_first(scan):
    assert {result.word for result in scan[:2]} == {"bank", "quirk"}
    assert scan[1].significant


def test_scan_ignores_frequency_difference(scan):
    assert not scan.select_word("often")[0].significant


def test_interval_contains_effect_and_excludes_zero(scan):
    [bank] = scan.select_word("bank")
    assert 0 < bank.interval[0] < bank.effect < bank.interval[1]


def test_scan_summarizes_groups(scan):
    for group, topic in zip(scan.select_word("bank")[0].groups, ("law", "sea"), strict=True):
        assert (group.uses, group.documents) == (120, 40)
        assert group.neighbours[0].startswith(topic)
        assert all(passage.word == "Bank" and passage.after.startswith(f" {topic}") for passage in group.passages)
        assert len({passage.document for passage in group.passages}) == 3


def test_data_frame_has_row_for_each_result(scan):
    assert scan.to_polars().select("word", "q").rows() == [(result.word, result.q) for result in scan]


def test_saves_json_with_verdict(scan, tmp_path):
    scan.save(tmp_path / "scan.json")
    saved = json.loads((tmp_path / "scan.json").read_text(encoding="utf-8"))
    assert (saved["verdict"], saved["results"][0]["p"]) == (scan.verdict, scan[0].p)


@pytest.mark.parametrize("function", [wordlore.contrast, wordlore.passages])
def test_corpus_keywords_match_those_of_train(function):
    parameters, expected = (inspect.signature(target).parameters for target in (function, wordlore.train))
    assert [parameters[name] for name in CORPUS_KEYWORDS] == [expected[name] for name in CORPUS_KEYWORDS]


@pytest.mark.parametrize("function", [wordlore.contrast, wordlore.passages])
def test_forwards_every_corpus_keyword(function, monkeypatch):
    def raise_keywords(**keywords):
        raise LookupError(keywords)

    monkeypatch.setattr(TrainingOptions, "from_keywords", raise_keywords)
    keywords = {name: object() for name in CORPUS_KEYWORDS}
    with pytest.raises(LookupError) as caught:
        inspect.unwrap(function)(RECORDS, "party", **keywords)
    assert caught.value.args == (keywords,)


@pytest.mark.parametrize("function", [wordlore.contrast, wordlore.passages])
@pytest.mark.parametrize("name", ["dim", "keep_punctuation"])
def test_rejects_training_keyword_with_hint(function, name):
    with pytest.raises(InvalidTypeError, match=r"wordlore\.train") as caught:
        function(RECORDS, "party", **{name: 1})
    assert caught.value.parameter == name


@pytest.mark.parametrize(
    ("keywords", "parameter"),
    [
        ({"bin": 10}, "bin"),
        ({"where": "party=Judges"}, "by"),
        ({"low": "seaa"}, "high"),
        ({"min_count": 10**6}, "min_count"),
        ({"shuffles": 19}, "shuffles"),
    ],
)
def test_rejects_invalid_design(keywords, parameter):
    with pytest.raises(InvalidValueError) as caught:
        run_contrast(**keywords)
    assert caught.value.parameter == parameter


def test_refines_only_smallest_p_values():
    results = run_contrast()
    assert results[0].shuffles > 1000 == results[-1].shuffles


def test_unit_controls_for_author_effect():
    results = run_contrast(word=["quirk", "bank"], unit="author")
    assert (results[0].word, results[0].significant) == ("bank", True)
    # Of the 924 partitions of the authors, 14 put all five with the sea sense in one group.
    assert results[1].p > 0.01 > 5 * run_contrast(word="quirk")[0].p
    assert [(group.documents, group.units) for group in results[0].groups] == [(40, 6), (40, 6)]
    assert results[0].p >= 2 / 924


def test_result_is_independent_of_threads_and_passes(monkeypatch):
    expected = run_contrast(threads=1, top=3).to_dict()
    monkeypatch.setattr("wordlore.analysis.usage.index._MIN_BATCH_SIZE", 1)
    assert run_contrast(threads=3, top=3).to_dict() == expected


def test_p_is_independent_of_batches_and_spilling(monkeypatch):
    expected = [(result.word, result.p) for result in run_contrast(threads=1, top=3)]
    monkeypatch.setattr("wordlore.analysis.usage.index._MIN_BATCH_SIZE", 1)
    monkeypatch.setattr("wordlore.corpus.batches.BATCH_BYTES", 5000)
    monkeypatch.setattr(
        "wordlore._io.storage.SpillPolicy.available_bytes", property(lambda _: 0, lambda *_: None), raising=False
    )
    assert [(result.word, result.p) for result in run_contrast(top=3)] == expected


def test_counts_include_units_outside_subsample(monkeypatch):
    monkeypatch.setattr("wordlore.analysis.usage.design._MAX_UNITS", 40)
    [result] = run_contrast(word="quirk")
    assert result.significant
    assert [group.documents for group in result.groups] == [40, 40]


def test_projects_binned_groups_onto_axis():
    axis = {"low": "lawa,lawb", "high": ["seaa", "seab", "blorp"]}
    [result] = run_contrast("year", bin=10, word="bank", where="party=Sailors", **axis)
    assert [group.group for group in result.groups] == ["1960–1969", "1970–1979", "1980–1989", "1990–1999"]
    assert result.groups[1].interval[1] < 0 < result.groups[2].interval[0]
    assert result.axis_p < 0.01


def test_compares_groups_within_periods():
    results = run_contrast(over="year", bin=20, word="bank").select_word("bank")
    assert [(result.period, result.significant) for result in results] == [("1960–1979", False), ("1980–1999", True)]


def test_scan_rejects_too_few_units():
    records = [record for record in RECORDS if record["author"] in ["a0", "a1", "a2", "a3", "a4", "a5"]]
    with pytest.raises(InvalidValueError, match="Judges has 3, Sailors has 3") as caught:
        run_contrast(unit="author", records=records)
    assert caught.value.parameter == "unit"


@pytest.mark.parametrize("records", [RECORDS[-2:], RECORDS[-6:], RECORDS[-2:] * 20], ids=["two", "six", "duplicates"])
def test_word_with_too_few_units_is_not_tested(records):
    results = run_contrast(records=records, word="bank")
    assert (results[0].p, results[0].q, results[0].interval) == (None, None, None)
    assert "Too few documents" in results[0].note
    assert results.verdict.startswith("Nothing could be tested")


def test_normalizes_group_labels(caplog):
    spellings = {0: " sailors", 1: "", 3: "NA"}
    records = [record | {"party": spellings.get(index, record["party"])} for index, record in enumerate(RECORDS)]
    assert [group.documents for group in run_contrast(records=records, word="red tape")[0].groups] == [38, 40]
    assert "2 of 80 documents have no party" in caplog.text


@pytest.fixture
def directory_keywords(tmp_path):
    """Write a file for each record, and a metadata table that lacks the first."""
    rows = ["File;Party;Year"]
    for index, record in enumerate(RECORDS):
        (tmp_path / "all" / record["party"]).mkdir(parents=True, exist_ok=True)
        (tmp_path / "all" / record["party"] / f"{index}.txt").write_text(record["text"])
        rows.append(f"{index}{'.txt' * (index % 2)};{record['party']};{record['year']}")
    (tmp_path / "about.csv").write_text("\n".join(rows[:1] + rows[2:]))
    return {"records": tmp_path / "all", "field": None, "word": "bank", "boundary": "line"}


def test_directories_give_same_groups_as_column(directory_keywords):
    expected = run_contrast(word="bank")[0].effect
    assert run_contrast("folder", **directory_keywords)[0].effect == pytest.approx(expected, rel=1e-3)


def test_metadata_joins_on_file_name(directory_keywords, tmp_path, caplog):
    [result] = run_contrast(metadata=tmp_path / "about.csv", where="year>=1990", **directory_keywords)
    assert [group.documents for group in result.groups] == [10, 10]
    assert "lacks them: 1, such as 'Sailors/0.txt'" in caplog.text


def test_rejects_field_that_no_document_has(directory_keywords):
    with pytest.raises(InvalidValueError, match="`metadata`") as caught:
        run_contrast(**directory_keywords)
    assert caught.value.parameter == "by"


def test_metadata_joins_table_on_key_column(tmp_path):
    (tmp_path / "sides.csv").write_text("author,side\n" + "".join(f"a{n},{'lr'[n < 3]}\n" for n in range(12)))
    [result] = run_contrast("side", metadata=tmp_path / "sides.csv", unit="author", word="bank")
    assert [(group.group, group.units) for group in result.groups] == [("l", 9), ("r", 3)]


def test_command_writes_same_sorted_results_as_json_and_csv(table, cli):
    results = json.loads(cli("contrast", *table, "--by", "party", "--json", "-o", "out.csv").out)
    assert [result["p"] for result in results] == sorted(result["p"] for result in results)
    with open("out.csv", encoding="utf-8-sig", newline="") as stream:  # noqa: PTH123
        rows = list(csv.DictReader(stream))
    assert [(row["word"], float(row["q"])) for row in rows] == [(result["word"], result["q"]) for result in results]
    assert len(rows) == len(WORDS) + 5


def test_command_prints_verdict_before_groups(table, cli):
    output = cli("contrast", *table, "--by", "party", "--word", "Red tape").out
    assert output.startswith("Nothing is significant")
    assert re.search(r"Judges +120 +40", output)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--word banks", "Did you mean 'bank'"),
        ("--by year", "--over year"),
        ("--bin 10", "--bin needs numbers"),
        ("--where party=Judges", "two groups"),
        ("--low seaa", "--high"),
        ("-o t.csv", "overwritten"),
    ],
)
def test_command_reports_invalid_flags(table, cli, flags, expected):
    assert expected in cli("contrast", *table, "--by", "party", *flags.split()).err


@pytest.mark.parametrize(
    ("flags", "expected_labels"),
    [
        ("--by party --top 3", {"bank", "quirk", "not significant"}),
        ("--by party --word bank --word often", {"“bank”", "“often”", "Sailors", "480 uses"}),
        ("--by year --bin 10 --word bank --low lawa --high seaa", {"1990–1999", "↑ seaa"}),
        ("--by party --over year --bin 3 --word bank", {"Judges", "1980–1982", "too few"}),
    ],
)
def test_chart_has_expected_labels(table, cli, flags, expected_labels):
    pytest.importorskip("matplotlib")
    assert cli("contrast", *table, *flags.split(), "--plot", "f.svg").code == 0
    assert expected_labels <= {node.text for node in ElementTree.parse("f.svg").iterfind(".//{*}text")}


@pytest.mark.parametrize("phrases", [(), ("new york", "café au lait")])
def test_passages_preserve_original_text(phrases):
    rng = random.Random(0)
    pieces = ["New York", "NEW\tyork", "“Café au lait”,", "ﬁne", "—", "it’s", "york", "\n\n", "x" * 600]
    texts = ["", *(" ".join(rng.choices(pieces, k=400)) for _ in range(3)), "new", "york"]
    vectors = VECTORS.replace(tokenizer=Tokenizer(phrases=phrases))
    passages = wordlore.passages(texts, "new york", vectors=vectors, width=30, boundary="line")
    expected = [(index, match) for index, text in enumerate(texts) for match in re.finditer(r"(?i)new\syork", text)]
    assert len(passages) == len(expected) > 200
    for passage, (index, match) in zip(passages, expected, strict=True):
        assert (passage.document, passage.word) == (f"item {index}", match[0].replace("\t", " "))
        assert re.sub(r"\s+", " ", texts[index][: match.start()]).endswith(passage.before)
        assert re.sub(r"\s+", " ", texts[index][match.end() :]).startswith(passage.after)


def test_near_ranks_by_distance_then_context():
    texts = ["lawb bank lawc", "seaa", "bank seab seac", "seaa lawa lawb bank", "bank seaa"]
    for vectors, expected in ((None, [4, 3]), (VECTORS, [4, 3, 2, 0])):
        passages = wordlore.passages(
            [*texts, *(" ".join(words * 3) for words in TOPICS.values())], "bank", near="seaa", vectors=vectors
        )
        assert [passage.document for passage in passages] == [f"item {index}" for index in expected]


def test_passages_save_as_table(tmp_path):
    wordlore.passages(["The Bank opens."], "bank").save(tmp_path / "p.csv")
    lines = (tmp_path / "p.csv").read_text(encoding="utf-8-sig").splitlines()
    assert list(csv.reader(lines)) == [["document", "before", "word", "after"], ["item 0", "The ", "Bank", " opens."]]


def test_passages_command_prints_twenty_by_default(table, cli):
    assert len(cli("passages", *table, "--word", "bank").out.splitlines()) == 20


def test_passages_command_prints_all_matches_as_json(table, cli):
    assert len(json.loads(cli("passages", *table, "--word", "bank", "--where", "party=Judges", "--json").out)) == 120
