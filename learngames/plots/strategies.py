"""Strategies with memory, and how they answer a deviation."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from learngames.analysis.states.chain import MarkovGame
from learngames.analysis.states.decisions import first_state
from learngames.analysis.states.long_run import long_run
from learngames.errors import InputError, unknown
from learngames.games.core.prospects import likely
from learngames.games.pricing import Pricing
from learngames.plots.labels import name_ticks
from learngames.plots.means import draw_summary
from learngames.plots.style import GREY, RED, add_legend, axes_or_new, colour_bar, legend, literal
from learngames.results.impulse_response import (
    ImpulseResponse,
    final_policies,
    player_names,
    seat_of,
)
from learngames.results.result import Result
from learngames.results.summary import summarise


def plot_impulse_response(
    response: ImpulseResponse,
    metric: Literal["action", "payoff"] = "action",
    ax: Axes | None = None,
) -> Axes:
    """Each player's mean action or payoff after a deviation, with its 95% confidence band.

    In `Pricing`, grey lines mark the firms' mean Nash and joint-profit levels.

    Examples
    --------
    >>> import learngames as lg
    >>> result = lg.simulate(lg.Pricing(n_prices=3), lg.EpsilonGreedyQ(), runs=4, periods=99)
    >>> plot_impulse_response(lg.impulse_response(result)).get_ylabel()
    'price'
    """
    if not isinstance(response, ImpulseResponse):
        raise InputError(
            f"response should be what impulse_response returns (got {type(response).__name__})"
        )
    if metric not in ("action", "payoff"):
        raise InputError(unknown("metric", metric, ["action", "payoff"]))
    game, summary = response.game, summarise(response.curves, metric, by=["player", "period"])
    players = summary.values.index.unique("player")
    names = [literal(f"{p} (deviates)" if p == response.deviator else p) for p in players]
    ax = draw_summary(summary, metric, axes_or_new(ax), names)
    if isinstance(game, Pricing):
        prices = metric == "action"
        joint = game.joint_prices if prices else game.joint_profits
        nash = game.nash_prices if prices else game.nash_profits
        ax.axhline(joint.mean(), color=GREY, linestyle="--", linewidth=1, label="joint profit")
        ax.axhline(nash.mean(), color=GREY, linestyle=":", linewidth=1, label="Nash")
    ax.set(ylabel=literal(game.action_name) if metric == "action" else metric)
    add_legend(ax)
    return ax


def plot_strategy(
    result: Result, run: int = 0, player: str | None = None, ax: Axes | None = None
) -> Axes:
    """One player's next action, as a map over its own last action and its rival's.

    Rings mark where play is in the long run. With more rivals, the map shows the states in which
    they all acted alike; with a longer memory, those in which every remembered round was alike.

    Parameters
    ----------
    result
        Runs of a game with memory.
    run
        The place of one of them.
    player
        Such as ``"firm_1"``; by default the first player.

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]], memory=1)
    >>> result = lg.simulate(dilemma, np.eye(2)[[0, 1, 0, 1]], periods=1)
    >>> plot_strategy(result).images[0].get_array().tolist()
    [[0.0, 0.0], [1.0, 1.0]]
    """
    game, policies = final_policies(result)
    seat, numbering = seat_of(game, player), game.numbering
    rivals = [other for other in range(len(game.seats)) if other != seat]
    if game.own_states > 1 or len({numbering.actions[other] for other in rivals}) != 1:
        raise InputError(
            "a map of a strategy needs a game whose state is its memory, and rivals with one "
            "number of actions; plot_policy draws any policy"
        )
    if not isinstance(run, int | np.integer) or not 0 <= run < len(result):
        raise InputError(f"run should be from 0 to {len(result) - 1} (got {run!r})")
    own, others = (
        game.action_levels(seat),
        np.mean([game.action_levels(other) for other in rivals], axis=0),
    )
    theirs, mine = np.indices((len(others), len(own)))
    profiles = mine * numbering.strides[seat] + theirs * sum(numbering.strides[k] for k in rivals)
    states = profiles * sum(numbering.profiles**age for age in range(game.memory))
    markov = MarkovGame(game)
    strategies = markov.strategies(policies, run)
    shares = long_run(markov.chain(strategies), first_state(game, result.columns["state"][run]))

    ax, name = axes_or_new(ax), game.action_name
    chosen = strategies[seat, states, : len(own)] @ own
    image = ax.imshow(chosen, vmin=own.min(), vmax=own.max(), origin="lower", aspect="auto")
    colour_bar(image, [ax], literal(f"next {name}"))
    if (usual := likely(shares)[states]).any():
        ax.plot(mine[usual], theirs[usual], "o", color=RED, fillstyle="none", label="long run")
        legend(ax, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    for axis, levels in ((ax.xaxis, own), (ax.yaxis, others)):
        name_ticks(axis, [float(f"{level:.3g}") for level in levels], 8)
    ax.set_xlabel(literal(f"last {name} of {player_names(game)[seat]}"))
    ax.set_ylabel(literal(f"last {name} of {'its rival' if len(rivals) == 1 else 'each rival'}"))
    return ax
