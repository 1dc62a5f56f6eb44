"""Recognises a chat log, and who speaks where."""

from collections import Counter
from typing import NamedTuple

from ..patterns import lazy_regex
from .markdown import Document
from .transcript import NOT_SPEAKERS, pieces_of

_TIME = r"(?:\[[\d\s:/.,TZAPMapm+-]{4,32}\]|\([\d\s:/.,TZAPMapm+-]{4,32}\)|\d[\d:/., -]{2,22}\d(?: ?[APap][Mm])?)"
_NAME = r"[^\W\d_][\w.'’-]{0,24}(?: [^\W\d_][\w.'’-]{0,24}){0,2}"
_TURN = lazy_regex(
    rf"(?:[-*>] )?(?:{_TIME} (?:- )?)?"
    rf"(?:\*\*({_NAME})(?: {_TIME})?(?::\*\*|\*\*(?: {_TIME})?:)|({_NAME})(?: {_TIME})?[:：](?!//)|<({_NAME})> )\s*"
)
_BOLD_LABEL = lazy_regex(r"\*\*[^*\n]{1,300}:\*\*\s*")
_ROLES = frozenset({"user", "assistant", "human", "ai", "agent", "bot", "you", "me", "system"})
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


class ChatTurn(NamedTuple):
    speaker: str
    start: int
    end: int


def without_label(text: str) -> str:
    """Without a name in bold at its start, as a fact and a recorded message have."""
    return text[label.end() :] if (label := _BOLD_LABEL.match(text)) else text


def spoken_text(text: str) -> str:
    """A turn without its label."""
    return text[label.end() :] if (label := _TURN.match(text)) else without_label(text)


def turns_of(document: Document) -> list[ChatTurn]:
    """Empty unless the note is mostly a conversation."""
    if document.is_transcript:
        pieces = (p for p in pieces_of(document.lines) if p.speaker.partition(" ")[0] not in ("", *NOT_SPEAKERS))
        return [ChatTurn(piece.speaker, piece.start, piece.end) for piece in pieces]
    openings = _role_headings(document) or _labelled_lines(document)
    ends = [line - 1 for _, line in openings[1:]] + [len(document.lines)]
    return [ChatTurn(speaker, line, end) for (speaker, line), end in zip(openings, ends, strict=False)]


def _role_headings(document: Document) -> list[tuple[str, int]]:
    headings = [block for block in document.blocks if block.title]
    openings = [(block.title, block.start) for block in headings if block.title.lower() in _ROLES]
    is_chat = len({name for name, _ in openings}) > 1 and len(openings) >= len(headings) / 2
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
    if len(counts) == 2 and len(labelled) > 2:
        speakers = set(counts)
    openings = [(name, number) for name, number in labelled if name in speakers]
    return openings if len(speakers) > 1 and len(openings) >= 0.7 * len(labelled) else []


def _speaker(line: str) -> str:
    label = _TURN.match(line)
    if not label or label.end() == len(line):
        return ""
    name = label[1] or label[2] or label[3]
    return "" if name.rpartition(" ")[2].lower() in _LABELS else name
