"""What the chat model writes for sessions: summaries, candidate facts and rollups."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..chat.grounding import checked_summary, share_found_in
from ..chat.jobs import SOURCE_TOKENS, Job, Task
from ..errors import ModelError
from ..models.estimate import clip, estimate_tokens
from ..models.judges import Judge
from ..notes.generated import EXTRACT, read_generated
from ..screening.findings import for_prompt, screen
from ..sync.engine import Engine
from ..sync.writer import editing
from ..uri import to_uri
from .conversations.gist import gist_of_messages
from .conversations.ladder import Ladder, Rollup, save_block
from .conversations.messages import Stored
from .conversations.summaries import best_summary, progress_of, write_summary
from .conversations.transcripts import Library, SessionFiles
from .people.extraction import Guess
from .people.facts import Facts
from .people.learning import add_guesses

MODEL = "model"
_SUMMARY = "Summarise the conversation above in at most five plain sentences. Keep names, dates, numbers and decisions."
_ROLLUP = "Summarise the above in at most three plain sentences. Keep names, dates, numbers and decisions."
_FACTS = (
    "List the lasting facts about people that the numbered messages above state, at most six. Reply with only a JSON "
    'list such as [{"message": 3, "subject": "Ann", "fact": "Lives in Oslo."}], or with [] if there are none.'
)
_MODEL_CONFIDENCE = 0.7
_STRETCHES = 25


def _line(message: Stored, tokens: int) -> str:
    said = " ".join(for_prompt(message.said[: 20 * tokens]).split()) if message.is_speech else ""
    return said and f"{for_prompt(message.speaker)}: {clip(said, tokens)}"


def _transcript(messages: Sequence[Stored]) -> str:
    """A session that is too long for one call is given as the gists of its stretches."""
    for tokens in (400, 100) if len(messages) < SOURCE_TOKENS / 5 else ():
        text = "\n".join([messages[0].day, *filter(None, (_line(message, tokens) for message in messages))])
        if estimate_tokens(text) <= SOURCE_TOKENS:
            return text
    size, room = len(messages) // _STRETCHES + 1, SOURCE_TOKENS // _STRETCHES
    stretches = (messages[start : start + size] for start in range(0, len(messages), size))
    return "\n".join(f"{part[0].day}: {gist_of_messages(part, room).within(room)}" for part in stretches)


def _size(messages: Sequence[Stored]) -> int:
    return sum(min(estimate_tokens(message.said), 400) + 5 for message in messages if message.is_speech)


def jobs_of_session(engine: Engine, session: SessionFiles) -> Iterator[Job]:
    """Only for what has been committed."""
    if (summary := best_summary(session)) is None:
        return
    messages = session.messages[: summary.count]
    if summary.note.by == EXTRACT and any(message.is_speech and message.said for message in messages):
        store = partial(_store_summary, engine, session.id, messages)
        yield Job(
            to_uri(summary.path), _size(messages), lambda: Task(_SUMMARY, _transcript(messages), checked_summary, store)
        )
    start, size = progress_of(session, "modelled"), 0
    for end in range(start + 1, len(messages) + 1):
        size += _size(messages[end - 1 : end])
        if size and (size > SOURCE_TOKENS - 400 or end == len(messages)):
            yield Job(session.uri, size, partial(_facts_task, engine, session.id, messages, start, end))
            start, size = end, 0


def _is_unchanged(session: SessionFiles, messages: Sequence[Stored]) -> bool:
    return [m.digest for m in session.messages[: len(messages)]] == [m.digest for m in messages]


def _store_summary(engine: Engine, session_id: str, messages: Sequence[Stored], reply: str) -> None:
    with editing(engine) as batch:
        session = Library(batch).existing(session_id)
        best = best_summary(session)
        if best and (best.note.by, best.count) == (EXTRACT, len(messages)) and _is_unchanged(session, messages):
            write_summary(session, reply, MODEL, len(messages))


def _facts_task(engine: Engine, session_id: str, messages: Sequence[Stored], start: int, end: int) -> Task:
    window = dict(enumerate(messages[start:end], 1))

    def guesses(reply: str) -> list[Guess]:
        try:
            items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
        except (ValueError, RecursionError):
            raise ModelError(f"its reply is not a JSON list: {reply[:80]!r}") from None
        found = [guess for item in items if (guess := _guess(item, window))]
        if items and not found:
            raise ModelError(f"no fact in its reply rests on the message that it cites: {reply[:80]!r}")
        return found

    def check(reply: str, _: str) -> str:
        guesses(reply)
        return reply

    def store(reply: str) -> None:
        with editing(engine) as batch:
            session = Library(batch).existing(session_id)
            if (best := best_summary(session)) and _is_unchanged(session, messages):
                add_guesses(Facts(batch), session, guesses(reply), MODEL, Judge(engine.models))
                if progress_of(session, "modelled") == start:
                    write_summary(session, best.note.text, best.note.by, best.count, modelled=end)

    lines = (f"{number}. {line}" for number, message in window.items() if (line := _line(message, 400)))
    return Task(_FACTS, "\n".join(lines), check, store)


def _guess(item: Any, window: dict[int, Stored]) -> Guess | None:
    try:
        message, text, subject = window[int(item["message"])], " ".join(item["fact"].split()), item.get("subject") or ""
        is_other = (
            subject.isprintable()
            and len(subject) < 60
            and subject.lower() not in ("", "i", "me", "user", "the user", message.speaker.lower())
        )
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    is_named = not is_other or any(subject.lower() in f"{m.speaker} {m.said}".lower() for m in window.values())
    if not is_named or len(text) > 400 or screen(text) or share_found_in(text, f"{subject} {message.said}") < 0.5:
        return None
    return Guess(
        message,
        text.encode(errors="replace").decode().replace("\0", ""),
        _MODEL_CONFIDENCE,
        subject.strip() if is_other else "",
    )


def jobs_of_ladder(engine: Engine, ladder: Ladder) -> Iterator[Job]:
    """The latest first, and each block straight after those that it covers."""
    for root in reversed(ladder.roots):
        for block in root.walk():
            if block.level and block.by == EXTRACT:
                size = _size([child.message for child in block.children if child.message]) or 80 * len(block.children)
                yield Job(to_uri(block.path), size, partial(_rollup_task, engine, block))


def _rollup_task(engine: Engine, block: Rollup) -> Task:
    def store(reply: str) -> None:
        with editing(engine, slow=True) as batch:
            note = read_generated(batch.read(block.path) or "")
            if note and note.by == EXTRACT and note.record.get("inputs") == block.inputs:
                block.text, block.by = reply, MODEL
                save_block(batch, block)

    if messages := [child.message for child in block.children if child.message]:
        source = _transcript(messages)
    else:
        source = "\n".join(
            f"{child.since}: {clip(' '.join(for_prompt(child.text).split()), 280)}" for child in block.children
        )
    return Task(_ROLLUP, source, checked_summary, store)
