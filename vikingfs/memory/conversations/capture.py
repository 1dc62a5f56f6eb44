"""Makes a runtime's messages fit to keep: no credentials, no recalled text, no results of excluded tools."""

import json
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from ...screening.findings import masked, screen
from .messages import QUOTED, SENT_AS, Message

LEFT_OUT = "(left out)"

_INJECTED = ("memory-context", "system-reminder")
_OWN_TOOLS = ("vikingfs_*", "mcp_*vikingfs_*", "session_search")  # their results are memory already
_RECALLING_COMMAND = re.compile(
    r"vikingfs (?:-\S+ (?:\S+ )?){0,4}(?:recall|find|snapshot|recap|ask|read|session|review|forget)\b"
)
_CALLED_IN_A_SCRIPT = re.compile(r"\btools\.(\w+)\s*\(")  # Codex's models call tools from JavaScript
_SUMMARY_STARTS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_AFTER_SUMMARY = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*---")
_BEFORE_SUMMARY = re.compile(r"\[PRIOR CONTEXT[^\]]*\](.*?)\[END OF PRIOR CONTEXT", re.DOTALL)
_DEEPEST = 20


def redacted(text: str) -> str:
    return masked(text, screen(text, only_credentials=True))


def without_injections(text: str) -> str:
    for tag in _INJECTED:
        first, *rest = text.split(f"<{tag}>")
        if any(f"</{tag}>" in part for part in rest):
            kept = (part.partition(f"</{tag}>")[2] if f"</{tag}>" in part else f"<{tag}>{part}" for part in rest)
            text = "".join([first, *kept]).strip()
    return text


def is_compaction_summary(content: object) -> bool:
    text = text_of(content).lstrip()
    return text.startswith(_SUMMARY_STARTS) or bool(_BEFORE_SUMMARY.match(text))


def _without_summary(text: str) -> str:
    """Hermes sometimes joins its summary to a real message."""
    if before := _BEFORE_SUMMARY.match(text.lstrip()):
        return before[1].strip()
    return "".join(_AFTER_SUMMARY.split(text, maxsplit=1)[1:]).strip()


def text_of(content: object) -> str:
    """Images and other files are named, not kept."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    if isinstance(content, Mapping):
        if isinstance(content.get("text"), str):
            return str(content["text"])
        return f"[{content['type']}]" if "type" in content else json.dumps(content, ensure_ascii=False, default=str)
    return "" if content is None else str(content)


def _redacted_within(value: Any, depth: int = 0) -> Any:
    """Each string apart, since JSON's escapes would hide a secret from the patterns."""
    if isinstance(value, Mapping) and depth < _DEEPEST:
        named = {str(k): redacted(f"{k}: {v}").removeprefix(f"{k}: ") for k, v in value.items() if isinstance(v, str)}
        return {str(k): named[str(k)] if str(k) in named else _redacted_within(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list) and depth < _DEEPEST:
        return [_redacted_within(item, depth + 1) for item in value]
    return value if isinstance(value, int | float | None) else redacted(str(value))


def _arguments(given: object) -> str:
    try:
        parsed = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return redacted(str(given))
    return json.dumps(_redacted_within(parsed), ensure_ascii=False)


class Cleaner:
    """One for each pass over a conversation, as a tool's result is known by the call before it."""

    def __init__(self, excluded_tools: Iterable[str], recalling: Iterable[str] = ()):
        self._excluded = tuple(excluded_tools)
        self._names: dict[str, str] = {}
        self._is_script_hidden = False
        self.recalling = set(recalling)
        """The ids of the commands whose output is memory already."""

    def _is_excluded(self, name: str, *also: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in (*self._excluded, *also))

    def clean_all(self, messages: Iterable[object]) -> list[Message]:
        return [cleaned for message in messages if (cleaned := self.clean(message))]

    def clean(self, given: object) -> Message | None:
        """Takes the OpenAI form. None for a system prompt, a compaction's summary, or what is empty."""
        if not isinstance(given, Mapping) or given.get("role") not in ("user", "assistant", "tool"):
            return None
        if any(str(key).startswith("_") and "synthetic" in str(key) and value for key, value in given.items()):
            return None
        text = text_of(given.get("content"))
        text = without_injections(_without_summary(text) if is_compaction_summary(text) else text)
        message: Message = {"role": given["role"], "content": redacted(text)}
        message |= {key: given[key] for key in ("id", "timestamp") if isinstance(given.get(key), str | int | float)}
        if sent := self.clean(given.get(SENT_AS)):
            message[SENT_AS] = sent
        if quoted := text_of(given.get(QUOTED)).strip():
            message[QUOTED] = redacted(quoted)
        if given["role"] == "tool":
            call_id = str(given.get("tool_call_id") or "")
            name = self._names.get(call_id) or str(given.get("name") or given.get("tool_name") or "")
            hidden = {"content": LEFT_OUT} if call_id in self.recalling or self._is_excluded(name, *_OWN_TOOLS) else {}
            return (
                message
                | hidden
                | {key: value for key, value in (("name", name[:100]), ("tool_call_id", call_id)) if value}
            )
        if isinstance(given.get("name"), str) and given["name"]:
            message["name"] = given["name"][:100]
        if reasoning := text_of(given.get("reasoning") or given.get("reasoning_content")):
            message["reasoning"] = redacted(reasoning)
        calls = given.get("tool_calls")
        if (
            calls := [self._call(call) for call in calls if isinstance(call, Mapping)]
            if isinstance(calls, list)
            else []
        ):
            message["tool_calls"] = calls
        return message if text or reasoning or calls or quoted else None

    def _call(self, call: Mapping[str, Any]) -> dict[str, Any]:
        function = call["function"] if isinstance(call.get("function"), Mapping) else call
        call_id, name = str(call.get("id") or ""), str(function.get("name") or "")
        self._names[call_id] = name
        inner = _CALLED_IN_A_SCRIPT.findall(str(function.get("arguments"))) if name == "exec" else []
        if name != "wait":  # which gives the rest of a script's output
            self._is_script_hidden = any(self._is_excluded(each, *_OWN_TOOLS) for each in inner)
        if self._is_script_hidden:
            self.recalling.add(call_id)
        arguments = LEFT_OUT if any(map(self._is_excluded, [name, *inner])) else _arguments(function.get("arguments"))
        if command := _RECALLING_COMMAND.search(arguments):
            self.recalling.add(call_id)
            arguments = LEFT_OUT if command[0].endswith("forget") else arguments
        return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
