"""A Hermes home: curated files, SOUL.md, skills and `state.db`."""

import os
from collections.abc import Iterator
from typing import Any

from ..memory.conversations.capture import is_compaction_summary
from ..memory.conversations.transcripts import About
from .hermes_chats import Chat, attributed
from .items import ImportedChat, Skipped, SourceItem
from .sources import curated_file, database, loaded, require_any, skills_in, soul_file
from .templates import unless_untouched

Row = dict[str, Any]

_MARKERS = {"_delegate_from": "delegation", "_branched_from": "branch", "_reset_from": ""}
_ENDINGS = {"branched": "branch", "compression": "compaction"}
_RESETS = ("session_reset", "session_switch", "idle", "daily", "suspended", "resume_pending_expired")


def read(source: str) -> Iterator[SourceItem]:
    if os.path.isfile(source):
        yield from _sessions(source)
        return
    require_any(source, "a Hermes home", "memories", "state.db", "SOUL.md")
    yield from curated_file(os.path.join(source, "memories", "MEMORY.md"), "memory")
    yield from curated_file(os.path.join(source, "memories", "USER.md"), "user")
    yield from unless_untouched(soul_file(source, "hermes"))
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
        owners: dict[str, tuple[str, bool]] = {}
        for session in sorted(sessions.values(), key=depth):
            found = rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", session["id"])
            kept = [row for row in found if row.get("active", 1) or row.get("compacted")]
            if len(kept) < len(found):
                yield Skipped(f"{len(found) - len(kept)} messages of session {session['id']}", "they were undone")
            relation = _relation(session, sessions.get(session.get("parent_session_id")))
            parent = session["parent_session_id"] if relation else ""
            inherited = said.get(parent, []) if relation != "delegation" else []
            kept = _without_copies(kept, inherited)
            said[session["id"]] = inherited + list(map(_key, kept))
            messages = list(map(_message, kept))
            owner = ("agent", False) if relation == "delegation" else _owner(session, messages, owners.get(parent))
            peer, is_shared = owners[session["id"]] = owner
            about = About(session.get("title") or "", parent, relation, peer)
            yield ImportedChat(session["id"], [attributed(message, is_shared) for message in messages], about)


def _relation(session: Row, parent: Row | None) -> str:
    """Empty after a reset, which starts afresh. A continuation inherits markers, so one must name the parent."""
    if not parent:
        return ""
    config, ending = loaded(session.get("model_config"), dict), parent.get("end_reason") or ""
    for marker, relation in _MARKERS.items():
        if config.get(marker) == parent["id"]:
            return relation
    is_reset = ending in _RESETS and session.get("session_key") and session["session_key"] == parent.get("session_key")
    return "" if is_reset else _ENDINGS.get(ending, "delegation")


def _owner(session: Row, messages: list[Row], parents: tuple[str, bool] | None) -> tuple[str, bool]:
    """Its peer, and whether several people share it. The row of a continuation may not say."""
    chat = Chat.of(session.get("source"), session.get("session_key"), session)
    if parents and not chat.key and (parents[1] or not chat.user):
        return parents
    is_shared = chat.is_shared(messages)
    return chat.peer(is_shared), is_shared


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
