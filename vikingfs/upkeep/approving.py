"""`approve`: the owner's word for the endpoints, trust marks and tokens that came through git."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..errors import ConfigError, InputError
from ..results import Unapproved
from ..tree import provenance
from ..tree.home import Home
from ..tree.trust import Trust

KINDS = ("endpoints", "trust", "tokens")

_TOKENS = "tokens.json"


class StoredTokens:
    """The fields of each of the server's tokens, by the hash of its secret."""

    def __init__(self, home: Home):
        self._home, self.location = home, home.own("state", _TOKENS)
        try:
            self.all: dict[str, dict[str, Any]] = {
                digest: {key: fields[key] for key in ("name", "read_only", "under")}
                | ({"peer": fields["peer"]} if "peer" in fields else {})
                for digest, fields in json.loads(home.read_state(_TOKENS) or "{}").items()
            }
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise ConfigError(f"{self.location} is damaged ({error}); delete it, and make the tokens again") from None

    def claim(self, digest: str) -> str:
        return json.dumps([digest, self.all[digest]])

    def counts(self, digest: str) -> bool:
        def holds(data: bytes) -> bool:
            with suppress(ValueError, LookupError, TypeError):
                return all(json.loads(data)[digest][key] == value for key, value in self.all[digest].items())
            return False

        return digest in self.all and provenance.counts(self.location, self.claim(digest), holds)

    def save(self) -> None:
        self._home.write_state(_TOKENS, json.dumps(self.all).encode())


def _waiting(home: Home) -> Iterator[tuple[Unapproved, str, str]]:
    """Each with the file that says it, and what that file claims."""
    for section, endpoint in home.unapproved.items():
        yield Unapproved("endpoints", f"the {section} endpoint {endpoint}"), home.config_file, endpoint
    trust = Trust(home)
    for digest in home.list_state("trusted"):
        if not trust.covers(digest):
            yield Unapproved("trust", f"the trust mark {digest}"), trust.mark(digest), ""
    with suppress(ConfigError):  # `token list` says so
        tokens = StoredTokens(home)
        for digest, fields in tokens.all.items():
            if not tokens.counts(digest):
                rights = f"{'reads' if fields['read_only'] else 'reads and writes'} {fields['under']}"
                rights += f" as {fields['peer']}" if "peer" in fields else ""
                yield (
                    Unapproved("tokens", f"the token {fields['name']}, which {rights}"),
                    tokens.location,
                    tokens.claim(digest),
                )


def unapproved(home: Home) -> list[Unapproved]:
    return [item for item, *_ in _waiting(home)]


def approve(home: Home, kind: str) -> list[Unapproved]:
    if kind not in KINDS:
        raise InputError(f"{kind!r} cannot be approved; use one of: {', '.join(KINDS)}")
    chosen = [found for found in _waiting(home) if found[0].kind == kind]
    for _, location, claim in chosen:
        provenance.approve(location, claim)
    return [item for item, *_ in chosen]
