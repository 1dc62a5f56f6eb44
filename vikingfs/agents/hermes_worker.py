"""The process behind Hermes's provider. It reads requests and writes replies, as a JSON object a line."""

import json
import logging
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import VikingError
from ..workspace import Workspace
from .hermes import HermesAgent, Shared

log = logging.getLogger("vikingfs")


def serve(settings: dict[str, Any]) -> None:
    replies, writing = open(os.dup(1), "wb"), threading.Lock()  # noqa: SIM115 - lasts as long as the process
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply

    def answer(request: dict[str, Any]) -> None:
        try:
            reply = {
                "result": getattr(HermesAgent(shared, request["context"]), request["method"])(**request["arguments"])
            }
        except Exception as error:  # the caller waits for a reply in any case
            log.warning("%s failed: %s", request["method"], error, exc_info=not isinstance(error, VikingError))
            reply = {"error": str(error) or type(error).__name__}
        with writing:
            replies.write(json.dumps({"number": request["number"], **reply}).encode() + b"\n")
            replies.flush()

    options = {key: settings[key] for key in ("state_dir", "sidecars") if key in settings}
    with Workspace(settings["root"], **options) as workspace, ThreadPoolExecutor(8) as pool:
        shared = Shared(workspace)
        for line in sys.stdin.buffer:
            pool.submit(answer, json.loads(line))


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        serve(json.load(file))
