"""Give Griffe, which reads only the source, the parameters that `help` shows.

Options that a TypedDict declares, and the fields that a game or a rule inherits, are in no
``def``.
"""

import inspect
from typing import Any, override

import griffe
from pydantic import BaseModel

from docsite.public_names import path_of, public_names
from learngames import table


class RunTimeSignatures(griffe.Extension):
    @override
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for _name, found in public_names():
            read = pkg.modules_collection[path_of(found)]
            if isinstance(found, type) and issubclass(found, BaseModel):
                _spell_out_fields(read, found)
                _show_tables_as_attributes(read, found)
            elif hasattr(found, "__signature__") and read.is_function:
                read.parameters = _parameters(found)
                read.docstring.value = inspect.getdoc(found)


def _spell_out_fields(read: griffe.Class, model: type[BaseModel]) -> None:
    model.model_rebuild()
    parameters = _parameters(model)
    read.set_member("__init__", griffe.Function("__init__", parameters=parameters))
    meanings = {name: field.description for name, field in model.model_fields.items()}
    for base in reversed(model.__mro__):
        for section in griffe.Docstring(vars(base).get("__doc__") or "").parse(
            "numpy", warnings=False
        ):
            if section.kind is griffe.DocstringSectionKind.parameters:
                meanings |= {each.name: each.description for each in section.value}
    listed = griffe.DocstringSectionParameters(
        [
            griffe.DocstringParameter(
                each.name, description=meanings.get(each.name) or "", value=each.default
            )
            for each in parameters
        ]
    )
    read.docstring.value = inspect.getdoc(model)
    text, *others = read.docstring.parse("numpy", warnings=False)
    others = [each for each in others if each.kind is not griffe.DocstringSectionKind.parameters]
    read.docstring.parsed = [text, *([listed] if listed.value else []), *others]


def _show_tables_as_attributes(read: griffe.Class, model: type[BaseModel]) -> None:
    for name, member in read.functions.items():
        if isinstance(vars(model).get(name), table):
            attribute = griffe.Attribute(name, lineno=member.lineno, docstring=member.docstring)
            read.set_member(name, attribute)


def _parameters(function: Any) -> griffe.Parameters:
    return griffe.Parameters(
        *(
            griffe.Parameter(
                name,
                kind=griffe.ParameterKind[_KINDS[each.kind]],
                default=None if each.default is each.empty else repr(each.default),
            )
            for name, each in inspect.signature(function).parameters.items()
        )
    )


_KINDS = {kind: kind.name.lower() for kind in type(inspect.Parameter.KEYWORD_ONLY)}
