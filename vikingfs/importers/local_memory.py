"""The database of hermes-local-memory."""

import os
from collections.abc import Iterator

from ..errors import NotFoundError
from ..layout import IMPORTED
from ..memory.conversations.transcripts import About
from ..notes.dates import date_in
from .items import Card, ImportedChat, JournalEntry, Person, SourceItem, Statement
from .sources import database, loaded

_NAME = "local_memory.sqlite"
_KINDS = {"human": "human", "group": "group"}


def read(source: str) -> Iterator[SourceItem]:
    location = next(
        filter(os.path.isfile, (source, os.path.join(source, _NAME), os.path.join(source, "memory", _NAME))), None
    )
    if location is None:
        raise NotFoundError(f"{source} holds no {_NAME}")
    with database(location) as rows:
        for peer in rows("SELECT * FROM peers ORDER BY id"):
            aliases = tuple(
                row["alias"] for row in rows("SELECT alias FROM peer_aliases WHERE peer_id = ?", peer["id"])
            )
            yield Person(peer["id"], peer["display_name"], _KINDS.get(peer["kind"], "agent"), aliases)
        for session in rows("SELECT * FROM sessions ORDER BY id"):
            messages = [
                row | {"id": f"local:{row['id']}", "name": row["peer_id"], "timestamp": _utc(row["created_at"])}
                for row in rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", session["id"])
            ]
            yield ImportedChat(f"local-memory:{session['id']}", messages, About(session.get("title") or ""))
        for row in rows("SELECT * FROM summaries"):
            heading = f"{row['scope']} {row['scope_id']}, {row.get('created_at', '')}"
            yield JournalEntry(f"{IMPORTED}/hermes-local-memory/summaries.md", heading, row["content"])
        for row in rows("SELECT * FROM facts ORDER BY status != 'active', rowid"):
            yield Statement(
                row["subject_peer_id"],
                row["content"],
                row["status"],
                row["observer_peer_id"],
                date_in(str(row.get("created_at"))),
                row["confidence"] if isinstance(row["confidence"], int | float) else 1.0,
                tuple(f"local:{message}" for message in loaded(row["evidence_json"], list)),
            )
        for row in rows("SELECT * FROM cards ORDER BY scope != 'global', rowid"):
            yield Card(
                row["subject_peer_id"], list(map(str, loaded(row["content_json"], list))), row["observer_peer_id"]
            )


def _utc(time: object) -> str:
    """SQLite's own times are in UTC, and do not say so."""
    return f"{time}Z" if len(str(time)) == len("2026-01-01 00:00:00") else str(time)
