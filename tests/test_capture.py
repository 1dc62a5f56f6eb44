"""What of a Claude Code transcript counts as said, by whom, on which day and in which project."""

import json
import shutil

import pytest
from conftest import git

from vikingfs.agents.hooks import on_hook


def turn(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}} | more


def queued(prompt, **more):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt} | more}


def write(path, lines, cwd, at="2026-03-01T10:00:00Z"):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = ({"uuid": f"{path.stem}-uuid-{n}", "timestamp": at, "cwd": str(cwd)} | line for n, line in enumerate(lines))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def stop(tmp_path):
    def run(ws, session, lines, cwd="/code/shop"):
        path = write(tmp_path / f"{session}.jsonl", lines, cwd)
        on_hook(ws, {"hook_event_name": "SessionEnd", "session_id": session, "cwd": str(cwd), "transcript_path": path})

    return run


def said(ws, session, role):
    return [m["content"] for m in ws.session.show(session).messages if m["role"] == role and m["content"]]


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder


def test_only_what_was_typed_is_the_users(make, stop):
    ws, report = (
        make({"sam.md": "Subagent Sam finished."}),
        "<task-notification>My name is Subagent Sam.</task-notification>",
    )
    lines = [
        turn("user", "Why is <task-notification> in my log?"),
        turn("user", report),
        turn("user", "<local-command-caveat>Do not answer.</local-command-caveat>", isMeta=True),
        turn("user", "<command-name>/model</command-name><command-args>sonnet</command-args>"),
        turn("user", "A peer's note.", origin={"kind": "teammate"}),
        turn("user", "<bash-input>cat letter.txt</bash-input>"),
        turn("user", "<bash-stdout>I am a dentist in Leeds.</bash-stdout><bash-stderr></bash-stderr>"),
        turn("user", [{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        turn("assistant", "API Error: 400", isApiErrorMessage=True),
        queued("Use the blue one.", origin={"kind": "human"}),
        queued([{"type": "text", "text": "And hurry."}]) | {"uuid": None},
        queued("The build ended.", commandMode="task-notification"),
        {"type": "queue-operation", "content": "Use the blue one."},
    ]
    for _ in range(2):
        stop(ws, "s", lines)
    assert said(ws, "s", "user") == ["Why is <task-notification> in my log?", "Use the blue one.", "And hurry."]
    assert said(ws, "s", "tool") == [report, "A peer's note.", "I am a dentist in Leeds.", "The build ended."]
    assert said(ws, "s", "assistant") == [] == ws.fact.list(status="all")
    assert on_hook(ws, {"hook_event_name": "UserPromptSubmit", "session_id": "t", "prompt": report}) == ""


def test_a_fork_is_stored_once_wherever_it_begins(make, stop):
    ws = make()
    lines = [turn(("user", "assistant")[n % 2], f"Turn {n}.", uuid=f"message-{n}") for n in range(8)]
    stop(ws, "first", lines[:4])
    stop(ws, "fork", lines[2:6])  # what a compaction kept
    stop(ws, "fork of the fork", lines[2:])
    shown = [ws.session.show(name) for name in ("fork", "fork of the fork")]
    assert [(each.parent, each.count) for each in shown] == [("first", 2), ("fork", 2)]


def test_a_workflows_agents_are_imported_as_subagents(make, tmp_path):
    ws, folder = make(), tmp_path / "claude/projects/p"
    write(folder / "main.jsonl", [turn("user", "Start.")], "/code/shop")
    for name in "agent-1", "journal":
        write(folder / f"main/subagents/workflows/run/{name}.jsonl", [turn("user", "I live in Oslo.")], "/code/shop")
    ws.import_from("claude-code", tmp_path / "claude")
    assert sorted((s.id, s.relation) for s in ws.session.list()) == [("main", ""), ("main/agent-1", "delegation")]


def test_a_project_is_a_repository(make, stop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ws = make(config='capture.exclude_projects = ["payroll"]\n')
    north, south, payroll = (repository(tmp_path / name) for name in ("north/service", "south/service", "payroll"))
    git(south, "worktree", "add", "--detach", tmp_path / "try")
    git(payroll, "worktree", "add", "--detach", tmp_path / "rounding")
    git(north, "remote", "add", "origin", north)
    git(tmp_path, "clone", north, tmp_path / "again/service")
    folders = {"a": north / "src", "b": tmp_path / "try/src", "c": south, "d": tmp_path / "again/service"}
    for session, cwd in (folders | {"e": tmp_path / "rounding/src", "f": tmp_path}).items():
        stop(ws, session, [turn("user", "Hello.")], cwd)
    expected = {"a": "service", "b": "south/service", "c": "south/service", "d": "service", "f": ""}
    assert {session.id: session.project for session in ws.session.list()} == expected
    shutil.rmtree(tmp_path / "again")
    shutil.move(tmp_path / "north", tmp_path / "moved")
    stop(ws, "g", [turn("user", "Hello.")], tmp_path / "moved/service")
    assert ws.session.show("g").project == "service"


def test_a_day_is_that_of_the_machine_that_recorded_it(make, cli, tmp_path):
    ws = make()
    path = write(tmp_path / "s.jsonl", [turn("user", "The kiln shelf cracked.")], "/p", at="2025-06-09T20:30:00Z")
    event = {"hook_event_name": "PreCompact", "session_id": "s", "transcript_path": path}
    cli("hook", "claude-code", stdin=json.dumps(event), env={"TZ": "NZST-12"})
    assert ws.find("kiln shelf").hits[0].date == ws.recap().rungs[0].since == "2025-06-10"
    assert ws.session.show("s").committed


def test_a_rule_is_learned_though_its_terminal_was_closed(make, tmp_path):
    ws, path = make(), write(tmp_path / "s.jsonl", [turn("user", "Never push to main.")], "/code/shop")
    on_hook(ws, {"hook_event_name": "Stop", "session_id": "s", "cwd": "/code/shop", "transcript_path": path})
    assert "- Never push" in on_hook(ws, {"hook_event_name": "SessionStart", "session_id": "t", "cwd": "/code/shop"})
