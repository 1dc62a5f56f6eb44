"""What a conversation was about, what came of it, and what it left open, in its own words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...layers.conversation import LEFT_OPEN, NOT_SPEECH
from ...layers.speech import in_breaths, sentences_in, trimmed
from ...layers.topics import keys_in
from ...models.estimate import clip, estimate_tokens
from ...notes.plain import plain
from ...screening.findings import for_prompt
from .messages import Stored

_LAST_MESSAGES, _OPENING_SENTENCES = 5, 8
_READ_CHARS = 4000


class Ending(NamedTuple):
    done: str
    left_open: str


def _prose(message: Stored) -> str:
    text = NOT_SPEECH.sub("\n", for_prompt(message.said)[:_READ_CHARS])
    return "\n".join(plain(line) for line in text.split("\n") if not line.startswith(("|", "<")))


def _units(message: Stored) -> list[str]:
    return [unit.strip() for sentence in sentences_in(_prose(message)) for unit in in_breaths(sentence)]


def topic_of(messages: Sequence[Stored], tokens: int = 24) -> str:
    """The user's early sentence whose words the conversation comes back to most. People may open with small talk."""
    units = [(message, trimmed(unit)) for message in messages[:20] if message.is_speech for unit in _units(message)]
    counts = Counter(key for _, unit in units for key in keys_in(unit))
    own = [unit for message, unit in units if message.is_from_user and keys_in(unit)][:_OPENING_SENTENCES]

    def weight(place: int) -> float:
        keys = keys_in(own[place])
        return float(sum(min(counts[key], 4) - 0.7 for key in keys) / (len(keys) + 2) ** 0.5 * 0.85**place)

    return clip(own[max(range(len(own)), key=weight)], tokens) if own else ""


def ending_of(messages: Sequence[Stored], tokens: int) -> Ending:
    last = [m for m in messages[-60:] if m.is_speech and m.said.strip()][-_LAST_MESSAGES:]
    units = [(place, message.speaker, unit) for place, message in enumerate(last) for unit in _units(message)]
    unfinished = _within(list(_open_ones(units)), units, tokens * 2 // 3)
    answers = [n for n, (_, speaker, unit) in enumerate(units) if speaker == "assistant" and len(keys_in(unit)) > 1]
    answers = sorted((n for n in answers if n not in unfinished), key=lambda n: (-units[n][0], n))
    done = _within(answers, units, tokens - sum(estimate_tokens(units[n][2]) for n in unfinished))
    return Ending(*(" ".join(_closed(units[n][2]) for n in chosen) for chosen in (done, unfinished)))


def _open_ones(units: list[tuple[int, str, str]]) -> Iterator[int]:
    """The latest message first. "Park it" or "Still to do:" is followed by what is meant."""
    for place in sorted({place for place, *_ in units}, reverse=True):
        own = [n for n, unit in enumerate(units) if unit[0] == place]
        cues = [n for n in own if LEFT_OPEN.search(units[n][2])]
        around = [n for n in own if cues and n > cues[0]] + [
            n for n in own if cues and n == cues[0] - 1 and len(keys_in(units[cues[0]][2])) < 2
        ]
        yield from (n for n in dict.fromkeys([*cues, *around]) if keys_in(units[n][2]))


def _within(wanted: list[int], units: list[tuple[int, str, str]], tokens: int) -> list[int]:
    chosen = []
    for number in wanted:
        if (cost := estimate_tokens(units[number][2])) <= tokens:
            chosen.append(number)
            tokens -= cost
    return sorted(chosen)


def _closed(unit: str) -> str:
    return unit if unit.endswith((*".!?:…",)) else f"{unit}."
