"""Choices by simulated subjects, laid out as a laboratory would save them."""

from collections import Counter
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from learngames.errors import InputError
from learngames.fitting.data.coding import Names, sights
from learngames.fitting.data.records import MAX_SUBJECTS
from learngames.games.core.checks import check_game
from learngames.games.core.extensive_form import MAX_POLICY_ENTRIES, MAX_POPULATION
from learngames.games.core.game import Game
from learngames.parameters import Parameters
from learngames.runners.simulate import simulate

MAX_CHOICES = 10_000_000


class Experiment(Parameters):
    subjects: Annotated[int, Field(ge=1, le=MAX_SUBJECTS)]
    rounds: Annotated[int, Field(ge=1)]
    sessions: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]


def simulate_choices(
    game: Game, agents: Any, *, subjects: int, rounds: int, sessions: int = 1, seed: int = 0
) -> pd.DataFrame:
    """Let simulated subjects play a game, in matches that are drawn anew in every round.

    Use it to see whether an experiment of some size could tell models apart.

    Parameters
    ----------
    game
        Any game. Its `population` and `edges` are not used.
    agents
        One rule for every role, or a mapping from each role to a rule or a policy table.
    subjects
        How many take part in all: a multiple of the number of seats in a match.
    rounds
        How many rounds each plays.
    sessions
        Into how many sets the subjects are split, who never meet those of another. There are more
        if one would have over 1,000 matches; in a game with memory, each match is one.
    seed
        The same seed gives the same choices.

    Returns
    -------
    DataFrame
        The columns subject, role, round, choice, opponent and payoff, which `fit` reads. Unless two
        players move at once, group takes the place of opponent. Where they apply, there are also
        session and observation.

    Examples
    --------
    >>> import learngames as lg
    >>> game = lg.Ultimatum(strategy_method=True)
    >>> simulate_choices(game, lg.ErevRoth(), subjects=10, rounds=20).shape
    (200, 6)
    """
    check_game(game)
    size = Experiment(subjects=subjects, rounds=rounds, sessions=sessions, seed=seed)
    if size.subjects * size.rounds > MAX_CHOICES:
        raise InputError(f"subjects times rounds should be at most {MAX_CHOICES:,}")
    parts, first = [], 0
    for kind, (matches, runs) in enumerate(_session_sizes(game, size).items()):
        result = simulate(
            game.replace(population=matches if matches > 1 else None, edges=None),
            agents,
            runs=runs,
            seed=size.seed + (kind << 64),  # runs of both sizes are numbered from 0
            periods=size.rounds,
            log=range(1, size.rounds + 1),
        )
        parts.append(result.plays.assign(run=result.plays["run"] + first))
        first += runs
    return _as_saved(game, pd.concat(parts, ignore_index=True))


def _session_sizes(game: Game, size: Experiment) -> Counter[int]:
    """How many sessions have each number of matches."""
    matches, spare = divmod(size.subjects, len(game.seats))
    if spare or matches < size.sessions:
        raise InputError(
            f"subjects should be a multiple of {len(game.seats)}, the seats in a match, and fill a "
            f"match in each session (got {size.subjects})"
        )
    entries = sum(role.seats * role.observations * role.actions for role in game.roles.values())
    most = 1 if game.state_count > 1 else min(MAX_POPULATION, MAX_POLICY_ENTRIES // entries)
    count = max(size.sessions, -(-matches // most))
    return Counter((matches + session) // count for session in range(count))


def _as_saved(game: Game, plays: pd.DataFrame) -> pd.DataFrame:
    roles = pd.Index(list(game.roles)).get_indexer(pd.Index(plays["role"]))
    labels: Names = [game.labels[role] for role in game.roles]
    choices = _named(labels, roles, plays["action"])
    subjects = plays.groupby([plays["run"], roles, plays["member"]]).ngroup().to_numpy()
    columns: dict[str, Any] = {"session": plays["run"] + 1} if plays["run"].any() else {}
    columns |= {"subject": subjects + 1, "role": plays["role"], "round": plays["period"]}
    pairs = game.simultaneous and len(game.seats) == 2
    if not pairs:
        columns["group"] = plays["match"] + 1
    if any(role.observations > 1 for role in game.roles.values()):
        seen = [sights(game, n, labels) or range(r.observations) for n, r in game.roles.items()]
        columns["observation"] = _named(seen, roles, plays["observation"])
    columns["choice"] = choices
    if pairs:
        columns["opponent"] = choices.reshape(-1, 2)[:, ::-1].ravel()
    table = pd.DataFrame(columns | {"payoff": plays["payoff"]})
    return table.iloc[np.argsort(subjects, kind="stable")].reset_index(drop=True)


def _named(names: Names, roles: Any, positions: Any) -> Any:
    offsets = np.cumsum([0, *map(len, names)])
    return pd.Index([name for own in names for name in own]).to_numpy()[offsets[roles] + positions]
