"""Every page's code runs, in order, in a scratch folder. Only budgets and seed counts are cut down."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
CUTS = {
    r"learn\([\d_]+\)": "learn(600)",
    r"steps=[\d_]+": "steps=600",
    r"--steps \w+": "--steps 600",
    r"(seeds[= ])10\b": r"\g<1>2",
    r"generations=\d+": "generations=1",
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def as_python(line):
    """`make` and `pip` are what set this test run up, so for them only the targets are checked."""
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    elif program == "pip":
        extras = re.search(r"\[(.*)\]", line)[1].split(",")
        assert all(f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text() for extra in extras)
    else:
        assert program == "fair-envs", line
        return f"from fair_envs.cli import main as _main; _main({arguments}, standalone_mode=False)"
    return ""


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path):
    script = []
    for language, code in blocks(page):
        for pattern, cut in CUTS.items():
            code = re.sub(pattern, cut, code)
        if file := re.match(r"# (\w+\.(?:py|toml))\n", code):
            assert len(code.splitlines()) < 60
            (tmp_path / file[1]).write_text(code)
        elif language == "bash":
            script += map(as_python, code.replace("\\\n", " ").splitlines())
        else:
            assert language == "python"
            script.append(code)
    (tmp_path / "page.py").write_text("\n".join(script))
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
