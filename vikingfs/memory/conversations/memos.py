"""What the memory layer has worked out from several files, kept in the index. Each can be worked out again."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ...errors import VikingError
from ...hashing import content_hash
from ...index.backend import Index
from ...index.records import Place
from ...sync.engine import Engine

_PREFIX = "memo/"


class Memos:
    """They stay with one build of the index. If that cannot be used, there are none."""

    def __init__(self, engine: Engine):
        self._index: Index | None = None
        self.has_failed = False
        """One that was given as missing may be there."""
        with suppress(VikingError, OSError):
            self._index = engine.index

    def get(self, kind: str, name: str = "") -> Any:
        try:
            stored = self._index and self._index.reader.milestone(_key(kind, name))
            return json.loads(zlib.decompress(b64decode(stored))) if stored else None
        except (VikingError, ValueError, zlib.error):
            self.has_failed = True
            return None

    def added_since(self, node_id: int) -> list[Place]:
        with suppress(VikingError):
            return self._index.reader.added_since(node_id) if self._index else []
        return []

    def put(
        self, values: Mapping[tuple[str, str], object], *, clearing: str = "", check: Callable[[], bool] = lambda: True
    ) -> None:
        """By kind and name; None drops one. All of the kind `clearing` go first. `check` runs under the lock."""
        if self._index is None:
            return
        packed = {_key(*name): _packed(value) for name, value in values.items()}
        with suppress(VikingError, OSError), self._index.write() as writer:
            if check():
                cleared = dict.fromkeys(writer.milestones(f"{_PREFIX}{clearing}/"), "") if clearing else {}
                for key, value in (cleared | packed).items():
                    writer.set_milestone(key, value)


def discard_memos(index: Index) -> None:
    """They hold names and summaries, so none may outlast an erasure."""
    with index.write() as writer:
        for key in writer.milestones(_PREFIX):
            writer.set_milestone(key, "")


def _key(kind: str, name: str) -> str:
    """A key outlasts its value, so it must not spell a path."""
    return f"{_PREFIX}{kind}/{content_hash(name.encode())[:20]}"


def _packed(value: object) -> str:
    return "" if value is None else b64encode(zlib.compress(json.dumps(value).encode(), 1)).decode()
