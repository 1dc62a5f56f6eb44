"""What the chat model writes for the tree: the abstracts and overviews of notes and directories."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from ..browse.texts import text_at
from ..chat.grounding import checked_summary
from ..chat.jobs import SOURCE_TOKENS, Job, Task
from ..documents.formats import Converted
from ..errors import ConflictError
from ..hashing import content_hash, text_hash
from ..index.records import Node
from ..layers.directories.profile import FACT
from ..layers.outline import OVERVIEW_TOKENS, file_overview
from ..layers.replies import ReplyCache, layers_in
from ..layers.sidecars import read_sidecars, render, replace_sidecar
from ..layout import SESSIONS
from ..models.estimate import estimate_tokens
from ..screening.findings import for_prompt
from ..sync.engine import Engine
from ..sync.progress import silent
from ..sync.reading import read_record
from ..tree.files import read_file
from ..tree.home import Home
from ..uri import ancestors_of, depth_of, is_within, name_of, to_uri

_SHORT_NOTE_TOKENS = 200  # up to here, a note is its own summary
_NOTE = "Summarise the note above in at most six plain sentences, the most important first. Keep its language, names and numbers."
_DIRECTORY = "The above lists a folder. Say what it holds in at most five plain sentences, the most important first, in the language of its notes."


def layer_jobs(engine: Engine) -> tuple[list[Job], list[Job]]:
    """For directories from the top down, and for notes from the newest."""
    reader = engine.index.reader
    nodes = reader.nodes(place.id for place in reader.within(""))
    files = [node for node in nodes if not (node.is_dir or node.dormant or is_within(node.path, SESSIONS))]
    files = [node for node in files if node.details.get("kind") != FACT]
    held = Counter(directory for node in files for directory in ancestors_of(node.path))
    notes = [node for node in files if node.tokens > _SHORT_NOTE_TOKENS and "draft" not in node.details]
    folders = [
        node for node in nodes if held[node.path] > 1 and node.tokens > _SHORT_NOTE_TOKENS and engine.sidecars.is_on
    ]
    return (
        list(_directory_jobs(engine, sorted(folders, key=lambda node: (depth_of(node.path), -node.notes, node.path)))),
        [
            Job(to_uri(n.path), n.tokens, partial(_note_task, engine, n))
            for n in sorted(notes, key=lambda n: n.date, reverse=True)
        ],
    )


def likely_jobs(engine: Engine, unindexed: dict[str, int]) -> list[Job]:
    """For an estimate only: those that some notes, given with their tokens, will bring once they are indexed."""
    sizes = {path: tokens for path, tokens in unindexed.items() if not is_within(path, SESSIONS)}
    held, folders = Counter[str](), Counter[str]()
    for path, tokens in sizes.items() if engine.sidecars.allowed else ():
        held.update(ancestors_of(path))
        folders.update(dict.fromkeys(ancestors_of(path), tokens))
    for node in engine.index.reader.nodes_at(held):
        held[node.path] += node.notes
        folders[node.path] += node.tokens
    sizes |= {path: min(tokens, OVERVIEW_TOKENS) for path, tokens in folders.items() if held[path] > 1}
    return [Job(to_uri(path), tokens, lambda: None) for path, tokens in sizes.items() if tokens > _SHORT_NOTE_TOKENS]


def _extractive_overview(home: Home, path: str) -> str:
    sidecars = read_sidecars(home, path)
    are_extractive = all(not found.pinned and found.inputs == text_hash(found.body) for found in sidecars.values())
    return sidecars["overview"].body if are_extractive else ""


def _inputs(engine: Engine, path: str) -> str:
    """Empty once its layers are no longer extractive."""
    node = engine.index.reader.node(path)
    return str(node.details.get("inputs", "")) if node and _extractive_overview(engine.home, path) else ""


def _directory_jobs(engine: Engine, folders: list[Node]) -> Iterator[Job]:
    for node in folders:
        if overview := _extractive_overview(engine.home, node.path):
            yield Job(to_uri(node.path), estimate_tokens(overview), partial(_directory_task, engine, node.path))


def _directory_task(engine: Engine, path: str) -> Task | None:
    def store(reply: str) -> None:
        layers = layers_in(reply)
        bodies = {"abstract": layers.abstract, "overview": " ".join(layers).strip()}  # the sync adds the listing
        with engine.backend.locked():
            found, node = read_sidecars(engine.home, path), engine.index.reader.node(path)
            if node is None or _inputs(engine, path) != inputs:
                raise ConflictError(f"{to_uri(path)} changed meanwhile")
            for layer, body in bodies.items():
                replace_sidecar(engine.home, path, layer, found[layer], render(body, inputs), node.readers)
        engine.reconcile([path], levels=0, progress=silent)

    if not (overview := _extractive_overview(engine.home, path)):
        return None
    inputs = _inputs(engine, path)
    return Task(_DIRECTORY, for_prompt(f"Folder: {name_of(path) or 'all notes'}\n{overview}"), checked_summary, store)


def _note_task(engine: Engine, node: Node) -> Task | None:
    def store(_: str) -> None:
        with engine.index.write() as writer:
            now, old = read_file(engine.home.locate(node.path)), writer.node(node.path)
            if old and old.hash == content_hash(now.data) == node.hash:
                converted = Converted(whole, warning=old.warning) if old.details.get("converted") else None
                record = read_record(node.path, now, ReplyCache(engine.home), converted)
                writer.put(record._replace(node=record.node._replace(readers=old.readers, stamp=old.stamp)), old)

    content = read_file(engine.home.locate(node.path))
    if content_hash(content.data) != node.hash:
        return None
    whole = text_at(engine, node.path, content)
    text = for_prompt(whole)
    return Task(
        _NOTE,
        text if node.tokens <= SOURCE_TOKENS else file_overview(text, node.path),
        checked_summary,
        store,
        node.hash,
    )
