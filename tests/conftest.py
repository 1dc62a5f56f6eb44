import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cluster
import httpx2
import pytest

from vikingfs import Workspace

KEYWORDS_ONLY = 'format = 1\n[embedding]\nmodel = "none"\n'
NOT_INSTALLED = "not installed: "


def put(root, files):
    """Write files by hand, as an editor would."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def paths(results):
    return [result.uri.removeprefix("viking://") for result in results]


def found(ws, query, **options):
    """The distinct files of a search's hits, best first."""
    return list(dict.fromkeys(paths(ws.find(query, **options).hits)))


def visible_files(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and ".vikingfs" not in path.relative_to(root).parts
    }


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


@pytest.fixture(autouse=True)
def _no_ambient_workspace(monkeypatch, tmp_path_factory, request):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "user-state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "user-config"))
    for name in "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME":  # never the settings of whoever runs the tests
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / "no-client"))
    monkeypatch.setenv("VIKINGFS_IDLE_SECONDS", "4")
    for name in "VIKINGFS_ROOT", "VIKINGFS_STATE_DIR", "VIKINGFS_INDEX", "VIKINGFS_URL":
        monkeypatch.delenv(name, raising=False)
    if request.config.getoption("--postgres"):
        if request.node.get_closest_marker("embedded"):
            pytest.skip("it is about the embedded index")
        request.getfixturevalue("on_postgres")


@pytest.fixture(scope="session")
def postgres():
    needs(cluster.installed())
    server = cluster.Server()
    yield server
    server.close()


@pytest.fixture
def on_postgres(postgres, monkeypatch):
    monkeypatch.setenv("VIKINGFS_INDEX", postgres.url)


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    return folder


@pytest.fixture
def make(root):
    """Opens a workspace on some files. It searches by keywords only, unless `model` asks for the real one."""
    opened = []

    def open_workspace(files=None, *, model=False, sync=True, config="", **options):
        put(root, files or {})
        if not model or config:
            put(root, {".vikingfs/config.toml": config + ("" if model else KEYWORDS_ONLY)})
        opened.append(Workspace(root, **options))
        if sync:
            opened[-1].sync()
        return opened[-1]

    yield open_workspace
    for workspace in opened:
        workspace.close()


COMMAND = [sys.executable, "-m", "vikingfs_cli"]


def run_command(*arguments, cwd=None, env=None, stdin=""):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )


@pytest.fixture
def cli(root):
    """Runs the real command on `root`, checks its exit code, and decodes its output if that is JSON."""

    def run(*arguments, code=0, **options):
        result = run_command("-C", root, *arguments, **options)
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result

    return run


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the durability tests at full size")
    parser.addoption("--postgres", action="store_true", help="keep every workspace's index in PostgreSQL")


@pytest.fixture
def sized(request):
    """Chooses between a quick size and a full one."""
    return lambda quick, full: full if request.config.getoption("--full") else quick


def needs(*programs):
    """Skips the test if one of these is not installed. CI must run every test, so there it fails."""
    if missing := [program for program in programs if not shutil.which(program)]:
        is_ci = os.environ.get("CI", "").lower() in ("true", "1")
        (pytest.fail if is_ci else pytest.skip)(NOT_INSTALLED + " ".join(missing))


def pytest_terminal_summary(terminalreporter):
    # From the reports, since xdist runs the tests in other processes.
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", ())]
    if missing := {program for reason in reasons for program in reason.partition(NOT_INSTALLED)[2].split()}:
        terminalreporter.write_line(f"To run the skipped tests, install: {' '.join(sorted(missing))}", yellow=True)


def git(folder, *arguments, check=True):
    needs("git")
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout


def everything_derived(ws, words=()):
    """Nodes, layers, sidecars and keyword matches, in a form that two workspaces can compare."""
    entries = [entry for entry in ws.tree() if not entry.abstract.startswith("Not indexed")]
    return {
        "nodes": [(entry.uri, entry.abstract, entry.notes, entry.size) for entry in entries],
        "overviews": [ws.overview(uri) for uri in ("viking://", *(entry.uri for entry in entries))],
        "files": {name: data for name, data in visible_files(Path(ws.root)).items() if not name.startswith(".git/")},
        "counts": (ws.status().files, ws.status().passages),
        "matches": [
            sorted((h.uri, h.start_line, h.text) for h in ws.find(word, limit=999, mode="flat").hits) for word in words
        ],
    }


def assert_equals_a_rebuild(ws, words=()):
    ours = everything_derived(ws, words)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(ws.root, copy, ignore=shutil.ignore_patterns("index", "history", "locks", "shared", ".git"))
        with Workspace(copy) as fresh:
            fresh.clean()
            fresh.sync()
            assert ours == everything_derived(fresh, words)


def chat_of(*texts, **details):
    """Messages that take turns between a user and an assistant."""
    return [{"role": ("user", "assistant")[n % 2], "content": text} | details for n, text in enumerate(texts)]


def holders(root, word):
    """The files that hold it, the hidden ones too."""
    files = sorted(path for path in root.rglob("*") if path.is_file())
    return [path.relative_to(root).as_posix() for path in files if word.encode() in path.read_bytes()]


def all_bytes(root):
    """Every file, the hidden ones too."""
    return b"\n".join(path.read_bytes() for path in root.rglob("*") if path.is_file())


@pytest.fixture
def runtime(tmp_path):
    """Runs a script of tests/runtimes/ in the environment that `make test` made for that agent, with a home of its own."""

    def run(name, script, *arguments):
        python = Path(sys.prefix, "runtimes", name, "bin", "python")
        assert python.exists(), "run `make test`, which installs the agents"
        environment = os.environ | {"HOME": str(tmp_path), "HERMES_HOME": str(tmp_path / "hermes")}
        environment.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
        command = [python, Path(__file__).parent / "runtimes" / script, *arguments]
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=180)
        assert result.returncode == 0, result.stderr
        return result

    return run


class Api(httpx2.Client):
    def __init__(self, url, token):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
        self.url, self.token = url, token

    def with_token(self, token):
        return Api(self.url, token)


@pytest.fixture
def served(root, tmp_path):
    """Starts the real server on `root`. It must stop cleanly, with no traceback in its log."""
    servers = []

    def start(*options, port="0", **variables):
        environment = {name: value for name, value in os.environ.items() if name != "VIKINGFS_TOKEN"} | variables
        with (tmp_path / "server.log").open("a") as log:
            servers.append(
                subprocess.Popen(
                    [*COMMAND, "-C", root, *options, "serve", "--port", port],
                    env=environment,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                )
            )
        url, _, token = servers[-1].stdout.readline().strip().partition("/#token=")
        assert url.startswith("http://127.0.0.1:"), (tmp_path / "server.log").read_text()
        api = Api(url.rstrip("/"), token or variables["VIKINGFS_TOKEN"])
        assert api.get("/health").is_success
        api.process = servers[-1]
        return api

    yield start
    for server in (server for server in servers if server.returncode is None):  # unless the test has killed it
        server.terminate()
        assert server.wait(30) == 0
        assert "Traceback" not in (log := (tmp_path / "server.log").read_text()), log[-3000:]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        try:  # with no program, Playwright looks for a browser that it has installed
            launched = playwright.chromium.launch(
                executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
            )
        except Error:
            needs(program or "chromium")
            raise
        yield launched


@pytest.fixture
def visit(browser, served):
    """Opens the page, and fails the test if it throws or asks anything of another server."""
    faults, contexts = [], []

    def open_page(place="", token=None, api=None, **options):
        api = api or served()
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(20_000)
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("request", lambda request: request.url.startswith((api.url, "data:")) or faults.append(request.url))
        (page := context.new_page()).goto(f"{api.url}/#token={token or api.token}&{place}")
        page.api = api
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


class Endpoint(BaseHTTPRequestHandler):
    """Stands in for a paid service. Its one idea is that heating and furnaces go together."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        self.server.on_request()
        warm = [any(word in text for word in ("heating", "furnace")) for text in request["input"]]
        rows = [
            {"index": n, "embedding": [is_warm + 0.0, 1.0 - is_warm] + [0] * self.server.padding}
            for n, is_warm in enumerate(warm)
        ]
        refusal = self.server.refusal(request["input"])
        status, body = refusal or self.server.fault or (200, json.dumps({"data": rows[::-1]}).encode())
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.fault, server.padding, server.on_request = [], None, 3, lambda: None
        server.refusal = lambda texts: None
        server.config = f'[embedding]\nendpoint = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "warmth"\n'
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
