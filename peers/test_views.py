"""Our per-agent views under other libraries, and theirs under ours."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import supersuit
from mo_gymnasium.wrappers import LinearReward
from mpe2 import simple_speaker_listener_v4, simple_spread_v4
from numpy.testing import assert_allclose
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from torchrl.envs import PettingZooWrapper, check_env_specs

import fair_envs
from fair_envs.core.streams import outside_seed
from fair_envs.evaluation.rollouts import evaluation_seeds

SHORT = {"max_episode_steps": 12}
every_team = pytest.mark.parametrize(
    ("name", "options"),
    [("fair/JobScheduling-v0", {}), ("fair/DataCenter-v0", {}), ("fair/TrafficLight-v0", {"network": "cologne3"})],
)


@every_team
def test_supersuit_and_stable_baselines3_train_a_shared_policy(name, options):
    env = fair_envs.parallel_env(name, agent_reward="own", **options, **SHORT)
    env = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env))
    envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
    envs = supersuit.concat_vec_envs_v1(envs, 2, base_class="stable_baselines3")
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=32, n_epochs=1).learn(32 * envs.num_envs)
    assert model.rollout_buffer.rewards.any() and model.rollout_buffer.episode_starts[12].all()
    envs.close()
    shared = fair_envs.from_sb3(model)

    def act(observations, action_mask):
        actions = shared(observations)
        if action_mask is None:
            return actions
        return actions * np.take_along_axis(action_mask, actions[..., None], 2)[..., 0]  # SuperSuit's padding is 0.

    score = fair_envs.evaluate(fair_envs.from_local(act), name, episodes=2, env_kwargs={**options, **SHORT})
    assert score.returns.shape == (2, len(env.unwrapped.users))


@every_team
@pytest.mark.parametrize("use_mask", [False, True])
def test_torchrl_rolls_out(name, options, use_mask):
    ours = fair_envs.parallel_env(name, agent_reward="own", **options, **SHORT)
    env = PettingZooWrapper(ours, use_mask=use_mask, return_state=True, seed=0)
    check_env_specs(env)
    rollout = env.rollout(30)
    assert len(rollout) == 12 and rollout["next", "done"][-1].all()
    assert sum(rollout["next", group, "reward"].numel() for group in env.group_map) == 12 * len(ours.possible_agents)
    env.close()


@pytest.mark.parametrize("module", [simple_spread_v4, simple_speaker_listener_v4])
@pytest.mark.parametrize("continuous", [False, True])
def test_mpe_scores_as_in_its_own_loop(module, continuous):
    make = partial(module.parallel_env, continuous_actions=continuous)
    env, expected = make(), []

    def function(observations):
        return {agent: react(seen, env.action_space(agent)) for agent, seen in observations.items()}

    def react(seen, space):
        return np.full(space.shape, abs(seen[0]) % 1, np.float32) if continuous else int(7 * abs(seen[0])) % space.n

    def batched(observations):
        if continuous:
            return np.repeat(np.abs(observations[..., :1]) % 1, 5, axis=2)
        return [list(function(dict(zip(env.possible_agents, row, strict=True))).values()) for row in observations]

    for seed in map(outside_seed, evaluation_seeds(0, 3)):
        observations, total = env.reset(seed=seed)[0], 0
        while env.agents:
            observations, rewards, *_ = env.step(function(observations))
            total += np.array([rewards[agent] for agent in env.possible_agents])
        expected.append(total)
    for policy in (fair_envs.from_parallel(function), fair_envs.from_local(batched)):
        assert_allclose(fair_envs.evaluate(policy, make, episodes=3).returns, expected)


def test_a_recurrent_model_scores_as_in_its_own_loop():
    name = "fair/DataCenter-v0"
    env = LinearReward(gym.make(name, **SHORT), np.ones(16))
    model, expected = RecurrentPPO("MlpLstmPolicy", env, n_steps=32, batch_size=32, seed=0), []
    model.policy.action_net.weight.data *= 300
    for seed in evaluation_seeds(0, 2):
        seen, state, total = env.reset(seed=seed)[0], None, 0
        for _ in range(12):
            action, state = model.predict(seen, state, deterministic=True)
            seen, reward, *_ = env.step(action)
            total += reward
        expected.append(total)
    score = fair_envs.evaluate(fair_envs.from_sb3(model), name, episodes=2, env_kwargs=SHORT, criterion="total")
    assert_allclose(score.returns.sum(axis=1), expected, rtol=1e-3)
