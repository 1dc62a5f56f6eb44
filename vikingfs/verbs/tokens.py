"""The server's further tokens. Only their hashes are stored."""

import logging
import secrets
from dataclasses import dataclass, replace

from ..checks import label
from ..errors import ExistsError, NotDirectoryError, NotFoundError
from ..hashing import content_hash
from ..layers.words import counted
from ..tree import provenance
from ..tree.locks import Lock
from ..tree.paths import resolve
from ..upkeep.approving import StoredTokens
from ..uri import ROOT
from ..workspace import Workspace

log = logging.getLogger("vikingfs")


@dataclass(frozen=True)
class Token:
    name: str
    read_only: bool
    under: str
    secret: str = ""
    """Given only when the token is made."""
    peer: str = ""
    """Whose sessions, rules and profile it records and is given."""


def new_secret() -> str:
    return f"vk_{secrets.token_urlsafe(32)}"


def hash_of(secret: str) -> str:
    return content_hash(secret.encode(errors="replace"))


class Tokens:
    """A running server sees a change at once."""

    def __init__(self, workspace: Workspace):
        self._engine = workspace._engine

    def add(self, name: str, *, read_only: bool = False, under: str = ROOT, peer: str = "") -> Token:
        """Make a token. Its `secret` is shown only now. A `peer` is made if need be; "user" is the owner."""

        def add() -> Token:
            top, secret = resolve(self._engine.home, under), new_secret()
            if top.info is not None and not top.is_dir:
                raise NotDirectoryError(f"{top.uri} is a file; a token is confined to a directory")
            token = Token(label(name, "the token's name"), bool(read_only), top.uri)
            with Lock(self._engine.home, "tokens").held():
                tokens = StoredTokens(self._engine.home)
                if any(other["name"] == token.name for other in tokens.all.values()):
                    raise ExistsError(f"there is a token named {name!r}; revoke it, or choose another name")
                tokens.all[hash_of(secret)] = {"name": token.name, "read_only": token.read_only, "under": token.under}
                if peer != "":
                    token = replace(token, peer=self._teammate(peer))
                    tokens.all[hash_of(secret)]["peer"] = token.peer
                provenance.approve(tokens.location, tokens.claim(hash_of(secret)))
                tokens.save()
            return replace(token, secret=secret)

        return self._engine.run(add)

    def _teammate(self, name: str) -> str:
        from ..memory.people.peers import Peers
        from ..sync.writer import editing

        with editing(self._engine) as batch:
            return Peers(batch, self._engine).add_teammate(name)

    def revoke(self, name: str) -> Token:
        """End the token of that name."""

        def revoke() -> Token:
            with Lock(self._engine.home, "tokens").held():
                tokens = StoredTokens(self._engine.home)
                if (digest := next((key for key, token in tokens.all.items() if token["name"] == name), None)) is None:
                    raise NotFoundError(f"there is no token named {name!r}; `token list` shows them")
                provenance.withdraw(tokens.location, tokens.claim(digest))
                revoked = Token(**tokens.all.pop(digest))
                tokens.save()
            return revoked

        return self._engine.run(revoke)

    def lookup(self, secret: str) -> Token | None:
        """The valid token that has this secret, if any."""
        tokens = StoredTokens(self._engine.home)
        return Token(**tokens.all[digest]) if tokens.counts(digest := hash_of(secret)) else None

    def list(self) -> list[Token]:
        """Without those that came through git and are not approved."""
        tokens = self._engine.run(lambda: StoredTokens(self._engine.home))
        valid = [Token(**fields) for digest, fields in tokens.all.items() if tokens.counts(digest)]
        if waiting := len(tokens.all) - len(valid):
            log.warning(
                "%s came through git, and will be refused until `vikingfs approve tokens`", counted(waiting, "token")
            )
        return valid
