"""The one function that brings the index level with the files, for the API, the command and the watcher alike."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from ..documents.converter import Converter
from ..documents.formats import Converted, format_of
from ..documents.source_code import require_handwritten
from ..errors import StorageError, UnreadableError, reason_of
from ..hashing import content_hash
from ..index.backend import Index
from ..index.reader import Reader
from ..index.records import Node, Record
from ..index.writer import Writer
from ..layers.replies import ReplyCache
from ..layers.sidecars import SidecarSwitch, read_sidecars, remove_generated, sidecars_hash, sidecars_stamp
from ..notes.text import decode
from ..results import SyncReport
from ..tree import long_files
from ..tree.files import UNTRUSTED, read_file, stamp_of, trusted_stamp
from ..tree.home import Home
from ..tree.permissions import Readers, readers_of
from ..tree.scan import DiskEntry, Scanner
from ..uri import parent_of
from .describing.directories import describe_directories, describe_within, privacy_of
from .describing.drafts import large_and_stale
from .long_notes.records import extension, last_start
from .progress import Progress
from .read_ahead import ReadAhead
from .reading import modified_day, read_record
from .survey import Surveyor, is_level

_BATCH_SECONDS = 4.0  # how long others wait for the index lock, and how much work an interruption loses
_FIRST_BATCH_SECONDS = 30.0  # the batches of a first sync grow to this
_NOTES_A_CALL = 32
_BYTES_A_CALL = 1 << 20


def reconcile(
    home: Home,
    index: Index,
    sidecars: SidecarSwitch,
    paths: Iterable[str],
    *,
    levels: int | None,
    distrust: bool,
    progress: Progress,
    describe: bool,
    put_off: Callable[[], bool] | None,
) -> tuple[SyncReport, dict[str, str] | None]:
    """Returns what was done and, if the whole tree was surveyed, the directories that could not be listed.

    Without `describe`, directories stay marked as stale, and the next call or whoever reads them describes them.
    So they do if one is large, and `put_off` has seen to it that they are described soon.
    """
    paths = list(paths)
    started, is_first = time.monotonic(), not index.is_complete
    is_whole = is_first or (levels is None and "" in paths)
    if is_whole:
        paths, levels = [""], None
    survey = Surveyor(home, index.reader, distrust=distrust).survey(paths, levels)
    report = SyncReport()
    queue = deque(survey.suspects.items())

    def step() -> None:
        progress("Reading", len(survey.suspects) - len(queue), len(survey.suspects))

    with ReadAhead(home, survey.new_notes) as ahead, Converter() as converter:
        documents = _Documents(home, converter, [path for path, item in queue if item and item.form == "document"])
        while queue:
            documents.convert_some(index.reader, step)
            with index.write() as writer:
                batch = _Batch(home, writer, report, sidecars, ahead, documents)
                # Until the first sync ends, others wait in any case. Each commit leaves tantivy more to merge.
                spent = min(time.monotonic() - started, _FIRST_BATCH_SECONDS) if is_first else 0
                deadline = time.monotonic() + max(_BATCH_SECONDS, spent)
                while queue and time.monotonic() < deadline and not documents.waits(queue[0][0]):
                    if not batch.has_looked_up(queue[0][0]):
                        batch.look_up([path for path, _ in islice(queue, _NOTES_A_CALL)])
                    batch.examine(*queue.popleft())
                    step()
                batch.finish()
                if describe and not (queue or is_whole or large_and_stale(writer)):  # one commit serves both
                    describe_within(writer, home, sidecars, report, progress, survey.unlistable)
                    describe = False
    if (describe or is_whole) and not (put_off and not is_first and large_and_stale(index.reader) and put_off()):
        describe_directories(home, index, sidecars, report, progress, unlistable=survey.unlistable)
    if not index.is_complete:
        with index.write() as writer:
            writer.set_milestone("complete", "yes")
    return report, survey.unlistable if is_whole else None


class _Documents:
    """Converts them between the batches, since that can take too long to hold the index lock."""

    def __init__(self, home: Home, converter: Converter, paths: list[str]):
        self._home, self._converter, self._waiting = home, converter, deque(paths)
        self._ready: dict[tuple[str, str], Converted | UnreadableError] = {}

    def waits(self, path: str) -> bool:
        return bool(self._waiting) and self._waiting[0] == path

    def convert_some(self, reader: Reader, step: Callable[[], None]) -> None:
        deadline = time.monotonic() + _BATCH_SECONDS
        while self._waiting and time.monotonic() < deadline:
            path = self._waiting.popleft()
            with suppress(OSError, UnreadableError):  # the batch meets the same error
                data = read_file(self._home.locate(path)).data
                if not is_level(reader.node(path), digest := content_hash(data), True):
                    try:
                        self._ready[path, digest] = self._converter.convert(format_of(path), data)
                    except UnreadableError as error:
                        self._ready[path, digest] = UnreadableError(str(error))  # without the frames that hold `data`
            step()

    def take(self, path: str, digest: str, data: bytes) -> Converted:
        found = self._ready.pop((path, digest), None) or self._converter.convert(format_of(path), data)
        if isinstance(found, UnreadableError):
            raise found
        return found


class _Batch:
    """Looks at each suspect again under the lock, since disk and catalog may have moved on since the survey."""

    def __init__(
        self,
        home: Home,
        writer: Writer,
        report: SyncReport,
        sidecars: SidecarSwitch,
        ahead: ReadAhead,
        documents: _Documents,
    ):
        self._home, self._writer, self._report = home, writer, report
        self._scanner, self._sidecars, self._ahead = Scanner(home), sidecars, ahead
        self._written, self._documents = ReplyCache(home), documents
        self._directories: set[str] = set()
        self._notes_changed: set[str] = set()
        self._sidecars_changed: set[str] = set()
        self._looked_up: dict[str, Node | None] = {}
        self._unstored: list[tuple[Record, Node | None]] = []

    def has_looked_up(self, path: str) -> bool:
        return path in self._looked_up

    def look_up(self, paths: list[str]) -> None:
        self._store()
        self._looked_up = dict.fromkeys(paths) | {node.path: node for node in self._writer.nodes_at(paths)}

    def _store(self) -> None:
        records, self._unstored = self._unstored, []
        self._writer.put_all(records)

    def examine(self, path: str, surveyed: DiskEntry | None) -> None:
        try:
            item = surveyed if surveyed and surveyed.kind == "skipped" else self._scanner.child(path)
        except OSError:
            return  # not a deletion; the next survey names the cause
        if item is not None and path and not self._has_directory(parent_of(path)):
            item = None
        old = self._looked_up.pop(path) if path in self._looked_up else self._writer.node(path)
        if item is None or item.kind in ("attachment", "skipped") or (old and old.is_dir != (item.kind == "directory")):
            self._remove(path, old)
            old = None
        if item is None:
            return
        if item.kind == "skipped":
            self._writer.skip(path, trusted_stamp(item.info), item.reason)
        elif item.kind == "directory":
            self._directory(path, old)
        elif item.kind == "note":
            self._note(item, old)

    def _has_directory(self, path: str) -> bool:
        if path not in self._directories:
            if path and not self._has_directory(parent_of(path)):
                return False
            self._store()
            node = self._writer.node(path)
            if node is None or not node.is_dir:
                self.examine(path, None)
                node = self._writer.node(path)
            if node and node.is_dir:
                self._directories.add(path)
        return path in self._directories

    def _remove(self, path: str, old: Node | None) -> None:
        if old and old.is_dir:
            self._store()
            self._looked_up.clear()
        if old and old.is_dir and self._sidecars.is_on:
            # A directory that is now ignored is still on disk, with sidecars that nobody would keep current.
            for place in self._writer.within(path):
                if place.is_dir and self._scanner.is_real_directory(place.path):
                    with suppress(OSError):
                        self._report.sidecars += remove_generated(self._home.locate(place.path))
        self._report.removed += self._writer.remove(path)
        if old:
            self._directories.clear()
            self._notes_changed.add(parent_of(path))

    def _directory(self, path: str, old: Node | None) -> None:
        stamp = sidecars_stamp(self._home, path)
        if old is None:
            self._writer.remove(path)
            self._writer.put(Record(Node(path, is_dir=True, stamp=stamp)), None)
        else:
            found = read_sidecars(self._home, path)
            if old.details.get("privacy") != privacy_of(self._home, path, found):
                below = self._writer.within(path)
                self._sidecars_changed.update(place.path for place in below if place.is_dir)
            elif old.hash == sidecars_hash([sidecar.data for sidecar in found.values()]):
                self._writer.touch(old._replace(stamp=stamp))
                return
        self._sidecars_changed.add(path)

    def _extend(self, old: Node, info: os.stat_result, known: long_files.Known, data: bytes | None = None) -> bool:
        """Whether a long note had only grown, and the index has followed it."""
        if known.grown_from != old.hash or known.size <= old.size or not (start := last_start(old)):
            return False
        if self._written.layers(old.hash) or self._written.layers(known.digest):  # its abstract changes
            return False
        location = self._home.locate(old.path)
        end = data[start.offset :] if data else long_files.read_end(location, known, start.offset)
        if end is None or not (added := extension(old, start, end)):
            return False
        record, kept = added
        day, readers = old.details.get("date") or modified_day(info), readers_of(location, info)
        node = record.node._replace(stamp=known.stamp, hash=known.digest, date=day, readers=readers)
        self._writer.extend(record._replace(node=node), kept)
        self._report.changed += 1
        self._notes_changed.add(parent_of(old.path))
        return True

    def _note(self, item: DiskEntry, old: Node | None) -> None:
        path, form, location = item.path, item.form, self._home.locate(item.path)
        record = None if old or form != "text" else self._ahead.take(path)
        if (
            record
            and UNTRUSTED != record.node.stamp == stamp_of(item.info)
            and not self._written.layers(record.node.hash)
        ):
            self._put(record, old, readers_of(location, item.info))
            return
        stamp = UNTRUSTED  # so that a file which failed to open is tried again
        try:
            known = long_files.recall(location, item.info)
            if old and known and self._extend(old, item.info, known):
                return
            content = read_file(location)
            stamp, readers = content.stamp, readers_of(location, content.info)
            if len(content.data) > long_files.LONG_BYTES and form == "text":
                known = long_files.learn(location, content, old.size if old else 0)
                if old and self._extend(old, content.info, known, content.data):
                    return
                digest = known.digest
            else:
                digest = content_hash(content.data)
            if form == "code":
                require_handwritten(decode(content.data).text)
            if old and is_level(old, digest, form == "document"):
                day = old.details.get("date") or modified_day(content.info)
                self._writer.touch(old._replace(stamp=stamp, date=day, readers=readers))
                self._sidecars_changed.update([parent_of(path)] if readers != old.readers else [])
                return
            if form == "document":
                record = read_record(path, content, self._written, self._documents.take(path, digest, content.data))
            else:
                record = read_record(path, content, self._written, digest=digest)
        except StorageError:
            raise  # of the index, and not of the note
        except (OSError, UnreadableError) as error:
            self._remove(path, old)
            if not isinstance(error, FileNotFoundError):
                self._writer.skip(path, stamp, reason_of(error))
            return
        self._put(record, old, readers)

    def _put(self, record: Record, old: Node | None, readers: Readers) -> None:
        if old:
            self._report.changed += 1
        else:
            self._report.added += 1
        self._unstored.append((record._replace(node=record.node._replace(readers=readers)), old))
        self._notes_changed.add(parent_of(record.node.path))
        if sum(each.node.size for each, _ in self._unstored) > _BYTES_A_CALL:
            self._store()

    def finish(self) -> None:
        self._store()
        self._writer.mark_stale(self._notes_changed, notes_changed=True)
        self._writer.mark_stale(self._sidecars_changed)
