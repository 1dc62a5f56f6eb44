"""Exports of ChatGPT and Claude.ai, in the shape that third parties describe."""

import json
import tracemalloc
import zipfile

import pytest
from conftest import all_bytes, found, put, run_command, visible_files

from vikingfs.errors import InputError, NotFoundError
from vikingfs.importers.json_arrays import values_in

NOON = 1710504000  # 2024-03-15
KEY = "sk-ant-api03-" + "aB3dE6gH9" * 6


def said(role, *parts, **fields):
    content = {"content_type": "text", "parts": list(parts)}
    return {"author": {"role": role, "name": None}, "content": content, "metadata": {}, "recipient": "all"} | fields


def gpt(name, *messages, **fields):
    """A message follows the one before it, unless it has a `parent`."""
    mapping, last = {"root": {"id": "root", "parent": None, "children": [], "message": None}}, "root"
    for number, message in enumerate(messages):
        at, message = f"{name}{number}", {"create_time": NOON + number + 0.5} | message
        mapping[at] = {"id": at, "parent": message.pop("parent", last), "children": [], "message": message | {"id": at}}
        last = at
    return {
        "conversation_id": name,
        "title": name,
        "create_time": NOON,
        "mapping": mapping,
        "current_node": last,
    } | fields


def claude(*messages, **fields):
    listed = [
        {"uuid": f"m{n}", "sender": sender, "created_at": f"2024-03-15T12:00:{n:02}.000000Z", "text": text}
        | {"content": [{"type": "text", "text": text}], "attachments": [], "files": []}
        | more
        for n, (sender, text, more) in enumerate(messages)
    ]
    return {"uuid": "c", "name": "Lease", "created_at": "2024-03-15T12:00:00Z", "chat_messages": listed} | fields


@pytest.fixture
def export(tmp_path):
    def write(*conversations, files=None):
        with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in (files or {"conversations.json": json.dumps(conversations), "user.json": "{}"}).items():
                archive.writestr(name, text)
        return tmp_path / "export.zip"

    return write


def turns(ws, session):
    return [(message["role"], message["content"]) for message in ws.session.show(session).messages]


def test_chatgpt_gives_each_word_to_its_speaker(make, root, export):
    ws = make()
    chat = gpt(
        "Kiln",
        said("system", "SECRET prompt"),
        said("user", content={"content_type": "user_editable_context", "user_instructions": "SECRET"}),
        said("user", "SECRET", metadata={"is_visually_hidden_from_conversation": True}),
        said("user", {"content_type": "image_asset_pointer"}, f"Why pinholes? {KEY}", create_time=None),
        said("assistant", "SECRET first try"),
        said("assistant", content={"content_type": "thoughts", "thoughts": [{"content": "Gas?"}]}, parent="Kiln3"),
        said("assistant", content={"content_type": "code", "text": "cone(6)"}, recipient="python"),
        said("tool", content={"content_type": "execution_output", "text": "1222"}),
        said("assistant", 'Ask in \ue200entity\ue202["city","Stoke",0]\ue201. \ue200cite\ue202turn0search1\ue201'),
        said(
            "user",
            {"content_type": "audio_transcription", "text": "Thanks"},
            metadata={"attachments": [{"name": "a.pdf"}]},
        ),
    )
    before, planned = visible_files(root), ws.import_from("chatgpt", export(chat), dry_run=True)
    assert visible_files(root) == before
    report = ws.import_from("chatgpt", export(chat))
    assert report.added == planned.added == {"sessions": 1, "messages": 7} and report.skipped == []
    assert turns(ws, "chatgpt:Kiln") == [
        ("user", "[image]\n\nWhy pinholes? (masked credential)"),
        ("assistant", ""),
        ("assistant", ""),
        ("tool", "1222"),
        ("assistant", "Ask in Stoke."),
        ("user", "Thanks"),
        ("tool", "a.pdf"),
    ]
    session = ws.session.show("chatgpt:Kiln")
    assert (session.title, session.started) == ("Kiln", "2024-03-15T12:00:02+00:00") and "/2024/03/" in session.uri
    assert (session.messages[1]["reasoning"], session.messages[3]["name"]) == ("Gas?", "python")
    assert b"SECRET" not in all_bytes(root) and KEY.encode() not in all_bytes(root)


def test_a_later_export_adds_only_what_is_new(make, root, export):
    ws = make()
    first = [said("user", "Tea?"), said("assistant", "Yes"), said("user", "More?"), said("assistant", "Yes")]
    edited = [*first, said("user", "Cake?", parent="a1"), said("assistant", "Yes")]
    back = [*edited, said("user", "More?", parent="a3")]
    for messages, new in (first, 4), (edited, 2), (back, 1):
        assert ws.import_from("chatgpt", export(gpt("a", *messages))).added["messages"] == new
    before = visible_files(root)
    assert ws.import_from("chatgpt", export(gpt("a", *edited))).added == {} and visible_files(root) == before
    assert [text for _, text in turns(ws, "chatgpt:a")] == ["Tea?", "Yes", "More?", "Yes", "Cake?", "Yes", "More?"]


def test_claude_ai_and_what_is_learned_from_it(make, export):
    ws = make()
    blocks = [
        {"type": "thinking", "thinking": "Look it up."},
        *({"type": "tool_use", "id": None, "name": name, "input": {"rate": 1.5}} for name in ("search", "fetch")),
        *({"type": "tool_result", "tool_use_id": None, "content": [{"type": "text", "text": t}]} for t in "AB"),
        {"type": "text", "text": "It is fair."},
    ]
    pasted = {"file_name": "paste.txt", "extracted_content": "I am allergic to quinces. " + "Rent is due. " * 40}
    messages = [
        ("human", "I am allergic to walnuts.", {"attachments": [pasted], "files": [{"file_name": "flat.png"}]}),
        ("assistant", "An abandoned reply.", {"parent_message_uuid": "m0"}),
        ("assistant", "Look it up. It is fair.", {"parent_message_uuid": "m0", "content": blocks}),
        ("human", "Thanks.", {"content": [{"type": "voice_note"}]}),
    ]
    source = export(claude(*messages))
    assert ws.import_from("claude-ai", source).skipped == [] and ws.fact.list(status="all") == []
    stored = ws.session.show("claude-ai:c").messages
    assert [(m["role"], m.get("name"), m["content"][:11]) for m in stored] == [
        ("user", None, "I am allerg"),
        ("tool", "attachment", "flat.png"),
        ("tool", "attachment", "paste.txt\n\n"),
        ("assistant", None, ""),
        ("tool", "search", "A"),
        ("tool", "fetch", "B"),
        ("assistant", None, "It is fair."),
        ("user", None, "Thanks."),
    ]
    assert stored[3]["tool_calls"][0]["function"]["arguments"] == '{"rate": 1.5}' and found(ws, "quinces")
    assert ws.import_from("claude-ai", source, learn=True).added == {"facts": 1, "commits": 1}
    assert [(f.text, f.date[:7]) for f in ws.fact.list(status="all")] == [("I am allergic to walnuts.", "2024-03")]
    assert ws.import_from("claude-ai", source, learn=True).added == {}
    anew = ("human", "Other words.", {"parent_message_uuid": "00000000-0000-4000-8000-000000000000"})
    assert ws.import_from("claude-ai", export(claude(*messages, anew))).added == {"messages": 1}


def test_damage_is_named_and_the_rest_goes_on(make, export):
    ws, hello = make(), said("user", "Hello")
    damaged = [
        gpt("types", mapping=[1]),
        gpt("message", hello, said("assistant", content="text")),
        gpt("current", hello, current_node=None),
        gpt("cycle", hello | {"parent": "cycle1"}, hello),
        gpt("orphan", hello | {"parent": "gone"}),
        gpt("surrogate", said("user", "half \ude00 \ud83dé")),
        gpt("nan", hello | {"create_time": float("nan"), "weight": [float("-inf"), 10**30]}),
    ]
    report = ws.import_from("chatgpt", export(None, *damaged, gpt("sound", said("user", "NaN 😀"))))
    names = ["number 1", *(chat["title"] for chat in damaged)]
    assert all(name in item.what for name, item in zip(names, report.skipped, strict=True))
    assert report.added == {"sessions": 7, "messages": 8}
    assert turns(ws, "chatgpt:surrogate") == [("user", "half � �é")] and turns(ws, "chatgpt:sound")[0][1] == "NaN 😀"
    assert {session.started[:10] for session in ws.session.list()} == {"2024-03-15"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_reads_the_same_wherever_its_blocks_end(encoding):
    data = r'[{"a, \"NaN\\": [NaN, "é\ud83d\ude00, \\ud83d", -Infinity]}, "Infinity"]'.encode(encoding)
    for size in range(4, 30):
        values = values_in(data[at : at + size] for at in range(0, len(data), size))
        assert list(values) == [{'a, "NaN\\': ["NaN", "é😀, \\ud83d", "NaN"]}, "Infinity"]


def test_split_files_in_a_top_folder_and_one_that_is_cut_off(make, root, export, tmp_path):
    a, b, c = (gpt(name, said("user", "Hello")) for name in "abc")
    files = {"top/conversations-000.json": json.dumps([a, b])[:-30], "top/conversations-001.json": json.dumps([c])}
    ws = make()
    done = run_command("import", "chatgpt", str(export(files=files)), cwd=root)
    assert done.returncode == 1 and "sessions 2" in done.stdout and "--learn" in done.stderr
    assert "conversations-000.json" in done.stdout and "after conversation 1" in done.stdout
    put(tmp_path / "unpacked", files | {"top/conversations-000.json": json.dumps([a, b])})
    assert ws.import_from("chatgpt", tmp_path / "unpacked").added == {"sessions": 1, "messages": 1}
    assert ws.import_from("chatgpt", tmp_path / "unpacked/top/conversations-001.json").unchanged["sessions"] == 1


def test_a_wrong_source_is_explained(make, root, export):
    ws = make()
    for kind, files, cause in [
        ("chatgpt", {"conversations.json": json.dumps([claude()])}, "use `vikingfs import claude-ai`"),
        ("claude-ai", {"conversations.json": json.dumps([gpt("a")])}, "use `vikingfs import chatgpt`"),
        ("claude-code", {"conversations.json": "[]"}, "is a ZIP"),
        ("chatgpt", {"photo.jpg": ""}, "holds no conversations.json"),
        ("chatgpt", {"conversations.json": '[{"a": 1}]'}, "no conversations of ChatGPT"),
        ("chatgpt", {"conversations.json": "<html>"}, "cannot be read at all"),
    ]:
        with pytest.raises((InputError, NotFoundError), match=cause):
            ws.import_from(kind, export(files=files))
    (source := export(gpt("a"))).write_bytes(source.read_bytes()[:-40])
    with pytest.raises(InputError, match="a ZIP that is cut off"):
        ws.import_from("chatgpt", source)
    assert not (root / "sessions").exists()


def test_an_export_is_never_held_whole(make, export):
    ws = make()
    source = export(*(gpt(f"c{n}", said("user", "Hello", metadata={"pad": "x" * 400_000})) for n in range(30)))
    ws.import_from("chatgpt", source, dry_run=True)  # loads the modules
    tracemalloc.start()
    try:
        report, peak = ws.import_from("chatgpt", source, dry_run=True), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert report.added["sessions"] == 30 and peak < 5_000_000


def test_a_source_defaults_to_its_usual_home(make, tmp_path, monkeypatch):
    ws = make()
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "ann"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    with pytest.raises(NotFoundError, match="moved does not exist; say where"):
        ws.import_from("claude-code")
    line = json.dumps({"type": "user", "message": {"content": "Hello"}})
    put(tmp_path, {"moved/projects/p/one.jsonl": line, "ann/.claude/projects/p/two.jsonl": line})
    ws.import_from("claude-code")
    assert [session.id for session in ws.session.list()] == ["one"]
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert ws.import_from("claude-code").added["sessions"] == 1
    with pytest.raises(InputError, match="no usual place; give the export's ZIP"):
        ws.import_from("chatgpt")


def test_a_title_and_a_document_beside_the_chat_are_recalled(make, export):
    ws, letter = make(), {"command": "create", "title": "Letter", "content": "I appeal the valuation of my boathouse."}
    blocks = [{"type": "tool_use", "name": "artifacts", "input": letter}]
    ws.import_from("claude-ai", export(claude(("human", "Write it.", {}), ("assistant", "", {"content": blocks}))))
    canvas = said(
        "assistant",
        json.dumps({"name": "Poem", "content": "Otters sleep in kelp."}),
        recipient="canmore.create_textdoc",
    )
    ws.import_from("chatgpt", export(gpt("Sourdough rescue", said("user", "It is flat."), canvas)))
    assert "my boathouse" in ws.recall("appeal valuation").text and "in kelp" in ws.recall("otters").text
    assert "It is flat." in ws.recall("sourdough").text
