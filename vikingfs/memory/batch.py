"""Reads the memory layer's files, and changes several of them as one step."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..errors import AccessError, ConflictError, InputError, VikingError, from_os_error
from ..limits import FILE_BYTES
from ..sync.engine import Engine
from ..sync.progress import silent
from ..tree import history
from ..tree.edits import Editor, read_content, screening_warnings, text_source
from ..tree.files import Content, StagedFile, content_hash, make_directories, write_file
from ..tree.home import Home
from ..tree.locks import Lock
from ..tree.paths import Target, require_file, resolve
from ..tree.text import in_the_form_of
from ..uri import is_unicode, join, to_uri

_MANY_FILES = 100


def entries_in(home: Home, directory: str) -> tuple[list[str], list[str]]:
    """The paths of its subdirectories and of its markdown files. Links and hidden names are passed over."""
    try:
        with os.scandir(resolve(home, directory).location) as scan:
            entries = sorted((e for e in scan if e.name[0] != "." and is_unicode(e.name)), key=lambda e: e.name)
    except (FileNotFoundError, NotADirectoryError):
        return [], []
    return (
        [join(directory, entry.name) for entry in entries if entry.is_dir(follow_symlinks=False)],
        [
            join(directory, e.name)
            for e in entries
            if e.name.lower().endswith(".md") and e.is_file(follow_symlinks=False)
        ],
    )


def notes_under(home: Home, directory: str) -> list[str]:
    folders, notes = entries_in(home, directory)
    return notes + [note for folder in folders for note in notes_under(home, folder)]


def writer_mark(home: Home) -> str:
    """Goes into file names, so that no two clones write the same file. A copied state folder gives another mark too."""
    location = os.path.join(home.state, "writer")
    if not os.path.exists(location):
        make_directories(home.state)
        with suppress(FileExistsError), StagedFile(location, os.urandom(16).hex().encode()) as staged:
            staged.create()
    with open(location, "rb") as file:
        return content_hash(file.read() + os.fsencode(f"{socket.gethostname()}\0{home.root}"))[:8]


class Batch:
    def __init__(self, home: Home):
        self.home = home
        self.warnings: list[str] = []
        self._found: dict[str, Content | None] = {}
        self._texts: dict[str, str | None] = {}
        self._copies: dict[str, Content] = {}
        self._kept: set[str] = set()
        self._generated: set[str] = set()
        self._directories: set[str] = set()

    @property
    def pending(self) -> int:
        """How many files it will change."""
        return len(self._texts)

    def _target(self, path: str) -> Target:
        if (directory := path.rpartition("/")[0]) not in self._directories:
            resolve(self.home, directory)  # refuses a link on the way; reading refuses one at the end
            self._directories.add(directory)
        return Target(path, self.home.locate(path), None)

    def _load(self, path: str) -> Content | None:
        try:
            return read_content(self._target(path))
        except FileNotFoundError:
            return None

    def read(self, path: str) -> str | None:
        """As it will be after this batch."""
        if path in self._texts:
            return self._texts[path]
        if path not in self._found:
            self._found[path] = self._load(path)
        content = self._found[path]
        return text_source(self._target(path), content.data).text if content else None

    def put(self, path: str, text: str | None, *, keep: bool = True, generated: bool = False) -> None:
        """None removes the file. `keep` sends the old text to history. What is `generated` can be made again."""
        if self.read(path) != text:
            self._texts[path] = text
            self._kept |= {path} if keep else set()
            self._generated |= {path} if generated else set()

    def copy(self, path: str, content: Content) -> None:
        """Any file, byte for byte and with its mode."""
        old = self._found[path] = self._load(path)
        if old is None or old.data != content.data:
            self._texts[path], self._copies[path] = "", content
            self._kept.add(path)

    def commit(self) -> list[str]:
        """All is on disk before anything is replaced, so a full disk or a hand edit meanwhile changes nothing."""
        with ExitStack() as stack:
            staged = {path: self._stage(path, text, stack) for path, text in self._texts.items()}
            for path in staged:
                old, now = self._found[path], self._load(path)
                if (old and old.data) != (now and now.data):
                    raise ConflictError(f"{to_uri(path)} was changed by another program just now; try again")
            for path in staged:
                if (old := self._found[path]) and path in self._kept:
                    history.keep_content(self.home, path, "edit" if staged[path] else "rm", old.data, old.info)
            self._swap(staged)
        return list(staged)

    def _stage(self, path: str, text: str | None, stack: ExitStack) -> StagedFile | None:
        target, old = require_file(resolve(self.home, path)), self._found[path]
        if old and not os.access(target.location, os.W_OK):
            raise AccessError(f"{target.uri} is read-only; change its permissions to edit it")
        if text is None:
            return None
        copied = self._copies.get(path)
        data = copied.data if copied else in_the_form_of(old.data if old else b"", text)
        if len(data) > FILE_BYTES:
            raise InputError(f"{target.uri} would exceed the limit of {FILE_BYTES >> 20} MB; split it")
        if path not in self._generated:
            self.warnings += screening_warnings(self.home, target.uri, old.data if old else b"", data)
        make_directories(os.path.dirname(target.location))
        staged = StagedFile(target.location, data, durable=path not in self._generated, like=old.info if old else None)
        stack.enter_context(staged)
        if copied and copied.info.st_mode & stat.S_IXUSR:
            staged.make_executable()
        return staged

    def _swap(self, staged: dict[str, StagedFile | None]) -> None:
        done = []
        try:
            for path, file in staged.items():
                if file:
                    file.replace()
                elif self._found[path]:
                    os.unlink(self.home.locate(path))
                done.append(path)
        except OSError:
            for path in done:
                if old := self._found[path]:
                    write_file(self.home.locate(path), old.data)
                elif staged[path]:
                    os.unlink(self.home.locate(path))
            raise


@contextmanager
def editing(engine: Engine, *, describe: bool = True, slow: bool = False) -> Iterator[Batch]:
    """Commits the batch and indexes it. `slow` work on generated files holds up other writers only while it commits."""
    try:
        engine.reload_config()
        engine.home.create()
        batch, files = Batch(engine.home), Editor(engine.home).lock
        with (Lock(engine.home.locks, "generated") if slow else files).held():
            yield batch
            with files.held():
                paths = batch.commit()
    except OSError as error:
        raise (error if isinstance(error, VikingError) else from_os_error(error)) from None
    try:
        if paths:
            progress = engine.progress if len(paths) > _MANY_FILES else silent
            batch.warnings += engine.run(lambda: engine.reconcile(paths, describe=describe, progress=progress)).warnings
    except VikingError as error:  # the change is on disk, and raising would invite a retry
        batch.warnings.append(f"saved, but not yet indexed: {error}")
