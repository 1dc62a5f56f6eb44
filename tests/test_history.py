import os
import subprocess
import unicodedata

import pytest
from conftest import found, needs, put, visible_files

from vikingfs import VikingError


def listed(ws, uri):
    return [(version.action, version.uri.removeprefix("viking://")) for version in ws.history(uri)]


def test_versions_can_be_compared_and_restored_and_a_restore_undone(make):
    ws = make({"a.md": "one\n"})
    ws.edit("a.md", "one", "two")
    ws.write("a.md", "three\n", overwrite=True)
    assert listed(ws, "a.md") == [("write", "a.md"), ("edit", "a.md")]
    assert ws.diff("a.md").endswith("-two\n+three\n") and ws.diff("a.md", 2).endswith("-one\n+three\n")
    ws.restore("a.md", ws.history("a.md")[1].id)
    assert ws.read("a.md") == "one\n" and found(ws, "one") == ["a.md"]
    ws.restore("a.md")
    assert ws.read("a.md") == "three\n"


def test_a_removed_directory_comes_back_whole_or_file_by_file(make, root):
    ws = make({"d/a.md": "walrus", "d/sub/photo.png": b"\0\1", "d/sub/.abstract.md": "Mine."})
    (root / "d/a.md").chmod(0o600)
    (root / "d/empty").mkdir()
    (root / "d/link").symlink_to("a.md")
    before = visible_files(root)
    ws.rm("d")
    ws.restore("d/a.md")
    assert found(ws, "walrus") == ["d/a.md"] and not (root / "d/sub").exists()
    ws.restore("d")
    assert visible_files(root) == before and (root / "d/empty").is_dir() and (root / "d/link").is_symlink()
    assert (root / "d/a.md").stat().st_mode & 0o777 == 0o600


def test_a_directory_goes_back_to_a_moment_and_keeps_newer_files(make):
    ws = make({"d/a.md": "a1", "d/b.md": "b1"})
    ws.edit("d/a.md", "1", "2")
    ws.edit("d/a.md", "2", "3")
    ws.rm("d/b.md")
    ws.write("d/c.md", "c1")
    assert "-a2\n+a3\n" in ws.diff("d", 2) and "-b1\n" in ws.diff("d", 2)
    ws.restore("d", 2)
    assert [ws.read(f"d/{name}.md") for name in "abc"] == ["a2", "b1", "c1"]


def test_history_follows_moves(make):
    ws = make({"d/a.md": "one"})
    ws.edit("d/a.md", "one", "two")
    ws.mv("d/a.md", "d/b.md")
    ws.mv("d", "e")
    ws.write("d/a.md", "unrelated")
    ws.edit("d/a.md", "unrelated", "other")
    assert listed(ws, "e/b.md") == [("mv", "e/b.md"), ("mv", "d/b.md"), ("edit", "d/a.md")]
    with pytest.raises(VikingError, match="is a move from viking://d/b"):
        ws.restore("e/b.md")
    ws.restore("e/b.md", 3)
    assert (ws.read("e/b.md"), ws.read("d/a.md")) == ("one", "other")


def test_versions_stay_with_their_note_when_a_name_is_used_again(make):
    ws = make({"draft.md": "removed"})
    ws.rm("draft.md")
    ws.write("draft.md", "v1")
    ws.edit("draft.md", "1", "2")
    ws.mv("draft.md", "final.md")
    assert listed(ws, "final.md") == [("mv", "final.md"), ("edit", "draft.md")]
    assert listed(ws, "draft.md") == [("rm", "draft.md")]
    ws.write("draft.md", "secret")
    ws.rm("draft.md", purge=True)
    with pytest.raises(VikingError, match="ask for viking://final"):
        ws.history("draft.md")
    ws.restore("final.md", 2)
    assert ws.read("final.md") == "v1"


def test_a_restore_spares_a_pinned_sidecar(make, root):
    ws = make({"d/a.md": "walrus"})
    ws.rm("d")
    ws.write("d/.abstract.md", "Mine.")
    ws.restore("d")
    assert (ws.read("d/a.md"), ws.abstract("d")) == ("walrus", "Mine.")


@pytest.mark.parametrize(
    "hide", [lambda root: os.unlink(root / "d/a.md"), lambda root: os.rename(root / "d", root / ".trash")]
)
def test_a_purge_reaches_a_note_that_was_deleted_or_hidden_by_hand(make, root, hide):
    ws = make({"d/a.md": "The code is qzxjkvw."})
    hide(root)
    is_hidden = (root / ".trash").exists()
    if is_hidden:
        ws.sync()
    ws.rm(".trash/a.md" if is_hidden else "d/a.md", purge=True)
    assert [path for path in root.rglob("*") if path.is_file() and b"zxjkvw" in path.read_bytes()] == []


def test_a_move_leaves_code_alone_and_warns_of_a_link_that_it_cannot_write(make):
    code = "`` `[[old]]` `` \\[[old]]\n\n    x = a[[old]]\n"
    ws = make({"old.md": "x", "a.md": f"[x](old.md) [[old.md]] {code}"})
    assert "mend it by hand" in ws.mv("old.md", "C#: notes.md", update_links=True).warnings[0]
    assert ws.read("a.md") == f"[x](C%23%3A%20notes.md) [[old.md]] {code}"


def test_a_removed_name_typed_composed(make):
    ws = make({unicodedata.normalize("NFD", "café.md"): "walrus"})
    ws.rm("café.md")
    ws.restore("café.md")
    assert ws.read("café.md") == "walrus"


def test_appends_keep_no_copies(make, root):
    ws = make({"log.md": "start\n"})
    for number in range(5):
        ws.append("log.md", f"entry {number}\n")
    assert ws.history("log.md") == [] and not (root / ".vikingfs/history").exists()


def test_nothing_is_pruned_unless_asked_for(make):
    ws = make({"a.md": "0", "b.md": "0"})
    for number in range(3):
        for name in "a.md", "b.md":
            ws.edit(name, str(number), str(number + 1))
    for call in (
        ws.prune_history,
        lambda: ws.prune_history(keep=-1),
        lambda: ws.restore("a.md", 9),
        lambda: ws.diff("c.md"),
    ):
        with pytest.raises(VikingError):
            call()
    assert ws.prune_history(older_than_days=1).versions == 0
    assert ws.prune_history("a.md", keep=1).versions == 2 and "-2\n+3" in ws.diff("a.md")
    assert ws.prune_history(keep=0).versions == 4 and ws.history() == []


@pytest.mark.parametrize("removed_first", [False, True])
def test_a_purge_leaves_the_text_in_no_file(make, root, removed_first):
    ws = make({"d/old.md": "# Qzxjkvw\n\nThe code is qzxjkvw for now.", "d/other.md": "Otters."}, model=True)
    ws.edit("d/old.md", "for now", "today")
    ws.rm("d")
    ws.restore("d")
    ws.mv("d/old.md", "d/new.md")
    assert found(ws, "qzxjkvw")[0] == "d/new.md"
    if removed_first:
        ws.rm("d/new.md")
    ws.rm("d/new.md", purge=True)
    assert [path for path in root.rglob("*") if path.is_file() and b"zxjkvw" in path.read_bytes()] == []
    assert found(ws, "otters") == ["d/other.md"] and len(ws.history("d/other.md")) == 1 and ws.doctor().ok
    assert ws._engine.index.db.value("SELECT count(*) FROM vectors WHERE key NOT IN (SELECT key FROM embedded)") == 0


def test_a_purge_names_where_copies_may_remain(make, root):
    needs("git")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    warnings = " ".join(make({"d/a.md": "secret", "d/.abstract.md": "Mine."}).rm("d/a.md", purge=True).warnings)
    assert "pinned sidecar viking://d/.abstract.md" in warnings and "git repository" in warnings


def test_a_move_mends_links_and_nothing_else(make, root):
    index = '[[plan#Dates|the plan]] [p](work/plan.md#dates "t") [[The Scheme]] [[other]] `[[plan]]`\r\n![m](work/map.png)\r\n'
    plan = "---\naliases: [the scheme]\n---\n[home](../index.md) ![m](map.png) [[other]]\n"
    ws = make(
        {"index.md": index.encode("utf-16"), "work/plan.md": plan, "work/map.png": b"\0", "other.md": "[[index]]"}
    )
    change = ws.mv("work/plan.md", "done/2026/final plan.md", update_links=True)
    assert sorted(change.updated) == ["viking://done/2026/final plan.md", "viking://index.md"]
    mended = index.replace("[[plan#", "[[final plan#").replace("work/plan.md", "done/2026/final%20plan.md")
    assert (root / "index.md").read_bytes() == mended.encode("utf-16")
    assert ws.read(change.uri) == plan.replace("../index", "../../index").replace("map.png", "../../work/map.png")
    ws.mv("work", "assets", update_links=True)
    assert "(assets/map.png)" in ws.read("index.md") and ws.links().broken == []


def test_the_commands(make, cli, root):
    make({"a.md": "one\n"})
    cli("edit", "a.md", "one", "two")
    assert "edit    viking://a.md" in cli("history", "a.md").stdout and "-one\n+two\n" in cli("diff", "a.md").stdout
    cli("restore", "a.md", "1")
    assert (root / "a.md").read_text() == "one\n"
    cli("history", "prune", code=1)
    assert cli("history", "prune", "a.md", "--keep", "1", "--json")["versions"] == 1
    assert "copies may remain" in cli("rm", "--purge", "a.md").stderr and os.listdir(root / ".vikingfs/history") == []
    put(root, {"b.md": "new"})
    assert "problem files" in cli("doctor", code=1).stdout and cli("doctor", "--fix", "--json")["ok"]
