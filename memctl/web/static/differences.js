// Marks the words of two texts that are outside the longest sequence common to both.
import { el } from "./dom.js";

const WORD = /\s*(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+|[^])/gu;
const MAX_DIFFED_WORDS = 600;

export function differences(...texts) {
  const [a, b] = texts.map((text) => text.trimEnd().match(WORD) ?? []);
  if (Math.max(a.length, b.length) > MAX_DIFFED_WORDS) return texts;
  const same = (i, j) => a[i]?.trim() === b[j]?.trim();
  const marked = (word) => [word.match(/^\s*/)[0], el("mark", {}, word.trim())];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--; ) {
    for (let j = b.length; j--; ) {
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const [left, right] = [[], []];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    if (same(i, j)) {
      left.push(a[i++]);
      right.push(b[j++]);
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      left.push(marked(a[i++]));
    } else {
      right.push(marked(b[j++]));
    }
  }
  return [left, right];
}
