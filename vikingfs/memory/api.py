"""The groups of verbs that a Workspace offers as `memory`, `session`, `peer`, `fact`, `skill` and `review`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, TypeVar

from ..browse.filters import day_bound, parse_filters
from ..checks import label, one_of, whole_number
from ..editing.batch import Batch
from ..errors import InputError, NotFoundError
from ..notes.dates import date_in
from ..notes.fact import ACTIVE, CANDIDATE, STATUSES
from ..sync.engine import Engine
from ..sync.writer import editing
from .conversations import sessions
from .conversations.messages import checked, checked_all
from .conversations.transcripts import About
from .people.facts import Facts
from .people.peers import Peers
from .people.validity import HELD, held_on, holds_in, with_status
from .prompt import curated, skills
from .results import (
    Committed,
    Fact,
    MemoryEntry,
    Peer,
    Plan,
    Recorded,
    Remembered,
    Session,
    SessionHit,
    Skill,
    Transcript,
)

T = TypeVar("T")
List = list  # within these classes, `list` is a verb


def _day(given: str | date | None) -> str:
    day = "" if given is None else date_in(str(given))
    if given is not None and not day:
        raise InputError(f"date cannot be {given!r}; write it as YYYY-MM-DD")
    return day


class _Verbs:
    def __init__(self, engine: Engine):
        self._engine = engine

    def _read(self, action: Callable[[Batch], T]) -> T:
        return self._engine.run(lambda: action(Batch(self._engine.home)))


class MemoryVerbs(_Verbs):
    """`target` is "memory" for agent/MEMORY.md, or "user" for user/USER.md."""

    def add(self, text: str, target: str = "memory") -> Remembered:
        """A duplicate changes nothing."""
        return curated.change_entry(self._engine, target, None, curated.entry_text(text, "the entry"))

    def replace(self, old: str, new: str, target: str = "memory") -> Remembered:
        """Replaces the whole of the one entry that holds `old`."""
        return curated.change_entry(
            self._engine, target, curated.entry_text(old, "old"), curated.entry_text(new, "new")
        )

    def remove(self, old: str, target: str = "memory") -> Remembered:
        """Removes the one entry that holds `old`."""
        return curated.change_entry(self._engine, target, curated.entry_text(old, "old"), None)

    def list(self, target: str = "memory") -> List[MemoryEntry]:
        """The curated entries."""
        return self._read(lambda batch: curated.list_entries(batch.home, target))


class SessionVerbs(_Verbs):
    """`relation` says how a session came of its `parent`. `peer` is who speaks in user messages that have no name."""

    def add(
        self,
        id: str,
        messages: Iterable[Mapping[str, Any]],
        *,
        title: str = "",
        parent: str = "",
        relation: str = "",
        peer: str = "",
        project: str = "",
    ) -> Recorded:
        """Records those of the messages that the session does not have yet."""
        return sessions.record(
            self._engine, id, checked_all(messages), About(title, parent, relation, peer, project), is_resend=True
        )

    def append(
        self,
        id: str,
        message: Mapping[str, Any],
        *,
        title: str = "",
        parent: str = "",
        relation: str = "",
        peer: str = "",
        project: str = "",
    ) -> Recorded:
        """Records one message without looking at the earlier ones, so the cost does not grow with the session."""
        about = About(title, parent, relation, peer, project)
        return sessions.record(self._engine, id, [checked(message, "the message")], about, is_resend=False)

    def commit(self, id: str, messages: Iterable[Mapping[str, Any]] = (), *, wait: bool = True) -> Committed:
        """Adds the messages, then a summary, facts and rules. Without `wait`, the slow steps are left to `sync`."""
        from .committing import commit

        return commit(self._engine, id, checked_all(messages), wait)

    def show(self, id: str) -> Transcript:
        """The messages, exactly as they were given."""
        return self._read(lambda batch: sessions.show(batch.home, id))

    def list(
        self, *, project: str = "", since: str | date | None = None, until: str | date | None = None
    ) -> List[Session]:
        """The latest first. `since` and `until` keep those with a message on one of those days."""
        wanted = sessions.selection(project, since, until)
        return self._engine.run(lambda: sessions.list_sessions(self._engine, wanted))

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        around: int = 1,
        exclude: str = "",
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> List[SessionHit]:
        """The best sessions, with `around` turns on each side of a match. `exclude` is a session's id."""
        from .conversations.search import search_sessions

        options = (
            whole_number(limit, "limit"),
            whole_number(around, "around", 0),
            exclude,
            parse_filters((), None, since, until),
        )
        return self._engine.run(lambda: search_sessions(self._engine, query, *options))


class PeerVerbs(_Verbs):
    """A peer may be named by its id, its name or any alias."""

    def _change(self, action: Callable[[Peers], str]) -> Peer:
        with editing(self._engine) as batch:
            peers = Peers(batch, self._engine)
            peer = peers.describe(action(peers))
        return replace(peer, warnings=batch.warnings)

    def add(self, id: str, *, name: str = "", kind: str = "", aliases: Sequence[str] = ()) -> Peer:
        """Or updates one that exists. `kind` is "human", "agent" or "group"."""

        def add(peers: Peers) -> str:
            peer = peers.add(id, name, kind)
            for alias in [aliases] if isinstance(aliases, str) else aliases:
                peers.alias(peer, alias)
            return peer

        return self._change(add)

    def alias(self, peer: str, alias: str, *, move: bool = False, remove: bool = False) -> Peer:
        """`move` takes the alias from another peer."""

        def change(peers: Peers) -> str:
            owner = peers.existing(peer)
            if not remove:
                peers.alias(owner, alias, move=move)
            elif peers.resolve(label(alias, "the alias")) != owner or not peers.unalias(alias):
                raise NotFoundError(f"{owner} has no alias {alias!r}")
            return owner

        return self._change(change)

    def merge(self, peer: str, into: str) -> Peer:
        """Its facts and aliases then count as the other's. No transcript is changed."""

        def merge(peers: Peers) -> str:
            peers.merge(peers.existing(peer), kept := peers.existing(into))
            return kept

        return self._change(merge)

    def card(self, peer: str, lines: Sequence[str]) -> Peer:
        """Replaces the whole card. The old one is in history. To reword the line of a fact corrects that fact."""

        with editing(self._engine) as batch:
            facts = Facts(batch, self._engine)
            facts.set_card(owner := facts.peers.existing(peer), lines)
            changed = facts.peers.describe(owner)
        return replace(changed, warnings=batch.warnings)

    def show(self, peer: str) -> Peer:
        """With its aliases and card."""
        return self._read(lambda batch: (peers := Peers(batch, self._engine)).describe(peers.existing(peer)))

    def list(self) -> List[Peer]:
        """Each with its aliases and card."""
        return self._read(lambda batch: [*map((peers := Peers(batch, self._engine)).describe, peers.ids())])


class FactVerbs(_Verbs):
    def _change(self, action: Callable[[Facts], Fact]) -> Fact:
        with editing(self._engine) as batch:
            fact = action(Facts(batch, self._engine))
        return replace(fact, warnings=batch.warnings)

    def add(
        self,
        subject: str,
        text: str,
        *,
        observer: str = "",
        evidence: Sequence[str] = (),
        date: str | date | None = None,
        supersedes: str = "",
        rule: bool = False,
        project: str = "",
    ) -> Fact:
        """It is active at once. `evidence` lists URIs, and `supersedes` is the id of the fact that this one replaces.

        A `rule` is given at the start of every conversation, or of those in one `project`.
        """
        day = _day(date)

        def add(facts: Facts) -> Fact:
            fact = facts.state(subject, text, observer, facts.checked_evidence(evidence), day, rule, project)
            if supersedes:
                facts.supersede(facts.get(supersedes), fact)
            return fact

        return self._change(add)

    def correct(self, id: str, text: str, *, date: str | date | None = None, project: str | None = None) -> Fact:
        """Ends a fact, and starts one with this text on `date` (today). `project` moves it; "" is everywhere."""
        day = _day(date)
        return self._change(lambda facts: facts.correct(facts.get(id), text, day, project))

    def promote(self, id: str) -> Fact:
        """Makes a fact active."""
        return self._change(lambda facts: facts.promote(facts.get(id)))

    def retract(self, id: str) -> Fact:
        """Marks a fact as wrong."""
        return self._change(lambda facts: facts.retract(facts.get(id)))

    def supersede(self, id: str, by: str) -> Fact:
        """Marks a fact as replaced by another."""
        return self._change(lambda facts: facts.supersede(facts.get(id), facts.get(by)))

    def show(self, id: str) -> Fact:
        """One fact, with its evidence."""
        return self._read(lambda batch: Facts(batch, self._engine).get(id))

    def list(
        self,
        subject: str = "",
        *,
        status: str = ACTIVE,
        as_of: str | date | None = None,
        rules: bool = False,
        project: str = "",
    ) -> List[Fact]:
        """The oldest first. `status` may also be "all", or "held" for all that agents are told, learned facts too.

        `as_of` gives what held on that day instead. `rules` keeps only rules, and `project` only what holds there.
        """
        one_of(status, (ACTIVE, CANDIDATE, *STATUSES[2:], HELD, "all"), "status")
        if (day := day_bound(as_of, "as_of")) and status not in (ACTIVE, HELD):
            raise InputError("give either as_of or a status, not both")

        def listed(batch: Batch) -> List[Fact]:
            facts = Facts(batch, self._engine)
            found = facts.all(facts.peers.subject(subject) if subject else "")
            if subject and not found:
                facts.peers.existing(subject)
            found = held_on(with_status(found, "all"), day) if day else with_status(found, status)
            return [f for f in found if (f.is_rule or not rules) and (not project or holds_in(f, project))]

        return self._read(listed)


class SkillVerbs(_Verbs):
    def add(self, name: str, text: str, *, description: str = "", overwrite: bool = False) -> Skill:
        """The description, here or in the text's frontmatter, says when to use the skill."""
        return skills.add_skill(self._engine, name, description, text, overwrite)

    def copy(
        self, folder: str | os.PathLike[str], *, name: str = "", description: str = "", overwrite: bool = False
    ) -> Skill:
        """Adds a folder that holds a SKILL.md, with its other files."""
        return skills.copy_skill(self._engine, folder, name, description, overwrite)

    def show(self, name: str) -> Skill:
        """Its text, and the URIs of its other files."""
        return self._read(lambda batch: skills.show_skill(batch.home, name))

    def list(self) -> List[Skill]:
        """Each with its description."""
        return self._read(skills.list_skills)


class ReviewVerbs(_Verbs):
    def build(self, peer: str = "", *, limit: int = 50) -> dict[str, Any]:
        """A packet for an agent. Its `answer_format` shows what `apply` takes."""
        from .people.review import build_packet

        return self._read(lambda batch: build_packet(batch.home, peer, whole_number(limit, "limit")))

    def apply(self, answer: Mapping[str, Any], *, dry_run: bool = False) -> Plan:
        """All of it, or nothing."""
        from .people.review import apply_answer

        return apply_answer(self._engine, answer, dry_run)
