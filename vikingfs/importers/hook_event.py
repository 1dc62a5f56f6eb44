"""A hook's event, with all that must be looked up at once: a moment later, its worktree may be gone."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from ..config import CaptureConfig
from ..errors import InputError
from ..tree.home import Home
from .projects import Projects, is_excluded

RECORDING = ("Stop", "PreCompact", "SessionEnd")
_ENDING_CHARS = 80
_TAIL_BYTES = 1 << 18


class HookEvent(NamedTuple):
    """It may be stored as it is: the only words in it are the reply's, without credentials."""

    name: str
    session: str
    project: str
    is_captured: bool
    transcript: str
    """Empty if there is none, or it is not to be captured."""
    size: int
    client: str = "claude-code"
    reply: dict[str, Any] | None = None
    """The turn's last message, if the transcript lags behind."""

    def for_a_server(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "session", "project", "is_captured", "client")}


def read_event(home: Home, settings: CaptureConfig, given: Mapping[str, Any]) -> HookEvent:
    if not isinstance(session := given.get("session_id"), str) or not session:
        raise InputError("the hook's JSON has no session_id")
    cwd = str(given.get("cwd") or "").replace("\0", "")
    is_captured = not is_excluded(cwd, settings.exclude_projects)
    project = Projects(home, remember=is_captured).name(cwd)
    named = os.path.expanduser(str(given.get("transcript_path")))
    transcript = named if is_captured and os.path.isfile(named) else ""
    size = os.path.getsize(transcript) if transcript else 0
    name, client = str(given.get("hook_event_name")), str(given.get("client", "claude-code"))
    reply = _missing_reply(given.get("last_assistant_message"), named) if name == "Stop" and is_captured else None
    return HookEvent(name, session, project, is_captured, transcript, size, client, reply)


def _missing_reply(text: object, transcript: str) -> dict[str, Any] | None:
    """A client that keeps no transcript wants nothing stored."""
    if not isinstance(text, str) or not text.strip() or not os.path.isfile(transcript):
        return None
    ending = text.strip().rpartition("\n")[2][-_ENDING_CHARS:]
    forms = (json.dumps(ending, ensure_ascii=only)[1:-1].encode(errors="replace") for only in (False, True))
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(os.path.getsize(transcript) - _TAIL_BYTES, 0))
        if not any(map(file.read().__contains__, forms)):
            from ..memory.conversations.alignment import early
            from ..memory.conversations.capture import Cleaner

            return Cleaner(()).clean(early({"role": "assistant", "content": text}))
    return None


def note_capture(home: Home, client: str) -> None:
    """For `doctor`."""
    home.write_state(f"captured/{client}", datetime.now().astimezone().isoformat().encode(), durable=False)


def last_capture(home: Home, client: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat((home.read_state(f"captured/{client}") or b"").decode())
    return None
