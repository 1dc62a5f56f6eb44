"""What the catalog needs of a database.

Statements are written for SQLite. `ANY_OF`, and its hints `CROSS JOIN … ON` and `+column`, are all that another must reword.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

ANY_OF = "IN (SELECT value FROM json_each(?))"
"""Takes a list: one parameter however many values, where SQLite would refuse 33,000."""
WITHIN = "(path = ? OR path > ? AND path < ?)"
"""Takes `within(path)`."""


class Queries(ABC):
    @abstractmethod
    def rows(self, sql: str, *values: object) -> list[Any]: ...

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)


class Database(Queries):
    @abstractmethod
    def run(self, sql: str, *values: object) -> int:
        """The number of rows changed."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Whole rows that are not there yet."""

    def set_meta(self, key: str, value: object) -> None:
        self.run("INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value", key, value)

    def count_up(self, key: str, step: int = 1) -> int:
        self.set_meta(key, count := int(self.meta(key) or 0) + step)
        return count


def below(path: str) -> tuple[str, str]:
    """Bounds for `path > ? AND path < ?`. `0` is the character after `/`."""
    return (f"{path}/", f"{path}0") if path else ("", "\U0010ffff" * 2)


def within(path: str) -> tuple[str, str, str]:
    return path, *below(path)
