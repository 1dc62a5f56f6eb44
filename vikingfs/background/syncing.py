"""`sync` and the writing verbs, together with their part in the memory layer.

That layer is imported only where there are sessions or a chat model.
"""

import os
from collections.abc import Callable

from ..editing.edits import Editor
from ..errors import VikingError
from ..layout import SESSIONS
from ..results import Change, SyncReport
from ..sync.embedding import check_stage
from ..sync.engine import Engine
from ..sync.writer import apply
from ..uri import is_within, to_path


def sync(engine: Engine, embed: str, rehash: bool, chat: bool, dry_run: bool) -> SyncReport:
    check_stage(embed)
    config = engine.home.chat
    if dry_run:
        from .tending import estimate_sync

        return estimate_sync(engine)
    report = engine.sync(embed, rehash)
    report.warnings += filter(None, [engine.home.refusal("chat")])
    if config or os.path.isdir(engine.home.locate(SESSIONS)):
        from .tending import finish_sync

        generation = engine.index.reader.revision()
        finish_sync(engine, report, config.max_calls if config and chat else 0, engine.progress)
        if engine.index.reader.revision() != generation:
            again = engine.sync(embed, False)  # embeds what was written
            report.embedded, report.pending = report.embedded + again.embedded, again.pending
    return report


def change(engine: Engine, edit: Callable[[Editor], Change]) -> Change:
    """A summary must not go on saying what was just edited out of its transcript."""
    done = apply(engine, edit)
    if any(uri and is_within(to_path(uri), SESSIONS) for uri in (done.uri, done.moved_from)):
        from .tending import repair_memory

        try:
            done.warnings.extend(engine.run(lambda: repair_memory(engine)))
        except VikingError as error:
            done.warnings.append(f"saved, but summaries and rollups were not checked: {error}")
    return done
