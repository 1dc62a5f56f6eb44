// A search: its hits, its walk, and what `recall` makes of the same query.

import { get, latestOnly } from "./api.js";
import { byId, fill, listen, make } from "./dom.js";
import * as editor from "./editor.js";
import { atNote, go, link, place } from "./route.js";
import * as tree from "./tree.js";
import { linesNamed, pathOf } from "./words.js";

const [latestFound, latestRecalled] = [latestOnly(), latestOnly()];
let hits = [];
let drawn = "";

const asked = () => ({ query: place.q, mode: place.mode || "tree" });
const atHit = (hit) => atNote(hit.uri, { lines: `${hit.start_line}-${hit.end_line}` });

function drawHit(hit) {
  const parts = [
    make("span", { class: "place" }, pathOf(hit.uri)),
    make("span", { class: "quiet" }, `${linesNamed(hit.start_line, hit.end_line)} · ${hit.score.toFixed(2)}`),
    make("span", { class: "excerpt" }, hit.text.replace(/^(#+ |---$)/gm, "").replace(/\s+/g, " ")),
  ];
  return make("li", { "data-key": hit.text }, link(parts, atHit(hit), { class: "result", keeping: { words: hit.text } }));
}

function showRecalled(text, tokens, kind = "") {
  Object.assign(byId("recalled"), { className: `told ${kind}` });
  if (byId("recalled").textContent !== text) byId("recalled").textContent = text;
  byId("spent").textContent = tokens;
}

async function recall() {
  const budget = Math.max(1, Math.round(byId("budget").valueAsNumber) || 1);
  const recalled = await latestRecalled(place.q ? get("recall", { ...asked(), budget }) : undefined);
  if (recalled instanceof Error) showRecalled(`The recall failed: ${recalled.message}`, "–", "failure");
  else if (recalled) showRecalled(recalled.refused ? `Refused: ${recalled.reason}` : recalled.text, recalled.tokens, recalled.refused ? "quiet" : "");
}

async function find() {
  const found = await latestFound(place.q ? get("find", asked()) : { hits: [], trace: [], warnings: [] });
  if (!found) return;
  const [hasFailed, trace] = [found instanceof Error, found.trace ?? []];
  hits = found.hits ?? [];
  const notes = hasFailed
    ? [`The search failed: ${found.message}`]
    : [found.searched_for && `searched for “${found.searched_for}”`, hits.length ? `confidence ${found.confidence.toFixed(2)}` : "nothing found", ...found.warnings];
  Object.assign(byId("found"), { textContent: notes.filter(Boolean).join("; "), className: hasFailed ? "failure" : "quiet" });
  if (JSON.stringify([hits, trace]) === drawn) return;
  drawn = JSON.stringify([hits, trace]);
  fill(byId("hits"), hits.map(drawHit));
  await tree.showWalk(trace);
}

export const refresh = () => Promise.all([find(), recall()]);

export async function show(before) {
  byId("results-pane").hidden = byId("panes").lastElementChild.hidden = !place.q;
  if (before.q === place.q && before.mode === place.mode) return;
  [byId("query").value, byId("mode").value] = [place.q, asked().mode];
  [hits, drawn, byId("found").textContent] = [[], "", "Searching…"];
  fill(byId("hits"));
  showRecalled("", "–");
  await refresh();
}

async function run() {
  const [q, mode] = [byId("query").value.trim(), byId("mode").value === "tree" ? "" : byId("mode").value];
  const isRepeated = q === place.q && mode === place.mode;
  await go({ q, mode, view: "", pane: q ? "results" : "tree" });
  if (isRepeated) await refresh();
  if (q !== place.q || !hits.length || editor.isOpen()) return;
  await go({ ...atHit(hits[0]), pane: "results" }, { replace: true, keeping: { words: hits[0].text, trace: null } });
}

export function start() {
  listen("search", "submit", (event) => {
    event.preventDefault();
    return run();
  });
  listen("mode", "change", run);
  listen("query", "input", () => !byId("query").value && place.q && run());
  listen("budget", "input", () => {
    showRecalled("", "–");
    return recall();
  });
  listen("clear", "click", async () => {
    await go({ q: "", pane: "tree" });
    byId("tree").focus();
  });
}
