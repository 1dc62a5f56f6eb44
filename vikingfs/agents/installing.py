"""`install`: writes what a runtime needs to find a workspace, and takes it out again."""

import glob
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from ..checks import one_of
from ..client.address import is_loopback, short_hash, store_token, stored_token, token_file
from ..client.connection import Connection
from ..client.remote import Remote
from ..errors import ConfigError, InputError, NotFoundError, from_os_error
from ..importers.homes import usual_home
from ..tree.files import make_directories, write_file
from ..tree.home import INDEX_VARIABLE, location_of
from ..verbs.internals import home_of, place_of
from ..workspace import Workspace
from .clients import CLIENTS, READING_TOOLS, RUNTIMES, option_in, server_entry, workspace_in
from .settings_files import Installed, replace_file, text_at


def command_for(workspace: Workspace) -> list[str]:
    """By absolute paths, since a runtime's PATH is seldom the shell's."""
    script = shutil.which("vikingfs", path=os.path.dirname(sys.executable))
    command = [script] if script else [sys.executable, "-P", "-m", "vikingfs_cli"]
    if isinstance(workspace, Remote):
        return [*command, "--url", workspace.root]
    return [*command, *_options_for(**place_of(workspace))]


def _options_for(root: str, state_dir: str | None, sidecars: bool) -> list[str]:
    return ["-C", root, *(["--state-dir", state_dir] if state_dir else []), *([] if sidecars else ["--no-sidecars"])]


def mcp_entry(workspace: Workspace) -> dict[str, Any]:
    """The `command` and `args` by which an MCP client starts the server for this workspace."""
    return server_entry(command_for(workspace))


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


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise from_os_error(error) from None


def install(
    workspace: Workspace, runtime: str, *, folder: str | None = None, uninstall: bool = False, dry_run: bool = False
) -> Installed:
    """Connect "claude-code", "codex" or "hermes". `folder` is Hermes's home, or the one project that a client uses it in."""
    if uninstall:
        return disconnect(runtime, folder=folder, dry_run=dry_run)
    one_of(runtime, RUNTIMES, "the runtime")
    report, place = Installed(warnings=_warnings(workspace), dry_run=dry_run), location_of(folder) if folder else ""
    with _named_errors():
        if runtime == "hermes":
            _connect_hermes(workspace, place or usual_home("hermes"), report)
        else:
            _connect_client(workspace, runtime, place, report)
        if not dry_run:
            make_directories(os.path.dirname(note := _note_of(runtime, place)), 0o700)
            write_file(note, json.dumps([runtime, place, workspace.root]).encode())
    return report


def disconnect(runtime: str, *, folder: str | None = None, dry_run: bool = False) -> Installed:
    """It needs no workspace, which may be gone."""
    one_of(runtime, RUNTIMES, "the runtime")
    report, place = Installed(dry_run=dry_run), location_of(folder) if folder else ""
    with _named_errors():
        if runtime == "hermes":
            _disconnect_hermes(place or usual_home("hermes"), report)
        else:
            _disconnect_client(runtime, place, report)
        if not dry_run:
            with suppress(FileNotFoundError):
                os.unlink(note := _note_of(runtime, place))
                _remove_if_empty(os.path.dirname(note))
    return report


def _notes_folder() -> str:
    from platformdirs import user_state_dir

    return os.path.join(user_state_dir("vikingfs"), "installed")


def _note_of(runtime: str, place: str) -> str:
    """By it, `doctor` knows of a project's hooks, and of hooks that have vanished."""
    return os.path.join(_notes_folder(), short_hash(ascii((runtime, place))))


def places_installed(root: str) -> list[tuple[str, str]]:
    """Each runtime that was connected to this workspace, with its `folder`."""
    places = []
    for note in glob.glob(os.path.join(glob.escape(_notes_folder()), "*")):
        with suppress(ValueError, TypeError, OSError, ConfigError):
            runtime, place, used = json.loads(text_at(note) or "")
            if used == root and runtime in RUNTIMES and (not place or os.path.isdir(place)):
                places.append((runtime, place))
    return sorted(places)


def commands_in_use() -> dict[str, list[str]]:
    """For each runtime that the user's own settings connect, the command that opens its workspace."""
    commands = {}
    for name, client in CLIENTS.items():
        with suppress(ConfigError, OSError):
            commands[name] = client().hook_commands().get("Stop", [])
    if root := (place := hermes_settings(usual_home("hermes"))).get("root"):
        commands["hermes"] = ["vikingfs", *_options_for(root, place.get("state_dir"), place.get("sidecars", True))]
    return {name: command for name, command in commands.items() if workspace_in(command)}


def hermes_settings(home: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError, ConfigError, OSError):
        return dict(json.loads(text_at(hermes_files(home)[2]) or "{}"))
    return {}


def _remove_if_empty(*folders: str) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)


def _connect_client(workspace: Workspace, name: str, project: str, report: Installed) -> None:
    if project and not os.path.isdir(project):
        raise NotFoundError(f"the project {project} is not a folder")
    client = CLIENTS[name](project)
    client.connect(command := command_for(workspace))
    report.warnings += _overlaps(workspace.root, name, project)
    if os.environ.get(INDEX_VARIABLE) and "-C" in command:
        report.warnings.append(f"{INDEX_VARIABLE} is not stored; set it wherever {client.title} is started")
    if not find_spec("mcp"):
        report.warnings.append("the MCP entry needs `pip install 'vikingfs[mcp]'`")
    if isinstance(workspace, Remote):
        report.changed += sign_in(workspace.connection, dry_run=report.dry_run, for_hooks=True)
    for file in client.files:
        file.save(report)
    report.next_step = client.next_step()
    report.notices.append(f"{client.title} may use the tools that only read without asking: {', '.join(READING_TOOLS)}")
    if "-C" in command:
        again = ["vikingfs", *command[command.index("-C") :], "import", name]
        report.notices.append(f"to bring in past conversations: {shlex.join(again)}")


def _overlaps(root: str, name: str, project: str) -> Iterator[str]:
    if project:
        yield "these files name paths on this machine, so keep them out of the project's repository"
    for other, command in commands_in_use().items():
        title, used = CLIENTS[other].title if other in CLIENTS else "Hermes", workspace_in(command)
        if project and other == name:
            yield f"your own settings connect {title} to {used} too, and there both sets of hooks will run"
        elif used != root and not project:
            yield (
                f"{title} used {used} until now"
                if other == name
                else f"{title} uses {used}, so the two share no memory"
            )


def _disconnect_client(name: str, project: str, report: Installed) -> None:
    client = CLIENTS[name](project)
    if (url := option_in(client.server_command(), "--url")) and stored_token(url):
        report.notices.append(f"`vikingfs --url` still has the token, in {token_file(url)}")
    client.disconnect()
    for file in client.files:
        file.save_for_the_last_time(report)
    if report.changed and not report.dry_run:
        _remove_if_empty(os.path.dirname(client.hooks.location))
    report.next_step = f"restart {client.title}"


def hermes_files(home: str) -> list[str]:
    names = "__init__.py", "plugin.yaml", "vikingfs.json"
    skill = os.path.join(home, "skills", "vikingfs-maintenance", "SKILL.md")
    return [*(os.path.join(home, "plugins", "vikingfs", name) for name in names), skill]


def _connect_hermes(workspace: Workspace, home: str, report: Installed) -> None:
    if isinstance(workspace, Remote):
        raise InputError(
            "Hermes's memory provider needs the workspace's own disk; with a server, give Hermes the MCP entry "
            "that `install --print` shows"
        )
    here = os.path.dirname(__file__)
    shim, skill = (text_at(os.path.join(here, name)) or "" for name in ("hermes_shim.py", "maintenance_skill.md"))
    texts = [
        shim,
        "name: vikingfs\nversion: 1.0.0\ndescription: Long-term memory in a folder of markdown\n",
        json.dumps({"python": sys.executable, **place_of(workspace)}, indent=2) + "\n",
        skill.replace("VIKINGFS", shlex.join(command_for(workspace))),
    ]
    for location, text in zip(hermes_files(home), texts, strict=True):
        replace_file(location, text, report)
    report.next_step = "hermes config set memory.provider vikingfs"


def _disconnect_hermes(home: str, report: Installed) -> None:
    for location in (files := hermes_files(home)):
        replace_file(location, None, report)
    report.next_step = "hermes memory off"
    if not report.dry_run:
        cache = os.path.join(plugin := os.path.dirname(files[0]), "__pycache__")
        for left in os.path.join(plugin, "worker.log"), *glob.glob(os.path.join(glob.escape(cache), "__init__.*.pyc")):
            with suppress(FileNotFoundError):
                os.unlink(left)
        _remove_if_empty(cache, plugin, os.path.dirname(files[-1]))
