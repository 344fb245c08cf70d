// Each change, with its reasons, its diff and an undo button.
import { api } from "./api.js";
import { el, empty } from "./dom.js";
import { button } from "./guard.js";
import { refresh } from "./live.js";
import { withoutKeys } from "./names.js";
import { notify } from "./notice.js";

export async function history(query) {
  const all = "all" in query;
  const list = el("div");

  async function load() {
    const { commits } = await api("GET", `/history?limit=100&consolidations=${!all}`);
    const shown = commits.filter((commit) => !commit.subject.startsWith("pre-consolidation"));
    list.replaceChildren(...shown.map((commit, at) => card(commit, !all && !at)));
    if (!shown.length) list.append(empty("No consolidation has changed anything yet."));
  }

  await load();
  const choice = (label, href, current) => el("a", { href, "aria-current": current && "page" }, label);
  const choices = el("p", { class: "choices" }, choice("Consolidations", "#history", !all), choice("All changes", "#history?all", all));
  return el("section", { class: "narrow" }, choices, list);
}

function card(commit, open) {
  const body = el("div");

  async function fill() {
    const { files, undone, truncated } = await api("GET", `/history/${commit.id}`);
    const reasons = [...commit.body.matchAll(/^- (.*?)(?: \[\w{8}\])?$/gm)].map((found) => el("li", {}, withoutKeys(found[1])));

    async function undo() {
      await api("POST", `/history/${commit.id}/undo`);
      notify("Undone. Later changes were kept.");
      await Promise.all([fill(), refresh()]);
      body.parentElement.firstChild.focus();
    }

    const kinds = { "+": "added", "-": "removed" };
    const line = (text) => el("p", { class: kinds[text[0]] }, el("span", {}, text[0]), text.slice(1).replace(/^- /, ""));
    body.replaceChildren(
      el("p", { class: "actions" }, undone ? el("span", { class: "badge" }, "undone") : button("Undo this", undo, "danger")),
      el("ul", {}, reasons.slice(0, 200), reasons.length > 200 && el("li", {}, `and ${reasons.length - 200} more`)),
      ...files.map((file) => el("div", { class: "diff" }, el("h3", {}, file.path), file.lines.map(line))),
      truncated ? empty(`The rest is in git show ${commit.id.slice(0, 8)}.`) : "",
    );
  }

  const title = commit.subject.replace("post-consolidation: ", "");
  const summary = el("summary", {}, el("time", {}, commit.date.slice(0, 16).replace("T", " ")), title);
  return el("details", { class: "card", open, ontoggle: (event) => event.target.open && fill() }, summary, body);
}
