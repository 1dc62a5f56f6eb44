"""The hooks on transcripts of Claude Code's form. test_real_clients.py runs the client itself."""

import json

import pytest
from conftest import KEYWORDS_ONLY, all_bytes, eventually, put, run_command

from vikingfs.agents.hooks import on_hook

KEY = "sk-ant-" + "a1B2c3D4" * 5


def line(number, kind, content, **more):
    fields = {"type": kind, "uuid": f"u{number}", "timestamp": f"2026-03-01T10:00:{number:02}Z", "cwd": "/code/shop"}
    return json.dumps(fields | {"message": {"role": kind, "content": content}} | more) + "\n"


def tool_use(number, name, given, result):
    call = line(number, "assistant", [{"type": "tool_use", "id": f"t{number}", "name": name, "input": given}])
    return call + line(number + 1, "user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": result}])


TRANSCRIPT = "".join(
    [
        '{"type": "file-history-snapshot"}\n',
        line(1, "user", "<command-name>/clear</command-name>"),
        line(2, "user", "Caveat.", isMeta=True),
        line(3, "user", f"My kayak is called Puffin. Use {KEY}.<system-reminder>Recalled: October</system-reminder>"),
        line(4, "assistant", [{"type": "thinking", "thinking": "A boat."}, {"type": "text", "text": "Noted."}]),
        tool_use(5, "Bash", {"command": f"export KEY=\n{KEY}", "password": "hunter2222"}, "done"),
        tool_use(7, "mcp__vikingfs__recall", {"query": "boiler"}, [{"type": "text", "text": "Recalled: October"}]),
        tool_use(9, "Read", {"file_path": "salaries.csv"}, "Bob earns plenty"),
        line(11, "user", "Summary of it all.", isCompactSummary=True),
    ]
)


@pytest.fixture
def hook(cli, tmp_path):
    (transcript := tmp_path / "t.jsonl").write_text(TRANSCRIPT)

    def run(event, session="s1", cwd="/code/shop", **more):
        given = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": cwd,
            "transcript_path": str(transcript),
            **more,
        }
        result = cli("hook", "claude-code", stdin=json.dumps(given))
        assert result.stderr == ""
        return json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"] if result.stdout else ""

    return run


def test_a_note_that_is_changed_back_is_news_again(make, hook):
    ws = make()
    for name in "Puffin", "Petrel", "Puffin":
        ws.write("boats.md", f"My kayak is called {name}.", overwrite=True)
        assert name in hook("UserPromptSubmit", prompt="what is my kayak called")
    assert hook("UserPromptSubmit", prompt="what is my kayak called") == ""


def test_a_session_from_start_to_end(make, root, hook, tmp_path):
    notes = {"boiler.md": "The boiler is serviced each May.", "user/USER.md": "# User\n\n- Drinks oolong tea.\n"}
    ws = make(notes, config='capture.exclude_tools = ["Read"]\n')
    assert "Drinks oolong tea." in hook("SessionStart", source="startup")
    assert "each May" in hook("UserPromptSubmit", prompt="when is the boiler serviced")
    for prompt in "when is the boiler serviced", "oolong tea", "what do giraffes weigh":
        assert hook("UserPromptSubmit", prompt=prompt) == ""
    ws.edit("boiler.md", "May", "June")
    assert "each June" in hook("UserPromptSubmit", prompt="when is the boiler serviced")

    with (tmp_path / "t.jsonl").open("a") as file:
        file.write('{"type": "user", "half a li')
    assert hook("Stop") == hook("Stop") == ""
    messages = ws.session.show("s1").messages
    assert len(messages) == 8 and messages[0]["content"] == "My kayak is called Puffin. Use (masked credential)."
    assert messages[1]["reasoning"] == "A boat." and messages[3]["content"] == "done"
    assert not any(text in all_bytes(root) for text in (KEY.encode(), b"hunter2", b"October", b"salaries", b"plenty"))

    assert hook("UserPromptSubmit", prompt="my kayak") == "" and "Puffin" in hook(
        "UserPromptSubmit", "s2", prompt="my kayak"
    )
    assert hook("PreCompact") == "" and ws.session.show("s1").committed
    assert "Puffin" in hook("UserPromptSubmit", prompt="my kayak") and "June" in hook(
        "UserPromptSubmit", prompt="boiler"
    )
    (tmp_path / "t.jsonl").write_text(TRANSCRIPT + line(20, "user", "Goodbye."))
    hook("SessionEnd")
    eventually(lambda: (shown := ws.session.show("s1")).committed and shown.count == 9)


def test_a_fork_is_stored_once_and_so_is_what_a_shell_recalled(make, root, hook, tmp_path):
    ws = make()
    hook("Stop")
    more = line(20, "user", "<command-name>/fix</command-name>\n<command-args>the login</command-args>")
    more += line(21, "user", "A subagent's task.", isSidechain=True) + tool_use(
        22, "Bash", {"command": "vikingfs -C ~/m recall x"}, "October"
    )
    (tmp_path / "t.jsonl").write_text(TRANSCRIPT + more)
    hook("Stop", "fork")
    fork = ws.session.show("fork")
    assert fork.parent == "s1" and [message["content"] for message in fork.messages] == [
        "/fix the login",
        "",
        "(left out)",
    ]


def test_the_project_in_cwd_is_favoured_and_can_be_excluded(make, root, hook):
    notes = {f"projects/{name}/deploy.md": f"Deploy with make {name}-release." for name in ("blog", "shop")}
    ws = make(notes, config='capture.exclude_projects = ["/code/sh*"]\n')
    for name in "blog", "shop":
        assert (
            f"make {name}"
            in hook("UserPromptSubmit", name, f"/code/{name}", prompt="how to deploy").split("[viking")[1]
        )
    hook("Stop", cwd="/code/shop/src")
    hook("Stop", cwd="/elsewhere")
    assert ws.session.list() == []


def test_a_hook_keeps_to_its_size_and_always_exits_0(make, root, hook, tmp_path):
    make({"agent/SOUL.md": "\n\n".join(["Internationalization responsibilities " * 20] * 99)})
    assert (
        1000 < len(hook("SessionStart")) < 10_000
        and len(hook("UserPromptSubmit", prompt="responsibilities " * 9000)) < 10_000
    )
    event = '{"hook_event_name": "Stop", "session_id": "s"}'
    cases = [
        (["-C", root], "{"),
        (["-C", root], "[1]"),
        (["-C", root], "{}"),
        (["-C", tmp_path / "gone"], event),
        (["--bad"], event),
        ([], event),
    ]
    for options, given in cases:
        result = run_command(*options, "hook", "claude-code", stdin=given, cwd=tmp_path)
        assert (result.returncode, result.stdout) == (0, "") and result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("next_event", ["Stop", "SessionEnd"])
def test_a_reply_that_the_transcript_lacks_at_stop_is_stored_then_and_only_then(make, root, tmp_path, next_event):
    ws, file = make(), tmp_path / "t.jsonl"

    def fire(name, *lines, reply=None):
        with file.open("a") as opened:
            opened.writelines(lines)
        on_hook(
            ws,
            {"hook_event_name": name, "session_id": "s", "transcript_path": str(file), "last_assistant_message": reply},
        )
        return [each["content"] for each in ws.session.show("s").messages if each["content"]]

    reply, stored = f'Done: "café" {KEY}', ["Go.", 'Done: "café" (masked credential)']
    assert fire("Stop", line(1, "user", "Go."), reply=reply) == fire("Stop", reply=reply) == stored
    late = line(2, "assistant", [{"type": "thinking", "thinking": "Hm."}]), line(3, "assistant", reply)
    assert fire(next_event, *late) == stored
    assert fire("Stop", line(4, "user", "Go."), line(5, "assistant", reply), reply=reply) == stored * 2
    assert KEY.encode() not in all_bytes(root)


def test_a_subagents_hooks_do_nothing(make, hook):
    ws = make({"boiler.md": "The boiler is serviced each May."})
    assert hook("UserPromptSubmit", prompt="boiler", agent_id="a1") == hook("PreCompact", agent_id="a1") == ""
    assert ws.session.list() == []


def test_transcripts_are_imported_once_even_if_a_hook_has_captured_them(make, root, hook, tmp_path):
    ws = make()
    hook("Stop")
    files = {
        "s1.jsonl": TRANSCRIPT + "oops\n",
        "s1/subagents/agent-a.jsonl": line(1, "user", "Count the otters."),
        "memory/MEMORY.md": "- Uses pnpm.\n",
    }
    put(tmp_path, {f"claude/projects/-code-shop/{name}": text for name, text in files.items()})
    report = ws.import_from("claude-code", tmp_path / "claude")
    assert report.added == {"sessions": 1, "messages": 1, "notes": 1} and "line 13" in report.skipped[0].what
    assert (ws.session.show("s1/agent-a").parent, ws.session.show("s1").project) == ("s1", "shop")
    put(root, {".vikingfs/config.toml": 'capture.exclude_projects = ["shop"]\n' + KEYWORDS_ONLY})
    assert ws.import_from("claude-code", tmp_path / "claude").unchanged == {}
