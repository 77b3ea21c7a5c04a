"""The Sphinx extension that turns the repository's Markdown into the site's pages."""

import posixpath
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from building.examples import OUTPUTS, TUTORIALS, run_tutorial
from building.pages import BLOCK, DOCS, with_generated, with_terms_linked
from fair_envs import leaderboard

_ROOT_PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "CONTRIBUTING.md": "contributing.md"}


def setup(app: Any) -> None:
    app.connect("source-read", _complete)
    app.connect("builder-inited", lambda app: leaderboard.report(out=Path(app.outdir, "_static", "report.html")))


def _complete(app: Any, name: str, source: list[str]) -> None:
    page, up = DOCS / f"{name}.md", "../" * name.count("/")
    text = with_generated(source[0])
    if name != "glossary":
        text = with_terms_linked(text, f"{up}glossary.md")
    if page in TUTORIALS:
        text = _with_outputs(text, page)
    for outside, inside in _ROOT_PAGES.items():
        text = text.replace(f"]({up}../{outside}", f"]({up}{inside}")
    source[0] = text + _sidebar()[name]


def _with_outputs(text: str, page: Path) -> str:
    outputs, folder = iter(run_tutorial(page)), posixpath.relpath(OUTPUTS / page.stem, page.parent)

    def followed(block: re.Match) -> str:
        printed, pictures = next(outputs)
        shown = [f"```{{code-block}} text\n:class: printed\n\n{printed}```"] if printed.strip() else []
        shown += [f"![{name}, as the code above saved it]({folder}/{name})" for name in pictures]
        return "\n".join([block[0], *(f"{part}\n" for part in shown)])

    return BLOCK.sub(followed, text)


@cache
def _sidebar() -> dict[str, str]:
    """Each page's `toctree`, from the index. Its headings are the captions, and its nested lists the subpages."""
    trees: dict[tuple[str, str], list[str]] = defaultdict(list)
    caption = parent = ""
    for line in (DOCS / "index.md").read_text("utf-8").splitlines():
        if line.startswith("## "):
            caption = f":caption: {line[3:]}\n"
        elif item := re.match(r"( *)- \[(.+?)\]\((.+?)\.md\)", line):
            parent = parent if item[1] else item[3]
            trees[(parent, "") if item[1] else ("index", caption)].append(f"{item[2]} </{item[3]}>\n")
    sidebar: dict[str, str] = defaultdict(str)
    for (name, caption), entries in trees.items():
        sidebar[name] += f"\n```{{toctree}}\n:hidden:\n{caption}\n{''.join(entries)}```\n"
    return sidebar
