"""Turn TeX into MathML while the site is built, so that a page needs no script and no network."""

import html
import re
from typing import Any, override

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.postprocessors import Postprocessor

# As pymdownx.arithmatex leaves an equation.
_EQUATION = re.compile(r'(?<=class="arithmatex">)\\([(\[])(.*?)\\[)\]](?=</)', re.DOTALL)


def to_mathml(tex: str, block: bool) -> str:
    # latex2mathml knows neither `aligned`, nor that text escapes its underscores.
    known = tex.replace("{aligned}", "{align*}")
    mathml = convert(known, display="block" if block else "inline").replace("\\_", "_")
    if unknown := re.search(r">(\\[A-Za-z]+|&)<", mathml):
        raise ValueError(f"latex2mathml does not know {unknown[1]}, in {tex}")
    return mathml


class _Equations(Postprocessor):
    @override
    def run(self, text: str) -> str:
        return _EQUATION.sub(
            lambda found: to_mathml(html.unescape(found[2]), found[1] == "["), text
        )


class Equations(Extension):
    @override
    def extendMarkdown(self, md: Markdown) -> None:
        md.postprocessors.register(_Equations(md), "equations", 0)


def makeExtension(**config: Any) -> Extension:
    return Equations(**config)
