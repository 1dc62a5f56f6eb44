"""What the user's git knows. Nothing here changes a repository."""

import os

from .files import upwards

_SET_IN_HOOKS = ("GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS")


def repository_of(location: str) -> str | None:
    """The top of the working tree that holds a location."""
    return next((folder for folder in upwards(location) if os.path.lexists(os.path.join(folder, ".git"))), None)


def ask_git(top: str, *arguments: str) -> bytes | None:
    """None if git is missing, or fails."""
    import subprocess  # most commands never ask

    environment = {name: value for name, value in os.environ.items() if name not in _SET_IN_HOOKS}
    command = ["git", "--git-dir", os.path.join(top, ".git"), "--work-tree", top, *arguments]
    try:
        return subprocess.run(
            command, input=b"", cwd=top, env=environment, capture_output=True, timeout=60, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def is_tracked(location: str) -> bool:
    top = repository_of(location)
    return top is not None and bool(
        ask_git(top, "-c", "core.fsmonitor=false", "ls-files", "--", pathspec(top, location))
    )


def pathspec(top: str, location: str) -> str:
    return f":(top,icase,literal){os.path.relpath(location, top).replace(os.sep, '/')}"
