"""Prove from a recording that it does not matter which of a role's seats took which action.

Each step gets a hash that ignores the order of sums, products, maxima, minima, `&` and `|`. Sums
and products are hashed as polynomials, at a point modulo a large prime.
"""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from learngames.games.core.recording import MOVES, Recording, needed, positions
from learngames.simd.traced import OPERATORS

_PRIME = 2**127 - 1
_MIRRORED = {"gt": "lt", "ge": "le"}


def is_anonymous(recording: Recording, seats: Sequence[str]) -> bool:
    """Whether each seat's payoff stays the same when two other seats of one role swap actions."""
    if not _at_once(recording, len(seats)):
        return False
    plain = _payoffs(recording, {})
    # Swaps of neighbours, and those that skip one seat, generate all orders of the others.
    for first, second in itertools.chain(_pairs(seats, 1), _pairs(seats, 2)):
        swapped = _payoffs(recording, {first: second, second: first})
        if any(swapped[s] != plain[s] for s in range(len(seats)) if s not in (first, second)):
            return False
    return True


def is_symmetric(recording: Recording, seats: Sequence[str]) -> bool:
    """Whether two seats of one role that swap actions swap payoffs, and change no other."""
    if not _at_once(recording, len(seats)):
        return False
    plain = _payoffs(recording, {})
    for first, second in _pairs(seats, 1):
        swapped = _payoffs(recording, {first: second, second: first})
        swapped[first], swapped[second] = swapped[second], swapped[first]
        if swapped != plain:
            return False
    return True


def _pairs(seats: Sequence[str], gap: int) -> list[tuple[int, int]]:
    return [(s, s + gap) for s in range(len(seats) - gap) if seats[s] == seats[s + gap]]


def _at_once(recording: Recording, seats: int) -> bool:
    """Whether each seat moves exactly once, and on nothing that depends on an action."""
    steps = recording.plan.steps
    choices = positions(steps, "choice")
    given = needed(steps, (operand for n in choices for operand in steps[n].operands))
    return (
        sorted(steps[n].detail for n in choices) == list(range(seats))
        and all(recording.bounds[steps[n].operands[1]] == (1, 1) for n in choices)
        and not set(given) & set(choices)
    )


def _payoffs(recording: Recording, swap: Mapping[int, int]) -> list[int]:
    hashes: list[int] = []
    terms: dict[tuple[str, int], frozenset[int]] = {}
    for position, (name, operands, _, detail, *_) in enumerate(recording.plan.steps):
        given = [hashes[operand] for operand in operands]
        number = recording.floats[detail] if name == "float" else detail
        if name in ("add", "sub", "mul"):
            value = OPERATORS[name](*given) % _PRIME
        elif name in ("constant", "float") and number % 1 == 0:
            value = int(number) % _PRIME
        elif name == "cast":
            value = given[0]
        elif name in ("maximum", "minimum", "and", "or"):
            parts = frozenset[int]().union(*(terms.get((name, each), {each}) for each in given))
            value = _hash(name, sorted(parts))
            terms[name, value] = parts
        elif name == "where":  # as a polynomial, so that it matches a product with a truth value
            value = (given[0] * given[1] + (1 - given[0]) * given[2]) % _PRIME
        elif name == "choice":
            value = _hash(name, swap.get(detail, detail))
        elif name in MOVES:
            value = _hash(position, given)
        elif name in ("eq", "ne", "xor"):
            value = _hash(name, sorted(given))
        else:
            order = -1 if name in _MIRRORED else 1
            which = number if name in ("float", "member", "lookup") else None
            value = _hash(_MIRRORED.get(name, name), given[::order], which)
        hashes.append(value)
    return [hashes[payoff] for payoff in recording.plan.payoffs]


def _hash(*parts: Any) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=15).digest())
