// Open questions, with each pair side by side.
import { api, button, el, empty, notify, showOpenItems, withoutKeys } from "./common.js";

const MAX_DIFFED_WORDS = 600;

export async function review() {
  const section = el("section", { class: "narrow", tabindex: -1 });

  async function load() {
    const { items, open } = await api("GET", "/review?limit=30");
    showOpenItems(open);
    section.replaceChildren(...items.map((item) => card(item, answer)));
    if (open > items.length) section.append(empty(`${open - items.length} more will follow.`));
    if (!open) section.append(empty("Nothing to review."));
  }

  async function answer(article, verdict) {
    await api("POST", "/review", { verdicts: [verdict] });
    const at = [...section.children].indexOf(article);
    notify("Done. History can undo it.");
    await load();
    (section.children[at]?.querySelector("button") ?? section).focus();
  }

  await load();
  return section;
}

function card(item, answer) {
  const article = el("article", { class: "card" });
  const give = (label, verdict, more, kind) => button(label, () => answer(article, { id: item.id, verdict, ...more }), kind);
  const paired = item.entries.length === 2 && item.kind !== "naming";
  const texts = paired ? differences(...item.entries.map((entry) => entry.text)) : item.entries.map((entry) => entry.text);
  const sides = item.entries.map((entry, at) =>
    el(
      "div",
      {},
      el("p", { class: "text" }, texts[at]),
      el("footer", {}, el("span", {}, withoutKeys(entry.topic)), el("span", {}, entry.date ?? "undated")),
      paired && give("Keep only this", item.kind === "duplicate" ? "same" : "replaces", { keep: entry.id }),
    ),
  );

  function rewrite(pressed) {
    const field = el("textarea", { "aria-label": "New text", rows: 3 }, item.entries.at(-1).text);
    const save = button("Save", () => answer(article, { id: item.id, verdict: "rewrite", text: field.value }), "primary");
    pressed.remove();
    article.append(field, el("p", { class: "actions" }, save));
    field.focus();
  }

  if (item.verdicts.includes("leave")) return placing(article, item, sides, give, answer);

  const labels = { "keep-both": "Keep both", "still-true": "Still true", accept: "Accept" };
  article.append(
    el("h2", {}, el("span", { class: "badge warning" }, item.kind), " ", item.reason),
    el("div", { class: "sides" }, sides),
    el(
      "p",
      { class: "actions" },
      item.verdicts.filter((verdict) => labels[verdict]).map((verdict) => give(labels[verdict], verdict)),
      paired && item.kind !== "duplicate" && give("They are the same", "same"),
      button("Rewrite", rewrite),
      give(paired ? "Drop both" : "Drop", "drop", {}, "danger"),
    ),
  );
  return article;
}

// An entry that needs a topic, or a topic that needs a name.
function placing(article, item, sides, give, answer) {
  const [verdict] = item.verdicts;
  const field = el("input", { "aria-label": "Topic", list: `choices-${item.id}` });
  const choices = el("datalist", { id: `choices-${item.id}` }, item.choices.map((value) => el("option", { value })));
  const save = () => answer(article, { id: item.id, verdict, topic: field.value });
  article.append(
    el("h2", {}, el("span", { class: "badge warning" }, item.kind), " ", item.reason),
    el("div", { class: "sides" }, sides),
    el("p", { class: "actions" }, field, choices, button(verdict === "file" ? "File" : "Rename", save, "primary"), give("Leave", "leave")),
  );
  return article;
}

// Marks the words of each text that are outside the longest sequence common to both.
function differences(...texts) {
  const [a, b] = texts.map((text) => text.match(/\s*(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+|[^])/gu));
  if (Math.max(a.length, b.length) > MAX_DIFFED_WORDS) return texts;
  const same = (i, j) => a[i]?.trim() === b[j]?.trim();
  const marked = (word) => [word.match(/^\s*/)[0], el("mark", {}, word.trim())];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--; ) {
    for (let j = b.length; j--; ) {
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const [left, right] = [[], []];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    if (same(i, j)) left.push(a[i++]), right.push(b[j++]);
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) left.push(marked(a[i++]));
    else right.push(marked(b[j++]));
  }
  return [left, right];
}
