"""What is stored does not make a verb read more, and the files stay the truth all the same."""

import json
import re
import shutil
import time

import pytest
from conftest import chat_of, put, visible_files

from vikingfs.agents.hooks import on_hook
from vikingfs.browse import fact_files
from vikingfs.editing import batch
from vikingfs.importers import claude_code
from vikingfs.memory.conversations import memos, transcripts


@pytest.fixture
def reads(monkeypatch):
    """The paths that the memory layer reads."""
    paths, read = [], batch.read_content
    monkeypatch.setattr(batch, "read_content", lambda target: paths.append(target.path) or read(target))
    monkeypatch.setattr(transcripts, "_PART_BYTES", 2000)
    return paths


def talk(number, count=10):
    lines = (f"We took the ferry{number}x{n} to Isle{number} for a picnic." for n in range(count))
    return chat_of(*lines, timestamp=f"2026-03-{number + 1:02}T10:00:00")


def test_a_new_process_reads_no_old_transcript_or_fact(make, root, reads):
    put(root, {f"peers/user/facts/{n}.md": f"Keeps {n} hives.\n" for n in range(8)})
    ws = make()
    ws.session.add("old", talk(0, 100))
    ws.session.commit("new", talk(1, 25))
    time.sleep(0.05)  # until then, a file could change and keep its stamp
    old = ws.session.show("old").uri.removeprefix("viking://")

    def verbs(number):
        fact_files._last_seen.cache_clear()
        ws = make(sync=False)
        ws.session.commit(f"s{number}", chat_of(f"I am allergic to nut{number}.", "Oh.", timestamp="2026-03-09"))
        assert ws.recap(200).rungs[0].first == 1 and "Keeps 7 hives" in ws.snapshot().text
        assert len(ws.session.list()) == 3 + number

    verbs(0)
    reads.clear()
    verbs(1)
    assert reads and not [path for path in reads if path.startswith(old) or re.search(r"facts/\d\.md", path)]


def test_hand_edits_give_what_a_new_index_gives(make, root, reads):
    ws = make()
    for number in range(3):
        ws.session.commit(f"s{number}", talk(number, 45))
    first, second, third = (root / ws.session.show(f"s{n}").uri.removeprefix("viking://") for n in range(3))
    part, rollup = min(first.glob("0002-*")), min(root.glob("sessions/ladder/1/*/2*.md"))
    edits = [
        lambda: part.write_text(part.read_text().replace("picnic", "PICNIC")),
        lambda: rollup.write_text(rollup.read_text().replace("\n\n## Covers", "\nA walrus came.\n\n## Covers")),
        lambda: third.rename(root / "sessions" / third.name),
        lambda: shutil.rmtree(second),
    ]
    for edit in edits:
        ws.recap(900), ws.session.list()
        edit()
        answers, files = (ws.recap(900), ws.session.list()), visible_files(root)
        memos.discard_memos(ws._engine.index)
        assert (ws.recap(900), ws.session.list()) == answers and visible_files(root) == files
    assert "walrus" in answers[0].text and "Isle1" not in answers[0].text


def test_no_memo_outlasts_an_erasure(make, reads):
    ws = make()
    ws.session.commit("s", talk(0, 60))
    ws.recap(300), ws.session.list(), ws.session.search("ferry0x7"), ws.snapshot()
    assert ws._engine.index.reader.milestones("memo/lines")
    ws.forget("Isle0", apply=True)
    assert not ws._engine.index.reader.milestones("memo/") and "Isle0" not in ws.recap(300).text


def test_stop_reads_only_new_lines_and_follows_a_file_that_changes(make, root, tmp_path, monkeypatch):
    ws, file, read = make(), tmp_path / "t.jsonl", []
    monkeypatch.setattr(claude_code, "_with_queued_prompt", lambda line: read.append(line) or line)

    def stop(*numbers, cut=0):
        lines = ({"type": "user", "uuid": f"u{n}", "message": {"content": f"Line {n}."}} for n in numbers)
        text = "".join(json.dumps(line) + "\n" for line in lines)
        file.write_text(text[: len(text) - cut])
        read.clear()
        on_hook(ws, {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(file)})
        return [int(message["id"][1:]) for message in ws.session.show("s").messages]

    assert stop(1, 2) == stop(1, 2, 3, cut=9) == [1, 2] and not read
    mark = next(root.glob(".vikingfs/state/bookmarks/*"))
    before = mark.read_bytes()
    assert stop(1, 2, 3) == [1, 2, 3] and len(read) == 1
    mark.write_bytes(before)  # as after a kill
    assert stop(1, 2, 3) == stop(1) == stop(1, 2) == [1, 2, 3]
    assert stop(4, 2) == [1, 2, 3, 4] and stop(4, 2, 5) == [1, 2, 3, 4, 5] and len(read) == 1
    shutil.rmtree(root / "sessions")
    assert stop(4, 2, 5, 6) == [4, 2, 5, 6]
