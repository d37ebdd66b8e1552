"""What the players of a run really earned, for outside agents that no table describes.

An agent such as tit for tat acts on a past that is no part of its observation, so the expected
payoff of its policy is not what it earns. Its recent moves tell whether it is of this kind.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.agent import Agent
from learngames.agents.outside.guest import Guest

RECENT_MATCHES = 1_000
MATCHES_REMEMBERED = 2
DECISIVE_ODDS = 1e6
_TREMBLE = 1e-3  # an estimated policy may have missed a rare action

type Moves = tuple[tuple[int, int], ...]
type Entry = tuple[Moves, float]
"""A player's (observation, action) at each of its moves in a match, and its payoff."""


class Ledger:
    """Keeps each player's latest matches. `note` takes what an environment's `on_match` gets.

    `seats` is the role in each seat, and `agents` has each role's `Agent` or `Guest` by member.
    """

    def __init__(self, seats: Sequence[str], agents: Mapping[str, Sequence[Any]]) -> None:
        self._accounts = {role: [_Account(a) for a in each] for role, each in agents.items()}
        self._by_seat = [self._accounts[role] for role in seats]

    @staticmethod
    def is_needed(agents: Mapping[str, Sequence[Any]]) -> bool:
        return any(_is_outside(agent) for each in agents.values() for agent in each)

    def note(
        self,
        members: Sequence[int],
        moves: Sequence[tuple[int, int, int]],
        payoffs: Sequence[float],
    ) -> None:
        own: list[Moves] = [()] * len(members)
        for seat, observation, action in moves:
            own[seat] += ((observation, action),)
        for seat, member in enumerate(members):
            account = self._by_seat[seat][member]
            account.entries.append((own[seat], payoffs[seat]))
            account.matches += 1

    def latest(self) -> dict[str, float]:
        """Each role's mean payoff in its members' last matches."""
        return self._by_role(lambda account: account.entries[-1][1])

    def audit(self, policies: Mapping[str, NDArray[np.float64]]) -> dict[str, float]:
        """Each role's mean payoff of late, or NaN if all outside agents kept to their `policies`.

        These have the axes (members, observations, actions). Where an agent shows none of its own
        and departed from the estimate, that is overwritten with the frequencies of its actions.
        """
        departed = False
        for role, accounts in self._accounts.items():
            for member, account in enumerate(accounts):
                if not _is_outside(account.agent):
                    continue
                policy, recent = policies[role][member], account.recent()
                if _departs(policy, recent, may_have_learnt=account.agent.shows_policy):
                    departed = True
                    if not account.agent.shows_policy:
                        policy[:] = _frequencies(policy, recent)
        if not departed:
            return dict.fromkeys(self._accounts, math.nan)
        return self._by_role(lambda account: fmean(payoff for _, payoff in account.recent()))

    def _by_role(self, payoff: Callable[[_Account], float]) -> dict[str, float]:
        return {
            role: fmean([payoff(account) for account in accounts if account.matches] or [math.nan])
            for role, accounts in self._accounts.items()
        }


class _Account:
    def __init__(self, agent: Any) -> None:
        self.agent, self.matches = agent, 0
        self.entries: deque[Entry] = deque(maxlen=RECENT_MATCHES)

    def recent(self) -> list[Entry]:
        """The later half of its matches, as far as they are kept."""
        return list(self.entries)[-((self.matches + 1) // 2) :]


def _is_outside(agent: Any) -> bool:
    return isinstance(agent, Guest) and not isinstance(agent.learner, Agent)


def _departs(policy: NDArray[np.float64], recent: list[Entry], may_have_learnt: bool) -> bool:
    prior = (1 - _TREMBLE) * policy + _TREMBLE / policy.shape[1]
    margin = _log_odds_of_memory(prior, recent) - math.log(DECISIVE_ODDS)
    return margin > 0 and not (may_have_learnt and margin <= _log_odds_of_a_change(prior, recent))


def _log_odds_of_a_change(prior: NDArray[np.float64], recent: list[Entry]) -> float:
    """How much better the moves fit one other table up to some match, and the policy after it."""
    counts: Counter[tuple[int, int]] = Counter()
    totals: Counter[int] = Counter()
    log_odds = best = 0.0
    for moves, _ in recent:
        for move in moves:
            log_odds += math.log((1 + counts[move] / prior.item(move)) / (1 + totals[move[0]]))
            counts[move] += 1
            totals[move[0]] += 1
        best = max(best, log_odds)
    return best


def _log_odds_of_memory(prior: NDArray[np.float64], recent: list[Entry]) -> float:
    """How much better than the policy a forecaster does who learns from the player's past.

    The forecaster counts actions by observation and by the last few matches, with the policy as a
    Dirichlet prior. If the moves are drawn from the policy, its odds pass x with a probability of
    at most 1/x, however few or many they are (Ville's inequality).
    """
    codes: dict[Entry, int] = {}
    numbered = [codes.setdefault(entry, len(codes)) for entry in recent]
    entries, best = list(codes), 0.0
    for depth in range(MATCHES_REMEMBERED + 1):
        counts: Counter[tuple[Any, int, int]] = Counter()
        runs = zip(*(numbered[start:] for start in range(depth + 1)), strict=False)
        for (*past, latest), count in Counter(runs).items():
            for observation, action in entries[latest][0]:
                counts[tuple(past), observation, action] += count
        totals: Counter[tuple[Any, int]] = Counter()
        log_odds = 0.0
        for (context, observation, action), count in counts.items():
            p = float(prior[observation, action])
            log_odds += math.lgamma(p + count) - math.lgamma(p) - count * math.log(p)
            totals[context, observation] += count
        best = max(best, log_odds - sum(math.lgamma(1 + total) for total in totals.values()))
    return best


def _frequencies(policy: NDArray[np.float64], recent: list[Entry]) -> NDArray[np.float64]:
    """Rows that play did not reach stay as in the policy."""
    counts = np.zeros_like(policy)
    for moves, _ in recent:
        for move in moves:
            counts[move] += 1
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1), policy)
