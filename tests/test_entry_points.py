"""Checks of every public entry point. Each test's id has the package that defines it, for `-k`."""

import ast
import inspect
import re
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, TypeAliasType, get_args, get_origin

import numpy as np
import pytest
import typer

import wordlore
from tools.public_api import Entry, iter_entries
from wordlore.cli.commands import app
from wordlore.cli.flags import PYTHON_CALLS

SOURCE_DIRECTORY = Path(wordlore.__file__).parent
LIBRARY_FILES = [path for path in sorted(SOURCE_DIRECTORY.rglob("*.py")) if path.parent.name != "cli"]
FLAG = re.compile(r"(?<![\w)-])--[a-z][\w-]*")
OTHER_PROGRAMS = re.compile(r"(pip install|ray start) --[\w-]+")
ENTRIES = list(iter_entries())
FUNCTIONS = [entry for entry in ENTRIES if not inspect.isclass(entry.target)]
# Operators and `v[word]` report errors as Python's protocols require, and scikit-learn defines its own methods.
# The per-word methods are called in loops, so they check their argument only after a miss.
PER_WORD_METHODS = ("find", "get_index", "resolve_row")
EXEMPT = re.compile(rf"__$|\.TextVectorizer\.|\.Vectors\.({'|'.join(PER_WORD_METHODS)})$")
VALIDATED_FUNCTIONS = [
    *(entry for entry in FUNCTIONS if not EXEMPT.search(entry.name)),
    Entry("wordlore.Vectors", wordlore.Vectors.__init__),
]


def format_entry_id(entry):
    return f"{entry.package}:{entry.name.removeprefix('wordlore.')}"


def format_path_id(path):
    return path.relative_to(SOURCE_DIRECTORY).as_posix()


def iter_hint_members(hint):
    """Yield `hint` and everything that it is composed of."""
    yield hint
    for member in [hint.__value__] if isinstance(hint, TypeAliasType) else get_args(hint):
        yield from iter_hint_members(member)


def iter_invalid_arguments(function):
    """Yield a parameter's name, a value that its type hint excludes, and the expected error."""
    for name, parameter in inspect.signature(function).parameters.items():
        hint = parameter.annotation
        # A quoted hint names another library's type, which is not imported at run time.
        if hint in (parameter.empty, Any, object) or isinstance(hint, str):
            continue
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            yield name, object(), TypeError
            if hint in (bool, bool | None, int, int | None, float, float | None):
                yield name, "no", TypeError
            members = list(iter_hint_members(hint))
            if Literal in map(get_origin, members) and str not in members:
                yield name, "misspelt", (ValueError, TypeError)


@pytest.mark.parametrize(
    "entry", [entry for entry in VALIDATED_FUNCTIONS if any(iter_invalid_arguments(entry.target))], ids=format_entry_id
)
def test_rejects_invalid_arguments(entry):
    # Arguments are validated before the missing ones are noticed.
    for name, value, error_type in [*iter_invalid_arguments(entry.target), ("misspelt", 1, TypeError)]:
        with pytest.raises(wordlore.WordloreError) as caught:
            entry.target(**{name: value})
        assert isinstance(caught.value, error_type)
        assert caught.value.parameter == name
        assert not FLAG.search(str(caught.value))


@pytest.mark.parametrize("method", PER_WORD_METHODS)
def test_per_word_method_rejects_non_string(method):
    with pytest.raises(wordlore.WordloreError):
        getattr(wordlore.Vectors(["oak"], np.ones((1, 2))), method)(object())


@pytest.mark.parametrize("entry", FUNCTIONS, ids=format_entry_id)
def test_signature_is_explicit(entry):
    signature = inspect.signature(entry.target)
    assert inspect.Parameter.VAR_KEYWORD not in [parameter.kind for parameter in signature.parameters.values()]
    assert signature.return_annotation not in (Any, signature.empty)


@pytest.mark.parametrize("entry", FUNCTIONS, ids=format_entry_id)
def test_return_type_is_exported(entry):
    members = iter_hint_members(inspect.signature(entry.target).return_annotation)
    classes = {member for member in members if inspect.isclass(member) and member.__module__.startswith("wordlore.")}
    assert classes <= {exported.target for exported in ENTRIES}


@pytest.mark.parametrize(
    "entry",
    [
        entry
        for entry in FUNCTIONS
        if entry.package == "analysis" and not entry.is_member and entry.name != "wordlore.align"
    ],
    ids=format_entry_id,
)
def test_returns_tabular_result(entry):
    hint = inspect.signature(entry.target).return_annotation
    assert any(
        inspect.isclass(member) and issubclass(member, wordlore.TabularResult) for member in (hint, *get_args(hint))
    )


@pytest.mark.parametrize("entry", [entry for entry in FUNCTIONS if not entry.is_member], ids=format_entry_id)
def test_accepts_path_for_vectors(entry):
    hints = {name: parameter.annotation for name, parameter in inspect.signature(entry.target).parameters.items()}
    members = {name: list(iter_hint_members(hint)) for name, hint in hints.items()}
    assert [name for name in hints if wordlore.Vectors in members[name] and str not in members[name]] == []


@pytest.mark.parametrize("path", LIBRARY_FILES, ids=format_path_id)
def test_library_strings_have_no_flag(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert [(node.lineno, flag) for node in strings for flag in FLAG.findall(OTHER_PROGRAMS.sub("", node.value))] == []


@pytest.mark.parametrize("path", LIBRARY_FILES, ids=format_path_id)
def test_parameter_names_are_not_formatted_at_import(path):
    statements = ast.parse(path.read_text(encoding="utf-8")).body
    assignments = [node for node in statements if isinstance(node, ast.Assign | ast.AnnAssign)]
    fields = [
        node for assignment in assignments for node in ast.walk(assignment) if isinstance(node, ast.FormattedValue)
    ]
    assert [node.lineno for node in fields if re.match(r"(Param|Call)\(", ast.unparse(node.value))] == []


def iter_command_names(group):
    for name, command in group.commands.items():
        yield from [f"{name} {inner}" for inner in command.commands] if hasattr(command, "commands") else [name]


@pytest.mark.parametrize("command", list(iter_command_names(typer.main.get_command(app))), ids="command:{}".format)
def test_command_has_python_call(command):
    public_functions = {entry.target for entry in FUNCTIONS}
    assert PYTHON_CALLS[command]
    assert {attrgetter(name)(wordlore) for name in PYTHON_CALLS[command]} <= public_functions
