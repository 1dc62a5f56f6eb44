"""A workspace's settings, index and model, kept open and put right when they change or break."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from ..config import MULTILINGUAL_MODEL, EmbeddingConfig
from ..editing.queued import Queue
from ..editing.unfinished import Unfinished, tasks
from ..errors import AccessError, ModelError, VikingError, from_os_error
from ..index.backend import Index
from ..index.opening import backend_of
from ..layers.sidecars import SidecarSwitch
from ..models.provider import ModelProvider, RerankerProvider
from ..results import Change, Problem, SyncReport
from ..tree import arrears
from ..tree.files import stamp_at
from ..tree.home import Home, location_of
from ..tree.locks import Lock, holds_a_lock
from ..tree.presence import BEHIND, CURRENT, SUSPENDED, watchers
from ..uri import to_uri
from .embedding import embed_backlog
from .model_choice import NOTICE, choose_model
from .progress import Progress, silent

if TYPE_CHECKING:
    from ..models.embedders import Embedder

T = TypeVar("T")
log = logging.getLogger("vikingfs")

_ATTEMPTS = 4
_RETRY_SECONDS = 60


class Engine:
    def __init__(
        self,
        root: str | os.PathLike[str],
        state_dir: str | os.PathLike[str] | None,
        sidecars: bool,
        progress: Progress | None,
        finish: Callable[["Engine", Unfinished], Change | None],
    ):
        self._state_dir, self._allows_sidecars = None if state_dir is None else location_of(state_dir), sidecars
        self._configure(Home(root, self._state_dir))
        self._finish, self._retry_at = finish, dict[str, float]()
        self.queue = Queue()
        self.progress: Progress = progress or silent

    def _configure(self, home: Home) -> None:
        self.home = home
        self.sidecars = SidecarSwitch(home, self._allows_sidecars and home.config.sidecars)
        self.models = ModelProvider(home.config.embedding, home.root, home.refusal("embedding"))
        self.rerankers = RerankerProvider(home.config.reranker, home.root, uses_hub=self.models.uses_hub)
        self.backend = backend_of(home)
        self._caught_up: Index | None = None
        self.unlistable: dict[str, str] = {}

    def embedder(self, tell: Callable[[str], object] = log.warning) -> "Embedder":
        """For all that makes vectors of the notes. In a new workspace, their language chooses it."""
        with suppress(OSError):  # settings that cannot be written stay as they are
            if self.models.is_default and choose_model(self.home, self.index.reader):
                tell(NOTICE)
                self.home.config = replace(self.home.config, embedding=EmbeddingConfig(MULTILINGUAL_MODEL))
                self.models = ModelProvider(self.home.config.embedding, self.home.root)
        return self.models.embedder()

    def reload_config(self) -> None:
        is_approved = any(map(self.home.may_use, self.home.unapproved.values()))
        if is_approved or stamp_at(self.home.config_file) != self.home.config_stamp:
            home = Home(self.home.root, self._state_dir)
            if (home.config, home.unapproved) == (self.home.config, self.home.unapproved):
                self.home.config_stamp = home.config_stamp
            else:
                self._configure(home)

    @property
    def index(self) -> Index:
        return self.backend.open()

    def run(self, action: Callable[[], T]) -> T:
        """Run something that may be repeated, and again if the back end has mended what it failed on."""
        try:
            self.finish_interrupted()
            for _ in range(_ATTEMPTS - 1):
                with self.backend.attempt():
                    return action()
            return action()
        except OSError as error:
            raise from_os_error(error) from None

    def _interrupted(self) -> list[Unfinished]:
        return [task for task in tasks(self.home) if time.monotonic() >= self._retry_at.get(task.name, 0)]

    def finish_interrupted(self) -> list[Change]:
        """Completes the changes to many files that a killed process had begun, and the work of hooks that have returned."""
        self.reload_config()
        self.queue.finish(self.home)
        if holds_a_lock() or not self._interrupted() or not Lock(self.home, "files").is_free:
            return []
        finished = []
        with Lock(self.home, "generated").held(), Lock(self.home, "files").held():
            for task in self._interrupted():
                try:
                    finished.append(self._finish(self, task))
                except (VikingError, OSError) as error:  # it must not block every other verb
                    self._retry_at[task.name] = time.monotonic() + _RETRY_SECONDS
                    log.warning("an interrupted %s cannot be finished yet: %s", task.kind, from_os_error(error))
        return list(filter(None, finished))

    @contextmanager
    def changing(self, *names: str) -> Iterator[None]:
        """Holds the named locks for a change to the files, which starts from a tree that nothing has left half done."""
        try:
            is_outermost = not holds_a_lock()
            while True:
                self.finish_interrupted()
                self.home.create()
                with ExitStack() as locks:
                    for name in names:
                        locks.enter_context(Lock(self.home, name).held())
                    if not (is_outermost and "files" in names and self._interrupted()):
                        yield
                        return
        except OSError as error:
            raise from_os_error(error) from None

    def reconcile(
        self,
        paths: Iterable[str] = ("",),
        *,
        levels: int | None = None,
        distrust: bool = False,
        progress: Progress | None = None,
        describe: bool = True,
        may_put_off: bool = False,
    ) -> SyncReport:
        """With `may_put_off`, it does not wait for a large directory to be described."""
        from .reconcile import reconcile

        index, owed = self.index, arrears.noted(self.home)
        report, unlistable = reconcile(
            self.home,
            index,
            self.sidecars,
            paths,
            levels=levels,
            distrust=distrust,
            progress=progress or self.progress,
            describe=describe,
            put_off=self._put_off if may_put_off else None,
        )
        if unlistable is not None:
            self._caught_up, self.unlistable = index, unlistable
            arrears.settle(self.home, owed)
        return report

    def _put_off(self) -> bool:
        from .describing.later import describe_later

        return describe_later(self.home, self._state_dir, self.sidecars.allowed)

    def catch_up(self) -> None:
        """Before the first search, unless a watcher is doing it, and before each one while the watcher is stuck."""
        index, states = self.index, {watcher.state for watcher in watchers(self.home)}
        is_followed = CURRENT in states and index.is_complete and SUSPENDED not in states
        may_be_behind = self._caught_up is not index or states & {BEHIND, SUSPENDED}
        if (may_be_behind and not is_followed) or arrears.noted(self.home):
            self.reconcile(may_put_off=not states)

    def sync(self, embed: str, distrust: bool) -> SyncReport:
        started = time.monotonic()
        index = self.index
        self.sidecars.turn_on()
        report = self.reconcile(distrust=distrust)
        with index.read():
            pass  # opens the keyword index, so that damage is mended now
        if self.models.enabled:
            if embed != "none":
                self._embed(index, embed, report)
            report.pending = sum(index.reader.backlog())
        if embed != "none":
            self._fetch_vocabulary(report)
        if report.changed or report.removed:
            with index.write() as writer:
                writer.trim_vectors()
        report.skipped = [Problem(to_uri(path), reason) for path, reason in index.reader.skipped()]
        report.seconds = round(time.monotonic() - started, 3)
        if self.unlistable:
            raise AccessError(f"{self.unlistable_warnings()[0]}; the rest is synced")
        return report

    def _embed(self, index: Index, embed: str, report: SyncReport) -> None:
        self.models.forget_failure()
        try:
            report.embedded = embed_backlog(index, self.embedder(report.notices.append), embed, self.progress)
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
        self.backend.close()
