"""The memory layer: recall through the session API, what screening masks, and a history of 100,000 messages."""

import shutil
import time
from datetime import datetime, timedelta
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

from data import conversations, notes_in, questions_of, sessions_in, write_questions
from speed import compare, keywords_only, seconds

from vikingfs import Workspace
from vikingfs.sync.reading import read_record
from vikingfs.tree.files import read_file


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _locomo_as_sessions(data: Path, work: Path) -> None:
    """A workspace for each conversation. Sessions are committed, so summaries, rollups and candidates are there too."""
    results = []
    for name, talk in conversations(data):
        root, places = _emptied(work / "sessions" / name), {}
        with Workspace(root) as workspace:
            for number, _, messages in sessions_in(talk):
                workspace.session.commit(f"s{number}", messages)
                for message, uri in zip(messages, workspace.session.show(f"s{number}").uris, strict=True):
                    path, _, anchor = uri.removeprefix("viking://").partition("#")
                    line = (root / path).read_text(encoding="utf-8").partition(f"<!-- {anchor} ")[0].count("\n") + 2
                    places[message["id"]] = {"path": path, "line": line}
            workspace.sync()
            results.append(workspace.eval(write_questions(work / "sessions.jsonl", [*questions_of(talk, places, "")])))
    recall = fmean([result.scores["recall"] for result in results], [result.questions for result in results])
    print(f"LoCoMo recall through the session API: {recall:.3f}")


def _masked_share(root: Path) -> None:
    masked = total = 0
    for note in notes_in(root):
        record, text = read_record(note.name, read_file(str(note))), note.read_text(encoding="utf-8", errors="replace")
        spans = [(found.line, found.line + text.count("\n", found.start, found.end)) for found in record.findings]
        masked += sum(any(p.start <= last and first <= p.end for first, last in spans) for p in record.passages)
        total += len(record.passages)
    print(f"AWS passages with something masked: {masked:,} of {total:,} ({masked / total:.3%})")


def _long_history(data: Path, work: Path) -> None:
    turns = [message for _, talk in conversations(data) for *_, messages in sessions_in(talk) for message in messages]
    start = datetime(2025, 1, 1)
    messages = [
        turn | {"id": number, "timestamp": (start + timedelta(minutes=5 * number)).isoformat()}
        for number, turn in enumerate(islice(cycle(turns), 100_000))
    ]
    with Workspace(keywords_only(_emptied(work / "long"))) as workspace:
        sessions = workspace.session
        for step in "add 100,000 messages", "add them again":
            print(f"{step}: {seconds(partial(sessions.add, 'long', messages)):.1f} s")
        sessions.add("short", messages[:10])
        pairs = [
            [partial(sessions.append, name, turn | {"timestamp": None}) for name in ("long", "short")]
            for turn in turns[:100]
        ]
        compare("append to that session", "to a short one", pairs)
        print(f"first recap, which builds the ladder: {seconds(workspace.recap):.1f} s")
        for budget in 500, 2000, 20_000:
            started, recap = time.perf_counter(), workspace.recap(budget)
            taken = time.perf_counter() - started
            print(f"recap in {budget:,} tokens: {taken:.1f} s, {recap.tokens:,} tokens, {len(recap.rungs)} rungs")
        print(f"session search: {seconds(partial(sessions.search, 'pottery class')):.1f} s")


def run(data: Path, aws: Path, work: Path) -> None:
    _locomo_as_sessions(data, work)
    _masked_share(aws / "workspace")
    _long_history(data, work)
