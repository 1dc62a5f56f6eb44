"""A Headlong identity: its memories, its rollups, and the steps of its trajectories that hold text."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ..errors import NotFoundError
from ..layout import IMPORTED
from ..notes.dates import date_in
from ..notes.fields import with_fields
from .items import ImportedChat, JournalEntry, Note, Skipped, SourceItem
from .sources import files_in, from_file, json_lines, loaded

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
        steps = list(json_lines(location, skipped))
        said = [step for step in steps if isinstance(step.get("content"), str)]
        if len(said) < len(steps):
            yield Skipped(f"{len(steps) - len(said)} steps of {location}", "they have no text in `content`")
        yield ImportedChat(f"headlong:{name}", [_message(step) for step in said])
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


def _message(step: dict[str, object]) -> dict[str, object]:
    role, speaker = step.get("role"), step.get("from") or step.get("type")
    return {
        "role": role if role in ("user", "tool") else "assistant",
        "name": None if role else speaker,
        "content": step["content"],
        "id": step.get("step_id") or step.get("id"),
        "timestamp": step.get("ts") or step.get("timestamp"),
    }


def _rollup(trajectory: str, block: str, text: str) -> SourceItem:
    rollup = loaded(text, dict)
    if not isinstance(rollup.get("summary"), str):
        return Skipped(f"rollup {block}", "it has no summary")
    path = f"{IMPORTED}/headlong/rollups/{trajectory}/{block.partition('/')[0]}.md"
    return JournalEntry(path, f"Steps {rollup.get('start')} to {rollup.get('end')}", rollup["summary"])
