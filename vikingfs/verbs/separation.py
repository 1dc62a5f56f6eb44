"""Keeps one person's memory out of another's lookups. A search leaves it out by itself, before it ranks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..browse.people import Roster
from ..browse.personal import Others, teammate
from ..editing.batch import Batch
from ..errors import AccessError
from ..layout import OWNER
from ..results import Entry, Found, Ranked
from ..uri import to_path
from ..workspace import Workspace
from .table import Verb

_LOOKUPS = (
    "ls",
    "tree",
    "glob",
    "stat",
    "abstract",
    "overview",
    "grep",
    "find",
    "history",
    "session.list",
    "peer.list",
)
_NAMED, _LISTED = 10, 40


def separated(workspace: Workspace, verb: Verb, method: Callable[..., Any], given: dict[str, Any]) -> Any:
    """The method's result, for the person who is being acted for."""
    engine = workspace._engine
    if teammate() and verb.person:
        given = given | {verb.person: _meant(Roster(Batch(engine.home)), verb, given[verb.person])}
    if verb.name not in _LOOKUPS:
        return method(**given)
    named = given.get(verb.reads, ())
    paths = [to_path(uri) for uri in ([named] if isinstance(named, str) else named)]
    result = method(**given)  # first, since it may bring the index up to date
    if not (others := engine.run(lambda: Others(engine, paths))).paths:
        return result
    if verb.name == "grep":  # theirs must not use up the limit
        is_cut = len(result) == given["limit"]
        return _without(others, method(**given | {"limit": None}) if is_cut else result)[: given["limit"]]
    if verb.name == "peer.list":
        return [replace(peer, card=[]) if others.hold(to_path(peer.uri)) else peer for peer in result]
    if isinstance(result, list):
        return _without(others, result)
    if isinstance(result, Found):
        hits = [hit for hit in result.hits if not others.show_in(to_path(hit.uri))]
        return replace(result, hits=hits, trace=_without(others, result.trace))
    if isinstance(result, Entry):
        return _shown(others, result)
    if given.get("about", "").strip() or not others.show_in(paths[0]):
        return result
    children = _without(others, workspace.ls(given["uri"]))
    if verb.name == "abstract":
        return ", ".join(entry.name for entry in children[:_NAMED])
    return "\n".join(f"- `{entry.name}{'/' * entry.is_dir}` {entry.abstract}".strip() for entry in children[:_LISTED])


def _meant(roster: Roster, verb: Verb, name: str) -> str:
    if name == OWNER or (not name and verb.defaults_to_own):
        return teammate()
    if verb.only_own and name and (roster.resolve(name) or name) != (roster.resolve(teammate()) or teammate()):
        raise AccessError(f"this token is {teammate()}'s, so {verb.name} cannot be for {name!r}")
    return name


def _without(others: Others, items: Sequence[Any]) -> list[Any]:
    """Even the name of a fact's file tells what it says."""
    return [_shown(others, item) for item in items if not others.hold(to_path(item.uri))]


def _shown(others: Others, item: Any) -> Any:
    """A directory above theirs has no abstract. A ranked one quotes a search instead."""
    is_telling = isinstance(item, Entry) and not isinstance(item, Ranked) and others.show_in(to_path(item.uri))
    return replace(item, abstract="") if is_telling else item
