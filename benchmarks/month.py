"""Lives through invented months by Claude Code's hooks, and scores what the agent is told. The months are in months/."""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import fmean

from vikingfs import Workspace
from vikingfs.agents.hooks import on_hook
from vikingfs.notes.periods import WEEKDAYS

MONTHS = Path(__file__).with_name("months")


def _lines(session: dict, shift: timedelta) -> Iterator[str]:
    for number, message in enumerate(session["messages"]):
        if message["role"] == "tool":
            blocks = [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}]
        else:
            blocks = [{"type": "text", "text": message["content"]}] + [
                {"type": "tool_use", "id": call["id"], "name": tool["name"], "input": json.loads(tool["arguments"])}
                for call in message.get("tool_calls", ())
                for tool in [call["function"]]
            ]
        yield json.dumps(
            {
                "type": "assistant" if message["role"] == "assistant" else "user",
                "uuid": f"{session['id']}-message-{number}",
                "timestamp": (datetime.fromisoformat(message["timestamp"]) + shift).isoformat(),
                "message": {"content": blocks},
            }
        )


def _moved(question: str, shift: timedelta, year: int) -> str:
    """A weekday or a day in March that a question names moves with the month."""
    question = re.sub("|".join(WEEKDAYS), lambda day: WEEKDAYS[(WEEKDAYS.index(day[0]) + shift.days) % 7], question)
    return re.sub(r"(\d+) march", lambda day: str(date(year, 3, int(day[1])) + shift), question)


def _folder(top: Path, project: str | None) -> str:
    """Personal chat has a folder of its own too, which is harder than the home folder."""
    (folder := top / (project or "chat")).mkdir(exist_ok=True)
    return str(folder)


def live(workspace: Workspace, month: dict, top: Path) -> None:
    workspace.init(agent=True)
    for session in month["sessions"]:
        transcript = top / f"{session['id']}.jsonl"
        transcript.write_text("\n".join(_lines(session, date.today() - date.fromisoformat(month["today"]))), "utf-8")
        event = {"session_id": session["id"], "cwd": _folder(top, session["project"]), "transcript_path": transcript}
        on_hook(workspace, event | {"hook_event_name": "SessionEnd"})
    workspace.sync()


def _place(text: str, phrases: list[str]) -> int:
    return min((at for phrase in phrases if (at := text.lower().find(phrase.lower())) >= 0), default=len(text))


def ask(workspace: Workspace, month: dict, top: Path) -> Iterator[tuple[str, bool, str, str]]:
    """(row, whether it passed, the question, what the agent was told)"""
    last_day = date.fromisoformat(month["today"])
    for number, asked in enumerate(month["questions"]):
        kind, question, wanted = asked["kind"], asked["question"], asked["evidence_any"]
        event = {"session_id": f"question {number}", "cwd": _folder(top, asked["project"])}
        if kind in ("changed", "stable", "error", "time"):
            question = _moved(question.lower(), date.today() - last_day, last_day.year) if kind == "time" else question
            text = workspace.recall(question, budget=500, project=asked["project"] or "").text
        else:
            start = on_hook(workspace, event | {"hook_event_name": "SessionStart"})
            yield "short start", len(start) <= 3000, question, start
            text = on_hook(workspace, event | {"hook_event_name": "UserPromptSubmit", "prompt": question})
            text = start + text if wanted else text
        yield kind, _place(text, wanted) < len(text) if wanted else not text, question, text
        if kind == "changed":
            yield "changed first", _place(text, wanted) < _place(text, asked["stale_any"]), question, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("months", type=Path, nargs="*", default=sorted(MONTHS.glob("*.json")))
    for path in parser.parse_args().months:
        month, rows = json.loads(path.read_text("utf-8")), defaultdict(list)
        with tempfile.TemporaryDirectory() as top, Workspace(_folder(Path(top), "memory")) as workspace:
            live(workspace, month, Path(top))
            for row, passed, _, _ in ask(workspace, month, Path(top)):
                rows[row].append(passed)
        print(f"{path.stem}:", ", ".join(f"{row} {fmean(found):.2f}" for row, found in sorted(rows.items())))


if __name__ == "__main__":
    main()
