"""Claude Code's transcripts. Their format is not a stable one, so whatever is not understood is passed over."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ..layout import IMPORTED
from ..memory.conversations.transcripts import About
from .items import ImportedChat, Skipped, SourceItem
from .projects import Projects, is_excluded
from .reading import Reading
from .sources import files_in, json_lines, note_file, skills_in

_NOTICE = re.compile(
    r"\s*(?:<(?:command-(?:name|message|args)|local-command-(?:stdout|stderr|caveat))>"
    r"|\[Request interrupted by user[^\]]*\]\s*$|<(ide_\w+)>.*</\1>\s*$)",
    re.DOTALL,
)
_SHELL_COMMAND = re.compile(r"\s*<bash-input>(.*)</bash-input>\s*", re.DOTALL)
_SHELL_OUTPUT = re.compile(r"\s*</?bash-std(?:out|err)>")
_SUBAGENTS = re.compile(r"([^/]+)/subagents(?:/workflows/[^/]+)?$")
_COMMAND = re.compile(
    r"<command-name>([^<]*)</command-name>.{0,400}?<command-args>\s*(\S.*?)</command-args>", re.DOTALL
)


def messages_in(
    lines: Iterable[dict[str, Any]], excluded_projects: Iterable[str], state: Reading
) -> Iterator[dict[str, Any]]:
    """In the OpenAI form. One reply may span several lines, each of which becomes a message."""
    patterns = list(excluded_projects)
    is_left_out = cache(lambda cwd: is_excluded(cwd, patterns))
    for line in map(_with_queued_prompt, lines):
        message = line.get("message")
        if line.get("type") not in ("user", "assistant") or not isinstance(message, dict):
            continue
        is_setting = state.follows_caveat and _NOTICE.match(str(message.get("content")))  # such as `/model sonnet`
        state.follows_caveat = str(message.get("content")).startswith("<local-command-caveat>")
        if is_setting or line.get("isMeta") or line.get("isCompactSummary") or is_left_out(str(line.get("cwd") or "")):
            continue
        if state.is_subagent is None:
            state.is_subagent = bool(line.get("isSidechain"))
        if (
            line.get("isSidechain") and not state.is_subagent
        ):  # older versions put a subagent's lines among its parent's
            continue
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            continue
        details = {"id": line.get("uuid"), "timestamp": line.get("timestamp")}
        blocks = _blocks(message.get("content"))
        of_type = {
            kind: [b for b in blocks if b.get("type") == kind] for kind in ("thinking", "tool_use", "tool_result")
        }
        for result in of_type["tool_result"]:
            yield details | {
                "role": "tool",
                "tool_call_id": result.get("tool_use_id"),
                "content": result.get("content"),
            }
        said = []
        for block in (b for b in blocks if b.get("type") not in (*of_type, "redacted_thinking")):
            text = str(block.get("text") or "")
            if line["type"] == "assistant":
                said.append(block)
            elif typed := _SHELL_COMMAND.fullmatch(text):
                state.shell_call = f"shell-{details['id']}"
                of_type["tool_use"].append({"id": state.shell_call, "name": "shell", "input": {"command": typed[1]}})
            elif _SHELL_OUTPUT.match(text):
                output = _SHELL_OUTPUT.sub("\n", text).strip()
                yield details | {"role": "tool", "name": "shell", "tool_call_id": state.shell_call, "content": output}
            elif _NOTICE.match(text):
                continue
            elif is_notification(text) or _origin(line) != "human":
                yield details | {"role": "tool", "name": "notification", "content": text}
            elif line.get("rowSource") != "harness":
                said.append(block)
        yield details | {
            "role": line["type"],
            "content": said,
            "reasoning": [block.get("thinking") for block in of_type["thinking"]],
            "tool_calls": [block | {"arguments": block.get("input")} for block in of_type["tool_use"]],
        }


def is_notification(text: str) -> bool:
    """A background task's report, which arrives as if the user had typed it."""
    return text.lstrip().startswith("<task-notification>") and "</task-notification>" in text


def _origin(line: dict[str, Any]) -> object:
    return origin.get("kind", "human") if isinstance(origin := line.get("origin"), dict) else "human"


def _with_queued_prompt(line: dict[str, Any]) -> dict[str, Any]:
    """What is typed during a turn is written as an attachment."""
    queued = line.get("attachment")
    if not isinstance(queued, dict) or queued.get("type") != "queued_command":
        return line
    mode = queued.get("commandMode", "prompt")
    origin = queued.get("origin") if mode == "prompt" else {"kind": mode}
    message = {"content": queued.get("prompt")}
    return line | {
        "type": "user",
        "origin": origin,
        "rowSource": "",
        "isMeta": queued.get("isMeta"),
        "message": message,
    }


def _blocks(content: object) -> list[dict[str, Any]]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    if isinstance(content, str) and _NOTICE.match(content) and (typed := _COMMAND.search(content)):
        content = f"{typed[1]} {typed[2]}"
    return [{"text": content or ""}]


def read(source: str, excluded_projects: Iterable[str], names: Projects) -> Iterator[SourceItem]:
    """The config folder, its `projects/`, one project's folder, or one transcript."""
    projects = inner if os.path.isdir(inner := os.path.join(source, "projects")) else source
    if projects != source:
        yield from note_file(os.path.join(source, "CLAUDE.md"), f"{IMPORTED}/claude-code/CLAUDE.md")
        yield from skills_in(os.path.join(source, "skills"))
    found = (location for _, location in files_in(projects, ".jsonl") if os.path.basename(location) != "journal.jsonl")
    transcripts = [source] if os.path.isfile(source) else list(found)
    left_out = set()
    for location in transcripts:
        skipped: list[Skipped] = []
        lines, folder = list(json_lines(location, skipped)), os.path.dirname(location)
        cwd = next((str(line["cwd"]) for line in lines if line.get("cwd")), "")
        if is_excluded(cwd, excluded_projects):
            left_out.add(folder)
            yield Skipped(location, "its project is in `exclude_projects`")
            continue
        name, about = os.path.basename(location).removesuffix(".jsonl"), About(project=names.name(cwd))
        if below := _SUBAGENTS.search(folder.replace(os.sep, "/")):
            parent = below[1]
            name, about = f"{parent}/{name}", About("", parent, "delegation", "agent", about.project)
        yield ImportedChat(name, list(messages_in(lines, excluded_projects, Reading())), about)
        yield from skipped
    for _, location in files_in(projects, ".md"):
        if (
            os.path.basename(folder := os.path.dirname(location)) == "memory"
            and os.path.dirname(folder) not in left_out
        ):
            project = os.path.basename(os.path.dirname(folder)).lstrip("-.") or "root"
            yield from note_file(location, f"{IMPORTED}/claude-code/{project}/{os.path.basename(location)}")
    if not transcripts:
        yield Skipped(source, "it holds no transcripts")
