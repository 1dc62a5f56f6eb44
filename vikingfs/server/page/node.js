// One node: its three layers, its links and its history.

import { get, grant, unlessMissing } from "./api.js";
import { byId, counted, lineOf, listen, make, nameOf, pathOf } from "./dom.js";
import { drawLines } from "./lines.js";

const TABS = { abstract: "Abstract", overview: "Overview", read: "Full text", links: "Links", history: "History" };
const LISTED = 200;
export const current = { uri: "", isDirectory: false, tab: "", first: 0, last: 0 };
let results = {};
let latest = 0;
let onOpen;

const opener = (text, uri, first) => make("button", { class: "link", onclick: () => onOpen(uri, { first }) }, text);
const mayEdit = () => !grant.read_only && (current.isDirectory || !/\.(pdf|docx)$/i.test(current.uri));
const nothing = (text) => make("p", { class: "quiet pad" }, text);

function drawLinks(links) {
  const item = {
    outgoing: (link) => [opener(pathOf(link.target) || link.target, link.target), ` from line ${link.line}`],
    incoming: (link) => [opener(pathOf(link.source), link.source, link.line), ` line ${link.line}`],
    broken: (link) => [`${link.target}, in `, opener(pathOf(link.source), link.source, link.line)],
  };
  const groups = Object.keys(item).filter((kind) => links[kind].length);
  const parts = groups.flatMap((kind) => [
    make("h3", {}, `${kind} (${links[kind].length})`),
    make("ul", {}, ...links[kind].slice(0, LISTED).map((link) => make("li", {}, ...item[kind](link)))),
  ]);
  return groups.length ? make("div", { class: "pad" }, ...parts) : nothing("No links.");
}

function drawVersion(version) {
  const what = version.moved_from ? `moved from ${pathOf(version.moved_from)}` : `before ${version.action}`;
  const where = version.uri === current.uri ? "" : `, ${pathOf(version.uri)}`;
  const label = `${new Date(version.time).toLocaleString()}, ${what}${where}`;
  if (version.moved_from) return make("p", {}, label);
  const load = async ({ target }) => {
    if (target.children.length > 1) return;
    const { text } = await get("diff", { uri: current.uri, version: version.id });
    target.append(text ? drawLines(text, { isDiff: true, isNumbered: false }) : nothing("The same as now."));
  };
  return make("details", { ontoggle: load }, make("summary", {}, label));
}

function drawPanel() {
  const result = results[current.tab];
  if (result === undefined) return nothing("Loading…");
  if (result instanceof Error) return nothing(result.message);
  if (current.tab === "links") return drawLinks(result);
  if (current.tab !== "history") {
    const isSource = current.tab === "read" && !current.isDirectory;
    return drawLines(result.text, isSource ? current : { isNumbered: false });
  }
  if (!result.length) return nothing("No earlier versions. History holds what vikingfs replaced, not an editor's saves.");
  return make("div", { class: "pad" }, ...result.slice(0, LISTED).map(drawVersion));
}

function sizeOf(tab) {
  const result = results[tab];
  if (!result || result instanceof Error) return "";
  if (tab === "links") return String(result.outgoing.length + result.incoming.length + result.broken.length);
  return tab === "history" ? String(result.length) : counted(result.tokens, "token");
}

function drawTabs() {
  const hadFocus = byId("tabs").contains(document.activeElement);
  const tabs = Object.entries(TABS).map(([tab, label]) => {
    const isCurrent = tab === current.tab;
    const properties = { role: "tab", "aria-selected": isCurrent, tabindex: isCurrent ? 0 : -1 };
    const name = tab === "read" && current.isDirectory ? "Listing" : label;
    return make("button", { ...properties, onclick: () => showTab(tab) }, name, make("small", {}, sizeOf(tab)));
  });
  byId("tabs").replaceChildren(...tabs);
  if (hadFocus) byId("tabs").querySelector("[aria-selected=true]").focus();
}

async function load(tab) {
  const asked = latest;
  const result = await get(tab, { uri: current.uri }).catch((error) => error);
  const describe = (value) => JSON.stringify(value instanceof Error ? value.message : value);
  if (asked !== latest || describe(result) === describe(results[tab])) return;
  const wasLoaded = tab in results;
  results[tab] = result;
  drawTabs();
  if (tab === "abstract" && byId("editor").hidden) byId("edit").hidden = !mayEdit() || result instanceof Error;
  const changesDiffs = tab === "read" && wasLoaded && current.tab === "history";
  if (tab === current.tab || changesDiffs) byId("panel").replaceChildren(drawPanel());
}

export async function showTab(tab) {
  current.tab = typeof tab === "number" ? Object.keys(TABS)[tab] : tab;
  drawTabs();
  byId("panel").replaceChildren(drawPanel());
  await load(current.tab);
}

// A directory's links cover every note below it, so they are fetched only when they are wanted.
export async function refresh() {
  const isWanted = (tab) => tab === current.tab || tab !== "links" || !current.isDirectory;
  await Promise.all(Object.keys(TABS).filter(isWanted).map(load));
}

export async function show(uri, { first = 0, last = first } = {}) {
  const asked = ++latest;
  const stat = await get("stat", { uri }).catch(unlessMissing);
  if (asked !== latest) return;
  const isDirectory = Boolean(stat?.is_dir);
  Object.assign(current, { uri, isDirectory, first, last, tab: isDirectory ? "overview" : "read" });
  results = {};
  const crumbs = lineOf(uri, grant.root).map((at, depth) => opener(depth ? nameOf(at) : at, at));
  byId("crumbs").replaceChildren(...crumbs);
  byId("edit").textContent = isDirectory ? "Edit abstract" : "Edit";
  byId("edit").hidden = !mayEdit() || !stat;
  await showTab(current.tab);
  byId("panel").scrollTop = 0;
  byId("panel").querySelector(".hit")?.scrollIntoView({ block: "center" });
  await refresh();
}

export function start(open) {
  onOpen = open;
  listen("tabs", "keydown", ({ key }) => {
    const [names, step] = [Object.keys(TABS), { ArrowRight: 1, ArrowLeft: -1 }[key]];
    return step && showTab((names.indexOf(current.tab) + step + names.length) % names.length);
  });
}
