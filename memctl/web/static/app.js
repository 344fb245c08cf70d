// Draws the screen that the address names.
//
// A screen is a function of the address's query and `live`, and gives an element. It passes `live` each function that
// reads the store, which is then called at once and after every change.
import { followAddress, here } from "./address.js";
import { empty } from "./dom.js";
import { showDraftCount } from "./drafts.js";
import { entry } from "./entry.js";
import { health } from "./health.js";
import { history } from "./history.js";
import { overview, readOverview, refreshIfChanged, setReaders, watch } from "./live.js";
import { map } from "./map.js";
import { memories } from "./memories.js";
import { review } from "./review.js";
import { unsaved } from "./unsaved.js";

const screens = { memories, entry, map, review, history, health, drafts: unsaved };
const main = document.querySelector("main");
let latest = 0;

function showCounts() {
  for (const [id, count] of Object.entries({ "open-items": overview.open, warnings: overview.warnings.length })) {
    Object.assign(document.getElementById(id), { textContent: count.toLocaleString(), hidden: !count });
  }
}

function showTrouble(message) {
  Object.assign(document.getElementById("offline"), { textContent: message, hidden: !message });
}

async function draw() {
  const turn = ++latest;
  const { screen, query } = here();
  const name = Object.hasOwn(screens, screen) ? screen : "memories";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const readers = [];
  const live = (read) => {
    readers.push(read);
    return read();
  };

  let view, version;
  try {
    if (!overview) await readOverview();
    version = overview.version;
    live(showCounts);
    view = await screens[name](query, live);
  } catch (error) {
    view = empty(error.message);
    readers.push(draw); // To try again at the next change.
  }
  if (turn !== latest) return false;
  setReaders(readers, version);
  const hadFocus = main.contains(document.activeElement);
  main.replaceChildren(view);
  // On a phone, focus in the search would bring up a keyboard over the list.
  const search = !matchMedia("(pointer: coarse)").matches && document.getElementById("search");
  if (search || hadFocus) (search || main).focus({ preventScroll: true });
  refreshIfChanged().catch((error) => showTrouble(error.message));
  return true;
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  const search = document.getElementById("search");
  if (search) search.focus();
  else location.hash = "memories";
});
showDraftCount();
followAddress(draw);
watch(showTrouble);
