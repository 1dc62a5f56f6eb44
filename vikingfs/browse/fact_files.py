"""The facts in a folder. Each file is looked at, but parsed only if neither this process nor the index has it as it is."""

import json
import os
from contextlib import suppress
from functools import lru_cache

from ..editing.batch import Batch, entries_in
from ..errors import UnreadableError, UnsafePathError, VikingError
from ..hashing import content_hash
from ..layout import NOTE_SUFFIXES
from ..notes.fact import FactNote, parse
from ..notes.text import decode
from ..sync.engine import Engine
from ..sync.field_rows import STATES
from ..tree.files import UNTRUSTED, stamp_of, trusted_stamp_at

_Stamped = dict[str, tuple[int, FactNote]]
_WORTH_A_QUERY = 4


@lru_cache(maxsize=1024)
def _last_seen(location: str) -> list[_Stamped]:
    """Just one, which is replaced whole, as threads share it."""
    return [{}]


def facts_in(batch: Batch, folder: str, engine: Engine | None) -> dict[str, FactNote]:
    """By path, and without those that cannot be read. They are as on disk, whatever the batch is to change."""
    root, last = batch.home.root, _last_seen(batch.home.locate(folder))
    paths, before, found = entries_in(batch.home, folder, NOTE_SUFFIXES)[1], last[0], _Stamped()
    for path in paths:
        try:
            if (known := before.get(path)) and known[0] == stamp_of(os.lstat(f"{root}/{path}")):
                found[path] = known
        except OSError:
            continue
    rest = [path for path in paths if path not in found]
    indexed = _indexed(engine, folder) if engine and len(rest) >= _WORTH_A_QUERY else {}
    for path in rest:
        if read := _read(batch, path, *indexed.get(path, (UNTRUSTED, "", ""))):
            found[path] = read
    last[0] = found
    return {path: found[path][1] for path in paths if path in found}


def _indexed(engine: Engine, folder: str) -> dict[str, tuple[int, str, str]]:
    with suppress(VikingError, OSError):
        return {
            path: (stamp, digest, note) for path, stamp, digest, note in engine.index.reader.field_in(folder, STATES)
        }
    return {}


def _read(batch: Batch, path: str, stamp: int, digest: str, indexed: str) -> tuple[int, FactNote] | None:
    if stamp != UNTRUSTED and stamp == trusted_stamp_at(batch.home.locate(path)):
        return stamp, FactNote(*json.loads(indexed))
    try:
        if (content := batch.load(path)) is None:
            return None
        is_indexed = content_hash(content.data) == digest
        return content.stamp, FactNote(*json.loads(indexed)) if is_indexed else parse(path, decode(content.data).text)
    except (OSError, UnreadableError, UnsafePathError):
        batch.peek(path)  # which says what is wrong
        return None
