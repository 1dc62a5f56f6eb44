// Editing a note, or a directory's abstract. A save names the hash that it began from, so it overwrites nothing unseen.

import { get, grant, post, unlessMissing } from "./api.js";
import { byId, fill, guarded, listen, make, tell } from "./dom.js";
import { draftOf, keepDraft, moveDrafts } from "./drafts.js";
import { linesOf } from "./lines.js";
import { asSentences, childOf } from "./words.js";

let editing = null; // { uri, isDirectory, hash, began }; no hash for what is not on disk
let theirs = null; // { hash, text }, if that is not what the editing began from
let isKept = true;
let saving = null;
let onSaved;

export const isOpen = () => Boolean(editing);
export const isNew = () => Boolean(editing) && !editing.hash && !editing.isDirectory;
const isDirty = () => Boolean(editing) && byId("draft").value !== editing.began;
const fileOf = ({ uri, isDirectory }) => (isDirectory ? childOf(uri, ".abstract.md") : uri);

// A generated abstract is nobody's work, so it counts as not there.
async function onDisk({ uri, isDirectory }) {
  if (!isDirectory) return (await get("read", { uri, source: true }).catch(unlessMissing)) ?? { hash: null, text: "" };
  const file = await get("stat", { uri: fileOf({ uri, isDirectory }) }).catch(unlessMissing);
  const [{ text }, { pinned }] = await Promise.all([get("abstract", { uri }), get("stat", { uri })]);
  return { hash: file?.hash ?? null, text, isGenerated: !pinned.includes("abstract") };
}

function show(state, text = "") {
  [editing, isKept] = [state, true];
  showTheirs(null);
  byId("editor").hidden = !state;
  for (const id of ["tabs", "remarks", "panel", "actions"]) byId(id).hidden = Boolean(state);
  if (!state) return;
  byId("editor-hint").textContent = `${state.isDirectory ? "Saving pins this abstract. " : ""}Ctrl+S saves, Esc cancels.`;
  byId("draft").value = text;
  byId("draft").setSelectionRange(0, 0);
}

function showTheirs(found) {
  theirs = found;
  byId("conflict").hidden = !found;
  byId("theirs-side").hidden = byId("mine-title").hidden = !found?.hash;
  byId("conflict-cause").textContent = `This was ${found?.hash ? "changed" : "removed"} on disk since you began. Your text is still here.`;
  if (!found?.hash) return;
  const [before, now] = [linesOf(editing.began), linesOf(found.text)];
  const [old, current, rows] = [new Set(before), new Set(now), []];
  const row = (line, kind) => rows.push(make("div", { class: `line ${kind}` }, make("span", {}, line || " ")));
  let at = 0;
  const passRemoved = () => {
    while (at < before.length && !current.has(before[at])) row(before[at++], "removed");
  };
  for (const line of now) {
    passRemoved();
    at = old.has(line) ? Math.max(before.indexOf(line, at) + 1, at) : at;
    row(line, old.has(line) ? "" : "added");
  }
  passRemoved();
  fill(byId("theirs"), rows);
}

const keep = () => (isKept = keepDraft(editing.uri, isDirty() ? { ...editing, text: byId("draft").value } : null));

// With the note `known`, it opens at once, so that no key is lost.
export async function begin(uri, isDirectory, known, line = 1) {
  const { text, ...state } = draftOf(uri) ?? known ?? (await onDisk({ uri, isDirectory }));
  show({ uri, isDirectory, hash: state.hash, began: state.began ?? text }, text);
  const [draft, at] = [byId("draft"), text.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, 0)];
  draft.value = text.slice(0, at); // to measure how far down that is
  const top = draft.scrollHeight > draft.clientHeight ? draft.scrollHeight - draft.clientHeight / 8 : 0;
  draft.value = text;
  draft.setSelectionRange(at, at);
  draft.focus();
  draft.scrollTop = top;
}

// Tabs that edit one note share its draft.
function onOtherTab({ key }) {
  if (!editing || !key?.endsWith(` ${editing.uri}`)) return null;
  const { text, hash, began } = draftOf(editing.uri) ?? {};
  isKept = text !== undefined;
  if (isKept) [editing.hash, editing.began, byId("draft").value] = [hash, began, text];
  return refresh();
}

// A note opens with its draft, if it has one.
export async function arriveAt(uri) {
  if (editing?.uri === uri) return;
  const { text, ...state } = (!grant.read_only && draftOf(uri)) || {};
  show(text === undefined ? null : { ...state, uri }, text);
  await refresh();
}

export const mayLeave = () => isKept || !isDirty() || confirm("This text is not kept as a draft. Drop it?");

export function moved(from, to) {
  if (editing?.uri === from) editing.uri = to;
  moveDrafts(from, to);
}

function close() {
  keepDraft(editing.uri, null);
  show(null);
  byId("panel").focus();
}

const cancel = () => (!isDirty() || confirm("Drop your unsaved changes?")) && close();

async function save(hash = editing.hash) {
  const [saved, text] = [editing, byId("draft").value];
  let change;
  try {
    change = await post("page/save", { uri: fileOf(saved), text, hash });
  } catch (error) {
    if (error.status !== 409 && error.status !== 404) throw error;
    await compare();
    throw theirs ? Object.assign(error, { message: "Not saved yet: choose which text to keep." }) : error;
  }
  tell(asSentences(change.warnings), { isTrouble: true });
  if (editing !== saved) return draftOf(saved.uri)?.text === text && keepDraft(saved.uri, null);
  Object.assign(saved, { hash: change.hash, began: text });
  showTheirs(null);
  isDirty() ? keep() : close(); // more may have been typed meanwhile
  return onSaved();
}

// A second press for the same text finds the editor closed by the first.
async function saveInTurn(overwritten) {
  const wanted = editing;
  while (saving) await saving.catch(() => null);
  if (wanted && editing === wanted) await (saving = save(overwritten).finally(() => (saving = null)));
}

async function compare() {
  const [checked, { hash }] = [editing, editing];
  const found = await onDisk(checked);
  if (checked !== editing || hash !== editing.hash) return;
  if (found.isGenerated || (found.hash && [editing.began, byId("draft").value].includes(found.text))) editing.hash = found.hash;
  if (found.hash === editing.hash) showTheirs(null);
  else if (found.hash !== theirs?.hash) showTheirs(found);
}

export const refresh = () => editing && !saving && compare();

export function start(saved) {
  onSaved = saved;
  addEventListener("beforeunload", (event) => !isKept && isDirty() && event.preventDefault());
  addEventListener("storage", guarded(onOtherTab));
  listen("draft", "input", keep);
  listen("cancel", "click", cancel);
  listen("reload", "click", () => {
    const [{ uri, isDirectory }, isThere] = [editing, theirs.hash];
    close();
    return isThere && begin(uri, isDirectory);
  });
  listen("overwrite", "click", () => saveInTurn(theirs.hash));
  listen("editor", "submit", async (event) => {
    event.preventDefault();
    if (editing.isDirectory) await compare(); // its generated abstract may have been rewritten just now
    await saveInTurn();
  });
  listen("editor", "keydown", (event) => {
    if (event.key === "Escape") cancel();
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    byId("editor").requestSubmit();
  });
}
