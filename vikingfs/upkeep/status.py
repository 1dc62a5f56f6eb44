"""`status`: how the index stands, with what waits for the chat model or for the owner."""

from dataclasses import replace

from ..results import Status
from ..sync.engine import Engine
from ..sync.model_choice import advice_on_model
from ..sync.status import status_of
from ..sync.survey import Surveyor
from ..uri import to_uri
from .approving import unapproved
from .conflicts import conflict_copies
from .unsearched import advice_for, by_suffix


def status(engine: Engine) -> Status:
    survey = Surveyor(engine.home, engine.index.reader).survey([""])
    found = status_of(engine, survey)
    attachments, skipped = (
        [item.path for item in survey.files if item.kind == "attachment"],
        {p.uri for p in found.skipped},
    )
    on_model = advice_on_model(engine.index.reader) if engine.models.is_default else []
    found = replace(
        found,
        unapproved=unapproved(engine.home),
        unsearched=by_suffix(
            attachments + [item.path for item in survey.files if item.form and to_uri(item.path) in skipped]
        ),
        conflicts=[to_uri(path) for path in conflict_copies(engine.home, [item.path for item in survey.files])],
        advice=on_model + advice_for(attachments, engine.home.config.source_code),
    )
    if not engine.home.chat:
        return found
    from ..background.tending import pending_jobs  # slow to import

    return replace(found, chat_pending=len(pending_jobs(engine)))
