"""What a sender's messages say about the state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.common_language import common_language
from learngames.analysis.signalling.information import mutual_information, residual_variance
from learngames.analysis.signalling.reached import equilibrium_reached
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.prospects import ON_PATH, Policies
from learngames.games.core.signalling import SignallingGame

SAME_PROBABILITY = 1e-3


def language_measures(game: SignallingGame, policies: Policies) -> dict[str, NDArray[Any]]:
    """The columns that sender-receiver games add to a result table.

    Numbers describe the message received, and are means over the senders.
    """
    prior, received = game.state_probabilities, game.through_channel(policies["sender"])
    on_path = prior @ received > ON_PATH
    columns: dict[str, NDArray[Any]] = {}
    columns["mutual_information"] = mutual_information(prior, received).mean(axis=1)
    if isinstance(game, CheapTalk):
        columns["residual_variance"] = residual_variance(prior, received).mean(axis=1)
    columns["messages_on_path"] = on_path.sum(axis=-1).mean(axis=1)
    columns["messages_without_synonyms"] = count_meanings(received, on_path).mean(axis=1)
    # On the message sent: through a noisy channel every state can lead to every message.
    columns["is_partitional"] = is_partitional(policies["sender"]).all(axis=1)
    if isinstance(game, CheapTalk):
        columns["equilibrium"] = equilibrium_reached(game, policies)
    return columns | common_language(game, policies)


def count_meanings(policy: NDArray[np.float64], on_path: NDArray[np.bool]) -> NDArray[np.int_]:
    """The messages on path, less each that is as likely as an earlier one in every state."""
    uses = policy.reshape(-1, *policy.shape[-2:]).swapaxes(1, 2)
    kept = on_path.reshape(uses.shape[:2]).copy()
    # Few pairs agree even in the state where the first is likeliest; only those are compared.
    at_peak = uses[np.arange(len(uses))[:, None], :, uses.argmax(axis=-1)]
    alike = np.abs(at_peak - at_peak.diagonal(0, 1, 2)[..., None]) < SAME_PROBABILITY
    alike = np.triu(alike, 1) & kept[:, None] & kept[..., None]
    for first in np.flatnonzero(alike.any(axis=(0, 2))):
        rows, others = (alike[:, first] & kept & kept[:, first, None]).nonzero()
        same = np.abs(uses[rows, others] - uses[rows, first]).max(axis=-1) < SAME_PROBABILITY
        kept[rows[same], others[same]] = False
    return kept.sum(axis=-1).reshape(on_path.shape[:-1])


def is_partitional(policy: NDArray[np.float64]) -> NDArray[np.bool]:
    """Whether any two messages are sent in the same states or in none of the same."""
    sent = (policy > ON_PATH).astype(np.float32)
    shared = sent.swapaxes(-1, -2) @ sent
    own = shared.diagonal(0, -2, -1)[..., None]
    return np.asarray(((shared == 0) | (shared == own)).all(axis=(-2, -1)))
