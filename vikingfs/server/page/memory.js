// The view of what an agent believes, beside what a new conversation is told.

import { get, latestOnly } from "./api.js";
import { drawBelief, groupsOfBeliefs } from "./beliefs.js";
import { byId, fill, listen, make, nothing, paged } from "./dom.js";
import { atNote, go, link, place } from "./route.js";
import { counted, hasWords } from "./words.js";

const [latestGroups, latestStart] = [latestOnly(), latestOnly()];
let groups = [];

function drawGroup({ title, uri, about, isFolded, beliefs }) {
  const typed = byId("belief-words").value;
  const shown = beliefs.filter((belief) => hasWords([title, belief.text, ...(belief.tags ?? []).filter(Boolean)].join(" "), typed));
  const list = make("div", { class: "plain" }, paged(`beliefs ${title} ${uri}`, shown, drawBelief, 50));
  if (!shown.length) return null;
  if (isFolded) return make("details", { class: "group" }, make("summary", {}, title, ` (${shown.length})`), list);
  return make("div", { class: "group" }, make("h3", {}, uri ? link(title, atNote(uri)) : title, about && make("small", { class: "quiet" }, about)), list);
}

function draw() {
  const drawn = groups instanceof Error ? [nothing(groups.message)] : groups.map(drawGroup).filter(Boolean);
  const empty = byId("belief-words").value ? "No belief has those words." : "Nothing yet. Rules and facts are learned when a conversation ends.";
  fill(byId("beliefs"), drawn.length ? drawn : nothing(empty));
}

async function refreshStart() {
  const asked = [get("page/start", { project: place.project }), get("session/list"), get("fact/list", { status: "held" })];
  const found = await latestStart(Promise.all(asked));
  if (!found) return;
  const [{ text, tokens }, ...named] = found instanceof Error ? [{ text: found.message }] : found;
  const projects = [...new Set(["", place.project, ...named.flat().map(({ project }) => project)])].sort();
  if (`${projects}` !== `${[...byId("project").options].map(({ value }) => value)}`) {
    byId("project").replaceChildren(...projects.map((name) => make("option", { value: name }, name || "no project")));
  }
  byId("project").value = place.project;
  if (byId("start").textContent !== text) byId("start").textContent = text;
  byId("start-size").textContent = tokens ? `About ${counted(tokens, "token")}, as Claude Code and Codex get it.` : "";
}

async function refreshGroups() {
  groups = (await latestGroups(groupsOfBeliefs())) ?? groups;
  draw();
}

export const refresh = () => Promise.all([refreshGroups(), refreshStart()]);

export function start() {
  listen("belief-words", "input", draw);
  listen("project", "change", () => go({ project: byId("project").value }, { replace: true }));
}
