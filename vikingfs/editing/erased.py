"""What a purge or `forget` leaves behind, so that no hook or import brings the text back: hashes, numbers and ids, but no words."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..hashing import content_hash
from ..layers.striking import sentence_spans, struck
from ..notes.likeness import normal
from ..tree.home import Home

_MARKS = "erased/marks"
_HAS_SENTENCES = "sentences"


def _mark(*parts: str) -> str:
    return content_hash(json.dumps(parts).encode())[:24]


def path_mark(path: str) -> str:
    return _mark("path", path)


def peer_mark(name: str) -> str:
    return _mark("peer", *re.findall(r"[^\W_]+", normal(name)))


def text_mark(text: str, place: str = "") -> str:
    """Of a fact, an entry, a card's line or a title. With a `place`, it holds only for what is quoted from there."""
    folder, _, name = place.rpartition("/")
    return _mark("text", normal(text), folder[-12:], name)  # a session's folder keeps its key when it is moved


def message_marks(message: Mapping[str, Any], fingerprint: str) -> list[str]:
    """A fork copies its messages with their ids, or at least with their times."""
    return [_mark(key, str(message[key]), fingerprint) for key in ("id", "timestamp") if message.get(key) is not None]


@dataclass
class ErasedSession:
    parts: dict[str, dict[str, tuple[str, dict[str, Any]]]] = field(default_factory=dict)
    """By the part's name and the message's number: its fingerprint, with its id and timestamp."""
    parent: str = ""
    relation: str = ""


class Erased:
    def __init__(self, home: Home):
        self._home = home

    @cached_property
    def _marks(self) -> set[str]:
        return set((self._home.read_state(_MARKS) or b"").decode(errors="replace").split())

    def __contains__(self, mark: str) -> bool:
        return mark in self._marks

    def add(self, marks: Iterable[str]) -> None:
        if new := set(filter(None, marks)) - self._marks:
            self._marks.update(new)
            self._home.write_state(_MARKS, "\n".join(sorted(self._marks)).encode())

    def add_sentences(self, sentences: Iterable[str]) -> None:
        self.add([_HAS_SENTENCES, *(_mark("sentence", normal(sentence)) for sentence in sentences)])

    def without_forgotten(self, text: str, mark: str = "") -> str:
        """For text that comes from elsewhere, and may be a copy."""
        spans = sentence_spans(text) if _HAS_SENTENCES in self else ()
        return struck(text, [span for span in spans if _mark("sentence", normal(text[slice(*span)])) in self], mark)

    def session(self, key: str) -> ErasedSession:
        with suppress(ValueError, TypeError):
            return ErasedSession(**json.loads(self._home.read_state(f"erased/{key}") or "{}"))
        return ErasedSession()

    def add_session(self, key: str, session: ErasedSession) -> None:
        session.parts = self.session(key).parts | session.parts
        self._home.write_state(f"erased/{key}", json.dumps(asdict(session)).encode())
