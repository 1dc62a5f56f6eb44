"""`import`: picks the reader for a kind of source."""

import os
from collections.abc import Callable, Iterator, Mapping

from ..checks import label, one_of
from ..errors import InputError, NotFoundError, VikingError, from_os_error
from ..layout import SESSIONS
from ..sync.engine import Engine
from ..tree.home import location_of
from ..tree.permissions import NOBODY, Readers, narrowest, readers_at, readers_from
from . import claude_code, headlong, hermes, honcho, local_memory, workspaces
from .items import Imported, SourceItem
from .projects import Projects
from .storing import store


def import_from(
    engine: Engine, kind: str, source: str | os.PathLike[str], identities: Mapping[str, str] | None, dry_run: bool
) -> Imported:
    engine.reload_config()
    kinds: dict[str, Callable[[str], Iterator[SourceItem]]] = {
        "hermes": hermes.read,
        "nanobot": workspaces.read_nanobot,
        "openclaw": workspaces.read_openclaw,
        "claude-code": lambda at: claude_code.read(
            at, engine.home.config.capture.exclude_projects, Projects(engine.home, remember=not dry_run)
        ),
        "headlong": headlong.read,
        "hermes-local-memory": local_memory.read,
        "honcho": lambda at: honcho.read(at, mapped),
    }
    read = kinds[one_of(kind, kinds, "the kind")]
    if not isinstance(identities or {}, Mapping):
        raise InputError("the identity map must map names in the source to peers, such as {'telegram:7': 'ann'}")
    mapped = {
        label(alias, "a name in the identity map"): label(peer, "a peer in the identity map")
        for alias, peer in (identities or {}).items()
    }
    location = str(source) if kind == "honcho" else location_of(source)
    if kind != "honcho" and not os.path.exists(location):
        raise NotFoundError(f"{source} does not exist")
    try:
        readers = NOBODY if kind == "honcho" else _readers_of_all(location, engine.home.locate(SESSIONS))
        return store(engine, kind, read(location), mapped, dry_run, readers)
    except OSError as error:
        raise (error if isinstance(error, VikingError) else from_os_error(error)) from None


def _readers_of_all(source: str, destination: str) -> Readers:
    """An item may be made from several files, so all that is brought in is as private as the most private one."""
    readers = readers_from(source, destination)
    for folder, directories, files in os.walk(source):
        readers = narrowest([readers, *(readers_at(os.path.join(folder, name)) for name in directories + files)])
        if readers == NOBODY:
            break
    return readers
