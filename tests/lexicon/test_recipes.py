import shutil

import numpy as np
import pytest

import wordlore
from wordlore import InvalidTypeError, InvalidValueError, WordloreError
from wordlore.lexicon import build_lexicon


def test_paper_recipe_is_binary_union(lexicon_data, get_features):
    vectors = build_lexicon("paper")
    assert set(vectors.vectors.data) == {1}
    assert set(get_features(vectors, "wolf")) == {
        *("SS.Noun.Animal", "Emo.Fear", "Pol.Neg", "Con.Noun.Neg", "Con.ProperNoun.Neut", "Color.Grey", "Color.None")
    }
    assert set(get_features(vectors, "happy")) == {
        *("Anto.sad.a", "SS.Adj.Feeling", "Syno.Happy", "Syno.Glad", "Syno.Merry", "Anto.Sad", "Anto.Te", "Anto.The")
    }
    assert set(get_features(vectors, "fall")) == {"Verb.Frame.Motion", "Verb.Frame.Role.Theme"}
    assert (get_features(vectors, "aug."), get_features(vectors, "ariz.-based")) == ({"PTB.Noun": 1}, {"PTB.Adj": 1})


def test_command_prints_size_table(lexicon_data, tmp_path, cli):
    result = cli("lexicon", "--recipe", "paper", "-o", tmp_path / "paper.lore")
    rows = [line.split() for line in result.out.splitlines()]
    assert ["Part", "of", "Speech", "3", "3", "35,606", "20"] in rows
    saved = wordlore.load(tmp_path / "paper.lore")
    assert ["Union", str(len(saved)), str(saved.vector_size), "119,257", "172,418"] in rows


def test_sources_selects_paper_parts(lexicon_data):
    assert list(build_lexicon("paper", sources=["color", "emotion"]).parts) == ["emotion", "colour"]


def test_without_excludes_sources(lexicon_data):
    assert len(build_lexicon("paper", without="roget").parts) == 8
    assert list(build_lexicon(without=["roget", "framenet", "antonyms"]).parts) == ["synsets", "definitions", "fields"]


def test_source_accepts_custom_path(lexicon_data, tmp_path, get_features):
    (tmp_path / "a.pos").write_text("Love/NN\n")
    vectors = build_lexicon(
        "paper", sources=[f"wordnet={lexicon_data / 'wordnet/wordnet.zip'}", f"pos={tmp_path / 'a.pos'}"]
    )
    assert set(get_features(vectors, "car")) == {"Synset.car.n.01", "Hyper.vehicle.n.01"}
    assert get_features(vectors, "love") == {"PTB.Noun": 1}


@pytest.fixture
def enriched(lexicon_data):
    return build_lexicon()


def test_main_sense_has_highest_weight(enriched, get_features):
    dog = get_features(enriched, "dog")
    assert dog["Synset.dog.n.01"] > dog["Synset.animal.n.01"] > 0
    assert dog["Synset.dog.n.01"] > dog["Synset.hot_dog.n.01"] > 0


def test_antonym_synset_is_negative(enriched, get_features):
    happy = get_features(enriched, "happy")
    assert happy["Synset.sad.a.01"] < 0 < happy["Synset.glad.s.01"]


def test_negated_definition_word_is_negative(enriched, get_features):
    assert get_features(enriched, "sad")["Def.happy"] < 0


def test_parent_frame_has_lower_weight(enriched, get_features):
    assert get_features(enriched, "run")["Frame.Self_motion"] > get_features(enriched, "run")["Frame.Motion"] > 0


def test_antonym_list_excludes_fragments_and_function_words(enriched, get_features):
    happy = get_features(enriched, "happy")
    assert {name for name in happy if name.startswith("Anto.")} == {"Anto.Sad", "Anto.Happy"}


def test_similarity_follows_meaning(enriched):
    assert enriched.similarity("happy", "sad") < 0 < enriched.similarity("happy", "glad")
    assert enriched.similarity("dog", "wolf") > enriched.similarity("dog", "car")


def test_word_missing_from_source_has_empty_row(enriched):
    assert enriched.parts["roget"].matrix[[enriched.get_index("car")]].nnz == 0


def test_enriched_covers_inflected_forms(lexicon_data):
    aliases = build_lexicon().aliases
    expected = {"dogs": "dog", "mice": "mouse", "ran": "run", "hoped": "hope", "hoping": "hope", "hopped": "hop"}
    expected |= {"happier": "happy", "entities": "entity", "kung": "kung_fu"}
    assert {form: aliases.get(form) for form in expected} == expected


def test_enriched_ignores_unrequested_sources(lexicon_data):
    before = build_lexicon()
    shutil.rmtree(lexicon_data / "nrc-emotion")
    for file in (lexicon_data / "faruqui-lexicons").iterdir():
        if file.name != "antonyms.txt":
            file.unlink()
    after = build_lexicon()
    assert (before.vectors != after.vectors).nnz == 0
    names = [source.name for source in after.sources]
    assert names == ["wordnet", "framenet", "roget1911", "faruqui-lexicons/antonyms.txt"]


@pytest.fixture
def extended(lexicon_data, tmp_path):
    (tmp_path / "mine.csv").write_text("word,size\nWolf,2\nHot dog,1\nyeti,4\n")
    return build_lexicon(sources=["emotion", "colour"], files=tmp_path / "mine.csv")


def test_added_lexicons_contribute_features(enriched, extended, get_features):
    added = get_features(extended, "wolf").keys() - get_features(enriched, "wolf").keys()
    assert added == {"Emo.Fear", "Color.Grey", "size"}


def test_added_file_preserves_weight_ratios(extended, get_features):
    assert get_features(extended, "wolf")["size"] == pytest.approx(2 * get_features(extended, "hot_dog")["size"])


def test_added_file_contributes_new_words(extended, get_features):
    assert set(get_features(extended, "yeti")) == {"size"}


def test_alias_in_added_source_keeps_lemma_features(enriched, extended, get_features):
    dogs = get_features(extended, "dogs")
    assert dogs.pop("Emo.Trust") > 0
    assert dogs == get_features(enriched, "dog")


def test_featureless_word_of_added_source_stores_explicit_zero(extended):
    stored = {word: extended.parts["emotion"].matrix[[extended.get_index(word)]].nnz for word in ("car", "run")}
    assert stored == {"car": 1, "run": 0}


def test_records_license_of_added_source(extended):
    assert any("non-commercial" in source.terms for source in extended.sources)


def test_restricted_file_keeps_license(lexicon_data):
    (source,) = build_lexicon(files=lexicon_data / "faruqui-lexicons/emotions.txt").sources
    assert "non-commercial" in source.terms


def test_detects_published_file_by_name(lexicon_data, get_features):
    vectors = build_lexicon(files=lexicon_data / "framenet/framenet_v17.zip")
    assert set(get_features(vectors, "move")) == {"Verb.Frame.Motion", "Verb.Frame.Role.Theme"}


def test_dense_paper_recipe_matches_left_singular_vectors(lexicon_data):
    left, values, _ = np.linalg.svd(build_lexicon("paper").vectors.toarray(), full_matrices=False)
    assert values[2] > values[3] + 0.01
    dense = build_lexicon("paper", dense=3).vectors
    np.testing.assert_allclose(dense @ dense.T, left[:, :3] @ left[:, :3].T, atol=1e-5)


def test_dense_enriched_preserves_similarity_signs_of_aliases(lexicon_data):
    vectors = build_lexicon(dense=10)
    assert vectors.vectors.shape == (len(vectors), 10)
    assert vectors.similarity("happier", "sad") < 0 < vectors.similarity("dogs", "wolf")


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"recipe": "best"}, "recipe"),
        ({"sources": "wordnut"}, "sources"),
        ({"without": "wordnut"}, "without"),
        ({"sources": ["pos=a", "pos=b"]}, "sources"),
        ({"sources": "pos=nowhere"}, "sources"),
        ({"without": "wordnet"}, "without"),
        ({"recipe": "paper", "sources": "pos", "without": "pos"}, "without"),
        ({"dense": 0}, "dense"),
    ],
)
def test_rejects_invalid_value(lexicon_data, options, parameter):
    with pytest.raises(InvalidValueError) as caught:
        build_lexicon(**options)
    assert caught.value.parameter == parameter


@pytest.mark.parametrize(("parameter", "value"), [("header", "no"), ("feature_names", "valence"), ("colum", "word")])
def test_rejects_invalid_layout_keyword(parameter, value):
    with pytest.raises(InvalidTypeError) as caught:
        build_lexicon(**{parameter: value})
    assert caught.value.parameter == parameter


def test_rejects_missing_file(lexicon_data):
    with pytest.raises(WordloreError, match=r"nowhere\.txt does not exist"):
        build_lexicon(files="nowhere.txt")


def test_rejects_dimension_above_rank(lexicon_data):
    with pytest.raises(WordloreError, match="at most"):
        build_lexicon(dense=5000)


@pytest.mark.parametrize(("flag", "value"), [("--recipe", "best"), ("--source", "pos=nowhere"), ("--dense", "0")])
def test_command_error_names_flag(lexicon_data, tmp_path, cli, flag, value):
    result = cli("lexicon", flag, value, "-o", tmp_path / "out.lore")
    assert result.code == 1
    assert flag in result.err.replace(".", " ").split()


def test_missing_source_error_has_url(lexicon_data, tmp_path, cli):
    shutil.rmtree(lexicon_data / "roget1911")
    result = cli("lexicon", "-o", tmp_path / "out.lore")
    assert result.code == 1
    assert "10681-body.txt" in result.err
    assert "https://" in result.err
    assert not (tmp_path / "out.lore").exists()


def test_rejects_input_as_output(tmp_path, cli):
    (tmp_path / "mine.txt").write_text("dog animal\n")
    assert "also an input" in cli("lexicon", "--file", tmp_path / "mine.txt", "-o", tmp_path / "mine.txt").err
    assert (tmp_path / "mine.txt").read_text() == "dog animal\n"


def test_full_enriched_build_meets_quality_targets(data_directory, tmp_path):
    from wordlore.evaluation import evaluate

    vectors = build_lexicon()
    scores = {result.task: result.score for result in evaluate(vectors, ["simlex", "simverb", "rg65"], resamples=0)}
    assert scores["simlex"] >= 70
    assert scores["simverb"] >= 68
    assert scores["rg65"] >= 83
    vectors.save(tmp_path / "enriched.lore")
    assert (tmp_path / "enriched.lore").stat().st_size < 60e6
    for part in vectors.parts.values():
        assert len(set(part.features)) == part.dim
