"""Commands for the HTTP server."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vikingfs.uri import ROOT

from .common import Group, Json, command, open_workspace, require_extra, uri_option
from .handoff import answering
from .output import paint, safe, say, show
from .upkeep import Embed, stop_on_signals

if TYPE_CHECKING:
    from vikingfs.server import Tokens

_M_ARENA_MAX = -8

token = Group("token", "Give others limited access to the server.")
Name = Annotated[str, typer.Argument(help="Whose token it is.")]


def _tune_for_threads() -> None:
    sys.setswitchinterval(0.0005)  # a search gives up the GIL hundreds of times, and must not wait 5 ms for each return
    if sys.platform == "linux":
        import ctypes

        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)  # or glibc keeps a growing heap for each thread


@command("serve", "serve", "serve --host 0.0.0.0 --port 8080 --allow-host notes.example.com")
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option("--host", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", min=0, max=65535, help="0 picks a free one.")] = 8793,
    allow_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="A name by which it is reached. Repeatable."),
    ] = None,
    embed: Embed = "all",
    workers: Annotated[
        int | None,
        typer.Option("--workers", min=0, help="Processes that search. Default: one for each core, up to 8."),
    ] = None,
    json: Json = False,
) -> None:
    """Serve the API, MCP and the page, and watch the workspace. The token is VIKINGFS_TOKEN, or is printed."""
    for module in "fastapi", "uvicorn", "mcp":
        require_extra(module, "server")
    from vikingfs import server
    from vikingfs.client.address import is_loopback

    def on_ready(link: str) -> None:
        context.with_resource(answering(workspace))
        show({"url": link}, lambda _: print(link, flush=True))
        say(f"serving {workspace.root}; press Ctrl-C to stop")
        if not is_loopback(host):
            say("warning: HTTP is not encrypted; put a proxy with TLS in front of it")

    context.obj.needs_the_disk("`serve`")
    workspace = open_workspace(context)
    _tune_for_threads()
    stop_on_signals()
    with suppress(KeyboardInterrupt):
        server.serve(
            workspace, host, port, allow_hosts=allow_hosts or (), embed=embed, on_ready=on_ready, workers=workers
        )


def _tokens(context: typer.Context) -> "Tokens":
    from vikingfs.server import Tokens

    context.obj.needs_the_disk("`token`")
    return Tokens(open_workspace(context))


@token("add", "token add ann --peer ann", "token add ci --read-only --under projects")
def add(
    context: typer.Context,
    name: Name,
    read_only: Annotated[bool, typer.Option("--read-only", help="It may change nothing.")] = False,
    under: Annotated[str, uri_option("--under", "It sees nothing outside this directory.")] = ROOT,
    peer: Annotated[
        str, typer.Option("--peer", help="The person whose sessions, rules and profile it has. `user` is you.")
    ] = "",
    json: Json = False,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    show(_tokens(context).add(name, read_only=read_only, under=under, peer=peer), lambda made: print(made.secret))


@token("list", "token list")
def list_tokens(context: typer.Context, json: Json = False) -> None:
    """List the tokens, and what each may do."""
    tokens = _tokens(context).list()
    lines = [
        f"{paint(each.name, 'file')}  {'reads' if each.read_only else 'reads and writes'} {safe(each.under)}"
        + (f" as {safe(each.peer)}" if each.peer else "")
        for each in tokens
    ]
    show(tokens, lambda _: print("\n".join(lines)) if lines else say("no tokens"))


@token("revoke", "token revoke ci")
def revoke(context: typer.Context, name: Name, json: Json = False) -> None:
    """End a token at once."""
    show(_tokens(context).revoke(name), lambda revoked: print(safe(f"revoked {revoked.name}")))
