"""Running a page's code, in order and in an empty folder.

A block that starts with a comment such as `# mine.py` is saved as that file. The other Python blocks and the
`fair-envs` commands run as one script. Tutorials run as written, and the site shows what each of their blocks printed
and which pictures it saved. The other pages run with fewer steps and seeds.
"""

import hashlib
import json
import multiprocessing
import os
import re
import runpy
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock

from building.pages import BLOCK, DOCS, PAGES, ROOT

TUTORIALS = [page for page in PAGES if page == DOCS / "start.md" or page.parent.name == "tutorials"]
OUTPUTS = ROOT / "build" / "tutorials"
_CUTS = {
    r"learn\([\d_]+": "learn(600",
    r"steps=[\d_]+": "steps=600",
    r"--steps \w+": "--steps 600",
    r"(seeds[= ])10\b": r"\g<1>2",
    r"generations=\d+": "generations=1",
}
_END = "end of block:"
_REPORT = f"print({_END!r}, *sorted(_Path().glob('*.png')), *sorted(_Path().glob('*.gif')), flush=True)"

# Each page gets a fork of one process that has already made the slow imports.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["baselines", "fair_envs.leaderboard", "fair_envs.cli", "matplotlib.pyplot"])

Output = tuple[str, list[str]]
"""What a block printed, and the names of the pictures that it saved."""


def run(page: Path, folder: Path) -> list[Output]:
    script = ["from pathlib import Path as _Path"]
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        for pattern, cut in () if page in TUTORIALS else _CUTS.items():
            code = re.sub(pattern, cut, code)
        if file := re.match(r"# (\w+\.(?:py|toml))\n", code):
            (folder / file[1]).write_text(code, "utf-8")
        elif language == "bash":
            script += map(_as_python, code.replace("\\\n", " ").splitlines())
        else:
            script.append(code)
        script.append(_REPORT)
    (folder / "page.py").write_text("\n".join(script), "utf-8")
    process = _processes.Process(target=_play, args=(folder,))
    process.start()
    process.join()
    printed = (folder / "stdout").read_text("utf-8")
    if process.exitcode:
        raise RuntimeError(f"the code of {page} failed:\n{printed}\n{(folder / 'stderr').read_text('utf-8')}")
    outputs, seen = [], set()
    for text, pictures in re.findall(rf"(.*?){_END}(.*?)\n", printed, re.DOTALL):
        outputs.append((text, [name for name in pictures.split() if name not in seen]))
        seen.update(pictures.split())
    return outputs


def run_tutorial(page: Path) -> list[Output]:
    """The site and the tests share one run, which is repeated when the page's code or the library changes."""
    folder, record = OUTPUTS / page.stem, OUTPUTS / f"{page.stem}.json"
    key = hashlib.sha256(repr((BLOCK.findall(page.read_text("utf-8")), _library())).encode()).hexdigest()
    OUTPUTS.mkdir(parents=True, exist_ok=True)
    with FileLock(record.with_suffix(".lock")):
        if not record.exists() or json.loads(record.read_text())["key"] != key:
            record.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            record.write_text(json.dumps({"key": key, "outputs": run(page, folder)}))
        return json.loads(record.read_text())["outputs"]


@cache
def _library() -> list[tuple[str, float]]:
    files = [ROOT / "pyproject.toml", Path(__file__), *ROOT.glob("fair_envs/**/*.*"), *ROOT.glob("baselines/**/*.*")]
    return sorted((str(file), file.stat().st_mtime) for file in files if "__pycache__" not in file.parts)


def _as_python(line: str) -> str:
    """`make` and `pip` are what set this run up, so only their targets and extras are checked."""
    program, *arguments = shlex.split(line, comments=True) or [""]
    if arguments[:1] == ["paper"]:  # It is slow, and the command line's tests run it. So it is only parsed.
        return f"from fair_envs.cli import main as _main; _main.commands['paper'].make_context('', {arguments[1:]})"
    if program == "fair-envs":
        return f"from fair_envs.cli import main as _main; _main({arguments}, standalone_mode=False)"
    if program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text(), line
    elif program == "pip":
        extras = re.findall(r"[\w-]+", line[line.index("[") : line.index("]")])
        assert all(f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text() for extra in extras), line
    else:
        assert not program, f"a bash block may hold only fair-envs, make and pip commands: {line}"
    return ""


def _play(folder: Path) -> None:
    os.chdir(folder)
    os.environ["MPLBACKEND"] = "agg"
    sys.path.insert(0, str(folder))
    with open("stdout", "w") as out, open("stderr", "w") as errors:
        os.dup2(out.fileno(), 1)
        os.dup2(errors.fileno(), 2)
    runpy.run_path(str(folder / "page.py"), run_name="__main__")
