"""Going on from an earlier result: what is taken over, and what does not fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.agents.core.unchanging import Unchanging
from learngames.agents.outside.guest import Outside
from learngames.agents.rule import Rule
from learngames.agents.tracing.compiled_rule import ROLE, compile_rule, to_policy
from learngames.agents.tracing.traced_role import start_role
from learngames.errors import InputError, unknown
from learngames.player import Player
from learngames.results.result import Result
from learngames.runners.cell import Job
from learngames.runners.checkpoint import Checkpoint, by_member, is_of_chance
from learngames.runners.options import Options
from learngames.runners.stopping import ANCHOR_FIELDS, STEADY

_BOOKKEEPING = ("streams", "finished", "updated", "scale", "faults", *ANCHOR_FIELDS)


class Start:
    """What a job's runs take over from earlier ones. Everything else begins afresh."""

    def __init__(self, job: Job, options: Options) -> None:
        self._game, self._agents = job.cell.game, job.cell.agents
        self.arrays: Checkpoint = {}
        self._newcomers: set[str] = set()
        if job.start is not None:
            self._take_over(job, job.start, options)

    @property
    def resumes_stopping(self) -> bool:
        return STEADY in self.arrays

    @property
    def own_clocks(self) -> set[str]:
        """The roles in which some member's clock is not the run's."""
        return {
            role
            for role in self._agents
            if (clocks := self.arrays.get(f"{role} finished")) is not None
            and (clocks != self.arrays["finished"][:, None]).any()
        }

    def is_newcomer(self, role: str, member: int) -> bool:
        return f"{role}_{member}" in self._newcomers

    def restore(self, role: str, member: int, tables: dict[str, Any], runs: Any) -> None:
        """Write what one member has learnt in these runs over its fresh `tables`."""
        for name, table in tables.items():
            kept, learnt = self.arrays.get(f"{role} {name}"), name not in _BOOKKEEPING
            if not self.arrays or (learnt and self._starts_afresh(role, member)):
                continue
            if kept is not None and kept.shape[2:] == table.shape[-2:]:
                table[...] = kept[runs, member]
            elif learnt:
                raise InputError(
                    f"start: {role}'s {type(self._agents[role]).__name__} keeps a table {name!r} "
                    f"that its earlier rule did not have in this shape; name it in newcomers"
                )

    def restore_records(self, records: NDArray[Any]) -> None:
        """Write all that is taken over into a kernel's fresh records."""
        if not self.arrays:
            return
        for name in self.arrays.keys() & set(records.dtype.names or ()):
            if name in ("finished", STEADY) or is_of_chance(name):
                records[name] = self.arrays[name].reshape(records[name].shape)
        for role, members in self._game.members.items():
            tables = by_member(records, self._game, role)
            for member in range(members):
                own = {name: table[:, member] for name, table in tables.items()}
                self.restore(role, member, own, slice(None))

    def _starts_afresh(self, role: str, member: int) -> bool:
        return self.is_newcomer(role, member) or isinstance(self._agents[role], Unchanging)

    def _take_over(self, job: Job, earlier: Result, options: Options) -> None:
        self._check_fit(earlier)
        self.arrays = arrays = dict(earlier.checkpoint)
        self._newcomers = set(self._players("newcomers", job.newcomers))
        rewound = set(self._players("rewind", job.rewind))
        for role, agent in self._agents.items():
            if not _can_take_over(agent, earlier.agents[role]):
                self._newcomers.update(self._players("", [role]))
        rewound |= self._newcomers
        same_model = self._game == earlier.game and self._agents == earlier.agents and not rewound
        stops_alike = (
            options.periods is None
            and options.watched(job.cell.game) == earlier.options["stop"]
            and all(getattr(options, n) == earlier.options[n] for n in ("tolerance", "check_every"))
        )
        if not (same_model and stops_alike):
            for name in (
                STEADY,
                *(f"{r} {field}" for r in self._agents for field in ANCHOR_FIELDS),
            ):
                arrays.pop(name, None)
        for role in () if same_model else self._agents:
            self._hand_over(role, earlier, rewound)

    def _hand_over(self, role: str, earlier: Result, rewound: set[str]) -> None:
        """Set a role's clocks, and settle the forgetting that its rows owe at the earlier rate."""
        arrays, players, rule = self.arrays, self._game.players[role], self._agents[role]
        clocks = arrays.get(f"{role} finished", arrays["finished"][:, None])
        carries_on = np.array([player.name not in rewound for player in players])
        arrays[f"{role} finished"] = clocks = clocks * carries_on[:, None, None]
        if role not in earlier.values or isinstance(rule, Outside):
            return
        values = earlier.values[role].reshape(len(earlier), len(players), *players[0].shape)
        arrays[f"{role} values"] = values
        arrays[f"{role} updated"] = np.broadcast_to(clocks, (*values.shape[:3], 1))
        arrays.pop(f"{role} scale", None)
        kept = values[:, [not self._starts_afresh(role, m) for m in range(len(players))]]
        if kept.size and type(rule) is not type(earlier.agents[role]) and not rule.keeps:
            _check_usable(rule, players[0], kept.reshape(-1, *players[0].shape), role)

    def _check_fit(self, earlier: Result) -> None:
        game = self._game
        if not earlier.checkpoint:
            raise InputError(
                'start has no checkpoint: a sweep stores it only with keep="checkpoint"'
            )
        if list(earlier.policies) != list(game.roles):
            raise InputError(
                f"start has the roles {', '.join(earlier.policies)}, but this game has "
                f"{', '.join(game.roles)}"
            )
        for role, policies in earlier.policies.items():
            had = policies[0].size // policies[0].reshape(-1, *policies.shape[-2:])[0].size
            sizes = (had, *policies.shape[-2:]), (game.members[role], *game.player(role).shape)
            for what, old, new in zip(("members", "observations", "actions"), *sizes, strict=True):
                if old != new:
                    raise InputError(f"start: {role} had {old} {what}, but has {new} in this game")

    def _players(self, option: str, names: Any) -> Iterator[str]:
        known = {role: [p.name for p in players] for role, players in self._game.players.items()}
        known |= {name: [name] for players in list(known.values()) for name in players}
        for name in [names] if isinstance(names, str) else names:
            if name not in known:
                raise InputError(f"{option}: {unknown('role or player', name, known)}")
            yield from known[name]


def _check_usable(rule: Rule, player: Player, values: NDArray[Any], role: str) -> None:
    compiled = compile_rule(rule, player)
    learners = compiled.learners(len(values), rule, player)
    start_role(learners, ROLE, rule, [player], 0, range(len(values)))
    learners[f"{ROLE} values"] = values
    try:
        to_policy(compiled.weights(learners), rule)
    except InputError:
        raise InputError(
            f"start: {role}'s {type(rule).__name__} cannot choose by the values of the earlier "
            f"rule, which run from {values.min():g} to {values.max():g}; name it in newcomers"
        ) from None


def _can_take_over(agent: Any, earlier: Any) -> bool:
    """A rule can go on from any rule's values, and outside learners only from their own selves."""
    if isinstance(agent, Outside) or isinstance(earlier, Outside):
        return getattr(agent, "source", None) is getattr(earlier, "source", None)
    return isinstance(agent, Unchanging) or not isinstance(earlier, Unchanging)
