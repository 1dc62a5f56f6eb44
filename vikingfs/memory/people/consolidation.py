"""Tidies facts and cards by fixed rules. The same files always give the same plan."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from ...checks import whole_number
from ...editing.batch import Batch
from ...layers.topics import keys_in
from ...notes.fact import ACTIVE, CANDIDATE, EXTRACTED, RETRACTED
from ...notes.likeness import normal
from ...screening.findings import screen
from ...sync.engine import Engine
from ...sync.writer import editing
from ...uri import to_path
from ..results import Action, Fact, Plan
from .facts import Facts
from .learning import matter_of, says_changed
from .peers import fits_card
from .validity import is_held

_SEEDED_LINES = 10
_PLAIN = 0.9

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
    actions, conflicts, remaining = list[Action](), list[Action](), 0
    for subject in [facts.peers.existing(peer)] if peer else facts.peers.ids():
        for stage in _amendments, _duplicates, _promotions, _changes, _card:
            for action, step in stage(facts, subject):
                if action.action == "conflict":  # it would fill every later run too
                    conflicts.append(action)
                elif len(actions) < limit:
                    actions.append(action)
                    step()
                else:
                    remaining += 1
    return Plan([*actions, *conflicts[: limit - len(actions)]], applied, remaining, batch.warnings)


def _amendments(facts: Facts, subject: str) -> Iterator[_Step]:
    for fact, line in facts.amended(subject):
        yield Action("correct", fact.id, line, "its line on the card was reworded"), partial(facts.adopt, fact, line)


def _changes(facts: Facts, subject: str) -> Iterator[_Step]:
    """Facts on a matter that has one answer at a time. The later one ends the earlier only if it says so."""
    latest: dict[tuple[object, str], Fact] = {}
    for fact in facts.all(subject):
        words = normal(fact.text).split()  # two rules that differ only in their last word: "always use tabs"
        matter = (
            (fact.project, *words[:-1])
            if fact.is_rule and len(words) > 2 and "never" not in words
            else matter_of(fact.text)
        )
        if fact.status not in (ACTIVE, CANDIDATE) or not matter:
            continue
        old = latest.get((matter, fact.observer))
        if is_held(fact):
            latest[matter, fact.observer] = fact
        if old is None or normal(old.text) == normal(fact.text):
            continue
        if says_changed(fact.text) and old.date < fact.date and (fact.status == ACTIVE or _is_plain(facts, fact)):
            latest[matter, fact.observer] = fact
            step = partial(_take_over, facts, old, fact)
            yield Action("supersede", old.id, old.text, f"{fact.id} says that it has changed: {fact.text}"), step
        else:
            reason = f"{fact.id} says “{fact.text}”; supersede or retract the one that does not hold"
            yield Action("conflict", old.id, old.text, reason), lambda: None


def _take_over(facts: Facts, old: Fact, new: Fact) -> None:
    facts.replace(facts.get(old.id), facts.promote(facts.get(new.id)))


def _duplicates(facts: Facts, subject: str) -> Iterator[_Step]:
    def supersede(fact: Fact, by: Fact) -> None:
        facts.supersede(facts.get(fact.id), facts.get(by.id))

    kept: dict[tuple[str, ...], Fact] = {}
    current = [fact for fact in facts.all(subject) if fact.status in (ACTIVE, CANDIDATE)]
    for fact in sorted(current, key=lambda fact: (fact.status != ACTIVE, fact.source.startswith("import"))):
        first = kept.setdefault((normal(fact.text), fact.observer, fact.project), fact)
        if first is not fact:
            yield Action("supersede", fact.id, fact.text, f"a duplicate of {first.id}"), partial(supersede, fact, first)


def _promotions(facts: Facts, subject: str) -> Iterator[_Step]:
    everything = facts.all(subject)
    plain = [fact for fact in everything if fact.status == CANDIDATE and _is_plain(facts, fact)]
    known = _Known(everything if plain else [])
    for fact in plain:
        if not known.is_at_odds_with(fact):
            reason = f"{subject} said so plainly, and nothing known is at odds with it"
            yield Action("promote", fact.id, fact.text, reason), partial(facts.promote, fact)


def _is_plain(facts: Facts, fact: Fact) -> bool:
    is_sure = fact.source == EXTRACTED and fact.confidence >= _PLAIN
    return is_sure and not screen(fact.text) and facts.is_borne_out(fact)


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
                self._by_matter[matter_of(fact.text)].add(text)
                for key in keys_in(fact.text):
                    self._by_key[key].add(text)

    def is_at_odds_with(self, fact: Fact) -> bool:
        text, matter = normal(fact.text), matter_of(fact.text)
        if any(other.status == RETRACTED or other.superseded_by != fact.id for other in self._retired[text]):
            return True
        if matter and len(self._by_matter[matter]) > 1:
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
            and not fact.is_rule
            and len(lines) < _SEEDED_LINES
            and fits_card([*lines.values(), line])
            and not screen(line)
        ):
            lines.setdefault(normal(line), line)
            quoted.append(to_path(fact.uri))
    if card := list(lines.values())[::-1]:
        reason = "the card is empty, so it is seeded from the latest active facts"
        yield Action("card", subject, " | ".join(card), reason), partial(facts.set_card, subject, card, quoted)
