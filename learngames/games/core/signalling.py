"""Sender-receiver games: a state, a message through a channel that may be noisy, and an action."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from learngames.games.core.game import Game, table
from learngames.games.core.moves import Chance, Choice, Move, Play
from learngames.games.core.prospects import Policies, Prospects, likely, mix
from learngames.ops import Value, where
from learngames.parameters import Probability


class SignallingGame(Game):
    """A subclass gives the `roles` sender and receiver, the prior and the two payoff tables.

    Parameters
    ----------
    noise
        The probability that the message is replaced by one drawn uniformly from all messages.
    """

    noise: Probability = 0.0

    @cached_property
    def state_probabilities(self) -> NDArray[np.float64]:
        raise NotImplementedError

    @table
    def sender_table(self) -> NDArray[np.float64]:
        """Payoffs by (sender, state, message sent, action). Axes 0 and 2 may have length 1."""
        raise NotImplementedError

    @table
    def receiver_table(self) -> NDArray[np.float64]:
        """Payoffs by (1, state, message sent, action). Axis 2 may have length 1."""
        raise NotImplementedError

    @override
    def play(self, members: Sequence[Value]) -> Play:
        state = yield Chance("state")
        sent = received = yield Choice(0, state)
        if self.noise:
            garbled = yield Chance("noise")
            received = where(garbled < self.roles["sender"].actions, garbled, sent)
        action = yield Choice(1, received)
        return [
            payoffs[members[0] * (len(payoffs) > 1), state, sent * (payoffs.shape[2] > 1), action]
            for payoffs in (self.sender_table, self.receiver_table)
        ]

    @cached_property
    @override
    def lotteries(self) -> dict[str, NDArray[np.float64]]:
        lotteries = {"state": self.state_probabilities}
        if self.noise:
            messages = self.roles["sender"].actions
            lotteries["noise"] = np.append(np.full(messages, self.noise / messages), 1 - self.noise)
        return lotteries

    @property
    def state_labels(self) -> list[Any]:
        return list(range(self.roles["sender"].observations))

    @property
    def action_labels(self) -> list[Any]:
        return self.labels["receiver"]

    @override
    def describe(self, move: Move, answer: int) -> str:
        messages, actions = self.labels["sender"], list(map(_short, self.action_labels))
        if isinstance(move, Choice) and move.seat == 0:
            return f"sends message {messages[answer]}"
        if isinstance(move, Choice):
            return f"hears message {messages[move.sees]} and takes action {actions[answer]}"
        if move == Chance("state"):
            return f"draws state {_short(self.state_labels[answer])}"
        intact = answer == len(messages)
        return "passes the message on" if intact else f"makes the message {messages[answer]}"

    def through_channel(
        self, by_message: NDArray[np.float64], axis: int = -1
    ) -> NDArray[np.float64]:
        """Turn probabilities of messages sent into those of messages received, or the replies to
        messages received into the replies to messages sent."""
        if not self.noise:
            return by_message
        return (1 - self.noise) * by_message + self.noise * by_message.mean(axis, keepdims=True)

    @override
    def prospects(self, policies: Policies) -> dict[str, Prospects]:
        prior = self.state_probabilities[:, None]
        replies = self.through_channel(mix(self.partners("sender"), policies["receiver"]), axis=-2)
        sender_values = _contract(replies, self.sender_table.swapaxes(1, 2)).swapaxes(-1, -2)
        sender = Prospects.of_one_move(policies["sender"], prior * sender_values, prior[:, 0])

        sent = (prior * mix(self.partners("receiver"), policies["sender"])).swapaxes(-1, -2)
        joint = _contract(sent, self.receiver_table.transpose(0, 2, 3, 1))
        reach = self.through_channel(sent.sum(axis=-1))
        receiver = Prospects.of_one_move(
            policies["receiver"], self.through_channel(joint, axis=-2), reach
        )
        return {
            "sender": sender._replace(on_path=np.ones(sender_values.shape[:-1], bool)),
            "receiver": receiver._replace(on_path=self.messages_on_path(reach)),
        }

    def messages_on_path(self, reach: NDArray[np.float64]) -> NDArray[np.bool]:
        return likely(reach)

    @cached_property
    @override
    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        tables = {"sender": self.sender_table, "receiver": self.receiver_table}
        return {role: (float(t.min()), float(t.max())) for role, t in tables.items()}


def _short(label: Any) -> str:
    return f"{label:.3g}" if isinstance(label, float) else str(label)


def _contract(weights: NDArray[np.float64], payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Sum weights (runs, members, messages, k) against payoffs (members, messages, j, k)."""
    if payoffs.shape[1] == 1:
        return weights @ payoffs[:, 0].swapaxes(-1, -2)
    return (payoffs @ weights[..., None])[..., 0]
