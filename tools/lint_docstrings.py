"""Check the docstrings of the public API: `python -m tools.lint_docstrings [PACKAGE...]`.

pydoclint compares docstrings with signatures. It checks entire files, so its reports on internal functions are dropped.
"""

import ast
import dataclasses
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydoclint.visitor import Visitor

from tools.public_api import Entry, iter_entries


@cache
def run_pydoclint(path: str) -> list[tuple[int, str]]:
    """Return the line number and the text of each violation in a source file."""
    visitor = Visitor(
        style="google",
        argTypeHintsInDocstring=False,
        checkReturnTypes=False,
        checkYieldTypes=False,
        checkClassAttributes=False,
        skipCheckingShortDocstrings=False,
        # Most errors are raised further down the stack than pydoclint looks.
        skipCheckingRaises=True,
    )
    visitor.visit(ast.parse(Path(path).read_text(encoding="utf-8")))
    return [(violation.line, f"{violation.fullErrorCode} {violation.msg}") for violation in visitor.violations]


def iter_problems(entry: Entry) -> Iterator[str]:
    """Yield a message for each problem in the docstring of `entry`."""
    target = inspect.unwrap(entry.target)
    docstring = target.__doc__ or ""
    # Dataclasses and named tuples get their signature as a docstring.
    if not docstring or docstring.startswith(f"{target.__name__}("):
        yield "has no docstring"
        return
    if entry.is_property:
        return
    if inspect.isclass(target):
        is_dataclass = dataclasses.is_dataclass(target)
        names = [field.name for field in dataclasses.fields(target)] if is_dataclass else getattr(target, "_fields", ())
        for name in names:
            if not name.startswith("_") and not re.search(rf"^\s+{name}: \S", docstring, re.MULTILINE):
                yield f"doesn't describe the field {name}"
        target = inspect.unwrap(vars(target).get("__init__", object))
        if not inspect.isfunction(target) or is_dataclass or issubclass(entry.target, Exception):
            return
    elif not entry.is_member and inspect.signature(target).parameters and "Raises:" not in docstring:
        yield "has no Raises section"
    lines, first_line = inspect.getsourcelines(target)
    definition_line = first_line + next(index for index, line in enumerate(lines) if line.lstrip().startswith("def "))
    yield from (text for line, text in run_pydoclint(inspect.getfile(target)) if line == definition_line)


def main(packages: list[str]) -> int:
    """Print the problems of `packages`, or of all, and return the exit status."""
    entries = [entry for entry in iter_entries() if not packages or entry.package in packages]
    if not entries:
        sys.exit(f"No public name is defined in {', '.join(packages)}.")
    problems = [f"{entry.name}: {problem}" for entry in entries for problem in iter_problems(entry)]
    print(*problems, f"{len(problems)} problems in {len(entries)} docstrings.", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
