import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fair_envs
from fair_envs.envs.datacenter.heuristics import constant
from fair_envs.envs.datacenter.patterns import PATTERNS
from fair_envs.envs.datacenter.topology import BUFFER_STEPS
from fair_envs.welfare import G3F, AlphaFair, Nash, Utilitarian

ID = "fair/DataCenter-v0"
HALVING, GENTLE = G3F([5] + [1] * 15), G3F([5] + [1] * 15, 0.8 ** np.arange(16))
BEST = np.array([0.5, 0.25, 0.25, 0.75] + [0.5] * 12)
HEADER, FLOWS = "src,dst,port", ["10.1.0.1,10.2.0.2,1", "10.1.0.1,10.8.0.2,1", "10.3.0.2,10.1.0.1,1"]


def score(policy, psi):
    return fair_envs.evaluate(policy, ID, episodes=1, welfare=psi).welfare


def test_the_contended_pattern_shares_the_documented_links():
    loads = gym.make(ID).unwrapped.dynamics.fabric.loads().toarray()
    groups = {frozenset(np.flatnonzero(row).tolist()) for row in loads if row.sum() > 1}
    largest = sorted(sorted(group) for group in groups if not any(group < other for other in groups))
    pairs = [[0, 5], [0, 11], [2, 3], [4, 5], [4, 6], [7, 14], [8, 14], [9, 10], [10, 11], [10, 12], [13, 14], [14, 15]]
    assert largest == sorted([[0, 1, 2], [1, 2, 4], [1, 2, 10], *pairs])


def test_static_optima():
    blind, max_min = fair_envs.optimum(ID, welfare=Utilitarian([1] * 16)), fair_envs.heuristic(ID, "max-min")
    assert np.flatnonzero(blind.mean < 0.5).tolist() == [0, 2, 4, 10, 14]
    assert score(blind.policy, HALVING) == pytest.approx(0.00702, abs=1e-5)
    assert score(max_min, HALVING) == pytest.approx(0.33457, abs=1e-5)
    assert (score(blind.policy, GENTLE), score(max_min, GENTLE)) == pytest.approx((0.178, 0.372), abs=5e-4)
    for psi, welfare in ((HALVING, 0.3375), (GENTLE, 0.425)):
        best = fair_envs.optimum(ID, welfare=psi)
        assert best.welfare == pytest.approx(welfare, abs=5e-4)
        assert score(best.policy, psi) == pytest.approx(best.welfare)
    assert_allclose(best.mean, BEST, atol=1e-9)


@pytest.mark.parametrize(("rates", "welfare"), [(0.99 * BEST, 0.334), (1.01 * BEST, -0.279), (np.ones(16), -0.735)])
def test_the_optimum_sits_on_a_cliff(rates, welfare):
    assert score(constant(rates), HALVING) == pytest.approx(welfare, abs=0.005)


@pytest.mark.parametrize(("psi", "first"), [(Nash([3, 1]), 0.75), (AlphaFair([4, 1], 2), 2 / 3)])
def test_smooth_optima_on_one_bottleneck(psi, first, tmp_path):
    (tmp_path / "two").write_text("src,dst\n10.1.0.1,10.2.0.1\n10.1.0.2,10.2.0.1")
    assert_allclose(
        fair_envs.optimum(ID, welfare=psi, env_kwargs={"traffic": tmp_path / "two"}).mean, [first, 1 - first], atol=1e-4
    )


@pytest.mark.parametrize(
    "options", [{"traffic": name} for name in PATTERNS] + [{"k": 6}, {"k": 8, "traffic": "hotspot"}]
)
def test_bytes_are_conserved(options):
    env = gym.make(ID, **options)
    dynamics, sent, delivered = env.unwrapped.dynamics, 0, 0
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(100):
        observation, *_ = env.step(env.action_space.sample() ** 0.3)
        backlogs, rates = np.split(observation.astype(float), [dynamics.fabric.ports])
        sent, delivered = sent + rates.sum(), delivered + dynamics.traffic.sum()
    assert sent == pytest.approx(delivered + BUFFER_STEPS * backlogs.sum() + dynamics.queues.dropped[0])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0.8, 1.5), st.floats(0, 1), st.integers(1, 40), st.floats(0, 3))
def test_no_policy_beats_the_lp(scale, swing, period, caution):
    clock = iter(range(10**6))

    def policy(observations):
        wave = np.sign(np.sin(np.pi * next(clock) / period + np.arange(16)))
        return np.clip(BEST * (scale + swing * wave) - caution * observations[:, :80].max(), 0, 1)[None]

    assert score(policy, GENTLE) <= GENTLE(BEST) + 1e-9


def test_rewards_and_local_views_worked_by_hand():
    """Hosts 7 and 14 share one link. At full rate it queues one step's worth: 125 kB of 400."""
    rates, backlog = np.isin(np.arange(16), [7, 14]).astype(float), 125 / 400
    for reward, expected in (("goodput", 0.5 * (1 - 2 * backlog)), ("allocation", 1 - backlog)):
        env = fair_envs.parallel_env(ID, reward=reward)
        env.reset()
        seen, rewards, *_ = env.step(dict(zip(env.agents, rates[:, None], strict=True)))
        assert list(rewards.values()) == pytest.approx(rates * expected)
    assert_allclose([seen["host_7"], seen["host_0"]], [[1, 0, 0, 0, 0, backlog], [0] * 6])


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([HEADER, *FLOWS]),
        "\ufeff" + "\r\n".join([HEADER, "", *FLOWS, ",,"]),
        "\n".join(["My traffic", "", HEADER.upper(), *FLOWS]).replace(",", ";"),
        "\n".join([HEADER, *FLOWS]).replace(",", "\t"),
        "\n".join('"' + line.replace(",", '", "') + '"' for line in [HEADER, *FLOWS]),
        "\n".join(",".join(line.split(",")[::-1]) for line in [HEADER, *FLOWS]),
    ],
)
def test_traffic_files_as_people_save_them(text, tmp_path):
    (tmp_path / "flows").write_bytes(text.encode())
    env = gym.make(ID, traffic=str(tmp_path / "flows"))
    assert env.unwrapped.dynamics.fabric.flows[:, :2].tolist() == [[0, 3], [0, 15], [5, 0]]
    assert env.unwrapped.users == ("host_0", "host_5")
    env.reset()
    assert_allclose(env.step([1, 0.5])[1], [1, 0.5])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER, "", FLOWS[0], "10.9.0.1,10.1.0.1"], "line 4: unknown host '10.9.0.1'"),
        ([HEADER, "10.2.0.1,10.2.0.1"], "line 2: 10.2.0.1 sends to itself"),
        ([HEADER, "10.2.0.1"], "line 2: unknown host ''"),
        ([HEADER], "no flows"),
        (FLOWS, "no header"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(lines, cause, tmp_path):
    (tmp_path / "flows").write_text("\n".join(lines))
    with pytest.raises(ValueError, match=cause):
        gym.make(ID, traffic=tmp_path / "flows")


@pytest.mark.parametrize("k", [4, 6, 12])
def test_rate_heuristics_overload_nothing(k):
    for name in ("equal-share", "max-min"):
        policy = fair_envs.heuristic(ID, name, env_kwargs={"k": k})
        env = gym.make(ID, k=k)
        rates = policy(env.reset()[0][None])[0]
        assert len(rates) == k**3 // 4
        assert_allclose(env.step(rates)[1], rates, atol=1e-9)
