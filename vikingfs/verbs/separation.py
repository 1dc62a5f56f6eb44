"""Keeps one person's memory out of another's lookups. A search leaves it out by itself, before it ranks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..browse.people import Roster
from ..browse.personal import Others, person, teammate
from ..editing.batch import Batch
from ..errors import AccessError
from ..layout import OWNER
from ..memory.results import Peer, Session
from ..results import Entry, Found, Match, Ranked
from ..uri import to_path
from ..workspace import Workspace
from .table import Verb

_LISTED = 100


def separated(workspace: Workspace, verb: Verb, method: Callable[..., Any], given: dict[str, Any]) -> Any:
    """The method's result, for the person who is being acted for."""
    engine = workspace._engine
    roster = Roster(Batch(engine.home))

    def is_own(name: str) -> bool:
        return (roster.resolve(name) or name) == (roster.resolve(person()) or person())

    if teammate() and verb.person:
        name = given[verb.person]
        if name == OWNER or (not name and verb.defaults_to_own) or (verb.only_own and is_own(name)):
            given = given | {verb.person: teammate()}
        elif verb.only_own and name:
            raise AccessError(f"this token is {teammate()}'s, so {verb.name} cannot be for {name!r}")
    if verb.always_writes:
        return method(**given)
    named = given.get(verb.reads, ())
    paths = [to_path(uri) for uri in ([named] if isinstance(named, str) else named)]

    def others() -> Others:
        return engine.run(lambda: Others(engine, paths))

    if verb.name == "grep" and (theirs := others()).paths:
        matches: list[Match] = method(**given | {"limit": None})
        return [match for match in matches if not theirs.hold(to_path(match.uri))][: given["limit"]]
    result = method(**given)
    if verb.name in ("abstract", "overview") and not given.get("about") and (theirs := others()).show_in(paths[0]):
        children = [_shown(entry, theirs) for entry in workspace.ls(given["uri"])[:_LISTED]]
        if verb.name == "abstract":
            return ", ".join(entry.name for entry in children[:10])
        return "\n".join(f"- `{entry.name}{'/' * entry.is_dir}` {entry.abstract}".strip() for entry in children)
    if isinstance(result, Found) and given["layer"] != "full":
        theirs = others()
        return replace(result, hits=[hit for hit in result.hits if not theirs.show_in(to_path(hit.uri))])
    if isinstance(result, Entry):
        return _shown(result, others())
    if not (isinstance(result, list) and result and isinstance(result[0], Entry | Peer | Session)):
        return result
    theirs = others()
    if isinstance(result[0], Session):
        return [session for session in result if not theirs.hold(to_path(session.uri))]
    return [_shown(each, theirs) for each in result]


def _shown(node: Any, others: Others) -> Any:
    """By its name only, if it would tell of others. A ranked entry quotes a search."""
    if isinstance(node, Ranked) or not others.show_in(to_path(node.uri)):
        return node
    return replace(node, card=[]) if isinstance(node, Peer) else replace(node, abstract="", title="")
