"""Policies as heat maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from learngames.analysis.signalling.modal import message_order
from learngames.errors import InputError
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.prospects import ON_PATH
from learngames.games.core.signalling import SignallingGame
from learngames.plots.style import INK, SHADES, axes_or_new, literal, panels_or_new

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
    ax.imshow(
        table.T, cmap=SHADES, vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="none"
    )
    ax.spines[:].set_visible(True)
    _name_axes(ax, ("observation", range(table.shape[0])), ("action", range(table.shape[1])))
    return ax


def plot_language(
    game: SignallingGame, policies: Mapping[str, ArrayLike], axes: Sequence[Axes] | None = None
) -> tuple[Axes, Axes]:
    """A sender's and a receiver's policy, on two axes.

    Messages are renamed so that lower states use lower ones. Unused messages lie beyond a dashed
    line.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.CheapTalk(bias=0.15)
    >>> sender, receiver = plot_language(game, lg.partition_equilibria(game)[0].policies)
    """
    sender, receiver = (_table(game, policies, role) for role in ("sender", "receiver"))
    order = message_order(game.state_probabilities, sender)
    first, second = panels_or_new(axes, 2)
    plot_policy(sender[:, order], first)
    plot_policy(receiver[order], second)
    states = game.states if isinstance(game, CheapTalk) else range(len(sender))
    messages = "message", range(len(order))
    _name_axes(first, ("state", states), messages)
    _name_axes(second, messages, ("action", game.action_labels))
    used = np.count_nonzero(game.state_probabilities @ sender > ON_PATH)
    if used < len(order):
        first.axhline(used - 0.5, color=INK, linewidth=0.7, linestyle="--")
        second.axvline(used - 0.5, color=INK, linewidth=0.7, linestyle="--")
    if axes is None:
        first.set_title("sender")
        second.set_title("receiver")
        second.figure.colorbar(second.images[0], label="probability").ax.tick_params(labelsize=8)
    return first, second


def _table(game: SignallingGame, policies: Mapping[str, Any], role: str) -> NDArray[np.float64]:
    shape = game.roles[role].observations, game.roles[role].actions
    if (given := np.shape(policies.get(role, ()))) != shape:
        raise InputError(
            f"policies[{role!r}] should be one table of the shape {shape}, such as one run's "
            f"(got {given})"
        )
    return np.asarray(policies[role], float)


def _name_axes(ax: Axes, *names_and_values: tuple[str, Any]) -> None:
    for axis, (name, values) in zip((ax.xaxis, ax.yaxis), names_and_values, strict=True):
        ticks = range(0, len(values), -(-len(values) // MOST_TICKS))
        words = [f"{v:.2g}" if isinstance(v, float) else literal(v) for v in values]
        axis.set_ticks(ticks, [words[tick] for tick in ticks])
        axis.set_label_text(name)
