"""The program that scores one choice of each history, and then learns from it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.traced_role import TracedRole, Visit
from learngames.fitting.data.panel import Panel
from learngames.ops import Value, log, maximum, total, where
from learngames.simd.lanes import F64, I32, as_lanes
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

ROLE = "own"
_LEAST_CHANCE = 1e-300  # a plain weight that has underflowed must not make the score infinite
_LEAST_FIT = 1e-100  # of a draw, so that products of them stay clear of the slow subnormals


class Entries:
    """The numbers of each choice, end to end, and then the table of forgone payoffs.

    Those that the program can do without are left out, since each costs it a slow read.
    """

    def __init__(self, rule: Rule, panel: Panel) -> None:
        assert panel.payoffs is not None
        columns = {"action": panel.actions, "payoff": np.nan_to_num(panel.payoffs)}
        known, forgone = ~np.isnan(panel.payoffs), np.zeros(0)
        if rule.feedback == "forgone":
            assert panel.opponents is not None
            assert panel.forgone is not None
            known &= panel.opponents >= 0
            columns["forgone"] = panel.opponents.clip(0) * panel.player.actions
            forgone = np.append(panel.forgone, np.zeros(panel.player.actions))
        if not known.all():
            columns["known"] = known
        periods = panel.periods - (0 if known.all() else panel.earlier(1.0 - known))
        counted = np.arange(len(known)) - panel.starts[panel.histories] + 1
        if (periods != counted).any():
            columns["period"] = periods
        self.never_rests = panel.player.observations == 1 and bool((periods <= counted).all())
        if panel.player.observations > 1:
            columns["observation"] = panel.observations
        if rule.foresight:
            columns["next observation"] = np.roll(panel.observations, -1)
        self.names, self.forgone_start = list(columns), len(columns) * len(known)
        self.shared: NDArray[np.float64] = np.append(np.transpose([*columns.values()]), forgone)


def trace_replay(program: Program, rule: Rule, panel: Panel, entries: Entries, draws: int) -> None:
    """One task, which plays `first` more moves. A lane past its history's end scores nothing."""
    size, players = panel.player.actions, [panel.player] * draws
    learner = TracedRole(
        program, ROLE, rule, players, lambda s: s, F64, never_rests=entries.never_rests
    )
    data = SharedArrays(program, entries.shared).lookup(lambda array: array)
    first, length, clock = (Table(program, n, I32) for n in ("first entry", "length", "finished"))
    scores, kept = Table(program, "scores", F64, 1, 2), Table(program, "weights", F64, 1, size)
    with program.task(0), program.staged_loop(program.first):
        finished = clock.get()
        playing = finished < length.get()
        clock.set(finished + 1)
        start = (first.get() + where(playing, finished, 0)) * len(entries.names)
        entry: dict[str, Value] = {
            name: data[start + k] if name == "payoff" else data[start + k].astype(I32)
            for k, name in enumerate(entries.names)
        }
        action = entry["action"]
        period: Value = entry.get("period", finished + 1)
        observation = entry.get("observation", 0)
        # Further tables are read when the replay is over, so they stop with the history.
        known = playing if rule.keeps else True
        known = known & (entry["known"] > 0) if "known" in entry else known
        chosen = Row(program, size, lambda other: action == other)

        def forgone() -> Row:
            row = entry["forgone"] + entries.forgone_start
            return Row(program, size, lambda other: data[row + other])

        def move(member: Value, predict: Callable[[Row], None]) -> None:
            row = learner.row(member, observation)
            stored, values = learner.read(row, period - 1)
            predict(learner.weights(values, period, row))
            program.next_stage()
            ahead = None
            if rule.foresight:
                ahead = learner.read(learner.row(member, entry["next observation"]), period - 1)[1]
            visit = Visit(row, stored, values, action, known)
            learner.learn(visit, entry["payoff"], period, forgone, ahead)

        def score(logarithms: Row | None) -> None:
            for column, amount in enumerate(_score(kept.fetch(0), logarithms, chosen)):
                scores.set(scores.get(0, column) + where(playing, amount, 0.0), 0, column)

        def predict(weights: Row) -> None:
            kept.store(0, weights)
            score(weights.logarithm)

        if draws == 1:
            move(0, predict)
        else:
            learner.prepare(period)
            # Without foresight, the first values at one observation have no bearing on another.
            apart = (0, 1) if rule.foresight else (observation, panel.player.observations)
            _average_draws(kept, chosen, move, draws, *apart)
            score(None)


def _average_draws(
    kept: Table,
    chosen: Row,
    move: Callable[[Value, Callable[[Row], None]], None],
    draws: int,
    part: Value,
    parts: int,
) -> None:
    """Put the draws' weighted prediction into `kept`, and weight them anew by Bayes's rule."""
    program = kept.program
    fits = Table(program, "fit of draw", F64, draws * parts)
    totals = Table(program, "fit of draws", F64, parts)
    scale = 1 / totals.get(part)
    kept.store(0, Row(program, chosen.size, lambda _: 0.0))

    def step(draw: Value, so_far: Value) -> list[Value]:
        def predict(weights: Row) -> None:
            weights = weights.now()
            share = fits.get(draw * parts + part) * scale / total(weights)
            fit = maximum(share * total(where(chosen, weights, 0.0)), _LEAST_FIT)
            fits.set(fit, draw * parts + part)
            kept.store(0, kept.fetch(0) + weights * share)

        move(draw, predict)
        return [so_far + fits.get(draw * parts + part)]

    totals.set(program.fold(draws, step, as_lanes(program, 0, F64), unroll=1)[0], part)


def _score(weights: Row, logarithms: Row | None, chosen: Row) -> tuple[Value, Value]:
    """A choice's log probability, exact for exponential weights, and its deviation."""
    mass = total(weights)
    scale = 1 / mass
    errors = weights * scale - where(chosen, 1.0, 0.0)
    if logarithms is None:
        log_probability = log(maximum(total(where(chosen, weights, 0.0)) * scale, _LEAST_CHANCE))
    else:
        log_probability = total(where(chosen, logarithms, 0.0)) - log(mass)
    return log_probability, total(errors * errors)
