"""Who chose what, when, and in which role and treatment. Every row is used, counted or refused."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.errors import InputError, unknown
from learngames.fitting.data.column import Column, as_text, key, numbered
from learngames.fitting.data.matches import roles_differ
from learngames.fitting.data.otree import OTREE
from learngames.fitting.data.sheet import PLAIN
from learngames.fitting.data.slips import EMPTY, blanked
from learngames.fitting.data.table import Table
from learngames.fitting.options import FitOptions, listed
from learngames.games.core.game import Game

MAX_SUBJECTS = 100_000
LARGEST_PAYOFF = 1e15

type ColumnOption = Literal[
    "subject", "round", "payoff", "opponent", "group", "total", "role", "by", "cluster"
]
_COLUMN_OPTIONS = (*get_args(ColumnOption.__value__), "observation")


class Records:
    """The rows in which a choice was made. `game` is that of any one treatment."""

    def __init__(self, data: Any, options: FitOptions, game: Game | None) -> None:
        self.options, self._game = options, game
        _check_names(options)
        given: Mapping[str, Any] = options
        titles = [title for option in _COLUMN_OPTIONS for title in listed(given[option])]
        sheets = list(map(as_text, listed(options["sheet"])))
        self.table = Table.read(data, titles, listed(options["choice"]), sheets)
        self.software = self.table.sheets[0].software
        choice = self._by_role("choice", self._roles())
        assert choice is not None
        choice = self.blanked(choice)
        skipped = choice.empty
        if skipped.all():
            raise InputError(f"{self.table.sheets[0].source} has no rows of choices")
        self.table, self.choice = self.table.only(~skipped), choice.take(~skipped)
        role = self._roles()
        self.role = role.filled().unified(key) if role else None
        self.observation = self._by_role("observation", self.role)
        note = f"Rows with no choice, each taken for a round not played: {skipped.sum():,}."
        self.notes = [note] if skipped.any() else []

    def __len__(self) -> int:
        return len(self.choice.codes)

    def columns(self, option: ColumnOption, needed: bool = False) -> list[Column]:
        """The columns that an option names or, if it names none, its usual one."""
        titles = listed(self.options[option])
        if self.options[option] is None or needed and not titles:
            titles = listed(self.table.usual_title(option) or (option if needed else None))
        return [self.table.column(title, option) for title in titles]

    def blanked(self, choices: Column) -> Column:
        """A column of choices, with those that were not made as empty cells."""
        return blanked(choices, listed(self.options["missing"]), self._strategy_names())

    def payoffs(self, needed: bool) -> tuple[Column | None, NDArray[np.float64]]:
        """The column of payoffs, and its numbers. A usual one that holds only 0 was never set."""
        usual, none = self.options["payoff"] is None, np.full(len(self), np.nan)
        remedy = "name the payoffs with the option payoff, or give a game and the others' choices"
        for column in self.columns("payoff"):
            column = column.renamed(lambda text: "" if key(text) in EMPTY else text)
            payoffs = column.numbers(self.options["decimal"])
            column.refuse(
                abs(payoffs) > LARGEST_PAYOFF, f"is beyond ±{LARGEST_PAYOFF:g}, the limit"
            )
            if not usual or self.software == PLAIN or np.nan_to_num(payoffs).any():
                return column, payoffs
            if needed:
                source = self.table.sheets[0].source
                raise InputError(f"{source}: {column.title} is 0 in every row; {remedy}")
        if needed and usual:
            raise self.table.sheets[0].missing(f"'payoff'; {remedy} (opponent, group or total)")
        return None, none

    @cached_property
    def sessions(self) -> NDArray[np.intp]:
        columns = filter(None, [self._files, self._session])
        return self.numbered(column.unified(str) for column in columns)

    @cached_property
    def subjects(self) -> NDArray[np.intp]:
        """Each row's subject, numbered in an order that does not depend on that of the rows."""
        subjects = self.numbered(self._identity)
        if (count := subjects.max() + 1) > MAX_SUBJECTS:
            raise InputError(f"the data has {count:,} subjects; the limit is {MAX_SUBJECTS:,}")
        return subjects

    def subject_names(self) -> pd.DataFrame:
        first = np.unique(self.subjects, return_index=True)[1]
        return pd.DataFrame({each.title: each.take(first).values() for each in self._identity})

    @cached_property
    def round_names(self) -> pd.DataFrame:
        """Each row's round as the data has it: in the column `round`, or in several."""
        columns = [*filter(None, [self.table.stages()]), *self._round_columns]
        names = {}
        for column in columns:
            numbers = column.filled().numbers(self.options["decimal"])
            column.refuse((numbers % 1 != 0) | (abs(numbers) > 1e15), "is not a whole number")
            names[column.title if len(columns) > 1 else "round"] = numbers.astype(np.int64)
        return pd.DataFrame(names)

    @cached_property
    def times(self) -> NDArray[np.intp]:
        """Numbers that put the rounds in order."""
        return numbered(*self.round_names.to_numpy().T)

    @cached_property
    def treatment(self) -> Column | None:
        columns = [column.filled().unified(key) for column in self.columns("by")]
        if len(columns) < 2:
            return columns[0] if columns else None
        _, first, codes = np.unique(self.numbered(columns), return_index=True, return_inverse=True)
        texts = [", ".join(column.text(row) for column in columns) for row in first]
        return replace(columns[0], title="treatment", codes=codes, texts=texts)

    @cached_property
    def matches(self) -> NDArray[np.intp] | None:
        """A number that the rows of one group in one round share."""
        usual = self.options["group"] is None
        columns = listed(self.table.hint("group")) if usual else self.columns("group")
        if not columns:
            return None
        groups = self.numbered(column.filled().unified(key) for column in columns)
        return numbered(self.sessions, self.numbered([self.treatment]), self.times, groups)

    @property
    def fixed_role(self) -> str | None:
        """The game's role that everyone has, if the option `role` names that and no column."""
        role = self.options["role"]
        named = self._game and role and role in self._game.roles and not self.table.has(role)
        return role if named else None

    def numbered(self, columns: Iterable[Column | None]) -> NDArray[np.intp]:
        """A number for each combination of the columns' codes."""
        return numbered(np.zeros(len(self), int), *(each.codes for each in columns if each))

    def refuse_repeats(self, *keys: NDArray[np.intp]) -> None:
        """Refuse two rows of one subject and round, unless they differ in one of the keys."""
        rows = numbered(self.subjects, self.times, *keys)
        first = np.unique(rows, return_index=True)[1][rows]
        rounds = self._round_columns[-1]
        rounds.refuse(
            first != np.arange(len(rows)),
            lambda row: (
                f"is duplicated: the same subject has it at {rounds.origins.of(first[row], row)}. "
                "If these are different subjects or rounds, list all the columns that identify one "
                "in the option subject or round"
            ),
        )

    def for_role[T](
        self, option: str, given: Mapping[Any, T], role: Column | None
    ) -> list[T | None]:
        """What an option gives for each role in the data, under its name or the game's."""
        if role is None:
            raise self.table.sheets[0].missing(
                f"'role', which {option} needs as it is given by role; name it with the option role"
            )
        aliases = {}
        if self._game and self.options["role_names"]:
            aliases = dict(zip(self._game.roles, self.options["role_names"], strict=False))
        by_key = {key(as_text(aliases.get(name, name))): value for name, value in given.items()}
        for name in by_key.keys() - set(map(key, role.texts)):
            raise InputError(f"{option}: {unknown('role', name, filter(None, role.texts))}")
        return [by_key.get(key(text)) for text in role.texts]

    @cached_property
    def _round_columns(self) -> list[Column]:
        return self.columns("round", needed=True)

    @cached_property
    def _files(self) -> Column | None:
        return self.table.files()

    @cached_property
    def _session(self) -> Column | None:
        session = self.table.hint("session")
        return replace(session, title="session") if session else None

    @cached_property
    def _identity(self) -> list[Column]:
        own = [column.filled().unified(str) for column in self.columns("subject", needed=True)]
        session = self._session if self.software != PLAIN else None
        around = [column.unified(str) for column in (self._files, session) if column]
        if self._files and self.software == OTREE and self.options["subject"] is None:
            people, files = self.numbered([*around[1:], *own]), self._files.codes
            own[0].refuse(
                files != files[np.unique(people, return_index=True)[1][people]],
                "is in an earlier file too, and would count twice. An export of oTree holds every "
                "session so far, so give the last one alone",
            )
        return [*around, *own]

    def _roles(self) -> Column | None:
        if self.fixed_role:
            return None
        usual, game = self.options["role"] is None, self._game
        role = next(iter(self.columns("role")), None)
        if role and not (usual and role.empty.all()):
            return role
        by_role = isinstance(self.options["choice"], Mapping)
        differ = game is not None and roles_differ(game)
        seat = self.table.usual_title("seat") if usual and (by_role or differ) else None
        if seat is None:
            return None
        seats = game.seats if game and not self.options["role_names"] else ()
        names = {str(number): name for number, name in enumerate(seats, start=1)}
        return self.table.column(seat, "role").renamed(lambda text: names.get(text, text))

    def _by_role(
        self, option: Literal["choice", "observation"], role: Column | None
    ) -> Column | None:
        """One column, or each row's cell from its role's column. Other roles have empty cells."""
        given = self.options[option]
        if not isinstance(given, Mapping):
            # A column called observation may number the rows, so only a game can ask for it.
            title = self.table.usual_title(option) if given is None and self._game else given
            column = self.table.column(title, option) if title or option == "choice" else None  # type: ignore[arg-type]
            if column and option == "choice" and self.software != PLAIN:
                _refuse_shared_field(column)
            return column
        titles = self.for_role(option, given, role)
        assert role is not None
        codes, texts = np.zeros(len(role.codes), np.intp), [""]
        for code, title in enumerate(titles):
            if title:
                column, own = self.table.column(title, option), role.codes == code
                codes[own] = len(texts) + column.codes[own]
                texts += column.texts
        mixed = replace(role, title=" or ".join(listed(given)), codes=codes, texts=texts)
        return mixed.take(np.arange(len(codes)))

    def _strategy_names(self) -> list[Any]:
        labels = self._game.labels.values() if self._game else ()
        return [name for names in (*_lists(self.options["strategies"]), *labels) for name in names]


def _lists(given: Any) -> list[Sequence[Any]]:
    """An option's lists of names: none, one, or one for each role."""
    return [] if given is None else [*given.values()] if isinstance(given, Mapping) else [given]


def _check_names(options: FitOptions) -> None:
    for option in ("strategies", "observations", "role_names"):
        for names in _lists(options[option]):
            if not names or len({key(as_text(name)) for name in names}) < len(names):
                raise InputError(f"{option} should list names that differ in more than letter case")


def _refuse_shared_field(choice: Column) -> None:
    if choice.title.casefold().startswith(("group.", "subsession.", "session.", "globals.")):
        raise InputError(
            f"choice: {choice.title} is a field of the whole group, so it does not say who chose. "
            "Give a field for each role that chooses, by the role's name or its number"
        )
