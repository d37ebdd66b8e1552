"""Every cell of an experiment, checked before any work starts."""

import itertools
import math
import reprlib
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from learngames.errors import InputError
from learngames.results.store.description import (
    Phase,
    Settings,
    chooses_class,
    classes_of,
    describe,
    digest,
    label,
    plain,
)
from learngames.results.store.manifest import VARIANT, Model, Request
from learngames.runners.options import MAX_RUNS, Options
from learngames.sweeps.axes import check_size, flatten, read_axes
from learngames.sweeps.experiment import Experiment
from learngames.sweeps.fingerprint import digest_inputs
from learngames.sweeps.phases import CheckedCell, Timetable, kernels_of, read_phases
from learngames.sweeps.specification import Outline, check_keys, refuse_unused

MAX_STORE_BYTES = 2**40

_KEPT_BYTES = 2**26

type Point = tuple[int, ...]
"""A cell's place on each axis."""


@dataclass
class KernelGroup:
    """Cells that can share a kernel's lanes."""

    bytes_a_run: int
    points: list[Point] = field(default_factory=list)


class _Family(NamedTuple):
    """Cells of one variant, with the same classes of game and rules."""

    variant: Settings
    outlines: list[Outline]
    sources: dict[str, str]  # for each stored setting that a key sets, the key
    example: Point


class Plan:
    """Keeps each cell's place. All but the first cells are built again when they are needed.

    Attributes
    ----------
    inputs
        For each cell with a user's own class, a digest of what that class gives the kernel.
    """

    def __init__(self, experiment: Experiment, options: Options) -> None:
        self.options, self.timetable = options, Timetable(options)
        settings = experiment.specification.settings | read_phases(experiment.phases)
        self._specification = replace(experiment.specification, settings=settings)
        self._variants = _read_variants(experiment.variants)
        self._axes = read_axes(experiment.over)
        self._check_keys()
        if self._variants:
            self._axes = {VARIANT: list(self._variants)} | self._axes
        self._check_size()
        self._structural = [key == VARIANT or chooses_class(key) for key in self._axes]
        self._families = {p: self._find_family(p) for p in self._points(only=self._structural)}
        self._check_all_used()
        self._kept: dict[Point, CheckedCell] = {}
        self.groups, swept, inputs = self._check_cells()
        self.request = Request(sweep=swept, runs=options.runs)
        self.inputs = {self.key(point): each for point, each in inputs.items()}

    def take(self, point: Point) -> CheckedCell:
        """Hand the cell over and drop it, since scoring makes its game cache more."""
        return self._kept.pop(point, None) or self.cell(point)

    def cell(self, point: Point) -> CheckedCell:
        try:
            return self._kept.get(point) or self.timetable.check(self._phases(point))
        except InputError as error:
            values = ", ".join(
                f"{key} = {label(value) if isinstance(value, type) else reprlib.repr(value)}"
                for key, value in _pick(self._axes, point).items()
            )
            raise InputError(f"{error}, in the cell with {values}" if values else error) from None

    def key(self, point: Point) -> str:
        """The cell's name in the store."""
        return digest(_pick(self.request.sweep, point))

    def models(self) -> Iterator[Model]:
        for family in self._families.values():
            values = _pick(self.request.sweep, family.example)
            swept = {name: key for name, key in family.sources.items() if key in self._axes}
            settings = describe(self._phases(family.example))
            yield Model(
                when=dict(itertools.compress(values.items(), self._structural)),
                settings=plain({name: settings[name] for name in settings if name not in swept}),
                swept=swept,
                varied=[name for name, key in family.sources.items() if key in family.variant],
            )

    def _points(self, only: list[bool] | None = None) -> Iterator[Point]:
        sizes = [len(values) for values in self._axes.values()]
        if only is not None:
            sizes = [size if kept else 1 for size, kept in zip(sizes, only, strict=True)]
        return itertools.product(*map(range, sizes))

    def _family(self, point: Point) -> _Family:
        return self._families[tuple(map(int.__mul__, point, self._structural, strict=True))]

    def _variant(self, point: Point) -> Settings:
        return self._variants[self._axes[VARIANT][point[0]]] if self._variants else {}

    def _changes(self, point: Point) -> Settings:
        return self._variant(point) | _pick(self._axes, point)

    def _phases(self, point: Point) -> list[Phase]:
        settings = self._specification.settings | self._changes(point)
        return [outline.build(settings) for outline in self._family(point).outlines]

    def _find_family(self, point: Point) -> _Family:
        outlines = self._specification.outlines(self._changes(point))
        sources = {name: key for each in outlines for name, key in each.sources.items()}
        return _Family(self._variant(point), outlines, sources, point)

    def _check_keys(self) -> None:
        check_keys("experiment", self._specification.settings)
        check_keys("sweep", self._axes)
        for name, changes in self._variants.items():
            check_keys(f"variant {name!r}", changes)
            for key in changes.keys() & self._axes.keys():
                raise InputError(f"{key} is both swept and set by the variant {name!r}")

    def _check_size(self) -> None:
        cells = math.prod(map(len, self._axes.values()))
        check_size(f"sweep: {' and '.join(self._axes)}", cells)
        if cells * self.options.runs > MAX_RUNS:
            raise InputError(
                f"runs: {cells:,} cells of {self.options.runs:,} runs would pass the limit of "
                f"{MAX_RUNS:,} runs in a sweep"
            )

    def _check_all_used(self) -> None:
        """A rule ignores a parameter that it lacks, but some rule must take each."""
        everyone = list(self._families.values())
        # A rule that all roles override is no misspelling, so long as it is not swept.
        wanted = [([key for key in self._specification.settings if key != "agents.rule"], everyone)]
        wanted.append(([key for key in self._axes if key != VARIANT], everyone))
        for changes in self._variants.values():
            wanted.append((list(changes), [each for each in everyone if each.variant is changes]))
        for keys, families in wanted:
            used = {key for family in families for key in family.sources.values()}
            for key in keys:
                if key not in used:
                    refuse_unused(key, [each for family in families for each in family.outlines])

    def _check_cells(self) -> tuple[list[KernelGroup], dict[str, list[Any]], dict[Point, str]]:
        """The cells by kernel; the swept values, of which 0 may become 0.0; and the inputs."""
        groups: dict[Hashable, KernelGroup] = {}
        swept: dict[str, dict[int, Any]] = {key: {} for key in self._axes}
        inputs = {}
        total = kept_bytes = 0
        for point in self._points():
            cell = self.cell(point)
            asked = [phase.asked for phase in cell]
            kernels = kernels_of(cell)
            if kernels not in groups:
                groups[kernels] = KernelGroup(sum(p.cell.bytes_a_run(p.options) for p in cell))
            groups[kernels].points.append(point)
            total += self.options.runs * cell[-1].cell.bytes_kept(self.options)
            if total > MAX_STORE_BYTES:
                raise InputError(
                    f"runs: the results would pass the limit of {MAX_STORE_BYTES >> 40} TiB"
                )
            if not all(kind.built_in() for kind in classes_of(asked)):
                inputs[point] = digest_inputs(cell)
            kept_bytes += _footprint(cell)
            if kept_bytes < _KEPT_BYTES:
                self._kept[point] = cell
            places = dict(zip(swept, point, strict=True))
            for name, key in self._family(point).sources.items():
                if key in swept and places[key] not in swept[key]:
                    swept[key][places[key]] = plain(describe(asked)[name])
        distinct = {key: self._distinct(key, swept[key]) for key in swept}
        return list(groups.values()), distinct, inputs

    def _distinct(self, key: str, validated: dict[int, Any]) -> list[Any]:
        values = [validated.get(place, given) for place, given in enumerate(self._axes[key])]
        seen = set()
        for value in values:
            if (name := digest(value)) in seen:
                raise InputError(f"sweep: {key} has the value {reprlib.repr(value)} twice")
            seen.add(name)
        return values


def _footprint(cell: CheckedCell) -> int:
    """A generous guess at the bytes that a checked cell holds."""
    games = [phase.cell.game for phase in cell]
    arrays = sum(getattr(cached, "nbytes", 0) for game in games for cached in vars(game).values())
    return 8 * arrays + 4096 * sum(sum(game.members.values()) for game in games)


def _pick(axes: Mapping[str, list[Any]], point: Point) -> Settings:
    return {key: values[place] for (key, values), place in zip(axes.items(), point, strict=True)}


def _read_variants(variants: Any) -> dict[str, Settings]:
    if not isinstance(variants, Mapping):
        raise InputError(f"variants should map names to changes (got {reprlib.repr(variants)})")
    return {str(name): flatten(f"variant {name!r}", each) for name, each in variants.items()}
