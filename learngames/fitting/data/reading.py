"""From the data to panels of choices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learngames.errors import InputError
from learngames.fitting.data.clusters import find_clusters
from learngames.fitting.data.column import Column, as_number, as_text, key, numbered
from learngames.fitting.data.in_game import InGame
from learngames.fitting.data.matches import forgone_payoffs
from learngames.fitting.data.panel import Choices, Panel
from learngames.fitting.data.records import Records
from learngames.fitting.data.sheet import PLAIN
from learngames.fitting.data.slips import refuse_near_misses
from learngames.fitting.options import MAX_STRATEGIES, FitOptions
from learngames.games.core.game import Game
from learngames.player import Player

MAX_OBSERVATIONS = 1_000
MAX_PANELS = 1_000
_GAPS = "Subjects with gaps in their rounds: {:,}. Nothing is learnt or forgotten in one."
_UNKNOWN = (
    "Choices in matches where another's choice is not known: {:,}. They are scored, but teach "
    "nothing to a model that needs it."
)

type Games = Game | Mapping[Any, Game] | None
type Rows = NDArray[np.intp]


def read_choices(data: Any, games: Games, options: FitOptions) -> Choices:
    """Read the data, and check it against the game or each treatment's game."""
    if games is None and (options["game_parameter"] or options["total"]):
        raise InputError("the options game_parameter and total need a game")
    example = next(iter(games.values()), None) if isinstance(games, Mapping) else games
    records = Records(data, options, example)
    builder = _Panels(records)
    if games is None:
        panels = list(builder.without_game())
    else:
        by_game = _rows_by_game(records, games)
        panels = [panel for game, rows in by_game.items() for panel in builder.in_game(game, rows)]
    panels.sort(key=lambda panel: builder.cells[panel.rows[0]])
    clusters, clustering = find_clusters(records, panels)
    software = [f"Read as output of {records.software.name}."] * (records.software != PLAIN)
    notes = [*software, *map(_summary, panels), *records.notes, *builder.notes]
    notes += [*builder.counts(), *clustering]
    return Choices(panels, records.subject_names(), records.round_names, clusters, notes)


class _Panels:
    """Makes a panel of each treatment and role."""

    def __init__(self, records: Records) -> None:
        self._records, self.notes = records, list[str]()
        self.cells = records.numbered([records.treatment, records.role])
        if self.cells.max() >= MAX_PANELS:
            raise InputError(f"the data has over {MAX_PANELS:,} treatments and roles, the limit")
        self._gaps = self._unknown = 0

    def without_game(self) -> Iterator[Panel]:
        records = self._records
        column, numbers = records.payoffs(needed=True)
        payoffs = numbers if column and column.filled() else None
        choice = records.choice.unified(key)
        seen = records.observation.unified(key) if records.observation else None
        records.refuse_repeats(self.cells, records.numbered([seen]))
        if records.options["observation"] is None and records.table.usual_title("observation"):
            self.notes.append("The column observation is used only if the option names it.")
        for part in self._parts(np.arange(len(records))):
            strategies, actions = self._named(choice, part, "strategies")
            sights, observations = self._named(seen, part, "observations")
            own = None if payoffs is None else payoffs[part]
            role = records.role.text(part[0]) if records.role else None
            if not 2 <= len(strategies) <= MAX_STRATEGIES:
                raise InputError(
                    f"{choice.origins.of(int(part.min()))}: {choice.title} should have 2 to "
                    f"{MAX_STRATEGIES:,} distinct values{f' for role {role!r}' if role else ''}, "
                    f"and has {len(strategies):,}; a game or the option strategies can name those "
                    "that nobody chose"
                )
            if len(sights) > MAX_OBSERVATIONS:
                raise InputError(
                    f"observation has {len(sights):,} distinct values; the limit is "
                    f"{MAX_OBSERVATIONS:,}"
                )
            grid = (len(strategies),) if records.options["ordered"] else None
            ranges = _range(own), _range(payoffs), _range(own)
            yield Panel(
                **self._shared(part, None),
                game_role=None,
                player=Player(role or "subject", len(sights), len(strategies), *ranges, grid),
                strategies=strategies,
                sights=sights,
                observations=observations,
                actions=actions,
                payoffs=own,
            )

    def in_game(self, game: Game, rows: Rows) -> Iterator[Panel]:
        played, panels = InGame(self._records, rows, game), []
        self.notes += played.notes
        moves = np.arange(len(self.cells))  # what tells a subject's rows in one round apart
        for part in self._parts(rows):
            own = rows.searchsorted(part)
            role = list(game.roles)[position := played.roles[own[0]]]
            sights, observations = played.observations(own)
            moves[part] = 0 if game.moves_once else observations
            forgone = None
            if played.profiles is not None:
                forgone = forgone_payoffs(game, played.profiles[own], played.seats[own])
                self._unknown += int((forgone.rows < 0).sum())
            panel = Panel(
                **self._shared(part, game),
                game_role=role,
                player=game.player(role),
                strategies=list(map(_short, played.reading.names[position])),
                sights=list(map(_short, sights)),
                observations=observations,
                actions=played.reading.own[own],
                payoffs=None if played.payoffs is None else played.payoffs[own],
                opponents=forgone.rows if forgone else None,
                forgone=forgone.table if forgone else None,
            )
            panels.append(panel)
        self._records.refuse_repeats(self.cells, moves)
        yield from panels

    def counts(self) -> list[str]:
        return [note.format(n) for note, n in ((_GAPS, self._gaps), (_UNKNOWN, self._unknown)) if n]

    def _parts(self, rows: Rows) -> list[Rows]:
        records = self._records
        keys = records.times, records.subjects, self.cells
        seen = records.numbered([records.observation.unified(key) if records.observation else None])
        order = rows[np.lexsort([each[rows] for each in (seen, *keys)])]
        return np.split(order, np.flatnonzero(np.diff(self.cells[order])) + 1)

    def _shared(self, part: Rows, game: Game | None) -> dict[str, Any]:
        """The fields of a panel that need no reading of the choices."""
        records = self._records
        subjects, times = records.subjects[part], records.times[part]
        periods = _ranks(subjects, times)
        numbers = records.round_names.to_numpy()[part]
        rounds = numbers[:, 0] if numbers.shape[1] == 1 else periods
        if game and not game.moves_once:
            # A round without a move passes too, unless it was spent in another role.
            elsewhere = _ranks(records.subjects, records.times)[part] - periods
            periods = _ranks(records.sessions, records.times)[part] - elsewhere
        else:
            skips = (np.diff(subjects) == 0) & (np.diff(rounds) > 1)
            self._gaps += len(np.unique(subjects[1:][skips]))
        return {
            "role": records.role.text(part[0]) if records.role else None,
            "treatment": records.treatment.text(part[0]) if records.treatment else None,
            "game": game,
            "rows": part,
            "subjects": subjects,
            "rounds": rounds,
            "periods": periods,
        }

    def _named(
        self, column: Column | None, part: Rows, option: Literal["strategies", "observations"]
    ) -> tuple[list[str], Rows]:
        """With no game: the given names or else those that occur, and each row's among them."""
        if column is None:
            return [""], np.zeros(len(part), np.intp)
        records, rows = self._records, np.sort(part)
        own, given = column.take(rows), records.options[option]
        if isinstance(given, Mapping):
            by_role = records.for_role(option, given, records.role)
            given = by_role[records.role.codes[part[0]] if records.role else 0]
        if given:
            names = list(map(as_text, given))
            codes = own.positions(given)
            own.refuse(codes < 0, f"is not among the given {option} {names}")
        else:
            own = own.unified(key)
            names, codes = own.texts, own.codes
            if option == "strategies" and len(names) <= MAX_STRATEGIES:
                self.notes += refuse_near_misses(own)
        return names, codes[rows.searchsorted(part)]


def _rows_by_game(records: Records, games: Game | Mapping[Any, Game]) -> dict[Game, Rows]:
    treatment, parameter = records.treatment, records.options["game_parameter"]
    if not parameter and not isinstance(games, Mapping):
        return {games: np.arange(len(records))}
    if treatment is None:
        raise InputError("game is given by treatment, so the option by should name their column")
    if isinstance(games, Mapping):
        found = treatment.positions(list(games))
        treatment.refuse(found < 0, f"has no game: they are given for {list(games)}")
        first = np.unique(treatment.codes, return_index=True)[1]
        each_game = [list(games.values())[position] for position in found[first]]
    else:
        each_game = [games] * len(treatment.texts)
    if parameter:
        values = [_setting(text) for text in treatment.texts]
        each_game = [g.replace(**{parameter: v}) for g, v in zip(each_game, values, strict=True)]
    return {
        game: np.flatnonzero(np.array([each == game for each in each_game])[treatment.codes])
        for game in each_game
    }


def _setting(text: str) -> Any:
    """A cell as the value of a parameter."""
    number = as_number(text)
    return text if np.isnan(number) else number if number % 1 else int(number)


def _ranks(owners: Rows, times: Rows) -> NDArray[np.int64]:
    """How many distinct times, up to its own, each row's owner has."""
    steps = numbered(owners, times)
    return steps - pd.Series(steps).groupby(owners).transform("min").to_numpy() + 1


def _range(payoffs: NDArray[np.float64] | None) -> tuple[float, float]:
    return (0.0, 1.0) if payoffs is None else (float(payoffs.min()), float(payoffs.max()))


def _short(name: Any) -> str:
    return f"{name:.10g}" if isinstance(name, float) else as_text(name)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-2:]])


def _summary(panel: Panel) -> str:
    title = panel.title
    sights = f", at {len(panel.sights)} observations ({_some(panel.sights)})"
    return (
        f"{f'{title[0].upper()}{title[1:]}: ' if title else ''}{len(panel.actions):,} choices by "
        f"{len(panel.starts):,} subject{'s' * (len(panel.starts) > 1)}, among "
        f"{len(panel.strategies)} strategies ({_some(panel.strategies)})"
        f"{sights * (len(panel.sights) > 1)}."
    )
