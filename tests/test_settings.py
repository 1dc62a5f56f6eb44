import subprocess

import pytest
from conftest import found, needs, paths, put, visible_files

from vikingfs import VikingError, Workspace


def notes(ws):
    return sorted(path for path in paths(ws.glob("**")) if "." in path.rpartition("/")[2][1:])


def test_include_adds_file_types_and_a_changed_config_is_followed(make, root):
    ws = make({"a.md": "alpha", "b.rst": "bravo", "c.py": "# charlie\n", "b.rst~": "backup"})
    assert notes(ws) == ["a.md"]
    config = root / ".vikingfs/config.toml"
    config.write_text('include = ["*.rst*", "*.py"]\n' + config.read_text())
    assert notes(ws) == ["a.md", "b.rst", "c.py"] and found(ws, "bravo") == ["b.rst"]
    assert ws.find("charlie").hits[0].headings == []


def test_ignore_files(make, root):
    names = ["a.md", "build/a.md", "private/keep.md", "private/no.md", "x.draft.md", "y.draft.md", "sub/local.md"]
    names += ["local.md", "sessions/s.md", "sessions/mine.md", ".claude/c.md", ".hidden.md", "node_modules/p/a.md"]
    rules = {
        ".gitignore": "build/\r\n/private\r\n*.draft.md\r\nsessions/\r\n",
        "sub/.gitignore": "local.md\n",
        ".vikingignore": "\ufeff!y.draft.md\n!private/keep.md\nmine.md\n!.claude/\n",
    }
    ws = make(dict.fromkeys(names, "word") | rules)
    expected = [".claude/c.md", "a.md", "local.md", "private/keep.md", "sessions/s.md", "y.draft.md"]
    assert notes(ws) == sorted(found(ws, "word", limit=50)) == expected
    ws.append(".gitignore", "a.md\n")
    assert "a.md" not in found(ws, "word", limit=50)


def test_gitignore_agrees_with_git(make, root):
    rules = "*\n!*/\n!*.md\n/top.md\ndocs/**/old.md\nlogs/*\n!logs/keep.md\n[ab]x.md\nout/\n\\#tag.md\n"
    names = ["top.md", "d/top.md", "docs/a/b/old.md", "old.md", "logs/a.md", "logs/keep.md", "ax.md", "cx.md"]
    ws = make(dict.fromkeys([*names, "a.txt", "d/out/a.md", "#tag.md"], "word") | {".gitignore": rules})
    needs("git")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    seen = subprocess.run(["git", "ls-files", "-o", "--exclude-standard"], cwd=root, capture_output=True, text=True)
    assert notes(ws) == [path for path in seen.stdout.split() if "/." not in f"/{path}"] != []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 1\ninclude = [", "not valid TOML"),
        ("language = “german”", "straight quotes"),
        ('inclde = ["*.rst"]', "did you mean 'include'"),
        ("include = 3", "a list of text"),
        ('sidecars = "no"', "true or false"),
        ('language = "englsh"', "did you mean 'english'"),
        ('embedding = "none"', r"write \[embedding\]"),
        ("[embedding]\nmax_tokens = 0", "above 0"),
        ("format = 2\nnovelty = true", "upgrade vikingfs"),
    ],
)
def test_a_broken_or_newer_config_is_refused_untouched(root, text, message):
    put(root, {"a.md": "x", ".vikingfs/config.toml": text})
    with pytest.raises(VikingError, match=message):
        Workspace(root).sync()
    assert [path.name for path in (root / ".vikingfs").iterdir()] == ["config.toml"]
    assert list(visible_files(root)) == ["a.md"]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_by_windows(root, codec):
    put(root, {"a.rst": "x", ".vikingfs/config.toml": '# café\r\nformat = 1\r\ninclude = "*.rst"\r\n'.encode(codec)})
    with Workspace(root) as ws:
        assert notes(ws) == ["a.rst"]


def test_the_stemming_language_is_a_setting(make):
    files = {"a.md": "Die Kinder spielen."}
    assert found(make(files), '"Kindern"') == []
    assert found(make(config='language = "german"\n'), '"Kindern"') == ["a.md"]


def test_a_folder_that_a_sync_client_copies_keeps_its_index_in_the_cache(root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    put(root, {".stfolder/marker": "", "a.md": "x"})
    with Workspace(root) as ws:
        ws.sync(embed="none")
    assert not (root / ".vikingfs/index").exists() and list((tmp_path / "cache").rglob("catalog.sqlite"))
