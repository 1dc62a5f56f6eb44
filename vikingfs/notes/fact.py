"""What a fact is: which files are one, what they state, and which lines of a card they take back."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..layout import FACT_PATH
from ..patterns import lazy_regex
from ..uri import name_of, parent_of, stem_of
from .chat import without_label
from .frontmatter import Frontmatter, split_note
from .item_list import ItemList
from .likeness import normal

CANDIDATE, ACTIVE, SUPERSEDED, RETRACTED = STATUSES = ("candidate", "active", "superseded", "retracted")
DEFAULT_OBSERVER = "agent"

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


def is_fact(path: str, fields: Frontmatter) -> bool:
    """One that was moved out of its folder is known by its id, or by an id of any form and a status of ours."""
    fact_id = fields.first("fact")
    is_withheld = len(fact_id.split()) == 1 and status_in(fields) in (CANDIDATE, SUPERSEDED, RETRACTED)
    return bool(
        FACT_PATH.fullmatch(path) or _GENERATED_ID.fullmatch(fact_id) or (is_withheld and fields.first("subject"))
    )


def status_in(fields: Frontmatter) -> str:
    return fields.first("status").lower() or ACTIVE


def status_warning(status: str) -> str:
    if status in STATUSES:
        return ""
    return (
        f"the status {status[:40]!r} is unknown, so the fact does not count as true; use one of {', '.join(STATUSES)}"
    )


def parse(path: str, text: str) -> FactNote:
    """A hand-written file needs no frontmatter."""
    fields, body = split_note(text)
    confidence = 1.0
    with suppress(ValueError):
        confidence = min(1.0, max(0.0, float(fields.first("confidence"))))
    return FactNote(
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
    )


def same_statement(first: str, second: str) -> bool:
    return normal(first) == normal(second)


def live_lines(card: str, facts: Sequence[FactNote]) -> list[str]:
    """A card's lines. Those that state a retired fact are blank, so that the others keep their numbers.

    A candidate takes nothing back: its words on a card are a person's own.
    """
    retired = {normal(fact.text) for fact in facts if fact.status not in (ACTIVE, CANDIDATE)}
    retired -= {normal(fact.text) for fact in facts if fact.status == ACTIVE}
    listed = ItemList(card)
    spans = [(item.start, item.end, item.text) for item in listed.items]
    spans += [(line - 1, line + unit.count("\n"), unit) for line, unit, is_entry in listed.units() if not is_entry]
    spans += [(n, n + 1, line.strip().removeprefix("- ")) for n, line in enumerate(listed.lines)]  # nested ones too
    blank = {n for start, end, text in spans if normal(text) in retired for n in range(start, end)}
    return ["" if n in blank else line for n, line in enumerate(listed.lines)]
