"""The entries from Stable-Baselines3 and morl-baselines, and morl-baselines' other agents on our envs as they are."""

import subprocess
import sys
import tempfile
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
import wandb
from gymnasium import spaces
from morl_baselines.multi_policy.envelope.envelope import Envelope
from morl_baselines.multi_policy.gpi_pd.gpi_pd import GPILS
from morl_baselines.multi_policy.lcn.lcn import LCN
from morl_baselines.multi_policy.pcn.pcn import PCN
from morl_baselines.single_policy.esr.eupg import EUPG
from numpy.testing import assert_allclose, assert_array_equal
from stable_baselines3.common.distributions import MultiCategoricalDistribution
from toys import Share

from baselines.outside import pcn
from baselines.outside.nlmoppo import NLMOPPO
from baselines.outside.sb3_ppo import SB3PPO, _Choices
from baselines.training.describing import setting_texts
from fair_envs.leaderboard import TASKS, Task
from fair_envs.leaderboard.running.job import Job
from fair_envs.leaderboard.running.spaces import read_space
from fair_envs.welfare import G3F, Nash

BOTH = pytest.mark.parametrize("entry", [SB3PPO, NLMOPPO])


def trained(entry, task, budget, seed=0, **settings):
    torch.manual_seed(seed)
    job = Job(task, [seed], budget, settings)
    agent = entry(job)
    agent.learn(budget)
    return agent, job


def returns(entry, welfare, budget, settings, **options):
    task = Task("share", partial(Share, **options), welfare=welfare)
    return task.evaluate([trained(entry, task, budget, **settings)[0].policy()])[0].mean


@pytest.mark.parametrize("space", [spaces.Discrete(2, start=5), spaces.MultiDiscrete([2, 2]), spaces.Box(0, 1, (2, 1))])
def test_sb3_serves_whoever_is_worth_most_by_entitlement(space):
    """The second user's pay is double, and the first's entitlement fourfold."""
    assert (
        returns(SB3PPO, G3F([4, 1]), 3000, {"learning_rate": 0.02, "gamma": 0}, pay=(1, 2), action_space=space)[0] > 18
    )


def test_the_batched_choices_are_sb3s_own_distribution():
    counts, logits = [2, 4, 3], 3 * torch.randn(5000, 9, generator=torch.Generator().manual_seed(0))
    ours, theirs = (kind(counts).proba_distribution(logits) for kind in (_Choices, MultiCategoricalDistribution))
    actions = ours.sample()
    assert_array_equal(actions.amax(0) + 1, counts)
    assert_allclose(ours.log_prob(actions), theirs.log_prob(actions), atol=1e-5)
    assert_allclose(ours.entropy(), theirs.entropy(), atol=1e-5)
    assert_array_equal(ours.mode(), theirs.mode())


@pytest.mark.parametrize("entry", [SB3PPO, NLMOPPO, pcn.PCN])
def test_every_setting_is_described(entry):
    assert setting_texts(entry.Config).keys() == entry.config({}).keys()


def test_nlmoppo_finds_the_nash_share():
    """Whatever the pay, the best share of the 20 steps is the entitlement."""
    found = returns(NLMOPPO, Nash([3, 1]), 8000, {}, pay=(1, 2), action_space=spaces.Discrete(2, start=5))
    assert found[0] == pytest.approx(15, abs=2)


def test_nlmoppo_values_a_cut_episode_as_if_it_went_on():
    """One unit a step at γ = 0.8 is worth 5, though each episode is cut after 2 steps."""
    task = Task("share", partial(Share, length=2), welfare=Nash([1, 1]))
    agent, _ = trained(NLMOPPO, task, 6000, gamma=0.8, learning_rate=0.01)
    values = agent.model.agent.get_value(agent.envs.first_inputs(1), torch.zeros(1, 2))
    assert agent.envs.unscaled(values.detach().numpy()).sum() == pytest.approx(5, abs=0.5)


def test_nlmoppos_policy_is_its_packages():
    agent, job = trained(NLMOPPO, TASKS["random-mdp"], 600, deterministic=True)
    policy, envs, accrued = agent.policy(), gym.make_vec("fair/RandomMDP-v0", 32), 0
    observations, _ = envs.reset(seed=0)
    for step in range(5):
        inputs = torch.from_numpy(agent.envs.inputs(observations, 32))
        actions = policy(observations)
        assert_array_equal(actions, agent.model.agent.get_greedy_action(inputs, torch.zeros(32, 8) + accrued))
        observations, rewards, *_ = envs.step(actions)
        policy.observe(rewards)
        accrued += torch.from_numpy(agent.envs.gamma**step * agent.envs.scaled(rewards))
    assert_allclose(policy.returns, accrued)


@BOTH
@pytest.mark.parametrize("budget", [7, 100, 700])
def test_the_budget_holds_and_nothing_is_left_behind(entry, budget, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("WANDB_MODE", raising=False)
    monkeypatch.setattr(wandb, "init", None)
    _, job = trained(entry, TASKS["taxi"], budget)
    assert budget / 2 < job.progress(0)[0] <= budget
    assert not [path for path in tmp_path.iterdir() if "torch" not in path.name]


@BOTH
def test_a_seed_repeats(entry):
    curves = [trained(entry, TASKS["random-mdp"], 600, seed)[1].progress(0)[2] for seed in (1, 1, 2)]
    assert (curves[0] == curves[1]).all() and (curves[0] != curves[2]).any()


@BOTH
def test_settings_and_their_space(entry):
    space = read_space(entry.search_space, entry.defaults)
    discrete = vars(entry.Config().for_task(()))
    assert all(axis.drawn(discrete[name]) is not None for name, axis in space.items())
    for end in (0, -1):
        trained(entry, TASKS["taxi"], 600, **{name: axis.samples[end] for name, axis in space.items()})
    with pytest.raises(ValueError, match="has no option 'log'; its options are: "):
        trained(entry, TASKS["taxi"], 600, log=True)
    for key, value in {"learning_rate": -1, "anneal_lr": "maybe", "target_kl": "low", "gamma": 1}.items():
        with pytest.raises(ValueError, match=f"{key} must be"):
            trained(entry, TASKS["taxi"], 600, **{key: value})


@pytest.mark.parametrize(
    ("package", "module", "extra"), [("stable_baselines3", "sb3_ppo", "sb3"), ("morl_baselines", "nlmoppo", "morl")]
)
def test_a_missing_package_names_its_extra(package, module, extra):
    code = f"import sys; sys.modules['{package}'] = None; import baselines.outside.{module}"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert f'pip install ".[{extra}]"' in error.splitlines()[-1]


@pytest.mark.parametrize("algorithm", [Envelope, GPILS, EUPG, PCN, LCN])
def test_morl_baselines_other_agents_need_no_adapter(algorithm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Some save their weights unasked.
    env, other = (gym.make("fair/SpeciesConservation-v0", max_episode_steps=20) for _ in range(2))
    small, front = {"net_arch": [16, 16], "batch_size": 16, "buffer_size": 1000}, (other, np.zeros(2))
    few = {"num_er_episodes": 5, "num_step_episodes": 2, "num_model_updates": 2, "num_points_pf": 2}
    if algorithm is Envelope:
        agent, options = Envelope(env, log=False, **small), {}
    elif algorithm is GPILS:
        agent = GPILS(env, log=False, gradient_updates=1, **small)
        options = {"timesteps_per_iter": 150, "num_eval_weights_for_front": 2, "num_eval_episodes_for_front": 1}
    elif algorithm is EUPG:
        agent, options = EUPG(env, lambda returns, _=None: returns.prod(-1), log=False), {}
    else:
        agent, options = algorithm(env, np.ones(3), log=False), {**few, "max_return": np.full(2, 20.0)}
    network = next(getattr(agent, name) for name in ("q_net", "q_nets", "net", "model") if hasattr(agent, name))
    *_, weights = (network[0] if isinstance(network, list) else network).parameters()
    before = weights.detach().clone()
    agent.train(300, *(() if algorithm in (Envelope, EUPG) else front), **options)
    assert agent.global_step >= 300 and weights.isfinite().all() and (weights != before).any()


@pytest.mark.parametrize("space", [spaces.Discrete(2, start=5), spaces.Box(0, 1, (1,))])
def test_one_run_of_pcn_serves_each_welfare(space, tmp_path, monkeypatch, capsys):
    """Random play gives each user 10 of the 20 steps. Under Nash, the best share is the entitlement."""
    monkeypatch.chdir(tmp_path)
    task = Task("share", partial(Share, action_space=space), welfare=Nash([1, 1]))
    agent, job = trained(pcn.PCN, task, 8003, noise=0.5)
    first = [task.evaluate([agent.policy(Nash(p))])[0].mean[0] for p in ([1, 3], [1, 1], [3, 1])]
    if isinstance(space, spaces.Discrete):
        assert first == pytest.approx([5, 10, 15], abs=2)
    assert first[0] < first[2] - 1  # Noise on a continuous action spreads the returns only slowly.
    assert job.progress(0)[0] == 8003 and not list(tmp_path.iterdir()) and not capsys.readouterr().out


def test_pcns_policy_is_its_packages():
    agent, _ = trained(pcn.PCN, TASKS["random-mdp"], 600, deterministic=True, episode_steps=10)
    policy, envs = agent.policy(), gym.make_vec("fair/RandomMDP-v0", 1)
    observations, owed = envs.reset(seed=0)[0], policy.wanted
    policy.reset([0])
    for step in range(25):
        owed = policy.wanted if step % 10 == 0 else owed
        theirs = agent.model._act(agent.env.scaled.inputs(observations, 1)[0], owed, 10 - step % 10, eval_mode=True)
        assert policy(observations) == [theirs]
        observations, rewards, *_ = envs.step(np.array([theirs]))
        policy.observe(rewards)
        owed = owed - rewards[0]
    assert read_space(pcn.PCN.search_space, pcn.PCN.config({}))
