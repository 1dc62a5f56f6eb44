"""Where Claude Code and Codex keep their hooks and servers, and what we put there."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar

from ..importers.homes import usual_home
from ..tree.home import location_of
from .settings_files import SettingsFile
from .tool_table import TOOLS

SERVER = "vikingfs"
READING_TOOLS = [tool.name for tool in TOOLS if tool.only_reads]

_ON_WINDOWS = os.name == "nt"
_ALLOWED = [f"mcp__{SERVER}__{name}" for name in READING_TOOLS]

Place = tuple[str, int, int]
"""An event, a group of its hooks, and a hook of that."""


class Client:
    """Its settings for the user, or for one project."""

    name: ClassVar[str]
    title: ClassVar[str]
    hook_seconds: ClassVar = {"SessionStart": 30, "UserPromptSubmit": 15, "Stop": 15, "PreCompact": 30, "SessionEnd": 5}
    _servers_key: ClassVar[str]

    def __init__(self, hooks: str, servers: str, project: str):
        self.hooks, self.servers, self.project = SettingsFile(hooks), SettingsFile(servers), project
        self.files = [self.hooks, self.servers]

    def _hook(self, words: list[str], event: str) -> dict[str, Any]:
        raise NotImplementedError

    def _server(self, entry: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def next_step(self) -> str:
        return f"restart {self.title}"

    def idle_hooks(self) -> str:
        """Why hooks that are there would not run, if that is so."""
        return ""

    def connect(self, command: list[str]) -> None:
        words = [*command, "hook", self.name]
        self._set_hooks({event: self._hook(words, event) for event in self.hook_seconds})
        entry = self._server(server_entry(command))
        if not self.servers.get(dict, self._servers_key, SERVER):
            self.servers.put(entry, self._servers_key, SERVER)
        for key, value in entry.items():
            self.servers.put(value, self._servers_key, SERVER, key)

    def disconnect(self) -> None:
        self._set_hooks({})
        self.servers.put(None, self._servers_key, SERVER)

    def hook_commands(self) -> dict[str, list[str]]:
        """Ours by event, each without its last two words."""
        return {place[0]: words[:-2] for place, hook in self._all_hooks() if (words := self._words_if_ours(hook))}

    def server_command(self) -> list[str]:
        """Without its last word."""
        entry = self.servers.get(dict, self._servers_key, SERVER)
        words = [entry.get("command"), *self.servers.get(list, self._servers_key, SERVER, "args")]
        return [str(word) for word in words[:-1]]

    def _all_hooks(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        for event in self.hook_seconds:
            for number, group in enumerate(self.hooks.get(list, "hooks", event)):
                hooks = group.get("hooks", []) if isinstance(group, dict) else None
                if not isinstance(hooks, list) or not all(isinstance(hook, dict) for hook in hooks):
                    raise self.hooks.misshapen(f"hooks.{event}")
                yield from (((event, number, at), hook) for at, hook in enumerate(hooks))

    def _words_if_ours(self, hook: dict[str, Any]) -> list[str]:
        """Not of a command of the user's that calls ours among others."""
        command = str(hook.get("command")).removeprefix("& ")
        if isinstance(hook.get("args"), list):
            words = [command, *map(str, hook["args"])]
        elif set(re.sub(r"'[^']*'|\"[^\"]*\"", "", command)) & set(";&|<>`\n'\""):
            return []
        else:
            try:
                words = [word.strip('"') for word in shlex.split(command, posix=not _ON_WINDOWS)]
            except ValueError:
                return []
        return words if words[-2:] == ["hook", self.name] and any("vikingfs" in word for word in words) else []

    def _set_hooks(self, wanted: dict[str, dict[str, Any]]) -> None:
        """One that is there already keeps its place."""
        ours = [place for place, hook in self._all_hooks() if self._words_if_ours(hook)]
        for event, number, at in reversed(ours):
            groups = self.hooks.get(list, "hooks", event)
            groups[number]["hooks"][at : at + 1] = [wanted.pop(event)] if event in wanted else []
            if not groups[number]["hooks"]:
                del groups[number]
            self.hooks.put(groups, "hooks", event)
        for event, hook in wanted.items():
            self.hooks.put([*self.hooks.get(list, "hooks", event), {"hooks": [hook]}], "hooks", event)


class ClaudeCode(Client):
    name, title, _servers_key = "claude-code", "Claude Code", "mcpServers"

    def __init__(self, project: str = ""):
        folder = os.path.join(project, ".claude") if project else usual_home(self.name)
        beside = location_of(os.environ.get("CLAUDE_CONFIG_DIR") or "~")
        servers = os.path.join(project, ".mcp.json") if project else os.path.join(beside, ".claude.json")
        super().__init__(os.path.join(folder, "settings.json"), servers, project)

    def _hook(self, words: list[str], event: str) -> dict[str, Any]:
        """With `args` it runs in no shell, and on Windows we could not know which. Only newer versions have that."""
        line = {"command": words[0], "args": words[1:]} if _ON_WINDOWS else {"command": shlex.join(words)}
        return {"type": "command", **line, "timeout": self.hook_seconds[event]}

    def _server(self, entry: dict[str, Any]) -> dict[str, Any]:
        return {"type": "stdio", **entry}

    def next_step(self) -> str:
        return super().next_step() + (" in that folder, and approve the vikingfs server" if self.project else "")

    def idle_hooks(self) -> str:
        return f"{self.hooks.location} has `disableAllHooks`" if self.hooks.data.get("disableAllHooks") else ""

    def connect(self, command: list[str]) -> None:
        super().connect(command)
        rules = self.hooks.get(list, "permissions", "allow")
        self.hooks.put(rules + [rule for rule in _ALLOWED if rule not in rules], "permissions", "allow")

    def disconnect(self) -> None:
        super().disconnect()
        rules = self.hooks.get(list, "permissions", "allow")
        if (kept := [rule for rule in rules if rule not in _ALLOWED]) != rules:
            self.hooks.put(kept, "permissions", "allow")


class Codex(Client):
    name, title, _servers_key = "codex", "Codex", "mcp_servers"
    hook_seconds: ClassVar = Client.hook_seconds | {"SessionEnd": 3}
    _VARIABLES = (
        *("VIKINGFS_INDEX", "VIKINGFS_TOKEN", "VIKINGFS_CHAT_KEY", "VIKINGFS_EMBEDDING_KEY"),
        *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
        *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    )
    """Codex gives a server only those that are named."""

    def __init__(self, project: str = ""):
        home = usual_home(self.name)
        folder = os.path.join(project, ".codex") if project else home
        super().__init__(os.path.join(folder, "hooks.json"), os.path.join(folder, "config.toml"), project)
        self._users = self.servers if folder == home else SettingsFile(os.path.join(home, "config.toml"))

    def _hook(self, words: list[str], event: str) -> dict[str, Any]:
        line = shlex.join(words)
        if _ON_WINDOWS:  # PowerShell takes a quoted program for text
            line = "& " * (" " in words[0]) + subprocess.list2cmdline(words)
        # Beyond 2,500 tokens by its own rough count, Codex would put the text in a file.
        limit = {"additionalContextLimit": 10_000} if event in ("SessionStart", "UserPromptSubmit") else {}
        return {"type": "command", "command": line, "timeout": self.hook_seconds[event], **limit}

    def _server(self, entry: dict[str, Any]) -> dict[str, Any]:
        named = self.servers.get(list, self._servers_key, SERVER, "env_vars")
        return entry | {"env_vars": [*named, *(name for name in self._VARIABLES if name not in named)]}

    def next_step(self) -> str:
        where = " in that folder, and trust the folder" if self.project else ""
        return f'start `codex`{where}. At "Hooks need review", trust the five of vikingfs; until then, they do not run'

    def _key(self, place: Place) -> str:
        """Under which Codex notes that the user trusts a hook."""
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", place[0]).lower()
        files = (key.rsplit(":", 3)[0] for key in self._users.get(dict, "hooks", "state"))
        spelled = (file for file in files if os.path.realpath(file) == os.path.realpath(self.hooks.location))
        return f"{next(spelled, self.hooks.location)}:{event}:{place[1]}:{place[2]}"

    def idle_hooks(self) -> str:
        noted = self._users.get(dict, "hooks", "state")
        states = [noted.get(self._key(place), {}) for place, hook in self._all_hooks() if self._words_if_ours(hook)]
        if self._users.get(dict, "features").get("hooks") is False:
            return f"{self._users.location} turns the feature `hooks` off"
        if not all(
            isinstance(state, dict) and state.get("trusted_hash") and state.get("enabled", True) for state in states
        ):
            return "Codex runs a hook only once you trust it; start `codex`, and see /hooks"
        return ""

    def _set_hooks(self, wanted: dict[str, dict[str, Any]]) -> None:
        """Trust goes by place. That of the user's own hooks moves with them, and ours lapses if it changes."""
        before = list(self._all_hooks())
        super()._set_hooks(wanted)
        after, noted = list(self._all_hooks()), self._users.get(dict, "hooks", "state")
        keys = {place: self._key(place) for place, _ in before + after}
        moved = {keys[place]: hook for place, hook in before if (place, hook) not in after}
        states = [(hook, dict(noted[key])) for key, hook in moved.items() if isinstance(noted.get(key), dict)]
        for key in moved:
            self._users.put(None, "hooks", "state", key)
        for hook, state in states:
            for place in (place for place, each in after if each is hook):
                self._users.put(state, "hooks", "state", keys[place])
        if states and self._users not in self.files:
            self.files.append(self._users)


CLIENTS: dict[str, type[ClaudeCode | Codex]] = {client.name: client for client in (ClaudeCode, Codex)}
RUNTIMES = (*CLIENTS, "hermes")


def server_entry(command: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": [*command[1:], "mcp"]}


def option_in(command: list[str], *flags: str) -> str:
    """The value of the first of these."""
    return next((value for flag, value in pairwise(command) if flag in flags), "")


def workspace_in(command: list[str]) -> str:
    """Its folder or URL."""
    return option_in(command, "-C", "--root", "--url")
