import os
import sqlite3
from contextlib import closing

import pytest
from conftest import found, put

from vikingfs.index.embedded import store
from vikingfs.upkeep import doctor

NOTES = {"d/a.md": "The heating is serviced each October.", "b.md": "Simmer the lentils."}


def sql(statement):
    def run(root):
        with closing(sqlite3.connect(root / ".vikingfs/index/catalog.sqlite", isolation_level=None)) as connection:
            connection.execute(statement)

    return run


def flip_a_bit(root):
    path = next((root / ".vikingfs/index/passages").glob("*.idx"))
    data = path.read_bytes()
    path.write_bytes(bytes([data[0] ^ 1]) + data[1:])


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda root: put(root, {"b.md": "Changed by hand."}), "files"),
        (sql("UPDATE nodes SET hash = 'wrong' WHERE path = 'b.md'"), "files"),
        (lambda root: os.unlink(root / "d/.overview.md"), "sidecars"),
        (sql("DELETE FROM passages"), "catalog"),
        (lambda root: os.truncate(root / ".vikingfs/index/catalog.sqlite", 9000), "catalog"),
        (flip_a_bit, "keywords"),
        (sql("DELETE FROM vectors WHERE key = (SELECT min(key) FROM vectors)"), "vectors"),
        (lambda root: put(root, {"d/.vikingfs-tmp-0a1b": "half"}), "leftovers"),
    ],
)
@pytest.mark.embedded
def test_damage_is_reported_and_then_fixed(make, root, monkeypatch, damage, check):
    monkeypatch.setattr(doctor, "_ABANDONED_SECONDS", -1)
    healthy = make(NOTES, model=True)
    assert healthy.doctor().ok
    healthy.close()
    damage(root)
    ws = make(model=True, sync=False)
    assert check in [found.name for found in ws.doctor().checks if not found.ok]
    repaired = ws.doctor(fix=True)
    assert repaired.ok and check in [found.name for found in repaired.checks if found.fixed]
    assert ws.doctor().ok and found(ws, "furnace")[0] == "d/a.md"


def test_a_missing_model_and_a_low_watch_limit(make, tmp_path, monkeypatch):
    put(tmp_path, {"limit": "2\n"})
    monkeypatch.setattr(doctor, "_WATCH_LIMIT", tmp_path / "limit")
    diagnosis = make(NOTES, model=True, config='[embedding]\nmodel = "./absent"\n').doctor(fix=True)
    assert [check.name for check in diagnosis.checks if not check.ok] == ["models", "watch limit"]


@pytest.mark.embedded
def test_an_outdated_index_is_rebuilt_unasked_and_keeps_its_vectors(make, monkeypatch, caplog):
    make(NOTES, model=True).close()
    monkeypatch.setattr(store, "VERSION", store.VERSION + 1)
    report = make(model=True, sync=False).sync()
    assert (report.added, report.embedded, report.pending) == (2, 0, 0) and "rebuilding" in caplog.text
