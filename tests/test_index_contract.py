"""What index/backend.py promises, asked of every back end through that interface alone."""

import math
import random
import threading

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from vikingfs.errors import IndexDamagedError
from vikingfs.index.codes import to_code
from vikingfs.index.opening import backend_of
from vikingfs.index.queries import Clause, Near, Scope, Search
from vikingfs.index.records import (
    NAME,
    TAG,
    Known,
    LinkRow,
    Node,
    Record,
    first_item,
    node_of,
    number_of,
    passage_items,
)
from vikingfs.models.embedders import Embedding
from vikingfs.notes.passages import Passage
from vikingfs.tree.home import Home


@pytest.fixture(params=["embedded", "postgres"])
def connect(request, root):
    """Each call stands for another process on the same workspace."""
    made = []
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")

    def connect():
        made.append(backend_of(Home(root)))
        return made[-1]

    yield connect
    for backend in made:
        backend.close()


@pytest.fixture
def index(connect):
    return connect().open()


def note(path, *texts, date="", **more):
    passages = [Passage(line, line, text) for line, text in enumerate(texts, 1)]
    return Record(Node(path, abstract=texts[0], date=date, stamp=7), passages, **more)


def folder(path, overview=""):
    return Record(Node(path, is_dir=True, abstract=f"The folder {path}"), overview=overview)


def store(index, *records):
    with index.write() as writer:
        for record in records:
            writer.put(record, writer.node(record.node.path))


def paths_of(view, items):
    by_id = {place.id: place.path for place in view.places(map(node_of, items))}
    return [by_id[node_of(item)] for item in items]


def matching(view, *terms, scope=Scope(), limit=100):  # noqa: B008
    [found] = view.match([Search("passages", [Clause("body", terms)], scope, limit)])
    return sorted(paths_of(view, list(found)))


def holding(index, *terms):
    with index.read() as view:
        return matching(view, *terms)


def axis(number):
    return np.eye(16, dtype=np.float32)[number]


def embed(index, vector_of):
    with index.write() as writer:
        for kind in "layers", "passages":
            texts = writer.unembedded(kind, 10_000)
            codes = {text.key: to_code(Embedding(vector_of(text.text), {}), with_words=False) for text in texts}
            writer.put_vectors(texts, codes)


def test_a_record_comes_back_as_it_was_put(index):
    passage = Passage(3, 5, 'It\'s 100% _odd_; "quoted" \\ 猫', ("Top", "Below"), "Ann")
    link = LinkRow("plan", "Plan", "Goals", 4, True)
    node = Node("a/né.md", stamp=-(2**62), hash="h", size=9, tokens=4, date="2024-05-01", title="T", abstract="A")
    store(index, folder("a", "The overview"), Record(node, [passage], [link], [("status", "open")]))
    reader = index.reader
    stored = reader.node("a/né.md")
    assert stored == node._replace(id=stored.id, passages=1)
    assert reader.nodes([stored.id, 999]) == reader.nodes_at(["a/né.md", "gone.md"]) == reader.children("a") == [stored]
    [item] = passage_items(stored)
    assert (node_of(item), number_of(item)) == (stored.id, 1)
    assert reader.passages([item, item + 1]) == {item: passage}
    assert reader.links_from([stored.id]) == reader.links_to(["plan", "other"]) == [("a/né.md", link)]
    assert reader.holders([("status", "open"), ("status", "shut")]) == {("status", "open"): ["a/né.md"]}
    assert reader.values([stored.id], "status") == ["open"]
    assert reader.overview(reader.node("a")) == "The overview"
    assert reader.totals() == (1, 1, 1)


def test_an_id_is_never_given_twice(index):
    store(index, note("a.md", "first"))
    ids = [index.reader.node("a.md").id]
    store(index, note("a.md", "second"))
    ids.append(index.reader.node("a.md").id)
    with index.write() as writer:
        writer.remove("a.md")
    store(index, note("b.md", "third"))
    assert ids[0] < ids[1] < index.reader.node("b.md").id
    assert index.reader.nodes(ids) == []
    assert holding(index, "first") == holding(index, "second") == []


def test_a_path_holds_what_is_below_it_and_no_lookalike(index):
    lookalikes = ["a b/x.md", "a.md", "a0/x.md", "ab/x.md", "A/x.md", "%/x.md", "_/x.md"]
    store(index, folder("a"), *(note(path, "word") for path in ["a/x.md", "a/deep/y.md", *lookalikes]))
    assert [place.path for place in index.reader.within("a")] == ["a", "a/deep/y.md", "a/x.md"]
    with index.read() as view:
        assert matching(view, "word", scope=Scope("a")) == ["a/deep/y.md", "a/x.md"]
        assert matching(view, "word", scope=Scope("%")) == ["%/x.md"]
    with index.write() as writer:
        assert writer.remove("a") == 2
    assert holding(index, "word") == sorted(lookalikes)


def test_a_failed_transaction_leaves_nothing(index):
    store(index, note("kept.md", "word"))
    revision = index.reader.revision()
    with pytest.raises(KeyError), index.write() as writer:
        writer.remove("kept.md")
        writer.put(note("new.md", "word"), None)
        assert [place.path for place in writer.within("")] == ["new.md"]
        raise KeyError
    assert index.reader.revision() == revision
    store(index, note("later.md", "word"))
    assert holding(index, "word") == ["kept.md", "later.md"]
    assert index.reader.revision() > revision


def test_a_view_keeps_its_moment_while_another_commits(connect):
    index, other = connect().open(), connect().open()
    store(index, note("a.md", "apricot"))
    with index.read() as view:
        writer = threading.Thread(target=store, args=(other, note("a.md", "banana"), note("b.md", "apricot")))
        writer.start()
        writer.join()
        assert matching(view, "apricot") == ["a.md"]
        assert [passage.text for passage in view.passages(passage_items(view.node("a.md"))).values()] == ["apricot"]
        assert view.node("b.md") is None
    assert holding(index, "apricot") == ["b.md"]


def test_a_reader_waits_for_no_writer(connect):
    index, other = connect().open(), connect().open()
    store(index, note("a.md", "apricot"))
    seen = []
    with index.write() as writer:
        writer.remove("a.md")
        reader = threading.Thread(target=lambda: seen.append(holding(other, "apricot")))
        reader.start()
        reader.join()
    assert seen == [["a.md"]]


SCOPED = [
    folder("work"),
    folder("work/Atlas"),
    note("work/Atlas/a.md", "word", date="2024-03-05", fields=[(TAG, "trip/rome")]),
    note("work/b.md", "word", date="2024-04-01", fields=[(TAG, "trip"), ("status", "open")]),
    note("c.md", "word", date="2025-01-01", fields=[(TAG, "triple"), ("project", "atlas")]),
    note("d.md", "word", fields=[("status", "open")]),
]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(), "abcd"),
        (Scope("work"), "ab"),
        (Scope("work/b.md"), "b"),
        (Scope(tags=("trip",)), "ab"),
        (Scope(tags=("trip", "trip/rome")), "a"),
        (Scope(fields=(("status", "open"),)), "bd"),
        (Scope("work", fields=(("status", "open"),)), "b"),
        (Scope(since="2024-04"), "bc"),
        (Scope(until="2024"), "ab"),
        (Scope(without=("work/Atlas", "d.md")), "bc"),
        (Scope(days=("2025-01-01",)), "c"),
        (Scope(days=()), ""),
        (Scope(project="atlas"), "ac"),
        (Scope(nodes=()), ""),
    ],
    ids=str,
)
def test_every_search_keeps_to_its_scope(index, scope, expected):
    store(index, *SCOPED)
    embed(index, lambda text: axis(0))

    def letters(paths):
        return "".join(sorted(path[-4] for path in paths if path.endswith(".md")))

    with index.read() as view:
        assert letters(place.path for place in view.places(view.select(scope))) == expected
        assert letters(matching(view, "word", scope=scope)) == expected
        assert view.term_counts([Clause("body", ("word",)), None], scope) == [len(expected)] * 2
        for found in view.nearest(axis(0), [Near("passages", scope, 10), Near("nodes", scope, 10)]):
            assert letters(paths_of(view, list(found))) == expected


def test_a_scope_applies_before_the_limit(index):
    better = [note(f"n{number}.md", "word word word") for number in range(300)]
    store(index, *better, note("weak.md", "word and much else besides", fields=[(TAG, "rare")]))
    embed(index, lambda text: axis(0) + 3 * axis(1) if "besides" in text else axis(0))
    with index.read() as view:
        weak = view.node("weak.md")
        for scope in Scope(tags=("rare",)), Scope(nodes=(weak.id,)), Scope("weak.md"):
            assert matching(view, "word", scope=scope, limit=1) == ["weak.md"]
            [found] = view.nearest(axis(0), [Near("passages", scope, 1)])
            assert found == {first_item(weak.id) + 1: pytest.approx(1 / math.sqrt(10), abs=0.02)}


def test_scores_are_bm25_with_the_callers_weights(index):
    chance = random.Random(1)
    words = [f"w{number}" for number in range(40)]
    texts = [chance.choices(words, k=chance.randint(3, 30)) for _ in range(60)]
    store(index, *(note(f"{number}.md", " ".join(text)) for number, text in enumerate(texts)))
    weights = {"w1": 2.0, "w2": 0.5, "w3": 1.0}
    oracle = BM25Okapi(texts, k1=1.2, b=0.75)
    oracle.idf = weights
    expected = {f"{number}.md": score for number, score in enumerate(oracle.get_scores(list(weights))) if score}
    clauses = [Clause("body", (term,), weight) for term, weight in weights.items()]
    with index.read() as view:
        every, best = view.match([Search("passages", clauses, Scope(), limit) for limit in (100, 3)])
        assert dict(zip(paths_of(view, list(every)), every.values(), strict=True)) == pytest.approx(expected, rel=1e-4)
        assert list(best.values()) == pytest.approx(sorted(expected.values(), reverse=True)[:3], rel=1e-4)


def test_a_phrase_needs_its_order(index):
    store(index, note("a.md", "red fox"), note("b.md", "fox red"), note("c.md", "red", "fox"))
    assert holding(index, "red", "fox") == ["a.md"]


def test_holding_tells_each_group_apart(index):
    words = [f"w{number}" for number in range(30)]
    store(index, note("a.md", " ".join(words[::2]), "w29 w1 w1 w1", "none"), note("other.md", "w1"))
    groups = [[Clause("body", (word,))] for word in words]
    groups += [[], [Clause("body", ("w29", "w1"))], [Clause("body", ("w1",)), Clause("body", ("w29",))]]
    with index.read() as view:
        node = view.node("a.md")
        items, held = view.holding(groups, [node.id], 100)
        rows = {
            number_of(int(item)): np.flatnonzero(column).tolist() for item, column in zip(items, held.T, strict=True)
        }
        assert rows == {1: list(range(0, 30, 2)), 2: [1, 29, 31, 32]}
        assert number_of(view.holding([groups[1], groups[0], groups[2]], [node.id], 1).items).tolist() == [2]


def test_surroundings_keep_to_the_scope(index):
    links = [LinkRow(name, name, "", line, True) for name, line in [("near", 1), ("far", 1), ("later", 2)]]
    targets = [
        note(f"{path}.md", "text", fields=[(NAME, path.split("/")[-1])]) for path in ("a/near", "far", "a/later")
    ]
    store(index, folder(""), folder("a"), folder("a/b"), note("a/b/c.md", "one", "two", links=links), *targets)
    embed(index, lambda text: axis(0) + axis(1) + axis(2) + axis(3) + axis(4) * ("folder" in text))
    with index.read() as view:
        source = view.node("a/b/c.md")
        first = passage_items(source)[0]
        places, cosines, linked = view.surroundings([source.id], Scope("a"), axis(4), [first])
    by_path = {place.path: cosines[first_item(place.id)] for place in places}
    assert by_path == pytest.approx({"a": 5**-0.5, "a/b": 5**-0.5, "a/b/c.md": 0}, abs=0.02)
    assert [(item, place.path) for item, place in linked] == [(first, "a/near.md")]


def test_the_nearest_of_very_many_is_found_as_they_grow(index):
    vectors = np.random.default_rng(0).standard_normal((2500, 130)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for path, numbers in ("a.md", range(2400)), ("b.md", range(2400, 2500)):
        store(index, note(path, *map(str, numbers)))
        embed(index, lambda text: vectors[int(text.split()[-1])])
        with index.read() as view:
            [found] = view.nearest(vectors[numbers[-1]], [Near("passages", Scope(), 1)])
            assert found == {passage_items(view.node(path))[-1]: pytest.approx(1, abs=0.01)}


def test_no_file_with_a_literal_is_missed(index):
    store(index, note("a.md", "Call getUserName(42)"), note("b/c.md", "GETUSERNAME"), note("d.md", "nothing"))
    with index.read() as view:
        assert {"a.md", "b/c.md"} <= set(view.containing(["tuserna"], ""))
        assert "a.md" in view.containing(["(4", "l g"], "")
        assert view.containing(["tuserna"], "b") == ["b/c.md"]


def test_a_vector_follows_its_text(index):
    store(index, note("a.md", "kept text", "old text"))
    assert index.reader.backlog() == (1, 2)
    embed(index, lambda text: axis(0))
    assert index.reader.backlog() == (0, 0)
    with index.write() as writer:
        writer.remove("a.md")
    store(index, note("moved/a.md", "kept text", "new text"))
    assert [text.text for text in index.reader.unembedded("passages", 10)] == ["new text"]
    kept, new = passage_items(index.reader.node("moved/a.md"))
    with index.read() as view:
        assert (
            list(view.vectors([kept, new])) == list(view.nearest(axis(0), [Near("passages", Scope(), 10)])[0]) == [kept]
        )
    with index.write() as writer:
        writer.reset_vectors("another model")
    assert (index.reader.vector_space(), index.reader.backlog()) == (("another model", 0), (1, 2))


def test_vectors_of_removed_and_grown_passages_are_not_found_however_many(connect, monkeypatch):
    monkeypatch.setattr("vikingfs.index.embedded.changes.SPARE_VECTORS", 10)
    index, other = connect().open(), connect().open()

    def near(view):
        return list(view.nearest(axis(0), [Near("passages", Scope(), 10)])[0])

    store(other, note("log.md", "first", "last"))
    for passages in 3, 30:
        store(other, note("gone.md", *map(str, range(passages))))
        embed(other, lambda text: axis(0) + axis(1) * (not text.isdigit()))
        with index.read() as view:
            assert "gone.md" in paths_of(view, near(view))
        with other.write() as writer:
            writer.remove("gone.md")
        with index.read() as view:
            assert sorted(near(view)) == list(passage_items(view.node("log.md")))
    with other.write() as writer:
        writer.extend(Record(log := writer.node("log.md"), [Passage(2, 2, "last, and more")]), 1)
    with index.read() as view:
        assert near(view) == [passage_items(log)[0]] and view.backlog() == (0, 1)


def test_a_view_finds_no_vector_that_came_after_it(index):
    def grow():
        store(index, note("b.md", "later"))
        embed(index, lambda text: axis(0))
        with index.read() as later:
            seen.extend(later.nearest(axis(0), [Near("passages", Scope(), 10)])[0])

    store(index, note("a.md", "earlier"))
    embed(index, lambda text: axis(0))
    seen = []
    with index.read() as view:
        (thread := threading.Thread(target=grow)).start()
        thread.join()
        assert len(seen) == 2
        assert paths_of(view, list(view.nearest(axis(0), [Near("passages", Scope(), 10)])[0])) == ["a.md"]


def test_a_vector_made_for_a_replaced_text_is_not_given_to_the_new_one(index):
    store(index, note("a.md", "old text"))
    [job] = index.reader.unembedded("passages", 10)
    store(index, note("a.md", "new text"))
    with index.write() as writer:
        writer.put_vectors([job], {job.key: to_code(Embedding(axis(0), {}), with_words=False)})
    assert [text.text for text in index.reader.unembedded("passages", 10)] == ["new text"]


def test_marks_last_as_long_as_their_path(index):
    store(index, folder(""), folder("a"), folder("a/b"))
    with index.write() as writer:
        writer.skip("a/b/x.md", 5, "binary")
        writer.skip("a/y.md", 6, "too large")
        writer.set_pin("a/b", "abstract", "hash", False)
        writer.mark_stale(["a/b"], notes_changed=True)
    reader = index.reader
    assert reader.seen_below("a", deep=True)["a/b"] == {"a/b/x.md": Known("skipped", 5)}
    assert list(reader.seen_below("a", deep=False)) == ["a"]
    assert (sorted(reader.stale_directories()), reader.pins()) == (["", "a", "a/b"], [("a/b", "abstract", True)])
    store(index, note("a/y.md", "smaller now"))
    with index.write() as writer:
        writer.remove("a/b")
    assert (reader.skipped(), reader.pins(), sorted(reader.stale_directories())) == ([], [], ["", "a"])
    assert reader.seen(["a/y.md", "a/b/x.md"]) == {"a/y.md": Known("note", 7)}


def test_a_discarded_build_takes_no_more_writes(connect):
    first, second = connect(), connect()
    index = first.open()
    store(index, note("a.md", "word"))
    with index.write() as writer:
        writer.set_milestone("complete", "yes")
    assert first.open() is index and second.open().is_complete
    assert all(audit() for audit in second.audits().values())
    second.discard()
    with pytest.raises(IndexDamagedError):
        store(index, note("b.md", "word"))
    rebuilt = first.open()
    assert rebuilt is not index and not rebuilt.is_complete and holding(rebuilt, "word") == []
