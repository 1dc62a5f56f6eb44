// A text by its lines, with only as much styling as a line's first characters suggest.

import { button, make } from "./dom.js";

const WINDOW = 1500;
const LONGEST_LINE = 20000;
const MARKDOWN = [[/^#{1,6} /, "heading"], [/^(<!--.*-->|---|```.*)$/, "quiet"]];
const DIFF = [[/^(---|\+\+\+|@@)/, "quiet"], [/^\+/, "added"], [/^-/, "removed"]];

export const linesOf = (text) => text.replace(/\n$/, "").split("\n");

export function drawLines(text, { first = 0, last = 0, isDiff = false } = {}) {
  const lines = linesOf(text);
  const box = make("div", { class: isDiff ? "lines" : "lines numbered" });
  const line = (number) => {
    const words = lines[number - 1];
    const kind = (isDiff ? DIFF : MARKDOWN).find(([pattern]) => pattern.test(words))?.[1] ?? "";
    const hit = first <= number && number <= last ? "hit" : "";
    const shown = words.length > LONGEST_LINE ? `${words.slice(0, LONGEST_LINE)}… (cut; Edit shows all)` : words;
    return make("div", { class: `line ${kind} ${hit}`, "data-line": number }, make("span", {}, shown || " "));
  };
  const draw = (from, to) => {
    const [start, end] = [Math.max(from, 1), Math.min(to, lines.length)];
    const more = (label, next) => button(label, () => (next(), box.closest("[tabindex]").focus()), { class: "wide" });
    box.replaceChildren(
      start > 1 ? more(`${start - 1} lines above`, () => draw(start - WINDOW, end)) : "",
      ...Array.from({ length: end - start + 1 }, (_, place) => line(start + place)),
      end < lines.length ? more(`${lines.length - end} lines below`, () => draw(start, end + WINDOW)) : "",
    );
  };
  draw(first - WINDOW / 2, Math.max(first + WINDOW / 2, WINDOW));
  return box;
}

// The lines that hold `words` now, nearest to where they were. Null if they are gone.
export function linesHolding(text, words, { first, last }) {
  const lines = linesOf(text);
  const there = lines.slice(first - 1, last).join("\n");
  if (there && (there.includes(words) || words.endsWith(`\n${there}`))) return { first, last }; // a row brings its table's header
  const [wanted, starts] = [words.split("\n"), []];
  lines.forEach((_, at) => wanted.every((line, next) => lines[at + next]?.includes(line)) && starts.push(at + 1));
  const nearest = starts.sort((one, other) => Math.abs(one - first) - Math.abs(other - first))[0];
  return nearest ? { first: nearest, last: nearest + wanted.length - 1 } : null;
}
