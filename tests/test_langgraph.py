"""The LangGraph store: its files, its likeness to InMemoryStore, its search, and a real graph."""

import asyncio
import json
import operator
import random
import re
import subprocess
import sys
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from typing import Annotated, TypedDict

import pytest
from conftest import put, visible_files
from hypothesis import example, given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, Item, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from vikingfs import connect
from vikingfs.agents.langgraph import VikingStore
from vikingfs.agents.store_items.files import ItemFile, parse, render
from vikingfs.agents.store_items.names import is_cut, name_for, text_for
from vikingfs.errors import InputError
from vikingfs.notes.text import decode, encode

ANN = ("users", "ann")
AWKWARD = [
    *("", " ", "no", "null", "~", "1e5", "007", "2026-01-02", "---", "...", "a\n---\nb", "<<", "=", "# a", "\0"),
    *("one\r\ntwo three\r\n", "a b\rc\n", " two words ", "two words\n\n", "\nlate start", "\ufeffa b", "a\x85b\u2028"),
    *("see://below", "see://below/crlf", "text", "abstract", "Title", "_title", "created_at", "_created_at", "__index"),
]
TEXTS = st.sampled_from(AWKWARD) | st.text() | st.text(" \n\r\t-:#'\"|a.")
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=6)
NAMES = [
    *("ann", "Ann", "Ann=1", "a/b", "a%2Fb", "a\\b", "#a", "c:", "NUL", "a "),
    *("~$a", "caf\u00e9", "cafe\u0301", "straße", "strasse", "x" * 300, "x" * 301, "語" * 99, "\ud800"),
]
LABELS = ["ann", "Ann", "/", "*", "{a,b}", "#a", "con", "node_modules", "cafe\u0301", "x" * 300]
KEYS = [*NAMES, "", ".", "..", "../../out", ".git", ".abstract", "ann.md", "a.tmp", "con.txt", "a\0b", "a://b"]


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for name in "LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2":
        monkeypatch.setenv(name, "false")


@pytest.fixture
def ws(make):
    return make(sidecars=False)


@pytest.fixture
def store(ws):
    return VikingStore(ws)


def keys(items):
    return [item.key for item in items]


def exactly(value):
    """Tells 1 from 1.0 and True, and one order of keys from another."""
    return json.dumps(value)


@settings(max_examples=60, deadline=None, database=None)
@given(st.dictionaries(TEXTS, JSON, max_size=4))
@example({})
def test_any_json_value_comes_back_from_its_text(value):
    now = datetime.now(UTC)
    item = parse(decode(encode(render(ItemFile(value, now, now)))).text)
    assert (exactly(item.value), item.created_at, item.index) == (exactly(value), now, None)


def test_awkward_values_come_back_from_the_disk(store):
    values = [{text: text for text in AWKWARD}, {"n": [1, 1.0, True, -0.0, 1e17, 10**30, None, [], {}]}]
    for value in *values, *({"text": text} for text in AWKWARD if " " in text or "\n" in text):
        store.put(ANN, "k", value)
        assert exactly(store.get(ANN, "k").value) == exactly(value)


def test_what_is_not_json_or_would_expire_is_refused_with_its_whole_batch(store, root):
    endless = {}
    endless["again"] = endless
    for bad in (1,), {1}, b"a", date.min, float("nan"), {1: 2}, "\ud800", endless:
        with pytest.raises(InputError, match=r"value\['a'\]\[0\] .*JSON|holds itself"):
            store.batch([PutOp(ANN, "good", {"a": 1}), PutOp(ANN, "bad", {"a": [bad]})])
    with pytest.raises(InputError, match="is a dict"):
        store.put(ANN, "k", "text")
    with pytest.raises(InputError, match="field paths"):
        store.put(ANN, "k", {}, index="text")
    with pytest.raises(NotImplementedError, match="TTL"):
        store.batch([PutOp(ANN, "k", {}, ttl=5)])
    assert visible_files(root) == {}


@settings(max_examples=100, deadline=None, database=None)
@given(st.text() | st.text("aAsSßẞſıIİiσςΣKKeé\u0301\u0307/%=1. "))
@example("com¹.a")
def test_a_name_is_portable_and_stands_for_one_text(text):
    def folded(name):
        return unicodedata.normalize("NFD", name.upper().casefold())

    name = name_for(text)
    assert not re.search(r'[\0-\x1f<>:"/\\|?*~#]|^[. ]|[. ]$|^$|^com¹\.', name) and len(name.encode()) <= 120
    assert unicodedata.is_normalized("NFC", name) and (is_cut(name) or text_for(name) == text)
    twins = {text.upper(), text.lower(), text.casefold(), text.title(), unicodedata.normalize("NFD", text), name}
    assert all(folded(name_for(twin)) != folded(name) for twin in twins - {text})


def test_any_label_or_key_has_a_file_of_its_own(store, root):
    places = [(("keys",), key) for key in KEYS] + [((label,), "k") for label in LABELS]
    store.batch(PutOp(*place, {"n": n}) for n, place in enumerate(places))
    assert [store.get(*place).value["n"] for place in places] == list(range(len(places)))
    assert [(item.namespace, item.key) for item in store.search((), limit=99)] == places
    assert store.list_namespaces() == sorted({namespace for namespace, _ in places})
    files = visible_files(root)
    assert len({name.casefold() for name in files if name.startswith("store/")}) == len(files) == len(places)
    put(root, {f"store/{name_for('x' * 300)}/mine.md": "By hand."})
    assert sorted(keys(store.search(("x" * 300,)))) == ["k", "mine"]


def test_the_stored_form(store, ws, root):
    for name in "ann@example.com", "0b9c7f5e-6f0e-4c1d-9a57-3d2f8e1b4a66", "заметка 1", "日本語":
        assert name_for(name) == name
    assert [*map(name_for, ["Ann", "a/b", "con", ""])] == ["Ann=1", "a%2Fb", "con=0", "=0"]
    store.put(ANN, "diet", {"city": "Oslo", "description": "Ann is allergic to walnuts."})
    assert re.sub(r"'\d{4}-.*'", "T", (root / "store/users/ann/diet.md").read_text()) == (
        "---\ncity: Oslo\n_description: see://below\n_created_at: T\n_updated_at: T\n---\nAnn is allergic to walnuts.\n"
    )
    assert [entry.abstract for entry in ws.ls("store/users/ann", where={"city": "Oslo"})] == [
        "In Oslo. Ann is allergic to walnuts."
    ]


def test_an_edit_by_hand_is_returned_and_found(store, root):
    store.put(ANN, "diet", {"content": {"said": "Ann likes tea."}, "sure": True})
    assert keys(store.search(ANN, query="tea")) == ["diet"]
    file = root / "store/users/ann/diet.md"
    edited = file.read_text().replace("tea", "coffee").replace("sure: true", "sure: no\nsince: 2026-01-02")
    file.write_bytes(edited.replace("\n", "\r\n").encode())
    [item] = store.search(ANN, query="coffee")
    assert item.value == {"content": {"said": "Ann likes coffee."}, "sure": "no", "since": "2026-01-02"}


def test_any_note_in_a_namespace_is_an_item(store, root):
    store.put(ANN, "own", {"text": "Otters hold hands.", "n": 3})
    assert keys(store.search(ANN, query="otters")) == ["own"]
    broken = {"open": "---\na: [1\n---\nOtters.", "alias": "---\na: &a 1\nb: *a\n---\nOtters."}
    broken["deep"] = f"---\na: {'[' * 2000}{']' * 2000}\n---\nOtters."
    notes = {"To Do.md": "Feed the otters.\n", "b.txt": "---\nn: 5\n---\nOtters swim.", "binary.md": b"\0\1"}
    put(root / "store/users/ann", notes | {f"{key}.md": text for key, text in broken.items()})
    put(root / "store", {"My Notes/a.md": "Mine.", "v1.0/a.md": "No label has a dot.", "top.md": "In no namespace."})
    expected = {key: {"text": text} for key, text in broken.items()} | {"own": {"text": "Otters hold hands.", "n": 3}}
    expected |= {"To Do": {"text": "Feed the otters."}, "b.txt": {"n": 5, "text": "Otters swim."}}
    for query in None, "otters":
        assert {item.key: item.value for item in store.search(ANN, query=query)} == expected
    assert keys(store.search(ANN, filter={"n": {"$gt": 4}})) == ["b.txt"]
    assert store.list_namespaces() == [("My Notes",), ANN]
    store.put(("My Notes",), "a", {"text": "Changed."})
    assert (root / "store/My Notes/a.md").read_text().endswith("Changed.\n")
    store.delete(ANN, "To Do")
    assert store.get(ANN, "b.txt") and not (root / "store/users/ann/To Do.md").exists()


def test_an_ignored_path_is_an_error_that_names_the_fix(store, root):
    put(root, {".gitignore": "logs/\n"})
    with pytest.raises(InputError, match=r"add `!store/\*\*` to .vikingignore"):
        store.put(("logs",), "k", {"n": 1})
    assert list(visible_files(root)) == [".gitignore"]
    put(root, {".vikingignore": "!store/**\n"})
    store.put(("logs",), "k", {"n": 1})
    assert store.get(("logs",), "k").value == {"n": 1}


def test_an_update_keeps_created_at_and_history_restores(store, ws):
    store.put(ANN, "k", {"n": 1})
    first = store.get(ANN, "k")
    store.put(ANN, "k", {"n": 2})
    second = store.get(ANN, "k")
    assert second.created_at == first.created_at == first.updated_at < second.updated_at
    store.delete(ANN, "k")
    assert store.get(ANN, "k") is None and store.list_namespaces() == []
    ws.restore("store/users/ann/k.md", 2)
    assert store.get(ANN, "k") == first


def test_it_answers_as_the_in_memory_store_does(store):
    def plain(result):
        if isinstance(result, Item):
            return type(result), result.namespace, result.key, result.value, getattr(result, "score", None)
        return [plain(each) for each in result] if isinstance(result, list) else result

    def both(verb, *arguments, **options):
        expected = plain(getattr(model, verb)(*arguments, **options))
        twin = rng.choice(["", "a"]) + verb
        result = getattr(store, twin)(*arguments, **options)
        assert plain(result if twin == verb else asyncio.run(result)) == expected, (twin, arguments, options)

    def value():
        return {"n": pick([0, 1, 2.5, "2", True]), "in": {"m": pick([1, 2]), "list": [pick("xy"), {"z": 1}]}}

    model, rng = InMemoryStore(), random.Random(1)
    pick, namespaces = rng.choice, [("b", "x"), ("a",), ("a", "X", "y"), ("ab", "y"), ("a", "x")]
    filters = [None, {}, {"n": 1}, {"no": None}, {"in": {"m": 2}}, {"in": {"list": ("x", {})}}, {"n": {"m": 1}}]
    filters += [{"n": {name: 2}} for name in ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")]
    filters += [{"n": {"$gt": 0, "$lt": "2.5"}, "in": {"m": {"$ne": 1}}}, {"in": {"$eq": {"m": 1}}}]
    paths = [None, ("a",), ("*",), ("*", "x"), ("y",), ("a", "*", "y"), ("*",) * 4]
    for namespace in namespaces:  # InMemoryStore goes on listing one that has been emptied
        both("put", namespace, "stays", value())
    for n in range(30):
        namespace, key = pick(namespaces), pick("qpr")
        puts = [PutOp(namespace, each, pick([value(), value(), None])) for each in (key, pick("qpr"))]
        if n % 3 == 0:
            both("batch", [puts[0], GetOp(namespace, key), puts[1], SearchOp(namespace)])
        elif n % 3 == 1:
            both("put", namespace, key, value()) if puts[0].value else both("delete", namespace, key)
        both("get", namespace, key)
        page = {"limit": pick([0, 2, 99, 99]), "offset": pick([0, 0, 1, 3])}
        both("search", namespace[: pick([0, 1, 1, 3])], filter=filters[n % len(filters)], **page)
        both("list_namespaces", prefix=pick(paths), suffix=pick([None, *paths]), max_depth=pick([None, 1, 2]), **page)
    for each in model, store:
        with pytest.raises(ValueError, match=r"\$in"):
            each.search((), filter={"n": {"$in": [1]}})


def test_a_query_misses_nothing_behind_better_hits_or_copies(store, root):
    same = "Otters, otters and more otters were seen by the weir this morning."
    put(root / "store/zoo", {f"{n}.md": f"---\nn: {n}\n---\n{same if n < 30 else f'Otters {n}'}\n" for n in range(130)})
    store.put(ANN, "weak", {"text": "A long day, with rain, a late train, a cold supper and one otter.", "n": -1})
    store.put(ANN, "other", {"text": "Nothing of the kind.", "n": -1})
    assert (
        keys(store.search((), query="otters", filter={"n": -1})) == keys(store.search(ANN, query="otters")) == ["weak"]
    )
    items = store.search((), query="otters", limit=999)
    assert len(set(keys(items))) == len(items) == 131
    assert [item.score for item in items] == sorted((item.score for item in items), reverse=True)
    assert keys(store.search((), query="otters", offset=98, limit=5)) == keys(items[98:103])
    assert store.search(("nobody",), query="otters") == []


def test_a_query_honours_index(store):
    value = {"said": "Likes herons.", "tags": ["ponds"], "aside": "Something longer, on the subject of otters."}
    for key, index in {"all": None, "none": False, "some": ["said", "tags"], "missing": ["nothing"]}.items():
        store.put(ANN, key, value, index=index)
    for query, expected in {"herons": ["all", "some"], "ponds": ["all", "some"], "otters": ["all"]}.items():
        assert sorted(keys(store.search(ANN, query=query))) == expected
    assert len(store.search(ANN)) == 4


def test_a_put_is_found_by_meaning_however_much_waits_to_be_embedded(make, endpoint, root):
    store = VikingStore(make(model=True, config=endpoint.config, sidecars=False))
    put(root, {"long.md": "".join(f"Paragraph {n}. {'Words go here. ' * 40}\n\n" for n in range(200))})
    store.put(ANN, "tea", {"text": "Ann likes tea."})
    assert keys(store.search(ANN, query="tea")) == ["tea"]
    store.put(ANN, "boiler", {"text": "The heating is serviced in October.", "room": "cellar"}, index=["text"])
    assert keys(store.search(ANN, query="furnace", limit=1)) == ["boiler"]
    assert keys(store.search(ANN, query="cellar furnace", limit=1)) == ["boiler"]


def test_threads_share_a_store(store):
    def work(n):
        start.wait()
        store.put(ANN, "shared", {"text": f"otter {n}"})
        created = store.get(ANN, "shared").created_at
        for _ in range(2):
            store.put(ANN, str(n), {"text": f"heron {n}"})
            assert str(n) in keys(store.search(ANN, query="heron"))
            store.delete(ANN, str(n))
        return created

    start = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(4)))) == 1
    assert keys(store.search(ANN)) == ["shared"]


def test_the_event_loop_runs_while_a_put_waits(store, ws, monkeypatch):
    async def main():
        asyncio.get_running_loop().call_soon(has_run.set)
        await store.aput(ANN, "k", {"n": 1})

    has_run, write = threading.Event(), ws.write
    monkeypatch.setattr(ws, "write", lambda *arguments: has_run.wait(10) and write(*arguments))
    asyncio.run(main())
    assert store.get(ANN, "k").value == {"n": 1}


class State(TypedDict):
    said: str
    recalled: Annotated[list[str], operator.add]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_graph_remembers_across_conversations(store, is_async):
    def remember(state: State, *, store: BaseStore):
        items = store.search(ANN, query=state["said"])
        store.put(ANN, state["said"], {"memory": state["said"]})
        return {"recalled": [item.value["memory"] for item in items]}

    async def aremember(state: State, *, store: BaseStore):
        items = await store.asearch(ANN, query=state["said"])
        await store.aput(ANN, state["said"], {"memory": state["said"]})
        return {"recalled": [item.value["memory"] for item in items]}

    def say(thread, text):
        arguments = {"said": text}, {"configurable": {"thread_id": thread}}
        return (asyncio.run(graph.ainvoke(*arguments)) if is_async else graph.invoke(*arguments))["recalled"]

    builder = StateGraph(State).add_node("remember", aremember if is_async else remember).add_edge(START, "remember")
    graph = builder.compile(store=store, checkpointer=InMemorySaver())
    assert say("monday", "I am allergic to walnuts.") == []
    assert say("tuesday", "Any walnuts in this cake?") == ["I am allergic to walnuts."]


def test_it_works_through_a_server(make, served, root):
    make().close()
    api = served()
    with connect(api.url, api.token) as remote:
        store = VikingStore(remote, under="viking://agent/graph")
        assert store.get(ANN, "a/B") is None
        for text in "Likes tea.", "Likes otters.\r\n":
            store.put(ANN, "a/B", {"text": text, "n": 1})
        [item] = store.search(("users",), query="otters", filter={"n": 1})
        assert (item.key, item.value["text"], store.list_namespaces()) == ("a/B", text, [ANN])
        assert (root / "agent/graph/users/ann/a%2FB=4.md").exists()
        store.delete(ANN, "a/B")
        assert store.search(()) == []


def test_without_the_extra_the_import_names_it():
    script = "import sys; sys.modules['langgraph'] = None; import vikingfs.agents.langgraph"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert re.search(r'ImportError: .*pip install "vikingfs\[langgraph\]"$', result.stderr)
