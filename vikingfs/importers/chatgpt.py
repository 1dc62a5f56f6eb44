"""ChatGPT's export. Its format is known only from third parties' descriptions."""

import re
from collections.abc import Iterator

from ..errors import InputError
from ..memory.conversations.messages import Message
from ..sync.progress import Progress
from .exports import Conversation, Node, Object, attachment, read_export, value_at
from .items import SourceItem
from .sources import loaded

_SPEECH = ("text", "multimodal_text", "code", "")
_INSTRUCTIONS = ("user_editable_context", "model_editable_context")
_HIDDEN = ("is_visually_hidden_from_conversation", "is_user_system_message")
# An entity is marked up like a citation, but its name is part of the sentence.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【\\d[\\d:]*†[^【】]*】")


def read(source: str, progress: Progress) -> Iterator[SourceItem]:
    return read_export(source, "chatgpt", _outline, _translate, progress)


def _outline(given: Object) -> Conversation:
    nodes = {}
    for at, node in value_at(given, "mapping", dict).items():
        if isinstance(node, dict):
            message = node.get("message")
            time = message.get("create_time") if isinstance(message, dict) else None
            nodes[at] = Node(str(node.get("parent") or ""), time, message)
    return Conversation(
        value_at(given, "conversation_id", str) or value_at(given, "id", str),
        given.get("title"),
        given.get("create_time") or given.get("update_time"),
        nodes,
        str(given.get("current_node") or ""),
    )


def _translate(message: Object, earlier: list[Message]) -> Iterator[Message]:
    author, content, metadata = (value_at(message, key, dict) for key in ("author", "content", "metadata"))
    role, kind = value_at(author, "role", str), value_at(content, "content_type", str)
    if role in ("system", "developer") or kind in _INSTRUCTIONS or any(map(metadata.get, _HIDDEN)):
        return
    if role not in ("user", "assistant", "tool"):
        raise InputError("its `role` is unknown")
    text = _text(content)
    text = text if role == "user" else _CITATION.sub("", _ENTITY.sub(r"\1", text))
    if kind in ("thoughts", "reasoning_recap"):
        thoughts = [value_at(thought, "content", str) for thought in value_at(content, "thoughts", list)]
        yield {"role": "assistant", "content": "", "reasoning": [*thoughts, value_at(content, "content", str)]}
    elif role != "tool" and (recipient := value_at(message, "recipient", str)) not in ("", "all"):
        canvas = loaded(text, dict) if recipient == "canmore.create_textdoc" else {}  # a document beside the chat
        shown = "\n\n".join(str(canvas[key]) for key in ("name", "content") if "content" in canvas and key in canvas)
        call = {"id": value_at(message, "id", str), "name": recipient, "arguments": "{}" if shown else text}
        yield {"role": "assistant", "content": shown, "tool_calls": [call]}
    elif role != "tool" and kind in _SPEECH:
        yield {"role": role, "content": text}
    elif text:
        last = earlier[-1] if earlier else {}
        call_id = last["tool_calls"][0]["id"] if "tool_calls" in last else last.get("tool_call_id")
        yield {"role": "tool", "name": value_at(author, "name", str) or kind, "tool_call_id": call_id, "content": text}
    files = value_at(metadata, "attachments", list)
    yield from (attachment(name) for file in files if (name := value_at(file, "name", str)))


def _text(content: Object) -> str:
    parts = [*map(_part, value_at(content, "parts", list)), *(value_at(content, k, str) for k in ("text", "result"))]
    return "\n\n".join(filter(None, parts))


def _part(part: object) -> str:
    """What was said aloud has its transcription as `text`."""
    if isinstance(part, str | None):
        return part or ""
    return "[image]" if value_at(part, "content_type", str) == "image_asset_pointer" else value_at(part, "text", str)
