"""A server's searches a second, for one client alone and for 16 beside two writes a second, in turns. Linux only."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path
from statistics import median, quantiles

import urllib3
from data import read_questions
from speed import COMMAND, seconds

from vikingfs import Workspace

_CLIENTS, _WRITE_EVERY, _SECONDS, _TURNS = 16, 0.5, 10, 5


def _megabytes(process: int) -> int:
    """With its children. Without mapped files, which the system can take back."""
    children = (int(each) for at in Path(f"/proc/{process}/task").glob("*/children") for each in at.read_text().split())
    own = int(Path(f"/proc/{process}/status").read_text().partition("RssAnon:")[2].split()[0]) >> 10
    return own + sum(map(_megabytes, children))


def _repeat(call: Callable[[str], object], texts: list[str], every: float = 0) -> list[float]:
    started, asked, times = time.monotonic(), cycle(texts), []
    while time.monotonic() < started + _SECONDS:
        times.append(seconds(lambda: call(next(asked))))
        time.sleep(max(started + every * len(times) - time.monotonic(), 0))
    return times


def _load(process: int, questions: list[str], find: Callable[[str], object], write: Callable[[str], object]) -> None:
    """An error in any client ends the run."""
    alone, together, writes, ratios, memory = [], [], [], [], []
    _repeat(find, questions)
    for _ in range(_TURNS):
        one = _repeat(find, questions)
        with ThreadPoolExecutor(_CLIENTS + 1) as pool:
            clients = [pool.submit(_repeat, find, questions[3 * n :] + questions[: 3 * n]) for n in range(_CLIENTS)]
            writes += pool.submit(_repeat, write, questions, _WRITE_EVERY).result()
        each = [client.result() for client in clients]
        ratios.append(sum(len(times) / sum(times) for times in each) / (len(one) / sum(one)))
        alone, together = alone + one, together + [taken for times in each for taken in times]
        memory.append(_megabytes(process))
    for name, times in ("one client", alone), (f"{_CLIENTS} clients", together), ("writes", writes):
        rate, slow = len(times) / _SECONDS / _TURNS, quantiles(times, n=20)[-1]
        print(f"{name}: {rate:.1f} a second, median {median(times) * 1000:.0f} ms, p95 {slow * 1000:.0f} ms")
    print(f"{_CLIENTS} clients against one: {median(ratios):.2f}x, from {min(ratios):.2f} to {max(ratios):.2f}")
    print(f"MB after each turn: {memory}")


def run(aws: Path) -> None:
    root, questions = aws / "workspace", [question["question"] for question in read_questions(aws)]
    with Workspace(root) as workspace:
        workspace.sync("layers")
    command, numbers = [COMMAND, "-C", root, "serve", "--port", "0", "--embed", "layers"], count()
    with subprocess.Popen(
        command, env=os.environ | {"VIKINGFS_TOKEN": "load"}, stdout=subprocess.PIPE, text=True
    ) as server:
        url, pool = next(server.stdout or iter(())).strip(), urllib3.PoolManager(maxsize=_CLIENTS + 1, retries=False)

        def call(method: str, verb: str, **options: object) -> None:
            answer = pool.request(method, f"{url}api/v1/{verb}", headers={"Authorization": "Bearer load"}, **options)
            if answer.status != 200:
                raise RuntimeError(answer.data)

        def append(text: str) -> None:
            call("POST", "append", json={"uri": f"load/{next(numbers) % 10}.md", "text": f"{text[::-1]}\n\n"})

        try:
            _load(server.pid, questions, lambda query: call("GET", "find", fields={"query": query}), append)
        finally:
            server.terminate()
    shutil.rmtree(root / "load")
