// The list of conversations. One opens among the notes, where it is drawn as messages.

import { get, latestOnly } from "./api.js";
import { button, byId, fill, listen, make, nothing, paged } from "./dom.js";
import { atNote, go } from "./route.js";
import { counted, hasWords, timeNamed } from "./words.js";

const RELATIONS = { branch: "a fork", delegation: "a subagent's", compaction: "continued" };
const latest = latestOnly();
let sessions = [];

async function open({ id, uri }) {
  const [first = uri] = (await get("session/show", { id })).uris;
  await go(atNote(first.replace(/#m\d+$/, "")), { keeping: { isFollowed: true } });
}

function drawSession(session) {
  const details = [timeNamed(session.started), session.project, session.peer, counted(session.count, "message"), RELATIONS[session.relation]];
  const parts = [make("span", { dir: "auto" }, session.topic || session.id), make("span", { class: "quiet" }, details.filter(Boolean).join(" · "))];
  return button(parts, () => open(session), { class: "session", "data-key": session.id });
}

function draw() {
  if (sessions instanceof Error) return fill(byId("sessions"), nothing(sessions.message));
  const shown = sessions.filter((session) => hasWords(`${session.topic} ${session.project}`, byId("session-words").value));
  const empty = sessions.length ? "No title has those words. The search above looks through what was said." : "No conversation has been recorded yet.";
  return fill(byId("sessions"), shown.length ? make("div", { class: "plain" }, paged("sessions", shown, drawSession)) : nothing(empty));
}

export async function refresh() {
  sessions = (await latest(get("session/list"))) ?? sessions;
  draw();
}

export const start = () => listen("session-words", "input", draw);
