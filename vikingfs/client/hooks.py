"""A hook's part on the agent's machine: its project, and its new turns. The server does the rest.

Only the reader of the transcript depends on the client.
"""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar

from ..config import CaptureConfig, parse_config
from ..errors import UnreachableError, VikingError
from ..importers.hook_event import RECORDING, HookEvent, note_capture, read_event
from ..tree.locks import Lock
from .address import config_folder, short_hash
from .connection import Connection, Greeting
from .outbox import Outbox

T = TypeVar("T")

_GREETING_SECONDS = 1.2
"""A server that takes longer over so little counts as down."""
_SENDING_SECONDS = 2.0
_SECONDS_AT_THE_END = 2.0
"""For all of the last hook, which Codex ends after three."""
_ANSWER_SECONDS = {"SessionStart": 8.0, "UserPromptSubmit": 4.0}
_PROMPT_CHARS = 100_000


class RemoteHook:
    def __init__(self, url: str):
        self._connection = Connection(url)
        self._outbox = Outbox(self._connection)
        self._home = self._outbox.home
        self._greeted = cache(lambda: _within(self._outbox.greet, _GREETING_SECONDS))
        self.problems: list[str] = []
        """That the server is down is none."""

    def run(self, given: Mapping[str, Any]) -> str:
        """Returns the context to add, if any."""
        started, known = time.monotonic(), self._outbox.last_greeting(self._outbox.holder)
        if known is None or known.read_only or known.under:
            with suppress(VikingError):  # it is raised again below, once the turns are safe
                known = self._greeted().result()
        if known:
            known.check_for_hooks()
        hook = read_event(self._home, settings := _settings(known), given)
        if hook.name in RECORDING:
            self._keep(hook, str(given.get("cwd") or ""), settings)
        with suppress(UnreachableError):
            greeting = self._greeted().result()
            seconds = (
                started + _SECONDS_AT_THE_END - time.monotonic() if hook.name == "SessionEnd" else _SENDING_SECONDS
            )
            sending = self._outbox.send(greeting, _settings(greeting), hook.session, time.monotonic() + seconds)
            with suppress(UnreachableError):  # it may only be busy with them
                _within(lambda: self.problems.extend(sending), seconds).result()
            if hook.name in _ANSWER_SECONDS:
                return self._ask(hook, given)
        return ""

    def _keep(self, hook: HookEvent, cwd: str, settings: CaptureConfig) -> None:
        """The bookmark moves only once the turns are in the outbox."""
        from ..importers.growing import READERS, Bookmark, GrowingFile, answers_an_earlier_call

        place = f"bookmarks/{short_hash(ascii((self._outbox.holder, hook.session)))}"
        with Lock(self._home, "adding").held():
            mark, messages = None, []
            if hook.transcript:
                with suppress(FileNotFoundError), open(hook.transcript, "rb") as opened:
                    file = GrowingFile(opened, settings, READERS[hook.client])
                    mark = file.bookmark(Bookmark, self._home.read_state(place), check_all=hook.name != "Stop")
                    if not mark or answers_an_earlier_call(messages := file.read(mark)):
                        messages = file.read(mark := Bookmark())
                    note_capture(self._home, hook.client)
            if hook.reply and not any(each["content"] == hook.reply["content"] for each in messages[-1:]):
                messages.append(hook.reply)
            if messages or hook.name != "Stop":
                self._outbox.add(hook, cwd, messages, settings, mark.reading.parent if mark else "")
            if hook.name == "SessionEnd":
                self._home.drop_state(place)
            elif mark:
                self._home.write_state(place, json.dumps(asdict(mark)).encode(), durable=False)

    def _ask(self, hook: HookEvent, given: Mapping[str, Any]) -> str:
        from ..memory.conversations.capture import redacted

        prompt, half = redacted(str(given.get("prompt") or "")), _PROMPT_CHARS // 2
        # What was recalled for a hook that had stopped waiting is not in the agent's context.
        unheard = f"unheard/{short_hash(ascii(hook.session))}"
        event = hook.for_a_server() | {
            "prompt": prompt if len(prompt) <= _PROMPT_CHARS else f"{prompt[:half]} {prompt[-half:]}",
            "source": str(given.get("source") or ""),
            "was_unheard": self._home.read_state(unheard) is not None,
        }
        asking = _within(lambda: self._connection.post("/client/hook", event, writes=True), _ANSWER_SECONDS[hook.name])
        if asking.exception():
            self._home.write_state(unheard, b"", durable=False)
        text: str = self._connection.result(dict[str, str], asking.result()).get("text", "")
        self._home.drop_state(unheard)
        return text


def _within(action: Callable[[], T], seconds: float) -> Future[T]:
    """As it stands after that long. A socket's timeout would cover neither a name's lookup nor a slow drip."""
    outcome, late = Future[T](), Future[T]()

    def run() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:  # noqa: BLE001 - `result` raises it
            outcome.set_exception(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    thread.join(seconds)
    late.set_exception(UnreachableError(f"there was no answer in {seconds:g} s"))
    return outcome if outcome.done() else late


def _settings(greeting: Greeting | None) -> CaptureConfig:
    """The server's exclusions, and the user's own."""
    own, theirs = CaptureConfig(), greeting.capture if greeting else CaptureConfig()
    location = os.path.join(config_folder(), "client.toml")
    with suppress(FileNotFoundError), open(location, encoding="utf-8-sig", errors="replace") as file:
        own = parse_config(file.read(), location).capture
    return CaptureConfig(theirs.exclude_projects + own.exclude_projects, theirs.exclude_tools + own.exclude_tools)
