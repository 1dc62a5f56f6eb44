"""`connect` and `--url`, against a real server, and against things that are none."""

import json
import re
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import asdict, is_dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import attrgetter
from pathlib import Path

import pytest
from conftest import chat_of, run_command

from vikingfs import VikingError, Workspace, connect
from vikingfs.errors import AccessError, InputError, ServerError, UnreachableError
from vikingfs.results import Entry
from vikingfs.server import Tokens
from vikingfs.verbs.table import VERBS

NOTES = {
    "home/boiler.md": "---\ntags: [house]\nrating: 8\ndate: 2026-03-01\n---\n# Boiler\n\nThe boiler is serviced each May. See [[pump]].\n",
    "home/pump.md": "---\nrating: 3\ndate: 2025-01-01\n---\nThe pump feeds the boiler.\n",
    "many.md": "otter\n" * 1100,
}
WHEN = "2026-03-01T10:00:00Z"
# Times, and paths on the server.
DIFFERING = {"seconds", "modified", "time", "kept", "root", "index", "watching", "packet"}


def plain(value):
    """With each class, so that an Entry does not pass for a Ranked."""
    if is_dataclass(value):
        skipped = DIFFERING | ({"id"} if type(value).__name__ == "Version" else set())
        return type(value), plain({key: each for key, each in vars(value).items() if key not in skipped})
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items() if key not in DIFFERING}
    if isinstance(value, str):  # each clone has its own mark in file names, and a learned fact's id depends on that
        return re.sub(r"-[0-9a-f]{8}\.md|f-[0-9a-f]{12}", "", value)
    return [plain(each) for each in value] if isinstance(value, list) else value


def tour(ws):
    """Calls every verb, and returns what each gave or raised."""
    log = []

    def call(verb, /, *arguments, **options):
        try:
            result = attrgetter(verb)(ws)(*arguments, **options)
        except VikingError as error:
            result = type(error), str(error)
        log.append((verb, plain(result)))
        return result

    call("sync", chat=False)
    call("status")
    call("ls", Path("home"), tags="house", where={"rating": [">=7", "<10"]}, since=date(2026, 1, 1))
    call("ls", about="boiler")
    call("tree", depth=2, where=["rating<5"], tags=None, sort="-date")
    call("glob", "**/*.md", under=("home",), until=date(2025, 6, 1))
    for verb in "stat", "abstract", "overview", "read", "links":
        call(verb, "home/boiler.md")
    call("read", "home/boiler.md", lines=(6, None))
    call("read", "home/boilr.md")
    call("read", "../out.md")
    assert len(call("grep", "otter")) == 1100
    assert call("find", "boiler " + "çà " * 3000, limit=2, require="boiler").hits
    call("find", "boiler", where={"rating": 8}, layer="abstract")
    call("find", "boiler", since="someday")
    first = call("recall", "when is the boiler serviced", budget=60)
    assert first.hits and call("recall", "when is the boiler serviced", exclude=iter(first.hits)).text != first.text
    call("recall", "boiler", exclude="home/pump.md")
    call("ask", "when is the boiler serviced")
    written = call("write", "a.md", "One.\n")
    call("write", "a.md", "Again.")
    call("append", "a.md", "Two.\n", expected_hash=written.hash)
    call("edit", "a.md", "One", "Uno", expected_hash=written.hash)
    call("edit", "a.md", "One", "Uno")
    call("history", "a.md")
    assert "+Uno." in ws.diff("a.md", 1)
    call("diff", "gone.md")
    call("restore", "a.md", 1)
    call("mkdir", "box")
    call("mv", "a.md", "box", update_links=True)
    call("rm", "box", purge=False)
    call("memory.add", "Drinks oolong.", "user")
    call("memory.replace", "oolong", "Drinks sencha.", target="user")
    call("memory.list", "user")
    call("memory.remove", "coffee", "user")
    call("skill.add", "vent", "Open the valve.", description="Use to vent.")
    call("skill.show", "vent")
    call("skill.list")
    call("session.add", "s", iter(chat_of("I live in Oslo.", "Noted.", timestamp=WHEN)), title="Moving")
    call("session.append", "s", {"role": "user", "content": "Thanks.", "timestamp": WHEN})
    learned = call("session.commit", "s").candidates[0]
    call("session.show", "s")
    call("session.list", since=date(2026, 3, 1))
    call("session.search", "Oslo")
    call("recap", messages=(1, 2))
    call("peer.add", "ann", aliases="slack:1")
    call("peer.add", "bo")
    call("peer.alias", "ann", "Annie")
    call("peer.card", "ann", ("Rows.",))
    call("peer.merge", "bo", "ann")
    call("peer.show", "Annie")
    call("peer.list")
    bees, hens = (call("fact.add", "ann", f"Keeps {kind}.", date=date(2026, 2, 1)) for kind in ("bees", "hens"))
    call("fact.supersede", bees.id, hens.id)
    call("fact.retract", call("fact.correct", hens.id, "Keeps ducks.").id)
    call("fact.promote", learned.id)
    call("fact.show", bees.id)
    call("fact.list", as_of=date(2026, 2, 2))
    call("consolidate")
    call("review.apply", {"packet": call("review.build")["packet"], "sessions": [{"id": "s"}]})
    call("snapshot", leave_out="map", known={"Drinks sencha."})
    return log


def test_every_verb_gives_what_it_gives_locally(make, root, served, tmp_path):
    make(NOTES).session.add("first", chat_of("Hello.", timestamp=WHEN))
    shutil.copytree(
        root, tmp_path / "twin" / root.name, ignore=shutil.ignore_patterns("index", "locks", "workspace.json")
    )
    api = served()
    with Workspace(tmp_path / "twin" / root.name) as twin, connect(api.url + "/", api.token) as remote:
        twin.sync()
        here, there = tour(twin), tour(remote)
        assert {verb for verb, _ in here} == set(VERBS) - {"revision"}
        for ours, theirs in zip(here, there, strict=True):
            assert ours == theirs
        owners = [remote.clean, remote.watch, lambda: remote.skill.copy("x"), lambda: Tokens(remote)]
        for refused in *owners, lambda: remote.forget("boiler"):
            with pytest.raises(AccessError, match="needs the workspace's own disk"):
                refused()
        with pytest.raises(AccessError, match="cannot be undone"):
            remote.rm("many.md", purge=True)
        with pytest.raises(InputError, match="10 MB"):
            remote.write("big.md", "x" * (11 << 20))
    with pytest.raises(AccessError, match="refused the token") as raised:
        connect(api.url, "vk_wrong").ls()
    assert "vk_wrong" not in str(raised.value)
    with pytest.raises(ServerError, match="check the URL"):
        connect(api.url + "/api/v1", api.token).ls()
    code = f"import sys, vikingfs; ws = vikingfs.connect({api.url!r}, {api.token!r}); ws.find('pump'); ws.fact.list(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "tantivy", "faiss", "onnxruntime", "pydantic"}.isdisjoint(loaded)


def test_commands_print_the_same(make, root, served, tmp_path):
    make(NOTES)
    api = served()
    variables = {"VIKINGFS_URL": api.url, "VIKINGFS_TOKEN": api.token}

    def both(*words):
        here, there = run_command(*words, cwd=root), run_command(*words, cwd=tmp_path, env=variables)
        assert (here.returncode, here.stdout, here.stderr) == (there.returncode, there.stdout, there.stderr)
        return there.stdout + there.stderr

    assert "each May" in both("find", "boiler", "--tag", "house", "--json")
    assert "colour" in both("ls", "home", "--where", "colour=red")
    assert both("glob", "./home/p*", "--paths") == "home/pump.md\n"
    assert both("read", "home/boiler.md:6", "gone.md").startswith("==> home/boiler.md:6 <==\n# Boiler\nerror: ")
    assert run_command("write", "new.md", "New.", env=variables).stdout == "wrote viking://new.md\n"
    refused = run_command("init", "made", cwd=tmp_path, env=variables)
    assert refused.returncode == 1 and "own disk" in refused.stderr and not (tmp_path / "made").exists()
    # A folder that is typed wins over a server in the environment.
    assert run_command("-C", root, "token", "list", env=variables).stderr == "no tokens\n"


@pytest.fixture
def stand_in():
    """Gives its `answers` in turn. For None it hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            if answer := server.answers.pop(0):
                self.send_response(answer[0])
                self.send_header("Location", "/login")
                self.end_headers()
                self.wfile.write(answer[1].encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.remote = [], connect(f"http://127.0.0.1:{server.server_port}", "secret")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_only_a_read_is_sent_again(stand_in):
    entry = Entry("viking://a.md", "a.md", "file", False, "A.")
    stand_in.answers = [None, (200, json.dumps([asdict(entry) | {"of_a_newer_server": 1}])), None]
    assert stand_in.remote.ls() == [entry]
    with pytest.raises(UnreachableError, match="may or may not have been made"):
        stand_in.remote.append("a.md", "Once.")
    assert [path for path, _ in stand_in.asked] == ["/api/v1/ls", "/api/v1/ls", "/api/v1/append"]


@pytest.mark.parametrize(
    ("status", "body", "kind", "message"),
    [
        (200, "<html>Sign in</html>", ServerError, "not from vikingfs"),
        (302, "", ServerError, "redirect"),
        (502, "<html>Bad gateway</html>", UnreachableError, "seems down"),
        (200, '{"ok": true}', ServerError, "cannot read"),
        (400, '{"error": "too tall", "type": "NewerError"}', VikingError, "^too tall$"),
    ],
)
def test_other_answers(stand_in, status, body, kind, message):
    stand_in.answers = [(status, body)]
    with pytest.raises(VikingError, match=message) as raised:
        stand_in.remote.find("boiler")
    assert type(raised.value) is kind and len(stand_in.asked) == 1


def test_no_server():
    for url in "notes.example", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://127.0.0.1/#token=vk_secret", None:
        with pytest.raises(InputError) as raised:
            connect(url, "t")
        assert "vk_secret" not in str(raised.value)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        remote = connect(f"http://127.0.0.1:{silent.getsockname()[1]}", "t", timeout=0.1)
        with pytest.raises(UnreachableError, match=r"cannot reach .* refused"):
            remote.ls()
        silent.listen()
        with pytest.raises(UnreachableError, match=r"no answer in 0\.1 s"):
            remote.ls()
