"""Fuse any game and any rules into one program, by tracing a round of play."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.tracing.traced_role import TracedRole, Visit, start_role
from learngames.games.core.matching import seat_members
from learngames.games.core.moves import Chance, Choice, Move, Pick, play_out, replay
from learngames.ops import Value, maximum, minimum, where
from learngames.runners.cell import Cell, Job
from learngames.runners.expected import ExpectedValues
from learngames.runners.kernel.lane_queue import CHECK, PLAY
from learngames.runners.stopping import count_steady_checks
from learngames.simd.compiler import Executable
from learngames.simd.lanes import I32, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.streams import Streams, first_states
from learngames.simd.tables import Table


class _Order:
    """A role's permutation, stored as offsets so that a blank record is in order."""

    def __init__(self, program: Program, role: str, members: int) -> None:
        self._offsets = Table(program, f"{role} order", I32, members)

    def __getitem__(self, position: Value) -> Value:
        return self._offsets.get(position) + position

    def __setitem__(self, position: Value, member: Value) -> None:
        self._offsets.set(member - position, position)


class Fusion:
    """The program for all cells of one form.

    Task PLAY plays `first` periods. Task CHECK makes a stopping test with tolerance `number` in
    the lanes whose field "due" is set, and leaves the lowest count in the field "steady".
    """

    def __init__(self, cell: Cell, width: int, checks: bool) -> None:
        self.program = program = Program(width)
        self.shared = SharedArrays(program, cell)
        self._game, self._traced_game = (
            cell.game,
            cell.game.traced(self.shared, lambda cell: cell.game),
        )
        self._learners: dict[str, TracedRole] = {}
        for role, rule in cell.agents.items():
            twins = (each for other, each in self._learners.items() if cell.agents[other] == rule)
            self._learners[role] = TracedRole(
                program,
                role,
                rule,
                cell.game.players[role],
                partial(_rule_and_player, role),
                twin=next(twins, None),
                never_rests=cell.game.moves_once
                and not cell.game.edges
                and cell.game.roles[role].observations == 1,
            )
        self._chance: dict[str, Streams] = {}
        self._orders = {role: _Order(program, role, n) for role, n in cell.game.members.items()}
        self._finished = Table(program, "finished", I32)
        # On a graph, members of the second role take part in different numbers of matches.
        self._own_clocks = {
            role: Table(program, f"{role} finished", I32, cell.game.members[role])
            for role in (cell.game.seats[1:] if cell.game.edges else ())
        }
        with program.task(PLAY), program.staged_loop(program.first):
            self._trace_round()
        if checks:
            with program.task(CHECK):
                self._trace_check()
        self.executable, self.word_map = Executable(program), program.layout.word_map()

    def start(self, records: NDArray[Any], job: Job, seed: int) -> None:
        """Fill blank records with the first state of a job's runs."""
        self.program.layout.fill(records, job.cell)
        for role, rule in job.cell.agents.items():
            start_role(records, role, rule, job.cell.game.players[role], seed, job.runs)
        for name in self._chance:
            records[f"chance {name}"][:, 0] = first_states(seed, job.runs, name)

    def _trace_round(self) -> None:
        period = self._finished.get() + 1
        self._finished.set(period)
        for learners in self._learners.values():
            learners.prepare(period)
        matches = self._game.matches
        with self.program.staged_loop(matches) if matches > 1 else nullcontext(0) as match:
            members = seat_members(self._traced_game, match, self._orders, self._pick)
            self._trace_match(members, period)

    def _trace_match(self, members: Sequence[Value], period: Value) -> None:
        program, seats = self.program, self._game.seats
        periods = [
            self._tick(role, member, period) for role, member in zip(seats, members, strict=True)
        ]
        visits: list[tuple[int, Visit]] = []
        history: list[Value] = []

        def answer(move: Move) -> Value:
            if isinstance(move, Pick):
                history.append(self._draw(move.name))
                return move.outcome(history[-1])
            if isinstance(move, Choice):
                visit = self._choose(move, members[move.seat], periods)
                visits.append((move.seat, visit))
                history.append(where(move.reached, visit.action, 0))
            else:
                history.append(self._lottery(move))
            return history[-1]

        def forgone(seat: int) -> Row:
            def payoff(action: Value) -> Value:
                return replay(self._traced_game.match(members), history, seat, action)

            return Row(program, self._game.roles[seats[seat]].actions, payoff)

        payoffs = play_out(self._traced_game.match(members), answer).payoffs
        # Narrowed here, so that fewer bytes pass from this stage to the next ones.
        payoffs = [
            as_lanes(program, p, self._learners[r].dtype)
            for p, r in zip(payoffs, seats, strict=True)
        ]
        for seat, visit in visits:
            self._learners[seats[seat]].values.aim(visit.row, visit.action)
        for seat, visit in visits:
            self._learners[seats[seat]].learn(
                visit, payoffs[seat], periods[seat], partial(forgone, seat)
            )

    def _choose(self, move: Choice, member: Value, periods: Sequence[Value]) -> Visit:
        learners = self._learners[self._game.seats[move.seat]]
        if learners.rule.feedback == "values":
            other = self._learners[self._game.seats[1 - move.seat]]
            expected = ExpectedValues(self.shared, self._game, move.seat, lambda cell: cell.game)
            expected.take_policy(lambda row: other.weights_at(row, periods[1 - move.seat] - 1, 1))
            learners.values.store(move.sees, expected.at(move.sees))
        return learners.choose(member, move.sees, periods[move.seat], move.reached)

    def _tick(self, role: str, member: Value, period: Value) -> Value:
        if role in self._own_clocks:
            period = self._own_clocks[role].get(member) + 1
            self._own_clocks[role].set(period, member)
        return period

    def _draw(self, name: str) -> Value:
        return self._chance.setdefault(name, Streams(self.program, f"chance {name}")).draw()

    def _pick(self, move: Pick) -> Value:
        return move.outcome(self._draw(move.name))

    def _lottery(self, move: Chance) -> Value:
        thresholds = [
            self.program.parameter(I32, partial(_threshold, move.name, index))
            for index in range(len(self._game.thresholds[move.name]))
        ]
        return as_lanes(self.program, move.outcome(self._draw(move.name), thresholds), I32)

    def _trace_check(self) -> None:
        due, lowest = Table(self.program, "due", I32).get() != 0, np.iinfo(I32).max
        finished = self._finished.get()
        for role, learners in self._learners.items():
            if learners.rule.feedback != "values":  # such a policy moves only with the other's
                learners.prepare(maximum(finished, 1))
                members, weights = self._game.members[role], partial(self._weights, role, finished)
                steady = count_steady_checks(
                    learners.values, members, weights, due, self.program.number
                )
                lowest = minimum(steady, lowest)
        Table(self.program, "steady", I32).set(lowest)

    def _weights(self, role: str, finished: Value, member: Value, row: Value) -> Row:
        clock = self._own_clocks.get(role)
        return self._learners[role].weights_at(row, clock.get(member) if clock else finished)


def _rule_and_player(role: str, cell: Cell) -> Any:
    return cell.agents[role], cell.game.players[role][0]


def _threshold(name: str, index: int, cell: Cell) -> int:
    return cell.game.thresholds[name][index]
