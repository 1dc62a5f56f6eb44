"""What the chat model writes for sessions: summaries, facts, rules and rollups."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from ..chat.grounding import checked_summary
from ..chat.jobs import SOURCE_TOKENS, Job, Task
from ..editing.batch import Batch
from ..layers.topics import relevance
from ..models.estimate import clip, estimate_tokens
from ..models.judges import Judge
from ..notes.generated import EXTRACT, read_generated
from ..screening.findings import for_prompt
from ..sync.engine import Engine
from ..sync.writer import editing
from ..uri import to_uri
from .conversations.gist import gist_of_messages
from .conversations.ladder.building import Ladder
from .conversations.ladder.rollups import Rollup, save_block
from .conversations.messages import Stored
from .conversations.summaries import best_summary, progress_of, write_summary
from .conversations.transcripts import Library, SessionFiles
from .people.facts import Facts
from .people.learning import add_guesses, speaker_of
from .people.modelled import INSTRUCTION, guesses_by_model
from .people.validity import holds_in, is_held
from .results import Fact

MODEL = "model"
_SUMMARY = "Summarise the conversation above in at most five plain sentences. Say what was asked, decided and left open. Keep its language, names, dates and numbers."
_ROLLUP = (
    "Summarise the above in at most three plain sentences. Keep its language, names, dates, numbers and decisions."
)
_FACTS_TOKENS = 700
_HELD_SHOWN = 25
_STRETCHES = 25


def _line(message: Stored, tokens: int) -> str:
    said = " ".join(for_prompt(message.said[: 20 * tokens]).split()) if message.is_speech else ""
    return said and f"{for_prompt(message.speaker)}: {clip(said, tokens)}"


def _transcript(messages: Sequence[Stored]) -> str:
    """A session that is too long for one call is given as the gists of its stretches."""
    for tokens in (400, 100) if len(messages) < SOURCE_TOKENS / 5 else ():
        text = "\n".join(
            line
            for day, said in groupby(messages, lambda message: message.day)
            for line in (day, *(_line(message, tokens) for message in said))
            if line
        )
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


def _held_for(engine: Engine, session_id: str, messages: Sequence[Stored]) -> dict[str, Fact]:
    """By label, the speakers' facts and rules that these messages are likeliest to change."""
    batch = Batch(engine.home)
    session, facts, cited = (
        Library(batch).existing(session_id),
        Facts(batch, engine),
        {message.uri for message in messages},
    )
    subjects = {facts.peers.subject(speaker_of(session, m)) for m in messages if m.is_speech and m.role != "assistant"}
    held = [
        fact
        for subject in sorted(subjects)
        for fact in facts.all(subject)
        if is_held(fact)
        and holds_in(fact, session.about.project)
        and fact.date <= messages[-1].day
        and cited.isdisjoint(fact.evidence)
    ]
    scores = relevance(" ".join(message.said[:2000] for message in messages), [fact.text for fact in held])
    likeliest = sorted(sorted(range(len(held)), key=lambda place: (scores[place], place))[-_HELD_SHOWN:])
    return {f"H{label}": held[place] for label, place in enumerate(likeliest, 1)}


def _facts_task(engine: Engine, session_id: str, messages: Sequence[Stored], start: int, end: int) -> Task:
    window, held = dict(enumerate(messages[start:end], 1)), _held_for(engine, session_id, messages[start:end])

    def check(reply: str, _: str) -> str:
        guesses_by_model(reply, window, held)
        return reply

    def store(reply: str) -> None:
        with editing(engine) as batch:
            session = Library(batch).existing(session_id)
            if (best := best_summary(session)) and _is_unchanged(session, messages):
                add_guesses(
                    Facts(batch, engine), session, guesses_by_model(reply, window, held), MODEL, Judge(engine.models)
                )
                if progress_of(session, "modelled") == start:
                    write_summary(session, best.note.text, best.note.by, best.count, modelled=end)

    lines = [f"{number}. {line}" for number, message in window.items() if (line := _line(message, 400))]
    known = [
        f"{label}. {clip(' '.join(for_prompt(fact.text).split()), 60)}{' (a rule)' * fact.is_rule}"
        for label, fact in held.items()
    ]
    return Task(
        INSTRUCTION,
        "\n".join([*lines, *(["", "Held until now:", *known] if known else [])]),
        check,
        store,
        reply_tokens=_FACTS_TOKENS,
    )


def jobs_of_ladder(engine: Engine, ladder: Ladder) -> Iterator[Job]:
    """The latest first, and each block straight after those that it covers."""
    for root in reversed(ladder.roots):
        for block in root.walk():
            if block.level and block.written[1] == EXTRACT:
                size = _size([child.message for child in block.children if child.message]) or 80 * len(block.children)
                yield Job(to_uri(block.path), size, partial(_rollup_task, engine, block), waits=block.level > 1)


def _rollup_task(engine: Engine, block: Rollup) -> Task:
    def store(reply: str) -> None:
        with editing(engine, slow=True) as batch:
            note = read_generated(batch.read(block.path) or "")
            if note and note.by == EXTRACT and note.record.get("inputs") == block.inputs:
                block.take(note._replace(text=reply, by=MODEL))
                save_block(batch, block)

    if messages := [child.message for child in block.children if child.message]:
        source = _transcript(messages)
    else:
        source = "\n".join(
            f"{child.since}: {clip(' '.join(for_prompt(child.written[0]).split()), 280)}" for child in block.children
        )
    return Task(_ROLLUP, source, checked_summary, store)
