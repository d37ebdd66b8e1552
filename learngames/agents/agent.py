"""The policy object."""

import math
import operator
import secrets
from dataclasses import replace
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learngames.agents.rule import Rule, in_force
from learngames.agents.tracing.compiled_rule import (
    ACT,
    LEARN,
    ROLE,
    compile_rule,
    to_policy,
)
from learngames.agents.tracing.long_rows import SCALE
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
        It behaves as that player does in this run of ``simulate`` with this seed. Without a seed
        it gets a fresh one, so that no two such agents share a random stream.

    Attributes
    ----------
    rule
        The rule in force, with the defaults that depend on the player filled in.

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

    def __init__(self, rule: Rule, player: Player, seed: int | None = None, run: int = 0) -> None:
        seed = secrets.randbits(63) if seed is None else seed
        if min(seed, run) < 0:
            raise InputError(f"seed and run should be at least 0 (got {seed} and {run})")
        rule = in_force(rule, player)
        self._attach(rule, player)
        start_role(self._record, ROLE, rule, [player], seed, range(run, run + 1))

    def act(self, observation: Any) -> int:
        """Draw an action, and remember the move until `learn`."""
        row = operator.index(observation)
        if not 0 <= row < self.player.observations:
            raise self._no_row("observation", row)
        action = self._run(ACT, row, 0)
        self._moves[row] = action
        return action

    def learn(
        self, payoff: float, forgone: ArrayLike | None = None, next_observation: Any = None
    ) -> None:
        """End a round: credit the payoff to each move made since the last one, if any.

        `forgone`, each action's payoff against the others' moves, is for rules that need it.
        `next_observation`, what the agent sees in the next round, is for rules with a discount.
        """
        payoff = float(payoff)
        if not self._lowest <= payoff <= self._highest:
            self._admit(payoff)
        if self._needs_forgone:
            if np.asarray(forgone).shape != (self.player.actions,):
                raise InputError(f"{type(self.rule).__name__} needs each action's forgone payoff")
            self._record["forgone"] = forgone
        if self._looks_ahead:
            if next_observation is None:
                raise InputError(f"{type(self.rule).__name__}'s discount needs next_observation")
            if not 0 <= (row := operator.index(next_observation)) < self.player.observations:
                raise self._no_row("next_observation", row)
            self._ahead[0] = row
        self._payoff[0] = payoff
        for row, action in self._moves.items():
            self._run(LEARN, row, action)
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
        """The table that the rule keeps, such as Q-values, with each row as of its last update.

        Writing to it changes the agent, except where long rows are kept with a common factor.
        """
        if f"{ROLE} {SCALE}" not in self._compiled.layout.fields:
            return self._record[f"{ROLE} values"][0]
        scales = self.tables[SCALE]
        values = self.tables["values"] * np.where(scales == 0, 1, scales)
        values.flags.writeable = False
        return values

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """Writable views of all that it carries between rounds, by name."""
        return {
            field.removeprefix(f"{ROLE} "): self._record[field][0]
            for field in self._compiled.layout.fields
            if field.startswith(f"{ROLE} ") or field == "finished"
        }

    def current_values(self) -> NDArray[Any]:
        """A copy of the values, in which rows that were not visited have forgotten too."""
        return self._compiled.values(self._record)[0].copy()

    @property
    def rounds(self) -> int:
        """How many rounds it has learnt from."""
        return self._finished[0]

    def weights(self, upcoming: bool = False) -> NDArray[Any]:
        """The policy before it is normalised, for the last round played or the `upcoming` one."""
        return self._compiled.weights(self._record, upcoming)[0].copy()

    def _no_row(self, name: str, row: int) -> InputError:
        return InputError(f"{name} should be from 0 to {self.player.observations - 1} (got {row})")

    def _admit(self, payoff: float) -> None:
        """Let the rule refuse a payoff beyond those it was checked for."""
        if not math.isfinite(payoff):
            raise InputError(f"payoff should be a finite number (got {payoff})")
        payoffs = min(self._lowest, payoff), max(self._highest, payoff)
        self.rule.check(replace(self.player, payoffs=payoffs))
        self._lowest, self._highest = payoffs

    def _attach(self, rule: Rule, player: Player) -> None:
        self.rule, self.player = rule, player
        self._lowest, self._highest = player.payoffs
        self._compiled = compile_rule(rule, player, plays=True)
        self._record = self._compiled.learners(1, rule, player)
        self._run = self._compiled.bound_to(self._record)
        self._payoff: Any = self._record["payoff"].reshape(1).data
        self._finished = self._record["finished"].reshape(1).data
        self._needs_forgone = rule.feedback == "forgone"
        self._looks_ahead = rule.looks_ahead and rule.foresight > 0
        if self._looks_ahead:
            self._ahead = self._record["next observation"].reshape(1).data
        self._moves: dict[int, int] = {}

    @override
    def __getstate__(self) -> Any:
        tables = {name: table.copy() for name, table in self.tables.items()}
        return self.rule, self.player, tables, dict(self._moves)

    def __setstate__(self, state: Any) -> None:
        rule, player, tables, moves = state
        self._attach(rule, player)
        self._moves.update(moves)
        for name, table in self.tables.items():
            table[...] = tables[name]

    @override
    def __repr__(self) -> str:
        return f"<Agent {self.player.name}: {self.rule!r} after {self.rounds:,} rounds>"
