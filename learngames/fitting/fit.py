"""Fit and compare models of learning on people's choices."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from learngames.errors import InputError, unknown
from learngames.fitting.comparison import Fit
from learngames.fitting.data.panel import Choices
from learngames.fitting.data.reading import read_choices
from learngames.fitting.data.table import Source
from learngames.fitting.estimation import Estimate, Estimator, stages
from learngames.fitting.inference import Shared, shared_parameters
from learngames.fitting.models.catalogue import Wanted, build, wanted_models
from learngames.fitting.models.model import Model
from learngames.fitting.options import FitOptions, checked
from learngames.games.core.game import Game
from learngames.games.core.game_file import read_game
from learngames.games.core.sequential import SequentialGame
from learngames.parameters import named_subclasses
from learngames.runners.options import count_workers
from learngames.runners.simulate import Stop
from learngames.signatures import spell_out_options

type GameSource = Game | str | os.PathLike[str]


class _Job(NamedTuple):
    name: str
    model: Model
    choices: Choices


@spell_out_options
def fit(
    data: Source | Sequence[Source],
    game: GameSource | Mapping[Any, GameSource] | None = None,
    **options: Unpack[FitOptions],
) -> Fit:
    """Estimate each model from the subjects' own histories, and score it.

    Parameters
    ----------
    data
        A file of z-Tree or oTree; a CSV, TSV or Excel file, or a DataFrame, with a row for each
        choice; or a list of them, whose subjects stay apart.
    game
        A game, the name of a built-in one, or a TOML file; or one for each treatment.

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
    options = checked(options)
    wanted, threads = wanted_models(options["models"]), count_workers(options["workers"])
    if isinstance(game, Mapping):
        games = {treatment: _as_game(each, options) for treatment, each in game.items()}
        choices = read_choices(data, games, options)
    else:
        choices = read_choices(data, None if game is None else _as_game(game, options), options)
    jobs, left_out = _plan(wanted, choices, options)
    estimates = _estimate_all(jobs, options, threads)
    return Fit(choices, estimates, left_out, dict(_test_treatments(estimates, options)), options)


def _plan(
    wanted: Wanted, choices: Choices, options: FitOptions
) -> tuple[list[_Job], dict[str, str]]:
    """Each model for each role and treatment, and for each role's treatments together."""
    jobs, left_out = [], dict[str, str]()
    for roles in [choices] if options["pooled"] else choices.split("role"):
        treatments = roles.split("treatment")
        for part in [*treatments, roles] if len(treatments) > 1 else treatments:
            if options["bootstrap"] and len(part.used_clusters) < 2:
                raise InputError(
                    "bootstrap needs at least two subjects, or two clusters, in each role and "
                    "treatment"
                )
            models, reasons = build(wanted, part.panels, roles.panels, options)
            jobs += [_Job(name, model, part) for name, model in models.items()]
            left_out |= reasons
    if options["models"] is not None:
        for name, reason in left_out.items():
            raise InputError(f"{name} cannot be fitted: {reason}")
    return [job for job in jobs if job.name not in left_out], left_out


def _estimate_all(jobs: list[_Job], options: FitOptions, threads: int) -> list[Estimate]:
    def estimate(job: _Job) -> Estimate:
        return Estimator(job.model, job.choices, options, stop.heed).estimate(job.name)

    stop, slowest_first = Stop(), sorted(range(len(jobs)), key=lambda k: -len(jobs[k].model.ranges))
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {k: pool.submit(estimate, jobs[k]) for k in slowest_first}
            return [futures[k].result() for k in range(len(jobs))]
        finally:
            stop.set()


def _test_treatments(
    estimates: list[Estimate], options: FitOptions
) -> Iterator[tuple[Estimate, Shared]]:
    for shared in estimates:
        if not (shared.shared and shared.model.ranges):
            continue
        apart, names = shared.treatments_among(estimates), list(shared.model.ranges)
        # Treatments agree on a parameter that they all put on one bound, however steep its slope.
        ends = [dict(zip(each.model.ranges, each.point, strict=True)) for each in apart]
        idle = {n for n in names if {own.get(n) for own in ends} in ({0}, {1})}
        idle |= {*shared.without_effect}
        by_treatment = [stages(shared.model, each.choices, options) for each in apart]
        stage = next(k for k, (_, axes) in enumerate(by_treatment[0]) if len(axes))
        axes = np.array([a for a in by_treatment[0][stage][1] if names[a] not in idle], int)
        objectives = [own[stage][0] for own in by_treatment]
        seed = options["seed"]
        yield shared, shared_parameters(shared.choices, objectives, shared.point, axes, seed)


def _as_game(game: Any, options: FitOptions) -> Game:
    """A built-in game's name stands for its strategy-method form, unless subjects saw moves."""
    if isinstance(game, str | os.PathLike):
        kinds, name = named_subclasses(Game), str(game).lower().replace("_", "-")
        if name in kinds:
            by_plans: dict[str, Any] = {"strategy_method": not options["observation"]}
            game = kinds[name](**by_plans if issubclass(kinds[name], SequentialGame) else {})
        elif Path(game).suffix or Path(game).exists():
            game = read_game(game)
        else:
            raise InputError(f"{unknown('game', game, kinds)} (or give a TOML file)")
    if not isinstance(game, Game):
        raise InputError(f"game should be a game, its name or a TOML file (got {game!r})")
    return game
