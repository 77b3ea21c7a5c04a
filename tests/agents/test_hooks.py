"""Every documented hook and every setting of every agent changes the run, or is refused by name."""

import pickle
import re
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import torch
from comings_and_goings import Doors
from gymnasium import spaces
from modules import Gated
from numpy.testing import assert_allclose, assert_array_equal
from toys import Share

import fair_envs
from baselines import DQN, IPPO, PPO, Actor, ConditionedPPO, QBatch, load
from baselines.checkpoints.saving import SHIPPED
from baselines.ppo import ActorCritic
from fair_envs.core.dynamics import Agents
from fair_envs.welfare import G3F, MaxMin

AGENTS = [name for name, agent in SHIPPED.items() if issubclass(agent, ActorCritic | DQN)]


class Stalls(fair_envs.Dynamics):
    """Three users in an endless task, whose actions and observations are of the `kind` that a setting needs."""

    users, endless = ("a", "b", "c"), True

    def __init__(self, num_envs, kind="categories", team=False):
        super().__init__(num_envs)
        self.kind, self.width = kind, 3 if team else 1
        seen = spaces.Box(0, np.inf, (1,)) if kind == "jams" else spaces.Box(0, 3, (1,), np.int64)
        act = spaces.Box(0, np.inf, (1,)) if kind == "amounts" else spaces.Discrete(3)
        self.observation_space, self.action_space = spaces.Discrete(4) if kind == "categories" else seen, act
        if team:
            self.agents = Agents(self.users, [seen] * 3, [act] * 3, True)
            self.observation_space = spaces.Box(0, seen.high[0], (3,), seen.dtype)
            self.action_space = spaces.Box(0, np.inf, (3,)) if kind == "amounts" else spaces.MultiDiscrete([3] * 3)
        self.reward_space = spaces.Box(0, 9, (3,), np.float64)
        self.state = np.zeros((num_envs, self.width), np.int64)

    def reset(self, rows):
        self.state[rows] = 0

    def step(self, actions):
        chosen = np.minimum(actions.reshape(self.state.shape), 2)
        rewards = (1 - np.abs(chosen - np.arange(3))).clip(0) * self.uniform(3) * [1, 2, 3] * (self.state[:, :1] > 0)
        self.state[:] = 4 * self.uniform(self.width)
        return rewards

    def observe(self):
        return self.state.astype(self.observation_space.dtype).reshape(-1, *self.observation_space.shape)

    def action_masks(self):
        if self.kind != "masks":
            return None
        return (self.state[..., None] != np.arange(3)).reshape(self.num_envs, self.width, 3)

    def jammed(self):
        return np.zeros(self.num_envs, bool) if self.kind == "jams" else None

    def neighbours(self):
        return np.array([[1], [2], [0]]) if self.agents else None


fair_envs.register("test/Stalls-v0", Stalls, 12)


def built(algorithm, kind="categories", **settings):
    small = {"learning_starts": 10, "target_every": 8, "batch_size": 8, "replay_size": 200}
    small = small if issubclass(algorithm, DQN) else {"n_envs": 2, "rollout_steps": 4, "epochs": 1, "minibatches": 1}
    options = {"env_kwargs": {"kind": kind, "team": issubclass(algorithm, IPPO)}, "hidden": 8, "learning_rate": 0.05}
    return algorithm("test/Stalls-v0", **{**options, **small, **settings})


def run(algorithm, steps=24, **settings):
    """The networks' weights after a short run."""
    agent = built(algorithm, **settings).learn(steps, progress=False)
    return b"".join(network.array().tobytes() for network in agent.networks.values())


@cache
def plain(name):
    """A subclass, which runs in torch as one that overrides a hook does."""
    return type(name, (SHIPPED[name],), {})


@cache
def usual(name, **conditions):
    return run(plain(name), **conditions)


def far_off(inputs, outputs):
    layer = torch.nn.Linear(inputs, outputs)
    torch.nn.init.constant_(layer.bias, 1e3)
    return layer


CONDITIONS = {
    "integer_levels": {"kind": "numbers"},
    "jam_scale": {"kind": "jams"},
    "clip_values": {"kind": "jams", "network": far_off},
    "action_masks": {"kind": "masks"},
    **{name: {"kind": "amounts"} for name in ("initial_std", "final_std", "stretch")},
    **{name: {"restart_every": 5} for name in ("restarts", "restart_every")},
    "huber": {"value_scale": 0.01},
    "sequence_steps": {"network": Gated},
    "replay_size": {"steps": 120, "train_every": 10},
    "cut_sums": {"n_step": 3, "final_epsilon": 0.5},
    "final_epsilon": {"kind": "numbers"},
    "exploration_fraction": {"kind": "numbers"},
    "clip": {"epochs": 3},
    **{name: {"steps": 200} for name in ("price_step", "price_probe")},
    "pressure": {"steering_steps": 0},
    "detour_steps": {"detours": 1.0, "kind": "numbers"},
    "detours": {"detour_steps": 2, "kind": "numbers"},
    "temperature": {"kind": "numbers", "steps": 64},
    "steering_steps": {"kind": "numbers", "steps": 48},
    "centring": {"kind": "numbers", "steps": 120, "welfare": G3F([2, 1, 1])},
    "discounts_time": {"kind": "numbers", "steps": 96, "gamma": 0.5, "train_every": 8},
}
"""What a setting needs before it can matter."""
VALUES = {
    "integer_levels": 0,
    "restart_every": 3,
    "max_grad_norm": 1e-3,
    "return_window": 1,
    "sequence_steps": 2,
    "replay_size": 100,
    "clip": 0.001,
    "detour_steps": 2,
    "steer_every": 1,
    "pressure": 0.01,
    "detours": 1.0,
    "temperature": 100,
    "centring": 1.0,
    "handover": 1.0,
    "steering_steps": 0.5,
    "final_epsilon": 1.0,
    "exploration_fraction": 1.0,
}


def other_value(name, value):
    if name in VALUES:
        return VALUES[name]
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else value / 2 or 0.5


@pytest.mark.parametrize("name", AGENTS)
def test_every_setting_changes_the_run(name):
    idle, config = [], built(plain(name)).config
    for setting in {field.name for field in fields(config)} - {"threads"}:
        conditions = CONDITIONS.get(setting, {})
        changed = {**conditions, setting: other_value(setting, getattr(config, setting))}
        if setting == "sequence_steps" and name in ("SOTO", "FEN"):
            with pytest.raises(ValueError, match="cannot be recurrent"):
                run(plain(name), **changed)
        elif run(plain(name), **changed) == usual(name, **conditions):
            idle.append(setting)
    assert not idle


def test_threads_are_set_for_the_run():
    seen = []
    built(PPO, threads=3).learn(8, callback=lambda _: seen.append(torch.get_num_threads()))
    assert seen == [3] != [torch.get_num_threads()]


@pytest.mark.parametrize("setting", ["rehearsals", "novelty", "return_window"])
def test_a_class_has_no_setting_that_it_would_ignore(setting):
    with pytest.raises(ValueError, match=setting):
        built(IPPO, **{setting: 1})


def altered(hook, change):
    """The body of a class whose `hook` gives `change` of its parent's answer."""
    return {hook: lambda self, *arguments: change(getattr(type(self).__base__, hook)(self, *arguments))}


class Contrary(Actor):
    def values(self):
        return -super().values()


def with_model(agent):
    type(agent).__base__.build(agent)
    agent.add_network("model", 1, 1)


EVERY_AGENTS = {
    "loss": altered("loss", torch.neg),
    "build": {"build": with_model},
    "update": {"update": lambda self, batch: None},
    "learning_rate": altered("learning_rate", lambda rate: rate / 2),
    "context": {"context_size": 1, "context": lambda self, episodes: np.zeros((*episodes.shape, 1))},
}
Q_LEARNERS = {
    "target": altered("target", torch.neg),
    "choose": altered("choose", lambda policy: np.roll(policy, 1, axis=1)),
    "actor_class": {"actor_class": Contrary},
}
ACTOR_CRITICS = {
    "weights": {"weights": lambda self, returns: returns == returns.max(axis=1, keepdims=True)},
    "step_weights": altered("step_weights", np.negative),
    "advantages": altered("advantages", torch.neg),
    "objective": altered("objective", torch.neg),
    "prepare": altered("prepare", lambda batch: replace(batch, returns=batch.returns + 1)),
}
TEAMS = {"pay": altered("pay", np.negative), "central_critic": {"central_critic": True}}
OWN = {
    "DualPPO": {"steering": {"steering": lambda self, rows: lambda returns, steps: np.eye(3)[0] + 0 * returns}},
    "MAPPO": {"central_critic": {"central_critic": False}},
    "ConditionedPPO": {"context": altered("context", lambda context: np.roll(context, 1, axis=1))},
}
REFUSED = {
    "weights": {"DualPPO", "ConditionedPPO", "IPPO", "SteeredIPPO", "FEN"},
    "choose": {"SteeredDQN"},
    "step_weights": {"SOTO", "FEN"},
    "central_critic": {"SOTO", "FEN"},
}


@pytest.mark.parametrize("name", AGENTS)
def test_every_hook_changes_the_run_or_is_refused_with_the_one_to_use(name):
    algorithm = SHIPPED[name]
    hooks = EVERY_AGENTS | (Q_LEARNERS if issubclass(algorithm, DQN) else ACTOR_CRITICS)
    for hook, body in (hooks | (TEAMS if issubclass(algorithm, IPPO) else {}) | OWN.get(name, {})).items():
        mine = type("Mine", (algorithm,), body)
        if name in REFUSED.get(hook, ()):
            with pytest.raises(ValueError, match=rf"Mine overrides {hook}, .* override \w+"):
                built(mine)
        else:
            assert run(mine, kind="numbers") != usual(name, kind="numbers"), hook


def test_the_manual_lists_no_other_hook():
    page = (Path(__file__).parents[2] / "docs" / "own-algorithm.md").read_text()
    rows = [
        row.split("|")[2] for row in page.split("## What to override")[1].split("\n#")[0].splitlines() if "|" in row
    ]
    assert set(re.findall(r"`(\w+)", "".join(rows))) - {"context_size"} == {*EVERY_AGENTS, *Q_LEARNERS, *ACTOR_CRITICS}


class Clock:
    context_size = 1

    def context(self, episodes):
        return episodes.steps[:, None] % 2 - 0.5


class Alternate(Share):
    """The first action pays at even steps and the second at odd ones, but nothing shows the time."""

    def step(self, action):
        paid = float(action == self.clock % 2)
        observation, _, *rest = super().step(action)
        return observation, np.full(2, paid), *rest


@pytest.mark.parametrize(("algorithm", "settings"), [(PPO, {}), (DQN, {"learning_starts": 50, "n_step": 1})])
def test_a_context_is_seen_in_training_and_by_a_saved_policy(algorithm, settings, tmp_path):
    timed = type("Timed", (Clock, algorithm), {})
    timed(Alternate, gamma=0, learning_rate=0.02, hidden=8, **settings).learn(
        1600 if algorithm is PPO else 400, out=tmp_path
    )
    assert load(tmp_path, agent=timed, env=Alternate).evaluate(4)[0].welfare > 19


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"context": Clock.context}, "needs a context_size"),
        ({"context_size": 1}, "must override context"),
        ({"context_size": 2, "context": Clock.context}, r"context must give an array of shape \(2, 2\), not \(2, 1\)"),
        ({"defaults": {"barier": 0}}, "barier"),
    ],
)
def test_a_mistaken_subclass_is_refused(body, cause):
    with pytest.raises(ValueError, match=cause):
        run(type("Mine", (PPO,), body))


def test_a_subclass_takes_other_defaults():
    paper = type("Paper", (PPO,), {"defaults": PPO.paper_settings})
    heir = type("Heir", (paper,), {"defaults": {"epochs": 3}})
    assert (
        paper(Share).config.__dict__ == PPO(Share, **PPO.paper_settings).config.__dict__ != PPO(Share).config.__dict__
    )
    assert (heir(Share).config.huber, heir(Share).config.epochs, heir(Share, epochs=2).config.epochs) == (False, 3, 2)


class Early(Share):
    """Whatever it does, the first user gets 2 at once and the second 3 after four steps."""

    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, np.array([2.0 * (self.clock == 1), 3.0 * (self.clock == 5)]), *rest


@pytest.mark.parametrize(
    ("criterion", "returns"), [("total", [2, 3]), ("discounted", [2, 3 / 16]), ("average", [0.4, 0.6])]
)
def test_users_are_weighted_by_the_tasks_criterion(criterion, returns):
    env, seen = partial(Early, 5), []
    watching = type("Watching", (PPO,), {"weights": lambda self, v: seen.append(v) or PPO.weights(self, v)})
    facts = replace(PPO.describe_env(env, {}), criterion=criterion, gamma=0.5)
    agent = watching(env, facts=facts, n_envs=2, rollout_steps=10).learn(60)
    assert_allclose(seen, [[returns]] * 3)
    assert_allclose(agent.evaluate(1)[0].mean, returns)
    assert (agent.config.gamma == 0.5) == (criterion == "discounted")


@pytest.mark.parametrize("name", [name for name in AGENTS if not issubclass(SHIPPED[name], IPPO)])
def test_a_controller_keeps_to_its_mask_and_goes_on_from_a_checkpoint(name, tmp_path):
    """`Doors` raises at a masked action."""
    is_q = issubclass(SHIPPED[name], DQN)
    env, settings = (Doors, {"learning_starts": 20}) if is_q else (partial(Doors, "MultiDiscrete"), {"n_envs": 2})
    agent = SHIPPED[name](env, seeds=2, hidden=8, **settings).learn(64, out=tmp_path)
    assert_array_equal(load(tmp_path, env=env).learn(32).evaluate(3)[1].returns, agent.learn(32).evaluate(3)[1].returns)


def test_a_target_never_bootstraps_from_a_barred_action():
    agent = DQN(partial(Share, action_space=spaces.Discrete(3)), welfare=MaxMin(2))
    agent.q = agent.target_q = lambda _: torch.tensor([[[[9.0, 9], [1, 2], [3, 3]]] * 2])
    barred = torch.tensor([[[True, False, False], [True, False, True]]])
    batch = QBatch(None, None, torch.zeros(1, 2, 2), torch.ones(1, 2, 1), None, None, next_barred=barred)
    assert agent.target(batch).tolist() == [[[3, 3], [1, 2]]]


def test_the_replay_keeps_the_mask_of_each_next_state():
    agent = built(DQN, kind="masks", n_step=1, restart_every=5).learn(60)
    agent.normaliser.scaling[:, :, :1] = [[0], [1]]
    batch = agent.sample()
    assert_array_equal(batch.next_barred, batch.next_inputs[..., :1] == torch.arange(3))


@pytest.mark.parametrize("name", AGENTS)
def test_a_policy_holds_only_what_it_needs_and_stays_as_it_was(name):
    agent = built(SHIPPED[name], seeds=2, **({"replay_size": 100_000} if issubclass(SHIPPED[name], DQN) else {}))
    score = partial(fair_envs.evaluate, env=agent.env, env_kwargs=agent.env_kwargs, episodes=3)
    policy = agent.learn(24).policy(1)
    pickled, before = pickle.dumps(policy), score(policy).returns
    agent.learn(48)
    assert len(pickled) < 60_000
    assert_array_equal([score(policy).returns, score(pickle.loads(pickled)).returns], [before, before])


def test_one_conditioned_run_serves_opposite_entitlements():
    agent = ConditionedPPO(Share, hidden=16, gamma=0.5, entropy=0.01).learn(8_000)
    for p, share in (([1, 1], 0.5), ([19, 1], 1.0), ([1, 19], 0.0)):
        policy = agent.policy(welfare=G3F(p, w=[0.9, 0.1]))
        assert fair_envs.evaluate(policy, Share, episodes=8).mean[0] / 20 == pytest.approx(share, abs=0.1)
