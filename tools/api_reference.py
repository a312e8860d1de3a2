"""Write docs/api.md from the docstrings of the public API: `python -m tools.api_reference`."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

from tools.public_api import Entry, iter_entries

REFERENCE_PATH = Path(__file__).parents[1] / "docs" / "api.md"
_LINE_LENGTH = 120
_INTRODUCTION = """# API reference

This page is generated from the docstrings. [The Python API](python.md) is an introduction."""
_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n((?: {4}.*\n?)+)", re.MULTILINE)


def format_signature(entry: Entry) -> str:
    """Return the signature as the source spells it, so that type aliases keep their names."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(entry.target))).body[0]
    name, returns = definition.name, ""
    if isinstance(definition, ast.ClassDef):
        definition = next((node for node in definition.body if getattr(node, "name", "") == "__init__"), None)
        if definition is None:
            return ""
    elif definition.returns is not None:
        returns = ast.unparse(definition.returns).strip("'")
    if entry.is_property:
        return f"{name}: {returns}"
    arguments = definition.args
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    parameters = re.split(r", (?=\*|/|\w+: )", ast.unparse(arguments))
    parameters = [re.sub(r"(?<=[\w\]'])=", " = ", parameter, count=1) for parameter in parameters]
    suffix = f" -> {returns}" if returns else ""
    single_line = f"{name}({', '.join(parameters)}){suffix}"
    if len(single_line) <= _LINE_LENGTH:
        return single_line
    return "".join([f"{name}(\n", *(f"    {parameter},\n" for parameter in parameters), f"){suffix}"])


def format_section(section: re.Match[str]) -> str:
    """Return a section of a Google-style docstring as Markdown."""
    title, body = section[1], textwrap.dedent(section[2])
    if title in ("Returns", "Yields"):
        return f"**{title}:** {body}"
    items = re.sub(r"(?m)^(\S+):", r"- `\1`:", body).replace("\n    ", "\n  ")
    return f"**{'Parameters' if title == 'Args' else title}:**\n\n{items}"


def render_reference() -> str:
    """Return the text of the page."""
    blocks = [_INTRODUCTION]
    for entry in iter_entries():
        blocks.append(f"{'###' if entry.is_member else '##'} `{entry.name}`")
        if signature := format_signature(entry):
            blocks.append(f"```text\n{signature}\n```")
        if docstring := inspect.getdoc(entry.target):
            blocks.append(_SECTION.sub(format_section, docstring))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    REFERENCE_PATH.write_text(render_reference(), encoding="utf-8", newline="\n")
