"""Reads the memory layer's files, and changes several of them as one step."""

import logging
import os
import socket
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..errors import UnreadableError, UnsafePathError, reason_of
from ..hashing import content_hash
from ..tree.contents import read_content, text_source
from ..tree.files import Content, read_file
from ..tree.home import Home
from ..tree.paths import Target, require_file, resolve
from ..tree.permissions import EVERYONE, Readers, narrowest, readers_from
from ..uri import is_unicode, join, parent_of, to_uri
from .commit import FileChange, commit
from .edits import rewritten, screening_warnings
from .erased import Erased

log = logging.getLogger("vikingfs")


@lru_cache(maxsize=1000)
def _pass_over(root: str, path: str, reason: str) -> None:
    """Says so once."""
    log.warning("passing over %s: %s", to_uri(path), reason.removeprefix(f"{to_uri(path)} "))


def entries_in(home: Home, directory: str, suffixes: tuple[str, ...] = (".md",)) -> tuple[list[str], list[str]]:
    """The paths of its subdirectories and of its markdown files. Links and hidden names are passed over."""
    try:
        with os.scandir(resolve(home, directory).location) as scan:
            entries = sorted((e for e in scan if e.name[0] != "." and is_unicode(e.name)), key=lambda e: e.name)
    except (FileNotFoundError, NotADirectoryError):
        return [], []
    except (OSError, UnsafePathError) as error:
        if "/" not in directory:
            raise
        _pass_over(home.root, directory, reason_of(error))
        return [], []
    return (
        [join(directory, entry.name) for entry in entries if entry.is_dir(follow_symlinks=False)],
        [
            join(directory, e.name)
            for e in entries
            if e.name.lower().endswith(suffixes) and e.is_file(follow_symlinks=False)
        ],
    )


def notes_under(home: Home, directory: str) -> list[str]:
    folders, notes = entries_in(home, directory)
    return notes + [note for folder in folders for note in notes_under(home, folder)]


def salvage(location: str) -> str:
    """What can still be made out in a damaged file."""
    with suppress(OSError, UnreadableError):
        return read_file(location).data.decode(errors="replace").replace("\0", "")
    return ""


def writer_mark(home: Home) -> str:
    """Goes into file names, so that no two clones write the same file. A copied state folder gives another mark too."""
    while (secret := home.read_state("writer")) is None:
        home.write_state("writer", os.urandom(16).hex().encode(), overwrite=False)
    return content_hash(secret + os.fsencode(f"{socket.gethostname()}\0{home.root}"))[:8]


class _Wanted(NamedTuple):
    content: str | Content | None
    keep: bool = True
    generated: bool = False
    readers: Readers = EVERYONE


class Batch:
    def __init__(self, home: Home):
        self.home = home
        self.warnings: list[str] = []
        self.damaged: set[str] = set()
        self.erased = Erased(home)
        self.readers = EVERYONE
        """The most that a new file allows: those of the source that it is made from."""
        self._found: dict[str, Content | None] = {}
        self._wanted: dict[str, _Wanted] = {}
        self._directories: set[str] = set()

    @property
    def pending(self) -> int:
        """How many files it will change."""
        return len(self._wanted)

    def _target(self, path: str) -> Target:
        if (directory := parent_of(path)) not in self._directories:
            resolve(self.home, directory)  # refuses a link on the way; reading refuses one at the end
            self._directories.add(directory)
        return Target(path, self.home.locate(path), None)

    def load(self, path: str) -> Content | None:
        if path not in self._found:
            try:
                self._found[path] = read_content(self._target(path))
            except FileNotFoundError:
                self._found[path] = None
        return self._found[path]

    def read(self, path: str) -> str | None:
        """As it will be after this batch."""
        content = self._wanted[path].content if path in self._wanted else self.load(path)
        return text_source(self._target(path), content.data).text if isinstance(content, Content) else content

    def peek(self, path: str) -> str:
        """For a file that is only one of many to a verb: if it cannot be read, it counts as empty."""
        try:
            return self.read(path) or ""
        except (OSError, UnreadableError, UnsafePathError) as error:
            self.damaged.add(path)
            _pass_over(self.home.root, path, reason_of(error))
            return ""

    def put(
        self, path: str, text: str | None, *, keep: bool = True, generated: bool = False, quoting: Iterable[str] = ()
    ) -> None:
        """None removes the file. `keep` sends the old text to history. What is `generated` can be made again.

        It will be no easier to read than the files that it is `quoting`.
        """
        if self.read(path) != text:
            earlier = self._wanted.get(
                path, _Wanted(None, False, True, EVERYONE if self._found[path] else self.readers)
            )
            readers = narrowest([earlier.readers, *(self._readers_of(source, path) for source in set(quoting))])
            self._wanted[path] = _Wanted(text, keep or earlier.keep, generated and earlier.generated, readers)

    def _readers_of(self, source: str, copy: str) -> Readers:
        pending = self._wanted[source].readers if source in self._wanted else EVERYONE
        return narrowest([pending, readers_from(self.home.locate(source), self.home.locate(copy))])

    def copy(self, path: str, content: Content, source: str) -> None:
        """Any file from elsewhere, byte for byte, and as private as it is there."""
        old = self.load(path)
        if old is None or old.data != content.data:
            self._wanted[path] = _Wanted(content, readers=readers_from(source, self.home.locate(path)))

    def commit(self) -> list[str]:
        """A full disk or a hand edit meanwhile changes nothing."""
        commit(self.home, [self._step(path, wanted) for path, wanted in self._wanted.items()])
        return list(self._wanted)

    def _step(self, path: str, wanted: _Wanted) -> FileChange:
        target, old, content = require_file(resolve(self.home, path)), self._found[path], wanted.content
        before = old.data if old else b""
        data = rewritten(target, before, content) if isinstance(content, str) else content.data if content else None
        if data is not None and not wanted.generated:
            self.warnings += screening_warnings(self.home, target.uri, before, data)
        return FileChange.of(target, old, data, ("rm" if data is None else "edit") if wanted.keep else "")._replace(
            durable=not wanted.generated,
            readers=wanted.readers,
            executable=isinstance(content, Content) and bool(content.info.st_mode & stat.S_IXUSR),
        )
