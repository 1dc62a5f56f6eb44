"""What the exports of chat services share: conversations that branch, and that may be damaged."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from ..checks import as_label
from ..errors import InputError
from ..memory.conversations.capture import redacted
from ..memory.conversations.messages import Message, moment_of
from ..memory.conversations.transcripts import About
from ..sync.progress import Progress
from .export_files import conversations_in
from .items import Failed, ImportedChat, Skipped, SourceItem

T = TypeVar("T", str, list[Any], dict[str, Any])
Object = dict[str, Any]

_SERVICES = {"chatgpt": ("ChatGPT", "mapping"), "claude-ai": ("Claude.ai", "chat_messages")}
"""By kind: its name, and the key that only its conversations have."""
_TYPES = {str: "text", list: "a list", dict: "an object"}


def value_at(holder: object, key: str, kind: type[T]) -> T:
    """Empty if it is null or missing."""
    if not isinstance(holder, dict):
        raise InputError(f"what should hold `{key}` is not an object")
    if not isinstance(value := holder.get(key), kind | None):
        raise InputError(f"`{key}` is not {_TYPES[kind]}")
    return value or kind()


def attachment(name: str, text: str = "") -> Message:
    """A tool's message is searched, but nothing is learned from it as the user's own word."""
    return {"role": "tool", "name": "attachment", "content": f"{name}\n\n{text}".strip()}


class Node(NamedTuple):
    parent: str
    time: object
    message: object


@dataclass
class Conversation:
    id: str
    title: object
    time: object
    nodes: Mapping[str, Node]
    current: str | None = None
    """The end of the live branch. None if the service does not name it."""
    summary: object = ""
    flaws: list[str] = field(default_factory=list)


Translate = Callable[[Any, list[Message]], Iterable[Message]]
"""From one of the service's messages, and those before it, to the OpenAI form."""


def read_export(
    source: str, kind: str, outline: Callable[[Object], Conversation], translate: Translate, progress: Progress
) -> Iterator[SourceItem]:
    (service, key), is_export = _SERVICES[kind], False
    held: list[SourceItem] = []  # until it is clear that this is an export at all
    for number, given in enumerate(conversations_in(source, progress), 1):
        keys = given if isinstance(given, dict) else {}
        is_export |= key in keys
        for other, (name, mark) in _SERVICES.items():
            if mark in keys and not is_export:
                raise InputError(f"{source} is an export of {name}, not of {service}; use `vikingfs import {other}`")
        if isinstance(given, Failed):
            held.append(given)
        else:
            try:
                held += _items(kind, outline(keys), translate)
            except InputError as error:
                held.append(Skipped(_named(keys, number), f"it is damaged: {error}"))
        if is_export:
            yield from held
            held.clear()
    if not is_export:
        raise InputError(f"{source} holds no conversations of {service}, which are a list of objects with `{key}`")


def _named(given: Object, number: int) -> str:
    title, its_id = given.get("title") or given.get("name"), given.get("conversation_id") or given.get("uuid")
    return _name(as_label(its_id, 100) or f"number {number}", title)


def _name(its_id: str, title: object) -> str:
    shown = as_label(redacted(title), 60) if isinstance(title, str) else ""
    return f"conversation {its_id}" + (f' ("{shown}")' if shown else "")


def _items(kind: str, chat: Conversation, translate: Translate) -> Iterator[SourceItem]:
    if not chat.id:
        raise InputError("it has no id")
    branch, messages = _live_branch(chat), list[Message]()
    given = [chat.time, *(chat.nodes[at].time for at in branch)]
    times = list(map(_time, given))
    if any(value and not time for value, time in zip(given, times, strict=True)):
        chat.flaws.append("a time is not a date, so a nearby one is used")
    time = next(filter(None, times), None)
    for at, own_time in zip(branch, times[1:], strict=True):
        time = own_time or time
        try:
            made = [] if (message := chat.nodes[at].message) is None else list(translate(message, messages))
        except (InputError, RecursionError) as error:
            chat.flaws.append(f"message {as_label(at, 40)} is left out, as {error}")
            continue
        # The ids are what a later export is matched by, whichever branch is live then.
        messages += [each | {"id": f"{at}/{n}" if n else at, "timestamp": time} for n, each in enumerate(made)]
    if any("\ufffd" in message["content"] for message in messages if message["role"] != "tool"):
        chat.flaws.append("a broken character is kept as \ufffd")
    if not isinstance(chat.title, str | None):
        chat.flaws.append("its title is not text")
    if chat.flaws:
        name = _name(as_label(chat.id, 100), chat.title)
        yield Skipped(f"part of {name}", f"it is damaged: {'; '.join(chat.flaws[:3])}")
    title, summary = (text if isinstance(text, str) else "" for text in (chat.title, chat.summary))
    yield ImportedChat(f"{kind}:{chat.id}", messages, About(title), summary)


def _time(given: object) -> str:
    """In UTC, so that it reads the same on every machine. Empty if it is none."""
    moment = moment_of(float(given) if isinstance(given, Decimal) else given)
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment and 1970 < moment.year < 9999 else ""


def _live_branch(chat: Conversation) -> list[str]:
    """The ids of its messages, from the first. The others were edited or regenerated."""
    nodes, at = chat.nodes, chat.current or ""
    if at not in nodes:
        parents = {node.parent for node in nodes.values()}
        leaves = [each for each in nodes if each not in parents] or list(nodes)
        at = max(reversed(leaves), key=lambda leaf: _time(nodes[leaf].time), default="")
        if at and chat.current is not None:
            chat.flaws.append("`current_node` names no message, so the latest branch is taken")
    branch: dict[str, None] = {}
    while at in nodes and at not in branch:
        branch[at], at = None, nodes[at].parent
    if at:
        cause = "its messages form a cycle" if at in branch else f"message {as_label(at, 40)} is missing"
        chat.flaws.append(f"{cause}, so whatever came before is left out")
    return list(reversed(branch))
