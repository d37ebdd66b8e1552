"""Policies as heat maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from learngames.analysis.signalling.modal import message_kinds, message_order
from learngames.errors import InputError
from learngames.games.core.prospects import ON_PATH
from learngames.games.core.signalling import SignallingGame
from learngames.plots.labels import name_ticks
from learngames.plots.style import INK, SHADES, axes_or_new, colour_bar, panels_or_new

MOST_TICKS = 9


def plot_policy(policy: ArrayLike, ax: Axes | None = None) -> Axes:
    """One policy table as a heat map, with observations across and actions up.

    Examples
    --------
    >>> ax = plot_policy([[0.9, 0.1], [0.2, 0.8]])
    """
    table = np.asarray(policy, float)
    if table.ndim != 2:
        raise InputError(
            f"policy should be one table (observations, actions), such as one run's (got the "
            f"shape {table.shape})"
        )
    ax = axes_or_new(ax)
    _draw(ax, table, ("observation", range(table.shape[0])), ("action", range(table.shape[1])))
    colour_bar(ax.images[-1], [ax], "probability")
    return ax


def plot_language(
    game: SignallingGame, policies: Mapping[str, ArrayLike], axes: Sequence[Axes] | None = None
) -> tuple[Axes, Axes]:
    """A sender's and a receiver's policy, on two axes.

    Where their names do not affect payoffs, messages are renamed so that lower states use lower
    ones, and unused messages lie beyond a dashed line. On axes of its own it adds a colour bar.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.CheapTalk(bias=0.15)
    >>> sender, receiver = plot_language(game, lg.partition_equilibria(game)[0].policies)
    """
    if not isinstance(game, SignallingGame):
        raise InputError(
            f"a language needs a sender-receiver game (got {type(game).__name__}); "
            "plot_policy draws any policy"
        )
    sender, receiver = (_table(game, policies, role) for role in ("sender", "receiver"))
    order, all_alike = message_order(game, sender), not message_kinds(game).any()
    first, second = panels_or_new(axes, 2)
    messages = "message", range(len(order)) if all_alike else game.labels["sender"]
    _draw(first, sender[:, order], ("state", game.state_labels), messages)
    _draw(second, receiver[order], messages, ("action", game.action_labels))
    used = np.count_nonzero(game.state_probabilities @ sender > ON_PATH)
    if all_alike and used < len(order):
        first.axhline(used - 0.5, color=INK, linewidth=0.7, linestyle="--")
        second.axvline(used - 0.5, color=INK, linewidth=0.7, linestyle="--")
    if axes is None:
        first.set_title("sender")
        second.set_title("receiver")
        colour_bar(second.images[0], [second], "probability")
    return first, second


def _table(game: SignallingGame, policies: Mapping[str, Any], role: str) -> NDArray[np.float64]:
    shape = game.roles[role].observations, game.roles[role].actions
    if (given := np.shape(policies.get(role, ()))) != shape:
        raise InputError(
            f"policies[{role!r}] should be one table of the shape {shape}, such as one run's "
            f"(got {given})"
        )
    return np.asarray(policies[role], float)


def _draw(ax: Axes, table: NDArray[np.float64], *names_and_values: tuple[str, Any]) -> None:
    ax.imshow(
        table.T, cmap=SHADES, vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="none"
    )
    ax.spines[:].set_visible(True)
    for axis, (name, values) in zip((ax.xaxis, ax.yaxis), names_and_values, strict=True):
        name_ticks(axis, [f"{v:.2g}" if isinstance(v, float) else v for v in values], MOST_TICKS)
        axis.set_label_text(name)
