"""A hook's event, with all that must be looked up at once: a moment later, its worktree may be gone."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..config import CaptureConfig
from ..errors import InputError
from ..tree.home import Home
from .projects import Projects, is_excluded

RECORDING = ("Stop", "PreCompact", "SessionEnd")


class HookEvent(NamedTuple):
    """It holds no words of the conversation, so it may be stored unscreened."""

    name: str
    session: str
    project: str
    is_captured: bool
    transcript: str
    """Empty if there is none, or it is not to be captured."""
    size: int

    def for_a_server(self) -> dict[str, Any]:
        return {"name": self.name, "session": self.session, "project": self.project, "is_captured": self.is_captured}


def read_event(home: Home, settings: CaptureConfig, given: Mapping[str, Any]) -> HookEvent:
    if not isinstance(session := given.get("session_id"), str) or not session:
        raise InputError("the hook's JSON has no session_id")
    cwd = str(given.get("cwd") or "").replace("\0", "")
    is_captured = not is_excluded(cwd, settings.exclude_projects)
    project = Projects(home, remember=is_captured).name(cwd)
    named = os.path.expanduser(str(given.get("transcript_path")))
    transcript = named if is_captured and os.path.isfile(named) else ""
    size = os.path.getsize(transcript) if transcript else 0
    return HookEvent(str(given.get("hook_event_name")), session, project, is_captured, transcript, size)
