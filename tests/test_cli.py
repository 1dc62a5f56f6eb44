import os
import pty
import subprocess

import pytest
from conftest import COMMAND, put, run_command

FILES = {"home/boiler.md": "# Boiler\n\nThe heating is serviced each October.\n", "work/plan.md": "Ship on Monday.\n"}


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([*COMMAND, *arguments], stdout=theirs, env=environment | variables, check=True)
    output = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return output


def test_finding_the_root(make, root, tmp_path):
    refused = run_command("ls", cwd=tmp_path)
    assert refused.returncode == 1 and "vikingfs init" in refused.stderr and os.listdir(tmp_path) == ["notes"]
    make(FILES)
    assert run_command("cat", "work/plan.md", cwd=root / "home").stdout == "Ship on Monday.\n"
    assert "boiler.md" in run_command("ls", "home/", cwd=tmp_path, env={"VIKINGFS_ROOT": str(root)}).stdout


def test_a_session_of_edits(cli, root):
    assert cli("init", "--agent", "--json")["added"] == 3
    cli("write", "a.md", stdin="# List\n")
    cli("append", "a.md", "- buy milk", "--json")
    cli("edit", "a.md", "- buy milk", "- buy tea")
    cli("mkdir", "lists")
    assert cli("mv", "a.md", "lists").stdout == "moved viking://a.md to viking://lists/a.md\n"
    assert cli("read", "lists/a.md", "--lines", "2:2").stdout == "- buy tea"
    assert (
        cli("grep", "-i", "-C", "1", "TEA").stdout == "viking://lists/a.md-1-# List\nviking://lists/a.md:2:- buy tea\n"
    )
    assert "history" in cli("rm", "lists").stdout
    assert cli("clean", "--json")["sidecars"] == 6


@pytest.mark.parametrize("text", ["- buy milk", "---\ntitle: x", "-5 degrees outside", "---"])
def test_text_may_start_with_a_dash(make, cli, root, text):
    make()
    cli("write", "a.md", text, "--json")
    assert (root / "a.md").read_text().strip() == text
    cli("edit", "a.md", "--json", text, f" {text}")
    assert (root / "a.md").read_text().rstrip() == f" {text}"


def test_dashed_text_may_stand_anywhere_among_options(make, cli):
    make({"- lists/a.md": "- Buy -i\n", "b.md": "- Buy\n"})
    for words in (
        ["- buy", "-i", "- lists"],
        ["-iC", "1", "- buy", "--under", "- lists"],
        ["--under=- lists", "- buy", "-n", "5", "-i"],
        ["- buy", "-i", "--", "- lists"],
        ["--", "-i"],
    ):
        assert cli("grep", *words).stdout == "viking://- lists/a.md:1:- Buy -i\n"


def test_dashed_text_in_a_group_and_in_a_repeated_option(make, cli):
    ws = make({"a.md": "---\n'- k': v\n---\nwalrus", "b.md": "walrus"})
    cli("session", "add", "s", "-", "--title", "- notes", stdin='{"role": "user", "content": "Hello."}')
    assert ws.session.show("s").title == "- notes"
    cli("memory", "add", "-5 degrees is too cold", "--json")
    assert [entry.text for entry in ws.memory.list()] == ["-5 degrees is too cold"]
    assert {hit["uri"] for hit in cli("find", "walrus", "--where", "- k=v", "--json")["hits"]} == {"viking://a.md"}


def test_json_has_the_python_field_names(make, cli):
    ws = make(FILES)
    assert cli("ls", "--json") == [vars(entry) for entry in ws.ls()]
    assert cli("--json", "tree") == [vars(entry) for entry in ws.tree()]
    assert cli("glob", "**/*.md", "--json") == [vars(entry) for entry in ws.glob("**/*.md")]
    assert cli("stat", "home", "--json") == vars(ws.stat("home"))
    assert cli("abstract", "home", "--json")["text"] == ws.abstract("home")
    assert cli("overview", "home", "--json")["text"] == ws.overview("home")
    assert cli("find", "heating", "--json")["hits"] == [vars(hit) for hit in ws.find("heating").hits]
    assert cli("status", "--json")["files"] == 2


def test_the_trace_is_drawn_as_a_tree(make, cli):
    make(FILES)
    lines = cli("find", "--trace", "heating").stdout.splitlines()
    assert [line.split("  opened")[0] for line in lines[:3]] == ["viking://", "└── home/", "    └── boiler.md"]
    assert "viking://home/boiler.md  lines 1-3" in lines[4]


def test_huge_listings_are_cut_and_say_how_to_get_the_rest(make, cli):
    make({f"d/{n:03}.md": "walrus" for n in range(230)})
    assert cli("ls", "d").stdout.splitlines()[200] == "… 30 more; use --offset 200, or --limit 0 for all"
    assert len(cli("ls", "d", "-l", "--offset", "200").stdout.splitlines()) == 30
    assert all("--limit 0" in cli(*words).stdout.splitlines()[-1] for words in (["tree"], ["grep", "walrus"]))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (
            ["read", "home/boilr.md"],
            1,
            "error: viking://home/boilr.md does not exist; did you mean viking://home/boiler.md?\n",
        ),
        (["grep", "(a"], 1, "bad regular expression"),
        (["sync", "--embed", "most"], 2, "--embed"),
        (["grep", "- buy", "--ignore-cas"], 2, "No such option: --ignore-cas"),
        (["grep", "- buy", "--undr=my notes"], 2, "No such option: --undr"),
        (["write", "a.md", "-5"], 2, "No such option: -5"),
        (["stat", "home", "- buy"], 2, "(- buy)"),
        (["sync", "--embed", "- all"], 2, "'- all'"),
    ],
)
def test_errors_and_exit_codes(make, cli, arguments, code, message):
    make(FILES)
    result = cli(*arguments, code=code)
    assert message in result.stderr and result.stdout == ""
    assert code == 2 or result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("grep hook claude-code", 1),
        ("--bad grep hook claude-code", 2),
        ("gerp hook claude-code", 2),
        ("-C hook ls", 1),
        ("-C memory --state-dir state --no-sidecars hook claude-code", 0),
        ("--bad -C memory hook claude-code", 0),
        ("--root=memory hook other-agent", 0),
        ("hook claude-code --state-dir", 0),
        ("hook", 0),
    ],
)
def test_only_the_hook_exits_0_when_it_fails(tmp_path, line, code):
    result = run_command(*line.split(), stdin='{"hook_event_name": "Stop", "session_id": "s"}', cwd=tmp_path)
    assert result.returncode == code and "error: " in result.stderr.lower() and "Traceback" not in result.stderr


def test_colour_only_on_a_terminal(make, cli, root):
    make(FILES)
    assert "\x1b[" in on_terminal("-C", root, "ls") and "\x1b" not in cli("ls").stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["ho"], "home/"),
        (["viking://home/b"], "viking://home/boiler.md"),
        (["viking", ":", "//home/"], "//home/boiler.md"),
    ],
)
def test_uris_complete_in_bash(root, words, expected):
    put(root, FILES)
    line = ["vikingfs", "-C", str(root), "read", *words]
    shell = {"_VIKINGFS_COMPLETE": "complete_bash", "COMP_WORDS": "\n".join(line), "COMP_CWORD": str(len(line) - 1)}
    assert run_command(env=shell).stdout.split() == [expected]
    assert not (root / ".vikingfs").exists()


def test_browsing_imports_nothing_heavy(make, cli):
    make(FILES)
    imported = cli("ls", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "vikingfs.workspace" in imported
    assert not any(
        f" {name}\n" in imported for name in ("numpy", "faiss", "onnxruntime", "tantivy", "watchdog", "pydantic")
    )


def test_pitfall_10_a_console_that_cannot_print_emoji(make, root):
    make({"🐢.md": "Turtles 🐢 are slow."})
    assert "Turtles \\U0001f422 are slow." in on_terminal("-C", root, "ls", PYTHONIOENCODING="ascii")


def test_pitfall_31_markup_and_escapes_are_printed_as_text(make, cli, root):
    make({"[red]\x1b[2J.md": "Say [bold]hi[/bold] <|endoftext|> \x1b]0;title\x07 to the walrus."})
    for arguments in ["ls"], ["tree"], ["overview"], ["grep", "walrus"], ["find", "--trace", "walrus"]:
        output = cli(*arguments).stdout
        assert "[bold]hi[/bold] <|endoftext|>" in output and "\x1b" not in output and "\x07" not in output
    assert "\\x1b]0;title\\x07" in on_terminal("-C", root, "read", "[red]\x1b[2J.md")


def test_pitfall_32_stdout_is_json_whatever_happens(make, cli, root, tmp_path):
    make(FILES)
    put(tmp_path, {"noisy/sitecustomize.py": "import atexit, os\natexit.register(os.write, 1, b'a library prints')\n"})
    assert cli("find", "absent", "--json", env={"PYTHONPATH": str(tmp_path / "noisy")})["hits"] == []
    assert cli("grep", "absent", "--json") == []
    assert "does not exist" in cli("read", "absent.md", "--json", code=1)["error"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_pitfall_32_a_closed_pipe_is_no_error(root, options):
    put(root, {"long.md": "a line\n" * 100_000})
    command = [*COMMAND, "-C", root, "read", "long.md", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""
