// Joins the views, and shows the one that the address names.

import { connection, grant } from "./api.js";
import * as conversations from "./conversations.js";
import { byId, fill, guarded, listen } from "./dom.js";
import { showDrafts } from "./drafts.js";
import * as editor from "./editor.js";
import * as memory from "./memory.js";
import * as node from "./node.js";
import * as route from "./route.js";
import * as search from "./search.js";
import * as signin from "./signin.js";
import * as status from "./status.js";
import * as tree from "./tree.js";
import * as updates from "./updates.js";
import { ROOT } from "./words.js";

const { place } = route;
const VIEWS = { notes: "Notes", memory: "Memory", conversations: "Conversations" };
const FOCUS = { tree: "tree", node: "panel", results: "hits", memory: "beliefs", conversations: "sessions" };
let [inNotes, isFollowing] = [{}, false]; // where the reader last was among the notes

const viewNow = () => (place.view in VIEWS && grant.root === ROOT ? place.view : "notes");
const isInSight = (element) => element.checkVisibility({ visibilityProperty: true });

function showFrame() {
  const draw = ([view, label]) => route.link(label, { view: view === "notes" ? "" : view }, { "aria-current": view === viewNow() && "page" });
  fill(byId("views"), Object.entries(VIEWS).map(draw));
  for (const view in VIEWS) byId(view).hidden = view !== viewNow();
  byId("views").hidden = grant.root !== ROOT;
  byId("search").hidden = false;
  byId("panes").hidden = viewNow() !== "notes";
  document.body.dataset.pane = route.pane();
  for (const button of byId("panes").children) button.ariaPressed = button.dataset.pane === route.pane();
}

// The focus goes along if what had it is gone or out of sight.
function keepFocus(had) {
  const active = document.activeElement;
  if (had === document.body || (active !== document.body && isInSight(active))) return;
  const id = viewNow() === "notes" ? FOCUS[route.pane()] : FOCUS[viewNow()];
  byId(id === "panel" && editor.isOpen() ? "draft" : id).focus({ preventScroll: true });
}

async function arrive(before) {
  const had = document.activeElement;
  if (before.uri !== place.uri && !editor.mayLeave()) return route.go(before, { replace: true });
  showFrame();
  if (viewNow() === "notes") {
    const last = inNotes;
    inNotes = { ...place };
    await Promise.all([node.show(last), search.show(last).then(() => tree.show(last))]);
  } else {
    document.title = `${VIEWS[viewNow()]} · vikingfs`;
    await refresh();
  }
  return keepFocus(had);
}

function refresh() {
  if (viewNow() !== "notes") return { memory, conversations }[viewNow()].refresh();
  return Promise.all([tree.refresh(), node.refresh(), search.refresh()]);
}

function onKey(event) {
  if (event.target.matches("input:not([type=checkbox]), textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return null;
  if (byId("dialog").open || !grant.workspace) return null;
  const press = (id) => byId(id)?.checkVisibility() && byId(id).click();
  const inPane = async (pane, id) => (await route.go({ view: "", pane }, { replace: viewNow() === "notes" }), byId(id).focus());
  const action = {
    "/": () => byId("query").select(),
    t: () => inPane("tree", "tree"),
    a: () => inPane("tree", "about"),
    r: () => inPane("node", editor.isOpen() ? "draft" : "panel"),
    m: () => route.go({ view: "memory" }).then(() => byId("beliefs").focus()),
    c: () => route.go({ view: "conversations" }).then(() => byId("sessions").focus()),
    s: () => press("source"),
    e: () => press("edit"),
    n: () => press("new"),
    u: () => press("undo"),
    ...Object.fromEntries([0, 1, 2, 3, 4].map((at) => [at + 1, () => viewNow() === "notes" && node.showTab(at)])),
  }[event.key];
  if (action) event.preventDefault();
  return action?.();
}

async function signedIn() {
  status.showLimits();
  showDrafts();
  inNotes = {};
  await route.arrive();
  if (!isFollowing) updates.follow(refresh);
  isFollowing = true;
}

route.start(arrive);
editor.start(refresh);
for (const part of [conversations, memory, node, search, tree]) part.start();
listen("panes", "click", ({ target }) => target.dataset.pane && route.go({ pane: target.dataset.pane }, { replace: true }));
addEventListener("keydown", guarded(onKey));
addEventListener("storage", showDrafts);
connection.addEventListener("change", status.showConnection);
guarded(signin.start)(signedIn);
