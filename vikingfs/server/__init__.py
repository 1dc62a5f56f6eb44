"""A workspace over HTTP: a JSON API, MCP, and a page. `serve` needs the `server` extra."""

from collections.abc import Callable, Sequence

from ..verbs.tokens import Token, Tokens
from ..workspace import Workspace

__all__ = ["Token", "Tokens", "serve"]


def serve(
    workspace: Workspace,
    host: str = "127.0.0.1",
    port: int = 8793,
    *,
    allow_hosts: Sequence[str] = (),
    embed: str = "all",
    on_ready: Callable[[str], object] = print,
    workers: int | None = None,
) -> None:
    """Serves until interrupted. `on_ready` gets the link, which holds the token unless VIKINGFS_TOKEN is set.

    `workers` is the number of processes that search; by default one for each core, up to eight. With 0, this one does.
    """
    from .app import run

    run(workspace, host, port, allow_hosts, embed, on_ready, workers)
