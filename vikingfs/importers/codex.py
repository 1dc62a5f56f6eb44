"""Codex's rollouts. Their format is not a stable one, so whatever is not understood is passed over."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..layout import IMPORTED
from ..memory.conversations.capture import text_of
from ..memory.conversations.transcripts import About
from ..sync.progress import Progress
from .items import ImportedChat, Skipped, SourceItem
from .projects import Projects, is_excluded
from .reading import Reading
from .sources import files_in, json_lines, note_file, skills_in

Line = dict[str, Any]

_ID = "[0-9a-f-]{36}"
_FILE_NAME = re.compile(rf"rollout-(?:.*?({_ID})(?:_({_ID}))?|.*?)\.jsonl(?:\.zst)?")
_PROMPTS, _REPLIES = ("user_message", "UserMessage"), ("agent_message", "AgentMessage", "Plan")
# A command's prompt is written down as if the user had typed it.
_COMMANDS = {
    "/init": re.compile(r"Generate a file named AGENTS\.md that serves as a contributor guide"),
    "/review": re.compile(
        r"Review the (?:current code changes \(staged|code changes (?:against the base|introduced by))"
    ),
}
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_REPORTS = {"<user_shell_command>": "shell", "<subagent_notification>": "notification"}
_UNDO = "undo"


def _part(value: object, key: str) -> Line:
    return inner if isinstance(value, dict) and isinstance(inner := value.get(key), dict) else {}


def messages_in(lines: Iterable[Line], excluded_projects: Iterable[str], state: Reading) -> Iterator[Line]:
    """In the OpenAI form. Older rollouts give a message no id, and a fork's copy a new time, so ids count from the turn."""
    patterns = list(excluded_projects)
    for line in lines:
        kind, payload = line.get("type"), _part(line, "payload")
        if kind == "session_meta" and state.is_subagent is None:
            state.is_subagent = isinstance(payload.get("source"), dict) and "custom" not in payload["source"]
            state.parent = str(payload.get("forked_from_id") or "")
            state.first_own_turn = str(payload.get("id")) if state.is_subagent and state.parent else ""
        if kind == "session_meta" and not state.counts:  # in a fork, its ancestors' follow its own
            state.turn = str(payload.get("id"))
        elif payload.get("type") == "task_started" and re.fullmatch(_ID, str(payload.get("turn_id"))):
            state.turn, state.counts = str(payload["turn_id"]), {"turn": 1}
        if kind in ("session_meta", "turn_context") and payload.get("cwd"):
            state.is_left_out = is_excluded(str(payload["cwd"]), patterns)
        message = _event(payload) if kind == "event_msg" else _item(payload) if kind == "response_item" else None
        if message:
            label = "reasoning" if "reasoning" in message else "call" if "tool_calls" in message else message["role"]
            state.counts[label] = count = state.counts.get(label, 0) + 1
            if not state.is_left_out and state.turn >= state.first_own_turn:
                yield message | {"id": f"{state.turn[:60]}-{label}-{count}", "timestamp": line.get("timestamp")}


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0


def _event(event: Line) -> Line | None:
    """Speech is taken from here, since the items under the user's role also hold what Codex adds."""
    if event.get("type") == "thread_rolled_back":
        return {"role": _UNDO, "turns": _number(event.get("num_turns"))}
    said = _part(event, "item") if event.get("type") == "item_completed" else event
    if (kind := said.get("type")) not in (*_PROMPTS, *_REPLIES):
        return None
    text = text_of(said.get("content") or said.get("message") or said.get("text"))
    if kind in _REPLIES:
        return {"role": "assistant", "content": text}
    text = text.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
    return {"role": "user", "content": next((name for name, start in _COMMANDS.items() if start.match(text)), text)}


def _item(item: Line) -> Line | None:
    match item.get("type"):
        case "function_call" | "custom_tool_call":
            name = "__".join(str(item[key]).rstrip("_") for key in ("namespace", "name") if item.get(key))
            call = {"id": item.get("call_id"), "name": name, "arguments": item.get("arguments", item.get("input"))}
            return {"role": "assistant", "tool_calls": [call]}
        case "function_call_output" | "custom_tool_call_output":
            output = text_of(item.get("output"))
            return {"role": "tool", "name": item.get("name"), "tool_call_id": item.get("call_id"), "content": output}
        case "reasoning":
            return {"role": "assistant", "reasoning": item.get("summary")}
        case "agent_message":
            return {"role": "tool", "name": "notification", "content": item.get("content")}
        case "message" if item.get("role") == "user":
            text = text_of(item.get("content")).strip()
            if sender := _REPORTS.get(text[: text.find(">") + 1]):
                return {"role": "tool", "name": sender, "content": text}
    return None


def _without_undone(messages: Iterable[Line]) -> list[Line]:
    kept: list[Line] = []
    for message in messages:
        if message["role"] != _UNDO:
            kept.append(message)
        elif message["turns"] > 0 and (prompts := [at for at, each in enumerate(kept) if each["role"] == "user"]):
            del kept[prompts[-message["turns"] :][0] :]
    return kept


def read(source: str, excluded_projects: Iterable[str], names: Projects, progress: Progress) -> Iterator[SourceItem]:
    """Codex's home, a folder of rollouts, or one of them."""
    folders = [at for name in ("sessions", "archived_sessions") if os.path.isdir(at := os.path.join(source, name))]
    titles, skipped = {}, list[Skipped]()
    if folders:
        yield from note_file(os.path.join(source, "AGENTS.md"), f"{IMPORTED}/codex/AGENTS.md")
        yield from skills_in(os.path.join(source, "skills"))
    if os.path.exists(index := os.path.join(source, "session_index.jsonl")):
        titles = {str(line.get("id")): str(line.get("thread_name") or "") for line in json_lines(index, skipped)}
    found = [at for folder in folders or [source] for end in (".jsonl", ".zst") for _, at in files_in(folder, end)]
    threads: dict[str, dict[str, str]] = defaultdict(dict)
    for location in [source] if os.path.isfile(source) else sorted(found, key=os.path.basename):
        if (named := _FILE_NAME.fullmatch(name := os.path.basename(location))) or location == source:
            thread = str(_meta_in(location).get("id") or (named and named[1]) or name.partition(".")[0])
            threads[thread][(named and named[2]) or thread] = location
    for done, (thread, rollouts) in enumerate(threads.items(), 1):
        yield _chat(thread, rollouts, titles.get(thread, ""), list(excluded_projects), names, skipped)
        yield from skipped
        skipped.clear()
        progress("Importing", done, len(threads))
    if not threads:
        yield Skipped(source, "it holds no rollouts of Codex")


def _meta_in(location: str) -> Line:
    return _part(next(json_lines(location, []), {}), "payload")


def _chat(
    thread: str, rollouts: dict[str, str], title: str, excluded: list[str], names: Projects, skipped: list[Skipped]
) -> SourceItem:
    """Going back in a thread begins a new rollout, which says how much of which earlier one still counts."""
    latest = rollouts.pop(max(rollouts, key=lambda rollout: (rollout != thread, rollout)))
    location, end, messages = latest, sys.maxsize, list[Line]()
    while location:
        meta, state = _meta_in(location), Reading()
        messages[:0] = messages_in(json_lines(location, skipped, end), excluded, state)
        base = _part(meta, "history_base")
        location, end = rollouts.pop(str(base.get("thread_id")), ""), _number(base.get("end_byte_offset"))
    if is_excluded(cwd := str(meta.get("cwd") or ""), excluded):
        return Skipped(latest, "its project is in `exclude_projects`")
    project, task = names.name(cwd), _part(_part(meta, "source"), "subagent")
    parent = str(meta.get("parent_thread_id") or _part(task, "thread_spawn").get("parent_thread_id") or "")
    if not state.is_subagent:
        about = About(title, state.parent, "branch" if state.parent else "", project=project)
    elif parent and "other" not in task and meta["source"].get("subagent") != "review":
        about = About(title, parent, "delegation", "agent", project)
    else:
        return Skipped(latest, "it is Codex's own work, such as a review, whose result is in its parent")
    return ImportedChat(thread, _without_undone(messages), about)
