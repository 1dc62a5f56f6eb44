"""Fits messages into the rollups that are stored, and makes new ones of the rest.

A block names what it covers. So an old session that arrives late, or a removed one, moves no other block, and any
block whose messages are as they were can be taken whole.
"""

from collections import defaultdict
from collections.abc import Iterable

from ....editing.batch import Batch, notes_under, writer_mark
from ....hashing import text_hash
from ....layout import LADDER
from ....notes.generated import HAND, Generated
from ..gist import has_old_form
from ..regenerating import discard, undamaged
from ..transcripts import Library, SessionFiles
from .rollups import Rollup, leaves_of, mark_of, read_rollup, save_block

FAN_OUT = 10
_RANKS = {HAND: 0, "model": 1}


class Ladder:
    """Building it puts the repairs into the batch; `extend` adds the new blocks."""

    def __init__(self, batch: Batch, whole: Iterable[Rollup], paths: Iterable[str]):
        """`whole` are messages and sound blocks. `paths` are the files of all rollups that are not in one of those."""
        self._batch = batch
        self.edited: list[str] = []
        """Blocks whose messages have changed, but which a person has edited."""
        self.roots: list[Rollup] = []
        self.made: list[Rollup] = []
        """The blocks that were not given whole, from the lowest level up."""
        self._outdated: list[Rollup] = []
        given: dict[int, list[Rollup]] = defaultdict(list)
        for block in whole:
            given[block.level].append(block)
        stored: dict[object, list[tuple[str, Generated]]] = defaultdict(list)
        for path in paths:
            if note := read_rollup(batch, path):
                stored[str(note.record.get("level"))].append((path, note))
        blocks, level = list[Rollup](), 1
        while blocks or given or str(level) in stored:
            blocks = sorted(blocks + given.pop(level - 1, []), key=lambda block: block.order)
            blocks, level = self._roll_up(blocks, level, stored.pop(str(level), [])), level + 1
            self.made += blocks
        for path, note in (found for rest in stored.values() for found in rest):
            self._discard(path, note)
        self.roots.sort(key=lambda block: block.order)
        for block in self._outdated:
            save_block(batch, block)

    @classmethod
    def from_files(cls, batch: Batch, library: Library) -> "Ladder":
        leaves = (leaf for session in library.all() for leaf in leaves_of(session, session.messages))
        return cls(batch, leaves, notes_under(batch.home, LADDER))

    @classmethod
    def over(cls, batch: Batch, sessions: Iterable[SessionFiles]) -> "Ladder":
        """Without the stored rollups, which cover other sessions too."""
        return cls(batch, (leaf for session in sessions for leaf in leaves_of(session, session.messages)), ())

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
            above.append(block := Rollup.above(level, str(note.record.get("key")), children))
            block.path, block.mark = path, mark_of(note)
            is_current = note.record.get("inputs") == block.inputs and not has_old_form(note)
            if is_current or note.by == HAND:
                block.take(note)
            if not is_current:
                self.edited.append(path) if note.by == HAND else self._outdated.append(block)
        rest = list(free.values())
        full = len(rest) - len(rest) % FAN_OUT
        for start in range(0, full, FAN_OUT):
            children = rest[start : start + FAN_OUT]
            above.append(Rollup.above(level, text_hash("".join(child.key for child in children))[:12], children))
        self.roots += rest[full:]
        return above

    def _discard(self, path: str, note: Generated) -> None:
        if note.by == HAND:
            self.edited.append(path)
        else:
            discard(self._batch, path)

    def extend(self) -> None:
        new = [block for block in self.made if not block.path]
        writer = writer_mark(self._batch.home) if new else ""
        for block in new:
            path = f"{LADDER}/{block.level}/{block.until[:7]}/{block.until}-{block.key}-{writer}.md"
            block.path = undamaged(self._batch, path)
            save_block(self._batch, block)
