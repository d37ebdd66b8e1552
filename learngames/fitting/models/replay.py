"""A rule, replayed over each subject's own history, with a subject in each lane."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.rule import Rule
from learngames.agents.tracing.traced_role import TracedRole, Visit
from learngames.fitting.data.panel import Panel
from learngames.ops import Value, log, maximum, total, where
from learngames.simd.compiler import Executable
from learngames.simd.lanes import F64, I32
from learngames.simd.machine_code import native_width
from learngames.simd.program import Program
from learngames.simd.rows import Row
from learngames.simd.shared import SharedArrays
from learngames.simd.tables import Table

LOG_LIKELIHOOD, DEVIATION = range(2)
"""The rows of an array of scores."""

_ROLE = "own"
_ENTRY = 3  # the numbers of one choice: action, payoff, and where its forgone payoffs start
_LEAST_CHANCE = 1e-300  # a plain weight that has underflowed must not make the score infinite
_MOST_GROUPS = 16  # a batch of them stays in the first-level cache


class Replay:
    """Scores any rule that has the form of `example`, or zeros in place of its floats."""

    def __init__(self, example: Rule, panel: Panel) -> None:
        self._panel, self._shared = panel, _flatten(panel)
        program = Program(width=native_width() // 2)
        _trace(program, example, panel, self._shared)
        self._layout, self._executable = program.layout, Executable(program)
        # Histories of like length share a batch, so that few lanes idle.
        self._order = np.argsort(-panel.lengths, kind="stable")
        shape = (-(-len(self._order) // program.width), program.width)
        self._work = self._layout.blocks(shape[0])
        self._fields: Any = _Fields(self._layout, self._work, shape)
        for name, entries in (("first entry", _ENTRY * panel.starts), ("length", panel.lengths)):
            self._fields[name][..., 0, 0].flat[: len(self._order)] = entries[self._order]
        blocks = self._work.reshape(shape[0], -1)
        self._batches = [
            (blocks[groups].reshape(-1), groups, rounds)
            for groups, rounds in _batches(panel.lengths[self._order][:: program.width])
        ]

    def scores(self, rule: Rule) -> NDArray[np.float64]:
        """Each history's log-likelihood, and its sum of quadratic deviations."""
        self._start(rule)
        for work, groups, rounds in self._batches:
            self._play(work, groups, rounds)
        scores = np.empty((2, len(self._order)))
        scores[:, self._order] = self._fields["scores"].reshape(-1, 2)[: len(self._order)].T
        return scores

    def probabilities(self, rule: Rule) -> NDArray[np.float64]:
        """For each choice, the probability of each action given the subject's earlier rounds."""
        self._start(rule)
        panel, width = self._panel, self._layout.width
        weights = np.empty((len(panel.actions), panel.player.actions))
        for work, groups, rounds in self._batches:
            histories = self._order[groups.start * width : groups.stop * width]
            for finished in range(rounds):
                self._play(work, groups, 1)
                playing = histories[panel.lengths[histories] > finished]
                rows = self._fields["weights"][groups].reshape(-1, panel.player.actions)
                weights[panel.starts[playing] + finished] = rows[: len(playing)]
        return weights / weights.sum(axis=1, keepdims=True)

    def _start(self, rule: Rule) -> None:
        player = self._panel.player
        self._layout.fill(self._fields, (rule, player))
        # Nobody knows a subject's random first values, so each stands at its mean.
        first = rule.for_player(player).start(player, lambda: np.full((1, *player.shape), 0.5))
        self._fields[f"{_ROLE} values"] = first
        self._fields["scores"] = self._fields["finished"] = 0

    def _play(self, work: NDArray[np.uint32], groups: slice, rounds: int) -> None:
        self._executable.run(work, first=rounds, shared=self._shared)


class _Fields:
    """A program's named tables, as arrays (groups, lanes, rows, columns) in its memory."""

    def __init__(self, layout: Any, work: NDArray[np.uint32], shape: tuple[int, int]) -> None:
        self._views = {
            name: np.ndarray(
                (*shape, *field.shape),
                field.dtype,
                work,
                field.offset,
                (layout.block_size, *field.strides),
            )
            for name, field in layout.fields.items()
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._views[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._views[name][...] = value


def _flatten(panel: Panel) -> NDArray[np.float64]:
    """Each choice's entry, and then the table of forgone payoffs."""
    entries = np.zeros((len(panel.actions), _ENTRY))
    entries[:, 0], entries[:, 1] = panel.actions, panel.payoffs
    if panel.opponents is None or panel.forgone is None:
        return entries.ravel()
    entries[:, 2] = entries.size + panel.opponents * panel.player.actions
    return np.concatenate([entries.ravel(), panel.forgone.ravel()])


def _batches(lengths: NDArray[np.intp]) -> Iterator[tuple[slice, int]]:
    """Runs of groups, from the longest history of each, with the rounds that each run needs."""
    start = 0
    while start < len(lengths):
        count = int((lengths[start : start + _MOST_GROUPS] >= 0.75 * lengths[start]).sum())
        yield slice(start, start + count), int(lengths[start])
        start += count


def _trace(program: Program, rule: Rule, panel: Panel, shared: NDArray[np.float64]) -> None:
    """One task, which plays `first` more rounds. A lane past its history's end scores nothing."""
    size = panel.player.actions
    learner = TracedRole(
        program, _ROLE, rule, [panel.player], lambda source: source, F64, never_rests=True
    )
    data = SharedArrays(program, shared).lookup(lambda array: array)
    first, length, clock = (Table(program, n, I32) for n in ("first entry", "length", "finished"))
    scores, kept = Table(program, "scores", F64, 1, 2), Table(program, "weights", F64, 1, size)
    with program.task(0), program.staged_loop(program.first):
        finished = clock.get()
        period, playing = finished + 1, finished < length.get()
        clock.set(period)
        entry = first.get() + where(playing, finished, 0) * _ENTRY
        action = data[entry].astype(I32)
        stored, values = learner.read(0, finished)
        weights = learner.weights(values, period)
        kept.store(0, weights)
        for column, score in enumerate(_score(kept.fetch(0), weights.logarithm, action)):
            scores.set(scores.get(0, column) + where(playing, score, 0.0), 0, column)
        program.next_stage()

        def forgone() -> Row:
            start = data[entry + 2].astype(I32)
            return Row(program, size, lambda other: data[start + other])

        learner.learn(Visit(0, stored, values, action), data[entry + 1], period, forgone)


def _score(weights: Row, logarithms: Row | None, action: Value) -> tuple[Value, Value]:
    """A choice's log probability, exact for exponential weights, and its deviation."""
    chosen = Row(weights.program, weights.size, lambda other: action == other)
    mass = total(weights)
    scale = 1 / mass
    errors = weights * scale - where(chosen, 1.0, 0.0)
    if logarithms is None:
        log_probability = log(maximum(total(where(chosen, weights, 0.0)) * scale, _LEAST_CHANCE))
    else:
        log_probability = total(where(chosen, logarithms, 0.0)) - log(mass)
    return log_probability, total(errors * errors)
