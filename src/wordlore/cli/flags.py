"""The command line's names for Python's functions and parameters."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wordlore.naming import NameStyle

# The Python calls that do the work of each command, relative to the `wordlore` package.
PYTHON_CALLS = {
    "demo": ("run_demo",),
    "train": ("train", "fit"),
    "count": ("count",),
    "lexicon": ("build_lexicon",),
    "fuse": ("fuse",),
    "similar": ("Vectors.find_similar", "Vectors.most_similar"),
    "analogy": ("Vectors.find_similar", "Vectors.most_similar", "Vectors.most_similar_cosmul"),
    "explain": ("Vectors.explain", "Vectors.words_with"),
    "evaluate": ("evaluate",),
    "plot map": ("plot.word_map",),
    "plot loss": ("plot.loss_curve",),
    "plot explain": ("plot.explanation_bars",),
    "plot scores": ("plot.score_chart",),
    "explore": ("explore",),
    "features": ("features",),
    "similarity": ("similarity", "similarity_matrix"),
    "align": ("align",),
    "compare": ("compare",),
    "contrast": ("contrast",),
    "passages": ("passages",),
    "axis": ("axis",),
    "weat": ("weat",),
    "predict": ("predict",),
    "convert": ("load", "Vectors.save", "Vectors.dense"),
    "info": ("describe_file",),
    "data list": ("resources.catalogue", "resources.get_availability"),
    "data fetch": ("resources.fetch",),
}
# For the parameters whose flag is not found by name among a command's own: {command: {parameter: flag}}.
_RENAMED_FLAGS = {
    "convert": {"width": "--dense"},
    "data": {"name": "NAME"},
    "lexicon": {"files": "--file", "sources": "--source"},
    "similarity": {"columns": "--column"},
}


def format_default_flag(name: str) -> str:
    """Return `--min-count` for `min_count`."""
    return "--" + name.replace("_", "-")


@dataclass
class FlagStyle(NameStyle):
    """Command-line syntax. A parameter is spelled as the flag of the running command's argument of the same name."""

    command: str = ""
    flags_by_command: dict[str, dict[str, str]] = field(default_factory=dict)

    def select_command(self, root: Any, command: str) -> None:
        """Collect the flags of the Click group `root`, of whose commands `command` is about to run."""
        self.command = command
        self.flags_by_command = {
            name: _collect_flags(subcommand) | _RENAMED_FLAGS.get(name, {})
            for name, subcommand in root.commands.items()
        }

    def format_name(self, name: str, *, quoted: bool = True) -> str:
        return self.flags_by_command.get(self.command, {}).get(name) or format_default_flag(name)

    def format_arguments(self, arguments: Mapping[str, object]) -> str:
        words = []
        for name, value in arguments.items():
            flag = self.format_name(name)
            if isinstance(value, bool):
                words.append(flag if value else f"--no-{flag[2:]}")
                continue
            for item in value if isinstance(value, list | tuple) else [value]:
                text = f"{item:g}" if isinstance(item, float) else str(item)
                words += [flag, text] if flag.startswith("-") else [text]
        return shlex.join(words)

    def format_call(self, function: str, arguments: Mapping[str, object]) -> str:
        command = next((name for name, functions in PYTHON_CALLS.items() if function in functions), None)
        if command is None:
            return NameStyle().format_call(function, arguments)
        flags = FlagStyle(command.split()[0], self.flags_by_command).format_arguments(arguments)
        return f"wordlore {command} {flags}".rstrip()


def _collect_flags(command: Any) -> dict[str, str]:
    """Return the long flag of each option and the placeholder of each argument, with those of any subcommands."""
    flags: dict[str, str] = {}
    for subcommand in getattr(command, "commands", {}).values():
        flags |= _collect_flags(subcommand)
    for parameter in command.params:
        is_option = parameter.param_type_name == "option"
        flags[parameter.name] = (
            max(parameter.opts, key=len) if is_option else parameter.metavar or parameter.name.upper()
        )
    return flags
