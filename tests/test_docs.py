"""The manual's code runs, its links lead somewhere, and it explains its terms."""

import re

import pytest

from building import examples
from building.pages import BLOCK, GLOSSARY, PAGES, ROOT, anchor, unexplained_terms, with_generated, with_terms_linked
from fair_envs import leaderboard


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: str(page.relative_to(ROOT)))


def text_of(page):
    return page.read_text("utf-8")


@each(page for page in PAGES if BLOCK.search(text_of(page)))
def test_the_code_runs(page, tmp_path):
    blocks = BLOCK.findall(text_of(page))
    assert all(len(code.splitlines()) < 60 for _, code in blocks)
    assert len(examples.run_tutorial(page) if page in examples.TUTORIALS else examples.run(page, tmp_path)) == len(
        blocks
    )


def test_a_page_that_fails_is_noticed(tmp_path):
    (page := tmp_path / "page.md").write_text("```python\nprint(1)\n```\n\n```python\nassert 1 == 2, 'wrong'\n```\n")
    with pytest.raises(RuntimeError, match="AssertionError: wrong"):
        examples.run(page, tmp_path)


@each(PAGES)
def test_links_lead_somewhere(page):
    assert set(re.findall(r"^```(\w+)", text_of(page), re.MULTILINE)) <= {"python", "bash", "toml", "text"}
    for path, heading in re.findall(r"\]\((?!http)([^)# ]*)#?([\w-]*)", BLOCK.sub("", text_of(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading and heading not in headings(text_of(target)):
            assert heading in headings(with_generated(text_of(target))), f"{path}#{heading}"


def headings(text):
    return [anchor(heading) for heading in re.findall(r"^#+ (.+)", text, re.MULTILINE)]


@each(page for page in PAGES if page != GLOSSARY and page.name != "CHANGELOG.md")
def test_a_term_is_linked_or_defined_where_it_is_first_used(page):
    text = text_of(page)
    lines = {term: text.count("\n", 0, start) + 1 for term, (start, _) in unexplained_terms(text).items()}
    assert not lines, "link each term to the glossary on this line, or define it there in bold"


def test_only_a_terms_first_use_in_prose_counts():
    text = "# Twins\n\n`twin` and $twin$: a **blind** [track](a.md#aid) has ex-post Twins. A blind twin, a track."
    assert with_terms_linked(text, "g.md") == text.replace(
        "ex-post Twins", "[ex-post](g.md#ex-post) [Twins](g.md#twin)"
    )


def test_the_readmes_headlines_are_the_stored_results():
    rows = []
    for ranking in leaderboard.report().rankings:
        cells = [ranking.boards[0].track, f"{ranking.budget:,}", str(len(ranking.ranked))]
        for one in ranking.ranked[:2]:
            cells += [f"`{one.agent}`", f"{one.headline.value:.3f} [{one.headline.low:.3f}, {one.headline.high:.3f}]"]
        rows.append(f"| {' | '.join(cells)} |")
    table = text_of(ROOT / "README.md").split("## Results")[1].split("\n## ")[0]
    shown = re.findall(r"^\|.*", table, re.MULTILINE)[2:]
    assert set(shown) <= set(rows), "\n".join(rows)
    assert {row.split()[1] for row in shown} == {row.split()[1] for row in rows}, "a track is missing"
