// Facts, rules, cards and curated entries, each as a belief: its words, why it is held, and how to change it.

import { get, grant, post } from "./api.js";
import { change, correct, forget } from "./correcting.js";
import { button, make } from "./dom.js";
import { atNote, link } from "./route.js";
import { childOf, dayNamed, nameOf } from "./words.js";

const SOURCES = { stated: "stated", extracted: "learned from your words", model: "learned by the chat model", review: "from a review" };
const sameWords = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

function evidenceOf(fact) {
  return fact.evidence.map((address) => {
    const [uri, part = ""] = address.split(/#(?=[^#/]*$)/);
    return link(/^m\d+$/.test(part) ? "the message" : nameOf(uri), atNote(uri, { part }));
  });
}

function detailsOf(fact) {
  const ended = { superseded: fact.until ? `until ${dayNamed(fact.until)}` : "replaced", retracted: "retracted" }[fact.status];
  const source = SOURCES[fact.source] ?? fact.source.replace("import:", "imported from ");
  return [dayNamed(fact.date), ended, source, ...evidenceOf(fact), link("its file", atNote(fact.uri))];
}

function ofFact(fact, earlier, isHeld, isOnCard) {
  const { id } = fact;
  const isLive = ["active", "candidate"].includes(fact.status);
  const believe = (message) => change("fact/promote", { id }, message);
  const correctBack = (now) => change("fact/correct", { id: now.id, text: fact.text, date: fact.date || null }, "It is as it was.");
  async function takeBack() {
    if (isOnCard) await post("page/card", { peer: fact.subject, new: fact.text });
    await believe("It is believed again.");
  }
  return {
    key: id,
    text: fact.text,
    tags: [fact.project && `in ${fact.project}`, fact.status === "candidate" && isHeld && "in use, not confirmed"],
    details: detailsOf(fact),
    earlier,
    isOver: !isLive,
    correct: isLive && ((text) => change("fact/correct", { id, text }, "Corrected.", correctBack)),
    actions: {
      Confirm: fact.status === "candidate" && (() => believe("Confirmed.")),
      Retract: isLive && (() => change("fact/retract", { id }, "Retracted.", isHeld ? takeBack : undefined)),
      "Believe again": !isLive && (() => believe("It is believed again.")),
    },
  };
}

// `put` replaces one text of a list by another. Either may be empty.
function ofLine(text, uri, where, put) {
  return {
    key: uri + text,
    text,
    details: [where, link("its history", atNote(uri, { tab: "history" }))],
    correct: (now) => change(...put(text, now), "Corrected.", () => change(...put(now, text), "It is as it was.")),
    actions: { Remove: () => change(...put(text, ""), "Removed.", () => change(...put("", text), "It is back.")) },
  };
}

function ofEntry({ text, uri, line, in_snapshot: isTold }, target) {
  const put = (old, now) => (!old ? ["memory/add", { text: now, target }] : now ? ["memory/replace", { old, new: now, target }] : ["memory/remove", { old, target }]);
  const where = link(`in ${nameOf(uri)}`, atNote(uri, { lines: `${line}-${line}` }));
  return { ...ofLine(text, uri, where, put), tags: [!isTold && "only when it is searched for"] };
}

function ofCardLine(text, peer) {
  const uri = childOf(peer.uri, "card.md");
  return ofLine(text, uri, link("on the card", atNote(uri)), (old, now) => ["page/card", { peer: peer.id, old, new: now }]);
}

// As { title, about, beliefs, isFolded }, in the order in which they matter.
export async function groupsOfBeliefs() {
  const [facts, held, peers, profile, memory] = await Promise.all([
    get("fact/list", { status: "all" }),
    get("fact/list", { status: "held" }),
    get("peer/list"),
    get("memory/list", { target: "user" }),
    get("memory/list", { target: "memory" }),
  ]);
  const [heldIds, replaced] = [new Set(held.map(({ id }) => id)), Map.groupBy(facts, (fact) => fact.superseded_by)];
  const before = (fact, passed = new Set([fact.id])) =>
    (replaced.get(fact.id) ?? []).filter(({ id }) => !passed.has(id) && passed.add(id)).flatMap((each) => [each, ...before(each, passed)]);
  const own = grant.peer || "user";
  const user = peers.find((peer) => [peer.id, ...peer.aliases].includes(own)) ?? { id: own, card: [] };
  const names = new Map(peers.map((peer) => [peer.id, peer.name]));
  const cards = new Map(peers.map((peer) => [peer.id, peer.card.map(sameWords)]));
  const beliefs = (chosen, namesOthers) => chosen.toReversed().map((fact) => {
    const belief = ofFact(fact, before(fact), heldIds.has(fact.id), cards.get(fact.subject)?.includes(sameWords(fact.text)));
    if (namesOthers && fact.subject !== user.id) belief.tags.push(`${fact.is_rule ? "for" : "about"} ${names.get(fact.subject) ?? fact.subject}`);
    return belief;
  });
  const heldOn = Map.groupBy(held.filter((fact) => !fact.is_rule), (fact) => fact.subject);
  const onPeer = (peer) => {
    const said = new Set(held.filter((fact) => fact.subject === peer.id).map((fact) => sameWords(fact.text)));
    return [...beliefs(heldOn.get(peer.id) ?? []), ...peer.card.filter((line) => !said.has(sameWords(line))).map((line) => ofCardLine(line, peer))];
  };
  const strangers = [...heldOn.keys()].filter((id) => !names.has(id)).map((id) => ({ id, name: id, card: [] }));
  const inHistories = new Set(held.flatMap((fact) => before(fact)).map(({ id }) => id));
  const rest = facts.filter(({ id }) => !heldIds.has(id) && !inHistories.has(id));
  return [
    { title: "Rules", about: "Given at the start of each conversation.", beliefs: beliefs(held.filter((fact) => fact.is_rule), true) },
    { title: "You", beliefs: [...onPeer(user), ...profile.map((entry) => ofEntry(entry, "user"))] },
    ...[...peers, ...strangers].filter(({ id }) => id !== user.id).map((peer) => ({ title: peer.name, uri: peer.uri, beliefs: onPeer(peer) })),
    { title: "The agent's own notes", beliefs: memory.map((entry) => ofEntry(entry, "memory")) },
    { title: "Waiting for you", about: "Agents are not told these until you confirm them.", beliefs: beliefs(rest.filter((fact) => fact.status === "candidate"), true) },
    { title: "No longer believed", isFolded: true, beliefs: beliefs(rest.filter((fact) => fact.status !== "candidate"), true) },
  ];
}

const joined = (parts) => parts.filter(Boolean).flatMap((part, at) => (at ? [" · ", part] : [part]));

export function drawBelief(belief) {
  const actions = { Correct: belief.correct && (() => correct(belief)), ...belief.actions, Forget: grant.is_owner && (() => forget(belief)) };
  const earlier = (belief.earlier ?? []).map((fact) => make("li", {}, make("del", {}, fact.text), make("div", { class: "quiet" }, joined(detailsOf(fact)))));
  return make(
    "div",
    { class: belief.isOver ? "belief over" : "belief", "data-key": belief.key },
    make("p", { class: "words", dir: "auto" }, belief.text, (belief.tags ?? []).filter(Boolean).map((tag) => make("span", { class: "badge" }, tag))),
    make("p", { class: "choices writes" }, Object.entries(actions).map(([label, action]) => action && button(label, action))),
    make("p", { class: "quiet" }, joined(belief.details)),
    earlier.length && make("details", {}, make("summary", { class: "quiet" }, `History (${earlier.length})`), make("ul", {}, earlier)),
  );
}
