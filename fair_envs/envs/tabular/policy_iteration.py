"""The occupancy with the highest weighted reward, by multichain policy iteration (Puterman 1994, section 9.2).

An LP solver is slow where every state is a few steps from every other, because the factors of its basis become dense.
On those same MDPs, an iterative solver needs only a few dozen matrix products.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

_MAX_ROUNDS = 2_000
_NOISE = 1e-10


class PolicyIteration:
    """`moves` is (S × A, S) and `rewards` (S × A, D). Each call starts from the last one's policy.

    It raises `FloatingPointError` on a chain so nearly split in two that its equations lose their digits.
    """

    def __init__(self, moves: sparse.csr_array, rewards: np.ndarray) -> None:
        self.moves, self.rewards, self.states = moves, rewards, np.arange(moves.shape[1])
        self.actions = moves.shape[0] // moves.shape[1]
        self.policy: np.ndarray | None = None
        self.guesses = np.zeros((2, len(self.states)))
        self.factorise = False
        self.factors: Any = None

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """The long-run share of steps on each state and action, in the best closed set of states."""
        rewards = (self.rewards @ weights).reshape(-1, self.actions)
        rewards /= np.abs(rewards).max() or 1
        policy = rewards.argmax(axis=1) if self.policy is None else self.policy
        for _ in range(_MAX_ROUNDS):
            pairs = self.states * self.actions + policy
            references, classes = self._set_up(self.moves[pairs])
            bias = self._solve(rewards.flat[pairs])
            gains, keeps_gain = bias[references], np.ones(rewards.shape, bool)
            if len(references) > 1:
                gain = self._solve(gains[classes])
                bias = self._solve(rewards.flat[pairs] - gain)
                ahead = (self.moves @ gain).reshape(rewards.shape)
                keeps_gain = ahead >= ahead.max(axis=1, keepdims=True) - _NOISE
            values = np.where(keeps_gain, rewards + (self.moves @ bias).reshape(rewards.shape), -np.inf)
            better = values.max(axis=1) > values.flat[pairs] + 10 * _NOISE
            if not better.any():
                self.policy, occupancy = policy, np.zeros(rewards.size)
                occupancy[pairs] = self._solve(1.0 * (self.states == references[gains.argmax()]), transposed=True)
                return np.maximum(occupancy, 0)
            policy = np.where(better, values.argmax(axis=1), policy)
        raise FloatingPointError("policy iteration did not settle")

    def _set_up(self, chain: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """One state of each closed class, and each state's class, which is the first for a transient state.

        I - P is singular. With a column of ones added at each of those states it is not, and the solution there is
        the class's gain.
        """
        count, labels = csgraph.connected_components(chain, connection="strong")
        sources, closed = np.repeat(labels, np.diff(chain.indptr)), np.ones(count, bool)
        closed[sources[sources != labels[chain.indices]]] = False
        references = np.unique(labels, return_index=True)[1][closed]
        classes = np.where(closed, closed.cumsum() - 1, 0)[labels]
        ones = sparse.csr_array((np.ones(len(labels)), references[classes], np.arange(len(labels) + 1)), chain.shape)
        self.system, self.factors = sparse.eye_array(len(labels), format="csr") - chain + ones, None
        return references, classes

    def _solve(self, target: np.ndarray, transposed: bool = False) -> np.ndarray:
        system, guess = self.system.T if transposed else self.system, self.guesses[int(transposed)]
        if not self.factorise:
            for _ in range(3):  # BiCGSTAB can break down, and a restart mends that.
                guess[:] = np.nan_to_num(linalg.bicgstab(system, target, guess + 1e-9, rtol=1e-12, maxiter=300)[0])
                if np.abs(system @ guess - target).max() < _NOISE:
                    return guess.copy()
            self.factorise = True  # The chain mixes slowly, so its factors stay sparse.
        with suppress(RuntimeError):  # The factors are singular.
            self.factors = self.factors or linalg.splu(self.system.tocsc())
            solution = self.factors.solve(target, "T" if transposed else "N")
            if np.abs(system @ solution - target).max() < _NOISE and np.abs(solution).max() < _NOISE / 1e-16:
                return solution
        raise FloatingPointError("a policy's equations are ill-conditioned")
