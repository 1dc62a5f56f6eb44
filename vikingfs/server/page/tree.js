// The tree: as it is, ordered by a question, or with a search's walk drawn on it.

import { get, grant, unlessMissing } from "./api.js";
import { byId, listen, make } from "./dom.js";
import { atNote, go, place as where } from "./route.js";
import { childOf, counted, lineOf, nameOf, parentOf } from "./words.js";

const PAGE = 200;
const CITED = /\[(?:[^\]]* )?lines? (\d+)(?:\D(\d+))?\]/g; // before each quotation of a ranked entry
const listings = new Map(); // a directory's URI → its entries
const shown = new Map(JSON.parse(sessionStorage.getItem("open"))); // an open directory's URI → how many of its entries are drawn
let walk = null; // { steps, below, shown }
let rows = [];
let cursor = 0;
let selected = "";
let about = "";
const unfolded = new Set(); // directories that also show what has nothing on the question

async function load(uri) {
  const [asked, list] = [about, async (given) => (await get("ls", { uri, ...given }).catch(unlessMissing)) ?? []];
  const ranked = asked && !walk ? await list({ about: asked }) : null;
  const rest = !ranked?.length || unfolded.has(uri) ? await list({}) : [];
  if (asked === about) listings.set(uri, [...(ranked ?? []), ...rest.filter((entry) => !ranked?.some((each) => each.uri === entry.uri))]);
}

const opened = () => walk?.shown ?? shown;

function* rowsBelow(uri, level) {
  const limit = opened().get(uri);
  const visited = walk?.below.get(uri) ?? [];
  const others = (listings.get(uri) ?? []).filter((entry) => !visited.some((step) => step.uri === entry.uri));
  for (const entry of [...visited, ...others.slice(0, limit)]) {
    yield { entry, level };
    if (opened().has(entry.uri)) yield* rowsBelow(entry.uri, level + 1);
  }
  if (others.length > limit) {
    yield { more: uri, level, text: `${others.length - limit} ${limit ? "more" : "not looked at"}` };
  } else if (!unfolded.has(uri) && others.some((entry) => entry.folded)) {
    yield { more: uri, level, text: `${Math.max(...others.map((entry) => entry.folded))} more with little or nothing on it` };
  }
}

function drawRow(row, place) {
  const { entry, level } = row;
  const step = entry && walk?.steps.get(entry.uri);
  const element = make("div", {
    id: `row-${place}`,
    class: `row ${step?.action ?? (entry?.score ? "ranked" : "")}`,
    role: "treeitem",
    "aria-level": level + 1,
    "aria-selected": entry?.uri === selected,
    "aria-expanded": entry?.is_dir ? opened().has(entry.uri) : undefined,
    onclick: (event) => activate(place, event.target.classList.contains("twist")),
  });
  element.style.setProperty("--level", level);
  if (!entry) {
    element.append(make("span", { class: "twist" }), make("span", { class: "more" }, `… ${row.text}`));
    return element;
  }
  const name = entry.uri === grant.root ? entry.uri : nameOf(entry.uri) + (entry.is_dir ? "/" : "");
  const size = entry.is_dir && entry.notes ? counted(entry.notes, "note") : "";
  const mark = make("span", { class: "mark" }, step ? `${step.action} ${step.score.toFixed(2)}` : (entry.score?.toFixed(2) ?? size));
  if (step) mark.style.setProperty("--score", `${Math.min(step.score / walk.best, 1) * 100}%`);
  const line = step?.why ?? (entry.score ? entry.abstract.replace(CITED, "").trim() : entry.abstract);
  element.append(
    make("span", { class: "twist", "aria-hidden": true }),
    make("span", { class: entry.is_dir ? "name directory" : "name", title: name }, name),
    mark,
    make("span", { class: "about", title: line }, line),
  );
  return element;
}

function draw() {
  const before = rows[cursor]?.entry?.uri;
  const top = { entry: { uri: grant.root, is_dir: true }, level: 0 };
  rows = [top, ...(opened().has(grant.root) ? rowsBelow(grant.root, 1) : [])];
  byId("tree").replaceChildren(...rows.map(drawRow));
  sessionStorage.setItem("open", JSON.stringify([...shown]));
  const same = rows.findIndex((row) => before && row.entry?.uri === before);
  point(same < 0 ? cursor : same, false);
}

function point(place, scrolls = true) {
  byId(`row-${cursor}`)?.classList.remove("cursor");
  cursor = Math.max(0, Math.min(place, rows.length - 1));
  byId(`row-${cursor}`).classList.add("cursor");
  byId("tree").setAttribute("aria-activedescendant", `row-${cursor}`);
  if (scrolls) byId(`row-${cursor}`).scrollIntoView({ block: "nearest" });
}

async function toggle(uri) {
  if (!opened().delete(uri)) {
    opened().set(uri, walk?.below.has(uri) ? 0 : PAGE);
    await Promise.all([...opened().keys()].filter((each) => each === uri || each.startsWith(childOf(uri, ""))).map(load));
  }
  draw();
}

async function activate(place, onlyToggles) {
  const { entry, more } = rows[place];
  point(place);
  if (more) {
    opened().set(more, opened().get(more) + PAGE);
    if (about) await load(unfolded.add(more) && more);
    return draw();
  }
  const [, first, last = first] = (entry.score && [...entry.abstract.matchAll(CITED)][0]) || [];
  if (!entry.is_dir) return go(atNote(entry.uri, { lines: first ? `${first}-${last}` : "" }));
  const toggles = onlyToggles || entry.uri === selected || !opened().has(entry.uri);
  return Promise.all([toggles && toggle(entry.uri), onlyToggles || go(atNote(entry.uri, { pane: "tree" }))]);
}

async function onKey(event) {
  const { entry, level } = rows[cursor];
  const isOpen = entry && opened().has(entry.uri);
  const parent = rows.findLastIndex((row, place) => place < cursor && row.level < level);
  const action = {
    ArrowDown: () => point(cursor + 1),
    ArrowUp: () => point(cursor - 1),
    Home: () => point(0),
    End: () => point(rows.length),
    ArrowRight: () => entry?.is_dir && (isOpen ? point(cursor + 1) : toggle(entry.uri)),
    ArrowLeft: () => (isOpen ? toggle(entry.uri) : point(parent)),
    Enter: () => activate(cursor, false),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  await action();
}

async function select(uri) {
  if (uri === selected) return;
  selected = uri;
  const line = uri.startsWith(grant.root) ? lineOf(uri, grant.root) : [];
  for (const [depth, directory] of line.slice(0, -1).entries()) {
    if (!listings.has(directory)) await load(directory);
    const place = (listings.get(directory) ?? []).findIndex((entry) => entry.uri === line[depth + 1]);
    const isDrawn = walk?.below.get(directory)?.some((entry) => entry.uri === line[depth + 1]);
    opened().set(directory, Math.max(opened().get(directory) ?? 0, isDrawn ? 0 : Math.max(place + 1, PAGE)));
  }
  draw();
  const place = rows.findIndex((row) => row.entry?.uri === uri);
  if (place >= 0) point(place);
}

export async function showWalk(trace) {
  const drawn = trace.length ? { steps: new Map(), below: new Map(), shown: new Map(), best: 1e-9 } : null;
  for (const step of trace) {
    drawn.steps.set(step.uri, step);
    drawn.best = Math.max(drawn.best, step.score);
    for (const uri of lineOf(step.uri, grant.root).slice(1)) {
      const siblings = drawn.below.get(parentOf(uri)) ?? [];
      if (!siblings.some((entry) => entry.uri === uri)) siblings.push({ uri, is_dir: uri !== step.uri || step.is_dir });
      drawn.below.set(parentOf(uri), siblings);
      drawn.shown.set(parentOf(uri), 0);
    }
  }
  walk = drawn;
  byId("tree-title").textContent = walk ? "The walk" : "Tree";
  byId("clear").hidden = !walk;
  byId("asking").hidden = Boolean(walk);
  draw();
  await refresh();
}

export async function refresh() {
  await Promise.all([...opened().keys()].filter((uri) => uri.startsWith(grant.root) && lineOf(uri, grant.root).every((above) => opened().has(above))).map(load));
  draw();
}

export async function show(before) {
  if (before.uri === undefined) {
    shown.set(grant.root, shown.get(grant.root) ?? PAGE);
    selected = "";
  }
  if (before.about !== where.about) {
    about = byId("about").value = where.about;
    unfolded.clear();
    listings.clear();
    await refresh();
  }
  await select(where.uri || grant.root);
}

export function start() {
  listen("tree", "keydown", onKey);
  listen("about", "input", () => !byId("about").value && go({ about: "" }));
  listen("asking", "submit", async (event) => {
    event.preventDefault();
    await go({ about: byId("about").value.trim(), pane: "tree" });
    byId("tree").focus();
    point(1);
  });
}
