"""`session commit`, and keeping summaries and rollups in step with the transcripts."""

from collections.abc import Sequence
from dataclasses import replace

from ..chat.jobs import run_jobs
from ..editing.batch import Batch
from ..errors import VikingError
from ..layout import SESSIONS
from ..models.judges import Judge
from ..notes.fact import EXTRACTED
from ..sync.engine import Engine
from ..sync.progress import silent
from ..sync.writer import editing, indexed
from ..uri import to_uri
from .conversations.ladder.updating import Update, with_ladder
from .conversations.messages import Message
from .conversations.sessions import record
from .conversations.summaries import (
    best_summary,
    progress_of,
    renew_summaries,
    repair_summaries,
    was_edited,
    write_summary,
)
from .conversations.transcripts import About, Library, SessionFiles
from .people.extraction import ENDING, FACT, Guess, guesses_in
from .people.facts import Facts
from .people.learning import add_guesses
from .results import Committed
from .session_jobs import jobs_of_session


def commit(engine: Engine, session_id: str, messages: Sequence[Message], about: About, wait: bool) -> Committed:
    """Each step is on disk before the next begins: the turns, then what the rules make of them, then the model's part."""
    if not messages:
        engine.run(lambda: Library(Batch(engine.home)).existing(session_id))
    recorded = record(engine, session_id, messages, about, is_resend=True, describe=False)
    if recorded.uri == to_uri(SESSIONS):  # all that was sent has been purged
        return Committed(**vars(recorded), summary="", summary_uri="", candidates=[], pending=0)
    judge, chat = Judge(engine.models), engine.home.chat
    judged = Library(Batch(engine.home)).existing(session_id)
    guesses = _guesses(judged, judge)  # so that the model does not run under the lock
    with editing(engine, describe=False) as batch:
        session, facts = Library(batch).existing(session_id), Facts(batch, engine)
        known = {fact.id for fact in facts.all()} if wait and chat else None
        is_as_judged = session.takes_over_from(judged)
        _repair([session], facts)
        if not is_as_judged or batch.pending:
            guesses = _guesses(session, judge)
        candidates = add_guesses(facts, session, guesses, EXTRACTED, judge)
        if session.messages:
            write_summary(session, extracted=len(session.messages))
    warnings, pending = recorded.warnings + batch.warnings, 0
    if chat:
        jobs = list(jobs_of_session(engine, session))
        outcome = run_jobs(engine.home, jobs, chat.max_calls if wait else 0)
        warnings, pending, batch = warnings + outcome.warnings, outcome.pending, Batch(engine.home)
        session = Library(batch).existing(session_id)
        if known is not None:
            cited = {message.uri for message in session.messages}
            candidates = [
                fact
                for fact in Facts(batch, engine).all()
                if fact.id not in known and cited.intersection(fact.evidence)
            ]
    summary = best_summary(session)
    text, uri = (summary.note.text, to_uri(summary.path)) if summary else ("", "")
    if wait:
        try:
            refresh(engine, extend=True, describe=False)
        except VikingError as error:  # this session is safe, whatever is wrong with another
            warnings.append(f"the ladder was not extended: {error}")
    warnings += indexed(engine, [], progress=silent)  # describes the directories once, for all the steps
    return Committed(
        **vars(replace(recorded, warnings=warnings)),
        summary=text,
        summary_uri=uri,
        candidates=candidates,
        pending=pending,
    )


def _guesses(session: SessionFiles, judge: Judge) -> list[Guess]:
    """What an agent tells its subagent is not the user's word, and what people tell each other is no rule for an agent."""
    if session.about.relation == "delegation":
        return []
    speakers = {(message.role, message.speaker) for message in session.messages if message.is_speech}
    is_among_people = len(speakers) > 1 and all(role != "assistant" for role, _ in speakers)
    guesses = guesses_in(session.messages[progress_of(session, "extracted") :], judge)
    return [guess for guess in guesses if guess.kind in (FACT, ENDING) or not is_among_people]


def refresh(engine: Engine, *, extend: bool, anew: bool = False, describe: bool = True) -> list[str]:
    """Redoes what covers edited or removed messages. Returns those files that a person has edited, which stay.

    Unless it is done `anew`, it looks only at what has changed since the last time.
    """
    edited: list[str] = []

    def check_summaries(update: Update) -> None:
        sessions = update.take_unchecked()
        edited[:] = _repair(sessions, Facts(update.batch, engine))
        for session in sessions:
            renew_summaries(session)

    extend = extend and engine.sidecars.allowed
    return with_ladder(
        engine,
        lambda ladder, _: edited + ladder.edited,
        extend=extend,
        first=check_summaries,
        anew=anew,
        describe=describe,
    )


def _repair(sessions: Sequence[SessionFiles], facts: Facts) -> list[str]:
    if changed := list(filter(was_edited, sessions)):
        facts.drop_unfounded([folder for session in changed for folder in session.folders])
    return [path for session in changed for path in repair_summaries(session)]
