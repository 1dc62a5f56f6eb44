// Where the reader is. It is all in the address, so a reload, Back and a new tab lead to the same place.

import { guarded, make } from "./dom.js";

const KEYS = ["view", "uri", "tab", "part", "lines", "source", "q", "mode", "about", "project", "pane"];
const OF_ONE_NOTE = { view: "", tab: "", part: "", lines: "" };
const SCROLLING = ["panel", "tree", "hits", "beliefs", "sessions", "memory"];
const SETTLE_MS = 150;

export const place = {};
export const pane = () => place.pane || (place.uri ? "node" : "tree");
let onChange;
let turn = 0;
let isArriving = false;

const addressOf = (given) => `#${new URLSearchParams(KEYS.filter((key) => given[key]).map((key) => [key, given[key]]))}`;

// What else belongs to this entry of the history.
export const kept = () => history.state ?? {};
export const keep = (values) => history.replaceState({ ...kept(), ...values }, "");

function keepScrolling() {
  if (!isArriving) keep({ scrolled: SCROLLING.map((id) => document.getElementById(id).scrollTop) });
}

export async function arrive() {
  const [given, before, mine, { scrolled }] = [new URLSearchParams(location.hash.slice(1)), { ...place }, ++turn, kept()];
  if (given.has("token")) return;
  for (const key of KEYS) place[key] = given.get(key) ?? "";
  sessionStorage.setItem("place", given);
  isArriving = true;
  try {
    await onChange(before);
  } finally {
    if (mine === turn) {
      scrolled?.forEach((top, at) => (document.getElementById(SCROLLING[at]).scrollTop = top));
      isArriving = false;
    }
  }
}

// `replace` is for what Back should pass over.
export function go(changes, { replace = false, keeping = {} } = {}) {
  const address = addressOf({ ...place, ...changes });
  keepScrolling();
  if (replace || address === addressOf(place)) history.replaceState({ ...kept(), scrolled: null, ...keeping }, "", address);
  else history.pushState(keeping, "", address);
  return arrive();
}

export const atNote = (uri, within = {}) => ({ ...OF_ONE_NOTE, pane: "", uri, ...within });

export function link(label, changes, { keeping, ...properties } = {}) {
  const follow = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return null;
    event.preventDefault();
    return go(changes, { keeping: { ...keeping, isFollowed: true } });
  };
  return make("a", { href: addressOf(changes), onclick: follow, ...properties }, label);
}

export function start(changed) {
  let timer;
  onChange = changed;
  addEventListener("popstate", guarded(arrive));
  addEventListener("scroll", () => (clearTimeout(timer), (timer = setTimeout(keepScrolling, SETTLE_MS))), true);
}
