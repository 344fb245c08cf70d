// All open drafts, including those whose entry or question has gone.
import { ADD_DRAFT, addForm } from "./adding.js";
import { card } from "./card.js";
import { drawList, el, empty } from "./dom.js";
import { drafts } from "./drafts.js";
import { editDraft, editor } from "./editor.js";
import { factsOf } from "./showing.js";

export function unsaved(_, live) {
  const [list, none] = [el("div"), empty("Nothing is unsaved.")];

  function form(name) {
    const { subject } = drafts.get(name);
    if (name === ADD_DRAFT) return el("article", { class: "card" }, addForm(draw));
    if (name !== editDraft(subject.key)) return card(subject);
    return el("article", { class: "card" }, el("footer", {}, factsOf(subject)), editor(subject.key, draw));
  }

  function draw() {
    drawList(list, [...drafts.keys()], String, form);
    none.hidden = drafts.size > 0;
  }

  live(draw);
  return el("section", { class: "narrow" }, list, none);
}
