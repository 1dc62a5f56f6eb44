"""Calls a process that has a workspace open, over a socket only its owner can use. It imports nothing slow."""

import json
import os
import socket
import stat
import sys
import time
import zlib

_GREETING_SECONDS = 1.0
_SILENT_SECONDS = 3.0
_SETTINGS = ("VIKINGFS_", "HF_", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
_NO_SETTINGS = ("VIKINGFS_ROOT", "VIKINGFS_STATE_DIR", "VIKINGFS_URL", "VIKINGFS_TOKEN", "VIKINGFS_IDLE_SECONDS")


def watchers_address(root: str, state_dir: str | None) -> str | None:
    return _address(root, state_dir, "watcher")


def residents_address(root: str, state_dir: str | None, sidecars: bool) -> str | None:
    """It keeps the environment of the hook that started it, so a new key or cache folder needs a new one."""
    settings = [each for each in os.environ.items() if each[0].startswith(_SETTINGS) and each[0] not in _NO_SETTINGS]
    return _address(root, state_dir, ascii((sidecars, sorted(settings))))


def _address(root: str, state_dir: str | None, kind: str) -> str | None:
    """Outside the workspace, as a socket's path must be short. None unless its folder is ours alone.

    Another installation, an upgrade and another time zone each get another address.
    """
    if sys.platform == "win32":
        return None
    base = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    folder = os.path.join(base, f"vikingfs-{os.getuid()}")
    try:
        if not os.path.lexists(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        info, code = os.lstat(folder), os.stat(__file__)
    except OSError:
        return None
    if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.getuid() or info.st_mode & 0o077:
        return None
    places = [os.path.realpath(os.path.expanduser(place)) for place in (root, state_dir or f"{root}/.vikingfs")]
    key = ascii((kind, places, code.st_ino, code.st_ctime_ns, os.environ.get("TZ"))).encode()
    return os.path.join(folder, f"{zlib.crc32(key):08x}{zlib.adler32(key):08x}")


def call(address: str | None, request: object, seconds: float, *, if_slow: object = None) -> object:
    """The reply, or None if nobody is there or alive. One who is at work sends line ends meanwhile."""
    if sys.platform == "win32" or address is None:
        return None
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_GREETING_SECONDS)
            connection.connect(address)
            connection.recv(1)  # one that is stuck gets no request, which it might act on long after
            connection.settimeout(_SILENT_SECONDS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            reply, deadline = b"", time.monotonic() + seconds
            while more := connection.recv(1 << 20):
                reply = (reply + more).lstrip()
                if not reply and time.monotonic() > deadline:
                    return if_slow
            return json.loads(reply)
    except (OSError, ValueError):
        return None
