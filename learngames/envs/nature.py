"""An environment's chance moves, from the same streams as a kernel's."""

from learngames.simd.streams import advance, first_states


class Nature:
    """The named random streams of one run."""

    def __init__(self, seed: int, run: int) -> None:
        self._seed, self._runs = seed, range(run, run + 1)
        self._states: dict[str, tuple[int, ...]] = {}

    def draw(self, name: str) -> int:
        state = self._states.get(name) or first_states(self._seed, self._runs, name)[0].tolist()
        bits, self._states[name] = advance(state)
        return bits
