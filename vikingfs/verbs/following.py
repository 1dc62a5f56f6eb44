"""Captures a client's growing transcript, reading only what it has gained since the last time.

A bookmark says how far that was. It is only a short cut: on any doubt, all of the file is aligned with the session.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import BinaryIO

from ..hashing import content_hash
from ..importers.growing import READERS, Bookmark, GrowingFile, answers_an_earlier_call
from ..importers.hook_event import HookEvent
from ..memory.conversations.alignment import is_early
from ..memory.conversations.folders import key_of
from ..memory.conversations.messages import Message, Stored, fingerprint
from ..memory.conversations.sessions import known_to
from ..memory.conversations.transcripts import About, Library, SessionFiles
from ..sync.writer import editing, indexed
from ..tree.files import stamp_at
from ..workspace import Workspace
from .recording import about_captured, add_captured


@dataclass
class _Bookmark(Bookmark):
    seal: str = ""
    """Of the settings and the session's files."""
    spare: str = ""
    """Marks of the messages that the session has and the file has not. A later line may be one of those."""


def _state_file(session_id: str) -> str:
    return f"bookmarks/{key_of(session_id)}"


def drop_bookmark(workspace: Workspace, session_id: str) -> None:
    workspace._engine.home.drop_state(_state_file(session_id))


def follow(workspace: Workspace, hook: HookEvent) -> None:
    """A Stop that is carried out late takes the turns that there were at its time. The others are a last chance.

    At a Stop, a long file is taken to have only grown if both ends of what was read are as they were.
    """
    try:
        file = open(hook.transcript, "rb")  # noqa: SIM115 - an error in writing must not be passed over
    except OSError:
        return
    with file:
        follower = _Follower(workspace, hook, file)
        if not ((mark := follower.bookmark(check_all=hook.name != "Stop")) and follower.go_on(mark)):
            follower.start_over()
        if hook.reply:
            follower.end_with(hook.reply)


class _Follower:
    def __init__(self, workspace: Workspace, hook: HookEvent, file: BinaryIO):
        self._workspace, self._engine, self._id = workspace, workspace._engine, hook.session
        self._file, self._about = file, About(project=hook.project)
        self._settings = workspace._engine.home.config.capture
        self._growing = GrowingFile(
            file, self._settings, READERS[hook.client], hook.size if hook.name == "Stop" else None
        )

    def bookmark(self, check_all: bool) -> _Bookmark | None:
        return self._growing.bookmark(
            _Bookmark, self._engine.home.read_state(_state_file(self._id)), check_all=check_all
        )

    def go_on(self, mark: _Bookmark) -> bool:
        messages = self._growing.read(mark)
        if answers_an_earlier_call(messages) or any(_may_be_spare(message, mark.spare) for message in messages):
            return False
        with editing(self._engine, describe=False) as batch:
            session = (library := Library(batch)).get(self._id)
            if self._seal(library, session) != mark.seal:
                return False
            add_captured(library, session, messages, self._about, is_resend=False, source=self._file.name)
        self._keep(mark, library, session)
        return True

    def start_over(self) -> None:
        if not (messages := self._growing.read(mark := _Bookmark())):
            return
        about = about_captured(self._workspace, self._id, messages, self._about.project, mark.reading.parent)
        with editing(self._engine, describe=False) as batch:
            session = (library := Library(batch)).get(self._id)
            mark.spare = _spare(known_to(library, session, about, inherits=True), messages)
            add_captured(library, session, messages, about, is_resend=True, source=self._file.name)
        if not batch.pending:  # the last run may have been killed before it indexed them
            indexed(self._engine, session.folders, describe=False)
        self._keep(mark, library, session)

    def end_with(self, reply: Message) -> None:
        with editing(self._engine, describe=False) as batch:
            session = (library := Library(batch)).get(self._id)
            last = session.messages_in(session.parts[-1:])[-1:]
            if fingerprint(reply) not in [each.fingerprint for each in last]:
                add_captured(library, session, [reply], self._about, is_resend=False, source=self._file.name)

    def _keep(self, mark: _Bookmark, library: Library, session: SessionFiles) -> None:
        if session.parts:
            mark.seal = self._seal(library, session)
            self._engine.home.write_state(_state_file(self._id), json.dumps(asdict(mark)).encode(), durable=False)

    def _seal(self, library: Library, session: SessionFiles) -> str:
        """The last part counts by its text, which is what this process wrote even if another has written since."""
        home, lineage = self._engine.home, map(library.get, library.lineage(session))
        stamps = [stamp_at(home.locate(part)) for part in session.parts[:-1]]
        last = [session.batch.peek(part) for part in session.parts[-1:]]
        return content_hash(ascii((self._settings, [each.parts for each in lineage], stamps, last)).encode())[:32]


def _mark_of(message: Message, print_: str) -> str:
    if message.get("id") is None or is_early(message):
        return print_
    return content_hash(f"{print_}{message['id']!a}".encode())[:8]


def _spare(known: Sequence[Stored], messages: Sequence[Message]) -> str:
    marks = Counter(_mark_of(each.details, each.fingerprint or fingerprint(each.message())) for each in known)
    return " ".join(marks - Counter(_mark_of(message, fingerprint(message)) for message in messages if marks))


def _may_be_spare(message: Message, spare: str) -> bool:
    if not spare:
        return False
    return "id" not in message or (print_ := fingerprint(message)) in spare or _mark_of(message, print_) in spare
