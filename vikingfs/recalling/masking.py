"""Takes flagged text out of hits. The whole note is screened, since a passage may hold only half of a key."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ..browse.texts import text_at
from ..browse.upper_layers import live_card
from ..errors import UnreadableError
from ..layout import CARD_PATH
from ..notes.passages import split_header
from ..notes.syntax.packed import LEFT_OUT
from ..results import Hit
from ..screening.findings import Finding, masked
from ..sync.engine import Engine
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
            text = live_card(home, path) if CARD_PATH.fullmatch(path) else text_at(self._engine, path)
            return text, self._trust.doubts(text)
        return "", []

    def hit(self, hit: Hit) -> Hit:
        if (doubts := self._doubts(to_path(hit.uri))) is None:
            return hit
        text, findings = doubts
        header, own = split_header(hit.text, hit.start_line, hit.end_line)
        shown, end = self._trust.for_prompt(header), len(text) - len(text.split("\n", hit.start_line - 1)[-1])
        for piece in re.split(rf"({re.escape(LEFT_OUT)}\n*)", own):  # the file has what lies between the marks
            if (start := -1 if piece.startswith(LEFT_OUT) else text.find(piece, end)) < 0:
                shown += self._trust.for_prompt(piece)
            else:
                shown += masked(text, findings, start, end := start + len(piece))
        return replace(hit, text=shown.rstrip("\n"), headings=[self._trust.for_prompt(title) for title in hit.headings])
