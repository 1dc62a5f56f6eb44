"""Commands that connect agents."""

from json import dumps
from typing import Annotated, Literal

import typer

from vikingfs.uri import ROOT

from .common import Json, command, open_workspace, require_extra, uri_option
from .handoff import answering
from .output import print_text, safe, say, show, warn

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")]


@command("mcp", "-C ~/notes mcp", "mcp --read-only --under projects")
def mcp(
    context: typer.Context,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no tool that writes.")] = False,
    under: Annotated[str, uri_option("--under", "Show nothing outside this directory.")] = ROOT,
) -> None:
    """Serve the tools over MCP on standard input and output, and watch the workspace meanwhile."""
    require_extra("mcp", "mcp")
    from vikingfs.agents import Tools
    from vikingfs.agents.mcp_server import serve_stdio
    from vikingfs.agents.remote_tools import RemoteTools
    from vikingfs.client.remote import Remote

    workspace = open_workspace(context, quiet=True)
    if isinstance(workspace, Remote):
        return serve_stdio(RemoteTools(workspace.connection, read_only=read_only, under=under))
    tools = Tools(workspace, read_only=read_only, under=under)
    workspace.watch(wait=False)
    context.with_resource(answering(workspace))
    return serve_stdio(tools)


@command("hook", "hook claude-code < event.json")
def hook(
    context: typer.Context, runtime: Annotated[Literal["claude-code"], typer.Argument(help="Whose hook it is.")]
) -> None:
    """Handle one hook, given as JSON on standard input. Always exits 0."""
    from .hook import run_hook, run_remote_hook

    place = context.obj
    run_remote_hook(place.url) if place.url else run_hook(place.find(), place.state_dir, place.sidecars)


@command(
    "install",
    "install claude-code --dry-run",
    "install hermes",
    "install --print",
    "--url https://notes.example.com install claude-code",
)
def install(
    context: typer.Context,
    runtime: Annotated[Literal["hermes", "claude-code"] | None, typer.Argument(help="The agent to connect.")] = None,
    folder: Annotated[
        str | None,
        typer.Option("--folder", help="Hermes's home; for Claude Code, a project, in place of the user's settings."),
    ] = None,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Take it out again. The workspace stays.")] = False,
    snippet: Annotated[bool, typer.Option("--print", help="Only print the MCP entry, for any other client.")] = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Connect an agent to this workspace."""
    from vikingfs import agents
    from vikingfs.agents.installing import sign_in
    from vikingfs.client.remote import Remote

    if snippet:
        if isinstance(workspace := open_workspace(context), Remote):
            for location in sign_in(workspace.connection, dry_run=dry_run):
                say(f"the token {'would be' if dry_run else 'is'} stored in {location}")
        entry = {"mcpServers": {"vikingfs": agents.mcp_entry(workspace)}}
        return show(entry, lambda _: print(dumps(entry, indent=2)))
    if runtime is None:
        raise typer.BadParameter("name hermes or claude-code, or give --print")

    def as_text(_: object) -> None:
        print_text(done.diff * dry_run)
        for location in done.changed:
            print(safe(f"{'would change' if dry_run else 'changed'} {location}"))
        for location in done.backups:
            print(safe(f"backed up as {location}"))
        if not done.changed:
            print("nothing to change")
        if not dry_run:
            print(f"next: {done.next_step}")

    done = agents.install(open_workspace(context), runtime, folder=folder, uninstall=uninstall, dry_run=dry_run)
    warn(done.warnings)
    return show(done, as_text)
