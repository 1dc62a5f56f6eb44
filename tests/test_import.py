import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from conftest import all_bytes, found, put, visible_files

from vikingfs.errors import InputError, NotFoundError, StorageError


def imported(ws, root, kind, source, **options):
    """A dry run foretells the import, a second one adds nothing, and the source stays as it is."""
    original, before = visible_files(source) if not isinstance(source, str) else None, visible_files(root)
    planned = ws.import_from(kind, source, dry_run=True, **options)
    assert visible_files(root) == before
    report = ws.import_from(kind, source, **options)
    after, again = visible_files(root), ws.import_from(kind, source, **options)
    assert report.added == planned.added != {} and again.added == again.updated == {} and visible_files(root) == after
    assert original is None or visible_files(source) == original
    return report


def contents(ws, session):
    return [message["content"] for message in ws.session.show(session).messages]


def test_hermes_and_hermes_local_memory(make, root, runtime, tmp_path):
    runtime("hermes", "hermes_fixture.py")
    put(tmp_path, {"hermes/SOUL.md": "I am Hermes.\n"})
    ws = make({"agent/SOUL.md": "I am Pip.\n", "agent/MEMORY.md": "- uses zsh\n"})
    report = imported(ws, root, "hermes", tmp_path / "hermes", identities={"telegram:7": "ann"})
    assert [entry.text for entry in ws.memory.list()] == ["uses zsh", "Projects:\n- boat\n- shed"]
    assert ws.read("agent/SOUL.md") == "I am Pip.\n" and found(ws, "Hermes") == ["agent/imported/hermes/SOUL.md"]
    assert [skill.name for skill in ws.skill.list()] == ["descale"] and "undone" in report.skipped[1].reason
    assert contents(ws, "root") == [
        text for n in range(8) for text in ("yes" if n in (2, 3) else f"Question {n}", f"Answer {n}")
    ]
    first = ws.session.show("root")
    assert (first.title, ws.peer.show(first.peer).id, first.messages[1]["reasoning"]) == ("Boats", "ann", "Thought 0")
    assert contents(ws, "next") == ["", "API_KEY=(masked credential)"] and b"injected recall" not in all_bytes(root)
    assert {s.id: (s.relation, s.peer) for s in ws.session.list()} == {
        **dict.fromkeys(["root", "monday", "tuesday", "afresh"], ("", "telegram:7")),
        **dict.fromkeys(["next", "afresh 2"], ("compaction", "telegram:7")),
        **dict.fromkeys(["helper", "errand"], ("delegation", "agent")),
        "fork": ("branch", "telegram:7"),
        "helper 2": ("compaction", "agent"),
    }

    ws.memory.remove("Projects")
    ws.rm(ws.session.show("fork").uri)
    assert ws.import_from("hermes", tmp_path / "hermes").added == {}

    imported(ws, root, "hermes-local-memory", tmp_path / "hermes", identities={"alice": "ann"})
    facts = ws.fact.list("telegram:9", status="all")
    assert {(fact.subject, fact.text) for fact in facts} == {
        ("ann", f"A fact that is {fact.status}.") for fact in facts
    }
    assert (
        len(facts) == 3
        and "I keep bees." in ws.read(facts[0].evidence[0])
        and ws.peer.show("ann").card == ["Keeps bees."]
    )
    assert ws.consolidate().actions == [] and found(ws, "hives")


def test_nanobot(make, root, runtime, tmp_path):
    runtime("nanobot", "nanobot_fixture.py", tmp_path / "nanobot")
    ws = make()
    ws.init(agent=True)
    imported(ws, root, "nanobot", tmp_path / "nanobot")
    assert [entry.text for entry in ws.memory.list()] == [
        "The shed needs a roof.",
        "Boats: The kayak is called Puffin.",
    ]
    assert contents(ws, "nanobot:telegram:42") == ["Hello.", "Good day."] and "I am nanobot." in ws.snapshot().text
    (tmp_path / "nanobot/workspace/memory/history.jsonl").write_text(
        json.dumps({"timestamp": "2026-01-01 10:00", "content": "Later."})
    )
    assert ws.import_from("nanobot", tmp_path / "nanobot/workspace").added == {"journal entries": 1} and found(
        ws, "ferry trip"
    )


def test_openclaw_follows_its_source_but_not_over_a_hand_edit(make, root, tmp_path):
    source, ws = tmp_path / "claw", make()
    put(
        source,
        {
            "MEMORY.md": "- Likes tea.\n",
            "memory/2026-01-02.md": "An otter.\n",
            "memory/2026-01-03.md": "A seal.\n",
            "TOOLS.md": b"\0",
        },
    )
    assert "binary" in imported(ws, root, "openclaw", source).skipped[0].reason
    ws.edit("agent/imported/openclaw/memory/2026-01-03.md", "seal", "grey seal")
    put(source, {"memory/2026-01-02.md": "Two otters.\n", "memory/2026-01-03.md": "Two seals.\n"})
    report = ws.import_from("openclaw", source)
    assert report.updated == {"notes": 1} and "edited here" in report.skipped[1].reason and found(ws, "grey")


def test_two_sources_of_one_kind_both_stay(make, tmp_path):
    ws = make()
    for name in "aba":
        put(tmp_path / name, {"AGENTS.md": f"Agent {name}.\n", "MEMORY.md": "## Ann\n- Vegan\n\n## Bob\n- Vegan\n"})
        ws.import_from("openclaw", tmp_path / name)
    assert len(ws.grep("Agent")) == 2 and [entry.text for entry in ws.memory.list()] == ["Ann: Vegan", "Bob: Vegan"]


def test_headlong(make, root, tmp_path):
    memory = "---\nid: 0a1b2c3d\nsummary: Note: tea is #1\ntype: preference\ncreated: 2026-01-02 03:04:05\n---\nNote: tea is #1\n"
    steps = [
        {"type": "human-msg", "content": "I live in Tromso."},
        {"type": "prompt", "content": "I live in a shell."},
        {"type": "thought", "content": "I should sail."},
        {"type": "idle", "content": "idle"},
        {"type": "reasoning", "thought": "Look at the tides.", "cmd": "tides"},
        {"type": "shell-output", "stdout": "High at six.", "stderr": "Old table.", "exit": 1},
        {"type": "feedback", "content": "Too slow."},
        {"type": "final", "content": "Sail at six."},
        {"type": "message", "from": "ann", "to": "pip", "content": "I am vegan."},
        {"type": "message", "from": "pip", "to": "ann", "content": "I am an otter."},
        {"type": "run-summary", "tldr": "Read the tides.", "full_summary": "The almanac was old."},
    ]
    rollup = '{"tier": 1, "start": 0, "end": 10, "summary": "Ten steps about puffins."}'
    put(
        tmp_path / "h",
        {
            "memories/2026-01-02-03-04-05_0a1b2c3d_tea.md": memory,
            "info.txt": "name=pip\n",
            "t/trajectory.jsonl": "\n".join(map(json.dumps, steps)),
            "t/rollups/t1/0-10.json": rollup,
        },
    )
    ws = make()
    assert "1 steps" in imported(ws, root, "headlong", tmp_path / "h").skipped[0].what
    assert ws.find("tea", where={"type": "preference"}).hits[0].date == "2026-01-02" and ws.status().warnings == []
    messages = ws.session.show("headlong:t").messages
    assert [(m["role"], m["content"], m.get("reasoning")) for m in messages] == [
        ("user", "I live in Tromso.", None),
        ("user", "I live in a shell.", None),
        ("assistant", "", "I should sail."),
        ("assistant", "", "Look at the tides."),
        ("tool", "High at six.\n\nOld table.\n\nexit 1", None),
        ("tool", "Too slow.", None),
        ("assistant", "Sail at six.", None),
        ("user", "I am vegan.", None),
        ("assistant", "I am an otter.", None),
    ]
    assert "tides" in str(messages[3]["tool_calls"]) and found(ws, "puffins") and found(ws, "almanac")
    learned = {(fact.subject, fact.text) for fact in ws.session.commit("headlong:t").candidates}
    assert learned == {("user", "I live in Tromso."), ("ann", "I am vegan.")}


@pytest.mark.parametrize(
    "kind", ["hermes", "nanobot", "openclaw", "headlong", "hermes-local-memory", "honcho", "other"]
)
def test_a_wrong_source_is_named_and_changes_nothing(make, root, tmp_path, kind):
    put(tmp_path, {"wrong/x.txt": "x"})
    with pytest.raises((InputError, NotFoundError), match=r"wrong|other"):
        make().import_from(kind, tmp_path / "wrong", identities={"a:1": "ann"})
    assert visible_files(root) == {}


class Honcho(BaseHTTPRequestHandler):
    """Stands in for a paid service. Its routes and fields are those of honcho-ai 2.7.0."""

    def answer(self):
        url = urlsplit(self.path)
        route, query = (
            unquote(url.path).removeprefix("/v3/workspaces/w"),
            {k: v[0] for k, v in parse_qs(url.query).items()},
        )
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        when, peers = {"created_at": "2026-01-02T03:04:05Z"}, [{"id": name} for name in self.server.peers]
        conclusion = {"observer_id": "assistant", "observed_id": "u7", "source_ids": ["m3"], **when}
        lists = {
            ("POST", "/peers/list"): peers,
            ("POST", "/sessions/list"): [{"id": "a b"}],
            ("GET", "/sessions/a b/peers"): peers,
            ("POST", "/sessions/a b/messages/list"): [
                {"id": f"m{n}", "content": f"Said {n}.", "peer_id": peers[n % len(peers)]["id"], **when}
                for n in range(self.server.count)
            ],
            ("POST", "/conclusions/list"): [
                {"id": n, "content": f"Owns {n} hats.", **conclusion} for n in range(self.server.count - 110)
            ],
        }
        status, body = 200, {"long_summary": {"content": "Of hats."}}
        if (items := lists.get((self.command, route))) is not None:
            page = int(query["page"])
            body = {"items": items[(page - 1) * 50 : page * 50], "pages": -(-len(items) // 50)}
        elif route.endswith("/card") and self.command == "GET":
            body = {
                "peer_card": ["Wears hats."] if (route, query["target"]) == ("/peers/assistant/card", "u7") else None
            }
        elif (self.command, route) != ("GET", "/sessions/a b/summaries"):
            status = 405
        self.send_response(status if self.headers["Authorization"] == "Bearer key" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def honcho(monkeypatch, tmp_path):
    for name, value in ("HOME", tmp_path), ("HERMES_HOME", tmp_path / "hermes"), ("HONCHO_API_KEY", "key"):
        monkeypatch.setenv(name, str(value))
    with ThreadingHTTPServer(("127.0.0.1", 0), Honcho) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v3/workspaces/w"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_which_of_honchos_peers_are_agents(make, honcho, tmp_path):
    honcho.peers, honcho.count = ["u7", "hermesetta", "hermes_work", "hermes-assistant", "Pip-2", "coder"], 6
    put(tmp_path, {".hermes/honcho.json": '{"hosts": {"hermes_home": {"aiPeer": "Pip 2"}}}'})
    ws = make()
    ws.import_from("honcho", honcho.url, identities={"coder": "agent"})
    assert [message["role"] for message in ws.session.show("honcho:w/a b").messages] == 2 * ["user"] + 4 * ["assistant"]
    assert ws.peer.show("Pip-2").kind == "agent" and ws.import_from("honcho", honcho.url).added == {}


def test_honcho(make, root, monkeypatch, honcho):
    ws, honcho.peers, honcho.count = make(), ["u7", "assistant"], 230
    with monkeypatch.context() as without_key, pytest.raises(StorageError, match=r"401.*HONCHO_API_KEY"):
        without_key.delenv("HONCHO_API_KEY")
        ws.import_from("honcho", honcho.url)
    imported(ws, root, "honcho", honcho.url, identities={"u7": "ann"})
    assert len(contents(ws, "honcho:w/a b")) == 230 and ws.session.show("honcho:w/a b").summary == "Of hats."
    facts = ws.fact.list("ann", status="candidate")
    assert (
        len(facts) == 120 and "Said 3." in ws.read(facts[0].evidence[0]) and ws.peer.show("ann").card == ["Wears hats."]
    )
    assert ws.consolidate().actions == []


def pdf(text):
    stream = f"BT /F1 12 Tf 72 700 Td ({text}) Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n"


def test_documents_are_copied_converted_and_updated(make, root, cli, tmp_path):
    source, ws = tmp_path / "papers", make()
    page = "<html><head><title>Café: hours</title><script>evil()</script></head><body><h1>Café</h1><p>Opens at nine.</p></body></html>"
    files = {
        "lease.pdf": pdf("The rent is due monthly."),
        "bad.pdf": "not a pdf",
        "scan.pdf": pdf(""),
        "web/cafe.HTML": page.encode("cp1252"),
    }
    put(source, files | {"web/logo.png": b"\x89PNG\0", "a.md": "One otter.\r\n", "b.md": "One seal.\n", ".env": "x"})
    with zipfile.ZipFile(source / "memo.docx", "w") as docx:
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        docx.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{space}"><w:body><w:p><w:r><w:t>Feed the walrus.</w:t></w:r></w:p></w:body></w:document>',
        )
    assert ws.add(source, dry_run=True).added == {"files": 6} and visible_files(root) == {}
    report = cli("add", source, "--json", code=1)
    assert report["added"] == {"files": 6} and [item["what"] for item in report["failed"]] == [
        str(source / "bad.pdf"),
        str(source / "scan.pdf"),
    ]
    for query, name in ("rent", "lease.pdf.md"), ("walrus", "memo.docx.md"), ("café nine", "web/cafe.HTML.md"):
        assert found(ws, query) == [f"resources/papers/{name}"]
    assert found(ws, "rent", where={"source": source / "lease.pdf"}) and not ws.grep("evil")
    assert (root / "resources/papers/a.md").read_bytes() == b"One otter.\r\n" and (
        root / "resources/papers/web/logo.png"
    ).exists()

    ws.edit("resources/papers/b.md", "seal", "grey seal")
    put(source, {"lease.pdf": pdf("The rent is due weekly."), "b.md": "Two seals.\n"})
    report = ws.add([source])
    assert (
        report.updated == {"files": 1}
        and "edited here" in report.skipped[0].reason
        and found(ws, "weekly")
        and found(ws, "grey")
    )
    put(tmp_path, {"other/a.md": "Another note of that name."})
    assert "another file" in ws.add(tmp_path / "other/a.md", "resources/papers").failed[0].reason
    with pytest.raises(InputError, match="the workspace itself"):
        ws.add(tmp_path)
