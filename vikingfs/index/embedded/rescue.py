"""Carries the vectors from a catalog that is about to be discarded into its successor."""

import os
import sqlite3
from contextlib import closing, suppress

_TABLES = ("vectors", "word_vectors")


def set_vectors_aside(catalog: str, refuge: str) -> None:
    _remove(refuge)
    if not os.path.exists(catalog):
        return
    try:
        with closing(sqlite3.connect(catalog)) as connection:
            if connection.execute("SELECT count(DISTINCT length(code)) FROM vectors").fetchall() != [(1,)]:
                return
            connection.execute("ATTACH ? AS refuge", (refuge,))
            connection.execute("CREATE TABLE refuge.meta AS SELECT * FROM main.meta WHERE key = 'model'")
            for table in _TABLES:
                connection.execute(f"CREATE TABLE refuge.{table} AS SELECT * FROM main.{table}")
    except sqlite3.Error:
        _remove(refuge)


def take_back_vectors(catalog: str, refuge: str) -> None:
    if os.path.exists(refuge):
        with suppress(sqlite3.Error), closing(sqlite3.connect(catalog, isolation_level=None)) as connection:
            connection.execute("ATTACH ? AS refuge", (refuge,))
            connection.execute("BEGIN")
            for table in "meta", *_TABLES:
                connection.execute(f"INSERT INTO main.{table} SELECT * FROM refuge.{table}")
            connection.commit()
        _remove(refuge)


def _remove(refuge: str) -> None:
    for location in refuge, refuge + "-journal":
        with suppress(FileNotFoundError):
            os.unlink(location)
