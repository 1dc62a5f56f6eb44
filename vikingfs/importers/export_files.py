"""Finds the conversations in a chat service's export: a ZIP, its unpacked folder, or the JSON file itself."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import InputError, NotFoundError
from ..sync.progress import Progress
from .items import Failed
from .json_arrays import values_in

_NAME = re.compile(r"(?:[^/]+/)?conversations(?:-\d+)?\.json")
_BLOCK = 1 << 16


class _File(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def conversations_in(source: str, progress: Progress) -> Iterator[object]:
    """As JSON gives them. A file that breaks off ends with a `Failed`, and the next file goes on."""
    done = 0

    def blocks(file: _File) -> Iterator[bytes]:
        nonlocal done
        with file.open() as opened:
            while block := opened.read(_BLOCK):
                done += len(block)
                progress("Importing, in MB", done >> 20, total >> 20)
                yield block

    with ExitStack() as stack:
        files = _files(source, stack)
        total = sum(file.size for file in files)
        for file in files:
            count = 0
            try:
                for value in values_in(blocks(file)):
                    count += 1
                    yield value
            except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
                where = f"after conversation {count:,}" if count else "at all"
                cause = f"it cannot be read {where} ({error}); download the export again, and repeat the import"
                if not count and len(files) == 1:
                    raise InputError(f"{file.name}: {cause}") from None
                yield Failed(file.name, cause)


def is_zip(location: str) -> bool:
    """By its start, which one that is cut off has too."""
    if not os.path.isfile(location):
        return False
    with open(location, "rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _files(source: str, stack: ExitStack) -> list[_File]:
    if is_zip(source):
        try:
            archive = stack.enter_context(zipfile.ZipFile(source))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise InputError(f"{source} is a ZIP that is cut off or damaged; download the export again") from None
        found = {
            entry.filename: _File(f"{entry.filename} in {source}", entry.file_size, partial(archive.open, entry))
            for entry in archive.infolist()
        }
    elif os.path.isdir(source):
        paths = [*Path(source).glob("conversations*.json"), *Path(source).glob("*/conversations*.json")]
        found = {path.relative_to(source).as_posix(): _on_disk(path) for path in paths}
    else:
        return [_on_disk(Path(source))]
    if not (names := sorted(filter(_NAME.fullmatch, found))):
        raise NotFoundError(
            f"{source} holds no conversations.json, so it is not an export of ChatGPT or Claude.ai; "
            "for documents, use `vikingfs add` on their folder"
        )
    return [found[name] for name in [name for name in names if "/" not in name] or names]


def _on_disk(path: Path) -> _File:
    return _File(str(path), path.stat().st_size, lambda: path.open("rb"))
