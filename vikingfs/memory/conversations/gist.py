"""Extractive summaries of messages, and of other summaries: the topics, and the lines that cover them best."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...layers.conversation import Conversation, key_lines
from ...layers.sentences import split_sentences
from ...layers.topics import topics_of, without_repeats
from ...layers.words import counted, phrase_keys
from ...models.estimate import clip, estimate_tokens
from ...notes.dates import period
from ...screening.findings import for_prompt
from .messages import Stored

_TOPICS = 8
_OPENING = "Topics: "
_NOTHING = "Tool calls and short replies."
_MESSAGES_READ = 600
_MESSAGE_CHARS = 4000


class Gist(NamedTuple):
    topics: list[str]
    lines: list[str]

    def markdown(self) -> str:
        topics = [f"{_OPENING}{', '.join(self.topics)}.", ""] if self.topics else []
        return "\n".join([*topics, *(f"- {line}" for line in self.lines)]).strip() or _NOTHING

    def within(self, tokens: int) -> str:
        """On one line. Topics come first, as they say the most for their size."""
        topics = self.topics[: max(tokens // 8, 2)] if self.lines and tokens > 35 else self.topics
        while len(topics) > 1 and estimate_tokens(", ".join(topics)) > tokens:
            topics = topics[:-1]
        text = clip(f"{', '.join(topics)}.", tokens + 1) if topics else ""
        for line in key_lines(self.lines, self.topics, 3):
            if estimate_tokens(f"{text} {line}") <= tokens:
                text = f"{text} {line}".strip()
        return text or clip(self.lines[0] if self.lines else self.markdown(), tokens)


def gist_of_messages(messages: Sequence[Stored], lines: int) -> Gist:
    """Flagged text is left out even if it is trusted, since trust is one machine's own."""
    speech = [message for message in messages if message.is_speech]
    said = [
        (for_prompt(m.speaker), for_prompt(m.said[:_MESSAGE_CHARS]))
        for m in speech[:: len(speech) // _MESSAGES_READ + 1]
    ]
    chat = Conversation(said)
    topics = chat.topics(_TOPICS, chat.speakers)
    return Gist(topics, _in_order(list(chat.statements()) or list(chat.statements(least_words=1)), topics, lines))


def gist_of_gists(gists: Sequence[Gist], lines: int) -> Gist:
    weights: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    for gist in gists:
        for rank, topic in enumerate(gist.topics):
            weights[phrase_keys(topic)] += 100 // (rank + 2)
            spellings.setdefault(phrase_keys(topic), topic)
    topics = without_repeats((spellings[keys] for keys, _ in weights.most_common()), _TOPICS)
    return Gist(topics, _in_order([line for gist in gists for line in gist.lines], topics, lines))


def gist_in(markdown: str) -> Gist:
    """Of a stored summary, which a model or a person may have written."""
    topics, lines = [], []
    for line in for_prompt(markdown.removeprefix(_NOTHING)).split("\n"):
        if line.startswith(_OPENING):
            topics += line.removeprefix(_OPENING).rstrip(". ").split(", ")
        else:
            lines += [line[2:]] if line.startswith("- ") else split_sentences(line)
    return Gist(topics or topics_of(((line.partition(": “")[2] or line, 1) for line in lines), _TOPICS), lines)


def _in_order(lines: list[str], topics: list[str], count: int) -> list[str]:
    return sorted(key_lines(lines, topics, count), key=lines.index)


def dated_title(count: int, first_day: str, last_day: str) -> str:
    return f"{counted(count, 'message')} {period(first_day, last_day)}"
