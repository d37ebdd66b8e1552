"""Random formulas, each as a user would write it and as plain Python that says what it means.

They are the same in every run. To search afresh, and for longer, set
the environment variable LEARNGAMES_SEARCH to a factor such as 100.
"""

import math
import os
from typing import NamedTuple

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from learngames import ops
from learngames.parameters import Parameters

NAMES = {name: getattr(ops, name) for name in ops.__all__} | {"math": math}
PYTHONS_ERRORS = (ZeroDivisionError, IndexError, ValueError, OverflowError)


def examples(count):
    factor = int(os.environ.get("LEARNGAMES_SEARCH", 1))
    return settings(
        max_examples=count * factor,
        derandomize=factor == 1,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


class WithParameters(Parameters):
    flag: bool = True
    off: bool = False
    count: int = 2
    zero: float = 0.0
    rate: float = -0.75
    cube: float = 3.0


PARAMETERS = WithParameters().settings()


class Formula(NamedTuple):
    written: str
    meant: str


def same(*texts):
    return [Formula(text, text) for text in texts]


# The kinds of the operands, what is written, and what is meant if that reads differently.
# Operand 0 always varies; the others may be constants or parameters.
OPERATIONS = {
    "bool": [
        *[
            (kinds, f"{{0}} {sign} {{1}}")
            for sign in ("<", "<=", "==", "!=")
            for kinds in ("ii", "ff")
        ],
        ("ii", "{1} < {0}"),
        ("ff", "{1} <= {0}"),
        ("b", "~{0}", "not {0}"),
        ("bb", "{0} & {1}", "{0} and {1}"),
        ("bb", "{0} | {1}", "{0} or {1}"),
        ("bb", "{1} ^ {0}"),
        ("bbb", "where({0}, {1}, {2})", "{1} if {0} else {2}"),
    ],
    "int": [
        *[("ii", f"{{0}} {sign} {{1}}") for sign in "+-*"],
        *[("ii", f"{{1}} {sign} {{0}}") for sign in "-*"],
        *[("ii", f"(0 + {{0}}) {sign} {{1}}") for sign in "&|^"],
        *[
            ("i", f"{{0}} {rest}")
            for rest in ("// 2", "// -3", "% 3", "% -2", "** 2", "** 3", ">> 1")
        ],
        *[
            (
                "ii",
                f"where({{0}} != 0, {{1}} {sign} {{0}}, 7)",
                f"{{1}} {sign} {{0}} if {{0}} else 7",
            )
            for sign in ("//", "%")
        ],
        ("ii", "{0} // {1}"),
        ("i", "-{0}"),
        ("i", "~(1 * {0})"),
        ("i", "abs({0})"),
        ("bb", "{0} + {1}"),
        ("bi", "{0} * {1}"),
        ("ii", "1 * maximum({0}, {1})", "max({0}, {1})"),
        ("ii", "1 * minimum({1}, {0})", "min({0}, {1})"),
        *[
            (
                "ii",
                f"1 * where({{0}} {sign} {{1}}, {x}, {y})",
                f"{x} if {{0}} {sign} {{1}} else {y}",
            )
            for sign in ("<", "<=", ">", ">=")
            for x, y in (("{0}", -1), (-1, "{0}"))
        ],
        ("iii", "1 * where({0}, {1}, {2})", "{1} if {0} else {2}"),
    ],
    "float": [
        *[("ff", f"{{0}} {sign} {{1}}") for sign in "+-*"],
        *[("f", f"{{0}} {rest}") for rest in ("/ 3", "// 0.75", "% 1.25", "% -0.5", "// 1", "* 0")],
        *[
            (
                "ff",
                f"where({{0}} != 0, {{1}} {sign} {{0}}, 0.5)",
                f"{{1}} {sign} {{0}} if {{0}} else 0.5",
            )
            for sign in ("/", "//", "%")
        ],
        ("i", "{0} / 4", "float({0}) / 4"),
        ("if", "{0} * {1}"),
        ("bf", "{0} * {1}"),
        ("ff", "{0} / {1}"),
        ("f", "-{0}"),
        ("f", "abs({0})"),
        ("f", "{0} ** 2.0", "{0} * {0}"),
        ("f", "sqrt(abs({0}))", "math.sqrt(abs({0}))"),
        ("f", "1.0 * math.floor({0})"),
        ("f", "1.0 * round({0})"),
        ("ff", "maximum({0}, {1})", "max({0}, {1})"),
        ("ff", "minimum({0}, {1})", "min({0}, {1})"),
        ("bff", "where({0}, {1}, {2})", "{1} if {0} else {2}"),
    ],
}
# These are right to a few digits from the last, so nothing that jumps is computed from them.
SMOOTH = [
    ("f", "exp(minimum({0}, 3))", "math.exp(min({0}, 3))"),
    ("f", "where({0} > 0, log({0}), 0)", "math.log({0}) if {0} > 0 else 0"),
    ("f", "abs({0}) ** 0.3"),
    ("i", "0.9 ** ({0} % 7 - 2)"),
    ("f", "({0} % 5 - 2) ** self.cube"),
]
CONSTANTS = {
    "bool": [
        *same("True", "False", "self.flag", "self.off", "(self.zero == 0)", "(self.rate != 0)"),
        Formula("(~self.flag)", "(not self.flag)"),
        Formula("(~(self.rate > 0))", "(not self.rate > 0)"),
    ],
    "int": same("0", "1", "(-1)", "2", "(-5)", "self.count", "2_000_000_000", "self.flag"),
    "float": same("0.0", "1.0", "0.1", "(-2.5)", "1e6", "self.zero", "self.rate"),
}
_KINDS = {"b": "bool", "i": "int", "f": "float"}


def reals(variables, operations=OPERATIONS):
    """Formulas of any kind, or a smooth function of one."""
    kinds = st.sampled_from(["float", "int", "bool"])
    exact = kinds.flatmap(lambda kind: formulas(kind, variables, operations))
    smooth = st.sampled_from(SMOOTH).flatmap(lambda each: _applied(each, variables, operations, 2))
    return exact | smooth


@st.composite
def formulas(draw, kind, variables, operations, depth=3):
    """Formulas of a kind that depend on one of the `variables`, which are listed by kind."""
    if depth <= 0 or not draw(st.integers(0, 4)):
        return draw(st.sampled_from(variables[kind]))
    return draw(_applied(draw(st.sampled_from(operations[kind])), variables, operations, depth - 1))


@st.composite
def _applied(draw, operation, variables, operations, depth):
    operands = [
        draw(st.sampled_from(CONSTANTS[_KINDS[code]]))
        if position and draw(st.booleans())
        else draw(formulas(_KINDS[code], variables, operations, depth))
        for position, code in enumerate(operation[0])
    ]
    written, meant = zip(*operands, strict=True)
    return Formula(f"({operation[1].format(*written)})", f"({operation[-1].format(*meant)})")
