"""What the layers below the memory layer need to know of a fact's file."""

import os
from contextlib import suppress

from ..errors import UnreadableError
from ..notes.frontmatter import split_note
from ..notes.text import decode
from ..patterns import lazy_regex
from .files import read_file
from .home import Home

_LABEL = lazy_regex(r"\*\*[^*\n]{1,200}:\*\*\s*")


def statement_in(body: str) -> str:
    return body[label.end() :] if (label := _LABEL.match(body)) else body


def _folded(line: str) -> str:
    return " ".join(line.casefold().split()).removeprefix("- ").rstrip(".")


def without_retired(home: Home, folder: str, lines: list[str]) -> list[str]:
    """The lines of a peer's card, less those whose fact someone has retired by editing its file."""
    by_status: dict[str, set[str]] = {"active": set(), "superseded": set(), "retracted": set()}
    with suppress(OSError):
        for entry in os.scandir(home.locate(f"{folder}/facts")) if lines else ():
            with suppress(OSError, UnreadableError, KeyError):
                fields, body = split_note(decode(read_file(entry.path).data).text)
                by_status[fields.first("status").lower() or "active"].add(_folded(statement_in(body)))
    retired = (by_status["superseded"] | by_status["retracted"]) - by_status["active"] - {""}
    return [line for line in lines if _folded(line) not in retired]
