"""`import --learn`: commits the sessions that an import brought, now or before."""

from collections.abc import Iterable

from ..editing.batch import Batch
from ..memory.committing import commit
from ..memory.conversations.summaries import progress_of
from ..memory.conversations.transcripts import Library
from ..sync.engine import Engine
from .items import Imported


def learn_from(engine: Engine, session_ids: Iterable[str], report: Imported) -> None:
    """The oldest first, so that a later statement can end an earlier one."""
    waiting = []
    for session_id in set(session_ids):
        session = Library(Batch(engine.home)).get(session_id)  # a batch keeps all that it has read
        if progress_of(session, "extracted") < len(session.messages):
            waiting.append((session.messages[-1].moment, session_id))
    for done, (_, session_id) in enumerate(sorted(waiting), 1):
        committed = commit(engine, session_id, (), wait=False)
        report.count("added", "facts", len(committed.candidates))
        report.count("added", "commits")
        report.warnings += committed.warnings
        engine.progress("Learning", done, len(waiting))
