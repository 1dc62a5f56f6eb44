"""A workspace's settings, index and model, kept open and put right when they change or break."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..errors import AccessError, ModelError, StorageError, VikingError, from_os_error
from ..index.store import Index, erase_index, is_damage, rescue_vectors
from ..layers.sidecars import SidecarSwitch
from ..models.provider import ModelProvider
from ..results import Problem, SyncReport
from ..tree.files import stamp_at
from ..tree.home import Home, location_of
from ..tree.locks import Lock
from ..uri import to_uri
from .embedding import check_stage, embed_backlog
from .presence import is_watched
from .progress import Progress, silent

T = TypeVar("T")
log = logging.getLogger("vikingfs")


class Engine:
    def __init__(
        self,
        root: str | os.PathLike[str],
        state_dir: str | os.PathLike[str] | None,
        sidecars: bool,
        progress: Progress | None,
    ):
        self._state_dir, self._allows_sidecars = None if state_dir is None else location_of(state_dir), sidecars
        self._configure(Home(root, self._state_dir))
        self.lock = Lock(self.home.locks, "index")
        self.progress: Progress = progress or silent

    def _configure(self, home: Home) -> None:
        self.home = home
        self.sidecars = SidecarSwitch(home, self._allows_sidecars and home.config.sidecars)
        self.models = ModelProvider(home.config.embedding, home.root)
        self._index: Index | None = None
        self._caught_up: Index | None = None
        self.unlistable: dict[str, str] = {}

    def reload_config(self) -> None:
        if stamp_at(self.home.config_file) != self.home.config_stamp:
            home = Home(self.home.root, self._state_dir)
            if home.config == self.home.config:
                self.home.config_stamp = home.config_stamp
            else:
                self._configure(home)

    @property
    def index(self) -> Index:
        index = self._index
        if index is None or index.is_replaced:
            self.home.create()
            index = self._index = Index(self.home, self.lock)
            index.check_version()
        return index

    def run(self, action: Callable[[], T]) -> T:
        """Run something that may be repeated, and if it meets a damaged index, again on a new one."""
        for attempts_left in 2, 1, 0:
            try:
                self.reload_config()
                return action()
            except (sqlite3.Error, VikingError, OSError) as error:
                index = self._index
                replaced = index is not None and index.is_replaced
                if not (attempts_left and (replaced or is_damage(error))):
                    raise _public(error) from None
                if not replaced:
                    log.warning("rebuilding the index: %s", error)
                    self.discard_index(index)
        raise AssertionError

    def discard_index(self, damaged: Index | None = None, *, keep_vectors: bool = True) -> None:
        with self.lock.held():
            if damaged is None or not damaged.is_replaced:  # another process may have been quicker
                if os.name == "nt" and self._index:
                    self._index.close()  # an open file cannot be deleted there
                if keep_vectors:
                    rescue_vectors(self.home.index)
                erase_index(self.home.index)
            self._index = None

    def reconcile(
        self,
        paths: Iterable[str] = ("",),
        *,
        levels: int | None = None,
        distrust: bool = False,
        progress: Progress | None = None,
        describe: bool = True,
    ) -> SyncReport:
        from .reconcile import reconcile

        index = self.index
        report, unlistable = reconcile(
            self.home,
            index,
            self.sidecars,
            paths,
            levels=levels,
            distrust=distrust,
            progress=progress or self.progress,
            describe=describe,
        )
        if unlistable is not None:
            self._caught_up, self.unlistable = index, unlistable
        return report

    def catch_up(self) -> None:
        """Before the first search, unless a watcher is doing it."""
        index = self.index
        if self._caught_up is not index and not (index.is_complete and is_watched(self.home)):
            self.reconcile()

    def sync(self, embed: str, distrust: bool) -> SyncReport:
        check_stage(embed)
        started = time.monotonic()
        index = self.index
        self.sidecars.turn_on()
        report = self.reconcile(distrust=distrust)
        with index.reading():
            pass  # opens the keyword index, so that damage is mended now
        if self.models.enabled:
            if embed != "none":
                self._embed(index, embed, report)
            report.pending = index.vectors.pending
        if embed != "none":
            self._fetch_vocabulary(report)
        if report.changed or report.removed:
            with index.writing():
                index.vectors.drop_unused()
        report.skipped = [Problem(to_uri(path), reason) for path, reason in index.catalog.skipped()]
        report.seconds = round(time.monotonic() - started, 3)
        if self.unlistable:
            raise AccessError(f"{self.unlistable_warnings()[0]}; the rest is synced")
        return report

    def _embed(self, index: Index, embed: str, report: SyncReport) -> None:
        self.models.forget_failure()
        try:
            report.embedded = embed_backlog(index, self.models.embedder(), embed, self.progress)
        except ModelError as error:
            report.warnings.append(f"searching by keywords only: {error}")

    def _fetch_vocabulary(self, report: SyncReport) -> None:
        """Unless the settings name one, a workspace that does not use the hub for its model is not sent there for this."""
        from ..models.tokens import download_vocabulary

        config = self.home.config
        try:
            if config.tokenizer != "auto" or (self.models.uses_hub and not report.warnings):
                download_vocabulary(config.tokenizer)
        except ModelError as error:
            report.warnings.append(f"token budgets use a fallback: {error}")

    def unlistable_warnings(self) -> list[str]:
        return [
            f"cannot list {to_uri(path)} ({reason}), so nothing in it was updated or dropped; "
            "fix its permissions or add it to .vikingignore"
            for path, reason in self.unlistable.items()
        ]

    def close(self) -> None:
        index, self._index = self._index, None
        if index:
            index.close()


def _public(error: Exception) -> Exception:
    if isinstance(error, VikingError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    return StorageError(f"cannot use the index: {error}; check the free space and permissions of its folder")
