"""Commands for earlier versions, and for erasing text from them."""

from collections.abc import Sequence
from typing import Annotated

import typer

from vikingfs.layers.words import counted
from vikingfs.results import Forgotten, Version
from vikingfs.uri import ROOT

from .browse import Limit, show_first, size_text
from .common import Json, Uri, command, open_workspace, uri_argument
from .output import one_line, paint, safe, say, show, warn
from .write import report

Which = Annotated[str, typer.Argument(help="An id from `history`, or a place in that list; 1 is the newest.")]


@command(
    "history", "history plan.md", "history projects", "history prune --older-than 90", "history prune log.md --keep 5"
)
def history(
    context: typer.Context,
    uri: Annotated[str, uri_argument("A URI, or the word `prune` to drop old versions for good.")] = ROOT,
    pruned: Annotated[str | None, uri_argument("After `prune`: only this node's versions.")] = None,
    older_than: Annotated[
        float | None, typer.Option("--older-than", metavar="DAYS", help="With prune: only older versions.")
    ] = None,
    keep: Annotated[int | None, typer.Option("--keep", help="With prune: spare this many for each path.")] = None,
    limit: Limit = None,
    json: Json = False,
) -> None:
    """List what was overwritten, edited, moved or removed, newest first."""
    workspace = open_workspace(context)
    if uri == "prune":
        result = workspace.prune_history(pruned or ROOT, older_than_days=older_than, keep=keep)
        show(result, lambda _: print(f"dropped {counted(result.versions, 'version')}, {size_text(result.bytes)}"))
        return
    if pruned is not None or older_than is not None or keep is not None:
        raise typer.BadParameter("a second URI, --older-than and --keep belong to `history prune`")
    show_first(workspace.history(uri), limit, _print_versions)


def _print_versions(versions: Sequence[Version]) -> None:
    for place, version in enumerate(versions, 1):
        what = f"from {version.moved_from}" if version.moved_from else size_text(version.size)
        name = version.uri + ("/" if version.is_dir else "")
        print(
            f"{place:3}  {version.time[:19].replace('T', ' ')}  {version.action:7} {safe(name)}  {paint(f'{what}  {version.id}', 'quiet')}"
        )
    if not versions:
        say("no earlier versions")


@command("diff", "diff plan.md", "diff plan.md 3")
def diff(context: typer.Context, uri: Uri, version: Which = "1", json: Json = False) -> None:
    """Show how a file or directory differs from an earlier version."""

    def as_text(result: dict[str, str]) -> None:
        for line in result["text"].split("\n")[:-1]:
            style = {"+": "good", "-": "bad", "@": "quiet"}.get(line[:1])
            print(paint(line, style) if style else safe(line))
        if not result["text"]:
            say("no difference")

    show({"uri": uri, "text": open_workspace(context).diff(uri, version)}, as_text)


@command("restore", "restore plan.md", "restore projects/cancelled", "restore plan.md 3")
def restore(context: typer.Context, uri: Uri, version: Which = "1", json: Json = False) -> None:
    """Put a file or directory back as it was before a change. What that replaces is kept too."""
    report(context, open_workspace(context).restore(uri, version), uri)


@command("forget", "forget 'the safe code is 4471'", "forget --apply 'the safe code is 4471'")
def forget(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="Some words of the sentence, in their order.")],
    apply: Annotated[bool, typer.Option("--apply", help="Erase those sentences. It cannot be undone.")] = False,
    json: Json = False,
) -> None:
    """Show every place that holds a text, or erase its sentences from all of them."""

    def as_text(done: Forgotten) -> None:
        for place in done.places:
            where = f"{place.uri}:{place.line}" if place.line else place.uri
            print(f"{paint(f'{place.kind:10}', 'good')} {paint(where, 'file')}  {one_line(place.sentence)}".rstrip())
        how = "erased" if done.applied else "nothing was changed; add --apply to erase these sentences for good"
        say(how if done.places else "no note holds that text" if done.warnings else "no place holds that text")

    done = open_workspace(context).forget(text, apply)
    show(done, as_text)
    warn(done.warnings)
