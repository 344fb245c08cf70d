// What the owner has typed and not saved. It outlives any redraw, change of screen and reload, until the tab is closed.
import { actions, el } from "./dom.js";
import { button, submit } from "./guard.js";
import { refresh } from "./live.js";
import { notify } from "./notice.js";

// By name: the `subject` that a form is about, as it was when the form opened, and the `values` of its fields.
export const drafts = new Map(JSON.parse(sessionStorage.getItem("drafts")));

export function showDraftCount() {
  const count = document.getElementById("open-drafts");
  count.textContent = drafts.size;
  count.parentElement.hidden = !drafts.size;
}

function store() {
  showDraftCount();
  try {
    sessionStorage.setItem("drafts", JSON.stringify([...drafts]));
  } catch {
    notify("The drafts are too large to outlive a reload. Save them first.");
  }
}

export function startDraft(name, subject, values = {}) {
  drafts.set(name, { subject, values });
  store();
}

function dropDraft(name) {
  drafts.delete(name);
  store();
}

const property = (field) => (field.type === "checkbox" ? "checked" : "value");

// A form whose named fields are kept as a draft. They start with the draft's values, or else with `initial`.
// `save` is given the values, and calls the form's `close` once they are stored. `closed` is called when the draft is over.
export function draftForm(name, { subject, initial = {}, label = "Save", save, closed, buttons }, ...content) {
  const fields = () => [...form.querySelectorAll("[name]")];
  const values = () => Object.fromEntries(fields().map((field) => [field.name, field[property(field)]]));

  // The form stays until what was saved can take its place, so that the old text never shows in between.
  async function close() {
    dropDraft(name);
    await refresh().finally(closed);
  }

  async function discard() {
    const typed = values();
    const putBack = () => {
      startDraft(name, subject, typed);
      location.hash = "drafts";
      notify("The draft is back.");
    };
    if (JSON.stringify(typed) !== untouched) notify("Draft discarded.", button("Undo", putBack));
    dropDraft(name);
    closed();
    await refresh(); // The draft has kept its row from following any changes.
  }

  function fill(given) {
    for (const field of fields()) if (field.name in given) field[property(field)] = given[field.name];
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    // In other fields, Escape closes a menu or a calendar.
    if (event.key === "Escape" && event.target.matches("textarea")) discard();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) saving.click();
  }

  const saving = submit(label, () => form.reportValidity() && save(values()));
  const oninput = () => startDraft(name, subject, values());
  const form = el("form", { oninput, onkeydown }, content, actions(saving, buttons ?? button("Cancel", discard)));
  fill(initial);
  const untouched = JSON.stringify(values());
  fill(drafts.get(name)?.values ?? {});
  return Object.assign(form, { values, close });
}
