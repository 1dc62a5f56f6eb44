import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from conftest import needs, run_command

from vikingfs.config import Config, parse_config
from vikingfs.notes.markdown import parse, slug

TOP = Path(__file__).parent.parent
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
NOT_RUN = ("pip install", "python benchmarks/")


def examples(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_every_command_is_documented():
    commands = re.findall(r"^  ([a-z]+)  ", run_command("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    manual = (TOP / "docs/commands.md").read_text()
    assert len(commands) > 40 and [name for name in commands if f"`{name}`" not in manual] == []


def test_the_reference_is_what_make_docs_writes():
    made = subprocess.run([sys.executable, TOP / "docs/reference.py"], capture_output=True, text=True, check=True)
    assert made.stdout == (TOP / "docs/cli.md").read_text()


def test_every_setting_is_documented_and_every_example_of_one_is_valid():
    manual = (TOP / "docs/workspaces.md").read_text()
    sections = [Config, *filter(is_dataclass, vars(Config()).values())]
    names = [field.name for section in sections for field in fields(section)]
    assert [name for name in names if f"`{name}`" not in manual and f"`[{name}]`" not in manual] == []
    assert all(parse_config(text, page.name) != Config() for page in PAGES for _, text in examples(page, "toml"))


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
        for path, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not heading or slug(heading) in {slug(b.title) for b in parse(target.read_text()).blocks}, (
                page.name,
                heading,
            )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.stem != "benchmarks" and examples(page, "sh", "python")],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path):
    """In order, in a copy of the sample workspace and with a home of their own."""
    for folder in "sample", "notes":
        shutil.copytree(
            TOP / "sample_workspace", tmp_path / folder, ignore=shutil.ignore_patterns("index", "state", "locks")
        )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = ["set -e", "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"]
    for language, text in examples(page, "sh", "python"):
        lines = [line for line in text.replace("8793", port).split("\n") if not line.startswith(NOT_RUN)]
        # These two run until they are stopped, and say so when they are ready.
        lines = [
            re.sub(
                r"^vikingfs (watch|serve)\b(?!.*&).*",
                r"grep -qm1 'Ctrl-C to stop' <(exec timeout 60 vikingfs \1 2>&1); kill $!",
                line,
            )
            for line in lines
        ]
        script += lines if language == "sh" else ["python - <<'END'", *lines, "END"]
    ambient = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "http_proxy", "HTTP_PROXY")
    environment = {name: value for name, value in os.environ.items() if name not in ambient}
    environment.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    environment |= {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    text = "\n".join(script).replace("vikingfs serve 2>&1", f"vikingfs serve --port {port} 2>&1")
    needs("bash", *sorted(set(re.findall(r"(?:^|\bexec )(curl|git|grep|timeout) ", text, re.MULTILINE))))
    result = subprocess.run(
        ["bash", "-c", text], cwd=tmp_path / "sample", env=environment, capture_output=True, text=True, timeout=240
    )
    assert result.returncode == 0 and result.stdout.strip(), result.stderr
    assert not re.search("refused: |nothing found|error: |Traceback", result.stderr), result.stderr


@pytest.mark.parametrize(
    ("ci", "code", "ending"),
    [("", 0, "To run the skipped tests, install: rsync vim\n2 skipped"), ("true", 1, "\n2 failed")],
)
def test_a_missing_program_skips_its_tests_except_in_ci(tmp_path, ci, code, ending):
    command = [sys.executable, "-m", "pytest", "-q", "-n1", "-pno:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    command += ["tests/test_watch.py", "-k", "by_vim or by_rsync"]
    environment = os.environ | {"PATH": str(tmp_path), "CI": ci}
    result = subprocess.run(command, cwd=TOP, env=environment, capture_output=True, text=True)
    assert result.returncode == code and ending in result.stdout, result.stdout
