"""The arrays that a game's `play` indexes by moves."""

from functools import cached_property


class table[Array](cached_property[Array]):
    """Marks a method whose array `play` indexes by moves, as in ``self.payoffs[row, column]``."""
