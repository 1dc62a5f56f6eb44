"""What a chat model makes of some messages: facts, rules and changes, each held against the message that it cites."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...chat.grounding import share_found_in
from ...errors import ModelError
from ...layers.speech import own_words, sentences_in, trimmed
from ...layers.topics import keys_in
from ...notes.fact import EXTRACTED, QUOTED
from ...notes.text import storable
from ...screening.findings import screen
from ..conversations.messages import Stored
from ..results import Fact
from . import cues
from .extraction import EVERYWHERE, FACT, PROJECT, WITHDRAWAL, Guess

INSTRUCTION = (
    "List what will still matter in a month in the numbered messages above, at most ten items: lasting facts that "
    "people state about themselves or others, and standing rules that the user gives the assistant. Leave out one-off "
    "requests, jokes, pasted text and what the assistant says. Reply with only a JSON list, or [] if there is nothing. "
    'A fact: {"message": 3, "quote": "we moved to Oslo", "fact": "Lives in Oslo."}, in the language of the message. '
    'Add "subject": "Ann" only if it is about someone other than the speaker. '
    'A rule: {"message": 5, "quote": "never push to main", "rule": "everywhere"}, or "project" if it is only for this '
    'project, or "withdrawn" if it takes a rule back. Copy each quote exactly. If an item changes or takes back one '
    'of those listed as held, add its label: "replaces": "H2".'
)
_UNQUOTED = 0.7
_KINDS = {"everywhere": EVERYWHERE, "project": PROJECT, "withdrawn": WITHDRAWAL}
_DENIAL = re.compile(
    r"\b(?:not|never|no|nor|without|cannot|quit|stopped|gave up|dont|nicht|kein\w*|nie|nunca|pas|jamais|non|não|не)\b|n['’]t\b",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"(?:if|what if|suppose|i wish|si|wenn|falls|если)\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}[nrxf]ty)\b")
_NAME = re.compile(r"(?<=\s)[A-Z]\w+")
_OF_ONESELF = re.compile(r"\b(?:i|we|me|us|im|ive)\b", re.IGNORECASE)
_RELATIVE = re.compile(
    r"\b(?:my|our) (sister|brother|mother|mum|mom|father|dad|wife|husband|partner|son|daughter|friend|aunt)\b",
    re.IGNORECASE,
)
_LETS_GO = re.compile(
    r"\b(?:no longer|any ?more|forget|stop|drop|scrap|never mind|instead|back to|from (?:here|now)|no need|skip)\b"
)
_STANDS = re.compile(r"\bstill (?:stands|holds|applies)\b")
_LONGEST_CHARS = 400


def guesses_by_model(reply: str, window: Mapping[int, Stored], held: Mapping[str, Fact]) -> list[Guess]:
    try:
        items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
    except (ValueError, RecursionError):
        raise ModelError(f"its reply is not a JSON list: {reply[:80]!r}") from None
    return [guess for item in items if (guess := _guess(item, window, held))]


def _guess(item: Any, window: Mapping[int, Stored], held: Mapping[str, Fact]) -> Guess | None:
    try:
        message, kind = window[int(item["message"])], _KINDS[item["rule"]] if item.get("rule") else FACT
        quote, fact, subject = (" ".join((item.get(key) or "").split()) for key in ("quote", "fact", "subject"))
        old = held.get(item.get("replaces") or "")
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    own = own_words(message.said)
    clause = _clause_of(quote, own)
    text = storable(fact if kind == FACT else clause)
    if (
        message.role == "assistant"
        or not 2 < len(text) <= _LONGEST_CHARS
        or screen(text)
        or ((quote or old) and not clause)
    ):
        return None
    if kind != FACT:
        is_borne_out = _takes_back(clause, own, old) if kind == WITHDRAWAL else not cues.PASSING.search(text.lower())
        if not is_borne_out or not message.is_from_user:
            return None
        return Guess(message, text, QUOTED, "", kind, old.id if old and old.is_rule else "", clause)
    talk = " ".join(
        [*(f"{each.speaker} {each.said}" for each in window.values()), *(f.text for f in held.values())]
    ).lower()
    subject = "" if _is_speaker(subject, message, clause, talk) else subject
    is_named = subject.isprintable() and len(subject) < 60 and subject.lower() in talk
    if not is_named or not _rests_on(text, subject, clause, own, talk):
        return None
    ends = (
        old.id if old and (not old.is_rule or old.source == EXTRACTED) else ""
    )  # a learned rule may be a misread fact
    return Guess(message, text, QUOTED if clause else _UNQUOTED, subject, FACT, ends, clause)


def _clause_of(quote: str, own: str) -> str:
    """The quotation from the start of its clause, so that no "never" or "if" is cut off. Empty unless it is stated there."""
    words = re.findall(r"\w+", quote[:_LONGEST_CHARS])
    found = (
        re.search(r"(?<!\w)" + r"\W{1,4}".join(words) + r"(?!\w)", own, re.IGNORECASE)
        if len(quote) > 5 and words
        else None
    )
    if found is None or re.match(r"[^.!\n]*\?", own[found.end() :]):
        return ""
    before = re.split(r"[,.;:!?\n]|\b(?:and|but|so|because)\b", own[: found.start()])[-1]
    return trimmed(" ".join(f"{before}{found[0]}".split()))


def _takes_back(clause: str, own: str, rule: Fact | None) -> bool:
    if rule is None or not rule.is_rule or _STANDS.search(clause.lower()):
        return False
    return bool(keys_in(own) & keys_in(rule.text) or _LETS_GO.search(clause.lower()))


def _is_speaker(subject: str, message: Stored, clause: str, talk: str) -> bool:
    """A model that knows the user's name is apt to give it."""
    name = subject.lower()
    return (
        name in ("", "i", "me", "user", "the user", message.speaker.lower())
        or bool(re.search(rf"\b(?:i['’]?m|i am|my name is|call me|this is) {re.escape(name)}\b", talk))
        or (bool(_OF_ONESELF.search(clause)) and name not in message.said.lower())
    )


def _rests_on(fact: str, subject: str, clause: str, own: str, talk: str) -> bool:
    """Its words are the message's, it brings no name or number of its own, and it does not turn a no into a yes."""
    basis = clause or max(sentences_in(own), key=lambda sentence: share_found_in(fact, sentence), default="")
    relative = None if subject or _OF_ONESELF.search(basis) else _RELATIVE.match(basis)
    return (
        share_found_in(fact, f"{subject} {own}") >= (0.25 if clause else 0.5)
        and set(_NUMBER.findall(fact.lower())) <= set(_NUMBER.findall(own.lower()))
        and all(name.lower() in talk for name in _NAME.findall(fact))
        and (bool(_DENIAL.search(fact)) == bool(_DENIAL.search(basis)) or "," in basis or _is_an_ending(fact, basis))
        and not _SUPPOSES.match(basis)
        and (relative is None or relative[1].lower() in fact.lower())
    )


def _is_an_ending(fact: str, basis: str) -> bool:
    """ "I sold the car" bears out "No longer has a car"."""
    return "no longer" in fact.lower() and bool(cues.GIVEN_UP.search(basis.lower()))
