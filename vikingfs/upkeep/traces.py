"""Works out what else must go when a node is purged: all that the memory layer has made from it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..browse.people import owners_of_names, slug_of
from ..documents.formats import format_of
from ..editing.batch import salvage
from ..editing.erased import ErasedSession, message_marks, path_mark, peer_mark, text_mark
from ..editing.history import is_directory, unfolded
from ..editing.versions import Archive
from ..errors import UnreadableError
from ..index.records import fold_value
from ..layers.words import FUNCTION_WORDS
from ..layout import (
    CARD_PATH,
    FACT_PATH,
    NOTE_SUFFIXES,
    PEERS,
    PROFILE_PATH,
    SESSIONS,
    SIDECAR_NAMES,
    card_of,
    is_curated,
)
from ..memory.conversations.folders import Folders, key_in, key_of
from ..memory.conversations.messages import Message, Stored
from ..memory.conversations.transcripts import roll_of
from ..notes.fact import ACTIVE, CANDIDATE, EXTRACTED, FactNote, parse
from ..notes.frontmatter import Frontmatter, split_note
from ..notes.item_list import ItemList
from ..notes.likeness import normal
from ..notes.text import decode, split_lines
from ..notes.transcript import pieces_of
from ..tree.files import read_file, stamp_at
from ..tree.home import Home
from ..uri import ROOT, PathSet, is_within, name_of, parent_of, to_uri


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - FUNCTION_WORDS


class Copy(NamedTuple):
    """A file in the tree, or in history."""

    path: str
    location: str
    is_live: bool

    @property
    def place(self) -> str:
        return to_uri(self.path) if self.is_live else f"the history of {to_uri(self.path)}"

    @property
    def remains(self) -> str:
        """What can be made out in it, even if it is damaged."""
        return salvage(self.location) if (text := self.text) is None else text

    @property
    def text(self) -> str | None:
        with suppress(OSError, UnreadableError):
            return decode(read_file(self.location).data).text
        return None


def copies_of(home: Home, archive: Archive, path: str) -> Iterator[Copy]:
    """Of all at or below a path: the oldest first, and those in the tree last."""
    tops = [(kept.path_now, kept.location, False) for kept in reversed(archive.versions_of(path)) if kept.location]
    for top, location, is_live in (*tops, (path, home.locate(path), True)):
        for inner, at in unfolded(top, location, strict=False):
            if os.path.isfile(at) and not name_of(inner).startswith(".vikingfs"):
                yield Copy(inner, at, is_live)


def stamp_of_all(home: Home, path: str) -> int:
    """Differs once anything at or below a path has been saved."""
    below = sorted(unfolded(path, home.locate(path), strict=False))
    return hash(
        tuple(
            stamp_at(at)
            for inner, at in below
            if not os.path.isdir(at) and name_of(inner) not in SIDECAR_NAMES.values()
        )
    )


@dataclass
class PurgePlan:
    """It holds none of the text, since it lies on disk until the purge is done."""

    path: str
    nodes: dict[str, int] = field(default_factory=dict)
    """All that goes with its history, each with its stamp."""
    versions: list[str] = field(default_factory=list)
    """What to erase, from the top of the history folder."""
    events: list[str] = field(default_factory=list)
    """The ids of the journal's lines that name it."""
    cards: dict[str, list[str]] = field(default_factory=dict)
    """The marks of the lines that each card loses."""
    marks: list[str] = field(default_factory=list)
    sessions: dict[str, ErasedSession] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    """Places that a person chose to keep, and that may quote the node."""


class Traces:
    """Made before the node is erased, while it can still be seen what rests on it."""

    def __init__(self, home: Home, path: str, indexed: dict[str, str]):
        """`indexed` has what the index still holds of files that were deleted by hand."""
        self._home, self._archive, self.plan = home, Archive(home), PurgePlan(path)
        self._names = self._archive.timeline.former_paths(path)
        self._about_people = [copy for copy in copies_of(home, self._archive, PEERS) if "/." not in copy.path]
        self._merged_into: dict[str, str] = {}
        self._sessions = Folders(home).by_key if is_directory(home.locate(SESSIONS)) else {}
        self._people: set[str] = set()
        self._said: list[str] = []
        self._lines: list[tuple[str, str]] = []
        self.words: set[str] | None = words_in(path)
        """None if not all of them are known."""
        self._take(path)
        for part, text in indexed.items():
            self._take_messages(part, text)
        self._take_merged_peers()
        self._take_facts()
        self._take_card_lines()
        self._take_history()

    def _take(self, path: str) -> None:
        plan = self.plan
        plan.nodes[path] = stamp_of_all(self._home, path)
        formers = self._archive.timeline.former_paths(path).within("")
        plan.marks += map(path_mark, formers)
        if not os.path.lexists(self._home.locate(path)):
            self.words = None
        for copy in copies_of(self._home, self._archive, path):
            plan.marks.append(path_mark(copy.path))
            text = copy.remains if copy.path.lower().endswith(NOTE_SUFFIXES) else copy.text or ""
            if format_of(copy.path):
                self.words = None
            elif self.words is not None:
                self.words |= words_in(text)
            if is_curated(copy.path) or CARD_PATH.fullmatch(copy.path):
                statements = ItemList(text).statements()
                plan.marks += map(text_mark, statements)
                self._lines += [(name_of(parent_of(copy.path)), line) for line in statements]
            elif "<!-- m" in text:
                self._take_messages(copy.path, text)

    def _stays(self, path: str) -> bool:
        return os.path.lexists(self._home.locate(path)) and not is_within(path, self.plan.path)

    def _take_messages(self, path: str, text: str) -> None:
        fields, prints = split_note(text)[0], {number: (print_, Message()) for number, print_ in roll_of(text)}
        key = key_in(path) or key_of(fields.first("session"))
        originals = (f"{folder}/{name_of(path)}" for folder in self._sessions.get(key, ()))
        if not (prints or fields.first("session")) or any(map(self._stays, originals)):
            return  # a note, or only a copy of a part
        for piece in pieces_of(split_lines(text)):
            message = Stored.from_head("", "", piece.number, piece.head, "", datetime.min)
            if message.fingerprint:
                details = {key: value for key, value in message.details.items() if key in ("id", "timestamp")}
                prints[piece.number] = message.fingerprint, details
                self.plan.marks += message_marks(details, message.fingerprint)
        session = self.plan.sessions.setdefault(key, ErasedSession())
        session.parts.setdefault(name_of(path), {}).update((str(number), found) for number, found in prints.items())
        session.parent, session.relation = fields.first("parent"), fields.first("relation")
        self.plan.marks.append(text_mark(fields.first("topic")))
        self._said.append(normal(text))

    def _take_merged_peers(self) -> None:
        """They are the same person."""
        peers = {copy.path.split("/")[1] for copy in self._about_people if copy.path.count("/") > 1}
        profiles = dict.fromkeys(sorted(peers), Frontmatter({}))
        for copy in self._about_people:
            if PROFILE_PATH.fullmatch(copy.path):
                profiles.pop(peer := copy.path.split("/")[1])  # so that one in the tree wins a name
                profiles[peer] = split_note(copy.text or "")[0]
        owners = owners_of_names(profiles)
        self._merged_into = {
            peer: owners.get(fold_value(own.first("merged_into")), "") for peer, own in profiles.items()
        }
        named = {peer for peer in peers if is_within(f"{PEERS}/{peer}", self.plan.path)}
        going = {peer for peer in peers if not named.isdisjoint(_chain(peer, self._merged_into))}
        for peer in sorted(going - named):
            self._take(f"{PEERS}/{peer}")
        self._people = {name for name, peer in owners.items() if peer in going}
        self.plan.marks += map(peer_mark, self._people)

    def _take_facts(self) -> None:
        nodes, facts = PathSet(self.plan.nodes), []
        for copy in self._about_people:
            if FACT_PATH.fullmatch(copy.path) and (text := copy.text) is not None:
                facts.append((copy, parse(copy.path, text)))
            elif FACT_PATH.fullmatch(copy.path) and copy.is_live and not nodes.covers(copy.path):
                self.plan.left.append(f"{to_uri(copy.path)}, which cannot be read")
        going = {name_of(copy.path) for copy, _ in facts if copy.is_live and nodes.covers(copy.path)}
        kept, still_held = set(), set()
        for copy, fact in reversed(facts):  # a fact as it is now decides for its earlier versions
            is_theirs = fold_value(fact.subject) in self._people and copy.path.startswith(f"{PEERS}/_")
            if nodes.covers(copy.path) or copy.path in self.plan.nodes:
                self.plan.left += [
                    f"{uri}, which the fact cites" for uri in fact.evidence if copy.is_live and not self._cites(uri)
                ]
            elif (
                is_theirs
                or _is_left_behind(copy, going)
                or (copy.path not in kept and self._is_made_from_it(copy, fact))
            ):
                if copy.is_live:
                    self.plan.nodes[copy.path] = stamp_of_all(self._home, copy.path)
                    going.add(name_of(copy.path))
                else:
                    self.plan.versions.append(os.path.relpath(copy.location, self._home.own("history")))
            else:
                if any(map(self._cites, fact.evidence)):
                    kept.add(copy.path)
                    self.plan.left.append(copy.place)
                still_held |= (
                    {(copy.path.split("/")[1], normal(fact.text))} if copy.is_live and fact.status == ACTIVE else set()
                )
                continue
            self.plan.marks += [text_mark(fact.text, place) for place in ("", *fact.evidence)]
            if fact.status != CANDIDATE:  # a candidate's words on a card are a person's own
                self._lines += [(copy.path.split("/")[1], fact.text), (slug_of(fact.subject), fact.text)]
        self._lines = [(peer, line) for peer, line in self._lines if (peer, normal(line)) not in still_held]

    def _cites(self, uri: str) -> bool:
        """A session's folder may have been moved by hand since."""
        path = uri.removeprefix(ROOT).partition("#")[0]
        if is_within(path, SESSIONS) and (key := key_in(path)):
            return key in self.plan.sessions and name_of(path) in self.plan.sessions[key].parts
        return self._names.covers(path) and not self._stays(path)

    def _is_made_from_it(self, copy: Copy, fact: FactNote) -> bool:
        """Not what someone stated. An active fact goes only if it is a quote, and has no other evidence."""
        cited = list(map(self._cites, fact.evidence))
        if fact.status == ACTIVE and copy.is_live:
            return (
                fact.source == EXTRACTED
                and any(cited)
                and all(cited)
                and any(normal(fact.text) in s for s in self._said)
            )
        return any(cited) and (fact.status == CANDIDATE or fact.source in (EXTRACTED, "model"))

    def _take_card_lines(self) -> None:
        """A merge has copied lines to the other peer's card."""
        for peer, line in set(self._lines):
            for name in _chain(peer, self._merged_into):
                self.plan.cards.setdefault(card_of(name), []).append(text_mark(line))

    def _take_history(self) -> None:
        """Now, so that a purge which is finished later erases nothing newer than itself."""
        versions = [kept for path in self.plan.nodes for kept in self._archive.versions_of(path)]
        top, nodes, moves = self._home.own("history"), PathSet(self.plan.nodes), {(k.id, k.path) for k in versions}
        self.plan.versions += [os.path.relpath(kept.location, top) for kept in versions if kept.location]
        events = self._archive.timeline.events
        self.plan.events = [e.id for e in events if (e.id, e.to) in moves or (not e.to and nodes.covers(e.path))]


def _chain(peer: str, merged_into: dict[str, str]) -> Iterator[str]:
    seen = set()
    while peer and peer not in seen:
        seen.add(peer)
        yield peer
        peer = merged_into.get(peer, "")


def _is_left_behind(copy: Copy, going: set[str]) -> bool:
    """A fact that moved to its subject's folder has versions in the one where it waited."""
    return not copy.is_live and copy.path.startswith(f"{PEERS}/_") and name_of(copy.path) in going
