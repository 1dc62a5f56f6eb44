"""What every back end provides, with a Reader, a View and a Writer.

tests/test_index_contract.py holds each one to it.
A call takes a batch where it can, since it may be a round trip. It raises only IndexDamagedError, on which the index is
rebuilt, StorageError, TooSlowError for a lock, or ConfigError for a server that cannot hold it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from .reader import Reader
from .view import Rehearsal, View
from .writer import Writer


class Index(ABC):
    """One build of the index. Once that is discarded, it is never silently taken for the next."""

    reader: Reader

    @property
    def is_complete(self) -> bool:
        """The whole tree has been read at least once."""
        return bool(self.reader.milestone("complete"))

    @abstractmethod
    def read(self, rehearsal: Rehearsal | None = None) -> AbstractContextManager[View]:
        """Waits for a writer only if that is slow to commit. Nothing may be changed within it."""

    def embedding(self) -> AbstractContextManager[None]:
        """Keeps other machines from embedding the same texts meanwhile."""
        return nullcontext()

    @abstractmethod
    def write(self) -> AbstractContextManager[Writer]:
        """Holds the lock. All of it is committed, or on an error none."""

    @abstractmethod
    def stamp(self) -> int | None:
        """Far cheaper than a query, and differs after any commit. None if it cannot be relied on just now."""

    @abstractmethod
    def scrub(self) -> list[str]:
        """Leaves no trace of removed text. Returns the places that it cannot reach, for a person to read."""


class Backend(ABC):
    """Where a workspace's index lives."""

    @property
    @abstractmethod
    def location(self) -> str:
        """For a person to read."""

    @abstractmethod
    def open(self) -> Index:
        """The same object for as long as it is the same build. It is made if need be."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keeps out other writers."""

    @abstractmethod
    def attempt(self) -> AbstractContextManager[object]:
        """Swallows an error once it has mended the cause, such as damage, so that the caller can try again."""

    @abstractmethod
    def require_shared(self) -> None:
        """Raises while this process works on a copy, and so cannot erase what the others see."""

    @abstractmethod
    def audits(self) -> dict[str, Callable[[], str]]:
        """Thorough checks by name. Each says what it saw, or raises IndexDamagedError."""

    @abstractmethod
    def discard(self, *, keep_vectors: bool = True) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
