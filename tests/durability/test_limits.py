"""Past a limit there is a refusal or a listed skip. Each case runs under a cap on memory and processor time."""

import resource
import subprocess

import pytest
from conftest import COMMAND, put

from vikingfs import limits


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


@pytest.fixture
def run(make, root):
    make()

    def run_capped(*arguments):
        result = subprocess.run([*COMMAND, "-C", root, *arguments], capture_output=True, text=True, preexec_fn=capped)
        assert result.returncode in (0, 1) and "Traceback" not in result.stderr, result.stderr[-2000:]
        return result.stdout + result.stderr

    return run_capped


def test_files_past_a_limit_are_listed(run, root):
    put(
        root,
        {"d/" * 100 + "deep.md": "x", "front.md": f"---\na: {'b' * limits.FRONTMATTER_CHARS}\n---\n", "huge.md": ""},
    )
    with open(root / "huge.md", "r+b") as sparse:
        sparse.truncate(8 << 30)
    run("sync")
    status = run("status")
    assert all(cause in status for cause in ("limit of 32 MB", "limit of 64 levels", "over 64 kB"))
    assert "limit of 32 MB" in run("read", "huge.md") and "limit of 64 levels" in run("write", "e/" * 99 + "a.md", "x")


def test_queries_past_a_limit_are_refused(run, root):
    put(root, {"a.md": "a" * 5000 + "!"})
    assert "limit of 10,000 characters" in run("find", "word " * 2001)
    assert "more than 5 s" in run("grep", "(a|aa)+$")
    assert "limit of 100,000 times" in run("grep", "((a{999}){999}){999}")


def test_text_made_to_slow_a_parser_down(run, root, sized):
    units = [
        "[",
        "[a](",
        "[[a",
        "![",
        "*a ",
        "_",
        "`",
        "<a ",
        "<!--",
        "\\",
        "#",
        " ",
        "-",
        "> ",
        "- ",
        "|",
        "a.",
        "&",
        "%%a",
        "(",
    ]
    units += ["```\n", "<!--\n", "a\n=\n", "# a\n", "---\n", "A: b\nB: c\n", "[a](b) ", "1", "#1"]
    put(
        root,
        {f"{number}.md": "a](" + unit * (sized(40_000, 200_000) // len(unit)) for number, unit in enumerate(units)},
    )
    assert f"{len(units)} added" in run("sync")
    assert "viking://" in run("find", "a b", "--layer", "overview", "-n", "99")
