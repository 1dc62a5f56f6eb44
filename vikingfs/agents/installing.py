"""`install`: writes what a runtime needs to find a workspace, and takes it out again."""

import glob
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from ..checks import one_of
from ..client.address import is_loopback, store_token, stored_token, token_file
from ..client.connection import Connection
from ..client.remote import Remote
from ..errors import ConfigError, ConflictError, InputError, UnreadableError, VikingError, from_os_error
from ..notes.text import decode
from ..tree.files import StagedFile, hash_at, make_directories
from ..tree.home import location_of
from ..verbs.internals import home_of, place_of, run_as_verb, writes_sidecars
from ..workspace import Workspace

_HOOK_SECONDS = {"SessionStart": 30, "UserPromptSubmit": 15, "Stop": 15, "PreCompact": 30, "SessionEnd": 5}


@dataclass
class Installed:
    changed: list[str] = field(default_factory=list)
    """The files that were written or removed; in a dry run, that would be."""
    backups: list[str] = field(default_factory=list)
    diff: str = ""
    next_step: str = ""
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False


def _command_for(workspace: Workspace) -> list[str]:
    """By absolute paths, since a runtime's PATH is seldom the shell's."""
    script = shutil.which("vikingfs", path=os.path.dirname(sys.executable))
    command = [script] if script else [sys.executable, "-P", "-m", "vikingfs_cli"]
    if isinstance(workspace, Remote):
        return [*command, "--url", workspace.root]
    state = ["--state-dir", directory] if (directory := place_of(workspace)["state_dir"]) else []
    return [*command, "-C", home_of(workspace).root, *state, *([] if writes_sidecars(workspace) else ["--no-sidecars"])]


def mcp_entry(workspace: Workspace) -> dict[str, Any]:
    """The `command` and `args` by which an MCP client starts the server for this workspace."""
    program, *arguments = _command_for(workspace)
    return {"command": program, "args": [*arguments, "mcp"]}


def sign_in(connection: Connection, *, dry_run: bool, for_hooks: bool = False) -> list[str]:
    """Checks the server and the token, and stores that for the agent's processes. Returns the files that change."""
    from ..client.outbox import Outbox

    greeting = connection.greet() if dry_run else Outbox(connection).greet()
    if for_hooks:
        greeting.check_for_hooks()
    if stored_token(connection.url) == connection.token:
        return []
    if not dry_run:
        store_token(connection.url, connection.token)
    return [token_file(connection.url)]


def _install_remote(workspace: Remote, runtime: str, folder: str | None, dry_run: bool, uninstall: bool) -> Installed:
    if runtime == "hermes":
        raise InputError(
            "Hermes's memory provider needs the workspace's own disk; with a server, give Hermes the MCP entry "
            "that `install --print` shows"
        )
    try:
        stored = [] if uninstall else sign_in(workspace.connection, dry_run=dry_run, for_hooks=True)
        report = _install_claude_code(workspace, folder, dry_run, uninstall)
    except OSError as error:
        raise error if isinstance(error, VikingError) else from_os_error(error) from None
    report.changed += stored
    return report


def _warnings(workspace: Workspace) -> list[str]:
    if isinstance(workspace, Remote):
        host = urlsplit(workspace.root).hostname or ""
        is_private = workspace.root.startswith("https:") or is_loopback(host)
        return [] if is_private else ["HTTP is not encrypted, so the token and the turns can be read on the way"]
    with suppress(OSError, subprocess.TimeoutExpired):
        asked = ["git", "-C", home_of(workspace).root, "check-ignore", "-q", "sessions/2000/01/a/0001.md"]
        if subprocess.run(asked, capture_output=True, timeout=10, check=False).returncode == 1:
            return [
                f"git would commit {home_of(workspace).locate('sessions')}/, and transcripts can hold secrets; consider adding `sessions/` to .gitignore, and `peers/`, whose facts quote them"
            ]
    return []


def _read(location: str) -> str | None:
    try:
        with open(location, "rb") as file:
            return decode(file.read()).text
    except FileNotFoundError:
        return None
    except UnreadableError as error:
        raise ConfigError(f"{location} is not text ({error}); nothing was changed") from None


def _carry_out(files: dict[str, str | None], report: Installed, seen: dict[str, str] | None = None) -> Installed:
    """`seen` has the hashes of the user's own files from before they were read. Those are backed up."""
    backs_up = seen is not None
    for location, text in files.items():
        if (old := _read(location)) == text:
            continue
        report.changed.append(location)
        if backs_up:  # with no context lines, as settings hold secrets
            before, after = (_as_we_would_write(side).splitlines(keepends=True) for side in (old, text))
            report.diff += "".join(unified_diff(before, after, location, location, n=0))
        if report.dry_run:
            continue
        real = os.path.realpath(location)  # settings are often links into a dotfiles repository
        if old is not None and backs_up:
            report.backups.append(f"{location}.vikingfs-backup-{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}")
            shutil.copy2(real, report.backups[-1])
        if text is None:
            os.unlink(location)
            continue
        make_directories(os.path.dirname(real))
        with StagedFile(real, text.encode(errors="backslashreplace"), like="" if old is None else real) as staged:
            if not staged.take_place_of(seen[location] if seen else hash_at(real)):
                raise ConflictError(f"{location} was changed by another program just now; try again")
    return report


def _as_we_would_write(text: str | None) -> str:
    return json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n" if text and text.strip() else ""


def install(
    workspace: Workspace, runtime: str, *, folder: str | None = None, uninstall: bool = False, dry_run: bool = False
) -> Installed:
    """Connect "hermes" or "claude-code". `folder` is Hermes's home, or the one project that Claude Code uses it in."""
    installers: dict[str, Callable[[Workspace, str | None, bool, bool], Installed]] = {
        "hermes": _install_hermes,
        "claude-code": _install_claude_code,
    }
    one_of(runtime, installers, "the runtime")
    if isinstance(workspace, Remote):
        return _install_remote(workspace, runtime, folder, dry_run, uninstall)
    return run_as_verb(workspace, lambda: installers[runtime](workspace, folder, dry_run, uninstall))


def _install_hermes(workspace: Workspace, given: str | None, dry_run: bool, uninstall: bool) -> Installed:
    default = os.path.join(os.environ.get("LOCALAPPDATA", "~"), "hermes") if os.name == "nt" else "~/.hermes"
    home = location_of(given or os.environ.get("HERMES_HOME") or default)
    plugin, skill, here = (
        os.path.join(home, "plugins", "vikingfs"),
        os.path.join(home, "skills", "vikingfs-maintenance"),
        os.path.dirname(__file__),
    )
    settings = {"python": sys.executable, **place_of(workspace)}
    files = {
        os.path.join(plugin, "__init__.py"): _read(os.path.join(here, "hermes_shim.py")),
        os.path.join(
            plugin, "plugin.yaml"
        ): "name: vikingfs\nversion: 1.0.0\ndescription: Long-term memory in a folder of markdown\n",
        os.path.join(plugin, "vikingfs.json"): json.dumps(settings, indent=2) + "\n",
        os.path.join(skill, "SKILL.md"): (_read(os.path.join(here, "maintenance_skill.md")) or "").replace(
            "VIKINGFS", shlex.join(_command_for(workspace))
        ),
    }
    if not uninstall:
        report = Installed(
            next_step="hermes config set memory.provider vikingfs", warnings=_warnings(workspace), dry_run=dry_run
        )
        return _carry_out(files, report)
    report = _carry_out(dict.fromkeys(files), Installed(next_step="hermes memory off", dry_run=dry_run))
    if not dry_run:
        cache = os.path.join(plugin, "__pycache__")
        for left in os.path.join(plugin, "worker.log"), *glob.glob(os.path.join(glob.escape(cache), "__init__.*.pyc")):
            with suppress(FileNotFoundError):
                os.unlink(left)
        for folder in cache, plugin, skill:
            with suppress(OSError):  # the user has put something there
                os.rmdir(folder)
    return report


def _install_claude_code(workspace: Workspace, project: str | None, dry_run: bool, uninstall: bool) -> Installed:
    """For the user, or for one project."""
    config = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = os.path.join(location_of(project), ".claude") if project else os.path.expanduser(config or "~/.claude")
    hooks_file = os.path.join(folder, "settings.json")
    servers_file = (
        os.path.join(location_of(project), ".mcp.json")
        if project
        else os.path.expanduser(f"{config or '~'}/.claude.json")
    )
    command = shlex.join([*_command_for(workspace), "hook", "claude-code"])

    def merge_hooks(hooks: dict[str, Any]) -> None:
        for event, seconds in _HOOK_SECONDS.items():
            wanted = [] if uninstall else [{"hooks": [{"type": "command", "command": command, "timeout": seconds}]}]
            groups = hooks.get(event, [])
            if [group for group in groups if any(map(_is_ours, group.get("hooks", [])))] != wanted:
                for group in groups[:]:
                    if (others := [hook for hook in group.get("hooks", []) if not _is_ours(hook)]) != group.get(
                        "hooks", []
                    ):
                        group.update(hooks=others) if others else groups.remove(group)
                hooks.update({event: groups + wanted}) if groups + wanted else hooks.pop(event)

    def merge_server(servers: dict[str, Any]) -> None:
        if uninstall:
            servers.pop("vikingfs", None)
        else:
            servers["vikingfs"] = servers.get("vikingfs", {}) | {"type": "stdio", **mcp_entry(workspace)}

    seen = {location: hash_at(os.path.realpath(location)) for location in (hooks_file, servers_file)}
    files = {
        hooks_file: _merged(hooks_file, "hooks", merge_hooks),
        servers_file: _merged(servers_file, "mcpServers", merge_server),
    }
    warnings = (
        []
        if uninstall
        else _warnings(workspace) + ([] if find_spec("mcp") else ["the MCP entry needs `pip install 'vikingfs[mcp]'`"])
    )
    return _carry_out(files, Installed(next_step="restart Claude Code", warnings=warnings, dry_run=dry_run), seen)


def _is_ours(hook: dict[str, Any]) -> bool:
    """Not a command of the user's that calls ours among others."""
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", command := str(hook.get("command")))
    return "vikingfs" in command and command.endswith(" hook claude-code") and not set(unquoted) & set(";&|<>`\n")


def _merged(location: str, key: str, merge: Callable[[dict[str, Any]], None]) -> str | None:
    """The file's text, byte for byte, if there is nothing to change."""
    text = _read(location)
    try:
        before, after = (json.loads((text or "").strip() or "{}") for _ in range(2))
        merge(after.setdefault(key, {}))
    except ValueError as error:
        raise ConfigError(f"{location} is not valid JSON ({error}); nothing was changed") from None
    except (AttributeError, TypeError):
        raise ConfigError(
            f"{location} has no `{key}` of the form that Claude Code reads; nothing was changed"
        ) from None
    if not after[key] and before.get(key) != {}:
        del after[key]
    return text if after == before else _as_we_would_write(json.dumps(after))
