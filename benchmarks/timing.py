"""Time our code beside a baseline, turn by turn, so that a noisy machine affects both alike."""

import statistics
import time
from collections.abc import Callable

Work = Callable[[], float]
"""Does some work, and returns how many units of it (periods, episodes, choices) it did."""


def nanoseconds_per_unit(work: Work) -> float:
    """In processor time, summed over threads: the cost per core."""
    start = time.process_time()
    units = work()
    return (time.process_time() - start) * 1e9 / units


def compare(label: str, ours: Work, baseline: Work, repeats: int = 3) -> float:
    """Print and return the median speed-up. The first turn, which compiles, is not counted."""
    turns = [
        (nanoseconds_per_unit(ours), nanoseconds_per_unit(baseline)) for _ in range(repeats + 1)
    ]
    own, other = (statistics.median(times) for times in zip(*turns[1:], strict=True))
    ratio = statistics.median(other / own for own, other in turns[1:])
    print(f"{label:<58}{own:>11,.1f} ns  against{other:>11,.1f} ns {ratio:>8.2f}x", flush=True)
    return ratio
