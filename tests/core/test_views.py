"""The contract, over every registered id."""

import copy
import pickle
import pydoc
import warnings

import gymnasium as gym
import mo_gymnasium as mo_gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env as gymnasium_check
from mo_gymnasium.wrappers import LinearReward, MORecordEpisodeStatistics
from mo_gymnasium.wrappers.vector import MOAsyncVectorEnv, MOSyncVectorEnv
from numpy.testing import assert_allclose, assert_array_equal
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from toys import Share

import fair_envs
from fair_envs.core.registration import fast_options
from fair_envs.evaluation.video import record_video
from fair_envs.views.batch import describe
from fair_envs.views.multiagent import FairParallelEnv
from fair_envs.views.single import FairEnv

IDS = [name for name in fair_envs.env_ids() if name.startswith("fair/")]
CASES = [(name, {}) for name in IDS] + [(name, {"simulator": "fast"}) for name in IDS if "Traffic" in name]
CASES += [("fair/DataCenter-v0", {"traffic": "bursty", "reward": "allocation"})]
every_case = pytest.mark.parametrize(("name", "options"), CASES, ids=[f"{n[5:]}{[*o.values()]}" for n, o in CASES])
every_id = pytest.mark.parametrize("name", IDS)
SPECIES, DATACENTER = "fair/SpeciesConservation-v0", "fair/DataCenter-v0"


def sampled(space, count):
    space.seed(0)
    return [space.sample() for _ in range(count)]


@every_case
def test_both_checkers_pass_and_make_does_not_warn(name, options):
    with warnings.catch_warnings(action="error"):
        env = gym.make(f"fair_envs:{name}", max_episode_steps=60, **options)
        env.reset()
        env.step(env.action_space.sample())
    with env, warnings.catch_warnings(action="ignore"):
        fair_envs.check_env(env)
        gymnasium_check(env.unwrapped, skip_render_check=True, skip_close_check=True)
        assert env.spec.id == name and len(env.observation_space.shape) == 1


@every_case
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_row_is_the_single_env_across_staggered_episodes(name, options, mode):
    envs = gym.make_vec(name, 2, max_episode_steps=9, autoreset_mode=mode, **options)
    assert envs.metadata["autoreset_mode"] is gym.vector.AutoresetMode(mode)
    with gym.make(name, max_episode_steps=9, **options) as single:
        observations, _ = envs.reset(seed=5)
        assert_array_equal(observations[1], single.reset(seed=6)[0])
        ended = False
        for step, actions in enumerate(sampled(envs.action_space, 35)):
            if step == 4:
                envs.reset(options={"reset_mask": np.array([True, False])})
            observations, rewards, _, truncated, info = envs.step(actions)
            assert rewards.shape == (2, len(envs.users))
            if ended:
                observation, reward, ended = single.reset()[0], 0, False
            else:
                observation, reward, _, ended, _ = single.step(actions[1])
            assert truncated[1] == ended
            if ended and mode == "SameStep":
                assert_array_equal(info["final_obs"][1], observation)
                observation, ended = single.reset()[0], False
            assert_array_equal(observations[1], observation)
            assert_array_equal(rewards[1], reward)
    envs.close()


@every_case
def test_a_copy_and_a_pickle_continue_identically(name, options):
    with gym.make(name, render_mode="rgb_array", **options) as env:
        actions = sampled(env.action_space, 30)
        env.reset(seed=1)
        for action in actions[:15]:
            env.step(action)
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        for action in actions[15:]:
            observation, reward, *_ = env.step(action)
            for twin in twins:
                other, other_reward, *_ = twin.step(action)
                assert_array_equal(other, observation)
                assert_array_equal(other_reward, reward)
        frame = env.render()
        assert frame.shape == (480, 720, 3) and frame.dtype == np.uint8 and frame.std() > 10
        assert not twins[1].unwrapped.entitlements.flags.writeable
        for twin in twins:
            twin.close()


@every_id
def test_mo_gymnasium_wrappers(name):
    with MORecordEpisodeStatistics(mo_gym.make(name, max_episode_steps=12), gamma=1) as env:
        actions, totals = sampled(env.action_space, 12), []
        for _ in range(2):
            env.reset(seed=0)
            steps = [env.step(action) for action in actions]
            totals.append(steps[-1][4]["episode"]["r"])
        assert_allclose(totals, [sum(step[1] for step in steps)] * 2, rtol=1e-5, atol=1e-6)
        weighted = LinearReward(env, env.unwrapped.entitlements.copy())
        weighted.reset(seed=0)
        assert weighted.step(actions[0])[1] == pytest.approx(steps[0][1] @ env.unwrapped.entitlements)


@every_id
@pytest.mark.parametrize("vector", [MOSyncVectorEnv, MOAsyncVectorEnv])
def test_mo_gymnasium_vector_envs_match_ours(name, vector):
    theirs = vector([lambda: mo_gym.make(name, max_episode_steps=5)] * 2)
    ours = gym.make_vec(name, 2, max_episode_steps=5)
    assert_array_equal(theirs.reset(seed=3)[0], ours.reset(seed=3)[0])
    for actions in sampled(ours.action_space, 13):
        for their, our in zip(theirs.step(actions)[:4], ours.step(actions)[:4], strict=True):
            assert_allclose(their, our, rtol=1e-6)
    theirs.close()
    ours.close()


@every_case
@pytest.mark.filterwarnings("ignore")
def test_pettingzoo(name, options):
    env = fair_envs.parallel_env(name, max_episode_steps=12, **options)
    parallel_api_test(env, 30)
    parallel_seed_test(lambda: fair_envs.parallel_env(name, max_episode_steps=12, **options), 30)
    with gym.make(name, **options) as single:
        single.reset(seed=2)
        env.reset(seed=2)
        are_users = tuple(env.agents) == env.users
        for joint in sampled(single.action_space, 12):
            parts = [joint] if not are_users else joint[:, None] if name == DATACENTER else joint
            observations, rewards, *_ = env.step(dict(zip(env.agents, parts, strict=True)))
            observation, reward, *_ = single.step(joint)
            assert_array_equal(np.ravel(list(rewards.values())), reward)
            assert_array_equal(env.state(), observation)
            assert all(observations[agent] in env.observation_space(agent) for agent in observations)
            assert all(np.asarray(rewards[agent]) in env.reward_space(agent) for agent in rewards)
    assert env.agents == []
    env.close()
    if are_users:
        api_test(fair_envs.aec_env(name, max_episode_steps=12, **options), 30)


def test_a_limit_replaces_a_scenarios_own_length_however_it_is_given():
    def length(env):
        env.reset(seed=0)
        return next(step for step in range(1, 999) if env.step(step // 3 % 4)[3])

    name, fast = "fair/TrafficLight-v0", {"simulator": "fast"}
    own, longer = gym.make(name, **fast), gym.make(name, max_episode_steps=500, **fast)
    gym.register("test/Long-v0", own.spec.entry_point, kwargs=own.spec.kwargs, max_episode_steps=500)
    sync = gym.make_vec(name, vectorization_mode="sync", max_episode_steps=500, **fast).envs[0]
    assert [length(env) for env in (own, gym.make(own.spec))] == [360, 360]
    with warnings.catch_warnings(action="ignore"):  # Gymnasium's checker dislikes vector rewards.
        assert [length(env) for env in (longer, gym.make(longer.spec), gym.make("test/Long-v0"), sync)] == [500] * 4
    assert gym.make_vec(longer.spec).max_episode_steps == 500
    assert gym.make(name, max_episode_steps=-1, **fast).spec.max_episode_steps is None


def test_a_limit_of_none_is_the_registered_one():
    limits = [gym.make_vec(DATACENTER, max_episode_steps=limit).max_episode_steps for limit in (None, -1)]
    assert limits == [600, None]


def test_every_view_clears_the_terminated_flag_at_a_reset():
    class TwoSteps(fair_envs.Dynamics):
        users, action_space = ("only",), gym.spaces.Discrete(1)
        observation_space = reward_space = gym.spaces.Box(0, 2, (1,))

        def __init__(self, num_envs):
            super().__init__(num_envs)
            self.clock, self.terminated = np.zeros((num_envs, 1), np.float32), np.zeros(num_envs, bool)

        def reset(self, rows):
            self.clock[rows] = 0

        def step(self, actions):
            self.clock += 1
            self.terminated |= self.clock[:, 0] == 2
            return np.zeros((self.num_envs, 1))

        def observe(self):
            return self.clock

    single, parallel = FairEnv(TwoSteps(1)), FairParallelEnv(TwoSteps(1))
    for _ in range(2):
        single.reset()
        parallel.reset()
        assert [single.step(0)[2] for _ in range(2)] == [False, True]
        assert [parallel.step({"controller": 0})[2]["controller"] for _ in range(2)] == [False, True]


def test_a_list_of_envs_takes_an_array_of_seeds():
    envs = fair_envs.parallel_vec(Share, 2)
    envs.reset(seed=np.array([7, 3]))
    assert [env.np_random_seed for env in envs.unwrapped.envs] == [7, 3]


def test_a_video_takes_its_path_as_text(tmp_path):
    record_video(lambda seen: [0], SPECIES, f"{tmp_path}/year.gif", env_kwargs={"max_episode_steps": 2})
    assert (tmp_path / "year.gif").read_bytes().startswith(b"GIF")


@every_id
def test_a_domain_describes_itself(name):
    with gym.make(name, **fast_options(name)) as env:
        assert "Reward" in pydoc.render_doc(env.unwrapped) and "Reward" in env.unwrapped.__doc__
    assert describe(name, fast_options(name)).description.endswith(".")


@pytest.mark.parametrize(
    "given",
    [{"otters": 3, "abalone": 1}, {"Abalone ": 25, "OTTERS": 75}, {"otters": 3, "*": 1}, [6, 2], (3e307, 1e307)],
)
def test_entitlements_are_normalised(given):
    env = gym.make(SPECIES, entitlements=given)
    assert_allclose([env.unwrapped.entitlements, env.reset()[1]["entitlements"]], [[0.75, 0.25]] * 2)
    assert_allclose(describe(SPECIES, {"entitlements": given}).entitlements, [0.75, 0.25])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"otters": 1, "whales": 1}, "whales"),
        ({"otters": 1}, "leave out abalone"),
        ({"otters": 1, "Otters": 2}, "twice"),
        ([1, -1], "abalone is negative"),
        ([0, 0], "all zero"),
        ([1, np.nan], "NaN"),
        ([1, 1, 1], "2 users"),
        ("equal", "numbers"),
    ],
)
def test_bad_entitlements_list_the_users(given, cause):
    with pytest.raises(ValueError, match=f"{cause}.*otters, abalone"):
        gym.make(SPECIES, entitlements=given)


@pytest.mark.parametrize(
    ("name", "action", "cause"),
    [
        (SPECIES, 5, "action 5 is not in"),
        (SPECIES, -1, "action -1 is not in"),
        (SPECIES, 1.5, "action 1.5"),
        (SPECIES, np.nan, "nan"),
        (SPECIES, [1, 2], "shape"),
        (SPECIES, "1", "not made of numbers"),
        (SPECIES, None, "not made of numbers"),
        (DATACENTER, [0.5] * 15 + [np.nan], r"nan at index \[15\]"),
        (DATACENTER, [1.2] * 16, "1.2"),
        ("fair/JobScheduling-v0", [0, 0, 0, 2**40], r"index \[3\]"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(name, action, cause):
    env, untouched = gym.make(name), gym.make(name)
    env.reset(seed=0)
    untouched.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        env.step(action)
    good = env.action_space.sample()
    assert_array_equal(env.step(good)[0], untouched.step(good)[0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gym.make(SPECIES, response="linear-1"), "no option 'response'.*functional_response"),
        (lambda: gym.make(SPECIES, functional_response="cubic"), "linear-1"),
        (lambda: gym.make(SPECIES, growth_noise="no"), "True or False"),
        (lambda: gym.make(SPECIES).reset(seed=-1), "seed must be a whole number of at least 0, not -1"),
        (lambda: gym.make_vec(SPECIES, 10**7), "num_envs"),
        (lambda: gym.make_vec("fair/TrafficLight-v0", 1024), "fast"),
        (lambda: gym.make_vec("fair/DataCenter-v0", 100_000, k=32), "GB"),
        (lambda: gym.make_vec(SPECIES, 2).reset(seed=[1]), "1 seeds for 2"),
        (lambda: fair_envs.parallel_env("CartPole-v1"), "unknown env"),
    ],
)
def test_bad_options_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_plain_reset_brings_new_luck_whatever_the_agent_did():
    env, episodes = gym.make("fair/MatthewEffect-v0"), []
    for steps in (3, 40):
        first, _ = env.reset(seed=0)
        for action in sampled(env.action_space, steps):
            env.step(action)
        episodes.append(env.reset()[0])
    assert_array_equal(*episodes)
    assert not np.array_equal(first, episodes[0])


def test_the_accrued_reward_is_the_discounted_mean():
    env = fair_envs.AccruedReward(gym.make(SPECIES), gamma=0.5)
    env.reset(seed=0)
    rewards = [env.step(1)[1] for _ in range(2)]
    observation, last, *_ = env.step(2)
    assert_allclose(observation[-2:], (rewards[0] + rewards[1] / 2 + last / 4) / 1.75, rtol=1e-6)
    assert observation in env.observation_space and not env.reset()[0][-2:].any()
