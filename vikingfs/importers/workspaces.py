"""The markdown workspaces of nanobot and OpenClaw, and nanobot's sessions."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..layout import IMPORTED
from ..notes.dates import date_in
from .items import ImportedChat, JournalEntry, Skipped, SourceItem
from .sources import curated_file, files_in, json_lines, note_file, require_any, skills_in, soul_file
from .templates import filled_in, unless_untouched


def _workspace_in(source: str) -> str:
    return inner if os.path.isdir(inner := os.path.join(source, "workspace")) else source


def _markdown(folder: str, kind: str, memory: str) -> Iterator[SourceItem]:
    require_any(
        folder,
        f"a workspace of {kind}",
        "SOUL.md",
        "USER.md",
        "AGENTS.md",
        "MEMORY.md",
        "memory",
        ".nanobot",
        "sessions",
    )
    yield from unless_untouched(soul_file(folder, kind))
    for name, target in ("USER.md", "user"), (memory, "memory"):
        yield from filled_in(curated_file(location := os.path.join(folder, name), target), location)
    for name in "AGENTS.md", "IDENTITY.md", "TOOLS.md", "HEARTBEAT.md":
        note = note_file(location := os.path.join(folder, name), f"{IMPORTED}/{kind}/{name}")
        yield from filled_in(note, location) if name == "IDENTITY.md" else unless_untouched(note)
    for path, location in files_in(os.path.join(folder, "memory"), ".md"):
        if f"memory/{path}" != memory:
            yield from note_file(location, f"{IMPORTED}/{kind}/memory/{path}")
    yield from skills_in(os.path.join(folder, "skills"))


def read_openclaw(source: str) -> Iterator[SourceItem]:
    yield from _markdown(_workspace_in(source), "openclaw", "MEMORY.md")


def read_nanobot(source: str) -> Iterator[SourceItem]:
    folder, skipped = _workspace_in(source), list[Skipped]()
    yield from _markdown(folder, "nanobot", "memory/MEMORY.md")
    if os.path.exists(history := os.path.join(folder, "memory", "history.jsonl")):
        for entry in json_lines(history, skipped):
            if isinstance(entry.get("content"), str) and entry["content"].strip():
                time = str(entry.get("timestamp") or "")
                yield JournalEntry(
                    f"{IMPORTED}/nanobot/history/{date_in(time) or 'undated'}.md", time, entry["content"]
                )
    for sessions in _session_folders(folder, skipped):
        for path, location in files_in(sessions, ".jsonl"):
            lines = list(json_lines(location, skipped)) if "/" not in path else []
            key = next(
                (line.get("key") for line in lines if line.get("_type") == "metadata"), path.removesuffix(".jsonl")
            )
            said = [line for line in lines if "_type" not in line]
            kept = [_public(line) for line in said if not (line.get("_command") or line.get("_hidden_history"))]
            if len(kept) < len(said):
                yield Skipped(f"{len(said) - len(kept)} messages of session {key}", "they are commands, or hidden")
            yield from [ImportedChat(f"nanobot:{key}", kept)] if lines else []
    yield from skipped


def _session_folders(folder: str, skipped: list[Skipped]) -> Iterator[str]:
    """Sessions lie in nanobot's config folder, under the workspace's id. Older ones lie in the workspace."""
    yield os.path.join(folder, "sessions")
    with (
        suppress(OSError),
        open(os.path.join(folder, ".nanobot", "workspace-id"), encoding="utf-8", errors="replace") as file,
    ):
        if re.fullmatch(r"[\w-]+", name := file.read().strip()):
            places = [
                os.path.join(above, "sessions", name)
                for above in (os.path.dirname(folder), os.path.expanduser("~/.nanobot"))
            ]
            if found := next(filter(os.path.isdir, places), None):
                yield found
            else:
                skipped.append(Skipped("sessions", f"they are in neither {' nor '.join(places)}"))


def _public(message: dict[str, Any]) -> dict[str, Any]:
    content, added = message.get("content"), message.get("_runtime_context")
    if isinstance(added, dict) and isinstance(content, str) and isinstance(added.get("suffix"), str):
        content = content.removesuffix(added["suffix"]).removesuffix("\n\n")
    elif isinstance(added, dict) and isinstance(content, list) and isinstance(blocks := added.get("blocks"), list):
        content = content[: -len(blocks)] if blocks and content[-len(blocks) :] == blocks else content
    return message | {"content": content}
