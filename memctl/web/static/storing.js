// What the forms for a new memory and for an edit share.
import { api, Refusal } from "./api.js";
import { el } from "./dom.js";
import { ask } from "./notice.js";

const ruledHarmless = new Set();

export const textField = (label = "Text") => el("textarea", { name: "text", "aria-label": label, required: true, rows: 3 });

// Sends the owner's words. If they only may hold a credential, the owner decides, once for each wording.
export async function store(method, path, values) {
  const body = { ...values, read_tags: true };
  const wording = JSON.stringify([values.text, values.when, values.files, values.commands]);
  if (ruledHarmless.has(wording)) body.not_secret = true;
  try {
    return await api(method, path, body);
  } catch (error) {
    if (!error.doubtful || ruledHarmless.has(wording)) throw error;
  }
  const warning = el("p", {}, "What is stored goes into git history and to your agents. Go on only if it is no secret.");
  if (!(await ask("This looks like a credential", warning, "It is no secret: store it"))) {
    throw new Refusal("Nothing was stored.");
  }
  ruledHarmless.add(wording);
  return store(method, path, values);
}
