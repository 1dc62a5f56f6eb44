"""Takes flagged text out of hits. The whole note is screened, since a passage may hold only half of a key."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from ..browse.upper_layers import live_card
from ..errors import UnreadableError
from ..layout import CARD_PATH
from ..notes.text import decode
from ..results import Hit
from ..screening.findings import Finding, masked
from ..sync.engine import Engine
from ..tree.files import read_file
from ..tree.trust import Trust
from ..uri import to_path


class Masker:
    def __init__(self, engine: Engine):
        self._engine, self._trust = engine, Trust(engine.home)
        self._doubts = cache(self._screen)

    def _screen(self, path: str) -> tuple[str, list[Finding]] | None:
        if all(self._trust.covers(digest) for *_, digest in self._engine.index.reader.findings(path)):
            return None
        with suppress(OSError, UnreadableError):
            home = self._engine.home
            text = (
                live_card(home, path) if CARD_PATH.fullmatch(path) else decode(read_file(home.locate(path)).data).text
            )
            return text, self._trust.doubts(text)
        return "", []

    def hit(self, hit: Hit) -> Hit:
        if (doubts := self._doubts(to_path(hit.uri))) is None:
            return hit
        text, findings = doubts
        start = text.find(hit.text, len(text) - len(text.split("\n", hit.start_line - 1)[-1]))
        shown = masked(text, findings, start, start + len(hit.text)) if start >= 0 else self._trust.for_prompt(hit.text)
        return replace(hit, text=shown.rstrip("\n"), headings=[self._trust.for_prompt(title) for title in hit.headings])
