// Follows changes, whether they were made here or elsewhere.

import { connection, get, grant } from "./api.js";
import { guarded } from "./dom.js";
import { place } from "./route.js";
import * as status from "./status.js";

const POLL_MS = 1000;
let seen = "";
let redraw;

export const changed = () => redraw();

async function look() {
  const wasOpen = connection.state === "open";
  const uri = place.uri.startsWith(grant.root) ? place.uri : grant.root;
  const { revision } = await get("revision", { uri }).catch((error) => (error.status > 0 && error.status !== 401 ? get("revision") : Promise.reject(error)));
  if (revision !== seen || !wasOpen) {
    status.expire();
    await redraw();
    seen = revision;
  }
  await status.refreshIfDue();
}

export async function follow(refresh) {
  redraw = refresh;
  const unlessCutOff = (error) => connection.state === "open" && Promise.reject(error); // that is shown already
  for (; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
    if (!document.hidden) await guarded(() => look().catch(unlessCutOff))();
  }
}
