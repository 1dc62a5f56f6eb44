"""The embedded index beside PostgreSQL on loopback, which is started as the tests start it. Linux only."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from data import copy_notes, emptied, read_questions
from speed import compare, keywords_only, peak_megabytes, querying_megabytes, report, seconds

from vikingfs import Workspace
from vikingfs.index.records import Code

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import cluster

_SETTINGS = {"fsync": "on", "shared_buffers": "2GB", "max_wal_size": "8GB"}
_SIZE = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = %s::regnamespace AND relkind = 'r'"


def _use(url: str) -> None:
    os.environ["VIKINGFS_INDEX"] = url


def _opened(root: Path, url: str) -> Workspace:
    _use(url)
    return Workspace(root)


def _megabytes(server: cluster.Server, remote: Workspace, root: Path) -> str:
    [(size,)] = server.sql(_SIZE, remote.status().index.split()[-1])
    own = sum(file.stat().st_size for file in (root / ".vikingfs/index").rglob("*"))
    return f"{int(size) >> 20:,} MB; embedded {own >> 20:,} MB"


def _searches(name: str, server: cluster.Server, root: Path, own_root: Path, folder: Path) -> None:
    questions = read_questions(folder)
    asked = [(each["question"], each["under"]) for each in questions[:: len(questions) // 100 + 1]]
    server.sql("VACUUM")  # or autovacuum would run beside them
    with _opened(root, server.url) as remote, _opened(own_root, "") as local:
        pairs = [(partial(remote.find, *each), partial(local.find, *each)) for each in asked]
        for searches in pairs:
            for search in searches:
                search()
        compare(f"{name}, warm find", "embedded", pairs * 3)
        print(f"{name}, size: {_megabytes(server, remote, own_root)}")
    for kind, url, at in ("PostgreSQL", server.url, root), ("embedded", "", own_root):
        _use(url)
        peak = querying_megabytes(at, (text for text, _ in asked))
        print(f"{name}, memory while querying, {kind}: {peak} MB")


def _first_sync(name: str, server: cluster.Server, root: Path) -> None:
    times = []
    for kind, url in ("PostgreSQL", server.url), ("embedded", ""):
        _use(url)
        code = "import vikingfs; vikingfs.Workspace(sys.argv[1], sidecars=False).sync('none')"
        peaks: list[int] = []
        times.append(seconds(lambda: peaks.append(peak_megabytes(code, root))))  # noqa: B023
        print(f"{name}, first sync, {kind}: {times[-1]:.0f} s, {peaks[0]} MB")
    report(f"{name}, first sync", times[0], "embedded", times[1])


def _with_vectors(name: str, server: cluster.Server, root: Path, folder: Path, embed: str) -> None:
    """They are taken from the embedded index, so the time is that of storing them."""
    with _opened(folder / "workspace", "") as local, _opened(root, server.url) as remote:
        local.sync(embed)
        remote.sync("none")
        with closing(sqlite3.connect(folder / "workspace/.vikingfs/index/catalog.sqlite")) as catalog:
            rows = catalog.execute("SELECT key, code, signs FROM vectors LEFT JOIN word_vectors USING (key)")
            with remote._engine.index.write() as writer:
                writer.reset_vectors(local._engine.index.reader.vector_space()[0])
                writer.put_vectors([], {key: Code(code, signs or b"") for key, code, signs in rows})
        print(f"{name}, storing the vectors: {seconds(partial(remote.sync, embed)):.0f} s")
        for kind, workspace in ("PostgreSQL", remote), ("embedded", local):
            print(f"{name}, {kind}: {workspace.eval(folder / 'questions.jsonl').scores}")
    _searches(name, server, root, folder / "workspace", folder)


def run(locomo: Path, aws: Path, work: Path) -> None:
    with closing(cluster.Server(**_SETTINGS)) as server:
        one = keywords_only(copy_notes(aws / "workspace", work / "one"))
        _first_sync("AWS docs, keywords only", server, one)
        _searches("AWS docs, keywords only", server, one, one, aws)
        (one / ".vikingfs/config.toml").unlink()
        _with_vectors("AWS docs", server, one, aws, "layers")
        _with_vectors("LoCoMo", server, copy_notes(locomo / "workspace", work / "talks"), locomo, "all")
    _use("")


def run_tenfold(aws: Path, work: Path) -> None:
    ten = keywords_only(emptied(work / "ten"))
    first = copy_notes(aws / "workspace", ten / "0")
    for number in range(1, 10):
        shutil.copytree(first, ten / str(number), copy_function=os.link)
    with closing(cluster.Server(**_SETTINGS)) as server:
        _first_sync("Ten copies, keywords only", server, ten)
        _searches("Ten copies, keywords only", server, ten, ten, aws)
    _use("")
