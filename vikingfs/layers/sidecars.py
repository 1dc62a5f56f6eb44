"""`.abstract.md` and `.overview.md`: telling a generated one from one that a person has made their own."""

import os
import re
import stat
from dataclasses import dataclass

from ..errors import UnreadableError
from ..hashing import content_hash, text_hash
from ..layout import SIDECAR_NAMES
from ..notes.text import decode
from ..patterns import lazy_regex
from ..tree.files import MISSING, UNTRUSTED, StagedFile, read_file, remove_seen, trusted_stamp
from ..tree.home import Home
from ..tree.permissions import Readers, readers_at
from ..uri import join

_HASH_LINE = lazy_regex(r"<!--\s*vikingfs\s+body=([0-9a-f]{16})\s+inputs=([0-9a-f]{16})\s*-->")
_CONFLICT = lazy_regex(r"^<{7}(?: .*)?$", re.MULTILINE)
_HUNK = lazy_regex(r"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)
_GENERATED_LINE = lazy_regex(
    r"\s*$|- `|- .* \([\d,]+\): |[\d,]+ (?:entries in groups|entries, by topic|names? left out)|<!--"
)


@dataclass(frozen=True)
class Sidecar:
    body: str = ""
    inputs: str = ""
    pinned: bool = False
    conflicted: bool = False
    untouchable: bool = False
    """There is something by that name that cannot be read as text."""
    data: bytes | None = None


def render(body: str, inputs: str) -> bytes:
    """Extractive text is its own input."""
    return f"{body}\n\n<!-- vikingfs body={text_hash(body)} inputs={inputs or text_hash(body)} -->\n".encode()


def sidecar_path(directory: str, layer: str) -> str:
    return join(directory, SIDECAR_NAMES[layer])


def read_sidecar(home: Home, directory: str, layer: str) -> Sidecar:
    return read_sidecar_at(home.locate(sidecar_path(directory, layer)))


def read_sidecar_at(location: str) -> Sidecar:
    try:
        data = read_file(location).data
        text = decode(data).text
    except (FileNotFoundError, NotADirectoryError):
        return Sidecar()
    except (OSError, UnreadableError):
        return Sidecar(untouchable=True)
    marks = list(_HASH_LINE.finditer(text))
    if len(marks) > 1 and _looks_generated(text, len(marks)):
        return Sidecar(conflicted=True, data=data)
    mark = marks[-1] if marks else None
    body = (text[: mark.start()] + text[mark.end() :] if mark else text).strip()
    generated = mark is not None and mark[1] == text_hash(body)
    return Sidecar(body, mark[2] if mark else "", pinned=bool(body) and not generated, data=data)


def _looks_generated(merged: str, marks: int) -> bool:
    """Hunks that merged cleanly spoil both hashes, so only the shape is left: an opening line, then a list.

    git's union merge leaves no conflict markers, and keeps the opening line of each side.
    """
    if not _CONFLICT.search(merged):
        return sum(not _GENERATED_LINE.match(line) for line in merged.split("\n")) <= marks
    sides = (_HUNK.sub(side, merged) for side in (r"\1", r"\2"))
    return all(_GENERATED_LINE.match(line) for side in sides for line in side.strip().split("\n")[1:])


def replace_sidecar(
    home: Home, directory: str, layer: str, found: Sidecar, data: bytes | None, readers: Readers
) -> bool:
    """False if someone has saved it since it was found."""
    location, seen = home.locate(sidecar_path(directory, layer)), "" if found.data is None else content_hash(found.data)
    if data is None:
        return remove_seen(location, seen)
    with StagedFile(location, data, durable=False, readers=readers) as staged:
        return staged.take_place_of(seen)


def is_generated(location: str) -> bool:
    sidecar = read_sidecar_at(location)
    return bool(sidecar.inputs) and not sidecar.pinned


def remove_generated(folder: str) -> int:
    generated = [location for name in SIDECAR_NAMES.values() if is_generated(location := os.path.join(folder, name))]
    for location in generated:
        os.unlink(location)
    return len(generated)


def read_sidecars(home: Home, directory: str) -> dict[str, Sidecar]:
    return {layer: read_sidecar(home, directory, layer) for layer in SIDECAR_NAMES}


def sidecars_hash(contents: list[bytes | None]) -> str:
    return content_hash(repr(contents).encode())


def sidecars_stamp(home: Home, directory: str) -> int:
    """Also of what decides how private they must be: the directory's permissions, and its `.gitignore`."""
    stamps, folder = [], home.locate(directory)
    for name in *SIDECAR_NAMES.values(), ".gitignore":
        try:
            info = os.lstat(f"{folder}/{name}")
            stamps.append(trusted_stamp(info) if stat.S_ISREG(info.st_mode) else MISSING)
        except OSError:
            stamps.append(MISSING)
    return UNTRUSTED if UNTRUSTED in stamps else hash((*stamps, readers_at(folder)))


class SidecarSwitch:
    """Sidecars begin with the first `init`, `sync` or `watch`, and end with `clean`."""

    def __init__(self, home: Home, allowed: bool):
        self._home, self.allowed = home, allowed

    @property
    def is_on(self) -> bool:
        # A fresh clone has the sidecars but not the marker.
        return self.allowed and (self._is_marked() or bool(read_sidecar(self._home, "", "abstract").inputs))

    def _is_marked(self) -> bool:
        return os.path.exists(self._home.own("state", "sidecars"))

    def turn_on(self) -> None:
        if self.allowed and not self._is_marked():
            self._home.write_state("sidecars", b"", durable=False)

    def turn_off(self) -> None:
        self._home.drop_state("sidecars")
