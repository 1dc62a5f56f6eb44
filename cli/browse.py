"""Commands that look."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from vikingfs.results import Entry, Stat
from vikingfs.uri import ROOT

from .common import Json, Under, Uri, command, open_workspace
from .output import cut, one_line, paint, paint_node, print_text, safe, say, shortened, show, wants_json, wrapped

_LISTED = 200
_NAME_COLUMN = 36

Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=0, help=f"At most this many; 0 for all. Default: {_LISTED}, or all with --json."),
]
Offset = Annotated[int, typer.Option("--offset", min=0, help="Skip this many first.")]
Attachments = Annotated[bool, typer.Option("--attachments", "-a", help="Also list files that are not notes.")]
Long = Annotated[bool, typer.Option("--long", "-l", help="Add size, tokens and date.")]


def default_limit(limit: int | None) -> int:
    return (0 if wants_json() else _LISTED) if limit is None else limit


def _show_listing(entries: list[Entry], limit: int | None, offset: int, long: bool, as_uris: bool) -> None:
    shown = cut(entries, default_limit(limit), offset)
    show(shown, lambda _: _print_entries(shown, long, as_uris))
    if (left := len(entries) - offset - len(shown)) > 0:
        (say if wants_json() else print)(f"… {left:,} more; use --offset {offset + len(shown)}, or --limit 0 for all")


def _print_entries(entries: Sequence[Entry], long: bool, as_uris: bool) -> None:
    names = [entry.uri if as_uris else entry.name + ("/" if entry.is_dir else "") for entry in entries]
    width = min(max(map(len, names), default=0), _NAME_COLUMN)
    for entry, name in zip(entries, names, strict=True):
        details = f"{size_text(entry.size):>8} {entry.tokens:>10,} tok  {entry.date:10}  " if long else ""
        indent = len(details) + width + 2
        gap = (
            " " * (width - len(name) + 2)
            if len(name) <= width
            else "\n" + " " * indent
            if sys.stdout.isatty()
            else "  "
        )
        print(
            f"{paint(details, 'quiet') if long else ''}{paint_node(name, entry.is_dir)}{gap}{wrapped(entry.abstract, indent)}"
        )


def size_text(size: int) -> str:
    return f"{size} B" if size < 1000 else f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


@command("ls", "ls", "ls -l viking://projects")
def ls(
    context: typer.Context,
    uri: Uri = ROOT,
    long: Long = False,
    attachments: Attachments = False,
    limit: Limit = None,
    offset: Offset = 0,
    json: Json = False,
) -> None:
    """List a directory, with each entry's abstract."""
    _show_listing(open_workspace(context).ls(uri, attachments=attachments), limit, offset, long, as_uris=False)


@command("glob", "glob '**/SKILL.md'", "glob 'sessions/2026/*/*'")
def glob(
    context: typer.Context,
    pattern: Annotated[str, typer.Argument(help="* stays within a directory; ** crosses any number.")],
    under: Under = ROOT,
    long: Long = False,
    attachments: Attachments = False,
    limit: Limit = None,
    offset: Offset = 0,
    json: Json = False,
) -> None:
    """List the nodes whose paths match a pattern."""
    entries = open_workspace(context).glob(pattern, under=under, attachments=attachments)
    _show_listing(entries, limit, offset, long, as_uris=True)


@command("tree", "tree", "tree -L 2 projects")
def tree(
    context: typer.Context,
    uri: Uri = ROOT,
    depth: Annotated[int | None, typer.Option("--depth", "-L", min=1, help="Go down this many levels.")] = None,
    attachments: Attachments = False,
    limit: Limit = None,
    json: Json = False,
) -> None:
    """Draw the tree, with abstracts. A large one is cut from the bottom up."""
    workspace, most = open_workspace(context), default_limit(limit)
    level = 1 if most else depth
    entries = workspace.tree(uri, depth=level, attachments=attachments)
    while level and level != depth and len(entries) < most and any(e.is_dir and e.depth == level for e in entries):
        level += 1
        entries = workspace.tree(uri, depth=level, attachments=attachments)
    shown = _fairly_cut(entries, most) if most else entries
    top = workspace.stat(uri)
    show(shown, lambda _: _print_tree(top, shown))
    has_deeper = level != depth and any(entry.is_dir and entry.depth == level for entry in entries)
    if len(shown) < len(entries) or has_deeper:
        (say if wants_json() else print)(
            f"… cut at {len(shown):,} entries; name a subdirectory, or use --limit 0 for all"
        )


def _fairly_cut(entries: list[Entry], most: int) -> list[Entry]:
    """Upper levels first, and within a level the first few of every directory."""
    seen: Counter[str] = Counter()
    rank = {}
    for entry in entries:
        seen[parent := entry.uri.rpartition("/")[0]] += 1
        rank[entry.uri] = entry.depth, seen[parent]
    kept = set(sorted(rank, key=rank.__getitem__)[:most])
    return [entry for entry in entries if entry.uri in kept]


def branches(depths: Sequence[int]) -> list[str]:
    """The lines to draw before each row of a tree, given the rows' depths from 1."""
    drawn = []
    continuing: set[int] = set()
    for depth in reversed(depths):
        above = "".join("│   " if level in continuing else "    " for level in range(1, depth))
        drawn.append(above + ("├── " if depth in continuing else "└── "))
        continuing = {level for level in continuing if level < depth} | {depth}
    return drawn[::-1]


def _print_tree(top: Stat, entries: list[Entry]) -> None:
    print(paint_node(top.uri, top.is_dir))
    for entry, branch in zip(entries, branches([entry.depth for entry in entries]), strict=True):
        name = entry.name + ("/" if entry.is_dir else "")
        abstract = shortened(entry.abstract, len(branch) + len(name) + 2)
        print(f"{branch}{paint_node(name, entry.is_dir)}  {paint(abstract, 'quiet')}")


@command("stat", "stat user/USER.md")
def stat(context: typer.Context, uri: Uri = ROOT, json: Json = False) -> None:
    """Show a node's size, date, hash and state."""

    def as_text(found: Stat) -> None:
        for name, value in vars(found).items():
            if (
                name not in ("name", "is_dir", "depth")
                and value not in ("", [])
                and (name != "lines" or not found.is_dir)
            ):
                shown = ", ".join(value) if isinstance(value, list) else str(value)
                print(f"{paint(f'{name:9}', 'quiet')} {safe(shown) if name == 'uri' else one_line(shown)}")

    show(open_workspace(context).stat(uri), as_text)


@command("abstract", "abstract projects/billing")
def abstract(context: typer.Context, uri: Uri = ROOT, json: Json = False) -> None:
    """Print a node's abstract: what it is about, in at most about 100 tokens."""
    show({"uri": uri, "text": open_workspace(context).abstract(uri)}, lambda layer: print_text(layer["text"]))


@command("overview", "overview projects", "overview projects/billing/runbook.md")
def overview(context: typer.Context, uri: Uri = ROOT, json: Json = False) -> None:
    """Print a directory's children, or a file's outline with line ranges."""
    show({"uri": uri, "text": open_workspace(context).overview(uri)}, lambda layer: print_text(layer["text"]))


@command("cat", "cat user/USER.md", hidden=True)
@command("read", "read user/USER.md", "read notes.md --lines 10:25", "read 'notes.md#setup'")
def read(
    context: typer.Context,
    uri: Uri,
    lines: Annotated[str | None, typer.Option("--lines", metavar="A:B", help="Only these lines, inclusive.")] = None,
    json: Json = False,
) -> None:
    """Print a file, some lines of it, or one section. Also `cat`."""

    def as_text(layer: dict[str, str]) -> None:
        if sys.stdout.isatty():
            print_text(layer["text"])
        else:
            sys.stdout.buffer.write(layer["text"].encode())  # a copy must be exact

    show({"uri": uri, "text": open_workspace(context).read(uri, lines=lines)}, as_text)
