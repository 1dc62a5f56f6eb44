"""Chooses a workspace's back end."""

from ..errors import ConfigError
from ..tree.home import INDEX_VARIABLE, Home
from .backend import Backend
from .embedded.backend import EmbeddedBackend


def backend_of(home: Home) -> Backend:
    if not home.index_address:
        return EmbeddedBackend(home)
    if not home.index_address.startswith(("postgresql://", "postgres://")):
        raise ConfigError(f"{INDEX_VARIABLE} must begin with postgresql://; unset it to keep the index in the folder")
    try:
        from .postgres.backend import PostgresBackend
    except ImportError as error:
        raise ConfigError(f'{INDEX_VARIABLE} needs an extra ({error}); run pip install "vikingfs[postgres]"') from None
    return PostgresBackend(home, home.index_address)
