"""Recording and reading sessions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...browse.filters import Day, parse_filters
from ...browse.people import Roster
from ...browse.personal import teammate
from ...checks import label
from ...editing.batch import Batch
from ...editing.erased import message_marks
from ...errors import ExistsError, InputError
from ...index.records import fold_value
from ...layout import OWNER
from ...sync.engine import Engine
from ...sync.writer import editing
from ...tree.home import Home
from ..results import Recorded, Session, Transcript
from .alignment import new_messages
from .ending import topic_of
from .memos import Memos
from .messages import Message, Stored, fingerprint, moment_of
from .remembered import DESCRIPTION, remembered
from .summaries import best_summary, summary_text
from .transcripts import About, Library, SessionFiles


def record(engine: Engine, session_id: str, messages: Sequence[Message], about: About, *, is_resend: bool) -> Recorded:
    """A single message leaves its directories to be described later, as that takes longer the more they hold."""
    with editing(engine, describe=is_resend) as batch:
        recorded = record_in(batch, session_id, messages, about, is_resend=is_resend)
    return replace(recorded, warnings=batch.warnings + recorded.warnings)


def record_in(batch: Batch, session_id: str, messages: Sequence[Message], about: About, *, is_resend: bool) -> Recorded:
    session, warnings = (library := Library(batch)).get(session_id), []
    is_new = not session.parts
    added = add_to(library, session, messages, about, is_resend=is_resend)
    odd = [m["timestamp"] for m in messages if m.get("timestamp") is not None and not moment_of(m["timestamp"])]
    if odd and added:
        warnings.append(f"the timestamp {odd[0]!r} is not a date; it is kept, but its message is filed under today")
    if is_new and (skipped := len(messages) - added):
        warnings.append(
            f"{skipped} of these messages were purged, and are not recorded again; a new conversation needs a new id"
        )
    return Recorded(session.id, session.uri, added, len(messages) - added, warnings)


def add_to(
    library: Library,
    session: SessionFiles,
    messages: Sequence[Message],
    about: About,
    *,
    is_resend: bool = True,
    inherits: bool = False,
) -> int:
    """Returns how many were new. With `inherits`, a branch or continuation leaves out what it carries over."""
    about, was_given = _as_teammates(session, about.checked()), bool(messages)
    if about.parent and about.parent != session.about.parent:
        if not (parent := library.get(about.parent)).is_known:
            library.existing(about.parent, "parent session")
        if session.id in library.lineage(parent):
            raise InputError(f"{about.parent!r} cannot be the parent of {session.id!r}, as it descends from it")
    elif not messages and not session.parts:
        raise InputError(f"there are no messages to begin the session {session.id!r} with")
    if is_resend and messages:
        known = known_to(library, session, about, inherits=inherits)
        messages = new_messages(known, _with_stored_tool_text(known, messages) if inherits else messages)
    if inherits:
        erased = session.batch.erased
        messages = [m for m in messages if not any(mark in erased for mark in message_marks(m, fingerprint(m)))]
    if messages or session.parts or not was_given:
        session.add(messages, about)
    return len(messages)


def _as_teammates(session: SessionFiles, about: About) -> About:
    """What a teammate records is theirs, and goes into nobody else's session."""
    if not (peer := teammate()):
        return about
    if session.parts and (holder := session.about.peer or OWNER) != peer:
        roster = Roster(session.batch)
        if (roster.resolve(holder) or holder) != roster.resolve(peer):
            raise ExistsError(f"the session {session.id!r} is another person's; choose another id")
    return replace(about, peer=peer)


def known_to(library: Library, session: SessionFiles, about: About, *, inherits: bool) -> list[Stored]:
    """All that a resend does not record again."""
    link, known = about if about.parent else session.about, session.given
    for ancestor in map(library.get, reversed(library.lineage(library.get(link.parent))) if link.parent else ()):
        if link.relation != "delegation":  # what was purged is left out in any case
            link, carried = ancestor.about, ancestor.given if inherits or ancestor.erased.parts else []
            known = [each for each in carried if inherits or each.path in ancestor.erased.parts] + known
    return known


def _with_stored_tool_text(stored: Sequence[Stored], messages: Sequence[Message]) -> list[Message]:
    """A runtime cuts old tool calls and results to save room. They are still the same messages."""

    def call_of(message: Message) -> str:
        calls = message.get("tool_calls")
        ids = [call.get("id") for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        return f"{message['role']} {ids}" if any(ids := ids or [message.get("tool_call_id")]) else ""

    originals = [
        each.message()
        for each in stored
        if each.details.get("role") == "tool" or any(field == "data" for field, *_ in each.pieces)
    ]
    counts = Counter(map(call_of, originals)) | Counter(map(call_of, messages))  # some models use one id for every call
    by_call = {call: original for original in originals if (call := call_of(original)) and counts[call] == 1}
    return [by_call.get(call_of(message), message) if "id" not in message else message for message in messages]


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
        topic=session.about.title or topic_of(session.messages),
    )


class Selection(NamedTuple):
    project: str = ""
    since: str = ""
    until: str = ""

    def has_project(self, project: str) -> bool:
        return not self.project or fold_value(project) == self.project

    def has_day(self, day: str) -> bool:
        return self.since <= day and (not self.until or day[: len(self.until)] <= self.until)


def selection(project: str, since: Day, until: Day) -> Selection:
    days = parse_filters((), None, since, until)
    return Selection(fold_value(label(project, "the project")) if project else "", days.since, days.until)


def list_sessions(engine: Engine, wanted: Selection) -> list[Session]:
    """The latest first."""

    def with_days(session: SessionFiles) -> tuple[dict[str, Any], list[str]]:
        return vars(describe(session)), sorted({message.day for message in session.messages}) or [session.day]

    described = remembered(Memos(engine), DESCRIPTION, Library(Batch(engine.home)).all(), with_days)
    sessions = [
        Session(**fields)
        for fields, days in described
        if wanted.has_project(fields["project"]) and any(map(wanted.has_day, days))
    ]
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
