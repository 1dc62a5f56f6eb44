// The token. It comes in the link's fragment, which no request carries, and is kept only while a tab is open.

import { connection, get, grant } from "./api.js";
import { byId, guarded, listen } from "./dom.js";

const tabs = new BroadcastChannel("token");
const tried = new Set();
let onSignedIn;

async function signIn(token = sessionStorage.getItem("token") ?? "") {
  tried.add(token);
  sessionStorage.setItem("token", token);
  try {
    Object.assign(grant, await get("page/grant"));
  } catch (error) {
    if (error.status !== 401 && error.status !== 0) throw error;
    return false;
  }
  tabs.postMessage({ token });
  await onSignedIn();
  return true;
}

// A link that holds nothing else leads back to where this tab was.
function takeFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const token = given.get("token");
  given.delete("token");
  if (token !== null) history.replaceState(history.state, "", `#${`${given}` || sessionStorage.getItem("place") || ""}`);
  return token ?? undefined;
}

function showConnection() {
  const isRefused = connection.state === "refused";
  byId("lost").hidden = connection.state !== "lost";
  byId("login").hidden = !isRefused;
  byId("login").firstElementChild.textContent = grant.workspace ? "The token is no longer valid" : "This server needs a token";
  if (isRefused) tabs.postMessage({ asks: true });
  if (isRefused && !grant.workspace) byId("token").focus();
}

function onOtherTab({ data }) {
  if (data.asks && connection.state === "open") tabs.postMessage({ token: sessionStorage.getItem("token") });
  return data.token && connection.state === "refused" && !tried.has(data.token) && signIn(data.token);
}

export async function start(signedIn) {
  onSignedIn = signedIn;
  connection.addEventListener("change", showConnection);
  tabs.addEventListener("message", guarded(onOtherTab));
  addEventListener("hashchange", guarded(() => location.hash.includes("token=") && signIn(takeFromAddress())));
  listen("login", "submit", async (event) => {
    event.preventDefault();
    const typed = byId("token").value.trim();
    const isIn = await signIn(new URLSearchParams(typed.split("#")[1]).get("token") ?? typed);
    byId("refused").textContent = isIn || connection.state === "lost" ? "" : "That token is not valid.";
    if (isIn) byId("token").value = "";
  });
  await signIn(takeFromAddress());
}
