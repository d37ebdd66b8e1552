"""The monotone partitional equilibria of cheap talk."""

import itertools
import operator
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeGuard, overload, override

import numpy as np
from numpy.typing import NDArray

from learngames.analysis.signalling.information import mutual_information, residual_variance
from learngames.analysis.signalling.partition_search import Blocks, Node, PartitionSearch
from learngames.errors import InputError
from learngames.games.cheap_talk import CheapTalk
from learngames.games.core.game import Game

MAX_LISTED = 100_000
QUICKLY_LISTED = 100


@dataclass(frozen=True)
class Equilibrium:
    """The sender says which block of adjacent states it is in, and the receiver best replies.

    Attributes
    ----------
    blocks
        The number of states in each block, from the lowest states up.
    is_optimal, is_second_best
        Whether the receiver's payoff is the highest among these equilibria, or the next highest.
        Equilibria that tie share the mark.
    """

    blocks: Blocks
    is_optimal: bool
    is_second_best: bool
    game: CheapTalk = field(repr=False)
    _search: PartitionSearch = field(repr=False, compare=False)
    _path: list[Node] = field(repr=False, compare=False)

    @property
    def is_babbling(self) -> bool:
        return len(self.blocks) == 1

    @property
    def actions(self) -> tuple[float, ...]:
        """The reply to each block: among tied best replies, one that supports the partition."""
        return tuple(self.game.actions[self._replies].tolist())

    @property
    def policies(self) -> dict[str, NDArray[np.float64]]:
        """Block k sends message k. Unused messages get the last block's reply, to tempt no one."""
        messages, actions = (role.actions for role in self.game.roles.values())
        replies = np.array(self._replies).take(np.arange(messages), mode="clip")
        return {
            "sender": (self._messages[:, None] == np.arange(messages)).astype(float),
            "receiver": (replies[:, None] == np.arange(actions)).astype(float),
        }

    @cached_property
    def payoffs(self) -> dict[str, float]:
        """Each role's ex-ante payoff."""
        game = self.game
        outcome = 0, np.arange(game.n_states), 0, np.repeat(self._replies, self.blocks)
        tables = {"sender": game.sender_table, "receiver": game.receiver_table}
        return {role: float(game.state_probabilities @ tables[role][outcome]) for role in tables}

    @cached_property
    def mutual_information(self) -> float:
        return float(mutual_information(self.game.state_probabilities, self.policies["sender"]))

    @cached_property
    def residual_variance(self) -> float:
        return float(residual_variance(self.game.state_probabilities, self.policies["sender"]))

    @cached_property
    def _replies(self) -> list[int]:
        return self._search.supporting_replies(self._path)

    @property
    def _messages(self) -> NDArray[np.int_]:
        return np.repeat(np.arange(len(self.blocks)), self.blocks)


class Equilibria(Sequence[Equilibrium]):
    """A game's equilibria, best for the receiver first. Each is found when it is asked for.

    Attributes
    ----------
    size
        How many there are. Unlike `len`, it can pass 2**63.
    """

    def __init__(self, game: CheapTalk) -> None:
        self.game = game
        self._search = PartitionSearch(game)
        self.size = self._search.size
        self._to_come = self._search.best_first()
        self._found: list[Equilibrium] = []
        self._positions: dict[Blocks, int] = {}
        self._levels: dict[float, int] = {}
        self._lock = threading.Lock()

    @property
    def optimal(self) -> Equilibrium:
        """The best for the receiver."""
        return self[0]

    @cached_property
    def babbling(self) -> Equilibrium:
        """The one in which messages say nothing. It always exists, and comes last."""
        self._find(min(self.size, QUICKLY_LISTED))
        path, payoff = self._search.babbling()
        return self._marked((self.game.n_states,), path, self._levels.get(payoff))

    def position(self, blocks: Sequence[int]) -> int | None:
        """The index of the equilibrium with these blocks, if it is among the first 100."""
        blocks = tuple(blocks)
        for index in range(min(self.size, QUICKLY_LISTED)):
            if blocks in self._positions:
                break
            self._find(index + 1)
        position = self._positions.get(blocks, QUICKLY_LISTED)
        return position if position < QUICKLY_LISTED else None

    @overload
    def __getitem__(self, index: int) -> Equilibrium: ...
    @overload
    def __getitem__(self, index: slice) -> list[Equilibrium]: ...
    @override
    def __getitem__(self, index: int | slice) -> Equilibrium | list[Equilibrium]:
        if isinstance(index, slice):
            chosen = range(self.size)[index]
            self._refuse_listing(max(chosen[0], chosen[-1]) + 1 if chosen[1:] else 0)
            return [self[position] for position in chosen]
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"the game has {self.size:,} partitional equilibria")
        position = operator.index(index) % self.size
        if position == self.size - 1 and position >= QUICKLY_LISTED:
            return self.babbling
        self._find(position + 1)
        return self._found[position]

    @override
    def __iter__(self) -> Iterator[Equilibrium]:
        self._refuse_listing(self.size)
        return map(self.__getitem__, range(self.size))

    @override
    def __len__(self) -> int:
        return self.size

    def __bool__(self) -> bool:
        return True

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        return Equilibria, (self.game,)

    @override
    def __repr__(self) -> str:
        return f"<{self.size:,} partitional equilibria; the optimal blocks are {self[0].blocks}>"

    def _find(self, count: int) -> None:
        self._refuse_listing(count)
        with self._lock:
            try:
                while len(self._found) < count:
                    blocks, path, payoff = next(self._to_come)
                    level = self._levels.setdefault(payoff, len(self._levels))
                    self._positions[blocks] = len(self._found)
                    self._found.append(self._marked(blocks, path, level))
            except BaseException:  # Ctrl-C ends a generator, which would cut the list short
                self._to_come = itertools.islice(self._search.best_first(), len(self._found), None)
                raise

    def _marked(self, blocks: Blocks, path: list[Node], level: int | None) -> Equilibrium:
        return Equilibrium(blocks, level == 0, level == 1, self.game, self._search, path)

    def _refuse_listing(self, count: int) -> None:
        if count > MAX_LISTED:
            raise InputError(
                f"the game has {self.size:,} partitional equilibria, and only the best "
                f"{MAX_LISTED:,} can be listed; take a slice, such as [:10]"
            )


def partition_equilibria(game: Game) -> Equilibria:
    """The monotone partitional equilibria of a cheap-talk game, best for the receiver first.

    A partition counts if it has at most `n_messages` blocks and some pure best reply to each block
    leaves no state wanting another block's reply. The result is a sequence that counts its
    members without listing them, so ``[0]`` and ``.size`` are quick even when there are 2**100.

    Examples
    --------
    >>> import learngames as lg
    >>> equilibria = lg.partition_equilibria(lg.CheapTalk(bias=0.15))
    >>> [each.blocks for each in equilibria]
    [(1, 2, 3), (2, 4), (1, 5), (6,)]
    >>> equilibria[0].actions, round(equilibria[0].payoffs["receiver"], 4)
    ((0.0, 0.3, 0.8), -0.0167)

    References
    ----------
    Frug (2016) shows that the receiver's best equilibrium is of this kind.
    """
    if not has_partition_equilibria(game):
        raise InputError(_obstacle(game))
    return Equilibria(game)


def has_partition_equilibria(game: Game) -> TypeGuard[CheapTalk]:
    """Whether `partition_equilibria` applies."""
    return _obstacle(game) is None


def _obstacle(game: Game) -> str | None:
    if not isinstance(game, CheapTalk):
        return (
            f"game should be a CheapTalk to have partitional equilibria (got {type(game).__name__})"
        )
    if game.noise:
        return (
            f"noise should be 0 (got {game.noise}): a garbled message changes the receiver's best "
            "replies, so the partitional equilibria are those of the noiseless game only"
        )
    if isinstance(game.bias, tuple) and len(set(game.bias)) > 1:
        return "bias should be one number: senders with different biases share no one partition"
    return None
