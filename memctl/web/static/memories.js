// Search, browse and change entries.
import { api, button, el, empty, notify, projectLabel, projectOf, reporting, shortName, topicLink, withoutKeys } from "./common.js";

const SHOWN_TOPICS = 200;

export async function memories(query) {
  const scope = Object.fromEntries(query);
  const { topics } = await api("GET", "/topics");
  const list = el("div", { class: "entries", tabindex: -1 });
  let latest = 0;
  let timer;

  async function load(offset = 0) {
    const asked = ++latest;
    const q = search.value.trim();
    const result = q
      ? await api("GET", `/memories/search?${new URLSearchParams({ ...scope, q, browsing: 1 })}`)
      : await api("GET", `/memories?${new URLSearchParams({ ...scope, offset })}`);
    if (asked !== latest) return;
    const entries = result.matches ?? result.entries;
    if (!offset) list.replaceChildren();
    list.append(...entries.map((entry) => row(entry, reload)));
    if (!offset && !entries.length) list.append(empty(q ? "No match." : "Nothing here yet."));
    const next = (pressed) => load(offset + entries.length).then(() => pressed.remove());
    if (result.more) list.append(button("Show more", next));
  }

  // Any change moves the lines of other entries, so the list is read again. The keyboard keeps its place.
  async function reload(changed) {
    const at = [...list.children].indexOf(changed);
    const shown = list.querySelectorAll("article").length;
    await load();
    for (let offset = 100; offset < shown; offset += 100) {
      list.querySelector(":scope > button")?.remove();
      await load(offset);
    }
    (list.children[Math.min(at, list.children.length - 1)]?.querySelector("button") ?? list).focus();
  }

  const search = el("input", {
    id: "search",
    type: "search",
    autofocus: true,
    "aria-label": "Search",
    placeholder: `Search ${scope.archived ? "the archive" : scope.topic ? shortName(scope.topic) : "all memories"}`,
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(reporting(() => load()), 120);
    },
  });
  await load();
  return el("div", { class: "browse" }, el("section", {}, search, list), sidebar(topics, scope));
}

function sidebar(topics, scope) {
  const links = el("div");
  const link = (label, href, current, count, kind) =>
    el("a", { href, class: kind, "aria-current": current && "page" }, el("span", {}, label), !!count && el("small", {}, count));

  function draw(filter = "") {
    const matching = topics.filter((topic) => topic.name.toLowerCase().includes(filter.toLowerCase()));
    links.replaceChildren();
    for (const [project, members] of Map.groupBy(matching.slice(0, SHOWN_TOPICS), (topic) => projectOf(topic.name))) {
      const label = projectLabel(project);
      links.append(
        project ? link(label, topicLink(project), scope.topic === project, 0, "group") : el("p", { class: "group" }, label),
        ...members.map(({ name, entries }) => link(shortName(name), topicLink(name), scope.topic === name, entries)),
      );
    }
    if (matching.length > SHOWN_TOPICS) links.append(el("small", {}, `Filter to reach ${matching.length - SHOWN_TOPICS} more.`));
  }

  draw();
  const total = topics.reduce((sum, topic) => sum + topic.entries, 0);
  const filter = { type: "search", placeholder: "Filter topics", "aria-label": "Filter topics" };
  return el(
    "aside",
    { "aria-label": "Topics" },
    link("All memories", "#memories", !scope.topic && !scope.archived, total.toLocaleString()),
    link("Archive", "#memories?archived=1", scope.archived),
    topics.length > 20 && el("input", { ...filter, oninput: (event) => draw(event.target.value) }),
    links,
  );
}

function row(entry, reload) {
  const { tags } = entry;
  const article = el("article");
  const path = `/memories/${entry.id}`;

  // The id is checked as well as the place, since the file may have changed after the list was read.
  async function address() {
    const { entries } = await api("GET", path);
    const here = entries.length > 1 && entries.find((copy) => copy.path === entry.path && copy.line === entry.line);
    return here ? `/memories/${encodeURIComponent(`${here.path}:${here.line}`)}` : path;
  }

  async function change(method, action, body, message, ...buttons) {
    await api(method, (action === "/restore" ? path : await address()) + action, body);
    notify(message, false, ...buttons);
    await reload(article);
  }

  function edit() {
    const field = el("textarea", { "aria-label": "Text", rows: Math.min(entry.text.split("\n").length + 2, 20) }, entry.text);
    const save = () => change("PATCH", "", { text: field.value }, "Saved.");
    const cancel = () => draw().querySelector("button").focus();
    const onkeydown = (event) =>
      event.key === "Escape" ? cancel() : event.key === "Enter" && (event.ctrlKey || event.metaKey) && save();
    article.replaceChildren(el("div", { onkeydown }, field, el("p", { class: "actions" }, button("Save", save, "primary"), button("Cancel", cancel))));
    field.focus();
  }

  function draw() {
    const restore = () => change("POST", "/restore", {}, "Restored.");
    const actions = tags.archived
      ? [button("Restore", restore)]
      : [
          button("Edit", edit),
          button(tags.pinned ? "Unpin" : "Pin", () => change("POST", "/pin", { pinned: !tags.pinned }, tags.pinned ? "Unpinned." : "Pinned.")),
          button("Confirm", () => change("POST", "/confirm", {}, "Confirmed as true today.")),
          button("Forget", () => change("DELETE", "", null, "Moved to the archive.", button("Undo", restore)), "danger"),
        ];
    const warning = tags.archived ? `${tags.reason ?? "removed"}, ${tags.archived}` : entry.warning;
    article.replaceChildren(
      el("p", { class: "text" }, entry.text),
      el(
        "footer",
        {},
        el("a", { href: topicLink(entry.topic) }, withoutKeys(entry.topic)),
        entry.headings.length > 0 && el("span", {}, entry.headings.join(" › ")),
        el("span", {}, tags.temporal ?? tags.date ?? ""),
        tags.pinned && el("span", { class: "badge" }, "pinned"),
        tags.kind && el("span", { class: "badge" }, tags.kind),
        warning && el("span", { class: "badge warning" }, warning),
        el("span", { class: "actions" }, actions),
      ),
    );
    return article;
  }

  return draw();
}
