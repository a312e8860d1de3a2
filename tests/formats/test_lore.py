import json
import struct

import numpy as np
import pytest
import xxhash
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors, WordloreError
from wordlore._io import container
from wordlore._io.container import Container

METADATA_KEYS = ["parts", "languages", "prefixes", "tokenizer", "sources", "record"]


@pytest.fixture
def path(tmp_path):
    parts = {
        "corpus": Part([[1, 2], [3, 4]], predicted=np.array([False, True])),
        "lexicon": Part(csr_array([[0, 0.5, 0], [1, 0, -1]]), ["Emo.Fear", "é", "a\nb"]),
    }
    record = {"sources": [{"name": "wordnet", "made_by": "Princeton", "terms": "permissive"}]}
    Vectors(["run", "cat"], parts, counts=[9, 2**40], aliases={"ran": "run"}, record=record).save(tmp_path / "v.lore")
    return tmp_path / "v.lore"


def test_all_attributes_round_trip(path):
    vectors = wordlore.load(path)
    assert vectors.vectors.toarray().tolist() == [[1, 2, 0, 0.5, 0], [3, 4, 1, 0, -1]]
    assert [part.is_sparse for part in vectors.parts.values()] == [False, True]
    assert vectors.parts["lexicon"].features == ["Emo.Fear", "é", "a\nb"]
    assert vectors.parts["corpus"].predicted.tolist() == [False, True]
    assert (vectors.counts.tolist(), vectors.aliases) == ([9, 2**40], {"ran": "run"})
    assert vectors.record["sources"][0]["name"] == "wordnet"
    assert [file.name for file in path.parent.iterdir()] == ["v.lore"]


def test_selected_alias_loads_its_row(path):
    assert wordlore.load(path, words=["ran"])["ran"].toarray().tolist() == [1, 2, 0, 0.5, 0]


def test_stored_layout_is_stable(path):
    """Parse the file without wordlore. If this fails, increment container.VERSION before updating the test."""
    raw = path.read_bytes()
    length, checksum, magic = struct.unpack("<QQ8s", raw[-24:])
    encoded = raw[-24 - length : -24]
    index = json.loads(encoded)
    assert raw[:8] == magic == b"\x89LORE\r\n\x1a"
    assert checksum == xxhash.xxh3_64_intdigest(encoded)
    assert list(index) == ["version", "kind", "written_by", "meta", "arrays"]
    assert (index["version"], index["kind"], list(index["meta"])) == (2, "vectors", METADATA_KEYS)
    assert index["meta"]["parts"] == [
        {"name": "corpus", "width": 2, "labels": []},
        {"name": "lexicon", "width": 3, "labels": []},
    ]
    stored = {}
    for name, entry in index["arrays"].items():
        array = np.ndarray(entry["shape"], entry["dtype"], raw, entry["offset"])
        assert entry["offset"] % 64 == 0
        assert entry["checksum"] == xxhash.xxh3_64_intdigest(array.tobytes())
        stored[name] = json.loads(array.tobytes()) if entry["dtype"] == "|u1" else (entry["dtype"], array.tolist())
    assert stored == {
        "words": ["run", "cat"],
        "aliases": ["ran"],
        "alias_words": ["run"],
        "counts": ("<i8", [9, 2**40]),
        "0/dense": ("<f4", [[1, 2], [3, 4]]),
        "0/predicted": ("|b1", [False, True]),
        "1/data": ("<f4", [0.5, 1, -1]),
        "1/indices": ("<i4", [1, 0, 2]),
        "1/indptr": ("<i4", [0, 1, 3]),
        "1/features": ["Emo.Fear", "é", "a\nb"],
    }


def test_detects_corrupt_byte_outside_padding(path, tmp_path):
    raw, original = path.read_bytes(), wordlore.load(path)
    rejected_count = 0
    for offset in range(0, len(raw), 3):
        changed = tmp_path / f"{offset}.lore"
        changed.write_bytes(raw[:offset] + bytes([raw[offset] ^ 4]) + raw[offset + 1 :])
        try:
            vectors = wordlore.load(changed)
        except WordloreError as error:
            rejected_count += changed.name in str(error)
        else:
            assert raw[offset] == 0
            assert (vectors.vectors != original.vectors).nnz == 0
            assert (list(vectors), vectors.counts.tolist()) == (list(original), original.counts.tolist())
    assert rejected_count > len(raw) // 6


def test_rejects_newer_version(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "VERSION", container.VERSION + 1)
        Vectors(["a"], [[1]]).save(tmp_path / "new.lore")
    with pytest.raises(WordloreError, match=r"new\.lore .*newer format"):
        wordlore.load(tmp_path / "new.lore")


def test_rejects_other_container_type(tmp_path):
    container.write_container(tmp_path / "c", "counts", {}, {})
    assert container.read_container_type(tmp_path / "c") == "counts"
    with pytest.raises(WordloreError, match="counts, not vectors"):
        wordlore.load(tmp_path / "c")


def test_container_stores_chunked_and_empty_arrays(tmp_path):
    chunks = (np.full((rows, 2), rows, np.int16) for rows in (1, 0, 2))
    container.write_container(tmp_path / "c", "test", {"a": 1}, {"pieces": chunks, "empty": np.empty((0, 3))})
    stored = Container(tmp_path / "c", "test")
    assert stored.read_array("pieces").tolist() == [[1, 1], [2, 2], [2, 2]]
    assert (stored.read_array("empty").shape, stored.metadata) == ((0, 3), {"a": 1})


def test_modifying_loaded_vectors_keeps_file_unchanged(path):
    before = path.read_bytes()
    matrix = wordlore.load(path).parts["corpus"].matrix
    matrix.flags.writeable = True
    matrix[:] = 0
    assert path.read_bytes() == before
