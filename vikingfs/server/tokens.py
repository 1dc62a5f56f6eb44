"""The server's further tokens. Only their hashes are stored."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, replace

from ..errors import ConfigError, ExistsError, NotDirectoryError, NotFoundError
from ..memory.checks import label
from ..tree.files import content_hash, make_directories, write_file
from ..tree.locks import Lock
from ..tree.paths import resolve
from ..uri import ROOT
from ..workspace import Workspace


@dataclass(frozen=True)
class Token:
    name: str
    read_only: bool
    under: str
    secret: str = ""
    """Given only when the token is made."""


def new_secret() -> str:
    return f"vk_{secrets.token_urlsafe(32)}"


def hash_of(secret: str) -> str:
    return content_hash(secret.encode(errors="replace"))


class Tokens:
    """A running server sees a change at once."""

    def __init__(self, workspace: Workspace):
        self._engine = workspace._engine
        self._location = os.path.join(self._engine.home.state, "tokens.json")

    def _load(self) -> dict[str, Token]:
        try:
            with open(self._location, "rb") as file:
                return {digest: Token(**fields) for digest, fields in json.load(file).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError) as error:
            raise ConfigError(f"{self._location} is damaged ({error}); delete it, and make the tokens again") from None

    def _save(self, tokens: dict[str, Token]) -> None:
        make_directories(os.path.dirname(self._location))
        write_file(self._location, json.dumps({digest: asdict(token) for digest, token in tokens.items()}).encode())

    def add(self, name: str, *, read_only: bool = False, under: str = ROOT) -> Token:
        def add() -> Token:
            top, secret = resolve(self._engine.home, under), new_secret()
            if top.info is not None and not top.is_dir:
                raise NotDirectoryError(f"{top.uri} is a file; a token is confined to a directory")
            token = Token(label(name, "the token's name"), bool(read_only), top.uri)
            self._engine.home.create()
            with Lock(self._engine.home.locks, "tokens").held():
                if any(other.name == token.name for other in self._load().values()):
                    raise ExistsError(f"there is a token named {name!r}; revoke it, or choose another name")
                self._save(self._load() | {hash_of(secret): token})
            return replace(token, secret=secret)

        return self._engine.run(add)

    def revoke(self, name: str) -> Token:
        def revoke() -> Token:
            with Lock(self._engine.home.locks, "tokens").held():
                tokens = self._load()
                if (digest := next((key for key, token in tokens.items() if token.name == name), None)) is None:
                    raise NotFoundError(f"there is no token named {name!r}; `token list` shows them")
                revoked = tokens.pop(digest)
                self._save(tokens)
            return revoked

        return self._engine.run(revoke)

    def lookup(self, secret: str) -> Token | None:
        return self._load().get(hash_of(secret))

    def list(self) -> list[Token]:
        return self._engine.run(lambda: [*self._load().values()])
