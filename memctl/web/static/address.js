// The address holds the screen and its query, as in #memories?topic=ports&q=staging. Its history entry holds the scroll.
// So Reload, Back and a new tab all come to the same place.
import { withoutEmpty } from "./api.js";

const SCROLL_PAUSE_MS = 100;

export function here() {
  const [screen, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { screen, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function linkTo(screen, query = {}) {
  const values = String(new URLSearchParams(withoutEmpty(query)));
  return values ? `#${screen}?${values}` : `#${screen}`;
}

export const topicLink = (topic) => linkTo("memories", { topic });
export const entryLink = (key) => linkTo("entry", { key });

// Changes some of the query, without a step for Back and without drawing the screen again. An empty value is removed.
export function amend(values) {
  const { screen, query } = here();
  history.replaceState(history.state, "", linkTo(screen || "memories", { ...query, ...values }));
}

let scrollTimer;
let isDrawn = false;

function saveScroll() {
  clearTimeout(scrollTimer);
  if (isDrawn) history.replaceState({ scroll: scrollY }, "");
}

// Calls `draw` for this address and each later one. It says whether it drew, or a later address overtook it.
export function followAddress(draw) {
  async function arrive() {
    isDrawn = false;
    if (!(await draw())) return;
    scrollTo(0, history.state?.scroll ?? 0);
    isDrawn = true;
  }

  history.scrollRestoration = "manual"; // The browser would scroll before the screen is drawn.
  addEventListener("popstate", arrive); // "hashchange" comes later, when a pending save may have hit the wrong entry.
  addEventListener("click", saveScroll, true);
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(saveScroll, SCROLL_PAUSE_MS);
  });
  return arrive();
}
