"""Flags and their help, generated from the declarations in `wordlore.config`."""

import re
from collections.abc import Callable, Container
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

import typer

from wordlore._io.files import StrPath
from wordlore.cli.flags import format_default_flag
from wordlore.config import DECLARATIONS, get_declarations
from wordlore.validation import Declaration


def with_declared_options[Command: Callable[..., None]](
    *selection: type | str, omit: Container[str] = ()
) -> Callable[[Command], Command]:
    """Replace a command's `**options` by the flags of these option types and keywords. An omitted flag is None."""
    keywords = [name for item in selection for name in ([item] if isinstance(item, str) else get_declarations(item))]

    def decorate(command: Command) -> Command:
        parameters = [item for item in signature(command).parameters.values() if item.kind != item.VAR_KEYWORD]
        parameters += [_build_parameter(DECLARATIONS[name]) for name in keywords if name not in omit]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def _build_parameter(declared: Declaration) -> Parameter:
    option, hint, flag = declared.option, _unwrap_hint(declared.hint), format_default_flag(declared.keyword)
    assert option is not None
    metavar, value_type = option.metavar, _get_value_type(hint)
    if value_type is bool and declared.default is None:
        flag += f"/--no-{flag[2:]}"
    if choices := [choice for member in (hint, *get_args(hint)) for choice in _get_choices(member)]:
        metavar = "|".join(choices)
    help_text = re.sub(r"`(\w+)`", lambda match: format_default_flag(match[1]), option.description)
    if declared.default_text:
        help_text += f"  [default: {declared.default_text}]"
    flag_type: Any = list[str] if option.repeatable else value_type
    annotation = Annotated[flag_type | None, typer.Option(flag, metavar=metavar, help=help_text, show_default=False)]
    return Parameter(declared.keyword, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _unwrap_hint(hint: Any) -> Any:
    while isinstance(hint, TypeAliasType) or get_origin(hint) is Annotated:
        hint = hint.__value__ if isinstance(hint, TypeAliasType) else get_args(hint)[0]
    return hint


def _get_choices(hint: Any) -> tuple[str, ...]:
    hint = _unwrap_hint(hint)
    return get_args(hint) if get_origin(hint) is Literal else ()


def _get_value_type(hint: Any) -> type:
    """Return the type that the command line parses. Anything else is passed as a string, for the library to check."""
    if hint == StrPath | None:
        return Path
    return next((candidate for candidate in (bool, int, float) if hint in (candidate, candidate | None)), str)
