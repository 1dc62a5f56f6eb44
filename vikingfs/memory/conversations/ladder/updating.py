"""Brings the ladder level with the files, reading only the transcripts that have changed since it last was."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from typing import Any, NamedTuple, TypeVar

from ....editing.batch import Batch, entries_in
from ....hashing import content_hash
from ....layout import LADDER, SESSIONS
from ....tree.files import UNTRUSTED, trusted_stamp_at
from ....uri import is_within, name_of, parent_of
from ..folders import key_of_folder
from ..inventory import Inventory
from ..memos import Memos
from ..remembered import KINDS
from ..steps import Steps
from ..transcripts import Library, SessionFiles
from .building import Ladder
from .outline import LADDER_MEMO, Outline, OutlineError, rows_of
from .rollups import Rollup, leaves_of, mark_of, read_rollup

T = TypeVar("T")
_Span = tuple[float, float]
_MANY_NODES = 200


@dataclass
class _Top:
    """The outline's first memo. Each session, each directory of rollups and each block has one more, by its key or path."""

    zone: str = field(default_factory=lambda: f"{time.tzname} {time.timezone}")
    """Days and times depend on it."""
    newest_node: int = 0
    listings: dict[str, Any] = field(default_factory=dict)
    roots: list[Any] = field(default_factory=list)
    """All that no file covers."""
    edited: list[float] = field(default_factory=list)
    """The times of the outdated blocks that a person has edited. What they name may come back, so they stay open."""
    orphans: list[str] = field(default_factory=list)
    """The paths of those that cover nothing."""
    unchecked: list[str] = field(default_factory=list)
    """The keys of the sessions that have changed since their summaries were last checked."""


class _Part(NamedTuple):
    path: str
    stamp: int
    hash: str
    began: float
    ended: float
    """The latest time in it or before it."""


class Update:
    """One pass. It puts the repairs into the batch, and `keep` stores the outline once that is committed."""

    def __init__(self, batch: Batch, memos: Memos, *, anew: bool):
        self.batch, self.library, self.memos = batch, Library(batch), memos
        self._outline, self._new = Outline(memos, batch, self.library), dict[tuple[str, str], object]()
        stored = {} if anew else memos.get(LADDER_MEMO) or {}
        self._is_anew = stored.get("zone") != _Top().zone
        self._before = before = _Top() if self._is_anew else _Top(**stored)
        added = memos.added_since(before.newest_node)  # this also tells of a rollup that was changed in place
        self._newest_node = max((place.id for place in added), default=before.newest_node)
        suspects = (parent_of(place.path) for place in added if not place.is_dir)
        self._inventory = Inventory(batch.home, [SESSIONS], before.listings, suspects)
        changed = [*self._inventory.changed, *self._inventory.gone]
        self._is_worth_keeping = bool(changed) or len(added) > _MANY_NODES
        self._keys = sorted({key_of_folder(path) for path in changed if not is_within(path, LADDER)} - {""})
        self._unchecked = sorted({*before.unchecked, *self._keys})
        self._rollups = {path: self._rollups_in(path) for path in changed if is_within(path, LADDER)}
        self._opened = [f"{at}/{name}" for at, files in self._rollups.items() for name in files if self._is_anew]

    def take_unchecked(self) -> list[SessionFiles]:
        """The sessions whose summaries the caller must check within this batch."""
        keys, self._unchecked = self._unchecked, []
        self._is_worth_keeping |= bool(keys)
        sessions = [session for session in map(self.library.with_key, keys) if session.folders]
        return sorted(sessions, key=lambda session: session.folders[0].split("/"))

    def _known(self, name: str) -> Any:
        return None if self._is_anew else self.memos.get(LADDER_MEMO, name)

    def _stamp(self, path: str) -> int:
        return trusted_stamp_at(self.batch.home.locate(path))

    def _as_read(self, path: str) -> tuple[int, str]:
        """The stamp and hash that a file had when this batch read it."""
        content = self.batch.load(path) if self.batch.peek(path) else None
        return (content.stamp, content_hash(content.data)[:16]) if content else (UNTRUSTED, "")

    def _rollups_in(self, directory: str) -> dict[str, tuple[int, str]]:
        """By name, each file's stamp and mark. One that came or went by another's hand may belong anywhere."""
        known, now = self._known(directory) or {}, {}
        for path in entries_in(self.batch.home, directory)[1]:
            stamp, (old, mark) = self._stamp(path), known.get(name := name_of(path), (UNTRUSTED, ""))
            if mark := mark if old == stamp != UNTRUSTED else mark_of(read_rollup(self.batch, path)):
                now[name] = stamp, mark
        marks = ({name: mark for name, (_, mark) in files.items()} for files in (known, now))
        if not self._is_anew and next(marks) != next(marks):
            raise OutlineError(directory)
        return now

    def ladder(self) -> Ladder:
        leaves, outdated = list[Rollup](), set[str]()
        spans = [(moment, moment) for moment in self._before.edited]
        for key in self._keys:
            new, old = self._reread(self.library.with_key(key))
            leaves += new
            outdated.update(part.path for part in old)
            spans += [(min(part.began for part in old), old[-1].ended)] if old else []
        whole = list(self._unaffected(self._outline.blocks(self._before.roots), spans, outdated))
        ladder = Ladder(self.batch, leaves + whole, self._opened)
        notes = filter(None, (read_rollup(self.batch, path) for path in self._before.orphans))
        claimed = {str(key) for note in notes for key in note.record["covers"]}
        new = [*leaves, *(block for block in ladder.made if not block.path)]
        if not self._is_anew and (self.memos.has_failed or any(block.key in claimed for block in new)):
            raise OutlineError(LADDER)
        return ladder

    def _unaffected(self, blocks: list[Rollup], spans: list[_Span], outdated: set[str]) -> Iterator[Rollup]:
        """Opens each block that may hold a message of an outdated part."""
        for block in blocks:
            if not block.level:
                yield from () if block.path in outdated else [block]
            elif near := [span for span in spans if span[0] <= block.order[0] and block.began <= span[1]]:
                self._outline.note(block)
                self._opened.append(block.path)
                yield from self._unaffected(block.children, near, outdated)
            else:
                yield block

    def _reread(self, session: SessionFiles) -> tuple[list[Rollup], list[_Part]]:
        """Its messages from the first part that has changed, and the parts that held those before."""
        known = self._known(session.key) or {"about": None, "parts": []}
        old, parts = list(map(_Part._make, known["parts"])), list[_Part]()
        about = [*session.folders[:1], session.about.project, session.has_one_writer]
        for part, path in zip(old, session.parts, strict=False) if known["about"] == about else ():
            stamp, digest = (
                (part.stamp, part.hash) if self._stamp(path) == part.stamp != UNTRUSTED else self._as_read(path)
            )
            if (path, digest) != (part.path, part.hash):
                break
            parts.append(part._replace(stamp=stamp))
        leaves, kept = list[Rollup](), len(parts)
        if not kept == len(old) == len(session.parts):
            kept = session.start_for(kept - 1) if kept and session.has_one_writer else 0
            del parts[kept:]
            messages = session.messages_in(session.parts[kept:]) if kept else session.messages
            ended = parts[-1].ended if parts else -inf
            leaves = leaves_of(session, messages, ended) if messages else []
            times = {path: [leaf.began for leaf in group] for path, group in groupby(leaves, lambda leaf: leaf.path)}
            for path in session.parts[kept:]:
                began, ended = (times[path][0], times[path][-1]) if path in times else (inf, ended)
                parts.append(_Part(path, *self._as_read(path), began, ended))
        self._new[LADDER_MEMO, session.key] = {"about": about, "parts": parts} if parts else None
        if old[kept:]:  # they no longer hold, and may quote what was removed
            self._new |= {(kind, session.key): None for kind in KINDS if self.memos.get(kind, session.key)}
        return leaves, old[kept:]

    def keep(self, ladder: Ladder) -> None:
        if not (self._is_worth_keeping or self.batch.pending):
            return
        saved = {block.path: block for block in ladder.made if block.path}
        if any(not child.path for block in saved.values() for child in block.children):
            self.memos.put({(LADDER_MEMO, ""): None})  # a file is missing in between, until the ladder is extended
            return
        for path in dict.fromkeys([*self._opened, *saved]):
            block = saved.get(path)
            self._new[LADDER_MEMO, path] = block and rows_of(block.children)
            self._note_rollup(path, block.mark if block else mark_of(read_rollup(self.batch, path)))
        self._new |= {(LADDER_MEMO, directory): files or None for directory, files in self._rollups.items()}
        unread = set(map(parent_of, self.batch.damaged))  # the cause may pass without a trace
        top = _Top(
            newest_node=self._newest_node,
            listings={
                at: (UNTRUSTED, *each[1:]) if at in unread else each for at, each in self._inventory.listings.items()
            },
            roots=rows_of(_uncovered(ladder.roots)),
            edited=[saved[path].order[0] for path in ladder.edited if path in saved],
            orphans=[*self._before.orphans, *(path for path in ladder.edited if path not in saved)],
            unchecked=self._unchecked,
        )
        self.memos.put(self._new | {(LADDER_MEMO, ""): vars(top)}, clearing=LADDER_MEMO if self._is_anew else "")

    def _note_rollup(self, path: str, mark: str) -> None:
        if (directory := parent_of(path)) not in self._rollups:
            self._rollups[directory] = self._known(directory) or {}
        files, name = self._rollups[directory], name_of(path)
        if not mark:
            files.pop(name, None)
        elif name not in files or files[name][1] != mark:
            files[name] = self._stamp(path), mark


def with_ladder(
    steps: Steps,
    use: Callable[[Ladder, Update], T],
    *,
    extend: bool,
    first: Callable[[Update], object] = lambda _: None,
    anew: bool = False,
) -> T:
    """`first` may add to the batch. Both it and `use` are repeated, with all files read, if the outline proves wrong."""

    def attempt(*, anew: bool) -> T:
        with steps.editing("generated") as batch:
            first(update := Update(batch, Memos(steps.engine), anew=anew))
            ladder = update.ladder()
            if extend:
                ladder.extend()
        update.keep(ladder)
        return use(ladder, update)

    with steps.engine.changing("generated"):
        if not anew:
            with suppress(OutlineError):
                return attempt(anew=False)
        return attempt(anew=True)


def _uncovered(blocks: Iterable[Rollup]) -> Iterator[Rollup]:
    for block in blocks:
        yield from [block] if block.path else _uncovered(block.children)
