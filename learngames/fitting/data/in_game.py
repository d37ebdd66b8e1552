"""The rows that were played in one game: the one reading of them that fits it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learngames.errors import InputError, unknown
from learngames.fitting.data import coding, matches
from learngames.fitting.data.coding import MOSTLY, OWN_NAMES, Names
from learngames.fitting.data.column import Column, as_number, as_text, key, numbered
from learngames.fitting.data.records import Records
from learngames.games.core.game import Game

PAYOFF_ROUNDING = 0.005
"""How far a file's payoff may lie from the game's, as a share of the game's payoff range."""


class Reading(NamedTuple):
    """Each row's action, and those in the opponents' columns. A cell that fits no name has -1."""

    names: Names
    own: NDArray[np.intp]
    others: list[NDArray[np.intp]]
    misfits: NDArray[np.bool]


class InGame:
    """`rows` are those of the records. Its arrays have an entry for each of them.

    Attributes
    ----------
    profiles
        Everyone's action in each row's match, if the data shows the others' choices.
    """

    def __init__(self, records: Records, rows: NDArray[np.intp], game: Game) -> None:
        self._records, self._rows, self.game = records, rows, game
        self.notes: list[str] = []
        self._choice = records.choice.take(rows)
        self.roles = self._read_roles()
        self.seats = matches.first_seats(game)[self.roles]
        self._opponents: list[Column] = []
        self._total: Column | None = None
        self._matches: NDArray[np.intp] | None = None
        self._find_others()
        meaning, self.reading = self._decode()
        self.notes.insert(0, f"Choices were read as {meaning}.")
        self.profiles = self._profiles(self.reading)

    @cached_property
    def payoffs(self) -> NDArray[np.float64] | None:
        """The game's where the whole match is known and chance plays no part; else the file's."""
        column, payoffs = self._file_payoffs
        by_game = None if self.profiles is None else self._paid(self.profiles)
        if column is None:
            return by_game
        ranges = np.array([self.game.payoff_ranges[role] for role in self.game.roles])[self.roles]
        possible = np.clip(payoffs, *ranges.T)
        if by_game is None or matches.has_chance(self.game):
            by_game = np.full(len(payoffs), np.nan)
        column.refuse(np.isnan(by_game) & column.empty, "is empty")
        column.refuse(
            np.abs(possible - payoffs) > self._tolerance,
            lambda row: "is outside the game's payoffs, from {:g} to {:g}".format(*ranges[row]),
        )
        return np.where(np.isnan(by_game), possible, by_game)

    def observations(self, part: NDArray[np.intp]) -> tuple[Sequence[Any], NDArray[np.intp]]:
        """For some rows of one role: the names of its observations, and each row's."""
        position = self.roles[part[0]]
        role = list(self.game.roles)[position]
        if self.game.roles[role].observations == 1:
            return [""], np.zeros(len(part), np.intp)
        if self._records.observation is None:
            raise self._records.table.sheets[0].missing(
                f"'observation', which this game needs as its role {role} sees something before "
                "choosing; name it with the option observation or, if subjects chose whole plans, "
                "give the game strategy_method=True"
            )
        column = self._records.observation.take(self._rows[part])
        given = self._given("observations")[position]
        return coding.read_observations(self.game, role, column, given, self.reading.names)

    def _read_roles(self) -> NDArray[np.intp]:
        records, game = self._records, self.game
        if records.role:
            column = records.role.take(self._rows)
            return coding.game_roles(game, column, records.options["role_names"])
        if matches.roles_differ(game) and not records.fixed_role:
            raise records.table.sheets[0].missing(
                "'role', which this game needs as its roles differ; the option role names that "
                f"column, or everyone's role ({' or '.join(game.roles)})"
            )
        return np.full(len(self._rows), list(game.roles).index(records.fixed_role or game.seats[0]))

    def _find_others(self) -> None:
        """From the opponents' columns, a total or the groups. A named source beats a usual one."""
        records, others = self._records, len(self.game.seats) - 1
        named = [name for name in ("opponent", "total") if records.options[name]]
        if not matches.shows_forgone(self.game):
            if named:
                raise InputError(f"{named[0]} needs a game in which all move at once; give payoffs")
        elif "total" in named:
            self._total = records.columns("total")[0].take(self._rows)
        elif named or others == 1 and not records.options["group"] and records.columns("opponent"):
            self._opponents = [
                records.blanked(c).take(self._rows) for c in records.columns("opponent")
            ]
            if len(self._opponents) != others:
                raise InputError(
                    f"opponent should list a column for each of the {others} other seats; or give "
                    "the option group or total instead"
                )
        elif records.matches is not None:
            self._seat_groups(numbered(records.matches[self._rows]))

    def _seat_groups(self, groups: NDArray[np.intp]) -> None:
        records = self._records
        order = records.table.hint("seat")
        ranks = order.unified(key).codes if order else records.subjects
        seats = matches.seated(self.game, groups, self.roles, ranks[self._rows])
        problem = f"holds more subjects than the game has seats ({', '.join(self.game.seats)})"
        if records.options["group"]:
            records.columns("group")[-1].take(self._rows).refuse(
                seats < 0,
                f"{problem} in this round. List every column that identifies a match in the "
                "option group; for matching groups use the option cluster",
            )
        if (seats < 0).any():
            self.notes.append(f"A group {problem}, so groups do not show the others' choices.")
        elif (np.bincount(groups) == len(self.game.seats)).any():
            self._matches, self.seats = groups, seats

    def _decode(self) -> tuple[str, Reading]:
        ways = coding.namings(
            self.game, self._given("strategies"), self._records.options["numbered_from"]
        )
        readings = {meaning: self._read(names) for meaning, names in ways.items()}
        fitting = [meaning for meaning, reading in readings.items() if not reading.misfits.any()]
        if fitting and self._checks_payoffs:
            wrong = {name: self._wrong_payoffs(readings[name]).sum() for name in fitting}
            self._refuse_wrong_payoffs(readings[min(fitting, key=wrong.__getitem__)])
            fitting = [meaning for meaning in fitting if not wrong[meaning]]
        elif OWN_NAMES in readings and readings[OWN_NAMES].misfits.mean() < 1 - MOSTLY:
            # Otherwise a stray 0 among demands of 1 to 8 would shift every choice by one.
            self._refuse_misfits(readings[OWN_NAMES])
        if not fitting:
            self._refuse_misfits(min(readings.values(), key=lambda each: each.misfits.sum()))
        fitting.sort(key=lambda meaning: not meaning.startswith("the game's own"))
        best, *rivals = (readings[meaning].own for meaning in fitting)
        if fitting[0].startswith("the game's own numbers"):
            rivals = [readings[meaning].own for meaning in fitting if meaning.startswith("the g")]
        if fitting[0] != OWN_NAMES and any((best != rival).any() for rival in rivals):
            raise InputError(
                f"{self._choice.title} may number the strategies from 0 or from 1, since neither 0 "
                "nor the highest number occurs: give the option numbered_from or strategies"
            )
        return fitting[0], readings[fitting[0]]

    def _given(self, option: Literal["strategies", "observations"]) -> list[Sequence[Any] | None]:
        """The names that an option lists, for each of the game's roles."""
        given, roles = self._records.options[option], list(self.game.roles)
        if not isinstance(given, Mapping):
            return [given] * len(roles)
        aliases = self._records.options["role_names"] or roles
        places = {key(as_text(n)): i for names in (roles, aliases) for i, n in enumerate(names)}
        by_place = {}
        for name, names in given.items():
            if key(as_text(name)) not in places:
                raise InputError(f"{option}: {unknown('role', name, roles)}")
            by_place[places[key(as_text(name))]] = names
        return [by_place.get(place) for place in range(len(roles))]

    def _read(self, names: Names) -> Reading:
        own = coding.read_actions(self._choice, self.roles, names)
        others = [coding.read_actions(*each, names) for each in self._opponent_roles]
        misfits = own < 0
        for column, actions in zip(self._opponents, others, strict=True):
            misfits |= (actions < 0) & ~column.empty
        return Reading(names, own, others, misfits)

    @cached_property
    def _opponent_roles(self) -> list[tuple[Column, NDArray[np.intp]]]:
        """The columns hold the seats in order, without the subject's own."""
        by_seat = np.array([list(self.game.roles).index(role) for role in self.game.seats])
        return [(each, by_seat[k + (k >= self.seats)]) for k, each in enumerate(self._opponents)]

    def _profiles(self, reading: Reading) -> matches.Profiles | None:
        if self._matches is not None:
            return matches.from_groups(self.game, self._matches, self.seats, reading.own)
        if self._total:
            self.seats = np.zeros_like(self.seats)
            sums = self._others_sums(self._total, reading)
            return matches.from_totals(self.game, self._total, sums, reading.own)
        if not self._opponents:
            return None
        profiles, rows = np.empty((len(self._rows), len(self.game.seats)), np.intp), self._all
        profiles[rows, self.seats] = reading.own
        for k, actions in enumerate(reading.others):
            profiles[rows, k + (k >= self.seats)] = actions
        return profiles

    def _others_sums(self, total: Column, reading: Reading) -> NDArray[np.float64]:
        """The sum of the others' positions among the actions."""
        values = np.array([as_number(as_text(name)) for name in reading.names[0]])
        steps = np.diff(values)
        if matches.roles_differ(self.game) or not np.allclose(steps, steps[0], atol=0):
            raise InputError(
                "total needs a game in which all have the same strategies, which the data writes "
                "as evenly spaced numbers; give the option group or opponent instead"
            )
        totals = total.numbers(self._records.options["decimal"])
        return (totals - len(self.game.seats) * values[0]) / steps[0] - reading.own

    def _paid(self, profiles: matches.Profiles) -> NDArray[np.float64]:
        """What the game pays each row's subject, or NaN if a choice in the match is not known."""
        payoffs = matches.expected_payoffs(self.game, profiles.clip(0))[self.seats, self._all]
        return np.where((profiles >= 0).all(axis=1), payoffs, np.nan)

    @property
    def _all(self) -> NDArray[np.intp]:
        return np.arange(len(self._rows))

    @property
    def _knows_others(self) -> bool:
        return bool(self._opponents or self._total or self._matches is not None)

    @property
    def _checks_payoffs(self) -> bool:
        by_game = self._knows_others and not matches.has_chance(self.game)
        return by_game and self._file_payoffs[0] is not None

    @cached_property
    def _file_payoffs(self) -> tuple[Column | None, NDArray[np.float64]]:
        column, payoffs = self._records.payoffs(needed=not self._knows_others)
        return column.take(self._rows) if column else None, payoffs[self._rows]

    @property
    def _tolerance(self) -> float:
        return PAYOFF_ROUNDING * float(np.ptp(list(self.game.payoff_ranges.values())))

    def _refuse_misfits(self, reading: Reading) -> None:
        columns = [(self._choice, self.roles), *self._opponent_roles]
        for (column, roles), actions in zip(columns, [reading.own, *reading.others], strict=True):
            bad = (actions < 0) & ~column.empty
            role = roles[bad.argmax()]
            names, remedy = reading.names[role], "strategies or numbered_from"
            column.refuse(
                bad, coding.not_among("a strategy", list(self.game.roles)[role], names, remedy)
            )

    def _game_payoffs(self, reading: Reading) -> NDArray[np.float64]:
        profiles = self._profiles(reading)
        assert profiles is not None
        return self._paid(profiles)

    def _wrong_payoffs(self, reading: Reading) -> NDArray[np.bool]:
        return np.abs(self._game_payoffs(reading) - self._file_payoffs[1]) > self._tolerance

    def _refuse_wrong_payoffs(self, reading: Reading) -> None:
        assert self._file_payoffs[0] is not None
        self._file_payoffs[0].refuse(
            self._wrong_payoffs(reading),
            lambda row: (
                f"is not the {self._game_payoffs(reading)[row]:g} that the game pays for these "
                "choices; correct the game, the file or the order in the option strategies, or "
                'ignore the column with payoff=""'
            ),
        )
