import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import fair_envs
from fair_envs.welfare import G3F, GGF, AlphaFair, MaxMin, Nash, Utilitarian

TAXI, MDP = "fair/Taxi-v0", "fair/RandomMDP-v0"
# Action 0 stays and pays the state's own user. Action 1 crosses over and pays nobody.
ISLANDS = {"transitions": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], "rewards": [[[1, 0], [0, 0]], [[0, 3], [0, 0]]]}


@pytest.mark.parametrize(
    ("psi", "welfare", "mean", "blind"),
    [
        (G3F([1, 1, 1], [16, 4, 1]), 1.071429, [15 / 14] * 3, 0.357),
        (G3F([3, 1, 1]), 1.408163, [15 / 7, 0, 15 / 7], 0.643),
    ],
)
def test_taxi_optima(psi, welfare, mean, blind):
    best = fair_envs.optimum(TAXI, welfare=psi)
    assert_allclose([best.welfare, *best.mean], [welfare, *mean], atol=1e-6)
    assert psi(fair_envs.optimum(TAXI, welfare=Utilitarian([1, 1, 1])).mean) == pytest.approx(blind, abs=1e-3)


@pytest.mark.parametrize(
    ("env", "psi", "options"),
    [
        (TAXI, G3F([1, 1, 1], [16, 4, 1]), {}),
        (TAXI, G3F([3, 1, 1]), {}),
        (TAXI, G3F([1, 5, 1]), {}),
        (TAXI, MaxMin(3), {}),
        (TAXI, Nash([1, 1, 1]), {}),
        (TAXI, AlphaFair([1, 2, 3], 2), {}),
        (MDP, G3F([3] * 4 + [1] * 4), {}),
        (MDP, Nash([1] * 8), {}),
        (MDP, GGF(64, 0.9 ** np.arange(64)), {"n_users": 64}),
        (MDP, GGF(8), {"branching": 1, "max_episode_steps": 10_000}),
        (MDP, MaxMin(2), ISLANDS),
        (MDP, GGF(8), {"n_states": 3_000}),
    ],
)
def test_the_policy_attains_the_optimum(env, psi, options):
    best = fair_envs.optimum(env, welfare=psi, env_kwargs=options)
    rolled = fair_envs.evaluate(best.policy, env, episodes=256 if env == MDP else 32, welfare=psi, env_kwargs=options)
    assert rolled.welfare == pytest.approx(best.welfare, rel=0.01)


@pytest.mark.parametrize(("psi", "mean"), [(MaxMin(2), [0.75, 0.75]), (Nash([1, 1]), [0.5, 1.5])])
def test_two_islands_worked_by_hand(psi, mean):
    assert_allclose(fair_envs.optimum(MDP, welfare=psi, env_kwargs=ISLANDS).mean, mean, atol=1e-4)


@pytest.mark.parametrize("instance", range(12))
def test_policy_iteration_agrees_with_the_lp(instance, monkeypatch):
    random = np.random.default_rng(instance)
    users = int(random.integers(1, 7))
    options = {"n_states": 60, "n_users": users, "branching": 1 + instance % 3, "instance": instance}
    psi = G3F(random.random(users), np.sort(random.random(users))[::-1])
    by_lp = fair_envs.optimum(MDP, welfare=psi, env_kwargs=options).welfare
    monkeypatch.setattr("fair_envs.envs.tabular.optimum._FEW_STATES", 0)
    assert fair_envs.optimum(MDP, welfare=psi, env_kwargs=options).welfare == pytest.approx(by_lp, rel=1e-6)


@pytest.mark.parametrize("psi", [MaxMin(2), Nash([1, 1])])
def test_a_long_chain_that_is_nearly_split_in_two(psi):
    """Each end pays one user. Drifting toward it, a walk stands on it (1 - 3/7) of the time, and they share that."""
    states = np.arange(300)
    transitions, rewards = np.zeros((300, 2, 300)), np.zeros((300, 2, 2))
    for action, up in enumerate((0.3, 0.7)):
        transitions[states, action, np.minimum(states + 1, 299)] += up
        transitions[states, action, np.maximum(states - 1, 0)] += 1 - up
    rewards[0, :, 0] = rewards[-1, :, 1] = 1
    best = fair_envs.optimum(MDP, welfare=psi, env_kwargs={"transitions": transitions, "rewards": rewards})
    assert_allclose(best.mean, 2 / 7, rtol=1e-4)


@pytest.mark.parametrize("alpha", [0.5, 1, 30])
def test_no_feasible_rates_improve_on_a_smooth_optimum_of_128_hosts(alpha):
    psi = AlphaFair(1 + np.arange(128) % 3, alpha)
    rates = fair_envs.optimum("fair/DataCenter-v0", welfare=psi, env_kwargs={"k": 8}).mean
    loads = gym.make("fair/DataCenter-v0", k=8).unwrapped.dynamics.fabric.loads()
    slope = psi.gradient(rates) / (psi.gradient(rates) @ rates)
    assert (loads @ rates).max() <= 1 + 1e-9
    assert -linprog(-slope, loads, np.ones(loads.shape[0]), bounds=(0, 1)).fun == pytest.approx(1, abs=1e-5)


def test_the_default_mdp_has_real_conflict():
    blind = fair_envs.optimum(MDP, welfare=Utilitarian([1] * 8))
    assert GGF(8)(blind.mean) <= 0.8 * fair_envs.optimum(MDP).welfare


def test_states_that_no_episode_reaches_do_not_count():
    apart = {"transitions": [[[1, 0]], [[0, 1]]], "rewards": [[[1]], [[9]]]}
    assert fair_envs.optimum(MDP, env_kwargs={**apart, "start": [1, 0]}).welfare == pytest.approx(1)
    with pytest.raises(ValueError, match="not communicating"):
        fair_envs.optimum(MDP, env_kwargs=apart)


@pytest.mark.parametrize(
    ("env", "options", "cause"),
    [
        (MDP, {"n_states": 20_000}, "limit is"),
        (MDP, {"n_users": 1_000}, "limit is"),
        (MDP, {"n_states": 2_000, "n_users": 101}, "over 100 users"),
        ("fair/DataCenter-v0", {"k": 16}, "limit is"),
        ("fair/DataCenter-v0", {"traffic": "bursty"}, "no static optimum"),
        ("fair/SpeciesConservation-v0", {}, "no exact optimum"),
    ],
)
def test_refusals(env, options, cause):
    with pytest.raises(ValueError, match=cause):
        fair_envs.optimum(env, env_kwargs=options)
