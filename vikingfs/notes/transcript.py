"""The markdown of a recorded conversation. docs/format.md describes it.

A message is one or more pieces. Each opens with a comment that names the message and the field that it holds.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from ..patterns import lazy_regex
from .text import storable

_MARKER = lazy_regex(r"<!-- m(\d{1,12}) (content(?:\.\d{1,9})?|reasoning|data|-)(?: (.*))? -->\s*$")
_LABEL = lazy_regex(r"\s*(?:\*\*([^*\n]{1,300}):\*\*|\*[^*\n]{1,300}:\*(?=\s*\n))")
_UNSAFE = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]|&(?=#[0-9]{1,7};)|(?<![^\n])<(?=!--)|\\A\\s|\\s\\Z")
_ENTITY = lazy_regex(r"&#([0-9]{1,7});")
_INDENT = lazy_regex(r"(?m)^ {1,4}")
_FENCE = lazy_regex(r"(?m)^ {0,3}(```|~~~)")
_COMMAND_CHARS = 160

NOT_SPEAKERS = ("tool", "function", "system", "developer")
"""Roles whose label starts with the role, and whose messages no summary quotes."""


class Piece(NamedTuple):
    number: int
    field: str
    head: str
    """The rest of the comment, which only a message's first piece has."""
    start: int
    end: int
    """The lines below the comment, without blank ones at either end."""
    speaker: str
    """Empty for an aside: reasoning, data, or bulky tool output."""


def pieces_of(lines: list[str]) -> list[Piece]:
    markers = [
        (n, found) for n, line in enumerate(lines, 1) if line.startswith("<!-- m") and (found := _MARKER.match(line))
    ]
    pieces = []
    for (line, marker), following in zip(markers, [*(n for n, _ in markers[1:]), len(lines) + 1], strict=False):
        start, end = line + 1, following - 1
        while end >= start and not lines[end - 1].strip():
            end -= 1
        while start < end and not lines[start - 1].strip():
            start += 1
        label = _LABEL.match(lines[start - 1] + "\n") if start <= end else None
        speaker = label[1] or "" if label else "unknown"
        pieces.append(Piece(int(marker[1]), marker[2], marker[3] or "", start, end, speaker))
    return pieces


def written(piece: Piece, lines: list[str]) -> str:
    """As it stands in the file, without the label."""
    text = "\n".join(lines[piece.start - 1 : piece.end])
    label = _LABEL.match(text + "\n")
    text = text[label.end() :] if label else text
    return (text if piece.speaker else _INDENT.sub("", text)).strip()


def unescaped(text: str) -> str:
    return _ENTITY.sub(lambda code: chr(min(int(code[1]), 0x10FFFF)), text) if "&#" in text else text


def commands_of(pieces: list[Piece], lines: list[str]) -> dict[int, str]:
    """By the number of a message that calls a tool or holds its output: the call, in one short line."""
    calls, commands = {}, {}
    for piece in pieces:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if piece.field == "data":
                for call in json.loads(unescaped(written(piece, lines)))["tool_calls"]:
                    commands[piece.number] = calls[call["id"]] = _command(call["function"])
            elif '"tool_call_id"' in piece.head:
                commands[piece.number] = calls[json.JSONDecoder().raw_decode(piece.head)[0]["tool_call_id"]]
    return commands


def _command(function: dict[str, str]) -> str:
    shown = function["arguments"]
    with suppress(ValueError, StopIteration, AttributeError, TypeError):
        given = json.loads(shown)
        shown = given.get("command") or f"{function['name']} {next(iter(given.values()))}"
    line = " ".join(storable(f"$ {shown}").split())
    return line if len(line) <= _COMMAND_CHARS else line[:_COMMAND_CHARS].rpartition(" ")[0] + " …"


def is_person(speaker: str) -> bool:
    return speaker.partition(" ")[0] not in ("", "assistant", *NOT_SPEAKERS)


def render_piece(number: int, field: str, head: str, label: str, text: str, *, aside: bool) -> str:
    marker = " ".join(filter(None, [f"<!-- m{number}", field, head, "-->"]))
    label = (
        " ".join("".join(char if char.isprintable() and char != "*" else " " for char in label).split()) or "unknown"
    )
    text = _UNSAFE.sub(lambda char: f"&#{ord(char[0])};", text)
    if aside:
        body = "\n".join(line and f"    {line}" for line in text.split("\n"))
        return f"{marker}\n*{label}:*\n\n{body}\n\n"
    if len(fences := list(_FENCE.finditer(text))) % 2:  # left open, it would swallow the next messages in a viewer
        at = fences[-1].start(1)
        text = f"{text[:at]}&#{ord(text[at])};{text[at + 1 :]}"
    gap = "\n" if text.startswith(("```", "~~~", "#", "- ", "* ", "1. ", "|", ">")) else " " if text else ""
    return f"{marker}\n**{label}:**{gap}{text}\n\n"
