"""Commands that bring in documents, past chats and another agent's memory."""

from json import loads
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vikingfs.errors import ConfigError

from .agents import DryRun
from .common import Json, command, file_text, open_workspace, uri_option
from .output import say, show, warn
from .upkeep import print_list

if TYPE_CHECKING:
    from vikingfs.importers.items import Imported


def _report(done: "Imported", next_step: str = "") -> None:
    def as_text(_: object) -> None:
        for outcome in "added", "updated", "unchanged":
            if counts := getattr(done, outcome):
                print(
                    f"{'would be ' * done.dry_run}{outcome}: {', '.join(f'{kind} {count:,}' for kind, count in counts.items())}"
                )
        for outcome in "skipped", "failed":
            print_list(outcome, [f"{item.what}: {item.reason}" for item in getattr(done, outcome)])
        say(
            "a dry run: nothing was changed"
            if done.dry_run
            else "`vikingfs sync` embeds what is new"
            if done.added or done.updated
            else "nothing new"
        )
        if next_step and not done.dry_run:
            say(next_step)

    warn(done.warnings[:20])
    show(done, as_text)
    if done.failed:
        raise typer.Exit(1)


@command(
    "import",
    "import chatgpt ~/Downloads/export.zip --learn",
    "import hermes --dry-run",
    "import honcho https://api.honcho.dev/v3/workspaces/mine --map u7=ann",
)
def import_memory(
    context: typer.Context,
    kind: Annotated[
        Literal[
            "chatgpt",
            "claude-ai",
            "hermes",
            "nanobot",
            "openclaw",
            "claude-code",
            "codex",
            "headlong",
            "hermes-local-memory",
            "honcho",
        ],
        typer.Argument(help="Whose memory it is."),
    ],
    source: Annotated[
        str | None,
        typer.Argument(help="Its ZIP, folder or file; for Honcho, the workspace's URL. By default, its usual home."),
    ] = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="NAME=PEER", help="Who a name in the source is. Repeatable.")
    ] = None,
    map_file: Annotated[
        str | None, typer.Option("--identity-map", metavar="FILE", help="The same, as a JSON object.")
    ] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Also commit its sessions, to learn facts and rules.")] = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Bring in past chats, or another agent's memory. It only adds, and can be repeated."""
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
    done = open_workspace(context).import_from(kind, source, identities=identities, dry_run=dry_run, learn=learn)
    if learn and "facts" in done.added:
        return _report(done, "`vikingfs fact list --status held` shows what agents will be told")
    can_learn = not learn and "messages" in done.added
    return _report(done, "to learn facts and rules from these sessions, repeat this with --learn" if can_learn else "")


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
