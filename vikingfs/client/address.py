"""Which server is meant, and the token for it. No message here may show a token, or a URL that could hold one."""

import ipaddress
import os
from urllib.parse import urlsplit

from ..errors import AccessError, ConfigError, InputError, reason_of
from ..hashing import content_hash
from ..tree.files import StagedFile, make_directories
from ..tree.permissions import NOBODY

TOKEN_VARIABLE = "VIKINGFS_TOKEN"


def checked_url(url: object) -> str:
    """In one spelling, since a token and unsent turns are filed by it."""
    try:
        parts = urlsplit(url.strip() if isinstance(url, str) else "")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not parts.geturl().isprintable() or " " in parts.geturl():
        raise InputError("the server's URL must be like https://notes.example.com or http://127.0.0.1:8793")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"give the server's URL with no login, `?` or `#` part, and the token in {TOKEN_VARIABLE}")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def short_hash(text: str) -> str:
    return content_hash(text.encode())[:16]


def config_folder() -> str:
    from platformdirs import user_config_dir

    return user_config_dir("vikingfs")


def token_file(url: str) -> str:
    return os.path.join(config_folder(), "tokens", short_hash(url))


def stored_token(url: str) -> str:
    try:
        with open(token_file(url), encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise ConfigError(f"cannot read {token_file(url)}: {reason_of(error)}") from None


def store_token(url: str, token: str) -> None:
    make_directories(os.path.dirname(location := token_file(url)), 0o700)
    with StagedFile(location, f"{token}\n".encode(), readers=NOBODY) as staged:
        staged.replace()


def token_for(url: str, given: str | None) -> str:
    token = given if given is not None else os.environ.get(TOKEN_VARIABLE, "").strip() or stored_token(url)
    if not isinstance(token, str) or not (token := token.strip()):
        raise AccessError(f"there is no token for {url}; set {TOKEN_VARIABLE} to one from the server's `token add`")
    if not (token.isascii() and token.isprintable()):
        raise AccessError(f"the token for {url} holds characters that no token has")
    return token
