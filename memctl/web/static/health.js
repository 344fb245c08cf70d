// The store's figures.
import { api, el, empty, plural, topicLink } from "./common.js";

export async function health() {
  const stats = await api("GET", "/memories/stats");
  const { index, consolidation, recalls } = stats;
  const card = (title, ...content) => el("article", { class: "card" }, el("h2", {}, title), content);
  const pair = (label, value) => el("p", { class: "pair" }, el("span", {}, label), el("span", {}, value));
  const gauge = (label, value, max, text = value.toLocaleString()) => [pair(label, text), el("progress", { value, max, "aria-label": label })];
  const capped = (label, value, max) => gauge(label, value, max, `${value.toLocaleString()} of ${max.toLocaleString()}`);
  const entries = (rows, detail, none) =>
    rows.length ? rows.map((entry) => pair(el("a", { href: topicLink(entry.topic) }, entry.text), detail(entry))) : empty(none);

  // The tests search the store, so the rest does not wait for them.
  const tests = el("div", {}, empty("Running…"));
  api("GET", "/tests").then(
    (result) => {
      const failed = result.tests.filter((test) => !test.passed);
      const rows = failed.map((test) => pair(test.query, el("span", { class: "badge warning" }, `no ${test.missing.join(", ")}`)));
      const count = result.tests.length;
      tests.replaceChildren(...(count ? [...capped("Passing", count - failed.length, count), ...rows] : [empty("None yet. Add one with memctl test --add.")]));
    },
    (error) => tests.replaceChildren(empty(error.message)),
  );

  return el(
    "section",
    {},
    stats.warnings.map((warning) => el("p", { class: "banner" }, warning)),
    el(
      "div",
      { class: "tiles" },
      card(
        "Store",
        pair("Entries", `${stats.entries.toLocaleString()} in ${plural(stats.topics, "topic")}`),
        pair("Pinned", stats.pinned),
        pair("Last consolidation", consolidation.last_run ? new Date(consolidation.last_run).toLocaleString() : "never"),
        pair("Search", stats.model ? "keywords and meaning" : "keywords only"),
      ),
      card("Index", capped("Lines", index.lines, index.max_lines), capped("Bytes", index.bytes, index.max_bytes)),
      card("Retrieval tests", tests),
      card("By kind", Object.entries(stats.kinds).slice(0, 8).map(([kind, count]) => gauge(kind, count, stats.entries))),
      card(`Stale: ${stats.stale.toLocaleString()}`, entries(stats.stale_entries, (entry) => entry.tags.temporal, "Nothing is stale.")),
      card("Most recalled", entries(recalls.most, (entry) => `${entry.count}×`, "Nothing has been recalled yet.")),
      card(`Never recalled: ${recalls.never_count.toLocaleString()}`, entries(recalls.never, (entry) => entry.tags.date ?? "", "All have been recalled.")),
    ),
  );
}
