"""The replicator dynamic of a 2 x 2 game, with learning paths laid over it."""

import numpy as np
from matplotlib.axes import Axes

from learngames.analysis.replicator import advantages, one_match
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.plots.style import BLUE, GREY, RED, axes_or_new, legend, literal
from learngames.results.result import Result

_GRID = 25


def plot_phase_portrait(source: Game | Result, ax: Axes | None = None, *, paths: int = 5) -> Axes:
    """Draw the flow of the replicator dynamic, in the shares of each role's first action.

    Parameters
    ----------
    source
        A 2 x 2 game, or a result of one with recorded periods. A result adds its first `paths`
        runs in blue and the mean of all runs in red. A population is drawn by its mean policy.

    Examples
    --------
    >>> import learngames as lg
    >>> pennies = lg.MatrixGame([[1, 0], [0, 1]], [[0, 1], [1, 0]])
    >>> result = lg.simulate(pennies, lg.Cross(step=0.01), runs=8, periods=99, record=range(100))
    >>> len(plot_phase_portrait(result, paths=3).lines)
    4
    """
    if not isinstance(source, Game) and not (isinstance(source, Result) and source.history):
        raise InputError(
            "a phase portrait needs a game, or a result with recorded periods: pass, say, "
            "record=range(0, 1001, 10) to simulate"
        )
    game = one_match(source if isinstance(source, Game) else source.game)
    if [role.actions for role in game.roles.values()] != [2, 2] or len(game.seats) != 2:
        raise InputError("a phase portrait needs a game of two players with two actions each")
    if not isinstance(paths, int | np.integer) or paths < 0:
        raise InputError(f"paths should be a whole number of at least 0 (got {paths!r})")
    ax = axes_or_new(ax)
    _draw_flow(game, ax)
    if isinstance(source, Result):
        _draw_paths(source, paths, ax)
        legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    across, up = (literal(f"P({role} plays {game.labels[role][0]})") for role in game.roles)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up, aspect="equal")
    return ax


def _draw_flow(game: Game, ax: Axes) -> None:
    ticks = np.linspace(0, 1, _GRID)
    points = dict(zip(game.roles, np.meshgrid(ticks, ticks), strict=True))
    shares = {role: np.column_stack([p.ravel(), 1 - p.ravel()]) for role, p in points.items()}
    gains = advantages(game)(shares)
    dx, dy = (p * gains[role][:, 0].reshape(p.shape) for role, p in points.items())
    ax.streamplot(ticks, ticks, dx, dy, color=GREY, linewidth=0.4, density=0.7, arrowsize=0.6)


def _draw_paths(result: Result, count: int, ax: Axes) -> None:
    across, up = (
        history[..., 0].reshape(*history.shape[:2], -1).mean(axis=-1)
        for history in (result.history[role] for role in result.game.roles)
    )
    for run in range(min(count, len(result))):
        label = None if run else "single runs"
        ax.plot(across[run], up[run], color=BLUE, linewidth=0.6, alpha=0.7, label=label)
    mean = across.mean(axis=0), up.mean(axis=0)
    ax.plot(*mean, "o-", color=RED, markersize=4, markevery=[0], label="mean of runs")
