"""What a fact is: which files are one, what they state, and how they and a card bear on each other."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..hashing import text_hash
from ..layout import FACT_PATH
from ..patterns import lazy_regex
from ..uri import name_of, parent_of, stem_of
from .chat import without_label
from .dates import date_in
from .frontmatter import Frontmatter, split_note
from .item_list import ItemList
from .likeness import normal

CANDIDATE, ACTIVE, SUPERSEDED, RETRACTED = STATUSES = ("candidate", "active", "superseded", "retracted")
DEFAULT_OBSERVER = "agent"
RULE, EXTRACTED = "rule", "extracted"
SURE = 0.65
"""From this confidence on, what was learned is used without waiting for anyone to confirm it."""
QUOTED = 0.85
"""The confidence of what a chat model found, once its quotation has been checked."""

_SAME_LINE = 0.6  # of its words
_GENERATED_ID = lazy_regex(r"f-[0-9a-f]{12}")


class FactNote(NamedTuple):
    """As its file has it, with no name resolved."""

    id: str
    subject: str
    text: str
    status: str
    observer: str
    date: str
    evidence: list[str]
    source: str
    confidence: float
    superseded_by: str
    is_rule: bool
    project: str
    until: str
    mark: str
    """Of the text as vikingfs wrote it, so that a hand edit shows."""
    on_card: bool
    was_edited: bool = False
    """Before its mark was renewed."""

    @property
    def is_edited(self) -> bool:
        return self.was_edited or self.mark not in ("", mark_of(self.text))


def is_sure(source: str, confidence: float) -> bool:
    return confidence >= SURE if source == EXTRACTED else source == "model" and confidence >= QUOTED


@lru_cache(maxsize=20_000)
def mark_of(text: str) -> str:
    return "t" + text_hash(normal(text))[:10]


def is_fact(path: str, fields: Frontmatter) -> bool:
    """One that was moved out of its folder is known by its id, or by an id of any form and a status of ours."""
    fact_id = fields.first("fact")
    is_withheld = len(fact_id.split()) == 1 and status_in(fields) in (CANDIDATE, SUPERSEDED, RETRACTED)
    return bool(
        FACT_PATH.fullmatch(path) or _GENERATED_ID.fullmatch(fact_id) or (is_withheld and fields.first("subject"))
    )


def status_in(fields: Frontmatter) -> str:
    """A slip in the line that retires a fact must not leave it true."""
    is_garbled = "YAML" in fields.warning or any(
        value in ([RETRACTED], [SUPERSEDED]) for value in fields.fields.values()
    )
    return fields.first("status").lower() or ("unreadable" if is_garbled else ACTIVE)


def status_warning(status: str) -> str:
    if status in STATUSES:
        return ""
    return (
        f"the status {status[:40]!r} is unknown, so the fact does not count as true; use one of {', '.join(STATUSES)}"
    )


def parse(path: str, text: str) -> FactNote:
    """A hand-written file needs no frontmatter."""
    return fact_in(path, *split_note(text))


def fact_in(path: str, fields: Frontmatter, body: str) -> FactNote:
    confidence = 1.0
    with suppress(ValueError):
        confidence = min(1.0, max(0.0, float(fields.first("confidence"))))
    note = FactNote(
        id=fields.first("fact") or stem_of(path),
        subject=fields.first("subject") or name_of(parent_of(parent_of(path))),
        text=without_label(body),
        status=status_in(fields),
        observer=fields.first("observer") or DEFAULT_OBSERVER,
        date=fields.date,
        evidence=list(filter(None, fields.fields.get("evidence", ()))),
        source=fields.first("source") or "stated",
        confidence=confidence,
        superseded_by=fields.first("superseded_by"),
        is_rule=fields.first("kind").lower() == RULE,
        project=fields.first("project"),
        until=date_in(fields.first("until")),
        mark=fields.first("mark"),
        on_card=fields.first("on_card").lower() == "true",
        was_edited=fields.first("edited").lower() == "true",
    )
    is_confirmed = note.status == CANDIDATE and is_sure(note.source, note.confidence) and note.is_edited
    return note._replace(status=ACTIVE) if is_confirmed else note


def same_statement(first: str, second: str) -> bool:
    return normal(first) == normal(second)


def _spans(listed: ItemList) -> list[tuple[int, int, str]]:
    spans = [(item.start, item.end, item.text) for item in listed.items]
    spans += [(line - 1, line + unit.count("\n"), unit) for line, unit, is_entry in listed.units() if not is_entry]
    return spans + [(n, n + 1, line.strip().removeprefix("- ")) for n, line in enumerate(listed.lines)]  # nested ones


def live_lines(card: str, facts: Sequence[FactNote]) -> list[str]:
    """A card's lines. One whose fact was edited says what that says now, and one whose fact was retired is blank.

    A candidate takes nothing back: its words on a card are a person's own.
    """
    now: dict[str, str] = {}
    for fact in facts:
        if fact.status not in (ACTIVE, CANDIDATE):  # a reason may stand below what it stated
            now |= dict.fromkeys([fact.mark, mark_of(fact.text), mark_of(fact.text.partition("\n")[0])], "")
    active = [fact for fact in facts if fact.status == ACTIVE]
    now |= {fact.mark: f"- {' '.join(fact.text.split())}" for fact in active if fact.is_edited}
    for fact in active:
        now.pop(mark_of(fact.text), None)
    listed = ItemList(card)
    lines = list(listed.lines)
    for start, end, text in _spans(listed) if now else ():
        if text and (mark := mark_of(text)) in now:
            lines[start:end] = [now[mark], *[""] * (end - start - 1)]
    return lines


def amended_by(card: str, facts: Sequence[FactNote]) -> dict[str, str]:
    """By a fact's id, the line that someone has made of it on the card. To remove its line leaves a fact as it is."""
    lines = {mark_of(item.text): item.text for item in ItemList(card).items}
    gone = [f for f in facts if f.status == ACTIVE and f.on_card and lines.keys().isdisjoint([f.mark, mark_of(f.text)])]
    claimed = {mark for fact in facts for mark in (fact.mark, mark_of(fact.text))} if gone else set()
    pairs = [
        (_shared(fact.text, line), fact.id, line)
        for fact in gone
        for mark, line in lines.items()
        if mark not in claimed
    ]
    amended: dict[str, str] = {}
    for share, fact_id, line in sorted(pairs, reverse=True):
        if share >= _SAME_LINE and fact_id not in amended and line not in amended.values():
            amended[fact_id] = line
    return amended


def _shared(first: str, second: str) -> float:
    words, others = set(normal(first).split()), set(normal(second).split())
    return len(words & others) / max(len(words), len(others), 1)
