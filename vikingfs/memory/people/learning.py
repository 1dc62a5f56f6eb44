"""Turns guesses into facts and rules, and ends those that a later statement changes or takes back."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ...checks import as_label
from ...editing.erased import text_mark
from ...layers.topics import keys_in
from ...models.judges import Judge
from ...notes.fact import ACTIVE, CANDIDATE, is_sure, mark_of, same_statement
from ...notes.likeness import normal
from ..conversations.messages import SHARED_CHAT, UNVERIFIED, Stored
from ..conversations.transcripts import SessionFiles
from ..results import Fact
from .extraction import ENDING, EVERYWHERE, FACT, PROJECT, WITHDRAWAL, Guess, given_up
from .facts import Facts
from .validity import holds_in, is_held

# A person has one of each, so a second statement is a change or a mistake.
_ONE_AT_A_TIME = re.compile(
    r"^(?:(?:[^,]{1,25}, )?(?:i|we|i'm|im|i am|i've|we've|i have|we have|we're) )?"
    r"(?:(?:now|still|just|recently|currently) )?"
    r"(?:(liv(?:es?|ing) in|based in|moved to)|(work(?:s|ing)? (?:at|for))|(work(?:s|ing)? as)|(my name is|call me)"
    r"|(was born|my birthday)|(my time ?zone)|(my pronouns)|(drives? an?))\b"
)
_SAYS_CHANGED = re.compile(
    r"\b(?:(?<!from )now|nowadays|these days|instead|no longer|any ?more|moved|switch(?:ed|ing)?|changed?|after all)\b"
)
_POLARITY = ("always", "never", "ever", "do", "not", "don't", "dont", "please")
_SHORT_KEYS = 4
_SAME_MATTER, _NEAR_MATTER = 0.62, 0.35


def speaker_of(session: SessionFiles, message: Stored) -> str:
    """The name by which a message's speaker is looked up among the peers."""
    is_unnamed_user = message.role == "user" and not message.details.get("name")
    name = session.about.peer if is_unnamed_user and session.about.peer else message.speaker
    return as_label(name, 200) or "user"


def matter_of(text: str) -> int:
    """Not 0 if it says where someone lives or works, or something else of which there is one."""
    return (found.lastindex or 0) if (found := _ONE_AT_A_TIME.match(text.lower().replace("’", "'"))) else 0


def says_changed(text: str) -> bool:
    return bool(_SAYS_CHANGED.search(text.lower()))


def add_guesses(facts: Facts, session: SessionFiles, guesses: Sequence[Guess], source: str, judge: Judge) -> list[Fact]:
    """None is added twice, and one that was retired comes back only on new evidence."""
    added = []
    # A teammate's session teaches only of them, whatever names its messages carry.
    peer = session.about.peer
    own = facts.peers.subject(peer) if peer and facts.peers.is_teammate(peer) else ""
    is_group = bool(own) and len({m.speaker for m in session.messages if m.is_from_user}) > 1
    for guess in guesses:
        message, text = guess.message, guess.text
        # In a shared chat, each can tell only of themselves, and only if it is certain who they are.
        if message.speaker.endswith(UNVERIFIED) or (guess.subject and f":{SHARED_CHAT}" in peer):
            continue
        subject = facts.peers.subject(guess.subject or speaker_of(session, message))
        if own and subject != own and (guess.subject or is_group):
            continue
        subject = own or subject
        project = session.about.project if guess.kind == PROJECT else ""
        if text_mark(text, message.uri) in session.batch.erased:
            continue
        standing = partial(_standing, facts, subject, message, session.about.project)
        ended = [old for old in standing() if old.id == guess.ends] if guess.ends else []
        if known := _known(facts, subject, guess, project):
            # The model may see a change in words that were already taken for a fact.
            for old in ended if known.status in (ACTIVE, CANDIDATE) and guess.kind != WITHDRAWAL else ():
                if old.id != known.id and (old.project or not known.project):
                    facts.replace(old, known if known.status == ACTIVE else facts.promote(known))
            continue
        if guess.ends is None and (is_sure(source, guess.confidence) or guess.kind == WITHDRAWAL):
            ended = _ended_by(guess, standing, judge)
        if guess.kind == WITHDRAWAL:
            for rule in ended:
                facts.withdraw(rule, message.day, message.uri)
        if guess.kind == WITHDRAWAL or (guess.kind == ENDING and not ended):
            continue
        # A project's own rule does not end one that holds everywhere; it is only the later.
        ended = [old for old in ended if old.project or not project]
        fact = facts.add(
            subject,
            text,
            status=ACTIVE if guess.is_rule or ended else CANDIDATE,
            evidence=[message.uri],
            day=message.day,
            source=source,
            confidence=guess.confidence,
            is_rule=guess.is_rule,
            project=project,
        )
        for old in ended:
            facts.replace(old, fact)
        added.append(fact)
    return added


def _ended_by(guess: Guess, standing: Callable[[], list[Fact]], judge: Judge) -> list[Fact]:
    """To end the wrong one does more harm than to keep both, so each way needs words in common."""
    text, is_rule = guess.text, guess.kind in (EVERYWHERE, PROJECT, WITHDRAWAL)
    if guess.kind == FACT and not says_changed(text):
        return []
    held = [old for old in standing() if old.is_rule == is_rule or guess.kind == ENDING]
    if guess.kind == ENDING:
        return [old for old in held if len(theirs := keys_in(old.text)) <= _SHORT_KEYS and theirs & given_up(text)]
    if guess.kind == WITHDRAWAL and guess.confidence == 1:
        return _nearest(text, held, judge, _NEAR_MATTER)
    if guess.kind == WITHDRAWAL:  # "you can commit the files now" says nothing of "never commit .env files"
        allowed = keys_in(text.partition(",")[0])
        return [old for old in held if allowed and _is_same_matter(allowed, keys_in(old.text.partition(",")[0]))]
    if is_rule:
        same = [old for old in held if _without_polarity(old.text) == _without_polarity(text)]
    else:
        same = [old for old in held if matter_of(old.text) == matter_of(text) != 0]
    return same or (_nearest(text, held, judge, _SAME_MATTER) if says_changed(text) else [])


def _without_polarity(rule: str) -> list[str]:
    return [word for word in normal(rule).split() if word not in _POLARITY]


def _is_same_matter(keys: set[str], others: set[str]) -> bool:
    return 4 * len(keys & others) >= 3 * max(len(keys), len(others))


def _known(facts: Facts, subject: str, guess: Guess, project: str) -> Fact | None:
    """Its owner may have reworded it since. A model may quote more or less of the words that were taken from that message."""

    def is_same(fact: Fact) -> bool:
        quote, theirs = normal(guess.quote), normal(fact.text)
        is_alike = fact.is_rule == (guess.kind != FACT) and is_held(fact) and fact.subject == subject
        overlaps = bool(quote) and is_alike and (quote in theirs or theirs in quote)
        return overlaps or same_statement(fact.text, guess.text) or facts.note(fact).mark == mark_of(guess.text)

    there = (f for f in facts.saying(subject, guess.text) if f.status in (ACTIVE, CANDIDATE) and holds_in(f, project))
    return next(there, None) or next(filter(is_same, facts.citing(guess.message.uri)), None)


def _standing(facts: Facts, subject: str, message: Stored, project: str) -> list[Fact]:
    """An old conversation that arrives late ends nothing that was said after it."""
    held = facts.all(subject, lambda note: is_held(note) and note.date <= message.day and holds_in(note, project))
    return [fact for fact in held if message.uri not in fact.evidence]


def _nearest(text: str, facts: list[Fact], judge: Judge, least: float) -> list[Fact]:
    keys = keys_in(text)

    def likeness(fact: Fact) -> float:
        theirs, cosine = keys_in(fact.text), judge.cosine(text, fact.text)
        return len(keys & theirs) / min(len(keys), len(theirs)) if cosine is None else cosine

    best = max((fact for fact in facts if keys & keys_in(fact.text)), key=likeness, default=None)
    return [best] if best and likeness(best) >= least else []
