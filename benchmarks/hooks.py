"""How long a client waits for Claude Code's hooks, as commands and with nothing started by hand."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from data import conversations, emptied, read_questions, sessions_in
from speed import COMMAND, compare, quietly, report, seconds

from vikingfs import Workspace

_READING_SECONDS = 1.5  # between turns, for the user's part


def _hook(root: Path, name: str, **event: object) -> None:
    result = subprocess.run(
        [COMMAND, "-C", root, "hook", "claude-code"],
        input=json.dumps({"hook_event_name": name, **event}, default=str).encode(),
        env=os.environ | {"VIKINGFS_IDLE_SECONDS": "20"},
        capture_output=True,
        check=True,
    )
    if result.stderr:
        raise RuntimeError(result.stderr.decode())


def _prompts(name: str, folder: Path, embed: str) -> None:
    root, bare = folder / "workspace", partial(quietly, sys.executable, "-c", "import typer")
    with Workspace(root) as workspace:
        workspace.sync(embed)
    prompt = partial(_hook, root, "UserPromptSubmit", session_id=os.urandom(8).hex())
    first, *questions = [each["question"] for each in read_questions(folder)[:31]]
    compare(f"the prompt hook that starts the process, {name}", "import typer", [(partial(prompt, prompt=first), bare)])
    time.sleep(_READING_SECONDS)
    compare(f"prompt hook, {name}", "import typer", [(partial(prompt, prompt=each), bare) for each in questions])


def _conversation(data: Path, root: Path, length: int) -> Callable[[], tuple[float, float]]:
    """Returns a function that adds a turn, and gives the time of its Stop hook and the time until it is stored."""
    said = cycle(turn for _, talk in conversations(data) for *_, turns in sessions_in(talk) for turn in turns)
    transcript, workspace = root.with_suffix(".jsonl"), Workspace(emptied(root))
    transcript.write_text("")
    workspace.init(agent=True)

    def add(turns: int = 1) -> tuple[float, float]:
        with transcript.open("a", encoding="utf-8") as file:
            for role in ["user", "assistant"] * turns:
                message = {"role": role, "content": next(said)["content"]}
                print(json.dumps({"type": role, "uuid": os.urandom(16).hex(), "message": message}), file=file)
        waited = seconds(partial(_hook, root, "Stop", session_id="talk", transcript_path=transcript))
        stored = waited + seconds(partial(workspace.read, "agent/SOUL.md"))  # every verb waits for queued turns
        time.sleep(_READING_SECONDS)
        return waited, stored

    add(length)
    return add


def run(data: Path, locomo: Path, aws: Path, work: Path) -> None:
    _prompts("LoCoMo", locomo, "all")
    _prompts("AWS docs", aws, "layers")
    long, short = (_conversation(data, work / f"turns-{length}", length) for length in (2000, 200))
    times = [(long(), short()) for _ in range(15)]
    for column, name in enumerate(["Stop hook at 2,000 turns", "until that turn is stored"]):
        report(name, median(each[column] for each, _ in times), "at 200", median(each[column] for _, each in times))
