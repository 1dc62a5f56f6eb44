"""Who said what in a chat of Hermes's gateway, for the provider and for an import."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..checks import as_label
from ..memory.conversations.capture import Cleaner, text_of
from ..memory.conversations.messages import QUOTED, SENT_AS, SHARED_CHAT, UNVERIFIED, Message

_TIME = re.compile(r"\A\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^\]\n]{0,40}\] ")
_LABEL = re.compile(r"(?:\A|(?<=\n\n))\[([^\n]{1,240}?)\](?: |\n(?!\n)|\Z)")
_REPLY = re.compile(r'(?m)^\[Replying to[^"\n]{0,30}: "')
_HISTORY_ENDS = ("\n\n[New message]\n", "\n[End of thread context]")
_NAME_CHARS = 60


class Turn(NamedTuple):
    quoted: str
    """Other people's words, which Hermes puts first."""
    label: str
    """A display name, which anyone can choose."""
    text: str

    def is_labelled(self, name: object) -> bool:
        return as_label(self.label, _NAME_CHARS) == as_label(name, _NAME_CHARS)


def typed_text(message: object) -> str | None:
    """Of a user's message. Hermes can be set to put the time before each one that it sends again."""
    is_users = isinstance(message, Mapping) and message.get("role") == "user"
    cleaned = Cleaner(()).clean(message) if is_users else None
    return _TIME.sub("", cleaned["content"]) if cleaned else None


def turn_in(text: str, is_shared: bool) -> Turn:
    """It cuts at the last mark, since the quoted words may hold a forged one."""
    ends = [*_HISTORY_ENDS, *(['"]\n\n'] if _REPLY.search(text) else [])]
    cut = max((text.rfind(end) + len(end) for end in ends if end in text), default=0)
    quoted, own = text[:cut], text[cut:].lstrip("\n") if cut else text
    if is_shared and quoted.endswith(_HISTORY_ENDS[1]) and (first := _LABEL.search(quoted)):
        return Turn(quoted, first[1], own)  # Slack's history comes after the name
    label = _LABEL.search(own) if is_shared else None
    return Turn(quoted, label[1], own[: label.start()] + own[label.end() :]) if label else Turn(quoted, "", own)


class Chat(NamedTuple):
    platform: str
    user: str
    """In a shared chat, only one of those who spoke."""
    kind: str
    id: str
    thread: str
    key: str

    @classmethod
    def of(cls, platform: object, key: object, fields: Mapping[str, Any]) -> "Chat":
        given = (fields.get(name) for name in ("user_id", "chat_type", "chat_id", "thread_id"))
        return cls(*(str(value or "") for value in (platform or "cli", *given, key)))

    def is_shared(self, messages: Iterable[object] = ()) -> bool:
        """The key of a session that is one person's ends with their id. Older databases have only the labels."""
        if self.kind == "dm" or self.key.split(":")[3:4] == ["dm"] or self.platform == "cli":
            return False
        if self.key:
            place = self.thread or self.id
            return self.key.endswith(f":{place}") if place else not self.key.endswith(f":{self.user}")
        labels = [turn_in(text, True).label for text in map(typed_text, messages) if text]
        return bool(self.thread) or 2 * sum(map(bool, labels)) > len(labels)

    def alias(self, user: object) -> str:
        return as_label(f"{self.platform}:{user}", 200) if user else ""

    def peer(self, is_shared: bool) -> str:
        """Whose the session is. With no peer, it would be the owner's."""
        return self.alias(f"{SHARED_CHAT}{self.id or 'unknown'}" if is_shared else self.user)


def attributed(message: Message, is_shared: bool, author: str = "") -> Message:
    """With only its speaker's words as content. `author` is a peer whom the platform vouches for."""
    if (text := typed_text(message)) is None:
        return message
    turn = turn_in(text, is_shared)
    name = author or (f"{as_label(turn.label, _NAME_CHARS) or 'someone'}{UNVERIFIED}" if is_shared else "")
    if not (name or turn.quoted or _TIME.match(text_of(message.get("content")))):
        return message
    sent = {"role": "user", "name": message.get("name"), "content": text}
    return message | {"name": name or sent["name"], "content": turn.text, QUOTED: turn.quoted, SENT_AS: sent}
