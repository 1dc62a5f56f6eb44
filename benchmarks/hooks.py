"""How long a client waits for Claude Code's hooks, as commands and with nothing started by hand."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from data import emptied, locomo_turns, read_questions
from speed import COMMAND, import_typer, report, seconds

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


def _add_turn(transcript: Path, *texts: str) -> None:
    with transcript.open("a", encoding="utf-8") as file:
        for role, text in zip(cycle(["user", "assistant"]), texts):
            message = {"role": role, "content": text}
            print(json.dumps({"type": role, "uuid": os.urandom(16).hex(), "message": message}), file=file)


def _prompts(name: str, folder: Path, embed: str, work: Path) -> None:
    """In a project, and with each turn stored before the next, in a copy that keeps its index."""
    with Workspace(folder / "workspace") as workspace:
        workspace.sync(embed)
    root = shutil.copytree(folder / "workspace", emptied(work / "talked") / name)
    with Workspace(root) as workspace:
        workspace.init(agent=True)
        workspace.sync(embed)
    transcript = root.with_suffix(".jsonl")
    hook = partial(_hook, root, session_id="talk", cwd=emptied(root.parent / "shop"), transcript_path=transcript)
    times = []
    for question in (each["question"] for each in read_questions(folder)[:31]):
        times.append((seconds(partial(hook, "UserPromptSubmit", prompt=question)), seconds(import_typer)))
        _add_turn(transcript, question, "I will look into that.")
        hook("Stop")
        time.sleep(_READING_SECONDS)
    ours, reference = (median(column) for column in zip(*times[1:], strict=True))
    report(f"the prompt hook that starts the process, {name}", times[0][0], "import typer", reference)
    report(f"prompt hook, {name}", ours, "import typer", reference)


def _conversation(data: Path, root: Path, length: int) -> Callable[[], tuple[float, float]]:
    """Returns a function that adds a turn, and gives the time of its Stop hook and the time until it is stored."""
    said = cycle(locomo_turns(data))
    transcript, workspace = root.with_suffix(".jsonl"), Workspace(emptied(root))
    transcript.write_text("")
    workspace.init(agent=True)

    def add(turns: int = 1) -> tuple[float, float]:
        _add_turn(transcript, *(turn["content"] for turn in islice(said, 2 * turns)))
        waited = seconds(partial(_hook, root, "Stop", session_id="talk", transcript_path=transcript))
        stored = waited + seconds(partial(workspace.read, "agent/SOUL.md"))  # every verb waits for queued turns
        time.sleep(_READING_SECONDS)
        return waited, stored

    add(length)
    return add


def run(data: Path, locomo: Path, aws: Path, work: Path) -> None:
    _prompts("LoCoMo", locomo, "all", work)
    _prompts("AWS docs", aws, "layers", work)
    long, short = (_conversation(data, work / f"turns-{length}", length) for length in (2000, 200))
    times = [(long(), short()) for _ in range(15)]
    for column, name in enumerate(["Stop hook at 2,000 turns", "until that turn is stored"]):
        report(name, median(each[column] for each, _ in times), "at 200", median(each[column] for _, each in times))
