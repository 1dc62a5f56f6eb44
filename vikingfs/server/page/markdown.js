// Draws the tree that the server made of a note. Only these tags, and no attribute but those named here.

import { imageAt } from "./api.js";
import { make } from "./dom.js";
import { atNote, link } from "./route.js";

const TAGS = new Set("p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong mark del sup span br hr table tr th td aside article details summary".split(" "));
const ELSEWHERE = /^(https?:\/\/|mailto:)/i;
const WIDTH = /(?:^|\|)(\d+)(?:x\d+)?$/; // as Obsidian writes it

export function drawImage(uri, words = "") {
  const image = make("img", { alt: words.replace(WIDTH, ""), width: words.match(WIDTH)?.[1] });
  imageAt(uri).then((address) => (image.src = address), (error) => image.replaceWith(make("span", { class: "broken" }, error.message)));
  return image;
}

// The smallest blocks that hold the marked lines get the mark. Without `onTask`, a task cannot be ticked.
export function drawMarkdown(body, { first = 0, last = 0 } = {}, onTask = null) {
  let marks = 0;
  function draw(node) {
    if (typeof node === "string") return node;
    const marksBefore = marks;
    const children = node.children.map(draw);
    if (node.tag === "task") {
      const box = make("input", { type: "checkbox", "aria-label": "Done", "data-key": node.line, onchange: () => onTask(node.line, box) });
      return Object.assign(box, { checked: node.done, disabled: !onTask });
    }
    if (node.tag === "img") return drawImage(node.uri, children.filter((child) => typeof child === "string").join(""));
    if (node.uri) return link(children, atNote(node.uri, { part: node.part }));
    if (ELSEWHERE.test(node.url ?? "")) return make("a", { href: node.url, target: "_blank", rel: "noopener noreferrer", class: "elsewhere", title: node.url }, children);
    const element = make(TAGS.has(node.tag) ? node.tag : "span", { class: node.style, start: node.start, title: node.title }, children);
    if (!node.lines) return element;
    const [start, end] = node.lines;
    element.dataset.line = element.dataset.key = start;
    element.dir = "auto";
    if (start <= last && first <= end && (marks === marksBefore || (first <= start && end <= last))) {
      marks += 1;
      element.classList.add("hit");
      element.open = true;
    }
    return element;
  }
  return make("div", { class: "markdown" }, body.map(draw));
}
