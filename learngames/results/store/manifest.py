"""The record of a store's experiment, and what makes another experiment a different one."""

import itertools
import json
import math
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, override

from pydantic import BaseModel, ConfigDict

from learngames.errors import InputError
from learngames.results.store.description import Classes, Settings, chooses_class, digest
from learngames.results.store.files import write_atomically

FORMAT = 2
MANIFEST = "experiment.json"
STUDY = "study.json"
VARIANT = "variant"

type Keep = Literal["values", "checkpoint"]

_BUILT_IN_IN_FORMAT_1 = {
    *("best-shot", "centipede", "cheap-talk", "market", "matrix", "sender-receiver", "ultimatum"),
    *("best-response", "cross", "epsilon-greedy-q", "erev-roth", "ewa", "exponential-rps"),
    *("fictitious-play", "fixed", "power-rps", "softmax-q"),
}


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="constants")


class RecordFile(Record):
    file: ClassVar[str]

    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / cls.file
        try:
            contents = json.loads(path.read_bytes())
            if (found := contents["format"]) <= FORMAT:
                return cls.model_validate(cls._from_format_1(contents) if found == 1 else contents)
        except ValueError, LookupError, TypeError:
            raise InputError(
                f"{path} is damaged, or was not written by learngames; "
                "restore it, or use another folder"
            ) from None
        raise InputError(
            f"{folder} has store format {found}, and this version of learngames reads formats up "
            f"to {FORMAT}; upgrade learngames"
        )

    @classmethod
    def _from_format_1(cls, contents: Settings) -> Settings:
        return contents

    def write(self, folder: Path) -> None:
        write_atomically(folder / self.file, self.model_dump_json(indent=1).encode() + b"\n")


class Model(Record):
    """What is simulated in the cells whose variant and swept classes are those in `when`."""

    when: Settings
    settings: Settings
    swept: dict[str, str]  # for each parameter that is not in `settings`, its key in the sweep
    varied: list[str]  # the parameters that the variant sets

    def at(self, values: Settings) -> Settings:
        """All the settings of one cell."""
        return self.settings | {name: values[key] for name, key in self.swept.items()}

    def differences(self, new: Self, defaults: Settings) -> Iterator[str]:
        before, after = self._shown(), new._shown()
        if self.when != new.when:
            # Another variant or class is welcome, if it starts from the same settings.
            free = {*self.varied, *new.varied, *filter(chooses_class, self.swept)}
            replaced = tuple(
                key.rpartition(".")[0] + "."
                for key in filter(chooses_class, free)
                if before.get(key) != after.get(key)
            )
            shared = [key for key in before if key in after and key not in free]
            shared = [key for key in shared if not key.startswith(replaced)]
            before, after = ({key: side[key] for key in shared} for side in (before, after))
        return differences(before, after, defaults)

    def _shown(self) -> Settings:
        return self.at({key: f"swept {key}" for key in self.swept.values()} | self.when)


class Fingerprint(Record):
    """How one cell behaved when it was first stored."""

    settings: Settings
    in_force: Settings = {}
    versions: dict[str, int]
    outcomes: dict[str, float]
    code: str | None  # a digest, if the game or a rule is the user's own


class Request(Record):
    """The cells and runs that one call asked for."""

    sweep: dict[str, list[Any]]
    runs: int
    finished: bool = False

    @property
    def size(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    def cells(self) -> Iterator[Settings]:
        """Each cell's swept values. The last key changes fastest."""
        for values in itertools.product(*self.sweep.values()):
            yield dict(zip(self.sweep, values, strict=True))

    def covers(self, other: Self) -> bool:
        return self.runs >= other.runs and all(
            set(map(digest, other.sweep[key])) <= set(map(digest, values))
            for key, values in self.sweep.items()
        )


class StudyRecord(RecordFile):
    """Which study a folder holds."""

    file = STUDY

    study: str
    experiments: list[str]
    finished: bool = True

    def folders(self, folder: Path) -> dict[str, Path]:
        """Where each experiment is stored."""
        alone = len(self.experiments) == 1
        return {stem: folder if alone else folder / stem for stem in self.experiments}


class Manifest(RecordFile):
    """Which experiment a folder holds. Options and settings are as they were asked for."""

    file = MANIFEST

    id: str
    versions: list[dict[str, str]]
    options: Settings
    keep: Keep | None = None
    requests: list[Request]
    models: list[Model]
    own_classes: list[str]  # the labels of those that are not built in
    fingerprints: list[Fingerprint]
    inputs: dict[str, str] = {}  # for each cell with such a class: a digest of its tables

    @override
    @classmethod
    def _from_format_1(cls, contents: Settings) -> Settings:
        labels = {name for each in contents["probes"] for name in each["versions"]}
        for model in contents["models"]:
            named = model["settings"] | {k: model["when"].get(v) for k, v in model["swept"].items()}
            for key in filter(chooses_class, named):
                if named[key] == "best-response":  # whose tolerance was no parameter yet
                    model["settings"][key.removesuffix("rule") + "tolerance"] = 1e-10
        return contents | {
            "options": {"log": [], "stop": "policy"} | contents["options"],
            "own_classes": sorted(labels - _BUILT_IN_IN_FORMAT_1),
            "fingerprints": contents["probes"],
        }

    @property
    def fields(self) -> list[str]:
        """The fields of a `Result` that the pieces hold."""
        recorded, values = bool(self.options["record"]), bool(self.keep)  # a start needs them too
        held = {
            "columns": True,
            "policies": True,
            "curve_columns": recorded,
            "history": recorded,
            "values": values,
            "value_history": values and recorded,
            "play_columns": bool(self.options["log"]),
            "checkpoint": self.keep == "checkpoint",
        }
        return [field for field in held if held[field]]

    def why_absent(self, field: str) -> str:
        """What an experiment must set for its pieces to hold a field."""
        needs = {
            "values": 'keep="values"',
            "value_history": 'record and keep="values"',
            "play_columns": "log",
        }
        name = field.replace("_columns", "s").replace("_", " ")
        return f"the sweep has stored no {name}: for that it needs {needs.get(field, 'record')}"

    def settings_of(self, swept: Settings) -> Settings:
        """All the parameters of a cell."""
        return next(each for each in self.models if each.when.items() <= swept.items()).at(swept)

    def recognised(self, classes: Classes) -> Classes:
        """Without those that only share a name with a stored class."""
        return {
            (word, name): kind
            for (word, name), kind in classes.items()
            if kind.built_in() != (name in self.own_classes)
        }

    def differences(self, new: Self) -> list[str]:
        """Why the runs of `new` do not belong with these."""
        if self.format != new.format:
            return [f"an earlier version of learngames ran it (store format {self.format})"]
        keys = [sorted(manifest.requests[-1].sweep) for manifest in (self, new)]
        before, after = (each.options | {"keep": each.keep} for each in (self, new))
        found = list(differences(before, after, {}))
        if keys[0] != keys[1]:
            return [*found, f"the sweep was over {keys[0]} and is now over {keys[1]}"]
        defaults = new.fingerprints[0].in_force | self.fingerprints[0].in_force
        for model in new.models:
            twin = next((each for each in self.models if each.when == model.when), self.models[0])
            found += twin.differences(model, defaults)
        return list(dict.fromkeys(found))

    def extend(self, new: Self) -> None:
        """Take on a new request. An earlier one that never finished is given up."""
        self.requests = [each for each in self.requests if each.finished] + new.requests
        self.versions += [each for each in new.versions if each not in self.versions]
        known = [model.when for model in self.models]
        self.models += [model for model in new.models if model.when not in known]
        self.fingerprints += new.fingerprints
        self.own_classes = sorted({*self.own_classes, *new.own_classes})
        self.inputs |= new.inputs

    def finish(self) -> None:
        """Note that the last request is met, and forget those that it includes."""
        *earlier, last = self.requests
        last.finished = True
        wider = any(each.covers(last) and not last.covers(each) for each in earlier)
        self.requests = earlier if wider else [*(r for r in earlier if not last.covers(r)), last]


def differences(before: Settings, after: Settings, defaults: Settings) -> Iterator[str]:
    """A phrase for each setting that differs. A changed class speaks for its parameters."""

    def shown(side: Settings, key: str) -> str:
        if side.get(key) is not None:
            return reprlib.repr(side[key])
        return f"the default ({reprlib.repr(defaults[key])})" if key in defaults else "unset"

    changed = [key for key in before | after if before.get(key) != after.get(key)]
    for key in [key for key in changed if chooses_class(key)] or changed:
        yield f"{key} was {shown(before, key)} and is now {shown(after, key)}"
