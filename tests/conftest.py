import json
import os
import subprocess
import sys
import time

import pytest

from vikingfs import Workspace

KEYWORDS_ONLY = 'format = 1\n[embedding]\nmodel = "none"\n'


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
def _no_ambient_workspace(monkeypatch):
    for name in "VIKINGFS_ROOT", "VIKINGFS_STATE_DIR":
        monkeypatch.delenv(name, raising=False)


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
