"""Many processes at once, processes that are killed, and a disk that fills."""

import itertools
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import assert_equals_a_rebuild, found, needs, put

from vikingfs import VikingError, Workspace

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["vikingfs.index.embedded.keywords", "vikingfs.retrieval.find", "filelock", "pytest"])


def page(mark):
    return f"page {mark} of the walrus book\n" * 150


def assert_whole(text):
    assert text == page(text.split()[1])


def busy_agent(root, number, operations):
    chance, appended = random.Random(number), 0
    with Workspace(root) as ws:
        for step in range(operations):
            action, shared = chance.random(), f"pages/{chance.randrange(3)}.md"
            if action < 0.2:
                log, word = f"logs/{chance.randrange(8)}.md", f"entry{number}x{appended}"
                assert ws.append(log, word).warnings == []
                assert [match.uri for match in ws.grep(rf"^{word}$")] == [f"viking://{log}"]
                appended += 1
            elif action < 0.3:
                assert ws.write(shared, page(f"{number}x{step}"), overwrite=True).warnings == []
            elif action < 0.6:
                assert_whole(ws.read(shared))
            elif action < 0.7:
                assert len(ws.ls("pages")) == 3 and "`2.md`" in ws.overview("pages")
            else:
                assert found(ws, "lighthouse") == ["fixed.md"]
                assert all(len(set(hit.text.split("\n"))) == 1 for hit in ws.find("walrus", under="pages").hits)
    return appended


def test_eight_processes_beside_a_watcher(make, root, sized, caplog):
    ws = make({f"pages/{n}.md": page(0) for n in range(3)} | {"fixed.md": "A lighthouse."}, watch=True)
    with processes.Pool(8) as pool:
        appended = pool.starmap(busy_agent, [(root, number, sized(30, 1250)) for number in range(8)], chunksize=1)
    written = [word for log in (root / "logs").glob("[0-9].md") for word in log.read_text().split()]
    assert sorted(written) == sorted(
        f"entry{number}x{n}" for number, count in enumerate(appended) for n in range(count)
    )
    ws.close()
    assert caplog.text == "" and ws.doctor().ok
    assert_equals_a_rebuild(ws, ["walrus", "entry0x1"])


def doomed(root, round_number, receipts):
    """Works until it is killed, and acknowledges each write once it has returned."""
    ws = Workspace(root)
    receipts.send(None)
    for step in itertools.count():
        mark = f"{round_number}x{step}"
        if round_number % 2:
            if round_number % 6 == 1:
                index = root / ".vikingfs/index"
                ws._engine.backend.discard() if "VIKINGFS_INDEX" in os.environ else shutil.rmtree(index)
            ws.sync()
            for number in range(8):
                put(root, {"save.tmp": f"The otter came on day {mark}."})
                os.replace(root / "save.tmp", root / f"d{number % 3}/{number}.md")
        else:
            ws.append("log.md", f"entry{mark}\n")
            receipts.send(f"entry{mark}")
            ws.write("page.md", page(mark), overwrite=True)
            receipts.send(f"page {mark} ")
            ws.mv(*(("here", "there") if (root / "here").exists() else ("there", "here")))


def test_kills_at_random_moments(make, root, sized):
    notes = {f"d{n % 3}/{n}.md": f"The otter is number {n}." for n in range(30)}
    make(notes | {"log.md": "", "page.md": page(0), "here/a.md": "A narwhal."}).close()
    chance, acknowledged = random.Random(0), []
    for round_number in range(sized(16, 200)):
        ours, theirs = processes.Pipe(duplex=False)
        process = processes.Process(target=doomed, args=(root, round_number, theirs))
        process.start()
        theirs.close()
        ours.recv()
        time.sleep(chance.uniform(0, 0.6))
        process.kill()
        process.join()
        assert process.exitcode == -9
        with pytest.raises(EOFError):
            while True:
                acknowledged.append(ours.recv())
        log, current = (root / "log.md").read_text(), (root / "page.md").read_text()
        assert re.fullmatch(r"(entry\d+x\d+\n)*", log)
        assert_whole(current)
        with Workspace(root) as ws:
            pages = {Path(version.kept).read_text()[:20] for version in ws.history("page.md")} | {current[:20]}
            everything = "\n".join([log, *pages])
            assert all(receipt in everything for receipt in acknowledged)
            assert len(found(ws, "otter", limit=99)) == 30 and len(found(ws, "narwhal")) == 1
            assert len(ws.grep("entry", "")) == log.count("\n") and ws.status().pinned == []
    assert acknowledged
    with Workspace(root) as ws:
        assert all(check.ok for check in ws.doctor().checks if check.name != "leftovers")
        assert_equals_a_rebuild(ws, ["otter"])


def fill_the_disk(disk, rounds):
    """Runs on a small file system of its own, with a little more room each round."""
    root, ballast = disk / "notes", disk / "ballast"
    put(root, {".vikingfs/config.toml": '[embedding]\nmodel = "none"', "d/page.md": page(0), "log.md": ""})
    Workspace(root).sync()
    expected_log, expected_page, refused = "", page(0), 0
    for number in range(rounds):
        ws = Workspace(root)
        ballast.write_bytes(b"x" * max(shutil.disk_usage(disk).free - number * 400_000 // rounds, 0))
        try:
            ws.append("log.md", f"entry{number}\n")
            expected_log += f"entry{number}\n"
            ws.write("d/page.md", page(number + 1), overwrite=True)
            expected_page = page(number + 1)
            ws.sync()
        except VikingError as error:
            assert re.search("space|full", str(error)), error
            refused += 1
        assert ((root / "log.md").read_text(), (root / "d/page.md").read_text()) == (expected_log, expected_page)
        ballast.unlink()
        ws.sync()
        assert ws.find("walrus").hits[0].text in expected_page and ws.doctor().ok
        ws.close()
    assert refused and expected_log


def test_a_full_disk(tmp_path, sized):
    needs("unshare", "mount")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=6m none "$0" && exec "$@"', tmp_path]
    if subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    code = f"import pathlib, test_processes; test_processes.fill_the_disk(pathlib.Path({str(tmp_path)!r}), {sized(12, 100)})"
    subprocess.run(
        [*mounted, sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True
    )
