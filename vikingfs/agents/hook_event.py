"""A hook's event, with all that must be looked up at once: a moment later, its worktree may be gone."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import InputError
from ..importers.projects import Projects, is_excluded
from ..verbs.internals import current_config, home_of
from ..workspace import Workspace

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


def read_event(workspace: Workspace, given: Mapping[str, Any]) -> HookEvent:
    if not isinstance(session := given.get("session_id"), str) or not session:
        raise InputError("the hook's JSON has no session_id")
    cwd = str(given.get("cwd") or "").replace("\0", "")
    is_captured = not is_excluded(cwd, current_config(workspace).capture.exclude_projects)
    project = Projects(home_of(workspace), remember=is_captured).name(cwd)
    named = os.path.expanduser(str(given.get("transcript_path")))
    transcript = named if is_captured and os.path.isfile(named) else ""
    size = os.path.getsize(transcript) if transcript else 0
    return HookEvent(str(given.get("hook_event_name")), session, project, is_captured, transcript, size)
