"""Every cell of an experiment, checked before any work starts."""

import itertools
import math
import reprlib
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from learngames.agents.rule import Rule
from learngames.errors import InputError
from learngames.results.store.description import (
    Settings,
    chooses_class,
    describe,
    digest,
    label,
    plain,
)
from learngames.results.store.manifest import VARIANT, Model, Request
from learngames.runners.cell import Cell
from learngames.runners.options import MAX_RUNS, Options
from learngames.sweeps.axes import check_size, flatten, read_axes
from learngames.sweeps.experiment import Experiment
from learngames.sweeps.specification import check_keys, explain_unused, source

MAX_STORE_BYTES = 2**40

_KEPT_BYTES = 2**26

Point = tuple[int, ...]
"""A cell's place on each axis."""


@dataclass
class Form:
    """Cells that can share a kernel's lanes."""

    bytes_a_run: int
    points: list[Point] = field(default_factory=list)


@dataclass
class _Family:
    """Cells of one variant, game class and set of rule classes."""

    variant: Settings
    rules: dict[str, type[Rule]]
    sources: dict[str, str]  # for each parameter that some key sets, the key
    example: Point


class Plan:
    """Keeps each cell's place. All but the first cells are built again when they are needed."""

    def __init__(self, experiment: Experiment, options: Options) -> None:
        self.options, self._specification = options, experiment.specification
        self._variants = _read_variants(experiment.variants)
        self._axes = read_axes(experiment.over)
        self._check_keys()
        if self._variants:
            self._axes = {VARIANT: list(self._variants)} | self._axes
        self._check_size()
        self._structural = [key == VARIANT or chooses_class(key) for key in self._axes]
        self._families: dict[Point, _Family] = {}
        for point in self._points(only=self._structural):
            self._families[point] = self._find_family(point)
        self._check_all_used()
        self._kept: dict[Point, Cell] = {}
        self.forms, swept = self._check_cells()
        self.request = Request(sweep=swept, runs=options.runs)

    def take(self, point: Point) -> Cell:
        """Hand the cell over and drop it, since scoring makes its game cache more."""
        return self._kept.pop(point, None) or self.cell(point)

    def cell(self, point: Point) -> Cell:
        changes, family = self._changes(point), self._family(point)
        agents = {
            role: self._specification.rule(role, kind, changes)
            for role, kind in family.rules.items()
        }
        return Cell.of(self._specification.game(changes), agents, self.options)

    def values(self, point: Point) -> Settings:
        """The swept values, as they are stored."""
        return _pick(self.request.sweep, point)

    def models(self) -> Iterator[Model]:
        for family in self._families.values():
            cell, values = self.cell(family.example), self.values(family.example)
            swept = {name: key for name, key in family.sources.items() if key in self._axes}
            settings = describe(cell.game, cell.agents)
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

    def _changes(self, point: Point) -> Settings:
        changes = _pick(self._axes, point)
        return self._variants.get(changes.pop(VARIANT, ""), {}) | changes

    def _find_family(self, point: Point) -> _Family:
        changes = self._changes(point)
        settings, roles = (
            self._specification.settings | changes,
            self._specification.game(changes).roles,
        )
        rules = {role: self._specification.rule_class(role, changes) for role in roles}
        sources = {key: key for key in settings if key.startswith("game.")}
        for role, kind in rules.items():
            for name in ("rule", *kind.model_fields):
                if key := source(settings, role, name):
                    sources[f"agents.{role}.{name}"] = key
        variant = self._variants.get(_pick(self._axes, point).get(VARIANT, ""), {})
        return _Family(variant, rules, sources, point)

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
                    rules = (pair for family in families for pair in family.rules.items())
                    raise InputError(explain_unused(key, rules))

    def _check_cells(self) -> tuple[list[Form], dict[str, list[Any]]]:
        """The cells by form, and the swept values as validation leaves them: 0 may become 0.0."""
        forms: dict[Hashable, Form] = {}
        swept: dict[str, dict[int, Any]] = {key: {} for key in self._axes}
        total = kept_bytes = 0
        for point in self._points():
            cell = self._checked_cell(point)
            form = forms.setdefault(cell.kernel_key(), Form(cell.bytes_a_run(self.options)))
            form.points.append(point)
            kept_bytes += _footprint(cell)
            if kept_bytes < _KEPT_BYTES:
                self._kept[point] = cell
            # On disk a run takes at most an eighth of what it needs while it is scored.
            total += self.options.runs * form.bytes_a_run // 8
            if total > MAX_STORE_BYTES:
                raise InputError(
                    f"runs: the results would pass the limit of {MAX_STORE_BYTES >> 40} TiB"
                )
            settings, places = (
                describe(cell.game, cell.agents),
                dict(zip(swept, point, strict=True)),
            )
            for name, key in self._family(point).sources.items():
                if key in swept and places[key] not in swept[key]:
                    swept[key][places[key]] = plain(settings[name])
        return list(forms.values()), {key: self._distinct(key, swept[key]) for key in swept}

    def _checked_cell(self, point: Point) -> Cell:
        try:
            return self.cell(point)
        except InputError as error:
            values = ", ".join(
                f"{key} = {label(value) if isinstance(value, type) else reprlib.repr(value)}"
                for key, value in _pick(self._axes, point).items()
            )
            raise InputError(f"{error}, in the cell with {values}" if values else error) from None

    def _distinct(self, key: str, validated: dict[int, Any]) -> list[Any]:
        values = [validated.get(place, given) for place, given in enumerate(self._axes[key])]
        seen = set()
        for value in values:
            if (name := digest(value)) in seen:
                raise InputError(f"sweep: {key} has the value {reprlib.repr(value)} twice")
            seen.add(name)
        return values


def _footprint(cell: Cell) -> int:
    """A generous guess at the bytes that a checked cell holds."""
    arrays = sum(getattr(cached, "nbytes", 0) for cached in vars(cell.game).values())
    return 8 * arrays + 4096 * sum(cell.game.members.values())


def _pick(axes: Mapping[str, list[Any]], point: Point) -> Settings:
    return {key: values[place] for (key, values), place in zip(axes.items(), point, strict=True)}


def _read_variants(variants: Any) -> dict[str, Settings]:
    if not isinstance(variants, Mapping):
        raise InputError(f"variants should map names to changes (got {reprlib.repr(variants)})")
    return {str(name): flatten(f"variant {name!r}", each) for name, each in variants.items()}
