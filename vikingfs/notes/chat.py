"""Recognises a chat log, and who speaks where."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..patterns import lazy_regex
from .markdown import Document
from .transcript import NOT_SPEAKERS, pieces_of

_TIME = r"(?:\[[\d\s:/.,TZAPMapm+-]{4,32}\]|\([\d\s:/.,TZAPMapm+-]{4,32}\)|\d[\d:/., -]{2,22}\d(?: ?[APap][Mm])?)"
_NAME = r"[^\W\d_][\w.'’-]{0,24}(?: [^\W\d_][\w.'’-]{0,24}){0,2}(?: \d(?=[:*]))?"
_TURN = lazy_regex(
    rf"(?:[-*>] )?(?:{_TIME} (?:- )?)?"
    rf"(?:\*\*({_NAME})(?: {_TIME})?(?::\*\*|\*\*(?: {_TIME})?:)|({_NAME})(?: {_TIME})?[:：](?!//)|<({_NAME})> )\s*"
)
_TIMED = lazy_regex(r"\[?\d[\d/.-]{5,9},? \d")
_BOLD_LABEL = lazy_regex(r"\*\*[^*\n]{1,300}:\*\*\s*")
ASSISTANTS = frozenset({"assistant", "ai", "agent", "bot", "claude", "chatgpt", "gemini", "copilot", "response"})
_ROLES = ASSISTANTS | {"user", "human", "you", "me", "system", "prompt"}
# A name on a line of its own, as assistants' exports and the clients of Slack, Discord and Telegram give it.
_HEADER = lazy_regex(
    rf"(?:#{{1,6}} |> \[!\w+\][+-]? |\*\*|(?=\w+ said:))[^\w\n]{{0,4}}((?i:{'|'.join(sorted(_ROLES))}))(?: said)?[:*]{{0,3}}(?: {_TIME})?[ \t]*(?:\n|$)"
    rf"|\**({_NAME})\**,?(?: [—–-])? {{1,2}}(?=.{{0,24}}\d:\d\d)(?:Today at |Yesterday at )?[\[(]?\d[\d:/., -]{{2,22}}(?: ?[AP]M)?[\])]?[ \t]*(?:\n|$)"
)
# Reference pages and forms repeat these before a colon, as a chat repeats names.
_LABELS = frozenset(
    {
        *("type", "required", "default", "note", "example", "description", "status", "date", "title", "name"),
        *("value", "values", "syntax", "returns", "warning", "important", "tip", "author", "tags", "source"),
        *("q", "a", "question", "answer", "input", "output", "error", "solution", "cause", "problem", "units"),
        *("url", "pattern", "length", "minimum", "maximum", "location", "summary", "owner", "due", "priority"),
        *("action", "result", "step", "from", "to", "subject"),
    }
)
_BLOCKS_SAMPLED = 40
_LABEL_CHARS = 170  # `_TURN` finds its colon or bracket within these


class ChatTurn(NamedTuple):
    speaker: str
    start: int
    end: int


def without_label(text: str) -> str:
    """Without a name in bold at its start, as a fact and a recorded message have."""
    return text[label.end() :] if (label := _BOLD_LABEL.match(text)) else text


def spoken_text(text: str) -> str:
    """A turn without its label."""
    return text[label.end() :] if (label := _HEADER.match(text) or _TURN.match(text)) else without_label(text)


def turns_of(document: Document) -> list[ChatTurn]:
    """Empty unless the note is mostly a conversation."""
    if document.is_transcript:
        pieces = (p for p in pieces_of(document.lines) if p.speaker.partition(" ")[0] not in ("", *NOT_SPEAKERS))
        return [ChatTurn(piece.speaker, piece.start, piece.end) for piece in pieces]
    openings = _headers(document) or _labelled_lines(document)
    ends = [line - 1 for _, line in openings[1:]] + [len(document.lines)]
    return [ChatTurn(speaker, line, end) for (speaker, line), end in zip(openings, ends, strict=False)]


def _headers(document: Document) -> list[tuple[str, int]]:
    def opening(line: int) -> Iterator[tuple[str, int]]:
        if len(text := document.lines[line - 1]) < 70 and (header := _HEADER.match(text)):
            yield header[1] or header[2], line

    blocks = [block for block in document.blocks if block.kind != "code"]
    if not any(any(opening(block.start)) for block in blocks[:6]):
        return []
    lines = (number for block in blocks for number in range(block.start, block.end + 1))
    openings = [found for number in lines for found in opening(number) if found[0].lower() not in _LABELS]
    names = {name.lower() for name, _ in openings}
    is_chat = len(names) > 1 and (len(openings) > 2 or names <= _ROLES) and (names & _ROLES) != {"response"}
    return openings if is_chat else []


def _labelled_lines(document: Document) -> list[tuple[str, int]]:
    paragraphs = [block for block in document.blocks if block.kind == "text"]
    sample = paragraphs[:_BLOCKS_SAMPLED]
    if sum(bool(_speaker(document.lines[block.start - 1])) for block in sample) < 0.3 * len(sample):
        return []
    lines = (number for block in paragraphs for number in range(block.start, block.end + 1))
    labelled = [(name, number) for number in lines if (name := _speaker(document.lines[number - 1]))]
    counts = Counter(name for name, _ in labelled)
    speakers = {name for name, count in counts.items() if count > 1 or name.lower() in _ROLES}
    if (len(counts) == 2 and len(labelled) > 2) or all(_TIMED.match(document.lines[n - 1]) for _, n in labelled):
        speakers = set(counts)
    roles = {name for name in counts if name.lower() in _ROLES}
    if len(roles) > 1 and "assistant" in map(str.lower, roles):  # its answers are full of bold labels
        labelled = [(name, number) for name, number in labelled if name in roles or counts[name] > len(labelled) / 5]
    openings = [(name, number) for name, number in labelled if name in speakers]
    return openings if len(speakers) > 1 and len(openings) >= 0.7 * len(labelled) else []


def _speaker(line: str) -> str:
    opening = line[:_LABEL_CHARS]
    label = _TURN.match(line) if ":" in opening or "：" in opening or "> " in opening else None
    if not label or label.end() == len(line):
        return ""
    name = label[1] or label[2] or label[3]
    return "" if name.rpartition(" ")[2].lower() in _LABELS else name
