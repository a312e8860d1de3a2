"""Loading of irregular and malformed vector files."""

import bz2
import csv
import gzip
import lzma
import os
import pickle
import struct
import tarfile
import threading
import tracemalloc
import zipfile

import numpy as np
import pytest

import wordlore
from wordlore import InvalidTypeError, InvalidValueError, Vectors, WordloreError
from wordlore.formats import delimited, text, word2vec
from wordlore.formats.features import read_entries
from wordlore.formats.rows import MAX_DIM, MAX_WORD_BYTES


@pytest.fixture(params=["lines", "polars"])
def load(request, tmp_path, monkeypatch):
    """Load bytes or text with each of the two text parsers, in chunks small enough to exercise every boundary."""
    monkeypatch.setattr(text, "should_use_polars", lambda *_: request.param == "polars")
    if request.param == "polars":
        monkeypatch.setattr(delimited, "_VALUES_PER_BLOCK", 3)
        monkeypatch.setattr(text, "CHUNK_BYTES", 14)
        monkeypatch.setattr(word2vec, "CHUNK_BYTES", 3)

    def load_content(content, name="v.dat", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wordlore.load(tmp_path / name, **options)

    return load_content


def vectors_to_dict(vectors):
    return dict(zip(vectors, vectors.vectors.tolist(), strict=True))


def encode_word2vec_binary(rows, end=b"", declared_count=None):
    dim = len(rows[0][1])
    body = b"".join(word + b" " + struct.pack(f"<{dim}f", *values) + end for word, values in rows)
    return b"%d %d\n" % (declared_count or len(rows), dim) + body


CLEAN = {"the": [1, 0], "of": [0, 1]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a 1 0\n.\u00a0.\u00a0. 0 1\n", {"a": [1, 0], ".\u00a0.\u00a0.": [0, 1]}),
        ("a 1 0\n\u00a0 0 1\n\u2028 2 1\n", {"a": [1, 0], "\u00a0": [0, 1], "\u2028": [2, 1]}),
        ("a\x0c 1 0\n\x85 0 1\n\x0b 2 1\n", {"a\x0c": [1, 0], "\x85": [0, 1], "\x0b": [2, 1]}),
        ("a 1 0\n\ufeffa 0 1\n", {"a": [1, 0], "\ufeffa": [0, 1]}),
        ("3 2\nnew york 1 0\nroute 66 0 1\nb 1 1\n", {"new york": [1, 0], "route 66": [0, 1], "b": [1, 1]}),
        ("new york 1 0\nroute 66 0 1\nb 1 1\n", {"new york": [1, 0], "route 66": [0, 1], "b": [1, 1]}),
        ("2 2\nroute 66 0 1\nb 1 1\n", {"route 66": [0, 1], "b": [1, 1]}),
        ("1 2\na 1 0\n<unk> 0 1\n", {"a": [1, 0], "<unk>": [0, 1]}),
        ("2 2\na 1 0\n 0 1\n", {"a": [1, 0], "": [0, 1]}),
        (
            'nan 1 0\nnull 0 1\n" 2 1\n# 1 2\n1e5 2 2\n',
            {"nan": [1, 0], "null": [0, 1], '"': [2, 1], "#": [1, 2], "1e5": [2, 2]},
        ),
        ("<html> 1 0\n{ 0 1\n", {"<html>": [1, 0], "{": [0, 1]}),
        (", 1 0\n; 0 1\n", {",": [1, 0], ";": [0, 1]}),
        ("a +1. -.5e1\n", {"a": [1, -5]}),
        ("a 0,5 -1,25\nb 1 2\n", {"a": [0.5, -1.25], "b": [1, 2]}),
        ("Embeddings\n\nword;x;y\na;0,5;1\n;;\nb;1;2\n", {"a": [0.5, 1], "b": [1, 2]}),
        *[
            (header + body, CLEAN)
            for header in ("", "2 2\n", "\ufeff", "\ufeff2 2\r\n", "\n", "2\t2 \n\n")
            for body in (
                "the 1 0\nof 0 1\n",
                "the 1 0 \nof 0 1 \n",
                "the 1 0\r\nof 0 1\r\n",
                "the 1 0\rof 0 1\r",
                "the 1 0\nof 0 1\n\n",
                "the 1 0\n \nof 0 1",
                "the\t1\t0\nof\t0 1\n",
                " the  1   0\n of  0   1\n",
            )
        ],
        *[(header + "the,1,0\nof,0,1\n", CLEAN) for header in ("", "word,a,b\n", ",0,1\n", '"","V1","V2"\n')],
        (",word,a,b\n0,the,1,0\n1,of,0,1\n", CLEAN),
        ("a;Word;b\n1;the;0\n0;of;1\n", CLEAN),
        ("the, 1, 0\nof, 0, 1\n", CLEAN),
        ("word\tx\ty\nthe\t1\t0\nof\t0\t1\n", CLEAN),
    ],
)
def test_loads_irregular_text(load, caplog, content, expected):
    assert vectors_to_dict(load(content)) == expected
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 0\nb 0 1\n", r"v\.dat is truncated at line 3"),
        ("2 3\na 1 2 3\nb 4", r"v\.dat, line 3 is truncated"),
        ("a 1 2 3\n\nb 4", r"v\.dat, line 3 is truncated"),
        ("a 1 2\nb 3 4\nc 5 \n", "line 3 is truncated"),
        ("1 2\na 1 0\nb 0 1\n", "has 2 words, but its header declares 1"),
        ("2 2\na 1 0 5\nb 0 1 5\n", "dimension of 2, but the rows have 3"),
        ("a 1 0\nb 1 2 3\n", "line 2: 'b' has 3 numbers"),
        ("2 2\na 0.1 0.2\nb 0.1 0.2 0.3\n", "line 3: 'b' has 3 numbers"),
        ("a 0.1 0.2\nb 0.1 0.2c 0.3 0.4\n", "line 2"),
        ("a nan 1\n", "'a' contains a NaN"),
        ("a 1 1\nb -inf 1\n", "'b' contains a NaN or an infinity"),
        ("a 1 1\nb 1e60 1\n", "'b' contains a NaN or an infinity"),
        ("a 1 1\nb 1.2.3 1\nc 1 1\n", "line 2: the vector of 'b' contains '1.2.3'"),
        ("99999999999 300\na" + " 0.5" * 300 + "\n", "declares 99,999,999,999 words, and it has 1"),
        (gzip.compress(b"99999999999 300\na" + b" 0.5" * 300 + b"\n"), "declares 99,999,999,999 words"),
        (encode_word2vec_binary([(b"a", [0.5] * 300)], declared_count=99999999999), "declares 99,999,999,999 words"),
        (f"1 {MAX_DIM + 1}\na 1\n", "dimensions from 1 to 1,000,000"),
        ("1 0\na\n", "dimensions from 1"),
        ("a" * (MAX_WORD_BYTES + 1) + " 1 0\n", "longer than the limit"),
        (encode_word2vec_binary([(b"a" * 2 * MAX_WORD_BYTES, [1, 0])]), "longer than the limit"),
        (encode_word2vec_binary([(b"a", [1, 0]), (b"b", [0, np.nan])]), "'b' contains a NaN"),
        (encode_word2vec_binary([(b"a", [1, 0]), (b"b", [0, 1])])[:-1], "truncated at word 2"),
        (encode_word2vec_binary([(b"a", [1, 0])]) + b"xyz", "stray bytes"),
        ("", "is empty"),
        ("1.5e-01 0.2\n-0.3 0.4\n0.5 0.6\n", "numbers but no words"),
        ("a,b\n0.1,0.2\n-0.3,0.4\n", "numbers but no words"),
        ("word,a\nthe,1\n,2\n", "line 3: the word is missing"),
        (",word,a,b\n0,the,1,0\n1,of,0\n", "line 3: a number is missing"),
        ("0 5\n", "has no words"),
        ("cat\ndog\n", "no numbers or features"),
        ("<!DOCTYPE html>\n<html><body>Not found</body></html>", "web page"),
        ("<html>\n<head><title>403</title></head>", "web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "git lfs pull"),
        ('{"a": [1, 2]}', "JSON"),
        (
            "the cat sat on the mat\nthe dog saw a cat\na bird sang\nthe end came\nin a while it rained\n",
            "running text",
        ),
        (np.random.default_rng(0).bytes(500), "not a vector file"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_rejects_malformed_file(load, content, message):
    with pytest.raises(WordloreError, match=message):
        load(content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_rejects_undeclared_encoding(load, encoding):
    with pytest.raises(WordloreError, match="UTF-16" if encoding == "utf-16" else "line 1") as caught:
        load("café 1 0\n".encode(encoding))
    assert caught.value.parameter == "encoding"


@pytest.mark.parametrize(("parameter", "value"), [("limit", 0), ("format", "onnx"), ("words", ["absent"])])
def test_rejects_invalid_argument(load, parameter, value):
    with pytest.raises(InvalidValueError) as caught:
        load("a 1 0\n", **{parameter: value})
    assert caught.value.parameter == parameter


@pytest.mark.parametrize("protocol", range(6))
def test_rejects_pickle_without_running_it(load, tmp_path, protocol):
    class SideEffect:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(WordloreError, match=r"pickle.*save_word2vec_format.*\.bin"):
        load(pickle.dumps({"vectors": SideEffect()}, protocol), "vectors.bin")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", [{}, {"limit": 2}, {"words": ["a", "b"]}])
@pytest.mark.parametrize(
    "content", ["3 2\na 1 0\na 0 1\nb 1 1\n", encode_word2vec_binary([(b"a", [1, 0]), (b"a", [0, 1]), (b"b", [1, 1])])]
)
def test_keeps_first_row_of_duplicate_word(load, caplog, content, options):
    vectors = load(content, **options)
    assert vectors_to_dict(vectors) == {"a": [1, 0], "b": [1, 1]}
    assert vectors.key_to_index == {"a": 0, "b": 1}
    assert ["'a'" in record.getMessage() for record in caplog.records] == [True]


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_values_may_contain_separator_bytes(load, end):
    separator_values = np.frombuffer(b"\n\n\n\n" + b"    " + b"1\n \n" + b"\n 2 ", "<f4").tolist()
    rows = {"a": separator_values[:2], "b": separator_values[2:], "c": separator_values[1::-1], "d": [1, 0]}
    assert (
        vectors_to_dict(load(encode_word2vec_binary([(word.encode(), values) for word, values in rows.items()], end)))
        == rows
    )


def test_escapes_truncated_utf8_words(load, caplog):
    content = encode_word2vec_binary([(b"\xd0\xb0\xd0", [1, 0]), (b"\xd0\xb0\xd1", [0, 1])])
    expected = {"а\\xd0": [1, 0], "а\\xd1": [0, 1]}
    assert vectors_to_dict(load(content)) == vectors_to_dict(load(b"\xd0\xb0\xd0 1 0\n\xd0\xb0\xd1 0 1\n")) == expected
    assert len(caplog.records) == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_loads_other_encodings(load, encoding):
    assert vectors_to_dict(load("2 2\ncafé 1 0\r\nb 0 1\r\n".encode(encoding), encoding=encoding)) == {
        "café": [1, 0],
        "b": [0, 1],
    }
    assert list(load("café Drink\n".encode(encoding), encoding=encoding)) == ["café"]
    assert list(load(encode_word2vec_binary([(b"caf\xe9", [1, 0])]), encoding="cp1252")) == ["café"]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("content", [b"the 1 0\nof 0 1\n", encode_word2vec_binary([(b"the", [1, 0]), (b"of", [0, 1])])])
def test_detects_format_from_content(load, compress, content):
    assert vectors_to_dict(load(compress(content), "v.txt")) == vectors_to_dict(load(content, "v.bin")) == CLEAN


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("content", [b"the 1 0\nof 0 1\n", encode_word2vec_binary([(b"the", [1, 0]), (b"of", [0, 1])])])
def test_rejects_truncated_compressed_file(load, compress, content):
    with pytest.raises(WordloreError, match="truncated"):
        load(compress(content)[:-9])


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


ZIP_MEMBERS = {"g.2d.txt": "the 1 0\nof 0 1\n", "README.txt": "Vectors", "__MACOSX/._g.2d.txt": "x"}


@pytest.fixture
def two_file_zip(tmp_path):
    return write_zip(tmp_path / "g.zip", ZIP_MEMBERS | {"more/g.3d.txt.gz": gzip.compress(b"the 1 0 2\n")})


def test_loads_only_vector_file_in_zip(tmp_path):
    assert vectors_to_dict(wordlore.load(write_zip(tmp_path / "g.zip", ZIP_MEMBERS))) == CLEAN


def test_ambiguous_zip_error_lists_members(two_file_zip):
    with pytest.raises(WordloreError, match=r"(?s)has 2 files.*g\.zip/g\.2d\.txt.*g\.zip/more/g\.3d"):
        wordlore.load(two_file_zip)


def test_loads_named_zip_member(two_file_zip):
    assert vectors_to_dict(wordlore.load(two_file_zip / "more/g.3d.txt.gz")) == {"the": [1, 0, 2]}


def test_rejects_missing_zip_member(two_file_zip):
    with pytest.raises(WordloreError, match=r"has no g\.4d"):
        wordlore.load(two_file_zip / "g.4d.txt")


def test_rejects_tar_archive(tmp_path):
    (tmp_path / "v.txt").write_text("the 1 0\n")
    with tarfile.open(tmp_path / "v.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "v.txt", "v.txt")
    with pytest.raises(WordloreError, match="tar archive"):
        wordlore.load(tmp_path / "v.tar.gz")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_loads_from_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=["the 1 0\nof 0 1\n"], daemon=True).start()
    assert vectors_to_dict(wordlore.load(tmp_path / "pipe")) == CLEAN


def test_loads_feature_lines(load, tmp_path):
    vectors = load("fawn Color:brown noun,neutral\r\n\nsky\tColor:blue\nfawn Color:brown Young\nbare\n")
    features = vectors.parts["lexicon"].features
    assert {word: {features[i]: 1 for i in vectors[[word]].indices} for word in vectors} == {
        "fawn": {"Color:brown": 1, "noun,neutral": 1, "Young": 1},
        "sky": {"Color:blue": 1},
        "bare": {},
    }
    assert set(vectors.vectors.data) == {1}
    assert list(read_entries(tmp_path / "v.dat"))[1:] == [
        (3, "sky", ["Color:blue"]),
        (4, "fawn", ["Color:brown", "Young"]),
        (5, "bare", []),
    ]


@pytest.fixture(scope="module")
def large_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("large")
    vectors = Vectors(map("w{}".format, range(20_000)), np.random.default_rng(0).standard_normal((20_000, 200)))
    for name in ("v.txt", "v.bin", "v.npy", "v.lore"):
        vectors.save(directory / name)
    vectors.save(directory / "v.stanford", "stanford")
    return vectors, directory


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy", "v.lore", "v.stanford"])
def test_word_selection_limits_peak_memory(large_files, caplog, monkeypatch, name):
    monkeypatch.setattr(word2vec, "CHUNK_BYTES", 1 << 19)
    vectors, directory = large_files
    tracemalloc.start()
    first = wordlore.load(directory / name, limit=50)
    selected = wordlore.load(directory / name, words=["w19999", "absent", "w7"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert vectors_to_dict(first) == vectors_to_dict(vectors.take(range(50)))
    assert list(vectors_to_dict(selected).items()) == list(vectors_to_dict(vectors.take([7, 19_999])).items())
    assert "lacks 1 of the 3 words: 'absent'" in caplog.text
    assert peak < 0.75 * vectors.vectors.nbytes


@pytest.fixture
def irregular_content(large_files):
    content = (large_files[1] / "v.txt").read_bytes()
    return content.replace(b"\nw9000 ", b"\n\nnew york ").replace(b"\nw15000 ", b"\nw1 ")


def test_loads_large_stream_with_irregular_lines(large_files, irregular_content, tmp_path):
    vectors, _ = large_files
    (tmp_path / "v.gz").write_bytes(gzip.compress(irregular_content, 0))
    loaded = wordlore.load(tmp_path / "v.gz")
    assert loaded.index_to_key[8999:9002] == ["w8999", "new york", "w9001"]
    assert loaded.key_to_index["w15001"] == 15_000
    np.testing.assert_array_equal(loaded.vectors, np.delete(vectors.vectors, 15_000, 0))


def test_reports_last_line_of_large_truncated_file(irregular_content, tmp_path):
    (tmp_path / "cut.txt").write_bytes(irregular_content[:-500])
    with pytest.raises(WordloreError, match="line 20001 is truncated"):
        wordlore.load(tmp_path / "cut.txt")


def test_matrix_grows_beyond_initial_capacity(tmp_path, monkeypatch):
    monkeypatch.setattr("wordlore.formats.rows._MAX_PREALLOCATED_BYTES", 64)
    monkeypatch.setattr("wordlore.formats.matrix_builder._BYTES_PER_BLOCK", 24)
    monkeypatch.setattr(text, "CHUNK_BYTES", 64)
    (tmp_path / "v").write_bytes(gzip.compress("".join(f"w{i} {i} 1\n" for i in range(300)).encode()))
    assert vectors_to_dict(wordlore.load(tmp_path / "v")) == {f"w{i}": [i, 1] for i in range(300)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("vector-samples/crime-and-punishment.vec", {}),
        ("vector-samples/euclidean_vectors.bin", {"binary": True}),
        ("vector-samples/high_precision.kv.bin", {"binary": True}),
        ("vector-samples/high_precision.kv.txt", {}),
        ("vector-samples/lee_fasttext.vec", {}),
        ("vector-samples/test_glove.txt", {"no_header": True}),
        ("vector-samples/word2vec_pre_kv_c", {}),
    ],
)
def test_real_files_match_gensim(data_directory, load, name, options, load_with_gensim):
    expected_words, expected_values = load_with_gensim(data_directory / name, **options)
    text.CHUNK_BYTES, word2vec.CHUNK_BYTES = max(text.CHUNK_BYTES, 20_000), max(word2vec.CHUNK_BYTES, 20_000)
    loaded = wordlore.load(data_directory / name)
    assert loaded.index_to_key == expected_words
    np.testing.assert_array_equal(loaded.vectors, expected_values)


def test_loads_real_feature_files(data_directory):
    for path in (data_directory / "faruqui-lexicons").glob("*.txt"):
        _, *features = path.read_text(encoding="utf-8").partition("\n")[0].split()
        assert set(wordlore.load(path, limit=1).parts["lexicon"].features) >= set(features)


TABLE_WORDS = ["a", "new york", 'say "hi"', "x,y;z", "nan", "1e5", "=1+1", "é", "#", "null"]


@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"sep": ";", "decimal": ","},
        {"sep": "\t", "lineterminator": "\r\n"},
        {"quoting": csv.QUOTE_NONNUMERIC},
        {"quoting": csv.QUOTE_ALL, "decimal": ","},
    ],
)
@pytest.mark.parametrize("word_first", [True, False])
def test_loads_pandas_table(load, dialect, word_first):
    pandas = pytest.importorskip("pandas")
    values = np.random.default_rng(0).normal(size=(len(TABLE_WORDS), 3)).astype(np.float32)
    frame = pandas.DataFrame(values, columns=["p", "q", "r"])
    frame.insert(0 if word_first else 2, "word", TABLE_WORDS)
    vectors = load(frame.to_csv(index=not word_first, **dialect), "v.csv")
    assert vectors_to_dict(vectors) == dict(zip(TABLE_WORDS, values.tolist(), strict=True))
    assert vectors.parts["vectors"].features == ["p", "q", "r"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("c,1", "number is missing"), ("c,1,2,3", "more cells"), ("c,1,x", "'x' in 'q'"), (",1,2", "word is missing")],
)
def test_reports_line_of_malformed_table_row(load, row, message):
    with pytest.raises(WordloreError, match=f"line 64.*{message}"):
        load("Title\n\nword,p,q\n" + "".join(f"w{n},{n},1\n" for n in range(60)) + f"{row}\nd,1,2\n", "v.csv")


def test_multiline_remark_stays_in_its_row(load):
    content = 'word,p,q,notes\na,1,0,"one\ntwo, 3\n""four"""\nb,0,1,\nc,1,1,"x\ny"\nd,2,2,ok\n'
    assert vectors_to_dict(load(content, "v.csv")) == {"a": [1, 0], "b": [0, 1], "c": [1, 1], "d": [2, 2]}


def test_rejects_gensim_keyword():
    with pytest.raises(InvalidTypeError, match="detected from the content") as caught:
        wordlore.load("vectors.bin", binary=True)
    assert caught.value.parameter == "binary"


def test_rejects_a_zip_that_exceeds_the_expansion_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("v.txt", "a" + " 0" * 100_000 + "\n")
    monkeypatch.setattr("wordlore._io.archives.EXPANSION_ALLOWANCE_BYTES", 1000)
    with pytest.raises(WordloreError, match="expands"):
        wordlore.load(tmp_path / "v.zip")
