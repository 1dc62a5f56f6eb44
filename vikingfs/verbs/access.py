"""The one guard between a caller who is not the owner and a workspace: read-only, or confined to a subtree."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ..browse.personal import acting_for
from ..editing import restore
from ..editing.history import unfolded
from ..errors import AccessError, InputError, NotFoundError, VikingError
from ..layers.sidecars import is_generated
from ..layout import SIDECAR_NAMES
from ..memory.results import Answer
from ..results import Change, Found, Hit, Links, Recalled, Version
from ..tree.files import TEMP_PREFIX
from ..tree.paths import Target, resolve, spelled_out, split_groups, split_heading
from ..tree.scan import Scanner
from ..uri import ROOT, ancestors_of, composed, is_within, name_of, to_path, to_uri
from ..workspace import Workspace
from .revision import Revision, revision_of
from .separation import separated
from .table import VERBS, Verb

_LITTER = (".DS_Store", "._", TEMP_PREFIX)


class Access:
    def __init__(self, workspace: Workspace, *, read_only: bool = False, under: str = ROOT, peer: str = ""):
        self._workspace, self.home, self.read_only = workspace, workspace._engine.home, read_only
        top = resolve(self.home, under)
        if top.info is not None and not top.is_dir:
            raise InputError(f"{top.uri} is a file; access is confined to a directory")
        self.top, self.peer = top.path, peer

    def method(self, verb: Verb) -> Callable[..., Any]:
        """Whose signature and docstring are the verb's. Only `revision` is no method of a workspace."""
        return self._revision if verb.name == "revision" else attrgetter(verb.name)(self._workspace)

    def parameters(self, verb: Verb) -> dict[str, inspect.Parameter]:
        """What a caller may give."""
        return {
            name: parameter.replace(default=verb.defaults.get(name, parameter.default))
            for name, parameter in inspect.signature(self.method(verb)).parameters.items()
            if name not in verb.omit
        }

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Runs a verb of the table within this access's limits. What the table does not declare is refused."""
        if (verb := VERBS.get(name)) is None:
            raise AccessError(f"{name!r} is no verb that a token or a tool may use")
        narrowed: dict[str, Callable[..., Any]] = {
            "links": self._links,
            "history": self._history,
            "diff": self._diff,
            "restore": self._restore,
        }
        method = narrowed.get(name, self.method(verb))
        with self.acting():
            given = self._permitted(verb, self._completed(verb, arguments))
            return self._redacted(separated(self._workspace, verb, method, given) if self.peer else method(**given))

    @contextmanager
    def acting(self) -> Iterator[None]:
        """For its peer, and with errors that are fit for it."""
        with self._discreetly(), acting_for(self.peer):
            yield

    def _completed(self, verb: Verb, arguments: Mapping[str, Any]) -> dict[str, Any]:
        parameters = self.parameters(verb)
        if refused := [key for key in arguments if key not in parameters]:
            raise AccessError(f"{verb.name} takes no `{refused[0]}` here: {verb.omit.get(refused[0], 'it has none')}")
        given: dict[str, Any] = {key: each.default for key, each in parameters.items()} | {**verb.defaults, **arguments}
        if missing := [key for key, value in given.items() if value is inspect.Parameter.empty]:
            raise InputError(f"{verb.name} needs `{missing[0]}`")
        return given | {key: min(given[key], most) for key, most in verb.at_most.items()}

    def _permitted(self, verb: Verb, given: dict[str, Any]) -> dict[str, Any]:
        if self.read_only and (verb.always_writes or given.get(verb.writes_with) is not None):
            raise AccessError("this access is read-only")
        needed = verb.needs(given) if callable(verb.needs) else verb.needs
        if needed is not None and not self.sees(needed):
            raise AccessError(f"that needs all of {to_uri(needed)}, and this access is confined to {to_uri(self.top)}")
        if verb.removes:
            self._check_removal(given[verb.removes])
        if verb.changes:
            self._inside(given[verb.changes])
        if not verb.reads:
            return given
        named = given[verb.reads]
        if verb.reads == "under" and not named:
            named = ROOT  # an empty list names no place to check, and must not come to mean everywhere
        return given | {verb.reads: self.place(named) if isinstance(named, str) else [*map(self.place, named)]}

    def node(self, uri: str) -> Target:
        """The file or directory that `uri` or `uri#heading` names."""
        with self._discreetly():
            place = self.place(uri)
            return self._workspace._engine.run(
                lambda: (split_groups(self.home, place) or split_heading(self.home, place))[0]
            )

    def masked(self, hits: list[Hit]) -> list[Hit]:
        """The passages without what is flagged in their notes."""
        from ..recalling.masking import Masker

        with self._discreetly():
            masker = Masker(self._workspace._engine)
            return [masker.hit(hit) if hit.layer == "full" else hit for hit in hits]

    def sees(self, uri: str) -> bool:
        return is_within(composed(to_path(uri)), composed(self.top))

    def place(self, uri: str | None) -> str:
        """For reading. The root stands for the top of what may be seen."""
        if uri and self.sees(whole := spelled_out(self.home, uri)):
            uri = whole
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
        return "" if not deepest or Scanner(self.home).item(deepest) else deepest

    def reaches(self, uri: str) -> bool:
        return self.sees(uri) and not self._hidden_part(to_path(uri))

    def _check_removal(self, uri: str) -> None:
        self._inside(uri)
        if self.top and composed(to_path(uri)) == composed(self.top):
            raise AccessError(f"{to_uri(self.top)} itself cannot be moved or removed; name something in it")
        if (node := resolve(self.home, uri)).path:
            below = (path for path, _ in unfolded(node.path, node.location) if not name_of(path).startswith(_LITTER))
            if any(map(self._hidden_part, below)):
                raise AccessError(
                    f"{node.uri} holds hidden files, so only the owner's own commands can move or remove it"
                )

    @contextmanager
    def _discreetly(self) -> Iterator[None]:
        """An error may hold a path on this machine, and the suggestion for a missing note may name a place outside."""
        try:
            yield
        except VikingError as error:
            message = error.cause.replace(self._workspace.root + "/", ROOT)
            cause, _, suggestion = message.rpartition("; ")
            if (
                isinstance(error, NotFoundError)
                and self.top
                and not error.hint
                and ROOT in suggestion
                and f"{to_uri(self.top)}/" not in suggestion
            ):
                message = f"{cause.partition(' was moved')[0].removesuffix(' does not exist')} does not exist"
            raise type(error)(message, hint=error.hint) from None

    def _own(self, warnings: list[str]) -> list[str]:
        return [text for text in warnings if not self.top or ROOT not in text or f"{to_uri(self.top)}/" in text]

    def _redacted(self, result: object) -> object:
        if isinstance(result, Change):  # the place of the kept version is a path on this machine
            result = replace(result, kept=result.kept and result.kept.rpartition("@")[2])
        if isinstance(result, Change | Found | Recalled | Answer):
            return replace(result, warnings=self._own(result.warnings))
        return result

    def _revision(self, uri: str = ROOT) -> Revision:
        """Cheap to poll: it changes when the index or this node does. It also says what the token may do."""
        return Revision(revision_of(self._workspace._engine, uri), to_uri(self.top), self.read_only)

    def _links(self, uri: str) -> Links:
        """Which links are broken would tell what exists outside."""
        found = self._workspace.links(uri)
        found = replace(found, broken=[]) if self.top else found
        outgoing = [link for link in found.outgoing if self.reaches(link.target)]
        return replace(found, outgoing=outgoing, incoming=[link for link in found.incoming if self.sees(link.source)])

    def _history(self, uri: str) -> list[Version]:
        """A note that was moved in has versions from outside."""
        versions = self._workspace.history(uri)
        return [replace(v, kept="") for v in versions if self.reaches(v.uri) and self.reaches(v.moved_from or v.uri)]

    def _version(self, uri: str, version: str | int) -> str:
        """The id of a version that may be seen, and that brings none from outside with it."""
        found = [v.id for place, v in enumerate(self._history(uri), 1) if str(version) in (str(place), v.id)]
        outside = (v for v in self._workspace.history(uri) if not self.sees(v.uri) and not v.moved_from)
        if not found or any(v.id >= found[0] for v in outside):
            raise NotFoundError(f"{uri} has no version {version!r}")
        return found[0]

    def _admits(self, path: str) -> bool:
        return not self._hidden_part(path)

    def _diff(self, uri: str, version: str | int) -> str:
        chosen = self._version(uri, version)
        return self._workspace._engine.run(lambda: restore.diff(self.home, uri, chosen, self._admits))

    def _restore(self, uri: str, version: str | int) -> Change:
        chosen = self._version(self.place(uri), version)
        return self._workspace._change(lambda _: restore.restore(self.home, uri, chosen, is_generated, self._admits))
