"""The definition of a token. The corpus reader splits text by byte, and passes ambiguous pieces to `Tokenizer`."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, Self

from wordlore.errors import InvalidTypeError, InvalidValueError, WordloreError
from wordlore.language_codes import normalize_language_code
from wordlore.naming import Param
from wordlore.validation import declare_option, validate_fields, validate_parameters

if TYPE_CHECKING:
    import regex

_log = logging.getLogger(__name__)

# Allowed only inside a word: apostrophes, underscores, Persian and Indic joiners, and Catalan and Hebrew marks.
_JOINERS = "'_\u200c\u200d·׳״"
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:[" + _JOINERS + r"][\p{L}\p{M}\p{N}]+)*"
# The words of French, Italian and Catalan that lose their last vowel before another.
_ELIDED = (
    r"(?=[A-Za-z]{1,7}')(?i:[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|(?:a|co|da|de|ne|que|su)ll"
    r"|quest|(?:nessu|ciascu|qualcu|u)n|anch|com|cos|dov|mezz|sant|senz|tutt)(?='(?i:[aeiouyhà-æè-ïò-öù-üœ]))"
)
# A flag, or a sequence of joined pictographs. Unicode also counts digits and signs such as © and ↔ as emoji.
_PICTOGRAPH = "(?![\t-\u22ffⓂ▪▫〰〽])" r"\p{Emoji}" "[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTOGRAPH}(?:\u200d{_PICTOGRAPH})*"
_PUNCTUATION = r"\.{2,}|-{2,}|[\p{P}\p{S}]"
# Typographic quotes become ASCII. Soft hyphens, word joiners, the Arabic tatweel and emoji presentation selectors are
# removed, because they only affect rendering.
CHARACTER_REPLACEMENTS = dict(zip("’‘ʼ“”", "'''\"\"", strict=True)) | dict.fromkeys(
    "\u00ad\u2060\ufeff\u0640\ufe0e\ufe0f", ""
)

# Thai, Lao, Myanmar, Khmer, kana and Han: the scripts without spaces that ICU has dictionaries for.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1050-\u108f\u1780-\u17d3々-〇\u3041-\u309a\u309d-\u309f"
    "\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
# A run continues over combining accents and variation selectors, and over spaces to the next run.
_UNSPACED_RUN = f"([{_UNSPACED}](?:[{_UNSPACED}\u0300-\u036f\ufe00-\ufe0d\U000e0100-\U000e01ef ]*(?<! ))?)"
DOTLESS_I_LANGUAGES = ("tr", "az", "crh", "gag")
_MISSING_ICU_MESSAGE = (
    "Segmenting Chinese, Japanese or Thai into words needs the package icu4py, which is not installed. "
    "Install it, or segment the text first, as with jieba, fugashi or PyThaiNLP."
)


type TokenizerKind = Literal["words", "whitespace"]


def _convert_language(language: str | None) -> str | None:
    return parse_language_code(language) if language else None


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into the tokens that training sees.

    Attributes:
        kind: How text is split: "words" by Unicode's rules, or at "whitespace" only.
        keep_case: Don't convert tokens to lower case.
        keep_punctuation: Keep punctuation marks as tokens, as taggers need.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.
        phrases: The phrases to join into one token, each as its tokens with spaces between them.
    """

    kind: TokenizerKind = declare_option("words", "How text is split into tokens.", inherited=True, keyword="tokenizer")
    keep_case: bool = declare_option(False, "Don't convert tokens to lower case.", inherited=True)
    keep_punctuation: bool = declare_option(False, "Keep punctuation marks as tokens, as taggers need.", inherited=True)
    language: str | None = declare_option(
        None,
        "An ISO 639 code for language-specific rules, such as tr for Turkish I.",
        metavar="CODE",
        converter=_convert_language,
    )
    phrases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        validate_fields(self)

    def __call__(self, text: str) -> list[str]:
        """Split a text into tokens, and join its phrases.

        Args:
            text: The text to split.

        Returns:
            The tokens, in order.

        Raises:
            InvalidTypeError: If `text` is not a string.
        """
        if not isinstance(text, str):
            raise InvalidTypeError(f"text must be a string, got {type(text).__name__}.", parameter="text")
        tokens = self._split_text(text)
        if not self.phrases:
            return tokens
        return ["_".join(tokens[start:stop]) for start, stop in self._iter_phrase_bounds(tokens)]

    @property
    def pattern(self) -> str:
        """The regular expression for a token before segmentation, valid in the libraries regex and tokenizers."""
        return _build_pattern(self.kind, self.keep_punctuation, elision=True, emoji=True)

    @validate_parameters
    def normalize(self, word: str) -> str:
        """Normalize the case and the Unicode form of a word as training does, without splitting it.

        Args:
            word: The word to normalize.

        Returns:
            The normalized word.
        """
        return (
            self._convert_case(word) if self.kind == "whitespace" else self._normalize_text(_replace_characters(word))
        )

    @validate_parameters
    def tokenize_lines(self, text: str) -> str:
        """Tokenize several lines in one call, without joining phrases.

        Args:
            text: The lines, separated by line feeds.

        Returns:
            The tokens and the line feeds, separated by spaces.
        """
        return self._tokenize_to_string(text, "|\n")

    @validate_parameters
    def tokenize_with_offsets(self, text: str) -> list[tuple[str, int, int]]:
        """Split a text into tokens, and locate each of them.

        Args:
            text: The text to split.

        Returns:
            Each token, with its start and stop offsets in `text`.
        """
        settings = (self.kind, self.keep_case, self.keep_punctuation, self.language)
        located = [
            (token, piece.start() + start, piece.start() + stop)
            for piece in re.finditer(r"[^ \t\r\n]+", text)
            for token, start, stop in _locate_tokens(piece[0], settings)
        ]
        if not self.phrases:
            return located
        tokens = [token for token, _, _ in located]
        return [("_".join(tokens[a:b]), located[a][1], located[b - 1][2]) for a, b in self._iter_phrase_bounds(tokens)]

    def _iter_phrase_bounds(self, tokens: list[str]) -> Iterable[tuple[int, int]]:
        """Yield the start and stop of each output token: from left to right, the longest phrase or a single token."""
        start, prefixes = 0, self._phrase_prefixes
        while start < len(tokens):
            phrase, stop, end = tokens[start], start + 1, start + 1
            while phrase in prefixes and end < len(tokens):
                phrase, end = f"{phrase} {tokens[end]}", end + 1
                stop = end if prefixes.get(phrase) else stop
            yield start, stop
            start = stop

    @cached_property
    def _phrase_prefixes(self) -> dict[str, bool]:
        """Maps each phrase to True, and each other prefix of a phrase to False."""
        starts = (
            phrase.rsplit(" ", split_count)[0]
            for phrase in self.phrases
            for split_count in range(1, phrase.count(" ") + 1)
        )
        return dict.fromkeys(starts, False) | dict.fromkeys(self.phrases, True)

    def _split_text(self, text: str) -> list[str]:
        if self.kind == "whitespace" or (text.isascii() and self.language not in DOTLESS_I_LANGUAGES):
            return self._find_tokens(self._convert_case(text))
        return self._tokenize_to_string(text).split()

    def _tokenize_to_string(self, text: str, pattern_suffix: str = "") -> str:
        if self.kind == "whitespace":
            return self._convert_case(" ".join(self._find_tokens(text, pattern_suffix)))
        # Tokens are found before normalization, which would turn a sign such as ™ into letters of its word.
        return self._normalize_text(
            _segment_unspaced_scripts(" ".join(self._find_tokens(_replace_characters(text), pattern_suffix)))
        )

    def _find_tokens(self, text: str, pattern_suffix: str = "") -> list[str]:
        pattern = _compile_pattern(self.kind, self.keep_punctuation, "'" in text, not text.isascii(), pattern_suffix)
        # By default, regex releases the GIL for each match, which takes a quarter of its time.
        return pattern.findall(text, concurrent=False)

    def _convert_case(self, text: str) -> str:
        if self.keep_case:
            return text
        return (text.replace("İ", "i").replace("I", "ı") if self.language in DOTLESS_I_LANGUAGES else text).lower()

    def _normalize_text(self, text: str) -> str:
        text = unicodedata.normalize("NFKC", text)
        # `str.lower` turns İ into i and a combining dot.
        return (
            text if self.keep_case else unicodedata.normalize("NFKC", self._convert_case(text).replace("i\u0307", "i"))
        )

    def without_phrases(self) -> Self:
        """Copy the tokenizer without its phrases.

        Returns:
            A tokenizer that is otherwise equal.
        """
        return replace(self, phrases=())

    def to_record(self) -> dict[str, Any]:
        """Serialize the tokenizer.

        Returns:
            Its fields, as values that JSON can store.
        """
        names = ("kind", "keep_case", "keep_punctuation", "language")
        return {name: getattr(self, name) for name in names} | {"phrases": list(self.phrases)}

    @classmethod
    @validate_parameters
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Deserialize a tokenizer.

        Args:
            record: The result of `to_record`.

        Returns:
            The tokenizer.
        """
        # Earlier releases stored any value that was passed for a bool.
        bools = {name: bool(record.get(name)) for name in ("keep_case", "keep_punctuation")}
        return cls(**{**record, **bools, "phrases": tuple(record.get("phrases", ()))})

    @classmethod
    @validate_parameters
    def from_metadata(cls, metadata: Mapping[str, Any], options: Mapping[str, Any]) -> Self:
        """Restore the tokenizer of a stored file.

        Args:
            metadata: The metadata of the file.
            options: The options of the run that wrote it. Format version 1 stores only these.

        Returns:
            The tokenizer.
        """
        return cls.from_record(record) if (record := metadata.get("tokenizer")) else cls.from_options(options)

    @classmethod
    @validate_parameters
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Create the tokenizer that the options of a run describe.

        Args:
            options: The recorded options.

        Returns:
            The tokenizer, without phrases.
        """
        settings = {name: options[name] for name in ("keep_case", "keep_punctuation", "language") if name in options}
        return cls.from_record({"kind": options.get("tokenizer", "words"), **settings})


@validate_parameters
def tokenize(
    text: str,
    *,
    tokenizer: TokenizerKind = "words",
    keep_case: bool = False,
    keep_punctuation: bool = False,
    language: str | None = None,
) -> list[str]:
    """Split a text into the tokens that training sees.

    Args:
        text: The text to split.
        tokenizer: How text is split into tokens.
        keep_case: Don't convert tokens to lower case.
        keep_punctuation: Keep punctuation marks as tokens, as taggers need.
        language: An ISO 639 code for language-specific rules, such as tr for Turkish I.

    Returns:
        The tokens, in order.

    Raises:
        InvalidTypeError: If an argument has the wrong type.
        InvalidValueError: If `tokenizer` is unknown, or `language` is not a language code.
    """
    return _get_tokenizer(tokenizer, keep_case, keep_punctuation, language)(text)


_get_tokenizer = cache(Tokenizer)


@lru_cache(1 << 16)
def _locate_tokens(piece: str, settings: tuple[TokenizerKind, bool, bool, str | None]) -> list[tuple[str, int, int]]:
    """Return the tokens of `piece` with their offsets, by searching a folded copy that maps back to `piece`."""
    tokenizer = _get_tokenizer(*settings)
    folded = list(map(_fold_character, piece))
    text, origins = "".join(folded), [offset for offset, characters in enumerate(folded) for _ in characters]
    located, stop = [], 0
    for token in tokenizer(piece):
        folded_token = "".join(map(_fold_character, token))
        if (start := text.find(folded_token, stop)) < 0 or not folded_token:
            located.append((token, 0, len(piece)))
        else:
            located.append((token, origins[start], origins[(stop := start + len(folded_token)) - 1] + 1))
    return located


@cache
def _fold_character(character: str) -> str:
    return (
        unicodedata.normalize("NFKD", _replace_characters(character)).casefold().replace("ı", "i").replace("\u0307", "")
    )


def parse_language_code(language: str) -> str:
    """Return the normalized code for `language`, which must be a code or the name of a listed language."""
    if not re.fullmatch("[a-z]{2,3}", code := normalize_language_code(str(language))):
        raise InvalidValueError(
            f"{Param('language')} takes an ISO 639 code, such as tr or zh, not {language!r}.", parameter="language"
        )
    return code


def _build_pattern(kind: str, keep_punctuation: bool, *, elision: bool, emoji: bool) -> str:
    if kind == "whitespace":
        return r"[^ \t\r\n]+"
    return "|".join([_ELIDED] * elision + [_WORD] + [_EMOJI] * emoji + [_PUNCTUATION] * keep_punctuation)


@cache
def _compile_pattern(
    kind: str, keep_punctuation: bool, elision: bool, emoji: bool, pattern_suffix: str
) -> "regex.Pattern[str]":
    """Compile the token pattern. It is a third faster without the alternatives that a text can't match."""
    import regex

    return regex.compile(_build_pattern(kind, keep_punctuation, elision=elision, emoji=emoji) + pattern_suffix)


def _replace_characters(text: str) -> str:
    if not text.isascii():
        for character, replacement in CHARACTER_REPLACEMENTS.items():
            text = text.replace(character, replacement)
    return text


@cache
def _import_word_breaker() -> Callable[[str, str], Iterable[str]] | None:
    try:
        from icu4py.breakers import WordBreaker
    except ImportError:
        _log.warning("%s Until then, each run of such text is one token.", _MISSING_ICU_MESSAGE)
        return None
    return WordBreaker


def _segment_unspaced_scripts(words: str) -> str:
    """Insert spaces around the words of scripts that are written without them."""
    parts = re.split(_UNSPACED_RUN, f" {words} ")
    if len(parts) == 1 or not (breaker := _import_word_breaker()):
        return words
    # One call for all runs, because a breaker is slow to create. ICU selects dictionaries by script, not by language.
    parts[1::2] = " ".join(breaker("\n".join(parts[1::2]), "und")).split("\n")
    # An underscore or a joiner next to such a run is no longer inside a word.
    parts[::2] = [part.strip(_JOINERS) for part in parts[::2]]
    return " ".join(parts)


def validate_segmentation(sample: str, tokenizer: Tokenizer) -> None:
    """Raise `WordloreError` if much of `sample` is in a script without spaces that `tokenizer` can't segment."""
    runs = " ".join(re.findall(f"[{_UNSPACED}][{_UNSPACED}]{{6,}}", sample))
    clauses = re.findall(f"(?:(?![\u0e01-\u17d3])[{_UNSPACED}]){{7,}}|[{_UNSPACED}]{{18,}}", runs) if runs else []
    if not clauses or sum(map(len, clauses)) <= 0.3 * sum(map(str.isalnum, sample)):
        return
    cause = f"The text has no spaces between its words (as in {clauses[0][:20]!r}), so clauses would get vectors."
    if tokenizer.kind == "whitespace":
        raise InvalidValueError(f"{cause} Use {Param('tokenizer', 'words')}.", parameter="tokenizer")
    if _import_word_breaker() is None:
        raise WordloreError(f"{cause} {_MISSING_ICU_MESSAGE}")
