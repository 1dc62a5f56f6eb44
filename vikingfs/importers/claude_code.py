"""Claude Code's transcripts. Their format is not a stable one, so whatever is not understood is passed over."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from typing import Any

from ..checks import as_label
from ..layout import IMPORTED
from ..memory.conversations.transcripts import About
from .items import ImportedChat, Skipped, SourceItem
from .sources import files_in, json_lines, note_file, skills_in

_NOT_SAID = re.compile(r"\s*<(?:command-(?:name|message|args)|local-command-(?:stdout|stderr|caveat))>")
_COMMAND = re.compile(
    r"<command-name>([^<]*)</command-name>.{0,400}?<command-args>\s*(\S.*?)</command-args>", re.DOTALL
)


def project_of(cwd: str) -> str:
    """The name of the repository, or else of the folder."""
    folder = os.path.normpath(cwd)
    while not os.path.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    is_own = folder not in (os.path.dirname(folder), os.path.expanduser("~"))
    name = os.path.basename(folder if is_own else os.path.normpath(cwd)) if cwd else ""
    return as_label(name, 100)


def is_excluded(cwd: str, patterns: Iterable[str]) -> bool:
    """A pattern may fit a folder's name or its path, and covers all below it."""
    folders = [os.path.normpath(cwd), os.path.realpath(cwd)] if cwd and "\0" not in cwd else []
    for folder in folders:
        if os.path.dirname(folder) not in (folder, ""):
            folders.append(os.path.dirname(folder))
    wanted = [os.path.normpath(os.path.expanduser(pattern)) for pattern in patterns]
    return any(
        fnmatch(name, pattern)
        for folder in folders
        for name in (folder, os.path.basename(folder))
        for pattern in wanted
    )


def messages_in(lines: Iterable[dict[str, Any]], excluded_projects: Iterable[str] = ()) -> Iterator[dict[str, Any]]:
    """In the OpenAI form. One reply may span several lines, each of which becomes a message."""
    patterns, verdicts = list(excluded_projects), dict[str, bool]()
    is_subagent = None
    for line in lines:
        message, cwd = line.get("message"), str(line.get("cwd") or "")
        if line.get("type") not in ("user", "assistant") or not isinstance(message, dict):
            continue
        verdicts[cwd] = verdicts[cwd] if cwd in verdicts else is_excluded(cwd, patterns)
        if line.get("isMeta") or line.get("isCompactSummary") or verdicts[cwd]:
            continue
        is_subagent = bool(line.get("isSidechain")) if is_subagent is None else is_subagent
        if line.get("isSidechain") and not is_subagent:  # older versions put a subagent's lines among its parent's
            continue
        content = message.get("content")
        if isinstance(content, str) and _NOT_SAID.match(content) and (typed := _COMMAND.search(content)):
            content = f"{typed[1]} {typed[2]}"
        blocks = (
            [block for block in content if isinstance(block, dict)]
            if isinstance(content, list)
            else [{"text": content or ""}]
        )
        of_type = {
            kind: [b for b in blocks if b.get("type") == kind] for kind in ("thinking", "tool_use", "tool_result")
        }
        details = {"id": line.get("uuid"), "timestamp": line.get("timestamp")}
        for result in of_type["tool_result"]:
            yield details | {
                "role": "tool",
                "tool_call_id": result.get("tool_use_id"),
                "content": result.get("content"),
            }
        said = [
            b
            for b in blocks
            if b.get("type") not in (*of_type, "redacted_thinking") and not _NOT_SAID.match(str(b.get("text")))
        ]
        yield details | {
            "role": line["type"],
            "content": said,
            "reasoning": [block.get("thinking") for block in of_type["thinking"]],
            "tool_calls": [block | {"arguments": block.get("input")} for block in of_type["tool_use"]],
        }


def read(source: str, excluded_projects: Iterable[str]) -> Iterator[SourceItem]:
    """The config folder, its `projects/`, one project's folder, or one transcript."""
    projects = inner if os.path.isdir(inner := os.path.join(source, "projects")) else source
    if projects != source:
        yield from note_file(os.path.join(source, "CLAUDE.md"), f"{IMPORTED}/claude-code/CLAUDE.md")
        yield from skills_in(os.path.join(source, "skills"))
    transcripts = [source] if os.path.isfile(source) else [location for _, location in files_in(projects, ".jsonl")]
    left_out = set()
    for location in transcripts:
        skipped: list[Skipped] = []
        lines, folder = list(json_lines(location, skipped)), os.path.dirname(location)
        cwd = next((str(line["cwd"]) for line in lines if line.get("cwd")), "")
        if is_excluded(cwd, excluded_projects):
            left_out.add(folder)
            yield Skipped(location, "its project is in `exclude_projects`")
            continue
        name, about = os.path.basename(location).removesuffix(".jsonl"), About(project=project_of(cwd))
        if os.path.basename(folder) == "subagents":
            parent = os.path.basename(os.path.dirname(folder))
            name, about = f"{parent}/{name}", About("", parent, "delegation", "agent", about.project)
        yield ImportedChat(name, list(messages_in(lines, excluded_projects)), about)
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
