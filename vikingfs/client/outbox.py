"""The turns that a server has yet to take. They are on disk, cleaned, before a hook tries to send them."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ..config import CaptureConfig
from ..errors import ConfigError, ExistsError, InputError, UnreachableError, VikingError
from ..importers.hook_event import HookEvent
from ..importers.projects import is_excluded
from ..rebuilding import rebuilt
from ..tree.files import make_directories
from ..tree.home import Home
from ..tree.locks import Lock
from .address import short_hash
from .connection import Connection, Greeting

_REQUEST_BYTES = 1 << 19  # proxies often take no more than a megabyte


class Outbox:
    """One for each server. Tokens that share it send only their own person's turns."""

    def __init__(self, connection: Connection):
        from platformdirs import user_state_dir

        make_directories(
            folder := os.path.join(user_state_dir("vikingfs"), "servers", short_hash(connection.url)), 0o700
        )
        self.home, self._connection = Home(folder), connection
        """It has no notes, only the state folder and the locks of a workspace."""
        self.holder = short_hash(connection.token)

    def last_greeting(self, holder: str) -> Greeting | None:
        with suppress(ValueError, TypeError):
            greeting: Greeting = rebuilt(Greeting, json.loads(self.home.read_state(f"greetings/{holder}") or ""))
            return greeting
        return None

    def greet(self) -> Greeting:
        """The answer is kept, for when the server is down."""
        path, greeting = f"greetings/{self.holder}", self._connection.greet()
        if greeting != self.last_greeting(self.holder):
            self.home.write_state(path, json.dumps(asdict(greeting)).encode())
        return greeting

    def add(
        self, hook: HookEvent, cwd: str, messages: list[dict[str, Any]], settings: CaptureConfig, parent: str
    ) -> None:
        """The caller holds the lock "adding". Numbers give the order, since a clock may be set back."""
        *earlier, last = _portions(messages)
        number = max(map(int, self.waiting()), default=0)
        for place, portion in enumerate([*earlier, last]):
            name = "Stop" if place < len(earlier) else hook.name
            event = hook.for_a_server() | {"name": name, "messages": portion, "parent": parent}
            entry = {"holder": self.holder, "cwd": cwd, "tools": settings.exclude_tools, "event": event}
            self.home.write_state(f"outbox/{number + place + 1:012}", json.dumps(entry).encode())

    def waiting(self) -> list[str]:
        return sorted(filter(str.isdecimal, self.home.list_state("outbox")))

    def send(self, greeting: Greeting, settings: CaptureConfig, current: str, until: float) -> Iterator[str]:
        """In order, and yields the problems. One whose answer was lost is sent again, and the server knows its turns."""
        if not self.waiting():
            return
        passed, held_up = set[str](), set[str]()
        with Lock(self.home, "sending").held():
            while time.monotonic() < until and (name := min(set(self.waiting()) - passed, default="")):
                data = self.home.read_state(path := f"outbox/{name}") or b""
                try:
                    entry = json.loads(data)
                    session = entry["event"]["session"]
                    if session in held_up or not self._is_own(entry["holder"], greeting, session == current):
                        passed.add(name)
                        yield from self._notice(entry["holder"], session)
                        continue
                    self._connection.post("/client/hook", _as_now_allowed(entry, settings), writes=True)
                except (VikingError, ValueError, LookupError, TypeError) as error:
                    if isinstance(error, UnreachableError):
                        raise
                    if not _is_final(error):
                        held_up.add(session)
                        yield f"turns are kept for later: {error}"
                        continue
                    self.home.write_state(kept := f"refused/{time.time_ns()}", data)
                    yield f"turns were refused, and are kept in {self.home.own('state', kept)}: {error}"
                self.home.drop_state(path)

    def _is_own(self, holder: str, greeting: Greeting, is_current: bool) -> bool:
        """A person's new token sends what the old one left. If the server never knew that, only the session tells."""
        theirs = self.last_greeting(holder)
        return holder == self.holder or (theirs.peer == greeting.peer if theirs else is_current)

    def _notice(self, holder: str, session: str) -> Iterator[str]:
        told = f"told/{short_hash(ascii((holder, session)))}"
        if holder != self.holder and self.last_greeting(holder) is None and self.home.read_state(told) is None:
            self.home.write_state(told, b"", durable=False)
            yield (
                f"turns of the session {session} wait in {self.home.own('state', 'outbox')}, as the server never "
                "accepted their token; resume that conversation with a valid one to send them"
            )


def _is_final(error: Exception) -> bool:
    """The entry itself is at fault, and would hold up its session for ever."""
    if isinstance(error, VikingError):
        return isinstance(error, InputError | ExistsError) and not isinstance(error, ConfigError)
    return True


def _portions(messages: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    portions: list[list[dict[str, Any]]] = [[]]
    size = 0
    for message in messages:
        size += (own := len(json.dumps(message)))
        if size > _REQUEST_BYTES and portions[-1]:
            portions.append([])
            size = own
        portions[-1].append(message)
    return portions


def _as_now_allowed(entry: dict[str, Any], settings: CaptureConfig) -> dict[str, Any]:
    """More may have been excluded while it waited."""
    event: dict[str, Any] = entry["event"]
    if is_excluded(entry["cwd"], settings.exclude_projects):
        return event | {"messages": [], "is_captured": False}
    if set(settings.exclude_tools) - set(entry["tools"]):
        from ..memory.conversations.capture import Cleaner

        return event | {"messages": Cleaner(settings.exclude_tools).clean_all(event["messages"])}
    return event
