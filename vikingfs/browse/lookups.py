"""`ls`, `tree`, `glob`, `stat` and `read`. Each checks what it returns against the disk, and only that."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase

from ..documents.formats import CANVAS, format_of
from ..errors import InputError, UnreadableError
from ..hashing import content_hash
from ..layers.sidecars import read_sidecars
from ..notes.markdown import parse
from ..patterns import lazy_regex
from ..results import Entry, Stat
from ..sync.engine import Engine
from ..tree.files import read_file
from ..tree.home import Home
from ..tree.paths import Target, all_existing, existing, spelled_out, split_groups, split_heading
from ..tree.scan import DiskEntry, Scanner
from ..uri import composed, depth_of, name_of, to_path
from .arranging import UNARRANGED, Arrangement
from .entries import LISTED_KINDS, current_nodes, entry_fields, in_order
from .reading import Lines, excerpt
from .texts import is_document, text_of

_Segments = tuple[str, ...]
_BRACES = lazy_regex(r"\{([^{},]*+,[^{}]*+)\}")
_MOST_PATTERNS = 1000


def check_depth(depth: int | None) -> None:
    if depth is not None and (not isinstance(depth, int) or depth < 1):
        raise InputError(f"depth must be 1 or more, not {depth!r}")


def tree(
    engine: Engine, uri: str, depth: int | None, attachments: bool, arrangement: Arrangement = UNARRANGED
) -> list[Entry]:
    """Everything below a directory, each directory followed by its contents."""
    check_depth(depth)
    scanner, group = Scanner(engine.home), split_groups(engine.home, uri)
    target = group[0] if group else existing(engine.home, uri)
    is_kept = arrangement.matching(engine, [target.path], directories=True)

    def below(children: list[DiskEntry], level: int) -> Iterator[DiskEntry]:
        for item in in_order(child for child in children if is_kept(child.path)):
            if attachments or item.kind in LISTED_KINDS:
                yield item
            if item.kind == "directory" and level != depth:
                with suppress(OSError):  # `status` names a directory that cannot be listed
                    yield from below(scanner.children(item.path), level + 1)

    if group:
        from .groups import open_group  # slow to import

        items = list(below(open_group(engine, *group).items, 1))
    elif target.is_dir:
        items = list(below(scanner.children(target.path), 1))
    else:
        items = [item_of(engine.home, target)] if is_kept(target.path) else []
    return arrangement.nested(engine, _entries(engine, items, depth_of(target.path) - (not target.is_dir)))


def glob(
    engine: Engine, pattern: str, under: str | Sequence[str], attachments: bool, arrangement: Arrangement
) -> list[Entry]:
    if not (pattern := composed(to_path(pattern))):
        raise InputError("the pattern is empty; try '**/*.md'")
    starts, scanner = all_existing(engine.home, under), Scanner(engine.home)
    is_kept = arrangement.matching(engine, [start.path for start in starts], directories=False)

    def reach(rest: _Segments) -> set[_Segments]:
        """`**` may stand for no directory at all."""
        reached = {rest}
        while len(rest) > 1 and rest[0] == "**":
            reached.add(rest := rest[1:])
        return reached

    def below(directory: str, rests: set[_Segments]) -> Iterator[DiskEntry]:
        for item in in_order(scanner.children(directory)):
            name, following = composed(name_of(item.path)), set()
            for rest in rests:
                if rest[0] == "**":
                    following |= reach(rest) | reach(rest[1:])
                elif name == rest[0] or fnmatchcase(name, rest[0]):
                    following |= reach(rest[1:])
            if () in following and (attachments or item.kind in LISTED_KINDS):
                yield item
            if item.kind == "directory" and (following := following - {()}):
                with suppress(OSError):
                    yield from below(item.path, following)

    found: dict[str, Entry] = {}
    patterns = {rest for each in _expanded(pattern) for rest in reach(tuple(each.split("/")))}
    for start in starts:
        items = [item for item in below(start.path, patterns) if is_kept(item.path)]
        for entry in _entries(engine, items, depth_of(start.path)):
            found.setdefault(entry.uri, entry)
    return arrangement.flat(engine, list(found.values()))


def _expanded(pattern: str) -> set[str]:
    """With each choice of `{a,b}`, and also as it stands, since a name may hold braces."""
    done, waiting = {pattern}, [pattern]
    for each in waiting:
        if braces := _BRACES.search(each):
            waiting += (each[: braces.start()] + choice + each[braces.end() :] for choice in braces[1].split(","))
        else:
            done.add(each)
        if len(waiting) > _MOST_PATTERNS:
            raise InputError("the pattern's braces give too many choices; use * for some")
    return done


def _entries(engine: Engine, items: list[DiskEntry], base_depth: int) -> list[Entry]:
    nodes = current_nodes(engine, items)
    return [
        Entry(**entry_fields(item, node), depth=depth_of(item.path) - base_depth)
        for item, node in zip(items, nodes, strict=True)
    ]


def item_of(home: Home, target: Target) -> DiskEntry:
    """A path that is named outright is described even if scans leave it out."""
    assert target.info is not None
    return Scanner(home).item(target.path) or DiskEntry(
        target.path, "directory" if target.is_dir else "note", target.info
    )


def stat(engine: Engine, uri: str) -> Stat:
    target = existing(engine.home, spelled_out(engine.home, uri))
    item = item_of(engine.home, target)
    [node] = current_nodes(engine, [item])
    fields = entry_fields(item, node)
    with suppress(OverflowError, OSError, ValueError):
        fields["modified"] = datetime.fromtimestamp(item.info.st_mtime).astimezone().isoformat(timespec="seconds")
    stored = engine.index.reader.node(target.path)
    if target.is_dir:
        fields["pinned"] = [layer for layer, found in read_sidecars(engine.home, target.path).items() if found.pinned]
    else:
        with suppress(UnreadableError):
            content = read_file(target.location)
            fields["hash"] = content_hash(content.data)
            from ..notes.links import tags_in  # `ls` need not load it

            document = parse(text_of(engine, target, content), target.path)
            has_tags = format_of(target.path) == CANVAS or not is_document(engine, target.path)
            fields |= {"lines": len(document.lines), "tags": sorted(tags_in(document)) if has_tags else []}
    indexed = stored is not None and (target.is_dir or stored.hash == fields.get("hash"))
    return Stat(**fields, depth=depth_of(target.path), indexed=indexed, warning=node.warning)


def read(engine: Engine, uri: str, lines: Lines | None, source: bool) -> str:
    group = split_groups(engine.home, uri)
    target, heading = (group[0], None) if group else split_heading(engine.home, uri)
    if target.is_dir:
        entries = tree(engine, uri, 1, False)
        text = "".join(f"{entry.uri}  {' '.join(entry.abstract.split())}\n" for entry in entries)
    else:
        text = text_of(engine, target, source=source)
    return excerpt(target, text, heading, lines)
