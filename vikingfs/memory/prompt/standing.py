"""The lines that a new conversation starts with: the rules that apply, the profile, and the last time in the project."""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from ...browse.entries import is_catalogued
from ...browse.personal import Others
from ...editing.batch import Batch, entries_in
from ...index.records import fold_value
from ...layout import SESSIONS, short_uri
from ...notes.fact import RETRACTED, SUPERSEDED, FactNote, is_sure
from ...notes.likeness import normal
from ...sync.engine import Engine
from ...sync.field_rows import SAID_IN
from ...tree.trust import Trust
from ...uri import is_within, to_uri
from ..conversations.ending import ending_of, topic_of
from ..conversations.transcripts import Library, SessionFiles
from ..people.facts import Facts
from ..people.validity import holds_in, is_held

_ENOUGH_CHARS = 2300
"""What is less sure is given only while the three together are shorter. It stays searchable."""
_CERTAIN = 0.9
_PROFILE_CHARS, _DATE_CHARS = 300, 16
_SESSIONS_TRIED = 40
_day = attrgetter("date")


class Standing(NamedTuple):
    rules: list[str]
    profile: list[str]
    last_time: list[str]
    more_rules: int


def standing(
    engine: Engine, batch: Batch, facts: Facts, peer: str, project: str, session: str, known: frozenset[str]
) -> Standing:
    trust = Trust(engine.home)
    subject = facts.peers.subject(peer or "user")
    sessions = (s for s in _latest(engine, batch, project) if s.id != session and s.about.relation != "delegation")
    theirs = (s for s in islice(sessions, _SESSIONS_TRIED) if facts.peers.subject(s.about.peer or "user") == subject)
    last_time = list(_last_time(list(islice(theirs, 2)), trust))
    notes = facts.notes(subject)
    for fact, _ in notes:
        is_quoted = fact.status in (RETRACTED, SUPERSEDED) and any(fact.text in lines for lines in last_time)
        if is_quoted and not any(map(is_held, facts.saying(subject, fact.text))):
            last_time = [lines.replace(fact.text, "(something that no longer holds)") for lines in last_time]
    card = facts.peers.card(subject) if facts.peers.resolve(subject) else []
    shown = known | set(map(normal, card))
    held = [
        (_sureness(fact, on_file), fact)
        for fact, on_file in notes
        if is_held(fact) and holds_in(fact, project) and normal(fact.text) not in shown
    ]
    held.sort(key=lambda pair: (pair[0], pair[1].date), reverse=True)
    room, chosen = _ENOUGH_CHARS - sum(map(len, last_time)), list[FactNote]()
    for is_rule, spare in (True, _PROFILE_CHARS), (False, 0):
        for sureness, fact in (pair for pair in held if pair[1].is_rule == is_rule):
            if sureness >= (_CERTAIN if is_rule else 1) or len(fact.text) + _DATE_CHARS <= room - spare:
                chosen.append(fact)
                room -= len(fact.text) + (3 if is_rule else _DATE_CHARS)
    chosen.sort(key=lambda fact: fact.date, reverse=True)
    lines = [(fact, f"- {trust.for_prompt(' '.join(fact.text.split()))}") for fact in chosen]
    profile = [] if peer else [f"- {trust.for_prompt(line)}" for line in card if normal(line) not in known]
    profile += [f"{line} ({fact.date})" if fact.date else line for fact, line in lines if not fact.is_rule]
    rules = [line for fact, line in lines if fact.is_rule]
    return Standing(rules, profile, last_time, sum(fact.is_rule for _, fact in held) - len(rules))


def _sureness(fact: FactNote, on_file: FactNote) -> float:
    """What a person stated or reworded is certain."""
    is_learned = is_sure(fact.source, fact.confidence) and not on_file.is_edited
    return min(fact.confidence, 0.99) if is_learned else 1


def _latest(engine: Engine, batch: Batch, project: str) -> Iterator[SessionFiles]:
    """By the index, so that only those are read."""
    if not entries_in(engine.home, SESSIONS)[0]:
        return
    if not is_catalogued(engine):
        engine.catch_up()
    reader, field = engine.index.reader, (SAID_IN, fold_value(project))
    others = Others(engine)
    paths = [p for p in reader.holders([field]).get(field, ()) if is_within(p, SESSIONS) and not others.hold(p)]
    library, seen = Library(batch), set()
    for _, places in groupby(sorted(reader.places(paths=paths), key=_day, reverse=True), _day):
        nodes = reader.nodes(place.id for place in places)
        for _, path in sorted(((node.details["talk"]["began"], node.path) for node in nodes), reverse=True):
            if (session := library.holding(path)) and session.key not in seen:
                seen.add(session.key)
                if fold_value(session.about.project) == field[1]:
                    yield session


def _last_time(sessions: list[SessionFiles], trust: Trust) -> Iterator[str]:
    """A quick question may have come between, so the one before it is named too."""
    for session, is_last in zip(sessions, (True, False), strict=False):
        opening, closing = session.messages_in(session.parts[:1]), session.messages_in(session.parts[-2:])
        if not closing:
            continue
        topic = session.about.title or topic_of(opening, 36 if is_last else 20)
        ending = ending_of(closing, 150 if is_last else 50)
        uri = short_uri(session.parts[-1]) or trust.name(to_uri(session.parts[-1]))
        lines = [f"- {closing[-1].day}, {uri}: {topic}"]
        lines += [f"  Done: {ending.done}"] if ending.done and is_last else []
        lines += [f"  Left open{'' if is_last else ' then'}: {ending.left_open}"] if ending.left_open else []
        yield trust.for_prompt("\n".join(lines))
