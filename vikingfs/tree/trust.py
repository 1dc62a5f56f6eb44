"""The owner's marks on flagged text: an empty file for each, named by the text's digest."""

import os

from ..screening.findings import Finding, for_prompt, masked, screen, screen_note, screen_path, unable_to_close_fence
from ..uri import ROOT, to_path
from . import provenance
from .home import Home


class Trust:
    def __init__(self, home: Home):
        self._home = home

    def mark(self, digest: str) -> str:
        return self._home.own("state", f"trusted/{digest}")

    def covers(self, digest: str) -> bool:
        return os.path.exists(mark := self.mark(digest)) and provenance.counts(mark)

    def grant(self, digest: str) -> None:
        self._home.write_state(f"trusted/{digest}", b"")
        provenance.approve(self.mark(digest))

    def revoke(self, digest: str) -> None:
        provenance.withdraw(self.mark(digest))
        self._home.drop_state(f"trusted/{digest}")

    def doubts(self, text: str) -> list[Finding]:
        return [finding for finding in screen(text) if not self.covers(finding.digest)]

    def for_prompt(self, text: str) -> str:
        return for_prompt(text, self.covers)

    def name(self, path: str) -> str:
        """A path or a URI, for a prompt."""
        bare = path.removeprefix(ROOT)
        doubts = [found for found in screen_path(bare) if not self.covers(found.digest)]
        return path[: len(path) - len(bare)] + unable_to_close_fence(masked(bare, doubts))

    def warnings(self, uri: str, old: str, new: str) -> list[str]:
        """What a writer should know of the text that they have just added."""
        doubts = [found for found in screen_note(to_path(uri), new) if not self.covers(found.digest)]
        known = {finding.digest for finding in screen_note(to_path(uri), old)} if doubts and old else set()
        lines = {found.kind: found.line for found in reversed(doubts) if found.digest not in known}
        return [
            f"{f'{uri} line {line}' if line else f'the name {uri}'} is flagged ({kind}); "
            "it is saved, but masked in prompts until `trust` is run on it"
            for kind, line in reversed(lines.items())
        ]
