"""Puts the API, MCP, the health check and the page together, and runs them."""

import mimetypes
import os
import socket
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from importlib.resources import files

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from .. import limits
from ..agents.mcp_server import Context, mcp_server
from ..agents.tools import Tools
from ..client.address import TOKEN_VARIABLE
from ..errors import ConfigError, VikingError, reason_of
from ..verbs.tokens import new_secret
from ..workspace import Workspace
from .clients import router_for_clients, tools_for
from .guard import Guard
from .responses import error_response, json_response, refusal
from .routing import router_for
from .searchers import searching_in_processes, worker_count
from .viewing.routes import router_for_the_page

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}  # Windows's registry gets these wrong


def _tools_for(workspace: Workspace, context: Context) -> Tools:
    assert context.request is not None
    return tools_for(workspace, context.request.scope["access"])


def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, VikingError):
        return error_response(error)
    if isinstance(error, RequestValidationError):
        causes = (
            f"{'.'.join(map(str, found['loc'][1:])) or 'the body'}: {found['msg']}" for found in error.errors()[:5]
        )
        return refusal(422, "InputError", "; ".join(causes))
    if isinstance(error, HTTPException):
        return refusal(
            error.status_code, "HTTPError", f"{error.detail}; /openapi.json lists the routes", dict(error.headers or {})
        )
    return refusal(500, "InternalError", "the server failed; its log has the cause")


def make_app(workspace: Workspace, secret: str, hosts: Collection[str]) -> ASGIApp:
    sessions = StreamableHTTPSessionManager(
        mcp_server(partial(_tools_for, workspace)),
        json_response=True,
        stateless=True,
        max_request_body_size=limits.BODY_BYTES,
    )
    app = FastAPI(
        title="vikingfs",
        version=version("vikingfs"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lambda _: sessions.run(),
    )
    app.include_router(router_for(workspace))
    app.include_router(router_for_clients(workspace))
    app.include_router(router_for_the_page(workspace))
    app.router.add_route("/mcp", StreamableHTTPASGIApp(sessions), ["POST"], include_in_schema=False)  # type: ignore[arg-type]
    for kind in VikingError, RequestValidationError, HTTPException, Exception:
        app.add_exception_handler(kind, _on_error)
    public = {"/health": json_response({"status": "ok"})}
    for file in (files(__package__) / "page").iterdir():
        media_type = _TYPES.get(os.path.splitext(file.name)[1]) or mimetypes.guess_type(file.name)[0]
        public[f"/{file.name}".removesuffix("index.html")] = Response(file.read_bytes(), media_type=media_type)
    for path, response in public.items():
        app.router.add_route(path, response, ["GET"], include_in_schema=False)  # type: ignore[arg-type]
    return Guard(app, workspace, secret, hosts, public)


def run(
    workspace: Workspace,
    host: str,
    port: int,
    allow_hosts: Collection[str],
    embed: str,
    on_ready: Callable[[str], object],
    workers: int | None,
) -> None:
    count = worker_count(workers)
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (given.isascii() and given.isprintable()):
        raise ConfigError(f"{TOKEN_VARIABLE} must be printable ASCII")
    secret = given or new_secret()
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise ConfigError(
            f"cannot listen on {host} port {port} ({reason_of(error)}); choose another with --port"
        ) from None
    with listener, ExitStack() as stack:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
        workspace.watch(embed)
        front = stack.enter_context(searching_in_processes(workspace, count))
        shown = "localhost" if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        config = uvicorn.Config(
            make_app(front, secret, [host, *allow_hosts]),
            log_level="warning",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        on_ready(f"http://{shown}:{listener.getsockname()[1]}/" + ("" if given else f"#token={secret}"))
        uvicorn.Server(config).run([listener])
