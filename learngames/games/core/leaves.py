"""The histories of one match, found by playing many of them at once."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.moves import Chance, Choice, End, Move, Pick, play_out

MAX_LEAVES = 2_000_000
AT_ONCE = 2**15
SAMPLE = 2**15


class Unscorable(InputError):
    """The game can be played, but it has no exact metrics."""


class Leaves(NamedTuple):
    """Histories, on the last axis. The moves' fields are numbers or arrays over them."""

    moves: list[Move]
    answers: NDArray[np.int32]  # (moves, leaves)
    chance: NDArray[np.float64]
    payoffs: NDArray[np.float64]  # (seats, leaves)
    members: NDArray[np.int_]  # (seats, leaves)
    states: NDArray[np.int_]
    next_states: NDArray[np.int_]

    def choices(self) -> Iterator[tuple[Choice, NDArray[np.int32]]]:
        """The players' moves, each with its answers."""
        for move, answer in zip(self.moves, self.answers, strict=True):
            if isinstance(move, Choice):
                yield move, answer


class Seatings(NamedTuple):
    """Who may sit where, and how likely that is."""

    members: NDArray[np.int_]  # (seats, seatings)
    chance: NDArray[np.float64]


def leaves(game: ExtensiveForm, members: Sequence[int] | None = None) -> Leaves:
    """Every history of one match, in depth-first order."""
    parts = list(walk(game, Seatings(np.array(members or game.seated)[:, None], np.ones(1))))

    def joined(values: Iterator[Any]) -> NDArray[Any]:
        pairs = zip(values, parts, strict=True)
        return np.concatenate([np.broadcast_to(value, part.chance.shape) for value, part in pairs])

    moves: list[Move] = []
    for same in zip(*(part.moves for part in parts), strict=True):
        match move := same[0]:
            case Choice():
                sees, reached = joined(m.sees for m in same), joined(m.reached for m in same)
                moves.append(Choice(move.seat, sees, reached))
            case Pick():
                moves.append(Pick(move.name, joined(m.count for m in same)))
            case _:
                moves.append(move)
    arrays = list(zip(*parts, strict=True))[1:]
    return Leaves(moves, *(np.concatenate(each, axis=-1) for each in arrays))


def walk(
    game: ExtensiveForm,
    seatings: Seatings | None = None,
    interchangeable: Sequence[Collection[int]] = (),
) -> Iterator[Leaves]:
    """Every history in depth-first order, a part at a time, from a state drawn uniformly.

    Each group of `interchangeable` seats takes its actions in rising order only, and such a
    history's chance counts all its reorderings.
    """
    members, shares = seatings or (np.array(game.seated)[:, None], np.ones(1))
    states, group_of = game.state_count, {s: group for group in interchangeable for s in group}
    count = len(shares) * states
    check_leaves(count * _fewest_leaves(game, group_of))
    pending = [(np.arange(count), np.zeros((0, count), np.int32), shares.repeat(states) / states)]
    while pending:
        start, answers, chance = pending.pop()
        if len(start) > AT_ONCE:
            for at in reversed(range(0, len(start), AT_ONCE)):
                part = slice(at, at + AT_ONCE)
                pending.append((start[part], answers[:, part], chance[part]))
            continue
        seated, state = members[:, start // states], start % states
        match, moves = game.match(list(seated), state), []
        try:
            moves.append(next(match))
            for answer in answers:
                moves.append(match.send(answer.astype(int)))
        except StopIteration as stop:
            yield _ended(moves, answers, chance, seated, state, stop.value)
            continue
        *past, move = moves
        group = group_of.get(move.seat, ()) if isinstance(move, Choice) else ()
        earlier = answers[[isinstance(m, Choice) and m.seat in group for m in past]]
        lowest = earlier.max(axis=0, initial=0)
        branches = _branches(game, move) - lowest
        count += int(branches.sum()) - len(start)
        check_leaves(count)
        parent = np.repeat(np.arange(len(start)), branches)
        answer = np.arange(len(parent)) - (np.cumsum(branches) - branches - lowest)[parent]
        match move:
            case Chance():
                share = np.asarray(game.lotteries[move.name])[answer]
            case Pick():
                share = 1 / branches[parent]
            case Choice():
                share = (len(earlier) + 1) / (1 + (earlier[:, parent] == answer).sum(axis=0))
        answers = np.vstack([answers[:, parent], answer], dtype=np.int32)
        pending.append((start[parent], answers, chance[parent] * share))


def sample(game: ExtensiveForm) -> Leaves:
    """Histories of random play, by members drawn at random. It is always the same sample."""
    rng = np.random.default_rng(0)
    moves: list[Move] = []
    answers = []

    def answer(move: Move) -> NDArray[np.int_]:
        moves.append(move)
        if isinstance(move, Chance):
            chances = game.lotteries[move.name]
            answers.append(rng.choice(len(chances), SAMPLE, p=chances))
        else:
            answers.append(rng.integers(_branches(game, move), size=SAMPLE))
        return answers[-1]

    members = np.array([rng.integers(game.members[role], size=SAMPLE) for role in game.seats])
    states = rng.integers(game.state_count, size=SAMPLE)
    end = play_out(game.match(list(members), states), answer)
    chance = np.full(SAMPLE, 1 / SAMPLE)
    return _ended(moves, np.array(answers, np.int32), chance, members, states, end)


def check_symmetry(game: ExtensiveForm) -> None:
    """Try `symmetric_seats` on a sample, in a game in which all move at once."""
    played = sample(game)
    depths = {move.seat: d for d, move in enumerate(played.moves) if isinstance(move, Choice)}
    for seat in range(1, len(game.seats)):
        if game.seats[seat - 1] != game.seats[seat]:
            continue
        pair, swapped = [depths[seat - 1], depths[seat]], played.answers.astype(int)
        swapped[pair] = swapped[pair[::-1]]

        def answer(move: Move, answers: Iterator[Any] = iter(swapped)) -> Any:  # noqa: B008
            return np.minimum(next(answers), _branches(game, move) - 1)

        payoffs = list(play_out(game.match(list(played.members), played.states), answer).payoffs)
        payoffs[seat - 1], payoffs[seat] = payoffs[seat], payoffs[seat - 1]
        for found, own in zip(payoffs, played.payoffs, strict=True):
            if np.abs(found - own).max() > 1e-12 * np.abs(own).max():
                raise InputError(
                    f"{type(game).__name__} declares symmetric_seats, but seats {seat - 1} and "
                    f"{seat} do not just swap payoffs when they swap actions"
                )


def check_leaves(count: int) -> None:
    if count > MAX_LEAVES:
        raise Unscorable(f"the game tree has more than {MAX_LEAVES:,} leaves, which is the limit")


def _ended(
    moves: list[Move],
    answers: NDArray[np.int32],
    chance: NDArray[np.float64],
    members: NDArray[np.int_],
    states: NDArray[np.int_],
    end: End,
) -> Leaves:
    payoffs = np.array([np.broadcast_to(payoff, chance.shape) for payoff in end.payoffs], float)
    next_states = np.broadcast_to(end.state, chance.shape)
    return Leaves(moves, answers, chance, payoffs, members, states, next_states)


def _fewest_leaves(game: ExtensiveForm, group_of: Mapping[int, Collection[int]]) -> int:
    """From the moves that are made in every history, so that a huge tree is refused at once."""
    count = 1
    for move in game.moves:
        if isinstance(move, Chance):
            count *= int(_branches(game, move))
        elif isinstance(move, Choice) and move.reached is True:
            group = group_of.get(move.seat, [move.seat])
            if move.seat == min(group):
                count *= math.comb(int(_branches(game, move)) + len(group) - 1, len(group))
    return count


def _branches(game: ExtensiveForm, move: Move) -> NDArray[np.int_] | int:
    if isinstance(move, Choice):
        return np.where(move.reached, game.roles[game.seats[move.seat]].actions, 1)
    return len(game.thresholds[move.name]) + 1 if isinstance(move, Chance) else move.count
