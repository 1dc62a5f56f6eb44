"""What a stretch of chat asked, decided, told and left open, in its own clauses."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from math import sqrt
from typing import NamedTuple

from ..models.estimate import clip, estimate_tokens
from ..notes.chat import ASSISTANTS, ChatTurn, spoken_text
from ..notes.markdown import LIST_ITEM, Document
from ..patterns import lazy_regex
from .languages import is_english
from .sentences import closed, joined, readable, split_sentences
from .shown import without_hidden
from .speech import ONE_BREATH, own_words, sentences_in, stretches_of, trimmed
from .topics import keys_in, topics_of

ASKED, ANSWER, DECIDED, OPEN, SAID = "Asked", "Answer", "Decided", "Left open", "Said"
LEFT_OPEN = lazy_regex(
    r"\b(?:to-?dos?|next (?:time|session|step|up|week)|tomorrow|tmrw|later|remain(?:s|ing)?|outstanding|pending|unfinished"
    r"|still (?:\w+ ){0,2}(?:to|needs?|open|missing|fail\w*|broken|un\w+|waiting|have|has)|yet|left (?:to|open|for|off)"
    r"|leav(?:e|ing) (?:it|that|both|the rest)|park(?:ed)?|stop(?:ping|ped)? (?:here|there)|pick (?:\w+ )?up|blocked"
    r"|waiting (?:on|for)|come back to|half[- ]done|not (?:been )?(?:done|finished|started|wired|tested)|another (?:day|time)"
    r"|open (?:items?|points?|questions?)|(?:is|are) left|left:|next:|leave it|until (?:i|we|you)|(?:once|when) (?:i|we|you) (?:have|hear|get|know))",
    re.IGNORECASE,
)
_DECIDES = lazy_regex(
    r"\b(?:(?:i|we)(?:['’]ve| have)? (?:\w+ly )?(?:decided|agreed|chose|chosen|settled on|opted|went with|switched)"
    r"|(?:let['’]?s|(?:i|we)['’]ll|(?:i|we) will) (?:just )?(?:go (?:with|for)|use|keep|stick|switch|drop|take|stay|do|make)"
    r"|going with|from now on|^go with|^stick with)\b|\bdecision:|^(?:\w+ ){1,3}it is[,.]",
    re.IGNORECASE,
)
_STAYS = lazy_regex(r"\bremains? (?!to\b|open|un|is\b)")
_REVERSES = lazy_regex(
    r"(?i)\b(?:scrap that|scratch that|never mind|changed my mind|on second thoughts?|actually,? no)\b"
)
_VERDICT = lazy_regex(r"(?i)(yes|no|nope|never|not \w+|no, never)[.!](?: |$)")
_NARRATES = lazy_regex(
    r"(?:Let me|I['’]ll (?:now |first )?(?:look|check|read|start|run|take a look)|Now (?:let me|I['’]ll)|Looking|Checking|Let['’]s|Here(?:['’]s| is| are)|To \w+|That['’]?s?\b.{0,12} (?:great|good))\b"
)
_ASKS = lazy_regex(
    r"[?？؟]$|\b(?:fix|do|sort) (?:it|this)\b|^(?:please |pls |now |just )?(?:(?:can|could|would|will) (?:you|u|we)|how (?:do|can|should|to)|wh(?:at|ats|y|ich|ere)\b|how (?:much|many|long)|need\b"
    r"|i(?: need| want| would like|['’]d like|['’]m trying| am trying)|(?:help|write|add|fix|make|explain|draft|find|check|give|show"
    r"|create|build|update|review|remove|rename|run|set up|look|compare|summari[sz]e|list|plan|suggest|implement|refactor)\b)",
    re.IGNORECASE,
)
_ASIDE = lazy_regex(
    r"\[[^\[\]]{0,400}\]|https?://\S+|\(masked [\w ]{1,20}\)|&#\d{1,7};|<[\w ]{1,30} omitted>|\(edited\)|(?<!\S):[a-z_]+:"
    r"|This message was deleted|^\d+ replies$|^Last reply .*|[\u2600-\u27bf\u200d\ufe0f\U0001f000-\U0001faff]"
)
NOT_SPEECH = lazy_regex(r"(?s)(?:`|&#96;)``.*?(?:(?:`|&#96;)``|\Z)|<([a-z]+[-_][\w-]+)[^<>]*>.*?(?:</\1>|\Z)")
_NOT_PROSE = lazy_regex(r"^(?:#|\||\s*</?[a-z!]\w*[\s>].*>?\s*$)|[{}]\s*$|\);\s*$|^\s+\S.*;$")
_CHATTER = lazy_regex(
    r"^(?:(?:wow|whoa|woah|nah|hey|hi|hello|thanks|thank you|thx|haha|lol|hmm+|um+|uh|yep|yup|sure|right|great|cool|nice|awesome|perfect|certainly"
    r"|of course|absolutely|definitely|totally|honestly|actually|luckily|sorry|good news|guess what|speaking of which|plus|got it"
    r"|(?:since|ever since) we (?:last )?(?:\w+ ){0,2}(?:spoke|talked|chatted)(?: last)?)(?: [A-Z]\w+)?(?:[,:!]| [-–—]) ?)+",
    re.IGNORECASE,
)
_EXCLAIMS = lazy_regex(r"So (?:\w+(?:ing|ed|ful)|cool|glad|good|happy|much|many|far|proud|true)\b")
_AFTERTHOUGHT = lazy_regex(
    r"(?:,? and|,| ?[-–—;]) (?=(?:it|that|they)(?:['’](?:s|re|ll|d)| (?:was|is|were|are|has|really|felt|made|makes))\b)"
    r"|, (?=which (?:is|was|has|made|makes)\b)| [-–—] (?=I\b|so |such |what )"
)
_POINTS_BACK = lazy_regex(
    r"(?i)(?:it|its|that|they|this|these|those|s?he|which|here|there['’]s|so|such|what a|glad|sounds|looks|hope|can['’]t wait|good|great"
    r"|yes|no(?=[,.])|nope|if|then|same|both|neither|them|one|done|noted)\b"
)
_OWN_NEWS = lazy_regex(r"(?i)\b(?:i|we|my|our)\b|^(?:just|went|got|had|been|took)\b")
_STATES = lazy_regex(r"(?i)\b(?:i|we|is|are|was|were|has|have)\b")
_OF_THE_OTHER = lazy_regex(r"(?i)\byour?\b")
_EVENT = lazy_regex(
    r"\b(?:(?:[Ii]|[Ww]e)(?:['’]ve)? (?:\w+ly |just |also |even )?(?:\w{2,}[^e]ed|went|got|took|made|won|lost|met|began|bought|found|ran|wrote|saw|read|had an?)"
    r"|yesterday|ago|recently|(?:[Ll]ast|[Nn]ext|[Tt]his) (?:week|month|year|night|summer|\w+day)\w*)\b"
)
_NAME_OR_NUMBER = lazy_regex(r"(?<=[a-z,] )(?:[A-Z][a-zA-Z]+|\d)|[\"“]\w")
_TURNS_READ = 300
_TURN_CHARS, _REPLY_CHARS = 1500, 400
_TURN_LINES, WITH_CODE_CHARS = 300, 20_000
_CLAUSE_TOKENS = 36
_CLOSING_TURNS = 4
_MOST_COMPARED = 40
_WORTH = {ASKED: 1.6, DECIDED: 2.0, OPEN: 1.7, ANSWER: 0.45, SAID: 0.9}
_TOO_SLIGHT = 0.1  # of the best point's weight


class Point(NamedTuple):
    label: str
    """What it does in a talk with an assistant, and otherwise who says it. It may be empty."""
    text: str
    turn: int = 0
    weight: float = 0.0

    @property
    def line(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


def in_one_line(points: Iterable[Point]) -> str:
    """A label stands once for the points that follow it."""
    runs = groupby(points, lambda point: point.label)
    return joined(Point(label, joined(point.text for point in run)).line for label, run in runs)


class Conversation:
    def __init__(self, said: list[tuple[str, str]], assistants: Collection[str] = ()):
        """Each turn as its speaker and its markdown."""
        self.speakers = list(dict.fromkeys(speaker for speaker, _ in said))
        self._assistants = {name for name in self.speakers if name in assistants or name.lower() in ASSISTANTS}
        if len(said) > _TURNS_READ:
            said = said[: -_CLOSING_TURNS : len(said) // _TURNS_READ + 1] + said[-_CLOSING_TURNS:]
        self._said = [
            (speaker, _prose(text, speaker in self._assistants and turn < len(said) - _CLOSING_TURNS))
            for turn, (speaker, text) in enumerate(said)
        ]

    @classmethod
    def of_turns(cls, document: Document, turns: list[ChatTurn]) -> "Conversation":
        texts = (document.text(turn.start, min(turn.end, turn.start + _TURN_LINES)) for turn in turns)
        return cls([(turn.speaker, spoken_text(text)) for turn, text in zip(turns, texts, strict=True)])

    def topics(self, count: int, names: list[str], least: int = 1) -> list[str]:
        return topics_of((text for _, text in self._said), count, names, least)

    def points(self, tokens: int, said: str = "") -> list[Point]:
        """In the order of the talk. `said` is what the reader knows already."""
        has_roles = bool(self._assistants) and is_english(" ".join(text for _, text in self._said[:4]))
        points: list[Point] = []
        for turn, (speaker, text) in enumerate(self._said):
            decided = [point for point in points if _DECIDES.search(point.text)] if _REVERSES.search(text) else []
            if decided and speaker not in self._assistants:
                points.remove(decided[-1])
            for place, clause in enumerate(_clauses(text, self.speakers)):
                label = self._role(turn, clause) if has_roles else speaker
                # An assistant answers first and then explains, and the first request sets the subject.
                weight = 1 / (1 + place) if speaker in self._assistants and label != OPEN else 1
                weight *= 0.1 if label == ANSWER and _NARRATES.match(clause) else 1
                opens = turn == 0 or (turn == 1 and label == ASKED)
                is_reply = turn and not place and label == speaker and self._said[turn - 1][1].endswith("?")
                weight *= (1.8 if label in (ASKED, speaker) else 1.3) if opens else 1
                # A short reply means nothing without its question.
                weight *= 0.5 if is_reply and not _STATES.search(clause) and clause.count(" ") < 9 else 1
                points.append(Point(label, clause, turn, weight))
        return best_points(points, tokens, keys_in(" ".join([said, *self.speakers])))

    def _role(self, turn: int, clause: str) -> str:
        speaker, text = self._said[turn]
        if (
            turn >= len(self._said) - _CLOSING_TURNS
            and LEFT_OPEN.search(_STAYS.sub("", clause))
            and not _ASKS.search(clause)
            and clause.count(" ") > 2
        ):
            return OPEN
        if speaker in self._assistants:
            return ANSWER
        if _DECIDES.search(clause) and not clause.endswith("?") and clause[1:20] in own_words(text):
            return DECIDED
        is_request = turn == 0 and len(text) <= len(clause) and not _STATES.search(clause)  # "a haiku on rain"
        return ASKED if is_request or _ASKS.search(clause) else SAID


def _prose(markdown: str, only_opening: bool) -> str:
    text = NOT_SPEECH.sub("\n", markdown[:WITH_CODE_CHARS])[: _REPLY_CHARS * 2 if only_opening else _TURN_CHARS * 2]
    lines = (line.lstrip("> ") for line in without_hidden(text).split("\n") if not _NOT_PROSE.search(line))
    bare = (_ASIDE.sub("", readable(line[item.end() :] if (item := LIST_ITEM.match(line)) else line)) for line in lines)
    prose = "\n".join(filter(None, bare))
    limit = _REPLY_CHARS if only_opening else _TURN_CHARS
    return prose if len(prose) <= limit else clip(prose, limit // 4)


def _clauses(text: str, speakers: list[str]) -> Iterator[str]:
    """Without greetings, afterthoughts and the name of who is spoken to."""
    if verdict := _VERDICT.match(text):  # it goes with its reason
        reason, _, text = re.sub(r"(?<=[.!?]) ", "\n", text[verdict.end() :], count=1).partition("\n")
        yield closed(clip(f"{closed(verdict[1])} {reason}".strip(), _CLAUSE_TOKENS))
    for line in text.split("\n"):
        for sentence in sentences_in(line) if line.isascii() else split_sentences(line):
            runs_on = sentence.count(" ") > ONE_BREATH + 5
            stretches = [sentence[start:end] for start, end in stretches_of(sentence)][:30] if runs_on else []
            for clause in (part for stretch in stretches or [sentence] for part in _AFTERTHOUGHT.split(stretch)):
                if not _EXCLAIMS.match(clause):
                    clause = trimmed(_CHATTER.sub("", trimmed(clause)))
                head, _, name = clause.rstrip(".!?").rpartition(", ")
                if head and len(name) > 1 and any(speaker.startswith(name) for speaker in speakers):
                    clause = head + clause[len(head) + 2 + len(name) :]
                is_a_name = " " not in clause and len(clause) < len(sentence) - 2  # of "Sure, Craig."
                if any(map(str.isalpha, clause)) and (runs_on or not sentence.endswith(":")) and not is_a_name:
                    clause = closed(clip(" ".join(clause.rstrip("!").split()), _CLAUSE_TOKENS))
                    yield (
                        clause[0].upper() + clause[1:]
                        if sentence[0].isupper() and clause.split()[0].islower()
                        else clause
                    )


def best_points(points: Sequence[Point], tokens: int, known: Collection[str] = ()) -> list[Point]:
    """Those that say the most for their size, each adding something new. At least one, cut if it must be."""
    keys = {point: sorted(keys_in(point.text).difference(known)) for point in points}
    counts = Counter(key for _, key in {(point.turn, key) for point in points for key in keys[point]})
    worth = {key: 1 + min(count - 1, 3) / 3 for key, count in counts.items()}
    cost = {point: estimate_tokens(point.line) for point in points}
    manner = {point: point.weight * _manner(point) / sqrt(cost[point] + 4) for point in points}
    chosen: list[Point] = []

    def weight(point: Point) -> float:
        alike = sum(other.label == point.label for other in chosen)
        fresh = sum(worth[key] for key in keys[point]) + 0.01
        if point.label == ANSWER and (to := {p.label for p in chosen if p.turn == point.turn - 1}):
            if ASKED in to and not point.text.endswith("?"):  # however short, it now has its meaning
                return 2 * point.weight * (fresh + 2) / sqrt(cost[point] + 4)
            return 2.5 * manner[point] * fresh
        if point.label in (DECIDED, OPEN) and keys[point]:  # it is news even in words that were used before
            return manner[point] * (fresh + 1) / (1 + alike)
        repeats = 2 * sum(worth[key] < 1 for key in keys[point]) > len(keys[point])
        return manner[point] * fresh * (0.3 if repeats else 1) / (1 + alike * 0.3)

    left = sorted(points, key=weight, reverse=True)[:_MOST_COMPARED]
    asked = {point.turn for point in left if point.label == ASKED}
    left += [
        point
        for point in points
        if point.label == ANSWER and point.turn - 1 in asked and point.weight >= 1 and point not in left
    ]
    first = left[:1]
    while left := [point for point in left if cost[point] < tokens]:
        best = max(left, key=weight)
        if weight(best) < (_TOO_SLIGHT * chosen[0].weight if chosen else 0.6 * weight(first[0])):
            break
        left.remove(best)
        if len(best.text) < 9 or all(
            best.text not in p.text and (p.text not in best.text or len(p.text) < 9) for p in chosen
        ):
            chosen.append(best._replace(weight=weight(best)))
            tokens -= cost[best]
            worth |= dict.fromkeys(keys[best], 0.3)
    order = {(point.turn, point.text): place for place, point in enumerate(points)}
    cut = [point._replace(text=clip(point.text, max(tokens - 3, 4))) for point in first]
    return sorted(chosen, key=lambda point: order[point.turn, point.text]) or cut


def _manner(point: Point) -> float:
    """A clause must stand alone. Between people, someone's own news matters most, and compliments least."""
    text = point.text
    weight = (0.3 if _POINTS_BACK.match(text) and (point.turn or len(text) < 50) else 1) * (
        0.4 if text.count(" ") < 3 and text.isascii() and point.label not in (ASKED, DECIDED) else 1
    )
    weight *= 1.25 if _NAME_OR_NUMBER.search(text) else 1
    if point.label in _WORTH:
        is_offer = point.label in (ANSWER, OPEN) and text.endswith("?")
        return weight * _WORTH[point.label] * (0.2 if is_offer else 1)
    weight *= (1.5 if _OWN_NEWS.search(text) else 1) * (1.7 if _EVENT.search(text) or _DECIDES.search(text) else 1)
    return weight * (0.5 if (text.endswith("?") and point.turn) or _OF_THE_OTHER.search(text) else 1)
