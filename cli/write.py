"""Commands that change notes."""

from typing import Annotated

import typer

from vikingfs.results import Change
from vikingfs.uri import ROOT

from .common import SAID_WHERE, Json, Uri, command, open_workspace, root_of, text_from
from .output import safe, say, show, warn
from .shell import current_folder, from_here

_DONE = {
    "write": "wrote",
    "append": "appended to",
    "edit": "edited",
    "mkdir": "made",
    "mv": "moved",
    "rm": "removed",
    "purge": "erased",
    "restore": "restored",
}

Text = Annotated[str | None, typer.Argument(help="The text. Leave it out, or give -, to read standard input.")]
Expected = Annotated[
    str | None,
    typer.Option("--expected-hash", metavar="HASH", help="Fail unless the file still has this hash, from `stat`."),
]


def report(context: typer.Context, change: Change, *given: str) -> None:
    def as_text(_: Change) -> None:
        source = f"{change.moved_from} to " if change.moved_from else ""
        kept = " (the old version is in history)" if change.kept else ""
        print(safe(f"{_DONE[change.action]} {source}{change.uri}{kept}"))
        for uri in change.updated:
            print(safe(f"{'erased' if change.action == 'purge' and not uri.endswith('/card.md') else 'updated'} {uri}"))

    warn(change.warnings)
    show(change, as_text)
    if context.obj.url:
        return
    root = root_of(context)
    if (bare := [path for path in given if not path.startswith((ROOT, "/"))]) and current_folder(root):
        context.meta[SAID_WHERE] = True
        say(
            f"note: {bare[-1]} counts from the workspace's root, and {change.uri} is {from_here(root, change.uri)} from here; "
            "start a path with ./ for this folder"
        )


@command("write", "write ideas/tea.md 'Try the smoked oolong.'", "write --overwrite plan.md < draft.md")
def write(
    context: typer.Context,
    uri: Uri,
    text: Text = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the note if it exists.")] = False,
    expected_hash: Expected = None,
    json: Json = False,
) -> None:
    """Create a note, and any directories above it."""
    report(context, open_workspace(context).write(uri, text_from(text), overwrite, expected_hash=expected_hash), uri)


@command("append", "append log.md '- Called the plumber.'")
def append(
    context: typer.Context, uri: Uri, text: Text = None, expected_hash: Expected = None, json: Json = False
) -> None:
    """Add text to the end of a note, on a new line."""
    report(context, open_workspace(context).append(uri, text_from(text), expected_hash=expected_hash), uri)


@command("edit", "edit plan.md 'on Monday' 'on Tuesday'")
def edit(
    context: typer.Context,
    uri: Uri,
    old: Annotated[str, typer.Argument(help="The exact text to replace.")],
    new: Annotated[str, typer.Argument(help="What to put in its place.")],
    replace_all: Annotated[
        bool, typer.Option("--all", help="Replace every occurrence; otherwise there must be one.")
    ] = False,
    expected_hash: Expected = None,
    json: Json = False,
) -> None:
    """Replace text in a note."""
    report(
        context, open_workspace(context).edit(uri, old, new, replace_all=replace_all, expected_hash=expected_hash), uri
    )


@command("mkdir", "mkdir projects/garden")
def mkdir(context: typer.Context, uri: Uri, json: Json = False) -> None:
    """Make a directory, and any above it."""
    report(context, open_workspace(context).mkdir(uri), uri)


@command("mv", "mv inbox/tea.md ideas/", "mv projects/old archive/old")
def mv(
    context: typer.Context,
    src: Uri,
    dst: Uri,
    update_links: Annotated[
        bool, typer.Option("--update-links", help="Mend the links to and from what is moved.")
    ] = False,
    json: Json = False,
) -> None:
    """Move or rename a file or directory. Never overwrites."""
    report(context, open_workspace(context).mv(src, dst, update_links=update_links), src, dst)


@command("rm", "rm inbox/old.md", "rm projects/cancelled", "rm --purge leaked-key.md")
def rm(
    context: typer.Context,
    uri: Uri,
    purge: Annotated[bool, typer.Option("--purge", help="Erase it for good, from history and the index too.")] = False,
    recursive: Annotated[bool, typer.Option("--recursive", "-r", hidden=True)] = False,
    json: Json = False,
) -> None:
    """Move a file, or a directory with all that it holds, to history."""
    report(context, open_workspace(context).rm(uri, purge=purge), uri)
