"""A game's equilibria as a table to print."""

import numpy as np
import pandas as pd

from learngames.analysis.nash import nash_equilibria
from learngames.analysis.signalling.partitions_table import MOST_ROWS, partitions_report
from learngames.analysis.solution import Solution
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.game import Game


def equilibria_report(game: Game) -> tuple[pd.DataFrame, str]:
    """Cheap talk's partitional equilibria, or another game's extreme ones, and their number."""
    if isinstance(game, CheapTalk):
        return partitions_report(game)
    equilibria = nash_equilibria(game)
    noun = "equilibrium" if len(equilibria) == 1 else "equilibria"
    shown = f"; shown are the first {MOST_ROWS}" if len(equilibria) > MOST_ROWS else ""
    rows = [_row(game, each) for each in equilibria[:MOST_ROWS]]
    return pd.DataFrame(rows), f"{len(equilibria):,} extreme Nash {noun}{shown}."


def _row(game: Game, equilibrium: Solution) -> dict[str, str | float]:
    row: dict[str, str | float] = {}
    for role, policy in equilibrium.policies.items():
        labels, mixtures = game.labels[role], policy.reshape(-1, policy.shape[-1])
        row[role] = " | ".join(
            " + ".join(
                f"{labels[action]}" + (f" ({own[action]:.4g})" if own[action] < 1 else "")
                for action in np.flatnonzero(own)
            )
            for own in mixtures
        )
    return row | {f"payoff_{role}": payoff for role, payoff in equilibrium.payoffs.items()}
