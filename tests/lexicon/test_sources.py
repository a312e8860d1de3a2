import random
import zipfile
from types import SimpleNamespace

import pytest

from tests.lexicon.conftest import write_text
from wordlore import WordloreError
from wordlore.lexicon import SOURCES
from wordlore.lexicon.sources import (
    color,
    connotation,
    emotion,
    framenet,
    released,
    roget,
    supersenses,
    treebank,
    wordnet,
)


def extract_archive(archive, directory):
    with zipfile.ZipFile(archive) as zip_file:
        zip_file.extractall(directory)
    return directory


def test_extracts_wordnet_features(lexicon_data):
    lexicon = wordnet.extract_features(wordnet.read_wordnet(lexicon_data / "wordnet/wordnet.zip"))
    assert set(lexicon["dog"]) == {
        *("Synset.dog.n.01", "Hyper.animal.n.01", "Holo.pack.n.01", "Synset.hot_dog.n.01", "Hyper.entity.n.01")
    }
    assert set(lexicon["happy"]) == {"Synset.happy.a.01", "Anto.sad.a"}
    assert set(lexicon["happily"]) == {"Synset.happily.r.01", "Pertain.happy.r"}
    assert "Hypo.car.n.01" in lexicon["vehicle"]


def test_wordnet_counts_are_matched_by_sense_key(lexicon_data):
    database = wordnet.read_wordnet(lexicon_data / "wordnet/wordnet.zip")
    senses = database.senses.select("word", "synset", "count").rows()
    counts = {(word, database.synsets["name"][synset]): count for word, synset, count in senses if count}
    assert counts == {("dog", "dog.n.01"): 42, ("glad", "glad.s.01"): 7}


@pytest.mark.parametrize("name", ["wordnet", "framenet"])
def test_directory_matches_zip(lexicon_data, tmp_path, name):
    source = SOURCES[name]
    archive = lexicon_data / source.resource / source.file
    assert source.read(extract_archive(archive, tmp_path / "out"), "utf-8") == source.read(archive, "utf-8")


def test_rejects_wordnet_with_missing_file(lexicon_data, tmp_path):
    directory = extract_archive(lexicon_data / "wordnet/wordnet.zip", tmp_path) / "wordnet"
    (directory / "index.adv").unlink()
    with pytest.raises(WordloreError, match=r"has no index\.adv"):
        wordnet.read_wordnet(directory)


def test_rejects_corrupt_wordnet_zip(tmp_path):
    with pytest.raises(WordloreError, match=r"(?is)(?=.*wordnet\.zip).*(corrupt|damaged).*copy"):
        wordnet.read_wordnet(write_text(tmp_path / "wordnet.zip", "<html>"))


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("data.noun", "@ 00001000 n", "@ 99999999 n", 3),
        ("data.noun", " 002 ~", " 009 ~", 2),
        ("data.verb", " 01 hope", " zz hope", 3),
        ("data.verb", " 38 v", " 99 v", 2),
        ("index.verb", "hope v 1", "hope v x", 3),
        ("index.verb", "hope v 1", "hope v 2", 3),
        ("cntlist.rev", " 1 7", " 1 many", 2),
    ],
)
def test_rejects_malformed_wordnet_line(lexicon_data, tmp_path, name, old, new, line):
    directory = extract_archive(lexicon_data / "wordnet/wordnet.zip", tmp_path) / "wordnet"
    write_text(directory / name, (directory / name).read_text().replace(old, new, 1))
    with pytest.raises(WordloreError, match=f"{name}, line {line}:"):
        wordnet.read_wordnet(directory)


def test_framenet_joins_frames_and_roles_with_the_part_of_speech(lexicon_data):
    lexicon = framenet.extract_features(framenet.read_frames(lexicon_data / "framenet/framenet_v17.zip"))
    assert set(lexicon) == {"move", "run", "hop"}
    assert set(lexicon["hop"]) == {"Verb.Frame.Self_motion", "Verb.Frame.Role.Mover"}


def test_parses_roget_into_paragraphs(lexicon_data):
    paragraphs = roget.read_paragraphs(lexicon_data / "roget1911/10681-body.txt")
    assert paragraphs == [
        ("366.Animal", "Noun", [["animal", "beast"], ["brute_creation"]]),
        ("366.Animal", "Noun", [["dog", "hound", "cur"], ["horse"]]),
        ("366.Animal", "Adj", [["zoological"], ["canine"]]),
        ("836a.Cheerfulness", "Noun", [["mirth", "glee"]]),
        ("836a.Cheerfulness", "Adj", [["happy", "glad"], ["merry"]]),
    ]


def test_roget_synonyms_have_same_head_and_pos(lexicon_data):
    paragraphs = roget.read_paragraphs(lexicon_data / "roget1911/10681-body.txt")
    assert set(roget.extract_features(paragraphs)["glad"]) == {"Syno.Happy", "Syno.Glad", "Syno.Merry"}


TREES = {
    "a.mrg": "( (S\n (NP (PRP We) )\n (VP (VBP love) (NP (NN love) (-NONE- *T*-1) (CD 1\\/2) )) ))\n",
    "a.pos": "=====\n[ We/PRP ]\nlove/VBP|NN 1\\/2/CD\n",
}


@pytest.mark.parametrize("name", TREES)
def test_reads_both_penn_formats(tmp_path, name):
    lexicon = treebank.read_treebank(write_text(tmp_path / name, TREES[name]))
    assert {word: set(tags) for word, tags in lexicon.items()} == {
        "we": {"PTB.Pron"},
        "love": {"PTB.Verb", "PTB.Noun"},
        "1/2": {"PTB.ConjOrNum"},
    }


def test_conllu_skips_token_ranges(tmp_path):
    rows = [("1-2", "im", "_"), ("1", "in", "ADP"), ("2", "dem", "DET"), ("3", "Häuschen", "NOUN")]
    text = "# text = im Häuschen\n" + "".join(f"{i}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for i, word, tag in rows)
    expected = {"in": {"POS.Adp": 1}, "dem": {"POS.Det": 1}, "häuschen": {"POS.Noun": 1}}
    assert treebank.read_treebank(write_text(tmp_path / "de.conllu", text)) == expected


@pytest.mark.parametrize(
    ("reader", "name", "text"),
    [
        (emotion.read_emotions, "a.txt", "wolf\tfear\t1\nwolf\tjoy\tmaybe\n"),
        (color.read_colors, "a.txt", "blood--life\tColour=red\nblood\n"),
        (connotation.read_connotations, "a.csv", "delay_noun,negative\ndelay,negative\n"),
        (supersenses.read_adjective_features, "a.txt", "sad\tFEELING\nglad\n"),
        (released.read_released_file, "a.txt", "dog.n WN_syn:dog.n.01\nwolf WN_syn:wolf.n.01\n"),
        (released.read_released_file, "a.txt", "dog ptb.n\nwolf\n"),
        (treebank.read_treebank, "a.conllu", "# one\n1\tdog\n"),
        (treebank.read_treebank, "a.pos", "a/DT\ndog\n"),
        (treebank.read_treebank, "a.mrg", "( (NN dog) )\n( (NN wolf)\n\n"),
        (framenet.read_frames, "a.xml", "<frame>\n<FE</frame>"),
    ],
)
def test_malformed_source_reports_file_and_line(tmp_path, reader, name, text):
    with pytest.raises(WordloreError, match=f"{name}, line 2"):
        reader(write_text(tmp_path / name, text))


@pytest.mark.parametrize(
    ("reader", "original_file", "released_file", "mismatch_count"),
    [
        (emotion.read_emotions, "nrc-emotion/NRC-Emotion-Lexicon-Wordlevel-v0.92.txt", "emotions.txt", 0),
        (connotation.read_connotations, "connotation-feng2013/connotation_lexicon_a.0.1.csv", "connotation.txt", 0),
        (color.read_colors, "nrc-colour/NRC-color-lexicon-senselevel-v0.92.txt", "color.txt", 1),
    ],
)
def test_readers_match_released_files(data_directory, reader, original_file, released_file, mismatch_count):
    actual, reference = (
        reader(data_directory / original_file),
        released.read_released_file(data_directory / "faruqui-lexicons" / released_file),
    )
    assert len(reference) > 6000
    assert sum(actual.get(word, {}) != reference.get(word, {}) for word in actual | reference) == mismatch_count


def test_treebank_sample_matches_released_tags(data_directory):
    actual, reference = (
        treebank.read_treebank(data_directory / "treebank-sample/treebank.zip"),
        released.read_released_file(data_directory / "faruqui-lexicons/ptb.txt"),
    )
    words = [word for word in actual if word.isalpha() and word in reference]
    assert len(words) > 7000
    assert sum(actual[word].keys() <= reference[word].keys() for word in words) > 0.95 * len(words)


def test_supersense_count_matches_paper(data_directory):
    lexicon = supersenses.read_adjective_features(data_directory / "adjective-supersenses/words.predicted")
    assert (len(lexicon), lexicon["abashed"]) == (7511, {"SS.Adj.Feeling": 1})
    fields = [category for category in wordnet.CATEGORIES if category.startswith(("noun", "verb"))]
    assert len(fields) + len({name for names in lexicon.values() for name in names}) == 54


@pytest.mark.filterwarnings("ignore:The multilingual functions")
def test_wordnet_agrees_with_nltk(data_directory, tmp_path, monkeypatch):
    nltk = pytest.importorskip("nltk")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    directory = extract_archive(data_directory / "wordnet/wordnet.zip", tmp_path / "corpora") / "wordnet"
    # The mapping to other releases serves only the multilingual data, and takes seconds.
    monkeypatch.setattr(nltk.corpus.reader.WordNetCorpusReader, "map_wn", lambda *_: None)
    oracle = nltk.corpus.reader.WordNetCorpusReader(str(directory), None)
    database = wordnet.read_wordnet(directory)
    lexicon = wordnet.extract_features(database)
    names, categories = database.synsets["name"].to_list(), database.synsets["category"].to_list()
    lemma_names = dict(database.lemmas.group_by("synset").agg("lemma").rows())
    senses = {(word, pos): ids for word, pos, ids in database.senses.group_by("word", "pos").agg("synset").rows()}
    counts = {(word, synset): count for word, synset, count in database.senses.select("word", "synset", "count").rows()}
    assert set(lexicon) == set(oracle.all_lemma_names())
    files = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
    lines = [(pos, line) for pos in files for line in (directory / f"data.{files[pos]}").read_text().splitlines()]
    offsets = [(pos, int(line[:8])) for pos, line in lines if line[0] != " "]
    synset_ids = {offset: synset_id for synset_id, offset in enumerate(offsets)}
    for word in ["good", "film", "run", *random.Random(0).sample(sorted(lexicon), 1500)]:
        expected = set()
        for pos in "nvar":
            lemmas = {lemma.synset(): lemma for lemma in reversed(oracle.lemmas(word, pos))}
            assert {synset_ids[pos, synset.offset()] for synset in lemmas} == set(senses.get((word, pos), ()))
            for synset, lemma in lemmas.items():
                synset_id = synset_ids[pos, synset.offset()]
                # NLTK has changed how it numbers satellites. We number them as the authors' file does, checked below.
                assert synset.pos() == "s" or names[synset_id] == synset.name()
                expected.add(f"Synset.{names[synset_id]}")
                assert wordnet.CATEGORIES[categories[synset_id]] == synset.lexname()
                assert lemma_names[synset_id] == synset.lemma_names()
                assert counts[word, synset_id] >= lemma.count()
                assert synset.pos() == "s" or lemma.count() in (0, counts[word, synset_id])
                holonyms = synset.member_holonyms() + synset.part_holonyms() + synset.substance_holonyms()
                related = {"Hyper": synset.hypernyms(), "Hypo": synset.hyponyms(), "Holo": holonyms}
                expected |= {f"{relation}.{other.name()}" for relation, others in related.items() for other in others}
                for member in synset.lemmas():
                    expected |= {f"Anto.{other.name().lower()}.{pos}" for other in member.antonyms()}
                    expected |= {f"Pertain.{other.name().lower()}.{pos}" for other in member.pertainyms()}
        assert set(lexicon[word]) == expected
    reference = released.read_released_file(data_directory / "faruqui-lexicons/wordnet.txt")
    synset_features = {name for names in reference.values() for name in names if name.startswith("Synset.")}
    assert synset_features <= {f"Synset.{name}" for name in names}
    assert {name for name in reference["good"] if ".s." in name and name in synset_features} <= set(lexicon["good"])


def test_framenet_agrees_with_nltk(data_directory, tmp_path, monkeypatch):
    nltk = pytest.importorskip("nltk")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with zipfile.ZipFile(data_directory / "framenet/framenet_v17.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.count("/") == 1 or "/frame/" in name])
    oracle = nltk.corpus.reader.FramenetCorpusReader(str(tmp_path / "framenet_v17"), r".*\.xml")
    # A copy that holds only the frames lacks the indexes of semantic types and units, which play no part here.
    monkeypatch.setattr(oracle, "_lu_idx", {0: None})
    monkeypatch.setattr(oracle, "semtype", lambda _: SimpleNamespace(rootType=SimpleNamespace(name="")))
    frames = framenet.read_frames(data_directory / "framenet/framenet_v17.zip")
    assert {frame.name for frame in frames} == set(oracle.frame_ids_and_names().values())
    for frame in random.Random(0).sample(frames, 150):
        expected = oracle.frame(frame.name)
        assert set(frame.roles) == set(expected.FE)
        assert set(frame.units) == {framenet.parse_lexical_unit(unit) for unit in expected.lexUnit}
    assert {"Verb.Frame.Regard", "Verb.Frame.Role.Evaluee"} <= set(framenet.extract_features(frames)["appreciate"])
