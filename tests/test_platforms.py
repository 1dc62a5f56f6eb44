"""Windows, acted out on any system, and a short tour of the dependencies for `make lowest` and `make newest`."""

import errno
import importlib
import os
import pkgutil
import subprocess
import time
from datetime import UTC, datetime
from itertools import count

import pytest
from conftest import COMMAND, eventually, found, put
from made_documents import docx, lines, paragraph, pdf

import vikingfs
from vikingfs import VikingError
from vikingfs.editing import history, journal
from vikingfs.errors import InputError, UnsafePathError
from vikingfs.tree import files, paths
from vikingfs.tree.long_files import LONG_BYTES

CREATED = 1_600_000_000_123_456_700


def test_every_module_imports():
    for module in pkgutil.walk_packages(vikingfs.__path__, "vikingfs."):
        if module.name != "vikingfs.agents.hermes_shim":  # it runs in Hermes's environment
            importlib.import_module(module.name)


def test_each_dependency_does_its_work(make, root, cli, served):
    documents = {
        "lease.pdf": pdf(lines("No walrus may be kept indoors.")),
        "memo.docx": docx(paragraph("Feed the narwhal on Fridays.")),
        "page.html": "<h1>Otters</h1><p>An otter holds hands.</p>",
    }
    notes = {"boiler.md": "---\ntags: [home]\n---\nThe heating is serviced each October.", ".vikingignore": "*.txt"}
    ws = make(documents | notes | {"left-out.txt": "A walrus."}, model=True)
    assert [found(ws, word)[0] for word in ("walrus", "narwhal", "otter")] == [*documents]
    assert found(ws, "furnace maintenance", tags=["home"]) == ["boiler.md"]
    assert "October" in ws.recall("when is the heating serviced", budget=200).text
    assert "boiler.md" in cli("ls", "--limit", "1").stdout

    api = served()
    put(root, {"new.md": "A puffin."})
    eventually(lambda: "new.md" in api.get("/api/v1/find?query=puffin").text)
    call = {"name": "grep", "arguments": {"pattern": "puf+in"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    assert "A puffin." in api.post("/mcp", json=request, headers={"Accept": "application/json, text/event-stream"}).text


def test_a_pipe_gets_utf_8_whatever_the_code_page(make, root):
    make({"a.md": "Café → 東京\n"})

    def run(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run([*COMMAND, "-C", root, *arguments], env=environment, capture_output=True, timeout=180)

    assert "Café → 東京\n".encode() in run("grep", "Caf").stdout
    assert "→.md".encode() in run("read", "→.md").stderr


@pytest.fixture
def windows(monkeypatch):
    """As in Python 3.12: by a file's name, `st_ctime` is its creation, but by a descriptor its last change."""

    def lstat(location, *, real=os.lstat, **options):
        fields, named = real(location, **options).__reduce__()[1]
        return os.stat_result(fields, named | {"st_ctime": CREATED / 1e9, "st_ctime_ns": CREATED})

    monkeypatch.setattr(os, "lstat", lstat)
    monkeypatch.setattr(files, "_SAFE_FLAGS", getattr(os, "O_BINARY", 0))
    monkeypatch.setattr(paths, "_DISK_FOLDS_NAMES", True)
    for module in files, history, paths:
        monkeypatch.setattr(module, "ON_WINDOWS", True)


def refusal(code):
    error = PermissionError(errno.EACCES, "Access is denied")
    error.winerror = code
    return error


def test_a_file_has_one_stamp_by_name_and_by_descriptor(windows, make, root):
    ws = make({"a.md": "One.\n", "long.md": "Some words.\n" * (LONG_BYTES // 10)})
    for name in "a.md", "long.md":
        os.utime(root / name, ns=(CREATED, CREATED))
        assert files.read_file(str(root / name)).stamp == files.stamp_at(str(root / name))
        ws.append(name, "Two.\n")
        ws.edit(name, "Two.", "Three.")
        assert ws.read(name).endswith("\nThree.\n")


def test_an_old_file_that_was_just_saved_is_not_trusted(windows, root, monkeypatch):
    put(root, {"a.md": "One."})
    saved = (root / "a.md").stat().st_mtime_ns
    monkeypatch.setattr(time, "time_ns", lambda: saved + 1000)
    assert files.trusted_stamp_at(str(root / "a.md")) == files.UNTRUSTED


@pytest.fixture
def held_open(monkeypatch):
    """Another program has a file open for so many tries, and then does `last` with it."""

    def hold(location, tries, last=lambda: None):
        left = count(tries - 1, -1)

        def guarded(real):
            def change(*names):
                if str(location) in names and (remaining := next(left)) >= 0:
                    if not remaining:
                        last()
                    raise refusal(32 if names[0] == str(location) else 5)
                return real(*names)

            return change

        for name in "replace", "rename":
            monkeypatch.setattr(os, name, guarded(getattr(os, name)))
        monkeypatch.setattr(files, "_PAUSE_SECONDS", 0)

    return hold


def test_a_change_waits_for_a_program_that_has_the_file_open(make, root, held_open):
    ws = make({"a.md": "One.\n", "b.md": "Two.\n", "c.md": "Three.\n"})
    held_open(root / "a.md", 3, lambda: put(root, {"a.md": "Saved meanwhile.\n"}))
    held_open(root / "b.md", 3)
    held_open(root / "c.md", 3)
    ws.append("a.md", "More.\n")
    ws.mv("b.md", "d.md")
    ws.rm("c.md")
    assert ws.read("a.md") == "Saved meanwhile.\nMore.\n"
    assert sorted(path.name for path in root.glob("?.md")) == ["a.md", "d.md"]


def test_a_file_that_stays_open_is_an_error(make, root, held_open):
    ws = make({"a.md": "One.\n"})
    held_open(root / "a.md", 10**6)
    with pytest.raises(VikingError, match="denied"):
        ws.append("a.md", "More.\n")
    assert ws.read("a.md") == "One.\n" and not list(root.glob(files.TEMP_PREFIX + "*"))


def test_read_only_files_can_be_erased(windows, root, monkeypatch):
    def is_writable(location, _=None):
        return bool(os.stat(location).st_mode & 0o200)

    def unlink(location, *, dir_fd=None, real=os.unlink):
        if not os.stat(location, dir_fd=dir_fd).st_mode & 0o200:
            raise refusal(5)
        real(location, dir_fd=dir_fd)

    put(root, {"a.md": "One.", "folder/b.md": "Two."})
    for path in root.rglob("*.md"):
        path.chmod(0o444)
    monkeypatch.setattr(os, "access", is_writable)
    monkeypatch.setattr(os, "unlink", unlink)
    for name in "a.md", "folder":
        history.remove_whole(str(root / name))
    assert not os.listdir(root)


def test_a_link_is_not_read_through(windows, root):
    put(root, {"a.md": "One."})
    (root / ".abstract.md").symlink_to("a.md")
    with pytest.raises(OSError, match="symbolic link"):
        files.read_file(str(root / ".abstract.md"))


def test_names_that_windows_would_take_for_others_are_refused(windows, make, root, monkeypatch):
    ws = make({"a.md": "# Why?\n\nBecause.\n", ".git/config": ""})
    for name in "a.md.", "folder /a.md", "why?.md", "a#b:stream.md":
        with pytest.raises(InputError, match="Windows allows no name"):
            ws.write(name, "Text.")
    assert "Because." in ws.read("a.md#Why?")

    lstat = os.lstat
    monkeypatch.setattr(os, "lstat", lambda location: lstat(str(location).replace("GIT~1", ".git")))
    with pytest.raises(UnsafePathError, match="short name"):
        ws.write("GIT~1/notes.md", "Text.")
    ws.write("draft~1.md", "Text.")
    assert (root / "draft~1.md").exists()


def test_versions_keep_their_order_on_a_coarse_clock(make, monkeypatch):
    looks = count()

    class Coarse(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.fromtimestamp(1.7e9 + next(looks) // 1000 / 64, UTC)

    ws = make({"a.md": "One."})
    monkeypatch.setattr(journal, "datetime", Coarse)
    ws.write("a.md", "Two.", overwrite=True)
    ws.edit("a.md", "Two.", "Three.")
    ws.restore("a.md", 2)
    assert ws.read("a.md") == "One."
