"""A game with a learner for each role, checked before any work starts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from learngames.agents.outside.guest import Outside
from learngames.envs.roles import assign_roles, check_rules
from learngames.errors import InputError
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.runners.options import Options

MAX_BYTES_A_RUN = 2**30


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
        for role, agent in cell.agents.items():
            if isinstance(agent, Outside):
                _check_outside(role, agent, options)
            elif options.periods is None and not agent.settles:
                raise InputError(
                    f"periods is needed: {role}'s {type(agent).__name__} has no schedule of "
                    "falling exploration, so the stopping rule could end it far from equilibrium"
                )
        if cell.bytes_a_run(options) > MAX_BYTES_A_RUN:
            raise InputError(
                f"record: a run would need {cell.bytes_a_run(options) / 2**30:.1f} GiB of memory; "
                f"the limit is {MAX_BYTES_A_RUN >> 30} GiB"
            )
        return cell

    def kernel_key(self) -> Hashable:
        """Cells of one form can share a kernel's lanes."""
        rules = list(self.agents.values())
        twins = tuple(map(rules.index, rules))
        return (
            self.game.kernel_key(),
            *(r if isinstance(r, Outside) else r.kernel_key() for r in rules),
            twins,
        )

    def bytes_a_run(self, options: Options) -> int:
        """Roughly the memory that a run needs while it is simulated and scored."""
        members, roles = self.game.members, self.game.roles
        entries = sum(members[name] * r.observations * r.actions for name, r in roles.items())
        return (32 * entries + 256) * (2 + len(options.snapshot_periods))


class Job(NamedTuple):
    """Some runs of a cell."""

    cell: Cell
    runs: range
    start: Any = None


def _check_outside(role: str, agent: Outside, options: Options) -> None:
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
