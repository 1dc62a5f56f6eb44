"""`forget` erases single sentences everywhere, and nothing else."""

import json
from pathlib import Path

import pytest
from conftest import chat_of, holders, put, visible_files
from test_one_commit_path import killed

from vikingfs.errors import InputError

SECRET = "I am allergic to zanzibar nuts."
CALL = {
    "id": "c",
    "type": "function",
    "function": {"name": "Bash", "arguments": json.dumps({"command": f"ls\necho {SECRET}"})},
}
TALK = [
    *chat_of(f"Plan the picnic. {SECRET} Bring the blue rug.", "No Zanzibar\nnuts, then."),
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    *chat_of(*(f"The ferry {n} sails past the zanzibar nuts farm." for n in range(9))),
]


@pytest.fixture
def ws(make):
    ws = make({"diary/may.md": b"# May\r\n\r\nCaf\xe9 at ten. No *zanzibar* nuts for me. Home by six.\r\n"})
    ws.session.commit("s", TALK)
    ws.consolidate(apply=True)
    ws.fact.add("ann", "Sells zanzibar nuts. Keeps bees.")
    ws.memory.add("Avoid zanzibar nuts.")
    ws.memory.add("Likes tea.")
    ws.write("gone/old.md", f"{SECRET}\n\nKeep this.\n")
    ws.rm("gone")
    ws.snapshot("frozen")
    return ws


def test_a_preview_names_every_kind_of_place_and_changes_nothing(ws, root):
    before, shown = visible_files(root), ws.forget("Zanzibar nuts")
    kinds = {
        "transcript",
        "fact",
        "card",
        "entry",
        "note",
        "summary",
        "rollup",
        "sidecar",
        "history",
        "snapshot",
        "index",
    }
    assert {place.kind for place in shown.places} == kinds and not shown.applied and visible_files(root) == before
    assert ws.forget("anzibar").places == []


def test_only_those_sentences_go_and_nothing_brings_them_back(ws, root, cli, tmp_path):
    assert cli("forget", "--apply", "zanzibar nuts", "--json")["applied"]
    assert holders(root, "anzibar") == [] and ws.forget("zanzibar nuts").places == []
    assert (root / "diary/may.md").read_bytes() == b"# May\r\n\r\nCaf\xe9 at ten. Home by six.\r\n"
    messages = ws.session.show("s").messages
    assert messages[0]["content"] == "Plan the picnic. (forgotten) Bring the blue rug."
    assert json.loads(messages[2]["tool_calls"][0]["function"]["arguments"]) == {"command": "ls\n(forgotten)"}
    assert [fact.text for fact in ws.fact.list(status="all")] == ["Keeps bees."]
    assert [entry.text for entry in ws.memory.list()] == ["Likes tea."]
    ws.restore("gone")
    assert ws.read("gone/old.md").strip() == "Keep this."
    assert ws.session.commit("s", TALK).added == 0 and ws.session.commit("copy", TALK).added == len(TALK)
    put(tmp_path, {"hermes/memories/MEMORY.md": "Avoid zanzibar nuts.\n§\nAvoid zanzibar nuts. Owns a tent."})
    ws.import_from("hermes", tmp_path / "hermes")
    assert holders(root, "anzibar") == [] and ws.memory.list()[-1].text == "Owns a tent."


def test_a_wrapped_sentence_goes_whole(make):
    text = "One stays. The second sentence was wrapped by an editor at the\nzorblax mark, and so it takes two lines. Three stays.\n"
    ws = make({"a.md": text + "\n- a list item that is long enough to look as if it had been wrapped\n- zorblax\n"})
    ws.forget("zorblax", apply=True)
    assert (
        ws.read("a.md")
        == "One stays.\nThree stays.\n\n- a list item that is long enough to look as if it had been wrapped\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("मैं रहता हूँ। the zorblax। बेटी है।", "मैं रहता हूँ। बेटी है।"),
        ("Keep A. <!-- the zorblax --> Keep B.", "Keep A. <!-- --> Keep B."),
        ("Ola passed 🎉 The zorblax 🔑 Mum arrives", "Ola passed 🎉 🔑 Mum arrives"),
        ("We chose plan B. The zorblax.", "We chose plan B."),
        ("---\ntags: [home, the zorblax, keys]\n---", "---\ntags: [home, (forgotten), keys]\n---"),
        ("y = door()  # the zorblax", "y = door()  #"),
        ('{"a": "the zorblax", "b": 1}', '{"a": "", "b": 1}'),
        ("| a | the zorblax | b |", "| a | (forgotten) | b |"),
    ],
)
def test_its_neighbours_stay(make, before, after):
    ws = make({"a.md": before})
    ws.forget("zorblax", apply=True)
    assert ws.read("a.md") == after


def test_what_cannot_be_erased_is_named(make, root):
    ws = make({"zorblax.md": "Fine.", "b.md": "The zorblax.", "c.csv": "a,zorblax"})
    for text in "", "a", "?!", None:
        with pytest.raises(InputError):
            ws.forget(text)
    csv, name, _ = ws.forget("zorblax", apply=True).warnings
    assert "c.csv, which is not a note" in csv and "the name of viking://zorblax.md" in name


def test_a_killed_forget_is_finished_by_any_verb(make, root, tmp_path, sized):
    original = make({"a.md": "Stays. The zorblax goes."})
    original.session.commit("s", chat_of("I work at Zorblax."))
    original.close()
    outcomes = set()
    for ws in killed(root, tmp_path, "ws.forget('zorblax', apply=True)", sized(4, 1)):
        outcomes.add(is_there := "zorblax" in ws.read("a.md"))
        assert ws.read("a.md").startswith("Stays.") and (is_there or holders(Path(ws.root), "orblax") == [])
    assert outcomes == {True, False}
