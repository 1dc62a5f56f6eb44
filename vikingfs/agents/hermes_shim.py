"""The vikingfs MemoryProvider for Hermes. `vikingfs install hermes` copies this file; edits to the copy are lost.

It forwards each call to one vikingfs process, so Hermes's own environment needs nothing installed.
"""

import itertools
import json
import logging
import os
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from agent import skill_commands
from agent.memory_provider import MemoryProvider

log = logging.getLogger("vikingfs")
_SETTINGS = os.path.join(os.path.dirname(__file__), "vikingfs.json")
_PATIENCE_SECONDS = 60


def _settings() -> dict[str, Any]:
    with open(_SETTINGS, encoding="utf-8") as file:
        return dict(json.load(file))


def _as_typed(messages: Any) -> list[Any]:
    """A `/skill` turn holds the whole skill, of which the user typed only the instruction."""
    typed = getattr(skill_commands, "extract_user_instruction_from_skill_message", str)
    return [
        {**message, "content": typed(message["content"])}
        if isinstance(message, dict) and message.get("role") == "user" and isinstance(message.get("content"), str)
        else message
        for message in messages or ()
    ]


class _Worker:
    """Shared by all agents of a gateway, and started again if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        self.users: set[int] = set()

    def call(self, request: dict[str, Any], seconds: float) -> Any:
        number, reply = next(self._numbers), Future[Any]()
        line = json.dumps({"number": number, **request}, default=str).encode() + b"\n"
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            assert self._process and self._process.stdin
            self._waiting[number] = reply
            self._process.stdin.write(line)
            self._process.stdin.flush()
        return reply.result(seconds)

    def _start(self) -> None:
        environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "PYTHONHOME")}
        with open(os.path.join(os.path.dirname(_SETTINGS), "worker.log"), "wb") as errors:
            self._process = subprocess.Popen(
                [_settings()["python"], "-P", "-m", "vikingfs.agents.hermes_worker", _SETTINGS],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                start_new_session=True,  # Ctrl-C in Hermes must not end it before the last turn is stored
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same on Windows
            )
        self._waiting = {}
        threading.Thread(target=self._listen, args=(self._process, self._waiting), daemon=True).start()

    @staticmethod
    def _listen(process: "subprocess.Popen[bytes]", waiting: dict[int, Future[Any]]) -> None:
        for line in process.stdout or ():
            reply = json.loads(line)
            future = waiting.pop(reply["number"])
            future.set_exception(RuntimeError(reply["error"])) if "error" in reply else future.set_result(
                reply["result"]
            )
        process.wait()
        for future in list(waiting.values()):
            future.set_exception(RuntimeError("the vikingfs process ended; see worker.log in the plugin's folder"))

    def release(self, user: int) -> None:
        with self._lock:
            self.users.discard(user)
            if not self.users and self._process and self._process.stdin:
                with suppress(OSError, subprocess.TimeoutExpired):
                    self._process.stdin.close()
                    self._process.wait(5)
                self._process = None


_worker = _Worker()


class VikingProvider(MemoryProvider):  # type: ignore[misc]
    name = "vikingfs"

    def __init__(self) -> None:
        self._context: dict[str, Any] = {}
        self._schemas: list[dict[str, Any]] = []

    def _call(self, method: str, otherwise: Any = None, seconds: float = _PATIENCE_SECONDS, /, **arguments: Any) -> Any:
        _worker.users.add(id(self))
        try:
            return _worker.call({"method": method, "context": self._context, "arguments": arguments}, seconds)
        except (OSError, RuntimeError, ValueError) as error:
            log.warning("vikingfs %s failed: %s", method, str(error) or "it took too long")
            return otherwise

    def is_available(self) -> bool:
        with suppress(OSError, ValueError, KeyError):
            return os.path.isdir(_settings()["root"]) and os.path.exists(_settings()["python"])
        return False

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        self._schemas = self._schemas or self._call("tool_schemas", [])
        return self._schemas

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        self._context = {key: value for key, value in kwargs.items() if isinstance(value, str | int)}
        self._context["session_id"] = session_id
        self._call("initialize")

    def system_prompt_block(self) -> Any:
        return self._call("system_prompt_block", "")

    def on_turn_start(self, turn_number: int, message: str, **kwargs: Any) -> None:
        author = {key: kwargs.get(f"author_{key}") for key in ("id", "name", "is_bot")}
        self._context = self._context | {"turn_author": author}
        self._call("begin_recall", None, 1, query=message)

    def prefetch(self, query: str, *, session_id: str = "") -> Any:
        return self._call("prefetch", "", 7, query=query)

    def queue_prefetch(self, query: str, *, session_id: str = "") -> None:
        self._call("warm_up")

    def sync_turn(
        self,
        user_content: str,
        assistant_content: str,
        *,
        session_id: str = "",
        messages: Any = None,
        turn_author: Any = None,
    ) -> None:
        self._call(
            "sync_turn",
            user=user_content,
            assistant=assistant_content,
            session_id=session_id,
            messages=_as_typed(messages),
            author=turn_author,
        )

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **kwargs: Any) -> str:
        return json.dumps(
            self._call("tool", {"error": "vikingfs did not answer"}, name=tool_name, given=args), ensure_ascii=False
        )

    def on_pre_compress(self, messages: Any) -> Any:
        return self._call("pre_compress", "", messages=_as_typed(messages))

    def on_session_end(self, messages: Any) -> None:
        self._call("session_end", messages=_as_typed(messages))

    def on_session_switch(
        self,
        new_session_id: str,
        *,
        parent_session_id: str = "",
        reset: bool = False,
        rewound: bool = False,
        **kwargs: Any,
    ) -> None:
        reason = "reset" if reset else "rewound" if rewound else kwargs.get("reason", "")
        context = self._call("switch", session_id=new_session_id, parent=parent_session_id, reason=reason)
        self._context = context or self._context | {"session_id": new_session_id}

    def on_memory_write(self, action: str, target: str, content: str, metadata: Any = None) -> None:
        self._call("mirror", action=action, target=target, text=content, old=(metadata or {}).get("old_text", ""))

    def on_delegation(self, task: str, result: str, *, child_session_id: str = "", **kwargs: Any) -> None:
        self._call("delegation", task=task, result=result, child=child_session_id)

    def get_config_schema(self) -> list[dict[str, Any]]:
        return [
            {"key": "root", "description": "The vikingfs workspace", "required": True, "default": _settings()["root"]}
        ]

    def save_config(self, values: dict[str, Any], hermes_home: str) -> None:
        settings = _settings()
        settings["root"] = os.path.abspath(os.path.expanduser(values.get("root") or settings["root"]))
        with open(_SETTINGS, "w", encoding="utf-8") as file:
            json.dump(settings, file, indent=2)

    def backup_paths(self) -> list[str]:
        return [path for path in (_settings()["root"], _settings().get("state_dir")) if path]

    def shutdown(self) -> None:
        _worker.release(id(self))


def register(ctx: Any) -> None:
    ctx.register_memory_provider(VikingProvider())
