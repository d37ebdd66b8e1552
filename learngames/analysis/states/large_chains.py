"""Discounted averages over a chain with too many states for dense algebra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

from learngames.analysis.states.chain import Chain, likeliest
from learngames.games.core.leaves import Unscorable

RESIDUAL = 1e-14
RESTARTS = 12
FEW_SUCCESSORS = 50


class Discounting:
    """Multiplies by ``(1 - discount) / (1 - discount * P)``: a row `forwards`, or else a column.

    A Krylov method, guided by each state's likeliest move, is quick where the other moves scatter
    widely. Where it stalls, moves are local, and then the matrix has sparse factors.
    """

    def __init__(self, chain: Chain, discount: float, forwards: bool) -> None:
        self._discount, self._forwards = discount, forwards
        self._shape = chain.size, chain.size
        arrays = chain.chances, chain.successors, chain.starts.astype(np.int32)
        self._moves: Any = sparse.csr_array(arrays, self._shape)
        successors, chances = likeliest(chain)
        arrays = chances, successors, np.arange(chain.size + 1, dtype=np.int32)
        self._guide = self._inverse(sparse.csr_array(arrays, self._shape))

    def __call__(self, given: NDArray[np.float64]) -> NDArray[np.float64]:
        found, solved = self._iterate(given, given, RESIDUAL)
        if not solved and self._moves.nnz <= FEW_SUCCESSORS * len(given):
            self._guide = self._inverse(self._moves.copy())  # SciPy would sort the chain's rows
        for restart in range(RESTARTS):
            if solved:
                return found
            # The bound is near what rounding allows, so it gives way a little.
            found, solved = self._iterate(given, found, RESIDUAL * 2**restart)
        raise Unscorable(f"the equations of the {len(given):,} states could not be solved")

    def _iterate(
        self, given: NDArray[np.float64], guess: NDArray[np.float64], residual: float
    ) -> tuple[NDArray[np.float64], bool]:
        discount, moves = self._discount, self._moves.T if self._forwards else self._moves
        system = linalg.LinearOperator(
            self._shape, lambda x: x - discount * (moves @ x), dtype=float
        )
        allowed = residual * float(np.linalg.norm(guess))
        found, failed = linalg.gcrotmk(
            system,
            (1 - discount) * given,
            guess,
            rtol=0,
            atol=allowed,
            maxiter=RESTARTS,
            M=self._guide,
        )
        return found, not failed

    def _inverse(self, moves: Any) -> Any:
        factors = linalg.splu((sparse.eye_array(self._shape[0]) - self._discount * moves).tocsc())
        trans: Any = "T" if self._forwards else "N"
        return linalg.LinearOperator(self._shape, lambda x: factors.solve(x, trans), dtype=float)
