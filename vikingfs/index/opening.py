"""Chooses a workspace's back end."""

from ..tree.home import Home
from .backend import Backend
from .embedded.backend import EmbeddedBackend


def backend_of(home: Home) -> Backend:
    return EmbeddedBackend(home)
