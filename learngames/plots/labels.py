"""The words on a figure's axes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axis import Axis, XAxis

from learngames.plots.style import literal
from learngames.results.summary import varied_columns
from learngames.results.summary_table import setting_text

MOST_TICKS = 12

_NAMES = {
    "game.bias": "bias $b$",
    "is_nash": "share of runs in equilibrium",
    "converged": "share of runs that converged",
    "is_partitional": "share of partitional senders",
    "periods": "periods played",
    "nash_gap": "Nash gap",
    "n_states": "states",
    "n_messages": "messages",
    "n_actions": "actions",
}
_BY_ROLE = {"payoff_": "payoff", "gain_": "gain", "suboptimal_mass_": "suboptimal mass"}


def label(column: str) -> str:
    """A table's column or a swept key, in words."""
    name = column.removeprefix("game.").removeprefix("agents.")
    if known := _NAMES.get(column) or _NAMES.get(name):
        return known
    for prefix, measure in _BY_ROLE.items():
        if name.startswith(prefix):
            name = f"{measure} ({name.removeprefix(prefix)})"
    return literal(name.replace("_", " ").replace(".", " "))


def setting(key: str, value: object) -> str:
    """Such as "decay = 5e-06". A variant or an experiment goes by its name alone."""
    words = setting_text(float(f"{value:g}") if isinstance(value, float) else value)
    text = literal(words if len(words) <= 40 else f"{words[:37]}...")
    return text if key in ("", "variant", "experiment") else f"{label(key)} = {text}"


def pooled_over(table: pd.DataFrame, keys: Sequence[str]) -> str:
    """Words for the swept parameters that a mean by these keys pools, if there are any."""
    pooled = [label(name) for name in varied_columns(table) if name not in keys]
    return f"pooled over {', '.join(pooled)}" if pooled else ""


def name_ticks(axis: Axis, values: Sequence[Any], most: int = MOST_TICKS) -> None:
    """Name the places 0, 1, ... by these values, or evenly spaced ones among them."""
    ticks = range(0, len(values), -(-len(values) // most))
    words = [setting("", values[tick]) for tick in ticks]
    crowded = isinstance(axis, XAxis) and len(words) * max(map(len, words)) > 40
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(ticks, words, **slant if crowded else {})
