"""The subgame-perfect equilibrium of a game in which each player sees the earlier moves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice
from learngames.games.core.sequential import SequentialGame
from learngames.games.market import Market

Actions = dict[str, NDArray[np.int_]]
"""Each role's action at each of its observations."""


@dataclass(frozen=True, eq=False)
class SubgamePerfect:
    """An equilibrium in pure strategies.

    Attributes
    ----------
    outcome
        The game's measures, named as in a result table.
    payoffs
        Each role's expected payoff.
    policies
        Each role's table (observations, actions), which `simulate` accepts in place of a rule.
    """

    outcome: dict[str, float]
    payoffs: dict[str, float]
    policies: dict[str, NDArray[np.float64]]


def subgame_perfect(game: Game) -> SubgamePerfect:
    """Solve a game by backward induction.

    A player who is indifferent does what is best for the other, so a responder accepts an offer
    of nothing. In the market, where bids are simultaneous, all buyers bid the top price. By the
    strategy method, each player takes the plan that agrees with its moves.

    Examples
    --------
    >>> import learngames as lg
    >>> lg.subgame_perfect(lg.BestShot()).payoffs
    {'first': 3.7, 'second': 0.42}
    >>> lg.subgame_perfect(lg.Ultimatum(strategy_method=True)).outcome["demand"]
    9.0
    """
    if not isinstance(game, Game):
        raise InputError(f"game should be a game such as Ultimatum() (got {game!r})")
    if isinstance(game, SequentialGame):
        game = game.replace(population=None, edges=None)
    policies = {
        role: np.eye(game.roles[role].actions)[actions] for role, actions in _solve(game).items()
    }
    played = {role: np.tile(p, (1, game.members[role], 1, 1)) for role, p in policies.items()}
    return SubgamePerfect(
        {name: float(column[0]) for name, column in game.measures(played).items()},
        {role: float(own.payoff.mean()) for role, own in game.prospects(played).items()},
        policies,
    )


def _solve(game: Game) -> Actions:
    if isinstance(game, SequentialGame) and game.strategy_method:
        actions = _solve(game.replace(strategy_method=False))
        for role, plans in game.plans.items():
            actions[role] = np.flatnonzero((plans == actions[role]).all(axis=1))
        return actions
    if isinstance(game, Market):
        prices = len(game.prices)
        return {"buyer": np.array([prices - 1]), "seller": np.ones(prices, int)}
    return _induce_backwards(game)


def _induce_backwards(game: Game) -> Actions:
    choices = [move for move in game.tree.leaves.moves if isinstance(move, Choice)]
    _, answers, _, payoffs = game.tree.leaves
    refusal = InputError(
        f"backward induction needs two players who see all earlier moves, and no chance moves; "
        f"{type(game).__name__} is not such a game"
    )
    if len(choices) < len(answers) or len(game.roles) != 2 or len(game.seats) != 2:
        raise refusal
    actions = {name: np.zeros(role.observations, int) for name, role in game.roles.items()}
    solved: set[tuple[int, int]] = set()
    leaves = np.arange(answers.shape[1])  # for each subgame, the leaf at which its solution ends
    for depth, move in reversed(list(enumerate(choices))):
        node = np.cumsum(answers[depth, leaves] == 0)  # leaves are in depth-first order
        ranked = np.lexsort((-payoffs[1 - move.seat, leaves], -payoffs[move.seat, leaves], node))
        leaves = leaves[ranked[np.unique(node, return_index=True)[1]]]
        sees, reached, _ = np.broadcast_arrays(move.sees, move.reached, answers[depth])
        for leaf in leaves[reached[leaves]]:
            if (move.seat, sees[leaf]) in solved:
                raise refusal
            solved.add((move.seat, sees[leaf]))
            actions[game.seats[move.seat]][sees[leaf]] = answers[depth, leaf]
    return actions
