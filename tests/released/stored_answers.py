"""Reads back what a workspace stores, as a list of calls and their answers that a later release can be asked again.

Only stored content is taken. Abstracts, scores, counts of tokens and extractive texts may all improve.
"""

import hashlib
import json
from dataclasses import is_dataclass
from operator import attrgetter
from pathlib import Path

from stored_workspaces import ADDITION, PINNED

from vikingfs.server import Tokens

_SESSION = ["id", "uri", "title", "parent", "relation", "peer", "project", "count", "committed"]
_PEER = ["id", "uri", "name", "kind", "aliases", "card"]
_FACT = ["id", "uri", "subject", "text", "status", "observer", "evidence", "source", "confidence", "superseded_by"]
_VERSION = ["id", "action", "uri", "is_dir", "size", "moved_from"]
_LONGEST = 1500


def _plain(value, fields):
    if is_dataclass(value):
        return {name: _plain(getattr(value, name), ()) for name in fields}
    if isinstance(value, dict):
        return {key: _plain(item, fields) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, fields) for item in value]
    if isinstance(value, str) and len(value) > _LONGEST:
        return f"sha256:{hashlib.sha256(value.encode()).hexdigest()}"
    return value


def answer(ws, call):
    verb = Tokens(ws).list if call["verb"] == "tokens" else attrgetter(call["verb"])(ws)
    found = _plain(verb(*call["arguments"], **call["options"]), call["fields"])
    # These listings are pinned as sets. Entries and history have an order that the user made.
    is_set = call["verb"] in ("session.list", "peer.list", "fact.list", "skill.list", "tokens")
    return sorted(found, key=json.dumps) if is_set else found


def is_derived(path):
    """A sidecar, or an extractive summary or rollup, that nobody has edited. A later release may write it anew."""
    if path.name in (".abstract.md", ".overview.md"):
        return not path.as_posix().endswith(PINNED)
    data = path.read_bytes()
    return b'"by": "extract"' in data and ADDITION.encode() not in data


def _calls(ws):
    def call(verb, *arguments, fields=(), **options):
        return {"verb": verb, "arguments": arguments, "options": options, "fields": fields}

    root = Path(ws.root)
    for entry in ws.tree():
        if not entry.is_dir and not entry.uri.startswith("viking://sessions/"):
            yield call("read", entry.uri)
    yield call("history", fields=_VERSION)
    for uri in ("plans/launch-day.md", "plans/scrapped.md", "attic/deep/sails.md") if (root / "plans").exists() else ():
        yield call("history", uri, fields=_VERSION)
    yield call("session.list", fields=_SESSION)
    for session in ws.session.list():
        summaries = (root / session.uri.removeprefix("viking://")).glob("summary-*.md")
        was_written = any(not is_derived(path) for path in summaries)
        yield call("session.show", session.id, fields=[*_SESSION, "messages", "uris", *["summary"] * was_written])
    yield call("peer.list", fields=_PEER)
    for peer in ws.peer.list():
        yield from (call("peer.show", name, fields=_PEER) for name in (peer.id, peer.name, *peer.aliases))
        yield call("fact.list", peer.id, fields=["id"])
    yield call("fact.list", status="all", fields=["id", "status"])
    for fact in ws.fact.list(status="all"):
        is_dated = "\ndate:" in ws.read(fact.uri)
        yield call("fact.show", fact.id, fields=[*_FACT, *["date"] * is_dated])
    for target in "memory", "user":
        yield call("memory.list", target, fields=["text", "uri", "line"])
    yield call("skill.list", fields=["name", "uri", "description"])
    yield from (call("skill.show", skill.name, fields=["text", "files"]) for skill in ws.skill.list())
    yield call("snapshot", "frozen", fields=["text", "tokens", "budget", "omitted", "frozen"])
    yield call("tokens", fields=["name", "read_only", "under"])


def read_back(ws):
    return [call | {"answer": answer(ws, call)} for call in _calls(ws)]
