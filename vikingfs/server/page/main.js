// Signs in, joins the panes, and follows changes made elsewhere.

import { get, grant, useToken } from "./api.js";
import { ROOT, byId, complain, guarded, listen, showPane } from "./dom.js";
import * as editor from "./editor.js";
import * as node from "./node.js";
import * as search from "./search.js";
import * as status from "./status.js";
import * as tree from "./tree.js";

const POLL_MS = 1000;
const fragment = () => new URLSearchParams(location.hash.slice(1));

async function open(uri, { stays = false, ...lines } = {}) {
  if (!editor.leave()) return history.replaceState(null, "", `#${new URLSearchParams({ uri: node.current.uri })}`);
  complain("");
  if (!stays) showPane("node");
  if (fragment().get("uri") !== uri) history.pushState(null, "", `#${new URLSearchParams({ uri })}`);
  await Promise.all([node.show(uri, lines), tree.select(uri)]);
}

async function follow() {
  let [seen, isLost, wantsStatus, statusDue] = ["", false, true, 0];
  for (; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
    try {
      if (document.hidden) continue;
      const { revision } = await get("revision", { uri: node.current.uri });
      if (isLost) complain("");
      isLost = false;
      if (revision !== seen) {
        [seen, wantsStatus] = [revision, true];
        await Promise.all([tree.refresh(), node.refresh(), editor.refresh(), search.refresh()]);
      }
      if (wantsStatus && grant.root === ROOT && Date.now() >= statusDue) {
        const started = Date.now();
        wantsStatus = await status.refresh();
        statusDue = Date.now() + 10 * (Date.now() - started); // it checks every file
      }
    } catch (error) {
      isLost = true;
      complain(error.status === 401 ? "The token is no longer valid. Open the server's new link." : error.message);
    }
  }
}

function onKey(event) {
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = "12345".indexOf(event.key);
  const action = {
    "/": () => byId("query").select(),
    t: () => (showPane("tree"), byId("tree").focus()),
    e: () => !byId("edit").hidden && (showPane("node"), editor.begin()),
  }[event.key];
  if (!action && tab < 0) return;
  event.preventDefault();
  return action ? action() : node.showTab(tab);
}

function takeToken() {
  if (!fragment().has("token")) return false;
  useToken(fragment().get("token"));
  history.replaceState(null, "", location.pathname);
  return true;
}

async function begin() {
  try {
    Object.assign(grant, await get("revision"));
  } catch (error) {
    if (error.status !== 401) throw error;
    byId("login").hidden = false;
    complain(byId("token").value && "That token is not valid.");
    return byId("token").focus();
  }
  byId("login").hidden = byId("panes").lastElementChild.hidden = true;
  byId("panes").hidden = document.querySelector("main").hidden = false;
  showPane("tree");
  for (const pane of [editor, node, search]) pane.start(open);
  await tree.start((uri, isDirectory) => open(uri, { stays: isDirectory }));
  listen("panes", "click", ({ target }) => target.dataset.pane && showPane(target.dataset.pane));
  addEventListener("keydown", guarded(onKey));
  const openFragment = guarded(() => open(fragment().get("uri") ?? grant.root, { stays: true }));
  addEventListener("popstate", () => fragment().has("token") || openFragment());
  await openFragment();
  follow();
}

listen("login", "submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value);
  return begin();
});
addEventListener("hashchange", () => takeToken() && location.reload());
takeToken();
guarded(begin)();
