"""The root Typer application. Command modules import the library inside their functions, to keep `--help` fast."""

import glob
import os
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from wordlore._version import __version__
from wordlore.cli.flags import FlagStyle

# In the order in which --help lists their commands.
_MODULES = "train lexicon query info explain evaluate plot explore wordlists compare contrast associations convert data"

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for name in _MODULES.split():
    app.add_typer(import_module(f"wordlore.cli.{name}").commands)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"wordlore {__version__}")
        raise typer.Exit


@app.callback()
def _start_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Word vectors from text and from dictionaries. Start with: wordlore demo"""
    context.ensure_object(FlagStyle).select_command(context.command, context.invoked_subcommand or "")


def expand_paths(group: typer.Typer) -> None:
    """Make the commands of `group` expand `*`, `~` and `%VAR%` in their path arguments, as Windows shells don't.

    Typer's built-in expansion would also apply to arguments that are words.
    """
    for command in group.registered_commands:
        command.callback = command.callback and _add_path_expansion(command.callback)
    for subgroup in group.registered_groups:
        expand_paths(subgroup.typer_instance or typer.Typer())


def _add_path_expansion(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def call_command(**arguments: Any) -> Any:
        return command(**{name: _expand_argument(value) for name, value in arguments.items()})

    return call_command


def _expand_argument(value: Any) -> Any:
    if isinstance(value, Path):
        return Path(os.path.expanduser(os.path.expandvars(value)))  # noqa: PTH111
    if isinstance(value, list) and all(isinstance(item, Path) for item in value):
        return [match for path in value for match in _expand_glob(_expand_argument(path))]
    return value


def _expand_glob(path: Path) -> list[Path]:
    """Return the sorted matches of the pattern `path`, or `path` itself if it exists or matches nothing."""
    matches = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(map(Path, matches)) or [path]
