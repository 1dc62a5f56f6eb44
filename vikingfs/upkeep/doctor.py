"""Checks everything derived against the files, and repairs it when asked."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..editing.history import remove_whole
from ..editing.unfinished import tasks
from ..errors import IndexDamagedError, ModelError
from ..layers.sidecars import read_sidecars, sidecars_hash
from ..layers.words import counted
from ..models.tokens import token_counter
from ..results import Check, Diagnosis
from ..sync.engine import Engine
from ..sync.status import count_unsynced
from ..sync.survey import Surveyor
from ..tree.files import TEMP_PREFIX
from ..tree.locks import Lock
from ..uri import to_uri

_WATCH_LIMIT = "/proc/sys/fs/inotify/max_user_watches"
_ABANDONED_SECONDS = 60


def diagnose(engine: Engine, fix: bool) -> Diagnosis:
    checks = engine.run(lambda: _run_checks(engine))
    failed = {check.name: check for check in checks if not check.ok}
    if fix and failed:
        engine.run(lambda: _repair(engine, set(failed)))
        checks = [
            replace(check, fixed=True, detail=failed[check.name].detail) if check.ok and check.name in failed else check
            for check in engine.run(lambda: _run_checks(engine))
        ]
    return Diagnosis(all(check.ok for check in checks), checks)


def _run_checks(engine: Engine) -> list[Check]:
    checks = [_checked(name, audit) for name, audit in engine.backend.audits().items()]
    if checks[0].ok:
        checks += [_checked("files", lambda: _files(engine)), _checked("sidecars", lambda: _sidecars(engine))]
    directories, leftovers = _walk_everything(engine.home.root)
    found = f"{counted(len(leftovers), 'temporary file')} from interrupted writes"
    if waiting := [task.kind for task in tasks(engine.home)] if Lock(engine.home, "files").is_free else []:
        checks.append(Check("unfinished", False, f"an interrupted {' and '.join(waiting)} cannot be finished yet"))
    return [*checks, Check("leftovers", not leftovers, found), _models(engine), _watch_limit(directories)]


def _checked(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except IndexDamagedError as error:
        return Check(name, False, str(error))


def _files(engine: Engine) -> str:
    survey = Surveyor(engine.home, engine.index.reader, distrust=True).survey([""])
    if survey.unlistable:
        raise IndexDamagedError(
            "; ".join(f"cannot list {to_uri(path)}: {why}" for path, why in survey.unlistable.items())
        )
    if unsynced := count_unsynced(engine.home, engine.index, survey, {}):
        raise IndexDamagedError(f"{counted(unsynced, 'file')} new, changed or gone since the last sync")
    return f"the content of {counted(engine.index.reader.totals()[0], 'file')} matches the catalog"


def _sidecars(engine: Engine) -> str:
    if not engine.sidecars.is_on:
        return "not in use"
    reader, wrong = engine.index.reader, []
    directories = [place.id for place in reader.within("") if place.is_dir]
    for node in reader.nodes(directories):
        found = read_sidecars(engine.home, node.path)
        if node.hash != sidecars_hash([sidecar.data for sidecar in found.values()]):
            wrong.append(to_uri(node.path))
    if wrong:
        raise IndexDamagedError(
            f"those of {counted(len(wrong), 'directory')} are missing or out of step, such as in {wrong[0]}"
        )
    return f"those of {counted(len(directories), 'directory')} match the catalog"


def _models(engine: Engine) -> Check:
    tokens = f"tokens are counted by {token_counter(engine.home.config.tokenizer).name}"
    if not engine.models.enabled:
        return Check("models", True, f"no embedding model, as configured; {tokens}")
    try:
        engine.models.forget_failure()
        width = len(engine.models.embedder(download=False).embed_query("a test").vector)
    except ModelError as error:
        return Check("models", False, str(error))
    return Check("models", True, f"{engine.models.description} gives {width} dimensions; {tokens}")


def _walk_everything(root: str) -> tuple[int, list[str]]:
    """The number of directories, hidden ones too, and the temporary files that nobody is still writing."""
    count, leftovers = 0, []
    for folder, directories, files in os.walk(root):
        count += 1
        for location in (os.path.join(folder, name) for name in directories + files if name.startswith(TEMP_PREFIX)):
            with suppress(FileNotFoundError):
                if time.time() - os.lstat(location).st_ctime > _ABANDONED_SECONDS:
                    leftovers.append(location)
    return count, leftovers


def _watch_limit(directories: int) -> Check:
    try:
        with open(_WATCH_LIMIT, encoding="ascii") as file:
            limit = int(file.read())
    except (OSError, ValueError):
        return Check("watch limit", True, "none on this system")
    advice = "; `watch` will poll unless you raise fs.inotify.max_user_watches" if directories > limit else ""
    return Check("watch limit", directories <= limit, f"{directories:,} of {limit:,} watches needed{advice}")


def _repair(engine: Engine, failed: set[str]) -> None:
    if failed & set(engine.backend.audits()):
        engine.backend.discard(keep_vectors="vectors" not in failed)
    for location in _walk_everything(engine.home.root)[1] if "leftovers" in failed else ():
        remove_whole(location)
    with engine.index.write() as writer:
        writer.mark_stale(None)
    engine.reconcile(distrust=True)
    if "models" in failed:
        with suppress(ModelError):  # the check says why
            engine.models.embedder()
