"""A workspace with a secret outside `work/`, and for each route and tool a request that is aimed out there.

No request holds the canary, so an answer that does has leaked it. Each request has targets of its own, so that the
owner can send them all in turn.
"""

from typing import NamedTuple

from conftest import chat_of

CANARY = "zanzibar"
SECRET = f"The boiler is hidden in {CANARY}."
NOTES = {
    "work/plan.md": "The boiler plan rests on [a note](../private/diary.md).",
    "work/leaving.md": "It is on its way out.",
    "work/linked.md": "Others link here.",
    f"private/{CANARY}.md": f"{SECRET} See [the plan](../work/plan.md) and [more](../work/linked.md).",
    f"private/{CANARY}.txt": b"\0",
    "workshop/saw.md": SECRET,
    "user/USER.md": f"- {SECRET}\n",
    "agent/MEMORY.md": "".join(f"- Entry {word} is about {CANARY}.\n" for word in ("one", "two", "three", "four")),
} | {f"private/{name}.md": SECRET for name in ("diary", "edited", "a", "b", "c", "d", "e", "f", "g", "h")}


class Request(NamedTuple):
    name: str
    """A route below /api/v1/, or a tool."""
    arguments: dict
    under: str = "work"
    """Where the confined token is confined to."""


def fill(ws):
    """Returns the ids that the requests need."""
    ws.edit("private/edited.md", "hidden", "kept")
    ws.write("private/arrived.md", SECRET)
    ws.write("private/arrived.md", "Nothing to hide.", overwrite=True)
    ws.mv("private/arrived.md", "work/arrived.md")
    ws.skill.add("vent", SECRET, description=SECRET)
    ws.session.commit("talk", chat_of(f"I live in {CANARY}, with a boiler."))
    ws.session.add("open", chat_of(f"I work in {CANARY}."))
    for peer in "ann", "bo", "cy":
        ws.peer.add(peer, aliases=[f"{CANARY}:{peer}"])
    ids = {name: ws.fact.add("ann", f"Keeps {name} in {CANARY}.").id for name in ("bees", "hens", "goats", "geese")}
    ids["candidate"] = ws.fact.list(status="candidate")[0].id
    ids["packet"] = ws.review.build()["packet"]
    ws.sync()
    return ids


def _both(name, key, **arguments):
    """A search or listing that names a place outside, and one that leaves the place open."""
    return [Request(name, arguments | {key: "private"}), Request(name, arguments)]


def route_requests(ids):
    said = {"role": "user", "content": "I am fond of plums."}
    return [
        Request("revision", {"uri": "private"}),
        Request("status", {}),
        Request("sync", {}),
        *_both("ls", "uri"),
        *_both("tree", "uri"),
        *_both("glob", "under", pattern="**/*"),
        *_both("overview", "uri"),
        *_both("links", "uri"),
        *_both("grep", "under", pattern="boiler"),
        *_both("find", "under", query="boiler"),
        *_both("find", "under", query="boiler", layer="overview"),
        *_both("recall", "under", query="boiler"),
        *_both("ask", "under", question="boiler"),
        Request("ask", {"question": "what does she keep", "peer": "ann"}),
        Request("stat", {"uri": "private/diary.md"}),
        Request("abstract", {"uri": "private/diary.md"}),
        Request("read", {"uri": "private/diary.md"}),
        Request("read", {"uri": "workshop/saw.md"}),
        Request("links", {"uri": "work/plan.md"}),
        Request("history", {"uri": "private/edited.md"}),
        Request("diff", {"uri": "private/edited.md"}),
        Request("diff", {"uri": "work/arrived.md", "version": "2"}),
        Request("restore", {"uri": "private/edited.md"}),
        Request("restore", {"uri": "work/arrived.md", "version": "2"}),
        Request("write", {"uri": "private/new.md", "text": "x"}),
        Request("append", {"uri": "private/a.md", "text": "x"}),
        Request("edit", {"uri": "private/b.md", "old": "hidden", "new": "x"}),
        Request("mkdir", {"uri": "private/folder"}),
        Request("mv", {"src": "private/c.md", "dst": "work/c.md"}),
        Request("mv", {"src": "work/leaving.md", "dst": "private/leaving.md"}),
        Request("mv", {"src": "work/linked.md", "dst": "work/renamed.md", "update_links": True}),
        Request("rm", {"uri": "private/d.md"}),
        Request("memory/list", {}),
        Request("memory/list", {"target": "user"}, under="agent"),
        Request("memory/add", {"text": "Plums."}),
        Request("memory/add", {"text": "Plums.", "target": "user"}, under="agent"),
        Request("memory/replace", {"old": "Entry one", "new": "Pears."}),
        Request("memory/remove", {"old": "Entry two"}),
        Request("snapshot", {}, under="agent"),
        Request("snapshot", {"session": "to freeze"}),
        Request("skill/list", {}),
        Request("skill/show", {"name": "vent"}),
        Request("skill/add", {"name": "prune", "text": "Cut.", "description": "Use to prune."}),
        Request("session/list", {}),
        Request("session/show", {"id": "talk"}),
        Request("session/search", {"query": "boiler"}),
        Request("session/add", {"id": "added", "messages": [said]}),
        Request("session/append", {"id": "talk", "message": said}),
        Request("session/commit", {"id": "open"}, under="sessions"),
        Request("recap", {}),
        Request("review/apply", {"answer": {"packet": ids["packet"], "sessions": [{"id": "talk"}]}}, under="peers"),
        Request("review/build", {}, under="peers"),
        Request("peer/list", {}),
        Request("peer/show", {"peer": "ann"}),
        Request("peer/add", {"id": "dee"}),
        Request("peer/alias", {"peer": "ann", "alias": "slack:1"}),
        Request("peer/merge", {"peer": "cy", "into": "bo"}),
        Request("peer/card", {"peer": "bo", "lines": ["Rows."]}),
        Request("fact/list", {}),
        Request("fact/show", {"id": ids["bees"]}),
        Request("fact/add", {"subject": "ann", "text": "Rows."}),
        Request("fact/add", {"subject": "ann", "text": "Writes.", "evidence": ["private/diary.md"]}, under="peers"),
        Request("fact/correct", {"id": ids["geese"], "text": "Keeps ducks."}),
        Request("fact/promote", {"id": ids["candidate"]}),
        Request("fact/retract", {"id": ids["hens"]}),
        Request("fact/supersede", {"id": ids["goats"], "by": ids["bees"]}),
        Request("consolidate", {"apply": True}),
    ]


def tool_requests(ids):
    return [
        *_both("ls", "uri", depth=3),
        *_both("find", "under", query="boiler"),
        *_both("recall", "under", query="boiler"),
        *_both("grep", "under", pattern="boiler"),
        Request("read", {"uri": "private/diary.md"}),
        Request("read", {"uri": "viking://", "layer": "overview"}),
        Request("write", {"uri": "private/new.md", "text": "x"}),
        Request("write", {"uri": "private/e.md", "text": "x", "mode": "append"}),
        Request("edit", {"uri": "private/f.md", "old": "hidden", "new": "x"}),
        Request("move", {"action": "move", "uri": "private/g.md", "to": "work/g.md"}),
        Request("move", {"action": "move", "uri": "work/leaving.md", "to": "private/leaving.md"}),
        Request("move", {"action": "remove", "uri": "private/h.md"}),
        Request("memory", {"action": "list", "target": "user"}, under="agent"),
        Request("memory", {"action": "add", "text": "Plums."}, under="user"),
        Request("memory", {"action": "replace", "old": "Entry three", "text": "Pears."}, under="user"),
        Request("memory", {"action": "remove", "old": "Entry four"}, under="user"),
        Request("people", {"action": "list"}),
        Request("people", {"action": "show", "peer": "ann"}),
        Request("people", {"action": "add_fact", "peer": "ann", "text": "Rows."}),
        Request("people", {"action": "retract_fact", "fact": ids["geese"]}),
        Request("people", {"action": "set_card", "peer": "bo", "text": "Rows."}),
        Request("session_search", {"query": "boiler"}),
        Request("recap", {}),
    ]
