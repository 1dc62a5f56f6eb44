"""The catalog, in SQL that both SQLite and PostgreSQL run."""
