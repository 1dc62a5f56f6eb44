// Adding, renaming, deleting, restoring and unpinning. Each says what it did, and offers the way back.

import { get, grant, post, unlessMissing } from "./api.js";
import { ask } from "./dialogs.js";
import { tell } from "./dom.js";
import * as editor from "./editor.js";
import { atNote, go } from "./route.js";
import { changed } from "./updates.js";
import { ROOT, asSentences, childOf, counted, nameOf, parentOf, pathOf } from "./words.js";

const uriFrom = (typed) => ROOT + typed.replace(ROOT, "").replace(/^\/+|\/+$/g, "");
const withSuffix = (uri, suffix) => (/\.(md|markdown|txt)$/i.test(uri) || uri.toLowerCase().endsWith(suffix.toLowerCase()) ? uri : uri + suffix);
const NOT_IN_A_WIKILINK = /[#|^[\]]/;

function report(change, message, undo) {
  tell(asSentences([message, ...change.warnings]), { undo });
  return changed();
}

export function add(folder) {
  async function create(typed) {
    if (typed.endsWith("/")) throw new Error("Give the note a name.");
    const uri = withSuffix(uriFrom(typed), ".md");
    if (await get("stat", { uri }).catch(unlessMissing)) throw new Error(`${pathOf(uri)} is there already.`);
    return async () => {
      await go(atNote(uri));
      if (!editor.isOpen()) await editor.begin(uri, false);
    };
  }
  const about = "Its path from the top. Folders are made as needed, when you save.";
  ask({ title: "New note", about, value: pathOf(childOf(folder, "")), verb: "Write", action: create });
}

async function move(src, dst) {
  const change = await post("mv", { src, dst, update_links: grant.root === ROOT });
  editor.moved(src, change.uri);
  return async () => {
    await go(atNote(change.uri), { replace: true });
    const links = change.updated.length ? ` Links were updated in ${counted(change.updated.length, "note")}.` : "";
    await report(change, `Moved to ${pathOf(change.uri)}.${links}`, async () => (await move(change.uri, src))());
  };
}

export function rename(uri, isDirectory) {
  const suffix = isDirectory ? "" : (nameOf(uri).match(/\.[^.]+$/)?.[0] ?? "");
  const about = grant.root === ROOT ? "Links to it and from it are updated." : "This token does not see every note, so links stay as they are.";
  async function action(typed) {
    const to = typed.endsWith("/") ? childOf(uriFrom(typed), nameOf(uri)) : withSuffix(uriFrom(typed), suffix);
    if (NOT_IN_A_WIKILINK.test(to) && !NOT_IN_A_WIKILINK.test(uri) && (await get("links", { uri })).incoming.length) {
      throw new Error("Other notes link to it, and a wikilink cannot hold # | ^ [ or ]. Choose a name without them.");
    }
    return move(uri, to);
  }
  ask({ title: "Rename or move", about, value: pathOf(uri), verb: "Rename", action });
}

export function remove(uri, { is_dir: isDirectory, notes }) {
  async function action() {
    const change = await post("rm", { uri });
    return async () => {
      await go(atNote(parentOf(uri)), { replace: true });
      await report(change, `Deleted ${pathOf(uri)}.`, async () => (await restore(uri, "1"), go(atNote(uri))));
    };
  }
  const title = `Delete ${nameOf(uri)}${isDirectory ? ` with its ${counted(notes, "note")}` : ""}?`;
  ask({ title, about: "It goes to History, from where you can restore it.", verb: "Delete", isGrave: true, action });
}

export async function restore(uri, version) {
  const change = await post("restore", { uri, version });
  await report(change, `Restored ${pathOf(change.uri)}.`, change.kept ? () => restore(change.uri, "1") : undefined);
}

export async function unpin(directory, layer) {
  const uri = childOf(directory, `.${layer}.md`);
  const { text } = await get("read", { uri });
  const undo = async () => report(await post("write", { uri, text, overwrite: true }), "Pinned again.");
  await report(await post("rm", { uri }), `Unpinned. The ${layer} follows the notes again.`, undo);
}
