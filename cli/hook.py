"""A hook's own process. It hands the event to the workspace's resident process, which it may start, or to a server."""

import json
import os
import sys
from collections.abc import Callable

from .calling import call, residents_address

_SECONDS = {"SessionStart": 20, "SessionEnd": 2}  # Codex waits three seconds at the end
_USUAL_SECONDS = 10

Ask = Callable[[dict[str, object]], dict[str, str]]


def run_hook(client: str, root: str, state_dir: str | None, sidecars: bool) -> None:
    _run_safely(client, lambda event: _ask_the_resident(root, state_dir, sidecars, event))


def run_remote_hook(client: str, url: str) -> None:
    _run_safely(client, lambda event: _ask_the_server(url, event))


def _run_safely(client: str, ask: Ask) -> None:
    """It never raises: any exit code but 0 would block the user's prompt, or show as an error on each one."""
    try:
        problem = _run(client, ask)
    except Exception as error:  # noqa: BLE001
        problem = repr(error)
    if problem:
        from .output import say

        say(f"error: {problem}")


def _run(client: str, ask: Ask) -> str:
    data = sys.stdin.buffer.read()
    try:
        event = dict(json.loads(data.decode(json.detect_encoding(data), "replace")))
    except (ValueError, TypeError) as error:
        return f"the hook's input is not a JSON object: {error}"
    if event.get("agent_id"):  # a subagent's prompts and transcript come under its parent's session_id
        return ""
    for key in "cwd", "transcript_path":  # the resident is in another folder
        if isinstance(path := event.get(key), str) and path and "\0" not in path:
            event[key] = os.path.abspath(os.path.expanduser(path))
    reply = ask(event | {"client": client})
    if text := reply.get("text"):
        added = {"hookEventName": event["hook_event_name"], "additionalContext": text}
        print(json.dumps({"hookSpecificOutput": added}), flush=True)
    return str(reply.get("error", ""))


def _ask_the_server(url: str, event: dict[str, object]) -> dict[str, str]:
    from vikingfs.client.hooks import RemoteHook
    from vikingfs.errors import VikingError

    try:
        hook = RemoteHook(url)
        return {"text": hook.run(event), "error": "; ".join(hook.problems)}
    except (VikingError, OSError) as error:
        return {"error": str(error)}


def _ask_the_resident(root: str, state_dir: str | None, sidecars: bool, event: dict[str, object]) -> dict[str, str]:
    seconds = _SECONDS.get(str(event.get("hook_event_name")), _USUAL_SECONDS)
    reply = call(residents_address(root, state_dir, sidecars), ["hook", event], seconds, if_slow={})
    return reply if isinstance(reply, dict) else _ask_a_new_one([root, state_dir, sidecars, event], seconds)


def _ask_a_new_one(request: object, seconds: float) -> dict[str, str]:
    """It takes the place of one that is stuck. If it is slow itself, it finishes after the runtime has stopped waiting."""
    import subprocess
    import threading

    resident = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.resident"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same on Windows
    )
    reply: dict[str, str] = {}

    def exchange() -> None:
        assert resident.stdin and resident.stdout
        try:
            with resident.stdin:
                resident.stdin.write(json.dumps(request).encode())
            reply.update(json.loads(resident.stdout.readline()))
        except (OSError, ValueError):
            reply["error"] = f"the hook's process ended with code {resident.wait()}"

    (thread := threading.Thread(target=exchange, daemon=True)).start()
    thread.join(seconds)
    return reply
