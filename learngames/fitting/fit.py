"""Fit and compare models of learning on people's choices."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from learngames.errors import InputError, unknown
from learngames.fitting.comparison import Fit
from learngames.fitting.data.panel import Choices
from learngames.fitting.data.reading import Reader
from learngames.fitting.estimation import Estimate, Estimator, Procedure
from learngames.fitting.models.catalogue import Wanted, build, builders
from learngames.fitting.models.model import Model
from learngames.games.core.game import Game
from learngames.games.core.sequential import SequentialGame
from learngames.parameters import named_subclasses
from learngames.runners.simulate import Stop, count_workers
from learngames.sweeps.experiment import read_game


def fit(
    data: pd.DataFrame | str | os.PathLike[str],
    game: Game | str | os.PathLike[str] | None = None,
    *,
    models: Wanted | None = None,
    subject: str | Sequence[str] = "subject",
    round: str = "round",
    choice: str = "choice",
    payoff: str | None = None,
    opponent: str | None = None,
    role: str | None = None,
    pooled: bool = False,
    method: Literal["likelihood", "qdm"] = "likelihood",
    folds: int = 5,
    bootstrap: int = 0,
    fixed: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    workers: int | None = None,
    **more: Any,
) -> Fit:
    """Estimate each model from the subjects' own histories, and score it.

    Parameters
    ----------
    data
        A DataFrame, or a CSV, TSV or Excel file, with one row for each subject and round.
    game
        A game in which all move at once, the name of a built-in one, or a TOML file.
    models
        Names of models, or rules to score as they stand. By default, all that the data allows.
    subject, round, choice
        The names of these columns, in any letter case. Several columns may identify a subject.
    payoff, opponent, role
        Likewise for the subject's payoff, the opponent's choice and the subject's role. Each is
        used if a column has that name; "" ignores it. `role` may instead name everyone's role.
    pooled
        Give all roles the same parameters.
    method
        Maximise the likelihood, or minimise the quadratic deviation.
    folds
        Into how many parts the subjects are split for cross-validation; 0 skips it.
    bootstrap
        How many samples of subjects to draw for intervals around the parameters.
    fixed, bounds
        Values to hold, and intervals to search, by "parameter" or "model.parameter".
    workers
        Threads, by default one a core. They do not change the result.
    strategies : sequence, optional
        What the data calls the strategies, in the game's order.
    numbered_from : 0 or 1, optional
        The choices are positions among the game's strategies, counted from this number.
    role_names : sequence, optional
        What the data calls the roles, in the game's order.
    ordered : bool, default False
        With no game: the strategies have an order, so experimentation reaches only neighbours.
    decimal, sheet : str, optional
        The decimal mark, and the workbook's sheet, where the file leaves them in doubt.
    starts, confidence, seed : default 4, 0.95, 0
        Starting points of each search, the coverage of intervals, and the seed of folds and
        samples.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.Centipede(strategy_method=True)
    >>> choices = lg.simulate_choices(game, lg.ErevRoth.rps(), subjects=20, rounds=50)
    >>> fits = lg.fit(choices, game, models=["random", "rps"], pooled=True)
    >>> fits.best()
    'rps'
    >>> result = lg.simulate(game, fits.agents("rps"), periods=50)
    """
    options = more | {"subject": subject, "round": round, "choice": choice, "payoff": payoff}
    options |= {"opponent": opponent, "role": role, "pooled": pooled, "method": method}
    options |= {
        "folds": folds,
        "bootstrap": bootstrap,
        "fixed": fixed or {},
        "bounds": bounds or {},
    }
    reader, procedure = _split(options)
    wanted, threads = builders(models), count_workers(workers)
    choices = reader.read(data, None if game is None else _as_game(game))
    if procedure.bootstrap and min(len(panel.starts) for panel in choices.panels) < 2:
        raise InputError("bootstrap needs at least two subjects in each role")
    jobs = []
    for group in [choices] if procedure.pooled else map(choices.only, choices.panels):
        built, left_out = build(wanted, group, procedure.fixed, procedure.bounds)
        jobs += [(name, model, group) for name, model in built.items()]
    if models is not None and left_out:
        name, reason = next(iter(left_out.items()))
        raise InputError(f"{name} cannot be fitted: {reason}")
    return Fit(choices, _estimate_all(jobs, procedure, threads), left_out)


def _estimate_all(
    jobs: list[tuple[str, Model, Choices]], procedure: Procedure, threads: int
) -> list[Estimate]:
    def estimate(name: str, model: Model, choices: Choices) -> Estimate:
        return Estimator(model, choices, procedure, stop.heed).estimate(name)

    stop, slowest_first = Stop(), sorted(range(len(jobs)), key=lambda k: -len(jobs[k][1].ranges))
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {k: pool.submit(estimate, *jobs[k]) for k in slowest_first}
            return [futures[k].result() for k in range(len(jobs))]
        finally:
            stop.set()


def _split(options: dict[str, Any]) -> tuple[Reader, Procedure]:
    known = Reader.model_fields | Procedure.model_fields
    for name in options.keys() - known.keys():
        raise InputError(unknown("option", name, known))
    layout = {name: options.pop(name) for name in Reader.model_fields if name in options}
    return Reader(**layout), Procedure(**options)


def _as_game(game: Any) -> Game:
    """A built-in game's name stands for its strategy-method form."""
    if isinstance(game, str | os.PathLike):
        kinds, name = named_subclasses(Game), str(game).lower().replace("_", "-")
        if name in kinds:
            by_plans: dict[str, Any] = {"strategy_method": True}
            game = kinds[name](**by_plans if issubclass(kinds[name], SequentialGame) else {})
        elif Path(game).suffix or Path(game).exists():
            game = read_game(game)
        else:
            raise InputError(f"{unknown('game', game, kinds)} (or give a TOML file)")
    if not isinstance(game, Game):
        raise InputError(f"game should be a game, its name or a TOML file (got {game!r})")
    if not game.simultaneous:
        raise InputError(
            "game: one choice a round describes only games in which all move at once; use a matrix "
            "game or strategy_method=True, or give payoffs and no game"
        )
    return game
