"""A mark that changes when the index or one node does."""

from dataclasses import dataclass

from ..hashing import content_hash
from ..layers.sidecars import sidecars_stamp
from ..sync.engine import Engine
from ..tree.files import stamp_at
from ..tree.paths import resolve


@dataclass(frozen=True)
class Revision:
    revision: str
    root: str
    read_only: bool


def revision_of(engine: Engine, uri: str) -> str:
    def state() -> object:
        target, index = resolve(engine.home, uri), engine.index
        own = stamp_at(target.location), target.is_dir and sidecars_stamp(engine.home, target.path)
        return index.reader.revision(), bool(index.reader.stale_directories()), own

    return content_hash(repr(engine.run(state)).encode())[:16]
