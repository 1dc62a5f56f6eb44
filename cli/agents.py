"""Commands that connect agents, and bring their memory along."""

from json import dumps, loads
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vikingfs.errors import ConfigError
from vikingfs.uri import ROOT

from .common import Json, command, file_text, open_workspace, require_extra, uri_option
from .handoff import answering
from .output import print_text, safe, say, show, warn
from .upkeep import print_list

if TYPE_CHECKING:
    from vikingfs.importers.items import Imported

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


def _report(done: "Imported") -> None:
    def as_text(_: object) -> None:
        for outcome in "added", "updated", "unchanged":
            if counts := getattr(done, outcome):
                print(f"{outcome}: {', '.join(f'{kind} {count:,}' for kind, count in counts.items())}")
        for outcome in "skipped", "failed":
            print_list(outcome, [f"{item.what}: {item.reason}" for item in getattr(done, outcome)])
        say(
            "a dry run: nothing was changed"
            if done.dry_run
            else "`vikingfs sync` embeds what is new"
            if done.added
            else "nothing new"
        )

    warn(done.warnings[:20])
    show(done, as_text)
    if done.failed:
        raise typer.Exit(1)


@command(
    "import",
    "import hermes ~/.hermes --dry-run",
    "import honcho https://api.honcho.dev/v3/workspaces/mine --map u7=ann",
)
def import_memory(
    context: typer.Context,
    kind: Annotated[
        Literal["hermes", "nanobot", "openclaw", "claude-code", "headlong", "hermes-local-memory", "honcho"],
        typer.Argument(help="Whose memory it is."),
    ],
    source: Annotated[str, typer.Argument(help="Its folder or file; for Honcho, the workspace's URL.")],
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="NAME=PEER", help="Who a name in the source is. Repeatable.")
    ] = None,
    map_file: Annotated[
        str | None, typer.Option("--identity-map", metavar="FILE", help="The same, as a JSON object.")
    ] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Bring in another agent's memory. It only adds, and can be repeated."""
    text = file_text(map_file) if map_file else "{}"
    try:
        identities = dict(loads(text))
    except (ValueError, TypeError) as error:
        raise ConfigError(f"{map_file} is not a JSON object of names and peers: {error}") from None
    for pair in pairs or ():
        name, equals, peer = pair.rpartition("=")
        if not equals:
            raise typer.BadParameter(f"write NAME=PEER, not {pair!r}", param_hint="--map")
        identities[name] = peer
    _report(open_workspace(context).import_from(kind, source, identities=identities, dry_run=dry_run))


@command("add", "add ~/Documents/manuals", "add lease.pdf --to home/house")
def add(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(help="Files and folders.")],
    to: Annotated[str, uri_option("--to", "The directory to put them in.")] = "viking://resources",
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Copy documents in. PDF, DOCX and HTML become markdown. Exits 1 if one could not be added."""
    _report(open_workspace(context).add(list(paths), to, dry_run=dry_run))
