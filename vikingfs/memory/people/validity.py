"""Whether, where and when a fact holds."""

import logging

from ...index.records import fold_value
from ...notes.fact import ACTIVE, CANDIDATE, SUPERSEDED, FactNote, is_sure
from ..results import Fact

log = logging.getLogger("vikingfs")

HELD = "held"


def with_status(facts: list[Fact], status: str) -> list[Fact]:
    """Warns of each mistyped status, since no choice but "all" would show that fact."""
    for fact in facts:
        for warning in fact.warnings:
            log.warning("%s: %s", fact.uri, warning)
    return [fact for fact in facts if status in (fact.status, "all") or (status == HELD and is_held(fact))]


def is_held(fact: Fact | FactNote) -> bool:
    """Agents are told of it."""
    return fact.status == ACTIVE or (fact.status == CANDIDATE and is_sure(fact.source, fact.confidence))


def holds_in(fact: Fact | FactNote, project: str) -> bool:
    return not fact.project or fold_value(fact.project) in ("", fold_value(project))


def held_on(facts: list[Fact], day: str) -> list[Fact]:
    """A retracted fact never held."""
    starts = {fact.id: fact.date for fact in facts}

    def held(fact: Fact) -> bool:
        end = fact.until or starts.get(fact.superseded_by, "")
        return is_held(fact) or (fact.status == SUPERSEDED and end[: len(day)] > day)

    return [fact for fact in facts if fact.date[: len(day)] <= day and held(fact)]
