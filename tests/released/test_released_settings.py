"""The settings and environment variables of released versions. Add to these, and take nothing away."""

import json

import pytest
from conftest import KEYWORDS_ONLY, put, run_command
from loopback_model import loopback_model

from vikingfs import Workspace
from vikingfs.errors import ConfigError, VikingError

LANGUAGES = """arabic danish dutch english finnish french german greek hungarian italian norwegian portuguese romanian
russian spanish swedish tamil turkish none"""
SETTINGS = {
    "format": [1],
    "include": [["*.rst"], "*.rst"],
    "language": LANGUAGES.split(),
    "sidecars": [True, False],
    "tokenizer": ["auto", "o200k_base", "gpt2", "estimate"],
    "embedding.model": ["none", "models/own"],
    "embedding.file": ["model.onnx"],
    "embedding.pooling": ["mean", "cls", "last"],
    "embedding.query_prefix": ["query: "],
    "embedding.document_prefix": ["passage: "],
    "embedding.max_tokens": [512],
    "embedding.endpoint": [""],
    "chat.endpoint": [""],
    "chat.model": [""],
    "chat.timeout": [5],
    "chat.max_calls": [5],
    "memory.memory_tokens": [100],
    "memory.user_tokens": [100],
    "capture.exclude_projects": [["~/clients/*"]],
    "capture.exclude_tools": [["Read"]],
}


@pytest.mark.parametrize("key", SETTINGS)
def test_a_setting_is_still_read(key, root):
    def open_with(value):
        put(root, {".vikingfs/config.toml": f"{key} = {json.dumps(value)}\n"})
        Workspace(root).close()

    for value in SETTINGS[key]:
        open_with(value)
    with pytest.raises(ConfigError):  # so it is not merely ignored
        open_with([[0.5]])


def test_the_variables_that_name_places(root, tmp_path):
    put(tmp_path, {"state/config.toml": KEYWORDS_ONLY, "notes/a.md": "An otter."})
    names = {"VIKINGFS_ROOT": "notes", "VIKINGFS_STATE_DIR": "state", "HERMES_HOME": "h", "CLAUDE_CONFIG_DIR": "c"}
    places = {name: str(tmp_path / folder) for name, folder in (names | {"HOME": "home"}).items()}
    for command in "rm a.md", "install hermes", "install claude-code":
        run_command(*command.split(), cwd=tmp_path, env=places).check_returncode()
    made = "state/history/a.md", "h/plugins/vikingfs", "c/settings.json", "c/.claude.json"
    assert [path for path in made if not (tmp_path / path).exists()] == []


def test_the_variables_that_hold_keys(root, monkeypatch):
    names = "VIKINGFS_CHAT_KEY", "VIKINGFS_EMBEDDING_KEY", "HONCHO_API_KEY"
    for name in names:
        monkeypatch.setenv(name, name.lower())
    with loopback_model() as server:
        endpoints = "".join(f'[{part}]\nendpoint = "{server.url}/v1"\nmodel = "m"\n' for part in ("chat", "embedding"))
        put(root, {".vikingfs/config.toml": endpoints, "otter.md": "The otter hunts crabs at dusk.\n\n" * 60})
        with Workspace(root) as ws:
            ws.sync()
            with pytest.raises(VikingError):  # the server only chats
                ws.import_from("honcho", f"{server.url}/v3/workspaces/w")
    assert server.keys == {f"Bearer {name.lower()}" for name in names}
