"""A rule, replayed over each subject's own history, with a subject in each lane."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from learngames.agents.rule import Rule
from learngames.agents.tracing.kept import first_tables
from learngames.fitting.data.panel import Panel
from learngames.fitting.models.replay_trace import ROLE, Entries, trace_replay
from learngames.simd.compiler import Executable
from learngames.simd.machine_code import native_width
from learngames.simd.program import Program

LOG_LIKELIHOOD, DEVIATION = range(2)
"""The kinds of score, and the rows of an array of both."""

_MOST_GROUPS, _BATCH_BYTES = 16, 2**15  # a batch stays in the first-level cache
_MOST_DRAWN, _FEWEST_DRAWS = 2**23, 8  # first values in memory, and the least that are of use
_ONE = np.ones((1, 1, 1))


class Replay:
    """Scores any rule that has the form of `example`, or zeros in place of its floats.

    Nobody knows a subject's random first values. So a rule that has them is replayed from `draws`
    sets, and each prediction weights these by how well they explain the earlier choices.
    """

    def __init__(self, example: Rule, panel: Panel, draws: int) -> None:
        self._example, self.panel, self._entries = example, panel, Entries(example, panel)
        room = _MOST_DRAWN // (len(panel.starts) * math.prod(panel.player.shape))
        self.draws = min(draws, room) if draws and room >= _FEWEST_DRAWS else 1
        self._lanes: dict[int, _Lanes] = {}

    def score(self, rule: Rule, kind: int) -> NDArray[np.float64]:
        """Each history's log-likelihood, or its sum of quadratic deviations."""
        return self._started(rule).score(kind)

    def probabilities(self, rule: Rule) -> NDArray[np.float64]:
        """For each choice, the probability of each action given the subject's earlier rounds."""
        return self._started(rule).probabilities()

    def code(self) -> str:
        """The traced instructions."""
        return _traced(self._example, self.panel, self._entries, 1).text()

    def last_table(self, name: str) -> NDArray[np.float64]:
        """For each history, a table of a rule that draws nothing, as its last replay left it."""
        return self._lanes[1].by_history(f"{ROLE} {name}")

    def focused_likelihoods(
        self, rule: Rule, centres: NDArray[np.float64], widths: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Log-likelihoods by importance sampling, from draws around each history's likely ones.

        Both arrays are (histories, observations, actions), on the scale on which the rule's
        uniform numbers are standard normal.
        """
        # Choices say little of the level of a row, so that stays as uncertain as it was.
        widths, noise = widths[:, None], self._noise
        level = 1 / widths.mean(axis=-1)
        normal = centres[:, None] + widths * (
            noise + ((level - 1) * noise.mean(axis=-1))[..., None]
        )
        logs = (
            (_squares(noise) - _squares(normal)) / 2 + np.log(widths).sum(axis=-1) + np.log(level)
        )
        logs = logs.sum(axis=-1, keepdims=True) if rule.foresight else logs
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        correction = logs.max(axis=1) + np.log(weights.mean(axis=1))
        return self._drawn(rule, normal, weights).score(LOG_LIKELIHOOD) + correction.sum(axis=1)

    def _started(self, rule: Rule) -> _Lanes:
        player, is_random = self.panel.player, False

        def middles() -> NDArray[np.float64]:
            nonlocal is_random
            is_random = True
            return np.full((1, *player.shape), 0.5)

        first = first_tables(rule, player, middles, 1)
        if is_random and self.draws > 1:
            return self._drawn(rule, self._noise, np.ones((*self._noise.shape[:2], 1)))
        return self._lanes_for(1).start(rule, first)

    def _drawn(
        self, rule: Rule, normal: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> _Lanes:
        uniforms = ndtr(normal).reshape(-1, *self.panel.player.shape)
        first = first_tables(rule, self.panel.player, lambda: uniforms, len(uniforms))
        return self._lanes_for(self.draws).start(rule, first, weights)

    @cached_property
    def _noise(self) -> NDArray[np.float64]:
        """Standard normal numbers (histories, draws, observations, actions), spread evenly.

        Each history has its own, so that their errors cancel. Its choices say which, not its name.
        """
        from scipy.stats import qmc  # slow to import

        panel, generator = self.panel, np.random.default_rng(0)
        observations, actions = panel.player.shape
        points = qmc.Sobol(actions, rng=0).random_base2((self.draws - 1).bit_length())
        orders = generator.random((self.draws, observations)).argsort(axis=0)
        marks = np.bincount(panel.histories, (panel.actions + 1) * np.sqrt(panel.periods))
        shifts = generator.random((len(marks), 1, observations, actions))[marks.argsort().argsort()]
        # Folded at the ends, so that a shift opens no gap between the points.
        return ndtri(abs(2 * ((points[orders] + shifts) % 1) - 1).clip(1e-9, 1 - 1e-9))

    def _lanes_for(self, draws: int) -> _Lanes:
        if draws not in self._lanes:
            self._lanes[draws] = _Lanes(self._example, self.panel, self._entries, draws)
        return self._lanes[draws]


class _Lanes:
    """The compiled replay, and the memory of as many histories as it plays at once."""

    def __init__(self, example: Rule, panel: Panel, entries: Entries, draws: int) -> None:
        self._panel, self._shared = panel, entries.shared
        program = _traced(example, panel, entries, draws)
        self._layout, self._executable = program.layout, Executable(program)
        # Histories of like length share a batch, so that few lanes idle.
        self._order = np.argsort(-panel.lengths, kind="stable")
        self._places = np.divmod(np.argsort(self._order), program.width)
        longest = panel.lengths[self._order][:: program.width]
        self._history_in = np.resize(self._order, (len(longest), program.width))
        work = self._layout.blocks(len(longest))
        self._fields = {name: self._layout.view(work, name) for name in self._layout.fields}
        for name, numbers in (("first entry", panel.starts), ("length", panel.lengths)):
            self._fields[name][*self._places, 0, 0] = numbers
        blocks = work.reshape(len(longest), -1)
        most = min(_MOST_GROUPS, max(1, _BATCH_BYTES // self._layout.block_size))
        self._batches = [
            (blocks[groups].reshape(-1), groups, int(longest[groups.start]))
            for groups in _batches(longest, most)
        ]

    def start(
        self, rule: Rule, first: Mapping[str, NDArray[Any]], weights: NDArray[np.float64] = _ONE
    ) -> Self:
        """`first` has a table for each of the `weights`' histories and draws, or one for all."""
        contents: Any = {"scores": 0, "finished": 0, f"{ROLE} updated": 0}
        self._layout.fill(contents, (rule, self._panel.player))
        tables = {f"{ROLE} {n}": t.reshape(len(weights), -1, t.shape[-1]) for n, t in first.items()}
        if "fit of draws" in self._fields:
            parts = self._fields["fit of draws"].shape[2]
            weights = np.broadcast_to(weights, (*weights.shape[:2], parts))
            tables["fit of draw"] = weights.reshape(len(weights), -1, 1)
            tables["fit of draws"] = weights.sum(axis=1)[..., None]
        contents |= {n: t if len(t) == 1 else t[self._history_in] for n, t in tables.items()}
        for name in contents.keys() & self._fields.keys():
            self._fields[name][...] = contents[name]
        return self

    def score(self, kind: int) -> NDArray[np.float64]:
        for work, _, moves in self._batches:
            self._executable.run(work, first=moves, shared=self._shared)
        return self._fields["scores"][*self._places, 0, kind]

    def by_history(self, field: str) -> NDArray[np.float64]:
        return self._fields[field][self._places]

    def probabilities(self) -> NDArray[np.float64]:
        panel, width = self._panel, self._layout.width
        weights = np.empty((len(panel.actions), panel.player.actions))
        for work, groups, moves in self._batches:
            histories = self._order[groups.start * width : groups.stop * width]
            for finished in range(moves):
                self._executable.run(work, first=1, shared=self._shared)
                playing = histories[panel.lengths[histories] > finished]
                rows = self._fields["weights"][groups].reshape(-1, panel.player.actions)
                weights[panel.starts[playing] + finished] = rows[: len(playing)]
        return weights / weights.sum(axis=1, keepdims=True)


def _traced(example: Rule, panel: Panel, entries: Entries, draws: int) -> Program:
    program = Program(width=native_width() // 2)
    trace_replay(program, example, panel, entries, draws)
    return program


def _batches(lengths: NDArray[np.intp], most: int) -> Iterator[slice]:
    """Runs of groups of like length, given the longest history of each."""
    start = 0
    while start < len(lengths):
        count = int((lengths[start : start + most] >= 0.75 * lengths[start]).sum())
        yield slice(start, start + count)
        start += count


def _squares(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("...a,...a->...", numbers, numbers)
