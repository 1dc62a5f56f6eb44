import os

import pytest
from conftest import found, put

from vikingfs.sync.read_ahead import ReadAhead
from vikingfs.sync.reading import read_record
from vikingfs.tree.files import read_file
from vikingfs.tree.home import Home

NOTES = {f"d{n % 7}/{n}.md": f"# Note {n}\n\nThe crate{n} is in the [cellar](../x.md).\n" for n in range(1100)}


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_another_process_gives_the_same_records_and_may_die(root):
    put(root, NOTES | {"d0/7.md": b"\0binary"})
    paths = list(NOTES)
    with ReadAhead(Home(root), paths) as ahead:
        for path in paths[3], paths[5]:
            record, own = ahead.take(path), read_record(path, read_file(str(root / path)))
            assert (record.node._replace(stamp=0), *record[1:]) == (own.node._replace(stamp=0), *own[1:])
        assert ahead.take("d0/7.md") is None
        ahead._workers[0].kill()
        assert ahead.take(paths[-1]) is None


def test_a_note_that_changes_after_it_was_read_ahead_is_read_again(make, root):
    def edit_late(stage, done, total):
        if stage == "Reading" and done == total - 20:
            put(root, {last: "A walrus moved in.\n"})

    last = max(NOTES)
    ws = make(NOTES, progress=edit_late)
    assert ws._engine.index.reader.node(last).abstract == "A walrus moved in."
    assert found(ws, "crate500") == ["d3/500.md"]
