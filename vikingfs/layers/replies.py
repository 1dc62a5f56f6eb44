"""What a chat model wrote, kept by the hash of its input. It outlives the index, since it cost money."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ..models.estimate import clip
from ..tree.home import Home
from .sentences import split_sentences, take

_ABSTRACT_TOKENS = 90
_PROSE_TOKENS = 400


class Layers(NamedTuple):
    abstract: str
    more: str
    """Opens the overview, below the abstract."""


def layers_in(reply: str) -> Layers:
    """The first sentences of a summary are its abstract."""
    text = " ".join(reply.split())
    abstract = take(split_sentences(text), _ABSTRACT_TOKENS // 2, _ABSTRACT_TOKENS)
    return Layers(abstract, clip(text.removeprefix(abstract).strip(), _PROSE_TOKENS))


class ReplyCache:
    def __init__(self, home: Home):
        self._home = home
        self._exists = os.path.isdir(home.own("state", "written"))

    def _read(self, key: str) -> bytes | None:
        with suppress(OSError):
            return self._home.read_state(f"written/{key}") if self._exists else None
        return None

    def get(self, key: str) -> str:
        return (self._read(key) or b"").decode(errors="replace").replace("\0", "").strip()

    def layers(self, key: str) -> Layers | None:
        """A note's key is the hash of its bytes."""
        return layers_in(reply) if (reply := self.get(key)) else None

    def has_failed(self, key: str) -> bool:
        return self._read(key) is not None

    def put(self, key: str, reply: str) -> None:
        """An empty reply records a failure, which sends the job to the back of the queue."""
        self._home.write_state(f"written/{key}", reply.encode())
        self._exists = True

    def keep_only(self, keys: Collection[str]) -> None:
        for name in self._home.list_state("written"):
            if name not in keys:
                self._home.drop_state(f"written/{name}")
