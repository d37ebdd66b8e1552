"""A game with a learner for each role, checked before any work starts."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from learngames.agents.outside.fixed_tables import FixedTables
from learngames.agents.outside.guest import Outside
from learngames.agents.rule import Rule
from learngames.analysis.metrics import check_metrics
from learngames.envs.roles import assign_roles, check_rules
from learngames.errors import InputError
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.games.core.moves import Choice
from learngames.results.result import Result
from learngames.runners.expected import holds_payoffs
from learngames.runners.options import AVERAGED_PERIODS, Options

MAX_BYTES_A_RUN = 2**32

_BYTES_A_MOVE = 160


@dataclass(frozen=True)
class Cell:
    """One point of a sweep."""

    game: Game
    agents: Mapping[str, Any]

    @classmethod
    def of(cls, game: Game, agents: Any, options: Options) -> Self:
        """Give one rule to every role, or each role its own rule, table or learners."""
        check_game(game)
        in_force = {
            role: agent if isinstance(agent, Outside) else agent.for_player(game.player(role))
            for role, agent in assign_roles(game, agents).items()
        }
        cell = cls(game, in_force)
        check_rules(game, cell.agents)
        check_metrics(game, pure=options.watched(game) == "greedy")
        for role, agent in cell.agents.items():
            _check_agent(role, agent, options)
        if (size := cell.bytes_a_run(options)) > MAX_BYTES_A_RUN:
            raise InputError(
                f"{cell.largest_part(options)}: a run would need {size / 2**30:.1f} GiB of memory; "
                f"the limit is {MAX_BYTES_A_RUN >> 30} GiB"
            )
        return cell

    @property
    def rules(self) -> dict[str, Rule]:
        """The roles that no outside learner plays."""
        return {role: rule for role, rule in self.agents.items() if isinstance(rule, Rule)}

    def kernel_key(self) -> Hashable:
        """Cells with equal keys can share a kernel's lanes."""
        rules = list(self.agents.values())
        keys = (rule.key_for(self.game.player(role)) for role, rule in self.rules.items())
        replying = [self.game.seats.index(role) for role, r in self.rules.items() if r.replies()]
        held = tuple(holds_payoffs(self.game, seat) for seat in replying)
        return self.game.kernel_key(), *keys, held, tuple(map(rules.index, rules))

    @property
    def bytes_to_score(self) -> int:
        """Roughly the memory that one run's policies need while they are scored."""
        members, roles = self.game.members, self.game.roles
        return 256 + 32 * sum(members[n] * r.observations * r.actions for n, r in roles.items())

    def bytes_a_run(self, options: Options) -> int:
        """Roughly the memory that a run needs while it is simulated and scored."""
        return sum(self._bytes(options).values())

    def bytes_kept(self, options: Options) -> int:
        """Roughly the memory of one run's result."""
        parts = self._bytes(options)
        return (parts["runs"] + parts["record"] + parts["log"]) // 2

    def largest_part(self, options: Options) -> str:
        """The option that takes most of `bytes_a_run`."""
        parts = self._bytes(options)
        return max(parts, key=parts.__getitem__)

    def _bytes(self, options: Options) -> dict[str, int]:
        logged = len(options.log) and len(options.log) * self.game.matches * len(self.choices)
        averaged = min(options.average_over or 0, AVERAGED_PERIODS)
        return {
            "runs": 2 * self.bytes_to_score,
            "record": len(options.record) * self.bytes_to_score,
            "average_over": averaged * (self.bytes_to_score // 4 + 256),
            "log": logged * _BYTES_A_MOVE,
        }

    @property
    def choices(self) -> list[int]:
        """The seat that makes each of the players' moves in a match."""
        return [move.seat for move in self.game.moves if isinstance(move, Choice)]


class Job(NamedTuple):
    """Some runs of a cell, which may go on from the result of the same runs."""

    cell: Cell
    runs: range
    start: Result | None = None
    newcomers: Sequence[str] = ()
    rewind: Sequence[str] = ()


def _check_agent(role: str, agent: Rule | Outside, options: Options) -> None:
    if isinstance(agent, Outside):
        if options.engine != "env":
            raise InputError(
                f"{role}'s {agent.name} is Python code, which the kernel cannot compile: pass "
                'engine="env", or write it as a Rule'
            )
        if options.periods is None:
            raise InputError(
                f"periods is needed: the stopping rule cannot tell when {role}'s {agent.name} has "
                "stopped exploring"
            )
    elif options.periods is None and not agent.settles:
        raise InputError(
            f"periods is needed: {role}'s {type(agent).__name__} has no schedule of "
            "falling exploration, so the stopping rule could end it far from equilibrium"
        )
    elif isinstance(agent, FixedTables) and agent.runs not in (1, options.runs):
        raise InputError(
            f"agents: {role} has a table for each of {agent.runs:,} runs, so runs should be "
            f"{agent.runs:,} (got {options.runs:,})"
        )
