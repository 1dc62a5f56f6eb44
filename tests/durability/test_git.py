import pytest
from conftest import assert_equals_a_rebuild, found, git, visible_files

from vikingfs import Workspace


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "notes")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_clones_merge_and_one_sync_settles_both(make, root, tmp_path, style, sized):
    ours = make({f"d/{name}.md": f"The {name} rests by the pier.\n" for name in ("otter", "puffin", "seal", "walrus")})
    git(root, "init", "-qb", "main")
    commit(root)
    clone = tmp_path / "clone"
    git(tmp_path, "-c", "core.autocrlf=true", "clone", "-q", root, clone)
    git(clone, "config", "core.autocrlf", "true")
    with Workspace(clone) as theirs:
        assert theirs.sync().sidecars == 0
        for number in range(sized(2, 10)):
            for ws, folder, name in (ours, root, "otter"), (theirs, clone, "walrus"):
                ws.edit(f"d/{name}.md", " by the", f" by the {name}{number}")
                ws.write(f"new{number}/{name}.md", f"Another {name} arrived today.\n")
                commit(folder)
            git(root, "-c", f"merge.conflictStyle={style}", "pull", "-q", "--no-rebase", clone, "main", check=False)
            conflicts = git(root, "diff", "--name-only", "--diff-filter=U").split()
            assert conflicts and all(name.endswith((".abstract.md", ".overview.md")) for name in conflicts)
            ours.sync()
            commit(root)
            git(clone, "pull", "-q", "--no-rebase")
            assert theirs.sync().sidecars == 0
            for ws, folder in (ours, root), (theirs, clone):
                assert ws.status().pinned == [] and git(folder, "status", "--porcelain") == ""
                assert (
                    found(ws, f"otter{number}")[0] == "d/otter.md" and found(ws, f"walrus{number}")[0] == "d/walrus.md"
                )
                assert len(ws.ls(f"new{number}")) == 2
    assert not any(b"<<<<<<<" in data for name, data in visible_files(root).items() if name.endswith(".md"))
    ever = set(git(root, "log", "--all", "--name-only", "--format=").split())
    assert {name for name in ever if name.startswith(".vikingfs")} == {".vikingfs/config.toml"}
    assert_equals_a_rebuild(ours, ["otter"])
