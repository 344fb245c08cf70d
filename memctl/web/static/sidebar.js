// The lists to choose from: filters, projects and topics.
import { amend, linkTo } from "./address.js";
import { drawList, el } from "./dom.js";
import { overview } from "./live.js";
import { projectLabel, projectOf, shortName, topicLabel } from "./names.js";

export const FILTERS = { pinned: "Pinned", stale: "Stale", expired: "Expired" };
const SHOWN_TOPICS = 200;
const isWide = matchMedia("(width > 720px)");

export function sidebar(query, live) {
  const [lists, topics, rest] = [el("div"), el("div"), el("small")];
  const sum = (members) => members.reduce((total, topic) => total + topic.entries, 0);

  // `scope` is the part of the address that chooses the list.
  function choice(label, scope, count, kind) {
    const isCurrent = ["topic", "archived", "only"].every((name) => scope[name] === query[name]);
    return { label, href: linkTo("memories", { ...scope, filter: filter.value }), count, kind, isCurrent };
  }

  function link({ label, href, count, kind, isCurrent }) {
    const shownCount = count > 0 && el("small", {}, count.toLocaleString());
    const content = [el("span", {}, label), shownCount];
    if (!href) return el("p", { class: kind }, content);
    return el("div", {}, el("a", { href, class: kind, title: label, "aria-current": isCurrent && "page" }, content));
  }

  function draw() {
    const filters = Object.entries(FILTERS).map(([only, label]) => choice(label, { only }, overview.counts[only]));
    const fixed = [choice("All memories", {}, sum(overview.topics)), ...filters, choice("Archive", { archived: "1" })];
    drawList(lists, fixed, ({ label }) => label, link);

    const wanted = filter.value.trim().toLowerCase();
    const isWanted = ({ name, title }) => !wanted || `${topicLabel(name)} ${title}`.toLowerCase().includes(wanted);
    const matching = overview.topics.filter(isWanted);
    const groups = [...Map.groupBy(matching.slice(0, SHOWN_TOPICS), (topic) => projectOf(topic.name))];
    const choices = groups.flatMap(([project, members]) => [
      project ? choice(projectLabel(project), { topic: `${project}/` }, 0, "group") : { label: projectLabel(""), kind: "group" },
      ...members.map(({ name, entries }) => choice(shortName(name), { topic: name }, entries)),
    ]);
    drawList(topics, choices, ({ href, label }) => href ?? label, link);
    const hidden = matching.length - SHOWN_TOPICS;
    rest.textContent = hidden > 0 ? `Filter to reach ${hidden.toLocaleString()} more topics.` : "";
  }

  function oninput() {
    amend({ filter: filter.value });
    draw();
  }

  const filter = el("input", { type: "search", value: query.filter, placeholder: "Filter topics", "aria-label": "Filter topics", oninput });
  const details = el("details", { open: isWide.matches }, el("summary", {}, "Lists and topics"), lists, filter, topics, rest);
  const aside = el("aside", { "aria-label": "Topics" }, details);
  isWide.onchange = () => (details.open = isWide.matches);
  live(draw);
  requestAnimationFrame(() => {
    const current = topics.querySelector("[aria-current]");
    if (current) aside.scrollTop = current.offsetTop - aside.clientHeight / 2;
  });
  return aside;
}
