"""Where links lead. Wikilinks resolve as in Obsidian: by path, then by name, then by alias."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from ..errors import VikingError
from ..layout import NOTE_SUFFIXES
from ..notes.links import link_key, linked_path
from ..tree.home import Home
from ..tree.paths import resolve
from ..tree.scan import Scanner
from ..uri import depth_of, parent_of
from .reader import Reader
from .records import ALIAS, NAME, LinkRow, fold_value


def fields_sought(link: LinkRow) -> tuple[tuple[str, str], ...]:
    """The notes that a link may lead to hold one of these."""
    return (NAME, link.key), (ALIAS, fold_value(link.target))


class LinkResolver:
    def __init__(
        self, reader: Reader, expected: Iterable[LinkRow] = (), known: Mapping[tuple[str, str], list[str]] | None = None
    ):
        """The links that are `expected` are looked up together. What is `known` of `holders` is not."""
        self._reader, self._named = reader, dict(known or {})
        self._look_up([field for link in expected for field in fields_sought(link)])

    def _look_up(self, fields: list[tuple[str, str]]) -> None:
        if fields:
            self._named |= {field: [] for field in fields} | self._reader.holders(fields)

    def note(self, source: str, link: LinkRow) -> str | None:
        """The path of the indexed note that a link in `source` leads to."""
        named = self._paths_with(NAME, link.key)
        literal = linked_path(source, link.target)
        if not link.is_wiki and literal in named:
            return literal
        wanted = _comparable(link.target.lstrip("/"))
        ranked = [
            (_comparable(path) != _comparable(literal), _comparable(path) != wanted, *_nearness(source, path))
            for path in named
            if _comparable(path) == _comparable(literal) or f"/{_comparable(path)}".endswith(f"/{wanted}")
        ]
        if not link.is_wiki:  # Obsidian also writes markdown links from the root, or by a unique name
            ranked = [rank for rank in ranked if not rank[0] or not rank[1] or len(named) == 1]
        if ranked:
            return min(ranked)[-1]
        aliased = self._paths_with(ALIAS, fold_value(link.target)) if link.is_wiki else []
        return min(aliased, key=lambda path: _nearness(source, path), default=None)

    def _paths_with(self, key: str, value: str) -> list[str]:
        if (key, value) not in self._named:
            self._look_up([(key, value)])
        return self._named[key, value]


def _comparable(path: str) -> str:
    folded = fold_value(path)
    return folded.rpartition(".")[0] if folded.endswith(NOTE_SUFFIXES) else folded


def _nearness(source: str, path: str) -> tuple[bool, int, bool, str]:
    return not path.startswith(parent_of(source) + "/"), depth_of(path), not path.endswith(".md"), path


class OtherFiles:
    """Directories, attachments and files that could not be read, which the catalog does not list by name."""

    def __init__(self, home: Home):
        self._home = home

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for item in Scanner(self._home, with_excluded=True).walk(""):
            if item.kind != "directory":
                named.setdefault(link_key(item.path), []).append(item.path)
        return named

    def find(self, source: str, link: LinkRow) -> str | None:
        for path in linked_path(source, link.target), linked_path("", link.target):
            with suppress(VikingError, OSError):
                if (target := resolve(self._home, path)).info and not (link.is_wiki and target.is_dir):
                    return target.path
        if link.key.rpartition(".")[0] and (link.is_wiki or "/" not in link.target):
            named = [
                path
                for path in self._by_name.get(link.key, ())
                if fold_value(f"/{path}").endswith(fold_value(f"/{link.target}"))
            ]
            return min(named, key=lambda path: _nearness(source, path), default=None)
        return None
