"""The manual's study, from a wheel outside the checkout. Only its budgets are cut down."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
CUTS = {"trials=16": "trials=2", "60_000": "400", "episodes=50": "episodes=4", "out=": "workers=1, out="}


def test_the_study_runs_from_a_wheel(tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/study.md").read_text(), re.DOTALL)
    assert len(program.splitlines()) < 40
    for whole, cut in CUTS.items():
        program = program.replace(whole, cut)
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    for kernel in ROOT.glob("[fb]*/**/__pycache__/*.kernel"):  # Compiling would take most of the time.
        (copy := tmp_path / "site" / kernel.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(kernel.read_bytes())
    (tmp_path / "study.py").write_text(f"{program}\nprint(leaderboard.__file__)")
    path = str(tmp_path / "site")
    done = subprocess.run(
        [sys.executable, "study.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and path in done.stdout, done.stderr
    table = (tmp_path / "table.tex").read_text()
    assert "Agent & species-conflict & species-conflict (500 steps) & rooms & Headline" in table
    assert "dagger" not in table
    assert sorted(re.findall(r"^(\S+) & \$", table, re.MULTILINE)) == ["MyPPO", "ppo$^*$"]
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert '"beta"' in (tmp_path / "tuning/best.json").read_text()
