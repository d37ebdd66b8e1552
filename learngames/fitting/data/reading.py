"""From a sheet to panels of choices. Every row is either used or named in an error."""

import reprlib
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from learngames.analysis.quantal_response import is_bimatrix, is_symmetric, payoff_matrices
from learngames.errors import InputError
from learngames.fitting.data.coding import Decoder, game_roles
from learngames.fitting.data.column import Column, as_text, key, restored
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.data.sheet import Sheet, read_sheet
from learngames.games.core.game import Game
from learngames.parameters import Parameters
from learngames.player import Player

MAX_STRATEGIES = 1_000
MAX_SUBJECTS = 100_000
LARGEST_PAYOFF = 1e15

_USUAL_TITLES = {
    "payoff": ("payoff",),
    "opponent": ("opponent", "opponent_choice", "other_choice"),
    "role": ("role",),
}

Names = tuple[int | float | str, ...]


class Reader(Parameters):
    """The options of `fit` that say how the data is laid out."""

    subject: Annotated[tuple[str, ...], Field(min_length=1)] = ("subject",)
    round: str = "round"
    choice: str = "choice"
    payoff: str | None = None
    opponent: str | None = None
    role: str | None = None
    strategies: Annotated[Names, Field(min_length=2, max_length=MAX_STRATEGIES)] | None = None
    numbered_from: Literal[0, 1] | None = None
    role_names: Names | None = None
    ordered: bool = False
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None

    def read(self, data: Any, game: Game | None = None) -> Choices:
        optional = [title for option in _USUAL_TITLES for title in self._titles(option)]
        sheet = read_sheet(data, [*self.subject, self.round, self.choice, *optional], self.sheet)
        identity = [sheet.column(title, "subject") for title in self.subject]
        round_column = sheet.column(self.round, "round")
        choice = sheet.column(self.choice, "choice")
        if not len(sheet.cells):
            raise InputError(f"{sheet.source} has no rows of choices")
        subjects, names = _number_subjects(identity)
        rounds = round_column.numbers(sheet.delimiter, self.decimal)
        round_column.refuse((rounds % 1 != 0) | (abs(rounds) > 1e15), "is not a whole number")
        role = None if self._fixed_role(sheet, game) else self._optional(sheet, "role")
        roles = role.unified(key) if role else None
        groups = roles.codes if roles else np.zeros(len(rounds), int)
        order = np.lexsort((rounds, subjects, groups))
        _refuse_repeats(round_column, order, np.array([groups, subjects, rounds]))
        rows = _Rows(subjects, rounds.astype(np.int64))
        if game is None:
            make_panel, notes = self._without_game(sheet, choice, rows)
        else:
            make_panel, notes = self._in_game(sheet, choice, rows, roles, game)
        parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        panels = [make_panel(roles.text(part[0]) if roles else None, part) for part in parts]
        return Choices(panels, names, game, [*map(_summary, panels), *notes, *_gaps(panels)])

    def _without_game(
        self, sheet: Sheet, choice: Column, rows: _Rows
    ) -> tuple[_MakePanel, list[str]]:
        choice.refuse_missing([key(as_text(name)) for name in self.strategies or ()])
        payoffs = self._payoffs(sheet, opponent=None)[1]
        spelt = choice.unified(key)
        given = list(map(as_text, self.strategies or ()))
        codes = choice.positions(given) if given else spelt.codes
        choice.refuse(codes < 0, f"is not among the given strategies {given}")

        def make_panel(role: str | None, part: NDArray[np.intp]) -> Panel:
            used = np.arange(len(given)) if given else np.unique(codes[part])
            if not 2 <= len(used) <= MAX_STRATEGIES:
                raise InputError(
                    f"{choice.place} {choice.rows[part.min()]}: {choice.title} should have 2 to "
                    f"{MAX_STRATEGIES:,} distinct values{f' for role {role!r}' if role else ''}, "
                    f"and has {len(used):,}; a game or the option strategies can name those that "
                    "nobody chose"
                )
            own = None if payoffs is None else payoffs[part]
            grid = (len(used),) if self.ordered else None
            ranges = _range(own), _range(payoffs), _range(own)
            player = Player(role or "subject", 1, len(used), *ranges, grid)
            strategies = given or [spelt.texts[code] for code in used]
            actions = used.searchsorted(codes[part])
            return Panel(role, None, player, strategies, *rows.of(part), actions, own)

        return make_panel, [] if given else _rarities(spelt)

    def _in_game(
        self, sheet: Sheet, choice: Column, rows: _Rows, roles: Column | None, game: Game
    ) -> tuple[_MakePanel, list[str]]:
        if self.opponent and not is_bimatrix(game):
            raise InputError("opponent needs a game of two players; give the payoffs instead")
        opponent = self._optional(sheet, "opponent") if is_bimatrix(game) else None
        if roles:
            seats = game_roles(game, roles, self.role_names)
        elif (fixed := self._fixed_role(sheet, game)) or is_symmetric(game) or len(game.roles) == 1:
            seats = np.full(len(choice.codes), list(game.roles).index(fixed or game.seats[0]))
        else:
            raise sheet.missing(
                "'role', which this game needs as its roles differ; the option role names that "
                f"column, or everyone's role ({' or '.join(game.roles)})"
            )
        decoder = Decoder(game, seats, choice, opponent, *self._payoffs(sheet, opponent))
        meaning, (names, own, other) = decoded = decoder.decode(self.strategies, self.numbered_from)
        payoffs = decoder.game_payoffs(decoded[1]) if opponent else decoder.file_payoffs()

        def make_panel(role: str | None, part: NDArray[np.intp]) -> Panel:
            seat = seats[part[0]]
            game_role = list(game.roles)[seat]
            return Panel(
                role,
                game_role,
                game.player(game_role),
                list(map(as_text, names[seat])),
                *rows.of(part),
                own[part],
                None if payoffs is None else payoffs[part],
                None if other is None else other[part],
                None if other is None else payoff_matrices(game)[game_role].T,
            )

        return make_panel, [f"Choices were read as {meaning}."]

    def _payoffs(
        self, sheet: Sheet, opponent: Column | None
    ) -> tuple[Column | None, NDArray[np.float64] | None]:
        column = self._optional(sheet, "payoff")
        if column is None:
            if opponent is None and self.payoff is None:
                raise sheet.missing(
                    "'payoff'; name it with the option payoff, or give a game and name the column "
                    "of the opponent's choice with the option opponent"
                )
            return None, None
        payoffs = column.numbers(sheet.delimiter, self.decimal)
        column.refuse(abs(payoffs) > LARGEST_PAYOFF, f"is beyond the limit of ±{LARGEST_PAYOFF:g}")
        return column, payoffs

    def _titles(self, option: str) -> tuple[str, ...]:
        """What a column that may be absent may be called. An empty name switches it off."""
        given = getattr(self, option)
        return _USUAL_TITLES[option] if given is None else (given,) if given else ()

    def _optional(self, sheet: Sheet, option: str) -> Column | None:
        titles = self._titles(option)
        present = titles if getattr(self, option) else filter(sheet.has, titles)
        # `opponent` may hold the other's identity where a further column holds their choice.
        return next((sheet.column(title, option) for title in reversed([*present])), None)

    def _fixed_role(self, sheet: Sheet, game: Game | None) -> str | None:
        """The game's role that everyone has, if the option `role` names that and no column."""
        named = game and self.role and self.role in game.roles and not sheet.has(self.role)
        return self.role if named else None

    @field_validator("subject", mode="before")
    @classmethod
    def _list_one_title(cls, titles: Any) -> Any:
        return (titles,) if isinstance(titles, str) else titles

    @model_validator(mode="after")
    def _check(self) -> Self:
        for option in ("strategies", "role_names"):
            names = getattr(self, option) or ()
            if len({key(as_text(name)) for name in names}) < len(names):
                raise ValueError(f"{option} should all differ, in more than letter case")
        if self.strategies and self.numbered_from is not None:
            raise ValueError("give strategies or numbered_from, not both")
        return self


_MakePanel = Callable[[str | None, NDArray[np.intp]], Panel]


class _Rows(NamedTuple):
    subjects: NDArray[np.intp]
    rounds: NDArray[np.int64]

    def of(self, part: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        return self.subjects[part], self.rounds[part]


def _number_subjects(identity: list[Column]) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """Each row's subject, numbered in an order that does not depend on that of the rows."""
    columns = [column.unified(str) for column in identity]
    subjects = first = columns[0].codes
    for column in columns:
        combined = subjects * len(column.texts) + column.codes
        _, first, subjects = np.unique(combined, return_index=True, return_inverse=True)
    if len(first) > MAX_SUBJECTS:
        raise InputError(f"the data has {len(first):,} subjects; the limit is {MAX_SUBJECTS:,}")
    return subjects, pd.DataFrame({c.title: restored(list(map(c.text, first))) for c in columns})


def _refuse_repeats(rounds: Column, order: NDArray[np.intp], keys: NDArray[Any]) -> None:
    same = (np.diff(keys[:, order]) == 0).all(axis=0)
    earlier = np.full(len(order), -1)
    earlier[order[1:][same]] = order[:-1][same]
    rounds.refuse(
        earlier >= 0,
        lambda row: (
            f"is duplicated: the same subject has it at {rounds.place.split()[-1]} "
            f"{rounds.rows[earlier[row]]}. If these are different subjects, list all the columns "
            "that identify one in the option subject"
        ),
    )


def _range(payoffs: NDArray[np.float64] | None) -> tuple[float, float]:
    return (0.0, 1.0) if payoffs is None else (float(payoffs.min()), float(payoffs.max()))


def _summary(panel: Panel) -> str:
    names = panel.strategies
    shown = names if len(names) <= 12 else [*names[:6], "...", *names[-2:]]
    return (
        f"{f'Role {panel.role}: ' if panel.role else ''}{len(panel.actions):,} choices by "
        f"{len(panel.starts):,} subject{'s' * (len(panel.starts) > 1)}, "
        f"among {len(names)} strategies ({', '.join(shown)})."
    )


def _rarities(choice: Column) -> list[str]:
    once = [choice.texts[code] for code in np.flatnonzero(np.bincount(choice.codes) == 1)]
    note = f"Chosen only once, and counted as strategies: {reprlib.repr(once)}. Are they slips?"
    return [note] if once else []


def _gaps(panels: list[Panel]) -> list[str]:
    count = 0
    for panel in panels:
        spans = panel.rounds[panel.starts + panel.lengths - 1] - panel.rounds[panel.starts] + 1
        count += int((spans > panel.lengths).sum())
    note = f"Subjects with gaps in their rounds: {count:,}. Nothing is learnt or forgotten in one."
    return [note] if count else []
