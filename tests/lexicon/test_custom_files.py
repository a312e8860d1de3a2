import gzip
import tracemalloc

import pytest

from wordlore import WordloreError
from wordlore.lexicon import build_lexicon
from wordlore.lexicon.sources import custom

BINARY = {"Hund": {"Tier": 1, "zahm": 1}, "Wolf": {"Tier": 1}, "Käse": {"Speise": 1}}
BINARY_TEXT = "Hund Tier zahm\nWolf Tier\nKäse Speise\n"
WEIGHTED = {"Hund": {"Tier": 1, "zahm": 0.5}, "Wolf": {"Tier": 1, "zahm": -2}, "Käse": {"Speise": 1}}


def read_entries(tmp_path, text, name="mine.txt", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    entries = {}
    for word, feature, value in custom.read_custom_lexicon(tmp_path / name, encoding).rows():
        entries.setdefault(word, {}).update({feature: value} if value else {})
    return entries


@pytest.mark.parametrize(
    "text",
    [
        "Hund Tier zahm\nWolf Tier\nKäse Speise",
        "\ufeffHund  Tier zahm \r\n\r\nWolf Tier\r\nKa\u0308se Speise\r\n",
        "# my words\nHund Tier\nHund zahm Tier\nWolf Tier\nKäse Speise\n",
        "Hund\tTier zahm\nWolf\tTier\nKäse\tSpeise\n",
        "Hund\tTier\tzahm\nWolf\tTier\nKäse\tSpeise\n",
        "Hund, Tier, zahm\nWolf, Tier\nKäse, Speise\n",
        "My own lexicon,,\nHund,Tier,zahm\n,,\nWolf,Tier,\nKäse,Speise,\n",
        "word,feature\nHund,Tier\nHund,zahm\nWolf,Tier\nKäse,Speise\n",
        "word feature\nHund Tier\nHund zahm\nWolf Tier\nKäse Speise\n",
        "Title\n\nCATEGORY;Word\nTier;Hund\nzahm;Hund\nTier;Wolf\nSpeise;Käse\n",
        "word\tfeatures\nHund\tTier zahm\nWolf\tTier\nKäse\tSpeise\n",
        "word,features\nHund,Tier zahm\nWolf,Tier\nKäse,Speise\n",
        'word,features\nHund,"Tier, zahm"\nWolf,Tier\nKäse,Speise\n',
        "word,Tier,zahm,Speise\nHund,1,1,0\nWolf,1,0,0\nKäse,0,0,1\n",
        "word,Tier,zahm,Speise\nHund,1,1,0\nword,Tier,zahm,Speise\nWolf,1,0,0\nKäse,0,0,1\n",
        "word Tier zahm Speise\nHund 1 1 0\nWolf 1 0 0\nKäse 0 0 1\n",
        "Begriff;Tier;zahm;Speise\nHund;x;X\nWolf;x\nKäse;;;x\n",
        ",Tier,zahm,Speise\nHund,True,True,False\nWolf,True,False,NA\nKäse,False,False,True\n",
        ",word,Tier,zahm,Speise\n0,Hund,1,1,0\n1,Wolf,1,0,0\n2,Käse,0,0,1\n",
        "Exported on,2024-01-01\n\nword,Tier,zahm,Speise\nHund,1,1,0\nWolf,1,0,0\nKäse,0,0,1\n",
    ],
)
def test_reads_binary_layout(tmp_path, text):
    assert read_entries(tmp_path, text) == BINARY


@pytest.mark.parametrize(
    "text",
    [
        "word,feature,weight\nHund,Tier,1\nHund,zahm,0.5\nWolf,Tier,1\nWolf,zahm,-2\nKäse,Speise,1\n",
        "weight\tword\tfeature\n1\tHund\tTier\n.5\tHund\tzahm\n1\tWolf\tTier\n-2\tWolf\tzahm\n1\tKäse\tSpeise\n",
        "Begriff;Art;Grad\nHund;Tier;1\nHund;zahm;0,5\nWolf;Tier;1\nWolf;zahm;-2,0\nKäse;Speise;1\n",
        "Hund Tier 1\nHund zahm 0,5\nWolf Tier 1\nWolf zahm -2\nKäse Speise 1\n",
        "Hund,Tier,1\nHund,zahm,0.5\nWolf,Tier,1\nWolf,zahm,-2\nKäse,Speise,1\n",
        "Hund\tTier\t1\nHund\tzahm\t0.5\nWolf\tTier\t1\nWolf\tzahm\t-2\nKäse\tSpeise\t1\nKäse\tTier\t0\n",
        "Wort;Tier;zahm;Speise\nHund;1;0,5;0\nWolf;1;−2;0\nKäse;0;0;1\n",
    ],
)
def test_reads_weighted_layout(tmp_path, text):
    assert read_entries(tmp_path, text) == WEIGHTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good\t3\nnot good\t-2\n", {"good": {"mine": 3}, "not good": {"mine": -2}}),
        ("word,valence\ngood,3\n", {"good": {"valence": 3}}),
        ("word,pos,valence\ngood,adj,3\nrun,verb,0\n", {"good": {"pos.adj": 1, "valence": 3}, "run": {"pos.verb": 1}}),
        ("lemma,pos,gender\nHund,n,m\n", {"Hund": {"pos.n": 1, "gender.m": 1}}),
        ("word,categories\ndog,tame animal\n", {"dog": {"tame animal": 1}}),
        ("word noun language\ndog noun\n", {"word": {"noun": 1, "language": 1}, "dog": {"noun": 1}}),
        ("a n,pos x1\nb n\nc v\n", {"a": {"n,pos": 1, "x1": 1}, "b": {"n": 1}, "c": {"v": 1}}),
        ('null none\n#happy joy\n" mark\n', {"null": {"none": 1}, "#happy": {"joy": 1}, '"': {"mark": 1}}),
        ("ice cream,cold food\ntea,drink\n", {"ice cream": {"cold food": 1}, "tea": {"drink": 1}}),
        ("a\u00a0b f\n猫 動物\n", {"a\u00a0b": {"f": 1}, "猫": {"動物": 1}}),
        ("film.n WN_syn:movie.n.01\nfilm.v WN_anto:x\n", {"film": {"Synset.movie.n.01": 1, "Anto.x.v": 1}}),
    ],
)
def test_detects_ambiguous_layout(tmp_path, text, expected):
    assert read_entries(tmp_path, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "dog animal\ncat animal\nwolf\n",
        "word,feature\ndog,animal\n,animal\n",
        "word,feature\ndog,animal\ncat,animal,pet\n",
        "word,feature,weight\ndog,animal,1\ncat,animal,heavy\n",
        "word,feature,weight\ndog,animal,1\ncat,animal,\n",
        "word,feature,weight\ndog,animal,1\ncat,animal,1e40\n",
        "word,feature,weight\ndog,animal,1\ndog,animal,2\n",
        "word,feature,weight\ndog,animal,1\ncat,animal,0,5\n",
        "word,joy,fear\ndog,1,0\ncat,1,lots\n",
        "word joy fear\ndog 1 0\ncat 1\n",
        'word,feature\ndog,animal\n"cat,animal\n',
        "dog\t1\ncat\t2\nwolf\n",
        "dog pet\ncat pet\nwolf pet 0.5\n",
        "\n\ndog animal 1 pet 2\n",
    ],
)
def test_malformed_lexicon_aborts_with_file_and_line(tmp_path, cli, text):
    (tmp_path / "bad.csv").write_text(text)
    result = cli("lexicon", "--file", tmp_path / "bad.csv", "-o", tmp_path / "out.lore")
    assert result.code == 1
    assert "bad.csv, line 3" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


@pytest.mark.parametrize("text", ["", "\n\n", "word,feature\n", "word,joy,fear\n", "word,joy\ndog,0\n"])
def test_rejects_lexicon_without_features(tmp_path, text):
    with pytest.raises(WordloreError, match=r"mine\.txt.*no (nonzero feature|words)"):
        read_entries(tmp_path, text)


def test_reads_explicit_encoding(tmp_path):
    assert read_entries(tmp_path, BINARY_TEXT, encoding="utf-16") == BINARY


def test_rejects_wrong_encoding(tmp_path):
    (tmp_path / "mine.txt").write_text(BINARY_TEXT, encoding="utf-16")
    with pytest.raises(WordloreError, match=r"mine\.txt.*encoding"):
        custom.read_custom_lexicon(tmp_path / "mine.txt")


def test_reads_compressed_file(tmp_path):
    (tmp_path / "mine.txt").write_text(BINARY_TEXT, encoding="utf-16")
    (tmp_path / "mine.txt.gz").write_bytes(gzip.compress(BINARY_TEXT.encode()))
    assert custom.read_custom_lexicon(tmp_path / "mine.txt.gz").equals(
        custom.read_custom_lexicon(tmp_path / "mine.txt", "utf-16")
    )


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "moods.csv").write_text("word,joy,fear\nPuppy,0.75,0\ntable,0,0\n")
    (tmp_path / "kinds.txt").write_text("Puppy animal\nwolf animal\n")
    return build_lexicon(files=[tmp_path / "moods.csv", tmp_path / "kinds.txt"])


def test_files_without_recipe_are_not_normalized(vectors, get_features):
    assert list(vectors) == ["Puppy", "table", "wolf"]
    assert get_features(vectors, "Puppy") == {"joy": 0.75, "animal": 1}


def test_all_zero_word_stores_explicit_zero(vectors):
    assert [vectors.parts["moods"].matrix[[row]].nnz for row in range(3)] == [1, 1, 0]


def test_record_omits_directories(vectors, tmp_path):
    assert str(tmp_path) not in str(vectors.record)


def test_merges_features_unless_values_conflict(tmp_path):
    (tmp_path / "a.txt").write_text("dog pet 1\nwolf size 2\n")
    (tmp_path / "b.txt").write_text("cat pet 1\nwolf size 3\n")
    vectors = build_lexicon(files=[tmp_path / "a.txt", tmp_path / "b.txt"])
    assert vectors.similarity("dog", "cat") == pytest.approx(1)
    assert sorted(vectors["wolf"].toarray().ravel()) == [0, 2, 3]


def test_long_row_does_not_pad_other_rows(tmp_path):
    names = [f"f{i}" for i in range(2000)]
    text = "word,features\n" + "".join(f"w{i},a,b\n" for i in range(2000)) + f"long,{','.join(names)}\n"
    tracemalloc.start()
    try:
        entries = read_entries(tmp_path, text, "mine.csv")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert entries["w7"] == {"a": 1, "b": 1}
    assert entries["long"] == dict.fromkeys(names, 1)
    # Padded to the longest row, the pointers alone would be 32 MB.
    assert peak < 16e6
