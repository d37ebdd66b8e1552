"""Expected payoffs from a game's tree, for any number of seats."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.extensive_form import ExtensiveForm
from learngames.games.core.groups import Outcomes, distinct_rows
from learngames.games.core.leaves import Leaves, Unscorable, check_symmetry, walk
from learngames.games.core.moves import Choice
from learngames.games.core.prospects import Policies, Prospects, mix
from learngames.games.core.seatings import all_seatings, named_roles
from learngames.games.core.sequences import Sequences
from learngames.simd.compiler import jit

BATCH_ENTRIES = 2**19
MAX_ENTRIES_A_RUN = 20_000_000


class Factor(NamedTuple):
    """Other players whose moves lead to a leaf: one seat, or a group of a role's seats."""

    role: str
    column: int
    group: Outcomes | None = None


class View(NamedTuple):
    """The leaves as one seat sees them."""

    role: str
    shares: NDArray[np.float64]  # how much the seat counts in each member's payoff
    places: NDArray[np.int32]  # (leaves, columns): sequences, and outcomes of groups
    column: int  # of the seat's own sequence
    others: list[Factor]
    chance: NDArray[np.float64]
    worth: NDArray[np.float64]  # the chance times the seat's payoff


class Tree:
    """The sequence form of a game in which players recall their own moves.

    Members who are drawn at random for several seats form a group, as do seats that can swap
    their actions unnoticed. The latter are walked in one order only, so that ten players with
    ten actions need 486,200 leaves.
    """

    def __init__(self, game: ExtensiveForm) -> None:
        self.game, self.payoff_ranges = game, dict.fromkeys(game.roles, (math.inf, -math.inf))
        anonymous = _is_anonymous(game)
        self._named = set() if anonymous else named_roles(game)
        self._sequences = {
            name: Sequences(name, role, game.members[name] if name in self._named else 1)
            for name, role in game.roles.items()
        }
        self._views = self._anonymous_views() if anonymous else self._plain_views()
        self._entries_a_run = max(map(self._entries, self._views))
        if self._entries_a_run > MAX_ENTRIES_A_RUN:
            raise Unscorable(
                f"the members' expected payoffs would need {self._entries_a_run:,} numbers a run; "
                f"the limit is {MAX_ENTRIES_A_RUN:,}"
            )

    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        plans = {role: own.plan(policies[role]) for role, own in self._sequences.items()}
        runs, step = len(plans[self.game.seats[0]]), 1 + BATCH_ENTRIES // self._entries_a_run
        sums = {
            role: np.zeros((2, runs, self.game.members[role], own.size))
            for role, own in self._sequences.items()
        }
        for first in range(0, runs, step):
            batch = {role: plan[first : first + step] for role, plan in plans.items()}
            for view in self._views:
                part = self._expect(view, batch)
                sums[view.role][:, first : first + step] += view.shares[:, None] * part
        return {r: own.prospects(plans[r], *sums[r]) for r, own in self._sequences.items()}

    def _plain_views(self) -> list[View]:
        game, seats = self.game, range(len(self.game.seats))
        seatings = all_seatings(game, self._named)
        places, chance, worths = self._collect(walk(game, seatings), seats)
        views = []
        for seat, role in enumerate(game.seats):
            shares = np.full(game.members[role], 1 / game.roles[role].seats)
            if role in self._named:
                members = seatings.members[np.array(game.seats) == role]
                shares = 1 / np.bincount(members.ravel(), np.tile(seatings.chance, len(members)))
            views.append(self._view(seat, shares, places, chance, worths[seat]))
        return views

    def _anonymous_views(self) -> list[View]:
        game, views = self.game, []
        if game.symmetric_seats:
            check_symmetry(game)
        symmetric = game.symmetric_seats or game.script.symmetric
        for seat, (role, member) in enumerate(zip(game.seats, game.seated, strict=True)):
            shares = np.ones(game.members[role])
            if symmetric and member:
                continue
            if not symmetric:
                own_seat = np.arange(len(shares)) == member
                shares *= own_seat if game.fixed_partners else 1 / game.roles[role].seats
            groups = [self._others(seat, name) for name in game.roles]
            places, chance, (worth,) = self._collect(walk(game, interchangeable=groups), [seat])
            views.append(self._view(seat, shares, places, chance, worth))
        return views

    def _collect(
        self, parts: Iterable[Leaves], seats: Sequence[int]
    ) -> tuple[NDArray[np.int32], NDArray[np.float64], list[NDArray[np.float64]]]:
        """Each leaf's sequences, its chance, and that times the payoff of each of the `seats`."""
        roles = self.game.seats
        # These grow in place, where joining the parts would need twice the memory.
        sequences, weights = bytearray(), [bytearray() for _ in range(1 + len(seats))]
        for part in parts:
            last = [self._sequences[role].follow(part, seat) for seat, role in enumerate(roles)]
            sequences += np.array(last, np.int32).T.tobytes()
            weights[0] += part.chance.tobytes()
            for seat, worth in zip(seats, weights[1:], strict=True):
                payoffs, (low, high) = part.payoffs[seat], self.payoff_ranges[roles[seat]]
                worth += (part.chance * payoffs).tobytes()
                extremes = min(low, float(payoffs.min())), max(high, float(payoffs.max()))
                self.payoff_ranges[roles[seat]] = extremes
        places = np.frombuffer(sequences, np.int32).reshape(-1, len(roles))
        sums = [np.frombuffer(each) for each in weights]
        if not all(isinstance(move, Choice) for move in self.game.moves):
            first, which = distinct_rows(places)  # leaves that differ by chance alone become one
            places = places[first]
            for index, each in enumerate(sums):
                sums[index], weights[index] = np.bincount(which, each), bytearray()
        return places, sums[0], sums[1:]

    def _view(
        self,
        seat: int,
        shares: NDArray[np.float64],
        places: NDArray[np.int32],
        chance: NDArray[np.float64],
        worth: NDArray[np.float64],
    ) -> View:
        role = self.game.seats[seat]
        if self._named == set(self.game.roles):  # then all views share the one array
            others = [Factor(name, s) for s, name in enumerate(self.game.seats) if s != seat]
            return View(role, shares, places, seat, others, chance, worth)
        columns, others = [places[:, seat]], []
        for name in self.game.roles:
            seats = self._others(seat, name)
            if name in self._named or self.game.edges is not None:
                others += [Factor(name, len(columns) + k) for k in range(len(seats))]
                columns += [places[:, other] for other in seats]
            elif seats:
                lists = np.sort(places[:, seats])
                first, which = distinct_rows(lists)
                others.append(Factor(name, len(columns), Outcomes.of_lists(lists[first])))
                columns.append(which.astype(np.int32))
        return View(role, shares, np.column_stack(columns), 0, others, chance, worth)

    def _others(self, seat: int, role: str) -> list[int]:
        return [s for s, name in enumerate(self.game.seats) if name == role and s != seat]

    def _entries(self, view: View) -> int:
        """How many numbers `_expect` handles for one run."""
        entries = sum(self.game.members[role] * own.size for role, own in self._sequences.items())
        groups = [factor for factor in view.others if factor.group]
        by_member = any(factor.role == view.role for factor in groups)
        outcomes = sum(factor.group.size for factor in groups if factor.group)
        return entries + outcomes * (self.game.members[view.role] if by_member else 1)

    def _expect(self, view: View, plans: dict[str, NDArray[np.float64]]) -> NDArray[np.float64]:
        """Worth and reach by (run, member, sequence). An axis of 1 stands for all members."""
        runs, own = len(plans[view.role]), self._sequences[view.role]
        chances = {}  # by role, of what its factors look up: (runs, members or 1, places)
        for role, _, group in view.others:
            if group:
                chances[role] = group.chances(plans[role], others=role == view.role)
            elif role in self._named:
                chances[role] = plans[role]
            else:
                chances[role] = mix(self.game.partners(view.role), plans[role])
        members = max((each.shape[1] for each in chances.values()), default=1)
        starts = np.cumsum([0, *(each.shape[2] for each in chances.values())])
        lookup = np.empty((starts[-1], runs, members))
        offsets = dict(zip(chances, starts[:-1], strict=True))
        for role, each in chances.items():
            lookup[offsets[role] :][: each.shape[2]] = each.transpose(2, 0, 1)
        factors = np.array([(f.column, offsets[f.role]) for f in view.others], int).reshape(-1, 2)
        sums = np.zeros((2, own.named * own.size, runs * members))
        lookup = lookup.reshape(-1, runs * members)
        _add_leaves(view.places, view.column, factors, view.worth, view.chance, lookup, *sums)
        return sums.transpose(0, 2, 1).reshape(2, runs, -1, own.size)


def _is_anonymous(game: ExtensiveForm) -> bool:
    """Whether it saves work that nobody minds which of the others takes which action."""
    return (
        any(role.seats > 2 for role in game.roles.values())
        and game.simultaneous
        and not game.memory
        and not game.script.member_seats
        and (game.symmetric_seats or game.script.anonymous)
    )


@jit
def _add_leaves(
    places: NDArray[np.int32],
    column: int,
    factors: NDArray[np.int_],
    worth: NDArray[np.float64],
    chance: NDArray[np.float64],
    lookup: NDArray[np.float64],
    worths: NDArray[np.float64],
    reaches: NDArray[np.float64],
) -> None:
    """Add each leaf to its own sequence, weighted by the chance that the others allow it."""
    allowed = np.ones(worths.shape[1])
    for leaf in range(len(places)):
        for factor in range(len(factors)):
            row = factors[factor, 1] + places[leaf, factors[factor, 0]]
            for case in range(len(allowed)):
                allowed[case] *= lookup[row, case]
        own, leaf_worth, leaf_chance = places[leaf, column], worth[leaf], chance[leaf]
        for case in range(len(allowed)):
            worths[own, case] += leaf_worth * allowed[case]
            reaches[own, case] += leaf_chance * allowed[case]
            allowed[case] = 1.0
