// A search: its hits, its walk, and what `recall` makes of the same query.

import { get } from "./api.js";
import { byId, listen, make, pathOf, showPane } from "./dom.js";
import * as tree from "./tree.js";

let asked = null; // { query, mode }
let lastFound = "";
let onOpen;

function drawHit(hit) {
  const open = () => onOpen(hit.uri, { first: hit.start_line, last: hit.end_line });
  const place = make("span", { class: "place" }, pathOf(hit.uri));
  const details = make("span", { class: "quiet" }, `${hit.start_line}:${hit.end_line} · ${hit.score.toFixed(2)}`);
  const excerpt = make("span", { class: "excerpt" }, hit.text.replace(/\s+/g, " "));
  return make("li", {}, make("button", { class: "result", onclick: open }, place, details, excerpt));
}

async function recall() {
  const [mine, budget] = [asked, Math.max(1, Math.round(byId("budget").valueAsNumber) || 1)];
  const recalled = await get("recall", { ...mine, budget });
  if (mine !== asked) return;
  byId("recalled").textContent = recalled.refused ? `Refused: ${recalled.reason}` : recalled.text;
  byId("recalled").classList.toggle("quiet", recalled.refused);
  byId("spent").textContent = recalled.tokens;
}

export async function refresh() {
  const mine = asked;
  if (!mine) return null;
  const found = await get("find", mine);
  if (mine !== asked) return null;
  const notes = [found.hits.length ? `confidence ${found.confidence.toFixed(2)}` : "nothing found", ...found.warnings];
  byId("found").textContent = notes.join("; ");
  if (JSON.stringify([found.hits, found.trace]) !== lastFound) {
    lastFound = JSON.stringify([found.hits, found.trace]);
    byId("hits").replaceChildren(...found.hits.map(drawHit));
    await tree.showWalk(found.trace);
  }
  await recall();
  return found.hits[0];
}

export async function run() {
  const query = byId("query").value.trim();
  asked = query ? { query, mode: byId("mode").value } : null;
  lastFound = "";
  byId("results-pane").hidden = byId("panes").lastElementChild.hidden = !asked;
  showPane(asked ? "results" : "tree");
  if (!asked) return tree.showWalk([]);
  const best = await refresh();
  if (best && byId("editor").hidden) await onOpen(best.uri, { first: best.start_line, last: best.end_line, stays: true });
}

export function start(open) {
  onOpen = open;
  listen("search", "submit", (event) => {
    event.preventDefault();
    return run();
  });
  listen("mode", "change", run);
  listen("query", "input", () => !byId("query").value && run());
  listen("budget", "input", () => asked && recall());
  listen("clear", "click", () => {
    byId("query").value = "";
    return run();
  });
}
