// Topics and their see-also links.
import { topicLink } from "./address.js";
import { api } from "./api.js";
import { el, empty, svg } from "./dom.js";
import { plural, projectLabel, projectOf, shortName } from "./names.js";

const SHOWN = 60;
const [WIDTH, HEIGHT] = [1100, 640];

export async function map() {
  const { topics, links } = await api("GET", "/topics");
  if (!topics.length) return empty("No topics yet.");
  const neighbours = new Map(topics.map((topic) => [topic.name, []]));
  for (const [a, b] of links) neighbours.get(a).push(b), neighbours.get(b).push(a);
  const byName = new Map(topics.map((topic) => [topic.name, topic]));
  const [figure, caption] = [el("figure"), el("span")];

  // A large store is shown a neighbourhood at a time.
  function draw(filter = "") {
    const chosen = new Set();
    const starts = topics.filter((topic) => topic.name.toLowerCase().includes(filter.toLowerCase()));
    for (const { name } of starts.sort((a, b) => neighbours.get(b.name).length - neighbours.get(a.name).length)) {
      for (const next of [name, ...neighbours.get(name)]) if (chosen.size < SHOWN) chosen.add(next);
    }
    const shown = links.filter(([a, b]) => chosen.has(a) && chosen.has(b));
    caption.textContent = `${chosen.size} of ${plural(topics.length, "topic")}, ${plural(shown.length, "see-also link")}`;
    figure.replaceChildren(graph([...chosen].map((name) => ({ ...byName.get(name) })), shown));
  }

  draw();
  const filter = { type: "search", placeholder: "Around a topic", "aria-label": "Around a topic" };
  return el("section", {}, el("p", { class: "toolbar" }, caption, el("input", { ...filter, oninput: (event) => draw(event.target.value) })), figure);
}

function graph(nodes, links) {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const edges = links.map((pair) => pair.map((name) => byName.get(name)));
  const projects = [...new Set(["", ...nodes.map((node) => projectOf(node.name))])];
  settle(nodes, edges);
  const rows = (name) => name.match(/.{1,16}(?:-|$)|.{16}/gu).slice(0, 3);
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Map of topics" },
    edges.map(([a, b]) => svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y })),
    nodes.map(({ name, summary, entries, x, y }) => {
      const [radius, project] = [5 + Math.min(Math.sqrt(entries) * 2, 14), projectOf(name)];
      return svg(
        "a",
        { href: topicLink(name), class: `colour-${projects.indexOf(project) % 5}` },
        svg("title", {}, `${projectLabel(project)}: ${shortName(name)}, ${plural(entries, "entry", "entries")}\n${summary}`),
        svg("circle", { cx: x, cy: y, r: radius }),
        rows(shortName(name)).map((row, at) => svg("text", { x, y: y + radius + 14 * (at + 1) }, row)),
      );
    }),
  );
}

// Nodes push each other away and links pull. Labels are wide, so the push reaches further sideways.
function settle(nodes, edges) {
  const spacing = Math.min(Math.sqrt((WIDTH * HEIGHT) / nodes.length) * 0.5, 110);
  nodes.forEach((node, at) => {
    const distance = Math.sqrt(at / nodes.length) / 2.5;
    [node.x, node.y] = [WIDTH * (0.5 + distance * Math.cos(at * 2.4)), HEIGHT * (0.5 + distance * Math.sin(at * 2.4))];
  });
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  for (let heat = 30; heat > 0.2; heat *= 0.985) {
    for (const node of nodes) {
      let [fx, fy] = [(WIDTH / 2 - node.x) * 0.08, (HEIGHT / 2 - node.y) * 0.13];
      for (const other of nodes) {
        const [dx, dy] = [(node.x - other.x) / 1.3, node.y - other.y];
        const push = (16 * spacing ** 2) / (dx * dx + dy * dy + 1) ** 1.5;
        [fx, fy] = [fx + dx * push * 1.3, fy + dy * push];
      }
      for (const other of edges.filter((edge) => edge.includes(node)).flat()) {
        [fx, fy] = [fx + (other.x - node.x) * 0.1, fy + (other.y - node.y) * 0.1];
      }
      node.x = clamp(node.x + clamp(fx, -heat, heat), 65, WIDTH - 65);
      node.y = clamp(node.y + clamp(fy, -heat, heat), 30, HEIGHT - 65);
    }
  }
}
