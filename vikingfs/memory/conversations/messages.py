"""A message as callers give it, and as the pieces of a transcript."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from ...errors import InputError
from ...hashing import content_hash
from ...notes.dates import date_in
from ...notes.transcript import NOT_SPEAKERS, render_piece, unescaped
from ...uri import to_uri

Message = dict[str, Any]

SENT_AS = "_sent_as"
"""The message by which this one is recognised, so that to learn who said it does not make it new. It is not stored."""
QUOTED = "quoted"
"""Other people's words that came with a message. They are kept as an aside."""
UNVERIFIED = " (unverified)"
"""Ends the name of a speaker who could be anyone."""
SHARED_CHAT = "chat:"
"""Follows the platform in the peer of a session that several people share, as in `telegram:chat:-100`."""

PIECE_CHARS = 8000
_BULKY_CHARS = 300
_SHORT_CHARS = 200
_IN_COMMENT = ("role", "name", "id", "timestamp", "tool_call_id", "content")
_HEAD = re.compile(r"(\{.*\}) ([0-9a-f]{8})(?:/(\d{1,9}))?(?: (\S+))?")
_FORM = '{"role": "user", "content": "…"}'


def checked(message: object, where: str) -> Message:
    """A copy, as JSON will give it back."""
    if not isinstance(message, Mapping):
        raise InputError(f"{where}: a message is an object such as {_FORM}, not {type(message).__name__}")
    role, name, given_id = (message.get(key) for key in ("role", "name", "id"))
    if not isinstance(role, str) or not 0 < len(role.strip()) <= _SHORT_CHARS:
        raise InputError(f'{where}: `role` must be a word such as "user" or "assistant", not {role!r:.60}')
    if "content" not in message and not {"tool_calls", "function_call", "reasoning"} & message.keys():
        raise InputError(f"{where}: `content` is missing")
    if not isinstance(message.get("content"), str | list | dict | None):
        raise InputError(f"{where}: `content` must be text, a list of parts or null, not {message['content']!r:.60}")
    if not isinstance(name, str | None) or len(name or "") > _SHORT_CHARS:
        raise InputError(f"{where}: `name` must be text of at most {_SHORT_CHARS} characters, not {name!r:.60}")
    for key, value in ("id", given_id), ("timestamp", message.get("timestamp")):
        if not isinstance(value, str | int | float | None) or len(str(value)) > _SHORT_CHARS:
            raise InputError(f"{where}: `{key}` must be short text or a number, not {value!r:.60}")
    try:
        copy: Message = json.loads(json.dumps(dict(message), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{where}: it cannot be stored as JSON ({error})") from None
    return copy


def checked_all(messages: object) -> list[Message]:
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"messages must be a list of objects such as {_FORM}, not {type(messages).__name__}")
    return [checked(message, f"message {number}") for number, message in enumerate(messages, 1)]


def parse_messages(text: str, source: str) -> list[Message]:
    """JSON lines. One JSON list, or what `session show --json` prints, is read as well."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)
        listed = whole["messages"] if isinstance(whole, dict) and "messages" in whole and "role" not in whole else whole
        if isinstance(listed, list):
            return [checked(message, f"{source}, message {number}") for number, message in enumerate(listed, 1)]
    messages = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            parsed = [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(
                f"{source}, line {number}: not JSON ({cause}); write each message on one line, as {_FORM}"
            ) from None
        messages += [checked(message, f"{source}, line {number}") for message in parsed]
    return messages


def moment_of(timestamp: object) -> datetime | None:
    """ISO 8601, seconds or milliseconds since 1970, or any text with a whole date. With no zone it is local time."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(timestamp, int | float):
            return datetime.fromtimestamp(timestamp / 1000 if timestamp > 1e11 else timestamp).astimezone()
        if isinstance(timestamp, str):
            try:
                moment = datetime.fromisoformat(timestamp)
            except ValueError:
                moment = datetime.fromisoformat(date_in(timestamp))
            return moment if moment.tzinfo else moment.astimezone()
    return None


def day_of(moment: datetime) -> str:
    """By the user's clock. Programs stamp in UTC wherever they run, while any other offset is the sender's own."""
    with suppress(ValueError, OverflowError, OSError):
        moment = moment if moment.utcoffset() else moment.astimezone()
    return moment.date().isoformat()


def fingerprint(message: Message) -> str:
    """What a resent message keeps. Runtimes drop or add reasoning and other fields along the way."""
    message = message[SENT_AS] if isinstance(message.get(SENT_AS), dict) else message
    essence = [message.get(key) or None for key in ("role", "name", "content", "tool_calls", "tool_call_id")]
    return content_hash(json.dumps(essence, sort_keys=True).encode())[:8]


def render_message(number: int, message: Message, now: datetime) -> list[str]:
    """Its pieces, each small enough for any part."""
    rest, role = {key: value for key, value in message.items() if key != SENT_AS}, message["role"]
    texts = dict(_take_texts(rest))
    is_aside = role in NOT_SPEAKERS and sum(map(len, texts.values())) > _BULKY_CHARS
    speaker = f"{role} {message.get('name') or ''}" if role in NOT_SPEAKERS else message.get("name") or role
    fields = [(name, speaker, text, is_aside) for name, text in texts.items()]
    if isinstance(rest.get("reasoning"), str):
        fields.append(("reasoning", "reasoning", rest.pop("reasoning"), True))
    short = {key: rest.pop(key) for key in _IN_COMMENT if key in rest and not isinstance(rest[key], list | dict)}
    if rest:
        fields.append(("data", "tool calls" if rest.get("tool_calls") else "data", _readable_json(rest), True))
    pieces = [(name, who, chunk, aside) for name, who, text, aside in fields for chunk in _chunks(text)]
    pieces = pieces or [("-", speaker, "", False)]
    head = _readable_json(short).replace("<", "\\u003c").replace(">", "\\u003e") + f" {fingerprint(message)}"
    head += f"/{len(pieces)}" if sum(len(chunk) for _, _, chunk, _ in pieces) > PIECE_CHARS else ""
    head += "" if moment_of(message.get("timestamp")) else f" {now.isoformat(timespec='milliseconds')}"
    return [
        render_piece(number, name, "" if place else head, who, chunk, aside=aside)
        for place, (name, who, chunk, aside) in enumerate(pieces)
    ]


def _take_texts(message: Message) -> Iterator[tuple[str, str]]:
    if isinstance(message.get("content"), str):
        yield "content", message.pop("content")
    elif isinstance(message.get("content"), list):
        message["content"] = parts = list(message["content"])
        for place, part in enumerate(parts):
            if isinstance(part, dict) and isinstance(part.get("text"), str):
                parts[place] = {key: value for key, value in part.items() if key != "text"}
                yield f"content.{place}", part["text"]


def _readable_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\ud800-\udfff]", lambda char: f"\\u{ord(char[0]):04x}", text)


def _chunks(text: str) -> Iterator[str]:
    position = 0
    while len(text) - position > PIECE_CHARS:
        window = text[position : position + PIECE_CHARS]
        cut = next(
            (
                at + mark.count(".")
                for mark in ("\n\n", "\n", ". ", " ")
                if (at := window.rfind(mark, PIECE_CHARS // 2)) > 0
            ),
            PIECE_CHARS,
        )
        yield window[:cut]
        position += cut
    yield text[position:]


@dataclass(slots=True, eq=False)
class Stored:
    """A message in a transcript. A damaged comment costs its details, never its words."""

    key: str
    """Unique in the workspace, and unchanged by a move."""
    path: str
    number: int
    details: Message
    fingerprint: str
    """Of the message as it was given, so that a resend does not undo a hand edit."""
    moment: datetime
    expected_pieces: int = 0
    filed_under: str = ""
    """The day of its part."""
    pieces: list[tuple[str, str, bool]] = field(default_factory=list)
    """(field, text as written, whether it is spoken)"""

    @classmethod
    def from_head(cls, key: str, path: str, number: int, head: str, label: str, near: datetime) -> "Stored":
        found, details = _HEAD.fullmatch(head), Message()
        with suppress(ValueError, RecursionError):
            details = json.loads(found[1]) if found else {}
        if not isinstance(details.get("role"), str):
            details["role"] = label or "unknown"
        moment = moment_of(details.get("timestamp")) or moment_of(found and found[4]) or near
        return cls(key, path, number, details, found[2] if found else "", moment, int(found[3] or 0) if found else 0)

    @property
    def uri(self) -> str:
        return f"{to_uri(self.path)}#m{self.number}"

    @property
    def role(self) -> str:
        return str(self.details["role"])

    @property
    def speaker(self) -> str:
        return " ".join(str(self.details.get("name") or self.role).encode(errors="replace").decode().split())

    @property
    def day(self) -> str:
        """As on the machine that recorded it, so that all machines agree."""
        stamped = self.moment.date()
        is_near = self.filed_under and abs(date.fromisoformat(self.filed_under) - stamped).days == 1
        return self.filed_under if is_near and not self.moment.utcoffset() else stamped.isoformat()

    @property
    def is_from_user(self) -> bool:
        return self.role in ("user", "human")

    @property
    def is_speech(self) -> bool:
        return self.role not in NOT_SPEAKERS

    @property
    def said(self) -> str:
        """Without its asides."""
        texts, last = [], ""
        for name, text, is_spoken in self.pieces:
            if is_spoken:
                texts += ["" if last in ("", name) else "\n\n", unescaped(text)]
                last = name
        return "".join(texts).encode(errors="replace").decode()

    @property
    def digest(self) -> str:
        """Changes with any edit that a summary could show."""
        return content_hash(f"{self.key}\0{self.speaker}\0{self.moment.date()}\0{self.said}".encode())[:16]

    def message(self) -> Message:
        texts: dict[str, list[str]] = {}
        for name, text, _ in self.pieces:
            texts.setdefault(name, []).append(unescaped(text))
        message, fields = dict(self.details), {name: "".join(chunks) for name, chunks in texts.items()}
        if added := fields.pop("-", ""):
            message["content"] = added
        if "data" in fields:
            try:
                message |= json.loads(fields["data"])
                del fields["data"]
            except (ValueError, TypeError, RecursionError):
                pass  # it is given back as text
        for name, text in fields.items():
            try:
                message["content"][int(name.removeprefix("content."))]["text"] = text
            except (ValueError, LookupError, TypeError):
                message[name] = text
        return message
