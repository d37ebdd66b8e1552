"""The words on a figure's axes."""

import pandas as pd

from learngames.plots.style import literal

_NAMES = {
    "game.bias": "bias $b$",
    "is_nash": "share of runs in equilibrium",
    "converged": "share of runs that converged",
    "is_partitional": "share of partitional senders",
    "periods": "periods played",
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
    words = (
        "default" if pd.isna([value])[0] else f"{value:g}" if isinstance(value, float) else value
    )
    text = literal(words if len(str(words)) <= 40 else f"{str(words)[:37]}...")
    return text if key in ("", "variant", "experiment") else f"{label(key)} = {text}"
