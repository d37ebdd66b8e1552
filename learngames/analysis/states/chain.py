"""The Markov chain that policies make of a game with a state."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game
from learngames.games.core.leaves import Unscorable
from learngames.games.core.prospects import Policies
from learngames.games.core.transitions import Transitions
from learngames.simd.compiler import jit

NEVER = 1e-12
"""An action less likely than this is not played in any run, so it does not decide the long run."""
MAX_TRANSITIONS = 100_000_000

type Strategies = NDArray[np.float64]
"""One run's probabilities by (seat, state, action), with zeros after a seat's last action."""


class Chain(NamedTuple):
    """State ``s`` leads to the `successors` from ``starts[s]`` up to ``starts[s + 1]``."""

    starts: NDArray[np.int_]
    successors: NDArray[np.int32]
    chances: NDArray[np.float64]
    payoffs: NDArray[np.float64]  # (states, seats)

    @property
    def size(self) -> int:
        return len(self.payoffs)

    @property
    def deterministic(self) -> bool:
        return len(self.successors) == self.size


class Rounds(NamedTuple):
    """What a round does in each state, for compiled code."""

    transitions: Transitions
    strides: NDArray[np.int_]  # what each seat's action adds to the number of a profile
    actions: NDArray[np.int_]
    first_rows: NDArray[np.int_]  # each state's first row of the transitions
    remembered: NDArray[np.int_]  # what each state adds to the number of the next
    added: NDArray[np.int_]  # what each outcome adds to it


class MarkovGame:
    """A game with a state, for one run's policies at a time."""

    def __init__(self, game: Game) -> None:
        numbering, transitions, states = (
            game.numbering,
            game.state_transitions,
            np.arange(game.state_count),
        )
        self.game = game
        self.observations = [game.observation(seat, states) for seat in range(len(game.seats))]
        rows = np.repeat(np.arange(len(transitions.payoffs)), np.diff(transitions.starts))
        self.rounds = Rounds(
            transitions,
            np.array(numbering.strides),
            np.array(numbering.actions),
            np.full(len(states), numbering.own_state(states) * numbering.profiles),
            np.full(len(states), numbering.next_state(states, 0, 0)),
            numbering.next_state(0, transitions.next_states, rows % numbering.profiles),
        )

    def strategies(self, policies: Policies, run: int) -> Strategies:
        game = self.game
        strategies = np.zeros((len(game.seats), game.state_count, self.rounds.actions.max()))
        for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True)):
            policy = policies[role][run, member]
            strategies[seat, :, : policy.shape[1]] = policy[self.observations[seat]]
        _drop_unplayed(strategies)
        return strategies

    def chain(self, strategies: Strategies) -> Chain:
        room = _count_transitions(self.rounds, strategies)
        _check_transitions(room)
        return Chain(*_chain(self.rounds, strategies, room))

    def check_mixed_policies(self) -> None:
        """Refuse a game whose chain is too large if every action may be played."""
        states = self.game.state_count
        _check_transitions(states * min(states, len(self.rounds.added) // self.game.own_states))

    def action_values(
        self, strategies: Strategies, seat: int, values: NDArray[np.float64], discount: float
    ) -> NDArray[np.float64]:
        """By (state, action), if `values` follow from the next round on. All are per round."""
        return _action_values(self.rounds, strategies, seat, values, discount)


def _check_transitions(count: int) -> None:
    if count > MAX_TRANSITIONS:
        raise Unscorable(
            f"mixed policies give this game {count:,} transitions between states, and the limit "
            f'is {MAX_TRANSITIONS:,}: score policies in pure strategies, as stop="greedy" reports'
        )


@jit
def likeliest(chain: Chain) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Each state's likeliest successor, and its chance."""
    size = len(chain.payoffs)
    successors, chances = np.zeros(size, np.int32), np.zeros(size)
    for state in range(size):
        for move in range(chain.starts[state], chain.starts[state + 1]):
            if chain.chances[move] > chances[state]:
                successors[state], chances[state] = chain.successors[move], chain.chances[move]
    return successors, chances


@jit
def _drop_unplayed(strategies: Strategies) -> None:
    for row in strategies.reshape(-1, strategies.shape[2]):
        total = 0.0
        for action in range(len(row)):
            row[action] *= row[action] >= NEVER
            total += row[action]
        for action in range(len(row)):
            row[action] /= total


@jit
def _profiles(
    strategies: Strategies,
    state: int,
    strides: NDArray[np.int_],
    without: int,
    profiles: NDArray[np.int_],
    chances: NDArray[np.float64],
) -> int:
    """List the profiles that all seats but `without` may play, and say how many there are."""
    count, profiles[0], chances[0] = 1, 0, 1.0
    for seat in range(len(strategies)):
        if seat == without:
            continue
        end, first = count, -1
        for action in range(strategies.shape[2]):
            chance = strategies[seat, state, action]
            if chance > 0 and first < 0:
                first = action  # it comes last, as it overwrites the list so far
            elif chance > 0:
                for k in range(count):
                    profiles[end + k] = profiles[k] + action * strides[seat]
                    chances[end + k] = chances[k] * chance
                end += count
        for k in range(count):
            profiles[k] += first * strides[seat]
            chances[k] *= strategies[seat, state, first]
        count = end
    return count


@jit
def _count_transitions(rounds: Rounds, strategies: Strategies) -> int:
    """At most so many."""
    starts, (seats, states, actions) = rounds.transitions.starts, strategies.shape
    total, most_outcomes = 0, 0
    for row in range(len(starts) - 1):
        most_outcomes = max(most_outcomes, starts[row + 1] - starts[row])
    profiles = rounds.strides[0] * rounds.actions[0]
    for state in range(states):
        count, row = most_outcomes, rounds.first_rows[state]
        for seat in range(seats):
            played = 0
            for action in range(actions):
                played += strategies[seat, state, action] > 0
            count *= played
        total += min(count, states, starts[row + profiles] - starts[row])
    return total


@jit
def _chain(
    rounds: Rounds, strategies: Strategies, room: int
) -> tuple[NDArray[np.int_], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]:
    (seats, states, _), table = strategies.shape, rounds.transitions
    profiles = np.empty(rounds.strides[0] * rounds.actions[0], np.int64)
    played, payoffs = np.empty(len(profiles)), np.zeros((states, seats))
    starts, successors, chances = (
        np.zeros(states + 1, np.int64),
        np.empty(room, np.int32),
        np.zeros(room),
    )
    end, places = 0, np.full(states, -1)  # where each state was last listed
    for state in range(states):
        for k in range(_profiles(strategies, state, rounds.strides, -1, profiles, played)):
            row = rounds.first_rows[state] + profiles[k]
            for seat in range(seats):
                payoffs[state, seat] += played[k] * table.payoffs[row, seat]
            for outcome in range(table.starts[row], table.starts[row + 1]):
                successor = rounds.remembered[state] + rounds.added[outcome]
                if places[successor] < starts[state]:
                    places[successor], successors[end] = end, successor
                    end += 1
                chances[places[successor]] += played[k] * table.chances[outcome]
        starts[state + 1] = end
    return starts, successors[:end], chances[:end], payoffs


@jit
def _action_values(
    rounds: Rounds, strategies: Strategies, seat: int, values: NDArray[np.float64], discount: float
) -> NDArray[np.float64]:
    table, stride = rounds.transitions, rounds.strides[seat]
    profiles = np.empty(rounds.strides[0] * rounds.actions[0], np.int64)
    played, found = np.empty(len(profiles)), np.zeros((len(values), rounds.actions[seat]))
    for state in range(len(values)):
        remembered = rounds.remembered[state]
        for k in range(_profiles(strategies, state, rounds.strides, seat, profiles, played)):
            for action in range(found.shape[1]):
                row, later = rounds.first_rows[state] + profiles[k] + action * stride, 0.0
                for outcome in range(table.starts[row], table.starts[row + 1]):
                    later += table.chances[outcome] * values[remembered + rounds.added[outcome]]
                now = table.payoffs[row, seat]
                found[state, action] += played[k] * ((1 - discount) * now + discount * later)
    return found
