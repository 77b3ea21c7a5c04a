import json
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from click.testing import CliRunner
from PIL import Image

from fair_envs.cli import main, parsing
from fair_envs.leaderboard import TASKS, Task, read_folder
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.leaderboard.selection import select

SPECIES = "fair/SpeciesConservation-v0 --env max_episode_steps=50"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_shows_an_example(command):
    assert f"  fair-envs {command}" in call(f"{command} --help").partition("Example")[2]


def test_list_and_check():
    assert all(name in call("list") for name in ("fair/DataCenter-v0", "csdqn", "max-pressure", "traffic-north"))
    assert call("check taxi fair/RandomMDP-v0").count(": ok") == 2


def test_train_resume_and_eval_on_sumo():
    call(
        "train CSDQN fair/TrafficLight-v0 --entitlements north=7,*=1 --env simulator=fast --steps 600 --seeds 2 "
        "--out run"
    )
    assert "700 steps" in call("train csdqn trafficlight --steps 100 --out run --resume")
    options = "--env simulator=sumo --env max_episode_steps=6 --episodes 2"
    scored = json.loads(call(f"eval run longest-queue {options} --json --video clip.gif"))
    assert scored["entitlements"] == pytest.approx([0.7, 0.1, 0.1, 0.1])
    assert [len(run["seeds"]) for run in scored["runs"]] == [2, 1]
    assert f"{scored['runs'][0]['welfare']:.4g} ±" in call(f"eval run {options}")
    with Image.open("clip.gif") as clip:
        assert clip.n_frames == 6


def test_a_blind_run_is_scored_by_the_fair_function():
    call(f"train blind-dqn {SPECIES} --entitlements 9,1 --steps 10 --out run")
    stored = json.loads(call("eval run --json"))["runs"][0]["seeds"][0]["welfare_function"]
    assert (stored["kind"], stored["p"]) == ("G3F", pytest.approx([0.9, 0.1]))


def test_entitlements_re_aim_a_steered_run():
    call("train steered-dqn randommdp --env n_users=2 --steps 5000 --set gamma=0.5 --out run")
    first, second = (
        json.loads(call(f"eval run --entitlements {p} --json"))["runs"][0]["mean"] for p in ("99,1", "1,99")
    )
    assert first[0] > second[0] and second[1] > first[1]


def test_eval_takes_a_run_of_ones_own_class_and_network_beside_a_shipped_one(tmp_path):
    (tmp_path / "own_eval.py").write_text(
        "from torch.nn import Linear\nfrom baselines import PPO\n"
        "class Mine(PPO): pass\ndef linear(i, o): return Linear(i, o)"
    )
    call(f"train own_eval.py:Mine {SPECIES} --network own_eval.py:linear --steps 10 --out mine")
    call(f"train ppo {SPECIES} --steps 10 --out theirs")
    assert "--agent FILE.py:Mine" in call("eval mine", status=1)
    scored = json.loads(call("eval theirs mine --agent own_eval.py:Mine --network own_eval.py:linear --json"))
    assert [run["run"] for run in scored["runs"]] == ["theirs", "mine"]


def test_a_run_is_scored_on_the_file_that_it_trained_on(tmp_path, monkeypatch):
    flows = "src,dst\n10.1.0.1,10.8.0.{}\n"
    (tmp_path / "flows.csv").write_text(flows.format(1))
    call("train ppo datacenter --env traffic=flows.csv --env max_episode_steps=5 --steps 10 --out run")
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    assert json.loads(call("eval ../run --json"))["env_kwargs"]["traffic"] == str(tmp_path / "flows.csv")
    (tmp_path / "flows.csv").write_text(flows.format(2))
    assert "since this run was trained" in call("eval ../run --env max_episode_steps=3", status=1)
    call("eval ../run --env traffic=../flows.csv")


def test_run_report_and_paper(tmp_path):
    assert "optimum" in call("run optimum random --tasks Taxi,random_mdp")
    assert "optimum (yours)" in call("report results --welfare nash")
    assert "Wall time" in call("paper --quick")
    assert len(list(tmp_path.glob("paper/quick/figure-*.png"))) == 5
    assert (tmp_path / "paper/quick/verdicts.md").read_text().count("Verdict: **") == 5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"train sac {SPECIES} --out run", "choose from a2c"),
        ("train dqn fair/Nothing-v0 --out run", "Nothing"),
        ("train dqn datacenter --out run", "use PPO"),
        (f"train dqn {SPECIES} --entitlements otters=1,whales=2 --out run", "whales"),
        (f"train dqn {SPECIES} --entitlements 0,7;0,3 --out run", "decimals with a point"),
        (f"train dqn {SPECIES} --welfare maxmin --entitlements 9,1 --out run", "cannot take entitlements"),
        ("eval taken --welfare ggf --entitlements 9,1", "cannot take entitlements"),
        (f"train dqn {SPECIES} --env colour=red --out run", "no option 'colour'"),
        ("train dqn fruit-tree-v0 --env colour=red --out run", "colour"),
        (f"train dqn {SPECIES} --env noise --out run", "KEY=VALUE"),
        (f"train dqn {SPECIES} --set gamma=nan --out run", "gamma"),
        (f"train dqn {SPECIES} --out taken", "another run"),
        (f"train cdqn {SPECIES} --out taken --resume", "another agent"),
        ("eval nowhere", "not a saved run"),
        ("eval taken --on taxi", "was trained with"),
        ("eval taken --video clip.mp4", ".gif"),
        ("check pond.py", "pond.py:make"),
        ("check CartPole-v1", "reward_space"),
        ("run missing.py:Agent", "does not exist"),
        ("run dqn --tasks matthew", "need ppo"),
        ("run dqn --tasks chess", "species-otters"),
        ("report nowhere", "no results folder"),
        ("report --out table.docx", ".html"),
        ("report --entitlements whales=1", "whales"),
    ],
)
def test_a_mistake_gets_one_line(line, cause):
    call(f"train dqn {SPECIES} --steps 1 --out taken")
    (message,) = call(line, status=1).splitlines()
    assert message.startswith("Error: ") and cause in message


def test_keys_lose_their_capitals_unless_they_are_symbols():
    typed = ["Learning-Rate=1", "N_STEP=2", "K=3", "T_max=4", "numEnvs=5"]
    assert parsing.settings(typed) == {"learning_rate": 1, "n_step": 2, "K": 3, "T_max": 4, "numEnvs": 5}


def test_json_gives_the_figure_that_a_domain_is_judged_by():
    (run,) = json.loads(call("eval greedy --on jobscheduling --welfare maxmin --json"))["runs"]
    assert run["objective"] == run["ex_post_welfare"] == 0 < run["welfare"]  # One agent an episode takes it all.


@pytest.mark.parametrize("text", ["60000", "60,000", "60_000", "6e4", "60K", "0.06m"])
def test_counts(text):
    assert parsing.Count().convert(text, None, None) == 60_000


GRID = """
import gymnasium as gym
import numpy as np

class Grid(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)
    reward_space = gym.spaces.Box(0, 9, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), np.array([3, 6], np.float32), True, False, {}

gym.register("me/Grid-v0", Grid)
"""


@pytest.fixture
def grid(tmp_path, monkeypatch):
    (tmp_path / "grid.py").write_text(GRID)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def forget():
        sys.modules.pop("grid", None)
        gym.registry.pop("me/Grid-v0", None)

    yield forget
    forget()


@pytest.mark.parametrize("name", ["grid.py:me/Grid-v0", "grid:me/Grid-v0", "./grid.py:me/grid-v0", "grid.py:Grid"])
def test_an_own_env_has_one_name_everywhere(name, grid, tmp_path):
    """Each use begins as a new process would, without the file's module or its id."""
    assert ": ok" in call(f"check {name}")
    grid()
    assert f"fair-envs eval run --on {name}" in call(f"train ppo {name} --steps 10 --out run")
    grid()
    assert "20 steps" in call(f"train ppo {name} --steps 10 --out run --resume")
    grid()
    assert "pass --on FILE.py:" in call("eval run", status=1)
    assert json.loads(call(f"eval run --on {name} --json"))["runs"][0]["mean"] == [3, 6]
    grid()
    (tmp_path / "grid.toml").write_text(f"env = '{name}'")
    assert select("grid.toml")[0].facts.users == ("user_0", "user_1")
    grid()
    assert Task("grid", name).evaluate([lambda seen: [0] * len(seen)])[0].mean.tolist() == [3, 6]


def test_run_and_tune_start_from_the_papers_settings(tmp_path):
    (tmp_path / "short.toml").write_text(
        "env = 'randommdp'\nepisodes = 1\nbest = 'none'\nenv_kwargs.max_episode_steps = 5"
    )
    job = "--tasks short.toml --steps 10 --seeds 1 --workers 1 --paper-settings"
    agents = Path(__file__).parents[1] / "leaderboard/outsiders.py"
    assert "Reused 0 of 1 seeds" in call(f"run {agents}:Published {job} --set level=2")
    assert read_folder("results")[0][0].config == {"level": 2, "aid": False}
    call(f"tune {agents}:Published {job} --trials 2")
    assert list(json.loads(next(tmp_path.glob("tuning/trials/*.json")).read_text())["space"]) == ["rate"]
    best = json.loads((tmp_path / "tuning/best.json").read_text())["agents"]["Published"]
    assert (best["level"], best["aid"]) == (1, False)
    assert "sb3-ppo has no paper_settings" in call(f"run sb3-ppo {job}", status=1)
    ours = Entry("ppo", settings={"rehearsals": 1}).as_published(without=["huber"]).config_on(TASKS["taxi"])
    assert [ours[name] for name in ("huber", "barrier", "rehearsals")] == [True, 0, 1]
