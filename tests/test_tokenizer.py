import sys
import unicodedata

import pytest

from wordlore import InvalidTypeError, InvalidValueError, WordloreError, count, tokenize
from wordlore import tokenizer as module
from wordlore.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The cat's hat, well-worn_rim (1984).", ["the", "cat's", "hat", "well", "worn_rim", "1984"]),
        ("don't don’t 'quoted' ‘quoted’", ["don't", "don't", "quoted", "quoted"]),
        ("Caf\u00e9 cafe\u0301", ["caf\u00e9", "caf\u00e9"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("اللُّغَة العربية،", [unicodedata.normalize("NFC", "اللُّغَة"), "العربية"]),
        (unicodedata.normalize("NFD", "한국어 단어"), ["한국어", "단어"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("ﬁne Ｗide Java™ hy\u00adphen a\u00a0b", ["fine", "wide", "java", "hyphen", "a", "b"]),
        ("ΟΔΟΣ Straße", ["οδος", "straße"]),
        ("L’eau d'été qu'elle dell'acqua", ["l", "eau", "d", "été", "qu", "elle", "dell", "acqua"]),
        ("o'clock м'яч aujourd'hui ma'am c'mon all's", ["o'clock", "м'яч", "aujourd'hui", "ma'am", "c'mon", "all's"]),
        ("new_york học_sinh _emphasis_ a__b", ["new_york", "học_sinh", "emphasis", "a", "b"]),
        ("İzmir I\u0307ZMİR", ["izmir", "izmir"]),
        ("so👍🏽👍👩\u200d💻❤\ufe0f❤🇫🇷🇩🇪 © #1", ["so", "👍🏽", "👍", "👩\u200d💻", "❤", "❤", "🇫🇷", "🇩🇪", "1"]),
        ("I said 我喜欢python语言。", ["i", "said", "我", "喜欢", "python", "语言"]),
        ("私は学生です", ["私", "は", "学生", "です"]),
        ("ฉันดื่มน้ำทุกวัน", ["ฉัน", "ดื่ม", unicodedata.normalize("NFKC", "น้ำ"), "ทุก", "วัน"]),
        ("约翰·史密斯", ["约翰", "史密斯"]),
    ],
)
def test_default_tokenizer_returns_normalized_words(text, tokens):
    if any(unicodedata.name(letter, "").startswith(("CJK", "THAI")) for letter in text):
        pytest.importorskip("icu4py")
    assert tokenize(text) == tokens


def test_keeps_punctuation_and_case():
    tokens = tokenize("“Wait...” I said--it's $5.", keep_case=True, keep_punctuation=True)
    assert tokens == ['"', "Wait", "...", '"', "I", "said", "--", "it's", "$", "5", "."]


def test_whitespace_tokenizer_matches_stanford():
    assert tokenize("A,b\t<unk> x\u00a0y\r\n", tokenizer="whitespace", keep_case=True) == ["A,b", "<unk>", "x\u00a0y"]


def test_turkish_distinguishes_dotless_i():
    assert tokenize("IŞIK ışık İKİ iki KIZ", language="tr-TR") == ["ışık", "ışık", "iki", "iki", "kız"]
    assert Tokenizer(language="tr").normalize("IŞIK") == "ışık"


def test_rejects_unknown_language():
    with pytest.raises(InvalidValueError) as caught:
        tokenize("a", language="Klingon")
    assert caught.value.parameter == "language"


def test_call_rejects_non_string():
    with pytest.raises(InvalidTypeError) as caught:
        Tokenizer()(["a", "b"])
    assert caught.value.parameter == "text"


def test_offsets_refer_to_original_text():
    tokenizer, text = Tokenizer(phrases=("new york",)), "“L’eau,” in New\nYork: İzmir ﬁne-cafe\u0301"
    located = tokenizer.tokenize_with_offsets(text)
    assert [token for token, *_ in located] == tokenizer(text)
    assert [text[start:stop] for _, start, stop in located] == [
        "L",
        "eau",
        "in",
        "New\nYork",
        "İzmir",
        "ﬁne",
        "cafe\u0301",
    ]


def test_record_round_trips():
    tokenizer = Tokenizer("words", True, True, "tr", ("a b",))
    assert Tokenizer.from_record(tokenizer.to_record()) == tokenizer


@pytest.fixture
def missing_icu(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    monkeypatch.setattr(module, "_import_word_breaker", module._import_word_breaker.__wrapped__)


def test_warns_and_keeps_short_run_without_icu(missing_icu, caplog):
    assert "北京大学" in count(["the word 北京大学 stays in one piece here"], min_count=1).words
    assert "icu4py" in caplog.text


def test_rejects_unsegmented_corpus_without_icu(missing_icu):
    with pytest.raises(WordloreError, match=r"no spaces between its words.*icu4py"):
        count(["今天天气很好我们去公园散步"], min_count=1)


@pytest.mark.parametrize("language", ["TR", "tr_TR", "tur", "Turkish"])
def test_language_aliases_are_equivalent(language):
    assert tokenize("IŞIK", language=language) == ["ışık"]
    assert Tokenizer.from_record({"language": language}) == Tokenizer(language="tr")
