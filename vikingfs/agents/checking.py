"""`doctor`'s checks of the clients that use a workspace."""

import os
import shlex
import shutil
import subprocess

from ..client.outbox import Outbox
from ..client.remote import Remote
from ..errors import ConfigError, VikingError
from ..importers.homes import usual_home
from ..importers.hook_event import last_capture
from ..layers.words import counted
from ..results import Check
from ..verbs.internals import home_of
from ..workspace import Workspace
from .clients import CLIENTS, RUNTIMES, Client, option_in, workspace_in
from .installing import command_for, hermes_files, hermes_settings, places_installed

_START_SECONDS = 30


def check_clients(workspace: Workspace) -> list[Check]:
    """Those that `install` connected to it, and those whose user settings name it."""
    ours, noted = command_for(workspace), places_installed(workspace.root)
    outbox = Outbox(workspace.connection) if isinstance(workspace, Remote) else None
    home, checks = outbox.home if outbox else home_of(workspace), list[Check]()
    for name, folder in dict.fromkeys([*noted, *((name, "") for name in RUNTIMES)]):
        is_noted = (name, folder) in noted
        try:
            problems = (
                _of_hermes(folder or usual_home(name), workspace.root, is_noted)
                if name == "hermes"
                else _of_client(CLIENTS[name](folder), ours, is_noted)
            )
        except (ConfigError, OSError) as error:
            problems = [str(error).removesuffix("; nothing was changed")] if is_noted else None
        if problems is not None:
            when = last_capture(home, name)
            seen = f"last capture {when.astimezone():%Y-%m-%d %H:%M}" if when else "nothing captured yet"
            again = shlex.join(["vikingfs", "install", name, *(["--folder", folder] if folder else [])])
            told = [problem.replace("INSTALL", f"`{again}`") for problem in problems]
            fine = f"{'the plugin is' if name == 'hermes' else 'hooks and tools are'} in place, and the command runs"
            checks.append(
                Check(name, not problems, f"{folder}: " * bool(folder) + "; ".join([*(told or [fine]), seen]))
            )
    return [_of_server(outbox), *checks] if outbox else checks


def _of_server(outbox: Outbox) -> Check:
    waiting = (
        f"; {counted(count, 'batch')} of turns will be sent by a later hook" if (count := len(outbox.waiting())) else ""
    )
    try:
        outbox.greet()
    except VikingError as error:
        return Check("server", False, f"{error}{waiting}")
    return Check("server", True, f"it answers, and accepts the token{waiting}")


def _of_client(client: Client, ours: list[str], is_noted: bool) -> list[str] | None:
    """None if it does not use this workspace."""
    hooks, server, root = client.hook_commands(), client.server_command(), workspace_in(ours)
    commands = [
        list(each) for each in dict.fromkeys(map(tuple, [*hooks.values(), server])) if workspace_in([*each]) == root
    ]
    if (theirs := option_in(server, "-C")) and not os.path.isdir(theirs):
        return [f"it uses {theirs}, which is gone; if that has moved here, INSTALL mends it"]
    if not commands and not is_noted:
        return None
    problems = [client.idle_hooks()]
    if missing := [event for event in client.hook_seconds if workspace_in(hooks.get(event, [])) != root]:
        problems.append(f"{client.hooks.location} has no hook for {', '.join(missing)}; INSTALL mends that")
    if workspace_in(server) != root:
        problems.append(f"{client.servers.location} has no MCP entry for this workspace; INSTALL mends that")
    # A project's settings come with its repository, so a command that is not ours is not run.
    problems += [_failure([*each, "--version"], runs=each == ours or not client.project) for each in commands]
    return [problem for problem in dict.fromkeys(problems) if problem]


def _of_hermes(home: str, root: str, is_noted: bool) -> list[str] | None:
    shim, settings = hermes_files(home)[0], hermes_settings(home)
    if settings.get("root") != root or not os.path.exists(shim):
        return [f"{os.path.dirname(shim)} has no plugin for this workspace; INSTALL mends that"] if is_noted else None
    return list(filter(None, [_failure([str(settings.get("python")), "-P", "-m", "vikingfs_cli", "--version"])]))


def _failure(command: list[str], *, runs: bool = True) -> str:
    cause = "" if shutil.which(command[0]) else "there is no such program"
    try:
        if runs and not cause:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_SECONDS)
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = (said or f"exit code {done.returncode}") if done.returncode else ""
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    return cause and f"{command[0]} does not run ({cause}); INSTALL mends that"
