"""Reads the user's address of the database. No message of ours may quote it, as it can hold a password."""

from itertools import zip_longest

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from ...errors import ConfigError
from ...tree.home import INDEX_VARIABLE

_DEFAULTS = {
    "application_name": "vikingfs",
    "connect_timeout": "3",
    # A machine that has lost power closes no connection.
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}
_SHOWN = ("host", "port", "dbname")
_FORM = (
    f"{INDEX_VARIABLE} is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
    "in a password, write @ as %40, / as %2F and % as %25"
)


class Address:
    def __init__(self, url: str):
        try:
            given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except (ProgrammingError, UnicodeError):
            raise ConfigError(_FORM) from None
        host, port, name = (given.get(key, "") for key in _SHOWN)
        # With such a character in it, a part of the password is read as one of these.
        if "@" in host + name or port.strip(",0123456789"):
            raise ConfigError(_FORM)
        self._options = _DEFAULTS | given | {"client_encoding": "UTF8"}
        self.has_replicas = "," in host
        places = zip_longest((host or "localhost").split(","), port.split(","), fillvalue="")
        self.name = f"{','.join(':'.join(filter(None, place)) for place in places)}/{name}"

    def options(self, role: str) -> dict[str, str]:
        """For libpq, which tries the hosts until one is in that role."""
        return self._options | {"target_session_attrs": role}
