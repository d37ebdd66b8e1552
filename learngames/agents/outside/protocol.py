"""What an agent from outside the library has to do."""

import operator
from typing import Any, Protocol, runtime_checkable

from learngames.errors import InputError


@runtime_checkable
class Learner(Protocol):
    """Any object with these two methods can play, through ``engine="env"`` or in `gym_env`.

    It need not inherit from this class. Two attributes are optional:

    ``policy``
        Its probabilities: a table (observations, actions), or a function of an observation.
        Without it, the policy is estimated from the actions of copies of the learner.
    ``feedback = "forgone"``
        `learn` then also gets what each action would have paid, if all move at once.

    If `learn` has a parameter ``next_observation``, it gets the observation of the next round in a
    game with a state, and None in any other. Its gains are then judged at its attribute
    ``discount``, if it has one.

    Examples
    --------
    >>> import learngames as lg
    >>> class Truthful:
    ...     def act(self, observation):
    ...         return observation
    ...     def learn(self, payoff):
    ...         pass
    >>> agents = {"sender": Truthful(), "receiver": lg.SoftmaxQ()}
    >>> result = lg.simulate(lg.CheapTalk(), agents, engine="env", periods=100)
    >>> result.policies["sender"][0, 2].tolist()
    [0.0, 0.0, 1.0, 0.0, 0.0, 0.0]
    """

    def act(self, observation: int, /) -> int:
        """Choose an action. Observations and actions are numbered from 0."""

    def learn(self, payoff: float, /) -> None:
        """Take the payoff of the moves made since the last call, of which there is at least one."""


def legal_action(action: Any, name: str, actions: int) -> int:
    try:
        if 0 <= (answer := operator.index(action)) < actions:
            return answer
    except TypeError:
        pass
    raise InputError(
        f"it is {name}'s turn, and its action should be a whole number from 0 to "
        f"{actions - 1} (got {action!r})"
    )
