"""Reports how the index stands against the disk, and changes neither."""

from contextlib import suppress

from ..documents.source_code import require_handwritten
from ..errors import ModelError, UnreadableError, reason_of
from ..hashing import content_hash
from ..index.backend import Index
from ..index.records import Known
from ..layers.sidecars import read_sidecars, sidecar_path
from ..models.tokens import token_counter
from ..notes.text import decode
from ..results import Flag, Pin, Problem, Status
from ..screening.findings import screen_note
from ..tree.files import UNTRUSTED, read_file, stamp_of
from ..tree.home import Home
from ..tree.obsidian import lies_in_templates, template_folders
from ..tree.presence import CURRENT, watchers
from ..tree.scan import DiskEntry
from ..tree.trust import Trust
from ..uri import is_within, to_uri
from .engine import Engine
from .survey import Survey, is_level


def status_of(engine: Engine, survey: Survey) -> Status:
    index = engine.index
    skipped = {path: reason for path, reason in index.reader.skipped() if path not in survey.suspects}
    skipped |= {path: f"cannot be listed: {reason}" for path, reason in survey.unlistable.items()}
    unsynced = count_unsynced(engine.home, index, survey, skipped)
    files, directories, passages = index.reader.totals()
    model, chat, trust = _describe_model(engine), engine.home.chat, Trust(engine.home)
    running = watchers(engine.home)
    layers, texts = index.reader.backlog() if engine.models.enabled else (0, 0)
    return Status(
        root=engine.home.root,
        index=engine.backend.location,
        files=files,
        directories=directories,
        passages=passages,
        unsynced=unsynced,
        pending=layers + texts,
        pending_layers=layers,
        pending_passages=texts,
        skipped=[Problem(to_uri(path), reason) for path, reason in sorted(skipped.items())],
        warnings=[
            Problem(to_uri(path), warning)
            for path, warning in index.reader.warnings()
            if not _is_of_a_template(engine, path, warning)
        ],
        pinned=_pins(engine.home, index, survey),
        models={
            "embedding": model,
            "tokens": token_counter(engine.home.config.tokenizer).name,
            "layers": chat.description if chat else "extractive (no chat model)",
        },
        watching=any(watcher.state == CURRENT for watcher in running),
        watcher_problem="; ".join(filter(None, (watcher.problem for watcher in running))),
        flagged=[flag for flag, digest in flags_within(engine, "", survey) if not trust.covers(digest)],
    )


def _is_of_a_template(engine: Engine, path: str, warning: str) -> bool:
    """With blanks such as `{{date}}`, its frontmatter is not meant to be valid yet."""
    if not warning.startswith(("frontmatter is not valid", "frontmatter is not a list", "the date")):
        return False
    if lies_in_templates(path, template_folders(engine.home.root)):
        return True
    node = engine.index.reader.node(path)
    return node is not None and node.details.get("kind") == "template"


def files_within(index: Index, path: str) -> int:
    return sum(not place.is_dir for place in index.reader.within(path))


def count_unsynced(home: Home, index: Index, survey: Survey, skipped: dict[str, str]) -> int:
    """Also adds to `skipped` what the next sync would skip, as far as that can be told without converting."""
    count, reasons = 0, dict(index.reader.skipped())
    for path, item in survey.suspects.items():
        if item is None:
            count += files_within(index, path)
        elif item.kind == "skipped":
            skipped[path] = item.reason
        elif item.kind == "note":
            node = index.reader.node(path)
            try:
                data = read_file(home.locate(path)).data
                if item.form == "code":
                    require_handwritten(decode(data).text)
                elif item.form == "text":
                    decode(data)
                elif (seen := index.reader.seen([path]).get(path)) and seen in _skips_of(item):
                    raise UnreadableError(reasons.get(path, "it cannot be converted"))
                count += not is_level(node, content_hash(data), item.form == "document")
            except (OSError, UnreadableError) as error:
                skipped[path] = reason_of(error)
                count += node is not None
    return count


def _skips_of(item: DiskEntry) -> list[Known]:
    """What the catalog holds if the last sync skipped the file as it is now."""
    return [Known("skipped", stamp) for stamp in (UNTRUSTED, stamp_of(item.info))]


def flags_within(engine: Engine, path: str, survey: Survey) -> list[tuple[Flag, str]]:
    """Each with its digest. Notes that have changed since the last sync are screened on the spot, but not documents."""
    gone = [suspect for suspect, item in survey.suspects.items() if item is None]
    changed = {at for at, item in survey.suspects.items() if not (item and item.form == "document")}
    found = [
        row
        for row in engine.index.reader.findings(path)
        if row[0] not in changed and not any(is_within(row[0], above) for above in gone)
    ]
    for suspect, item in survey.suspects.items():
        if item and item.kind == "note" and suspect in changed:
            with suppress(OSError, UnreadableError):
                text = decode(read_file(engine.home.locate(suspect)).data).text
                found += [
                    (suspect, finding.line, finding.kind, finding.digest) for finding in screen_note(suspect, text)
                ]
    return [(Flag(to_uri(at), line, kind), digest) for at, line, kind, digest in sorted(found)]


def _pins(home: Home, index: Index, survey: Survey) -> list[Pin]:
    stale = {(path, layer): bool(is_stale) for path, layer, is_stale in index.reader.pins()}
    for path, item in survey.suspects.items():
        if item is None or item.kind == "directory":
            for layer, sidecar in read_sidecars(home, path).items():
                was_stale = stale.pop((path, layer), False)
                if sidecar.pinned:
                    stale[path, layer] = was_stale
    return [Pin(to_uri(sidecar_path(*key)), is_stale) for key, is_stale in sorted(stale.items())]


def _describe_model(engine: Engine) -> str:
    if not engine.models.enabled:
        return "none (keywords only)"
    try:
        engine.models.embedder(download=False)
    except ModelError as error:
        return f"{engine.models.description} (unavailable: {error})"
    return engine.models.description
