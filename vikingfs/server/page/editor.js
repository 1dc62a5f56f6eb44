// Editing a note, or a directory's abstract. A save names the hash that it began from, so it overwrites nothing unseen.

import { get, post, unlessMissing } from "./api.js";
import { ROOT, byId, complain, listen } from "./dom.js";
import * as node from "./node.js";

let editing = null; // { uri, hash, text }

const hashOnDisk = async (uri) => (await get("stat", { uri }).catch(unlessMissing))?.hash ?? null;
const isDirty = () => Boolean(editing) && byId("draft").value !== editing.text;

function setMode(state) {
  editing = state;
  byId("editor").hidden = !state;
  byId("conflict").hidden = true;
  for (const id of ["tabs", "panel", "edit"]) byId(id).hidden = Boolean(state);
}

export async function begin() {
  const { uri, isDirectory } = node.current;
  const file = isDirectory ? `${uri}${uri === ROOT ? "" : "/"}.abstract.md` : uri;
  const hash = isDirectory ? await hashOnDisk(file) : null;
  const found = await get(isDirectory ? "abstract" : "read", { uri });
  setMode({ uri: file, hash: isDirectory ? hash : found.hash, text: found.text });
  byId("editor-hint").textContent = `${isDirectory ? "Saving pins this abstract. " : ""}Ctrl+S saves, Esc cancels.`;
  byId("draft").value = found.text;
  byId("draft").setSelectionRange(0, 0);
  byId("draft").focus();
}

// False if there is unsaved text that its writer wants to keep.
export function leave() {
  if (isDirty() && !confirm("Drop your unsaved changes?")) return false;
  if (editing) setMode(null);
  return true;
}

async function save(hash) {
  const [saved, text] = [editing, byId("draft").value];
  if (isDirty()) {
    try {
      const change = await post("write", { uri: saved.uri, text, expected_hash: hash });
      Object.assign(saved, { hash: change.hash, text });
      complain(change.warnings.join(" "));
    } catch (error) {
      if (error.status !== 409) throw error;
      byId("conflict").hidden = false;
      return;
    }
  }
  if (editing !== saved) return;
  byId("conflict").hidden = true;
  if (isDirty()) return; // more was typed meanwhile
  setMode(null);
  byId("panel").focus();
  await node.refresh();
}

export async function refresh() {
  const checked = editing;
  if (checked && (await hashOnDisk(checked.uri)) !== checked.hash && checked === editing) byId("conflict").hidden = false;
}

export function start() {
  listen("edit", "click", begin);
  listen("cancel", "click", leave);
  listen("reload", "click", begin);
  listen("overwrite", "click", async () => save(await hashOnDisk(editing.uri)));
  listen("editor", "submit", (event) => {
    event.preventDefault();
    return save(editing.hash);
  });
  listen("editor", "keydown", (event) => {
    if (event.key === "Escape" && leave()) byId("panel").focus();
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    byId("editor").requestSubmit();
  });
  addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
}
