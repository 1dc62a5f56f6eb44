"""What ties a folder to its index: two small files that every machine which mounts the folder sees, and git does not."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from ...hashing import content_hash
from ...tree.files import create_file, read_file, write_file
from ...tree.home import SHARED, Home


class Commit(NamedTuple):
    build: str = ""
    number: int = 0
    mark: str = ""
    """Random."""


class Entry(NamedTuple):
    latest: Commit
    coming: str = ""
    """The mark of a commit that may have followed."""
    vectors: tuple[str, int, int, int] | None = None
    """The `vector_space` and the `backlog` after the latest. A search asks for them first."""


class Ledger:
    """It lets a replica show that it has every acknowledged write, and a new primary that it has lost some."""

    def __init__(self, home: Home):
        home.make(SHARED)
        create_file(location := home.own(SHARED, "id"), os.urandom(16).hex().encode())
        # A copy of the folder has another inode, and so an index of its own.
        content = read_file(location)
        self.schema = f"vikingfs_{content_hash(b'%d %s' % (content.info.st_ino, content.data))[:16]}"
        self._location = home.own(SHARED, self.schema)

    @property
    def is_there(self) -> bool:
        return os.path.exists(os.path.join(os.path.dirname(self._location), "id"))

    def read(self) -> Entry:
        with suppress(FileNotFoundError, ValueError, TypeError), open(self._location, "rb") as file:
            (build, number, mark), coming, vectors = json.load(file)
            return Entry(Commit(str(build), int(number), str(mark)), str(coming), vectors)
        return Entry(Commit())

    def write(self, entry: Entry) -> None:
        """Only under the index's lock."""
        write_file(self._location, json.dumps(entry).encode(), durable=bool(entry.coming))
