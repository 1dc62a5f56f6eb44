"""What is made from a note is as private as the note."""

import os
from pathlib import Path

import pytest
from conftest import chat_of, found, git, holders, put

from vikingfs.agents import Tools
from vikingfs.server import Tokens

SECRET = "My zanzibar result is bad.\n"


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def exposed(root, word, bit=0o004):
    """The files with the word that others, or with 0o040 the group, can read."""
    return [
        name
        for name in holders(root, word)
        if (root / name).stat().st_mode & bit
        and all((root / above).stat().st_mode & bit >> 2 for above in Path(name).parents)
    ]


def staged(root, word):
    git(root, "init", "-q")
    git(root, "add", "-A")
    return git(root, "grep", "--cached", "-li", word, check=False).split()


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(("private", "mode"), [("a/b/diary.md", 0o600), ("a/b", 0o700), ("a", 0o700)])
def test_no_copy_of_a_private_note_is_open(make, root, private, mode, is_later):
    ws = make({"a/b/diary.md": SECRET, "open/soup.md": "Simmer the lentils."}, sync=is_later)
    (root / private).chmod(mode)
    ws.sync()
    assert exposed(root, "zanzibar") == []
    ws.edit("a/b/diary.md", "bad", "good")
    ws.snapshot("frozen")
    assert exposed(root, "zanzibar") == exposed(root, "zanzibar", 0o040) == [] and "zanzibar" in ws.abstract("a")
    assert "open/.abstract.md" in exposed(root, "lentils")


def test_a_group_keeps_the_sidecars_of_what_it_may_read(make, root):
    put(root, {"team/plan.md": SECRET})
    (root / "team/plan.md").chmod(0o640)
    make()
    assert exposed(root, "zanzibar") == [] and "team/.abstract.md" in exposed(root, "zanzibar", 0o040)


def test_a_state_folder_that_was_left_open_is_closed(make, root):
    ws = make({"a.md": SECRET})
    ws.rm("a.md")
    for folder in "history", "index", "state":
        (root / ".vikingfs" / folder).chmod(0o755)
    make(sync=False).ls()
    assert holders(root, "zanzibar") and exposed(root, "zanzibar") == []


def test_a_note_comes_back_from_history_into_a_private_folder(make, root):
    ws = make({"private/sub/diary.md": SECRET})
    (root / "private").chmod(0o700)
    ws.rm("private")
    ws.restore("private/sub/diary.md")
    assert ws.read("private/sub/diary.md") == SECRET and exposed(root, "zanzibar") == []


def test_a_private_version_is_not_restored_with_a_later_note_s_mode(make, root):
    ws = make({"a.md": SECRET})
    (root / "a.md").chmod(0o600)
    ws.rm("a.md")
    ws.write("a.md", "Open to all.")
    ws.restore("a.md")
    assert ws.read("a.md") == SECRET and exposed(root, "zanzibar") == []


def test_what_is_made_from_a_private_transcript_is_private(make, root):
    ws = make()
    ws.session.add("s", chat_of(*["I live in Zanzibar."] * 10, timestamp="2026-01-01"))
    (root / ws.session.show("s").uris[0].removeprefix("viking://").partition("#")[0]).chmod(0o600)
    ws.session.commit("s", chat_of("Zanzibar is warm.", timestamp="2026-01-02"))
    ws.consolidate(apply=True)
    assert "peers/user/card.md" in holders(root, "Zanzibar") and exposed(root, "Zanzibar") == []


@pytest.mark.parametrize("private", ["source/workspace/skills/pay/SKILL.md", "source/workspace/skills/pay", "source"])
@pytest.mark.parametrize(
    "bring",
    [
        lambda ws, source: ws.add(source),
        lambda ws, source: ws.add(source / "workspace/skills/pay/SKILL.md"),
        lambda ws, source: ws.skill.copy(source / "workspace/skills/pay"),
        lambda ws, source: ws.import_from("openclaw", source),
    ],
)
def test_what_is_brought_in_is_as_private_as_it_was(make, root, tmp_path, private, bring):
    put(tmp_path, {"source/workspace/skills/pay/SKILL.md": SECRET, "source/workspace/MEMORY.md": "- Tea.\n"})
    (tmp_path / private).chmod(0o700)
    bring(ws := make(), tmp_path / "source")
    assert found(ws, "zanzibar") and exposed(root, "zanzibar") == []


@pytest.mark.parametrize("to", ["resources", "home"])
def test_add_keeps_out_of_git_what_git_ignored_at_the_source(make, root, tmp_path, to):
    put(tmp_path, {"source/.gitignore": "*.local.md\n", "source/my [1].local.md": SECRET, "source/b.md": "A quokka."})
    (ws := make()).add(tmp_path / "source", to)
    assert found(ws, "zanzibar") == [f"{to}/source/my [1].local.md"]
    assert staged(root, "zanzibar") == [] and f"{to}/source/b.md" in staged(root, "quokka")
    assert "does not ignore" in ws.mv(f"{to}/source/my [1].local.md", "open.md").warnings[0]


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    ("rules", "text"),
    [
        (".gitignore", "user/health/\n"),
        (".gitignore", "user/health/**\n"),
        (".gitignore", "diary.md\n"),
        ("user/.gitignore", "/health/diary.md\n"),
        (".git/info/exclude", "diary.md\n"),
        ("../home/.config/git/ignore", "diary.md\n"),
    ],
)
def test_sidecars_that_git_takes_do_not_quote_what_it_ignores(make, root, tmp_path, monkeypatch, rules, text, is_later):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home/.config"))
    git(root, "init", "-q")
    ws = make({"user/health/diary.md": SECRET, "user/USER.md": "- Likes quokkas.\n"}, sync=is_later)
    put(root, {rules: text})
    ws.sync()
    assert staged(root, "zanzibar") == [] and "user/.abstract.md" in staged(root, "quokka")
    assert "zanzibar" in ws.abstract("user/health") and "health/" in ws.overview("user") and ws.ls()[0].notes == 2
    assert found(ws, "zanzibar") == ["user/health/diary.md"] and ws.doctor().ok and ws.sync().sidecars == 0


def test_the_rules_of_a_repository_above_the_workspace_count(make, root, tmp_path):
    git(tmp_path, "init", "-q")
    put(tmp_path, {".gitignore": "notes/diary/\n"})
    make({"diary/a.md": SECRET, "b.md": "A quokka."})
    assert staged(tmp_path, "zanzibar") == [] and "notes/.overview.md" in staged(tmp_path, "quokka")


def test_hidden_files_stay_out_of_a_token_s_reach(make, root, served):
    ws = make(
        {"p/.env": "KEY=secret1\n", "p/a.md": "One. [e](.env)\n", "p/old/.env": "KEY=secret3\n", "p/old/b.md": "B.\n"}
    )
    ws.edit("p/a.md", "One", "Two")
    ws.edit("p/.env", "secret1", "secret2")
    ws.rm("p/old")
    put(root, {"p/app/.git/config": "secret4", "p/plain/.DS_Store": "", "p/plain/c.md": "C."})
    api = served().with_token(Tokens(ws).add("t", under="p").secret)
    history = api.get("/api/v1/history").json()
    assert [version["uri"] for version in history] == ["viking://p/old", "viking://p/a.md"]
    diff = api.get("/api/v1/diff?uri=p&version=2").text
    assert "-One" in diff and "-B." in diff and "secret" not in diff and "/.env" not in diff
    assert api.get("/api/v1/links").json()["outgoing"] == []
    assert api.post("/api/v1/restore", json={"uri": "p", "version": "2"}).is_success
    assert ws.read("p/a.md").startswith("One") and ws.read("p/old/b.md") == "B.\n"
    assert ws.read("p/.env") == "KEY=secret2\n" and not (root / "p/old/.env").exists()
    assert api.post("/api/v1/rm", json={"uri": "p/app"}).status_code == 403
    assert api.post("/api/v1/mv", json={"src": "p/app", "dst": "p/moved"}).status_code == 403
    assert (
        Tools(ws).call("move", {"action": "remove", "uri": "p/app"}).is_error and (root / "p/app/.git/config").exists()
    )
    assert api.post("/api/v1/rm", json={"uri": "p/plain"}).is_success
