"""The models in which nobody learns."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from learngames.agents.fixed import FixedPolicy
from learngames.analysis.nash import nash_equilibria
from learngames.analysis.quantal_response import Branch
from learngames.analysis.selection import limiting_equilibrium
from learngames.analysis.subgame_perfect import subgame_perfect
from learngames.errors import InputError
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.model import Basis, LeftOut, Model, Settings, Static, Vector
from learngames.fitting.models.ranges import TREMBLE, Range
from learngames.games.core.game import Game
from learngames.games.core.sequential import SequentialGame
from learngames.ops import log

_MOST_SHOWN = 12


def random(basis: Basis) -> Model:
    return _by_observation(lambda _, panel: log(_uniform(panel)))


def mean(basis: Basis) -> Model:
    def overall(_: Settings, panel: Panel) -> Vector:
        counts = np.zeros(panel.player.shape)
        np.add.at(counts, panel.tally.observations, panel.tally.counts)
        return _shares(counts + ~counts.any(axis=1, keepdims=True))

    return Static(
        log_policy=lambda _, panel: log(_shares(panel.tally.counts)),
        table=overall,
        hindsight=sum(panel.tally.counts[:, 1:].size for panel in basis.panels),
        notes=(
            "uses each subject's own frequencies over all rounds. It sees the future, so it is a "
            "yardstick and has no cross-validated score",
        ),
    )


def equilibrium(basis: Basis) -> Model:
    solved = {game: _solve(game, basis.options["equilibrium"]) for game in _games(basis)}
    tables, notes = {}, []
    for panel in basis.panels:
        assert panel.game is not None
        kind, policies = solved[panel.game]
        if panel.game_role not in policies:
            raise InputError(f"equilibrium has no policy for the role {panel.game_role}")
        rule = FixedPolicy(table=policies[str(panel.game_role)])
        rule.check(panel.player)
        tables[panel] = np.broadcast_to(rule.table, panel.player.shape)
        notes.append(f"is the {kind}{_describe(tables[panel], panel)}")

    def log_table(settings: Settings, panel: Panel) -> Vector:
        tremble = settings["tremble"]
        if not 0 <= tremble <= 1:
            raise InputError(f"tremble should be from 0 to 1 (got {tremble})")
        return log((1 - tremble) * tables[panel] + tremble * _uniform(panel))

    return _by_observation(log_table, ranges={"tremble": TREMBLE}, notes=tuple(notes))


def quantal_response(basis: Basis) -> Model:
    branches = {game: _branch(game) for game in _games(basis)}
    by_panel = {panel: branches[panel.game] for panel in basis.panels if panel.game}
    top = min(branch.highest_precision for branch in branches.values()) / 100

    def log_table(settings: Settings, panel: Panel) -> Vector:
        return by_panel[panel].log_probabilities(settings["precision"])[str(panel.game_role)][None]

    return _by_observation(log_table, ranges={"precision": Range(0, top, pole=-top / 1e5)})


def _by_observation(log_table: Callable[[Settings, Panel], Vector], **fields: Any) -> Model:
    """A model in which every subject plays by one table."""

    def log_policy(settings: Settings, panel: Panel) -> Vector:
        logs = log_table(settings, panel)
        return logs[0] if len(logs) == 1 else logs[panel.tally.observations]

    return Static(log_policy=log_policy, table=lambda *a: np.exp(log_table(*a)), **fields)


def _games(basis: Basis) -> list[Game]:
    games = list(dict.fromkeys(panel.game for panel in basis.panels if panel.game))
    if not games:
        raise LeftOut("it needs the game")
    return games


def _solve(game: Game, picked: Any) -> tuple[str, Mapping[str, Any]]:
    """The kind of equilibrium that is scored, and each role's policy in it."""
    if isinstance(picked, int):
        found = nash_equilibria(game)
        if not 0 <= picked < len(found):
            raise InputError(
                f"equilibrium should be from 0 to {len(found) - 1}, as nash_equilibria lists "
                f"{len(found)} in this game (got {picked})"
            )
        return f"Nash equilibrium number {picked}", found[picked].policies
    if picked is not None:
        if not isinstance(policies := getattr(picked, "policies", picked), Mapping):
            raise InputError("equilibrium should be a number, an equilibrium or policies by role")
        return "one given", policies
    try:
        if isinstance(game, SequentialGame) and not game.memory or not game.simultaneous:
            return "subgame-perfect equilibrium", subgame_perfect(game).policies
        limit = limiting_equilibrium(_branch(game))
    except InputError, LeftOut:
        raise LeftOut(
            "this game singles none out, so pick one with the option equilibrium"
        ) from None
    return "Nash equilibrium at the end of the logit branch", limit


@functools.lru_cache(maxsize=16)
def _branch(game: Game) -> Branch:
    try:
        return Branch(game)
    except InputError as error:
        raise LeftOut(str(error)) from None


def _uniform(panel: Panel) -> Vector:
    return np.full(panel.player.shape, 1 / panel.player.actions)


def _shares(counts: Vector) -> Vector:
    return counts / counts.sum(axis=1, keepdims=True)


def _describe(table: Vector, panel: Panel) -> str:
    shares = [
        f"P({panel.strategies[action]}{f' | {panel.sights[row]}' * (len(table) > 1)}) = "
        f"{table[row, action]:.3g}"
        for row, action in np.argwhere(table)[:_MOST_SHOWN]
    ]
    more = ", ..." * (len(np.argwhere(table)) > _MOST_SHOWN)
    return f": {f'for {panel.title}, ' if panel.title else ''}{', '.join(shares)}{more}"
