const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [budgetMenu, jumpMenu, heuristicsBox, picker, dialog] = ["budget", "jump", "heuristics", "picker", "entry"].map((id) => document.getElementById(id));
const boxes = all("input", picker);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// What the reader has chosen. It lives in the page's address, so that a reload, the back button and a link keep it.

let chartsHaveAll = false;
const isShown = (agent) => boxes[agent].checked && (heuristicsBox.checked || !data.agents[agent].heuristic);
const budgetOf = (board) => (board.budgets.includes(Number(budgetMenu.value)) ? Number(budgetMenu.value) : board.budget);
const sourceOf = (part) => {
  const { board, ranking } = part.closest("section").dataset;
  return board ? data.boards[board] : data.rankings[ranking];
};

function readAddress() {
  const query = new URLSearchParams(location.search);
  const [only, hidden] = ["agent", "hide"].map((key) => query.getAll(key));
  boxes.forEach((box, agent) => (box.checked = query.has("agent") ? only.includes(data.agents[agent].label) : !hidden.includes(data.agents[agent].label)));
  budgetMenu.value = query.get("budget") ?? "";
  budgetMenu.selectedIndex = Math.max(0, budgetMenu.selectedIndex);
  heuristicsBox.checked = query.get("heuristics") !== "no";
  chartsHaveAll = query.get("charts") === "all";
  update();
}

/** Show a choice that was made at `place`, which stays where it is on the screen. */
function choose(place) {
  const [on, off] = [true, false].map((checked) => data.agents.filter((_, agent) => boxes[agent].checked === checked).map(({ label }) => label));
  const agents = on.length <= off.length ? (on.length ? on : [""]).map((name) => ["agent", name]) : off.map((name) => ["hide", name]);
  const others = Object.entries({ budget: budgetMenu.value, heuristics: heuristicsBox.checked ? "" : "no", charts: chartsHaveAll ? "all" : "" });
  const address = new URL(location);
  address.search = new URLSearchParams([...others.filter(([, value]) => value), ...agents]);
  const anchor = place.closest("figure, section") ?? all("section").findLast((section) => section.getBoundingClientRect().top < 150);
  const top = anchor?.getBoundingClientRect().top;
  update();
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  history.pushState(null, "", address);
}

function update() {
  document.getElementById("count").textContent = `(${boxes.filter((_, agent) => isShown(agent)).length})`;
  for (const section of all("section.task")) showBudgets(section);
  for (const table of all(".table")) showRows(table);
  for (const figure of all("figure")) prepare(figure);
  drawn.clear();
  near.forEach(draw);
}

function showBudgets(section) {
  const board = sourceOf(section);
  const [shown, asked] = [budgetOf(board), Number(budgetMenu.value)];
  const missing = asked && asked !== shown ? `No learner ran ${steps(asked)} here. ` : "";
  const buttons = board.budgets.filter((other) => other !== shown).map((other) => {
    const button = Object.assign(element("button", `Show ${steps(other)}`), { type: "button" });
    button.dataset.steps = other;
    return button;
  });
  section.querySelector(".budgets").replaceChildren(shown ? `${missing}Learners are shown after ${steps(shown)}. ` : "No learner has run this task.", ...buttons);
}

// Tables

function showRows(table) {
  const source = sourceOf(table);
  for (const row of all("[data-agent]", table)) {
    const budget = Number(row.dataset.budget);
    row.hidden = !isShown(row.dataset.agent) || (budget > 0 && budget !== budgetOf(source));
  }
  const hasRows = Boolean(table.querySelector("tbody tr:not([hidden])"));
  table.querySelector(".empty").hidden = hasRows || !table.querySelector("tbody tr");
  for (const part of all(".scroll, .download", table)) part.hidden = !hasRows;
}

function sortRows(table, head) {
  const rows = all("tbody tr", table);
  const cell = (row) => row.cells[head.cellIndex];
  const isText = !rows.some((row) => "value" in cell(row).dataset);
  const first = isText || head.textContent === "Rank" ? "ascending" : "descending";
  const order = head.ariaSort ? { ascending: "descending", descending: "ascending" }[head.ariaSort] : first;
  for (const other of all("thead th", table)) other.ariaSort = other === head ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const value = (row) => parseFloat(cell(row).dataset.value?.replace("inf", "Infinity"));
  const compare = isText
    ? (a, b) => !cell(a).textContent - !cell(b).textContent || sign * cell(a).textContent.localeCompare(cell(b).textContent, undefined, { numeric: true })
    : (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  table.querySelector("tbody").append(...rows.sort(compare));
}

const fileName = (title) => title.replace(/(\d),(\d)/g, "$1$2").replace(/[^\p{L}\p{N}]+/gu, "-");

function downloadTable(table) {
  // A leading apostrophe stops a spreadsheet from reading a name as a formula.
  const quoted = (text) => `"${text.trim().replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = all("tbody tr:not([hidden]), tfoot tr", table);
  const heads = all("thead th", table).map(({ textContent, dataset: { unit } }) => (unit ? `${textContent}, ${unit}` : textContent));
  const ranged = heads.map((_, column) => rows.some((row) => "low" in row.cells[column].dataset));
  const notes = all(".notes li:not([hidden])", table);
  const note = (row) => quoted(notes.find((one) => one.dataset.agent === row.dataset.agent)?.lastChild.textContent.slice(2) ?? "");
  const hasNotes = rows.some((row) => row.matches(".noted"));
  const lines = [
    [...heads.flatMap((name, column) => (ranged[column] ? [name, `${name} low`, `${name} high`] : [name])), ...(hasNotes ? ["Note"] : [])].map(quoted),
    ...rows.map((row) => [
      ...[...row.cells].flatMap(({ dataset, textContent }, column) => [
        dataset.value ?? (textContent ? quoted(textContent) : ""),
        ...(ranged[column] ? [dataset.low ?? "", dataset.high ?? ""] : []),
      ]),
      ...(hasNotes ? [note(row)] : []),
    ]),
  ];
  const href = URL.createObjectURL(new Blob([lines.map((line) => line.join(",") + "\r\n").join("")], { type: "text/csv" }));
  Object.assign(element("a"), { href, download: `${fileName(table.dataset.title)}.csv` }).click();
}

/** An agent's paper, and the command and settings behind one row of a table. */
function showEntry(row) {
  const [agent, source] = [Number(row.dataset.agent), sourceOf(row)];
  const budget = Number(row.dataset.budget ?? source.budget);
  const runs = (source.boards?.map((index) => data.boards[index]) ?? [source]).map((board) => [board, board.rows.find((one) => one.agent === agent && one.budget === budget)]);
  const parts = runs.map(([board, run], index) => {
    const command = run.command ? element("pre", run.command) : element("p", "No command is known, as when the agent or the task was a Python object.");
    const settings = element("pre", data.settings[run.settings] || "None");
    const summary = element("summary", budget ? `${board.title}, ${steps(budget)}` : board.title);
    return Object.assign(element("details", summary, element("h3", "Command"), command, element("h3", "Settings"), settings), { open: index === 0 });
  });
  const term = document.getElementById(`agent-${agent}`);
  dialog.querySelector("h2").replaceChildren(...term.cloneNode(true).childNodes);
  dialog.querySelector("div").replaceChildren(...term.nextElementSibling.cloneNode(true).childNodes, ...parts);
  dialog.showModal();
}

// Charts

const isTouch = matchMedia("(pointer: coarse)").matches;
const [plots, drawn, near] = [new Map(), new Set(), new Set()];

/** Lines and users' marks crowd each other, so those charts start with the reader's own agents and the best others. */
function fewOf(rows) {
  const best = (count, isOne) => rows.filter(({ agent }) => isOne(data.agents[agent])).slice(0, count);
  const kept = [...best(8, (one) => one.yours && !one.heuristic), ...best(5, (one) => !one.heuristic), ...best(2, (one) => one.heuristic)];
  return rows.length <= 8 ? rows : rows.filter((row) => kept.includes(row));
}

/** Everything but the drawing, so that the page has its final height before any chart is in view. */
function prepare(figure) {
  const [source, { chart: kind, part }] = [sourceOf(figure), figure.dataset];
  const figures = (row) => ({ ranking: row.headline, users: row.users, curves: row.curve, scatter: row.points?.[part] })[kind];
  const offered = source.rows.filter((row) => figures(row) && isShown(row.agent) && (!row.budget || row.budget === budgetOf(source)));
  const few = kind === "users" || kind === "curves" ? fewOf(offered) : offered;
  const rows = chartsHaveAll ? offered : few;
  figure.hidden = !rows.length;
  if (figure.hidden) return;
  const plot = plotOf(kind, source, rows, part);
  plots.set(figure, plot);
  figure.querySelector(".chart").style.height = `${plot.layout.height}px`;
  const key = rows.map(({ agent }) => element("span", boxes[agent].nextElementSibling.cloneNode(true), data.agents[agent].label));
  figure.querySelector(".key").replaceChildren(...(kind === "ranking" ? [] : key), plot.grey ? element("span", `In grey: ${plot.grey.toLowerCase()}`) : "");
  const textContent = chartsHaveAll ? "Chart only the best" : `Chart all ${offered.length}`;
  Object.assign(figure.querySelector(".more"), { hidden: few.length === offered.length, textContent });
}

function draw(figure) {
  if (drawn.has(figure) || figure.hidden) return;
  drawn.add(figure);
  const { data: traces, layout } = structuredClone(plots.get(figure));
  // Dragging would stop a phone from scrolling.
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]] };
  Plotly.react(figure.querySelector(".chart"), traces, { ...layout, dragmode: isTouch ? false : "zoom" }, config);
}

/** A file stands alone, so it gets the title and the key that the page has around the chart. */
function downloadChart(figure) {
  const [source, { data: traces, layout }] = [sourceOf(figure), structuredClone(plots.get(figure))];
  const name = source.budgets && source.budget ? `${source.title}, ${steps(budgetOf(source))}` : source.title;
  const title = { text: `${wrapped(name, 70)}<br>${plain(figure.querySelector("h3").textContent)}`, font: { size: 14 } };
  const whole = { ...layout, title, showlegend: true, legend: { itemsizing: "constant" }, margin: { l: 16, r: 16, t: 90, b: 16 } };
  const height = Math.max(layout.height + 120, 140 + 20 * traces.filter((one) => one.showlegend !== false).length);
  Plotly.downloadImage({ data: traces, layout: whole }, { format: "svg", width: 800, height, filename: fileName(`${name} ${figure.querySelector("h3").textContent}`) });
}

// Charts are drawn as they come into view, so that a long page opens at once.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) isIntersecting ? near.add(target) : near.delete(target);
  near.forEach(draw);
}, { rootMargin: "200px" });

// Controls

const CLICKS = {
  "thead th": (head) => sortRows(head.closest(".table"), head),
  "tbody a": (link) => showEntry(link.closest("tr")),
  ".download": (button) => downloadTable(button.closest(".table")),
  ".save": (button) => downloadChart(button.closest("figure")),
  ".more": (button) => {
    chartsHaveAll = !chartsHaveAll;
    choose(button);
  },
  "[data-steps]": (button) => {
    budgetMenu.value = button.dataset.steps;
    choose(button);
  },
  "[data-pick]": (button) => {
    const pick = button.dataset.pick;
    boxes.forEach((box, agent) => (box.checked = { all: true, none: false, yours: data.agents[agent].yours }[pick] ?? agent === Number(pick)));
    if (data.agents[pick]?.heuristic || !picker.contains(button)) heuristicsBox.checked = true;
    choose(button);
  },
};

document.addEventListener("click", (event) => {
  if (!picker.contains(event.target)) picker.open = false;
  if (event.target === dialog) dialog.close();
  const [selector, act] = Object.entries(CLICKS).find(([selector]) => event.target.closest(selector)) ?? [];
  if (!act) return;
  event.preventDefault();
  act(event.target.closest(selector));
});
for (const control of [budgetMenu, heuristicsBox, ...boxes]) control.addEventListener("change", () => choose(control));
jumpMenu.addEventListener("change", () => {
  location.hash = jumpMenu.value;
  document.getElementById(jumpMenu.value)?.scrollIntoView();
  jumpMenu.value = "";
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && (picker.open = false));
addEventListener("popstate", readAddress);
addEventListener("beforeprint", () => all("figure").forEach(draw));
document.body.classList.remove("still");
all("figure").forEach((figure) => watcher.observe(figure));
readAddress();
