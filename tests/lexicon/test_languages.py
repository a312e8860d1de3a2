import gzip

import numpy as np
import polars as pl
import pytest

import wordlore
from tests.lexicon.conftest import SYNSETS, write_text
from wordlore import InvalidValueError, Vectors, WordloreError, resources
from wordlore.language_codes import normalize_language_code
from wordlore.lexicon import build_lexicon
from wordlore.lexicon.language_words import normalize_spelling
from wordlore.lexicon.sources import wordnet
from wordlore.tokenizer import Tokenizer

OFFSETS = {name: f"{1000 + index:08}-{name[-1]}" for index, name in enumerate(SYNSETS)}
FRENCH = {"chien": "dog.n", "loup": "wolf.n", "voiture": "car.n", "heureux": "happy.a", "triste": "sad.a"}
GERMAN = {"Hund": "dog.n", "Wolf": "wolf.n", "Auto": "car.n", "Maus": "mouse.n", "froh": "glad.s"}

LMF = """<?xml version="1.0" encoding="UTF-8"?>
<LexicalResource><Lexicon id="x" label="Mon réseau" language="fr-CA" license="CC0">
<LexicalEntry id="a"><Lemma writtenForm="pitou"/><Form writtenForm="pitoux"/><Sense synset="dog"/></LexicalEntry>
<LexicalEntry id="b"><Lemma writtenForm="chiot"/><Sense synset="puppy"/></LexicalEntry>
<LexicalEntry id="c"><Lemma writtenForm="truc"/><Sense synset="thing"/></LexicalEntry>
<Synset id="puppy" ili="in"><SynsetRelation relType="hypernym" target="dog"/></Synset>
<Synset id="dog" ili="i10"/><Synset id="thing" ili=""/>
</Lexicon></LexicalResource>"""


def format_omw_table(code, senses):
    rows = [f"{OFFSETS[synset]}\t{code}:lemma\t{word}\n" for word, synset in senses.items()]
    return f"# Toy\t{code}\thttps://example.org\tCC0\n" + "".join(rows)


@pytest.fixture
def omw_directory(lexicon_data):
    (lexicon_data / "omw").mkdir()
    write_text(lexicon_data / "omw/wn-data-fra.tab", format_omw_table("fra", FRENCH))
    write_text(
        lexicon_data / "omw/wn-wikt-fra.tab",
        format_omw_table("fra", {"auto": "car.n", "chien": "dog.n", "car": "run.v"}),
    )
    write_text(lexicon_data / "omw/wn-wikt-deu.tab", format_omw_table("deu", GERMAN))
    return lexicon_data / "omw"


def test_language_has_words_of_all_its_wordnets(omw_directory):
    french = build_lexicon(language="fra")
    assert (set(french), french.languages) == ({*FRENCH, "auto", "car"}, ("fr",))


def test_language_has_english_columns(omw_directory):
    english, french = build_lexicon(), build_lexicon(language="fra")
    assert all(part.features == english.parts[name].features for name, part in french.parts.items())


def test_word_has_features_of_its_translations(omw_directory, get_features):
    french = build_lexicon(language="fra")
    chien = get_features(french, "chien")
    assert max((name for name in chien if name.startswith("Synset")), key=chien.get) == "Synset.dog.n.01"
    assert chien["Roget.366.Animal"] > 0
    assert french.similarity("heureux", "triste") < 0 < french.similarity("chien", "loup")


def test_records_wordnet_licenses(omw_directory):
    french = build_lexicon(language="fra")
    assert {"omw/wn-data-fra.tab": "CeCILL-C", "omw/wn-wikt-fra.tab": "CC BY-SA"}.items() <= {
        source.name: source.terms for source in french.sources
    }.items()


def test_inflected_forms_are_aliases(omw_directory):
    aliases = build_lexicon(language="fr").aliases
    assert [aliases[form] for form in ("chiens", "heureuses", "voitures")] == ["chien", "heureux", "voiture"]


def test_multilingual_vectors_support_cross_language_queries(omw_directory, tmp_path, cli):
    assert cli("lexicon", "--language", "fr,de", "--language", "en", "-o", tmp_path / "all.lore").code == 0
    vectors = wordlore.load(tmp_path / "all.lore")
    assert vectors.similarity("fr:chien", "de:hund") == pytest.approx(1)
    assert abs(vectors.similarity("fr:car", "en:car")) < 0.2
    assert "de:wolf" in cli("similar", tmp_path / "all.lore", "loup", "--language", "de", "--top", 1).out
    assert "Synset.dog.n.01 (chien / hund)" in cli("explain", tmp_path / "all.lore", "chiens", "Hund").out


def test_extracted_language_equals_separate_build(omw_directory, tmp_path):
    build_lexicon(language=["fr,de", "en"]).save(tmp_path / "all.lore")
    separate, extracted = build_lexicon(language="de"), wordlore.load(tmp_path / "all.lore").language("de")
    assert (list(extracted), extracted.aliases, (extracted.vectors != separate.vectors).nnz) == (
        list(separate),
        separate.aliases,
        0,
    )


def test_added_source_propagates_through_translations(omw_directory, get_features):
    assert get_features(build_lexicon(language="fr", sources="emotion"), "loup")["Emo.Fear"] > 0


def test_offline_build_uses_available_wordnets(omw_directory, caplog):
    (omw_directory / "wn-wikt-fra.tab").unlink()
    assert set(build_lexicon(language="fr")) == set(FRENCH)
    assert "wn-wikt-fra.tab" in caplog.text


def test_rejects_language_with_no_available_wordnet(omw_directory):
    with pytest.raises(WordloreError, match=r"wn-wikt-rus\.tab"):
        build_lexicon(language="ru")


@pytest.mark.parametrize(
    ("code", "entry", "expected_spellings"),
    [
        ("cmn", "快乐+的", ["快乐", "快乐的"]),
        ("rus", "весёлый", ["весёлый", "веселый", "веселого"]),
        ("rus", "ра\u0301достный", ["радостный"]),
        ("heb", "!שָׂמֵחַ", ["שמח"]),
        ("tur", "IŞIKLI", ["ışıklı"]),
        ("por", "bem  feliz (de humor)", ["bem_feliz"]),
    ],
)
def test_strips_dictionary_markup(lexicon_data, tmp_path, code, entry, expected_spellings):
    path = write_text(tmp_path / "own.tab", format_omw_table(code, {entry: "happy.a", "GAP!": "dog.n"}))
    vectors = build_lexicon(wordnet=path)
    assert list(vectors) == expected_spellings[:1]
    assert all(word in vectors for word in expected_spellings)


def test_reads_omw_table_variants(lexicon_data, tmp_path):
    text = format_omw_table("fra", FRENCH) + f"{OFFSETS['dog.n']}\tfra:def\t0\tun animal\n"
    clean = build_lexicon(wordnet=write_text(tmp_path / "clean.tab", text))
    (tmp_path / "compressed.tab.gz").write_bytes(gzip.compress(text.encode()))
    windows = write_text(tmp_path / "windows.tab", "\ufeff" + text.replace("\n", " \t\r\n\r\n"))
    untagged = write_text(tmp_path / "untagged.tab", text.replace("fra:", ""))
    for path in (tmp_path / "compressed.tab.gz", windows, untagged):
        other = build_lexicon(wordnet=path)
        assert (list(other), other.languages, (other.vectors != clean.vectors).nnz) == (list(clean), ("fr",), 0)


def test_links_lmf_by_ili_or_hypernym(omw_directory, tmp_path):
    vectors = build_lexicon(language="fr", wordnet=write_text(tmp_path / "mine.xml", LMF))
    assert vectors.similarity("pitoux", "chien") == pytest.approx(1) == vectors.similarity("chiot", "chien")


def test_skips_unlinked_lmf_senses(omw_directory, tmp_path, caplog):
    vectors = build_lexicon(language="fr", wordnet=write_text(tmp_path / "mine.xml", LMF))
    assert "truc" not in vectors
    assert "1 senses with no link" in caplog.text


def test_records_lmf_license(omw_directory, tmp_path):
    vectors = build_lexicon(language="fr", wordnet=write_text(tmp_path / "mine.xml", LMF))
    assert ("mine.xml", "Mon réseau", "CC0") in vectors.sources


def test_english_wordnet_adds_only_new_words(lexicon_data, tmp_path):
    path = write_text(tmp_path / "mine.tab", format_omw_table("eng", {"doggo": "dog.n", "wolf": "car.n"}))
    baseline, vectors = build_lexicon(), build_lexicon(language="en", wordnet=path)
    assert list(vectors) == [*baseline, "doggo"]
    assert (vectors.vectors[:-1] != baseline.vectors).nnz == 0
    assert vectors.most_similar("doggo", topn=1)[0][0] in ("dog", "domestic_dog")


def test_unknown_language_lists_supported_codes(lexicon_data):
    with pytest.raises(InvalidValueError, match=r"xx.*fr \(French\)") as caught:
        build_lexicon(language="xx")
    assert caught.value.parameter == "language"


def test_paper_recipe_rejects_other_languages(lexicon_data):
    with pytest.raises(InvalidValueError) as caught:
        build_lexicon("paper", language="fr")
    assert caught.value.parameter == "recipe"


def test_wordnet_without_language_requires_code(lexicon_data, tmp_path):
    with pytest.raises(InvalidValueError, match=r"unlabeled\.tab") as caught:
        build_lexicon(wordnet=write_text(tmp_path / "unlabeled.tab", "00001002-n\tlemma\tchien\n"))
    assert caught.value.parameter == "language"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("00001002-n\tfra:lemma\tchien\nloup wolf\n", "line 2: 'loup wolf'"),
        ("99999999-n\tfra:lemma\tchien\n", "release 3.0"),
        ("# nothing\n", "links no word"),
        (LMF[:-30], "not well-formed"),
    ],
)
def test_rejects_malformed_wordnet(lexicon_data, tmp_path, text, message):
    with pytest.raises(WordloreError, match=message):
        build_lexicon(wordnet=write_text(tmp_path / "custom", text))


@pytest.mark.parametrize("fused_before", [False, True])
def test_fusion_aligns_corpora_through_lexicons(omw_directory, fused_before):
    random = np.random.default_rng(0)
    french = Vectors([*FRENCH, "zut"], random.normal(size=(6, 4)), tokenizer=Tokenizer(language="fra"))
    german = Vectors([*map(str.lower, GERMAN), "tja"], random.normal(size=(6, 3)))
    if fused_before:
        inputs = [
            wordlore.fuse(build_lexicon(language=code), corpus) for code, corpus in (("fr", french), ("de", german))
        ]
        fused = wordlore.fuse(inputs)
    else:
        inputs = [build_lexicon(language=["fr", "de"]), french, german]
        fused = wordlore.fuse(inputs, language="de")
    assert fused.languages == ("fr", "de")
    assert {"fr:zut", "de:tja", "fr:auto", "de:auto"} <= set(fused)
    assert fused.most_similar("fr:loup", topn=1, within=[f"de:{word}" for word in german])[0][0] == "de:wolf"
    assert fused.similarity("fr:chiens", "de:hund") > 0.75
    np.testing.assert_allclose(fused.norms, 1, atol=1e-5)


def test_fusion_names_input_without_language(omw_directory):
    french = Vectors(FRENCH, np.eye(5), tokenizer=Tokenizer(language="fra"))
    with pytest.raises(WordloreError, match=r"language.*: side3"):
        wordlore.fuse(build_lexicon(language=["fr", "de"]), french, Vectors(GERMAN, np.eye(5)))


def test_catalog_pins_wordnets_by_commit_and_checksum():
    downloads = {download.file: download for download in resources.get_resource("omw").downloads}
    files = list(filter(None, resources.list_languages().values()))
    assert sum(all(downloads[file].sha256 for file in language_files) for language_files in files) >= 30
    assert {file for language_files in files for file in language_files} == set(downloads)
    assert all(len(download.url.split("/")[5]) == 40 and download.terms for download in downloads.values())


def test_language_code_variants_are_equivalent():
    assert {normalize_language_code(code) for code in ("zh", "cmn", "ZHO", "zh-Hans", "Chinese")} == {"zh"}


def test_identifiers_resolve_to_published_synsets(data_directory):
    database = wordnet.read_wordnet(data_directory / "wordnet/wordnet.zip")
    names = {name: database.synsets["name"][synset] for synset, name in database.identifiers.rows()}
    # As Open English WordNet has them.
    published = {"i1": "able.a.01", "i21778": "breathe.v.01", "i35545": "entity.n.01", "i46360": "dog.n.01"}
    assert published.items() <= names.items()
    assert names["02084071-n"] == "dog.n.01"


@pytest.mark.parametrize("language", ["uk", "tr", "crh"])
def test_wordnet_words_are_normalized_as_tokens_are(language):
    words = ["Мʼяч", "l’Eau", "o‘zbek", "IŞIK", "İki", "co\u00adop", "ﬁne", "cafe\u0301", "كتـاب"]
    actual = pl.select(normalize_spelling(pl.lit(pl.Series(words)), language)).to_series().to_list()
    assert actual == list(map(Tokenizer(language=language).normalize, words))
