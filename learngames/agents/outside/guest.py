"""Learners from outside the library: how each run gets its own, and how a policy is read."""

import copy
import random
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.agent import Agent
from learngames.agents.outside.policy_table import has_parameter, one_policy_table
from learngames.agents.outside.protocol import Learner, legal_action
from learngames.errors import InputError
from learngames.player import Player

ESTIMATE_COPIES = 20
ESTIMATE_ACTIONS_A_COPY = 50


def is_learner(candidate: Any) -> bool:
    return isinstance(candidate, Learner) and not isinstance(candidate, type)


def _looks_ahead(learner: Any) -> bool:
    return has_parameter(learner.learn, "next_observation")


@dataclass(eq=False)
class Outside:
    """A role played by a user's learners.

    Attributes
    ----------
    source
        A factory ``make(player, rng)``, or a learner, which is copied unless it plays `in_place`.
    learners
        Those that have played, in the order of runs and then of members.
    """

    source: Any
    in_place: bool = False
    learners: list[Any] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return getattr(self.source, "__name__", type(self.source).__name__)

    @property
    def foresight(self) -> float:
        """The discount at which its learners are scored: 0 unless they look ahead and show one."""
        learner = self.learners[-1]
        if isinstance(learner, Agent):
            return learner.rule.foresight
        return float(getattr(learner, "discount", 0.0)) if _looks_ahead(learner) else 0.0

    def guest(self, player: Player, seed: int, run: int) -> Guest:
        """A learner for this player, whose random numbers depend on the seed, run and player."""
        rng = np.random.default_rng(
            np.random.SeedSequence(seed, spawn_key=(run, *player.name.encode()))
        )
        if is_learner(self.source):
            learner = self.source if self.in_place else independent_copy(self.source, rng)
        elif not is_learner(learner := self.source(player, rng)):
            raise InputError(
                f"{self.name}(player, rng) should give an object with the methods act(observation) "
                f"and learn(payoff) (got {reprlib.repr(learner)})"
            )
        self.learners.append(learner)
        return Guest(learner, player, rng.spawn(1)[0])


class Guest:
    """Gives an outside learner the interface of an `Agent`."""

    def __init__(self, learner: Any, player: Player, rng: np.random.Generator) -> None:
        self.learner, self.player = learner, player
        self.awaits_payoff = False
        self._estimate_seed = rng.integers(2**63)
        self._is_ours = isinstance(learner, Agent)
        self._looks_ahead = _looks_ahead(learner)
        self.feedback = getattr(learner.rule if self._is_ours else learner, "feedback", None)
        if self.feedback == "values":
            raise InputError(f"give {player.name} the rule itself, not an Agent that follows it")
        if self._is_ours and learner.player.shape != player.shape:
            raise InputError(
                f"{player.name} has a policy of shape {player.shape}, but its Agent was made for "
                f"{learner.player.name}, with {learner.player.shape}"
            )

    def act(self, observation: Any) -> Any:
        self.awaits_payoff = True
        return self.learner.act(int(observation))

    def learn(self, payoff: float, forgone: Any = None, next_observation: Any = None) -> None:
        # Told of a round that it sat out, a simple learner would credit its previous move.
        if not (self.awaits_payoff or self._is_ours):
            return
        self.awaits_payoff = False
        feedback = (payoff,) if forgone is None else (payoff, forgone)
        if self._looks_ahead:
            following = None if next_observation is None else int(next_observation)
            self.learner.learn(*feedback, next_observation=following)
        else:
            self.learner.learn(*feedback)

    @property
    def shows_policy(self) -> bool:
        return getattr(self.learner, "policy", None) is not None

    @property
    def policy(self) -> NDArray[np.float64]:
        shown = getattr(self.learner, "policy", None)
        if shown is None:
            return self._estimate()
        return one_policy_table(shown, self.player.shape, self.player.name)

    def weights(self, upcoming: bool = False) -> NDArray[Any]:
        return self.learner.weights(upcoming) if self._is_ours else self.policy

    def check_policy(self, needed_each_round: bool) -> None:
        """Refuse now what would fail only once the run is over."""
        if self.shows_policy:
            self.weights()
        elif needed_each_round:
            raise InputError(
                f"the other player replies to {self.player.name}'s policy, so "
                f"{type(self.learner).__name__} needs a `policy` attribute"
            )
        else:
            independent_copy(self.learner, np.random.default_rng(0))

    def _estimate(self) -> NDArray[np.float64]:
        """Action frequencies. Each copy acts only briefly, since acting may itself change it."""
        rng, counts = np.random.default_rng(self._estimate_seed), np.zeros(self.player.shape)
        with _global_streams_kept():
            for observation, row in enumerate(counts):
                for _ in range(ESTIMATE_COPIES):
                    duplicate = independent_copy(self.learner, rng)
                    for _ in range(ESTIMATE_ACTIONS_A_COPY):
                        row[
                            legal_action(duplicate.act(observation), self.player.name, len(row))
                        ] += 1
        return counts / counts.sum(axis=1, keepdims=True)


def independent_copy(learner: Any, rng: np.random.Generator) -> Any:
    """A deep copy, in which each random generator has a new seed from `rng`."""
    parts: dict[int, Any] = {}
    try:
        duplicate = copy.deepcopy(learner, parts)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise InputError(
            f"{type(learner).__name__} cannot be copied ({error}): give it a `policy` attribute, "
            "and pass a factory make(player, rng) in place of the object"
        ) from error
    for part in parts.values():
        if isinstance(part, np.random.BitGenerator):
            part.state = type(part)(rng.integers(2**63)).state
        elif isinstance(part, random.Random):
            part.seed(int(rng.integers(2**63)))
        elif isinstance(part, Agent):
            part.reseed(int(rng.integers(2**63)))
    return duplicate


@contextmanager
def _global_streams_kept() -> Iterator[None]:
    """So that recording a learner that draws from a global generator does not change its run."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
