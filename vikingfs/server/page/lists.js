// The tabs that are lists: a directory's entries, a node's links, and its earlier versions.

import { get } from "./api.js";
import { button, make, nothing, paged } from "./dom.js";
import { restore } from "./filing.js";
import { drawLines } from "./lines.js";
import { atNote, link } from "./route.js";
import { pathOf, timeNamed } from "./words.js";

const BEFORE = { rm: "it was deleted", write: "a save", edit: "an edit", append: "an addition", restore: "a restore" };

export function drawListing(entries, uri) {
  const draw = (entry) => [link(entry.name + (entry.is_dir ? "/" : ""), atNote(entry.uri)), make("div", { class: "quiet" }, entry.abstract)];
  return entries.length ? make("div", { class: "pad plain" }, paged(`entries ${uri}`, entries, draw)) : nothing("It is empty.");
}

export function drawLinks(links, uri) {
  const source = (each) => link(`${pathOf(each.source)}, line ${each.line}`, atNote(each.source, { lines: `${each.line}-${each.line}` }));
  const target = (each) => link(pathOf(each.target) || each.target, atNote(each.target, { part: each.heading }));
  const draw = {
    outgoing: (each) => [target(each), ...(each.source === uri ? [` from line ${each.line}`] : [" from ", source(each)])],
    incoming: source,
    broken: (each) => [`${each.target}, in `, source(each)],
  };
  const groups = Object.keys(draw).filter((kind) => links[kind].length);
  const parts = groups.flatMap((kind) => [make("h3", {}, `${kind} (${links[kind].length})`), ...paged(`${kind} ${uri}`, links[kind], draw[kind])]);
  return groups.length ? make("div", { class: "pad" }, parts) : nothing("No links.");
}

function drawVersion(version, uri) {
  const what = version.moved_from ? `moved from ${pathOf(version.moved_from)}` : `before ${BEFORE[version.action] ?? version.action}`;
  const label = `${version.now === uri ? "" : `${pathOf(version.now)}: `}${timeNamed(version.time)}, ${what}`;
  if (version.moved_from) return label;
  const diff = make("div");
  async function load({ target }) {
    if (!target.open || diff.hasChildNodes()) return;
    const { text } = await get("diff", { uri: version.now, version: version.id });
    diff.append(text ? drawLines(text, { isDiff: true }) : nothing("The same as now."));
  }
  const choices = make(
    "p",
    { class: "quiet" },
    button("Restore this version", () => restore(version.now, version.id), { class: "writes" }),
    " Lines with − are in it, and those with + have come since.",
  );
  return make("details", { ontoggle: load, "data-key": version.id + version.uri }, make("summary", {}, label), choices, diff);
}

export function drawHistory(versions, uri) {
  if (!versions.length) return nothing("No earlier versions. History holds what vikingfs replaced, not an editor's saves.");
  return make("div", { class: "pad plain" }, paged(`history ${uri}`, versions, (version) => drawVersion(version, uri)));
}
