"""How messages refer to parameters and functions.

The library writes `Param("min_count")` or `Call("load", format="glove")` where a message names one. Each is formatted
in the active `NameStyle`: Python syntax, unless the command line has installed its own. No finished message is ever
rewritten, so the paths and words that it quotes stay as they are.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager


class NameStyle:
    """Python syntax. A subclass must be picklable, so that worker processes can use it."""

    def format_name(self, name: str, *, quoted: bool = True) -> str:
        """Return a parameter's name. `quoted` distinguishes it from prose, since `where` and `by` are also words."""
        return f"`{name}`" if quoted else name

    def format_arguments(self, arguments: Mapping[str, object]) -> str:
        """Return `arguments` as the user would type them."""
        return ", ".join(f"{name}={value!r}" for name, value in arguments.items())

    def format_call(self, function: str, arguments: Mapping[str, object]) -> str:
        """Return a call of `function`, which is named relative to the `wordlore` package."""
        return f"wordlore.{function}" + (f"(..., {self.format_arguments(arguments)})" if arguments else "")


# Not a context variable, because worker threads format messages too.
_active_style = NameStyle()


def get_name_style() -> NameStyle:
    """Return the active style."""
    return _active_style


def set_name_style(style: NameStyle) -> None:
    """Activate `style` in all threads of this process."""
    global _active_style
    _active_style = style


@contextmanager
def use_name_style(style: NameStyle) -> Iterator[None]:
    """Activate `style` until the block ends."""
    previous = get_name_style()
    set_name_style(style)
    try:
        yield
    finally:
        set_name_style(previous)


class Param:
    """A parameter in a message, with or without a value: `Param("dim")`, `Param("device", "cuda")`.

    A module-level constant may hold a `Param`, but not a string formatted from one, which would freeze the style.
    """

    def __init__(self, name: str, value: object = ...) -> None:
        self.name, self.value = name, value

    def __str__(self) -> str:
        if self.value is ...:
            return _active_style.format_name(self.name)
        return _active_style.format_arguments({self.name: self.value})


class Call:
    """A call of another public function in a hint: `Call("build_lexicon", dense=300)`."""

    def __init__(self, function: str, /, **arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def __str__(self) -> str:
        return _active_style.format_call(self.function, self.arguments)
