"""`add`: copies files and folders in, and turns PDF, DOCX and HTML into markdown."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..documents.converter import Converter
from ..documents.formats import DOCX, HTML, PDF, format_of
from ..editing.copying import copy_in, files_below
from ..editing.erased import Erased, path_mark
from ..errors import InputError, NotFoundError, VikingError, reason_of
from ..notes.fields import with_fields
from ..sync.engine import Engine
from ..tree.files import Content, read_file
from ..tree.home import Home, location_of
from ..tree.ignore import GitRules
from ..tree.paths import require_file, resolve
from ..uri import join, to_uri
from .items import Imported, Skipped
from .ledger import Ledger, digest, step

_CONVERTED = (PDF, DOCX, HTML)
_FILES_A_STEP = 40

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class _Document(NamedTuple):
    path: str
    location: str
    git: GitRules


def add_documents(engine: Engine, paths: Paths, to: str, dry_run: bool) -> Imported:
    report, kept = Imported(dry_run=dry_run), list[Ledger]()
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    found = iter(engine.run(lambda: list(_files(engine.home, given, to, report))))
    while chunk := list(islice(found, _FILES_A_STEP)):
        with step(engine, report, kept) as ledger:
            known = ledger.entries
        with Converter() as converter:
            prepared = [
                (each, ready) for each in chunk if (ready := _prepare(engine.home, *each[:2], known, report, converter))
            ]
        with step(engine, report, kept) as ledger:  # converting is slow, so it was done outside the lock
            for document, (path, content, source_hash) in prepared:
                _store(ledger, document._replace(path=path), content, source_hash, report)
    if not dry_run:
        engine.run(lambda: engine.reconcile([]))
    return report


def _files(home: Home, given: list[str | os.PathLike[str]], to: str, report: Imported) -> Iterator[_Document]:
    folder = resolve(home, to)
    if folder.info is not None and not folder.is_dir:
        raise InputError(f"{folder.uri} is a file; name a directory to add to")
    taken, erased = dict[str, str](), Erased(home)
    for source in given:
        if not os.path.exists(location := location_of(source)):
            raise NotFoundError(f"{source} does not exist")
        if os.path.join(home.root, "").startswith(os.path.join(location, "")):
            raise InputError(f"{source} holds the workspace itself; name the folders in it that you want")
        name = os.path.basename(os.path.abspath(os.path.expanduser(source)))
        is_dir = os.path.isdir(location)
        is_part = is_dir and path_mark(join(folder.path, name)) not in erased  # what is named outright is wanted
        git = GitRules(location if is_dir else os.path.dirname(location))
        for below, at in files_below(location, report.warnings) if is_dir else [("", location)]:
            path = join(folder.path, f"{name}/{below}" if is_dir else name)
            path += ".md" if format_of(path) in _CONVERTED else ""
            if is_part and path_mark(path) in erased and not os.path.lexists(home.locate(path)):
                report.skipped.append(Skipped(at, "its copy was purged; name the file itself to add it again"))
            elif taken.setdefault(path, at) == at:
                yield _Document(path, at, git)
            else:
                report.failed.append(Skipped(at, f"{taken[path]} goes to the same place; add it with another --to"))


def _prepare(
    home: Home, path: str, location: str, known: dict[str, str], report: Imported, converter: Converter
) -> tuple[str, Content, str] | None:
    try:
        target, content = require_file(resolve(home, path)), read_file(location)
        source_hash = digest(content.data)
        rest = known.get(digest(target.path), "").partition(" ")[2]
        last_source, _, origin = rest.partition(" ")
        if target.info is not None and last_source == source_hash:
            report.count("unchanged", "files")
            return None
        if target.info is not None and origin != location and os.path.exists(origin):
            raise InputError(f"{target.uri} came from another file; remove it first, or use another --to")
        if (kind := format_of(path.removesuffix(".md"))) in _CONVERTED and not location.endswith(".md"):
            text, title, warning = converter.convert(kind, content.data)
            head = with_fields("", {"source": location, "title": title})
            content = content._replace(data=f"{head}{text}".encode(errors="replace"))
            report.warnings += [f"{location}: {warning}"] if warning else []
        return target.path, content, f"{source_hash} {location}"
    except (OSError, VikingError) as error:
        report.failed.append(Skipped(location, reason_of(error)))
        return None


def _store(ledger: Ledger, document: _Document, content: Content, source_hash: str, report: Imported) -> None:
    path = document.path
    ours, written = None, ledger.entries.get(digest(path), "").partition(" ")[0]
    try:
        ours = found.data if (found := ledger.batch.load(path)) else None
    except (OSError, VikingError) as error:
        report.failed.append(Skipped(document.location, reason_of(error)))
        return
    if ours not in (None, content.data) and digest(ours) != written:
        report.skipped.append(
            Skipped(to_uri(path), "it was edited here, and is kept; remove it to take the new version")
        )
        return
    report.count("added" if ours is None else "unchanged" if ours == content.data else "updated", "files")
    copy_in(ledger.batch, path, content, document.location, document.git)
    ledger.entries[digest(path)] = f"{digest(content.data)} {source_hash}"
