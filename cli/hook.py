"""Runs a hook in a process of its own, so that it can finish its work after the runtime has stopped waiting."""

import json
import subprocess
import sys
from contextlib import suppress
from typing import Any

from vikingfs import VikingError, Workspace
from vikingfs.tree.home import Home

from .handoff import ask_watcher

_SECONDS = {"SessionEnd": 0.9, "SessionStart": 20, "PreCompact": 20}
_USUAL_SECONDS = 10


def run_hook(place: dict[str, Any], event: dict[str, Any]) -> dict[str, str]:
    """`text` is the context to add, and `error` what went wrong."""
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    seconds = _SECONDS.get(str(event.get("hook_event_name")), _USUAL_SECONDS)
    try:
        reply = worker.communicate(json.dumps([place, event]).encode(), seconds)[0]
    except subprocess.TimeoutExpired:
        return {}
    return dict(json.loads(reply)) if reply else {"error": f"the hook's process ended with code {worker.returncode}"}


def _work(place: dict[str, Any], event: dict[str, Any]) -> dict[str, str]:
    try:
        if event.get("hook_event_name") == "UserPromptSubmit":
            text = ask_watcher(Home(place["root"], place["state_dir"]), "hook", {"event": event})
            if text is not None:
                return {"text": text}
        from vikingfs.agents.claude_code import on_hook

        with Workspace(**place) as workspace:
            return {"text": on_hook(workspace, event)}
    except (VikingError, OSError) as error:
        return {"error": str(error)}


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        print(json.dumps(_work(*json.load(sys.stdin))), flush=True)
