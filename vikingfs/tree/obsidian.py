"""What a vault's own Obsidian settings say: where its templates lie, and which files it excludes."""

import json
import os
from functools import lru_cache
from typing import Any

from ..errors import UnreadableError
from ..notes.text import decode
from .files import read_file, stamp_at

_TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)


def template_folders(root: str) -> tuple[str, ...]:
    """Workspace paths, from the core plugin and from Templater. The root itself is never one."""
    named = (_setting(root, file, key) for file, key in _TEMPLATE_SETTINGS)
    folders = (name.replace("\\", "/").strip().removeprefix("./").strip("/") for name in named if isinstance(name, str))
    return tuple(dict.fromkeys(folder for folder in folders if folder not in ("", ".")))


def _setting(root: str, file: str, key: str) -> Any:
    location = os.path.join(root, file)
    return _settings(location, stamp_at(location)).get(key)


@lru_cache(maxsize=32)
def _settings(location: str, _stamp: int) -> dict[str, Any]:
    try:
        settings = json.loads(decode(read_file(location).data).text)
    except (OSError, UnreadableError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}
