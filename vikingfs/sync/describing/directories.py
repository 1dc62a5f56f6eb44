"""Describes stale directories again, from the bottom up, and keeps their sidecars in step."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from ...editing import history
from ...errors import reason_of
from ...hashing import text_hash
from ...index.backend import Index
from ...index.records import Node, Record
from ...index.writer import Writer
from ...layers.directories.abstract import Siblings
from ...layers.directories.profile import Child
from ...layers.sidecars import (
    Sidecar,
    SidecarSwitch,
    read_sidecars,
    render,
    replace_sidecar,
    sidecar_path,
    sidecars_hash,
    sidecars_stamp,
)
from ...layers.words import EMPTY
from ...layout import SIDECAR_NAMES
from ...results import SyncReport
from ...tree.files import UNTRUSTED, stamp_at
from ...tree.home import Home
from ...tree.ignore import GitRules
from ...tree.permissions import Readers, narrowest, readers_at, restrict
from ...uri import depth_of, is_within, join, name_of, to_uri
from ..progress import Progress
from ..reading import as_child
from .drafts import Drafts

_MODEL_PROSE_TOKENS = 500


def describe_directories(
    home: Home,
    index: Index,
    sidecars: SidecarSwitch,
    report: SyncReport,
    progress: Progress,
    unlistable: Collection[str],
) -> None:
    if not index.reader.stale_directories() and not (
        sidecars.is_on and index.reader.milestone("sidecars") != GitRules(home.root).digest_of(home.root)
    ):
        return
    drafts = Drafts()
    drafts.prepare(index.reader)
    with index.write() as writer:
        describe_within(writer, home, sidecars, report, progress, unlistable, drafts)


def describe_within(
    writer: Writer,
    home: Home,
    sidecars: SidecarSwitch,
    report: SyncReport,
    progress: Progress,
    unlistable: Collection[str],
    drafts: Drafts | None = None,
) -> None:
    git = GitRules(home.root) if sidecars.is_on else None
    level = git.digest_of(home.root) if git else ""
    if git and writer.milestone("sidecars") != level:
        writer.mark_stale(None)
    if not (stale := sorted(writer.stale_directories(), key=depth_of, reverse=True)):
        return
    # The layers above a directory that was never listed would be wrong, so they are not written out.
    unread = [path for path in unlistable if not writer.children(path)]
    describer = _Describer(home, writer, report, git, unread, drafts or Drafts())
    for done, path in enumerate(stale, 1):
        describer.describe(path)
        progress("Describing directories", done, len(stale))
    writer.clear_stale()
    writer.set_milestone("sidecars", level)


def _own_readers(home: Home, directory: str, found: dict[str, Sidecar]) -> Readers:
    pinned = (sidecar_path(directory, layer) for layer, sidecar in found.items() if sidecar.pinned)
    return narrowest(readers_at(home.locate(path)) for path in (directory, *pinned))


def _is_by_model(sidecar: Sidecar, source: str) -> bool:
    return not sidecar.pinned and sidecar.inputs == source != text_hash(sidecar.body)


def privacy_of(home: Home, directory: str, found: dict[str, Sidecar]) -> str:
    """Differs once the directory's permissions or its `.gitignore` do."""
    return f"{_own_readers(home, directory, found)} {stamp_at(home.locate(join(directory, '.gitignore')))}"


class _Describer:
    """A directory's abstract depends on its siblings, so it is finished when its parent is described.

    A sidecar is no easier to read than what it quotes. If git takes it, it says nothing of what git ignores.
    """

    def __init__(
        self, home: Home, writer: Writer, report: SyncReport, git: GitRules | None, unread: list[str], drafts: Drafts
    ):
        """Without `git`, no sidecar is written."""
        self._home, self._writer, self._report = home, writer, report
        self._git, self._unread, self._drafts = git, unread, drafts
        self._unfinished: dict[str, list[Child]] = {}

    def describe(self, path: str) -> None:
        node = self._writer.node(path)
        if node is None or not node.is_dir:
            return
        nodes = self._writer.children(path)
        children = self._drafts.children(nodes)
        withheld, judged = self._withheld(node, nodes)
        # With nothing else in it, it is described in full, but gets no sidecars and is withheld from its parent.
        is_local = bool(withheld) and all(name_of(below.path) in withheld for below in nodes if below.notes)
        unquoted = set() if is_local else withheld
        siblings = self._drafts.siblings(
            path, [child for child in children if child.profile and child.name not in unquoted]
        )
        are_as_before = siblings.digest == node.details.get("siblings")
        for position, (below, child) in enumerate(zip(nodes, children, strict=True)):
            if child.profile and (below.path in self._unfinished or not are_as_before):
                draft = siblings.abstract(child.profile)
                if below.path in self._unfinished or draft != below.details.get("draft"):
                    children[position] = self._finish(below, child, draft)
        children = [child for child in children if child.abstract]
        profile = self._drafts.profile(path, [child for child in children if child.name not in unquoted])
        found = read_sidecars(self._home, path)
        quoted = (below.readers for below in nodes if below.notes and name_of(below.path) not in unquoted)
        details = {
            "profile": vars(profile),
            "siblings": siblings.digest,
            "entries": len(nodes),
            "privacy": privacy_of(self._home, path, found),
        }
        node = node._replace(
            notes=sum(below.notes for below in nodes),
            size=sum(below.size for below in nodes),
            tokens=sum(below.tokens for below in nodes),
            date=max((below.date for below in nodes), default=""),
            details_json=json.dumps(details | {"withheld": sorted(withheld), "local": is_local, "judged": judged}),
            readers=narrowest([_own_readers(self._home, path, found), *quoted]),
        )
        self._writer.touch(node)
        self._unfinished[path] = children
        if not path:
            self._finish(node, as_child(node), Siblings([profile]).abstract(profile))

    def _withheld(self, node: Node, nodes: list[Node]) -> tuple[set[str], list[object]]:
        """The children that git does not take, though it takes this directory's sidecars, and what that rests on."""
        git, locate = self._git, self._home.locate

        def has_ignored_sidecars(path: str) -> bool:
            return git is None or all(git.ignores(locate(sidecar_path(path, layer))) for layer in SIDECAR_NAMES)

        if git is None or has_ignored_sidecars(node.path):
            return set(), ["", 0]
        rules, details = git.digest_of(locate(node.path)), node.details
        old_rules, last_judged = details.get("judged", ["", 0])
        before = set(details.get("withheld", ()))

        def is_withheld(below: Node) -> bool:
            if rules == old_rules and below.id <= last_judged and below.path not in self._unfinished:
                return name_of(below.path) in before
            if git.ignores(locate(below.path), is_dir=below.is_dir):
                return True
            return bool(below.is_dir) and (below.details.get("local") or has_ignored_sidecars(below.path))

        withheld = {name_of(below.path) for below in nodes if is_withheld(below)}
        return withheld, [rules, max((below.id for below in nodes), default=0)]

    def _finish(self, node: Node, child: Child, draft: str) -> Child:
        """Returns it with its abstract, which is empty for a directory with nothing to say."""
        children = self._unfinished.pop(node.path, None)
        if children is None:
            children = self._drafts.children([below for below in self._writer.children(node.path) if below.abstract])
        unquoted = set() if node.details.get("local") else set(node.details.get("withheld", ()))
        listed, children = children, [child for child in children if child.name not in unquoted]
        stamp = sidecars_stamp(self._home, node.path)
        found = read_sidecars(self._home, node.path)
        # What a model wrote holds for as long as the extractive layers do, whatever it has since written of those below.
        extracts = [replace(below, abstract=below.extract) if below.extract else below for below in children]
        overview_of = partial(self._drafts.overview, node.path)
        source = text_hash(overview := overview_of(draft, extracts))
        abstract, abstract_data = self._settle(node, "abstract", found["abstract"], draft if node.notes else "", source)
        if abstract != draft or extracts != children:
            overview = overview_of(abstract or EMPTY, children)
        if _is_by_model(found["overview"], source):
            overview = overview_of(found["overview"].body.partition("\n\n")[0], children, _MODEL_PROSE_TOKENS)
        kept, overview_data = self._settle(node, "overview", found["overview"], overview if node.notes else "", source)
        extract = draft if _is_by_model(found["abstract"], source) else ""
        if unquoted and kept in ("", overview):  # the index is private, and lists them all
            kept = overview_of(abstract or EMPTY, listed)
        contents = [abstract_data, overview_data]
        is_level = contents == [sidecar.data for sidecar in found.values()]
        finished = node._replace(
            stamp=stamp
            if is_level and node.details.get("privacy") == privacy_of(self._home, node.path, found)
            else UNTRUSTED,
            hash=sidecars_hash(contents),
            title=child.profile.title if child.profile else "",
            abstract=abstract,
            details_json=json.dumps(node.details | {"draft": draft, "extract": extract, "inputs": source}),
        )
        if (finished.title, finished.abstract) == (node.title, node.abstract):
            self._writer.touch(finished, kept or overview)
        else:
            self._writer.put(Record(finished, overview=kept or overview), node)
        return replace(child, abstract=abstract, extract=extract)

    def _settle(self, node: Node, layer: str, found: Sidecar, draft: str, source: str) -> tuple[str, bytes | None]:
        """The layer's text, and the bytes that its sidecar now holds."""
        inputs_match = found.inputs in (text_hash(draft), source)
        body_hash = text_hash(found.body) if found.pinned else None
        self._writer.set_pin(node.path, layer, body_hash, stale_if_new=bool(found.inputs) and not inputs_match)
        if found.pinned:
            return found.body, found.data
        if self._git and found.inputs:
            restrict(self._home.locate(sidecar_path(node.path, layer)), node.readers)
        is_wanted = bool(draft) and not node.details.get("local")
        by_model = _is_by_model(found, source)
        if (
            is_wanted
            and (text_hash(found.body) == text_hash(draft) or (by_model and layer == "abstract"))
            and inputs_match
        ):
            return found.body if by_model else draft, found.data
        data = render(draft, source if by_model else "") if is_wanted else None
        is_partial = any(is_within(path, node.path) for path in self._unread)
        if not self._git or is_partial or found.untouchable or data == found.data:
            return draft, found.data
        try:
            if self._write(node, layer, found, data):
                self._report.sidecars += 1
                return draft, data
        except FileNotFoundError:
            pass  # the directory went away meanwhile
        except OSError as error:
            self._report.warnings.append(f"cannot write {to_uri(sidecar_path(node.path, layer))}: {reason_of(error)}")
            return draft, b"unwritten"  # matches nothing on disk, so the next sync tries again
        return draft, found.data

    def _write(self, node: Node, layer: str, found: Sidecar, data: bytes | None) -> bool:
        if found.conflicted and found.data:  # one side may hold a person's words
            history.keep_copy(self._home, path := sidecar_path(node.path, layer), "merge")
            if b"<<<<<<<" in found.data:
                self._report.warnings.append(
                    f"{to_uri(path)} had a merge conflict and was made again; `history` has the old text"
                )
        return replace_sidecar(self._home, node.path, layer, found, data, node.readers)
