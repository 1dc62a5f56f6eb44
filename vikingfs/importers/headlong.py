"""A Headlong identity: its memories, its rollups, and the steps of its trajectories."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import NotFoundError
from ..layout import IMPORTED
from ..memory.conversations.messages import SENT_AS, UNVERIFIED
from ..notes.dates import date_in
from ..notes.fields import with_fields
from .items import ImportedChat, JournalEntry, Note, Skipped, SourceItem
from .sources import files_in, from_file, json_lines, loaded

Step = dict[str, Any]

_INNER = ("thought", "tp-thought", "action", "observation", "merge")
_MEMORY = re.compile(r"\d{4}(?:-\d\d){5}_.*\.md")
_FIELD = re.compile(r"^(\w+):[ \t]*(.*)$", re.MULTILINE)


def read(source: str) -> Iterator[SourceItem]:
    folders = [source, *filter(os.path.isdir, [os.path.join(source, ".memories")])]
    memories = [
        location
        for folder in folders
        for _, location in files_in(folder, ".md")
        if _MEMORY.fullmatch(os.path.basename(location))
    ]
    trajectories = list(files_in(source, "trajectory.jsonl"))
    if not memories and not trajectories:
        raise NotFoundError(f"{source} holds no Headlong memories and no trajectory.jsonl")
    for location in memories:
        yield from from_file(location, partial(_memory, location))
    for path, location in trajectories:
        name, skipped = os.path.dirname(path) or os.path.basename(source), list[Skipped]()
        yield from _trajectory(name, list(json_lines(location, skipped)), _agent_of(source, path), location)
        yield from skipped
        for block, at in files_in(os.path.join(os.path.dirname(location), "rollups"), ".json"):
            yield from from_file(at, partial(_rollup, name, block)) if "/" in block else ()


def _memory(location: str, text: str) -> Note:
    """Its frontmatter's values are not quoted, so it is read by line and written anew."""
    head, closed, body = text.removeprefix("---\n").partition("\n---\n") if text.startswith("---\n") else ("", "", text)
    name = os.path.basename(location)
    fields = dict(_FIELD.findall(head)) if closed else {}
    kept = {
        "date": date_in(fields.get("created") or name),
        "type": fields.get("type") or "memory",
        "id": fields.get("id", ""),
    }
    text = with_fields((body if closed else text).strip() + "\n", kept | {"summary": fields.get("summary", "")})
    return Note(f"{IMPORTED}/headlong/memories/{name}", text, location)


def _agent_of(source: str, path: str) -> str:
    """Its name, from the nearest `info.txt` above a trajectory."""
    while path:
        path = os.path.dirname(path)
        with (
            suppress(OSError),
            open(os.path.join(source, path, "info.txt"), encoding="utf-8", errors="replace") as file,
        ):
            if found := re.search(r"(?m)^name=(.+)", file.read()):
                return found[1].strip()
    return ""


def _trajectory(name: str, steps: list[Step], agent: str, location: str) -> Iterator[SourceItem]:
    messages, left_out = [], 0
    for step in steps:
        time = step.get("ts") or step.get("timestamp")
        if step.get("type") == "run-summary" and (summary := _texts(step, "tldr", "full_summary")):
            yield JournalEntry(f"{IMPORTED}/headlong/runs/{name}.md", str(time or "A run"), summary)
        elif message := _message(step, agent):
            # Whether a step is known does not depend on who is taken to have said it.
            sent = {"role": "assistant", "name": step.get("from") or step.get("type"), "content": step.get("content")}
            messages.append(message | {"id": step.get("step_id") or step.get("id"), "timestamp": time, SENT_AS: sent})
        else:
            left_out += 1
    if left_out:
        yield Skipped(f"{left_out} steps of {location}", "they are idle, or have no text")
    yield ImportedChat(f"headlong:{name}", messages)


def _texts(step: Step, *keys: str) -> str:
    return "\n\n".join(step[key].strip() for key in keys if isinstance(step.get(key), str) and step[key].strip())


def _message(step: Step, agent: str) -> Step | None:
    kind, text, sender = step.get("type"), step.get("content"), _texts(step, "from")
    if kind == "reasoning" and _texts(step, "thought", "cmd"):
        calls = [{"name": "shell", "arguments": {"command": step["cmd"]}}] if _texts(step, "cmd") else []
        return {"role": "assistant", "reasoning": _texts(step, "thought"), "tool_calls": calls}
    if kind == "shell-output":
        status = f"\n\nexit {step['exit']}" if step.get("exit") not in (None, 0, "0") else ""
        return {"role": "tool", "name": "shell", "content": (_texts(step, "stdout", "stderr") + status).strip()}
    if kind == "idle" or not _texts(step, "content"):
        return None
    if kind in ("final", "agent-msg") or (kind == "message" and agent and sender.casefold() == agent.casefold()):
        return {"role": "assistant", "content": text}
    if kind == "human-msg" or (kind == "message" and agent and sender):
        return {"role": "user", "name": sender, "content": text}
    if kind in ("prompt", "message"):  # the agent itself may have written it
        return {"role": "user", "name": f"{sender[:60] or kind}{UNVERIFIED}", "content": text}
    if kind in _INNER:
        return {"role": "assistant", "reasoning": text}
    return {"role": "tool", "name": str(kind or "step"), "content": text}  # `feedback`, and types that are new


def _rollup(trajectory: str, block: str, text: str) -> SourceItem:
    rollup = loaded(text, dict)
    if not isinstance(rollup.get("summary"), str):
        return Skipped(f"rollup {block}", "it has no summary")
    path = f"{IMPORTED}/headlong/rollups/{trajectory}/{block.partition('/')[0]}.md"
    return JournalEntry(path, f"Steps {rollup.get('start')} to {rollup.get('end')}", rollup["summary"])
