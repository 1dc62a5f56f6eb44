"""`import`: picks the reader for a kind of source."""

import os
from collections.abc import Callable, Iterator, Mapping

from ..checks import label, one_of
from ..errors import InputError, NotFoundError, from_os_error
from ..layout import SESSIONS
from ..sync.engine import Engine
from ..tree.home import location_of
from ..tree.permissions import NOBODY, Readers, narrowest, readers_at, readers_from
from . import chatgpt, claude_ai, claude_code, codex, headlong, hermes, honcho, local_memory, workspaces
from .export_files import is_zip
from .homes import USUAL_HOMES, usual_home
from .items import Imported, ImportedChat, SourceItem
from .learning import learn_from
from .projects import Projects
from .storing import store

_EXPORTS = ("chatgpt", "claude-ai")


def import_from(
    engine: Engine,
    kind: str,
    source: str | os.PathLike[str] | None,
    identities: Mapping[str, str] | None,
    dry_run: bool,
    learn: bool,
) -> Imported:
    engine.reload_config()
    excluded, projects = engine.home.config.capture.exclude_projects, Projects(engine.home, remember=not dry_run)
    kinds: dict[str, Callable[[str], Iterator[SourceItem]]] = {
        "hermes": hermes.read,
        "nanobot": workspaces.read_nanobot,
        "openclaw": workspaces.read_openclaw,
        "claude-code": lambda at: claude_code.read(at, excluded, projects),
        "codex": lambda at: codex.read(at, excluded, projects, engine.progress),
        "headlong": headlong.read,
        "hermes-local-memory": local_memory.read,
        "honcho": lambda at: honcho.read(at, mapped),
        "chatgpt": lambda at: chatgpt.read(at, engine.progress),
        "claude-ai": lambda at: claude_ai.read(at, engine.progress),
    }
    read = kinds[one_of(kind, kinds, "the kind")]
    if not isinstance(identities or {}, Mapping):
        raise InputError("the identity map must map names in the source to peers, such as {'telegram:7': 'ann'}")
    mapped = {
        label(alias, "a name in the identity map"): label(peer, "a peer in the identity map")
        for alias, peer in (identities or {}).items()
    }
    source = _usual_home(kind) if source is None else source
    location = str(source) if kind == "honcho" else location_of(source)
    if kind != "honcho" and not os.path.exists(location):
        raise NotFoundError(f"{source} does not exist")
    sessions: list[str] = []

    def noting_sessions() -> Iterator[SourceItem]:
        for item in read(location):
            sessions.extend([item.id] if isinstance(item, ImportedChat) else [])
            yield item

    try:
        if kind not in _EXPORTS and is_zip(location):
            raise InputError(
                f"{source} is a ZIP; unpack it, or for past chats use `vikingfs import chatgpt` or `claude-ai`"
            )
        readers = NOBODY if kind == "honcho" else _readers_of_all(location, engine.home.locate(SESSIONS))
        report = store(
            engine, kind, noting_sessions(), mapped, dry_run, readers, is_stream=kind in (*_EXPORTS, "codex")
        )
        if learn and not dry_run:
            learn_from(engine, sessions, report)
        return report
    except OSError as error:
        raise from_os_error(error) from None


def _usual_home(kind: str) -> str:
    if kind not in USUAL_HOMES:
        wanted = "the export's ZIP" if kind in _EXPORTS else "the workspace's URL" if kind == "honcho" else "its folder"
        raise InputError(f"{kind} has no usual place; give {wanted}, as in `vikingfs import {kind} SOURCE`")
    if not os.path.exists(home := usual_home(kind)):
        raise NotFoundError(f"{home} does not exist; say where it is, as in `vikingfs import {kind} SOURCE`")
    return home


def _readers_of_all(source: str, destination: str) -> Readers:
    """An item may be made from several files, so all that is brought in is as private as the most private one."""
    readers = readers_from(source, destination)
    for folder, directories, files in os.walk(source):
        readers = narrowest([readers, *(readers_at(os.path.join(folder, name)) for name in directories + files)])
        if readers == NOBODY:
            break
    return readers
