"""G3F's kernels. `knots[k]` is the sum of the first k rank weights, so it runs from 0 to 1."""

import numpy as np

from fair_envs.support.jit import inline, kernel, lean_kernel

# Past this many users NumPy's vectorised sort beats comparing every pair in a kernel.
_FEW_USERS = 24
_BLOCK = 64
_UNSORTED = np.empty((0, 0), np.int64)


def orders_of(v: np.ndarray) -> np.ndarray:
    """The `orders` argument of the kernels below, for utilities of shape (N, D)."""
    return v.argsort(axis=1) if v.shape[1] > _FEW_USERS else _UNSORTED


@inline
def sort_users(v: np.ndarray, row: int, order: np.ndarray) -> None:
    """Rearrange the permutation `order` from worst off to best off."""
    for place in range(1, len(order)):
        user, slot = order[place], place
        while slot > 0 and v[row, order[slot - 1]] > v[row, user]:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = user


@inline
def _load_order(v: np.ndarray, row: int, orders: np.ndarray, order: np.ndarray) -> None:
    if len(orders):
        for place in range(len(order)):
            order[place] = orders[row, place]
        return
    # Counting ranks takes no unpredictable branch. NaN would give two users one rank, which is harmless.
    for user in range(len(order)):
        rank = 0
        for other in range(len(order)):
            rank += (v[row, other] < v[row, user]) | ((v[row, other] == v[row, user]) & (other < user))
        order[rank] = user


@inline
def weight_up_to(share: float, knots: np.ndarray) -> float:
    """The paper's w*: the weight of the worst-off `share` of all entitlement."""
    position = share * (len(knots) - 1)
    knot = min(int(position), len(knots) - 2)
    low, high = knots[np.uint64(knot)], knots[np.uint64(knot + 1)]
    return low + (position - knot) * (high - low)


@inline
def rank_weights(order: np.ndarray, p: np.ndarray, knots: np.ndarray, weights: np.ndarray) -> None:
    """Equation 7: each user's weight when the users stand in `order`."""
    share, given = 0.0, 0.0
    for place in range(len(order)):
        share += p[order[place]]
        total = weight_up_to(share, knots)
        weights[order[place]] = max(total - given, 0.0)
        given = total


@kernel
def values(v: np.ndarray, orders: np.ndarray, p: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """G3F of each row. It is not finite where any utility is not."""
    welfare = np.zeros(len(v))
    if len(orders) or len(v) < 8:
        _values_in_order(v, orders, p, knots, np.arange(len(p)), welfare)
    else:
        _values_in_blocks(v, p, knots, np.empty((len(p) + 2, _BLOCK)), welfare)
    return welfare


@lean_kernel
def _values_in_order(
    v: np.ndarray, orders: np.ndarray, p: np.ndarray, knots: np.ndarray, order: np.ndarray, welfare: np.ndarray
) -> None:
    for row in range(len(v)):
        _load_order(v, row, orders, order)
        share, given, result = 0.0, 0.0, 0.0
        for place in range(len(p)):
            user = np.uint64(order[place])
            share += p[user]
            total = weight_up_to(share, knots)
            result += (total - given) * v[row, user] + 0 * v[row, place]
            given = total
        welfare[row] = result


@lean_kernel
def _values_in_blocks(v: np.ndarray, p: np.ndarray, knots: np.ndarray, work: np.ndarray, welfare: np.ndarray) -> None:
    """For few users, sum the entitlement below each one with no sort, across many rows at once."""
    users = len(p)
    shares, results = work[users], work[users + 1]
    for start in range(0, len(v), _BLOCK):
        block = v[start : start + _BLOCK]
        for user in range(users):
            for row in range(len(block)):
                work[user, row] = block[row, user]
        results[:] = 0
        for user in range(users):
            own, entitled = work[user], p[user]
            shares[:] = 0
            for other in range(users):
                theirs, share, wins_ties = work[other], p[other], other < user
                for row in range(_BLOCK):
                    shares[row] += share if (theirs[row] < own[row]) | (wins_ties & (theirs[row] == own[row])) else 0.0
            # w* is concave, so it is a sum of ramps that level off at each knot.
            for knot in range(1, users + 1):
                later = knots[knot + 1] - knots[knot] if knot < users else 0.0
                slope, level = users * (knots[knot] - knots[knot - 1] - later), knot / users
                for row in range(_BLOCK):
                    results[row] += slope * min(max(level - shares[row], 0.0), entitled) * own[row]
        for row in range(len(block)):
            welfare[start + row] = results[row]


@kernel
def gradients(v: np.ndarray, orders: np.ndarray, p: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Users who tie share their weight by entitlement, so that equals are treated equally."""
    result, order = np.zeros(v.shape), np.arange(len(p))
    for row in range(len(v)):
        _load_order(v, row, orders, order)
        first, share, given, tied = 0, 0.0, 0.0, 0.0
        for place in range(len(p)):
            tied += p[order[place]]
            if place + 1 < len(p) and v[row, order[place + 1]] == v[row, order[place]]:
                continue
            share += tied
            total = weight_up_to(share, knots)
            for member in range(first, place + 1):
                if tied > 0:
                    result[row, order[member]] = max(total - given, 0.0) * p[order[member]] / tied
            first, given, tied = place + 1, total, 0.0
    return result


@kernel
def smoothed(v: np.ndarray, pressure: np.ndarray, orders: np.ndarray, p: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """argmin of `pressure * w @ v + sum((w - p)**2 / p) / 2` over the hull of G3F's gradients.

    With the users sorted this is an isotonic regression, solved by pooling adjacent violators.
    """
    users = len(p)
    result, order, corner = np.zeros(v.shape), np.arange(users), np.zeros(users)
    excess, mass, end = np.empty(users), np.empty(users), np.empty(users, np.int64)
    for row in range(len(v)):
        _load_order(v, row, orders, order)
        rank_weights(order, p, knots, corner)
        lowest, pools = v[row, order[0]], 0
        for place in range(users):
            user = order[place]
            if p[user] == 0:
                continue
            excess[pools] = -p[user] * pressure[row] * (v[row, user] - lowest) - corner[user]
            mass[pools], end[pools] = p[user], place + 1
            while pools and excess[pools] * mass[pools - 1] > excess[pools - 1] * mass[pools]:
                pools -= 1
                excess[pools] += excess[pools + 1]
                mass[pools] += mass[pools + 1]
                end[pools] = place + 1
            pools += 1
        for pool in range(pools):
            for place in range(end[pool - 1] if pool else 0, end[pool]):
                user = order[place]
                ratio = -pressure[row] * (v[row, user] - lowest) - excess[pool] / mass[pool]
                result[row, user] = max(p[user] * ratio, 0.0)
    return result
