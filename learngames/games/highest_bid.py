"""Each bidder's exact chance of winning a sealed-bid auction, without listing bid profiles."""

import math

import numpy as np
from numpy.typing import NDArray


def winning_chances(bids: NDArray[np.float64], seats: int) -> NDArray[np.float64]:
    """For policies (runs, bidders, prices): the chance that each bid of each bidder would win.

    A bidder meets `seats - 1` of the others, all groups being equally likely. Breaking ties at
    random is like giving every bid a uniform lot ``t``: the bid then beats one rival with
    probability ``P(lower) + t P(equal)``. The product over rivals is a polynomial in ``t``, which
    Gauss-Legendre quadrature integrates exactly.
    """
    equal = np.ascontiguousarray(bids.swapaxes(0, 1))
    lower = np.zeros_like(equal)
    lower[..., 1:] = equal[..., :-1].cumsum(axis=-1)
    chances = np.zeros_like(equal)
    for node, weight in zip(*np.polynomial.legendre.leggauss((seats + 1) // 2), strict=True):
        chances += weight / 2 * _mean_product_of_others(lower + (node + 1) / 2 * equal, seats - 1)
    return np.ascontiguousarray(chances.swapaxes(0, 1))


def _mean_product_of_others(factors: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """For each entry of axis 0: the product over a group of `size` others, averaged over groups."""
    others = len(factors) - 1
    if size == others:
        return _before(np.multiply, factors) * _before(np.multiply, factors[::-1])[::-1]
    # Scaled like this, sums over all groups cannot overflow.
    factors = factors * (size / others)
    groups = math.comb(others, size) * size**size / others**size
    earlier, later = _group_sums(factors, size), _group_sums(factors[::-1], size)
    products = np.zeros_like(factors)
    for left, right in zip(earlier, reversed(later), strict=True):
        products += left * right[::-1]
    return products / groups


def _group_sums(factors: NDArray[np.float64], size: int) -> list[NDArray[np.float64]]:
    """For groups of 0 to `size` among the earlier entries: the sum of their products."""
    sums = [np.ones_like(factors)]
    for _ in range(size):
        sums.append(_before(np.add, factors * sums[-1]))
    return sums


def _before(combine: np.ufunc, entries: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sum or product of the earlier entries along axis 0."""
    combined = np.full_like(entries, combine.identity)
    combine.accumulate(entries[:-1], axis=0, out=combined[1:])
    return combined
