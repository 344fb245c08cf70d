// What every view uses. Stored text only ever becomes text nodes, never markup.

const given = new URLSearchParams(location.search).get("token");
if (given) {
  // Out of the address bar, where it would be bookmarked or seen on a shared screen.
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", "/" + location.hash);
}

export async function api(method, path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("memctl is not answering. Run `memctl ui` again.");
  });
  const result = await response.json();
  const canOverrule = result.doubtful && path.startsWith("/memories") && !body.not_secret;
  if (canOverrule && confirm("This looks like a credential. Store it only if it is not one. Store it?")) {
    return api(method, path, { ...body, not_secret: true });
  }
  if (result.error) throw new Error(result.error);
  return result;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), reporting(value));
    else if (value || value === 0) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function button(label, action, kind = "") {
  async function onclick(event) {
    const pressed = event.currentTarget;
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    await Promise.resolve(action(pressed)).finally(() => (pressed.ariaBusy = null));
  }
  return el("button", { type: "button", class: kind, onclick }, label);
}

export const reporting = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    notify(error.message, true);
  }
};

let noticeTimer;
export function notify(message, failed = false, ...buttons) {
  const notice = document.getElementById("notice");
  notice.replaceChildren(message, ...buttons);
  notice.className = failed ? "failed" : "";
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), 10000);
}

export function showOpenItems(count) {
  Object.assign(document.getElementById("open-items"), { textContent: count, hidden: !count });
}

export const empty = (text) => el("p", { class: "empty" }, text);
export const plural = (count, one, many = one + "s") => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const topicLink = (name) => `#memories?${new URLSearchParams({ topic: name })}`;
export const projectOf = (name) => (name.includes("/") ? name.split("/")[0] : "");
export const shortName = (name) => name.slice(name.indexOf("/") + 1);
export const projectLabel = (project) => project.replace(/-[0-9a-z]{8}$/, "") || "Everywhere";
export const withoutKeys = (text) => text.replace(/-[0-9a-z]{8}\//g, "/");
