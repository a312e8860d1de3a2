import inspect
import logging
from pathlib import Path
from typing import Annotated, get_args, get_origin

import numpy as np
import pytest
import typer

import wordlore
from wordlore._io.container import Container
from wordlore.cli.commands import app
from wordlore.config import DECLARATIONS, TrainingOptions
from wordlore.validation import Seed

FUNCTIONS = [wordlore.train, wordlore.fit, wordlore.count]
TEXTS = [f"the cat sat on mat {index}" for index in range(30)]
INVALID_ARGUMENTS = [
    ("tokenizer", "whitespaec", ValueError),
    ("keep_case", "no", TypeError),
    ("min_count", 0, ValueError),
    ("window", 2.5, TypeError),
    ("where", "party", ValueError),
    ("encoding", "utf-9", ValueError),
    ("language", "not a language", ValueError),
    ("memory", "lots", ValueError),
    ("vector_size", 100, TypeError),
]


def get_option_parameters(function):
    return {name: value for name, value in inspect.signature(function).parameters.items() if name in DECLARATIONS}


@pytest.mark.parametrize("function", [wordlore.train, wordlore.fit])
def test_signature_has_every_declared_option(function):
    assert get_option_parameters(function).keys() == DECLARATIONS.keys()


def test_count_has_options_stored_with_counts():
    expected = {*TrainingOptions().to_counts_record(), "threads", "memory", "temp_dir"}
    assert get_option_parameters(wordlore.count).keys() == expected


@pytest.mark.parametrize("function", FUNCTIONS)
def test_signature_matches_declarations(function):
    for name, parameter in get_option_parameters(function).items():
        declared = DECLARATIONS[name]
        hint = get_args(declared.hint)[0] if get_origin(declared.hint) is Annotated else declared.hint
        hint = int if hint is Seed else hint
        expected = (hint | None, None) if declared.is_inherited else (hint, declared.default)
        assert (parameter.annotation, parameter.default) == expected, name
        assert parameter.kind is parameter.KEYWORD_ONLY


@pytest.mark.parametrize("function", FUNCTIONS)
def test_docstring_matches_declarations(function):
    docstring = " ".join(function.__doc__.split())
    for name in get_option_parameters(function):
        declared = DECLARATIONS[name]
        default = f" Default: {declared.default_text}." if declared.default_text else ""
        assert f" {name}: {declared.option.description}{default} " in docstring


@pytest.mark.parametrize("function", FUNCTIONS)
def test_forwards_every_option(function, monkeypatch):
    def raise_keywords(**keywords):
        raise LookupError(keywords)

    monkeypatch.setattr(TrainingOptions, "from_keywords", raise_keywords)
    arguments = {name: object() for name in get_option_parameters(function)}
    with pytest.raises(LookupError) as caught:
        inspect.unwrap(function)(TEXTS, **arguments)
    assert caught.value.args == (arguments,)


@pytest.mark.parametrize("name", ["train", "count"])
def test_command_has_flag_for_every_keyword(name):
    flags = {parameter.name for parameter in typer.main.get_command(app).commands[name].params}
    assert flags == inspect.signature(getattr(wordlore, name)).parameters.keys() - {"progress"}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(("name", "value", "error_type"), INVALID_ARGUMENTS)
def test_rejects_invalid_argument_before_reading_corpus(function, name, value, error_type):
    corpus = iter(TEXTS)
    with pytest.raises(error_type) as caught:
        function(corpus, **{name: value})
    assert caught.value.parameter == name
    assert "--" not in str(caught.value)
    assert list(corpus) == TEXTS


@pytest.mark.parametrize(("name", "value", "error_type"), INVALID_ARGUMENTS[:2])
def test_tokenizer_rejects_invalid_argument(name, value, error_type):
    with pytest.raises(error_type):
        wordlore.tokenize("text", **{name: value})
    with pytest.raises(error_type):
        wordlore.Tokenizer(**{DECLARATIONS[name].attribute: value})


def test_command_error_names_flag(cli, tmp_path):
    result = cli("train", tmp_path, "-o", tmp_path / "a.lore", "--tokenizer", "`min_count`")
    assert result.err == "Error: --tokenizer must be one of 'words', 'whitespace', got '`min_count`'.\n"


def test_options_are_logged_in_callers_syntax(cli, tmp_path, caplog):
    (corpus := tmp_path / "a.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    with caplog.at_level(logging.INFO, "wordlore"):
        wordlore.count(corpus, window=2, header=False)
    assert "window=2, min_count=5" in caplog.text
    assert "header=False" in caplog.text
    log = cli("count", corpus, "-o", tmp_path / "a.counts", "--window", 2, "--no-header").err
    assert "--window 2 --min-count 5" in log
    assert "--no-header" in log


def test_record_keeps_key_order_of_stored_file():
    stored = dict(
        Container(Path(__file__).parent / "stored/version-2/stopped.lore.checkpoint/run", "checkpoint").metadata
    )
    del stored["device"], stored["init"], stored["corpus"]
    assert list(TrainingOptions.from_record(stored).to_record().items()) == list(stored.items())


def test_record_holds_builtin_numbers():
    record = TrainingOptions.from_keywords(dim=np.int64(8), x_max=100, keep_case=np.True_).to_record()
    assert [repr(record[name]) for name in ("dim", "x_max", "keep_case")] == ["8", "100.0", "True"]


def test_stored_record_may_hold_integer_for_bool():
    assert TrainingOptions.from_record({"keep_case": 1}).tokenizer == wordlore.Tokenizer.from_record({"keep_case": 1})


def test_explicit_default_conflicts_with_counts():
    with pytest.raises(wordlore.InvalidValueError) as caught:
        wordlore.train(wordlore.count(TEXTS, min_count=1, keep_repeats=True), min_count=5)
    assert caught.value.parameter == "min_count"
