"""One line for several blocks. Choosing its words is slow and most stretches recur, so the latest are kept in the index."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

from ....editing.batch import Batch
from ....hashing import content_hash
from ....notes.generated import EXTRACT
from ....tree.files import UNTRUSTED, trusted_stamp_at
from ..memos import Memos
from .rollups import Rollup, gist_of

_MEMO = "lines"
_SPARE = 300


class Condenser:
    def __init__(self, memos: Memos | None, batch: Batch, tokens: int):
        self._memos, self._batch, self.tokens = memos, batch, tokens
        self._stored: dict[str, str] = (memos and memos.get(_MEMO, str(tokens))) or {}
        self._used: dict[str, str] = {}
        self._identity = cache(self._identify)

    def _identify(self, block: Rollup) -> str:
        """A person may have reworded its file."""
        if not (block.level and block.path):
            return block.inputs
        stamp = trusted_stamp_at(self._batch.home.locate(block.path)) if block.source else UNTRUSTED  # if it is unread
        return f"{block.inputs} {content_hash(self._batch.peek(block.path).encode()) if stamp == UNTRUSTED else stamp}"

    def line(self, blocks: Sequence[Rollup]) -> str:
        """Empty for one block whose own words are better, as a model or a person wrote them."""
        key = content_hash(" ".join(map(self._identity, blocks)).encode())[:20]
        if key in self._stored:
            self._used[key] = self._stored[key]
        elif key not in self._used:
            has_own_words = len(blocks) == 1 and blocks[0].written[1] != EXTRACT
            self._used[key] = "" if has_own_words else gist_of(blocks).within(self.tokens)
        return self._used[key]

    def keep(self) -> None:
        if self._memos and not self._used.keys() <= self._stored.keys():
            spare = islice((item for item in self._stored.items() if item[0] not in self._used), _SPARE)
            self._memos.put({(_MEMO, str(self.tokens)): self._used | dict(spare)})
