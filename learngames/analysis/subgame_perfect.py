"""The subgame-perfect equilibrium of a game in which each player sees the earlier moves."""

from copy import replace

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.solution import Solution, solutions
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.games.core.leaves import leaves
from learngames.games.core.sequential import SequentialGame
from learngames.games.market import Market

type Actions = dict[str, NDArray[np.int_]]
"""Each role's action at each of its observations."""


def subgame_perfect(game: Game) -> Solution:
    """Solve a game by backward induction.

    A player who is indifferent does what is best for the rest, so a responder accepts an offer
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
    if game.state_count > 1:
        raise InputError("backward induction needs a last round, so no memory and no state")
    if isinstance(game, SequentialGame):
        game = game.replace(population=None, edges=None)
    played = {
        role: np.tile(np.eye(game.roles[role].actions)[actions], (1, game.members[role], 1, 1))
        for role, actions in _solve(game).items()
    }
    (solution,) = solutions(game, played)
    return replace(solution, policies={role: policy[0, 0] for role, policy in played.items()})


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
    tree = leaves(game)
    choices, answers, payoffs = [move for move, _ in tree.choices()], tree.answers, tree.payoffs
    refusal = InputError(
        "backward induction needs players who see all earlier moves, each in a role of its own, "
        f"and no chance moves; {type(game).__name__} is not such a game"
    )
    if len(choices) < len(answers) or len(game.roles) != len(game.seats):
        raise refusal
    actions = {name: np.zeros(role.observations, int) for name, role in game.roles.items()}
    solved: set[tuple[int, int]] = set()
    ends = np.arange(answers.shape[1])  # for each subgame, the leaf at which its solution ends
    for depth, move in reversed(list(enumerate(choices))):
        node = np.cumsum(answers[depth, ends] == 0)  # leaves are in depth-first order
        others = np.delete(payoffs[:, ends], move.seat, axis=0).sum(axis=0)
        ranked = np.lexsort((-others, -payoffs[move.seat, ends], node))
        ends = ends[ranked[np.unique(node, return_index=True)[1]]]
        sees, reached, _ = np.broadcast_arrays(move.sees, move.reached, answers[depth])
        for leaf in ends[reached[ends]]:
            if (move.seat, sees[leaf]) in solved:
                raise refusal
            solved.add((move.seat, sees[leaf]))
            actions[game.seats[move.seat]][sees[leaf]] = answers[depth, leaf]
    return actions
