"""The language that a set of runs found most often."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.information import mutual_information
from learngames.analysis.signalling.reached import induced_actions, replies_faced
from learngames.errors import InputError
from learngames.games.core.prospects import ON_PATH, conditional
from learngames.games.core.signalling import SignallingGame

if TYPE_CHECKING:
    from learngames.results.result import Result

DECIMALS = 2


@dataclass(frozen=True, eq=False)
class ModalPolicy:
    """The commonest outcome, shown by one run that reached it.

    That run has the commonest sender among them, and of those it has least exploration left.

    Attributes
    ----------
    policies
        That run's table for each role, with lower states using lower messages and unused messages
        last.
    share
        The share of the runs considered that had this outcome.
    run, mutual_information
        The run's number, and how informative its sender is.
    """

    policies: dict[str, NDArray[np.float64]]
    share: float
    run: int
    mutual_information: float


def modal_policy(result: Result, *, nash_only: bool = False) -> ModalPolicy:
    """The modal policy of the runs of a sender-receiver game.

    Runs have the same outcome if each state leads to the same distribution of actions, to two
    decimals, so neither the names of messages nor synonyms matter. In a population each sender
    counts once, with the average policy of its partners.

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
    game = getattr(result, "game", None)
    if not isinstance(game, SignallingGame):
        raise InputError(
            "result should hold the runs of one sender-receiver game, such as CheapTalk: "
            "what simulate returns, or one of a sweep's cells()"
        )
    chosen = np.flatnonzero(result.columns["is_nash"] | (not nash_only))
    if not chosen.size:
        raise InputError(f"nash_only: none of the {len(result):,} runs has is_nash")
    policies = {
        role: policy[chosen].reshape(len(chosen), -1, *policy.shape[-2:])
        for role, policy in result.policies.items()
    }
    senders, prior = np.concatenate(policies["sender"]), game.state_probabilities
    outcomes = np.concatenate(induced_actions(game, policies))
    modal = _commonest(outcomes)
    orders = message_order(prior, senders[modal])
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


def message_order(prior: NDArray[np.float64], sender: NDArray[np.float64]) -> NDArray[np.intp]:
    """The messages by the mean state in which they are sent, with those off path last."""
    use = prior @ sender
    meaning = conditional((prior * np.arange(len(prior))) @ sender, use)
    return np.where(use > ON_PATH, meaning, np.inf).argsort(axis=-1, kind="stable")


def _commonest(tables: NDArray[np.float64]) -> NDArray[np.intp]:
    """The indices of the most frequent table. A tie goes to the one that comes first."""
    keys = [table.tobytes() for table in tables.round(DECIMALS)]
    mode = Counter(keys).most_common(1)[0][0]
    return np.flatnonzero([key == mode for key in keys])
