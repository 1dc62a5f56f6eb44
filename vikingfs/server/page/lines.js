// A text by its lines, with only as much styling as a line's first characters suggest.

import { make } from "./dom.js";

const WINDOW = 1500;
const LONGEST_LINE = 20000;
const MARKDOWN = [[/^#{1,6} /, "heading"], [/^(<!--.*-->|---|```.*)$/, "quiet"]];
const DIFF = [[/^(---|\+\+\+|@@)/, "quiet"], [/^\+/, "added"], [/^-/, "removed"]];

export function drawLines(text, { first = 0, last = 0, isDiff = false, isNumbered = true } = {}) {
  const lines = text.replace(/\n$/, "").split("\n");
  const box = make("div", { class: isNumbered ? "lines numbered" : "lines" });
  const line = (number) => {
    const words = lines[number - 1];
    const kind = (isDiff ? DIFF : MARKDOWN).find(([pattern]) => pattern.test(words))?.[1] ?? "";
    const hit = first <= number && number <= last ? "hit" : "";
    const shown = words.length > LONGEST_LINE ? `${words.slice(0, LONGEST_LINE)}… (cut; Edit shows all)` : words;
    return make("div", { class: `line ${kind} ${hit}`, "data-line": number }, make("span", {}, shown || " "));
  };
  const fill = (from, to) => {
    const [start, end] = [Math.max(from, 1), Math.min(to, lines.length)];
    const more = (label, next) => make("button", { class: "wide", onclick: next }, label);
    box.replaceChildren(
      start > 1 ? more(`${start - 1} lines above`, () => fill(start - WINDOW, end)) : "",
      ...Array.from({ length: end - start + 1 }, (_, place) => line(start + place)),
      end < lines.length ? more(`${lines.length - end} lines below`, () => fill(start, end + WINDOW)) : "",
    );
  };
  fill(first - WINDOW / 2, Math.max(first + WINDOW / 2, WINDOW));
  return box;
}
