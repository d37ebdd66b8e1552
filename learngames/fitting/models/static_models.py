"""The models in which nobody learns."""

import functools

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.quantal_response import Branch
from learngames.analysis.selection import limiting_equilibrium
from learngames.analysis.subgame_perfect import subgame_perfect
from learngames.errors import InputError
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.models.model import LeftOut, Model, Settings, Static
from learngames.fitting.models.ranges import TREMBLE, Range
from learngames.games.core.game import Game
from learngames.games.core.sequential import SequentialGame
from learngames.ops import log


def random(choices: Choices) -> Model:
    return Static(log_policy=lambda _, panel: log(_uniform(panel)))


def mean(choices: Choices) -> Model:
    return Static(
        log_policy=lambda _, panel: log(panel.counts / panel.lengths[:, None]),
        hindsight=sum(panel.counts[:, 1:].size for panel in choices.panels),
        note="uses each subject's own frequencies over all rounds. It sees the future, so it is a "
        "yardstick and has no cross-validated score",
    )


def equilibrium(choices: Choices) -> Model:
    game = _game(choices)
    if isinstance(game, SequentialGame):
        kind, policies = "subgame-perfect equilibrium", subgame_perfect(game).policies
    else:
        kind = "Nash equilibrium at the end of the logit branch"
        policies = limiting_equilibrium(_branch(game))

    def policy(panel: Panel) -> NDArray[np.float64]:
        return policies[str(panel.game_role)].ravel()

    def log_policy(settings: Settings, panel: Panel) -> NDArray[np.float64]:
        tremble = settings["tremble"]
        if not 0 <= tremble <= 1:
            raise InputError(f"tremble should be from 0 to 1 (got {tremble})")
        return log((1 - tremble) * policy(panel) + tremble * _uniform(panel))

    plays = "; ".join(_describe(policy(panel), panel) for panel in choices.panels)
    return Static(
        log_policy=log_policy, ranges={"tremble": TREMBLE}, note=f"is the {kind}: {plays}"
    )


def quantal_response(choices: Choices) -> Model:
    branch = _branch(_game(choices))
    top = branch.highest_precision / 100

    def log_policy(settings: Settings, panel: Panel) -> NDArray[np.float64]:
        return branch.log_probabilities(settings["precision"])[str(panel.game_role)]

    return Static(log_policy=log_policy, ranges={"precision": Range(0, top, pole=-top / 1e5)})


def _game(choices: Choices) -> Game:
    if choices.game is None:
        raise LeftOut("it needs the game")
    return choices.game


@functools.lru_cache(maxsize=1)
def _branch(game: Game) -> Branch:
    try:
        return Branch(game)
    except InputError as error:
        raise LeftOut(str(error)) from None


def _uniform(panel: Panel) -> NDArray[np.float64]:
    return np.full(panel.player.actions, 1 / panel.player.actions)


def _describe(policy: NDArray[np.float64], panel: Panel) -> str:
    shares = [f"P({panel.strategies[a]}) = {policy[a]:.3g}" for a in np.flatnonzero(policy)]
    return (f"for role {panel.role}, " if panel.role else "") + ", ".join(shares)
