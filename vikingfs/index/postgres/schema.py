"""A workspace's tables. Paths and values can be too long for a B-tree, so radix trees (SP-GiST) index them."""

from ...errors import ConfigError
from ..records import NUMBER_BITS, NUMBER_MASK
from .session import Session

VERSION = 1
"""Raise it with any change to these tables, or to their lexemes."""
TRIGRAM_BITS = 8192
KEPT = ("meta", "vectors", "word_vectors")
"""Through a rebuild."""
REBUILT = (
    *("nodes", "overviews", "passages", "findings", "links", "fields", "skipped", "pins", "stale", "backlog"),
    *("embedded", "passage_terms", "node_terms", "node_trigrams", "term_counts"),
)
_LEAST_PGVECTOR = (0, 8)
_MOST_INDEXED_DIMENSIONS = 4000

_TABLES = """
CREATE TABLE IF NOT EXISTS meta (key {text} PRIMARY KEY, value text);
CREATE TABLE IF NOT EXISTS vectors (key bigint PRIMARY KEY, code bytea);
CREATE TABLE IF NOT EXISTS word_vectors (key bigint PRIMARY KEY, signs bytea);

CREATE TABLE nodes (
    parent {text}, path {text}, is_dir boolean, id bigint PRIMARY KEY, stamp bigint, hash text, size bigint,
    tokens bigint, notes integer, passages integer, date {text}, title text, abstract text, details_json text,
    warning text, dormant boolean, readers bigint
);
CREATE INDEX ON nodes USING spgist (path);
CREATE INDEX ON nodes USING spgist (parent);
CREATE INDEX ON nodes (date);
CREATE INDEX ON nodes (id) WHERE is_dir;
CREATE TABLE overviews (node bigint PRIMARY KEY, text text);
CREATE TABLE passages (
    item bigint PRIMARY KEY, key bigint, start integer, "end" integer, speaker text, role text, headings text, text text
);
CREATE TABLE findings (node bigint, line integer, kind text, digest {text});
CREATE INDEX ON findings (node);
CREATE TABLE links (node bigint, key {text}, target {text}, heading {text}, line integer, is_wiki boolean);
CREATE INDEX ON links (node, line);
CREATE INDEX ON links USING spgist (key);
CREATE TABLE fields (node bigint, key {text}, value {text});
CREATE INDEX ON fields (node);
CREATE INDEX ON fields USING spgist (key);
CREATE INDEX ON fields USING spgist (value);
CREATE TABLE skipped (path {text}, parent {text}, stamp bigint, reason text);
CREATE INDEX ON skipped USING spgist (path);
CREATE TABLE pins (path {text}, layer {text}, body_hash text, stale boolean);
CREATE TABLE stale (path {text});
CREATE TABLE backlog (node bigint PRIMARY KEY, layers integer, passages integer);
CREATE INDEX ON backlog (node) WHERE layers > 0;
CREATE VIEW backlog_sums AS SELECT coalesce(sum(layers), 0) AS layers, coalesce(sum(passages), 0) AS passages FROM backlog;

CREATE TABLE embedded (item bigint PRIMARY KEY, key bigint, direction {vector}.halfvec);
CREATE INDEX ON embedded (item) WHERE {of_nodes};
CREATE INDEX ON embedded (item) WHERE {of_passages};
CREATE OR REPLACE FUNCTION with_direction() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    NEW.direction := (
        SELECT array_agg(get_byte(code, place) - 128 ORDER BY place)
        FROM vectors, generate_series(0, length(code) - 1) AS place WHERE key = NEW.key
    );
    RETURN NEW;
END $$;
CREATE TRIGGER with_direction BEFORE INSERT ON embedded FOR EACH ROW EXECUTE FUNCTION with_direction();

CREATE TABLE passage_terms (item bigint PRIMARY KEY, lengths integer[], terms tsvector);
CREATE INDEX passages_by_term ON passage_terms USING gin (terms) WITH (gin_pending_list_limit = 65536);
CREATE TABLE node_terms (item bigint PRIMARY KEY, lengths integer[], terms tsvector) WITH (toast_tuple_target = 8160);
CREATE INDEX nodes_by_term ON node_terms USING gin (terms) WITH (gin_pending_list_limit = 65536);
ALTER TABLE passage_terms ALTER terms SET STATISTICS 0;
ALTER TABLE node_terms ALTER terms SET STATISTICS 0, ALTER terms SET STORAGE EXTERNAL;
CREATE TABLE node_trigrams (item bigint PRIMARY KEY, bits bit({trigram_bits}));
CREATE TABLE term_counts (lexeme {text} PRIMARY KEY, count bigint) WITH (fillfactor = 80)
"""


def vector_schema(db: Session) -> str:
    """Where pgvector's types are. It is installed if the role may do that."""
    sql = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
    if not (found := db.rows(sql)):
        may_install = db.value(
            "SELECT rolsuper AND EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') "
            "FROM pg_roles WHERE rolname = current_user"
        )
        if not may_install:
            raise ConfigError("the index's database lacks pgvector; install it, and run CREATE EXTENSION vector there")
        # Two workspaces may begin at once.
        db.run(
            "SELECT pg_advisory_xact_lock(hashtext('vikingfs')); CREATE EXTENSION IF NOT EXISTS vector SCHEMA public"
        )
        found = db.rows(sql)
    [(schema, version)] = found
    if tuple(map(int, version.split(".")[:2])) < _LEAST_PGVECTOR:
        raise ConfigError(f"the index's database has pgvector {version}; update it to 0.8 or later")
    return str(schema)


def create_tables(db: Session, name: str, vector: str) -> None:
    if (encoding := db.value("SHOW server_encoding")) != "UTF8":
        raise ConfigError(f"the index's database is in {encoding}; create one with ENCODING 'UTF8'")
    db.run(f"CREATE SCHEMA IF NOT EXISTS {name}; DROP TABLE IF EXISTS {', '.join(REBUILT)} CASCADE")
    kinds = {"of_nodes": of_kind("nodes"), "of_passages": of_kind("passages")}
    db.run(_TABLES.format(text='text COLLATE "C"', vector=vector, trigram_bits=TRIGRAM_BITS, **kinds))


def of_kind(table: str) -> str:
    """Whether a row of `embedded` belongs to that table."""
    return f"item << {64 - NUMBER_BITS} {'=' if table == 'nodes' else '!='} 0"


def in_graph(table: str) -> str:
    """The same in other words, so that the planner has no index for it but the graph."""
    return f"item & {NUMBER_MASK} {'=' if table == 'nodes' else '>'} 0"


def create_graphs(db: Session, vector: str, dimensions: int) -> None:
    """Only the first vector tells their width."""
    for table in ("nodes", "passages") if dimensions <= _MOST_INDEXED_DIMENSIONS else ():
        db.run(
            f"CREATE INDEX IF NOT EXISTS near_{table} ON embedded "
            f"USING hnsw ((direction::{vector}.halfvec({dimensions})) {vector}.halfvec_cosine_ops) WHERE {in_graph(table)}"
        )


def drop_graphs(db: Session) -> None:
    db.run("DROP INDEX IF EXISTS near_nodes, near_passages")
