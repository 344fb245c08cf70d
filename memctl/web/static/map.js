// Topics, their see-also links and the reason for each. Every topic has a cell of a grid, so no labels can overlap.
import { amend, topicLink } from "./address.js";
import { api } from "./api.js";
import { el, empty, put, svg } from "./dom.js";
import { plural, projectLabel, projectOf, shortName, topicLabel } from "./names.js";

const MOST_SHOWN = 300;
const CELL_PIXELS = 150;
const FEWEST_COLUMNS = 3;
const COLOURS = 5;
// A link bends by this share of its length, up to a limit, so that it passes beside the topics between its ends.
const [BEND, MOST_BEND_PIXELS] = [0.12, 70];

export async function map(query, live) {
  const [figure, caption, panel] = [el("figure", { class: "map" }), el("span"), el("div", { class: "card why", role: "status" })];
  let topics, shown, marks, lines, drawnFrom;
  let chosen = query.topic;

  async function read() {
    const answer = await api("GET", "/topics");
    if (drawnFrom === JSON.stringify(answer)) return;
    drawnFrom = JSON.stringify(answer);
    topics = joined(answer);
    draw();
  }

  function draw() {
    const matching = [...topics.values()].filter((topic) => matches(topic, filter.value));
    shown = around(matching);
    const links = shown.flatMap((topic) => topic.links).filter(({ topic, other }) => topic.name < other.name && shown.includes(other));
    const count = `${shown.length.toLocaleString()} of ${plural(topics.size, "topic")}, ${plural(links.length, "link")}.`;
    caption.textContent = links.length ? `${count} Choose a topic to see why it is linked.` : count;
    marks = new Map(shown.map((topic) => [topic, mark(topic, matching.includes(topic), choose)]));
    lines = new Map(links.map((link) => [link, line(link, choose)]));
    const columns = Math.max(Math.floor(figure.clientWidth / CELL_PIXELS), FEWEST_COLUMNS);
    const sections = [...Map.groupBy(shown, (topic) => projectOf(topic.name))].sort(([a], [b]) => (a < b ? -1 : 1));
    const nothing = !shown.length && empty(topics.size ? "No topic has that in its title or name." : "No topics yet.");
    put(figure, svg("svg", {}, [...lines.values()]), sections.map(([project, own], at) => section(project, own, marks, columns, at)), nothing);
    for (const [{ topic, other }, path] of lines) path.setAttribute("d", curve(figure, marks.get(topic), marks.get(other)));
    showChosen();
  }

  function choose(topic) {
    chosen = topic.name === chosen ? "" : topic.name;
    amend({ topic: chosen });
    showChosen();
  }

  function showChosen() {
    const topic = topics.get(chosen);
    for (const [each, node] of marks) node.ariaPressed = String(each === topic);
    for (const [link, path] of lines) path.classList.toggle("chosen", link.topic === topic || link.other === topic);
    panel.hidden = !topic;
    if (topic) put(panel, about(topic));
  }

  function oninput() {
    amend({ q: filter.value });
    draw();
  }

  const filter = el("input", { type: "search", value: query.q, placeholder: "Around a topic", "aria-label": "Around a topic", oninput });
  await live(read);
  // The cells and lines depend on the width, which is known only once the map is on the page.
  const view = el("section", {}, el("p", { class: "toolbar" }, caption, filter), figure, panel);
  let width;
  new ResizeObserver(() => {
    if (width !== view.clientWidth) requestAnimationFrame(draw);
    width = view.clientWidth;
  }).observe(view);
  return view;
}

// The topics by name, each with its links.
function joined({ topics, links, reasons }) {
  const byName = new Map(topics.map((topic) => [topic.name, { ...topic, title: topic.title || shortName(topic.name), links: [] }]));
  links.forEach((names, at) => {
    const [first, second] = names.map((name) => byName.get(name));
    const reason = reasons[at] || "an earlier release linked them, and recorded no reason";
    first.links.push({ topic: first, other: second, reason });
    second.links.push({ topic: second, other: first, reason });
  });
  return byName;
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_-]+/g, " ").trim();
const matches = (topic, typed) => [topic.title, topicLabel(topic.name)].some((text) => plain(text).includes(plain(typed)));

// Those that match come before any of their neighbours, and the most linked first.
function around(matching) {
  const first = matching.toSorted((a, b) => b.links.length - a.links.length);
  return [...new Set([...first, ...first.flatMap((topic) => topic.links.map((link) => link.other))])].slice(0, MOST_SHOWN);
}

function mark(topic, isMatch, choose) {
  const dot = el("i");
  dot.style.setProperty("--size", `${10 + Math.min(Math.sqrt(topic.entries) * 3, 18)}px`);
  const attributes = { type: "button", class: !isMatch && "beside", title: topicLabel(topic.name), onclick: () => choose(topic) };
  return el("button", attributes, dot, el("span", {}, topic.title));
}

function section(project, topics, marks, columns, number) {
  const grid = el("div", { class: `colour-${number % COLOURS}` });
  grid.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
  for (const [topic, cell] of [...cellsFor(topics, columns)].sort((a, b) => a[1] - b[1])) {
    marks.get(topic).style.gridArea = `${Math.floor(cell / columns) + 1} / ${(cell % columns) + 1}`;
    grid.append(marks.get(topic));
  }
  return [el("h2", {}, projectLabel(project)), grid];
}

// Numbers the cells row by row. A topic takes the free cell nearest to one that links to it, or else the first.
function cellsFor(topics, columns) {
  const cells = new Map();
  const free = new Set(topics.keys());
  const distance = (a, b) => Math.hypot((a % columns) - (b % columns), Math.floor(a / columns) - Math.floor(b / columns));

  function place(topic, cell) {
    cells.set(topic, cell);
    free.delete(cell);
  }

  for (const start of topics) {
    if (cells.has(start)) continue;
    place(start, Math.min(...free));
    const reached = [start];
    for (const topic of reached) {
      for (const { other } of topic.links) {
        if (cells.has(other) || !topics.includes(other)) continue;
        const from = cells.get(topic);
        place(other, [...free].reduce((best, cell) => (distance(cell, from) < distance(best, from) ? cell : best)));
        reached.push(other);
      }
    }
  }
  return cells;
}

function curve(figure, ...ends) {
  const frame = figure.getBoundingClientRect();
  const [[x1, y1], [x2, y2]] = ends.map((end) => {
    const dot = end.firstChild.getBoundingClientRect();
    return [dot.x + dot.width / 2 - frame.x, dot.y + dot.height / 2 - frame.y];
  });
  const bend = Math.min(BEND, MOST_BEND_PIXELS / Math.hypot(x2 - x1, y2 - y1));
  return `M${x1} ${y1}Q${(x1 + x2) / 2 + (y2 - y1) * bend} ${(y1 + y2) / 2 - (x2 - x1) * bend} ${x2} ${y2}`;
}

const isFar = ({ topic, other }) => projectOf(topic.name) !== projectOf(other.name);

function line(link, choose) {
  const why = svg("title", {}, `${link.topic.title} and ${link.other.title}: ${link.reason}`);
  return svg("path", { class: isFar(link) && "far", onclick: () => choose(link.topic) }, why);
}

function about(topic) {
  const named = ({ name, title }) => el("a", { href: topicLink(name) }, title);
  const where = (link) => isFar(link) && ` (${projectLabel(projectOf(link.other.name))})`;
  const reasons = topic.links.map((link) => el("li", {}, named(link.other), where(link), `: ${link.reason}`));
  return [
    el("h2", {}, named(topic), " ", el("small", {}, `${topicLabel(topic.name)}, ${plural(topic.entries, "entry", "entries")}`)),
    reasons.length ? el("ul", { "aria-label": "Linked topics" }, reasons) : el("p", {}, "It is linked to no other topic."),
  ];
}
