"""The page's own routes. They are no part of the API."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from ...agents.hooks import told_at_the_start
from ...editing.batch import Batch
from ...errors import AccessError, ConflictError, InputError
from ...hashing import content_hash
from ...memory.people.agreeing import bring_in_step, is_card_or_fact
from ...memory.people.facts import Facts
from ...memory.people.peers import Peers
from ...models.estimate import estimate_tokens
from ...notes.fact import mark_of
from ...results import Change
from ...sync.writer import editing
from ...tree.contents import read_content
from ...tree.paths import existing
from ...uri import to_path
from ...verbs.access import Access
from ...verbs.table import EVERYTHING
from ...workspace import Workspace
from ..responses import json_response
from .notes import show_note, show_overview, trace_of, versions_of, whereabouts
from .rendering import IMAGE_TYPES


class _Save(BaseModel):
    uri: str
    text: str
    hash: str | None


class _CardLine(BaseModel):
    """With no `old`, it is added. With no `new`, it is removed."""

    peer: str
    old: str = ""
    new: str = ""


class _Forget(BaseModel):
    text: str
    seen: list[dict[str, Any]] | None = None
    """The places of the preview. Without them, it is a preview."""


def router_for_the_page(workspace: Workspace) -> APIRouter:
    router, engine = APIRouter(prefix="/page", include_in_schema=False), workspace._engine

    def answer(request: Request, action: Callable[[Access], object]) -> Response:
        with (access := request.scope["access"]).acting():
            return json_response(engine.run(lambda: action(access)))

    @router.get("/grant")
    def grant(request: Request) -> Response:
        access = request.scope["access"]
        own = {"is_owner": "is_owner" in request.scope, "peer": access.peer}
        folder = content_hash(os.fsencode(workspace.root))[:16]  # drafts are kept by it, as a port may serve another
        return json_response(vars(access.call("revision", {})) | own | {"workspace": folder})

    @router.get("/stat")
    def stat(request: Request, uri: str) -> Response:
        return answer(request, lambda it: vars(it.call("stat", {"uri": uri})) | {"trace": trace_of(it.node(uri))})

    @router.get("/read")
    def read(request: Request, uri: str, part: str = "") -> Response:
        return answer(request, lambda access: show_note(engine, access, uri, part))

    @router.get("/overview")
    def overview(request: Request, uri: str) -> Response:
        return answer(request, lambda access: show_overview(engine, access, uri))

    @router.get("/history")
    def history(request: Request, uri: str) -> Response:
        return answer(request, lambda access: versions_of(engine, access, uri))

    @router.get("/whereabouts")
    def moved_to(request: Request, uri: str, trace: str = "") -> Response:
        return answer(request, lambda access: whereabouts(engine, access, uri, trace))

    @router.get("/image")
    def image(request: Request, uri: str) -> Response:
        with (access := request.scope["access"]).acting():
            if not (kind := IMAGE_TYPES.get(os.path.splitext(uri)[1].lower())):
                raise InputError(f"{uri} is not an image")
            data = engine.run(lambda: read_content(existing(engine.home, access.place(uri))).data)
        return Response(data, media_type=kind)

    @router.get("/start")
    def start(request: Request, project: str = "") -> Response:
        def told(access: Access) -> object:
            _require_all(access)
            text = told_at_the_start(workspace, None, project)
            return {"text": text, "tokens": estimate_tokens(text)}

        return answer(request, told)

    @router.post("/save")
    def save(request: Request, sent: _Save) -> Response:
        access = request.scope["access"]
        path = to_path(access.place(sent.uri))
        follows = is_card_or_fact(path) and access.sees("peers")
        before = engine.run(lambda: Batch(engine.home).peek(path)) if follows else ""
        change: Change = access.call("write", {"uri": sent.uri, "text": sent.text, "expected_hash": sent.hash})
        if follows:
            with access.acting(), editing(engine) as batch:
                bring_in_step(batch, Facts(batch, engine), to_path(change.uri), before)
            change = replace(change, warnings=change.warnings + batch.warnings)
        return json_response(change)

    @router.post("/card")
    def card(request: Request, line: _CardLine) -> Response:
        _require_all(access := request.scope["access"])
        if access.read_only:
            raise AccessError("this access is read-only")
        with access.acting(), editing(engine) as batch:
            peer = (peers := Peers(batch, engine)).existing(line.peer)
            if not line.old:
                peers.add_line(peer, line.new)
            elif not peers.has_line(peer, line.old):
                raise ConflictError("the card no longer has that line")
            elif line.new:
                peers.reword(peer, [mark_of(line.old)], line.new)
            else:
                peers.strike(peer, [mark_of(line.old)])
        return json_response({"warnings": batch.warnings})

    @router.post("/forget")
    def forget(request: Request, sent: _Forget) -> Response:
        if "is_owner" not in request.scope:
            raise AccessError("only the server's own token may forget, as that cannot be undone")
        preview = workspace.forget(sent.text)
        if sent.seen is None:
            return json_response(preview)
        if not {place.sentence for place in preview.places} <= {place.get("sentence") for place in sent.seen}:
            raise ConflictError("more sentences hold those words than in the preview; look at it again")
        return json_response(workspace.forget(sent.text, apply=True))

    return router


def _require_all(access: Access) -> None:
    if not access.sees(EVERYTHING):
        raise AccessError("that needs the whole workspace")
