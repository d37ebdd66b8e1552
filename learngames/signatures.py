"""Options that are declared once, and that editors and `help` show wherever they are taken."""

import inspect
import textwrap
import typing
from collections.abc import Callable
from typing import Any

from pydantic import Field


def option(default: Any, description: str, **limits: Any) -> Any:
    """What a key of a TypedDict of options is annotated with."""
    return Field(default, description=description, **limits)


def spell_out_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Show each key of ``**options: Unpack[SomeTypedDict]`` as a parameter with its default.

    Each key is ``Annotated[type, option(...)]``. The descriptions end the docstring's
    Parameters section.
    """
    signature = inspect.signature(function)
    *own, options = signature.parameters.values()
    (declared,) = typing.get_args(options.annotation)
    entries = []
    for name, hint in declared.__annotations__.items():
        kind, *_, field = typing.get_args(hint)
        own.append(inspect.Parameter(name, options.KEYWORD_ONLY, default=field.default))
        entries += [name, textwrap.indent(textwrap.fill(field.description, 92), "    ")]
    function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    before, heading, after = (inspect.getdoc(function) or "").partition("\n\nExamples\n")
    function.__doc__ = "\n".join([before, *entries]) + heading + after
    return function
