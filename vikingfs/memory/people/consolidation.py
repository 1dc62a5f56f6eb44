"""Tidies facts and cards by fixed rules. The same files always give the same plan."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from ...checks import whole_number
from ...editing.batch import Batch
from ...layers.topics import keys_in
from ...notes.fact import ACTIVE, CANDIDATE, RETRACTED
from ...notes.likeness import normal
from ...screening.findings import screen
from ...sync.engine import Engine
from ...sync.writer import editing
from ...uri import to_path
from ..results import Action, Fact, Plan
from .extraction import SAFE
from .facts import Facts
from .peers import fits_card

_SEEDED_LINES = 10
# A person has one of each, so a second statement is a change or a mistake, and someone must judge which.
_ONE_AT_A_TIME = re.compile(
    r"\b(?:(liv(?:es?|ing) in|based in|moved to)|(work(?:s|ing)? (?:at|for|as))|(name is|call me|is called)|(born|birthday)"
    r"|(time ?zone)|(pronouns)|(favou?rite)|(prefers?))\b"
)

_Step = tuple[Action, Callable[[], object]]


def consolidate(engine: Engine, peer: str, apply: bool, limit: int) -> Plan:
    whole_number(limit, "limit")
    if not apply:
        return engine.run(lambda: _carry_out(Batch(engine.home), peer, limit, applied=False))
    with editing(engine) as batch:
        return _carry_out(batch, peer, limit, applied=True)


def _carry_out(batch: Batch, peer: str, limit: int, applied: bool) -> Plan:
    """A dry run takes the same steps, in a batch that is never committed."""
    facts = Facts(batch)
    actions, remaining = list[Action](), 0
    for subject in [facts.peers.existing(peer)] if peer else facts.peers.ids():
        for stage in _duplicates, _promotions, _card:
            for action, step in stage(facts, subject):
                if len(actions) < limit:
                    actions.append(action)
                    step()
                else:
                    remaining += 1
    return Plan(actions, applied, remaining, batch.warnings)


def _duplicates(facts: Facts, subject: str) -> Iterator[_Step]:
    def supersede(fact: Fact, by: Fact) -> None:
        facts.supersede(facts.get(fact.id), facts.get(by.id))

    kept: dict[tuple[str, str], Fact] = {}
    current = [fact for fact in facts.all(subject) if fact.status in (ACTIVE, CANDIDATE)]
    for fact in sorted(current, key=lambda fact: (fact.status != ACTIVE, fact.source.startswith("import"))):
        first = kept.setdefault((normal(fact.text), fact.observer), fact)
        if first is not fact:
            yield Action("supersede", fact.id, fact.text, f"a duplicate of {first.id}"), partial(supersede, fact, first)


def _promotions(facts: Facts, subject: str) -> Iterator[_Step]:
    everything = facts.all(subject)
    plain = [f for f in everything if f.status == CANDIDATE and f.source == "extracted" and f.confidence >= SAFE]
    known = _Known(everything if plain else [])
    for fact in plain:
        if not known.is_at_odds_with(fact) and _is_sound(facts, fact):
            reason = f"{subject} said so plainly, and nothing known is at odds with it"
            yield Action("promote", fact.id, fact.text, reason), partial(facts.promote, fact)


def _is_sound(facts: Facts, fact: Fact) -> bool:
    return not screen(fact.text) and facts.is_borne_out(fact)


class _Known:
    """A peer's facts, arranged so that a candidate is compared with only a few of them."""

    def __init__(self, facts: list[Fact]):
        self._retired: dict[str, list[Fact]] = defaultdict(list)
        self._by_matter: dict[int, set[str]] = defaultdict(set)
        self._by_key: dict[str, set[str]] = defaultdict(set)
        for fact in facts:
            text = normal(fact.text)
            if fact.status not in (ACTIVE, CANDIDATE):
                self._retired[text].append(fact)
            else:
                if matter := _ONE_AT_A_TIME.search(fact.text.lower()):
                    self._by_matter[matter.lastindex or 0].add(text)
                for key in keys_in(fact.text):
                    self._by_key[key].add(text)

    def is_at_odds_with(self, fact: Fact) -> bool:
        text, matter = normal(fact.text), _ONE_AT_A_TIME.search(fact.text.lower())
        if any(other.status == RETRACTED or other.superseded_by != fact.id for other in self._retired[text]):
            return True
        if matter and not matter[0].startswith(("fav", "prefer")) and len(self._by_matter[matter.lastindex or 0]) > 1:
            return True
        # Another fact is on the same matter if it has half of the keys, and then it has one of the rarer half.
        holders = sorted((self._by_key[key] for key in keys_in(fact.text)), key=len)
        others = (other for texts in holders[: len(holders) // 2 + 1] for other in texts if other != text)
        return any(2 * sum(other in texts for texts in holders) >= len(holders) for other in others)


def _card(facts: Facts, subject: str) -> Iterator[_Step]:
    if facts.peers.has_card(subject):
        return
    lines: dict[str, str] = {}
    quoted = []
    for fact in reversed(facts.all(subject)):
        line = " ".join(fact.text.split())
        if (
            fact.status == ACTIVE
            and len(lines) < _SEEDED_LINES
            and fits_card([*lines.values(), line])
            and not screen(line)
        ):
            lines.setdefault(normal(line), line)
            quoted.append(to_path(fact.uri))
    if card := list(lines.values())[::-1]:
        reason = "the card is empty, so it is seeded from the latest active facts"
        yield Action("card", subject, " | ".join(card), reason), partial(facts.peers.set_card, subject, card, quoted)
