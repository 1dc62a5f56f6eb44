"""What each hook of Claude Code and Codex does."""

from collections.abc import Mapping
from typing import Any

from ..importers.claude_code import is_notification
from ..importers.hook_event import RECORDING, HookEvent, note_capture
from ..memory.prompt.snapshot import frozen_text
from ..screening.findings import fenced
from ..verbs.following import drop_bookmark, follow
from ..verbs.internals import home_of, hook_event
from ..verbs.recording import commit_if_recorded, commit_left_open, leave_open, snapshot_within
from ..workspace import Workspace
from .live import LiveContext

CONTEXT_CHARS = 9500  # Claude Code cuts at 10,000
_SNAPSHOT_TOKENS = 2000
_RECALL_TOKENS = 800


def on_hook(workspace: Workspace, event: Mapping[str, Any]) -> str:
    """Returns the context to add, if any."""
    return respond(workspace, hook_event(workspace, event), str(event.get("prompt") or ""), str(event.get("source")))


def respond(workspace: Workspace, hook: HookEvent, prompt: str, source: str) -> str:
    """The hook may be on another machine. It then names no transcript."""
    name, session, project, live = hook.name, hook.session, hook.project, LiveContext(workspace, hook.session)
    if name == "SessionStart":
        if source == "compact":
            live.compacted()
        commit_left_open(workspace)
        if hook.client == "codex" and source == "resume" and frozen_text(home_of(workspace), session):
            return ""  # it is still in the context, which Claude Code notices by itself
        return told_at_the_start(workspace, session, project)
    if name == "UserPromptSubmit" and not is_notification(prompt):
        text, hits = live.recall(prompt, _RECALL_TOKENS, project=project)
        live.injected(hits)
        return fenced(text[: CONTEXT_CHARS - 200]) if text else ""
    if name in RECORDING:
        record(workspace, hook)
    return ""


def told_at_the_start(workspace: Workspace, session: str | None, project: str) -> str:
    """For no session, nothing is frozen."""
    return snapshot_within(workspace, session, project, _SNAPSHOT_TOKENS, CONTEXT_CHARS).strip()


def record(workspace: Workspace, hook: HookEvent) -> None:
    is_stop, session = hook.name == "Stop", hook.session
    if hook.transcript:
        follow(workspace, hook)
        note_capture(home_of(workspace), hook.client)
    if hook.is_captured:
        leave_open(workspace, session) if is_stop else commit_if_recorded(workspace, session)
    if hook.name == "SessionEnd":
        drop_bookmark(workspace, session)
    if hook.name == "PreCompact":
        LiveContext(workspace, session).compacted()
