"""Where a workspace keeps its settings, history, state and index."""

import os
import sys
import tomllib
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..config import TEMPLATE, ChatConfig, Config, ProgramConfig, parse_config
from ..errors import (
    AccessError,
    ConfigError,
    InputError,
    NotDirectoryError,
    NotFoundError,
    StorageError,
    UnreadableError,
    UnsafePathError,
    reason_of,
)
from ..hashing import content_hash
from ..notes.text import decode
from ..uri import parent_of, to_uri
from . import ownership, provenance
from .files import create_file, is_link, make_directories, stamp_at, upwards, write_file
from .permissions import NOBODY, restrict
from .user_settings import chosen_program

HOME_NAME = ".vikingfs"
INDEX_VARIABLE = "VIKINGFS_INDEX"
SHARED = "shared"
"""With an index on a server, what all machines must see. It is in the tree's `.vikingfs`, wherever the state folder is."""
NAMES_ARE_UTF8 = sys.getfilesystemencoding() == "utf-8"
NOT_IN_THIS_LOCALE = "this locale cannot spell its name; set PYTHONUTF8=1"

_COPIER_MARKERS = (".stfolder", ".dropbox.cache")
_COPIED_FOLDERS = ("Dropbox", "Mobile Documents", "CloudStorage", "iCloudDrive", "iCloud Drive", "OneDrive")


class Home:
    def __init__(self, root: str | os.PathLike[str], state_dir: str | os.PathLike[str] | None = None):
        self.root = location_of(root)
        if not os.path.exists(self.root):
            raise NotFoundError(f"the folder {root} does not exist; check the path, or create it with `vikingfs init`")
        if not os.path.isdir(self.root):
            raise NotDirectoryError(f"{root} is a file; a workspace is a folder")
        self._prefix = os.path.join(self.root, "")
        own = os.path.join(self.root, HOME_NAME)
        self.directory = location_of(own if state_dir is None else state_dir)
        if self.directory == self.root:
            raise ConfigError("the state directory cannot be the workspace root; choose a folder of its own")
        ownership.check(self.directory, self.root, is_linked=state_dir is None and self.directory != own)
        self._local = _cache_folder(self.root) if _is_copied(self.directory) else self.directory
        self._is_claimed = False
        self.index_address = os.environ.get(INDEX_VARIABLE, "").strip()
        """The user's alone: a clone's settings could send its notes anywhere."""
        self.config_file = os.path.join(own, "config.toml")
        elsewhere = os.path.join(self.directory, "config.toml")
        # Machines that share an index must agree on its model and language.
        if not os.path.exists(self.config_file) and (os.path.exists(elsewhere) or not self.index_address):
            self.config_file = elsewhere
        self.config_stamp = stamp_at(self.config_file)
        self.config = self._read_config()
        self.unapproved = {
            section: endpoint
            for section in ("embedding", "chat")
            if (endpoint := getattr(self.config, section).endpoint) and not self.may_use(endpoint)
        }
        """By section, the endpoints that came through git. An endpoint gets the user's notes and key."""
        if "chat" in self.unapproved:
            self.config = replace(self.config, chat=ChatConfig())

    @property
    def chat(self) -> ChatConfig | ProgramConfig | None:
        """The chat model, if there is one. Read each time, so that turning it off holds for a running watcher."""
        return chosen_program(self.root) or (self.config.chat if self.config.chat.endpoint else None)

    def may_use(self, endpoint: str) -> bool:
        return provenance.counts(self.config_file, endpoint, partial(_names, endpoint))

    def refusal(self, section: str) -> str:
        """Empty if that section's endpoint may be used."""
        if section not in self.unapproved:
            return ""
        return (
            f"the {section} endpoint {self.unapproved[section]!r} came through git, and is not used; "
            "to let it have your notes and key, run `vikingfs approve endpoints`"
        )

    @property
    def has_unused_shared_index(self) -> bool:
        """Others may use an index on a server for this folder, while this process does not."""
        return not self.index_address and os.path.isdir(self.own(SHARED))

    @property
    def reserved_path(self) -> str | None:
        """The state directory's path, if it lies in the tree."""
        return self.path_of(self.directory) if self.directory.startswith(self._prefix) else None

    def path_of(self, location: str) -> str:
        """The reverse of `locate`, for a location in the tree."""
        return location[len(self.root) :].replace(os.sep, "/").strip("/")

    def locate(self, path: str) -> str:
        if not NAMES_ARE_UTF8:
            try:
                os.fsencode(path)
            except UnicodeEncodeError:
                raise StorageError(f"{to_uri(path)} cannot be opened, as {NOT_IN_THIS_LOCALE}") from None
        return self._prefix + path.replace("/", os.sep) if path else self.root

    def own(self, folder: str, path: str = "") -> str:
        """The one way to a place in the state folder. A link there could lead a write or a purge to the user's files."""
        location = self.directory if folder in ("history", "state") else self._local
        location = os.path.join(self.root, HOME_NAME) if folder == SHARED else location
        for name in filter(None, (folder, *path.split("/"))):
            with suppress(FileNotFoundError, NotADirectoryError):
                if is_link(os.lstat(location := os.path.join(location, name))):
                    raise UnsafePathError(
                        f"{location} is a symbolic link, and none is followed in the state folder; remove it"
                    )
        return location

    def make(self, folder: str, path: str = "") -> str:
        """A directory in the state folder. It will hold copies of private notes, so it is closed to others."""
        if not os.path.isdir(location := self.own(folder, path)):
            self.create()
            make_directories(location, 0o777 if folder == SHARED else 0o700)
            if folder == SHARED:  # it holds no text, and each machine may run as another user
                create_file(self.own(SHARED, ".gitignore"), b"*\n")
        return location

    def read_state(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError), open(self.own("state", path), "rb") as file:
            return file.read()
        return None

    def write_state(self, path: str, data: bytes, *, durable: bool = True, overwrite: bool = True) -> None:
        self.make("state", parent_of(path))
        location = self.own("state", path)
        write_file(location, data, durable=durable) if overwrite else create_file(location, data)

    def list_state(self, path: str) -> list[str]:
        """The names of the files in a directory of `state/`."""
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.own("state", path)) as entries:
            return [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
        return []

    def drop_state(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.own("state", path))

    def create(self) -> None:
        if not os.path.isdir(self.root):
            raise NotFoundError(f"the workspace folder {self.root} is gone; is its drive mounted?")
        if self._is_claimed and os.path.exists(self.config_file) and os.path.isdir(self.directory):
            return
        try:
            os.makedirs(self.directory, exist_ok=True)
            ownership.claim(self.directory, self.root)
            if not os.path.lexists(self.config_file):
                os.makedirs(os.path.dirname(self.config_file), exist_ok=True)
                create_file(self.config_file, TEMPLATE.encode())
                self.config_stamp = stamp_at(self.config_file)
            for above in {self.directory, self._local}:
                for folder in ownership.FOLDERS:  # earlier releases left them open
                    restrict(os.path.join(above, folder), NOBODY)
            self._is_claimed = True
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


def _names(endpoint: str, config: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        sections = tomllib.loads(decode(config).text).values()
        return any(isinstance(section, dict) and section.get("endpoint") == endpoint for section in sections)
    return False


def location_of(given: str | os.PathLike[str]) -> str:
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{given!r} is not a path; give a str or a Path")
    return os.path.realpath(os.path.expanduser(given))


def find_root(start: str) -> str | None:
    """The nearest folder at or above `start` that is a workspace."""
    return next((folder for folder in upwards(start) if os.path.isdir(os.path.join(folder, HOME_NAME))), None)


def _is_copied(location: str) -> bool:
    """A database that a sync client copies while it is open gets corrupted."""
    for folder in upwards(location):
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
