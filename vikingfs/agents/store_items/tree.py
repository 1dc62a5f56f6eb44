"""A store's items as the notes below one folder, through public verbs only, so that a server's workspace will do."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from ...errors import AccessError, ExistsError, InputError, NotFoundError, UnreadableError
from ...layout import NOTE_SUFFIXES
from ...results import Entry
from ...uri import composed, join, to_path, to_uri
from ...workspace import Workspace
from .files import ItemFile, parse, render
from .names import is_cut, name_for, pattern_for, text_for

_ATTEMPTS = 10
_IGNORED = "is ignored by the workspace, or has a name that differs only in case from one made by hand"

Namespace = tuple[str, ...]


class Located(NamedTuple):
    namespace: Namespace
    key: str
    entry: Entry


class ItemTree:
    def __init__(self, workspace: Workspace, under: str):
        self._workspace, self._top = workspace, to_path(under)

    def below(self, prefix: Namespace) -> list[Located]:
        items: dict[tuple[Namespace, str], Located] = {}
        for each in self._matching([*map(pattern_for, prefix), "**", "*.*"], prefix):
            if each.namespace[: len(prefix)] == prefix:
                items.setdefault((each.namespace, each.key), each)
        return list(items.values())

    def files_of(self, namespace: Namespace, key: str) -> list[Located]:
        """At most one, unless a person has added another. Not by `stat`, which on a miss looks long for a typo."""
        name = pattern_for(key)
        pattern = [*map(pattern_for, namespace), name + (".*" if name.endswith("*") else ".md")]
        return [each for each in self._matching(pattern, (*namespace, key)) if each[:2] == (namespace, key)]

    def read(self, uri: str) -> ItemFile | None:
        """With both times. None if it is gone or is no text."""
        try:
            item = parse(self._workspace.read(uri))
            if item.created_at and item.updated_at:
                return item
            modified = datetime.fromisoformat(self._workspace.stat(uri).modified).astimezone(UTC)
        except NotFoundError:
            return None
        except (UnreadableError, AccessError) as error:
            logging.getLogger("vikingfs").warning("the store passes over %s: %s", uri, error)
            return None
        return replace(item, created_at=item.created_at or modified, updated_at=item.updated_at or modified)

    def write(self, namespace: Namespace, key: str, item: ItemFile, indexed: list[str]) -> None:
        uri = self._uri(namespace, key)
        item = replace(item, full_id=[text for text in (*namespace, key) if is_cut(name_for(text))])
        for _ in range(_ATTEMPTS):
            found = self.files_of(namespace, key)
            old, now = self.read(found[0].entry.uri) if found else None, datetime.now(UTC)
            text = render(replace(item, created_at=old.created_at if old else now, updated_at=now), indexed)
            if found:
                self._workspace.write(found[0].entry.uri, text, overwrite=True)
                return
            try:
                change = self._workspace.write(uri, text)
            except ExistsError:
                continue  # another writer was first, and its `created_at` holds
            if (change.uri == uri and not change.warnings) or self.files_of(namespace, key):
                return
            with suppress(NotFoundError):  # unless it was deleted just now, it could never be found
                self._workspace.rm(change.uri)
                break
            return
        raise InputError(f"{uri} {_IGNORED}; add `!{join(self._top, '**')}` to .vikingignore, or rename the other")

    def remove(self, namespace: Namespace, key: str) -> None:
        for each in self.files_of(namespace, key):
            with suppress(NotFoundError):
                self._workspace.rm(each.entry.uri)

    def _uri(self, namespace: Namespace, key: str) -> str:
        return to_uri(join(self._top, "/".join(map(name_for, (*namespace, key))) + ".md"))

    def _matching(self, pattern: list[str], known: tuple[str, ...]) -> list[Located]:
        """The store's own files before those that a person named. `known` saves reading those whose names were cut."""
        try:
            entries = self._workspace.glob("/".join(pattern), under=to_uri(self._top))
        except NotFoundError:
            return []
        notes = [
            (entry, composed(entry.uri).removesuffix(".md").split("/")[-entry.depth :])
            for entry in entries
            if not entry.is_dir and entry.depth > 1 and entry.name.lower().endswith(NOTE_SUFFIXES)
        ]
        texts = {name_for(text): text for text in known}
        for entry, names in notes:
            if any(is_cut(name) and name not in texts for name in names) and (item := self.read(entry.uri)):
                texts |= {name_for(text): text for text in item.full_id}
        located = []
        for entry, names in notes:
            *labels, key = (texts[name] if name in texts else text_for(name) for name in names)
            if all(label and "." not in label and "\0" not in label for label in labels):
                located.append(Located(tuple(labels), key, entry))
        if len({each[:2] for each in located}) < len(located):
            located.sort(key=lambda each: composed(each.entry.uri) != composed(self._uri(each.namespace, each.key)))
        return located
