"""Recording and reading sessions."""

from collections.abc import Sequence

from ..errors import InputError
from ..sync.engine import Engine
from ..tree.home import Home
from .alignment import new_messages
from .batch import Batch, editing
from .messages import Message, moment_of
from .results import Recorded, Session, Transcript
from .summaries import best_summary, summary_text
from .transcripts import About, Library, SessionFiles


def record(engine: Engine, session_id: str, messages: Sequence[Message], about: About, *, is_resend: bool) -> Recorded:
    """A single message leaves its directories to be described later, as that takes longer the more they hold."""
    about = about.checked()
    with editing(engine, describe=is_resend) as batch:
        library = Library(batch)
        session = library.get(session_id)
        if about.parent and about.parent != session.about.parent:
            if session.id in library.lineage(library.existing(about.parent, "parent session")):
                raise InputError(f"{about.parent!r} cannot be the parent of {session.id!r}, as it descends from it")
        elif not messages and not session.parts:
            raise InputError(f"there are no messages to begin the session {session.id!r} with")
        new = new_messages(session.messages, messages) if is_resend else messages
        session.add(new, about)
    if odd := [m["timestamp"] for m in new if m.get("timestamp") is not None and not moment_of(m["timestamp"])]:
        batch.warnings.append(
            f"the timestamp {odd[0]!r} is not a date; it is kept, but its message is filed under today"
        )
    return Recorded(session.id, session.uri, len(new), len(messages) - len(new), batch.warnings)


def describe(session: SessionFiles) -> Session:
    moments = sorted(message.moment for message in session.messages)
    started, ended = (moments[at].isoformat(timespec="seconds") if moments else session.day for at in (0, -1))
    summary = best_summary(session)
    committed = summary is not None and summary.count == len(session.messages)
    return Session(
        session.id,
        session.uri,
        **vars(session.about),
        started=started,
        ended=ended,
        count=len(moments),
        committed=committed,
    )


def list_sessions(home: Home) -> list[Session]:
    """The latest first."""
    sessions = [describe(session) for session in Library(Batch(home)).all()]
    return sorted(
        sessions, key=lambda session: moment.timestamp() if (moment := moment_of(session.ended)) else 0, reverse=True
    )


def show(home: Home, session_id: str) -> Transcript:
    session = Library(Batch(home)).existing(session_id)
    return Transcript(
        **vars(describe(session)),
        summary=summary_text(session),
        messages=[message.message() for message in session.messages],
        uris=[message.uri for message in session.messages],
    )
