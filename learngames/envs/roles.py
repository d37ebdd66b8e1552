"""Who plays each role: a rule, a policy table or outside learners, checked before any play."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from learngames.agents.fixed import FixedPolicy
from learngames.agents.outside.fixed_tables import FixedTables
from learngames.agents.outside.guest import Outside, is_learner
from learngames.agents.outside.policy_table import accepts, policy_by_member
from learngames.agents.outside.protocol import Learner
from learngames.agents.rule import Rule, in_force
from learngames.errors import InputError
from learngames.games.core.checks import check_game, check_roles
from learngames.games.core.game import Game


def assign_roles(
    game: Game, agents: Any, roles: Iterable[str] | None = None, argument: str = "agents"
) -> dict[str, Any]:
    """A `Rule` or an `Outside` for each of the `roles`, from one for all or from a mapping."""
    roles = list(game.roles if roles is None else roles)
    if not isinstance(agents, Mapping):
        agents = dict.fromkeys(roles, agents)
    check_roles(game, agents, roles, argument, "rule")
    return {role: _recognise(agents[role], game, role, argument) for role in roles}


def assign_others(game: Game, role: str, member: int, others: Any) -> dict[str, Any]:
    """Who plays beside one member of a role whose actions come from the user."""
    check_game(game)
    game.player(role, member)
    roles = [name for name, count in game.members.items() if name != role or count > 1]
    assigned = assign_roles(game, others, roles, "others")
    for agent in assigned.values():
        if isinstance(agent, Rule) and agent.replies():
            raise InputError(
                f"others: {type(agent).__name__} replies to your policy, which an environment "
                'cannot see; use simulate(engine="env") with a learner that has a `policy`'
            )
    check_rules(game, assigned)
    return {
        name: agent.for_player(game.player(name)) if isinstance(agent, Rule) else agent
        for name, agent in assigned.items()
    }


def check_rules(game: Game, assigned: Mapping[str, Any]) -> None:
    """Refuse a rule that its role in the game cannot follow, with the reason."""
    rules = {role: rule for role, rule in assigned.items() if isinstance(rule, Rule)}
    for role, rule in rules.items():
        check_feedback(game, type(rule).__name__, rule.feedback)
        for player in game.players[role]:
            in_force(rule, player)
    replying = [type(rule).__name__ for rule in rules.values() if rule.replies()]
    if len(replying) > 1:
        raise InputError(
            f"agents: {replying[0]} replies to the other player's policy, so only one role can "
            "follow it"
        )


def check_feedback(game: Game, name: str, feedback: str | None) -> None:
    if feedback == "forgone" and not game.simultaneous:
        raise InputError(
            f"{name} learns from the payoffs of actions not taken, which only a game in which all "
            "move at once can give: use a matrix game, or strategy_method=True"
        )
    if feedback == "values" and (list(game.members.values()) != [1, 1] or not game.moves_once):
        raise InputError(
            f"{name} needs the other player's policy, so the game must have two roles of one "
            "player each, who move once"
        )


def _recognise(agent: Any, game: Game, role: str, argument: str) -> Rule | Outside:
    place = f"{argument}: {role}"
    if isinstance(agent, Rule):
        return agent
    if isinstance(agent, Outside):  # from an earlier result
        return Outside(agent.source)
    if isinstance(agent, type) and issubclass(agent, Rule):
        raise InputError(f"{place} needs {agent.__name__}(), with the brackets")
    if is_learner(agent) or callable(agent) and accepts(agent, 2):
        return Outside(agent)
    if isinstance(agent, type) and issubclass(agent, Learner):
        raise InputError(
            f"{place}: {agent.__name__} cannot be called with (player, rng); pass an object of "
            f"the class, or a factory such as lambda player, rng: {agent.__name__}(...)"
        )
    if isinstance(agent, list | tuple) or hasattr(agent, "__array__") or _is_function(agent):
        return _fixed(agent, game, role)
    raise InputError(
        f"{place} needs a rule such as SoftmaxQ(), a table, an object with act(observation) and "
        f"learn(payoff), or a factory make(player, rng) of such objects (got {reprlib.repr(agent)})"
    )


def _fixed(policy: Any, game: Game, role: str) -> Rule:
    players, listed = game.players[role], policy if isinstance(policy, list | tuple) else ()
    if any(isinstance(each, Rule) or is_learner(each) for each in listed):
        raise InputError(
            f"{role} cannot take a list of rules or learners: give one rule, or a factory "
            "make(player, rng) that looks at player.name"
        )
    tables = policy_by_member(policy, players[0].shape, len(players), role)
    tables = tables.reshape(-1, *tables.shape[-3:])
    if len(tables) > 1 or (tables != tables[:, :1]).any():
        return FixedTables.of(tables, players)
    # A single row stays one, so that a sweep can change the number of observations.
    as_given = not any(map(callable, [policy, *listed])) and np.ndim(policy) < 3
    table: Any = np.asarray(policy, float) if as_given else tables[0, 0]
    return FixedPolicy(table=table)


def _is_function(agent: Any) -> bool:
    """Whether it can be a function from an observation to probabilities."""
    return callable(agent) and not isinstance(agent, type) and accepts(agent, 1)
