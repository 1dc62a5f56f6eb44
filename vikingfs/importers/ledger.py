"""What was brought in before. It tells a hand edit from an old copy, and keeps what was deleted from coming back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..editing.batch import Batch
from ..hashing import content_hash
from ..sync.engine import Engine
from ..sync.progress import Progress, silent
from ..sync.writer import indexed
from .items import Imported

_FILE = "imported.json"


def digest(*parts: str | bytes) -> str:
    return content_hash(repr(parts).encode())[:24]


class Ledger:
    """It holds hashes and names, and no text that a purge would have to erase."""

    def __init__(self, batch: Batch):
        self.batch = batch
        self.entries: dict[str, str] = {}
        with suppress(ValueError, TypeError):
            self.entries = dict(json.loads(batch.home.read_state(_FILE) or "{}"))
        self._before = dict(self.entries)

    def is_new(self, *parts: str) -> bool:
        """True only the first time."""
        key = digest(*parts)
        was_known, self.entries[key] = key in self.entries, ""
        return not was_known

    def save(self) -> None:
        if changes := {key: value for key, value in self.entries.items() if self._before.get(key) != value}:
            self.batch.home.write_state(_FILE, json.dumps(Ledger(self.batch).entries | changes).encode())


@contextmanager
def step(engine: Engine, report: Imported, kept: list[Ledger], progress: Progress = silent) -> Iterator[Ledger]:
    """One commit. A dry run commits nothing, and goes on with the ledger and batch in `kept`."""
    if report.dry_run:
        kept[:] = kept or [Ledger(Batch(engine.home))]
        yield kept[0]
        return
    with engine.changing("files"):
        yield (ledger := Ledger(batch := Batch(engine.home)))
        paths = batch.commit()
    ledger.save()
    report.warnings += batch.warnings + (indexed(engine, paths, describe=False, progress=progress) if paths else [])
