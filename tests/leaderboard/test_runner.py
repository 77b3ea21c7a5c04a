import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import eventually, is_running

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, Job, read_folder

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
    assert "exit code 3" in causes["crashes"][0]
    assert "nan" in causes["returns_nan"][0]
    assert "time limit of 2 s" in causes["hangs"][1]
    assert not causes["Bandit"] and results[4].seeds[1].steps == 50
    assert np.shape(results[4].seeds[1].returns) == (20, 8)


def test_built_in_agents_and_heuristics_run_only_where_they_fit(tmp_path):
    results = leaderboard.run(
        ["CSDQN", "ppo", "max-min"], ["random-mdp", "datacenter-tiers"], steps=600, seeds=2, out=tmp_path
    )
    assert [(result.task.name, result.agent, result.seeds[-1].steps, result.failures) for result in results] == [
        ("random-mdp", "csdqn", 600, {}),
        ("random-mdp", "ppo", 600, {}),
        ("datacenter-tiers", "ppo", 600, {}),
        ("datacenter-tiers", "max-min", 0, {}),
    ]
    assert results[-1].scores()[0].welfare == pytest.approx(0.372, abs=5e-4)


def test_a_rerun_skips_redoes_damage_and_refuses_another_config(tmp_path):
    (first,) = leaderboard.run(agent("Bandit"), out=tmp_path, **SMALL)
    (path,) = tmp_path.glob("*.json")
    assert leaderboard.run(agent("Bandit"), out=tmp_path, **SMALL) == [first]
    for change, cause in (({"settings": {"pause": 0}}, "config pause"), ({"seeds": 3}, "seeds was 2")):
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


def test_training_never_meets_an_evaluation_episode():
    import gymnasium as gym

    job = Job(TASKS["matthew"], [0], 10, {})
    assert not np.array_equal(job.make_env().reset(seed=2**31)[0], gym.make(job.task.env).reset(seed=2**31)[0])


def test_sigkill_loses_nothing_that_was_finished(tmp_path, undisturbed):
    results, log = tmp_path / "results", tmp_path / "log"
    for finished in (1, 3):
        with subprocess.Popen(command(results, log)) as runner:
            eventually(lambda count=finished: len(list(results.glob("*.json"))) >= count)
            runner.kill()
        kept = {path: path.read_bytes() for path in results.glob("*.json")}
    assert eventually(lambda: not any(is_running(path.name.split()[2]) for path in log.iterdir()))
    subprocess.run(command(results, log), check=True, capture_output=True)
    assert outcomes(results) == undisturbed
    assert all(path.read_bytes() == content for path, content in kept.items())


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
