"""A seeded random MDP whose users are in conflict, or a user's own arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.users import anonymous_users
from fair_envs.envs.tabular.dynamics import Tabular
from fair_envs.envs.tabular.table import Table
from fair_envs.support.options import numbers, whole_number

MAX_CELLS = 50_000_000


class RandomMDP(Tabular):
    """A random finite Markov decision process (MDP) whose users are in conflict, or an MDP of your own.

    ## Description

    Every state can reach every other. Each action favours a few users at the others' expense, and later users are
    harder to serve: on average, the last user's rewards are a quarter of the first's. The fair optimum can be computed
    exactly.

    ## Users

    The users are `user_0` to `user_7`.

    ## Observation space

    There is one integer, which is the state.

    ## Action space

    Every state has the same `n_actions` actions.

    ## Rewards

    Each user gets a number from 0 to 1, which is fixed by the state and the action.

    ## Starting state

    The state is uniformly random, or is drawn from `start`.

    ## Episode end

    An episode is truncated after 1,000 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        n_states: The number of states: 30 unless it is given, and up to 100,000. The MDP's tables may have 50 million
            cells in all.
        n_actions: The number of actions: 4 unless it is given, and up to 1,000.
        n_users: The number of users: 8 unless it is given, and up to 1,000.
        branching: How many next states each state and action can lead to: 3 unless it is given.
        instance: The seed from which the MDP itself is drawn: 0 unless it is given.
        transitions: Your own MDP's probabilities, of shape (states, actions, states). The five options above then do
            not apply.
        rewards: Your own MDP's rewards, of shape (states, actions, users).
        start: Your own MDP's probability of starting in each state.
        users: The users' names.
    """

    description = "Users share a finite MDP, in which each state and action pays each of them a fixed reward."

    def __init__(
        self,
        num_envs: int,
        n_states: int | None = None,
        n_actions: int | None = None,
        n_users: int | None = None,
        branching: int | None = None,
        instance: int | None = None,
        transitions: ArrayLike | None = None,
        rewards: ArrayLike | None = None,
        start: ArrayLike | None = None,
        users: Sequence[str] | None = None,
    ) -> None:
        sizes = {
            "n_states": n_states,
            "n_actions": n_actions,
            "n_users": n_users,
            "branching": branching,
            "instance": instance,
        }
        given = {name: size for name, size in sizes.items() if size is not None}
        if transitions is None and rewards is None and start is None:
            table = random_table(**given)
        elif given:
            raise ValueError(f"{', '.join(given)} cannot be given beside your own transitions and rewards")
        else:
            table = table_from_arrays(transitions, rewards, start)
        count = table.rewards.shape[2]
        names = anonymous_users(count) if users is None else tuple(map(str, users))
        if not len(names) == len(set(names)) == count:
            raise ValueError(f"users must be {count} different names, got {users!r}")
        super().__init__(num_envs, names, table)

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        best = self.table.rewards.sum(axis=2).argmax(axis=1)
        return {"greedy": lambda: lambda observations: best[observations[:, 0]]}

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.tabular.rendering import draw_mdp

        return draw_mdp(self.table, self.states[row], self.users, self.returns[row])


def random_table(
    n_states: int = 30, n_actions: int = 4, n_users: int = 8, branching: int = 3, instance: int = 0
) -> Table:
    states, actions = whole_number("n_states", n_states, 1, 100_000), whole_number("n_actions", n_actions, 1, 1_000)
    users, branching = whole_number("n_users", n_users, 1, 1_000), whole_number("branching", branching, 1, states)
    whole_number("n_states * n_actions * (n_users + branching)", states * actions * (users + branching), 1, MAX_CELLS)
    # The legacy generator is the one whose numbers NumPy promises never to change.
    random = np.random.RandomState(whole_number("instance", instance, 0, 2**32 - 1))
    first = random.randint(states, size=(states, actions, 1))
    # One action of each state can lead to the next state, so every state reaches every other.
    first[np.arange(states), random.randint(actions, size=states), 0] = np.arange(states) + 1
    strides = random.randint(1, states // branching + 1, size=(states, actions, branching))
    successors = (first + strides.cumsum(axis=2) - strides[..., :1]) % states
    probabilities = random.dirichlet(np.ones(branching), (states, actions))
    # Each action favours a few users at the others' expense, and later users are harder to serve.
    rewards = random.dirichlet(np.full(users, 0.3), (states, actions))
    rewards *= np.linspace(1, 0.25, users) / rewards.max()
    return Table(successors.astype(np.int64), probabilities, rewards, np.full(states, 1 / states), (states,))


def table_from_arrays(transitions: Any, rewards: Any, start: Any = None) -> Table:
    if transitions is None or rewards is None:
        raise ValueError("your own MDP needs both transitions, of shape (S, A, S), and rewards, of shape (S, A, D)")
    probabilities, reward_table = numbers("transitions", transitions), np.ascontiguousarray(numbers("rewards", rewards))
    if probabilities.ndim != 3 or probabilities.shape[0] != probabilities.shape[2] or not probabilities.size:
        raise ValueError(f"transitions must have shape (S, A, S), got {probabilities.shape}")
    if reward_table.ndim != 3 or reward_table.shape[:2] != probabilities.shape[:2] or not reward_table.size:
        raise ValueError(
            f"rewards must have shape ({len(probabilities)}, {probabilities.shape[1]}, D), got {reward_table.shape}"
        )
    first = np.ones(len(probabilities)) / len(probabilities) if start is None else numbers("start", start)
    if first.shape != (len(probabilities),):
        raise ValueError(
            f"start must have one probability for each of {len(probabilities)} states, got shape {first.shape}"
        )
    for name, rows in (("transitions", probabilities), ("start", first[None])):
        wrong = (np.abs(rows.sum(axis=-1) - 1) > 1e-6) | (rows.min(axis=-1) < 0)
        if wrong.any():
            place = np.argwhere(wrong)[0].tolist() if rows is probabilities else ""
            raise ValueError(f"{name}{place} must be probabilities that sum to 1")
        rows /= rows.sum(axis=-1, keepdims=True)
    successors = np.argsort(probabilities == 0, axis=2, kind="stable")[
        ..., : np.count_nonzero(probabilities, axis=2).max()
    ].copy()
    return Table(
        successors, np.take_along_axis(probabilities, successors, 2), reward_table, first, (len(probabilities),)
    )
