// One press does one thing. A button ignores presses while it works. For a moment afterwards, and whenever another
// button has come under a pointer that did not move, a second click or Enter lands on nothing.
import { el } from "./dom.js";

// Longer than the slowest double click that systems allow by default.
const SETTLE_MS = 700;

const shield = el("div", { id: "shield", onmousedown: (event) => event.preventDefault() });
let pointer, hovered, shieldTimer, lastKey;
let keysRestUntil = 0;

export function button(label, action, kind = "") {
  async function onclick(event) {
    event.preventDefault();
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    keysRestUntil = performance.now() + SETTLE_MS;
    try {
      await action(pressed);
    } finally {
      pressed.ariaBusy = null;
      keysRestUntil = performance.now() + SETTLE_MS;
      if (event.detail && hovered === pressed) raiseShield();
    }
  }

  const pressed = el("button", { type: "button", class: kind, onclick }, label);
  return pressed;
}

// The button that Enter presses in a form's fields.
export const submit = (label, action, kind = "primary") => Object.assign(button(label, action, kind), { type: "submit" });

const buttonUnderPointer = () => pointer && document.elementsFromPoint(...pointer).find((node) => node.matches("button"));

function raiseShield() {
  [shield.style.left, shield.style.top] = pointer.map((pixels) => `${pixels}px`);
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(shield);
  clearTimeout(shieldTimer);
  shieldTimer = setTimeout(() => shield.remove(), SETTLE_MS);
}

function track(event) {
  pointer = [event.clientX, event.clientY];
  hovered = buttonUnderPointer();
  if (event.type === "pointerdown") lastKey = null;
}

function dropRepeatedKey(event) {
  const onButton = event.target.matches("button");
  const presses = event.key === "Enter" || (event.key === " " && onButton);
  const tooSoon = performance.now() < keysRestUntil || (event.repeat && onButton);
  if (presses && event.key === lastKey && tooSoon) {
    event.preventDefault();
    event.stopPropagation();
  }
  lastKey = event.key;
}

addEventListener("pointermove", track, true);
addEventListener("pointerdown", track, true);
addEventListener("keydown", dropRepeatedKey, true);
new MutationObserver(() => {
  const before = hovered;
  hovered = buttonUnderPointer();
  if (hovered && hovered !== before) raiseShield();
}).observe(document.body, { childList: true, subtree: true });
