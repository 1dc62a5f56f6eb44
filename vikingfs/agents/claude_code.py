"""What each of Claude Code's hooks does."""

import os
from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..importers.claude_code import is_excluded, messages_in, project_of
from ..importers.sources import json_lines
from ..memory.conversations.transcripts import About
from ..screening.findings import fenced
from ..verbs.internals import current_config
from ..verbs.recording import capture, commit_if_recorded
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
    if name == "SessionStart":
        if event.get("source") == "compact":
            live.compacted()
        return _snapshot(workspace, session)
    if name == "UserPromptSubmit":
        prompt = str(event.get("prompt") or "")
        text, hits = live.recall(prompt, _RECALL_TOKENS, project=project_of(cwd)) if prompt.strip() else ("", [])
        live.injected(hits)
        return fenced(text[: CONTEXT_CHARS - 200]) if text else ""
    excluded = current_config(workspace).capture.exclude_projects
    if name in ("Stop", "PreCompact", "SessionEnd") and not is_excluded(cwd, excluded):
        if os.path.isfile(transcript := os.path.expanduser(str(event.get("transcript_path")))):
            messages = list(messages_in(json_lines(transcript, []), excluded))
            origin = live.first_to_hold(str(messages[0]["id"])) if messages and messages[0]["id"] else session
            lineage = {"parent": origin, "relation": "branch"} if origin != session else {}
            capture(workspace, session, messages, About(project=project_of(cwd), **lineage), source=transcript)
        if name != "Stop":
            commit_if_recorded(workspace, session)
    if name == "PreCompact":
        live.compacted()
    return ""


def _snapshot(workspace: Workspace, session: str) -> str:
    budget, room = _SNAPSHOT_TOKENS, CONTEXT_CHARS - len(INSTRUCTIONS) - 2
    while len(workspace.snapshot(budget=budget).text) > room:
        budget = budget * 4 // 5
    return f"{INSTRUCTIONS}\n\n{workspace.snapshot(session, budget=budget).text[:room]}".strip()
