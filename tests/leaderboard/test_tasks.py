"""Users' own tasks, from Python and from files."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, Task
from fair_envs.leaderboard.reporting import wording
from fair_envs.leaderboard.running.experiments import PreparedTask, plan
from fair_envs.leaderboard.selection import select
from fair_envs.views.batch import make_one
from fair_envs.welfare import G3F, Nash

HERE = Path(__file__).parent


def test_an_own_env_and_welfare_function_are_run_ranked_and_reported_without_their_code(tmp_path):
    (tmp_path / "tasks.toml").write_text(
        f"[pond]\nenv = '{HERE}/ponds.py:Pond'\nwelfare = '{HERE}/ponds.py:Roots'\nsweep = {{user_0 = [0.25, '50%']}}"
    )
    agents = dict.fromkeys(["one", "four"], f"{HERE}/outsiders.py:Constant")
    (tmp_path / "best.json").write_text('{"agents": {"one": {"level": 1}, "four": {"level": 4}}}')
    options = {"steps": 8, "seeds": range(100, 102), "workers": 1, "settings": tmp_path / "best.json"}
    results = leaderboard.run(agents, tmp_path / "tasks.toml", out=tmp_path / "out", **options)
    assert results[0].scores()[0].welfare == pytest.approx(0.25 * 4**0.5 + 0.75 * 20**0.5)
    frame = leaderboard.frame(tmp_path / "out").set_index(["task", "agent", "seed", "user"])
    assert len(frame) == 16
    row = frame.loc["pond-p50", "four", 101, "user_1"]
    assert (row.reward, row.entitlement, row.welfare) == (8, 0.5, pytest.approx(2 + 2**0.5))
    curves = leaderboard.frame(tmp_path / "out", curves=True, tasks="pond-p50", agents="four")
    assert set(curves.step) == {4, 8} and curves.welfare.tolist() == pytest.approx([row.welfare] * 8)
    built = leaderboard.report(tmp_path / "out", tmp_path / "tradeoff.svg", tasks="pond-p50,pond-p25")
    (ranking,) = built.rankings
    assert [standing.mean.value for standing in ranking.standings] == [0.5, 0.5]
    assert "0 is the worst run shown and 1 is the best run shown" in wording.method(ranking)
    assert "Entitlement of user_0" in (tmp_path / "tradeoff.svg").read_text()
    assert leaderboard.frame(tmp_path / "out", welfare="maxmin", agents="one").welfare.unique().tolist() == [4]


DOMAIN = """
import numpy as np
from gymnasium import spaces
import fair_envs
from fair_envs import leaderboard

class Coin(fair_envs.Dynamics):
    users, criterion, description = ("a", "b"), "total", "Two users share a coin."
    observation_space, action_space, reward_space = spaces.Box(0, 1, (1,)), spaces.Discrete(5), spaces.Box(0, 4, (2,))
    def reset(self, rows): pass
    def observe(self): return np.zeros((self.num_envs, 1), np.float32)
    def step(self, actions): return np.stack([actions, 4 - actions], axis=1).astype(float)
    def heuristics(self): return {"give": lambda part=0: lambda seen: np.full(len(seen), part)}
    def tune(self, search): return search.best_of([{"name": "give", "part": part} for part in range(5)])

def one(job):
    return lambda seen: np.ones(len(seen), int)

fair_envs.register("me/Coin-v0", Coin, max_episode_steps=10)
task = leaderboard.Task("coin", "me/Coin-v0", welfare="maxmin", floor="give")
leaderboard.run([one, "tuned"], task, steps=1, seeds=1, workers=1)
"""


def test_a_domain_from_a_script_gets_its_criterion_floor_and_best_known(tmp_path):
    subprocess.run([sys.executable, "-c", DOMAIN], cwd=tmp_path, check=True)
    (board,) = leaderboard.report(tmp_path / "results", reference=False).boards
    assert (board.scale.floor, board.scale.best, board.task.description) == (0, 20, "Two users share a coin.")
    assert {row.agent: board.score(row) for row in board.rows} == {"tuned": 1, "one": 0.5}


def test_an_exact_optimum_is_the_best_of_a_users_task(tmp_path):
    anchors = PreparedTask(TASKS["taxi"].replace(name="mine"), tmp_path).record.anchors
    assert anchors["exact"] and anchors["best"]["welfare"] == pytest.approx(1.07, abs=0.005)


def test_replacing_and_sweeping_keep_what_was_not_named():
    task = Task("t", "fair/Taxi-v0", welfare=G3F([1, 1, 3], [3, 2, 1]), floor=0, best=1)
    (swept,) = task.sweep(0, [0.6])
    np.testing.assert_allclose([swept.welfare.p, swept.welfare.w], [[0.6, 0.1, 0.3], task.welfare.w])
    assert (swept.name, swept.best, task.replace(episodes=1).best) == ("t-p60", "auto", 1)
    assert task.replace(window=5).best == 1 and task.replace(window=5, by_windows=True).best == "auto"
    assert task.replace(window=5, by_windows=True, best=1).replace(window=9).best == "auto"
    assert task.replace(welfare="nash").welfare.p.tolist() == task.welfare.p.tolist()
    assert swept.replace(welfare=Nash([1, 1, 2])).welfare.p.tolist() == [0.25, 0.25, 0.5]
    with pytest.raises(ValueError, match="nothing to sweep"):
        task.replace(welfare="maxmin").sweep(0, [0.6])
    assert not TASKS["taxi"].matches(PreparedTask(TASKS["taxi"].replace(criterion="total")).record)
    with pytest.raises(ValueError, match="2 users, but the env has 3"):
        leaderboard.run("random", task.replace(welfare=Nash([1, 1])))


CLEAN = """[reef]
env = "fair/SpeciesConservation-v0"
welfare = "nash"
entitlements = [3, 1]
episodes = 50
ex_post = true
env_kwargs = { functional_response = "linear-4" }
"""
TYPED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank lines": "# My tasks\n\n" + CLEAN.replace("\n", "  \n\n  "),
    "array": CLEAN.replace("[reef]", '[[task]]\nname = "reef"'),
    "nested": CLEAN.replace("[reef]", "[Tasks.reef]"),
    "no heading": CLEAN.replace("[reef]", ""),
    "case": CLEAN.replace("env =", "Env =").replace("ex_post", "ex-post").replace("nash", "Nash "),
    "id": CLEAN.replace("SpeciesConservation", "species-conservation"),
    "quoted": CLEAN.replace("50", '"50"').replace("true", '"yes"').replace("[3, 1]", '"3:1"'),
    "named": CLEAN.replace("[3, 1]", '{ Otters = "75%", abalone = "25%" }'),
    "subtable": CLEAN.replace("env_kwargs = {", "[reef.env_kwargs]\n").replace("}", ""),
    "base": CLEAN.replace(
        'env = "fair/SpeciesConservation-v0"', 'base = "species-otters"\nversion = 1\nown_episodes = false'
    ),
}
WRONG = [
    ('"nash"', "nash", "line 3"),
    ("true", "True", "line 6"),
    ('"linear-4" }\n', '"linear-4"', "line 7"),
    ("episodes", "episods", "line 5: unknown key 'episods'"),
    ("50", "0", "line 5: episodes must be"),
    ("[3, 1]", "[3, 1, 1]", "line 4: .*3 users"),
    ('"nash"', '"gnash"', "line 3: unknown welfare"),
    ('"nash"', "3", "line 3: welfare must be"),
    ("Conservation", "Conversation", "line 2: .*SpeciesConversation"),
    ("linear-4", "linear-9", "line 7: .*linear-9"),
    ("episodes = 50", 'floor = "lazy"', "line 5: unknown heuristic"),
    ("episodes = 50", "sweep = { whales = [0.5] }", "line 5: unknown user"),
    ('env = "fair/SpeciesConservation-v0"', "", "line 1: the task reef needs an env"),
    ("[reef]", "episodes = 3\n[reef]", "line 1: episodes belongs to no task"),
    ("[reef]", '[[tasks]]\nname = "a"\nbase = "taxi"\n[[tasks]]\nname = "b"\nversion = -1', "line 6: version"),
    (CLEAN, "", "holds no task"),
]


def identity(folder, text):
    (folder / "reef.toml").write_bytes(text.encode())
    (task,) = select(str(folder / "reef.toml"))
    return PreparedTask(task).record.identity()


@pytest.mark.parametrize("form", TYPED)
def test_a_file_as_typed_gives_the_same_task(form, tmp_path):
    options = {"welfare": Nash([3, 1]), "episodes": 50, "ex_post": True}
    task = Task("reef", "fair/SpeciesConservation-v0", env_kwargs={"functional_response": "linear-4"}, **options)
    assert identity(tmp_path, TYPED[form]) == PreparedTask(task).record.identity()


@pytest.mark.parametrize(("old", "new", "message"), WRONG)
def test_a_mistake_in_a_file_is_named_with_its_line(old, new, message, tmp_path):
    with pytest.raises(ValueError, match=f"reef.toml.*{message}"):
        identity(tmp_path, CLEAN.replace(old, new))


def test_the_order_of_a_files_keys_does_not_matter(tmp_path):
    (tmp_path / "turns.toml").write_text('floor = 0.5\nby_windows = true\nwindow = 7\nenv = "taxi"')
    (task,) = select(tmp_path / "turns.toml")
    assert (task.floor, task.by_windows, task.window) == (0.5, True, 7)


def test_a_tasks_file_finds_its_inputs_beside_it_and_can_move(tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b" / "flows.csv").write_text("src,dst\n10.1.0.1,10.2.0.1")
    shutil.copytree(tmp_path / "a b", tmp_path / "moved")
    text = 'env = "fair/DataCenter-v0"\nenv_kwargs.traffic = "flows.csv"'
    assert identity(tmp_path / "a b", text) == identity(tmp_path / "moved", text)


def test_a_file_can_give_its_base_other_users(tmp_path):
    text = '[four]\nbase = "matthew"\nenv_kwargs = { n_agents = 4 }\nentitlements = [2, 1, 1, 1]'
    (tmp_path / "four.toml").write_text(text)
    (task,) = select(str(tmp_path / "four.toml"))
    assert task.welfare.p.tolist() == pytest.approx([0.4, 0.2, 0.2, 0.2])


@pytest.mark.parametrize(
    ("function", "more", "shares"),
    [
        ("ponds.py:Roots", "", [1 / 3] * 3),
        ("ponds.py:Roots", "entitlements = [2, 1, 1]", [0.5, 0.25, 0.25]),
        ("ponds.py:Roots", 'welfare = "nash"', [1 / 3] * 3),
        ("ponds.py:STEEP", "entitlements = [2, 1, 1]", [0.5, 0.25, 0.25]),
    ],
)
def test_a_base_with_a_welfare_object_can_have_other_users(function, more, shares, tmp_path):
    (tmp_path / "tasks.toml").write_text(
        f'[two]\nenv = "fair/RandomMDP-v0"\nenv_kwargs = {{ n_users = 2 }}\nwelfare = "{HERE}/{function}"\n'
        f'entitlements = [3, 1]\n[three]\nbase = "two"\nenv_kwargs = {{ n_users = 3 }}\n{more}\n'
        '[larger]\nbase = "two"\nenv_kwargs = { n_states = 5 }'
    )
    two, three, larger = select(tmp_path / "tasks.toml")
    np.testing.assert_allclose([*three.facts.entitlements, *larger.facts.entitlements], [*shares, 0.75, 0.25])
    assert type(three.welfare) is (Nash if "nash" in more else type(two.welfare))
    if "STEEP" in function:
        np.testing.assert_allclose(three.welfare.w, np.array([16, 4, 1]) / 21)


def test_naming_heuristics_makes_no_further_envs(monkeypatch):
    prepared, made = [PreparedTask(TASKS["taxi"].replace())], []
    monkeypatch.setattr("fair_envs.evaluation.heuristics.make_one", lambda *given: made.append(1) or make_one(*given))
    assert len(plan(["random", "drive-empty", "shortest-route"], prepared, [1], (0,), {}, {})) == 3
    assert len(made) == 1
