"""No verb loses a save, a permission or a byte, and one that is killed is finished by the next."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import chat_of, holders, put, visible_files
from hypothesis import given
from hypothesis import strategies as st

from vikingfs import Workspace
from vikingfs.errors import ConflictError, InputError, StorageError
from vikingfs.index.embedded.store import Store
from vikingfs.notes.text import decode, in_the_form_of

FACT = "---\nstatus: active\ndate: 2026-01-01\n---\nKeeps bees.\n"
FILES = {
    "a.md": "One. [[b]]\n",
    "b.md": "Two.\n",
    "agent/MEMORY.md": "- Likes tea.\n",
    "agent/skills/tea/SKILL.md": "---\nname: tea\ndescription: For tea.\n---\nBoil.\n",
    "peers/ann/card.md": "- Has hens.\n",
    "peers/annie/card.md": "- Has ducks.\n",
    "peers/ann/facts/a.md": FACT,
    "peers/ann/facts/b.md": FACT,
}
WRITERS = {
    "edit": ("a.md", lambda ws: ws.edit("a.md", "Uno", "Eins")),
    "append": ("a.md", lambda ws: ws.append("a.md", "More.\n")),
    "restore": ("a.md", lambda ws: ws.restore("a.md")),
    "update links": ("a.md", lambda ws: ws.mv("b.md", "c.md", update_links=True)),
    "memory add": ("agent/MEMORY.md", lambda ws: ws.memory.add("Likes jam.")),
    "memory replace": ("agent/MEMORY.md", lambda ws: ws.memory.replace("tea", "Likes coffee.")),
    "skill": (
        "agent/skills/tea/SKILL.md",
        lambda ws: ws.skill.add("tea", "Steep.", description="Tea.", overwrite=True),
    ),
    "merge": ("peers/ann/card.md", lambda ws: ws.peer.merge("annie", "ann")),
    "consolidate": ("peers/ann/facts/b.md", lambda ws: ws.consolidate(apply=True)),
}
ACL = "system.posix_acl_access"


@pytest.fixture
def ws(make):
    workspace = make(FILES)
    workspace.edit("a.md", "One", "Uno")
    return workspace


@pytest.mark.parametrize("writer", WRITERS)
def test_a_save_during_any_wait_for_the_disk_survives(writer, ws, root, monkeypatch):
    (note, change), fsync, saves = WRITERS[writer], os.fsync, []

    def save_at(wanted):
        waits = iter(range(999))

        def slow_fsync(descriptor):
            if next(waits) == wanted:
                saves.append(f"Typed by hand {wanted}.")
                put(root, {note: f"{(root / note).read_text()}\n{saves[-1]}\n"})
            fsync(descriptor)

        return slow_fsync

    for moment in range(99):
        monkeypatch.setattr(os, "fsync", save_at(moment))
        try:
            change(ws)
            break
        except ConflictError:
            assert saves[-1] in (root / note).read_text()
    assert saves and all(holders(root, save) for save in saves)


@pytest.mark.parametrize("writer", WRITERS)
def test_mode_acl_and_attributes_are_kept_in_the_note_and_in_history(writer, ws, root):
    note, change = WRITERS[writer]
    entries = (
        (1, 6, -1),
        (2, 4, 1234),
        (4, 0, -1),
        (16, 4, -1),
        (32, 0, -1),
    )  # one more user may read, the group may not
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(root / note, ACL, acl)
        os.setxattr(root / note, "user.xdg.tags", b"tax")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    before, old = (root / note).read_bytes(), {version.id for version in ws.history(note)}
    change(ws)
    assert (root / note).read_bytes() != before
    for file in root / note, *(version.kept for version in ws.history(note) if version.id not in old):
        assert (os.getxattr(file, ACL), os.getxattr(file, "user.xdg.tags")) == (acl, b"tax")
        assert os.stat(file).st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "old",
    [
        "- 会議は月曜日です。\n".encode("shift_jis"),
        "- Šťastný žluťoučký kůň.\r\n".encode("cp1250"),
        "- Встреча в понедельник.\n".encode("cp1251"),
        b"- Mixed\r\n- line\n- ends\r",
    ],
)
def test_bytes_that_a_change_does_not_touch_stay(make, root, old):
    ws = make({"agent/MEMORY.md": old + b"- Likes rum.\n", "a.md": old + b"Rum.\n"})
    ws.memory.add("Likes tea.")
    ws.memory.replace("rum", "Likes gin.")
    ws.memory.remove("tea")
    ws.write("a.md", ws.read("a.md").replace("Rum", "Gin"), overwrite=True)
    assert (root / "agent/MEMORY.md").read_bytes() == old + b"- Likes gin.\n"
    assert (root / "a.md").read_bytes() == old + b"Gin.\n"


def test_a_change_that_would_have_to_reencode_is_refused(make, root):
    old = "- Встреча в понедельник.\n".encode("cp1251")
    ws = make({"agent/MEMORY.md": old})
    with pytest.raises(InputError, match=r"MEMORY\.md was not changed.*save the note as UTF-8"):
        ws.memory.add("Любит чай.")
    assert (root / "agent/MEMORY.md").read_bytes() == old
    ws.write("agent/MEMORY.md", "- Любит чай.\n", overwrite=True)
    assert (root / "agent/MEMORY.md").read_text() == "- Любит чай.\n"


@given(st.text("ab é\n\r"), st.text("ab é\n"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_a_rewritten_file_reads_as_the_new_text(old, new, codec):
    try:
        assert decode(in_the_form_of(old.encode(codec), new)).text == new
    except InputError:
        assert "\n" in old and "\r" in old.replace("\r\n", "")


def test_what_a_person_adds_to_a_summary_survives(make, root):
    ws = make()
    summary = root / ws.session.commit("s", chat_of("I keep bees in the garden.")).summary_uri.removeprefix("viking://")
    text = summary.read_text().replace("---\n", "---\nfollowup: call the vet\n", 1).replace("# Summary", "# Hive talk")
    summary.write_text(
        text.replace("\n<!-- vikingfs", "- [ ] buy wax\n- [supplier](https://example.com)\n\n<!-- vikingfs")
    )
    ws.session.commit("s", chat_of("And I keep hens too."))
    assert all(
        words in summary.read_text() for words in ("followup: call the vet", "- [ ] buy wax", "[supplier]", "hens")
    )
    assert holders(root, "Hive talk")
    summary.write_text("All my own words.\n")
    ws.session.commit("s", chat_of("And one goat."))
    assert holders(root, "All my own words.")


def test_frontmatter_in_a_rollup_survives_its_repair(make, root):
    ws = make()
    ws.session.commit("s", chat_of(*(f"The kite number {n} flew over the hill." for n in range(10))))
    [rollup] = (root / "sessions/ladder").rglob("2*.md")
    rollup.write_text(rollup.read_text().replace("---\n", "---\nmood: windy\n", 1))
    ws.edit(ws.session.show("s").uris[0].partition("#")[0], "kite", "balloon", replace_all=True)
    assert "balloon" in rollup.read_text() and "mood: windy" in rollup.read_text()
    ws.rm(ws.session.show("s").uri)
    assert not rollup.exists() and holders(root, "mood: windy")


def test_a_merge_keeps_the_prose_of_both_cards(make):
    ws = make(
        {
            "peers/ann/card.md": "# Ann\n\nNot before noon.\n\n- Bees.\n",
            "peers/annie/card.md": "# A\n\nEpipen.\n\n- Hens.\n",
        }
    )
    assert ws.peer.merge("annie", "ann").card == ["Bees.", "Hens."]
    assert ws.read("peers/ann/card.md") == "# Ann\n\nNot before noon.\n\n- Bees.\n- Hens.\n\nEpipen.\n"


def test_link_updates_leave_what_was_said(make):
    ws = make({"plan.md": "The plan.\n", "a.md": "[[plan]]"})
    said = "We agreed to rename [[plan]] and [the plan](/plan.md) next week."
    summary = ws.session.commit("s", chat_of(said)).summary
    assert ws.mv("plan.md", "road.md", update_links=True).updated == ["viking://a.md"]
    assert (ws.session.show("s").messages[0]["content"], ws.session.show("s").summary) == (said, summary)


DOOMED = """
import os, sys
from vikingfs import Workspace
ws, steps = Workspace(sys.argv[1]), iter(range(9999))
def dying(step):
    return lambda *given: os._exit(9) if next(steps) == int(sys.argv[2]) else step(*given)
for name in "replace", "rename", "link", "fsync":
    setattr(os, name, dying(getattr(os, name)))
"""


def killed(template, tmp_path, call, stride):
    """Copies of a workspace in which the call was killed, each a few steps later than the last."""
    for moment in range(0, 999, stride):
        copy = tmp_path / f"killed-{moment}"
        subprocess.run(["cp", "-a", template, copy], check=True)
        code = subprocess.run([sys.executable, "-c", DOOMED + call, copy, str(moment)]).returncode
        if not code:
            assert moment > 2 * stride
            return
        assert code == 9
        with Workspace(copy) as ws:
            yield ws


def notes_of(ws):
    return {name: data for name, data in visible_files(Path(ws.root)).items() if not Path(name).name.startswith(".")}


def test_a_killed_move_is_finished_by_any_verb(make, root, tmp_path, sized):
    # Mended twice, the first link of a/plan.md would be taken for its second.
    files = {"a/plan.md": "[x](x.md) [y](../x.md)\n", "a/x.md": "X\n", "x.md": "Y\n", "n.md": "[it](a/plan.md)\n"}
    before = notes_of(original := make(files))
    original.close()
    outcomes = set()
    for ws in killed(root, tmp_path, "ws.mv('a/plan.md', 'a/b/road.md', update_links=True)", sized(2, 1)):
        ws.ls()
        outcomes.add(notes_of(ws) == before)
        if notes_of(ws) != before:
            assert (ws.read("a/b/road.md"), ws.read("n.md")) == (
                "[x](../x.md) [y](../../x.md)\n",
                "[it](a/b/road.md)\n",
            )
            assert ws.history("a/b/road.md")[-1].moved_from == "viking://a/plan.md"
    assert outcomes == {True, False}


def test_a_killed_move_can_be_repeated_after_a_hand_edit(make, root, tmp_path):
    make({"plan.md": "Plan.\n", "m.md": "[it](plan.md)\n", "n.md": "[it](plan.md)\n"}).close()
    for ws in killed(root, tmp_path, "ws.mv('plan.md', 'road.md', update_links=True)", 3):
        if "plan" in (note := Path(ws.root, "n.md")).read_text():
            note.write_text("Typed. [it](plan.md)\n")
            assert ws.mv("plan.md", "road.md", update_links=True).uri == "viking://road.md"
            assert note.read_text() == "Typed. [it](road.md)\n"


def test_a_killed_review_is_applied_whole_or_not_at_all(make, root, tmp_path, sized):
    original = make()
    original.session.commit("s", chat_of("I live in Oslo.", "Noted.", "I work at Kiln.", "Good.", "I speak Finnish."))
    packet = original.review.build()
    answer = {"packet": packet["packet"], "promote": [fact["id"] for fact in packet["candidates"]]}
    original.close()
    counts = {len(ws.fact.list()) for ws in killed(root, tmp_path, f"ws.review.apply({answer})", sized(2, 1))}
    assert counts == {0, 3}


def test_a_killed_purge_is_finished_by_any_verb(make, root, tmp_path, sized):
    original = make()
    session = original.session.commit("s", chat_of(*["I work at Zorblax."] * 10)).uri
    original.consolidate(apply=True)
    original.snapshot("frozen")
    original.close()
    outcomes = set()
    for ws in killed(root, tmp_path, f"ws.rm({session!r}, purge=True)", sized(3, 1)):
        outcomes.add(is_there := bool(ws.session.list()))
        assert len(ws.fact.list()) == is_there
        assert is_there or holders(Path(ws.root), "orblax") == []
    assert outcomes == {True, False}


def test_a_note_saved_after_a_killed_purge_is_not_erased(make, root, tmp_path):
    make({"d/sub/a.md": "The zorblax."}).close()
    for ws in killed(root, tmp_path, "ws.rm('d', purge=True)", 2):
        put(Path(ws.root), {"d/sub/b.md": "Something new."})
        assert ws.read("d/sub/b.md") == "Something new."


def test_a_purge_that_is_finished_late_erases_nothing_newer(make, root):
    ws = make({"a.md": "The zorblax."})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "scrub", lambda _: os.mkdir("/no/room"))
        with pytest.raises(StorageError, match="not yet erased everywhere"):
            ws.rm("a.md", purge=True)
        ws.write("a.md", "Something new.")
        ws.rm("a.md")
        assert not ws.doctor().ok
    make().restore("a.md")
    assert ws.read("a.md") == "Something new." and holders(root, "orblax") == []
