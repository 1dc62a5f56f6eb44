"""What each of Claude Code's hooks does."""

import os
from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..importers.claude_code import is_notification
from ..importers.projects import Projects, is_excluded
from ..screening.findings import fenced
from ..verbs.following import drop_bookmark, follow
from ..verbs.internals import current_config, home_of
from ..verbs.recording import commit_if_recorded, commit_left_open, leave_open, snapshot_within
from ..workspace import Workspace
from .live import LiveContext
from .tool_table import INSTRUCTIONS

CONTEXT_CHARS = 9500  # Claude Code cuts at 10,000
_SNAPSHOT_TOKENS = 2000
_RECALL_TOKENS = 800


def on_hook(workspace: Workspace, event: Mapping[str, Any]) -> str:
    """Returns the context to add, if any."""
    name, session = event.get("hook_event_name"), event.get("session_id")
    if not isinstance(session, str) or not session:
        raise InputError("the hook's JSON has no session_id")
    cwd, live = str(event.get("cwd") or "").replace("\0", ""), LiveContext(workspace, session)
    excluded = current_config(workspace).capture.exclude_projects
    is_captured = not is_excluded(cwd, excluded)
    project = Projects(home_of(workspace), remember=is_captured).name(cwd)
    if name == "SessionStart":
        if event.get("source") == "compact":
            live.compacted()
        commit_left_open(workspace)
        room = CONTEXT_CHARS - len(INSTRUCTIONS) - 2
        return f"{INSTRUCTIONS}\n\n{snapshot_within(workspace, session, project, _SNAPSHOT_TOKENS, room)}".strip()
    if name == "UserPromptSubmit" and not is_notification(prompt := str(event.get("prompt") or "")):
        text, hits = live.recall(prompt, _RECALL_TOKENS, project=project)
        live.injected(hits)
        return fenced(text[: CONTEXT_CHARS - 200]) if text else ""
    if name in ("Stop", "PreCompact", "SessionEnd") and is_captured:
        if os.path.isfile(transcript := os.path.expanduser(str(event.get("transcript_path")))):
            follow(workspace, session, transcript, project, check_all=name != "Stop")
        leave_open(workspace, session) if name == "Stop" else commit_if_recorded(workspace, session)
    if name == "SessionEnd":
        drop_bookmark(workspace, session)
    if name == "PreCompact":
        live.compacted()
    return ""
