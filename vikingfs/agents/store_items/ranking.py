"""Ranks a store's items by the workspace's `find`."""

import math
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ... import limits
from ...errors import NotFoundError
from ...results import Entry, Hit
from ...uri import parent_of, to_path
from ...workspace import Workspace

_HITS = 100  # the same for every page, since a search's effort, and so its order, depends on it
_MOST_HITS = 1000


class Ranking:
    def __init__(self, workspace: Workspace):
        self._workspace = workspace
        self._checked: dict[str, Entry] = {}

    def best_first(self, query: str, entries: list[Entry]) -> Iterator[tuple[str, float]]:
        """URIs and scores. `find` cuts its list and folds copies, so it is asked again about the rest."""
        self._index_edits(entries)
        rest, ceiling = {entry.uri for entry in entries}, math.inf
        while rest and (hits := [hit for hit in self._hits(query, sorted(rest)) if {hit.uri, *hit.copies} & rest]):
            for hit in hits:
                ceiling = min(ceiling, hit.score)  # a later round weighs words by a smaller scope
                for uri in hit.uri, *hit.copies:
                    if uri in rest:
                        rest.remove(uri)
                        yield uri, ceiling

    def matches_from(self, query: str, uri: str, line: int) -> bool:
        """Whether a passage from that line on matches by itself."""
        with suppress(NotFoundError):
            return any(hit.end_line >= line for hit in self._find(query, [uri], _HITS, "flat"))
        return False

    def _hits(self, query: str, uris: list[str]) -> list[Hit]:
        """Naming each file keeps other notes from crowding it out, and has it indexed and embedded if it is not."""
        try:
            return self._find(query, uris, _HITS)
        except NotFoundError:  # one was deleted just now
            return self._find(query, [posixpath.commonpath([parent_of(to_path(uri)) for uri in uris])], _MOST_HITS)

    def _index_edits(self, entries: Iterable[Entry]) -> None:
        """With no watcher, `find` reads an edited note again only if it is a hit, as it is for its own name."""
        for entry in entries:
            if self._checked.get(entry.uri) != entry:
                with suppress(NotFoundError):
                    if not self._workspace.stat(entry.uri).indexed:
                        self._find(to_path(entry.uri), [entry.uri], 1)
                self._checked[entry.uri] = entry

    def _find(self, query: str, under: list[str], limit: int, mode: str = "tree") -> list[Hit]:
        # Graphs pass a whole message as the query, and a long one must not fail the node.
        return self._workspace.find(query[: limits.QUERY_CHARS], under, limit, mode).hits
