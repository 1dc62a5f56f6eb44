"""Where other programs keep their files."""

import os

from ..tree.home import location_of

_HERMES = "HERMES_HOME", os.path.join(os.environ.get("LOCALAPPDATA", "~"), "hermes") if os.name == "nt" else "~/.hermes"
USUAL_HOMES = {  # the variable that moves it, and where it is otherwise
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude"),
    "codex": ("CODEX_HOME", "~/.codex"),
    "hermes": _HERMES,
    "hermes-local-memory": _HERMES,
    "nanobot": ("", "~/.nanobot"),
    "openclaw": ("", "~/.openclaw"),
}


def usual_home(program: str) -> str:
    variable, default = USUAL_HOMES[program]
    return location_of(os.environ.get(variable) or default)
