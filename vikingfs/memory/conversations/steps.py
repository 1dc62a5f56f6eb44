"""Several changes that each reach the disk by themselves, and the index together, as each visit there is slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from ...editing.batch import Batch
from ...sync.engine import Engine
from ...sync.progress import silent
from ...sync.writer import indexed

_MANY_FILES = 100


class Steps:
    """Leaving it indexes what was done, after an error too."""

    def __init__(self, engine: Engine):
        self.engine = engine
        self.warnings: list[str] = []
        self.paths: list[str] = []
        """Those that are yet to be indexed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None or issubclass(error, Exception):
            self.index()

    @contextmanager
    def editing(self, lock: str = "files") -> Iterator[Batch]:
        with self.engine.changing(lock):
            yield (batch := Batch(self.engine.home))
            if batch.pending:
                with self.engine.changing("files"):
                    self.paths += batch.commit()
        self.warnings += batch.warnings

    def index(self) -> None:
        paths, self.paths = self.paths, []
        if paths:
            progress = self.engine.progress if len(paths) > _MANY_FILES else silent
            self.warnings += indexed(self.engine, paths, progress=progress)
