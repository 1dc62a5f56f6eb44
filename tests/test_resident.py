"""The process behind the hooks: it is shared, it ends by itself, and nothing depends on its health."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import vikingfs_cli
from conftest import COMMAND, eventually, git, holders, put
from vikingfs_cli.calling import call, residents_address

import vikingfs
from vikingfs.tree.locks import Lock
from vikingfs.verbs.internals import home_of


def residents(root):
    return sorted(int(mark.name.split("-")[1]) for mark in root.glob(".vikingfs/locks/watcher-*.ready"))


def has_ended(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.fixture
def hook(cli, root, tmp_path, monkeypatch):
    monkeypatch.setenv("VIKINGFS_IDLE_SECONDS", "120")
    transcript = tmp_path / "t.jsonl"

    def run(event, text, cwd="", **env):
        given = {"hook_event_name": event, "session_id": "s", "transcript_path": str(transcript), "prompt": text}
        if event == "Stop":
            turn = {"uuid": text[:9], "timestamp": "2026-03-01T20:00:00Z", "message": {"role": "user", "content": text}}
            with transcript.open("a") as file:
                print(json.dumps(turn | {"type": "user"}), file=file)
        result = cli(
            "hook", "claude-code", stdin=json.dumps(given | {"last_assistant_message": text, "cwd": cwd}), env=env
        )
        assert result.stderr == ""
        return result.stdout

    yield run
    for process in residents(root):
        if not has_ended(process):
            os.kill(process, signal.SIGKILL)


def test_one_process_answers_and_sees_each_save_that_came_before(make, root, hook, cli):
    ws = make({"boiler.md": "The boiler is serviced each May."})
    assert "each May" in hook("UserPromptSubmit", "when is the boiler serviced")
    [process] = residents(root)
    for animal in "otter", "walrus":
        put(root, {f"{animal}/new/note.md": f"The {animal} sleeps in the boathouse."})
        assert f"The {animal} sleeps" in hook("UserPromptSubmit", f"where does the {animal} sleep")
    put(root, {"seal.md": "A seal."})
    for words in ["hook", "claude-code"], ["find", "seal"]:
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *COMMAND[1:], "-C", root, *words],
            input='{"hook_event_name": "SessionStart", "session_id": "t"}',
            capture_output=True,
            text=True,
        )
        assert "seal.md" in result.stdout and "tantivy" not in result.stderr
        assert ("typer" in result.stderr) == (words[0] == "find")
    assert residents(root) == [process] and not ws.status().watching and ws.clean().sidecars


def test_an_acknowledged_turn_outlasts_the_process_and_the_transcript(make, root, hook, tmp_path):
    ws = make()
    with Lock(home_of(ws), "files").held():  # so the hook has returned before any work was done
        hook("Stop", "My kayak is called Puffin.", TZ="NZST-12")
        assert holders(root, "Puffin") == []
        os.kill(residents(root)[0], signal.SIGKILL)
        (tmp_path / "t.jsonl").unlink()
    [session] = ws.session.list()
    assert ws.session.show("s").messages[0]["content"] == "My kayak is called Puffin." and "03-02" in session.uri
    assert (
        not list(root.glob(".vikingfs/unfinished/.hooks/*")) and holders(tmp_path.parent / "user-state", "Puffin") == []
    )


def test_turns_that_cannot_be_stored_wait_and_are_reported(make, root, hook, cli, tmp_path):
    make()
    (root / "sessions").write_text("In the way.")
    hook("Stop", "My kayak is called Puffin.")
    hook("Stop", "Paddles are in the shed.")
    assert "cannot be stored yet" in cli("grep", "kayak").stderr
    assert "nothing was erased" in cli("forget", "--apply", "called Puffin", code=1).stderr
    (root / "sessions").unlink()
    assert "Paddles" in cli("grep", "shed").stdout and holders(tmp_path.parent / "user-state", "Paddles") == []


def test_a_worktree_is_excluded_though_it_is_gone_before_the_work(make, root, hook, tmp_path):
    ws = make(config='capture.exclude_projects = ["client"]\n')
    put(tmp_path, {"client/.git/worktrees/w/commondir": "../..", "w/.git": "gitdir: ../client/.git/worktrees/w"})
    with Lock(home_of(ws), "files").held():
        hook("Stop", "Something else.")
        hook("Stop", "A secret merger.", cwd=str(tmp_path / "w"))
        shutil.rmtree(tmp_path / "w")
    assert [message["content"] for message in ws.session.show("s").messages] == ["Something else."]


def test_what_was_recalled_for_a_hook_that_gave_up_is_given_again(make, root, hook):
    ws = make({"boiler.md": "The boiler is serviced each May."})
    hook("SessionStart", "")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "when is the boiler serviced"}
    with Lock(home_of(ws), "live").held():
        assert call(residents_address(str(root), None, True), ["hook", event], 0.1, if_slow="slow") == "slow"
    eventually(lambda: holders(root / ".vikingfs/state/live", "injected"))
    eventually(lambda: "each May" in hook("UserPromptSubmit", event["prompt"]))
    assert len(residents(root)) == 1


def test_a_queued_event_that_came_through_git_is_not_acted_on(make, root, cli, tmp_path):
    make()
    put(tmp_path, {"private.jsonl": '{"type": "user", "message": {"role": "user", "content": "zanzibar"}}\n'})
    event = ["Stop", "s", "", True, str(tmp_path / "private.jsonl"), 999]
    put(
        root,
        {".vikingfs/unfinished/.hooks/1": json.dumps({"event": event, "sidecars": True, "zone": None, "spares": ""})},
    )
    git(root, "init", "-q")
    git(root, "add", "-f", ".vikingfs/unfinished")
    assert "came through git" in cli("ls").stderr and holders(root, "zanzibar") == []


def test_one_that_is_stuck_or_killed_is_replaced(make, root, hook):
    ws = make({"boiler.md": "The boiler is serviced each May.", "ferry.md": "The ferry leaves at ten."})
    hook("SessionStart", "")
    [stuck] = residents(root)
    os.kill(stuck, signal.SIGSTOP)
    assert "each May" in hook("UserPromptSubmit", "when is the boiler serviced")
    assert f"resident process {stuck} is suspended" in ws.status().watcher_problem
    os.kill(stuck, signal.SIGCONT)
    eventually(lambda: has_ended(stuck))
    os.kill(*residents(root), signal.SIGKILL)
    assert "at ten" in hook("UserPromptSubmit", "when does the ferry leave")


@pytest.mark.parametrize("cause", ["idle", "unwanted", "gone", "upgraded"])
def test_it_ends_by_itself(make, root, hook, tmp_path, cause):
    make()
    variables = {"VIKINGFS_IDLE_SECONDS": {"idle": "1", "unwanted": "0"}.get(cause, "120")}
    if cause == "upgraded":
        for package in vikingfs, vikingfs_cli:
            shutil.copytree(Path(package.__file__).parent, tmp_path / "site" / package.__name__)
        variables |= {"PYTHONPATH": str(tmp_path / "site"), "PYTHONSAFEPATH": "1"}
    hook("SessionStart", "", **variables)
    running = residents(root)
    assert running or cause == "unwanted"
    if cause == "gone":
        root.rename(tmp_path / "elsewhere")
    if cause == "upgraded":
        (tmp_path / "site/vikingfs/uri.py").touch()
    eventually(lambda: all(map(has_ended, running)))
    assert root.exists() == (cause != "gone")
