"""Choices by simulated subjects, laid out as a laboratory would save them."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from learngames.agents.agent import Agent
from learngames.agents.rule import Rule
from learngames.analysis.quantal_response import payoff_matrices
from learngames.envs.roles import assign_roles
from learngames.errors import InputError
from learngames.games.core.game import Game
from learngames.parameters import Parameters

MAX_CHOICES = 10_000_000


class Session(Parameters):
    subjects: Annotated[int, Field(ge=2, le=100_000, multiple_of=2)]
    rounds: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]


def simulate_choices(
    game: Game, agents: Any, *, subjects: int, rounds: int, seed: int = 0
) -> pd.DataFrame:
    """Let simulated subjects play a game, in pairs that are drawn anew in every round.

    Use it to see whether an experiment of some size could tell models apart.

    Parameters
    ----------
    game
        A game of two players who move at once.
    agents
        One rule for both roles, or a mapping from each role to a rule or a policy table.
    subjects
        An even number: half of them hold each role.

    Returns
    -------
    DataFrame
        The columns subject, role, round, choice, opponent and payoff, which `fit` reads.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.Ultimatum(strategy_method=True)
    >>> simulate_choices(game, lg.ErevRoth(), subjects=10, rounds=20).shape
    (200, 6)
    """
    session, matrices = Session(subjects=subjects, rounds=rounds, seed=seed), payoff_matrices(game)
    if session.subjects * session.rounds > MAX_CHOICES:
        raise InputError(f"subjects times rounds should be at most {MAX_CHOICES:,}")
    own, other = _play(game, assign_roles(game, agents), session)
    pairs, parts = session.subjects // 2, []
    for seat, (role, opposite) in enumerate(zip(matrices, reversed(matrices), strict=True)):
        columns = {
            "subject": np.repeat(1 + seat * pairs + np.arange(pairs), session.rounds),
            "role": role,
            "round": np.tile(1 + np.arange(session.rounds), pairs),
            "choice": np.array(game.labels[role])[own[seat]],
            "opponent": np.array(game.labels[opposite])[other[seat]],
            "payoff": matrices[role][own[seat], other[seat]],
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _play(game: Game, rules: Mapping[str, Any], session: Session) -> Any:
    """Everyone's actions and those of their opponents, each by seat, subject and round."""
    pairs, matrices = session.subjects // 2, payoff_matrices(game)
    for role, rule in rules.items():
        if not isinstance(rule, Rule) or rule.feedback == "values":
            raise InputError(f"agents: {role} needs a table, or a rule that learns from payoffs")
    sides = [
        [Agent(rules[role], game.player(role), session.seed, run) for run in range(pairs)]
        for role in matrices
    ]
    generator = np.random.default_rng(session.seed)
    own, other = np.zeros((2, 2, pairs, session.rounds), int)
    for now in range(session.rounds):
        own[..., now] = [[agent.act(0) for agent in side] for side in sides]
        partners = generator.permutation(pairs)
        other[0, :, now], other[1, partners, now] = own[1, partners, now], own[0, :, now]
        for side, matrix, actions, met in zip(sides, matrices.values(), own, other, strict=True):
            for agent, action, forgone in zip(
                side, actions[:, now], matrix.T[met[:, now]], strict=True
            ):
                agent.learn(forgone[action], forgone)
    return own.reshape(2, -1), other.reshape(2, -1)
