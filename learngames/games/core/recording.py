"""Run a game's `play` once on symbols, and keep what it did as a list of steps."""

import inspect
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray

from learngames.errors import unknown
from learngames.games.core.moves import Chance, Choice, Pick
from learngames.games.core.tables import with_indexable_tables
from learngames.simd import symbols
from learngames.simd.bounds import Bounds
from learngames.simd.lanes import BOOL, F64, whole_type
from learngames.simd.places import Place, in_library
from learngames.simd.streams import DRAW_BITS
from learngames.simd.symbols import Graph, Node, Symbol
from learngames.simd.traced import Value
from learngames.user_code import mistake

MOVES = ("choice", "chance", "pick")
INPUTS = (*MOVES, "member", "state")
MAX_MOVES = 10_000


class Step(NamedTuple):
    """An operation on the results of earlier steps, which are given by their positions.

    A move's result is its answer. The step "require" reports its operand, unless that is 0.
    """

    name: str
    operands: tuple[int, ...]
    dtype: np.dtype[Any]
    detail: Any
    finite: bool
    cases: int = 0  # how many values one of the `INPUTS` can take


class Plan(NamedTuple):
    """All that a match does, apart from its floats and the contents of its tables."""

    steps: tuple[Step, ...]
    payoffs: tuple[int, ...]
    state: int


@dataclass
class Recording:
    """A plan, and the data of one game."""

    plan: Plan
    floats: list[float]
    tables: list[NDArray[Any]]
    bounds: list[Bounds]  # of each step
    mistakes: list[tuple[str, Place | None]]  # numbered from 1

    @override
    def __eq__(self, other: Any) -> bool:
        def parts(recording: Recording) -> Any:
            tables = [table.tobytes() for table in recording.tables]
            return recording.plan, list(map(float.hex, recording.floats)), tables

        return parts(self) == parts(other)

    def without_checks(self) -> Recording:
        """The same match, for a game in which no mistake can happen."""
        steps, payoffs, state = self.plan
        kept = needed(steps, [*payoffs, state, *positions(steps, *MOVES)])
        new = {old: position for position, old in enumerate(kept)}
        moved = (
            steps[old]._replace(operands=tuple(new[n] for n in steps[old].operands)) for old in kept
        )
        plan = Plan(tuple(moved), tuple(new[old] for old in payoffs), new[state])
        return Recording(plan, self.floats, self.tables, [self.bounds[old] for old in kept], [])


def positions(steps: Sequence[Step], *names: str) -> list[int]:
    return [position for position, step in enumerate(steps) if step.name in names]


def needed(steps: Sequence[Step], results: Iterable[int]) -> list[int]:
    """The positions of these steps and of all that they are computed from, in order."""
    found = set(results)
    for position in range(max(found, default=0), -1, -1):
        if position in found:
            found.update(steps[position].operands)
    return sorted(found)


def record(game: Any) -> Recording:
    return _Recorder(game).run()


class _Recorder:
    def __init__(self, game: Any) -> None:
        self._game, self._graph = game, Graph()
        self._events: list[Node] = []
        self._place: Place | None = None

    def run(self) -> Recording:
        game, graph = self._game, self._graph
        graph.frame, has_state = inspect.currentframe(), game.own_states > 1
        given: list[Any] = [list(self._members())]
        if has_state:
            given.append(Symbol(graph, graph.node("state", (), int, (0, game.own_states - 1))))
        play = with_indexable_tables(game).play(*given)
        if not inspect.isgenerator(play):
            raise self._mistake("it should yield the moves of a match, as in `a = yield Choice(0)`")
        payoffs, state = self._play_out(play), 0
        if has_state:
            if (
                not isinstance(payoffs, tuple | list)
                or len(payoffs) != 2
                or not _is_row(payoffs[0])
            ):
                raise self._mistake("a game with a state should return (payoffs, next_state)")
            payoffs, state = payoffs
        if not _is_row(payoffs) or len(payoffs) != len(game.seats):
            raise self._mistake(
                f"it should return a payoff for each of its {len(game.seats)} seats"
            )
        results = [self._payoff(payoff) for payoff in payoffs]
        results.append(self._whole(state, "the next state", 0, game.own_states - 1))
        self._require(*results)
        graph.frame = None
        return self._finish([result.node for result in results])

    def _members(self) -> Iterable[Symbol]:
        graph, seat = self._graph, 0
        for name, role in self._game.roles.items():
            count = self._game.members[name]
            for own in range(role.seats):
                known = (own, own) if count == role.seats else (0, count - 1)
                yield Symbol(graph, graph.node("member", (), int, known, seat))
                seat += 1

    def _play_out(self, play: Any) -> Any:
        answer = None
        for _ in range(MAX_MOVES + 1):
            try:
                move = play.send(answer)
            except StopIteration as end:
                self._place = None
                return end.value
            self._place = _paused_at(play)
            answer = self._answer(move)
        raise self._mistake(f"a match has more than {MAX_MOVES:,} moves, which is the limit")

    def _answer(self, move: Any) -> Symbol:
        game = self._game
        if isinstance(move, Choice):
            if not isinstance(move.seat, int | np.integer) or move.seat not in range(
                len(game.seats)
            ):
                raise self._mistake(
                    f"seat should be a fixed number from 0 to {len(game.seats) - 1}"
                )
            role = game.roles[game.seats[move.seat]]
            reached = self._symbol(move.reached, "reached", bool)
            sees = self._whole(
                move.sees, f"what {game.seats[move.seat]} sees", 0, role.observations - 1
            )
            if sees.fault is not None:  # what is not seen cannot be wrong
                sees.fault = symbols.where(reached, sees, 0).fault
            most = (role.actions - 1) * reached.node.bounds[1]
            return self._move("choice", int(move.seat), most, sees, reached)
        if isinstance(move, Chance):
            if move.name not in game.lotteries:
                raise self._mistake(unknown("lottery", move.name, game.lotteries))
            return self._move("chance", move.name, len(game.lotteries[move.name]) - 1)
        if isinstance(move, Pick) and isinstance(move.name, str):
            count = self._whole(move.count, "the count of a Pick", 1, 2**DRAW_BITS - 1)
            return self._move("pick", move.name, count.node.bounds[1] - 1, count)
        raise self._mistake("it should yield Choice(seat), Chance(name) or Pick(name, count)")

    def _move(self, name: str, detail: Hashable, most: int, *operands: Symbol) -> Symbol:
        self._require(*operands)
        node = self._event(name, [operand.node for operand in operands], (0, most), detail)
        return Symbol(self._graph, node if most else self._graph.constant(0))

    def _event(
        self, name: str, operands: Sequence[Node], known: Bounds, detail: Any = None
    ) -> Node:
        node = self._graph.nodes[len(self._events)] = Node(
            name, tuple(operands), detail, int, known
        )
        self._events.append(node)
        return node

    def _require(self, *values: Symbol) -> None:
        faults = [Symbol(self._graph, value.fault) for value in values if value.fault]
        while len(faults) > 1:
            faults.append(symbols.extreme("maximum", faults.pop(), faults.pop()))
        if faults:
            self._event("require", [faults[0].node], (0, 0))

    def _symbol(self, value: Value, what: str, kind: symbols.Kind | None = None) -> Symbol:
        try:
            symbol = self._graph.symbol(value)
            return symbol.cast(kind) if kind else symbol
        except TypeError as error:
            raise self._mistake(f"{what} should be one number: {error}") from None

    def _whole(self, value: Value, what: str, low: int, high: int) -> Symbol:
        if (symbol := self._symbol(value, what)).node.kind is float:
            raise self._mistake(
                f"{what} should be a whole number: use // in place of /, or round()"
            )
        confined = (+symbol).confined(
            low, high, f"{what} should be from {low} to {high}", self._place
        )
        return Symbol(self._graph, confined.node, confined.fault)

    def _payoff(self, value: Value) -> Symbol:
        payoff = self._symbol(value, "each payoff", float)
        if math.isinf(payoff.node.bounds[0]):
            return payoff.failing(
                ~(abs(payoff) < math.inf), "a payoff is not finite", payoff.origin
            )
        return payoff

    def _mistake(self, problem: str) -> Exception:
        return mistake(self._game, "play", problem, self._place)

    def _finish(self, results: list[Node]) -> Recording:
        graph, live = self._graph, {*self._events, *results}
        for node in reversed(graph.nodes.values()):
            if node in live:
                live.update(node.operands)
        order = {node: n for n, node in enumerate(x for x in graph.nodes.values() if x in live)}
        floats, tables, steps = list[float](), dict[Hashable, int](), []
        for node in order:
            detail: Any = node.detail
            if node.name == "float":
                floats.append(graph.floats[detail])
                detail = len(floats) - 1
            elif node.name == "lookup":
                detail = tables.setdefault(detail, len(tables)), graph.tables[detail][0].shape
            dtype = (
                whole_type(node.bounds) if node.kind is int else F64 if node.kind is float else BOOL
            )
            operands = tuple([order[operand] for operand in node.operands])
            cases = node.bounds[1] + 1 if node.name in INPUTS else 0
            steps.append(
                Step(node.name, operands, dtype, detail, node.bounds[0] != -math.inf, cases)
            )
        *payoffs, state = (order[node] for node in results)
        arrays = [_standard(graph.tables[key][0]) for key in tables]
        plan = Plan(tuple(steps), tuple(payoffs), state)
        return Recording(
            plan, floats, arrays, [node.bounds for node in order], list(graph.mistakes)
        )


def _is_row(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping | set)


def _paused_at(play: Any) -> Place:
    """The innermost `yield` of the user's at which a generator waits."""
    inner = play.gi_yieldfrom
    if inspect.isgenerator(inner) and not in_library(inner.gi_code.co_filename):
        return _paused_at(inner)
    return play.gi_code.co_filename, play.gi_frame.f_lineno


def _standard(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype({"b": bool, "f": np.float64}.get(array.dtype.kind, np.int64), copy=False)
