// Correcting, retracting and forgetting what an agent believes.

import { post } from "./api.js";
import { ask } from "./dialogs.js";
import { make, paged, tell } from "./dom.js";
import { changed } from "./updates.js";
import { asSentences, counted, pathOf } from "./words.js";

const PLACES = { transcript: "conversation", history: "earlier version", sidecar: "abstract or overview", snapshot: "frozen snapshot", index: "search index" };

// `undo` gets the change's result.
export async function change(verb, body, message, undo) {
  const result = await post(verb, body);
  tell(asSentences([message, ...(result.warnings ?? [])]), { undo: undo && (() => undo(result)) });
  await changed();
}

export function correct(belief) {
  const action = async (text) => (text === belief.text ? null : belief.correct(text));
  ask({ title: "Correct it", about: "Agents are told the new words from now on. The old ones stay in its history.", value: belief.text, verb: "Correct", action });
}

function drawPreview({ places, warnings }) {
  const sentences = [...Map.groupBy(places, (place) => place.sentence)];
  const where = (place) => `${PLACES[place.kind] ?? place.kind}: ${pathOf(place.uri)}`;
  const listed = (holders) => [...new Set(holders.map(where))].map((line) => make("li", {}, line));
  const draw = ([sentence, holders]) => [make("q", {}, sentence), make("ul", { class: "quiet" }, listed(holders))];
  return [
    make("p", {}, places.length ? `These would be erased, in ${counted(places.length, "place")}:` : "No sentence holds those words in that order."),
    ...paged("preview", sentences, draw, 50),
    ...warnings.map((warning) => make("p", { class: "failure" }, asSentences([warning]))),
  ];
}

// Nothing is erased until the sentences have been shown.
export function forget(belief) {
  const below = make("div", { id: "preview", class: "plain" });
  let seen = null;
  function offer(confirm, preview) {
    seen = preview?.places.length ? preview.places : null;
    below.replaceChildren(...(preview ? drawPreview(preview) : []));
    confirm.textContent = seen ? "Erase for good" : "Preview";
    confirm.classList.toggle("grave", Boolean(seen));
  }
  async function action(text, confirm) {
    const result = await post("page/forget", { text, seen }).catch((error) => (offer(confirm, null), Promise.reject(error)));
    if (!result.applied) {
      offer(confirm, result);
      confirm.previousElementSibling.focus(); // so that a second Enter erases nothing
      return false;
    }
    tell(asSentences([`Erased in ${counted(result.places.length, "place")}`, ...result.warnings]));
    return changed;
  }
  const about = "Each sentence with these words is erased, from conversations, notes and history too. That cannot be undone.";
  const value = belief.text.split(/(?<=[.!?])\s+|\n/)[0];
  ask({ title: "Forget it", about, value, verb: "Preview", action, below, onInput: (confirm) => offer(confirm, null) });
}
