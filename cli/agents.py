"""Commands that connect agents."""

import os
import sys
from json import dumps
from typing import Annotated, Literal

import typer

from vikingfs import Workspace
from vikingfs.checks import one_of
from vikingfs.tree.home import location_of
from vikingfs.uri import ROOT

from .common import Json, command, open_workspace, require_extra, turn_to_the_connected, uri_option
from .handoff import answering
from .output import print_text, safe, say, show, warn

_DEFAULT_WORKSPACE = "~/vikingfs-memory"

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
    context: typer.Context,
    runtime: Annotated[str, typer.Argument(help="Whose hook it is: claude-code or codex.")],
) -> None:
    """Handle one hook, given as JSON on standard input. Always exits 0."""
    from vikingfs.agents.clients import CLIENTS

    from .hook import run_hook, run_remote_hook

    one_of(runtime, CLIENTS, "the runtime")
    place = context.obj
    if place.url:
        return run_remote_hook(runtime, place.url)
    return run_hook(runtime, place.find(), place.state_dir, place.sidecars)


@command(
    "install",
    "install claude-code --dry-run",
    "install codex",
    "install hermes",
    "install --print",
    "--url https://notes.example.com install claude-code",
)
def install(
    context: typer.Context,
    runtime: Annotated[
        Literal["claude-code", "codex", "hermes"] | None, typer.Argument(help="The agent to connect.")
    ] = None,
    folder: Annotated[
        str | None,
        typer.Option("--folder", help="Hermes's home; for the others, a project, in place of the user's settings."),
    ] = None,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Take it out again. The workspace stays.")] = False,
    snippet: Annotated[bool, typer.Option("--print", help="Only print the MCP entry, for any other client.")] = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Connect an agent to this workspace. Outside one, it offers to make one."""
    from vikingfs import agents
    from vikingfs.agents.installing import disconnect, sign_in
    from vikingfs.client.remote import Remote

    if snippet:
        if isinstance(workspace := open_workspace(context), Remote):
            for location in sign_in(workspace.connection, dry_run=dry_run):
                say(f"the token {'would be' if dry_run else 'is'} stored in {location}")
        entry = {"mcpServers": {"vikingfs": agents.mcp_entry(workspace)}}
        return show(entry, lambda _: print(dumps(entry, indent=2)))
    if runtime is None:
        raise typer.BadParameter("name claude-code, codex or hermes, or give --print")

    def as_text(_: object) -> None:
        print_text(done.diff * dry_run)
        for location in done.changed:
            is_gone = not dry_run and not os.path.lexists(location)
            print(safe(f"{'would change' if dry_run else 'removed' if is_gone else 'changed'} {location}"))
        for location in done.backups:
            print(safe(f"backed up as {location}"))
        if not done.changed:
            print("nothing to change")
        for notice in done.notices:
            print(safe(notice))
        if not dry_run and (done.changed or not uninstall):
            print(f"next: {done.next_step}")

    if uninstall:
        done = disconnect(runtime, folder=folder, dry_run=dry_run)
    else:
        done = agents.install(_workspace_to_connect(context, dry_run), runtime, folder=folder, dry_run=dry_run)
    warn(done.warnings)
    return show(done, as_text)


def _workspace_to_connect(context: typer.Context, dry_run: bool) -> Workspace:
    if not turn_to_the_connected(context):
        _start_workspace(context, dry_run)
    return open_workspace(context)


def _start_workspace(context: typer.Context, dry_run: bool) -> None:
    chosen = _DEFAULT_WORKSPACE
    if sys.stdin.isatty() and not dry_run:
        chosen = typer.prompt("There is no workspace here. Keep the memory in", _DEFAULT_WORKSPACE, err=True)
    context.obj.root = root = location_of(chosen.strip())
    if dry_run and not os.path.isdir(root):
        say(f"there is no workspace here, so one would be made in {root}; name a folder with -C to see the changes")
        raise typer.Exit
    say(f"the memory is kept in {root}; for another folder, run this again with -C")
    if not dry_run:
        os.makedirs(root, 0o700, exist_ok=True)
        workspace = open_workspace(context)
        workspace.init(agent=True)
        warn(workspace.sync().warnings)  # it downloads the model, for which the first prompt should not wait
