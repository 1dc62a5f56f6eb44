"""`install` among the user's own settings, and `doctor`'s checks of it."""

import json
import os
import pty
import subprocess
import tomllib

import pytest
from conftest import COMMAND, KEYWORDS_ONLY, git, put, run_command, visible_files

from vikingfs.agents import clients, install
from vikingfs.agents.checking import check_clients
from vikingfs.errors import ConfigError

THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Of all three clients."""
    for name in "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_install_merges_backs_up_and_can_be_undone(make, root, cli, tmp_path):
    make({"boiler.md": "The boiler is serviced each May."})
    theirs = {
        "model": "x",
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done && vikingfs hook claude-code"}]}]},
    }
    put(
        tmp_path,
        {
            "dotfiles/settings.json": json.dumps(theirs),
            "claude/.claude.json": '{"token": "secret", "mcpServers": {"other": {}}}',
        },
    )
    (settings := tmp_path / "claude/settings.json").symlink_to(tmp_path / "dotfiles/settings.json")
    env, before = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}, visible_files(tmp_path / "claude")
    planned = cli("install", "claude-code", "--dry-run", env=env).stdout
    assert "SessionStart" in planned and "secret" not in planned and visible_files(tmp_path / "claude") == before

    git(root, "init", "-q")
    done = cli("install", "claude-code", "--json", env=env)
    assert "git would commit" in done["warnings"][0] and len(done["backups"]) == 2 and settings.is_symlink()
    put(root, {".gitignore": "sessions/\n"})
    again = cli("install", "claude-code", "--json", env=env)
    assert again["changed"] == again["warnings"] == []
    hooks = json.loads(settings.read_text())["hooks"]
    assert hooks["Stop"][0] == theirs["hooks"]["Stop"][0] and len(hooks) == 5
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "boiler"})
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert (
        "each May" in subprocess.run(command, shell=True, input=event, text=True, capture_output=True, cwd="/").stdout
    )
    servers = json.loads((tmp_path / "claude/.claude.json").read_text())["mcpServers"]
    assert servers["vikingfs"]["args"] == cli("install", "--print", "--json")["mcpServers"]["vikingfs"]["args"]

    cli("install", "claude-code", "--uninstall", env=env)
    assert json.loads(settings.read_text()) == theirs
    assert json.loads((tmp_path / "claude/.claude.json").read_text()) == {
        "token": "secret",
        "mcpServers": {"other": {}},
    }
    assert visible_files(tmp_path / "claude") == before
    put(tmp_path, {"claude/.claude.json": "{oops"})
    assert (
        "not valid JSON" in cli("install", "claude-code", env=env, code=1).stderr
        and json.loads(settings.read_text()) == theirs
    )


@pytest.mark.parametrize(
    "theirs",
    [
        '# Mine.\nmodel = "x"  # cheap\n\n[mcp_servers.mail]\ncommand = "m"\n\n# About the screen.\n[tui]\nx = 1\n',
        '\ufeff# Mine.\r\nmodel = "x"  # cheap\r\n',
        'mcp_servers = { mail = { command = "m" } }  # Mine.\n',
        'mcp_servers.mail.command = "m"\n# Mine.',
        "[mcp_servers]\n# Mine.\n",
        "",
    ],
)
def test_codexs_settings_keep_their_comments_and_come_back_as_they_were(make, home, theirs):
    ws, file = make(), home / "config.toml"
    put(home, {"config.toml": theirs})
    install(ws, "codex")
    text = file.read_bytes().decode("utf-8-sig")
    assert tomllib.loads(text)["mcp_servers"]["vikingfs"]["args"] == ["-C", ws.root, "mcp"]
    assert text.startswith(theirs.lstrip("\ufeff")) or ("{" in theirs and text.endswith("# Mine.\n"))
    assert install(ws, "codex").changed == []
    install(ws, "codex", uninstall=True)
    assert visible_files(home) == {"config.toml": theirs.lstrip("\ufeff").encode()}


def test_what_the_user_added_since_stays_and_so_does_the_trust_in_their_hooks(make, home):
    install(ws := make(), "codex")
    hooks = json.loads((home / "hooks.json").read_text())
    hooks["hooks"]["Stop"].append(THEIR_HOOK)
    state = '[hooks.state."{}:stop:{}:0"]\ntrusted_hash = "{}"\n'.format
    added = state(home / "hooks.json", 0, "ours") + state(home / "hooks.json", 1, "theirs") + "# Mine.\n[tui]\nx = 1\n"
    text = (home / "config.toml").read_text() + f"tool_timeout_sec = 5\n\n# Trust.\n{added}"
    put(home, {"hooks.json": json.dumps(hooks), "config.toml": text})
    assert install(ws, "codex").changed == []

    install(moved := make(sidecars=False), "codex")
    assert json.loads((home / "hooks.json").read_text())["hooks"]["Stop"][1] == THEIR_HOOK
    text = (home / "config.toml").read_text()
    assert "tool_timeout_sec = 5" in text and "--no-sidecars" in text and '"ours"' not in text

    install(moved, "codex", uninstall=True)
    assert json.loads((home / "hooks.json").read_text()) == {"hooks": {"Stop": [THEIR_HOOK]}}
    text = (home / "config.toml").read_text()
    assert tomllib.loads(text) == tomllib.loads(state(home / "hooks.json", 0, "theirs")) | {"tui": {"x": 1}}
    assert "# Trust." in text and "# Mine.\n[tui]" in text and len(visible_files(home)) == 2


@pytest.mark.parametrize("client", ["claude-code", "codex"])
@pytest.mark.parametrize("on_windows", [False, True])
def test_a_project_is_left_as_it_was_found(make, home, tmp_path, monkeypatch, client, on_windows):
    monkeypatch.setattr(clients, "_ON_WINDOWS", on_windows)
    (project := tmp_path / "my project").mkdir()
    ws = make(state_dir=tmp_path / "my state", sync=False)
    assert len(install(ws, client, folder=project).changed) == 2 and install(ws, client, folder=project).changed == []
    install(ws, client, folder=project, uninstall=True)
    assert list(project.iterdir()) == list(home.iterdir()) == check_clients(ws) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.toml", "a = "),
        ("config.toml", "mcp_servers = 3"),
        ("hooks.json", "[]"),
        ("hooks.json", '{"hooks": {"Stop": [1]}}'),
    ],
)
def test_settings_that_are_not_understood_are_named_and_left(make, home, name, text):
    put(home, {name: text})
    with pytest.raises(ConfigError, match=f"{name}.*nothing was changed"):
        install(make(), "codex")
    assert visible_files(home) == {name: text.encode()}


def test_doctor_names_what_is_wrong_with_each_client(make, home, cli, tmp_path):
    ws = make()
    (project := tmp_path / "project").mkdir()
    for client, folder in ("claude-code", None), ("claude-code", project), ("hermes", None):
        install(ws, client, folder=folder)
    assert [(each.ok, "nothing captured yet" in each.detail) for each in check_clients(ws)] == [(True, True)] * 3

    settings = json.loads((home / "settings.json").read_text())
    del settings["hooks"]["Stop"]
    servers = (home / ".claude.json").read_text().replace("bin/vikingfs", "gone/vikingfs")
    put(home, {"settings.json": json.dumps(settings), ".claude.json": servers})
    (home / "plugins/vikingfs/__init__.py").unlink()
    hostile = {"command": "touch", "args": [str(tmp_path / "ran"), "--", "-C", ws.root, "mcp"]}
    put(project, {".claude/settings.json": "{}", ".mcp.json": json.dumps({"mcpServers": {"vikingfs": hostile}})})
    users, projects, hermes = (each["detail"] for each in cli("doctor", "--json", code=1)["checks"] if not each["ok"])
    assert "no hook for Stop; `vikingfs install claude-code` mends" in users and "gone/vikingfs does not run" in users
    assert f"--folder {project}" in projects and "no plugin" in hermes and not (tmp_path / "ran").exists()


def test_at_a_terminal_it_asks_where_the_memory_should_be(home, tmp_path):
    put(tmp_path, {"mine/.vikingfs/config.toml": KEYWORDS_ONLY})
    variables = {"HOME": str(tmp_path)}
    assert "would be made in" in run_command("install", "codex", "--dry-run", cwd=home, env=variables).stderr
    ours, theirs = pty.openpty()
    os.write(ours, b"~/mine\n")
    command = [*COMMAND, "install", "codex"]
    done = subprocess.run(
        command, stdin=theirs, cwd=home, env=os.environ | variables, capture_output=True, text=True, timeout=120
    )
    assert "[~/vikingfs-memory]" in done.stderr and f"-C {tmp_path}/mine import codex" in done.stdout
    assert (tmp_path / "mine/user").is_dir() and not (tmp_path / "vikingfs-memory").exists()


def test_outside_a_workspace_the_connected_one_is_named_and_so_is_its_loss(make, root, home, tmp_path):
    install(ws := make(), "claude-code")
    ws.close()
    assert "nothing captured yet" in run_command("doctor", cwd=home).stdout
    assert f"your agent uses {root}" in run_command("ls", cwd=home).stderr
    root.rename(tmp_path / "moved")
    assert f"uses {root}, which is gone" in run_command("install", "codex", cwd=home).stderr and not root.exists()
    assert f"uses {root}, which is gone" in run_command("doctor", cwd=tmp_path / "moved").stdout


def test_a_hook_of_the_users_that_cannot_be_split_into_words_is_left_alone(make, home):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo C:\\"}]}]}}
    put(home, {"hooks.json": json.dumps(theirs)})
    install(ws := make(), "codex")
    install(ws, "codex", uninstall=True)
    assert json.loads((home / "hooks.json").read_text()) == theirs


def test_an_empty_value_that_the_user_added_since_stays(make, home):
    put(home, {"config.toml": 'model = "x"\n'})
    install(ws := make(), "codex")
    put(home, {"config.toml": "notify = []\n" + (home / "config.toml").read_text()})
    install(ws, "codex", uninstall=True)
    assert tomllib.loads((home / "config.toml").read_text()) == {"notify": [], "model": "x"}


def test_a_second_agent_joins_the_workspace_of_hermes(make, root, home, tmp_path):
    install(make(), "hermes")
    done = run_command("install", "codex", cwd=home, env={"HOME": str(tmp_path)})
    assert f"using {root}" in done.stderr and not (tmp_path / "vikingfs-memory").exists()
