import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordlore import WordloreError
from wordlore.evaluation.splits import build_splits
from wordlore.evaluation.tagging.chunks import convert_to_bioes, extract_chunks, is_chunk_scheme
from wordlore.evaluation.tagging.conll import TaggedSentence, read_tagged_sentences

SENTENCES = [TaggedSentence(("#", '"', "2"), ("SYM", "PUNCT", "NUM")), TaggedSentence(("#go", ","), ("X", "PUNCT"))]
PLAIN = '#\tSYM\n"\tPUNCT\n2\tNUM\n\n#go\tX\n,\tPUNCT\n'


def format_conllu(*rows):
    return "".join("\t".join([*row.split(), *"_" * 10][:10]) + "\n" for row in rows)


def write_file(tmp_path, text):
    (tmp_path / "tagged.txt").write_bytes(text.encode())
    return tmp_path / "tagged.txt"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\t", "  ").replace("\n\n", "\n \n\n").replace("\n", "\r\n").strip(),
        "Two tweets\n\n" + PLAIN,
        '"#"\t"SYM"\n""""\t"PUNCT"\n"2"\t"NUM"\n\n"#go"\t"X"\n","\t"PUNCT"\n',
        'pos word remark\nSYM # a\nPUNCT " b\nNUM 2 c\n\nX #go d\nPUNCT , e\n',
        "-DOCSTART- -X- O\n\n" + PLAIN.replace("\t", " _ "),
        "My tweets\n\nToken\tTag\n" + PLAIN.replace("\n\n", "\n\t\n"),
        '1 # SYM\n2 " PUNCT\n3 2 NUM\n\n# sent_id = 2\n1 #go X\n2 , PUNCT\n',
        "# text = a\tb\n"
        + format_conllu('1-2 #"', "1 # _ SYM", '2 " _ PUNCT', "2.1 is _ AUX", "3 2 _ NUM")
        + "\n# a remark\n"
        + format_conllu("1 #go _ X", "2 , _ PUNCT"),
    ],
)
def test_reads_tagged_sentences_in_common_layouts(tmp_path, text):
    assert read_tagged_sentences(write_file(tmp_path, text)) == SENTENCES


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("", "no tagged"),
        ("a/X\nb/Y\n", "no column for the tag"),
        (PLAIN + "word\n", "line 7"),
        ("a X\n" * 5001, "empty line"),
    ],
)
def test_rejects_invalid_tagged_file(tmp_path, text, detail):
    with pytest.raises(WordloreError, match=detail):
        read_tagged_sentences(write_file(tmp_path, text))


def test_datasets_have_published_sizes(data_directory):
    chunked = read_tagged_sentences(data_directory / "conll2000" / "test.txt.gz")
    assert (len(chunked), sum(len(sentence.words) for sentence in chunked)) == (2012, 47_377)
    assert sum(len(extract_chunks(sentence.tags)) for sentence in chunked) == 23_852
    assert len(read_tagged_sentences(data_directory / "ark-twitter-pos" / "oct27.train")) == 1000
    web = read_tagged_sentences(data_directory / "ud-english-ewt" / "en_ewt-ud-dev.conllu", tag_column="xpos")
    assert (len(web), web[0].words[:2], web[0].tags[:2]) == (2001, ("From", "the"), ("IN", "DT"))


@given(st.lists(st.sampled_from(["O", "B-NP", "I-NP", "B-VP", "I-VP"]), max_size=12))
def test_bioes_conversion_preserves_chunks(tags):
    assert extract_chunks(convert_to_bioes(tags)) == extract_chunks(tags)


def test_distinguishes_pos_tags_from_chunk_tags():
    assert is_chunk_scheme(["O", "B-PER", "U-LOC"])
    assert not is_chunk_scheme(["O", "S", "L", "E", "U"])


def test_splits_keep_duplicates_together():
    train, dev, test = build_splits([list(range(100)) * 2], "tagged")
    assert (len(train), len(dev), len(test)) == (162, 18, 20)
    assert sum(len(set(part)) for part in (train, dev, test)) == 100
