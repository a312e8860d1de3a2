"""The parameter validator. Type hints declare the constraints, and are compiled into checks on first use.

Checks follow duck typing: a NumPy integer is an `int`, an `int` is a `float`, and any sized collection but a string or
a mapping is a `Sequence`. A name that is imported only under `TYPE_CHECKING` accepts every value.
"""

import inspect
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields
from functools import cache, wraps
from itertools import islice
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, NamedTuple, TypeAliasType, Union, cast, get_args, get_origin

from wordlore.errors import InvalidTypeError, InvalidValueError, WordloreError, format_suggestions
from wordlore.naming import get_name_style

# Only the first items of a collection are checked, so that validation takes constant time.
_MAX_CHECKED_ITEMS = 100


@dataclass(frozen=True)
class Range:
    """`Annotated` metadata: a number must be finite and within these bounds. `exclusive` excludes `minimum`."""

    minimum: float
    maximum: float = math.inf
    exclusive: bool = False

    def __contains__(self, value: float) -> bool:
        is_excluded = value == math.inf or (self.exclusive and value == self.minimum)
        return self.minimum <= value <= self.maximum and not is_excluded

    def __str__(self) -> str:
        lower_bound = f"{'greater than' if self.exclusive else 'at least'} {self.minimum:,}"
        return lower_bound if self.maximum == math.inf else f"{lower_bound} and at most {self.maximum:,}"


@dataclass(frozen=True)
class Hint:
    """`Annotated` metadata: a sentence that is added to the message when a value has the wrong type."""

    text: str


type PositiveInt = Annotated[int, Range(1)]
type NonNegativeInt = Annotated[int, Range(0)]
type Seed = Annotated[int, Range(0, 2**63 - 1)]


@dataclass(frozen=True)
class Option:
    """What a field of an options class declares besides its type and default.

    Attributes:
        description: The text for docstrings and command-line help. Other parameters are named in backticks.
        default_text: What a default of None resolves to.
        metavar: The placeholder for the value in command-line help.
        repeatable: Whether the command line collects several values.
        inherited: Whether stored counts or vectors supply the value if the caller doesn't. Functions then give the
            keyword a default of None, to tell an omitted value from an explicit one.
        keyword: The name in signatures and records, if it is not the field's.
        converter: A function from what callers may pass to the field's type. Its type hint is then the constraint.
    """

    description: str
    default_text: str | None = None
    metavar: str | None = None
    repeatable: bool = False
    inherited: bool = False
    keyword: str | None = None
    converter: Callable[[Any], Any] | None = None


def declare_option[Value](default: Value, description: str, **details: Any) -> Value:
    """Return a dataclass field that carries `Option(description, **details)`."""
    return field(default=default, metadata={"option": Option(description, **details)})


class Declaration(NamedTuple):
    """A field of a dataclass as callers see it: they pass `keyword`, with a value that satisfies `hint`."""

    attribute: str
    keyword: str
    hint: Any
    default: Any
    option: Option | None

    @property
    def is_inherited(self) -> bool:
        return self.option is not None and self.option.inherited

    @property
    def default_text(self) -> str | None:
        """The default as documentation states it, or None if the option is off or empty by default."""
        if self.default is None or self.default is False or self.default == ():
            return self.option.default_text if self.option else None
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)


@cache
def list_declarations(dataclass_type: Any) -> list[Declaration]:
    """Return the declaration of each field of `dataclass_type`."""
    declarations = []
    for dataclass_field in fields(dataclass_type):
        name, hint, option = dataclass_field.name, dataclass_field.type, dataclass_field.metadata.get("option")
        if option and option.converter:
            (parameter,) = inspect.signature(option.converter).parameters.values()
            hint = parameter.annotation
        declarations.append(
            Declaration(name, (option and option.keyword) or name, hint, dataclass_field.default, option)
        )
    return declarations


class _Constraint(NamedTuple):
    description: str
    accepts_type: Callable[[Any], bool]
    # For a value of the right type, returns the requirement that it violates, or None.
    find_violation: Callable[[Any], str | None] = lambda _: None
    hint: str = ""
    # The types of which every value is valid. They need no further check, which keeps frequent calls fast.
    valid_types: frozenset[type] = frozenset()


_UNCONSTRAINED = _Constraint("anything", lambda _: True)


def _is_bool(value: Any) -> bool:
    return type(value) is bool or (type(value).__module__, type(value).__name__) == ("numpy", "bool")


def _is_int(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not _is_bool(value))


def _is_float(value: Any) -> bool:
    return type(value) is float or (isinstance(value, Real) and not _is_bool(value))


_SIMPLE_CONSTRAINTS: dict[Any, _Constraint] = {
    NoneType: _Constraint("None", lambda value: value is None),
    bool: _Constraint("a bool", _is_bool),
    int: _Constraint("an integer", _is_int),
    float: _Constraint("a number", _is_float),
    str: _Constraint("a string", lambda value: isinstance(value, str)),
    os.PathLike: _Constraint("a path", lambda value: isinstance(value, os.PathLike)),
    Callable: _Constraint("a callable", callable),
}


class _Namespace(dict[str, Any]):
    """A module's names, in which one that is undefined at run time is `Any`."""

    def __missing__(self, name: str) -> Any:
        return Any


def _compile_hint(hint: Any, module: str) -> _Constraint:
    if isinstance(hint, str | ForwardRef):
        namespace = _Namespace(vars(sys.modules["builtins"]) | vars(sys.modules[module]))
        try:
            return _compile_hint(eval(hint if isinstance(hint, str) else hint.__forward_arg__, {}, namespace), module)
        except (AttributeError, TypeError):
            # An attribute or a subscript of an undefined name, such as `pl.DataFrame`.
            return _UNCONSTRAINED
    origin, arguments = get_origin(hint) or (NoneType if hint is None else hint), get_args(hint)
    if isinstance(origin, TypeAliasType):
        try:
            return _compile_hint(origin.__value__, origin.__module__ or module)
        except NameError:
            return _UNCONSTRAINED
    if origin is Annotated:
        return _add_metadata(_compile_hint(arguments[0], module), arguments[1:])
    if origin is Literal:
        return _compile_choices(arguments)
    if origin in (Union, UnionType):
        return _compile_union([_compile_hint(member, module) for member in arguments])
    if origin in _SIMPLE_CONSTRAINTS:
        return _SIMPLE_CONSTRAINTS[origin]._replace(valid_types=frozenset([origin]))
    if origin in (Iterable, Sequence, list, tuple):
        is_uniform = arguments and (origin is not tuple or arguments[-1] is ...)
        item = _compile_hint(arguments[0], module) if is_uniform else _UNCONSTRAINED
        return _compile_collection(item, needs_length=origin is not Iterable)
    is_static_protocol = getattr(origin, "_is_protocol", False) and not getattr(origin, "_is_runtime_protocol", False)
    if origin is Any or not isinstance(origin, type) or is_static_protocol:
        return _UNCONSTRAINED
    return _Constraint(origin.__name__, lambda value: isinstance(value, origin), valid_types=frozenset([origin]))


def _add_metadata(constraint: _Constraint, metadata: Iterable[object]) -> _Constraint:
    for item in metadata:
        if isinstance(item, Hint):
            constraint = constraint._replace(hint=f" {item.text}")
        elif isinstance(item, Range):
            constraint = _add_range(constraint, item)
    return constraint


def _add_range(constraint: _Constraint, bounds: Range) -> _Constraint:
    def find_violation(value: Any) -> str | None:
        return str(bounds) if _is_float(value) and value not in bounds else constraint.find_violation(value)

    return constraint._replace(find_violation=find_violation, valid_types=constraint.valid_types & {NoneType, str})


def _compile_choices(choices: tuple[Any, ...]) -> _Constraint:
    description = "one of " * (len(choices) > 1) + ", ".join(map(repr, choices))
    types = tuple({type(choice) for choice in choices})
    return _Constraint(
        description, lambda value: isinstance(value, types), lambda value: None if value in choices else description
    )


def _compile_union(members: list[_Constraint]) -> _Constraint:
    def accepts_type(value: Any) -> bool:
        # A generator expression would double the time of a call.
        for member in members:  # noqa: SIM110
            if member.accepts_type(value):
                return True
        return False

    def find_violation(value: Any) -> str | None:
        violation = None
        for member in members:
            if member.accepts_type(value) and (violation := member.find_violation(value)) is None:
                break
        return violation

    description = " or ".join(dict.fromkeys(member.description for member in members))
    hint = "".join(member.hint for member in members)
    valid_types = frozenset[type]().union(*(member.valid_types for member in members))
    return _Constraint(description, accepts_type, find_violation, hint, valid_types)


def _compile_collection(item: _Constraint, *, needs_length: bool) -> _Constraint:
    def get_checked_items(value: Any) -> Iterable[Any]:
        # Iterating over any other iterable might consume it.
        return islice(value, _MAX_CHECKED_ITEMS) if isinstance(value, list | tuple | set | frozenset) else ()

    def accepts_type(value: Any) -> bool:
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            return False
        if needs_length and (isinstance(value, Mapping) or not isinstance(value, Sized)):
            return False
        return all(map(item.accepts_type, get_checked_items(value)))

    def find_violation(value: Any) -> str | None:
        violation = next(filter(None, map(item.find_violation, get_checked_items(value))), None)
        return violation and f"{noun} (each item {violation})"

    noun = "a list" if needs_length else "an iterable"
    description = noun if item is _UNCONSTRAINED else f"{noun} (each item {item.description})"
    return _Constraint(description, accepts_type, find_violation, item.hint)


def _apply_constraint(name: str, value: Any, constraint: _Constraint) -> None:
    if not constraint.accepts_type(value):
        raise _build_error(InvalidTypeError, name, constraint.description, value, constraint.hint)
    if (violation := constraint.find_violation(value)) is not None:
        raise _build_error(InvalidValueError, name, violation, value)


def _build_error(
    error_type: type[WordloreError], name: str, requirement: str, value: Any, hint: str = ""
) -> WordloreError:
    import reprlib

    is_printable = value is None or isinstance(value, str | Real | list | tuple)
    value_text = reprlib.Repr(maxstring=80).repr(value) if is_printable else type(value).__name__
    subject = get_name_style().format_name(name, quoted=False)
    return error_type(f"{subject} must be {requirement}, got {value_text}.{hint}", parameter=name)


def validate_value(name: str, value: object, hint: Any) -> None:
    """Raise `InvalidTypeError` or `InvalidValueError` for the parameter `name` unless `value` satisfies `hint`."""
    _apply_constraint(name, value, _compile_hint(hint, __name__))


@cache
def _compile_fields(dataclass_type: Any) -> list[tuple[Declaration, _Constraint]]:
    declarations = list_declarations(dataclass_type)
    return [(declared, _compile_hint(declared.hint, dataclass_type.__module__)) for declared in declarations]


def validate_fields(instance: Any) -> None:
    """Validate and convert a dataclass's fields, from its `__post_init__`. NumPy scalars become built-in types."""
    for declared, constraint in _compile_fields(instance.__class__):
        value = getattr(instance, declared.attribute)
        _apply_constraint(declared.keyword, value, constraint)
        if declared.option and declared.option.converter:
            value = declared.option.converter(value)
        elif _is_bool(value):
            value = bool(value)
        elif _is_float(value):
            value = float(value) if constraint.accepts_type(0.5) else int(value)
        object.__setattr__(instance, declared.attribute, value)


class _SignatureValidator:
    def __init__(self, function: Callable[..., Any], keyword_hints: Mapping[str, str]) -> None:
        self._function_name, self._keyword_hints = function.__qualname__.removesuffix(".__init__"), keyword_hints
        self._positional: list[tuple[str, _Constraint]] = []
        self._keywords: dict[str, _Constraint] = {}
        self._variadic: tuple[str, _Constraint] | None = None
        self._accepts_any_keyword = False
        for name, parameter in inspect.signature(function).parameters.items():
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            constraint = _compile_hint(hint, function.__module__)
            if parameter.kind is parameter.VAR_KEYWORD:
                self._accepts_any_keyword = True
            elif parameter.kind is parameter.VAR_POSITIONAL:
                self._variadic = name, constraint
            else:
                self._keywords[name] = constraint
                if parameter.kind is not parameter.KEYWORD_ONLY:
                    self._positional.append((name, constraint))

    def validate_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        # With `strict=False`, creating the iterator takes as long as the checks.
        for (name, constraint), value in zip(self._positional, args):  # noqa: B905
            if type(value) not in constraint.valid_types and constraint is not _UNCONSTRAINED:
                _apply_constraint(name, value, constraint)
        if self._variadic is not None:
            for value in args[len(self._positional) :]:
                _apply_constraint(self._variadic[0], value, self._variadic[1])
        for name, value in kwargs.items():
            if name in self._keywords:
                if type(value) not in self._keywords[name].valid_types:
                    _apply_constraint(name, value, self._keywords[name])
            elif not self._accepts_any_keyword:
                hint = f" {self._keyword_hints[name]}" if name in self._keyword_hints else ""
                message = f"{self._function_name}() has no parameter {name!r}."
                raise InvalidTypeError(message + (hint or format_suggestions(name, self._keywords)), parameter=name)


def validate_parameters[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate a function or method, so that each call's arguments are checked against its type hints."""
    return validate_parameters_with({})(function)


def validate_parameters_with[Function: Callable[..., Any]](
    keyword_hints: Mapping[str, str],
) -> Callable[[Function], Function]:
    """Return `validate_parameters`, with a hint for each unsupported keyword that callers are likely to try."""

    def decorate(function: Function) -> Function:
        validator: _SignatureValidator | None = None

        @wraps(function)
        def call_validated(*args: Any, **kwargs: Any) -> Any:
            nonlocal validator
            if validator is None:
                validator = _SignatureValidator(function, keyword_hints)
            validator.validate_call(args, kwargs)
            return function(*args, **kwargs)

        return cast(Function, call_validated)

    return decorate
