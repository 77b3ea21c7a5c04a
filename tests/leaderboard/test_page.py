"""The report's page, in Chromium. Positions are read off the screen, against the axes' own labels."""

import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from stored_results import CONFLICT, NASTY, store

from fair_envs import leaderboard

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
ROADS = replace(
    CONFLICT,
    name="roads",
    unit="",
    description="Three roads wait.",
    welfare={"kind": "Utilitarian", "p": [0.5, 0.25, 0.25]},
    anchors={"floor": {"welfare": -20}, "best": {"welfare": 0}},
)
CITY = replace(ROADS, name="a-city-with-a-long-name", unit="seconds of waiting", unit_factor=-1)
CITY = replace(CITY, welfare={"kind": "Utilitarian", "p": [1 / 21] * 21})
STREETS = [f"-2010894{number}#1-northbound-bus-lane" for number in range(21)]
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

# The mouse that other tests have left on the page soon takes a tapped label away, so it is read as it appears.
WATCH = """(figure) => {
  window.tapped = "";
  const read = () => (window.tapped ||= figure.querySelector(".hovertext")?.textContent);
  new MutationObserver(read).observe(figure, { childList: true, subtree: true });
}"""


def drawn(figure, axis, selector):
    """The values at which marks stand, or at which they begin and end."""
    figure.scroll_into_view_if_needed()
    figure.locator(selector).first.wait_for(state="attached")
    pixels, values, marks = figure.evaluate(READ, [axis, selector])
    return np.polyval(np.polyfit(pixels, values, 1), np.array(marks)).squeeze()


def visit(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page, trouble = browser.new_page(offline=True, has_touch=True), []
        page.on("pageerror", lambda error: trouble.append(error))
        # A name that escaped would break the page's own content policy, which is logged here.
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert not trouble


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roads")
    for agent, means in MEANS.items():
        config = {"agent": "ppo"} if agent == "jams" else {}
        store(folder, agent, [np.add(means, shift) for shift in (-1, 0, 1)], ROADS, users="abc", config=config)
    store(folder, "flows-again", [[-1, -1, -1], None], ROADS, users="abc")
    store(folder, "rule", [[-50, -60, -70]] * 3, ROADS, budget=0, users="abc")
    ppo = {
        "config": {"agent": "ppo", "epochs": 7},
        "settings": {"epochs": 7},
        "named_as": {"agent": "ppo", "task": "t.toml"},
    }
    store(folder, "jams", [[-1, -1, -1]] * 2, ROADS, budget=600_000, users="abc", **ppo)
    for number in range(9):
        store(folder, f"city-{number}", [-np.arange(21.0) - number], CITY, budget=2_000_000, users=STREETS)
    for name in NASTY:
        named = {"named_as": {"agent": name, "task": name}, "config": {name: name}, "paper": name}
        task = replace(CONFLICT, name=NASTY[1], unit=NASTY[4])
        store(folder, name, [[0.3, 0.4], [0.4, 0.4]], task, 3_000_000, [NASTY[1], "<b>%{x}</b>"], **named)
    leaderboard.report(folder, folder / "page.html", reference=False)
    yield from visit(folder / "page.html")


@pytest.fixture(params=[1280, 390], scope="module")
def sized(loaded, request):
    """Loading is slow, so the tests share one page."""
    loaded.set_viewport_size({"width": request.param, "height": 900})
    fits = "Math.abs(one.querySelector('.chart')._fullLayout.width - one.clientWidth) < 2"
    loaded.wait_for_function(f"() => [...drawn].every((one) => one.hidden || {fits})")
    return loaded


@pytest.fixture
def page(sized):
    yield sized
    sized.keyboard.press("Escape")
    sized.evaluate("() => { if (location.search) { history.pushState(null, '', '?'); readAddress(); } }")


def shown(part):
    return part.locator("tbody .agent:visible").all_text_contents()


def downloaded(page, button):
    with page.expect_download() as started:
        button.press("Enter")
    return Path(started.value.path()).read_text("utf-8")


def rows_of(page, table):
    return list(csv.DictReader(downloaded(page, table.get_by_role("button", name="Download CSV")).splitlines(True)))


def test_marks_stand_at_their_values(page):
    ranking, users, curves, front = (
        page.locator(f"{section} [data-chart={kind}]")
        for section, kind in [
            ("#ranking-1", "ranking"),
            *(("#task-roads", kind) for kind in ("users", "curves", "scatter")),
        ]
    )
    np.testing.assert_allclose(drawn(ranking, "x", ".point"), [0.975, 0, 0], atol=0.01)
    np.testing.assert_allclose(drawn(ranking, "x", ".xerror")[0], [0.975 - HALF / 20, 0.975 + HALF / 20], atol=0.01)
    assert ranking.locator(".ytick").all_text_contents() == ["flows", "stalls", "jams"]
    order = ["flows", "stalls", "rule", "jams", "flows-again"]
    assert users.locator(".key span").all_text_contents() == order
    means = np.array([{**MEANS, "rule": [-50, -60, -70], "flows-again": [-1] * 3}[agent] for agent in order])
    np.testing.assert_allclose(drawn(users, "x", ".point"), means.ravel(), atol=0.7)
    np.testing.assert_allclose(drawn(users, "x", ".xerror")[:6], means[:2].reshape(-1, 1) + [-HALF, HALF], atol=1.2)
    assert users.locator(".ytick").all_text_contents() == ["a (50%)", "b (25%)", "c (25%)"]
    welfare = [*(WELFARE[agent] for agent in ("flows", "stalls", "jams")), -1]
    np.testing.assert_allclose(drawn(curves, "y", ".point"), np.outer(welfare, [0.5, 1]).ravel(), atol=0.4)
    np.testing.assert_allclose(drawn(curves, "x", ".point"), [30_000, 60_000] * 4, atol=300)
    np.testing.assert_allclose(drawn(curves, "y", ".js-fill")[2], [-73.5 - HALF, (HALF - 73.5) / 2], atol=0.5)
    np.testing.assert_allclose(drawn(front, "x", ".point"), means.min(axis=1), atol=0.7)
    np.testing.assert_allclose(drawn(front, "y", ".point"), means.sum(axis=1), atol=1.5)
    fills = users.locator(".point").evaluate_all("points => points.map((point) => point.style.fill)")
    assert len(set(fills)) == 5 and fills[6] == "none"
    assert ranking.locator(".point").first.evaluate("point => point.style.fill") == fills[0]
    users.evaluate("figure => figure.scrollIntoView({ block: 'center' })")
    box = users.locator(".point").nth(10).bounding_box()
    users.evaluate(WATCH)
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.wait_for_function("() => window.tapped").json_value() == "jamsb (25%): -138 [-140.5, -135.5]"


def test_a_city_opens_with_its_learners_its_unit_and_whole_labels(page):
    width, city = page.viewport_size["width"], page.locator(f"#task-{CITY.name}")
    page.select_option("#jump", label=CITY.name)
    assert 0 < city.bounding_box()["y"] < 100 and page.locator("#jump").bounding_box()["width"] >= 360
    assert shown(city)[0] == "city-0" and "after 2,000,000 steps" in city.inner_text()
    assert city.locator(".unit").inner_text() == "seconds of waiting"
    assert city.locator("tbody td").all_text_contents()[2:4] == ["20.0", "0.0"]
    users = city.locator("[data-chart=users]")
    np.testing.assert_allclose(drawn(users, "x", ".point")[:21], range(21), atol=0.2)
    assert users.locator(".ytick").all_text_contents() == [f"{street} (4.76%)" for street in STREETS]
    assert users.locator(".xtitle").text_content() == "Seconds of waiting" and "lower is better" in users.inner_text()
    edges = users.locator(".ytick, .xtitle").evaluate_all(
        "all => all.map((one) => one.getBoundingClientRect().toJSON())"
    )
    assert all(edge["left"] >= 0 and edge["right"] <= width for edge in edges)
    assert all(upper["bottom"] <= lower["top"] for upper, lower in zip(edges[:20], edges[1:21], strict=True))
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for cell in (".ranking tbody td >> nth=1", "#task-roads tbody tr:visible td >> nth=1"):
        box = page.locator(cell).bounding_box()
        assert box["x"] + box["width"] <= width
    users.get_by_role("button", name="Chart all 9").click()
    assert users.locator(".point").count() == 9 * 21


def test_choices_govern_tables_and_charts_and_the_address_keeps_them(page):
    roads, city = page.locator("#task-roads"), page.locator(f"#task-{CITY.name}")
    page.select_option("#jump", label="roads")
    page.get_by_label("Heuristics").uncheck()
    assert shown(roads) == ["flows", "stalls", "jams", "flows-again"]
    page.click("#picker summary")
    page.get_by_role("button", name="Only flows", exact=True).click()
    assert shown(roads) == ["flows"] == roads.locator("[data-chart=users] .key span").all_text_contents()
    assert "None of the chosen agents" in city.inner_text() and not city.locator("figure:visible").count()
    page.get_by_label("jams", exact=True).check()
    page.keyboard.press("Escape")
    roads.get_by_role("button", name="Show 600,000 steps").click()
    assert shown(roads) == ["jams"] and "No learner ran 600,000 steps here" in city.inner_text()
    assert page.url.endswith("?budget=600000&heuristics=no&agent=flows&agent=jams#task-roads")
    if page.viewport_size["width"] == 390:
        page.reload()
        assert shown(roads) == ["jams"] and page.input_value("#budget") == "600000"
    page.go_back()
    assert shown(roads) == ["flows", "jams"] and page.input_value("#budget") == ""
    city.get_by_role("button", name="Show all agents").first.click()
    assert len(shown(roads)) == 5 and "1 of 2 seeds failed: it broke" in roads.inner_text()
    assert "Three roads wait. Favoured: a 50%, against b, c 25% each." in roads.inner_text()


def test_a_name_leads_to_the_paper_command_and_settings_of_its_row(page):
    page.locator("#ranking-2").get_by_role("link", name="jams").click()
    text = page.inner_text("dialog")
    assert "fair-envs run ppo --tasks t.toml --steps 600000 --seeds 0-1 --name jams --set epochs=7" in text
    assert "epochs = 7" in text and page.locator("dialog").bounding_box()["x"] >= 0
    assert page.get_attribute("dialog a", "href") == "https://doi.org/10.3233/FAIA230606"
    page.get_by_role("button", name="Close").click()
    page.locator("#task-roads").get_by_role("link", name="stalls").first.click()
    assert "No command is known" in page.inner_text("dialog") and "none is named" in page.inner_text("dialog")


def test_downloads_hold_what_is_on_screen_and_tables_sort_by_keyboard(page):
    table, ranking = page.locator("#task-roads > .table"), page.locator("#ranking-1 .table").first
    unsorted = table.locator("tbody tr").element_handles()
    for order in (1, -1):
        table.get_by_role("button", name="b (25%)").press("Enter")
        assert shown(table)[::order] == ["flows-again", "flows", "stalls", "rule", "jams"]
    rows = rows_of(page, table)
    assert [row["Agent"] for row in rows] == shown(table) and rows[-1]["Note"] == "1 of 2 seeds failed: it broke"
    assert float(rows[0]["c (25%), mean reward a step"]) == -80
    table.get_by_role("button", name="Steps").press("Enter")
    assert shown(table)[-1] == "rule"
    page.evaluate("rows => rows[0].parentNode.append(...rows)", unsorted)
    rows = rows_of(page, ranking)
    assert [row["Agent"] for row in rows] == shown(ranking) == ["flows", "stalls", "jams"]
    assert float(rows[0]["Mean score low"]) == pytest.approx(0.975 - HALF / 20, abs=1e-4)
    picture = downloaded(page, page.locator("#task-roads [data-chart=curves] .save"))
    assert "roads, 60,000 steps" in picture and "Welfare while training" in picture
    assert re.findall(r'class="legendtext"[^>]*>([^<]+)', picture) == ["flows", "stalls", "jams", "flows-again"]


def test_names_stay_text(page):
    task = page.locator("section.task", has=page.locator("h2", has_text=NASTY[1]))
    users = task.locator("[data-chart=users]")
    drawn(users, "x", ".point")
    assert users.locator(".ytick").all_text_contents() == [f"{NASTY[1]} (50%)", "<b>%{x}</b> (50%)"]
    assert users.locator(".xtitle").text_content() == NASTY[4]
    assert {row["Agent"] for row in rows_of(page, task.locator(".table"))} == {"'" + NASTY[0], *NASTY[1:]}
    task.get_by_role("link", name=NASTY[1]).click()
    assert f"Paper: {NASTY[1]}" in page.inner_text("dialog") and page.title() == "fair-envs leaderboard"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
