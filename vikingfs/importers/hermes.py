"""A Hermes home: curated files, SOUL.md, skills and `state.db`."""

import os
from collections.abc import Iterator
from typing import Any

from ..memory.conversations.capture import is_compaction_summary
from ..memory.conversations.transcripts import About
from .items import ImportedChat, Skipped, SourceItem
from .sources import curated_file, database, loaded, require_any, skills_in, soul_file

Row = dict[str, Any]


def read(source: str) -> Iterator[SourceItem]:
    if os.path.isfile(source):
        yield from _sessions(source)
        return
    require_any(source, "a Hermes home", "memories", "state.db", "SOUL.md")
    yield from curated_file(os.path.join(source, "memories", "MEMORY.md"), "memory")
    yield from curated_file(os.path.join(source, "memories", "USER.md"), "user")
    yield from soul_file(source, "hermes")
    yield from skills_in(os.path.join(source, "skills"))
    if os.path.exists(location := os.path.join(source, "state.db")):
        yield from _sessions(location)


def _sessions(location: str) -> Iterator[SourceItem]:
    with database(location) as rows:
        sessions = {session["id"]: session for session in rows("SELECT * FROM sessions ORDER BY started_at")}

        def depth(session: Row) -> int:
            seen = {session["id"]}
            while (parent := session.get("parent_session_id")) in sessions and parent not in seen:
                seen.add(parent)
                session = sessions[parent]
            return len(seen)

        said: dict[str, list[int]] = {}
        for session in sorted(sessions.values(), key=depth):
            found = rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", session["id"])
            kept = [row for row in found if row.get("active", 1) or row.get("compacted")]
            if len(kept) < len(found):
                yield Skipped(f"{len(found) - len(kept)} messages of session {session['id']}", "they were undone")
            about = _about(session, sessions.get(session.get("parent_session_id")))
            inherited = said.get(about.parent, []) if about.relation != "delegation" else []
            kept = _without_copies(kept, inherited)
            said[session["id"]] = inherited + list(map(_key, kept))
            yield ImportedChat(session["id"], list(map(_message, kept)), about)


def _about(session: Row, parent: Row | None) -> About:
    config, relation = loaded(session.get("model_config"), dict), ""
    if parent:
        is_branch = "_branched_from" in config or parent.get("end_reason") == "branched"
        is_continued = parent.get("end_reason") == "compression" and "_delegate_from" not in config
        relation = (
            "branch" if is_branch and "_delegate_from" not in config else "compaction" if is_continued else "delegation"
        )
    peer = f"{session['source']}:{session['user_id']}" if session.get("user_id") else ""
    peer = "agent" if relation == "delegation" else peer
    return About(session.get("title") or "", parent["id"] if parent else "", relation, peer)


def _content(row: Row) -> Any:
    content = row["content"]
    if isinstance(content, str) and content.startswith("\0json:"):
        return loaded(content[6:], list) or loaded(content[6:], dict)
    return content


def _message(row: Row) -> Row:
    """No id: the provider may have captured the same message live, and a row's id changes when Hermes rewrites it."""
    return row | {"id": None, "content": _content(row), "tool_calls": loaded(row.get("tool_calls"), list)}


def _key(row: Row) -> int:
    calls = tuple(str(call.get("id")) for call in loaded(row.get("tool_calls"), list) if isinstance(call, dict))
    return hash((row["role"], row.get("tool_call_id") or calls or row["content"]))  # a copy's tool text is cut


def _without_copies(rows: list[Row], inherited: list[int]) -> list[Row]:
    """A compaction inserts the first messages again, then its summary, then the latest, all with new times."""
    kept, keys = list[Row](), list(inherited)
    copying, position = bool(inherited), 0
    for place, row in enumerate(rows):
        if place and rows[place - 1].get("compacted") and not row.get("compacted"):
            copying, position = True, 0
        if is_compaction_summary(_content(row)):
            sizes = range(min(len(kept), len(keys) // 2), 0, -1)
            if not copying and (position := next((size for size in sizes if keys[-size:] == keys[:size]), 0)):
                del kept[-position:], keys[-position:]
            copying = True
        elif copying and _key(row) in keys[position:]:
            position = keys.index(_key(row), position) + 1
        else:
            copying = False
            kept.append(row)
            keys.append(_key(row))
    return kept
