"""Making a folder a workspace, and taking out everything that was generated."""

import os

from ..errors import ConflictError
from ..layers.sidecars import read_sidecars, remove_generated, sidecar_path
from ..results import Cleaned
from ..tree.files import make_directories, write_file
from ..tree.ignore import SIDECAR_NAMES
from ..tree.paths import RESERVED_NAMES
from ..uri import to_uri
from .engine import Engine
from .presence import is_watched

_AGENT_FOLDERS = ("agent/skills", "user", "peers", "sessions", "resources")
_AGENT_FILES = {
    "agent/SOUL.md": "# Soul\n",
    "agent/MEMORY.md": "# Memory\n",
    "user/USER.md": "# User\n",
    # Two machines that write apart both change these. git then keeps both sides, and a sync makes sidecars anew.
    ".gitattributes": "".join(f"{name} merge=union\n" for name in (*SIDECAR_NAMES.values(), "MEMORY.md", "USER.md")),
}


def lay_out_agent_folders(engine: Engine) -> None:
    for path in _AGENT_FOLDERS:
        make_directories(engine.home.locate(path))
    for path, text in _AGENT_FILES.items():
        if not os.path.lexists(location := engine.home.locate(path)):
            write_file(location, text.encode())


def clean(engine: Engine) -> Cleaned:
    """Settings, history and pinned sidecars are the owner's, and stay."""
    home = engine.home
    if is_watched(home):
        raise ConflictError("a watcher is running and would generate everything again; stop it first")
    removed, pinned = 0, []
    with engine.lock.held():
        # Ignored folders too: they may have been indexed once.
        for folder, directories, _ in os.walk(home.root):
            directories[:] = [
                name
                for name in sorted(directories)
                if name not in RESERVED_NAMES and os.path.join(folder, name) != home.directory
            ]
            path = folder[len(home.root) :].replace(os.sep, "/").strip("/")
            removed += remove_generated(folder)
            pinned += [
                to_uri(sidecar_path(path, layer)) for layer, left in read_sidecars(home, path).items() if left.data
            ]
        engine.sidecars.turn_off()
        engine.discard_index(keep_vectors=False)
    return Cleaned(removed, pinned)
