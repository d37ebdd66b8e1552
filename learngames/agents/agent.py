"""The policy object."""

import math
import operator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.compiled_rule import (
    ACT,
    LEARN,
    ROLE,
    CompiledRule,
    compile_rule,
    to_policy,
)
from learngames.agents.tracing.traced_role import start_role
from learngames.errors import InputError
from learngames.player import Player
from learngames.simd.streams import first_states


class Agent:
    """A learner that follows a rule. It knows nothing of the environment or of other agents.

    It can be copied and pickled, random stream included.

    Parameters
    ----------
    rule
        How it learns.
    player
        Its place in a game, such as ``game.player("sender")``.
    seed, run
        It behaves as that player does in this run of ``simulate`` with this seed.

    Examples
    --------
    >>> import learngames as lg
    >>> sender = lg.Agent(lg.SoftmaxQ(), lg.CheapTalk().player("sender"), seed=0)
    >>> message = sender.act(3)
    >>> sender.learn(-0.04)
    >>> sender.policy.shape
    (6, 6)
    """

    _lowest: float
    _highest: float

    def __init__(self, rule: Rule, player: Player, seed: int = 0, run: int = 0) -> None:
        if min(seed, run) < 0:
            raise InputError(f"seed and run should be at least 0 (got {seed} and {run})")
        rule.check(player)
        self._attach(rule, player, compile_rule(rule, player))
        start_role(self._record, ROLE, rule, [player], seed, range(run, run + 1))

    def act(self, observation: Any) -> int:
        """Draw an action, and remember the move until `learn`."""
        row = operator.index(observation)
        if not 0 <= row < self.player.observations:
            raise InputError(
                f"observation should be from 0 to {self.player.observations - 1} (got {row})"
            )
        action = self._run(self._work, ACT, row)
        self._moves[row] = action
        return action

    def learn(self, payoff: float, forgone: ArrayLike | None = None) -> None:
        """End a round: credit the payoff to each move made since the last one, if any.

        `forgone`, each action's payoff against the others' moves, is for rules that need it.
        """
        payoff = float(payoff)
        if not self._lowest <= payoff <= self._highest:
            self._admit(payoff)
        if self._needs_forgone:
            if np.asarray(forgone).shape != (self.player.actions,):
                raise InputError(f"{type(self.rule).__name__} needs each action's forgone payoff")
            self._record["forgone"] = forgone
        for row, action in self._moves.items():
            self._run(self._work, LEARN, row, action, payoff)
        self._moves.clear()
        self._finished[0] += 1

    def abandon(self) -> None:
        """Forget the moves of a round that will not be finished."""
        self._moves.clear()

    def reseed(self, seed: int, run: int = 0, name: str | None = None) -> None:
        """Restart the random stream, as that of the named player (by default its own) in a run."""
        states = first_states(seed, range(run, run + 1), name or self.player.name)
        self._record[f"{ROLE} streams"][:, 0] = states

    @property
    def policy(self) -> NDArray[np.float64]:
        """Probabilities by observation and action, at the temperature of the last round played."""
        return to_policy(self.weights(), self.rule)

    @property
    def values(self) -> NDArray[Any]:
        """The table that the rule keeps, such as Q-values, with each row as of its last update."""
        return self._record[f"{ROLE} values"][0]

    @property
    def rounds(self) -> int:
        """How many rounds it has learnt from."""
        return self._finished[0]

    def weights(self, upcoming: bool = False) -> NDArray[Any]:
        """The policy before it is normalised, for the last round played or the `upcoming` one."""
        return self._solo.weights(self._record, upcoming)[0].copy()

    def _admit(self, payoff: float) -> None:
        """Let the rule refuse a payoff beyond those it was checked for."""
        if not math.isfinite(payoff):
            raise InputError(f"payoff should be a finite number (got {payoff})")
        payoffs = min(self._lowest, payoff), max(self._highest, payoff)
        self.rule.check(replace(self.player, payoffs=payoffs))
        self._lowest, self._highest = payoffs

    def _attach(self, rule: Rule, player: Player, solo: CompiledRule) -> None:
        self.rule, self.player = rule, player
        self._lowest, self._highest = player.payoffs
        self._solo, self._run = solo, solo.executable.run
        self._record = solo.learners(1, rule, player)
        self._work = self._record.view(np.uint32)
        self._finished = self._record["finished"].reshape(1).data
        self._needs_forgone = rule.feedback == "forgone"
        self._moves: dict[int, int] = {}

    def __getstate__(self) -> Any:
        fields = {name: self._record[name].copy() for name in self._solo.layout.fields}
        return self.rule, self.player, fields, dict(self._moves)

    def __setstate__(self, state: Any) -> None:
        rule, player, fields, moves = state
        self._attach(rule, player, compile_rule(rule, player))
        self._moves.update(moves)
        for name, value in fields.items():
            self._record[name] = value

    def __repr__(self) -> str:
        return f"<Agent {self.player.name}: {self.rule!r} after {self.rounds:,} rounds>"
