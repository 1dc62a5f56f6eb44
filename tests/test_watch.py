"""Real watchdog events. Pitfalls 1 to 4 are here."""

import errno
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import COMMAND, eventually, found, git, needs, paths, put
from watchdog.observers.api import BaseObserver

from vikingfs.sync import touches, watcher


def test_an_edit_reaches_search_sidecars_and_ancestors(make, root):
    ws = make({"a/b/note.md": "Walruses rest on the ice."}, sync=False, watch=True)
    assert ws.status().watching
    put(root, {"a/b/note.md": "Otters sleep holding hands."})
    eventually(lambda: "Otters" in (root / "a/.overview.md").read_text())
    assert found(ws, "otters") == ["a/b/note.md"]
    put(root, {"a/.abstract.md": "Sea mammals."})
    eventually(lambda: "Sea mammals." in (root / ".overview.md").read_text())
    put(root, {".vikingignore": "b/\n"})
    eventually(lambda: found(ws, "otters") == [])
    ws.close()
    assert not ws.status().watching


def test_the_watcher_embeds_when_idle(make, root):
    ws = make(model=True, sync=False, watch=True)
    put(root, {"a.md": "The heating is serviced each October."})
    eventually(lambda: (status := ws.status()).files == 1 and status.pending == 0)
    assert found(ws, "furnace maintenance") == ["a.md"]


def save_by_rename(root):
    put(root, {"a.tmp": "otter"})
    os.replace(root / "a.tmp", root / "a.md")


def save_with_backup(root):
    os.rename(root / "a.md", root / "a.md~")
    put(root, {"a.md": "otter", ".a.md.swp": "otter", "#a.md#": "otter"})
    os.unlink(root / "a.md~")


def save_by_sed(root):
    needs("sed")
    subprocess.run(["sed", "-i", "s/walrus/otter/", "a.md"], cwd=root, check=True)


def save_by_vim(root):
    needs("vim")
    subprocess.run(
        ["vim", "-u", "NONE", "-i", "NONE", "-es", "+set backup", "+s/walrus/otter/", "+wq", "a.md"],
        cwd=root,
        check=True,
    )


def save_by_rsync(root):
    needs("rsync")
    put(root.parent, {"source/a.md": "otter"})
    subprocess.run(["rsync", "-a", f"{root.parent}/source/", root], check=True)


@pytest.mark.parametrize("save", [save_by_rename, save_with_backup, save_by_sed, save_by_vim, save_by_rsync])
def test_pitfall_01_saves_leave_one_entry_with_the_new_text(make, root, save):
    ws = make({"a.md": "walrus\n"}, watch=True)
    save(root)
    eventually(lambda: found(ws, "otter") == ["a.md"])
    assert found(ws, "walrus") == [] and ws.status().files == 1


@pytest.mark.embedded
def test_pitfall_02_one_edit_causes_one_sync_then_silence(make, root):
    ws, syncs = make({"d/a.md": "Walruses rest on the ice."}), []
    ws.watch(on_sync=syncs.append)
    save = root.parent / "next.md"
    save.write_text("Otters sleep holding hands.")
    os.replace(save, root / "d/a.md")
    eventually(lambda: syncs)
    time.sleep(1)
    settled = (root / ".vikingfs/index/catalog.sqlite-wal").stat().st_mtime_ns
    time.sleep(1.5)
    assert [sync.changed for sync in syncs] == [1]
    assert (root / ".vikingfs/index/catalog.sqlite-wal").stat().st_mtime_ns == settled


def test_pitfall_03_lost_events_are_made_up_at_start_and_on_a_timer(make, root, monkeypatch):
    ws = make({"a.md": "walrus"})
    put(root, {"b.md": "otter"})
    assert ws.status().unsynced == 1
    monkeypatch.setattr(touches.Touches, "on_any_event", lambda self, event: None)
    monkeypatch.setattr(watcher, "RESCAN_SECONDS", 0.1)
    ws.watch()
    assert found(ws, "otter") == ["b.md"]
    put(root, {"c.md": "narwhal"})
    eventually(lambda: found(ws, "narwhal") == ["c.md"])


def test_pitfall_03_polls_when_the_watch_limit_is_reached(make, root, monkeypatch, caplog):
    def refuse(self):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "start", refuse)
    ws = make(watch=True)
    put(root, {"a.md": "otter"})
    eventually(lambda: found(ws, "otter") == ["a.md"])
    assert "watch limit reached" in caplog.text


def test_pitfall_04_directories_moved_out_and_in(make, root, tmp_path):
    ws = make({"old/deep/a.md": "walrus"}, watch=True)
    put(tmp_path, {"outside/deep/b.md": "otter"})
    os.rename(root / "old", tmp_path / "old")
    os.rename(tmp_path / "outside", root / "new")
    eventually(lambda: found(ws, "otter") == ["new/deep/b.md"])
    put(root, {"new/deep/b.md": "narwhal"})
    eventually(lambda: found(ws, "narwhal") == ["new/deep/b.md"])
    eventually(lambda: ws.status().files == 1)


def test_pitfall_04_a_checkout_of_a_thousand_files(make, root):
    git(root, "init", "-q")
    for word in "otter", "walrus":
        put(root, {f"d{n % 10}/{n}.md": f"{word} {n}" for n in range(1000)})
        git(root, "add", ".")
        git(root, "commit", "-qm", word)
    ws = make(watch=True)
    git(root, "checkout", "-q", "HEAD~")
    eventually(lambda: len(ws.grep("otter")) == 1000, seconds=90)
    assert ws.grep("walrus") == []


def test_the_watcher_survives_the_loss_of_its_index(make, root):
    make({"a.md": "walrus"}, watch=True)
    shutil.rmtree(root / ".vikingfs/index", ignore_errors=True)
    put(root, {"b.md": "Otters sleep holding hands."})
    eventually(lambda: "Otters" in (root / ".overview.md").read_text())


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_watch_command(make, root, ending):
    ws = make({"a.md": "walrus"})
    with subprocess.Popen(
        [*COMMAND, "-C", root, "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            eventually(lambda: ws.status().watching)
            put(root, {"b.md": "otter"})
            eventually(lambda: paths(ws.grep("otter")) == ["b.md"])
        finally:
            process.send_signal(ending)
    assert process.returncode == (0 if ending == signal.SIGTERM else -ending)
    assert not ws.status().watching


def test_queries_are_handed_to_a_running_watcher(make, root, cli):
    make({"a.md": "The heating is serviced each October."}, model=True)
    queries = [("find", "furnace", "--trace"), ("recall", "furnace", "--json"), ("grep", "-C", "1", "heat")]

    def output(*arguments):
        result = cli(*arguments)
        return getattr(result, "stdout", result)

    alone = [output(*query) for query in queries]
    with tempfile.TemporaryDirectory() as runtime, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", runtime)
        with subprocess.Popen([*COMMAND, "-C", root, "watch"], stderr=subprocess.DEVNULL) as process:
            try:
                [address] = eventually(lambda: list(Path(runtime).glob("*/*")))
                assert address.parent.stat().st_mode & 0o077 == 0
                assert [output(*query) for query in queries] == alone
                assert " numpy\n" not in cli("find", "furnace", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
                assert "did you mean" in cli("find", "x", "--under", "aa.md", code=1).stderr
            finally:
                process.kill()
        assert output(*queries[0]) == alone[0]
