"""The one guard between a caller who is not the owner and a workspace: read-only, or confined to a subtree."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from ..editing import restore
from ..editing.history import unfolded
from ..errors import AccessError, InputError, NotFoundError, VikingError
from ..layers.sidecars import is_generated
from ..layout import SIDECAR_NAMES
from ..memory.results import Answer
from ..results import Change, Found, Links, Recalled, Version
from ..tree.files import TEMP_PREFIX
from ..tree.home import Home
from ..tree.paths import resolve
from ..tree.scan import Scanner
from ..uri import ROOT, ancestors_of, composed, is_within, name_of, to_path, to_uri
from ..workspace import Workspace

Searched = TypeVar("Searched", Found, Recalled, Answer)
_LITTER = (".DS_Store", "._", TEMP_PREFIX)


class Access:
    def __init__(self, workspace: Workspace, *, read_only: bool = False, under: str = ROOT):
        self.workspace, self.read_only = workspace, read_only
        top = resolve(self._home, under)
        if top.info is not None and not top.is_dir:
            raise InputError(f"{top.uri} is a file; access is confined to a directory")
        self.top = top.path

    @property
    def _home(self) -> Home:
        return self.workspace._engine.home

    def sees(self, uri: str) -> bool:
        return is_within(composed(to_path(uri)), composed(self.top))

    def place(self, uri: str | None) -> str:
        """For reading. The root stands for the top of what may be seen."""
        return self._inside(uri) if uri and to_path(uri) else to_uri(self.top)

    def _inside(self, uri: str) -> str:
        if not self.sees(uri):
            raise AccessError(f"{to_uri(to_path(uri))} is outside {to_uri(self.top)}, to which this access is confined")
        if hidden := self._hidden_part(to_path(uri)):
            raise AccessError(f"{to_uri(hidden)} is hidden, and only the owner's own commands reach it")
        return uri

    def _hidden_part(self, path: str) -> str:
        """Such as `.env`, or another program's settings. One that `.vikingignore` brings back is not hidden."""
        steps = (step for step in reversed((*ancestors_of(path), path)) if name_of(step).startswith("."))
        deepest = next((step for step in steps if name_of(step) not in SIDECAR_NAMES.values()), "")
        return "" if not deepest or Scanner(self._home).item(deepest) else deepest

    def _reaches(self, uri: str) -> bool:
        return self.sees(uri) and not self._hidden_part(to_path(uri))

    def target(self, uri: str, *, removes: bool = False) -> str:
        """For writing."""
        self.require_writing()
        self._inside(uri)
        if removes and self.top and composed(to_path(uri)) == composed(self.top):
            raise AccessError(f"{to_uri(self.top)} itself cannot be moved or removed; name something in it")
        if removes and (node := resolve(self._home, uri)).path:
            below = (path for path, _ in unfolded(node.path, node.location) if not name_of(path).startswith(_LITTER))
            if any(map(self._hidden_part, below)):
                raise AccessError(
                    f"{node.uri} holds hidden files, so only the owner's own commands can move or remove it"
                )
        return uri

    def require_writing(self) -> None:
        if self.read_only:
            raise AccessError("this access is read-only")

    def require(self, path: str = "", *, writes: bool = False) -> Workspace:
        """For a verb that works on all of a path."""
        if writes:
            self.require_writing()
        if not self.sees(path):
            raise AccessError(f"that needs all of {to_uri(path)}, and this access is confined to {to_uri(self.top)}")
        return self.workspace

    @contextmanager
    def discreetly(self) -> Iterator[None]:
        """An error may hold a path on this machine, and the suggestion for a missing note may name a place outside."""
        try:
            yield
        except VikingError as error:
            message = str(error).replace(self.workspace.root + "/", ROOT)
            cause, _, suggestion = message.rpartition("; ")
            if (
                isinstance(error, NotFoundError)
                and self.top
                and ROOT in suggestion
                and f"{to_uri(self.top)}/" not in suggestion
            ):
                message = f"{cause.partition(' was moved')[0].removesuffix(' does not exist')} does not exist"
            raise type(error)(message) from None

    def _own(self, warnings: list[str]) -> list[str]:
        return [text for text in warnings if not self.top or ROOT not in text or f"{to_uri(self.top)}/" in text]

    def searched(self, result: Searched) -> Searched:
        return replace(result, warnings=self._own(result.warnings))

    def changed(self, change: Change) -> Change:
        """Without the place of the kept version, which is a path on this machine."""
        return replace(change, kept=change.kept and change.kept.rpartition("@")[2], warnings=self._own(change.warnings))

    def links(self, uri: str) -> Links:
        """Which links are broken would tell what exists outside."""
        found = self.workspace.links(self.place(uri))
        found = replace(found, broken=[]) if self.top else found
        outgoing = [link for link in found.outgoing if self._reaches(link.target)]
        return replace(found, outgoing=outgoing, incoming=[link for link in found.incoming if self.sees(link.source)])

    def history(self, uri: str) -> list[Version]:
        """A note that was moved in has versions from outside."""
        versions = self.workspace.history(self.place(uri))
        return [replace(v, kept="") for v in versions if self._reaches(v.uri) and self._reaches(v.moved_from or v.uri)]

    def _version(self, uri: str, version: str) -> str:
        """The id of a version that may be seen, and that brings none from outside with it."""
        found = [v.id for place, v in enumerate(self.history(uri), 1) if version in (str(place), v.id)]
        outside = (v for v in self.workspace.history(self.place(uri)) if not self.sees(v.uri) and not v.moved_from)
        if not found or any(v.id >= found[0] for v in outside):
            raise NotFoundError(f"{self.place(uri)} has no version {version!r}")
        return found[0]

    def _admits(self, path: str) -> bool:
        return not self._hidden_part(path)

    def diff(self, uri: str, version: str) -> str:
        uri, chosen = self.place(uri), self._version(uri, version)
        return self.workspace._engine.run(lambda: restore.diff(self._home, uri, chosen, self._admits))

    def restore(self, uri: str, version: str) -> Change:
        uri, chosen = self.target(uri), self._version(uri, version)
        return self.changed(
            self.workspace._change(lambda _: restore.restore(self._home, uri, chosen, is_generated, self._admits))
        )
