"""Extractive summaries of messages, and of other summaries: a list of their main points."""

from collections.abc import Sequence
from typing import NamedTuple

from ...layers.conversation import NOT_SPEECH, OPEN, WITH_CODE_CHARS, Conversation, Point, best_points, in_one_line
from ...layers.sentences import split_sentences
from ...layers.shown import without_hidden
from ...layers.words import counted
from ...notes.dates import period
from ...notes.generated import EXTRACT, Generated
from ...patterns import lazy_regex
from ...screening.findings import for_prompt
from .messages import Stored

_NOTHING = "Tool calls and short replies."
_TOPICS = "Topics: "
_POINT = lazy_regex(r"- ([^:]{1,60}): “?(.*?)”?")
_MESSAGE_CHARS = 4000


class Gist(NamedTuple):
    points: list[Point]

    def markdown(self) -> str:
        return "\n".join(f"- {point.line}" for point in self.points) or _NOTHING

    def within(self, tokens: int) -> str:
        """On one line."""
        points = [point._replace(weight=1) for point in self.points]
        return in_one_line(best_points(points, tokens)) or _NOTHING


def gist_of_messages(messages: Sequence[Stored], tokens: int) -> Gist:
    """Flagged text is left out even if it is trusted, since trust is one machine's own."""
    speech = [message for message in messages if message.is_speech]
    names = {speaker: for_prompt(speaker) for speaker in {message.speaker for message in speech}}
    said = [
        (names[m.speaker], for_prompt(without_hidden(NOT_SPEECH.sub("\n", m.said[:WITH_CODE_CHARS])[:_MESSAGE_CHARS])))
        for m in speech
    ]
    return Gist(Conversation(said, {names[m.speaker] for m in speech if m.role == "assistant"}).points(tokens))


def gist_of_gists(gists: Sequence[Gist], tokens: int) -> Gist:
    """What was open at the end of an earlier one may have been done since."""
    points = [
        point._replace(turn=2 * place, weight=1)
        for place, gist in enumerate(gists, 1)
        for point in gist.points
        if point.label != OPEN or place == len(gists)
    ]
    return Gist(best_points(points, tokens))


def gist_in(markdown: str) -> Gist:
    """Of a stored summary, which a model or a person may have written."""
    points: list[Point] = []
    for line in for_prompt(markdown.removeprefix(_NOTHING)).split("\n"):
        if labelled := _POINT.fullmatch(line):
            points.append(Point(labelled[1], labelled[2], len(points)))
        elif not line.startswith(_TOPICS):
            points += [Point("", sentence, len(points)) for sentence in split_sentences(line.removeprefix("- "))]
    return Gist(points)


def has_old_form(note: Generated) -> bool:
    """An earlier release extracted it as a list of topics, so it is made anew."""
    return note.by == EXTRACT and note.text.startswith(_TOPICS)


def dated_title(count: int, first_day: str, last_day: str) -> str:
    return f"{counted(count, 'message')} {period(first_day, last_day)}"
