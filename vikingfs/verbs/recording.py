"""Turn capture, for every runtime."""

import os
from collections.abc import Iterable, Sequence

from ..browse.personal import acting_for
from ..editing.batch import Batch
from ..errors import NotFoundError
from ..importers.hook_event import note_capture
from ..layout import SESSIONS
from ..memory.conversations.capture import Cleaner
from ..memory.conversations.folders import key_of
from ..memory.conversations.messages import Message, checked_all
from ..memory.conversations.sessions import add_to
from ..memory.conversations.transcripts import About, Library, SessionFiles
from ..memory.prompt.snapshot import snapshot
from ..sync.writer import editing
from ..tree.permissions import EVERYONE, readers_from
from ..workspace import Workspace

_OPEN = "uncommitted"
_COMMITTED_AT_A_START = 3


def capture(
    workspace: Workspace, session_id: str, given: Iterable[object], about: About, *, is_resend: bool = True
) -> list[Message]:
    """Records what is new of a conversation in Hermes, and returns all of it as it is kept."""
    engine = workspace._engine
    engine.reload_config()
    messages = checked_all(Cleaner(engine.home.config.capture.exclude_tools).clean_all(given))
    if messages:
        with editing(engine, describe=False) as batch:
            library = Library(batch)
            add_captured(library, library.get(session_id), messages, about, is_resend=is_resend)
        note_capture(engine.home, "hermes")
    return messages


def add_captured(
    library: Library,
    session: SessionFiles,
    messages: Sequence[Message],
    about: About,
    *,
    is_resend: bool,
    source: str = "",
) -> None:
    """`source` is the file that held them."""
    batch = session.batch
    batch.readers = readers_from(os.path.realpath(source), batch.home.locate(SESSIONS)) if source else EVERYONE
    if about.parent and not (parent := library.get(about.parent)).is_known:
        parent.add([], About())  # a subagent can finish before its parent's first turn is stored
    add_to(library, session, messages, about, is_resend=is_resend, inherits=True)


def capture_sent(workspace: Workspace, session_id: str, given: Sequence[object], project: str, parent: str) -> None:
    """Turns that another machine has read and cleaned. Those that it sends twice are recorded once."""
    if messages := checked_all(given):
        about = about_captured(workspace, session_id, messages, project, parent)
        with editing(workspace._engine, describe=False) as batch:
            library = Library(batch)
            add_captured(library, library.get(session_id), messages, about, is_resend=True)


def about_captured(
    workspace: Workspace, session_id: str, messages: Sequence[Message], project: str, parent: str
) -> About:
    """`parent` is the one that the transcript names, if any."""
    if not (parent and Library(Batch(workspace._engine.home)).get(parent).is_known):
        parent = _forked_from(workspace, session_id, [message.get("id") for message in messages])
    return About(parent=parent, relation="branch" if parent else "", project=project)


def _forked_from(workspace: Workspace, session_id: str, message_ids: Sequence[object]) -> str:
    """For a new session, the one that holds the last of its messages that any holds. A fork begins with copies."""
    engine = workspace._engine

    def look() -> str:
        library = Library(Batch(engine.home))
        if library.get(session_id).is_known:
            return ""
        engine.catch_up()
        with engine.index.read() as view:
            for wanted in dict.fromkeys(each for each in reversed(message_ids) if each and isinstance(each, str)):
                for path in view.containing([wanted], SESSIONS):
                    session = library.holding(path)
                    if session and any(m.details.get("id") == wanted for m in session.messages_in([path])):
                        return "" if session.key == key_of(session_id) else session.id
        return ""

    return engine.run(look)


def commit_if_recorded(workspace: Workspace, session_id: str) -> str:
    """Returns the summary. Nothing waits for a chat model; a watcher or the next sync does its part."""
    workspace._engine.home.drop_state(f"{_OPEN}/{key_of(session_id)}")
    try:
        return workspace.session.commit(session_id, wait=False).summary
    except NotFoundError:
        return ""


def snapshot_within(workspace: Workspace, session_id: str | None, project: str, tokens: int, chars: int) -> str:
    """One that was frozen with other limits is cut."""
    engine = workspace._engine
    return engine.run(lambda: snapshot(engine, session_id, tokens, (), "", (), project, chars)).text[:chars]


def leave_open(workspace: Workspace, session_id: str) -> None:
    """A closed terminal sends no last event, and what was said there must still be learned."""
    home, path = workspace._engine.home, f"{_OPEN}/{key_of(session_id)}"
    if home.read_state(path) is None:
        home.write_state(path, b"", durable=False)


def commit_left_open(workspace: Workspace) -> None:
    home = workspace._engine.home
    keys = home.list_state(_OPEN)[:_COMMITTED_AT_A_START]
    for key in keys:
        home.drop_state(f"{_OPEN}/{key}")
    sessions = [session for session in map(Library(Batch(home)).with_key, keys) if session.parts]
    for session in sorted(sessions, key=lambda session: session.folders[0].split("/")):
        with acting_for(""):  # it may be anyone's
            commit_if_recorded(workspace, session.id)
