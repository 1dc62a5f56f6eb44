"""Browsing, searching and changing notes. Verbs that take a path of the server's or a URL have no route."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..agents.access import Access
from ..errors import InputError
from ..hashing import content_hash
from ..layers.sidecars import sidecars_stamp
from ..models.estimate import estimate_tokens
from ..results import Change, Entry, Found, Links, Match, Recalled, Stat, Status, SyncReport, Version
from ..tree.files import stamp_at
from ..tree.paths import resolve, split_heading
from ..uri import ROOT, to_uri
from .routing import get, post

Mode = Literal["tree", "flat", "deep"]


@dataclass(frozen=True)
class Text:
    uri: str
    text: str
    tokens: int
    hash: str = ""
    """Of the whole file, for `expected_hash`."""


@dataclass(frozen=True)
class Revision:
    revision: str
    root: str
    read_only: bool


def _text(uri: str, text: str, digest: str = "") -> Text:
    return Text(uri if uri.startswith(ROOT) else to_uri(uri), text, estimate_tokens(text), digest)


@get("revision")
def revision(access: Access, uri: str = ROOT) -> Revision:
    """Cheap to poll: it changes when the index or this node does. It also says what the token may do."""
    engine = access.workspace._engine

    def state() -> object:
        target, index = resolve(engine.home, access.place(uri)), engine.index
        own = stamp_at(target.location), target.is_dir and sidecars_stamp(engine.home, target.path)
        return index.reader.revision(), bool(index.reader.stale_directories()), own

    return Revision(content_hash(repr(engine.run(state)).encode())[:16], to_uri(access.top), access.read_only)


@get("status")
def status(access: Access) -> Status:
    """Counts, pending work, skipped files and flagged text."""
    return access.require().status()


@post("sync")
def sync(access: Access, embed: Literal["all", "layers", "none"] = "none", dry_run: bool = False) -> SyncReport:
    """Catch up now. The server's watcher does so by itself, and gives the chat model its jobs."""
    return access.require().sync(embed, chat=False, dry_run=dry_run)


@get("ls")
def ls(access: Access, uri: str = ROOT, attachments: bool = False) -> list[Entry]:
    """A directory's children, with their abstracts."""
    return access.workspace.ls(access.place(uri), attachments=attachments)


@get("tree")
def tree(access: Access, uri: str = ROOT, depth: int | None = None, attachments: bool = False) -> list[Entry]:
    """Everything below a directory, each directory followed by its contents."""
    return access.workspace.tree(access.place(uri), depth=depth, attachments=attachments)


@get("glob")
def glob(access: Access, pattern: str, under: str = ROOT, attachments: bool = False) -> list[Entry]:
    """`*` stays within one directory, and `**` crosses any number."""
    return access.workspace.glob(pattern, under=access.place(under), attachments=attachments)


@get("stat")
def stat(access: Access, uri: str = ROOT) -> Stat:
    """One node's details."""
    return access.workspace.stat(access.place(uri))


@get("abstract")
def abstract(access: Access, uri: str = ROOT) -> Text:
    """Up to about 100 tokens."""
    return _text(uri := access.place(uri), access.workspace.abstract(uri))


@get("overview")
def overview(access: Access, uri: str = ROOT) -> Text:
    """Up to about 2,000 tokens."""
    return _text(uri := access.place(uri), access.workspace.overview(uri))


@get("read")
def read(access: Access, uri: str, lines: str | None = None) -> Text:
    """The full text, `lines` of it such as `10:25`, or the section that `uri#heading` names."""
    workspace, uri = access.workspace, access.place(uri)
    # The hash is taken first: if the file changes in between, a save fails rather than overwrites.
    digest = workspace.stat(workspace._engine.run(lambda: split_heading(workspace._engine.home, uri))[0].uri).hash
    return _text(uri, workspace.read(uri, lines=lines), digest)


@get("links")
def links(access: Access, uri: str = ROOT) -> Links:
    """Outgoing, incoming and broken links."""
    return access.links(uri)


@get("grep")
def grep(
    access: Access,
    pattern: str,
    under: str = ROOT,
    ignore_case: bool = False,
    fixed: bool = False,
    context: int = 0,
    limit: int = 1000,
) -> list[Match]:
    """Lines that match a regular expression."""
    return access.workspace.grep(
        pattern, access.place(under), ignore_case=ignore_case, fixed=fixed, context=context, limit=limit
    )


def _where(conditions: Sequence[str]) -> dict[str, Any]:
    if any("=" not in condition for condition in conditions):
        raise InputError("write each `where` as KEY=VALUE")
    return dict(condition.split("=", 1) for condition in conditions)


@get("find")
def find(
    access: Access,
    query: str,
    under: str = ROOT,
    limit: int = 10,
    mode: Mode = "tree",
    layer: Literal["full", "abstract", "overview"] = "full",
    tags: tuple[str, ...] = (),
    where: tuple[str, ...] = (),
    since: str | None = None,
    until: str | None = None,
    recent: bool = False,
    project: str = "",
) -> Found:
    """The best passages or nodes, and the walk that found them. `where` is KEY=VALUE, and may be repeated."""
    filters: dict[str, Any] = {
        "tags": tags,
        "where": _where(where),
        "since": since,
        "until": until,
        "recent": recent,
        "project": project,
    }
    return access.searched(
        access.workspace.find(query, access.place(under), min(limit, 1000), mode, layer=layer, **filters)
    )


@get("recall")
def recall(
    access: Access,
    query: str,
    under: str = ROOT,
    budget: int | None = None,
    context_window: int | None = None,
    exclude: tuple[str, ...] = (),
    mode: Mode = "tree",
    tags: tuple[str, ...] = (),
    where: tuple[str, ...] = (),
    since: str | None = None,
    until: str | None = None,
    recent: bool = False,
    project: str = "",
    fence: bool = False,
) -> Recalled:
    """Context for a prompt within a token budget, or a refusal."""
    filters: dict[str, Any] = {
        "tags": tags,
        "where": _where(where),
        "since": since,
        "until": until,
        "recent": recent,
        "project": project,
    }
    options: dict[str, Any] = {"context_window": context_window, "exclude": exclude, "mode": mode, "fence": fence}
    return access.searched(access.workspace.recall(query, access.place(under), budget, **options, **filters))


@post("write")
def write(access: Access, uri: str, text: str, overwrite: bool = False, expected_hash: str | None = None) -> Change:
    """`expected_hash` permits overwriting exactly that content; if it is stale, the answer is 409."""
    return access.changed(access.workspace.write(access.target(uri), text, overwrite, expected_hash=expected_hash))


@post("append")
def append(access: Access, uri: str, text: str, expected_hash: str | None = None) -> Change:
    """Add text at the end, on a new line."""
    return access.changed(access.workspace.append(access.target(uri), text, expected_hash=expected_hash))


@post("edit")
def edit(
    access: Access, uri: str, old: str, new: str, replace_all: bool = False, expected_hash: str | None = None
) -> Change:
    """Replace `old`, which must occur once unless `replace_all` is set."""
    return access.changed(
        access.workspace.edit(access.target(uri), old, new, replace_all=replace_all, expected_hash=expected_hash)
    )


@post("mkdir")
def mkdir(access: Access, uri: str) -> Change:
    """Make a directory, and any above it."""
    return access.changed(access.workspace.mkdir(access.target(uri)))


@post("mv")
def mv(access: Access, src: str, dst: str, update_links: bool = False) -> Change:
    """Never overwrites. `update_links` changes other notes, so it needs the whole workspace."""
    workspace = access.require() if update_links else access.workspace
    return access.changed(workspace.mv(access.target(src, removes=True), access.target(dst), update_links=update_links))


@post("rm")
def rm(access: Access, uri: str) -> Change:
    """Move a file or directory to history. Only the command can purge."""
    return access.changed(access.workspace.rm(access.target(uri, removes=True)))


@get("history")
def history(access: Access, uri: str = ROOT) -> list[Version]:
    """Earlier versions, the newest first."""
    return access.history(uri)


@get("diff")
def diff(access: Access, uri: str, version: str = "1") -> Text:
    """A unified diff from a version to now."""
    return _text(uri := access.place(uri), access.diff(uri, version))


@post("restore")
def restore(access: Access, uri: str, version: str = "1") -> Change:
    """Put a node back as it was before a change."""
    return access.restore(uri, version)
