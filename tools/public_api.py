"""The public API: the exports of `wordlore` and of the packages that it exports, with the members of each class."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import wordlore

_PUBLIC_SPECIAL_METHODS = ("__call__", "__getitem__", "__add__")


class Entry(NamedTuple):
    """A public class, function, method or property. For a property, `target` is the getter."""

    name: str
    target: Any
    is_member: bool = False
    is_property: bool = False

    @property
    def package(self) -> str:
        """The package or module under `wordlore` that defines the entry."""
        return self.target.__module__.split(".")[1]


def iter_entries(module: ModuleType = wordlore) -> Iterator[Entry]:
    """Yield the entries of `module` in alphabetical order, and then those of its packages."""
    exports = {name: getattr(module, name) for name in sorted(dir(module) if module is wordlore else module.__all__)}
    for name, export in exports.items():
        if inspect.isfunction(inspect.unwrap(export)) or inspect.isclass(export):
            yield Entry(f"{module.__name__}.{name}", export)
        if inspect.isclass(export):
            yield from _iter_members(f"{module.__name__}.{name}", export)
    for export in exports.values():
        if inspect.ismodule(export):
            yield from iter_entries(export)


def _iter_members(class_name: str, public_class: type) -> Iterator[Entry]:
    for name in dir(public_class):
        if name.startswith("_") and name not in _PUBLIC_SPECIAL_METHODS:
            continue
        member = inspect.getattr_static(public_class, name)
        function = next((getattr(member, key) for key in ("fget", "func", "__func__") if hasattr(member, key)), member)
        if inspect.isfunction(function) and function.__module__.startswith("wordlore."):
            yield Entry(f"{class_name}.{name}", function, True, isinstance(member, property | cached_property))
