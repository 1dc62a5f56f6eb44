"""Rollouts of the form that older versions of Codex wrote, and odd ones. test_real_clients.py has today's."""

import json

from conftest import all_bytes, put

from vikingfs.agents.hooks import on_hook
from vikingfs.importers.sources import zstd

FIRST, FORK, HELPER = (f"01990000-000{number}-7000-8000-000000000000" for number in (1, 4, 7))


def lines(day, *payloads):
    kinds = {"function": "response_item", "custom": "response_item", "message": "response_item", "": "session_meta"}
    stamp = f"2026-01-{day:02}T12:00:00Z"
    rows = (
        {"timestamp": stamp, "type": kinds.get(each.get("type", "").split("_")[0], "event_msg"), "payload": each}
        for each in payloads
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def turn(number, prompt, reply, *between):
    return [
        {"type": "task_started", "turn_id": f"01990000-000{number}-7000-8000-000000000000"},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "AGENTS.md: I am a dentist."}]},
        {"type": "user_message", "message": prompt},
        *between,
        {"type": "agent_message", "message": reply},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]},
    ]


def call(name, given, output):
    kind, key = ("custom_tool_call", "input") if name == "exec" else ("function_call", "arguments")
    return {"type": kind, "name": name, key: given, "call_id": output}, {
        "type": f"{kind}_output",
        "call_id": output,
        "output": output,
    }


def name_of(day, thread):
    return f"sessions/2026/01/{day:02}/rollout-2026-01-{day:02}T12-00-00-{thread}.jsonl"


def said(ws, session):
    return [each["content"] for each in ws.session.show(session).messages]


START = [
    {"id": FIRST, "cwd": "/code/shop", "source": "cli"},
    *turn(
        2,
        "# Context from my IDE setup:\n\nOpen tabs: a.py\n\n## My request for Codex:\nHello.",
        "Hi.",
        *call("shell", "{}", "ran"),
    ),
]


def test_copies_undone_turns_and_packed_or_damaged_files(make, root, tmp_path):
    undone = [*turn(5, "Oops.", "What?"), {"type": "thread_rolled_back", "num_turns": 1}]
    fork = {"id": FORK, "forked_from_id": FIRST, "cwd": "/code/shop", "source": "vscode"}
    helper = {
        "id": HELPER,
        "forked_from_id": FIRST,
        "source": {"subagent": {"thread_spawn": {"parent_thread_id": FIRST}}},
    }
    files = {
        "archived_" + name_of(2, FIRST) + ".zst": zstd.compress(lines(2, *START, *turn(3, "Yes.", "Done.")).encode()),
        name_of(3, FORK): lines(3, fork, *START, *undone) + "{oops\n" + lines(3, *turn(6, "Yes.", "Done.")),
        name_of(4, HELPER): lines(4, helper, *START, *turn(8, "Count.", "Nine.")),
        name_of(5, "a" * 36): lines(5, {"id": "guard", "source": {"subagent": {"other": "guardian"}}}, *START),
        name_of(6, "b" * 36): lines(6, {"id": "secret", "cwd": "/code/tax"}, *turn(9, "My salary.", "Much.")),
        name_of(7, "c" * 36) + ".zst": b"not packed",
        "session_index.jsonl": "".join(
            json.dumps({"id": FIRST, "thread_name": name}) + "\n" for name in ("Old", "New")
        ),
    }
    put(tmp_path / "codex", files)
    ws = make(config='capture.exclude_projects = ["tax"]\n')
    reasons = str(ws.import_from("codex", tmp_path / "codex").skipped)
    assert all(word in reasons for word in ("line 16", "own work", "exclude_projects", "cannot be unpacked"))
    assert {each.id: (each.parent, each.relation, said(ws, each.id)) for each in ws.session.list()} == {
        FIRST: ("", "", ["Hello.", "", "ran", "Hi.", "Yes.", "Done."]),
        FORK: (FIRST, "branch", ["Yes.", "Done."]),
        HELPER: (FIRST, "delegation", ["Count.", "Nine."]),
    }
    first = ws.session.show(FIRST)
    assert (first.title, first.project) == ("New", "shop") and "/2026/01/" in first.uri
    assert ws.import_from("codex", tmp_path / "codex").added == {} and b"dentist" not in all_bytes(root)


def test_tools_that_a_script_calls_are_left_out_like_any_other(make, tmp_path):
    ws = make(config='capture.exclude_tools = ["mcp__mail__*"]\n')
    calls = [
        *call("exec", "text(await tools.mcp__mail__send({to: 'bank'}))", "a"),
        *call("wait", '{"cell_id": "1"}', "b"),
        *call("exec", "text(await tools.exec_command({cmd: 'ls'}))", "c"),
        *call("wait", '{"cell_id": "2"}', "d"),
    ]
    put(tmp_path, {"r.jsonl": lines(2, START[0], *turn(2, "Go.", "Done.", *calls))})
    on_hook(
        ws,
        {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(tmp_path / "r.jsonl"), "client": "codex"},
    )
    messages = ws.session.show("s").messages
    assert [each["content"] for each in messages if each["role"] == "tool"] == ["(left out)", "(left out)", "c", "d"]
    assert "bank" not in str(messages) and "exec_command" in str(messages)


def test_a_commands_prompt_teaches_nothing_and_a_plan_is_kept(make, tmp_path):
    init = "Generate a file named AGENTS.md that serves as a contributor guide here. Never overwrite it."
    review = "Review the code changes against the base branch 'main'. Always be brief."
    plan = {"type": "item_completed", "item": {"type": "Plan", "id": "p", "text": "Paint it teal."}}
    reviewer = {"id": HELPER, "parent_thread_id": FIRST, "source": {"subagent": "review"}}
    own = lines(2, START[0], *turn(2, init, "Done."), *turn(3, review, "Good."), *turn(4, "Plan it.", "See?", plan))
    put(tmp_path, {name_of(2, FIRST): own, name_of(3, HELPER): lines(3, reviewer, *turn(8, review, "Good."))})
    (ws := make()).import_from("codex", tmp_path, learn=True)
    assert said(ws, FIRST) == ["/init", "Done.", "/review", "Good.", "Plan it.", "Paint it teal.", "See?"]
    assert ws.fact.list(status="all") == [] and len(ws.session.list()) == 1
