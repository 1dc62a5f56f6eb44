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
from ..uri import to_uri
from .conversations.ladder.updating import Update, with_ladder
from .conversations.messages import Message
from .conversations.sessions import record_in
from .conversations.steps import Steps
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
from .results import Committed, Fact
from .session_jobs import jobs_of_session


def commit(engine: Engine, session_id: str, messages: Sequence[Message], wait: bool) -> Committed:
    """Each step is on disk before the next begins: the turns, then what the rules make of them, then the model's part."""
    if not messages:
        engine.run(lambda: Library(Batch(engine.home)).existing(session_id))
    with Steps(engine) as steps:
        with steps.editing() as batch:
            recorded = record_in(batch, session_id, messages, About(), is_resend=True)
        steps.warnings += recorded.warnings
        if recorded.uri == to_uri(SESSIONS):  # all that was sent has been purged
            return Committed(**vars(recorded), summary="", summary_uri="", candidates=[], pending=0)
        session, candidates, pending = _learn(steps, session_id, wait)
        summary = best_summary(session)
        if wait:
            try:
                _refresh(steps, extend=True)
            except VikingError as error:  # this session is safe, whatever is wrong with another
                steps.warnings.append(f"the ladder was not extended: {error}")
    return Committed(
        **vars(replace(recorded, warnings=steps.warnings)),
        summary=summary.note.text if summary else "",
        summary_uri=to_uri(summary.path) if summary else "",
        candidates=candidates,
        pending=pending,
    )


def _learn(steps: Steps, session_id: str, wait: bool) -> tuple[SessionFiles, list[Fact], int]:
    """Writes its summary and facts. Returns it with the new facts, and the number of the model's jobs that are left."""
    engine = steps.engine
    judge, chat = Judge(engine.models), engine.home.chat
    judged = Library(Batch(engine.home)).existing(session_id)
    guesses = _guesses(judged, judge)  # so that the model does not run under the lock
    steps.paths += judged.folders  # an earlier commit may have been killed before it indexed them
    with steps.editing() as batch:
        session, facts = Library(batch).existing(session_id), Facts(batch, engine)
        known = {fact.id for fact in facts.all()} if wait and chat else None
        is_as_judged = session.takes_over_from(judged)
        _repair([session], facts)
        if not is_as_judged or batch.pending:
            guesses = _guesses(session, judge)
        candidates = add_guesses(facts, session, guesses, EXTRACTED, judge)
        if session.messages:
            write_summary(session, extracted=len(session.messages))
    if not chat:
        return session, candidates, 0
    steps.index()
    outcome = run_jobs(engine.home, list(jobs_of_session(engine, session)), chat.max_calls if wait else 0)
    steps.warnings += outcome.warnings
    session = Library(batch := Batch(engine.home)).existing(session_id)
    if known is not None:
        cited = {message.uri for message in session.messages}
        candidates = [f for f in Facts(batch, engine).all() if f.id not in known and cited.intersection(f.evidence)]
    return session, candidates, outcome.pending


def _guesses(session: SessionFiles, judge: Judge) -> list[Guess]:
    """What an agent tells its subagent is not the user's word, and what people tell each other is no rule for an agent."""
    if session.about.relation == "delegation":
        return []
    speakers = {(message.role, message.speaker) for message in session.messages if message.is_speech}
    is_among_people = len(speakers) > 1 and all(role != "assistant" for role, _ in speakers)
    guesses = guesses_in(session.messages[progress_of(session, "extracted") :], judge)
    return [guess for guess in guesses if guess.kind in (FACT, ENDING) or not is_among_people]


def refresh(engine: Engine, *, extend: bool, anew: bool = False) -> list[str]:
    """Redoes what covers edited or removed messages. Returns those files that a person has edited, which stay.

    Unless it is done `anew`, it looks only at what has changed since the last time.
    """
    with Steps(engine) as steps:
        return _refresh(steps, extend=extend, anew=anew)


def _refresh(steps: Steps, *, extend: bool, anew: bool = False) -> list[str]:
    engine, edited = steps.engine, list[str]()

    def check_summaries(update: Update) -> None:
        sessions = update.take_unchecked()
        edited[:] = _repair(sessions, Facts(update.batch, engine))
        for session in sessions:
            renew_summaries(session)

    extend = extend and engine.sidecars.allowed
    return with_ladder(steps, lambda ladder, _: edited + ladder.edited, extend=extend, first=check_summaries, anew=anew)


def _repair(sessions: Sequence[SessionFiles], facts: Facts) -> list[str]:
    if changed := list(filter(was_edited, sessions)):
        facts.drop_unfounded([folder for session in changed for folder in session.folders])
    return [path for session in changed for path in repair_summaries(session)]
