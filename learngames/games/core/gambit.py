"""A game in the file formats of Gambit, with exact fractions."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learngames.errors import InputError
from learngames.games.core.checks import check_game
from learngames.games.core.game import Game
from learngames.games.core.leaves import Leaves, leaves
from learngames.games.core.moves import Chance, Choice

ROUNDING = 2e-15
"""How far, relative to its size, a computed number may lie from the fraction that it stands for."""
TYPED_DIGITS = 12
DECIMAL_DIGITS = 17


def write_gambit(game: Game, path: str | PathLike[str], *, strategy_names: bool = True) -> None:
    """Write the game's tree to a ``.efg`` file, or its payoff table to a ``.nfg`` file.

    ``.nfg`` is for games in which all move at once. An information set is named after a row of the
    player's policy, such as ``receiver_0 sees 3``, and has that row's actions in order.

    Parameters
    ----------
    game, path
        What to write, and where.
    strategy_names
        False leaves the names out of a ``.nfg`` file, which OpenSpiel cannot read with them.

    Examples
    --------
    >>> import learngames as lg
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     lg.write_gambit(lg.CheapTalk(n_states=3), f"{folder}/talk.efg")
    ...     Path(folder, "talk.efg").read_text().splitlines()[2]
    'c "" 1 "state 1" { "0" 1/3 "1" 1/3 "2" 1/3 } 0'
    """
    check_game(game)
    path = Path(path)
    if (suffix := path.suffix.lower()) not in (".efg", ".nfg"):
        raise InputError(f"path should end in .efg or .nfg (got {path.name!r})")
    if game.matches > 1 or game.edges is not None or game.state_count > 1:
        raise InputError(
            "a Gambit file holds one match: give a game without population, edges, memory or a "
            "state of its own"
        )
    if suffix == ".nfg" and not game.simultaneous:
        raise InputError(
            f".nfg is for games in which all move at once, and this {type(game).__name__} is "
            "played move by move: write .efg"
        )
    players = [f"{role}_{member}" for role, member in zip(game.seats, game.seated, strict=True)]
    tree = leaves(game)
    if suffix == ".efg":
        lines = _extensive_form(game, tree, players)
    else:
        lines = _normal_form(game, tree, players, strategy_names)
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def fractions(numbers: ArrayLike) -> NDArray[np.object_]:
    """The fractions that these floats stand for. Floats apart by rounding alone get the same."""
    distinct, places = np.unique(numbers, return_inverse=True)
    scale = min(float(np.abs(distinct).max()), 1.0)
    exact: list[Fraction] = []
    for number in distinct.tolist():
        slack = ROUNDING * max(abs(number), scale)
        if float(f"{number:.{TYPED_DIGITS}g}") == number:
            exact.append(Fraction(repr(number)))
        elif exact and abs(exact[-1] - Fraction(number)) <= slack:
            exact.append(exact[-1])
        else:
            exact.append(_simplest(number, slack))
    return np.array(exact, object)[places].reshape(np.shape(numbers))


def _simplest(number: float, slack: float) -> Fraction:
    precise, largest = Fraction(number), 1
    while abs((near := precise.limit_denominator(largest)) - precise) > slack:
        largest *= 10
        # Past this size some fraction is near by chance, and a short decimal is the likelier.
        if largest == 10**7 and abs(round(precise, TYPED_DIGITS) - precise) <= slack:
            return round(precise, TYPED_DIGITS)
    return near


def _normal_form(game: Game, tree: Leaves, players: Sequence[str], named: bool) -> Iterator[str]:
    sizes = [game.roles[role].actions for role in game.seats]
    actions = {
        move.seat: answer
        for move, answer in zip(tree.moves, tree.answers, strict=True)
        if isinstance(move, Choice)
    }
    profiles = np.ravel_multi_index([actions[seat] for seat in sorted(actions)], sizes, order="F")
    payoffs = np.array([np.bincount(profiles, tree.chance * own) for own in tree.payoffs])
    strategies = [f"{{ {names} }}" for names in _action_names(game)] if named else map(str, sizes)
    yield f"NFG 1 R {_heading(game, players)} {{ {' '.join(strategies)} }}"
    yield ""
    for profile in fractions(payoffs.T):
        yield " ".join(map(_written, profile))


def _extensive_form(game: Game, tree: Leaves, players: Sequence[str]) -> Iterator[str]:
    yield f"EFG 2 R {_heading(game, players)}"
    yield '""'
    nodes = _Nodes(game, tree, players)
    # A leaf comes after the nodes below the move at which its history leaves the previous one's.
    first_new = [0, *((np.diff(tree.answers) != 0).argmax(axis=0) + 1).tolist()]
    for leaf, payoffs in enumerate(fractions(tree.payoffs.T)):
        for depth in range(first_new[leaf], len(tree.moves)):
            yield from nodes.lines(depth, leaf)
        yield f't "" {leaf + 1} "{leaf + 1}" {{ {" ".join(map(_written, payoffs))} }}'


class _Nodes:
    """The lines of a tree's inner nodes, with information sets numbered as they appear."""

    def __init__(self, game: Game, tree: Leaves, players: Sequence[str]) -> None:
        self._moves, self._players = tree.moves, players
        self._actions = _action_names(game)
        self._lotteries = {name: _lottery(fractions(p)) for name, p in game.lotteries.items()}
        self._sets: list[dict[int, int]] = [{} for _ in players]
        self._chance_sets = 0

    def lines(self, depth: int, leaf: int) -> Iterator[str]:
        """No line for a move that is not reached, or that chance has no say in."""
        move = self._moves[depth]
        if isinstance(move, Choice):
            if _at(move.reached, leaf):
                sees, sets = _at(move.sees, leaf), self._sets[move.seat]
                number = sets.setdefault(sees, len(sets) + 1)
                name = _quoted(f"{self._players[move.seat]} sees {sees}")
                yield f'p "" {move.seat + 1} {number} {name} {{ {self._actions[move.seat]} }} 0'
        elif isinstance(move, Chance):
            yield self._chance(move.name, self._lotteries[move.name])
        elif (count := _at(move.count, leaf)) > 1:
            yield self._chance(move.name, _lottery([Fraction(1)] * count))

    def _chance(self, name: str, lottery: str) -> str:
        number = self._chance_sets = self._chance_sets + 1
        return f'c "" {number} {_quoted(f"{name} {number}")} {{ {lottery} }} 0'


def _lottery(weights: Any) -> str:
    """Gambit wants probabilities that sum to exactly 1."""
    total = sum(weights)
    chances = [weight / total for weight in weights]
    if not all(map(_fits, chances)):
        chances = [round(chance, DECIMAL_DIGITS) for chance in chances]
        chances[chances.index(max(chances))] += 1 - sum(chances)
    return " ".join(f'"{outcome}" {_written(chance)}' for outcome, chance in enumerate(chances))


def _fits(number: Fraction) -> bool:
    """OpenSpiel reads a fraction's two parts as 32-bit integers."""
    return max(abs(number.numerator), number.denominator) < 2**31


def _written(number: Fraction) -> str:
    """A fraction, or else a decimal, which Gambit also reads exactly."""
    if _fits(number):
        return str(number)
    return f"{Context(DECIMAL_DIGITS).divide(number.numerator, number.denominator):f}"


def _at(value: Any, leaf: int) -> int:
    return int(value[leaf] if np.ndim(value) else value)


def _heading(game: Game, players: Sequence[str]) -> str:
    return f"{_quoted(type(game).__name__)} {{ {' '.join(map(_quoted, players))} }}"


def _action_names(game: Game) -> list[str]:
    labels = game.labels
    return [" ".join(map(_quoted, labels[role])) for role in game.seats]


def _quoted(text: Any) -> str:
    """Gambit 16 takes only printable ASCII and single spaces, and readers disagree on escapes."""
    spelt = unicodedata.normalize("NFC", " ".join(str(text).split()))
    spelt = re.sub("[^ -~]", lambda found: _in_ascii(found[0]), spelt)
    return '"' + spelt.replace('"', "'").replace("\\", "/") + '"'


def _in_ascii(character: str) -> str:
    """A Latin letter without its accent, or else the character's number."""
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() and base.isalpha() else f"<U+{ord(character):04X}>"
