"""Compares the disk with the catalog by stat alone, and lists the paths that may differ."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..documents.formats import TEXTUAL, format_of
from ..errors import from_os_error, reason_of
from ..index.reader import Reader
from ..index.records import Known, Node
from ..layers.sidecars import sidecars_stamp
from ..layout import NOTE_SUFFIXES, SIDECAR_NAMES
from ..tree.files import UNTRUSTED, stamp_of
from ..tree.home import Home
from ..tree.ignore import IGNORE_FILES
from ..tree.scan import DiskEntry, Scanner
from ..uri import ancestors_of, name_of, parent_of


@dataclass
class Survey:
    suspects: dict[str, DiskEntry | None] = field(default_factory=dict)
    """Parents before their children. None stands for a path that is gone."""
    unlistable: dict[str, str] = field(default_factory=dict)
    new_notes: list[str] = field(default_factory=list)
    files: list[DiskEntry] = field(default_factory=list)
    """All that were seen, changed or not."""


def is_level(node: Node | None, digest: str, is_document: bool) -> bool:
    """Whether the index has that content, read in that way."""
    return node is not None and node.hash == digest and bool(node.details.get("converted")) == is_document


class Surveyor:
    def __init__(self, home: Home, reader: Reader, *, distrust: bool = False):
        self._home, self._reader, self._distrust = home, reader, distrust
        self._scanner = Scanner(home)
        self._listed: set[str] = set()
        self._survey = Survey()
        self._two_formed: dict[str, DiskEntry] = {}
        """Unchanged files that `include` turns from documents into plain text, and back."""
        self._seen: dict[str, dict[str, Known]] = {}
        self._fetched: set[str] = set()
        """Directories for which all that the index has below them is in `_seen`."""

    def survey(self, paths: Iterable[str], levels: int | None = None) -> Survey:
        """Look at each path and `levels` below it, or all the way down. A new directory is read whole."""
        for path in sorted(set(paths)):
            if name_of(path) in SIDECAR_NAMES.values():
                self._start(parent_of(path), 0)
            elif name_of(path) in IGNORE_FILES:
                self._start(parent_of(path), None)
            else:
                self._start(path, levels)
        for node in self._reader.nodes_at(self._two_formed) if self._two_formed else ():
            if not is_level(node, node.hash, self._two_formed[node.path].form == "document"):
                self._survey.suspects[node.path] = self._two_formed[node.path]
        return self._survey

    def _start(self, path: str, levels: int | None) -> None:
        seen = self._reader.seen(steps := (*ancestors_of(path), path))
        for step in steps:
            if levels is None and step in self._listed:
                return
            known = seen.get(step)
            try:
                item = self._scanner.child(step)
            except OSError as error:
                self._failed(parent_of(step), error)
                return
            if step == path or not (known and item and known.kind == item.kind == "directory"):
                self._compare(step, item, known, levels if step == path else None)
                return

    def _compare(self, path: str, item: DiskEntry | None, known: Known | None, levels: int | None) -> None:
        if item and item.kind != "directory":
            self._survey.files.append(item)
        if item is None or item.kind == "attachment":
            if known:
                self._survey.suspects[path] = None
            return
        is_dir = item.kind == "directory"
        stamp = sidecars_stamp(self._home, path) if is_dir else stamp_of(item.info)
        is_new = known is None or is_dir != (known.kind == "directory")
        if is_new or self._distrust or (known and (stamp != known.stamp or stamp == UNTRUSTED)):
            self._survey.suspects[path] = item
        elif known and known.kind == "skipped":
            if item.form == "text" and not path.lower().endswith(NOTE_SUFFIXES):  # it may have been included since
                self._survey.suspects[path] = item
        elif item.form and not path.endswith(".md") and format_of(path) in TEXTUAL:
            self._two_formed[path] = item
        if is_new and item.form == "text":
            self._survey.new_notes.append(path)
        if is_dir and (is_new or levels != 0):
            self._descend(path, None if is_new or levels is None else levels - 1)

    def _descend(self, directory: str, levels: int | None) -> None:
        if self._fetched.isdisjoint((*ancestors_of(directory), directory)):
            self._seen |= self._reader.seen_below(directory, deep=levels != 0)
            self._fetched |= {directory} if levels != 0 else set()
        known = dict(self._seen.get(directory, ()))
        try:
            items = self._scanner.children(directory)
        except OSError as error:
            self._failed(directory, error)
            return
        if levels is None:
            self._listed.add(directory)
        for item in sorted(items):
            self._compare(item.path, item, known.pop(item.path, None), levels)
        self._survey.suspects.update(dict.fromkeys(known))

    def _failed(self, directory: str, error: OSError) -> None:
        """A failed scan is not a deletion, so nothing below the directory becomes a suspect."""
        if not directory:
            raise from_os_error(error) from None
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            self._survey.suspects[directory] = None
        else:
            self._survey.unlistable[directory] = reason_of(error)
