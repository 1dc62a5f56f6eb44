"""Commands that look."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import typer

from vikingfs import Workspace
from vikingfs.results import NOTHING_ON_IT, Entry, Ranked, Stat, folded_line
from vikingfs.uri import ROOT, to_path, to_uri

from .common import (
    EVERYWHERE,
    ExitCode,
    Json,
    Null,
    Paths,
    Under,
    Uri,
    command,
    home_of,
    open_workspace,
    root_of,
    with_filters,
)
from .output import (
    cut,
    exit_unless,
    one_line,
    paint,
    paint_node,
    print_text,
    safe,
    say,
    shortened,
    show,
    wants_json,
    warn,
    wrapped,
)
from .shell import is_shell_path, print_paths, split

T = TypeVar("T")
_LISTED = 200
_NAME_COLUMN = 36

Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=0, help=f"At most this many; 0 for all. Default: {_LISTED}, or all with --json."),
]
Offset = Annotated[int, typer.Option("--offset", min=0, help="Skip this many first.")]
Attachments = Annotated[bool, typer.Option("--attachments", "-a", help="Also list files that are not notes.")]
About = Annotated[
    str, typer.Option("--about", metavar="QUESTION", help="Only what bears on this, best first, with quotes and lines.")
]
Budget = Annotated[
    int | None, typer.Option("--budget", min=1, help="With --about: at most this many tokens. Default: 1000.")
]
Long = Annotated[bool, typer.Option("--long", "-l", help="Add size, tokens and date.")]
PathsBesideLong = Annotated[bool, typer.Option("--paths", "-1", help="Print only the paths, all of them, from here.")]
Sort = Annotated[
    str, typer.Option("--sort", metavar="KEY", help="By name, date or a property; -date descends. No value comes last.")
]


def ask(context: typer.Context, verb: str, /, **arguments: Any) -> Any:
    """Ask a process that has the model loaded, if there is one. Otherwise open the workspace here."""
    from .handoff import handed_off

    result = None if context.obj.url else handed_off(home_of(context), context.obj.sidecars, verb, arguments)
    return getattr(open_workspace(context), verb)(**arguments) if result is None else result


def _print_ranked(entries: Sequence[Ranked]) -> None:
    """Each directory's count of what is folded follows its last entry."""
    unclosed: list[Ranked] = []

    def close_below(depth: int) -> None:
        while unclosed and depth < unclosed[-1].depth:
            if (first := unclosed.pop()).folded:
                print(paint("  " * (first.depth - 1) + folded_line(first.folded), "quiet"))

    for entry in entries:
        close_below(entry.depth)
        if not unclosed or entry.depth > unclosed[-1].depth:
            unclosed.append(entry)
        indent, name = "  " * (entry.depth - 1), paint_node(entry.name + "/" * entry.is_dir, entry.is_dir)
        print(f"{indent}{name}  {paint(f'{entry.score:.2f}', 'quiet')}")
        print(f"{indent}    {wrapped(entry.abstract, len(indent) + 4)}")
    close_below(0)


def _show_ranked(entries: Sequence[Ranked]) -> None:
    show(entries, _print_ranked)
    warn([entry.warning for entry in entries[:1] if entry.warning])
    if not entries:
        say(NOTHING_ON_IT)


def default_limit(limit: int | None) -> int:
    return (0 if wants_json() else _LISTED) if limit is None else limit


def show_first(items: Sequence[T], limit: int | None, as_text: Callable[[Sequence[T]], None]) -> None:
    show(shown := cut(items, default_limit(limit)), as_text)
    if len(shown) < len(items):
        say(f"… {len(items) - len(shown):,} more; use --limit 0 for all")


def show_paths(context: typer.Context, uris: Sequence[str], limit: int | None, offset: int = 0) -> None:
    print_paths(
        None if context.obj.url else root_of(context),
        cut(list(dict.fromkeys(uris)), limit, offset),
        context.params["null"],
    )


def _show_listing(entries: Sequence[Entry], limit: int | None, offset: int, long: bool, as_uris: bool) -> None:
    shown = cut(entries, default_limit(limit), offset)
    show(shown, lambda _: _print_entries(shown, long, as_uris))
    if (left := len(entries) - offset - len(shown)) > 0:
        (say if wants_json() else print)(f"… {left:,} more; use --offset {offset + len(shown)}, or --limit 0 for all")


def _finish_listing(context: typer.Context, entries: Sequence[Entry], filters: dict[str, Any], about: str = "") -> None:
    if not entries and any(filters.values()) and not about.strip():
        say("no note meets the filters")
    if filters["where"] or context.params["sort"]:
        warn(open_workspace(context, quiet=True)._listing_hints(filters["where"], context.params["sort"]))
    exit_unless(entries)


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


@command(
    "ls",
    "ls",
    "ls -l viking://projects",
    "ls --about 'why were customers billed twice'",
    "ls books --where 'rating>=7' --sort -rating",
)
@with_filters()
def ls(
    context: typer.Context,
    uri: Uri = ROOT,
    long: Long = False,
    attachments: Attachments = False,
    limit: Limit = None,
    offset: Offset = 0,
    about: About = "",
    budget: Budget = None,
    sort: Sort = "",
    paths: PathsBesideLong = False,
    null: Null = False,
    exit_code: ExitCode = False,
    json: Json = False,
    **filters: Any,
) -> None:
    """List a directory, with each entry's abstract."""
    if about.strip():
        entries = ask(context, "tree", uri=uri, depth=1, about=about, budget=budget, sort=sort, **filters)
    else:
        entries = open_workspace(context).ls(uri, attachments=attachments, budget=budget, sort=sort, **filters)
    if paths or null:
        show_paths(context, [entry.uri for entry in entries], limit, offset)
    elif about.strip():
        _show_ranked(_first(entries, limit, offset))
    else:
        _show_listing(entries, limit, offset, long, as_uris=False)
    _finish_listing(context, entries, filters, about)


def _first(entries: list[Ranked], limit: int | None, offset: int = 0) -> list[Ranked]:
    kept = cut(entries, limit, offset)
    dropped = Counter(entry.uri.rpartition("/")[0] for entry in entries if entry not in kept)
    return [replace(entry, folded=entry.folded + dropped[entry.uri.rpartition("/")[0]]) for entry in kept]


@command("glob", "glob '**/SKILL.md'", "glob 'sessions/2026/*/*'", "glob '**' --tag travel --sort -date -n 5")
@with_filters()
def glob(
    context: typer.Context,
    pattern: Annotated[str, typer.Argument(help="* stays within a directory; ** crosses any number.")],
    under: Under = EVERYWHERE,
    long: Long = False,
    attachments: Attachments = False,
    limit: Limit = None,
    offset: Offset = 0,
    sort: Sort = "",
    paths: PathsBesideLong = False,
    null: Null = False,
    exit_code: ExitCode = False,
    json: Json = False,
    **filters: Any,
) -> None:
    """List the nodes whose paths match a pattern."""
    workspace = open_workspace(context)
    if is_shell_path(pattern) and under == EVERYWHERE and not context.obj.url:
        folder, pattern = split(workspace.root, pattern)
        under = [to_uri(folder)]
    elif is_shell_path(pattern) and under != EVERYWHERE and not pattern.startswith("./"):
        raise typer.BadParameter(
            "with --under, the pattern starts from there; leave out --under, or the path before it"
        )
    entries = workspace.glob(pattern, under=under, attachments=attachments, sort=sort, **filters)
    if paths or null:
        show_paths(context, [entry.uri for entry in entries], limit, offset)
    else:
        _show_listing(entries, limit, offset, long, as_uris=True)
    if not attachments and (not entries or "{" in pattern):  # as in `*.{md,png}`
        others = len(workspace.glob(pattern, under=under, attachments=True, **filters)) - len(entries)
        if others > 0:
            matching = "attachments match too" if entries else "only attachments match"
            say(f"{matching} ({others:,}); add --attachments to list them")
    _finish_listing(context, entries, filters)


@command("tree", "tree", "tree -L 2 projects", "tree --where status=open")
@with_filters()
def tree(
    context: typer.Context,
    uri: Uri = ROOT,
    depth: Annotated[int | None, typer.Option("--depth", "-L", min=1, help="Go down this many levels.")] = None,
    attachments: Attachments = False,
    limit: Limit = None,
    about: About = "",
    budget: Budget = None,
    sort: Sort = "",
    paths: Paths = False,
    null: Null = False,
    exit_code: ExitCode = False,
    json: Json = False,
    **filters: Any,
) -> None:
    """Draw the tree, with abstracts. A large one is cut from the bottom up. --paths gives only its files."""
    options = {"budget": budget, "sort": sort, **filters}
    if about.strip():
        entries = ask(context, "tree", uri=uri, depth=depth, about=about, **options)
    elif paths or null:
        entries = open_workspace(context).tree(uri, depth=depth, attachments=attachments, **options)
    else:
        entries = _draw_tree(
            open_workspace(context), uri, depth, default_limit(limit), attachments=attachments, **options
        )
    if paths or null:
        entries = [entry for entry in entries if not entry.is_dir]
        show_paths(context, [entry.uri for entry in entries], limit)
    elif about.strip():
        _show_ranked(_first(entries, limit))
    _finish_listing(context, entries, filters, about)


def _draw_tree(workspace: Workspace, uri: str, depth: int | None, most: int, **options: Any) -> Sequence[Entry]:
    level = 1 if most else depth
    entries = workspace.tree(uri, depth=level, **options)
    while level and level != depth and len(entries) < most and any(e.is_dir and e.depth == level for e in entries):
        level += 1
        entries = workspace.tree(uri, depth=level, **options)
    shown = _fairly_cut(entries, most) if most else entries
    show(shown, lambda _: _print_tree(to_uri(to_path(uri)), shown))
    has_deeper = level != depth and any(entry.is_dir and entry.depth == level for entry in entries)
    if len(shown) < len(entries) or has_deeper:
        (say if wants_json() else print)(
            f"… cut at {len(shown):,} entries; name a subdirectory, or use --limit 0 for all"
        )
    return shown


def _fairly_cut(entries: Sequence[Entry], most: int) -> list[Entry]:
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


def _print_tree(top: str, entries: Sequence[Entry]) -> None:
    print(paint_node(top, top not in [entry.uri for entry in entries[:1]]))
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


@command("overview", "overview projects", "overview 'projects/#billing'", "overview runbook.md --about 'who to call'")
def overview(
    context: typer.Context, uri: Uri = ROOT, about: About = "", budget: Budget = None, json: Json = False
) -> None:
    """Print a directory's children, or a file's outline with line ranges."""
    if about.strip():
        text = ask(context, "overview", uri=uri, about=about, budget=budget)
    else:
        text = open_workspace(context).overview(uri, budget=budget)
    show({"uri": uri, "text": text}, lambda layer: print_text(layer["text"]))
