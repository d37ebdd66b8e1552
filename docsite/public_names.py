"""Fill the API reference with the public names, so that it has no list of its own.

A line ``<!-- public names in games -->`` stands for those defined under ``learngames.games``, and
``<!-- other public names -->`` for all that no such line has taken.
"""

import json
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, override

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

import learngames

_MARK = re.compile(r"<!-- (?:other public names|public names in (.+)) -->")


def public_names(module: ModuleType = learngames, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each class and function, under the name that follows ``lg.``."""
    for name in module.__all__:
        found = getattr(module, name)
        if isinstance(found, ModuleType):
            yield from public_names(found, f"{prefix}{name}.")
        elif callable(found):
            yield prefix + name, found


def path_of(found: Any) -> str:
    return f"{found.__module__}.{found.__name__}"


def _entry(name: str, path: str) -> str:
    # What all games or rules inherit is shown once, under the class that users subclass.
    options = {"heading": name, "toc_label": name, "inherited_members": name in ("Game", "Rule")}
    return f"::: {path}\n    options: {json.dumps(options)}\n"


class _PublicNames(Preprocessor):
    @override
    def run(self, lines: list[str]) -> list[str]:
        if not any(map(_MARK.fullmatch, lines)):
            return lines
        left = {name: path_of(found) for name, found in public_names()}

        def entries(mark: re.Match[str]) -> str:
            packages = tuple(f"learngames.{each}" for each in (mark[1] or "").split(", "))
            names = sorted(
                (name for name in left if left[name].startswith(packages)), key=str.lower
            )
            return "\n".join(_entry(name, left.pop(name)) for name in names)

        return _MARK.sub(entries, "\n".join(lines)).split("\n")


class PublicNames(Extension):
    @override
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_PublicNames(md), "public_names", 100)


def makeExtension(**config: Any) -> Extension:
    return PublicNames(**config)
