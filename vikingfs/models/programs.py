"""Claude Code or Codex as a chat model: one run for each call, with no tools, hooks or saved transcript."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from ..config import ProgramConfig
from ..errors import ModelError, reason_of

_CLAUDE_FLAGS = ("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence")
_CODEX_FLAGS = ("exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "-s", "read-only")
_CODEX_FEATURES_OFF = ("hooks", "shell_tool", "apps", "plugins", "goals", "view_image")
_CODEX_SETTINGS = {
    "web_search": "disabled",
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "model_reasoning_effort": "low",
}
_BRINGS_TOOLS = ("tool_mode", "apply_patch_tool_type", "multi_agent_version")
_OF_THE_CALLING_CLIENT = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR")


class Program:
    def __init__(self, config: ProgramConfig):
        self._config = config
        self._entry: dict[str, Any] | None = None

    def complete(self, instruction: str, text: str, tokens: int) -> str:
        """Neither program takes a limit on its reply."""
        # An empty folder has no project settings to load.
        with tempfile.TemporaryDirectory(prefix="vikingfs-chat-", ignore_cleanup_errors=True) as folder:
            own = (
                self._for_claude(instruction)
                if self._config.program == "claude"
                else self._for_codex(instruction, folder)
            )
            # A text that began with a slash would run as a command.
            return self._run([*own, *self._config.arguments], folder, f"Input:\n\n{text}")

    def _for_claude(self, instruction: str) -> list[str]:
        return [*_CLAUDE_FLAGS, f"--model={self._config.model}", "--system-prompt", instruction]

    def _for_codex(self, instruction: str, folder: str) -> list[str]:
        """Its catalog of models gives each one tools that no flag takes away, so it gets a catalog without them."""
        entry = self.codex_model()
        files = {"model_instructions_file": instruction, "model_catalog_json": json.dumps({"models": [entry]})}
        for name, content in files.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(content)
        settings = _CODEX_SETTINGS | {"model": entry["slug"]} | {name: os.path.join(folder, name) for name in files}
        return [
            *_CODEX_FLAGS,
            *(word for feature in _CODEX_FEATURES_OFF for word in ("--disable", feature)),
            *(
                word
                for key, value in settings.items()
                for word in ("-c", f"{key}={json.dumps(value, ensure_ascii=False)}")
            ),
        ]

    def codex_model(self) -> dict[str, Any]:
        """The one that was named, or else the one that Codex calls affordable."""
        if self._entry is None:
            try:
                models = json.loads(self._run(["debug", "models", "--bundled"], tempfile.gettempdir(), ""))["models"]
                listed = [model for model in models if model.get("visibility") == "list"]
                cheap = [model for model in listed if "affordable" in model.get("description", "")]
                found = [model for model in models if model["slug"] == self._config.model]
                entry = (found if self._config.model else cheap + listed)[:1]
            except (ValueError, LookupError, TypeError, AttributeError):
                raise ModelError(f"{self._config.path} does not list its models; upgrade Codex") from None
            if not entry:
                names = ", ".join(model["slug"] for model in listed)
                raise ModelError(f"Codex has no model {self._config.model!r}; use one of: {names}")
            self._entry = {key: value for key, value in entry[0].items() if key not in _BRINGS_TOOLS}
            self._entry["experimental_supported_tools"] = []
        return self._entry

    def _run(self, arguments: list[str], folder: str, text: str) -> str:
        name, path, pipe = self._config.program, self._config.path, subprocess.PIPE
        environment = {key: value for key, value in os.environ.items() if key not in _OF_THE_CALLING_CLIENT}
        environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"  # or `@file` in a note would send that file
        try:
            process = subprocess.Popen(
                [path, *arguments],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"cannot run {path}: {reason_of(error)}; run `vikingfs chat {name}` again") from None
        with process:
            try:
                output, errors = process.communicate(text.encode(errors="replace"), self._config.timeout)
            except BaseException as error:
                _stop(process)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise ModelError(f"{name} did not answer in {self._config.timeout} s") from None
                raise
        if process.returncode:
            # Codex repeats the prompt before its error, and Claude Code reports on stdout.
            lines = (output.strip() or errors).decode(errors="replace").strip().splitlines() or ["no message"]
            raise ModelError(f"{name} failed with exit code {process.returncode}: {lines[-1][:200]}")
        return output.decode(errors="replace")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """A launcher script may have started the real program."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
