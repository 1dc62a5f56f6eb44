// How the connection stands, and how the index stands against the disk.

import { connection, get, grant } from "./api.js";
import { byId, fill, make, paged } from "./dom.js";
import { atNote, link } from "./route.js";
import { ROOT, counted, pathOf } from "./words.js";

const LISTED = 20;
const STATES = { lost: "Offline", refused: "Signed out", open: "Connected" };
let [isWanted, due] = [true, 0];

function list(title, items, describe) {
  const draw = (item) => [link(pathOf(item.uri), atNote(item.uri)), describe(item)];
  return items.length ? [make("h3", {}, `${title} (${items.length})`), ...paged(title, items, draw, LISTED)] : [];
}

function show(summary, kind, ...details) {
  const box = byId("status");
  Object.assign(box, { hidden: false, className: kind });
  box.firstElementChild.textContent = summary;
  fill(box.lastElementChild, ...details);
}

export function showConnection() {
  show(STATES[connection.state], connection.state === "open" ? "level" : "cut", make("p", {}, `${STATES[connection.state]}.`));
  [isWanted, due] = [true, 0];
}

export function showLimits() {
  const limits = [grant.read_only && "Read-only", grant.root !== ROOT && `Only ${pathOf(grant.root)}/`, grant.peer && `As ${grant.peer}`];
  byId("limits").textContent = limits.filter(Boolean).join(" · ");
  byId("limits").hidden = !byId("limits").textContent;
  document.body.classList.toggle("read-only", grant.read_only);
}

export const expire = () => (isWanted = true);

export async function refreshIfDue() {
  const started = Date.now();
  if (!isWanted || grant.root !== ROOT || started < due) return;
  const status = await get("status");
  due = Date.now() + 10 * (Date.now() - started); // it checks every file
  const work = [
    status.watcher_problem,
    status.unsynced && `${counted(status.unsynced, "file")} to read`,
    status.pending && `${counted(status.pending, "text")} to embed`,
    status.chat_pending && `${counted(status.chat_pending, "job")} for the chat model`,
  ].filter(Boolean);
  const remarks = status.skipped.length + status.warnings.length + status.flagged.length + status.conflicts.length;
  const unsearched = Object.entries(status.unsearched).map(([suffix, count]) => `${count} ${suffix}`);
  isWanted = work.length > 0;
  show(
    [status.watcher_problem ? "Not in sync" : (work[0] ?? "In sync"), remarks && counted(remarks, "remark")].filter(Boolean).join(" · "),
    work.length ? "busy" : "level",
    make("p", {}, [counted(status.files, "file"), counted(status.passages, "passage"), ...work].join(", ")),
    Object.entries(status.models).map(([kind, model]) => make("p", { class: "quiet" }, `${kind}: ${model}`)),
    unsearched.length && make("p", { class: "quiet" }, `not searched: ${unsearched.join(", ")}`),
    status.advice.map((advice) => make("p", {}, advice)),
    list("Conflict copies", status.conflicts.map((uri) => ({ uri })), () => ""),
    list("Masked in prompts", status.flagged, (flag) => `, line ${flag.line}: ${flag.kind}`),
    list("Skipped", status.skipped, (problem) => `: ${problem.reason}`),
    list("Warnings", status.warnings, (problem) => `: ${problem.reason}`),
  );
}
