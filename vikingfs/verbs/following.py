"""Captures Claude Code's growing transcript, reading only what it has gained since the last time.

A bookmark says how far that was. It is only a short cut: on any doubt, all of the file is aligned with the session.
"""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, BinaryIO

from ..hashing import content_hash
from ..importers.claude_code import Reading, messages_in
from ..memory.conversations.capture import Cleaner
from ..memory.conversations.folders import key_of
from ..memory.conversations.messages import Message, Stored, checked_all, fingerprint
from ..memory.conversations.sessions import known_to
from ..memory.conversations.transcripts import About, Library, SessionFiles
from ..sync.writer import editing, indexed
from ..tree.files import stamp_at
from ..workspace import Workspace
from .recording import add_captured, forked_from

_EDGE_BYTES = 1 << 18


@dataclass
class _Bookmark:
    """It holds numbers, ids and hashes, but no words."""

    offset: int = 0
    checksum: int = 0
    """Of all before the offset."""
    edges: list[int] = field(default_factory=list)
    seal: str = ""
    """Of the settings and the session's files."""
    reading: Reading = field(default_factory=Reading)
    recalling: list[str] = field(default_factory=list)
    spare: str = ""
    """Marks of the messages that the session has and the file has not. A later line may be one of those."""


def _state_file(session_id: str) -> str:
    return f"bookmarks/{key_of(session_id)}"


def drop_bookmark(workspace: Workspace, session_id: str) -> None:
    workspace._engine.home.drop_state(_state_file(session_id))


def follow(
    workspace: Workspace, session_id: str, source: str, project: str, *, check_all: bool, end: int | None
) -> None:
    """Without `check_all`, a long file is taken to have only grown if both ends of what was read are as they were."""
    try:
        file = open(source, "rb")  # noqa: SIM115 - an error in writing must not be passed over
    except OSError:
        return
    with file:
        follower = _Follower(workspace, session_id, file, About(project=project), end)
        if not ((mark := follower.bookmark(check_all)) and follower.go_on(mark)):
            follower.start_over()


class _Follower:
    def __init__(self, workspace: Workspace, session_id: str, file: BinaryIO, about: About, end: int | None):
        self._workspace, self._engine, self._id = workspace, workspace._engine, session_id
        self._file, self._about, self._settings = file, about, workspace._engine.home.config.capture
        self._end = end

    def bookmark(self, check_all: bool) -> _Bookmark | None:
        with suppress(ValueError, TypeError, LookupError):
            stored = json.loads(self._engine.home.read_state(_state_file(self._id)) or "")
            mark = _Bookmark(**stored | {"reading": Reading(**stored["reading"])})
            if mark.edges == self._edges(mark.offset) and (not check_all or mark.checksum == self._sum(0, mark.offset)):
                return mark
        return None

    def go_on(self, mark: _Bookmark) -> bool:
        messages = self._read(mark)
        if _answers_an_earlier_call(messages) or any(_may_be_spare(message, mark.spare) for message in messages):
            return False
        with editing(self._engine, describe=False) as batch:
            session = (library := Library(batch)).get(self._id)
            if self._seal(library, session) != mark.seal:
                return False
            add_captured(library, session, messages, self._about, is_resend=False, source=self._file.name)
        self._keep(mark, library, session)
        return True

    def start_over(self) -> None:
        if not (messages := self._read(mark := _Bookmark())):
            return
        parent = forked_from(self._workspace, self._id, [message.get("id") for message in messages])
        about = About(parent=parent, relation="branch" if parent else "", project=self._about.project)
        with editing(self._engine, describe=False) as batch:
            session = (library := Library(batch)).get(self._id)
            mark.spare = _spare(known_to(library, session, about, inherits=True), messages)
            add_captured(library, session, messages, about, is_resend=True, source=self._file.name)
        if not batch.pending:  # the last run may have been killed before it indexed them
            indexed(self._engine, session.folders, describe=False)
        self._keep(mark, library, session)

    def _keep(self, mark: _Bookmark, library: Library, session: SessionFiles) -> None:
        if session.parts:
            mark.edges, mark.seal = self._edges(mark.offset), self._seal(library, session)
            self._engine.home.write_state(_state_file(self._id), json.dumps(asdict(mark)).encode(), durable=False)

    def _read(self, mark: _Bookmark) -> list[Message]:
        """Moves the bookmark on."""
        cleaner = Cleaner(self._settings.exclude_tools, mark.recalling)
        given = messages_in(self._lines(mark), self._settings.exclude_projects, mark.reading)
        messages, mark.recalling = checked_all(cleaner.clean_all(given)), sorted(cleaner.recalling)
        return messages

    def _lines(self, mark: _Bookmark) -> Iterator[dict[str, Any]]:
        self._file.seek(mark.offset)
        for line in self._file:
            if self._end is not None and mark.offset >= self._end:
                return
            try:
                value = json.loads(line.decode("utf-8" if mark.offset else "utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict) and not line.endswith(b"\n"):
                return  # it is still being written
            mark.offset, mark.checksum = mark.offset + len(line), zlib.crc32(line, mark.checksum)
            if isinstance(value, dict):
                yield value

    def _sum(self, start: int, end: int) -> int:
        self._file.seek(start)
        checksum = 0
        for at in range(start, end, _EDGE_BYTES):
            checksum = zlib.crc32(self._file.read(min(_EDGE_BYTES, end - at)), checksum)
        return checksum

    def _edges(self, offset: int) -> list[int]:
        first = min(offset, _EDGE_BYTES)
        inode = os.fstat(self._file.fileno()).st_ino
        return [inode, self._sum(0, first), self._sum(max(offset - _EDGE_BYTES, first), offset)]

    def _seal(self, library: Library, session: SessionFiles) -> str:
        """The last part counts by its text, which is what this process wrote even if another has written since."""
        home, lineage = self._engine.home, map(library.get, library.lineage(session))
        stamps = [stamp_at(home.locate(part)) for part in session.parts[:-1]]
        last = [session.batch.peek(part) for part in session.parts[-1:]]
        return content_hash(ascii((self._settings, [each.parts for each in lineage], stamps, last)).encode())[:32]


def _answers_an_earlier_call(messages: Sequence[Message]) -> bool:
    """What is kept of a result depends on its call."""
    calls = set[str]()
    for message in messages:
        calls.update(call["id"] for call in message.get("tool_calls", ()))
        if "tool_call_id" in message and message["tool_call_id"] not in calls:
            return True
    return False


def _mark_of(message: Message, print_: str) -> str:
    return print_ if message.get("id") is None else content_hash(f"{print_}{message['id']!a}".encode())[:8]


def _spare(known: Sequence[Stored], messages: Sequence[Message]) -> str:
    marks = Counter(_mark_of(each.details, each.fingerprint or fingerprint(each.message())) for each in known)
    return " ".join(marks - Counter(_mark_of(message, fingerprint(message)) for message in messages if marks))


def _may_be_spare(message: Message, spare: str) -> bool:
    if not spare:
        return False
    return "id" not in message or (print_ := fingerprint(message)) in spare or _mark_of(message, print_) in spare
