"""The memory layer: recall through the session API, what screening masks, and how costs grow with history."""

import json
import subprocess
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import fmean, median
from typing import Any

from data import conversations, emptied, locomo_turns, notes_in, questions_of, sessions_in, write_questions
from speed import COMMAND, compare, keywords_only, report, seconds

from vikingfs import Workspace
from vikingfs.agents.hooks import on_hook
from vikingfs.sync.reading import read_record
from vikingfs.tree.files import read_file

_TURNS = 15
_PROJECTS = ("shop", "infra", "garden", "thesis", "choir")
_LASTING = ("I am allergic to {} {}.", "Never use {} for {}.", "I have a {} called {}.", "Always put {} before {}.")
_QUESTIONS = ("what am I allergic to", "which database did we choose", "why did the deploy fail", "pottery class")

_Messages = list[dict[str, Any]]


def _locomo_as_sessions(data: Path, work: Path) -> None:
    """A workspace for each conversation. Sessions are committed, so summaries, rollups and candidates are there too."""
    results = []
    for name, talk in conversations(data):
        root, places = emptied(work / "sessions" / name), {}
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


def _dated(data: Path, first: int) -> Iterator[tuple[str, _Messages, str]]:
    """(id, messages, project): those of the invented months, three in two days. Each tells something new that lasts."""
    months = sorted(Path(__file__).with_name("months").glob("*.json"))
    talks = [talk["messages"] for month in months for talk in json.loads(month.read_bytes())["sessions"]]
    words = sorted({word for turn in locomo_turns(data) for word in turn["content"].split() if word.isalpha()})
    for number in count(first):
        lasting = _LASTING[number % 4].format(words[number * 37 % len(words)], words[number * 101 % len(words)])
        said = [*talks[number * 7 % len(talks)], {"role": "user", "content": lasting}]
        start = datetime(2025, 1, 1) + timedelta(hours=16 * number)
        messages = [each | {"timestamp": (start + timedelta(minutes=n)).isoformat()} for n, each in enumerate(said)]
        yield f"talk-{number}", messages, _PROJECTS[number % len(_PROJECTS)]


def _with_conversations(data: Path, root: Path, stored: int) -> Workspace:
    """Both sizes end with the same conversations, and go on with the same."""
    workspace = Workspace(emptied(root))
    workspace.init(agent=True)
    workspace.peer.card(workspace.peer.add("user").id, ["Is allergic to walnuts.", "Keeps bees."])
    for name, messages, project in islice(_dated(data, 500 - stored), stored):
        workspace.session.add(name, messages, project=project)
        workspace.session.commit(name, wait=False)
    workspace.recap()
    workspace.sync()
    return workspace


class _Client:
    """Writes a transcript as Claude Code does, and sends its events."""

    def __init__(self, workspace: Workspace, session: str, work: Path):
        self._workspace, self._session, self._lines = workspace, session, count()
        self._file, self._cwd = work / f"{Path(workspace.root).name}-{session}.jsonl", work / _PROJECTS[0]
        self._file.write_bytes(b"")

    def say(self, messages: _Messages) -> None:
        with self._file.open("a", encoding="utf-8") as file:
            for message, number in zip(messages, self._lines, strict=False):
                kind, time = "assistant" if number % 2 else "user", datetime(2026, 1, 1) + timedelta(seconds=number)
                line = {"type": kind, "uuid": f"{self._session}-{number:08}", "timestamp": f"{time.isoformat()}Z"}
                file.write(
                    json.dumps(line | {"cwd": str(self._cwd), "message": {"content": message["content"]}}) + "\n"
                )

    def hook(self, name: str, **fields: str) -> Callable[[], str]:
        event = {"session_id": self._session, "transcript_path": str(self._file), "cwd": str(self._cwd)}
        return partial(on_hook, self._workspace, event | fields | {"hook_event_name": name})


def _command(workspace: Workspace, *arguments: str) -> Callable[[], object]:
    return partial(subprocess.run, [COMMAND, *arguments], cwd=workspace.root, check=True, capture_output=True)


def _verbs_by_history(data: Path, both: list[Workspace]) -> None:
    talks = _dated(data, 500)

    def commits(*, as_command: bool) -> Iterator[list[Callable[[], object]]]:
        for name, messages, _ in islice(talks, _TURNS):
            for workspace in both if as_command else ():
                workspace.session.add(name, messages)
            yield [
                _command(each, "session", "commit", name)
                if as_command
                else partial(each.session.commit, name, messages)
                for each in both
            ]

    def recaps() -> Iterator[list[Callable[[], object]]]:
        for pair in commits(as_command=False):
            for commit in pair:
                commit()
            yield [each.recap for each in both]

    compare("session commit with 500 conversations", "with 50", commits(as_command=False))
    compare("recap after each new conversation", "with 50", recaps())
    compare("recap again", "with 50", [[each.recap for each in both]] * _TURNS)
    compare("session commit as a command", "with 50", commits(as_command=True))
    compare("recap as a command", "with 50", [[_command(each, "recap") for each in both]] * _TURNS)


def _hooks_by_history(data: Path, both: list[Workspace], work: Path) -> None:
    turns, pairs = locomo_turns(data), dict[str, list[list[float]]]()
    for number, question in zip(range(_TURNS), cycle(_QUESTIONS)):
        clients = [_Client(each, f"hooked-{number}", work) for each in both]
        for client in clients:
            client.say([{"content": _LASTING[0].format("pollen", number)}, *turns[10 * number : 10 * number + 9]])
        for name in "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd":
            pairs.setdefault(name, []).append([seconds(client.hook(name, prompt=question)) for client in clients])
    for name, times in pairs.items():
        large, small = map(median, zip(*times, strict=True))
        report(f"{name} hook with 500 conversations", large, "with 50", small)

    def prompts() -> Iterator[list[Callable[[], object]]]:
        for number, question in zip(range(4 * _TURNS), cycle(_QUESTIONS)):
            recall = partial(both[0].recall, question, budget=800, project=_PROJECTS[0])
            recall()  # or the first of the two would warm the second
            yield [_Client(both[0], f"asking-{number}", work).hook("UserPromptSubmit", prompt=question), recall]

    compare("prompt hook", "its recall", prompts())


def _many_conversations(data: Path, work: Path) -> None:
    with _with_conversations(data, work / "500", 500) as large, _with_conversations(data, work / "50", 50) as small:
        print(f"facts learned: {len(large.fact.list(status='all'))} and {len(small.fact.list(status='all'))}")
        _verbs_by_history(data, [large, small])
        _hooks_by_history(data, [large, small], work)


def _long_conversation(data: Path, work: Path) -> None:
    """Enough turns to fill a part, since a write costs more the fuller that is."""
    turns = locomo_turns(data)
    with Workspace(emptied(work / "2000")) as long, Workspace(emptied(work / "200")) as short:
        clients = [_Client(long, "talk", work), _Client(short, "talk", work)]
        for client, length in zip(clients, (2000, 200), strict=True):
            client.say(turns[: 2 * length])
            client.hook("Stop")()

        def stops() -> Iterator[list[Callable[[], str]]]:
            for start in range(4000, 4200, 2):
                for client in clients:
                    client.say(turns[start : start + 2])
                yield [client.hook("Stop") for client in clients]

        compare("Stop hook with one new turn, at 2,000 turns", "at 200", stops())


def _long_history(data: Path, work: Path) -> None:
    turns, start = locomo_turns(data), datetime(2025, 1, 1)
    messages = [
        turn | {"id": number, "timestamp": (start + timedelta(minutes=5 * number)).isoformat()}
        for number, turn in enumerate(islice(cycle(turns), 100_000))
    ]
    with Workspace(keywords_only(emptied(work / "long"))) as workspace:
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
        _reading_a_long_history(data, workspace)


def _reading_a_long_history(data: Path, workspace: Workspace) -> None:
    questions = [pair["question"] for _, talk in conversations(data) for pair in talk["qa"][:2]]
    finds = [partial(workspace.find, question) for question in questions]
    for budget in 500, 2000, 20_000:
        compare(f"recap in {budget:,} tokens", "find", [(partial(workspace.recap, budget), find) for find in finds])
    searches = [partial(workspace.session.search, question) for question in questions]
    print(f"first session search: {seconds(searches[0]):.1f} s")
    compare("session search", "find", zip(searches, finds, strict=True))
    for verb in ["recap"], ["session", "search", questions[0]]:
        pairs = [(_command(workspace, *verb), _command(workspace, "find", questions[0]))] * 5
        compare(f"{' '.join(verb[:2])} as a command", "find", pairs)


def run(data: Path, aws: Path, work: Path) -> None:
    _locomo_as_sessions(data, work)
    _masked_share(aws / "workspace")
    _many_conversations(data, work)
    _long_conversation(data, work)
    _long_history(data, work)
