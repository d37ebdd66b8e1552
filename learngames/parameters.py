"""Validated, immutable settings: one definition for Python, TOML and the command line."""

import functools
import importlib
import pkgutil
import reprlib
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self, override

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from learngames.errors import InputError, unknown
from learngames.parameter_classes import ParameterClass
from learngames.simd.places import in_library
from learngames.simd.program import Program

Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Matrix = tuple[tuple[float, ...], ...]

VETTED = "vetted methods"
"""A symbolic copy serves one program, and remembers under this name which methods are sound."""


class Parameters(BaseModel, metaclass=ParameterClass):
    """A bad value or a misspelt name raises one `InputError` that names the parameter."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    _hooks: ClassVar[tuple[str, ...]] = ()
    """The properties in whose place a subclass may declare a parameter."""

    def __init__(self, /, *leading: Any, **values: Any) -> None:
        if leading:
            values = _by_name(type(self), leading, values)
        try:
            super().__init__(**{name: _plain(value) for name, value in values.items()})
        except ValidationError as error:
            raise InputError(_explain(type(self), error)) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, values: Any) -> Any:
        for name, field in cls.model_fields.items():
            if isinstance(values.get(name), bool) and "bool" not in str(field.annotation):
                raise ValueError(f"{name} cannot be {values[name]}")
        return values

    @classmethod
    def built_in(cls) -> bool:
        """Whether the class's file is part of this package, rather than a user's own."""
        return in_library(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some parameters changed, as `copy.replace` gives it too."""
        return type(self)(**self.settings() | changes)

    @override
    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """`replace`. Pydantic's own would skip validation, and keep tables of the old values."""
        return self.replace(**update or {})

    def settings(self) -> dict[str, Any]:
        """The parameters by name."""
        return {name: self.__dict__[name] for name in type(self).model_fields}

    def kernel_key(self) -> Hashable:
        """Equal for models that can share a kernel: they differ only in the size of floats."""
        return type(self), *map(self._key_of, self.settings().values())

    def symbolic(self, program: Program, dtype: np.dtype[Any], find: Callable[[Any], Any]) -> Self:
        """A copy for tracing, whose floats other than zero are parameters of the program.

        `find` picks each run's own model out of what `Layout.fill` is given.
        """
        copy = self.model_construct(**self.settings())
        copy.__dict__[VETTED] = {}
        for name, value in self.settings().items():
            if isinstance(value, float) and value != 0:
                parameter = program.parameter(dtype, lambda s, name=name: getattr(find(s), name))  # type: ignore[misc]
                parameter.sign = 1 if value > 0 else -1
                copy.__dict__[name] = parameter
            elif self._is_data(value):
                del copy.__dict__[name]  # or the first run's numbers would be compiled in for all
        return copy

    def _key_of(self, value: Any) -> Hashable:
        if isinstance(value, float):
            return float, (value > 0) - (value < 0)
        if self._is_data(value):
            return _shape(value)
        return value if isinstance(value, Hashable) else repr(value)

    def _is_data(self, value: Any) -> bool:
        """Built-in models read arrays of floats outside kernels only; users' may not."""
        return self.built_in() and _floats(value)

    @override
    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(
            f"{type(self).__name__} cannot set {name}: parameters are declared in the class body, "
            f"as `{name}: float = ...`, and changed with replace()"
        )

    @override
    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        return ((name, value) for name, value in self.settings().items() if value is not None)

    # Pydantic's own versions would compare and pickle cached arrays too.
    @override
    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self.settings() == other.settings()

    @override
    def __hash__(self) -> int:
        return hash((type(self), *self.settings().values()))

    @override
    def __getstate__(self) -> dict[Any, Any]:
        return super().__getstate__() | {"__dict__": self.settings()}


def compiled_once[Built](build: Callable[[], Built], key: Hashable, *models: Parameters) -> Built:
    """What `build` makes of models with this key, kept for the next call.

    Users' own classes are traced anew each time, since their code or globals may have changed.
    """
    if not all(model.built_in() for model in models):
        return build()
    place = _place_for(key)
    if not place:
        place.append(build())
    return place[0]


@functools.lru_cache(maxsize=64)
def _place_for(key: Hashable) -> list[Any]:
    return []


@functools.cache
def _import_all(package: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")


def named_subclasses[Model: Parameters](base: type[Model]) -> dict[str, type[Model]]:
    """The subclasses that set a `name`: those in the files beside `base`, and users' own.

    A user's class never takes over a built-in's name.
    """
    _import_all(".".join(base.__module__.split(".")[:2]))
    found: dict[str, type[Model]] = {}
    classes = base.__subclasses__()
    for subclass in classes:
        classes.extend(subclass.__subclasses__())
        name = vars(subclass).get("name")
        if name is not None and not (name in found and found[name].built_in()):
            found[name] = subclass
    return dict(sorted(found.items()))


def _by_name(model: type[Parameters], leading: tuple[Any, ...], values: dict[str, Any]) -> Any:
    """The arguments by name. A field may be given by position if it is `Field(kw_only=False)`."""
    names = [name for name, field in model.model_fields.items() if field.kw_only is False]
    if len(leading) > len(names):
        only = f"only {', '.join(names)} may" if names else "no parameter may"
        raise InputError(f"{model.__name__}: {only} be given without a name")
    given = dict(zip(names, leading, strict=False))
    if twice := given.keys() & values:
        raise InputError(f"{model.__name__}: {min(twice)} is given twice")
    return given | values


def _floats(value: Any) -> bool:
    return (
        isinstance(value, tuple)
        and bool(value)
        and (isinstance(value[0], float) or _floats(value[0]))
    )


def _shape(table: tuple[Any, ...]) -> tuple[int, ...]:
    return (len(table), *_shape(table[0])) if isinstance(table[0], tuple) else (len(table),)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _explain(model: type[Parameters], error: ValidationError) -> str:
    problems = error.errors(include_url=False)
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    if not problem["loc"]:
        return f"{model.__name__}: {problem['msg'].removeprefix('Value error, ')}"
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"{model.__name__}: {unknown('parameter', name, model.model_fields)}"
    if problem["type"] == "missing":
        return f"{model.__name__}: {name} is missing"
    # A parameter with several forms fails in each; the complaint that got furthest says the most.
    own = [p for p in problems if p["loc"][:1] == (name,)]
    problem = max(own, key=lambda p: (len(p["loc"]), not p["type"].endswith(("_type", "_parsing"))))
    complaint = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{model.__name__}: {name} {complaint} (got {reprlib.repr(problem['input'])})"
