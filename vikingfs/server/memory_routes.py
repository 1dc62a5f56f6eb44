"""The memory layer. A confined token gets a verb only if all that the verb works on lies in its directory."""

from typing import Any, Literal

from ..agents.access import Access
from ..layout import CURATED_FILES, PEERS, SESSIONS, SKILLS
from ..memory.results import (
    Answer,
    Committed,
    Fact,
    MemoryEntry,
    Peer,
    Plan,
    Recap,
    Recorded,
    Remembered,
    Session,
    SessionHit,
    Skill,
    Snapshot,
    Transcript,
)
from ..uri import ROOT
from .routing import get, post

CuratedFile = Literal["memory", "user"]
Relation = Literal["", "compaction", "branch", "delegation"]


@get("memory/list")
def memory_list(access: Access, target: CuratedFile = "memory") -> list[MemoryEntry]:
    """The curated entries."""
    return access.require(CURATED_FILES[target]).memory.list(target)


@post("memory/add")
def memory_add(access: Access, text: str, target: CuratedFile = "memory") -> Remembered:
    """A duplicate changes nothing."""
    return access.require(CURATED_FILES[target]).memory.add(text, target)


@post("memory/replace")
def memory_replace(access: Access, old: str, new: str, target: CuratedFile = "memory") -> Remembered:
    """Replace the whole of the one entry that holds `old`."""
    return access.require(CURATED_FILES[target]).memory.replace(old, new, target)


@post("memory/remove")
def memory_remove(access: Access, old: str, target: CuratedFile = "memory") -> Remembered:
    """Remove the one entry that holds `old`."""
    return access.require(CURATED_FILES[target]).memory.remove(old, target)


@get("snapshot")
def snapshot(
    access: Access,
    session: str | None = None,
    budget: int | None = None,
    leave_out: tuple[str, ...] = (),
    peer: str = "",
) -> Snapshot:
    """The block for a system prompt. A `session` freezes it, which a read-only token may not do."""
    return access.require(writes=session is not None).snapshot(session, budget=budget, leave_out=leave_out, peer=peer)


@get("ask")
def ask(access: Access, question: str, peer: str = "", under: str = ROOT, budget: int | None = None) -> Answer:
    """An answer with citations."""
    workspace = access.require(PEERS) if peer else access.workspace
    return access.searched(workspace.ask(question, peer=peer, under=access.place(under), budget=budget))


@get("session/list")
def session_list(access: Access) -> list[Session]:
    """The latest first."""
    return access.require(SESSIONS).session.list()


@get("session/show")
def session_show(access: Access, id: str) -> Transcript:
    """The messages, exactly as they were given."""
    return access.require(SESSIONS).session.show(id)


@get("session/search")
def session_search(
    access: Access,
    query: str,
    limit: int = 5,
    around: int = 1,
    exclude: str = "",
    since: str | None = None,
    until: str | None = None,
) -> list[SessionHit]:
    """The best sessions, with the turns around each match."""
    return access.require(SESSIONS).session.search(
        query, limit, around=around, exclude=exclude, since=since, until=until
    )


@post("session/add")
def session_add(
    access: Access,
    id: str,
    messages: list[dict[str, Any]],
    title: str = "",
    parent: str = "",
    relation: Relation = "",
    peer: str = "",
) -> Recorded:
    """Record those of the messages that are new."""
    return access.require(SESSIONS).session.add(id, messages, title=title, parent=parent, relation=relation, peer=peer)


@post("session/append")
def session_append(access: Access, id: str, message: dict[str, Any]) -> Recorded:
    """Record one message."""
    return access.require(SESSIONS).session.append(id, message)


@post("session/commit")
def session_commit(access: Access, id: str, messages: tuple[dict[str, Any], ...] = (), wait: bool = True) -> Committed:
    """Store the turns, then a summary and candidate facts."""
    return access.require().session.commit(id, messages, wait=wait)


@get("recap")
def recap(
    access: Access, budget: int | None = None, context_window: int | None = None, messages: str | None = None
) -> Recap:
    """All sessions within a budget. `messages`, such as `1-100`, opens a rung."""
    return access.require(SESSIONS).recap(budget, context_window=context_window, messages=messages)


@get("peer/list")
def peer_list(access: Access) -> list[Peer]:
    """Each with its aliases and card."""
    return access.require(PEERS).peer.list()


@get("peer/show")
def peer_show(access: Access, peer: str) -> Peer:
    """By id, name or alias."""
    return access.require(PEERS).peer.show(peer)


@post("peer/add")
def peer_add(
    access: Access,
    id: str,
    name: str = "",
    kind: Literal["", "human", "agent", "group"] = "",
    aliases: tuple[str, ...] = (),
) -> Peer:
    """Add a peer, or update one."""
    return access.require(PEERS).peer.add(id, name=name, kind=kind, aliases=aliases)


@post("peer/alias")
def peer_alias(access: Access, peer: str, alias: str, move: bool = False, remove: bool = False) -> Peer:
    """Give a peer an alias, or take one away."""
    return access.require(PEERS).peer.alias(peer, alias, move=move, remove=remove)


@post("peer/merge")
def peer_merge(access: Access, peer: str, into: str) -> Peer:
    """Make two peers one."""
    return access.require(PEERS).peer.merge(peer, into)


@post("peer/card")
def peer_card(access: Access, peer: str, lines: list[str]) -> Peer:
    """Replace the whole card."""
    return access.require(PEERS).peer.card(peer, lines)


@get("fact/list")
def fact_list(
    access: Access,
    subject: str = "",
    status: Literal["active", "candidate", "superseded", "retracted", "all"] = "active",
) -> list[Fact]:
    """The oldest first."""
    return access.require(PEERS).fact.list(subject, status=status)


@get("fact/show")
def fact_show(access: Access, id: str) -> Fact:
    """One fact, with its evidence."""
    return access.require(PEERS).fact.show(id)


@post("fact/add")
def fact_add(
    access: Access,
    subject: str,
    text: str,
    observer: str = "",
    evidence: tuple[str, ...] = (),
    date: str | None = None,
    supersedes: str = "",
) -> Fact:
    """It is active at once."""
    cited = [access.place(uri) for uri in evidence]
    return access.require(PEERS).fact.add(
        subject, text, observer=observer, evidence=cited, date=date, supersedes=supersedes
    )


@post("fact/promote")
def fact_promote(access: Access, id: str) -> Fact:
    """Make a fact active."""
    return access.require(PEERS).fact.promote(id)


@post("fact/retract")
def fact_retract(access: Access, id: str) -> Fact:
    """Mark a fact as wrong."""
    return access.require(PEERS).fact.retract(id)


@post("fact/supersede")
def fact_supersede(access: Access, id: str, by: str) -> Fact:
    """Mark a fact as replaced by another."""
    return access.require(PEERS).fact.supersede(id, by)


@post("consolidate")
def consolidate(access: Access, peer: str = "", apply: bool = False, limit: int = 100) -> Plan:
    """Plan to tidy facts and cards. Only `apply` does it."""
    return access.require().consolidate(peer, apply=apply, limit=limit)


@post("review/build")
def review_build(access: Access, peer: str = "", limit: int = 50) -> dict[str, Any]:
    """A packet of what needs judgment."""
    return access.require().review.build(peer, limit=limit)


@post("review/apply")
def review_apply(access: Access, answer: dict[str, Any], dry_run: bool = False) -> Plan:
    """Apply all of an answer, or nothing."""
    return access.require().review.apply(answer, dry_run=dry_run)


@get("skill/list")
def skill_list(access: Access) -> list[Skill]:
    """Each with its description."""
    return access.require(SKILLS).skill.list()


@get("skill/show")
def skill_show(access: Access, name: str) -> Skill:
    """Its text, and the URIs of its other files."""
    return access.require(SKILLS).skill.show(name)


@post("skill/add")
def skill_add(access: Access, name: str, text: str, description: str = "", overwrite: bool = False) -> Skill:
    """Write a skill."""
    return access.require(SKILLS).skill.add(name, text, description=description, overwrite=overwrite)
