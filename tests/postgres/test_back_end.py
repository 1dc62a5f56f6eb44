"""What is particular to an index in PostgreSQL, on one machine."""

import json
import random
import shutil
from contextlib import closing

import cluster
import numpy as np
import pytest
from conftest import all_bytes, assert_equals_a_rebuild, found, git, put
from test_index_contract import axis, embed, note, paths_of, store

from vikingfs import VikingError, Workspace
from vikingfs.index.postgres import connections, view
from vikingfs.index.queries import Clause, Near, Scope, Search

pytestmark = pytest.mark.usefixtures("on_postgres")

NOTES = {
    "home/boiler.md": "---\ntags: [house]\n---\nThe heating is serviced each October, says the [[plumber]].",
    "home/plumber.md": "Ana Ruiz, of Canal Street.",
    "pets.md": "Our cat Turnip sees the vet in spring.",
}


def schema_of(ws):
    return ws.status().index.split()[-1]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://postgres:hunter2@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://postgres:hun@ter2@127.0.0.1:{port}/postgres", "write @ as %40"),
        ("postgresql://postgres:hun/ter2@127.0.0.1:{port}/postgres", "write @ as %40"),
        ("postgresql://postgres:hun%ter2@127.0.0.1:{port}/postgres", "write @ as %40"),
        ("postgres:/postgres:hunter2@127.0.0.1:{port}/postgres", "must begin with postgresql://"),
    ],
)
def test_a_wrong_address_is_named_without_its_password(cli, root, postgres, url, cause):
    put(root, NOTES)
    result = cli("find", "cat", code=1, env={"VIKINGFS_INDEX": url.format(port=postgres.port)})
    assert cause in result.stderr and "ter2" not in result.stderr and "hun" not in result.stderr


def test_the_password_is_in_no_answer_or_file_and_no_text_is_in_the_state_folder(make, root, postgres, cli):
    ws = make(NOTES)
    assert f"PostgreSQL at 127.0.0.1:{postgres.port}/postgres, schema vikingfs_" in cli("status").stdout
    assert cluster.PASSWORD not in f"{ws.status()} {ws.doctor()} {all_bytes(root)}"
    assert b"Turnip" not in all_bytes(root / ".vikingfs") and ws.doctor().ok


def test_machines_with_state_folders_of_their_own_share_their_settings(root, tmp_path):
    with Workspace(root, state_dir=tmp_path / "state") as ws:
        ws.init()
    assert (root / ".vikingfs/config.toml").exists() and not (tmp_path / "state/config.toml").exists()


def test_clones_and_copies_have_an_index_each(make, root, tmp_path):
    ws = make(NOTES)
    for arguments in ["init"], ["add", "."], ["commit", "-m", "Notes"], ["clone", root, tmp_path / "clone"]:
        git(root, *arguments)
    assert not (tmp_path / "clone/.vikingfs/shared").exists()
    shutil.copytree(root, tmp_path / "copy")
    for name in "clone", "copy":
        with Workspace(tmp_path / name) as other:
            other.edit("pets.md", "cat", name)
            assert (found(other, name), found(other, "cat")) == (["pets.md"], [])
            assert (found(ws, name), found(ws, "cat")) == ([], ["pets.md"])


def test_a_disk_image_that_has_gone_its_own_way_is_refused(make, root):
    ws = make(NOTES)
    ledger = root / ".vikingfs/shared" / schema_of(ws)
    as_in_the_image = ledger.read_bytes()
    ws.write("new.md", "A walrus.")
    ledger.write_bytes(as_in_the_image)
    with pytest.raises(VikingError, match="another copy of this folder"):
        ws.find("cat")
    assert "another copy" in ws.write("other.md", "An otter.").warnings[0]
    shutil.rmtree(ledger.parent)
    assert found(ws, "otter") == ["other.md"]


@pytest.mark.parametrize(
    "damage",
    [
        "DROP SCHEMA {0} CASCADE",
        "DROP TABLE {0}.passage_terms",
        "DROP TABLE {0}.meta",
        "UPDATE {0}.meta SET value = '[0, 1, \"auto\"]' WHERE key = 'signature'",
    ],
)
def test_an_index_that_is_gone_or_outdated_is_made_again(make, root, postgres, damage):
    ws = make(NOTES)
    postgres.sql("CREATE TABLE IF NOT EXISTS public.meta AS SELECT 'theirs' AS key, '' AS value")
    postgres.sql(damage.format(schema_of(ws)))
    with Workspace(root) as later:
        assert found(later, "cat") == found(ws, "cat") == ["pets.md"]
    assert ws.doctor().ok and postgres.sql("TABLE public.meta") == [("theirs", "")]


def test_doctor_mends_and_clean_drops(make, root, postgres):
    ws = make(NOTES, model=True)
    name = schema_of(ws)
    postgres.sql(f"UPDATE {name}.term_counts SET count = 9 WHERE lexeme = 'bcat'")
    assert [check.name for check in ws.doctor().checks if not check.ok] == ["keywords"]
    assert ws.doctor(fix=True).ok and ws.status().pending == 0 and found(ws, "furnace")[0] == "home/boiler.md"
    postgres.sql(f"UPDATE {name}.meta SET value = %s WHERE key = 'signature'", json.dumps([999, 1, "auto"]))
    with Workspace(root) as older:
        with pytest.raises(VikingError, match="a later release"):
            older.find("cat")
        older.clean()
    assert postgres.sql("SELECT to_regnamespace(%s)", name) == [(None,)]


def test_a_role_needs_only_to_create_schemas_and_is_told_what_the_database_lacks(make, postgres, monkeypatch):
    postgres.sql(f"CREATE ROLE agent LOGIN PASSWORD '{cluster.PASSWORD}'")
    postgres.sql("CREATE DATABASE team")
    postgres.sql("GRANT CREATE ON DATABASE team TO agent")
    monkeypatch.setenv("VIKINGFS_INDEX", cluster.url_of(postgres, user="agent", database="team"))
    with pytest.raises(VikingError, match="run CREATE EXTENSION vector"):
        make(NOTES, model=True)
    postgres.sql("CREATE SCHEMA addons; GRANT USAGE ON SCHEMA addons TO agent", database="team")
    postgres.sql("CREATE EXTENSION vector SCHEMA addons", database="team")
    assert found(make(model=True), "furnace")[0] == "home/boiler.md"


def test_text_that_postgres_cannot_hold_or_index_as_it_is(make):
    chance = random.Random(0)
    noise = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=3500))
    deep = "/".join(noise[start : start + 200] for start in range(0, 3200, 200)) + "/deep.md"
    words = "\n".join(f"{noise[:40]} {noise[:40]}z{number}" for number in range(22_000))
    notes = {
        deep: f"---\n{noise[:900]}: {'猫' * 490}\n---\nA walrus, [[{noise[:290]}]] and [a link]({noise[:1900]}).",
        "marks.md": "O'Neil's ŉ ⑴ back\\slash 100% :* & | ! <-> ? %s'); DROP TABLE nodes; -- otter",
        "wide.md": f"A narwhal.\n\n{words}".encode("utf-16"),  # so that it is read whole
    }
    ws = make(notes)
    assert ws.status().skipped == [] and found(ws, "walrus") == [deep] and found(ws, "narwhal") == ["wide.md"]
    for query in notes["marks.md"], "ŉ", "⑴", "otter \0 \ud800", '"back\\slash"':
        assert found(ws, query) == ["marks.md"]
    assert found(ws, "otter", where={"a\0": "%s?"}) == [] and ws.doctor().ok
    assert_equals_a_rebuild(ws, ["walrus"])


def test_a_purge_leaves_no_word_in_either_index_or_says_so(make, root, postgres, monkeypatch):
    ws = make(NOTES | {"secret.md": "The xylocarp is in the attic."})
    monkeypatch.delenv("VIKINGFS_INDEX")
    assert "index in PostgreSQL" in make().rm("pets.md", purge=True).warnings[0]
    files = (
        "SELECT count(*) FROM pg_class WHERE relnamespace = %s::regnamespace AND relkind IN ('r', 'i') "
        "AND position('xylocarp' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"
    )
    postgres.sql("CHECKPOINT")
    assert postgres.sql(files, schema_of(ws))[0][0] > 0
    assert "write-ahead log" in ws.rm("secret.md", purge=True).warnings[0] and b"xylocarp" not in all_bytes(root)
    postgres.sql("CHECKPOINT")
    assert postgres.sql(files, schema_of(ws)) == [(0,)]


@pytest.mark.parametrize("narrowing", [{}, {"under": "home"}, {"tags": ["house"]}, {"since": "2020"}], ids=str)
def test_a_search_takes_at_most_six_round_trips(make, postgres, monkeypatch, narrowing):
    with closing(cluster.Relay(postgres)) as relay:
        monkeypatch.setenv("VIKINGFS_INDEX", relay.url)
        ws = make(NOTES, model=True)
        ws.find("cat")
        ws.edit("pets.md", "spring", "autumn")
        ws.sync()
        for trips in 6, 5:  # the first after a change also asks whether its scope is indexed
            relay.sent.clear()
            assert found(ws, "was the heating serviced last year", **narrowing)[0] == "home/boiler.md"
            assert len([data for data in relay.sent if b"ROLLBACK" not in data]) == trips  # nobody waits for that


def test_the_best_of_very_many_matches_are_found_in_any_scope(make, monkeypatch):
    chance, words = random.Random(0), ["alpha", "bravo", "charlie", "delta", "echo"]

    def passage():
        return " ".join([*chance.sample(words, 2), *(f"w{chance.randrange(999)}" for _ in range(60))]) + "\n\n"

    notes = {f"d{n % 2}/{n}.md": "---\ntags: [all]\n---\n" + "".join(passage() for _ in range(40)) for n in range(50)}
    ws = make(notes)
    ws.write("d1/best.md", "---\ntags: [all, rare]\n---\n" + " ".join(words))
    monkeypatch.setattr(view, "_NARROW", 100)
    clauses = [Clause("body", (word,), 1 + place / 10) for place, word in enumerate(words)]
    with ws._engine.index.read() as opened:
        for scope in Scope(), Scope("d1"), Scope(without=("d0",)), Scope(tags=("all",)), Scope(tags=("rare",)):
            [best] = opened.match([Search("passages", clauses, scope, 1)])
            assert [passage.text for passage in opened.passages(best).values()] == [" ".join(words)]


def test_the_nearest_in_a_wide_scope_are_found_where_the_graph_gives_up(make, monkeypatch):
    monkeypatch.setattr(view, "_NARROW", 0)
    monkeypatch.setitem(connections._SETTINGS, "hnsw.max_scan_tuples", "1")
    index, chance = make()._engine.index, np.random.default_rng(0)
    store(index, note("near.md", *map(str, range(400))), note("far.md", "far one", "far two"))
    embed(index, lambda text: chance.normal(0, 0.1, 16).astype(np.float32) + axis(int("far" in text)))
    with index.read() as opened:
        for scope, expected in (
            (Scope("near.md"), "near"),
            (Scope("far.md"), "far"),
            (Scope(without=("near.md",)), "far"),
        ):
            [nearest] = opened.nearest(axis(0), [Near("passages", scope, 2)])
            assert paths_of(opened, list(nearest)) == [f"{expected}.md"] * 2
