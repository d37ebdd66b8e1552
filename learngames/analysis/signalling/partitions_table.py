"""A game's partitional equilibria as a table to print."""

import itertools

import pandas as pd

from learngames.analysis.signalling.equilibria import Equilibrium, partition_equilibria
from learngames.games.core.game import Game

MOST_ROWS = 40
ROWS_OF_MANY = 10
LONGEST_LIST = 12


def partitions_report(game: Game) -> tuple[pd.DataFrame, str]:
    """The equilibria, best for the receiver first, and a line that says how many there are.

    Of a long list only the best few and babbling are shown.
    """
    equilibria = partition_equilibria(game)
    noun = "equilibrium" if equilibria.size == 1 else "equilibria"
    note = f"{equilibria.size:,} monotone partitional {noun}"
    if equilibria.size <= MOST_ROWS:
        shown = list(equilibria)
    else:
        shown = [*equilibria[:ROWS_OF_MANY], equilibria.babbling]
        note += f"; shown are the best {ROWS_OF_MANY} for the receiver, and babbling"
    return pd.DataFrame([_row(each) for each in shown]), f"{note}."


def _row(equilibrium: Equilibrium) -> dict[str, str | float]:
    marks = {
        "optimal": equilibrium.is_optimal,
        "second best": equilibrium.is_second_best,
        "babbling": equilibrium.is_babbling,
    }
    return {
        "blocks": _blocks(equilibrium.blocks),
        "actions": _actions(equilibrium.actions),
        **{f"payoff_{role}": payoff for role, payoff in equilibrium.payoffs.items()},
        "mutual_information": equilibrium.mutual_information,
        "mark": ", ".join(mark for mark, holds in marks.items() if holds),
    }


def _blocks(blocks: tuple[int, ...]) -> str:
    if len(blocks) <= LONGEST_LIST:
        return ",".join(map(str, blocks))
    repeats = [(size, len(list(same))) for size, same in itertools.groupby(blocks)]
    return ", ".join(
        f"{size} ({times} times)" if times > 1 else f"{size}" for size, times in repeats
    )


def _actions(actions: tuple[float, ...]) -> str:
    words = [f"{action:.3g}" for action in actions]
    return " ".join(words if len(words) <= LONGEST_LIST else [*words[:3], "...", words[-1]])
