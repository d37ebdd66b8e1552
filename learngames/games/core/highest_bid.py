"""Each bidder's exact chance of winning a sealed-bid auction, without listing bid profiles."""

import math

import numpy as np
from numpy.typing import NDArray

from learngames.simd.compiler import jit


def winning_chances(bids: NDArray[np.float64], seats: int) -> NDArray[np.float64]:
    """For policies (runs, bidders, prices): the chance that each bid of each bidder would win.

    A bidder meets `seats - 1` of the others, all groups being equally likely. Breaking ties at
    random is like giving every bid a uniform lot ``t``: the bid then beats one rival with
    probability ``P(lower) + t P(equal)``. The product over rivals is a polynomial in ``t``, which
    Gauss-Legendre quadrature integrates exactly.
    """
    rivals, lower = seats - 1, np.zeros(bids.shape)
    lower[..., 1:] = bids[..., :-1].cumsum(axis=-1)
    chances = np.zeros(bids.shape)
    for node, weight in zip(*np.polynomial.legendre.leggauss((seats + 1) // 2), strict=True):
        chances += weight / 2 * _group_products(lower + (node + 1) / 2 * bids, rivals)
    return chances / float(math.comb(bids.shape[1] - 1, rivals))


@jit
def _group_products(factors: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """For each bidder: the product of the factors of `size` others, summed over all such groups.

    A group has `k` of the earlier bidders and `size - k` of the later ones. Only sums of products
    are formed, never differences, so small chances keep their precision.
    """
    runs, bidders, prices = factors.shape
    sums, earlier = np.zeros(factors.shape), np.zeros((bidders + 1, size + 1, prices))
    later = np.zeros((size + 1, prices))
    earlier[:, 0] = later[0] = 1.0
    for run in range(runs):
        for bidder in range(bidders):
            factor = factors[run, bidder]
            for k in range(1, min(bidder + 1, size) + 1):
                without, fewer = earlier[bidder, k], earlier[bidder, k - 1]
                for price in range(prices):
                    earlier[bidder + 1, k, price] = without[price] + factor[price] * fewer[price]
        later[1:] = 0.0
        for bidder in range(bidders - 1, -1, -1):
            factor, total = factors[run, bidder], sums[run, bidder]
            for k in range(max(size - bidder, 0), min(bidders - 1 - bidder, size) + 1):
                for price in range(prices):
                    total[price] += earlier[bidder, size - k, price] * later[k, price]
            for k in range(min(bidders - bidder, size), 0, -1):
                for price in range(prices):
                    later[k, price] += factor[price] * later[k - 1, price]
    return sums
