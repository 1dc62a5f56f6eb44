"""A watcher that is suspended, held up or failing makes no answer stale, and `status` says so."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from conftest import COMMAND, eventually, found, holders, paths, put

from vikingfs import limits
from vikingfs.background.tending import WhenIdle
from vikingfs.errors import TooSlowError
from vikingfs.sync import watcher

# Suspends itself in the middle of indexing, with the index locked.
SUSPENDING = """
import os, signal, sys, time
from vikingfs import Workspace
from vikingfs.index.embedded.changes import Changes
ws, put = Workspace(sys.argv[1], watch=True), Changes.put
def suspend(*given):
    Changes.put = put
    os.kill(os.getpid(), signal.SIGSTOP)
    return put(*given)
Changes.put = suspend
print(flush=True)
time.sleep(300)
"""


@pytest.fixture
def start():
    processes = []

    def run(*command):
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


def test_a_suspended_watcher_is_not_relied_on(make, root, cli, start):
    ws = make({"a.md": "walrus"})
    process = start(*COMMAND, "-C", root, "watch")
    eventually(lambda: ws.status().watching)
    process.send_signal(signal.SIGSTOP)
    assert "suspended" in eventually(lambda: ws.status().watcher_problem) and not ws.status().watching
    for word, search in ("otter", lambda: found(ws, "otter")), ("seal", lambda: paths(ws.grep("seal"))):
        put(root, {f"{word}.md": word})
        assert search() == [f"{word}.md"]
    put(root, {"c.md": "narwhal"})
    assert "c.md" in cli("find", "narwhal").stdout and f"process {process.pid} is suspended" in cli("status").stdout
    process.send_signal(signal.SIGCONT)
    eventually(lambda: ws.status().watching)


def test_one_that_is_suspended_with_the_index_locked_blocks_nobody(make, root, cli, start, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 20)  # waiting for it is then an error
    ws = make({"a.md": "walrus"})
    process = start(sys.executable, "-c", SUSPENDING, root)
    process.stdout.readline()
    put(root, {"b.md": "otter"})
    eventually(lambda: "suspended" in ws.status().watcher_problem)
    assert found(ws, "otter") == ["b.md"] and "b.md" in cli("find", "otter").stdout
    assert ws.write("d/c.md", "narwhal").warnings == [] and found(ws, "narwhal") == ["d/c.md"]
    with pytest.raises(TooSlowError, match="suspended"):
        ws.rm("a.md", purge=True)
    process.send_signal(signal.SIGCONT)
    eventually(lambda: ws.status().watching and found(ws, "narwhal") == ["d/c.md"])
    ws.rm("a.md", purge=True)
    assert holders(root, "walrus") == [] and found(ws, "otter") == ["b.md"]


def test_one_that_is_held_up_is_not_relied_on(make, root, monkeypatch):
    monkeypatch.setattr(watcher, "_STUCK_SECONDS", 1.5)
    ws, released = make({"a.md": "walrus"}), threading.Event()
    ws.watch(on_sync=lambda _: released.wait(60))
    try:
        put(root, {"b.md": "otter"})
        assert "held up" in eventually(lambda: ws.status().watcher_problem) and not ws.status().watching
        put(root, {"c.md": "narwhal"})
        assert found(ws, "narwhal") == ["c.md"]
    finally:
        released.set()
    eventually(lambda: ws.status().watching)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (watcher.Watcher, "_sync"),
        (watcher.Touches, "_note"),
        (watcher.Watcher, "_embed_backlog"),
        (WhenIdle, "__call__"),
    ],
)
def test_an_unexpected_error_is_reported_and_survived(make, root, caplog, owner, name):
    ws = make({"a.md": "walrus"}, watch=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, lambda *_: 1 / 0)
        put(root, {"b.md": "otter"})
        eventually(lambda: "ZeroDivisionError" in ws.status().watcher_problem and "Traceback" in caplog.text)
        assert ws.status().watching == (name != "_sync")
    put(root, {"c.md": "Narwhals have tusks."})
    eventually(lambda: "Narwhals" in (root / ".overview.md").read_text())
    eventually(lambda: ws.status().watching and not ws.status().watcher_problem)


def test_watch_ends_whichever_thread_gets_the_signal(make, root, start):
    ws = make()
    process = start(*COMMAND, "-C", root, "watch")
    eventually(lambda: ws.status().watching)
    # On Linux, a signal sent to a thread's id is taken by that thread.
    threads = os.listdir(tasks) if os.path.isdir(tasks := f"/proc/{process.pid}/task") else [process.pid]
    os.kill(max(map(int, threads)), signal.SIGTERM)
    assert process.wait(60) == 0 and not ws.status().watching
