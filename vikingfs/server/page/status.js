// How the index stands against the disk.

import { get } from "./api.js";
import { byId, counted, make, pathOf } from "./dom.js";

const LISTED = 20;

function list(title, items, describe) {
  const lines = items.slice(0, LISTED).map((item) => make("li", {}, `${pathOf(item.uri)}${describe(item)}`));
  return items.length ? [make("h3", {}, `${title} (${items.length})`), make("ul", {}, ...lines)] : [];
}

// Returns whether work is still under way.
export async function refresh() {
  const status = await get("status");
  const work = [
    status.unsynced && `${counted(status.unsynced, "file")} to read`,
    status.pending && `${counted(status.pending, "text")} to embed`,
    status.chat_pending && `${counted(status.chat_pending, "job")} for the chat model`,
  ].filter(Boolean);
  const remarks = status.skipped.length + status.warnings.length + status.flagged.length + status.conflicts.length;
  const unsearched = Object.entries(status.unsearched).slice(0, LISTED).map(([suffix, count]) => `${count} ${suffix}`);
  const box = byId("status");
  box.hidden = false;
  box.className = work.length ? "busy" : "level";
  box.firstElementChild.textContent = [work[0] ?? "In sync", remarks && counted(remarks, "remark")].filter(Boolean).join(" · ");
  box.lastElementChild.replaceChildren(
    make("p", {}, [counted(status.files, "file"), counted(status.passages, "passage"), ...work].join(", ")),
    ...Object.entries(status.models).map(([kind, model]) => make("p", { class: "quiet" }, `${kind}: ${model}`)),
    ...(unsearched.length ? [make("p", { class: "quiet" }, `not searched: ${unsearched.join(", ")}`)] : []),
    ...status.advice.map((advice) => make("p", {}, advice)),
    ...list("Conflict copies", status.conflicts.map((uri) => ({ uri })), () => ""),
    ...list("Masked in prompts", status.flagged, (flag) => `:${flag.line} ${flag.kind}`),
    ...list("Skipped", status.skipped, (problem) => `: ${problem.reason}`),
    ...list("Warnings", status.warnings, (problem) => `: ${problem.reason}`),
  );
  return work.length > 0;
}
