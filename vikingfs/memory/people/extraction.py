"""Candidate facts from what people say of themselves. The rules know English only, and quote rather than rephrase."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...checks import as_label
from ...editing.erased import text_mark
from ...layers.sentences import split_sentences
from ...layers.topics import keys_in
from ...notes.fact import ACTIVE, CANDIDATE
from ...notes.likeness import normal
from ...screening.findings import screen
from ..conversations.messages import Stored
from ..conversations.transcripts import SessionFiles
from ..results import Fact
from .facts import Facts

SAFE = 0.9
_LIKELY = 0.6
_LEAD_IN = r"(?:(?:oh|ok(?:ay)?|yes|yeah|no|well|also|and|but|so|btw|fyi|actually|by the way|hi|hey|hello)[,:!]? )*"
_AM = r"i(?:'m| am|m)"
_PLAINLY = re.compile(
    rf"{_LEAD_IN}(?:my name is|(?:please )?call me [^\W\d]+\W*$|i (?:now |still )?live in|i work (?:at|for|as)|i was born"
    rf"|{_AM} (?:allergic to|based in|(?:a )?(?:vegetarian|vegan))|i (?:always |usually )?prefer|i speak"
    r"|my (?:favou?rite \w+|birthday|time ?zone|pronouns|(?:wife|husband|partner|son|daughter|dog|cat)'s name) (?:is|are))"
)
_PERHAPS = re.compile(
    rf"{_LEAD_IN}(?:(?:please )?remember(?: that|:)|{_AM} (?:an? |from |\d+ years|married|learning|studying|working (?:on|at|as))"
    r"|i(?:'ve| have)? (?:really |just |recently |always |never |usually )?(?:like|love|hate|enjoy|dislike|use|own|have an?"
    r"|have (?:two|three|\d)|moved|started|joined|adopted|bought|married|graduated|study|teach|drive|play|grew up"
    r"|(?:don't|do not|can't|cannot|no longer) (?:eat|drink|like|use|drive|stand|live|work))\b"
    r"|my (?:\w+ )?(?:wife|husband|partner|son|daughter|sister|brother|mother|mom|mum|father|dad|boss|dog|cat|job|team)\b)"
)
_HEDGED = re.compile(
    r"\b(?:if|maybe|might|would|could|probably|perhaps|pretend|imagine|suppose|say|said|example|kidding|joking|wish"
    r"|not sure|role-?play|translate|today|tonight|for now|this time)\b"
)
_ABOUT_THE_CHAT = re.compile(r"\b(?:you|your|that|this|it|how|these|those|them|they|the (?:first|second|last|other))\b")
_LONGEST_CHARS = 240
_PASTED_CHARS = 2000


class Guess(NamedTuple):
    message: Stored
    text: str
    confidence: float
    subject: str = ""
    """If it is not the speaker."""


def guesses_in(messages: Sequence[Stored]) -> Iterator[Guess]:
    for message in messages:
        said = message.said
        if message.role not in ("user", "human") or len(said) > _PASTED_CHARS or screen(said):
            continue
        is_plain = not _HEDGED.search(said.lower()) and not any(mark in said for mark in '"“`>')
        for line in re.sub(r"(?s)```.*?(?:```|\Z)", "", said).split("\n"):
            for sentence in split_sentences(line):
                lower = sentence.lower().replace("’", "'")
                if len(sentence) > _LONGEST_CHARS or "?" in sentence or not keys_in(sentence):
                    continue
                if _PLAINLY.match(lower):
                    is_safe = is_plain and not _ABOUT_THE_CHAT.search(lower)
                    yield Guess(message, sentence, SAFE if is_safe else _LIKELY)
                elif (found := _PERHAPS.match(lower)) and not _ABOUT_THE_CHAT.search(
                    " ".join(lower[found.end() :].split()[:2])
                ):
                    yield Guess(message, sentence, _LIKELY)


def speaker_of(session: SessionFiles, message: Stored) -> str:
    """The name by which a message's speaker is looked up among the peers."""
    is_unnamed_user = message.role == "user" and not message.details.get("name")
    name = session.about.peer if is_unnamed_user and session.about.peer else message.speaker
    return as_label(name, 200) or "user"


def add_guesses(facts: Facts, session: SessionFiles, guesses: Sequence[Guess], source: str) -> list[Fact]:
    """None is added twice, and one that was retired comes back only on new evidence."""
    known: dict[tuple[str, str], list[Fact]] = {}
    for fact in facts.all() if guesses else ():
        known.setdefault((fact.subject, normal(fact.text)), []).append(fact)
    added = []
    for message, text, confidence, subject in guesses:
        subject = facts.peers.subject(subject or speaker_of(session, message))
        same = known.setdefault((subject, normal(text)), [])
        is_known = any(fact.status in (ACTIVE, CANDIDATE) or message.uri in fact.evidence for fact in same)
        if not is_known and text_mark(text, message.uri) not in session.batch.erased:
            fact = facts.add(
                subject,
                text,
                status=CANDIDATE,
                evidence=[message.uri],
                day=message.day,
                source=source,
                confidence=confidence,
            )
            same.append(fact)
            added.append(fact)
    return added
