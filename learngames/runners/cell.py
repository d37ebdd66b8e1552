"""A game with a learner for each role, checked before any work starts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from learngames.agents.fixed import FixedPolicy
from learngames.agents.rule import Rule
from learngames.errors import InputError, unknown
from learngames.games.base import Game
from learngames.runners.options import Options

MAX_BYTES_A_RUN = 2**30


@dataclass(frozen=True)
class Cell:
    """One point of a sweep."""

    game: Game
    agents: Mapping[str, Any]

    @classmethod
    def of(cls, game: Game, agents: Any, options: Options) -> Self:
        """Give one rule to every role, or each role its own rule or policy table."""
        if not isinstance(game, Game):
            raise InputError(f"game should be a game such as CheapTalk(bias=0.1) (got {game!r})")
        cell = cls(game, assign_roles(game, agents))
        for role, agent in cell.agents.items():
            check_rule(game, role, agent)
            if options.periods is None and not agent.settles:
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

    def form(self) -> Hashable:
        """Cells of one form can share a kernel's lanes."""
        rules = list(self.agents.values())
        twins = tuple(map(rules.index, rules))
        return self.game.form(), *(rule.form() for rule in rules), twins

    def bytes_a_run(self, options: Options) -> int:
        """Roughly the memory that a run needs while it is simulated and scored."""
        members, roles = self.game.members, self.game.roles
        entries = sum(members[name] * r.observations * r.actions for name, r in roles.items())
        return (32 * entries + 256) * (2 + len(options.snapshot_periods))


class Job(NamedTuple):
    """Some runs of a cell."""

    cell: Cell
    runs: range


def assign_roles(game: Game, agents: Any) -> dict[str, Any]:
    if not isinstance(agents, Mapping):
        agents = dict.fromkeys(game.roles, agents)
    for role in agents:
        if role not in game.roles:
            raise InputError(f"agents: {unknown('role', role, game.roles)}")
    for role in game.roles:
        if role not in agents:
            raise InputError(f"agents has no rule for {role}")
    return {role: as_rule(agents[role]) for role in game.roles}


def as_rule(agent: Any) -> Any:
    """A policy table as the rule that plays it."""
    is_table: bool = isinstance(agent, np.ndarray | list | tuple)
    return FixedPolicy(table=agent) if is_table else agent


def check_rule(game: Game, role: str, rule: Any) -> None:
    """Refuse a rule that this role of the game cannot follow, with the reason."""
    if not isinstance(rule, Rule):
        raise InputError(
            f"agents: {role} needs a rule such as SoftmaxQ(), or a table (got {rule!r})"
        )
    name = type(rule).__name__
    if rule.feedback == "forgone" and not game.simultaneous:
        raise InputError(
            f"{name} learns from the payoffs of actions not taken, which only a game in which all "
            "move at once can give: use a matrix game, or strategy_method=True"
        )
    if rule.feedback == "values" and (sum(game.members.values()) != 2 or not game.moves_once):
        raise InputError(
            f"{name} needs the other player's policy, so the game must have just two players, "
            "who each move once"
        )
    for player in game.players[role]:
        rule.check(player)
