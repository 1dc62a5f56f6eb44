import os
from pathlib import Path

import pytest
from conftest import found, paths, put, visible_files

from vikingfs import VikingError, Workspace


def test_each_write_is_found_by_the_next_query_of_another_workspace(make, root):
    ws, other = make(), make()
    assert found(other, "walrus") == []
    ws.write("viking://zoo/a.md", "A walrus.")
    assert found(other, "walrus") == ["zoo/a.md"]
    ws.append("zoo/a.md", "An otter.\n")
    assert ws.read("zoo/a.md") == "A walrus.\nAn otter.\n" and paths(other.grep("otter")) == ["zoo/a.md"]
    ws.edit("zoo/a.md", "walrus", "seal")
    assert found(other, "walrus") == [] and "seal" in (root / "zoo/.overview.md").read_text()
    ws.mkdir("sea/deep")
    assert ws.mv("zoo/a.md", "sea").uri == "viking://sea/a.md"
    assert found(other, "seal") == ["sea/a.md"] and not (root / "zoo/.abstract.md").exists()
    ws.rm("sea")
    assert found(other, "seal") == [] and paths(other.ls()) == ["zoo"]


def test_what_is_destroyed_goes_to_history_first(make):
    ws = make({"d/a.md": "one", "d/photo.png": b"\0\1", "d/.secret": "x"})
    assert Path(ws.write("d/a.md", "two", overwrite=True).kept).read_text() == "one"
    assert Path(ws.edit("d/a.md", "two", "three").kept).read_text() == "two"
    kept = Path(ws.rm("d").kept)
    assert [(kept / name).read_bytes() for name in ("a.md", "photo.png", ".secret")] == [b"three", b"\0\1", b"x"]


@pytest.mark.parametrize(
    ("call", "builtin"),
    [
        (lambda ws: ws.write("a.md", "new"), FileExistsError),
        (lambda ws: ws.write("d", "new", overwrite=True), IsADirectoryError),
        (lambda ws: ws.write("a.md/x.md", "new"), NotADirectoryError),
        (lambda ws: ws.write("n.md", b"bytes"), ValueError),
        (lambda ws: ws.write("new/n.md", "half \ud800 a pair"), ValueError),
        (lambda ws: ws.append("a.md", "nul \0"), ValueError),
        (lambda ws: ws.edit("a.md", "absent", "x"), ValueError),
        (lambda ws: ws.edit("a.md", "tea", "x"), ValueError),
        (lambda ws: ws.edit("a.md", "", "x"), ValueError),
        (lambda ws: ws.edit("absent.md", "a", "b"), FileNotFoundError),
        (lambda ws: ws.edit("d/b.md", "ha ha", "x"), ValueError),
        (lambda ws: ws.append("a.md#heading", "x"), ValueError),
        (lambda ws: ws.write("new/", "x"), ValueError),
        (lambda ws: ws.write("new/" + "x" * 300, "x"), ValueError),
        (lambda ws: ws.mkdir("a.md"), FileExistsError),
        (lambda ws: ws.mv("a.md", "d/b.md"), FileExistsError),
        (lambda ws: ws.mv("a.md", "a.md"), FileExistsError),
        (lambda ws: ws.mv("d", "d/inner"), ValueError),
        (lambda ws: ws.mv("absent.md", "b.md"), FileNotFoundError),
        (lambda ws: ws.rm("viking://"), ValueError),
    ],
)
def test_a_refused_change_changes_nothing(make, root, call, builtin):
    ws = make({"a.md": "tea and tea", "d/b.md": "ha ha ha"})
    before = visible_files(root), sorted(os.listdir(root))
    with pytest.raises(builtin) as caught:
        call(ws)
    assert isinstance(caught.value, VikingError)
    assert (visible_files(root), sorted(os.listdir(root))) == before


def test_edit_can_replace_every_occurrence(make):
    ws = make({"a.md": "tea and tea"})
    ws.edit("a.md", "tea", "rum", replace_all=True)
    assert ws.read("a.md") == "rum and rum"


def test_permissions_are_kept_in_the_note_and_in_history(make, root):
    ws = make({"a.md": "private"})
    (root / "a.md").chmod(0o600)
    ws.append("a.md", "more")
    kept = ws.edit("a.md", "more", "less").kept
    assert {os.stat(file).st_mode & 0o777 for file in (root / "a.md", kept)} == {0o600}


def test_a_write_is_flushed_before_and_after_it_takes_its_place(make, root, monkeypatch):
    ws = make({"a.md": "old"})
    steps, fsync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: steps.append(os.fstat(fd).st_ino) or fsync(fd))
    monkeypatch.setattr(os, "replace", lambda a, b: steps.append(os.path.basename(b)) or replace(a, b))
    kept = ws.write("a.md", "new", overwrite=True).kept
    swap = steps.index("a.md")
    assert {(root / "a.md").stat().st_ino, os.stat(kept).st_ino} <= set(steps[:swap])
    assert root.stat().st_ino in steps[swap:]


def test_a_hand_edit_during_an_append_is_not_lost(make, root, monkeypatch):
    ws = make({"a.md": "one\n"})
    fsync = os.fsync

    def editor_saves(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        put(root, {"a.md": "one\nby hand\n"})

    monkeypatch.setattr(os, "fsync", editor_saves)
    ws.append("a.md", "by agent\n")
    assert ws.read("a.md") == "one\nby hand\nby agent\n"


def test_a_write_that_will_not_be_indexed_warns(make):
    ws = make({".gitignore": "drafts/\n"})
    assert "ignored" in ws.write("drafts/a.md", "x").warnings[0]
    assert "include" in ws.write("data.csv", "x").warnings[0]
    assert ws.write("a.md", "x").warnings == []


def test_init_for_an_agent_keeps_what_is_there(root):
    put(root, {"user/USER.md": "- Likes tea.\n"})
    with Workspace(root) as ws:
        ws.init(agent=True)
        assert paths(ws.ls()) == ["agent", "peers", "resources", "sessions", "user"]
        assert ws.read("user/USER.md") == "- Likes tea.\n"
