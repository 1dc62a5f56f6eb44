"""Whose memory is in use, where several people share a workspace, and which paths are the others'.

The person is set for the length of a call. As an argument, every verb would have to pass it on, and one might not.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..editing.batch import Batch, entries_in
from ..layout import CURATED_FILES, IMPORTED, LADDER, OWNER, PEERS, PROFILE_PATH, SESSIONS, USER, entries_of
from ..sync.engine import Engine
from ..sync.field_rows import SAID_IN
from ..uri import ancestors_of, is_within, name_of, parent_of
from .entries import is_catalogued
from .people import TEAMMATE, Roster

_person = ContextVar("person", default="")


@contextmanager
def acting_for(peer: str) -> Iterator[None]:
    """With no peer, nothing is left out."""
    before = _person.set(peer)
    try:
        yield
    finally:
        _person.reset(before)


def person() -> str:
    return _person.get()


def teammate() -> str:
    """The person, unless that is the owner."""
    return "" if person() == OWNER else person()


def curated_file(target: str) -> str:
    return entries_of(teammate()) if target == "user" and teammate() else CURATED_FILES[target]


class Others:
    """What is other people's: for the owner, the teammates' folders and sessions; for a teammate, everyone else's.

    One of them that holds a path in `named` was asked for, and does not count.
    """

    def __init__(self, engine: Engine, named: Iterable[str] = ()):
        asked = {step for path in named for step in (path, *ancestors_of(path))}
        self.paths = frozenset(_others_paths(engine) if person() else ()) - asked
        self._above = {step for path in self.paths for step in ancestors_of(path)} | ({""} if self.paths else set())

    def hold(self, path: str) -> bool:
        return bool(self.paths) and not self.paths.isdisjoint((path, *ancestors_of(path)))

    def show_in(self, path: str) -> bool:
        """Whether a node's layers may quote them, as those of the directories above them do."""
        return path in self._above or self.hold(path)


def _others_paths(engine: Engine) -> list[str]:
    roster = Roster(Batch(engine.home))
    if not is_catalogued(engine):
        if not (teammate() or any(roster.is_teammate(name_of(path)) for path in entries_in(engine.home, PEERS)[0])):
            return []
        engine.catch_up()
    reader = engine.index.reader
    marked = reader.holders([(TEAMMATE, "true")]).get((TEAMMATE, "true"), ())
    team = {roster.resolve(path.split("/")[1]) for path in marked if PROFILE_PATH.fullmatch(path)}
    if not (team or teammate()):
        return []
    own = roster.resolve(person()) or person()

    def is_another(name: str) -> bool:
        peer = roster.resolve(name) or name
        return peer != own and (peer in team or bool(teammate()))

    peers = {parent_of(path): name for path, name in reader.field("peer")}
    sessions = {parent_of(path) for path, _ in reader.field(SAID_IN) if is_within(parent_of(parent_of(path)), SESSIONS)}
    return [
        LADDER,  # a rollup covers everyone's messages
        *([USER, IMPORTED] if is_another(OWNER) else []),
        *(node.path for node in reader.children(PEERS) if node.is_dir and is_another(name_of(node.path))),
        *(folder for folder in sessions if is_another(peers.get(folder, OWNER))),
    ]
