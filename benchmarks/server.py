"""16 clients search and one writes for a minute, through the server and then within one process. Linux only."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import quantiles

import urllib3
from data import read_questions
from speed import COMMAND, seconds

from vikingfs import Workspace

_CLIENTS, _SECONDS = 16, 60


def _megabytes(process: int) -> int:
    """Without mapped files, which the system can take back."""
    return int(Path(f"/proc/{process}/status").read_text().partition("RssAnon:")[2].split()[0]) >> 10


def _load(
    name: str, process: int, questions: list[str], find: Callable[[str], object], append: Callable[[str, str], object]
) -> None:
    """An error in any client ends the run."""
    alone = [seconds(lambda question=question: find(question)) for question in questions * 2][len(questions) :]
    deadline, memory = time.monotonic() + _SECONDS, []

    def repeat(call: Callable[[str], object], first: int) -> list[float]:
        asked, times = cycle(questions[first:] + questions[:first]), []
        while time.monotonic() < deadline:
            times.append(seconds(lambda: call(next(asked))))
        return times

    with ThreadPoolExecutor(_CLIENTS + 1) as pool:
        searches = [pool.submit(repeat, find, 3 * client) for client in range(_CLIENTS)]
        writes = pool.submit(repeat, lambda text: append(f"load/{len(text) % 10}.md", f"{text[::-1]}\n\n"), 0)
        for _ in range(6):
            time.sleep(_SECONDS / 6)
            memory.append(_megabytes(process))
        times = [taken for search in searches for taken in search.result()]
    print(
        f"{name}: one client, p95 {quantiles(alone, n=20)[-1] * 1000:.0f} ms; {_CLIENTS} clients, {len(times) / _SECONDS:.1f} "
        f"searches a second, p95 {quantiles(times, n=20)[-1] * 1000:.0f} ms, beside {len(writes.result())} writes; "
        f"MB every 10 s: {memory}"
    )


def run(aws: Path) -> None:
    root, questions = aws / "workspace", [question["question"] for question in read_questions(aws)]
    with Workspace(root) as workspace:
        workspace.sync("layers")
    command = [COMMAND, "-C", root, "serve", "--port", "0", "--embed", "layers"]
    with subprocess.Popen(
        command, env=os.environ | {"VIKINGFS_TOKEN": "load"}, stdout=subprocess.PIPE, text=True
    ) as server:
        url, pool = next(server.stdout or iter(())).strip(), urllib3.PoolManager(maxsize=_CLIENTS + 1, retries=False)

        def call(method: str, verb: str, **options: object) -> None:
            answer = pool.request(method, f"{url}api/v1/{verb}", headers={"Authorization": "Bearer load"}, **options)
            if answer.status != 200:
                raise RuntimeError(answer.data)

        try:
            _load(
                "over HTTP",
                server.pid,
                questions,
                lambda query: call("GET", "find", fields={"query": query}),
                lambda uri, text: call("POST", "append", json={"uri": uri, "text": text}),
            )
        finally:
            server.terminate()
    with Workspace(root) as workspace:
        workspace.watch("layers")
        _load("in one process", os.getpid(), questions, workspace.find, workspace.append)
    shutil.rmtree(root / "load")
