"""Rollups over the messages of all sessions: ten messages make a block, ten blocks a larger one, and so on.

A block names what it covers. So an old session that arrives late, or a removed one, moves no other block.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote

from ...editing.batch import Batch, notes_under, writer_mark
from ...hashing import text_hash
from ...layout import LADDER
from ...notes.generated import EXTRACT, HAND, Generated, read_generated
from ...uri import parent_of
from .gist import Gist, dated_title, gist_in, gist_of_gists, gist_of_messages, has_old_form
from .messages import Stored
from .regenerating import discard, regenerate, undamaged
from .transcripts import Library

FAN_OUT = 10
_TOKENS = 110
_RANKS = {HAND: 0, "model": 1}


@dataclass(slots=True, eq=False)
class Rollup:
    """At level 0 it is one message."""

    level: int
    key: str
    inputs: str
    order: tuple[float, int]
    since: str
    until: str
    size: int = 1
    message: Stored | None = None
    children: list["Rollup"] = field(default_factory=list)
    path: str = ""
    text: str = ""
    by: str = EXTRACT
    _sessions: frozenset[str] = frozenset()

    @property
    def sessions(self) -> frozenset[str]:
        if not self._sessions:
            own = [self.message.session] if self.message else []
            self._sessions = frozenset(own).union(*(child.sessions for child in self.children))
        return self._sessions

    def gist(self) -> Gist:
        if not self.text:
            self.text = gist_of(self.children).markdown()
        return gist_in(self.text)

    def walk(self) -> Iterator["Rollup"]:
        """Children before their parent."""
        for child in self.children:
            yield from child.walk()
        yield self


def gist_of(blocks: Sequence[Rollup]) -> Gist:
    messages = [block.message for block in blocks if block.message]
    gists = [block.gist() for block in blocks if block.level] + (
        [gist_of_messages(messages, _TOKENS)] if messages else []
    )
    return gists[0] if len(gists) == 1 else gist_of_gists(gists, _TOKENS)


def _parent(level: int, key: str, children: list[Rollup]) -> Rollup:
    return Rollup(
        level,
        key,
        text_hash("".join(child.inputs for child in children)),
        max(child.order for child in children),
        min(child.since for child in children),
        max(child.until for child in children),
        sum(child.size for child in children),
        children=children,
    )


class Ladder:
    """Building it puts the repairs into the batch; `extend` adds the new blocks."""

    def __init__(self, batch: Batch, library: Library):
        self._batch = batch
        self.edited: list[str] = []
        """Blocks whose messages have changed, but which a person has edited."""
        self.roots: list[Rollup] = []
        self._outdated: list[Rollup] = []
        stored: dict[object, list[tuple[str, Generated]]] = defaultdict(list)
        for path in notes_under(batch.home, LADDER):
            note = read_generated(batch.peek(path))
            if note and note.kind == "rollup" and isinstance(note.record.get("covers"), list):
                stored[str(note.record.get("level"))].append((path, note))
        blocks, level = _stream(library), 1
        while blocks or str(level) in stored:
            blocks, level = self._roll_up(blocks, level, stored.pop(str(level), [])), level + 1
        for path, note in (found for rest in stored.values() for found in rest):
            self._discard(path, note)
        self.roots.sort(key=lambda block: block.order)
        for block in self._outdated:
            save_block(batch, block)

    def _roll_up(self, blocks: list[Rollup], level: int, stored: list[tuple[str, Generated]]) -> list[Rollup]:
        free, taken, above = {block.key: block for block in blocks}, set[str](), []
        for path, note in sorted(stored, key=lambda found: (_RANKS.get(found[1].by, 2), found[0])):
            covers = list(dict.fromkeys(map(str, note.record["covers"])))
            # After a merge, two machines may have rolled up the same messages.
            if not taken.isdisjoint(covers) or free.keys().isdisjoint(covers):
                self._discard(path, note)
                continue
            children = [free.pop(key) for key in covers if key in free]
            taken.update(child.key for child in children)
            above.append(block := _parent(level, str(note.record.get("key")), children))
            block.path, is_current = path, note.record.get("inputs") == block.inputs and not has_old_form(note)
            if is_current or note.by == HAND:
                block.text, block.by = note.text, note.by
            if not is_current:
                self.edited.append(path) if note.by == HAND else self._outdated.append(block)
        rest = list(free.values())
        full = len(rest) - len(rest) % FAN_OUT
        for start in range(0, full, FAN_OUT):
            children = rest[start : start + FAN_OUT]
            above.append(_parent(level, text_hash("".join(child.key for child in children))[:12], children))
        self.roots += rest[full:]
        return sorted(above, key=lambda block: block.order)

    def _discard(self, path: str, note: Generated) -> None:
        if note.by == HAND:
            self.edited.append(path)
        else:
            discard(self._batch, path)

    def blocks(self) -> Iterator[Rollup]:
        return (block for root in self.roots for block in root.walk() if block.level)

    def extend(self) -> None:
        new = [block for block in self.blocks() if not block.path]
        writer = writer_mark(self._batch.home) if new else ""
        for block in new:
            path = f"{LADDER}/{block.level}/{block.until[:7]}/{block.until}-{block.key}-{writer}.md"
            block.path = undamaged(self._batch, path)
            save_block(self._batch, block)


def save_block(batch: Batch, block: Rollup) -> None:
    def link(label: str, path: str, anchor: str = "") -> str:
        return f"[{label}]({quote(posixpath.relpath(path, parent_of(block.path)))}{anchor})"

    sources = [link(dated_title(c.size, c.since, c.until), c.path) for c in block.children if c.path]
    for path, group in groupby((child.message for child in block.children if child.message), lambda m: m.path):
        numbers = [message.number for message in group]
        sources.append(link(f"messages {', '.join(map(str, numbers))}", path, f"#m{numbers[0]}"))
    record = {"level": block.level, "key": block.key, "covers": [c.key for c in block.children], "inputs": block.inputs}
    block.text = block.text or gist_of(block.children).markdown()
    title = dated_title(block.size, block.since, block.until)
    quoted = (child.message.path if child.message else child.path for child in block.children)
    note = Generated("rollup", title, block.text, record, block.by)
    regenerate(batch, block.path, note, block.until, sources, filter(None, quoted))


def _stream(library: Library) -> list[Rollup]:
    """By time, but never against the order within a session."""
    blocks: list[Rollup] = []
    for session in library.all():
        time = float("-inf")
        for message in session.messages:
            time, day = max(time, message.moment.timestamp()), message.day
            blocks.append(Rollup(0, message.key, message.digest, (time, len(blocks)), day, day, message=message))
    return sorted(blocks, key=lambda block: block.order)
