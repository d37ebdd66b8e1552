"""An environment's chance moves, from the same streams as a kernel's."""

from collections.abc import Sequence

from learngames.simd.streams import advance, first_states


class Nature:
    """The named random streams of one run. `streams` holds the words of those that were drawn."""

    def __init__(self, seed: int, run: int) -> None:
        self._seed, self._runs = seed, range(run, run + 1)
        self.streams: dict[str, Sequence[int]] = {}

    def draw(self, name: str) -> int:
        words = self.streams.get(name) or first_states(self._seed, self._runs, name)[0].tolist()
        bits, self.streams[name] = advance(words)
        return bits
