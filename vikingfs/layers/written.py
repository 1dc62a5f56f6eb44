"""What a chat model wrote, kept by the hash of its input. It outlives the index, since it cost money."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ..models.estimate import clip
from ..tree.files import make_directories, write_file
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


class Written:
    def __init__(self, home: Home):
        self._directory = os.path.join(home.state, "written")
        self._exists = os.path.isdir(self._directory)

    def get(self, key: str) -> str:
        if self._exists:
            with (
                suppress(OSError),
                open(os.path.join(self._directory, key), encoding="utf-8", errors="replace") as file,
            ):
                return file.read().replace("\0", "").strip()
        return ""

    def layers(self, key: str) -> Layers | None:
        """A note's key is the hash of its bytes."""
        return layers_in(reply) if (reply := self.get(key)) else None

    def has_failed(self, key: str) -> bool:
        return self._exists and os.path.exists(os.path.join(self._directory, key))

    def put(self, key: str, reply: str) -> None:
        """An empty reply records a failure, which sends the job to the back of the queue."""
        make_directories(self._directory)
        write_file(os.path.join(self._directory, key), reply.encode())
        self._exists = True

    def keep_only(self, keys: Collection[str]) -> None:
        if self._exists and not keys:
            shutil.rmtree(self._directory)
        for name in os.listdir(self._directory) if self._exists and keys else ():
            if name not in keys:
                os.unlink(os.path.join(self._directory, name))
