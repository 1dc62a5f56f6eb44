"""Our terms as PostgreSQL's lexemes. None passes through its own parsers or dictionaries.

A lexeme's first letter is its field. In a passage's body it has its positions, and elsewhere one, which is its count.
"""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from itertools import accumulate, takewhile

from ...uri import ancestors_of
from ..documents import Fields
from ..queries import Clause, Table
from .schema import TRIGRAM_BITS

TABLES: dict[Table, str] = {"passages": "passage_terms", "nodes": "node_terms"}
LETTERS: dict[Table, dict[str, str]] = {
    "passages": {"body": "b", "headings": "h", "targets": "t", "language": "l"},
    "nodes": {"body": "B", "name": "N", "folder": "F", "abstract": "A"},
}
POSITIONED = "b"
_LAST_POSITION = 16383
_MOST_BYTES, _SURELY_FEW = 800_000, 3000  # a tsvector holds a megabyte


def _unquoted(terms: str) -> str:
    return terms.replace("'", "’").replace("\\", "＼")


def lexemes_of(table: Table, clause: Clause) -> list[str]:
    return [LETTERS[table][clause.field] + _unquoted(term) for term in clause.terms]


def query_of(table: Table, clause: Clause) -> str:
    return "(" + "<->".join(f"'{lexeme}'" for lexeme in lexemes_of(table, clause)) + ")"


def of_path(table: Table, path: str) -> str:
    """All at or below the path have it."""
    return ("w" if table == "passages" else "W") + blake2b(path.encode(errors="replace"), digest_size=8).hexdigest()


def of_paths_to(table: Table, path: str) -> list[str]:
    return [of_path(table, each) for each in (*ancestors_of(path), path)]


def of_length(letter: str) -> str:
    """Its count is that of all terms in the field."""
    return f"#{letter}"


def vector_of(table: Table, fields: Fields, paths: list[str]) -> tuple[str, list[int], list[str]]:
    """A tsvector's text, the length of each field, and the distinct lexemes."""
    pieces, lengths, distinct = [*paths], [], [*paths]
    for field, letter in LETTERS[table].items():
        lexemes = [letter + term for term in _unquoted(fields.get(field, "")).split()]
        counts = _fitting(Counter(lexemes))
        if letter == POSITIONED:
            pieces += [f"'{lexeme}':{place}" for place, lexeme in enumerate(lexemes, 1)]
        else:
            pieces += [f"'{lexeme}':{min(count, _LAST_POSITION)}" for lexeme, count in counts.items()]
        lengths.append(len(lexemes))
        distinct += counts
    return " ".join(pieces), lengths, distinct


def _fitting(counts: Counter[str]) -> dict[str, int]:
    """A huge note stands for itself with its commonest words. Its passages have them all."""
    if len(counts) <= _SURELY_FEW:
        return counts
    commonest = counts.most_common()
    sizes = accumulate(len(lexeme.encode()) + 6 for lexeme, _ in commonest)
    return dict(commonest[: sum(1 for _ in takewhile(_MOST_BYTES.__gt__, sizes))])


def trigram_bits(texts: Iterable[str]) -> str:
    """As a bit string, with one bit set for each run of three bytes."""
    import numpy as np

    bits = np.zeros(TRIGRAM_BITS, bool)
    for text in texts:
        data = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.uint32)
        runs = data[:-2] << 16 | data[1:-1] << 8 | data[2:]
        bits[(runs * np.uint32(2654435761) >> 16) % TRIGRAM_BITS] = True
    return "x" + np.packbits(bits).tobytes().hex()
