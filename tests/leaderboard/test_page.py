"""The report's page, in Chromium. Positions are read off the screen, against the axes' own labels."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from stored_results import CONFLICT, NASTY, store

from fair_envs import leaderboard

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
ROADS = replace(
    CONFLICT,
    name="roads",
    description="Three roads wait.",
    welfare={"kind": "Utilitarian", "p": [0.5, 0.25, 0.25]},
    anchors={"floor": {"welfare": -20}, "best": {"welfare": 0}},
)
MEANS = {"jams": [-38, -138, -80], "flows": [-2, -4, 6], "stalls": [-30, -30, -30]}
WELFARE = {"jams": -73.5, "flows": -0.5, "stalls": -30}
HALF = 4.3027 / 3**0.5
"""Of the interval of three seeds that lie 1 apart."""

READ = """(chart, [axis, selector]) => {
  const sides = axis == "x" ? ["left", "right"] : ["bottom", "top"];
  const edges = (node) => sides.map((side) => node.getBoundingClientRect()[side]);
  const origin = (node) => node.getScreenCTM()[axis == "x" ? "e" : "f"];
  const number = ({ textContent: text }) => parseFloat(text.replace("−", "-")) * (text.endsWith("k") ? 1000 : 1);
  const ticks = [...chart.querySelectorAll(`.${axis}tick text`)];
  const marks = [...chart.querySelectorAll(selector)];
  const place = (node) => (node.matches(".point") ? [origin(node)] : edges(node));
  return [ticks.map(origin), ticks.map(number), marks.map(place)];
}"""


def drawn(figure, axis, selector):
    """The values at which marks stand, or at which they begin and end."""
    figure.scroll_into_view_if_needed()
    figure.locator(selector).first.wait_for(state="attached")
    pixels, values, marks = figure.evaluate(READ, [axis, selector])
    return np.polyval(np.polyfit(pixels, values, 1), np.array(marks)).squeeze()


@pytest.fixture(scope="module")
def visit():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        trouble = []

        def visit(path, width=1280, **options):
            page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
            page.on("pageerror", lambda error: trouble.append(error))
            page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
            page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
            page.goto(path.as_uri())
            return page

        yield visit
        assert not trouble


@pytest.fixture(scope="module")
def roads(visit, tmp_path_factory):
    """One page for each width. Loading is slow, so tests share them and put the controls back."""
    folder = tmp_path_factory.mktemp("roads")
    for agent, means in MEANS.items():
        store(folder, agent, [np.add(means, shift) for shift in (-1, 0, 1)], ROADS, users="abc")
    store(folder, "jams", [[-1, -1, -1], None], ROADS, budget=600_000, users="abc")
    leaderboard.report(folder, folder / "page.html", reference=False)
    return {width: visit(folder / "page.html", width, has_touch=width < 600) for width in (1280, 390)}


@pytest.mark.parametrize("width", [1280, 390])
def test_marks_stand_at_their_values(roads, width):
    page = roads[width]
    ranking, users, curves = (page.locator(f"[data-chart={kind}]").first for kind in ("ranking", "users", "curves"))
    np.testing.assert_allclose(drawn(ranking, "x", ".point"), [0.975, 0, 0], atol=0.01)
    np.testing.assert_allclose(drawn(ranking, "x", ".xerror")[0], [0.975 - HALF / 20, 0.975 + HALF / 20], atol=0.01)
    assert ranking.locator(".ytick").all_text_contents() == ["flows", "stalls", "jams"]
    means = np.ravel([MEANS[agent] for agent in sorted(MEANS)])
    np.testing.assert_allclose(drawn(users, "y", ".point"), means, atol=0.7)
    np.testing.assert_allclose(drawn(users, "y", ".yerror"), means[:, None] + [-HALF, HALF], atol=1.2)
    assert users.locator(".xtick").all_text_contents() == ["a (50%)", "b (25%)", "c (25%)"]
    welfare = np.array([WELFARE[agent] for agent in sorted(MEANS)])
    np.testing.assert_allclose(drawn(curves, "y", ".point"), np.outer(welfare, [0.5, 1]).ravel(), atol=0.4)
    np.testing.assert_allclose(drawn(curves, "x", ".point"), [30_000, 60_000] * 3, atol=300)
    np.testing.assert_allclose(drawn(curves, "y", ".js-fill")[1], [-73.5 - HALF, (HALF - 73.5) / 2], atol=0.5)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for cell in (".ranking tbody td >> nth=1", ".task tbody td >> nth=1"):
        box = page.locator(cell).bounding_box()
        assert box["x"] + box["width"] <= width


def test_the_reader_picks_agents_and_budgets_and_colours_stay(roads):
    page = roads[1280]
    ranking, curves = page.locator("[data-chart=ranking]").first, page.locator("[data-chart=curves]")

    def colours(figure):
        drawn(figure, "x", ".point")
        return figure.locator(".point").evaluate_all("points => [...new Set(points.map((point) => point.style.fill))]")

    flows, stalls, jams = colours(ranking)
    assert colours(curves) == [flows, jams, stalls]
    page.click("#picker summary")
    page.get_by_label("flows", exact=True).uncheck()
    assert colours(curves) == [jams, stalls] and "Showing 2 of 3 agents" in curves.inner_text()
    page.get_by_role("button", name="None").click()
    assert not curves.locator(".point").count()
    page.get_by_role("button", name="All", exact=True).click()
    page.select_option("#budget", "600000")
    assert colours(curves) == [jams]
    assert page.locator(".task > .table tbody .agent:visible").all_text_contents() == ["jams"]
    assert "1 of 2 seeds failed: it broke" in page.inner_text(".task")
    assert "Three roads wait. Favoured: a 50%, against b, c 25% each." in page.inner_text(".task")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="60,000 steps, roads").click()
    assert page.locator(".ranking h2:visible").all_text_contents() == ["60,000 steps, roads"]


def test_tables_sort_filter_and_download_by_keyboard(roads):
    page = roads[1280]
    page.locator(".users summary").press("Enter")
    table = page.locator(".users .table")
    names = table.locator("tbody .agent:visible")
    for order in (["flows", "stalls", "jams"], ["jams", "stalls", "flows"]):
        table.get_by_role("button", name="b (25%)").press("Enter")
        assert names.all_text_contents() == order
    table.get_by_role("searchbox").fill("JAM, flo")
    assert table.locator("tbody tr:visible td").all_text_contents()[:3] == ["-38.00", "-138.00", "-80.00"]
    assert [(row["Agent"], float(row["c (25%)"])) for row in download(page, table)] == [("jams", -80), ("flows", 6)]
    best = download(page, page.locator(".ranking .table").first)[0]
    assert float(best["Mean score low"]) == pytest.approx(0.975 - HALF / 20, abs=1e-4)


def download(page, table):
    with page.expect_download() as started:
        table.get_by_role("button", name="Download CSV").press("Enter")
    with open(started.value.path(), newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_tap_shows_a_users_figure(roads):
    page = roads[390]
    users = page.locator("[data-chart=users]")
    drawn(users, "y", ".point")
    box = users.locator(".point").nth(4).bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert users.locator(".hovertext").text_content() == "jamsb (25%): -138 [-140.5, -135.5]"


def test_names_stay_text_beside_the_reference_results(visit, tmp_path):
    for name in NASTY:
        store(
            tmp_path, name, [[0.3, 0.4], [0.4, 0.4]], replace(CONFLICT, name=NASTY[1]), users=[NASTY[1], "<b>%{x}</b>"]
        )
    leaderboard.report(tmp_path, tmp_path / "page.html", tasks=[NASTY[1], "taxi"], steps=60_000)
    # Without the page's own policy, so that only the escaping keeps the names inert.
    page = visit(tmp_path / "page.html", 390, bypass_csp=True)
    users = page.locator("[data-chart=users]").first
    drawn(users, "y", ".point")
    assert users.locator(".xtick").all_text_contents() == ["</script><sc…rc=x> (50%)", "<b>%{x}</b> (50%)"]
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == (
        "fair-envs leaderboard",
        0,
        3,
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    names = {row["Agent"] for row in download(page, page.locator(".task .table").first)}
    assert names == {f"{name} (yours)" for name in ["'" + NASTY[0], *NASTY[1:]]}
    assert "The mean of the agent's scores" in page.inner_text("#glossary")
    assert "PPO on the total reward" in page.inner_text("#glossary")
