"""`trust`: the owner's word that flagged text is harmless."""

from ..results import Flag
from ..sync.engine import Engine
from ..sync.status import flags_within
from ..sync.survey import Surveyor
from ..tree.paths import existing
from ..tree.trust import Trust
from ..uri import is_within, to_path


def set_trust(engine: Engine, uri: str, line: int | None, revoke: bool) -> list[Flag]:
    path, trust = existing(engine.home, uri).path, Trust(engine.home)
    flags = flags_within(engine, path, Surveyor(engine.home, engine.index.reader).survey([path]))
    changed = [
        (flag, digest)
        for flag, digest in flags
        if is_within(to_path(flag.uri), path) and line in (None, flag.line) and trust.covers(digest) == revoke
    ]
    for _, digest in changed:
        (trust.revoke if revoke else trust.grant)(digest)
    return [flag for flag, _ in changed]
