"""Which rule plays Selten and Chmura's twelve games as people do?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from learngames.analysis.nash import nash_equilibria
from learngames.analysis.quantal_response import Branch
from learngames.games.selten_chmura import SeltenChmura
from learngames.plots.style import BLUE, GREY, INK, RED, legend_below, new_figure
from learngames.results.sweep import Sweep
from learngames.studies.study import Report, Study, experiment_files

type Floats = NDArray[np.float64]

PEOPLE = np.array(
    [
        [0.079, 0.217, 0.163, 0.286, 0.327, 0.445, 0.141, 0.250, 0.254, 0.366, 0.331, 0.439],
        [0.690, 0.527, 0.793, 0.736, 0.664, 0.596, 0.564, 0.587, 0.827, 0.700, 0.652, 0.604],
    ]
).T
"""By game: how often the subjects played up and left (Selten and Chmura 2008)."""

GAMES = [SeltenChmura(number=number) for number in range(1, len(PEOPLE) + 1)]
# Games k and k + 6 have the same best replies, so neither may help to predict the other.
FOLDS = np.arange(len(GAMES)) % 6
PRECISIONS = np.geomspace(0.01, 100, 201)
NUMBER, SHARES = "game.number", ["mean_p_up", "mean_p_left"]
NASH = "Nash equilibrium"
NOTES = [
    "Distance: the squared errors in P(up) and P(left), added, as a mean over the twelve games. "
    "Held out: each pair of games with the same best replies is predicted with the parameters that "
    "do best in the other ten. Its standard error is over the six pairs. In sample: with the "
    "parameters shown, which do best in all twelve. A * marks a value at the end of its grid.",
    'People: Selten and Chmura (2008), "Stationary Concepts for Experimental 2x2-Games". '
    "BestResponse is left out, since it cannot play in a population.",
]


class Model(NamedTuple):
    """Each setting of its parameters, and what it predicts: (settings, games, roles)."""

    settings: pd.DataFrame
    play: Floats

    def best(self, games: NDArray[np.bool]) -> int:
        """The setting that comes nearest to people in these games."""
        return int(distances(self.play)[:, games].mean(axis=1).argmin())

    def held_out(self) -> Floats:
        """Each game's play under the setting that is best in the games of the other folds."""
        return self.play[[self.best(fold != FOLDS) for fold in FOLDS], np.arange(len(FOLDS))]


def distances(play: Floats) -> Floats:
    return ((play - PEOPLE) ** 2).sum(axis=-1)


def report(sweeps: dict[str, Sweep]) -> Report:
    models = {rule: simulated(sweep) for rule, sweep in sweeps.items()} | benchmarks()
    ranking = pd.DataFrame([{"model": name} | _scores(model) for name, model in models.items()])
    ranking = ranking.sort_values("held out", kind="stable", ignore_index=True)
    ranking.insert(0, "rank", ranking.index + 1)
    best = next(name for name in ranking["model"] if name in sweeps)
    shown = {"people": PEOPLE, best: models[best].held_out(), NASH: models[NASH].held_out()}
    by_game = {
        f"{action} ({name})": play[:, role]
        for role, action in enumerate(("up", "left"))
        for name, play in shown.items()
    }
    return Report(
        {"two-by-two": _figure(ranking, shown, set(sweeps))},
        {
            "Distance from people's mean play": ranking.round(4),
            "Play in each game": pd.DataFrame(by_game, pd.RangeIndex(1, 13, name="game")).round(3),
        },
        NOTES,
    )


def simulated(sweep: Sweep) -> Model:
    keys = [key for key in sweep.parameters if key != NUMBER]
    means = sweep.table.groupby([*keys, NUMBER])[SHARES].mean()
    settings = means.index.to_frame(index=False)[keys].drop_duplicates()
    return Model(settings, means.to_numpy().reshape(len(settings), *PEOPLE.shape))


def benchmarks() -> dict[str, Model]:
    nash = [[own[0, 0] for own in nash_equilibria(game)[0].policies.values()] for game in GAMES]
    branches = [Branch(game) for game in GAMES]
    logs = [
        [[own[0] for own in branch.log_probabilities(precision).values()] for branch in branches]
        for precision in PRECISIONS
    ]
    return {
        NASH: Model(pd.DataFrame(index=[0]), np.array([nash])),
        "quantal response": Model(pd.DataFrame({"precision": PRECISIONS}), np.exp(logs)),
        "random play": Model(pd.DataFrame(index=[0]), np.full((1, *PEOPLE.shape), 0.5)),
    }


def _scores(model: Model) -> dict[str, float | str]:
    by_fold = pd.Series(distances(model.held_out())).groupby(FOLDS).mean()
    best, parameters = model.best(np.ones(len(GAMES), bool)), []
    for key, grid in model.settings.items():
        at_end = "*" * (grid.iloc[best] in (grid.min(), grid.max()))
        parameters.append(f"{str(key).removeprefix('agents.')}={grid.iloc[best]:.4g}{at_end}")
    return {
        "held out": by_fold.mean(),
        "standard error": by_fold.std() / np.sqrt(len(by_fold)),
        "in sample": distances(model.play[best]).mean(),
        "parameters": ", ".join(parameters),
    }


def _figure(ranking: pd.DataFrame, shown: dict[str, Floats], rules: set[str]) -> Figure:
    figure, (bars, plane) = new_figure(1, 2, figsize=(8.4, 4))
    for is_rule, rows in ranking.groupby(ranking["model"].isin(rules)):
        colour, kind = (BLUE, "learning rule") if is_rule else (GREY, "benchmark")
        errors = {"xerr": rows["standard error"], "error_kw": {"lw": 0.8}}
        bars.barh(rows["rank"], rows["held out"], color=colour, label=kind, **errors)
    bars.set_yticks(ranking["rank"], ranking["model"])
    bars.set(xlabel="distance in held-out games, with its standard error")
    bars.invert_yaxis()
    for (name, play), style in zip(shown.items(), _MARKERS, strict=True):
        plane.plot(*np.stack([PEOPLE, play]).transpose(2, 0, 1), color=style["color"], lw=0.4)
        plane.plot(*play.T, linestyle="", markersize=4, label=name, **style)
    for game, point in zip(GAMES, PEOPLE, strict=True):
        plane.annotate(str(game.number), point, (3, 3), textcoords="offset points", fontsize=7)
    plane.set(xlabel="P(up)", ylabel="P(left)")
    legend_below(figure, columns=5)
    return figure


_MARKERS = [{"color": c, "marker": m} for c, m in ((INK, "o"), (RED, "^"), (GREY, "s"))]

STUDIES = [
    Study(
        "two-by-two",
        "Every rule, Nash and quantal response beside people in Selten and Chmura's twelve games",
        tuple(f"two-by-two/{rule}.toml" for rule in experiment_files("two-by-two")),
        report,
    )
]
