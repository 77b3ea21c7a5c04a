"""Batches of named tensors, whose first two axes are the seeds (S) and the items (B).

Torch is slow along a short last axis, such as the users'. So tensors here keep the items last in memory, whatever
their shape says, and the functions below reduce them in that order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from fair_envs.core.streams import below
from fair_envs.support.jit import lean_kernel


@dataclass
class Batch:
    def to(self, device: torch.device) -> Self:
        if device.type == "cpu":
            return self
        return replace(self, **{name: part.to(device) for name, part in vars(self).items() if isinstance(part, Tensor)})

    def split(self, items: np.ndarray) -> Iterator[Self]:
        """A minibatch for each (S, B) of the indices (M, S, B). Fields that hold no tensor are shared."""
        pieces = {name: _picked(part, items) for name, part in vars(self).items() if isinstance(part, Tensor | dict)}
        for index in range(len(items)):
            minibatch = object.__new__(type(self))
            vars(minibatch).update(vars(self), **{name: parts[index] for name, parts in pieces.items()})
            yield minibatch

    def refill(self, minibatch: Self, items: np.ndarray) -> Iterator[Self]:
        """`split` on the CPU, into one `minibatch` of the right shapes that each of the next overwrites."""
        arrays = [
            [one.numpy().reshape(*one.shape[:2], -1) for one in (part, getattr(minibatch, name))]
            for name, part in vars(self).items()
            if isinstance(part, Tensor)
        ]
        for chosen in items:
            for whole, part in arrays:
                _gather(whole, chosen, part)
            yield minibatch


@lean_kernel
def _gather(whole: np.ndarray, items: np.ndarray, part: np.ndarray) -> None:
    for seed in range(len(part)):
        for place in range(part.shape[1]):
            item = np.uint64(items[seed, place])
            for column in range(part.shape[2]):
                part[seed, place, column] = whole[seed, item, column]


def _picked(whole: Tensor | dict, items: np.ndarray) -> Sequence[Any]:
    count, seeds, _ = items.shape
    if isinstance(whole, dict):
        pieces = {name: _picked(part, items) for name, part in whole.items()}
        return [{name: parts[index] for name, parts in pieces.items()} for index in range(count)]
    if whole.ndim == 3 and whole.stride(1) == 1:
        columns = torch.from_numpy(items).to(whole.device).unsqueeze(2).expand(-1, -1, whole.shape[2], -1)
        return whole.mT.expand(count, -1, -1, -1).gather(3, columns).mT.unbind()
    rows = torch.from_numpy((items + np.arange(seeds)[:, None] * whole.shape[1]).ravel()).to(whole.device)
    return whole.flatten(0, 1).index_select(0, rows).unflatten(0, items.shape).unbind()


@lean_kernel
def shuffle(orders: np.ndarray, streams: np.ndarray) -> None:
    """Permute each seed's row by its own stream."""
    for seed in range(len(orders)):
        for place in range(orders.shape[1] - 1, 0, -1):
            other = below(streams, seed, place + 1)
            orders[seed, place], orders[seed, other] = orders[seed, other], orders[seed, place]


def batch_last(seeds: int, items: int, columns: int) -> Tensor:
    """Zeros of shape (S, B, columns)."""
    return torch.zeros(seeds, columns, items, dtype=torch.float32, device="cpu").mT


def taken(q: Tensor, actions: Tensor) -> Tensor:
    """(S, B, D): the values of the actions that were taken.

    Args:
        q: (S, B, A, D): every action's values.
        actions: (S, B), counted from 0.
    """
    return expected(q, one_hot(actions.unsqueeze(1), q.shape[2]).mT)


def one_hot(indices: Tensor, count: int) -> Tensor:
    """(..., 1, B) -> (..., count, B)"""
    return (indices == torch.arange(count, device=indices.device).unsqueeze(1)).float()


def expected(q: Tensor, policy: Tensor) -> Tensor:
    """(S, B, D): the mean values under a policy.

    Args:
        q: (S, B, A, D): every action's values.
        policy: (S, B, A): each action's probability.
    """
    return (q * policy.unsqueeze(3)).permute(0, 2, 3, 1).sum(1).mT


def without(q: Tensor, barred: Tensor | None) -> Tensor:
    """(S, B, A, D): values in which each barred action is a copy of the first allowed one.

    Args:
        q: (S, B, A, D): every action's values.
        barred: (S, B, A): true where an action is not allowed, or `None` if all are.
    """
    if barred is None:
        return q
    return torch.where(barred.unsqueeze(3), taken(q, barred.float().argmin(2)).unsqueeze(2), q)


def standardised(values: Tensor, members: Tensor) -> Tensor:
    """(S, B), each scaled by its own group's mean and deviation. `members` (S, groups, B) is 1 in an item's group."""
    shares = members / members.sum(2, keepdim=True).clamp(min=1)
    centred = values - (members * (shares * values.unsqueeze(1)).sum(2, keepdim=True)).sum(1)
    variances = (shares * centred.square().unsqueeze(1)).sum(2, keepdim=True)
    return members.sum(1) * centred / (members * variances).sum(1).sqrt().clamp(min=1e-12)


def weighted(values: Tensor, weights: Tensor) -> Tensor:
    """(S, B, ...): the weighted sum over users.

    Args:
        values: (S, B, ..., D)
        weights: They broadcast to the values.
    """
    return (values * weights).movedim(1, -1).sum(-2).movedim(-1, 1)
