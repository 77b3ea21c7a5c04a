"""A stored result is reused only for the same experiment."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import baselines
import fair_envs
from fair_envs import leaderboard
from fair_envs.leaderboard import Task, fingerprints
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.support.loading import load_object

SMALL = {"steps": 10, "seeds": 1, "workers": 1}
TINY = Task("tiny", "fair/RandomMDP-v0", env_kwargs={"max_episode_steps": 5}, episodes=1, best=None)
SCRIPT = """
import functools, os, dataclasses, enum
import numba, numpy as np, torch
from baselines import PPO
from baselines.entries import Baseline

GLOBAL, WORDS, TABLE, TENSOR = 101, {"a", "b", "c", "x102"}, np.array([103]), torch.tensor([104.0])
torch.manual_seed(105)
NETWORK = torch.nn.Linear(1, 1)
Mode = enum.Enum("Mode", {"A": 106})

def helper(): return 107
@numba.njit
def compiled(): return 108
def closing(value): return lambda: value
CLOSURE = closing(109)

class Base:
    def inherited(self): return 110

class Thing(Base):
    rate = 111
    def __init__(self, value): self.value = value
    def __call__(self, job): return [112 for _ in ()]
    @property
    def figure(self): return 113
    @staticmethod
    def fits(facts): return 114

def function(job, first, default=115, *, keyword=116):
    return GLOBAL, WORDS, TABLE, TENSOR, NETWORK, Mode, helper, compiled, CLOSURE, os.environ.get("RATE"), function

class MyPPO(PPO):
    @dataclasses.dataclass(frozen=True)
    class Config(PPO.Config):
        beta: float = 117
    def loss(self, batch): return super().loss(batch) * 118

agent = functools.partial(function, first=119), Thing(120), Baseline(MyPPO)
UNUSED = 999
"""


def digest(script):
    namespace = {"__name__": "__main__"}
    exec(script, namespace)
    return fingerprints.Code(namespace["agent"]).digest


def test_every_value_that_a_scripts_agent_uses_is_in_its_digest(monkeypatch):
    same = digest(SCRIPT)
    assert digest("\n# A comment.\n" + SCRIPT.replace("999", "0")) == same
    assert [value for value in range(101, 121) if digest(SCRIPT.replace(str(value), "7")) == same] == []
    monkeypatch.setenv("RATE", "2")
    assert digest(SCRIPT) != same


def test_a_digest_is_the_same_in_another_process():
    code = f"{SCRIPT}\nfrom fair_envs.leaderboard.fingerprints import Code\nprint(Code(agent).digest)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == digest(SCRIPT)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    for name in ("my_agent", "my_helper", "my_deep"):
        sys.modules.pop(name, None)


AGENT = """
import importlib, json, pathlib
import numpy as np

def agent(job):
    from my_helper import ACTION
    read = json.loads(pathlib.Path("config.json").read_text()) + importlib.import_module("my_" + "plugin").EXTRA
    pathlib.Path("log.txt").write_text(pathlib.Path("log.txt").read_text() + "ran")
    return lambda observations: np.full(len(observations), ACTION + read)
"""
FILES = {
    "my_agent.py": AGENT,
    "my_helper.py": "from my_deep import ACTION",
    "my_deep.py": "ACTION = 0",
    "my_plugin.py": "EXTRA = 0",
    "config.json": "0",
    "log.txt": "",
}


def edit(path, text):
    """So quickly that Python's bytecode cache cannot tell."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edit_to_anything_that_an_agent_imports_or_reads_is_noticed(project):
    for name, text in FILES.items():
        Path(name).write_text(text)
    (first,) = leaderboard.run("my_agent.py:agent", TINY, **SMALL)
    assert not first.failures
    Path("log.txt").write_text("")
    assert leaderboard.run("my_agent.py:agent", TINY, **SMALL) == [first] and not Path("log.txt").read_text()
    for name, cause in (("my_deep.py", "agent's code"), ("my_plugin.py", "my_plugin"), ("config.json", "config.json")):
        edit(Path(name), FILES[name].replace("0", "1"))
        with pytest.raises(ValueError, match=f"{cause}.* has changed.*--rerun-changed"):
            leaderboard.run("my_agent.py:agent", TINY, **SMALL)
        edit(Path(name), FILES[name])
    subprocess.run([sys.executable, "-m", "compileall", "-q", "my_deep.py"], check=True)
    edit(Path("my_deep.py"), "ACTION = 1")
    (second,) = leaderboard.run("my_agent.py:agent", TINY, rerun_changed=True, **SMALL)
    (truth,) = TINY.evaluate([lambda observations: np.ones(len(observations), int)])
    assert second.scores()[0].welfare == pytest.approx(truth.welfare) != first.scores()[0].welfare
    assert leaderboard.read_folder("results/replaced")[0] == [first]


SETTABLE = """
import enum
ACTION = 0
OPTIONS = {"extra": 0}
CALLS = 0
LATER = None
LATER = object()

class Mode(enum.Enum):
    A = 1

class Limits:
    most = 0

def agent(job):
    global CALLS
    CALLS += 1
    return lambda observations: [min(ACTION + OPTIONS["extra"], Limits.most)] * len(observations)
"""


def test_constants_that_a_script_sets_in_a_module_reach_the_workers(project):
    Path("my_agent.py").write_text(SETTABLE)
    module = load_object("my_agent.py:")
    module.agent(None)
    before = Entry(module.agent).code
    assert not before.constants
    module.ACTION, module.OPTIONS["extra"], module.Limits.most = 1, 1, 2
    assert Entry(module.agent).code.digest != before.digest
    (result,) = leaderboard.run(module.agent, TINY, **SMALL)
    (truth,) = TINY.evaluate([lambda observations: np.full(len(observations), 2)])
    np.testing.assert_allclose(result.scores()[0].returns, truth.returns)
    # An edit of the file is not undone by the module that was imported before it.
    module.ACTION = 0
    Path("my_agent.py").write_text(SETTABLE.replace("ACTION = 0", "ACTION = 3"))
    assert "my_agent:ACTION" not in Entry(module.agent).code.constants


def test_two_agents_of_one_name_are_refused(tmp_path):
    def constant(action):
        return lambda job: lambda observations: np.full(len(observations), action)

    with pytest.raises(ValueError, match="two different agents are named"):
        leaderboard.run([constant(0), constant(1)], TINY, out=tmp_path, **SMALL)


def test_a_shipped_agent_whose_code_changed_is_another_agent(tmp_path, monkeypatch):
    before = Entry("ppo").code.libraries["baselines"]
    shutil.copytree(baselines.__path__[0], tmp_path / "baselines", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(baselines.__spec__, "submodule_search_locations", [str(tmp_path / "baselines")])
    assert Entry("ppo").code.libraries["baselines"] == before
    with (tmp_path / "baselines" / "ppo.py").open("a") as file:
        file.write("PPO.loss = None")
    assert Entry("ppo").code.libraries["baselines"] != before
    # The workers still have the old code.
    with pytest.raises(ValueError, match="the code of baselines has changed since the run began"):
        leaderboard.run("ppo", TINY, out=tmp_path, **SMALL)


def test_a_result_that_recorded_no_code_is_not_reused(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "stored/format-1-result.json", tmp_path / "datacenter-tiers_max-min_0.json")
    with pytest.raises(ValueError, match="an earlier release wrote it"):
        leaderboard.run("max-min", "datacenter-tiers", out=tmp_path)


def test_a_task_whose_file_changed_is_another_task(project):
    def run(rows):
        Path("flows.csv").write_text("src,dst\n" + rows)
        task = Task("mine", "fair/DataCenter-v0", env_kwargs={"traffic": "flows.csv"}, episodes=1, best=None)
        return leaderboard.run("equal-share", task)

    assert run("10.1.0.1,10.2.0.1") == run("10.1.0.1,10.2.0.1")
    with pytest.raises(ValueError, match="a file that the task's env reads has changed"):
        run("10.1.0.1,10.3.0.1")


MARKET = """
import pathlib
import gymnasium as gym
import numpy as np

PRICE = float(pathlib.Path(__file__).with_name("price.csv").read_text())

class Market(gym.Env):
    "Two steps. Each pays both users the price, times the action plus the bonus of the day."
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)
    reward_space = gym.spaces.Box(0, 1000, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.day = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.day += 1
        bonus = np.loadtxt(f"day-{self.day}.csv")
        return np.zeros(1, np.float32), np.full(2, PRICE * (action + bonus)), self.day == 2, False, {}
"""


def always(action):
    return lambda job: lambda observations: np.full(len(observations), action)


def test_the_files_that_an_env_reads_are_part_of_the_task_and_of_its_floor(project):
    for name, text in {"my_helper.py": MARKET, "price.csv": "1", "day-1.csv": "0", "day-2.csv": "0"}.items():
        Path(name).write_text(text)
    task = Task("market", "my_helper.py:Market", episodes=10, best=1000)
    (good,) = leaderboard.run({"good": always(1)}, task, **SMALL)
    assert [name for name, _ in good.task.files] == ["day-1.csv", "day-2.csv", "price.csv"] and not good.inputs
    edit(Path("price.csv"), "10")  # This process keeps the price that it imported.
    edit(Path("day-2.csv"), "3")
    (bad,) = leaderboard.run({"bad": always(0)}, task, **SMALL)
    floors = [result.task.anchors["floor"]["welfare"] for result in (good, bad)]
    assert floors[1] == pytest.approx(10 * (floors[0] + 3))
    built = leaderboard.report("results", reference=False)
    assert [[standing.agent for standing in ranking.ranked] for ranking in built.rankings] == [["bad"], ["good"]]
    assert "good on market ran on other files (day-2.csv, price.csv)" in built.problems[0]
    leaderboard.run({"good": always(1)}, task, rerun_changed=True, **SMALL)
    (board,) = leaderboard.report("results", reference=False).boards
    assert [(row.agent, row.welfare.value) for row in board.rows] == [
        ("good", pytest.approx(50)),
        ("bad", pytest.approx(30)),
    ]
    assert board.scale.floor == floors[1]


def test_a_domains_files_count_where_only_scoring_reads_them(project):
    for name, host in (("scoring", 2), ("training", 3)):
        Path(name).write_text(f"src,dst\n10.1.0.1,10.{host}.0.1")
    options = {"env_kwargs": {"traffic": "scoring"}, "training_kwargs": {"traffic": "training"}}
    assert sorted(Task("mine", "datacenter", **options).files()) == [
        str(project / "scoring"),
        str(project / "training"),
    ]


def test_seeds_that_read_different_files_do_not_share_a_result(project):
    def agent(job):
        Path("rate.txt").read_text()
        subprocess.run("echo 2 > rate.txt; touch -t 200001010000 rate.txt", shell=True, check=True)  # The user's edit.
        return lambda observations: [0] * len(observations)

    Path("rate.txt").write_text("1")
    with pytest.raises(ValueError, match="rate.txt has changed since the run began"):
        leaderboard.run(agent, TINY, **{**SMALL, "seeds": 2})
    assert not list(Path("results").glob("*.json"))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("leaderboard/tasks.py", True),
        ("leaderboard/anchors.py", True),
        ("envs/taxi/table.csv", True),
        ("leaderboard/reporting/page.js", False),
        ("leaderboard/protocol.py", False),
        ("leaderboard/reference/new.json", False),
        ("envs/__pycache__/new.kernel", False),
    ],
)
def test_the_projects_digest_covers_all_that_scores(name, counts, tmp_path, monkeypatch):
    monkeypatch.setattr(fair_envs.__spec__, "submodule_search_locations", [str(tmp_path)])
    before = fingerprints.shipped_digest("fair_envs")
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("Edited.")
    assert (fingerprints.shipped_digest("fair_envs") != before) == counts


def test_a_task_that_scores_in_its_own_way_does_so_in_the_workers(tmp_path, capsys):
    class Doubled(Task):
        def evaluate(self, policies, seeds=None):
            return [replace(score, returns=2 * score.returns) for score in super().evaluate(policies, seeds)]

    task = Doubled("tiny", TINY.env, env_kwargs=TINY.env_kwargs, best=None).replace(episodes=1)
    (result,) = leaderboard.run(always(0), task, out=tmp_path, **SMALL)
    np.testing.assert_allclose(result.seeds[0].returns, 2 * TINY.evaluate([always(0)(None)])[0].returns)
    assert result.task.code and "Reused 0 of 1 seeds" in capsys.readouterr().err
