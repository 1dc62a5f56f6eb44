"""Where a workspace keeps its settings, history, state and index."""

import os
from contextlib import suppress

from ..config import TEMPLATE, Config, parse_config
from ..errors import AccessError, ConfigError, InputError, NotDirectoryError, NotFoundError, UnreadableError, reason_of
from .files import StagedFile, content_hash, stamp_at
from .text import decode

HOME_NAME = ".vikingfs"

_GITIGNORE = "*\n!config.toml\n"
_COPIER_MARKERS = (".stfolder", ".dropbox.cache")
_COPIED_FOLDERS = ("Dropbox", "Mobile Documents", "CloudStorage", "iCloudDrive", "iCloud Drive", "OneDrive")


class Home:
    def __init__(self, root: str | os.PathLike[str], state_dir: str | os.PathLike[str] | None = None):
        self.root = location_of(root)
        if not os.path.exists(self.root):
            raise NotFoundError(f"the folder {root} does not exist; check the path, or create it with `vikingfs init`")
        if not os.path.isdir(self.root):
            raise NotDirectoryError(f"{root} is a file; a workspace is a folder")
        own = os.path.join(self.root, HOME_NAME)
        self.directory = location_of(state_dir) if state_dir is not None else own
        if self.directory == self.root:
            raise ConfigError("the state directory cannot be the workspace root; choose a folder of its own")
        self.history = os.path.join(self.directory, "history")
        self.state = os.path.join(self.directory, "state")
        local = _cache_folder(self.root) if _is_copied(self.directory) else self.directory
        self.index = os.path.join(local, "index")
        self.locks = os.path.join(local, "locks")
        self.config_file = os.path.join(own, "config.toml")
        if not os.path.exists(self.config_file):
            self.config_file = os.path.join(self.directory, "config.toml")
        self.config_stamp = stamp_at(self.config_file)
        self.config = self._read_config()

    @property
    def reserved_path(self) -> str | None:
        """The state directory's path, if it lies in the tree."""
        inside = self.directory.startswith(os.path.join(self.root, ""))
        return os.path.relpath(self.directory, self.root).replace(os.sep, "/") if inside else None

    def locate(self, path: str) -> str:
        return f"{self.root}/{path}" if path else self.root

    def create(self) -> None:
        if not os.path.isdir(self.root):
            raise NotFoundError(f"the workspace folder {self.root} is gone; is its drive mounted?")
        try:
            os.makedirs(self.directory, exist_ok=True)
            for location, text in (
                (os.path.join(self.directory, ".gitignore"), _GITIGNORE),
                (self.config_file, TEMPLATE),
            ):
                if not os.path.exists(location):
                    with suppress(FileExistsError), StagedFile(location, text.encode()) as staged:
                        staged.create()
                    self.config_stamp = stamp_at(self.config_file)
        except OSError as error:
            raise AccessError(
                f"cannot create {self.directory}: {reason_of(error)}; keep it elsewhere with --state-dir and --no-sidecars"
            ) from None

    def _read_config(self) -> Config:
        try:
            with open(self.config_file, "rb") as file:
                return parse_config(decode(file.read()).text, self.config_file)
        except (FileNotFoundError, NotADirectoryError):
            return Config()
        except (OSError, UnreadableError) as error:
            raise ConfigError(f"cannot read {self.config_file}: {reason_of(error)}; repair or delete it") from None


def location_of(given: str | os.PathLike[str]) -> str:
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{given!r} is not a path; give a str or a Path")
    return os.path.realpath(os.path.expanduser(given))


def find_root(start: str) -> str | None:
    """The nearest folder at or above `start` that is a workspace."""
    return next((folder for folder in _upwards(start) if os.path.isdir(os.path.join(folder, HOME_NAME))), None)


def _upwards(location: str) -> list[str]:
    parent = os.path.dirname(location)
    return [location] if parent == location else [location, *_upwards(parent)]


def _is_copied(location: str) -> bool:
    """A database that a sync client copies while it is open gets corrupted."""
    for folder in _upwards(location):
        name = os.path.basename(folder)
        if any(name == known or name.startswith((f"{known} (", f"{known} - ")) for known in _COPIED_FOLDERS):
            return True
        if any(os.path.exists(os.path.join(folder, marker)) for marker in _COPIER_MARKERS):
            return True
        if os.path.isfile(os.path.join(folder, ".dropbox")):  # as a directory, it is the client's own, in the home
            return True
    return False


def _cache_folder(root: str) -> str:
    from platformdirs import user_cache_dir

    return os.path.join(user_cache_dir("vikingfs"), content_hash(os.fsencode(root))[:16])
