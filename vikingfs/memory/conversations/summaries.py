"""A session's summary. Each machine writes its own file, and the one that covers the most is the session's."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from ...editing.batch import writer_mark
from ...hashing import text_hash
from ...notes.generated import EXTRACT, HAND, Generated, read_generated
from ...uri import name_of, parent_of
from .gist import dated_title, gist_of_messages, has_old_form
from .messages import Stored
from .regenerating import discard, regenerate, undamaged
from .transcripts import SessionFiles

PROGRESS = ("extracted", "modelled", "reviewed")
"""Counts in a summary's record: how many messages the rules, the chat model and a review have read."""

_PREFIX = "summary-"


@dataclass(frozen=True)
class SummaryFile:
    path: str
    note: Generated

    def number(self, key: str) -> int:
        value = self.note.record.get(key)
        return value if isinstance(value, int) and value > 0 else 0

    @property
    def count(self) -> int:
        return self.number("count")

    def holds_for(self, messages: Sequence[Stored]) -> bool:
        """Messages may have been added since, but none that it covers has changed."""
        return self.note.record.get("inputs") == _inputs(messages[: self.count])


def _inputs(messages: Sequence[Stored]) -> str:
    return text_hash("".join(message.digest for message in messages))


def all_summaries(session: SessionFiles) -> list[SummaryFile]:
    notes = (
        (path, read_generated(session.batch.peek(path))) for path in session.notes if name_of(path).startswith(_PREFIX)
    )
    return [SummaryFile(path, note) for path, note in notes if note]


def best_summary(session: SessionFiles) -> SummaryFile | None:
    valid = [found for found in all_summaries(session) if found.note.by == HAND or found.holds_for(session.messages)]
    return max(valid, key=lambda found: (found.count, found.note.by != EXTRACT), default=None)


def progress_of(session: SessionFiles, kind: str) -> int:
    return max((summary.number(kind) for summary in all_summaries(session)), default=0)


def _extract(messages: Sequence[Stored]) -> str:
    return gist_of_messages(messages, min(70 + 4 * len(messages), 220)).markdown()


def _brought_up_to_date(summary: SummaryFile | None, messages: Sequence[Stored]) -> tuple[str, str]:
    """The text, and who wrote it. What a person or a reviewing agent wrote is added to, not replaced."""
    if summary and summary.count >= len(messages) and not has_old_form(summary.note):
        return summary.note.text, summary.note.by
    if summary and summary.note.by in (HAND, "review", "import"):
        return f"{summary.note.text}\n\nLater:\n\n{_extract(messages[summary.count :])}", summary.note.by
    return _extract(messages), EXTRACT


def summary_text(session: SessionFiles) -> str:
    return _brought_up_to_date(best_summary(session), session.messages)[0] if session.messages else ""


def write_summary(session: SessionFiles, text: str = "", by: str = "", count: int = 0, **progress: int) -> None:
    """With no text, it brings the summary up to date. `count` is how many messages a given text covers."""
    best, messages = best_summary(session), session.messages[: count or None]
    if not text:
        text, by = _brought_up_to_date(best, messages)
    done = {kind: max(progress_of(session, kind), progress.get(kind, 0)) for kind in PROGRESS}
    if (
        best
        and (best.note.text, best.count) == (text, len(messages))
        and all(progress_of(session, kind) == done[kind] for kind in done)
    ):
        return
    own = f"{_PREFIX}{writer_mark(session.batch.home)}.md"
    path = next((note for note in session.notes if name_of(note) == own), f"{session.folders[-1]}/{own}")
    _put(session, undamaged(session.batch, path), messages, Generated("summary", "", text, done, by))


def _put(session: SessionFiles, path: str, messages: Sequence[Stored], note: Generated) -> None:
    days = [message.day for message in messages]
    note = note._replace(
        title=f"Summary of {dated_title(len(messages), min(days), max(days))}",
        record=note.record | {"count": len(messages), "inputs": _inputs(messages)},
    )
    parts = list(dict.fromkeys(message.path for message in messages))
    links = [
        f"[{name_of(part)}]({quote(name_of(part)) if parent_of(part) == parent_of(path) else 'viking://' + part})"
        for part in parts
    ]
    regenerate(session.batch, path, note, max(days), links, parts)
    if path not in session.notes:
        session.notes.append(path)


def was_edited(session: SessionFiles) -> bool:
    """Since a summary was made of it. A part that cannot be read may be mended, and is not taken for an edit."""
    holds = all(summary.holds_for(session.messages) for summary in all_summaries(session))
    return not holds and session.batch.damaged.isdisjoint(session.parts)


def renew_summaries(session: SessionFiles) -> None:
    for summary in all_summaries(session):
        if has_old_form(summary.note) and summary.count and summary.holds_for(session.messages):
            messages = session.messages[: summary.count]
            _put(session, summary.path, messages, summary.note._replace(text=_extract(messages)))


def repair_summaries(session: SessionFiles) -> list[str]:
    """Redoes those whose messages were edited or removed. Returns the ones left alone, as a person has edited them."""
    edited = []
    for summary in all_summaries(session):
        messages = session.messages[: summary.count or None]
        if summary.holds_for(session.messages):
            continue
        if summary.note.by == HAND:
            edited.append(summary.path)
        elif messages:
            done = {kind: min(summary.number(kind), len(messages)) for kind in PROGRESS} | {"extracted": 0}
            _put(session, summary.path, messages, Generated("summary", "", _extract(messages), done, EXTRACT))
        else:
            discard(session.batch, summary.path)
    return edited
