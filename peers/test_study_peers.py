"""The report's table under pdflatex, and a job's PettingZoo env under SuperSuit."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from stored_results import CONFLICT, NASTY, store

from fair_envs import leaderboard
from fair_envs.support.text import latex_safe

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiled(folder, body, packages=""):
    (folder / "paper.tex").write_text(rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@needs_latex
@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs,graphicx}"])
def test_a_table_compiles_whatever_the_names(packages, tmp_path):
    for name in [*NASTY, '[1]*--"中文"ą']:
        store(tmp_path, name, [[0.3, 0.4], [0.4, 0.4]], replace(CONFLICT, name=NASTY[2]))
        store(tmp_path, name, [[0, 0.4], None if "=" in name else [0.4, 0.4]])
    leaderboard.report(tmp_path, tmp_path / "table.tex", reference=False, welfare="alpha:2")
    compiled(tmp_path, r"\input{table}\input{table}", packages)


@needs_latex
def test_the_whole_leaderboard_and_a_figure_fit_the_line(tmp_path):
    leaderboard.report(out=tmp_path / "table.tex")
    leaderboard.report(out=tmp_path / "curves.pdf", tasks="taxi", steps=60_000)
    body = r"\input{table}\noindent\includegraphics{curves.pdf}"
    assert "Overfull" not in compiled(tmp_path, body, r"\usepackage{graphicx}")


@needs_latex
def test_every_character_compiles(tmp_path):
    compiled(tmp_path, "\n\n".join(latex_safe(chr(code)) for code in [*range(0x500), *range(0x1E00, 0x2200)]))


def test_supersuit_copies_spend_the_jobs_budget():
    supersuit = pytest.importorskip("supersuit")
    job = leaderboard.Job(leaderboard.TASKS["matthew"], [0], 100, {})
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(job.parallel_env(restarts=True)), 3)
    observations, _ = envs.reset()
    assert not np.array_equal(observations[:10], observations[10:20])
    for _ in range(5):
        envs.step(np.zeros(30, int))
    assert job.progress(0)[0] == 15
