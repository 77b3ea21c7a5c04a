"use strict";
// Plotly's traces and layouts. This file runs first, as one script with page.js.
const data = JSON.parse(document.getElementById("data").textContent);
const GREY = "#b8c0c9";

// Plotly reads tags in its labels, and fills in %{...}.
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
const wrapped = (text, width) => text.match(new RegExp(`.{1,${width}}(?:\\s|$)|.{1,${width}}`, "gsu"))?.map(plain).join("<br>") ?? "";
// A long title breaks before its unit.
const titled = (text, width) => (text.length > width ? text.split(/ (?=\()/) : [text]).map((part) => wrapped(part, width)).join("<br>");
const axis = (title, more, width = 42) => ({ title: { text: titled(title, width), standoff: 8 }, automargin: true, gridcolor: "#eceff2", zerolinecolor: GREY, ...more });
const rounded = (value) => String(Number(value.toPrecision(4)));
const steps = (count) => `${count.toLocaleString("en")} steps`;

function trace(agent, size, more) {
  const { label, colour, shape, heuristic, dash } = data.agents[agent];
  const marker = { color: colour, symbol: heuristic ? `${shape}-open` : shape, size, opacity: 1, line: { width: heuristic ? 1.5 : 0 } };
  const line = { color: colour, width: 1.8, dash: ["solid", "dash", "dot"][dash], simplify: false };
  return { name: plain(label), mode: "markers", marker, line, ...more };
}

function figureText(where, value, low, high) {
  const interval = low === null ? "" : ` [${rounded(low)}, ${rounded(high)}]`;
  return value === null ? "" : `<br>${plain(where)}: ${rounded(value)}${interval}`;
}

const describe = (agent, ...figure) => plain(data.agents[agent].label) + figureText(...figure);

function bars(agent, values, highs) {
  const array = values.map((value, index) => (highs[index] === null ? null : highs[index] - value));
  return { type: "data", array, color: data.agents[agent].colour, thickness: 1.2, width: 0 };
}

/** A line through many points, of which a few have the agent's mark. */
function line(agent, x, [values, lows, highs], where) {
  const every = Math.max(6, Math.round(x.length / 6));
  const sizes = x.map((_, point) => (x.length < 6 || point % every === Math.floor(((agent % 6) * every) / 6) ? 7 : 0));
  const hovertext = x.map((place, point) => describe(agent, where(place), values[point], lows[point], highs[point]));
  return trace(agent, sizes, { x, y: values, mode: "lines+markers", hovertext });
}

/** Names down the side, each whole, and the height that they need. */
function namedRows(names, least) {
  const ticktext = names.map((name) => wrapped(name, 24));
  const lines = Math.max(...ticktext.map((text) => text.split("<br>").length));
  const yaxis = axis("", { tickvals: names.map((_, place) => place), ticktext, range: [names.length - 0.5, -0.5], zeroline: false, fixedrange: true, ticklabelstandoff: 4 });
  return { yaxis, height: 100 + names.length * Math.max(least, 16 * lines + 4) };
}

const CHARTS = {
  ranking(ranking, rows) {
    const traces = rows.map(({ agent, headline: [value, low, high] }, place) =>
      trace(agent, 9, { x: [value], y: [place], showlegend: false, error_x: bars(agent, [value], [high]), hovertext: [describe(agent, "headline", value, low, high)] }),
    );
    const grey = ranking.specialists === null ? "" : "Specialists, trained on each test";
    const x = [ranking.specialists, ranking.specialists];
    const specialists = { name: grey, x, y: [-0.5, rows.length - 0.5], mode: "lines", line: { color: GREY, width: 2.5 }, hovertext: grey };
    const xaxis = axis("Headline", { autorangeoptions: { include: [0, 1] } });
    const top = { type: "line", x0: 1, x1: 1, yref: "paper", y0: 0, y1: 1, layer: "below", line: { color: GREY, width: 1, dash: "dot" } };
    const layout = { xaxis, shapes: [top], ...namedRows(rows.map((row) => data.agents[row.agent].label + row.seeds), 28) };
    return { traces: grey ? [specialists, ...traces] : traces, layout, grey };
  },

  users(board, rows) {
    if (!board.users) {
      const traces = rows.map(({ agent, users }) => line(agent, users[0].map((_, place) => place + 1), users, (place) => `place ${place}`));
      return { traces, layout: { xaxis: axis("Users, from the worst off to the best off"), yaxis: axis(board.unit) } };
    }
    const places = board.users.map((_, place) => place);
    const traces = rows.map(({ agent, users: [values, lows, highs] }, index) =>
      trace(agent, places.length > 8 ? 7 : 9, {
        x: values,
        y: places.map((place) => place + 0.7 * ((index + 0.5) / rows.length - 0.5)),
        error_x: bars(agent, values, highs),
        hovertext: places.map((user) => describe(agent, board.users[user], values[user], lows[user], highs[user])),
      }),
    );
    const stripe = (place) => ({ type: "rect", y0: place - 0.5, y1: place + 0.5, xref: "paper", x0: 0, x1: 1, fillcolor: "#1f29330a", line: { width: 0 }, layer: "below" });
    const { yaxis, height } = namedRows(board.users, Math.max(24, 230 / places.length));
    const shapes = places.filter((place) => place % 2).map(stripe);
    return { traces, layout: { xaxis: axis(board.unit, {}, 22), yaxis: { ...yaxis, showgrid: false }, height, shapes } };
  },

  curves(board, rows) {
    const bands = rows.map(({ agent, curve: [x, , lows, highs] }) => {
      // One closed outline for each stretch that has an interval.
      const stretches = [[]];
      x.forEach((_, point) => (lows[point] === null ? stretches.push([]) : stretches.at(-1).push(point)));
      const outline = (upper, lower) => stretches.flatMap((points) => [...points.map((point) => upper[point]), ...points.map((point) => lower[point]).reverse(), null]);
      return { x: outline(x, x), y: outline(highs, lows), mode: "lines", line: { width: 0 }, fill: "toself", fillcolor: `${data.agents[agent].colour}26`, hoverinfo: "skip", showlegend: false };
    });
    const lines = rows.map(({ agent, curve: [x, ...estimates] }) => line(agent, x, estimates, steps));
    return { traces: [...bands, ...lines], layout: { xaxis: axis("Steps", { rangemode: "tozero" }), yaxis: axis(board.welfare) } };
  },

  scatter(board, rows, part) {
    const { axes, line: [x, y], name } = board.scatters[part];
    const traces = rows.map(({ agent, points }) => {
      const [across, up] = [0, 1].map((side) => points[part].map((estimate) => estimate[side]));
      const hovertext = [describe(agent, axes[0], ...across) + figureText(axes[1], ...up)];
      return trace(agent, 9, { x: [across[0]], y: [up[0]], error_x: bars(agent, [across[0]], [across[2]]), error_y: bars(agent, [up[0]], [up[2]]), hovertext });
    });
    const limit = { name, x, y, mode: x.length > 1 ? "lines" : "markers", line: { color: GREY, width: 2 }, marker: { color: GREY, size: 18 }, hovertext: name };
    return { traces: x.length ? [limit, ...traces] : traces, layout: { xaxis: axis(axes[0]), yaxis: axis(axes[1]) }, grey: x.length ? name : "" };
  },
};

function plotOf(kind, source, rows, part) {
  const { traces, layout, grey } = CHARTS[kind](source, rows, part);
  const shared = { height: 320, showlegend: false, hovermode: "closest", margin: { l: 8, r: 12, t: 24, b: 8 }, font: { family: "system-ui, sans-serif", size: 12, color: "#3e4c59" } };
  return { data: traces.map((one) => ({ type: "scatter", hoverinfo: "text", ...one })), layout: { ...shared, ...layout }, grey };
}
