"""Ways in which tools that index hand-edited markdown go wrong. The other numbers are in the watch, CLI and model tests."""

import errno
import os
import shutil
import subprocess
import sys
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import KEYWORDS_ONLY, found, paths, put, visible_files

from vikingfs import VikingError, Workspace
from vikingfs.notes.passages import MAX_CHARS


def fail_on(monkeypatch, function, suffix, code=errno.EACCES):
    """Tests may run as root, whom permissions do not stop."""
    real = getattr(os, function)

    def failing(path, *arguments, **options):
        if str(path).endswith(suffix):
            raise OSError(code, os.strerror(code), path)
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, function, failing)


def test_04_moved_text_is_not_embedded_again(make, root):
    long = "".join(f"## Part {n}\n\n" + f"Boats of class {n} lie in the harbour. " * 9 + "\n\n" for n in range(5))
    ws = make({"a/d/one.md": "# One\n\n" + long, "a/d/two.md": "# Two\n\nOtters hold hands."}, model=True)
    os.rename(root / "a/d", root / "d")
    ws.sync(embed="none")
    assert ws.status().pending_passages == 0 and ws.status().pending_layers <= 1
    ws.edit("d/one.md", "## Part 4", "## Last part")
    assert ws.status().pending_passages == 1


@pytest.mark.parametrize(
    "remove",
    [os.unlink, lambda path: path.write_text(""), lambda path: path.rename(path.with_suffix(".png"))],
    ids=["delete", "empty", "rename"],
)
def test_05_removed_text_is_mentioned_nowhere(make, root, remove):
    ws = make({"a/b/note.md": "# Walrus\n\nThe walrus rests on the ice.", "a/other.md": "Otters."})
    remove(root / "a/b/note.md")
    ws.sync()
    assert ws.find("walrus").hits == ws.find("walrus", layer="abstract").hits == []
    assert not any(b"alrus" in data for name, data in visible_files(root).items() if name.endswith(".md"))
    assert (root / "a/b/.abstract.md").exists() == (root / "a/b/note.md").exists()


@pytest.mark.parametrize("directory", ["notes", "notes/d"])
def test_06_a_failed_scan_is_not_a_deletion(make, root, monkeypatch, directory):
    ws = make({"d/a.md": "walrus"})
    before = visible_files(root)
    with monkeypatch.context() as patch:
        fail_on(patch, "scandir", directory)
        with pytest.raises(VikingError, match="Permission denied"):
            ws.sync()
    assert ws.status().files == 1 and visible_files(root) == before and ws.sync().added == 0


def test_07_an_edit_that_keeps_size_and_time(make, root):
    ws = make({"a.md": "walrus"})
    for word in "otters", "badger":
        before = (root / "a.md").stat()
        put(root, {"a.md": word})
        os.utime(root / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert ws.abstract("a.md") == f"{word}." and ws.sync().changed == 1 and found(ws, word) == ["a.md"]


def test_08_a_root_below_a_dot_directory_and_behind_a_link(tmp_path):
    put(
        tmp_path,
        {".gitignore": "*\n", ".hidden/notes/a.md": "walrus", ".hidden/notes/.vikingfs/config.toml": KEYWORDS_ONLY},
    )
    (tmp_path / "link").symlink_to(tmp_path / ".hidden/notes")
    with Workspace(tmp_path / "link") as ws:
        assert found(ws, "walrus") == ["a.md"]


def test_09_an_unreadable_file_is_named_and_retried(make, monkeypatch):
    with monkeypatch.context() as patch:
        fail_on(patch, "open", "locked.md")
        fail_on(patch, "open", "vanishing.md", errno.ENOENT)
        ws = make(dict.fromkeys(["a.md", "locked.md", "vanishing.md"], "walrus"))
        assert found(ws, "walrus") == ["a.md"]
        assert ("viking://locked.md", "Permission denied") in [(p.uri, p.reason) for p in ws.status().skipped]
    assert ws.sync().added == 2 and ws.status().skipped == []


CLEAN = "---\ntitle: Café\n---\n# Menu\n\nCrème brûlée – €5\nand tea\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_10_encodings_give_the_clean_result_and_survive_edits(make, root, codec, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(codec)

    ws = make({"a.md": saved(CLEAN)})
    assert ws.read("a.md") == CLEAN and ws.abstract("a.md") == "Café. Crème brûlée – €5 and tea."
    assert [(hit.start_line, hit.end_line) for hit in ws.find("brûlée", limit=1).hits] == [(4, 7)]
    ws.edit("a.md", "€5\nand", "€6\nor")
    ws.append("a.md", "Voilà\n")
    assert (root / "a.md").read_bytes() == saved(CLEAN.replace("€5\nand", "€6\nor") + "Voilà\n")


def test_10_an_edit_leaves_mixed_bytes_alone_and_binary_is_listed(make, root):
    ws = make({"a.md": b"caf\xc3\xa9\r\nna\xefve\nold\x81\r\n", "old.md": b"caf\xe9", "b.md": b"\x00\x01\x02walrus"})
    ws.edit("a.md", "old", "new")
    assert (root / "a.md").read_bytes() == b"caf\xc3\xa9\r\nna\xefve\nnew\x81\r\n"
    with pytest.raises(VikingError, match="save the note as UTF-8"):
        ws.append("old.md", "🐢")
    assert [(p.uri, "binary" in p.reason) for p in ws.status().skipped] == [("viking://b.md", True)]


ALIASES = "a: &a [x, x]\n" + "".join(
    f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else '*a'] * 9)}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("opening", "title", "warns"),
    [
        ("---\ntitle: a: b\n---", "a: b", True),
        ("---\ntitle: no\n---", "no", False),
        ("---\ndate: 2031-13-45\n---", "", True),
        ("---\ndate: 01/02/2031\n---", "", True),
        ("---\nbare string\n---", "bare string", True),
        ("---\ntitle: open", "", True),
        (f"---\n{ALIASES}---", "", True),
        (f"---\nk: {'[' * 20_000}\n---", "", True),
        (f"---\nk: {'v' * 70_000}\n---", "", True),
        ('---\ntitle: "\\ud800"\n? [a]\n: b\n---', "\\ud800", True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_11_bad_frontmatter_never_costs_the_body(make, opening, title, warns):
    ws = make({"a.md": f"{opening}\n\nThe walrus rests.\n"})
    assert "The walrus rests." in ws.find("walrus").hits[0].text
    assert ws.stat("a.md").title == title and bool(ws.status().warnings) == warns


def test_12_sync_leaves_bytes_and_times_alone(make, root):
    put(root, {"a.md": b"---\nbad: [\n---\r\ncaf\xe9  "})
    before = (root / "a.md").stat()
    make()
    assert ((root / "a.md").stat().st_ctime_ns, (root / "a.md").stat().st_mtime_ns) == (
        before.st_ctime_ns,
        before.st_mtime_ns,
    )


def test_13_the_literal_path_is_the_identity(make):
    names = ["a b.md", "a_b.md", "a-b.md", "a%20b.md", "a#b.md", "why?.md", "[x].md", "🐢.md", "NOTES.MD", "a.markdown"]
    names += ["a/x.md", "ab/x.md", "a.b/x.md", "a0/x.md", "a\\b.md", " lead.md", "new\nline.md", "q'\".md"]
    ws = make({name: f"walrus {number}" for number, name in enumerate(names)})
    uris = [hit.uri for hit in ws.find("walrus", limit=50).hits]
    assert sorted(uris) == sorted(f"viking://{name}" for name in names)
    for uri in uris:
        assert ws.stat(uri).uri == uri and uri in [entry.uri for entry in ws.glob(uri)]
        assert ws.read(uri) == f"walrus {names.index(uri.removeprefix('viking://'))}"
    assert found(ws, "walrus", under="a/") == paths(ws.grep("walrus", "a")) == ["a/x.md"]


def test_14_a_decomposed_name_typed_composed(make):
    stored = unicodedata.normalize("NFD", "café/résumé.md")
    ws = make({stored: "walrus"})
    assert ws.stat("café/résumé.md").uri == f"viking://{stored}"
    assert found(ws, "résumé", under="café") == paths(ws.glob("café/ré*")) == [stored]
    ws.append("café/résumé.md", "otter")
    assert ws.status().files == 1


def test_15_links_and_pipes_are_listed_not_opened(make, root, tmp_path):
    put(tmp_path, {"outside/secret.md": "walrus"})
    for name, target in {
        "loop": ".",
        "dangling.md": "absent",
        "out": "../outside",
        "out.md": "../outside/secret.md",
    }.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "x.md")
    (root / os.fsdecode(b"caf\xe9.md")).write_text("walrus")
    ws = make()
    assert paths(ws.status().skipped) == ["caf\\xe9.md", "dangling.md", "loop", "out", "out.md", "x.md"]
    assert ws.find("walrus").hits == ws.grep("walrus") == ws.ls() == []
    for call in ws.read, ws.overview, lambda uri: ws.append(uri, "x"):
        with pytest.raises(VikingError, match="not a regular file"):
            call("x.md")


@pytest.mark.parametrize(
    "uri",
    [
        *["../outside/x.md", "viking://d/../../outside/x.md", "{outside}/x.md", "viking://{outside}/x.md", "out/x.md"],
        *["file://{outside}/x.md", "out.md", ".vikingfs/config.toml", ".git/config", "d/.GIT/x.md", "a\0.md"],
    ],
)
def test_16_one_resolver_refuses_for_every_verb(make, root, tmp_path, uri):
    put(tmp_path, {"outside/x.md": "secret"})
    (root / "out").symlink_to(tmp_path / "outside")
    (root / "out.md").symlink_to(tmp_path / "outside/x.md")
    ws = make({"d/a.md": "mine", ".git/config": "secret"})
    uri, before = uri.format(outside=tmp_path / "outside"), visible_files(tmp_path)
    for call in (
        *(ws.ls, ws.tree, ws.stat, ws.abstract, ws.overview, ws.read, ws.mkdir, ws.rm),
        lambda uri: ws.find("secret", under=uri),
        lambda uri: ws.grep("secret", uri),
        lambda uri: ws.glob("*", under=uri),
        lambda uri: ws.write(uri, "x", overwrite=True),
        lambda uri: ws.append(uri, "x"),
        lambda uri: ws.edit(uri, "secret", "x"),
        lambda uri: ws.mv(uri, "d/b.md"),
        lambda uri: ws.mv("d/a.md", uri),
    ):
        with pytest.raises(VikingError) as caught:
            call(uri)
        assert isinstance(caught.value, ValueError)
    assert visible_files(tmp_path) == before


def run_together(count, code, *arguments):
    """Python processes that each get their number as the last argument."""
    processes = [subprocess.Popen([sys.executable, "-c", code, *arguments, str(number)]) for number in range(count)]
    assert [process.wait(timeout=180) for process in processes] == [0] * count


def test_17_appends_are_locked_and_a_stale_hash_fails(make, root):
    ws = make({"log.md": ""})
    code = "import sys, vikingfs\nws = vikingfs.Workspace(sys.argv[1])\nfor n in range(10): ws.append('log.md', f'{sys.argv[2]}-{n}')"
    run_together(3, code, root)
    assert sorted(ws.read("log.md").split()) == [f"{writer}-{n}" for writer in range(3) for n in range(10)]
    seen = ws.stat("log.md").hash
    put(root, {"log.md": "by hand"})
    for call in ws.write, ws.append, lambda uri, text, **options: ws.edit(uri, "hand", text, **options):
        with pytest.raises(VikingError, match="changed since you read it"):
            call("log.md", "x", expected_hash=seen)
    assert ws.write("log.md", "x", expected_hash=ws.stat("log.md").hash).hash == ws.stat("log.md").hash


def test_18_passages_have_a_cap_and_id_lists_do_not(make, root):
    ws = make({"a.md": "x" * 100_000 + ",walrus," + "y" * 100_000})
    [hit] = ws.find("walrus", limit=1).hits
    assert "walrus" in hit.text and len(hit.text) <= MAX_CHARS and hit.start_line == 1
    assert paths(ws.grep("xx,walrus,yy")) == ["a.md"]
    assert "a.md" in [node.path for node in ws._engine.index.reader.nodes(range(300_000))]


def test_19_fences_underlines_and_line_numbers(make):
    text = "---\ntitle: T\n---\nSetup\n=====\n\n````sh\n# comment\n```\n~~~\n````\n\nUse\n---\n\nform\x0cfeed\u2028walrus\n"
    ws = make({"a.md": text})
    hit = ws.find("walrus").hits[0]
    assert (hit.start_line, hit.end_line, hit.headings) == (13, 16, ["Setup", "Use"])
    with pytest.raises(FileNotFoundError):
        ws.read("a.md#comment")


SEARCHED = {
    "library.md": "明天去图书馆还书",
    "cache.md": "用Redis缓存",
    "thai.md": "ฉันไปห้องสมุด",
    "cpp.md": "Written in C++ long ago.",
    "c.md": "Plan C, vitamin C.",
    "version.md": "Pinned at v3.8.1 for now.",
    "other-version.md": "Pinned at v3.1.8.",
    "path.md": "See src/io.py for it.",
    "hamlet.md": "To be or not to be",
    "pepper.md": "Jalapeño poppers",
    "instance.md": "Use d2\\.xlarge here\\.",
    "snake.md": "Set max_retry_count to 5.",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *[("图书馆", "library.md"), ("书", "library.md"), ("redis", "cache.md"), ("ห้องสมุด", "thai.md")],
        *[("C++", "cpp.md"), ("v3.8.1", "version.md"), ("src/io.py", "path.md"), ("to be or not", "hamlet.md")],
        *[
            ("OR", "hamlet.md"),
            ("jalapeno", "pepper.md"),
            ("d2.xlarge", "instance.md"),
            ("max_retry_count", "snake.md"),
        ],
    ],
)
def test_20_to_22_scripts_identifiers_accents_and_escapes_match(make, query, expected):
    hit = make(SEARCHED).find(query).hits[0]
    assert (hit.uri, hit.text) == (f"viking://{expected}", SEARCHED[expected])


def test_21_no_query_is_a_syntax_error(make):
    ws = make({"a.md": "what's up with a-b and k:v, x?"}, model=True)
    assert all(found(ws, query) == ["a.md"] for query in ("what's up", "a-b", "k:v", '"x', "(x", "x AND", "x^2"))
    assert ws.find("").hits == ws.find("  ").hits == []
    assert all(isinstance(ws.find(query).hits, list) for query in ("*", "\\", "\0", "\ud800", "[SEP]", "x" * 9000))


@pytest.mark.parametrize("others", [0, 1, 30])
def test_23_an_exact_match_survives_in_any_size_of_workspace(make, root, others):
    ws = make(model=True)
    assert ws.find("where is ZX81Q kept").hits == []
    ws.write("a.md", "Invoice totals were reconciled in spring; ZX81Q.")
    put(root, {f"{n}.md": f"Where things are kept: item {n} is stored in the cupboard." for n in range(others)})
    ws.sync()
    assert all(found(ws, "where is ZX81Q kept", mode=mode)[0] == "a.md" for mode in ("tree", "deep"))


def test_24_scope_applies_before_the_cut(make):
    big = {f"big/{n}.md": "The heating is serviced each October." for n in range(250)}
    ws = make(big | {"small/a.md": "An engineer looks at the boiler yearly."}, model=True)
    assert all(found(ws, "heating service", under="small", mode=mode) == ["small/a.md"] for mode in ("tree", "flat"))


def test_25_processes_open_a_new_workspace_at_once(root):
    put(root, {f"d{n % 5}/{n}.md": f"walrus {n}" for n in range(50)} | {".vikingfs/config.toml": KEYWORDS_ONLY})
    run_together(
        4, "import sys, vikingfs\nassert len(vikingfs.Workspace(sys.argv[1]).find('walrus', limit=99).hits) == 50", root
    )


def test_25_threads_search_a_note_while_it_is_rewritten(make):
    ws = make({"a.md": "walrus 0"}, watch=True)

    def work(number):
        if number % 4 == 0:
            ws.write("a.md", f"walrus {number}", overwrite=True)
        result = ws.find("walrus")
        return paths(result.hits) == ["a.md"] or bool(result.warnings)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(80)))


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("catalog.sqlite", cut_in_half),
        ("catalog.sqlite", lambda path: path.write_bytes(b"")),
        ("catalog.sqlite", lambda path: path.write_bytes(b"junk" * 5000)),
        ("catalog.sqlite", os.unlink),
        ("passages/*.idx", cut_in_half),
        ("nodes/*.term", cut_in_half),
        ("passages/*.fast", os.unlink),
        ("*/meta.json", cut_in_half),
        ("passages", shutil.rmtree),
    ],
)
def test_27_damage_is_noticed_and_rebuilt(make, root, pattern, damage):
    make({f"{n}.md": f"walrus {n}" for n in range(20)}).close()
    damaged = list((root / ".vikingfs/index").glob(pattern))
    for path in damaged:
        damage(path)
    assert damaged and len(found(make(sync=False), "walrus", limit=50)) == 20


def test_27_damage_is_not_taken_for_a_full_disk_by_a_word_in_the_path(tmp_path):
    put(folder := tmp_path / "workspace", {"a.md": "walrus", ".vikingfs/config.toml": '[embedding]\nmodel = "none"\n'})
    for _ in range(2):
        with Workspace(folder) as ws:
            assert ws.sync().warnings == [] and found(ws, "walrus") == ["a.md"]
        shutil.rmtree(folder / ".vikingfs/index/passages")


def test_27_an_interrupted_sync_resumes(make, monkeypatch):
    def interrupt(stage, done, total):
        time.sleep(0.003)  # so that each file ends its batch
        if done == 12:
            raise KeyboardInterrupt

    monkeypatch.setattr("vikingfs.sync.reconcile._BATCH_SECONDS", 0.002)
    monkeypatch.setattr("vikingfs.sync.reconcile._FIRST_BATCH_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        make({f"{n}.md": f"walrus {n}" for n in range(20)}, progress=interrupt)
    ws = make(sync=False)
    assert 0 < ws.sync().added < 20 and len(found(ws, "walrus", limit=50)) == 20


def test_30_a_workspace_path_that_is_not_ascii(tmp_path):
    put(tmp_path, {"ノート é/a.md": "The heating is serviced each October."})
    for _ in range(2):
        with Workspace(tmp_path / "ノート é") as ws:
            assert found(ws, "furnace maintenance") == ["a.md"]
