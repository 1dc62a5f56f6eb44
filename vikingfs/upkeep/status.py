"""`status`: how the index stands, with what waits for the chat model or for the owner."""

from dataclasses import replace

from ..results import Status
from ..sync.engine import Engine
from ..sync.status import status_of
from .approving import unapproved


def status(engine: Engine) -> Status:
    found = replace(status_of(engine), unapproved=unapproved(engine.home))
    if not engine.home.chat:
        return found
    from ..background.tending import pending_jobs  # slow to import

    return replace(found, chat_pending=len(pending_jobs(engine)))
