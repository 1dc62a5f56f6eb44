// One node: its three layers, its links and its history.

import { get, grant, latestOnly, post } from "./api.js";
import { button, byId, fill, listen, make, nothing } from "./dom.js";
import * as editor from "./editor.js";
import * as filing from "./filing.js";
import { drawLines, linesHolding, linesOf } from "./lines.js";
import { drawHistory, drawLinks, drawListing } from "./lists.js";
import { drawImage, drawMarkdown } from "./markdown.js";
import { atNote, go, keep, kept, link, place } from "./route.js";
import { changed } from "./updates.js";
import { counted, lineOf, nameOf, parentOf } from "./words.js";

const TABS = { abstract: "Abstract", overview: "Overview", read: "Full text", links: "Links", history: "History" };
const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|svg)$/i;
const latest = latestOnly();
const traces = new Map(); // by URI, what a file keeps when it is moved
let updating;
let node = { uri: "", stat: null, results: {} }; // no stat for what is not there
let drawn = "";
let ticking = null;

const uriNow = () => place.uri || grant.root;
const tabNow = () => (place.tab in TABS ? place.tab : node.stat?.is_dir ? "overview" : "read");
const noteNow = () => (node.results.read?.hash ? node.results.read : null);
const folder = () => (node.stat?.is_dir ? node.uri : parentOf(node.uri));

function request(tab, uri, stat) {
  if (tab === "read" && stat?.is_dir) return get("ls", { uri, attachments: true });
  if (tab === "read") return stat && IMAGE.test(uri) ? { image: stat.trace } : get("page/read", { uri, part: place.part });
  return get(["overview", "history"].includes(tab) ? `page/${tab}` : tab, { uri });
}

// Lines are marked by their words, so the mark moves with them, and goes when they do.
function marked(note) {
  if (place.part) return note.part ? { first: note.part[0], last: note.part[1] } : {};
  const [first, last] = place.lines.split("-").map(Number);
  if (!first) return {};
  if (!kept().words) keep({ words: linesOf(note.text).slice(first - 1, last || first).join("\n") });
  return (kept().words && linesHolding(note.text, kept().words, { first, last: last || first })) || {};
}

// One after the other, each on the text that the one before left.
function tick(line, box) {
  const [{ uri }, note, mark, before] = [node, noteNow(), box.checked ? "[x]" : "[ ]", ticking];
  const mine = (ticking = Promise.resolve(before).catch(() => null).then(async (last) => {
    const { text, hash } = last?.uri === uri ? last : note;
    const ticked = text.split("\n").map((each, at) => (at === line - 1 ? each.replace(/\[[ xX]\]/, mark) : each)).join("\n");
    return { uri, text: ticked, hash: (await post("page/save", { uri, text: ticked, hash })).hash };
  }));
  return mine.finally(async () => {
    if (mine !== ticking) return;
    drawn = "";
    await changed();
    if (mine === ticking) ticking = null;
  });
}

function drawNote(note) {
  if (note.image) return make("div", { class: "markdown" }, drawImage(node.uri, nameOf(node.uri)));
  if (place.source || !note.body) return drawLines(note.text, marked(note));
  const mayTick = !grant.read_only && /\.(md|markdown)$/i.test(node.uri);
  return drawMarkdown(note.body, marked(note), mayTick ? tick : null);
}

function drawPanel() {
  const [tab, result] = [tabNow(), node.results[tabNow()]];
  if (result instanceof Error) return nothing(result.status === 404 && node.results.history?.length ? "It is gone. History has what it held." : result.message);
  if (tab === "links") return drawLinks(result, node.uri);
  if (tab === "history") return drawHistory(result, node.uri);
  if (tab === "read") return node.stat.is_dir ? drawListing(result, node.uri) : drawNote(result);
  return result.body ? drawMarkdown(result.body) : make("p", { class: "markdown" }, result.text);
}

function drawRemarks() {
  const [note, remark] = [tabNow() === "read" && noteNow(), (...parts) => make("p", { class: "remark" }, ...parts)];
  const unpin = (layer) => button(`Unpin ${layer}`, () => filing.unpin(node.uri, layer), { class: "writes" });
  const settle = () => post("page/save", { uri: node.uri, text: note.text, hash: note.hash }).then(changed);
  const at = note?.parts?.indexOf(node.uri) ?? -1;
  return [
    ...(node.stat?.pinned ?? []).map((layer) => remark(`The ${layer} is pinned: it stays as it was written, whatever the notes say. `, unpin(layer))),
    note?.is_out_of_step && remark("This is shown as agents are told it. The file still has words that were corrected elsewhere. ", button("Update the file", settle, { class: "writes" })),
    note && place.part && !note.part && remark(`It has no part “${place.part}”.`),
    at >= 0 && note.parts.length > 1 && remark(
      `Part ${at + 1} of ${note.parts.length} of this conversation. `,
      at > 0 && link("Earlier", atNote(note.parts[at - 1])), " ",
      note.parts[at + 1] && link("Later", atNote(note.parts[at + 1])),
    ),
  ];
}

function sizeOf(tab) {
  const result = node.results[tab];
  if (!result || result instanceof Error || result.image) return "";
  if (tab === "links") return String(result.outgoing.length + result.incoming.length + result.broken.length);
  return Array.isArray(result) ? String(result.length) : counted(result.tokens, "token");
}

function drawTabs() {
  const hadFocus = byId("tabs").contains(document.activeElement);
  const tabs = Object.entries(TABS).map(([tab, label], at) => {
    const properties = { role: "tab", "aria-selected": tab === tabNow(), tabindex: tab === tabNow() ? 0 : -1 };
    return button([tab === "read" && node.stat?.is_dir ? "Listing" : label, make("small", {}, sizeOf(tab))], () => showTab(at), properties);
  });
  byId("tabs").replaceChildren(...tabs);
  if (hadFocus) byId("tabs").querySelector("[aria-selected=true]").focus();
}

function draw() {
  const { uri, stat, results } = node;
  const result = results[tabNow()];
  drawTabs();
  fill(byId("crumbs"), lineOf(uri, grant.root).map((at, depth) => link(depth ? nameOf(at) : at, atNote(at))));
  fill(byId("remarks"), drawRemarks());
  document.title = `${nameOf(uri)} · vikingfs`;
  byId("edit").textContent = stat?.is_dir ? "Edit abstract" : "Edit";
  byId("edit").hidden = !stat?.is_dir && !noteNow()?.is_editable;
  byId("rename").hidden = byId("delete").hidden = !stat || uri === grant.root;
  byId("source").hidden = !noteNow()?.body || tabNow() !== "read";
  byId("source").ariaPressed = Boolean(place.source);
  // A diff is against the text as it is now.
  const state = JSON.stringify([uri, tabNow(), result.message ?? result, stat?.hash, Boolean(results.history?.length), grant.read_only, place.source, place.lines, kept().words]);
  if (state !== drawn) fill(byId("panel"), drawPanel());
  drawn = state;
}

async function load(uri, isQuick) {
  const stat = await get("page/stat", { uri }).catch((error) => ([0, 401].includes(error.status) ? Promise.reject(error) : null));
  const tab = place.tab in TABS ? place.tab : stat?.is_dir ? "overview" : "read";
  // A directory's links cover every note below it, so they are fetched only when they are wanted.
  const wanted = Object.keys(TABS).filter((each) => each === tab || (!isQuick && (each !== "links" || !stat?.is_dir)));
  const results = await Promise.all(wanted.map((each) => Promise.resolve(request(each, uri, stat)).catch((error) => error)));
  return { uri, stat, results: Object.fromEntries(wanted.map((each, at) => [each, results[at]])) };
}

async function followMove(uri) {
  const trace = traces.get(uri) ?? kept().trace ?? "";
  const now = await get("page/whereabouts", { uri, trace }).catch(() => null);
  if (!now || uri !== uriNow()) return;
  editor.moved(uri, now);
  node.uri = node.uri === uri ? now : node.uri;
  await go({ uri: now }, { replace: true });
}

// False if the reader has gone on meanwhile. One that is overtaken waits for the later one.
async function update(isQuick) {
  const uri = uriNow();
  let awaited;
  updating = loadAndDraw(isQuick);
  while (awaited !== updating) await (awaited = updating);
  return uri === uriNow() && uri === node.uri;
}

async function loadAndDraw(isQuick) {
  const loaded = await latest(load(uriNow(), isQuick));
  if (loaded instanceof Error) throw loaded;
  if (!loaded || loaded.uri !== uriNow()) return;
  if (!loaded.stat && !editor.isNew()) await followMove(loaded.uri);
  if (loaded.uri !== uriNow()) return;
  if (loaded.stat) traces.set(loaded.uri, loaded.stat.trace);
  if (loaded.stat && loaded.stat.trace !== kept().trace) keep({ trace: loaded.stat.trace });
  node = { ...loaded, results: { ...(isQuick && loaded.uri === node.uri ? node.results : {}), ...loaded.results } };
  draw();
}

export async function refresh() {
  await update(false);
  await editor.refresh();
}

function topLine() {
  const { top } = byId("panel").getBoundingClientRect();
  return [...byId("panel").querySelectorAll("[data-line]")].find((each) => each.getBoundingClientRect().top >= top)?.dataset.line;
}

export async function show(before) {
  const [isSame, line] = [node.uri === uriNow() && before.tab === place.tab, byId("panel").scrollTop && topLine()];
  const isAtMark = !isSame || before.lines !== place.lines || before.part !== place.part || kept().isFollowed;
  await editor.arriveAt(uriNow());
  if (!(await update(true))) return;
  const hit = byId("panel").querySelector(".hit");
  if (!isSame) byId("panel").scrollTop = 0;
  if (hit && (isAtMark || before.source !== place.source)) hit.scrollIntoView({ block: hit.nextElementSibling?.matches(".hit") && place.part ? "start" : "center" });
  else if (isSame && line && before.source !== place.source) [...byId("panel").querySelectorAll("[data-line]")].findLast((each) => +each.dataset.line <= line)?.scrollIntoView();
  refresh().catch(() => null); // the other tabs' sizes
}

export const showTab = (at) => go({ tab: Object.keys(TABS).at(at) }, { replace: true });

export function start() {
  listen("source", "click", () => go({ source: place.source ? "" : "1" }, { replace: true }));
  listen("edit", "click", () => {
    const [isAsRead, line] = [/\.(md|markdown|txt)$/i.test(node.uri), tabNow() === "read" && byId("panel").scrollTop && topLine()];
    return Promise.all([go({ pane: "node" }, { replace: true }), editor.begin(node.uri, node.stat.is_dir, isAsRead ? noteNow() : null, +line || 1)]);
  });
  listen("new", "click", () => filing.add(folder()));
  listen("rename", "click", () => filing.rename(node.uri, node.stat.is_dir));
  listen("delete", "click", () => filing.remove(node.uri, node.stat));
  listen("tabs", "keydown", ({ key }) => {
    const [names, step] = [Object.keys(TABS), { ArrowRight: 1, ArrowLeft: -1 }[key]];
    return step && showTab((names.indexOf(tabNow()) + step) % names.length);
  });
}
