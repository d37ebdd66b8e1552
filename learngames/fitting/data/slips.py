"""Cells in the column of choices that are no strategies: choices not made, and typing slips."""

import math
import re
import reprlib
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from learngames.fitting.data.column import Column, as_number, as_text, key

EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."}
_DOUBTFUL = {"-", "?"}
_RARE, _RARE_SHARE, _COMMONER = 3, 0.01, 5
_LIKE_DIGITS = str.maketrans("oli", "011")


def blanked(column: Column, missing: Iterable[Any], names: Iterable[Any]) -> Column:
    """With marks such as NA made empty, unless they are among the strategies' `names`."""
    marks, known = ({key(as_text(each)) for each in given} for given in (missing, names))
    empty = marks | (EMPTY - known)
    column.refuse(
        column.where(lambda text: text in _DOUBTFUL - marks - known),
        "may stand for a choice not made: list it in the option missing, or else in strategies",
    )
    return column.renamed(lambda text: "" if key(text) in empty else text)


def refuse_near_misses(choice: Column) -> list[str]:
    """Refuse a rare choice that looks like a common one, and point out others that occur once."""
    counts = dict(zip(choice.texts, np.bincount(choice.codes).tolist(), strict=True))
    for rare, count in counts.items():
        if count > max(_RARE, _RARE_SHARE * len(choice.codes)) or not math.isnan(as_number(rare)):
            continue
        for common, uses in counts.items():
            if uses >= _COMMONER * count and _alike(key(rare), key(common)):
                choice.refuse(
                    choice.where(rare.__eq__),
                    f"looks like a slip for {common!r}; correct it or, if it is a strategy, list "
                    "them all in the option strategies",
                )
    once = [text for text, count in counts.items() if count == 1]
    note = f"Chosen only once, and counted as strategies: {reprlib.repr(once)}. Are they slips?"
    return [note] if once else []


def _alike(rare: str, common: str) -> bool:
    bare = re.sub(r"^\W+|\W+$", "", rare)
    if not math.isnan(as_number(common)):
        return bool(re.search(r"\d", rare)) and bare.translate(_LIKE_DIGITS) == common
    if re.findall(r"\d+", rare) != re.findall(r"\d+", common):
        return False  # "option 1" and "option 2"
    shuffled = len(set(common)) > 2 and sorted(rare) == sorted(common)
    padded = bare in (common, common + common[-1])
    return shuffled or padded or SequenceMatcher(None, rare, common).ratio() > 0.75
