"""What cheap-talk learners find at each bias, drawn over what equilibrium allows."""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from numpy.typing import NDArray

from learngames.analysis.signalling.equilibria import Equilibrium, partition_equilibria
from learngames.analysis.signalling.modal import modal_policy
from learngames.errors import InputError, unknown
from learngames.games.cheap_talk import CheapTalk
from learngames.plots.labels import label
from learngames.plots.style import BLUE, INK, PALE_GREY, SHADES, add_legend, axes_or_new
from learngames.results.result import Result
from learngames.results.sweep import Sweep

type Results = Sweep | Iterable[Result]

BINS = 100
OPTIMAL = "#F4807C"  # a red that is pale enough for blue dots to show on it
MOST_EQUILIBRIA = 40
FINEST_GRID = 201
# Starts at a visible blue, so that a single run in a thousand still shows.
SHARES = ListedColormap(SHADES(np.linspace(0.2, 1, 256)))


class _Theory(NamedTuple):
    """The noiseless game's equilibria at one bias."""

    bias: float
    actions: tuple[float, ...]  # of the optimal equilibrium
    optimal: dict[str, float]
    babbling: dict[str, float]
    information: set[float]  # of each of the best few


def plot_distribution(
    results: Results, metric: str = "mutual_information", ax: Axes | None = None
) -> Axes:
    """The distribution of a metric over the runs at each bias, in shades of blue.

    The optimal equilibrium is red and babbling is dotted. Grey bands mark where full revelation
    is an equilibrium and where only babbling is. Under noise they are those of the noiseless game.

    Parameters
    ----------
    results
        A sweep of `CheapTalk` over ``game.bias`` alone, or results that differ only in the bias.

    Examples
    --------
    >>> import learngames as lg
    >>> results = [lg.simulate(lg.CheapTalk(bias=b), lg.SoftmaxQ(), runs=2) for b in (0, 0.2)]
    >>> ax = plot_distribution(results, "payoff_receiver")
    """
    game, samples = _by_bias(results, lambda result: _column(result, metric))
    ax = axes_or_new(ax)
    _draw_theory(ax, game, list(samples), metric)
    biases, values, shares = _binned(samples)
    norm = PowerNorm(0.5, vmin=0, vmax=1)
    ax.scatter(biases, values, c=shares, s=6, cmap=SHARES, norm=norm, linewidths=0, zorder=3)
    ax.plot([], [], "o", color=SHADES(0.85), markersize=3, label="runs (darker is commoner)")
    add_legend(ax)
    return ax


def plot_mean_by_bias(results: Results, metric: str, ax: Axes | None = None) -> Axes:
    """The mean of a metric at each bias, over the benchmarks of `plot_distribution`."""
    game, means = _by_bias(results, lambda result: _column(result, metric).mean())
    ax = axes_or_new(ax)
    _draw_theory(ax, game, list(means), metric)
    ax.plot(list(means), list(means.values()), ".-", color=BLUE, lw=1, ms=2.5, label="mean of runs")
    add_legend(ax)
    return ax


def plot_modal_information(results: Results, ax: Axes | None = None) -> Axes:
    """The mutual information of the modal policy at each bias, over that of every equilibrium.

    The mode is taken over the runs with ``is_nash``; a bias with none is left blank.
    """
    game, modal = _by_bias(results, modal_information, policies=True)
    ax = axes_or_new(ax)
    theory = _draw_theory(ax, game, list(modal), "mutual_information")
    name = "noiseless equilibria" if game.noise else "partitional equilibria"
    ax.plot(
        *_levels(theory), color="#B4B4B4", lw=1.6, solid_capstyle="butt", zorder=1.5, label=name
    )
    ax.plot(
        list(modal), list(modal.values()), "o", color=SHADES(0.85), ms=2.2, label="modal policy"
    )
    add_legend(ax)
    return ax


def plot_benchmarks(
    game: CheapTalk,
    biases: Iterable[float],
    metric: str = "mutual_information",
    ax: Axes | None = None,
) -> Axes:
    """The optimal and babbling equilibria over a range of biases, to draw your own results on."""
    if not isinstance(game, CheapTalk):
        raise InputError(f"the benchmarks are those of CheapTalk (got {type(game).__name__})")
    if not (biases := list(biases)):
        raise InputError("biases is empty")
    ax = axes_or_new(ax)
    _draw_theory(ax, game, biases, metric)
    add_legend(ax)
    return ax


def modal_information(result: Result) -> float:
    """That of the modal policy among the runs with ``is_nash``, or NaN if there is none."""
    if not result.columns["is_nash"].any():
        return np.nan
    return modal_policy(result, nash_only=True).mutual_information


def _by_bias[Summary](
    results: Results, summarise: Callable[[Result], Summary], policies: bool = False
) -> tuple[CheapTalk, dict[float, Summary]]:
    """One of the games, and each result's summary in order of bias."""
    if isinstance(results, Sweep):
        results = (result for _, result in results.cells(policies=policies))
    summaries: dict[float, Summary] = {}
    first = None
    for result in [results] if isinstance(results, Result) else results:
        game = result.game
        if not isinstance(game, CheapTalk) or isinstance(game.bias, tuple):
            raise InputError("results should be of CheapTalk, each with one bias for all senders")
        first = first or game
        if game.bias in summaries or game.replace(bias=0) != first.replace(bias=0):
            raise InputError("results should differ in the bias, and in nothing else")
        summaries[game.bias] = summarise(result)
    if first is None:
        raise InputError("results is empty")
    return first, {bias: summaries[bias] for bias in sorted(summaries)}


def _column(result: Result, metric: str) -> NDArray[np.float64]:
    if metric not in result.columns:
        raise InputError(unknown("metric", metric, result.columns))
    return result.columns[metric].astype(float)


def _binned(samples: dict[float, NDArray[np.float64]]) -> NDArray[np.float64]:
    """Rows of bias, mean value and share, for each bin that holds a run. Common ones come last."""
    edges = np.histogram_bin_edges(np.concatenate(list(samples.values())), BINS)
    dots = []
    for bias, values in samples.items():
        counts, sums = (np.histogram(values, edges, weights=w)[0] for w in (None, values))
        dots += [(bias, sums[i] / counts[i], counts[i] / len(values)) for i in counts.nonzero()[0]]
    return np.array(sorted(dots, key=lambda dot: dot[2])).T


def _draw_theory(ax: Axes, game: CheapTalk, biases: list[float], metric: str) -> list[_Theory]:
    theory = _theory(game.replace(noise=0, bias=0, population=None, edges=None), tuple(biases))
    grid = [at.bias for at in theory]
    band = [len(at.actions) in (game.n_states, 1) for at in theory]
    style: dict[str, Any] = {"color": PALE_GREY, "lw": 0, "transform": ax.get_xaxis_transform()}
    if any(band):
        ax.fill_between(grid, 0, 1, band, label="optimum reveals all, or nothing", **style)
    if metric in theory[0].optimal:
        noiseless = ", noiseless" if game.noise else ""
        optimal = _with_gaps(
            [(at.bias, at.optimal[metric]) for at in stretch]
            for _, stretch in itertools.groupby(theory, key=lambda at: at.actions)
        )
        name = f"optimal equilibrium{noiseless}"
        # Markers too, since an equilibrium may be optimal at a single point of the grid.
        ax.plot(*optimal, "|-", color=OPTIMAL, lw=4, ms=4, solid_capstyle="butt", label=name)
        babbling = [at.babbling[metric] for at in theory]
        ax.plot(grid, babbling, ":", color=INK, linewidth=1, label=f"babbling{noiseless}")
    ax.set(xlabel=label("game.bias"), ylabel=label(metric))
    ax.margins(x=0.015)
    return theory


@functools.lru_cache(maxsize=2)
def _theory(game: CheapTalk, biases: tuple[float, ...]) -> list[_Theory]:
    """At these biases and on a finer grid, as far as the cost of the search allows."""
    points = min(FINEST_GRID, 50_000 // game.n_states**2)
    theory = []
    for bias in np.union1d(biases, np.linspace(min(biases), max(biases), points).round(12)):
        equilibria = partition_equilibria(game.replace(bias=bias))
        best, babbling = equilibria.optimal, equilibria.babbling
        levels = {round(each.mutual_information, 9) for each in equilibria[:MOST_EQUILIBRIA]}
        theory.append(_Theory(bias, best.actions, _metrics(best), _metrics(babbling), levels))
    return theory


def _metrics(equilibrium: Equilibrium) -> dict[str, float]:
    return {f"payoff_{role}": payoff for role, payoff in equilibrium.payoffs.items()} | {
        "mutual_information": equilibrium.mutual_information,
        "residual_variance": equilibrium.residual_variance,
        "messages_without_synonyms": len(equilibrium.blocks),
    }


def _levels(theory: list[_Theory]) -> NDArray[np.float64]:
    """A line at each equilibrium's mutual information, over the biases at which it exists."""
    return _with_gaps(
        [(at.bias, level if level in at.information else np.nan) for at in theory]
        for level in sorted({level for at in theory for level in at.information})
    )


def _with_gaps(pieces: Iterable[list[Any]]) -> NDArray[np.float64]:
    """The x and y of one line that draws each list of points apart."""
    return np.array([point for piece in pieces for point in [*piece, (np.nan, np.nan)]]).T
