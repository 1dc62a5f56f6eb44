"""Making a folder a workspace, and taking out everything that was generated."""

import logging
import os
from contextlib import suppress

from ..errors import ConflictError, UnsafePathError
from ..layers.sidecars import read_sidecars, remove_generated, sidecar_path
from ..layout import CURATED_FILES, MEMORY_FOLDERS, SIDECAR_NAMES, SKILLS, SOUL
from ..results import Cleaned
from ..tree.files import create_file, make_directories
from ..tree.home import INDEX_VARIABLE, Home
from ..tree.paths import RESERVED_NAMES, resolve
from ..tree.presence import watchers
from ..uri import to_uri
from .engine import Engine

log = logging.getLogger("vikingfs")

_AGENT_FOLDERS = (SKILLS, *MEMORY_FOLDERS)
_AGENT_FILES = {
    SOUL: "# Soul\n",
    CURATED_FILES["memory"]: "# Memory\n",
    CURATED_FILES["user"]: "# User\n",
    # Two machines that write apart both change these. git then keeps both sides, and a sync makes sidecars anew.
    ".gitattributes": "".join(f"{name} merge=union\n" for name in (*SIDECAR_NAMES.values(), "MEMORY.md", "USER.md")),
}


def lay_out_agent_folders(home: Home) -> None:
    for path in _AGENT_FOLDERS:
        with suppress(UnsafePathError):  # a link is not followed
            make_directories(resolve(home, path).location)
    for path, text in _AGENT_FILES.items():
        with suppress(UnsafePathError):
            create_file(resolve(home, path).location, text.encode())


def clean(engine: Engine) -> Cleaned:
    """Settings, history and pinned sidecars are the owner's, and stay."""
    home = engine.home
    if watchers(home):
        raise ConflictError("a watcher is running and would generate everything again; stop it first")
    removed, pinned = 0, []
    with engine.backend.locked():
        # Ignored folders too: they may have been indexed once.
        for folder, directories, _ in os.walk(home.root):
            directories[:] = [
                name
                for name in sorted(directories)
                if name not in RESERVED_NAMES and os.path.join(folder, name) != home.directory
            ]
            path = home.path_of(folder)
            removed += remove_generated(folder)
            pinned += [
                to_uri(sidecar_path(path, layer)) for layer, left in read_sidecars(home, path).items() if left.data
            ]
        engine.sidecars.turn_off()
        engine.backend.discard(keep_vectors=False)
    if home.has_unused_shared_index:
        log.warning("this folder has had an index in PostgreSQL, which is dropped only if %s is set", INDEX_VARIABLE)
    return Cleaned(removed, pinned)
