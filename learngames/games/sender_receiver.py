"""Any sender-receiver game, from a prior and two payoff tables."""

from functools import cached_property
from typing import Annotated, Any, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, field_validator

from learngames.errors import InputError
from learngames.games.core.game import Role, table
from learngames.games.core.signalling import SignallingGame
from learngames.parameters import Matrix, Positive

MAX_SIZE = 1_000

type Payoffs = Matrix | tuple[Matrix, ...]
type Names = tuple[int | str, ...] | None


class SenderReceiver(SignallingGame):
    """The sender sees the state and sends a message; the receiver sees the message and acts.

    Parameters
    ----------
    prior
        A positive weight for each state.
    sender_payoffs, receiver_payoffs
        Each by (state, action), or by (state, message, action) if the message sent matters to it.
    n_messages
        By default as many as a payoff table or `message_names` has, or else one for each state.
    state_names, message_names, action_names
        Optional, for the text rendering and for Gambit.

    Examples
    --------
    >>> match = [[1, 0], [0, 1]]
    >>> SenderReceiver([3, 1], match, match).state_probabilities.tolist()
    [0.75, 0.25]
    """

    name = "sender-receiver"

    prior: tuple[Positive, ...] = Field(min_length=2, max_length=MAX_SIZE, kw_only=False)
    sender_payoffs: Payoffs = Field(kw_only=False)
    receiver_payoffs: Payoffs = Field(kw_only=False)
    n_messages: Annotated[int, Field(ge=1, le=MAX_SIZE)] | None = None
    state_names: Names = None
    message_names: Names = None
    action_names: Names = None

    @classmethod
    def lewis(
        cls,
        n_states: int = 3,
        *,
        prior: ArrayLike | None = None,
        n_messages: int | None = None,
        noise: float = 0.0,
        population: int | None = None,
        edges: Any = None,
    ) -> Self:
        """Lewis's signalling game: both get 1 if the action matches the state, and else 0."""
        if n_states not in range(2, MAX_SIZE + 1):
            raise InputError(f"n_states should be from 2 to {MAX_SIZE:,} (got {n_states!r})")
        match: Any = np.eye(n_states)
        weights: Any = [1] * n_states if prior is None else prior
        return cls(
            weights,
            match,
            match,
            n_messages=n_messages,
            noise=noise,
            population=population,
            edges=edges,
        )

    @classmethod
    def beer_quiche(
        cls,
        *,
        prior: Any = (0.1, 0.9),
        noise: float = 0.0,
        population: int | None = None,
        edges: Any = None,
    ) -> Self:
        """The sender gets 1 for the breakfast that its type prefers and 2 for avoiding a duel. The
        receiver gets 1 for duelling the weak type or for sparing the strong one."""
        return cls(
            prior,
            sender_payoffs=(((0, 2), (1, 3)), ((1, 3), (0, 2))),
            receiver_payoffs=((1, 0), (0, 1)),
            state_names=("weak", "strong"),
            message_names=("beer", "quiche"),
            action_names=("duel", "retreat"),
            noise=noise,
            population=population,
            edges=edges,
        )

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        messages = next(iter(self._message_counts().values()), len(self.prior))
        actions = self.receiver_table.shape[-1]
        return {"sender": Role(len(self.prior), messages), "receiver": Role(messages, actions)}

    @cached_property
    @override
    def state_probabilities(self) -> NDArray[np.float64]:
        weights = np.array(self.prior) / max(self.prior)
        return weights / weights.sum()

    @table
    @override
    def sender_table(self) -> NDArray[np.float64]:
        return _with_all_axes(self.sender_payoffs)

    @table
    @override
    def receiver_table(self) -> NDArray[np.float64]:
        return _with_all_axes(self.receiver_payoffs)

    @property
    @override
    def labels(self) -> dict[str, list[Any]]:
        names = {"sender": self.message_names, "receiver": self.action_names}
        return {role: list(names[role] or numbers) for role, numbers in super().labels.items()}

    @property
    @override
    def state_labels(self) -> list[Any]:
        return list(self.state_names or super().state_labels)

    @field_validator("sender_payoffs", "receiver_payoffs")
    @classmethod
    def _check_rectangular(cls, payoffs: Payoffs) -> Payoffs:
        try:
            shape = np.shape(payoffs)
        except ValueError:
            raise ValueError("should have rows of one length") from None
        if len(shape) < 2 or not 1 <= min(shape) <= max(shape) <= MAX_SIZE:
            raise ValueError(f"should have 1 to {MAX_SIZE:,} states, messages and actions")
        return payoffs

    @override
    def check_parameters(self) -> None:
        tables = {"sender_payoffs": self.sender_table, "receiver_payoffs": self.receiver_table}
        names = {kind: getattr(self, f"{kind}_names") for kind in ("state", "message", "action")}
        counts = {
            "state": {"prior": len(self.prior)} | {n: t.shape[1] for n, t in tables.items()},
            "message": self._message_counts(),
            "action": {name: payoffs.shape[3] for name, payoffs in tables.items()},
        }
        for kind, given in names.items():
            if given is not None:
                if not 0 < len(set(given)) == len(given) <= MAX_SIZE:
                    raise ValueError(f"{kind}_names should be 1 to {MAX_SIZE:,} different names")
                counts[kind][f"{kind}_names"] = len(given)
            if len(set(counts[kind].values())) > 1:
                found = ", ".join(f"{count} in {name}" for name, count in counts[kind].items())
                raise ValueError(f"the numbers of {kind}s differ: {found}")

    def _message_counts(self) -> dict[str, int]:
        """By each parameter that says how many messages there are."""
        counts = {"n_messages": self.n_messages, "message_names": len(self.message_names or ())}
        for name in ("sender_payoffs", "receiver_payoffs"):
            first_state = getattr(self, name)[0]
            counts[name] = len(first_state) if isinstance(first_state[0], tuple) else None
        return {name: count for name, count in counts.items() if count}


def _with_all_axes(payoffs: Payoffs) -> NDArray[np.float64]:
    array = np.array(payoffs)
    return array.reshape(1, len(array), -1, array.shape[-1])
