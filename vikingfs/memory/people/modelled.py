"""What a chat model makes of some messages: facts, rules and changes, each held against the message that it cites."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...chat.grounding import share_found_in
from ...errors import ModelError
from ...layers.speech import own_words, sentences_in
from ...layers.topics import keys_in
from ...notes.likeness import normal
from ...screening.findings import screen
from ..conversations.messages import Stored
from ..results import Fact
from .extraction import EVERYWHERE, FACT, PROJECT, WITHDRAWAL, Guess

INSTRUCTION = (
    "List what will still matter in a month in the numbered messages above, at most six items: lasting facts that "
    "people state about themselves or others, and standing rules that the user gives the assistant. Leave out one-off "
    "requests, jokes, pasted text and what the assistant says. Reply with only a JSON list, or [] if there is nothing. "
    'A fact: {"message": 3, "quote": "we moved to Oslo", "subject": "Ann", "fact": "Lives in Oslo."}. '
    'A rule: {"message": 5, "quote": "never push to main", "rule": "everywhere"}, or "project" if it is only for this '
    'project, or "withdrawn" if it takes a rule back. Copy each quote exactly. If an item changes or takes back one '
    'of those listed as held, add its label: "replaces": "H2".'
)
_CONFIDENCE = 0.7
_KINDS = {"everywhere": EVERYWHERE, "project": PROJECT, "withdrawn": WITHDRAWAL}
_DENIAL = re.compile(r"\b(?:not|never|no|nor|without|cannot|quit|stopped|gave up)\b|n['’]t\b|\bdont\b", re.IGNORECASE)
_PARTICULARS = re.compile(r"\d+|(?<=\s)[A-Z]\w+")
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
    text = (fact if kind == FACT else quote).encode(errors="replace").decode().replace("\0", "")
    if message.role == "assistant" or not 2 < len(text) <= _LONGEST_CHARS or screen(text):
        return None
    if (quote or old or kind != FACT) and not _is_quoted(quote, own):
        return None
    if subject.lower() in ("i", "me", "user", "the user", message.speaker.lower()) or kind != FACT:
        subject = ""
    talk = " ".join(f"{each.speaker} {each.said}" for each in window.values()).lower()
    if kind == FACT and not (_rests_on(text, quote, f"{subject} {own}", talk) and _is_a_name(subject, talk)):
        return None
    if kind != FACT and (message.role not in ("user", "human") or (kind == WITHDRAWAL and not old)):
        return None
    ends = old.id if old and old.is_rule == (kind != FACT) else ""
    return Guess(message, text, _CONFIDENCE, subject, kind, ends)


def _is_quoted(quote: str, own: str) -> bool:
    """Word for word, and not the rest of a sentence that denies or asks it."""
    wanted = f" {normal(quote)} "
    if not keys_in(quote) and quote.count(" ") < 2:
        return False
    for line in own.split("\n"):
        before, found, _ = f" {normal(line)} ".partition(wanted)
        asks = any(wanted in f" {normal(sentence[:-1])} " and sentence.endswith("?") for sentence in sentences_in(line))
        if found and not asks and not _DENIAL.search(" ".join(before.split()[-2:])):
            return True
    return False


def _rests_on(fact: str, quote: str, source: str, talk: str) -> bool:
    """Its words are the message's, it brings no name or number of its own, and it does not turn a no into a yes."""
    basis = quote or max(sentences_in(source), key=lambda sentence: share_found_in(fact, sentence), default="")
    return (
        share_found_in(fact, source) >= (0.34 if quote else 0.5)
        and all(word.lower() in talk for word in _PARTICULARS.findall(fact))
        and (bool(_DENIAL.search(fact)) == bool(_DENIAL.search(basis)) or (not quote and "," in basis))
    )


def _is_a_name(subject: str, talk: str) -> bool:
    return subject.isprintable() and len(subject) < 60 and subject.lower() in talk
