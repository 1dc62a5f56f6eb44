"""The commands as they are used in a shell: from any folder, and in pipes."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import typer
from conftest import COMMAND, eventually, needs, run_command
from vikingfs_cli.handoff import handed_off
from vikingfs_cli.main import app

from vikingfs.tree.home import Home

NOTES = {
    "x.md": "top otter\n",
    "-dash.md": "dash otter\n",
    "sub [1]/x.md": "sub otter\n",
    "sub [1]/deep/y z.md": "deep otter\n",
    "sub 1/x.md": "other\n",
    "a.md": "one\ntwo: http://e.org/../#x\nthree\n## Four/five\nsix\n",
    "a.md:3": "really\n",
    "pic.png": b"\x89PNG",
}


@pytest.fixture
def sub(make, root):
    make(NOTES)
    return root / "sub [1]"


def out(*arguments, cwd):
    result = run_command(*arguments, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_paths_from_a_subfolder(sub, root, tmp_path):
    (tmp_path / "link").symlink_to(root)
    given = ["x.md", "./x.md", "../x.md", "./deep/../x.md", "../../notes/x.md", sub / "x.md", tmp_path / "link/x.md"]
    assert out("cat", *given, cwd=sub).split()[::2] == ["top", "sub", "top", "sub", "top", "sub", "top"]
    assert out("read", "../a.md#Four/five", cwd=sub).endswith("six\n")
    assert out("ls", "-1", ".", cwd=sub) == "./deep\n./x.md\n"
    assert "../x.md" in out("ls", "-1", "/", cwd=sub)
    assert out("grep", "-l", "otter", "--under", "./deep", cwd=sub) == "./deep/y z.md\n"
    assert out("glob", "-1", "./*.md", cwd=sub) == out("glob", "-1", f"{sub}/*.md", cwd=sub) == "./x.md\n"
    assert out("glob", "-1", "../x.*", cwd=sub) == out("glob", "-1", "./x.*", "--under", "/", cwd=sub) == "../x.md\n"


def test_what_lies_outside_is_refused(sub, root, tmp_path):
    (root / "out").symlink_to(tmp_path)
    (tmp_path / "notes2").mkdir()
    for path in "../../new.md", "/new.md", tmp_path / "notes2/new.md", "../out/new.md", "../.vikingfs/new.md":
        result = run_command("write", path, "text", cwd=sub)
        assert result.returncode == 1 and re.search("outside the workspace|symbolic link|reserved", result.stderr)
    assert list(tmp_path.rglob("new.md")) == []


def test_from_outside_a_dot_is_still_the_root(sub, tmp_path):
    (tmp_path / "x.md").write_text("not this")
    assert out("-C", "notes", "cat", "./x.md", "./notes/x.md", cwd=tmp_path) == "top otter\n" * 2
    assert out("-C", "notes", "write", "./new.md", "text", cwd=tmp_path) == "wrote viking://new.md\n"
    assert out("-C", "notes", "ls", ".", cwd=tmp_path) == out("-C", "notes", "ls", cwd=tmp_path)


def test_a_write_says_where_it_went(sub, root):
    bare, dotted = (run_command("write", path, "./text", cwd=sub) for path in ("new.md", "./new.md"))
    assert bare.stdout == "wrote viking://new.md\n" and "../new.md from here" in bare.stderr
    assert (dotted.stdout, dotted.stderr) == ("wrote viking://sub [1]/new.md\n", "")
    assert (sub / "new.md").read_text().strip() == (root / "new.md").read_text().strip() == "./text"
    assert out("mv", "./deep/y z.md", ".", cwd=sub).endswith("to viking://sub [1]/y z.md\n")


def test_every_option_that_takes_a_uri_takes_paths():
    def options(command):
        yield from (each for each in command.params if each.metavar == "URI")
        for below in getattr(command, "commands", {}).values():
            yield from options(below)

    found = list(options(typer.main.get_command(app)))
    assert found and [each.name for each in found if not each._custom_shell_complete] == []


@pytest.mark.parametrize("where", ["notes", "notes/sub [1]", "."])
def test_paths_feed_xargs(sub, root, tmp_path, where):
    needs("xargs")
    ours = shlex.join([*COMMAND, "-C", str(root)])
    for lister, reader in (
        ("grep otter", "cat"),
        ("find otter", f"{ours} read"),
        ("tree", "cat"),
        ("glob '**/*.md'", f"{ours} cat"),
    ):
        line = f"{ours} {lister} -0 | xargs -0 {reader}"
        text = subprocess.run(line, shell=True, cwd=tmp_path / where, capture_output=True, text=True, check=True).stdout
        assert sorted(re.findall(r"(\w+) otter", text)) == ["dash", "deep", "sub", "top"], line


def test_paths_are_not_cut(make, root):
    make({f"{n}.md": "otter" for n in range(210)})
    for words in ["ls", "--paths"], ["tree", "-l"], ["grep", "-l", "otter"]:
        assert len(out(*words, cwd=root).split()) == 210
    assert json.loads(out("grep", "-l", "-n", "1", "otter", "--json", cwd=root)) == ["0.md"]
    assert " tok " in out("ls", "-l", cwd=root)


def test_read_takes_lines_after_the_name(sub, root):
    two = "two: http://e.org/../#x\n"
    assert out("cat", "a.md:1", "a.md:1:2", "./a.md:1-2", "a.md:3", cwd=root) == f"one\none\n{two}one\n{two}really\n"
    printed = out("grep", "-C", "1", "^two", cwd=root).splitlines()
    assert out("cat", *printed, f"./a.md:2:{two}", cwd=root) == f"one\n{two}three\n{two}"
    assert "only 5 lines" in run_command("read", "a.md:9", cwd=root).stderr


def test_read_of_several(sub, root):
    result = run_command("read", "x.md", "gone.md", "a.md:1", cwd=root)
    assert result.stdout == "==> x.md <==\ntop otter\n\n==> a.md:1 <==\none\n"
    assert result.returncode == 1 and "gone.md does not exist" in result.stderr
    assert [each["text"] for each in json.loads(out("read", "x.md", "a.md:1", "--json", cwd=root))] == [
        "top otter\n",
        "one\n",
    ]


def test_greps_exit_codes(sub, cli):
    cli("grep", "walrus")
    cli("grep", "otter", "--exit-code")
    cli("grep", "(", "--exit-code", code=2)
    for words in ["grep", "walrus"], ["find", "walrus"], ["glob", "*.txt"], ["tree", "--tag", "x"]:
        cli(*words, "--exit-code", code=1)


def test_glob_mentions_attachments(sub, cli):
    assert "--attachments" in cli("glob", "*.png").stderr
    assert cli("glob", "*.gif").stderr == cli("glob", "*").stderr == ""


def test_a_repeated_option_is_not_dropped_in_silence(sub, root, cli):
    result = cli("grep", "otter", "-n", "3", "--limit=1", "-i", "-i")
    assert result.stderr == "warning: --limit takes one value and was given 2; only the last is used\n"
    assert "--root takes one value" in cli("-C", root, "ls").stderr
    assert "give --under once" in cli("token", "add", "t", "--under", "sub 1", "--under", "/", code=2).stderr


def test_help_lists_every_command_once_with_the_everyday_ones_first():
    listed = re.findall(r"^  ([a-z]+)  ", run_command("--help").stdout, re.MULTILINE)
    commands = typer.main.get_command(app).commands
    assert sorted(listed) == sorted(name for name, command in commands.items() if not command.hidden)
    assert listed[0] == "find"


def test_a_watcher_gives_the_same_output(sub, root):
    lines = [
        ["grep", "otter", "--under", ".", "--under", "../x.md"],
        ["find", "-l", "otter", "--under", "./deep", "--where", "k!=v", "--require", "deep"],
        ["ls", "--about", "otter", "--since", "2020"],
    ]
    alone = [out(*words, cwd=sub) for words in lines]
    with subprocess.Popen([*COMMAND, "watch"], cwd=root, stdout=subprocess.DEVNULL) as watcher:
        try:
            eventually(lambda: handed_off(Home(root), True, "grep", {"pattern": "otter", "under": ["x.md", "sub 1"]}))
            assert all(alone) and [out(*words, cwd=sub) for words in lines] == alone
        finally:
            watcher.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, names are always Unicode")
def test_a_name_that_the_locale_cannot_spell_is_an_error_with_its_fix(make, cli):
    ws = make({"a.md": "[[Café]]", "Café.md": "An otter."}, sync=False)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    cli("sync", env=ascii_only)
    assert "set PYTHONUTF8=1" in cli("status", env=ascii_only).stdout
    assert not ws.sync().skipped and not ws.links("a.md").broken
    for arguments in ["links", "a.md"], ["find", "otter"]:
        assert "set PYTHONUTF8=1" in cli(*arguments, env=ascii_only, code=1).stderr


def test_a_bare_path_that_is_also_in_this_folder_gets_a_note(sub, root):
    result = run_command("read", "x.md", cwd=sub)
    assert result.stdout == "top otter\n" and "write ./x.md for" in result.stderr
    for arguments in ["read", "x.md:1"], ["stat", "x.md"], ["ls", "deep"], ["append", "x.md", "more"]:
        assert run_command(*arguments, cwd=sub).stderr.count("counts from the workspace's root") == 1
    assert not run_command("read", "a.md", "./x.md", "viking://x.md", cwd=sub).stderr
    assert not run_command("read", "x.md", cwd=root).stderr
