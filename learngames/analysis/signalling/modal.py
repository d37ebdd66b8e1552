"""The language that a set of runs found most often."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.runs import Runs, final_policies
from learngames.analysis.signalling.information import mutual_information
from learngames.analysis.signalling.reached import replies_faced
from learngames.errors import InputError
from learngames.games.core.prospects import ON_PATH, Policies, conditional
from learngames.games.core.signalling import SignallingGame

DECIMALS = 2


@dataclass(frozen=True, eq=False)
class ModalPolicy:
    """The commonest outcome, shown by one run that reached it.

    That run has the commonest sender among them, and of those it has least exploration left.

    Attributes
    ----------
    policies
        That run's table for each role, with lower states using lower messages and unused messages
        last. A message only ever takes the name of one that pays the same.
    share
        The share of the runs considered that had this outcome.
    run, mutual_information
        The run's number, and how informative its sender is.
    """

    policies: dict[str, NDArray[np.float64]]
    share: float
    run: int
    mutual_information: float


def modal_policy(result: Runs, *, nash_only: bool = False) -> ModalPolicy:
    """The modal policy of the runs of a sender-receiver game.

    Runs have the same outcome if each state leads to the same distribution of actions, to two
    decimals, so neither the names of messages nor synonyms matter. Messages that differ in their
    payoffs are told apart. In a population each sender counts once, with the average policy of its
    partners.

    Parameters
    ----------
    nash_only
        Consider only the runs with ``is_nash``, as Figure 6 of Condorelli and Furlan (2024) does.

    Examples
    --------
    >>> import learngames as lg
    >>> modal = lg.modal_policy(lg.simulate(lg.CheapTalk(bias=0.2), lg.SoftmaxQ(), runs=8))
    >>> round(modal.mutual_information, 4)
    0.2515
    """
    policies, game = final_policies(result), result.game
    if not isinstance(game, SignallingGame):
        raise InputError(
            f"result should be of a sender-receiver game, not of {type(game).__name__}"
        )
    chosen = np.flatnonzero(result.columns["is_nash"] | (not nash_only))
    if not chosen.size:
        raise InputError(f"nash_only: none of the {len(result.columns['run']):,} runs has is_nash")
    policies = {role: own[chosen] for role, own in policies.items()}
    senders, prior = np.concatenate(policies["sender"]), game.state_probabilities
    outcomes = np.concatenate(_outcomes(game, policies))
    modal = _commonest(outcomes)
    orders = message_order(game, senders[modal])
    renamed = np.take_along_axis(senders[modal], orders[:, None], axis=-1)
    typical = _commonest(renamed)
    exploration = np.abs(outcomes[modal] - outcomes[modal].round(DECIMALS)).sum(axis=(1, 2))
    shown = typical[exploration[typical].argmin()]
    run, member = divmod(modal[shown], game.members["sender"])
    replies = replies_faced(game, policies)[run]
    return ModalPolicy(
        {"sender": renamed[shown], "receiver": replies[member % len(replies), orders[shown]]},
        len(modal) / len(senders),
        int(result.columns["run"][chosen[run]]),
        float(mutual_information(prior, game.through_channel(renamed[shown]))),
    )


def message_kinds(game: SignallingGame) -> NDArray[np.intp]:
    """A number for each message, the same for those that pay the same whatever else happens."""
    count, kinds = game.roles["sender"].actions, dict[bytes, int]()
    tables = [t + 0.0 for t in (game.sender_table, game.receiver_table) if t.shape[2] > 1]
    payoffs = [b"".join(t[:, :, message].tobytes() for t in tables) for message in range(count)]
    return np.array([kinds.setdefault(own, len(kinds)) for own in payoffs])


def message_order(game: SignallingGame, sender: NDArray[np.float64]) -> NDArray[np.intp]:
    """Which message to show in each place: those of a kind trade places, to go by the mean state
    in which they are sent, with those off path last."""
    prior, kinds = game.state_probabilities, message_kinds(game)
    use = prior @ sender
    meaning = conditional((prior * np.arange(len(prior))) @ sender, use)
    ranked = np.lexsort(np.broadcast_arrays(np.where(use > ON_PATH, meaning, np.inf), kinds))
    return ranked[..., kinds.argsort(kind="stable").argsort()]


def _outcomes(game: SignallingGame, policies: Policies) -> NDArray[np.float64]:
    """For each run, sender and state: the probability of each kind of message with each action."""
    kinds, replies = message_kinds(game), game.through_channel(replies_faced(game, policies), -2)
    by_kind = [policies["sender"][..., kinds == k] @ replies[:, :, kinds == k] for k in set(kinds)]
    return np.concatenate(by_kind, axis=-1)


def _commonest(tables: NDArray[np.float64]) -> NDArray[np.intp]:
    """The indices of the most frequent table. A tie goes to the one that comes first."""
    keys = [table.tobytes() for table in tables.round(DECIMALS)]
    mode = Counter(keys).most_common(1)[0][0]
    return np.flatnonzero([key == mode for key in keys])
