"""A block of the ladder, and its file."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol
from urllib.parse import quote

from ....editing.batch import Batch
from ....hashing import text_hash
from ....notes.generated import EXTRACT, Generated, read_generated
from ....uri import parent_of
from ..gist import Gist, dated_title, gist_in, gist_of_gists, gist_of_messages, has_old_form
from ..messages import Stored
from ..regenerating import regenerate
from ..transcripts import SessionFiles, place_of

_TOKENS = 110

Order = tuple[float, str, int, str, int]
"""A message's time, its session's folder, the number and path of its part, and its place there."""


class Source(Protocol):
    """Has the rest of a block that is known only in outline."""

    def children(self, block: "Rollup") -> list["Rollup"]: ...

    def message(self, block: "Rollup") -> Stored: ...

    def note(self, block: "Rollup") -> Generated: ...


@dataclass(slots=True, eq=False)
class Rollup:
    """At level 0 it is one message."""

    level: int
    key: str
    inputs: str
    order: Order
    """That of its last message."""
    began: float
    since: str
    until: str
    projects: tuple[str, ...]
    """In order. An empty one stands for the sessions that have none."""
    size: int = 1
    path: str = ""
    """Its own file, once it has one, or its message's."""
    mark: str = ""
    """What `mark_of` makes of its own file."""
    source: Source | None = None
    _message: Stored | None = None
    _children: list["Rollup"] | None = None
    _written: tuple[str, str] | None = None
    _gist: Gist | None = None

    @classmethod
    def above(cls, level: int, key: str, children: list["Rollup"]) -> "Rollup":
        return cls(
            level,
            key,
            text_hash("".join(child.inputs for child in children)),
            max(child.order for child in children),
            min(child.began for child in children),
            min(child.since for child in children),
            max(child.until for child in children),
            projects_of(children),
            sum(child.size for child in children),
            _children=children,
        )

    @property
    def message(self) -> Stored | None:
        if self._message is None and self.source and not self.level:
            self._message = self.source.message(self)
        return self._message

    @property
    def children(self) -> list["Rollup"]:
        if self._children is None and self.source and self.level:
            self._children = self.source.children(self)
        return self._children or []

    @property
    def written(self) -> tuple[str, str]:
        """Its text, which is empty while there is none, and who wrote it."""
        if self._written is None and self.source and self.level:
            self.take(self.source.note(self))
        return self._written or ("", EXTRACT)

    def take(self, note: Generated) -> None:
        self._written, self._gist = (note.text, note.by), None

    def text(self) -> str:
        if not self.written[0]:
            self._written = gist_of(self.children).markdown(), self.written[1]
        return self.written[0]

    def gist(self) -> Gist:
        self._gist = self._gist or gist_in(self.text())
        return self._gist

    def walk(self) -> Iterator["Rollup"]:
        """Children before their parent."""
        for child in self.children:
            yield from child.walk()
        yield self


def projects_of(blocks: Sequence[Rollup]) -> tuple[str, ...]:
    return tuple(sorted({project for block in blocks for project in block.projects}))


def leaves_of(session: SessionFiles, messages: Sequence[Stored], time: float = float("-inf")) -> list[Rollup]:
    """By time, but never against the order within a session. `time` is the latest among its earlier messages."""
    leaves: list[Rollup] = []
    folder = session.folders[0].replace("/", "\t")  # so that folders sort as a walk meets them
    projects = (session.about.project,)
    for path, group in groupby(messages, lambda message: message.path):
        number = place_of(path)
        for place, message in enumerate(group):
            time, day = max(time, message.moment.timestamp()), message.day
            order = time, folder, number, path, place
            leaves.append(
                Rollup(0, message.key, message.digest, order, time, day, day, projects, path=path, _message=message)
            )
    return leaves


def gist_of(blocks: Sequence[Rollup]) -> Gist:
    messages = [block.message for block in blocks if block.message]
    gists = [block.gist() for block in blocks if block.level] + (
        [gist_of_messages(messages, _TOKENS)] if messages else []
    )
    return gists[0] if len(gists) == 1 else gist_of_gists(gists, _TOKENS)


def read_rollup(batch: Batch, path: str) -> Generated | None:
    note = read_generated(batch.peek(path))
    return note if note and note.kind == "rollup" and isinstance(note.record.get("covers"), list) else None


def mark_of(note: Generated | None) -> str:
    """Of all that gives a file its place in the ladder, which its wording does not."""
    return text_hash(ascii((sorted(note.record.items()), has_old_form(note)))) if note else ""


def save_block(batch: Batch, block: Rollup) -> None:
    def link(label: str, path: str, anchor: str = "") -> str:
        return f"[{label}]({quote(posixpath.relpath(path, parent_of(block.path)))}{anchor})"

    sources = [link(dated_title(c.size, c.since, c.until), c.path) for c in block.children if c.level and c.path]
    for path, group in groupby((child.message for child in block.children if child.message), lambda m: m.path):
        numbers = [message.number for message in group]
        sources.append(link(f"messages {', '.join(map(str, numbers))}", path, f"#m{numbers[0]}"))
    record = {"level": block.level, "key": block.key, "covers": [c.key for c in block.children], "inputs": block.inputs}
    note = Generated(
        "rollup", dated_title(block.size, block.since, block.until), block.text(), record, block.written[1]
    )
    regenerate(batch, block.path, note, block.until, sources, [child.path for child in block.children if child.path])
    block.mark = mark_of(note)
