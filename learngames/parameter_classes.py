"""What a class of games or rules gets when it is defined: safe names, and a `help` to read."""

import annotationlib
import inspect
import re
from typing import TYPE_CHECKING, Any, override

from pydantic import BaseModel

from learngames.errors import InputError

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)

_HEADING = "Parameters\n----------\n"
_SECTION = re.compile(r"^(?=\S.*\n-{3,}$)", re.MULTILINE)
_ENTRY = re.compile(r"^(?=\S)", re.MULTILINE)


class ParameterClass(ModelMetaclass):
    """Shows every parameter, inherited ones too, with its default and meaning; hides pydantic."""

    def __init__(cls: Any, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        _make_room_for_parameters(cls)
        if cls.__doc__:
            cls.__doc__ = _with_inherited_parameters(cls)

    @property
    def __signature__(cls: Any) -> inspect.Signature:
        parameters = [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD
                if field.kw_only is False
                else inspect.Parameter.KEYWORD_ONLY,
                default=inspect.Parameter.empty
                if field.is_required()
                else field.get_default(call_default_factory=True),
            )
            for name, field in cls.model_fields.items()
        ]
        own = annotationlib.get_annotations(cls, format=annotationlib.Format.STRING)
        return inspect.Signature(sorted(parameters, key=lambda p: (p.kind, p.name not in own)))

    @__signature__.setter
    def __signature__(cls, pydantics: Any) -> None:
        """Pydantic's own would come only with the first instance."""

    @override
    def __dir__(cls) -> list[str]:
        # A finished game or rule shows what is its own; a base class shows its whole contract.
        classes = [cls] if "name" in vars(cls) else cls.__mro__
        names = {name for each in classes for name in vars(each) if not name.startswith("_")}
        return sorted(names - set(dir(BaseModel)) | {"replace", "settings"})


def _make_room_for_parameters(cls: Any) -> None:
    """A parameter must not hide what the engines ask for, nor be hidden by it."""
    for name in cls.model_fields:
        owner: Any = next((base for base in cls.__mro__[1:] if name in vars(base)), None)
        if owner is None or not hasattr(vars(owner)[name], "__get__"):
            continue
        if name not in cls._hooks and (not hasattr(owner, "built_in") or owner.built_in()):
            raise InputError(
                f"{cls.__name__}: no parameter can be called {name!r}, which {owner.__name__} "
                "has a use for; give it another name"
            )
        setattr(cls, name, _Absent())


class _Absent:
    """Covers an inherited property, so that an instance's own value is found."""

    def __get__(self, instance: Any, owner: Any) -> Any:
        raise AttributeError


def _with_inherited_parameters(cls: Any) -> str:
    entries: dict[str, str] = {}
    for each in cls.__mro__:
        for entry in _entries(vars(each).get("__doc__") or ""):
            names = [name.strip() for name in re.split(r"[:\n]", entry)[0].split(",")]
            if any(name in cls.model_fields and name not in entries for name in names):
                entries |= {name: entry for name in names if name not in entries}
    if not entries:
        return cls.__doc__
    summary, *sections = _sections(cls.__doc__)
    listed = _HEADING + "\n".join(dict.fromkeys(entries.values()))
    return "\n\n".join([summary, listed, *(s for s in sections if not s.startswith(_HEADING))])


def _sections(docstring: str) -> list[str]:
    return [section.strip() for section in _SECTION.split(inspect.cleandoc(docstring))]


def _entries(docstring: str) -> list[str]:
    listed = "".join(
        s.removeprefix(_HEADING) for s in _sections(docstring) if s.startswith(_HEADING)
    )
    return [entry.rstrip() for entry in _ENTRY.split(listed) if entry]
