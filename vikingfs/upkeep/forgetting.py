"""Works out what else must go when a node is purged: all that the memory layer has made from it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..errors import UnreadableError
from ..layers.words import FUNCTION_WORDS
from ..memory.curated import FILES
from ..memory.erased import ErasedSession, message_mark, path_mark, peer_mark, text_mark
from ..memory.facts import ACTIVE, CANDIDATE, parse_fact
from ..memory.item_list import ItemList
from ..memory.likeness import normal
from ..memory.messages import Message, Stored
from ..memory.peers import PEERS, folded_name
from ..memory.results import Fact
from ..memory.transcripts import SESSIONS, key_in, key_of, roll_of
from ..tree.facts import CARD_PATH, FACT_PATH
from ..tree.files import read_file, stamp_at
from ..tree.frontmatter import split_note
from ..tree.history import unfolded
from ..tree.home import Home
from ..tree.text import decode, split_lines
from ..tree.transcript import pieces_of
from ..tree.versions import Archive
from ..uri import ROOT, PathSet, is_within, name_of, parent_of, to_uri

_PROFILE = re.compile(rf"{PEERS}/[^/]+/PEER\.md")
_RANDOM_NAME = re.compile(r".*-f-[0-9a-f]{12}\.md")


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - FUNCTION_WORDS


class Copy(NamedTuple):
    """A file in the tree, or in history."""

    path: str
    location: str
    is_live: bool

    @property
    def text(self) -> str | None:
        with suppress(OSError, UnreadableError):
            return decode(read_file(self.location).data).text
        return None


def copies_of(home: Home, archive: Archive, path: str) -> Iterator[Copy]:
    """Of all at or below a path: the oldest first, and those in the tree last."""
    tops = [(kept.path_now, kept.location, False) for kept in reversed(archive.versions_of(path)) if kept.location]
    for top, location, is_live in (*tops, (path, home.locate(path), True)):
        for inner, at in unfolded(top, location):
            if os.path.isfile(at) and not name_of(inner).startswith(".vikingfs"):
                yield Copy(inner, at, is_live)


@dataclass
class Plan:
    """It holds none of the text, since it lies on disk until the purge is done."""

    path: str
    nodes: dict[str, int] = field(default_factory=dict)
    """All that goes with its history, each with its stamp."""
    versions: list[str] = field(default_factory=list)
    """More files to erase, from the top of the history folder."""
    cards: dict[str, list[str]] = field(default_factory=dict)
    """The marks of the lines that each card loses."""
    marks: list[str] = field(default_factory=list)
    sessions: dict[str, ErasedSession] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    """Places that a person chose to keep, and that may quote the node."""


class Traces:
    """Made before the node is erased, while it can still be seen what rests on it."""

    def __init__(self, home: Home, path: str):
        self._home, self._archive, self.plan = home, Archive(home), Plan(path)
        self._names = self._archive.timeline.former_paths(path)
        self._about_people = [copy for copy in copies_of(home, self._archive, PEERS) if "/." not in copy.path]
        self._merged_into: dict[str, str] = {}
        self._people: set[str] = set()
        self._said: list[str] = []
        self._lines: list[tuple[str, str]] = []
        self.words: set[str] | None = words_in(path)
        """None if not all of them are known."""
        self._take(path)
        self._take_merged_peers()
        self._take_facts()
        self._take_card_lines()

    def _take(self, path: str) -> None:
        plan = self.plan
        plan.nodes[path] = stamp_at(self._home.locate(path))
        formers = self._archive.timeline.former_paths(path).within("")
        plan.marks += map(path_mark, formers)
        if not os.path.lexists(self._home.locate(path)):
            self.words = None
        for copy in copies_of(self._home, self._archive, path):
            plan.marks.append(path_mark(copy.path))
            text = copy.text or ""
            if self.words is not None:
                self.words |= words_in(text)
            if copy.path in FILES.values() or CARD_PATH.fullmatch(copy.path):
                statements = ItemList(text).statements()
                plan.marks += map(text_mark, statements)
                self._lines += [(name_of(parent_of(copy.path)), line) for line in statements]
            elif "<!-- m" in text:
                self._take_messages(copy, text)

    def _take_messages(self, copy: Copy, text: str) -> None:
        fields, prints = split_note(text)[0], {number: (print_, Message()) for number, print_ in roll_of(text)}
        if not fields.first("session"):
            return
        for piece in pieces_of(split_lines(text)):
            message = Stored.from_head("", "", "", piece.number, piece.head, "", datetime.min)
            if message.fingerprint:
                details = {key: value for key, value in message.details.items() if key in ("id", "timestamp")}
                prints[piece.number] = message.fingerprint, details
                self.plan.marks.append(message_mark(details.get("id"), message.fingerprint))
        session = self.plan.sessions.setdefault(key_in(copy.path) or key_of(fields.first("session")), ErasedSession())
        session.parts.setdefault(name_of(copy.path), {}).update(
            (str(number), found) for number, found in prints.items()
        )
        session.parent, session.relation = fields.first("parent"), fields.first("relation")
        self.plan.marks.append(text_mark(fields.first("topic")))
        self._said.append(normal(text))

    def _take_merged_peers(self) -> None:
        """They are the same person."""
        profiles = {copy.path.split("/")[1]: copy for copy in self._about_people if _PROFILE.fullmatch(copy.path)}
        names: dict[str, set[str]] = {}
        for peer, copy in profiles.items():
            fields = split_note(copy.text or "")[0]
            names[peer] = set(map(folded_name, (peer, fields.first("name"), *fields.fields.get("aliases", ())))) - {""}
            self._merged_into[peer] = folded_name(fields.first("merged_into"))
        peers = {copy.path.split("/")[1] for copy in self._about_people if copy.path.count("/") > 1}
        going = {peer for peer in peers if is_within(f"{PEERS}/{peer}", self.plan.path)}
        while going:
            self._people.update(*(names.get(peer, {folded_name(peer)}) for peer in going))
            peers -= going
            going = {peer for peer in peers if self._merged_into.get(peer) in self._people}
            for peer in sorted(going):
                self._take(f"{PEERS}/{peer}")
        self.plan.marks += map(peer_mark, self._people)

    def _take_facts(self) -> None:
        nodes, facts = PathSet(self.plan.nodes), []
        for copy in self._about_people:
            if FACT_PATH.fullmatch(copy.path) and (text := copy.text) is not None:
                facts.append((copy, parse_fact(copy.path, text)))
            elif FACT_PATH.fullmatch(copy.path) and copy.is_live and not nodes.covers(copy.path):
                self.plan.left.append(f"{to_uri(copy.path)}, which cannot be read")
        going = {_identity(copy) for copy, _ in facts if copy.is_live and nodes.covers(copy.path)}
        kept = set()
        for copy, fact in reversed(facts):  # a fact as it is now decides for its earlier versions
            is_theirs = folded_name(fact.subject) in self._people and copy.path.startswith(f"{PEERS}/_")
            if nodes.covers(copy.path):
                self.plan.left += [
                    f"{uri}, which the fact cites" for uri in fact.evidence if copy.is_live and not self._cites(uri)
                ]
            elif (
                is_theirs
                or _identity(copy) in going
                or (_identity(copy) not in kept and self._is_made_from_it(copy, fact))
            ):
                if copy.is_live:
                    self.plan.nodes[copy.path] = stamp_at(copy.location)
                    going.add(_identity(copy))
                else:
                    self.plan.versions.append(os.path.relpath(copy.location, self._home.own("history")))
            else:
                if any(map(self._cites, fact.evidence)):
                    kept.add(_identity(copy))
                    self.plan.left.append(fact.uri if copy.is_live else f"the history of {fact.uri}")
                continue
            self.plan.marks += [text_mark(fact.text, place) for place in ("", *fact.evidence)]
            self._lines += [(copy.path.split("/")[1], fact.text), (fact.subject, fact.text)]

    def _cites(self, uri: str) -> bool:
        """A session's folder may have been moved by hand since."""
        path = uri.removeprefix(ROOT).partition("#")[0]
        session = self.plan.sessions.get(key_in(path)) if is_within(path, SESSIONS) else None
        return self._names.covers(path) or bool(session and name_of(path) in session.parts)

    def _is_made_from_it(self, copy: Copy, fact: Fact) -> bool:
        """Not what someone stated. An active fact goes only if it is a quote, and has no other evidence."""
        cited = list(map(self._cites, fact.evidence))
        if fact.status == ACTIVE and copy.is_live:
            return (
                fact.source == "extracted"
                and any(cited)
                and all(cited)
                and any(normal(fact.text) in s for s in self._said)
            )
        return any(cited) and (fact.status == CANDIDATE or fact.source in ("extracted", "model"))

    def _take_card_lines(self) -> None:
        """A merge has copied lines to the other peer's card."""
        for peer, line in set(self._lines):
            for name in _chain(peer, self._merged_into):
                self.plan.cards.setdefault(f"{PEERS}/{name}/card.md", []).append(text_mark(line))


def _chain(peer: str, merged_into: dict[str, str]) -> Iterator[str]:
    seen = set()
    while peer and peer not in seen:
        seen.add(peer)
        yield peer
        peer = merged_into.get(peer, "")


def _identity(copy: Copy) -> str:
    """A fact with a random name is the same one in another folder."""
    return name if _RANDOM_NAME.fullmatch(name := name_of(copy.path)) else copy.path
