"""The agents that act on local observations."""

import pickle
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from gymnasium import spaces
from modules import Gated
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn
from toys import Relay

import fair_envs
from baselines import FEN, IPPO, MAPPO, SOTO, SteeredIPPO, load
from baselines.networks.mlp import MLP
from baselines.teams.routing import Routed, standardised_by_route
from baselines.teams.rows import Moment
from fair_envs import leaderboard
from fair_envs.core.dynamics import Agents
from fair_envs.views.batch import describe
from fair_envs.welfare import G3F, GGF, Nash, Utilitarian

pytestmark = pytest.mark.filterwarnings("error:the loss is not the same")
JOBS = "fair/JobScheduling-v0"
SHORT = {"max_episode_steps": 20}
SMALL = {"n_envs": 4, "rollout_steps": 8, "minibatches": 2, "hidden": 16}
every_agent = pytest.mark.parametrize("algorithm", [IPPO, SOTO, FEN, SteeredIPPO])


class Doors(fair_envs.Dynamics):
    """Each of two unlike controllers earns by naming the door that it sees. The best door is sometimes locked."""

    users = ("a", "b")

    def __init__(self, num_envs):
        super().__init__(num_envs)
        self.observation_space, self.action_space = spaces.Box(0, 1, (4,)), spaces.MultiDiscrete([2, 3])
        self.reward_space = spaces.Box(0, 2, (2,), np.float64)
        seen = [spaces.Box(0, 1, (1,)), spaces.Box(0, 1, (3,))]
        self.agents = Agents(["west", "east"], seen, [spaces.Discrete(2), spaces.Discrete(3)], False, np.eye(2))
        self.bits = np.zeros((num_envs, 4), np.float32)

    def reset(self, rows):
        self.bits[rows] = self.uniform(4, rows) < 0.5

    def step(self, actions):
        assert np.take_along_axis(self.action_masks(), actions[..., None], 2).all() and (actions[:, 0] < 2).all()
        rewards = (actions == self.bits[:, :2]) + 2.0 * (actions == 2)
        self.bits[:] = self.uniform(4) < 0.5
        return rewards

    def observe(self):
        return self.bits

    def action_masks(self):
        masks = np.ones((self.num_envs, 2, 3), bool)
        masks[:, 1, 2] = self.bits[:, 2]
        return masks


class Cake(fair_envs.Dynamics):
    """Those who ask share one unit a step."""

    users, ex_post = ("a", "b"), True

    def __init__(self, num_envs):
        super().__init__(num_envs)
        self.observation_space, self.action_space = spaces.Box(0, 1, (2,)), spaces.MultiDiscrete([2, 2])
        self.reward_space = spaces.Box(0, 1, (2,), np.float64)
        self.agents = Agents(self.users, [spaces.Box(0, 1, (1,))] * 2, [spaces.Discrete(2)] * 2, True)

    def reset(self, rows):
        pass

    def step(self, actions):
        appetites = actions * [1.0, 9.0]
        return appetites / np.maximum(appetites.sum(axis=1, keepdims=True), 1)

    def observe(self):
        return np.zeros((self.num_envs, 2), np.float32)


fair_envs.register("test/Doors-v0", Doors, 20)
fair_envs.register("test/GreedyCake-v0", Cake, 50)


def returns(agent):
    return [score.returns for score in agent.evaluate(2)]


@pytest.mark.parametrize("algorithm", [IPPO, SOTO, SteeredIPPO])
@pytest.mark.parametrize("share_weights", [False, True])
def test_controllers_reach_the_optimum_and_keep_to_their_masks(algorithm, share_weights):
    agent = algorithm("test/Doors-v0", share_weights=share_weights, gamma=0, learning_rate=0.01, minibatches=2)
    (score,) = agent.learn(25_000).evaluate(50)
    assert_allclose(score.mean, [1, 1.5], atol=0.1)


@pytest.mark.parametrize(
    ("algorithm", "welfare", "share", "settings"),
    [
        (IPPO, GGF(2), 0.1, {}),
        (SOTO, GGF(2), 0.5, {"rollout_steps": 2}),
        (FEN, GGF(2), 0.5, {"rollout_steps": 4, "controller_rate": 0.3}),
        (SteeredIPPO, GGF(2), 0.5, {"steering_steps": 10}),
        (SteeredIPPO, Nash([3, 1]), 0.75, {}),
    ],
)
def test_only_the_fair_agents_hold_back_the_greedy_user(algorithm, welfare, share, settings):
    agent = algorithm("test/GreedyCake-v0", welfare=welfare, gamma=0, minibatches=1, hidden=16, **settings)
    (score,) = agent.learn(40_000).evaluate()
    assert score.mean.sum() > 0.85 and score.mean[0] / score.mean.sum() == pytest.approx(share, abs=0.07)


@every_agent
@pytest.mark.parametrize("share_weights", [False, True])
def test_a_seed_learns_the_same_alone(algorithm, share_weights):
    together, alone = (
        algorithm(JOBS, seeds=seeds, env_kwargs=SHORT, share_weights=share_weights, **SMALL).learn(256)
        for seeds in ([3, 7], [7])
    )
    for name, network in alone.networks.items():
        assert_allclose(together.networks[name].array()[len(alone.learners) :], network.array(), atol=2e-3)
    assert_array_equal(together.curves.rewards[1], alone.curves.rewards[0])


@every_agent
@pytest.mark.parametrize(
    ("env", "options"),
    [("fair/DataCenter-v0", SHORT), ("test/Doors-v0", {}), (Relay, {}), (Relay, {"continuous": True})],
)
def test_a_run_reports_reloads_and_goes_on(algorithm, env, options, tmp_path):
    reports = []
    agent = algorithm(env, seeds=2, env_kwargs=options, **SMALL)
    agent.learn(128, callback=reports.append, eval_every=128, eval_episodes=1, out=tmp_path / "run")
    assert reports[-1].weights.shape == reports[-1].rewards.shape == (2, agent.users)
    assert len(reports[-1].scores) == 2 and np.isfinite(reports[-1].losses["loss"]).all()
    loaded = load(tmp_path / "run", env=None if isinstance(env, str) else env)
    assert_array_equal(before := returns(agent), returns(loaded))
    policy = agent.policy(1)
    agent.learn(64)
    if isinstance(env, str):  # A relay's later episodes are not seeded.
        assert_array_equal(returns(agent), returns(loaded.learn(64)))
    for snapshot in (policy, pickle.loads(pickle.dumps(policy))):
        assert_array_equal(fair_envs.evaluate(snapshot, env, episodes=2, env_kwargs=options).returns, before[1])


class Dials(Relay):
    def __init__(self):
        super().__init__()
        self.action_spaces = {"short": spaces.MultiDiscrete([4]), "long": spaces.MultiDiscrete([2, 3])}
        self.observation_spaces["short"] = spaces.Box(0, 9, (1,))

    def _seen(self):  # Without Relay's mask, which is for two choices.
        return {name: seen["clock"] if name == "short" else seen for name, seen in super()._seen().items()}


@pytest.mark.parametrize(("env", "best"), [(Dials, [9, 18]), (lambda: Relay(continuous=True), [3, 54])])
def test_unlike_agents_reach_their_own_largest_actions(env, best):
    agent = IPPO(env, n_envs=8, rollout_steps=6, gamma=0, learning_rate=0.03, hidden=16).learn(3000)
    assert_allclose(agent.evaluate(5)[0].mean, best, rtol=0.15)


@pytest.mark.parametrize(
    ("algorithm", "network"), [(IPPO, Gated), (SteeredIPPO, Gated), (SOTO, nn.Linear), (FEN, nn.Linear)]
)
def test_a_subclass_with_its_own_loss_and_network(algorithm, network, tmp_path):
    class Mine(algorithm):
        @dataclass(frozen=True)
        class Config(algorithm.Config):
            beta: float = 0.0

        def loss(self, batch):
            return super().loss(batch) * self.config.beta

    still, moving = (Mine("test/Doors-v0", network=network, beta=beta, **SMALL) for beta in (0, 1))
    first = [part.array().copy() for part in still.networks.values()]
    for agent, moves in ((still.learn(64), False), (moving.learn(64), True)):
        changes = [(part.array() != old).any() for part, old in zip(agent.networks.values(), first, strict=True)]
        assert changes == [moves] * len(first)
    moving.save(tmp_path)
    assert_array_equal(returns(moving), returns(load(tmp_path, agent=Mine, network=network)))


def test_refusals_name_their_cause():
    with pytest.raises(ValueError, match="switch between networks, so those cannot be recurrent"):
        SOTO(JOBS, network=Gated)
    with pytest.raises(ValueError, match=r"trained as 4 agents with 13 inputs .* has 5 agents"):
        fair_envs.evaluate(IPPO(JOBS).policy(), JOBS, env_kwargs={"n_agents": 5})
    with pytest.raises(ValueError, match="would need over 4 GB"):
        MAPPO(JOBS, env_kwargs={"n_agents": 1000, "size": 50})
    with pytest.raises(ValueError, match="gamma"):
        IPPO(JOBS, gamma=2)


def test_who_fits_what():
    facts = [describe(env) for env in (JOBS, "fair/DataCenter-v0", "fair/Taxi-v0")]
    for algorithm in (IPPO, SOTO, FEN, SteeredIPPO):
        assert [algorithm.fits(one) for one in facts] == [True, True, False]


def test_the_leaderboard_counts_a_teams_steps():
    task = leaderboard.Task("cake", "test/GreedyCake-v0", best=None)
    job = leaderboard.Job(task, [0, 1], 256, SMALL)
    policies = SOTO.entry()(job)
    assert job.progress(1)[0] == 256
    assert fair_envs.evaluate(policies[1](), "test/GreedyCake-v0").mean.sum() > 0.5


def test_routed_networks_serve_and_learn_from_their_own_rows():
    networks = [MLP(3, (2,), [0, 1], salt=salt) for salt in range(3)]
    inputs = torch.randn(2, 9, 5, generator=torch.Generator().manual_seed(0))
    inputs[..., -1] = torch.tensor([[0, 1, 1, 0, 1, 1, 1, 1, 0], [0] * 9])
    plain = sum(net(inputs[..., :3]) * (inputs[..., -1:] == route) for route, net in enumerate(networks))
    routed, weights = Routed(networks, 5)(inputs), [network.weights for network in networks]
    assert_allclose(Routed(networks, 5).predict(inputs.numpy()), plain.detach(), atol=1e-6)
    for ours, theirs in zip(*(torch.autograd.grad(x.exp().sum(), weights) for x in (routed, plain)), strict=True):
        assert_allclose(ours, theirs, atol=1e-4)
    rollout = SimpleNamespace(inputs=torch.tensor([[[0], [1], [0], [1], [2]]]), present=None)
    scaled = standardised_by_route(torch.tensor([[1.0, 10, 3, 30, 7]]), rollout, 4)
    assert scaled.tolist() == [[-1, -1, 1, 1, 0]]


def test_sotos_team_advantage_by_hand():
    """The weights are 8, 4, 2 and 1 fifteenths from the worst off up. An episode ends after the first step."""
    history = [(np.array([[4.0, 3, 2, 1]]), np.array([20.0])), (np.zeros((1, 4)), np.array([1.0]))]
    history.append((np.array([[0.0, 1, 2, 3]]), np.array([2.0])))
    episodes = SimpleNamespace(
        history=[Moment(*step, {"neighbours": np.array([[[1], [0], [-1], [2]]])}) for step in history]
    )
    own = np.tile([15.0, 30, 0, 15], (3, 1, 1))
    assert_allclose(SOTO(JOBS).team_advantages(own, episodes)[:, 0, 0], [1 + 4 + 8, 8 + 8 + 1, 8 + 8 + 1])
    assert_allclose(SOTO(JOBS, neighbours_only=True).team_advantages(own, episodes)[0, 0], [5, 5, 0, 8])


def test_fens_reward_by_hand():
    agent, seed = FEN(JOBS, welfare=G3F([2, 1, 0.5, 0.5])), np.zeros(1, int)
    agent.largest[:] = 2
    gains = agent.fair_efficient_reward(*agent.standing(np.array([[2, 1.4, 0.1, 0.5]]), seed))
    assert_allclose(gains, [[0.5 / 0.1, 0.5 / 0.5, 0.5 / 0.5, 0.5 / 0.1]])
    costs = agent.fair_efficient_reward(*agent.standing(np.array([[-1.0, -2, -4, -4]]) * 4 / 11, seed))
    assert_allclose(costs, [[-0.05] * 4])


def test_steering_pays_laggards_and_fines_leaders():
    agent, teams = SteeredIPPO(JOBS, price=0.75), fair_envs.parallel_vec(JOBS)
    episodes = agent.new_episodes([0], [0], teams)
    episodes.steps[:], episodes.returns[:] = 999, [500, 400, 60, 39]
    assert_allclose(agent.steer(episodes), [np.array([1, 2, 4, 8]) * 4 / 15])
    agent.steered_inputs(episodes)
    assert np.sign(agent.pay(episodes, np.ones((1, 4)))).tolist() == [[-1, -1, 1, 1]]
    episodes.rewards = np.array([[[0.0, 0, 0, 1]]])
    assert_allclose(agent.shared_pay(episodes, episodes.rewards[0])[0, :3], agent.config.team_share * 0.85 * 8 / 15)
    blind = SteeredIPPO(JOBS, welfare=Utilitarian([1] * 4))
    assert_allclose(blind.steer(episodes), 1)


def test_a_lead_counts_against_what_is_still_to_come():
    agent = SteeredIPPO(JOBS, steering_steps=1e-3)
    episodes = agent.new_episodes([0], [0, 1], fair_envs.parallel_vec(JOBS, 2))
    agent.user_scale.sums[0, :4] = 0.25
    episodes.steps[:], episodes.returns[:] = [200, 600], [[65, 45, 45, 45], [165, 145, 145, 145]]
    assert_allclose(agent.steer(episodes)[:, 0], [1 - 15 / 200, 1 - 15 / 100], atol=1e-4)
