"""What vikingfs on another machine needs beside the verbs. These routes are its own, and no part of the API."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from ..agents.hooks import respond
from ..agents.live import LiveContext
from ..agents.tools import Tools
from ..client.connection import Greeting
from ..importers.hook_event import HookEvent
from ..uri import ROOT
from ..verbs.access import Access
from ..verbs.internals import current_config, run_as_verb
from ..verbs.recording import capture_sent
from ..verbs.table import EVERYTHING
from ..workspace import Workspace
from .responses import json_response


class _Hook(BaseModel):
    name: str
    session: str
    project: str = ""
    is_captured: bool = True
    messages: list[dict[str, Any]] = []
    prompt: str = ""
    source: str = ""
    was_unheard: bool = False
    client: str = "claude-code"
    parent: str = ""


class _ToolCall(BaseModel):
    name: str
    arguments: Any = None
    read_only: bool = False
    under: str = ROOT


class _Listing(BaseModel):
    where: list[str] | None = None
    sort: str = ""


def tools_for(workspace: Workspace, access: Access, read_only: bool = False, under: str = ROOT) -> Tools:
    """Those of a token, or fewer."""
    return Tools(workspace, read_only=access.read_only or read_only, under=access.place(under), peer=access.peer)


def router_for_clients(workspace: Workspace) -> APIRouter:
    router = APIRouter(prefix="/client", include_in_schema=False)

    def greeting_for(access: Access) -> Greeting:
        capture = current_config(workspace).capture
        excluded = ([], []) if access.top else ([*capture.exclude_projects], [*capture.exclude_tools])
        return Greeting(access.peer, access.read_only, access.top, *excluded)

    @router.post("/greeting")
    async def greeting(request: Request) -> Response:
        """Not in a thread: they may all be taken, and a late greeting counts as a server that is down."""
        return json_response(greeting_for(request.scope["access"]))

    @router.post("/hook")
    def hook(request: Request, sent: _Hook) -> Response:
        greeting_for(access := request.scope["access"]).check_for_hooks()
        event = HookEvent(sent.name, sent.session, sent.project, sent.is_captured, "", 0, sent.client)

        def answer() -> str:
            capture_sent(workspace, sent.session, sent.messages, sent.project, sent.parent)
            if sent.was_unheard:
                LiveContext(workspace, sent.session).rewound()
            return respond(workspace, event, sent.prompt, sent.source)

        with access.acting():
            return json_response({"text": run_as_verb(workspace, answer)})

    @router.post("/tool")
    def tool(request: Request, call: _ToolCall) -> Response:
        tools = tools_for(workspace, request.scope["access"], call.read_only, call.under)
        return json_response(tools.call(call.name, call.arguments))

    @router.post("/hints")
    def hints(request: Request, listing: _Listing) -> Response:
        sees_all = request.scope["access"].sees(EVERYTHING)
        return json_response(workspace._listing_hints(listing.where, listing.sort) if sees_all else [])

    return router
