import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from processes import eventually, is_running

from baselines import PPO
from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, Task, read_folder
from fair_envs.leaderboard.running.experiments import Entry, seeds_of

OUTSIDERS = Path(__file__).with_name("outsiders.py")
SMALL = {"tasks": "random-mdp", "steps": 50, "seeds": 2, "workers": 2}


def agent(name):
    return f"{OUTSIDERS}:{name}"


def outcomes(folder):
    results, problems = read_folder(folder)
    assert not problems
    return [
        (result.task.name, [(seed.error, seed.returns, seed.curve_rewards) for seed in result.seeds])
        for result in results
    ]


def command(folder, log, pause=0.2):
    log.mkdir(exist_ok=True)
    options = f"--tasks species,random-mdp --steps 50 --seeds 2 --set pause={pause} --set log={log} --out {folder}"
    return [sys.executable, "-m", "fair_envs.cli", "run", agent("signs_in"), *options.split()]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    subprocess.run(command(folder / "results", folder / "log", 0), check=True, capture_output=True)
    return outcomes(folder / "results")


def test_failures_are_recorded_with_their_cause_and_the_rest_finish(tmp_path):
    names = ["overspends", "raises_once", "crashes", "returns_nan", "Bandit"]
    results = leaderboard.run([agent(name) for name in names], out=tmp_path, **SMALL)
    results += leaderboard.run(agent("hangs"), out=tmp_path, time_limit=2, **SMALL)
    causes = {result.agent: result.failures for result in results}
    assert "budget of 50 steps" in causes["overspends"][1]
    assert list(causes["raises_once"]) == [0] and "ZeroDivisionError" in causes["raises_once"][0]
    assert "in raises_once\n    return idle(job) if job.seed else 1 / 0" in results[1].seeds[0].traceback
    assert "exit code 3" in causes["crashes"][0]
    assert "nan" in causes["returns_nan"][0]
    assert "time limit of 2 s" in causes["hangs"][1]
    assert not causes["Bandit"] and results[4].seeds[1].steps == 50
    assert np.shape(results[4].seeds[1].returns) == (128, 8)


def test_built_in_agents_and_heuristics_run_only_where_they_fit(tmp_path):
    tasks = [Task("random-mdp", "fair/RandomMDP-v0", episodes=1, best=None), "datacenter-tiers"]
    results = leaderboard.run(["CSDQN", "ppo", "max-min"], tasks, steps=600, seeds=2, out=tmp_path, workers=1)
    assert [(result.task.name, result.agent, result.seeds[-1].steps, result.failures) for result in results] == [
        ("random-mdp", "csdqn", 600, {}),
        ("random-mdp", "ppo", 600, {}),
        ("datacenter-tiers", "ppo", 600, {}),
        ("datacenter-tiers", "max-min", 0, {}),
    ]
    assert results[-1].scores()[0].welfare == pytest.approx(0.372, abs=5e-4)


def test_a_result_holds_the_settings_that_its_task_used(tmp_path):
    short = {"env_kwargs": {"max_episode_steps": 5}, "episodes": 1, "best": None}
    tasks = [Task(name, "fair/RandomMDP-v0", criterion=name, **short) for name in ("average", "total")]
    results = leaderboard.run("ppo", tasks, settings={"epochs": 3}, steps=10, seeds=1, workers=1, out=tmp_path)
    for task, result in zip(tasks, results, strict=True):
        trained = PPO(task.env, facts=task.facts, epochs=3).config
        assert result.config == {"agent": "ppo", **asdict(trained)} and result.settings == {"epochs": 3}
    assert results[0].config["gamma"] != results[1].config["gamma"]
    assert leaderboard.report(tmp_path, reference=False).rankings[0].ranked


def test_an_own_agent_may_say_which_settings_it_uses():
    class Scaled:
        config = staticmethod(lambda settings, task: {"rate": settings["rate"] / len(task.facts.users)})

    class Earlier:
        defaults = {"rate": 1, "depth": 2}  # noqa: RUF012

        def config(self):
            """Some method of its own."""

    used = [Entry(kind, settings={"rate": 6}).config_on(TASKS["taxi"]) for kind in (Scaled, Earlier)]
    assert used == [{"rate": 2}, {"rate": 6, "depth": 2}]


def test_a_rerun_skips_redoes_damage_and_refuses_another_config(tmp_path):
    (first,) = leaderboard.run(agent("Bandit"), out=tmp_path, **SMALL)
    (path,) = tmp_path.glob("*.json")
    assert leaderboard.run(agent("Bandit"), out=tmp_path, **SMALL) == [first]
    for change, cause in (({"settings": {"pause": 0}}, "setting pause"), ({"seeds": [1, 5]}, "not asked for")):
        with pytest.raises(ValueError, match=cause):
            leaderboard.run(agent("Bandit"), out=tmp_path, **{**SMALL, **change})
    edited = json.loads(path.read_text())
    edited["seeds"][0]["returns"][0][0] = 9.0
    for text, cause in ((path.read_text()[:99], "cut short"), (json.dumps(edited), "changed after")):
        path.write_text(text)
        results, (problem,) = read_folder(tmp_path)
        assert not results and path.name in problem and cause in problem
    with pytest.warns(UserWarning, match="runs again"):
        assert leaderboard.run(agent("Bandit"), out=tmp_path, **SMALL)[0].seeds[0].returns == first.seeds[0].returns
    assert path.with_suffix(".damaged").exists()


def test_more_seeds_and_retries_keep_the_good_seeds_and_refuse_other_settings(tmp_path, capsys):
    options = {**SMALL, "out": tmp_path / "out", "workers": 1, "settings": {"broken": str(tmp_path / "broken")}}
    (tmp_path / "broken").touch()
    (first,) = leaderboard.run(agent("fails_while_broken"), **options)
    assert list(first.failures) == [1]
    with pytest.raises(ValueError, match="setting other was None and is now 1"):
        leaderboard.run(agent("fails_while_broken"), **options, overrides={"other": 1}, retry_failed=True)
    (tmp_path / "broken").unlink()
    (second,) = leaderboard.run(agent("fails_while_broken"), **{**options, "seeds": "0-2"}, retry_failed=True)
    assert second.seeds[0] == first.seeds[0] and len(second.scores()) == 3
    assert read_folder(tmp_path / "out") == ([second], [])
    assert re.findall(r"Reused (\d) of (\d) seeds", capsys.readouterr().err) == [("0", "2"), ("1", "3")]


def test_a_heuristic_takes_its_settings_and_refuses_others(tmp_path):
    task = TASKS["species-otters"].replace(name="short", episodes=1, env_kwargs={"max_episode_steps": 50}, best=None)
    (never,) = leaderboard.run("introduce-and-protect", task, settings={"year": 99}, out=tmp_path)
    assert never.config == {"year": 99, "restart_below": 0} and never.scores()[0].mean[0] == 0
    with pytest.raises(ValueError, match="'yaer' is not a setting of introduce-and-protect"):
        leaderboard.run("introduce-and-protect", task, settings={"yaer": 99}, out=tmp_path)


@pytest.mark.parametrize(
    ("typed", "seeds"),
    [("3", (0, 1, 2)), ("100-102", (100, 101, 102)), (" 8, 3;5 - 6", (3, 5, 6, 8)), ("[7]", (7,)), ("1..2", (1, 2))],
)
def test_seeds_as_typed(typed, seeds):
    assert seeds_of(typed) == seeds


@pytest.mark.parametrize("typed", ["0", "5-3", "1,1", "a", "", "0-99999999999", "-1", [0.5], True])
def test_bad_seeds(typed):
    with pytest.raises(ValueError, match="seed"):
        seeds_of(typed)


def test_sigkill_loses_no_finished_seed(tmp_path, undisturbed):
    results, log = tmp_path / "results", tmp_path / "log"
    for pattern, count in (("unfinished/*/*.json", 1), ("*.json", 3)):
        with subprocess.Popen([*command(results, log, pause=0.3), "--workers", "1"]) as runner:
            eventually(lambda pattern=pattern, count=count: len(list(results.glob(pattern))) >= count)
            runner.kill()
        stored = [result for folder in (results, *results.glob("unfinished/*")) for result in read_folder(folder)[0]]
        kept = [(result.task.name, seed) for result in stored for seed in result.seeds]
        assert eventually(lambda: not any(is_running(path.name.split()[2]) for path in log.iterdir()))
    subprocess.run(command(results, log, pause=0.3), check=True, capture_output=True)
    assert outcomes(results) == undisturbed
    final = [(result.task.name, seed) for result in read_folder(results)[0] for seed in result.seeds]
    assert all(seed in final for seed in kept)
    assert len(list(results.glob("unfinished/*"))) <= 1  # A kill can fall between a result and its tidying up.
    # Each kill may cost the seed that was under way, and never the first, which had finished.
    assert len(list(log.iterdir())) <= 12 and len(list(log.glob("species-otters 0 *"))) == 1


def test_two_runners_share_one_folder(tmp_path, undisturbed):
    runners = [
        subprocess.Popen(command(tmp_path / "results", tmp_path / "log"), stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [runner.wait() for runner in runners] == [0, 0]
    assert outcomes(tmp_path / "results") == undisturbed
    assert len(list((tmp_path / "log").iterdir())) == 10


def test_a_ray_cluster_survives_the_loss_of_a_node(tmp_path, undisturbed):
    isolate = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if not shutil.which("unshare") or subprocess.run([*isolate, "true"], capture_output=True).returncode:
        pytest.skip("needs unprivileged network namespaces")
    cluster = [sys.executable, str(OUTSIDERS.with_name("cluster.py")), str(tmp_path / "log")]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin", "/sbin"])
    run = command(tmp_path / "results", tmp_path / "log", pause=1)
    done = subprocess.run(
        [*isolate, *cluster, *run], env={**os.environ, "PATH": path}, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes(tmp_path / "results") == undisturbed
    nodes = [path.read_text() for path in (tmp_path / "log").iterdir()]
    assert set(nodes) == {"head", "worker"} and len(nodes) > 10
