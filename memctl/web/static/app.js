import { api, empty, reporting, showOpenItems } from "./common.js";
import { health } from "./health.js";
import { history } from "./history.js";
import { map } from "./map.js";
import { memories } from "./memories.js";
import { review } from "./review.js";

const views = { memories, map, review, history, health };
const main = document.querySelector("main");

async function show() {
  const hash = location.hash;
  const [wanted, query] = hash.slice(1).split("?");
  const name = Object.hasOwn(views, wanted) ? wanted : "memories";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const view = await views[name](new URLSearchParams(query)).catch((error) => empty(error.message));
  if (hash !== location.hash) return;
  const inside = main.contains(document.activeElement);
  main.replaceChildren(view);
  (main.querySelector("[autofocus]") ?? (inside ? main : null))?.focus();
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  const search = document.getElementById("search");
  if (search) search.focus();
  else location.hash = "memories";
});
show().then(reporting(async () => showOpenItems((await api("GET", "/review?limit=0")).open)));
