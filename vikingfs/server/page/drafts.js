// Text that is not saved yet. It stays in this browser until it is saved or dropped.

import { grant } from "./api.js";
import { byId, fill } from "./dom.js";
import { atNote, link } from "./route.js";
import { pathOf } from "./words.js";

const prefix = () => `draft ${grant.workspace} `;

export const draftOf = (uri) => JSON.parse(localStorage.getItem(prefix() + uri));

// False if the browser has no room for it.
export function keepDraft(uri, draft) {
  try {
    draft ? localStorage.setItem(prefix() + uri, JSON.stringify(draft)) : localStorage.removeItem(prefix() + uri);
    return true;
  } catch {
    return false;
  } finally {
    showDrafts();
  }
}

const allDrafts = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix())).map((key) => key.slice(prefix().length));

export function moveDrafts(from, to) {
  for (const uri of allDrafts().filter((each) => `${each}/`.startsWith(`${from}/`))) {
    const moved = to + uri.slice(from.length);
    if (!draftOf(moved) && keepDraft(moved, draftOf(uri))) keepDraft(uri, null);
  }
}

export function showDrafts() {
  const uris = grant.read_only ? [] : allDrafts().filter((uri) => uri.startsWith(grant.root)).sort();
  byId("drafts").hidden = !uris.length;
  fill(byId("drafts"), "Not saved: ", uris.flatMap((uri, at) => [at ? ", " : "", link(pathOf(uri) || uri, atNote(uri))]));
}
