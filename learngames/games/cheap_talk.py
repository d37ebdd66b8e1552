"""Crawford and Sobel's (1982) game, on the grid of Condorelli and Furlan (2024)."""

from functools import cached_property
from typing import Annotated, Any, Literal, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from learngames.games.core.game import MAX_POPULATION, Role, table
from learngames.games.core.prospects import ON_PATH
from learngames.games.core.signalling import SignallingGame
from learngames.parameters import Positive

MAX_STATES = 500
LOSS_EXPONENTS = {"absolute": 1, "quadratic": 2, "fourth": 4}
TIE_TOLERANCE = 1e-12

type Bias = Annotated[float, Field(ge=-10, le=10)]


class CheapTalk(SignallingGame):
    """The sender sees the state and sends a message; the receiver sees the message and acts.

    With state ``θ`` and action ``a``, the sender gets ``-|a - θ - bias|**k`` and the receiver
    ``-|a - θ|**k``. States and actions are evenly spaced on [0, 1].

    Parameters
    ----------
    bias
        One number, or one for each sender of a population.
    n_states, n_messages, n_actions
        By default there are as many messages as states, and ``2 * n_states - 1`` actions.
    loss
        ``k`` is 2 for "quadratic", 1 for "absolute" and 4 for "fourth".
    prior
        "uniform", "increasing" (proportional to 1, 2, ...), "decreasing", or a positive weight
        for each state.

    Examples
    --------
    >>> CheapTalk(bias=0.1, n_states=3).actions.tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """

    name = "cheap-talk"
    negligible_payoff = 0.02  # so that the paper's stopping rule alone decides at its temperatures
    tie_tolerance = 1e-7

    bias: Bias | Annotated[tuple[Bias, ...], Field(min_length=1, max_length=MAX_POPULATION)] = 0.1
    n_states: Annotated[int, Field(ge=2, le=MAX_STATES)] = 6
    n_messages: Annotated[int, Field(ge=1, le=MAX_STATES)] | None = None
    n_actions: Annotated[int, Field(ge=2, le=2 * MAX_STATES)] | None = None
    loss: Literal["quadratic", "absolute", "fourth"] = "quadratic"
    prior: Literal["uniform", "increasing", "decreasing"] | tuple[Positive, ...] = "uniform"

    @cached_property
    @override
    def roles(self) -> dict[str, Role]:
        messages = self.n_messages or self.n_states
        actions = self.n_actions or 2 * self.n_states - 1
        return {
            "sender": Role(self.n_states, messages),
            "receiver": Role(messages, actions, grid=(actions,)),
        }

    @property
    @override
    def published_setting(self) -> str | None:
        return "cheap-talk"

    @cached_property
    @override
    def members(self) -> dict[str, int]:
        if isinstance(self.bias, tuple) and self.population is None and self.edges is None:
            return dict.fromkeys(self.roles, len(self.bias))
        return super().members

    @cached_property
    def states(self) -> NDArray[np.float64]:
        return np.arange(self.n_states) / (self.n_states - 1)

    @cached_property
    def actions(self) -> NDArray[np.float64]:
        count = self.roles["receiver"].actions
        return np.arange(count) / (count - 1)

    @cached_property
    @override
    def state_probabilities(self) -> NDArray[np.float64]:
        rising = np.arange(1.0, self.n_states + 1)
        shapes = {
            "uniform": np.ones(self.n_states),
            "increasing": rising,
            "decreasing": rising[::-1],
        }
        weights = shapes[self.prior] if isinstance(self.prior, str) else np.array(self.prior)
        weights = weights / weights.max()
        return weights / weights.sum()

    @table
    @override
    def sender_table(self) -> NDArray[np.float64]:
        return self._payoffs(self.bias)

    @table
    @override
    def receiver_table(self) -> NDArray[np.float64]:
        return self._payoffs(0.0)

    @override
    def messages_on_path(self, reach: NDArray[np.float64]) -> NDArray[np.bool]:
        """As in the paper, a rare message is off the path however many such messages there are."""
        return reach > ON_PATH

    @override
    def initial_range(self, role: str, member: int) -> tuple[float, float]:
        """From the player's babbling payoff to 0. An indifferent receiver mixes evenly."""
        prior = self.state_probabilities
        uninformed = prior @ self.receiver_table[0, :, 0]
        best = uninformed >= uninformed.max() - TIE_TOLERANCE
        payoffs = self.sender_table if role == "sender" else self.receiver_table
        return float((prior @ payoffs[member % len(payoffs), :, 0])[best].mean()), 0.0

    @property
    @override
    def action_labels(self) -> list[Any]:
        return self.actions.tolist()

    @property
    @override
    def state_labels(self) -> list[Any]:
        return self.states.tolist()

    @override
    def check_parameters(self) -> None:
        if isinstance(self.prior, tuple) and len(self.prior) != self.n_states:
            raise ValueError(
                f"prior has {len(self.prior)} weights, but n_states is {self.n_states}"
            )
        if isinstance(self.bias, tuple) and len(self.bias) != self.matches:
            raise ValueError(f"bias has {len(self.bias)} values for {self.matches} senders")

    def _payoffs(self, bias: float | tuple[float, ...]) -> NDArray[np.float64]:
        miss = self.actions - self.states[:, None, None] - np.reshape(bias, (-1, 1, 1, 1))
        # Repeated multiplication, since `**` rounds differently from one processor to another.
        return 0.0 - np.prod([np.abs(miss)] * LOSS_EXPONENTS[self.loss], axis=0)
