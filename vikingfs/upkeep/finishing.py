"""Finishes a change to many files that was interrupted."""

import logging
from functools import partial

from ..background.syncing import change
from ..editing.commit import finish_commit
from ..editing.unfinished import COMMIT, Unfinished
from ..errors import UnreadableError
from ..results import Change
from ..sync.engine import Engine
from ..sync.writer import indexed
from ..uri import to_uri
from .forgetting import FORGET, finish_forgetting
from .purge import PURGE, finish_purge
from .relink import MOVE, finish_move

log = logging.getLogger("vikingfs")


def finish(engine: Engine, task: Unfinished) -> Change | None:
    try:
        plan, steps = task.read()
    except ValueError as error:
        log.warning("the record of an interrupted %s is dropped, as it cannot be used: %s", task.kind, error)
        task.end()
        return None
    if task.kind == COMMIT:
        left = finish_commit(engine.home, plan)
        task.end()
        log.warning("finished a change to %s files that was interrupted", len(plan))
        for warning in indexed(engine, [path for path, *_ in plan]):
            log.warning("%s", warning)
        for path in left:
            log.warning("%s was saved in between, and is left as it is", to_uri(path))
        return None
    if task.kind not in (PURGE, FORGET, MOVE):
        raise UnreadableError("a later release of vikingfs began it")
    if task.kind == PURGE:
        done = finish_purge(engine, task, plan)
    elif task.kind == FORGET:
        done = finish_forgetting(engine, task, plan)
    else:
        done = change(engine, partial(finish_move, engine, task, plan, steps))
    for line in f"finished the interrupted {task.kind} of {done.moved_from or done.uri}", *done.warnings:
        log.warning("%s", line)
    return done
