"""Describes stale directories again, from the bottom up, and keeps their sidecars in step."""

import json
import os
from collections.abc import Collection
from dataclasses import replace

from ..errors import reason_of
from ..index.records import Node, Record
from ..index.store import Changes, Index
from ..layers.directory import Child, Siblings, profile_of
from ..layers.listing import directory_overview
from ..layers.sidecars import (
    Sidecar,
    SidecarSwitch,
    read_sidecar,
    read_sidecars,
    render,
    sidecar_path,
    sidecars_hash,
    sidecars_stamp,
)
from ..layers.words import EMPTY
from ..results import SyncReport
from ..tree import history
from ..tree.files import UNTRUSTED, StagedFile
from ..tree.generated import text_hash
from ..tree.home import Home
from ..uri import depth_of, is_within, name_of, to_uri
from .progress import Progress
from .reading import as_child


def describe_directories(
    home: Home,
    index: Index,
    sidecars: SidecarSwitch,
    report: SyncReport,
    progress: Progress,
    unlistable: Collection[str],
) -> None:
    def sidecars_are_behind() -> bool:
        return sidecars.is_on and not index.db.meta("sidecars_level")

    if not index.catalog.stale_directories() and not sidecars_are_behind():
        return
    with index.changing() as changes:
        if sidecars_are_behind():
            index.catalog.mark_all_stale()
        # The layers above a directory that was never listed would be wrong, so they are not written out.
        unread = [path for path in unlistable if not index.catalog.children(path)]
        describer = _Describer(home, changes, report, sidecars.is_on, unread)
        stale = sorted(index.catalog.stale_directories(), key=depth_of, reverse=True)
        for done, path in enumerate(stale, 1):
            describer.describe(path)
            progress("Describing directories", done, len(stale))
        index.catalog.clear_stale()
        index.db.set_meta("sidecars_level", describer.writes)


class _Describer:
    """A directory's abstract depends on its siblings, so it is finished when its parent is described."""

    def __init__(self, home: Home, changes: Changes, report: SyncReport, writes: bool, unread: list[str]):
        self._home, self._changes, self._catalog, self._report = home, changes, changes.catalog, report
        self.writes, self._unread = writes, unread
        self._unfinished: dict[str, list[Child]] = {}

    def describe(self, path: str) -> None:
        node = self._catalog.node(path)
        if node is None or not node.is_dir:
            return
        nodes = self._catalog.children(path)
        children = [as_child(child) for child in nodes]
        siblings = Siblings([child.profile for child in children if child.profile])
        are_as_before = siblings.digest == node.facts.get("siblings")
        for position, (below, child) in enumerate(zip(nodes, children, strict=True)):
            if child.profile and (below.path in self._unfinished or not are_as_before):
                draft = siblings.abstract(child.profile)
                if below.path in self._unfinished or draft != below.facts.get("draft"):
                    children[position] = replace(child, abstract=self._finish(below, child, draft))
        children = [child for child in children if child.abstract]
        profile = profile_of(name_of(path), children)
        node = node._replace(
            notes=profile.notes,
            size=sum(below.size for below in nodes),
            tokens=sum(below.tokens for below in nodes),
            date=max((below.date for below in nodes), default=""),
            facts_json=json.dumps({"profile": vars(profile), "siblings": siblings.digest}),
        )
        self._catalog.update(node)
        self._unfinished[path] = children
        if not path:
            self._finish(node, as_child(node), Siblings([profile]).abstract(profile))

    def _finish(self, node: Node, child: Child, draft: str) -> str:
        """Returns the abstract, which is empty for a directory with nothing to say."""
        children = self._unfinished.pop(node.path, None)
        if children is None:
            children = [as_child(below) for below in self._catalog.children(node.path) if below.abstract]
        stamp = sidecars_stamp(self._home, node.path)
        found = read_sidecars(self._home, node.path)
        # A model writes both layers from the extractive overview.
        by_model = any(sidecar.inputs not in ("", text_hash(sidecar.body)) for sidecar in found.values())
        source = text_hash(directory_overview(draft, children)) if by_model else None
        abstract, abstract_data = self._settle(node, "abstract", found["abstract"], draft if node.notes else "", source)
        overview = directory_overview(abstract or EMPTY, children)
        kept, overview_data = self._settle(node, "overview", found["overview"], overview if node.notes else "", source)
        contents = [abstract_data, overview_data]
        finished = node._replace(
            stamp=stamp if contents == [sidecar.data for sidecar in found.values()] else UNTRUSTED,
            hash=sidecars_hash(contents),
            title=child.profile.title if child.profile else "",
            abstract=abstract,
            facts_json=json.dumps(node.facts | {"draft": draft}),
        )
        if (finished.title, finished.abstract) == (node.title, node.abstract):
            self._catalog.update(finished, kept or overview)
        else:
            self._changes.put(Record(finished, overview=kept or overview), node)
        return abstract

    def _settle(
        self, node: Node, layer: str, found: Sidecar, draft: str, source: str | None
    ) -> tuple[str, bytes | None]:
        """The layer's text, and the bytes that its sidecar now holds."""
        inputs_match = found.inputs in (text_hash(draft), source)
        body_hash = text_hash(found.body) if found.pinned else None
        self._catalog.set_pin(node.path, layer, body_hash, stale_if_new=bool(found.inputs) and not inputs_match)
        if found.pinned:
            return found.body, found.data
        if inputs_match and draft:
            return draft if text_hash(found.body) == text_hash(draft) else found.body, found.data
        data = render(draft) if draft else None
        partial = any(is_within(path, node.path) for path in self._unread)
        if not self.writes or partial or found.untouchable or data == found.data:
            return draft, found.data
        try:
            if self._write(node.path, layer, found, data):
                self._report.sidecars += 1
                return draft, data
        except FileNotFoundError:
            pass  # the directory went away meanwhile
        except OSError as error:
            self._report.warnings.append(f"cannot write {to_uri(sidecar_path(node.path, layer))}: {reason_of(error)}")
            return draft, b"unwritten"  # matches nothing on disk, so the next sync tries again
        return draft, found.data

    def _write(self, directory: str, layer: str, found: Sidecar, data: bytes | None) -> bool:
        path = sidecar_path(directory, layer)
        location = self._home.locate(path)
        if found.conflicted and found.data:  # one side may hold a person's words
            history.keep_content(self._home, path, "merge", found.data, os.stat(location))
            if b"<<<<<<<" in found.data:
                self._report.warnings.append(
                    f"{to_uri(path)} had a merge conflict and was made again; `history` has the old text"
                )
        with StagedFile(location, data or b"", durable=False) as staged:
            if read_sidecar(self._home, directory, layer) != found:
                return False  # someone is editing it
            if data is None:
                os.unlink(location)
            else:
                staged.replace()
        return True
