"""The owner's marks on flagged text: an empty file for each, named by the text's digest."""

import os
from contextlib import suppress

from .files import make_directories, write_file
from .home import Home
from .screening import Finding, for_prompt, screen


class Trust:
    def __init__(self, home: Home):
        self._directory = os.path.join(home.state, "trusted")

    def covers(self, digest: str) -> bool:
        return os.path.exists(os.path.join(self._directory, digest))

    def grant(self, digest: str) -> None:
        make_directories(self._directory)
        write_file(os.path.join(self._directory, digest), b"")

    def revoke(self, digest: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self._directory, digest))

    def doubts(self, text: str) -> list[Finding]:
        return [finding for finding in screen(text) if not self.covers(finding.digest)]

    def for_prompt(self, text: str) -> str:
        return for_prompt(text, self.covers)

    def warnings(self, uri: str, old: str, new: str) -> list[str]:
        """What a writer should know of the text that they have just added."""
        doubts = self.doubts(new)
        known = {finding.digest for finding in screen(old)} if doubts else set()
        lines = {found.kind: found.line for found in reversed(doubts) if found.digest not in known}
        return [
            f"{uri} line {line} is flagged ({kind}); it is saved, but masked in prompts until `trust` is run on it"
            for kind, line in reversed(lines.items())
        ]
