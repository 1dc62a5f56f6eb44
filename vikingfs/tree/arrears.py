"""Marks that the files have changes which a shared index lacks. Any machine that sees one walks the tree."""

import os
from contextlib import suppress

from .files import create_file
from .home import SHARED, Home

_FOLDER = "arrears"


def note(home: Home) -> None:
    if home.index_address:
        create_file(os.path.join(home.make(SHARED, _FOLDER), os.urandom(8).hex()), b"")


def noted(home: Home) -> list[str]:
    with suppress(FileNotFoundError):
        return os.listdir(home.own(SHARED, _FOLDER)) if home.index_address else []
    return []


def settle(home: Home, names: list[str]) -> None:
    """Those that were there before the walk began."""
    for name in names:
        with suppress(FileNotFoundError):
            os.unlink(home.own(SHARED, f"{_FOLDER}/{name}"))
