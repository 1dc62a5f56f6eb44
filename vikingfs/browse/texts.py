"""Any file's text, as `read` gives it. A document is converted once, and its text then comes from the index."""

from ..documents.formats import TEXTUAL, format_of
from ..errors import UnreadableError
from ..hashing import content_hash
from ..index.records import Known, Node
from ..sync.engine import Engine
from ..tree.contents import read_content, text_source
from ..tree.files import Content, read_file, stamp_at, stamp_of
from ..tree.ignore import Rules
from ..tree.paths import Target


def text_of(engine: Engine, target: Target, content: Content | None = None, *, source: bool = False) -> str:
    """With `source`, HTML and a canvas as they are written."""
    content = content or read_content(target)
    if not (source and format_of(target.path) in TEXTUAL) and is_document(engine, target.path):
        try:
            return _converted(engine, target.path, content)
        except UnreadableError as error:
            if format_of(target.path) not in TEXTUAL:  # or else its source is what someone needs, to mend it
                raise UnreadableError(f"{target.uri} cannot be read: {error}") from None
    return text_source(target, content.data).text


def text_at(engine: Engine, path: str, content: Content | None = None) -> str:
    """For a path that the index or a scan has given."""
    return text_of(engine, Target(path, engine.home.locate(path), None), content)


def node_on_disk(engine: Engine, path: str) -> Node:
    """For a file that has changed since the last sync."""
    from ..layers.replies import ReplyCache
    from ..sync.reading import read_record  # slow to import

    location = engine.home.locate(path)
    if not is_document(engine, path):
        return read_record(path, read_file(location), ReplyCache(engine.home)).node
    if not engine.index.is_complete:  # a listing would convert them all, and keep nothing
        raise UnreadableError("not yet converted; run `vikingfs sync`")
    if engine.index.reader.seen([path]).get(path) == Known("skipped", stamp_at(location)):
        _raise_if_skipped(engine, path)  # a folder of large scans is listed without reading them
    from ..documents.converter import convert

    content = read_file(location)
    return (
        _synced(engine, path, content) or read_record(path, content, None, convert(format_of(path), content.data)).node
    )


def is_document(engine: Engine, path: str) -> bool:
    return bool(format_of(path)) and Rules(engine.home).is_converted(path)


def _converted(engine: Engine, path: str, content: Content) -> str:
    if (node := _synced(engine, path, content)) and (text := engine.index.reader.overview(node)):
        return text
    from ..documents.converter import convert

    return convert(format_of(path), content.data).text


def _synced(engine: Engine, path: str, content: Content) -> Node | None:
    """None for a file that is ignored, so that nothing of it is kept. Raises the cause if the sync has skipped it."""

    def stored() -> Node | None:
        node = engine.index.reader.node(path)
        is_current = node and (node.stamp == stamp_of(content.info) or node.hash == content_hash(content.data))
        return node if node and is_current and node.details.get("converted") else None

    if (node := stored()) or not engine.index.is_complete:
        return node
    engine.reconcile([path], describe=False)
    _raise_if_skipped(engine, path)
    return stored()


def _raise_if_skipped(engine: Engine, path: str) -> None:
    if reason := dict(engine.index.reader.skipped()).get(path):
        raise UnreadableError(reason)
