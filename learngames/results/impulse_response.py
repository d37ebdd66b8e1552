"""How learners with memory answer a deviation."""

from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from learngames.analysis.states.chain import MarkovGame
from learngames.analysis.states.deviation import deviate
from learngames.errors import InputError, unknown
from learngames.games.core.game import Game
from learngames.games.core.prospects import Policies
from learngames.results.result import Result

MAX_ROWS = 20_000_000


@dataclass(frozen=True, eq=False)
class ImpulseResponse:
    """What `impulse_response` returns.

    Attributes
    ----------
    game, deviator
        The game, and the name of the player who deviates.
    curves
        A row for each ``run``, ``period`` and ``player``, with the expected ``action`` (the price,
        in `Pricing`) and ``payoff``. Period 0 is usual play, and the deviation is in period 1.
    table
        A row for each ``run``. ``gain`` is what the deviation adds to the deviator's discounted
        payoff, times ``1 - discount``, and ``pays`` the probability that this is above 0.
        ``length`` counts the periods from the deviation until play is in a cycle again.
    """

    game: Game
    deviator: str
    curves: pd.DataFrame
    table: pd.DataFrame

    @override
    def __repr__(self) -> str:
        return f"<ImpulseResponse: {self.deviator} deviates in {len(self.table):,} runs>"


def impulse_response(
    result: Result, periods: int = 25, *, player: str | None = None, action: int | None = None
) -> ImpulseResponse:
    """Force one player to deviate for one period, and follow everyone's actions and payoffs.

    Nobody learns: all play the reported policies. Each run's figures are exact expectations, over
    the point of its cycle at which the deviation falls, and over any chance.

    Parameters
    ----------
    result
        Runs of a game with memory or a state.
    periods
        How many to follow, with the deviation as the first.
    player
        Who deviates, such as ``"firm_1"``; by default the first player.
    action
        The number of the action that it takes; by default its best reply for that one period.

    Examples
    --------
    >>> import learngames as lg
    >>> dilemma = lg.MatrixGame([[3, 0], [5, 1]], [[3, 5], [0, 1]], memory=1)
    >>> win_stay_lose_shift = np.eye(2)[[0, 1, 1, 0]]
    >>> result = lg.simulate(dilemma, win_stay_lose_shift, periods=10)
    >>> curves = lg.impulse_response(result, periods=3).curves
    >>> curves[curves.player == "row_0"].payoff.tolist()
    [3.0, 5.0, 1.0, 3.0]
    """
    game, policies = final_policies(result)
    names, seat = player_names(game), seat_of(game, player)
    role = game.seats[seat]
    if not isinstance(periods, int | np.integer) or periods < 1:
        raise InputError(f"periods should be a whole number above 0 (got {periods!r})")
    if len(result) * periods * len(names) > MAX_ROWS:
        raise InputError(f"periods: the curves would have more than {MAX_ROWS:,} rows")
    count = game.roles[role].actions
    if action is not None and not (isinstance(action, int | np.integer) and 0 <= action < count):
        raise InputError(f"action should be a number from 0 to {count - 1} (got {action!r})")
    markov, discount = MarkovGame(game), getattr(result.agents[role], "foresight", 0.0)
    by_run = [
        deviate(markov, markov.strategies(policies, run), state, seat, action, discount, periods)
        for run, state in enumerate(result.columns["state"])
    ]
    actions, payoffs, gain, pays, length = map(np.array, zip(*by_run, strict=True))
    runs = result.columns["run"]
    keys = pd.MultiIndex.from_product(
        [runs, range(periods + 1), names], names=["run", "period", "player"]
    )
    return ImpulseResponse(
        game,
        names[seat],
        keys.to_frame(index=False).assign(action=actions.ravel(), payoff=payoffs.ravel()),
        pd.DataFrame({"run": runs, "gain": gain, "pays": pays, "length": length}),
    )


def final_policies(result: Result) -> tuple[Game, Policies]:
    """Of a result with a state, with an axis of members for every role."""
    if not isinstance(result, Result):
        raise InputError(
            "result should be what simulate returns, or a cell of a sweep "
            f"(got {type(result).__name__})"
        )
    game = result.game
    if not isinstance(game, Game) or not result.policies:
        raise InputError("result needs its policies, and the class of its game")
    if game.state_count == 1:
        raise InputError("result: nobody reacts to the past in a game without memory or a state")
    return game, {
        role: policy.reshape(len(result), -1, *policy.shape[-2:])
        for role, policy in result.policies.items()
    }


def player_names(game: Game) -> list[str]:
    return [f"{role}_{member}" for role, member in zip(game.seats, game.seated, strict=True)]


def seat_of(game: Game, player: str | None) -> int:
    """By default the first."""
    names = player_names(game)
    if player is not None and player not in names:
        raise InputError(unknown("player", player, names))
    return 0 if player is None else names.index(player)
