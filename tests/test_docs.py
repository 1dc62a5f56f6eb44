import re
from dataclasses import fields
from pathlib import Path

from conftest import run_command

from vikingfs import Workspace
from vikingfs.config import CaptureConfig, ChatConfig, Config, EmbeddingConfig, MemoryConfig

TOP = Path(__file__).parent.parent


def test_every_command_is_documented_and_has_a_method():
    commands = re.findall(r"^  ([a-z]+)  ", run_command("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    manual = (TOP / "docs/commands.md").read_text()
    assert len(commands) > 20
    assert [
        name
        for name in commands
        if f"`{name}`" not in manual
        or not hasattr(Workspace, {"import": "import_from", "mcp": "tools", "hook": "install"}.get(name, name))
    ] == []


def test_every_setting_is_documented():
    manual = (TOP / "docs/workspaces.md").read_text()
    names = [
        field.name
        for section in (Config, EmbeddingConfig, ChatConfig, MemoryConfig, CaptureConfig)
        for field in fields(section)
    ]
    assert [name for name in names if f"`{name}`" not in manual and f"`[{name}]`" not in manual] == []


def test_the_readme_example_runs(root, monkeypatch, capsys):
    monkeypatch.chdir(root.parent)
    exec(re.search(r"```python\n(.*?)```", (TOP / "README.md").read_text(), re.DOTALL)[1])
    assert capsys.readouterr().out.startswith("viking://home/boiler.md 1 The heating is serviced each October.")
