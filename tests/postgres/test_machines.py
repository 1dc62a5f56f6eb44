"""Several processes with state folders of their own, a primary and a replica, and each of them failing."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cluster
import httpx2
import pytest
from conftest import assert_equals_a_rebuild, eventually, found, needs, put

from vikingfs import VikingError, Workspace

NOTES = {"boiler.md": "The heating is serviced each October.", "pets.md": "Our cat Turnip sees the vet in spring."}


@pytest.fixture
def primary(monkeypatch):
    needs(cluster.installed())
    with closing(cluster.Server()) as server:
        monkeypatch.setenv("VIKINGFS_INDEX", server.url)
        yield server


@pytest.fixture
def replica(primary, monkeypatch):
    with closing(cluster.Server(primary)) as server:
        monkeypatch.setenv("VIKINGFS_INDEX", cluster.url_of(primary, server))
        yield server


def catch_up(replica, primary):
    [(place,)] = primary.sql("SELECT pg_current_wal_lsn()")
    eventually(lambda: replica.sql("SELECT pg_last_wal_replay_lsn() >= %s", place)[0][0])


def finds(api, query):
    answer = api.get("/api/v1/find", params={"query": query, "limit": 99})
    assert answer.is_success, answer.text
    if any("is being changed" in warning for warning in answer.json()["warnings"]):
        return finds(api, query)  # a note that changes under three searches in a row is left out, and said to be
    return sorted({hit["uri"].removeprefix("viking://") for hit in answer.json()["hits"] if query in hit["text"]})


def test_a_note_written_while_the_database_is_down_is_indexed_later(make, root, tmp_path, primary):
    ws, other = make(NOTES), make(state_dir=tmp_path / "other")
    assert found(other, "cat") == ["pets.md"]
    primary.kill()
    assert "saved, but not yet indexed" in ws.write("new.md", "A walrus.").warnings[0]
    assert ws.session.append("talk", {"role": "user", "content": "An otter."}).added == 1
    with pytest.raises(VikingError, match=f"PostgreSQL at 127.0.0.1:{primary.port}.*refused"):
        other.find("cat")
    assert other.read("new.md") == "A walrus."
    primary.start()
    assert found(other, "walrus") == ["new.md"] and len(found(other, "otter")) == 1
    primary.kill()
    primary.start()
    assert ws.append("new.md", "A narwhal.").warnings == [] and found(other, "narwhal") == ["new.md"]


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [(b"COPY passages", False), (b"COMMIT", False), (b"COMMIT", "after"), (b"pg_advisory_unlock", False)],
)
def test_a_connection_that_breaks_in_a_write_or_a_search(make, postgres, monkeypatch, statement, verdict):
    def break_once(at):
        left = [verdict]
        relay.on_send = lambda data: left.pop() if left and at in data else True
        return left

    with closing(cluster.Relay(postgres)) as relay:
        monkeypatch.setenv("VIKINGFS_INDEX", relay.url)
        ws = make(NOTES)
        left = break_once(statement)
        assert ws.append("pets.md", "A walrus.").warnings == [] and not left
        left = break_once(b"ts_filter")
        assert [hit.text.count("walrus") for hit in ws.find("walrus").hits] == [1] and not left
        assert ws.doctor().ok
        assert_equals_a_rebuild(ws, ["walrus", "cat"])


def test_a_primary_that_dies_in_a_write(make, primary, monkeypatch):
    with closing(cluster.Relay(primary)) as relay:
        monkeypatch.setenv("VIKINGFS_INDEX", relay.url)
        ws = make(NOTES)
        relay.on_send = lambda data: b"COPY passages" not in data or primary.kill()
        assert "saved, but not yet indexed" in ws.edit("pets.md", "cat", "walrus").warnings[0]
        relay.on_send = lambda data: True
        primary.start()
        assert (found(ws, "walrus"), found(ws, "cat")) == (["pets.md"], []) and ws.doctor().ok
        assert_equals_a_rebuild(ws, ["walrus", "cat"])


def test_a_replica_answers_only_with_every_acknowledged_write(make, tmp_path, primary, replica):
    ws, other = make(NOTES), make(state_dir=tmp_path / "other")
    assert f"at 127.0.0.1:{primary.port},127.0.0.1:{replica.port}/postgres" in ws.status().index
    replica.sql("SELECT pg_wal_replay_pause()")
    ws.write("new.md", "A walrus.")
    assert found(other, "walrus") == ["new.md"]
    replica.sql("SELECT pg_wal_replay_resume()")
    catch_up(replica, primary)
    primary.kill()
    assert found(other, "cat") == ["pets.md"]
    primary.start()
    replica.kill()
    assert found(other, "cat") == ["pets.md"]


def test_a_failover_that_loses_commits_is_noticed_with_no_write_to_tell_of_it(make, primary, replica):
    ws = make(NOTES)
    catch_up(replica, primary)
    replica.kill()
    assert ws.edit("pets.md", "cat", "walrus").warnings == [] and found(ws, "walrus") == ["pets.md"]
    primary.kill()
    replica.start()
    replica.sql("SELECT pg_promote()")
    assert (found(ws, "walrus"), found(ws, "cat")) == (["pets.md"], [])


def test_two_servers_through_the_death_of_one_and_a_failover_that_loses_commits(
    make, root, tmp_path, primary, replica, served, endpoint
):
    notes = {f"old/{number}.md": f"The otter is number {number}." for number in range(40)}
    put(root, notes | {".vikingfs/config.toml": endpoint.config})
    relay = cluster.Relay(primary)
    first = served("--state-dir", tmp_path / "first", VIKINGFS_INDEX=cluster.url_of(relay, replica))
    second = served("--state-dir", tmp_path / "second")

    def append(api, word):
        return api.post("/api/v1/append", json={"uri": "log.md", "text": f"{word}\n\n"})

    def write_and_read(writer, reader, name):
        for word in (f"{name}{number}x" for number in range(6)):
            assert append(writer, word).json()["warnings"] == [] and finds(reader, word) == ["log.md"]

    with ThreadPoolExecutor() as pool:
        list(pool.map(write_and_read, (first, second), (second, first), ("east", "west")))
    assert len((root / "log.md").read_text().split()) == 12
    eventually(lambda: second.get("/api/v1/status").json()["pending"] == 0)
    embedded = Counter(text for *_, request in endpoint.requests for text in request["input"] if "otter" in text)
    assert len(embedded) >= 40 and set(embedded.values()) == {1}

    def kill_the_indexer(data):
        if b"COPY passages" in data:
            first.process.kill()
        return True

    relay.on_send = kill_the_indexer
    with pytest.raises(httpx2.TransportError):
        append(first, "beluga")
    first.process.wait()
    eventually(lambda: finds(second, "beluga") == ["log.md"])

    catch_up(replica, primary)
    replica.kill()
    assert second.post("/api/v1/write", json={"uri": "lost.md", "text": "A narwhal."}).json()["warnings"] == []
    primary.kill()
    assert "not yet indexed" in append(second, "puffin").json()["warnings"][0]
    assert second.get("/api/v1/find", params={"query": "otter"}).status_code == 507
    replica.start()
    replica.sql("SELECT pg_promote()")
    assert finds(second, "narwhal") == ["lost.md"] and finds(second, "puffin") == ["log.md"]
    second.process.terminate()
    second.process.wait()
    with Workspace(root, state_dir=tmp_path / "second") as ws:
        assert ws.doctor().ok
        assert_equals_a_rebuild(ws, ["otter", "narwhal", "beluga"])
    relay.close()
