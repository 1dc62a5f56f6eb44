"""Nearest-vector search by faiss, over a copy in memory that follows the catalog."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from ..codes import vectors_of
from ..records import NUMBER_MASK, node_of
from ..sql.database import Queries
from ..view import Scores

Ids = NDArray[np.int64]

_BATCH = 2048
_ZERO = 127  # faiss's code for it
_SINCE = (
    "SELECT sequence, item, code FROM embedded CROSS JOIN vectors USING (key) "
    f"WHERE sequence > ? AND (item & {NUMBER_MASK} = 0) = ? ORDER BY sequence LIMIT {_BATCH}"
)
# To read every vector takes long. Their signs are an eighth of the size, and choose which to read.
_LEAST_READ, _READ_FOR_EACH = 100, 4
_WORTH_CHOOSING = 20  # times as many as would be read
# An older faiss, which is all there is for macOS 13 and 14, cannot keep to a scope among the signs.
_CAN_CHOOSE = [*map(int, faiss.__version__.split(".")[:2])] >= [1, 16]


class Stage(NamedTuple):
    """How far the catalog's vectors have come. Within an edition, both numbers only grow."""

    edition: int
    sequence: int
    dropped: int


def stage_of(database: Queries) -> Stage:
    [row] = database.rows(
        "SELECT (SELECT value FROM meta WHERE key = 'edition'), "
        "(SELECT seq FROM sqlite_sequence WHERE name = 'embedded'), (SELECT max(number) FROM dropped)"
    )
    return Stage(*(value or 0 for value in row))


class NearestIndex:
    """Only ever appended to. Vectors that the catalog drops are masked, until its next edition."""

    def __init__(self, *, layers: bool):
        self._layers = layers
        self._lock = threading.Lock()
        self._clear(-1)

    def _clear(self, edition: int) -> None:
        self._stage = Stage(edition, 0, 0)
        self._faiss: faiss.IndexScalarQuantizer | None = None
        self._signs: faiss.IndexPQFastScan | None = None
        self._items: Ids = np.empty(0, np.int64)
        self._by_item: Ids | None = None
        self._sequences: Ids = np.empty(0, np.int64)
        self._is_kept: NDArray[np.bool_] = np.empty(0, bool)
        self._mask: tuple[Ids, NDArray[np.bool_]] | None = None

    def search(
        self, query: NDArray[np.float32], stage: Stage, nodes: Ids | None, left_out: Sequence[int], limit: int
    ) -> Scores:
        """Cosines of the nearest items of the given nodes. Another thread may have followed further than `stage`."""
        with self._lock, _on_one_thread():
            if self._faiss is None or self._faiss.d != len(query):
                return {}
            allowed = self._is_kept.copy()
            allowed[self._sequences.searchsorted(stage.sequence, "right") :] = False
            if nodes is not None:
                if self._mask is None or self._mask[0] is not nodes:
                    self._mask = nodes, self._rows_of(nodes)
                allowed &= self._mask[1]
            if left_out:
                allowed &= ~self._rows_of(np.array(left_out))
            bitmap, count = np.packbits(allowed, bitorder="little"), np.count_nonzero(allowed)
            selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
            among = faiss.SearchParameters(sel=selector)
            if _CAN_CHOOSE and count > _WORTH_CHOOSING * (read := max(_LEAST_READ, _READ_FOR_EACH * limit)):
                padded = np.concatenate((query, np.zeros(-len(query) % 8, np.float32)))
                rows = self._all_signs().search(padded[None], read, params=among)[1][0]
                rows = rows[rows >= 0]
                cosines = self._cosines(query, rows)
                best = np.argsort(-cosines, kind="stable")[:limit]
            else:
                (cosines,), (rows,) = self._faiss.search(query[None], limit, params=among)
                best = np.flatnonzero(rows >= 0)  # short results are padded with -1
            return dict(zip(self._items[rows[best]].tolist(), cosines[best].tolist(), strict=True))

    def _rows_of(self, nodes: Ids) -> NDArray[np.bool_]:
        return np.isin(node_of(self._items), nodes)

    def cosines(self, query: NDArray[np.float32], items: Sequence[int]) -> Scores:
        with self._lock:
            if self._faiss is None or self._faiss.d != len(query):
                return {}
            if self._by_item is None:
                self._by_item = np.argsort(self._items, kind="stable")
            wanted = np.array(items, np.int64)
            rows = self._by_item.take(np.searchsorted(self._items, wanted, sorter=self._by_item), mode="clip")
            rows = rows[self._items[rows] == wanted]
            return dict(zip(self._items[rows].tolist(), self._cosines(query, rows).tolist(), strict=True))

    def _codes(self) -> NDArray[np.uint8]:
        """faiss's own memory, which is several times faster than `reconstruct_batch`. It moves when more is added."""
        assert self._faiss is not None
        codes: NDArray[np.uint8] = faiss.rev_swig_ptr(self._faiss.codes.data(), self._faiss.codes.size())
        return codes.reshape(-1, self._faiss.d)

    def _cosines(self, query: NDArray[np.float32], rows: Ids) -> NDArray[np.float32]:
        sums = np.einsum("ij,j->i", self._codes()[rows].astype(np.float32), query) - _ZERO * query.sum()
        cosines: NDArray[np.float32] = sums * np.float32(2 * _bound(len(query)) / 255)
        return cosines

    def _all_signs(self) -> "faiss.IndexPQFastScan":
        """Made only once a search needs them."""
        if self._signs is None:
            self._signs = _signs_of(self._codes()[:_BATCH])
        for start in range(self._signs.ntotal, len(self._items), _BATCH):
            self._signs.merge_from(_signs_of(self._codes()[start : start + _BATCH]))
        return self._signs

    def follow(self, database: Queries, stage: Stage) -> None:
        with self._lock:
            if stage <= self._stage:
                return
            if stage.edition != self._stage.edition:
                self._clear(stage.edition)
            if stage.dropped > self._stage.dropped:
                sql = "SELECT sequence FROM dropped WHERE number > ?"
                self._is_kept &= ~np.isin(self._sequences, database.column(sql, self._stage.dropped))
            if stage.sequence > self._stage.sequence:
                self._append(database)
            self._stage = stage

    def _append(self, database: Queries) -> None:
        added, position = [], self._stage.sequence
        try:
            while batch := database.rows(_SINCE, position, self._layers):
                position = batch[-1][0]
                vectors = vectors_of([code for _, _, code in batch])
                if self._faiss is None:
                    self._faiss = _new_index(vectors.shape[1])
                self._faiss.add(vectors)
                added.append(np.array([row[:2] for row in batch], np.int64))
        except BaseException:
            self._clear(-1)  # faiss has rows that the arrays lack
            raise
        if added:
            sequences, items = np.concatenate(added).T
            self._sequences, self._items = np.append(self._sequences, sequences), np.append(self._items, items)
            self._is_kept = np.append(self._is_kept, np.ones(len(items), bool))
            self._by_item = self._mask = None


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """One query uses one thread; the others would only spin."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def _bound(dimensions: int) -> float:
    """A fixed range, so that nothing depends on which vectors came first. Few models have a larger component."""
    return float(max(0.5, min(1.0, 4 / dimensions**0.5)))


def _new_index(dimensions: int) -> "faiss.IndexScalarQuantizer":
    index = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT)
    index.train(np.array([[-1] * dimensions, [1] * dimensions], np.float32) * _bound(dimensions))
    return index


def _signs_of(codes: NDArray[np.uint8]) -> "faiss.IndexPQFastScan":
    """As a product quantizer that needs no training: its 16 centroids are the ways in which four signs can fall."""
    packed = np.packbits(codes > _ZERO, axis=1, bitorder="little")
    index = faiss.IndexPQ(8 * packed.shape[1], 2 * packed.shape[1], 4, faiss.METRIC_INNER_PRODUCT)
    corners = np.where(np.arange(16)[:, None] >> np.arange(4) & 1, 1, -1).astype(np.float32)
    faiss.copy_array_to_vector(np.tile(corners.ravel(), index.pq.M), index.pq.centroids)
    index.is_trained = True
    index.add_sa_codes(packed)
    return faiss.IndexPQFastScan(index)
