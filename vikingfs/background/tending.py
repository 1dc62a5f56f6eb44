"""What `sync` and `watch` do once the index is level: repair summaries and rollups, and give the chat model its jobs."""

import logging
import time
from itertools import chain, zip_longest

from filelock import Timeout

from ..chat.jobs import Job, in_calls, run_jobs
from ..editing.batch import Batch
from ..errors import UnreadableError, UnsafePathError
from ..layout import LADDER, SESSIONS
from ..memory.committing import refresh
from ..memory.conversations.ladder.building import Ladder
from ..memory.conversations.transcripts import Library
from ..memory.session_jobs import jobs_of_ladder, jobs_of_session
from ..results import SyncReport
from ..sync.engine import Engine
from ..sync.progress import Progress
from ..sync.status import count_unsynced, files_within
from ..sync.survey import Survey, Surveyor
from ..tree.files import file_lock
from ..uri import depth_of, is_within, to_path
from .layer_jobs import layer_jobs, likely_jobs

log = logging.getLogger("vikingfs")

_TOP_DIRECTORIES, _RECENT_SESSIONS = 20, 10
_QUIET_SECONDS = 3.0
_RUN_SECONDS = 3600.0
_RETRY_SECONDS = 60.0


def repair_memory(engine: Engine) -> list[str]:
    """Only if a session's files have changed since the last time. Returns warnings."""
    index, extend = engine.index, bool(engine.home.chat)
    places = index.reader.within(SESSIONS)
    ids = [place.id for place in places if not place.is_dir and not is_within(place.path, LADDER)]
    state = f"{len(ids)} {max(ids, default=0)} {extend}"
    if not places or not engine.sidecars.allowed or index.reader.milestone("sessions") == state:
        return []
    try:
        refresh(engine, extend=extend)
    except (UnreadableError, UnsafePathError) as error:
        return [f"summaries and rollups were not checked: {error}"]
    with index.write() as writer:
        writer.set_milestone("sessions", state)
    return []


def pending_jobs(engine: Engine) -> list[Job]:
    """First what is read most. Then the kinds take turns, so that a long backlog of one does not use up every run."""
    directories, notes = layer_jobs(engine)
    top = [job for job in directories if depth_of(to_path(job.uri)) <= 1][:_TOP_DIRECTORIES]
    by_session, rollups = list[list[Job]](), list[Job]()
    try:
        library = Library(batch := Batch(engine.home))
        sessions = sorted(library.all(), key=lambda session: session.day, reverse=True)
        by_session = [jobs for session in sessions if (jobs := [*jobs_of_session(engine, session)])]
        rollups = [*jobs_of_ladder(engine, Ladder.from_files(batch, library))] if engine.sidecars.allowed else []
    except (UnreadableError, UnsafePathError):
        pass  # `repair_memory` says so
    # The recent ones go oldest first, as a later one may change what an earlier one said.
    recent, older = (
        chain.from_iterable(part) for part in (by_session[:_RECENT_SESSIONS][::-1], by_session[_RECENT_SESSIONS:])
    )
    # What they add to the tree would outdate a directory's text that was written in the same call.
    top[:1] = [job._replace(waits=True) for job in top[:1]]
    turns = recent, top, *zip_longest(older, directories[len(top) :], notes, rollups)
    return [job for turn in turns for job in turn if job]


def expected_jobs(engine: Engine, survey: Survey | None = None) -> list[Job]:
    """Those for files that are not indexed yet are guessed from their sizes."""
    survey, jobs = survey or Surveyor(engine.home, engine.index.reader).survey([""]), pending_jobs(engine)
    if not count_unsynced(engine.home, engine.index, survey, {}):
        return jobs
    known = {job.uri for job in jobs}
    notes = {path: item.info.st_size // 4 for path, item in survey.suspects.items() if item and item.kind == "note"}
    return jobs + [job for job in likely_jobs(engine, notes) if job.uri not in known]


def finish_sync(engine: Engine, report: SyncReport, most_calls: int, progress: Progress) -> SyncReport:
    started = time.monotonic()
    report.warnings += repair_memory(engine)
    if engine.home.chat and (jobs := pending_jobs(engine)):
        outcome = run_jobs(engine.home, jobs, most_calls, progress)
        report.chat_calls, report.chat_tokens, report.chat_pending = outcome.calls, outcome.tokens, outcome.pending
        report.warnings += outcome.warnings
    report.seconds = round(report.seconds + time.monotonic() - started, 3)
    return report


def estimate_sync(engine: Engine) -> SyncReport:
    """Reads, and changes nothing."""
    index, report, config = engine.index, SyncReport(), engine.home.chat
    survey = Surveyor(engine.home, index.reader).survey([""])
    report.added = len(survey.new_notes)
    report.removed = sum(files_within(index, path) for path, item in survey.suspects.items() if item is None)
    report.changed = max(count_unsynced(engine.home, index, survey, {}) - report.added - report.removed, 0)
    report.pending = sum(index.reader.backlog()) if engine.models.enabled else 0
    if config:
        calls = in_calls(jobs := expected_jobs(engine, survey), config.batch)[: config.max_calls]
        report.chat_calls, report.chat_tokens = len(calls), sum(job.cost for call in calls for job in call)
        report.chat_pending = len(jobs) - sum(map(len, calls))
    return report


class WhenIdle:
    """A watcher's share. It waits for a pause in the edits, and counts an hour as one run."""

    def __init__(self, engine: Engine):
        self._engine = engine
        self._seen: object = None
        self._done: object = None
        self._not_before, self._run_began, self._calls, self._failures = 0.0, time.monotonic(), 0, 0

    def __call__(self, check_stopping: Progress) -> None:
        engine, now = self._engine, time.monotonic()
        state = engine.index.reader.revision(), engine.home.config, (chat := engine.home.chat)
        if state != self._seen:
            self._seen, self._not_before = state, max(self._not_before, now + _QUIET_SECONDS)
        if state == self._done or now < self._not_before:
            return
        if now - self._run_began > _RUN_SECONDS:
            self._run_began, self._calls = now, 0
        cpu = time.thread_time()
        try:  # several watchers may share a workspace, and must not each pay for the same job
            with file_lock(engine.home.own("locks", "idle.lock")).acquire(blocking=False):
                report = finish_sync(engine, SyncReport(), chat.max_calls - self._calls if chat else 0, check_stopping)
        except Timeout:
            return
        self._calls, self._failures = self._calls + report.chat_calls, self._failures + 1 if report.warnings else 0
        for warning in report.warnings[:1]:
            log.warning("%s", warning)
        pause = min(_RETRY_SECONDS * 2 ** min(self._failures, 6), _RUN_SECONDS) if report.chat_pending else 0
        self._not_before = time.monotonic() + max(pause, 20 * (time.thread_time() - cpu))
        self._done = None if report.chat_pending else state
