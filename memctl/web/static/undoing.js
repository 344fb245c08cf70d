// Taking back one change. It is always named by its commit, since the latest one may be another's.
import { button } from "./guard.js";
import { write } from "./live.js";
import { notify } from "./notice.js";

export async function undo(commit) {
  await write("POST", `/history/${commit}/undo`);
  notify("Undone. Later changes were kept.");
}

// For the notice about a write, from its answer. There is none if no single commit has all that it did.
export const undoButton = ({ commit }) => commit && button("Undo", () => undo(commit));
