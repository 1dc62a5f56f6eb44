"""Records what a release stores, installs and offers. In a checkout of that release, with its own environment:

PYTHONPATH=tests .venv/bin/python tests/released/freeze.py $(git rev-parse --short HEAD)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from conftest import COMMAND, KEYWORDS_ONLY, Api, put, run_command
from loopback_model import loopback_model
from releases import pack
from stored_answers import is_derived, read_back
from stored_workspaces import write_external, write_full
from surface_of_commands import describe_commands, describe_json
from surface_of_python import describe_python, public_names, reached_by_calling
from surface_of_schemas import describe_routes, describe_tools

from vikingfs import Workspace
from vikingfs.agents import Tools


def _in_lines(value, depth):
    """JSON with a line for each item down to some depth, which keeps it short and still easy to search."""
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return "[\n" + ",\n".join(_in_lines(item, depth - 1) for item in value) + "\n]"
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {_in_lines(item, depth - 1)}" for key, item in value.items()) + "\n}"


def _save(path, value):
    path.write_text(_in_lines(value, 2) + "\n", encoding="utf-8")


def freeze_workspaces(top, folder):
    with loopback_model() as model:
        kept = write_full(top, model.url)
    write_external(top)
    notes = (path.relative_to(top) for path in sorted(top.rglob("*.md")))
    kept["derived"] = [note.as_posix() for note in notes if "history" not in note.parts and is_derived(top / note)]
    put(top, {"kept.json": json.dumps(kept)})
    pack(top, folder / "workspaces.tar.gz", model.url)
    with Workspace(top / "notes") as full, Workspace(top / "plain", state_dir=top / "state", sidecars=False) as other:
        _save(folder / "answers.json", {"full": read_back(full), "external": read_back(other)})


def freeze_installs(top, folder):
    """Once for a usual workspace, and once with every option that `install` passes on."""
    for name, options in ("usual", []), ("external", ["--state-dir", top / "external/state", "--no-sidecars"]):
        (root := top / name / "notes").mkdir(parents=True)
        homes = {"HOME": top / name, "HERMES_HOME": top / name / "hermes", "CLAUDE_CONFIG_DIR": top / name / "claude"}
        for runtime in "hermes", "claude-code":
            run_command("-C", root, *options, "install", runtime, env=homes).check_returncode()
    pack(top, folder / "installs.tar.gz")


def _openapi(root):
    serve = [*COMMAND, "-C", root, "serve", "--port", "0"]
    with subprocess.Popen(serve, env=os.environ | {"VIKINGFS_TOKEN": "t"}, stdout=subprocess.PIPE, text=True) as server:
        try:
            return Api(server.stdout.readline().strip(), "t").get("/openapi.json").json()
        finally:
            server.terminate()


def freeze_surface(top, folder):
    put(top, {"notes/.vikingfs/config.toml": KEYWORDS_ONLY})
    with Workspace(top / "notes") as ws:
        reached = reached_by_calling(ws, top)
        surface = {
            "python": describe_python(public_names(reached), reached),
            "commands": describe_commands(),
            "json": describe_json(ws),
            "routes": describe_routes(_openapi(ws.root)),
            "tools": describe_tools(Tools(ws).schemas()),
        }
    _save(folder / "surface.json", surface)


if __name__ == "__main__":
    (release := Path(__file__).parent / sys.argv[1]).mkdir()
    for step in freeze_workspaces, freeze_installs, freeze_surface:
        with tempfile.TemporaryDirectory() as scratch:
            step(Path(scratch).resolve(), release)
