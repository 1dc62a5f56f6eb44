"""Connections to the server, and its errors as ours."""

import selectors
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGconn

from ... import limits
from ...errors import IndexDamagedError, StorageError, TooSlowError, VikingError
from .address import Address

Connection = psycopg.Connection[Any]

_IDLE_KEPT, _REUSED_SECONDS = 4, 60
_SILENT_SECONDS = 120
_SETTINGS = {
    # A process that hangs, or a machine that is gone, loses the lock.
    "idle_session_timeout": f"{_SILENT_SECONDS}s",
    "idle_in_transaction_session_timeout": f"{_SILENT_SECONDS}s",
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "3",
    "tcp_keepalives_count": "3",
    # Every statement is written for an index, and is over before these would pay.
    "enable_seqscan": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "work_mem": "32MB",
    "hnsw.ef_search": "60",
    "hnsw.iterative_scan": "relaxed_order",
    "client_min_messages": "error",
}
_DAMAGE = (
    *(errors.UndefinedTable, errors.UndefinedColumn, errors.InvalidSchemaName),
    *(errors.DataCorrupted, errors.IndexCorrupted, psycopg.IntegrityError),
)
_ADVICE = {
    "permission denied for database": "the role needs GRANT CREATE ON DATABASE",
    "session is read-only": "the address must name the primary too",
}
_PASSING = ("08", "25", "40", "57P")  # the connection, a demoted server, a conflict on a replica, a shutdown


class PassingError(StorageError):
    """A second try may well work."""


class _Idle(NamedTuple):
    connection: Connection
    opened: float


class Pool:
    """Of connections to whichever host is in one role."""

    def __init__(self, address: Address, role: str, schema: str):
        self._address, self._role, self._schema = address, role, schema
        self._idle: list[_Idle] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        """A transaction that is left open is ended without waiting for the server."""
        with self.translated():
            connection, opened = self._take() or _Idle(self._connect(), time.monotonic())
        try:
            yield connection
        finally:
            with self._lock, suppress(psycopg.Error):
                state = connection.info.transaction_status
                if state in (state.IDLE, state.INTRANS) and len(self._idle) < _IDLE_KEPT:
                    if state == state.INTRANS:
                        connection.pgconn.send_query(b"ROLLBACK")
                    self._idle.append(_Idle(connection, opened))
                else:
                    connection.close()

    def _take(self) -> _Idle | None:
        """None is used for long, so that a replica which has come back is used again."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        if idle and time.monotonic() > idle.opened + _REUSED_SECONDS:
            idle.connection.close()
            return self._take()
        if idle:
            _read_last_answer(idle.connection.pgconn)
        return idle

    def _connect(self) -> Connection:
        options: dict[str, Any] = self._address.options(self._role)
        connection = psycopg.connect(autocommit=True, cursor_factory=psycopg.ClientCursor, **options)
        # With no other schema in the path, a table of the user's is never taken for one of ours.
        settings = _SETTINGS | {"search_path": self._schema, "lock_timeout": f"{limits.LOCK_SECONDS}s"}
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS given (name, value)",
            (list(settings), list(settings.values())),
        )
        return connection

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            ours = self._ours(error)
            if isinstance(ours, PassingError):
                self.close()  # the others are probably lost too
            raise ours from None

    def _ours(self, error: psycopg.Error) -> VikingError:
        cause = " ".join(
            (error.diag.message_primary or str(error).partition("\n")[0].rpartition("failed: ")[2]).split()
        )
        if isinstance(error, _DAMAGE):
            return IndexDamagedError(cause)
        if isinstance(error, errors.LockNotAvailable):
            return TooSlowError(f"another process has held the index at {self._address.name} for too long")
        is_lost = error.sqlstate.startswith(_PASSING) if error.sqlstate else isinstance(error, psycopg.OperationalError)
        kind = PassingError if is_lost and not isinstance(error, errors.ConnectionTimeout) else StorageError
        advice = next((f"; {fix}" for sign, fix in _ADVICE.items() if sign in cause), "")
        return kind(f"cannot use the index in PostgreSQL at {self._address.name}: {cause}{advice}")

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().connection.close()


def _read_last_answer(raw: PGconn) -> None:
    """libpq's own way to wait would hold up every other thread."""
    while raw.transaction_status == TransactionStatus.ACTIVE:
        if raw.is_busy():
            with selectors.DefaultSelector() as selector:
                selector.register(raw.socket, selectors.EVENT_READ)
                selector.select()
            raw.consume_input()
        else:
            raw.get_result()
