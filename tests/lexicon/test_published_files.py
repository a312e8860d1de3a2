"""The layouts of the lexicons that researchers publish."""

import pytest

import wordlore
from wordlore import InvalidValueError, WordloreError

LIWC = "%\n1\ttree\n2\tstone\n%\noak\t1\ngranite\t2\nbirch*\t1\n"


@pytest.fixture
def build_from_text(tmp_path):
    def build_vectors(text, *other_files, **options):
        (tmp_path / "mine.txt").write_bytes(text.encode())
        return wordlore.build_lexicon(files=[tmp_path / "mine.txt", *other_files], **options)

    return build_vectors


@pytest.fixture
def read_entries(build_from_text, get_features):
    def read_text(text, **options):
        vectors = build_from_text(text, **options)
        return {word: pytest.approx(get_features(vectors, word)) for word in vectors}

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        LIWC,
        LIWC.replace("\n", "\r").replace("\t1", "   01").replace("\t", " "),
        LIWC.replace("tree", "tree (Trees)").replace("oak\t1", "oak\t\t(02 1)2/1").replace("%\n", "%\t\n\n"),
    ],
)
def test_reads_liwc_dictionary(build_from_text, tmp_path, text):
    build_from_text(text).save(tmp_path / "v.lore")
    vectors = wordlore.load(tmp_path / "v.lore")
    assert vectors.parts["mine"].features == ["tree", "stone"]
    table = wordlore.similarity(vectors, [("oak", "granite"), ("oak", "Birches")])
    assert table.values.tolist() == [0, 1]
    assert table.pairs[1][1] == ("Birches", "prefix", "birch*")


def test_rejects_undefined_liwc_category(build_from_text):
    with pytest.raises(WordloreError, match="line 8"):
        build_from_text(LIWC + "moss\t3\n")


def test_wildcard_matches_words_of_other_files(build_from_text, tmp_path, get_features):
    (tmp_path / "other.txt").write_text("birches plural\nbirchen old\nbeech plain\n")
    vectors = build_from_text(LIWC + "birchen\t2\n", tmp_path / "other.txt")
    assert get_features(vectors, "birches") == {"tree": 1, "plural": 1}
    assert get_features(vectors, "birchen") == {"stone": 1, "old": 1}
    assert get_features(vectors, "beech") == {"plain": 1}


def test_emoticons_and_masked_words_are_not_wildcards(build_from_text):
    assert not build_from_text(":-*\t2\nbull****\t-3\n").prefixes


def test_averages_duplicate_scores(read_entries, caplog):
    assert read_entries("calm\t2\ncalm\t1\nno fun\t-3\n") == {"calm": {"mine": 1.5}, "no fun": {"mine": -3}}
    assert "('calm'). Each gets the mean" in caplog.text


def test_headerless_columns_are_numbered(read_entries):
    text = "calm\t0.8\t0.1\t0.3\n"
    assert read_entries(text) == {"calm": {"mine.1": 0.8, "mine.2": 0.1, "mine.3": 0.3}}


def test_feature_names_select_leading_columns(read_entries):
    text = "calm\t0.8\t0.1\t0.3\n"
    assert read_entries(text, feature_names=["valence", "arousal"]) == {"calm": {"valence": 0.8, "arousal": 0.1}}


def test_rejects_more_feature_names_than_columns(build_from_text):
    with pytest.raises(InvalidValueError) as caught:
        build_from_text("calm\t0.8\t0.1\n", feature_names=["valence", "arousal", "dominance"])
    assert caught.value.parameter == "feature_names"


def test_skips_vader_rating_lists(read_entries, caplog):
    text = "calm\t1.3\t0.78\t[1, 1, 0, 2, 3]\n:-(\t-1.5\t0.5\t[-2, -1, -1, -2, -1]\n"
    assert read_entries(text) == {"calm": {"mine.1": 1.3, "mine.2": 0.78}, ":-(": {"mine.1": -1.5, "mine.2": 0.5}}
    assert any("column 4" in record.message for record in caplog.records if record.levelname == "WARNING")


def test_sentiws_forms_inherit_headword_score(read_entries):
    actual = read_entries("Wort|NN\t0.3\tWorte,Wortes\nWorte|NN\t-0.1\n", feature_names=["polarity"])
    assert actual == {"Wort": {"polarity": 0.3}, "Worte": {"polarity": -0.1}, "Wortes": {"polarity": 0.3}}


def test_word_list_is_one_feature(read_entries):
    words = ["a+", "calm", "top notch", "well"]
    assert read_entries(";;;;\n; Opinion words\n\n" + "\n".join(words)) == {word: {"mine": 1} for word in words}


@pytest.mark.parametrize("marker", ["#", "NULL", "NA"])
def test_skips_missing_value_markers(read_entries, marker):
    assert read_entries(f"word,joy,fear\ncalm,{marker},1\nglad,2,{marker}\n") == {
        "calm": {"fear": 1},
        "glad": {"joy": 2},
    }
    assert read_entries(f"calm\t{marker}\t1\nglad\t2\t3\n") == {
        "calm": {"mine.2": 1},
        "glad": {"mine.1": 2, "mine.2": 3},
    }
