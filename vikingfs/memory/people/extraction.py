"""Finds rules and lasting facts in what people typed as their own words. It knows English only, and quotes them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...layers.speech import ONE_BREATH, own_words, sentences_in, stretches_of, trimmed
from ...layers.topics import keys_in
from ...models.judges import Judge, chances
from ...notes.fact import SURE
from ...screening.findings import screen
from ..conversations.messages import Stored
from . import cues

FACT, EVERYWHERE, PROJECT, WITHDRAWAL, ENDING = "fact", "everywhere", "project", "withdrawal", "ending"

_LIKELY, _GOES_ON = 0.4, 0.07
_FOR_A_RULE = 0.22  # of the doubt is set aside, since a rule that is missed is not found by search
_PLAIN = 0.95
_WORTH_EMBEDDING = 0.04
_AMONG_MANY = 0.86
_A_PLACE = 0.15
_LONGEST_CHARS = 320
_PASTED_CHARS = 3000


class Guess(NamedTuple):
    message: Stored
    text: str
    confidence: float
    subject: str = ""
    """If it is not the speaker."""
    kind: str = FACT
    ends: str | None = None
    """The id of what a model says that it replaces, or empty. None leaves that to be worked out."""
    quote: str = ""

    @property
    def is_rule(self) -> bool:
        return self.kind in (EVERYWHERE, PROJECT)


def given_up(text: str) -> set[str]:
    """The telling words of what it says is over: "sold the Fabia", "not vegetarian any more"."""
    return keys_in(found[1] or found[2]) if (found := cues.GIVEN_UP.search(text.lower().replace("’", "'"))) else set()


def guesses_in(messages: Sequence[Stored], judge: Judge) -> Iterator[Guess]:
    for message in messages:
        said = message.said
        if message.is_from_user and len(said) <= _PASTED_CHARS and not screen(said):
            for line in own_words(said).split("\n"):
                yield from _in_line(message, sentences_in(line), judge)


def _in_line(message: Stored, sentences: list[str], judge: Judge) -> Iterator[Guess]:
    """A short rule is apt to go on: "Never deploy yourself. Show me the plan." """
    found = [[] if cues.QUALIFIES.match(each) else list(_in_sentence(message, each, judge)) for each in sentences]
    for guesses, following, its_own in zip(found, [*sentences[1:], ""], [*found[1:], []], strict=False):
        for guess in guesses:
            may_go_on = guess.is_rule and len(guess.text + following) < _LONGEST_CHARS // 2
            goes_on = may_go_on and following and not its_own and not following.endswith("?")
            if goes_on and (
                cues.QUALIFIES.match(following) or _as_rule(judge.chances("lasting", following)) >= _GOES_ON
            ):
                guess = guess._replace(text=f"{guess.text} {following}")
            yield guess


def _as_rule(odds: dict[str, float]) -> float:
    return odds[EVERYWHERE] + odds[PROJECT]


def _in_sentence(message: Stored, sentence: str, judge: Judge) -> Iterator[Guess]:
    """Of the stretches of a sentence that runs on, the most telling ones that do not overlap."""
    words, (first, *others) = len(sentence.split()), cues.SECOND_FACT.split(sentence)
    if others and words <= ONE_BREATH and (guess := _judged(message, first, judge)) and guess.confidence == _PLAIN:
        yield from (guess._replace(text=trimmed(part)) for part in (first, *others))  # each can change by itself
        return
    spans = set(stretches_of(sentence) if words > ONE_BREATH else ())
    spans.update([(0, len(sentence))] if words <= ONE_BREATH * 3 // 2 or not spans else [])
    judged = [(guess, span) for span in sorted(spans) if (guess := _judged(message, sentence[slice(*span)], judge))]
    if len(spans) > 1:  # among so many, one is apt to look like a rule by chance
        judged = [pair for pair in judged if _stands_out(pair[0])]
    taken: list[tuple[int, int]] = []
    for guess, (start, end) in sorted(judged, key=lambda pair: -pair[0].confidence):
        if all(end <= first or last <= start for first, last in taken):
            taken.append((start, end))
            yield guess


def _stands_out(guess: Guess) -> bool:
    return not guess.is_rule or guess.confidence >= _AMONG_MANY or bool(cues.FOR_GOOD.search(guess.text.lower()))


def _judged(message: Stored, clause: str, judge: Judge) -> Guess | None:
    text, clause = trimmed(clause), clause.strip()
    lower = text.lower().replace("’", "'")
    if len(text) > _LONGEST_CHARS or " " not in text or text.endswith("?") or cues.PASSING.search(lower):
        return None
    if clause.endswith(":") or cues.REMINDS.search(lower):
        return None
    if cues.TAKES_BACK.search(lower) or cues.ALLOWS.search(lower):
        return Guess(message, text, 1 if cues.TAKES_BACK.search(lower) else _LIKELY, kind=WITHDRAWAL)
    if given_up(text):
        return Guess(message, text, SURE, kind=ENDING)
    if cues.PLAINLY.match(lower):
        return Guess(message, text, _PLAIN)
    if moved := cues.MOVED.search(lower):  # people move to Postgres too
        place, tool = (judge.cosine(moved[1], kind) or 0 for kind in ("a town or city", "a software tool"))
        return Guess(message, text, _PLAIN if place - tool >= _A_PLACE else _LIKELY) if place >= tool else None
    commands = bool(cues.COMMANDS.search(lower))
    is_personal = bool(cues.OF_ONESELF.match(lower))
    if cues.NOT_A_STATEMENT.match(lower) or (
        not is_personal and not commands and chances("lasting", clause, None)["none"] > 1 - _WORTH_EMBEDDING
    ):
        return None
    odds = judge.chances("lasting", clause)
    if odds[WITHDRAWAL] >= _LIKELY and not commands:
        return Guess(message, text, _LIKELY, kind=WITHDRAWAL)
    confidence = odds[FACT] + _as_rule(odds)
    if is_personal and confidence < SURE and not commands:
        return Guess(message, text, max(confidence, _LIKELY))
    if odds[FACT] > _as_rule(odds) and not commands:
        return Guess(message, text, confidence) if confidence >= _LIKELY and text.count(" ") > 1 else None
    if cues.COMMANDS.match(lower.removeprefix("make ")) and not lower.startswith("stop"):
        confidence = max(confidence, SURE)
    confidence = 1 - (1 - confidence) * (1 - _FOR_A_RULE) * (0.5 if commands else 1)
    # To give a rule where it does not belong is worse than to leave it where it was said.
    is_general = cues.ANY_PROJECT.search(lower) or odds[EVERYWHERE] > 2 * odds[PROJECT]
    return Guess(message, text, confidence, kind=EVERYWHERE if is_general else PROJECT) if confidence >= SURE else None
