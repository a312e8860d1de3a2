"""The options of reading, counting and training.

Each field declares a parameter's type, constraint, default and description once, for Python, the command line and the
stored record. `Tokenizer` declares its own in the same way.
"""

import dataclasses
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from wordlore._io.files import StrPath
from wordlore.errors import InvalidTypeError, InvalidValueError, format_suggestions
from wordlore.naming import Param, get_name_style
from wordlore.tokenizer import Tokenizer
from wordlore.validation import Declaration, Range, Seed, declare_option, list_declarations, validate_fields

type ModelName = Literal["blended", "symmetric", "asymmetric", "concatenated"]
type Boundary = Literal["line", "paragraph", "file"]
type Device = Literal["cpu", "cuda"]
type ConditionsLike = str | Mapping[str, object] | Iterable[str] | None
type PatternsLike = StrPath | Iterable[StrPath] | None
type EncodingsLike = str | Mapping[str, str] | Iterable[str]
type PhrasesLike = bool | StrPath | Tokenizer | Iterable[str | Sequence[str]] | None

MODELS: tuple[ModelName, ...] = get_args(ModelName.__value__)
CONDITION = re.compile("(!=|[<>]=?|=)")
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?)\s*([kmgt])(i?)b?", re.IGNORECASE)
# The order of the keys in stored files. Options that are not listed follow these.
_RECORD_ORDER = (
    *("model", "dim", "window", "epochs", "min_count", "max_vocab", "x_max", "alpha", "learning_rate", "all_cells"),
    *("no_morphology", "pull", "seed", "tokenizer", "keep_case", "keep_punctuation", "boundary", "field", "where"),
    *("plain_text", "encoding", "replace_bad_bytes", "exclude", "header", "language", "phrases", "keep_repeats"),
)


def _convert_field(field: str | int | None) -> str | None:
    return None if field is None else str(field)


def _convert_conditions(where: ConditionsLike) -> tuple[str, ...]:
    """Return sorted `NAME=VALUE` strings. A mapping gives each name a value, a range or a list of values."""
    if isinstance(where, Mapping):
        where = [f"{name}={value}" for name, values in where.items() for value in _list_condition_values(values)]
    conditions = [where] if isinstance(where, str) else list(where or ())
    for condition in conditions:
        if not CONDITION.search(condition):
            raise InvalidValueError(
                f"{Param('where')} must be a condition such as party=Green, year=1945..1990 or year>=1945, "
                f"got {condition!r}.",
                parameter="where",
            )
    return tuple(sorted(conditions))


def _list_condition_values(values: object) -> list[object]:
    if isinstance(values, range) and values.step == 1:
        return [f"{values.start}..{values.stop - 1}"]
    return list(values) if isinstance(values, list | tuple | set | range) else [values]


def _convert_strings(values: PatternsLike) -> tuple[str, ...]:
    return tuple(map(str, [values] if isinstance(values, str | os.PathLike) else values or ()))


def _convert_encodings(encoding: EncodingsLike) -> str | tuple[str, ...]:
    """Return `NAME` for all files and `GLOB=NAME` for some. A mapping is from globs to names."""
    if isinstance(encoding, Mapping):
        encoding = [f"{pattern}={name}" for pattern, name in encoding.items()]
    entries = _convert_strings(encoding)
    for entry in entries:
        try:
            "".encode(name := entry.rpartition("=")[2])
        except (LookupError, ValueError):
            raise InvalidValueError(
                f"{Param('encoding', name)} is unknown. Examples: utf-8, utf-16, cp1252, latin-1.", parameter="encoding"
            ) from None
    return entries[0] if len(entries) == 1 else entries


def _convert_phrases(phrases: PhrasesLike) -> str | tuple[str, ...] | Tokenizer | None:
    """Return "auto", a path, phrases that are still to be tokenized, or a tokenizer whose phrases are to be used."""
    if isinstance(phrases, Tokenizer):
        return phrases if phrases.phrases else None
    if isinstance(phrases, str | os.PathLike):
        return str(phrases)
    if not isinstance(phrases, Iterable):
        return "auto" if phrases else None
    # Sorted, since the iteration order of a set varies between runs.
    return tuple(sorted({phrase if isinstance(phrase, str) else " ".join(phrase) for phrase in phrases})) or None


@dataclass(frozen=True)
class ReaderOptions:
    """How files and objects are read as documents."""

    field: str | None = declare_option(
        None, "The name or number of the column with the text.", metavar="NAME", converter=_convert_field
    )
    where: tuple[str, ...] = declare_option(
        (),
        "Use only the documents whose fields match, as in party=Green or year=1945..1990.",
        metavar="NAME=VALUE",
        repeatable=True,
        converter=_convert_conditions,
    )
    plain_text: bool = declare_option(False, "Read whole lines, even of a table.")
    header: bool | None = declare_option(None, "Whether a table has a header row.", default_text="detected")
    exclude: tuple[str, ...] = declare_option(
        (),
        "Skip the files and directories that match these patterns.",
        metavar="GLOB",
        repeatable=True,
        converter=_convert_strings,
    )
    encoding: str | tuple[str, ...] = declare_option(
        "utf-8",
        "The encoding of all files, or GLOB=NAME for those that match a pattern.",
        metavar="[GLOB=]NAME",
        repeatable=True,
        converter=_convert_encodings,
    )
    replace_bad_bytes: bool = declare_option(False, "Read bytes that can't be decoded as a token separator.")
    boundary: Boundary | None = declare_option(
        None, "The unit of text at which windows stop.", default_text="paragraph for hard-wrapped prose, else line"
    )
    keep_repeats: bool = declare_option(False, "Count a duplicated passage each time it occurs.")
    # Whether tokens are split at whitespace only, so that text must not be cleaned. `TrainingOptions` sets it.
    is_pretokenized: bool = False

    def __post_init__(self) -> None:
        validate_fields(self)
        if self.plain_text and self.field is not None:
            raise InvalidValueError(
                f"{Param('plain_text')} reads whole lines and {Param('field')} reads one column. Give one of them.",
                parameter="plain_text",
            )

    @cached_property
    def default_encoding(self) -> str:
        """The encoding of the files that match no pattern."""
        return [name for name in ("utf-8", *_convert_strings(self.encoding)) if "=" not in name][-1]

    @cached_property
    def encodings_by_pattern(self) -> list[tuple[str, str]]:
        """Pairs of a glob and an encoding."""
        return [entry.rpartition("=")[::2] for entry in _convert_strings(self.encoding) if "=" in entry]


@dataclass(frozen=True)
class VocabularyOptions:
    """Which tokens and phrases get a vector."""

    min_count: Annotated[int, Range(1, 2**62)] = declare_option(
        5, "The minimum count of a word in the vocabulary.", inherited=True
    )
    max_vocab: Annotated[int | None, Range(1, 2**31 - 1)] = declare_option(
        None, "Keep only this many of the most frequent words."
    )
    phrases: str | tuple[str, ...] | Tokenizer | None = declare_option(
        None,
        'The phrases to join into words: "auto" to detect them, or a file that lists them.',
        metavar="auto|FILE",
        converter=_convert_phrases,
    )

    def __post_init__(self) -> None:
        validate_fields(self)


@dataclass(frozen=True)
class ModelOptions:
    """Which matrices are counted, and how they are fitted. `training.models` resolves the rate and the epochs."""

    model: ModelName = declare_option("blended", "The model to fit.", inherited=True)
    dim: Annotated[int, Range(1, 10_000)] = declare_option(300, "The dimension of the vectors.", inherited=True)
    window: Annotated[int, Range(1, 1_000)] = declare_option(
        15, "The number of context words on each side.", inherited=True
    )
    epochs: Annotated[int | None, Range(1, 100_000)] = declare_option(
        None, "The number of passes over the counts.", default_text="fewer for a larger corpus"
    )
    x_max: Annotated[float, Range(0, exclusive=True)] = declare_option(
        10.0, "The count from which a matrix entry has full weight."
    )
    alpha: Annotated[float, Range(0)] = declare_option(0.75, "The exponent of the weight of counts below `x_max`.")
    learning_rate: Annotated[float | None, Range(0, exclusive=True)] = declare_option(
        None, "The initial learning rate, which decays to 0.", default_text="0.08 for blended, else 0.1"
    )
    all_cells: bool = declare_option(False, "Visit every matrix entry in every epoch, without sampling.")
    no_morphology: bool = declare_option(False, "Don't smooth the vectors of morphologically related words.")
    pull: Annotated[float | None, Range(0)] = declare_option(
        None, "The strength of the penalty for moving away from the vectors of `init`.", default_text="7"
    )
    seed: Seed = declare_option(0, "The random seed.")

    def __post_init__(self) -> None:
        validate_fields(self)
        if self.model == "concatenated" and self.dim % 2:
            raise InvalidValueError(
                f"concatenated joins two equal halves, so {Param('dim')} must be even, got {self.dim}.", parameter="dim"
            )


@dataclass(frozen=True)
class RuntimeOptions:
    """Where a run executes, and with what resources. On the CPU, none of this changes the vectors."""

    threads: Annotated[int | None, Range(1, 4_096)] = declare_option(
        None, "The number of threads.", default_text="all cores"
    )
    memory: Annotated[float | str | None, Range(0)] = declare_option(
        None,
        "The memory limit, such as 2GB. More data goes to disk.",
        default_text="70% of what is free",
        metavar="SIZE",
    )
    temp_dir: StrPath | None = declare_option(
        None, "The directory for data that exceeds `memory`.", default_text="the output's, or the system's"
    )
    device: Device = declare_option("cpu", "The device to train on.")
    cluster: str | None = declare_option(None, 'The address of a Ray cluster, or "local".', metavar="ADDRESS")
    resume: bool = declare_option(False, "Continue this run from its checkpoint.")
    checkpoint_every: Annotated[float | None, Range(0)] = declare_option(
        None,
        "The seconds between checkpoints.",
        default_text="so that they take about 1% of the time",
        metavar="SECONDS",
    )

    def __post_init__(self) -> None:
        validate_fields(self)
        if isinstance(self.memory, str):
            _parse_size(self.memory)
        if self.cluster is not None and self.device != "cpu":
            raise InvalidValueError(
                f"{Param('cluster')} trains on the workers' CPUs, so it can't be combined with "
                f"{Param('device', self.device)}.",
                parameter="cluster",
            )

    @property
    def memory_bytes(self) -> int | None:
        """The memory limit in bytes, or None for the default."""
        if self.memory is None:
            return None
        return _parse_size(self.memory) if isinstance(self.memory, str) else int(self.memory)


def _parse_size(text: str) -> int:
    """Return the number of bytes in a size such as "2GB" or "512MiB"."""
    match = _SIZE.fullmatch(text.strip())
    if match is None:
        raise InvalidValueError(
            f"{Param('memory')} must be a size with its unit, such as 2GB or 800MB, got {text!r}.", parameter="memory"
        )
    unit_bytes = (1024 if match[3] else 1000) ** ("kmgt".index(match[2].lower()) + 1)
    return int(float(match[1].replace(",", ".")) * unit_bytes)


@dataclass(frozen=True)
class TrainingOptions:
    """All options of a run.

    `explicit` names the options that the caller set. The others may be inherited from stored counts or from `init`.
    """

    model: ModelOptions = dataclasses.field(default_factory=ModelOptions)
    vocabulary: VocabularyOptions = dataclasses.field(default_factory=VocabularyOptions)
    tokenizer: Tokenizer = dataclasses.field(default_factory=Tokenizer)
    reader: ReaderOptions = dataclasses.field(default_factory=ReaderOptions)
    runtime: RuntimeOptions = dataclasses.field(default_factory=RuntimeOptions)
    explicit: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        object.__setattr__(self, "reader", replace(self.reader, is_pretokenized=self.tokenizer.kind == "whitespace"))

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Validate a function's keywords and group them. None, like a default that is never inherited, means unset."""
        keywords = {name: value for name, value in keywords.items() if value is not None}
        options = cls().with_values(**keywords)
        explicit = frozenset(
            declared.keyword
            for group, declared in _iter_grouped_declarations()
            if declared.keyword in keywords
            and (declared.is_inherited or getattr(getattr(options, group), declared.attribute) != declared.default)
        )
        return replace(options, explicit=explicit)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Return the options that `to_record` stored."""
        # Earlier releases stored any value that was passed for a bool.
        bools = {name: bool(value) for name, value in record.items() if DECLARATIONS[name].hint in (bool, bool | None)}
        return cls().with_values(
            **{name: bools.get(name, value) for name, value in record.items() if value is not None}
        )

    def with_values(self, **keywords: Any) -> Self:
        """Return a copy in which the options named by `keywords` have these values."""
        for name in keywords:
            if name not in DECLARATIONS:
                raise InvalidTypeError(
                    f"There is no option {name!r}.{format_suggestions(name, DECLARATIONS)}", parameter=name
                )
        changes: dict[str, Any] = {}
        for group, declared in _iter_grouped_declarations():
            if declared.keyword in keywords:
                changes.setdefault(group, {})[declared.attribute] = keywords[declared.keyword]
        return replace(self, **{group: replace(getattr(self, group), **values) for group, values in changes.items()})

    def with_defaults(self, **keywords: Any) -> Self:
        """Return a copy in which `keywords` fill the options that are not explicit, and make them explicit."""
        options = self.with_values(**{name: value for name, value in keywords.items() if name not in self.explicit})
        return replace(options, explicit=self.explicit | keywords.keys())

    def to_record(self) -> dict[str, Any]:
        """Return the options that determine the vectors, as JSON values."""
        record: dict[str, Any] = dict.fromkeys(_RECORD_ORDER)
        for group, declared in _iter_grouped_declarations():
            if group != "runtime":
                record[declared.keyword] = getattr(getattr(self, group), declared.attribute)
        # Listed phrases are stored with the tokenizer. Here a checksum distinguishes one list from another.
        if isinstance(record["phrases"], tuple | Tokenizer):
            record["phrases"] = f"listed-{zlib.crc32(repr(record['phrases']).encode()):08x}"
        return {name: list(value) if isinstance(value, tuple) else value for name, value in record.items()}

    def to_counts_record(self) -> dict[str, Any]:
        """Return the part of the record that determines the counts."""
        fit_only = get_declarations(ModelOptions).keys() - {"model", "window"}
        return {name: value for name, value in self.to_record().items() if name not in fit_only}


def get_declarations(*option_types: type) -> dict[str, Declaration]:
    """Return the declaration of each option of `option_types`, by keyword."""
    return {
        declared.keyword: declared
        for option_type in option_types
        for declared in list_declarations(option_type)
        if declared.option is not None
    }


def _iter_grouped_declarations() -> Iterator[tuple[str, Declaration]]:
    """Yield each option's declaration, with the attribute of `TrainingOptions` that holds the option."""
    for group in list_declarations(TrainingOptions):
        if group.attribute != "explicit":
            yield from ((group.attribute, declared) for declared in get_declarations(group.hint).values())


DECLARATIONS = {declared.keyword: declared for _, declared in _iter_grouped_declarations()}


def format_record(record: Mapping[str, Any]) -> str:
    """Return the options of `record` that are in effect, as the user would type them."""
    # False is omitted where it is the default.
    arguments = {
        name: value
        for name, value in record.items()
        if value not in (None, []) and (value is not False or DECLARATIONS[name].default is not False)
    }
    return get_name_style().format_arguments(arguments)
