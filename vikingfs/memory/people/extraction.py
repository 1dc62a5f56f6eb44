"""Finds rules and lasting facts in what people typed as their own words. It knows English only, and quotes them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...layers.speech import ONE_BREATH, own_words, sentences_in, stretches_of, trimmed
from ...layers.topics import keys_in
from ...models.judges import Judge, chances
from ...notes.fact import SURE
from ...screening.findings import screen
from ..conversations.messages import Stored

FACT, EVERYWHERE, PROJECT, WITHDRAWAL, ENDING = "fact", "everywhere", "project", "withdrawal", "ending"

_LIKELY, _GOES_ON = 0.4, 0.07
_FOR_A_RULE = 0.22  # of the doubt is set aside, since a rule that is missed is not found by search
_PLAIN = 0.95
_WORTH_EMBEDDING = 0.04
_AM = r"i(?:'m| am|m)"
_PLAINLY = re.compile(
    r"(?:my name is|(?:please )?call me [^\W\d]+\W*$|i (?:now |still )?(?:live in|work (?:at|for|as))|i was born"
    rf"|{_AM} (?:allergic to|based in|(?:a )?(?:vegetarian|vegan))|i speak|(?:please )?remember(?: that|:) (?:i|my|we|our)\b"
    r"|(?:[^,]{1,25}, )?(?:i|we)(?:'ve| have)?(?: just| recently)? moved to(?! (?:an?|the|\d))"
    r"|my (?:favou?rite \w+|birthday|time ?zone|pronouns|(?:wife|husband|partner|son|daughter|dog|cat)'s name) (?:is|are))"
)
_OF_ONESELF = re.compile(
    r"i (?:really )?(?:love|like|hate|enjoy|own|have (?:an?|two|three))"
    r" (?!(?:it|that|this|the|how|your?|questions?|problems?|ideas?|few|bit|lot|meeting|headache|cold|bug|error)\b)"
)
_PASSING = re.compile(
    r"^(?:what )?if i (?:were|was|lived|had)\b|\b(?:maybe|probably|perhaps|kidding|joking|not sure|i wish|a feeling|for now"
    r"|for this (?:\w+ only|one)|just for this|this time|this once|for today|tonight|(?:not|n't|dont) .{0,40}\byet)\b"
)
_COMMANDS = re.compile(
    r"(?:^|, |\b(?:please|and|so|sure you|sure to) )(?:never|always|(?:don'?t|do not) ever|stop)(?! (?:mind|again|been|had|have|was|got|knew)\b)"
    r" (?!\w+(?:ed|[^s]s)\b)\w+|\bfrom (?:now|here) on\b|\bgoing forward\b|\bonly ever\b|\byou (?:must|need|are) never\b"
    r"|^(?:i|we) (?:don'?t|do not|never|won'?t) (?:fly|drive|eat|drink|travel)\b"
)
_TAKES_BACK = re.compile(
    r"\b(?:forget|scrap|scratch|ignore|drop) (?:what i (?:said|told)|(?:that|the|my) (?:[\w-]+ ){0,5}(?:rule|thing))"
    r"|\bno longer (?:applies|holds|needed)\b|\bneed not .*any (?:longer|more)\b"
)
_ALLOWS = re.compile(
    r"\b(?:is|are) (?:ok|okay|fine|allowed|welcome) (?:now|again)\b|^you (?:can|may) .*\b(?:now|again)\b(?! on)"
)
_REMINDS = re.compile(r"\b(?:don'?t|do not|never) (?:forget|ignore|drop)\b")
_GIVEN_UP = re.compile(
    r"\b(?:sold|got rid of|quit|gave up|given up|no longer)\b((?: [\w']+){1,4})|\b(?:not|don'?t)((?: [\w']+){1,4}) any ?more\b"
)
_QUALIFIES = re.compile(r"(?:unless|except|otherwise|not even|only if)\b", re.IGNORECASE)
_SECOND_FACT = re.compile(r",? and (?=(?:I )?(?:work|live|drive|speak|have|am)\b|I['’]m\b|my\b)", re.IGNORECASE)
_ANY_PROJECT = re.compile(r"\b(?:(?:any|every|all(?: of)?(?: my)?) (?:project|repo)|whatever we|everywhere|globally)")
_NOT_A_STATEMENT = re.compile(r"(?:they|he|how|what|why|where|who)\b")
_LONGEST_CHARS = 320
_PASTED_CHARS = 3000


class Guess(NamedTuple):
    message: Stored
    text: str
    confidence: float
    subject: str = ""
    """If it is not the speaker."""
    kind: str = FACT


def given_up(text: str) -> set[str]:
    """The telling words of what it says is over: "sold the Fabia", "not vegetarian any more"."""
    return keys_in(found[1] or found[2]) if (found := _GIVEN_UP.search(text.lower().replace("’", "'"))) else set()


def guesses_in(messages: Sequence[Stored], judge: Judge) -> Iterator[Guess]:
    for message in messages:
        said = message.said
        if message.role in ("user", "human") and len(said) <= _PASTED_CHARS and not screen(said):
            for line in own_words(said).split("\n"):
                yield from _in_line(message, sentences_in(line), judge)


def _in_line(message: Stored, sentences: list[str], judge: Judge) -> Iterator[Guess]:
    """A short rule is apt to go on: "Never deploy yourself. Show me the plan." """
    found = [[] if _QUALIFIES.match(each) else list(_in_sentence(message, each, judge)) for each in sentences]
    for guesses, following, its_own in zip(found, [*sentences[1:], ""], [*found[1:], []], strict=False):
        for guess in guesses:
            may_go_on = guess.kind in (EVERYWHERE, PROJECT) and len(guess.text + following) < _LONGEST_CHARS // 2
            goes_on = may_go_on and following and not its_own and not following.endswith("?")
            if goes_on and (_QUALIFIES.match(following) or _as_rule(judge.chances("lasting", following)) >= _GOES_ON):
                guess = guess._replace(text=f"{guess.text} {following}")
            yield guess


def _as_rule(odds: dict[str, float]) -> float:
    return odds[EVERYWHERE] + odds[PROJECT]


def _in_sentence(message: Stored, sentence: str, judge: Judge) -> Iterator[Guess]:
    """Of the stretches of a sentence that runs on, the most telling ones that do not overlap."""
    words, (first, *others) = len(sentence.split()), _SECOND_FACT.split(sentence)
    if others and words <= ONE_BREATH and (guess := _judged(message, first, judge)) and guess.confidence == _PLAIN:
        yield from (guess._replace(text=trimmed(part)) for part in (first, *others))  # each can change by itself
        return
    spans = set(stretches_of(sentence) if words > ONE_BREATH else ())
    spans.update([(0, len(sentence))] if words <= ONE_BREATH * 3 // 2 or not spans else [])
    judged = [(guess, span) for span in sorted(spans) if (guess := _judged(message, sentence[slice(*span)], judge))]
    taken: list[tuple[int, int]] = []
    for guess, (start, end) in sorted(judged, key=lambda pair: -pair[0].confidence):
        if all(end <= first or last <= start for first, last in taken):
            taken.append((start, end))
            yield guess


def _judged(message: Stored, clause: str, judge: Judge) -> Guess | None:
    text, clause = trimmed(clause), clause.strip()
    lower = text.lower().replace("’", "'")
    if len(text) > _LONGEST_CHARS or " " not in text or text.endswith("?") or _PASSING.search(lower):
        return None
    if clause.endswith(":") or _REMINDS.search(lower):
        return None
    if _TAKES_BACK.search(lower) or _ALLOWS.search(lower):
        return Guess(message, text, 1 if _TAKES_BACK.search(lower) else _LIKELY, kind=WITHDRAWAL)
    if given_up(text):
        return Guess(message, text, SURE, kind=ENDING)
    if _PLAINLY.match(lower):
        return Guess(message, text, _PLAIN)
    commands = bool(_COMMANDS.search(lower))
    is_personal = bool(_OF_ONESELF.match(lower))
    if _NOT_A_STATEMENT.match(lower) or (
        not is_personal and not commands and chances("lasting", clause, None)["none"] > 1 - _WORTH_EMBEDDING
    ):
        return None
    odds = judge.chances("lasting", clause)
    if odds[WITHDRAWAL] >= _LIKELY:
        return Guess(message, text, _LIKELY, kind=WITHDRAWAL)
    confidence = odds[FACT] + _as_rule(odds)
    if is_personal and confidence < SURE and not commands:
        return Guess(message, text, max(confidence, _LIKELY))
    if odds[FACT] > _as_rule(odds) and not commands:
        return Guess(message, text, confidence) if confidence >= _LIKELY and text.count(" ") > 1 else None
    confidence = 1 - (1 - confidence) * (1 - _FOR_A_RULE) * (0.5 if commands else 1)
    # To give a rule where it does not belong is worse than to leave it where it was said.
    is_general = _ANY_PROJECT.search(lower) or odds[EVERYWHERE] > 2 * odds[PROJECT]
    return Guess(message, text, confidence, kind=EVERYWHERE if is_general else PROJECT) if confidence >= SURE else None
