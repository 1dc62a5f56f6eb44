"""Reading another program's files and databases without touching them."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from ..errors import ConflictError, InputError, NotFoundError, UnreadableError, reason_of
from ..layout import IMPORTED, SOUL
from ..notes.text import decode
from ..tree.files import read_file, stamp_at
from .items import Curated, Note, SkillFolder, Skipped, SourceItem

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def require_any(folder: str, what: str, *names: str) -> None:
    if not any(os.path.exists(os.path.join(folder, name)) for name in names):
        raise NotFoundError(f"{folder} is not {what}: it has none of {', '.join(names)}")


def from_file(location: str, make: Callable[[str], SourceItem]) -> Iterator[SourceItem]:
    try:
        if (text := decode(read_file(os.path.realpath(location)).data).text).strip():
            yield make(text)
    except FileNotFoundError:
        return
    except (OSError, UnreadableError) as error:
        yield Skipped(location, reason_of(error))


def curated_file(location: str, target: str) -> Iterator[SourceItem]:
    return from_file(location, lambda text: Curated(target, text))


def note_file(location: str, path: str, spare_path: str = "") -> Iterator[SourceItem]:
    return from_file(location, lambda text: Note(path, text, location, spare_path))


def soul_file(folder: str, kind: str) -> Iterator[SourceItem]:
    return note_file(os.path.join(folder, "SOUL.md"), SOUL, f"{IMPORTED}/{kind}/SOUL.md")


def files_in(folder: str, suffix: str) -> Iterator[tuple[str, str]]:
    """(relative path, location), at any depth and in order."""
    for above, directories, names in os.walk(folder):
        directories[:] = sorted(name for name in directories if name[0] != ".")
        for name in sorted(name for name in names if name.lower().endswith(suffix) and name[0] != "."):
            yield os.path.relpath(location := os.path.join(above, name), folder).replace(os.sep, "/"), location


def skills_in(folder: str) -> Iterator[SourceItem]:
    found = [
        os.path.dirname(location) for path, location in files_in(folder, "skill.md") if location.endswith("SKILL.md")
    ]
    found = [at for at in found if os.path.basename(at) != "vikingfs-maintenance"]  # `install` put it there
    return (SkillFolder(at) for at in found if not any(at.startswith(other + os.sep) for other in found))


def json_lines(location: str, skipped: list[Skipped], end: int = sys.maxsize) -> Iterator[dict[str, Any]]:
    """Those of the first `end` bytes."""
    try:
        with zstd.open(location) if location.endswith(".zst") else open(location, "rb") as file:
            for number, data in enumerate(file, 1):
                if (end := end - len(data)) < 0:
                    return
                try:
                    value = json.loads(line) if (line := data.decode("utf-8-sig", "replace").strip()) else {}
                except (ValueError, RecursionError):
                    value = None
                if not isinstance(value, dict):
                    skipped.append(Skipped(f"{location}, line {number}", "not a JSON object"))
                elif value:
                    yield value
    except OSError as error:
        skipped.append(Skipped(location, reason_of(error)))
    except (EOFError, zstd.ZstdError) as error:
        skipped.append(Skipped(location, f"the rest of it cannot be unpacked: {error}"))


def loaded(text: object, kind: type[Any]) -> Any:
    """The JSON in a column, or an empty value if it is not of that kind."""
    try:
        value = json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, kind) else kind()


@contextmanager
def database(location: str) -> Iterator[Callable[..., list[dict[str, Any]]]]:
    """Queries a copy, because SQLite writes beside a database even to read it."""
    with tempfile.TemporaryDirectory() as folder:
        copy, suffixes = os.path.join(folder, "copy"), ("", "-wal")
        for _ in range(5):
            before = [stamp_at(location + suffix) for suffix in suffixes]
            for suffix in suffixes:
                if not suffix or os.path.exists(location + suffix):
                    shutil.copyfile(location + suffix, copy + suffix)
            if before == [stamp_at(location + suffix) for suffix in suffixes]:
                break
        else:
            raise ConflictError(f"{location} keeps changing; stop the program that writes it, and try again")
        with closing(sqlite3.connect(copy)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")

            def rows(sql: str, *values: object) -> list[dict[str, Any]]:
                try:
                    return [dict(row) for row in connection.execute(sql, values)]
                except sqlite3.Error as error:
                    raise InputError(f"{location} is damaged, or is not that program's database: {error}") from None

            yield rows
