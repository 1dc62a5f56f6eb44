"""Claude.ai's export. Its format is known only from third parties' descriptions."""

import json
from collections.abc import Iterator

from ..errors import InputError
from ..memory.conversations.capture import text_of
from ..memory.conversations.messages import Message
from ..sync.progress import Progress
from .exports import Conversation, Node, Object, attachment, read_export, value_at
from .items import SourceItem

_ROOT = "00000000-0000-4000-8000-000000000000"
_ROLES = {"human": "user", "assistant": "assistant"}
_IN_TEXT = ("text", "thinking", "tool_use", "tool_result")
"""The blocks that a message's `text` runs together."""


def read(source: str, progress: Progress) -> Iterator[SourceItem]:
    return read_export(source, "claude-ai", _outline, _translate, progress)


def _outline(given: Object) -> Conversation:
    nodes, previous = dict[str, Node](), ""
    for place, message in enumerate(value_at(given, "chat_messages", list), 1):
        fields = message if isinstance(message, dict) else {}
        parent = str(fields.get("parent_message_uuid") or previous)  # older exports are a plain list
        if (at := str(fields.get("uuid") or place)) not in nodes:
            nodes[at], previous = Node("" if parent == _ROOT else parent, fields.get("created_at"), message), at
    time = given.get("created_at") or given.get("updated_at")
    return Conversation(value_at(given, "uuid", str), given.get("name"), time, nodes, summary=given.get("summary"))


def _translate(message: Object, _: list[Message]) -> Iterator[Message]:
    """One reply holds its tools' results, so it becomes several messages."""
    if not (role := _ROLES.get(value_at(message, "sender", str))):
        raise InputError("its `sender` is unknown")
    blocks = value_at(message, "content", list)
    if not any(value_at(block, "type", str) in _IN_TEXT for block in blocks):
        blocks = [*blocks, {"type": "text", "text": value_at(message, "text", str)}]
    turn, unanswered = list[Object](), list[str]()
    for place, block in enumerate(blocks):
        if (kind := value_at(block, "type", str)) == "tool_use":
            block = block | {"id": value_at(block, "id", str) or f"{message.get('uuid')}/call-{place}"}
            unanswered.append(block["id"])
        if kind != "tool_result":
            turn.append(block)
            continue
        yield _turn(role, turn)
        call_id = value_at(block, "tool_use_id", str)
        call_id = call_id if call_id in unanswered else next(iter(unanswered), "")
        turn, unanswered = [], [other for other in unanswered if other != call_id]
        result = text_of(block.get("content"))
        yield {"role": "tool", "name": block.get("name"), "tool_call_id": call_id, "content": result}
    yield _turn(role, turn)
    files = [*value_at(message, "files", list), *value_at(message, "attachments", list)]
    found = [(value_at(file, "file_name", str), value_at(file, "extracted_content", str)) for file in files]
    with_text = {name for name, text in found if text}
    yield from (attachment(name, text) for name, text in found if text or (name and name not in with_text))


def _turn(role: str, blocks: list[Object]) -> Message:
    def of_type(*kinds: str) -> list[Object]:
        return [block for block in blocks if block.get("type") in kinds]

    return {
        "role": role,
        "content": "\n\n".join(filter(None, map(_shown, blocks))),
        "reasoning": [value_at(block, "thinking", str) for block in of_type("thinking")],
        "tool_calls": [block | {"arguments": _arguments(block)} for block in of_type("tool_use")],
    }


def _artifact(block: Object) -> Object:
    """A document that Claude wrote beside the chat."""
    given = block.get("input") if (block.get("type"), block.get("name")) == ("tool_use", "artifacts") else None
    return given if isinstance(given, dict) and isinstance(given.get("content"), str) else {}


def _shown(block: Object) -> str:
    if artifact := _artifact(block):
        return f"{artifact.get('title') or ''}\n\n{artifact['content']}".strip()
    return {"text": value_at(block, "text", str), "image": "[image]"}.get(str(block.get("type")), "")


def _arguments(block: Object) -> str:
    rest = {key: value for key, value in _artifact(block).items() if key != "content"}
    return json.dumps(rest or block.get("input"), default=float)
