"""Nearest-vector search by faiss, over a copy in memory that follows the catalog."""

import threading

import faiss
import numpy as np
from numpy.typing import NDArray

from ..codes import vectors_of
from ..records import NUMBER_BITS, NUMBER_MASK
from .catalog import last_sequence
from .database import Database

Ids = NDArray[np.int64]

_SINCE = (
    "SELECT sequence, item, code FROM embedded CROSS JOIN vectors USING (key) "
    f"WHERE sequence > ? AND (item & {NUMBER_MASK} = 0) = ? ORDER BY sequence LIMIT 8192"
)


class NearestIndex:
    """Only ever appended to. A removed node's vectors are masked, until they are the majority."""

    def __init__(self, *, layers: bool):
        self._layers = layers
        self._lock = threading.Lock()
        self._clear(None)

    def _clear(self, edition: object) -> None:
        self._edition = edition
        self._faiss: faiss.IndexScalarQuantizer | None = None
        self._items: Ids = np.empty(0, np.int64)
        self._sequence = 0
        self._mask: tuple[Ids, int, NDArray[np.uint8]] | None = None

    def search(self, database: Database, query: NDArray[np.float32], nodes: Ids, limit: int) -> dict[int, float]:
        """Cosines of the nearest items of the given nodes."""
        with self._lock:
            if (edition := database.meta("model_changes")) != self._edition:
                self._clear(edition)
            self._follow(database)
            if self._faiss is None or self._faiss.d != len(query):
                return {}
            if self._mask is None or self._mask[0] is not nodes or self._mask[1] != len(self._items):
                allowed = np.isin(self._items >> NUMBER_BITS, nodes)
                self._mask = nodes, len(self._items), np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(self._mask[2]), faiss.swig_ptr(self._mask[2]))
            threads = faiss.omp_get_max_threads()
            faiss.omp_set_num_threads(1)  # one query uses one thread; the others would only spin
            try:
                cosines, rows = self._faiss.search(query[None], limit, params=faiss.SearchParameters(sel=selector))
            finally:
                faiss.omp_set_num_threads(threads)
            found = rows[0] >= 0  # short results are padded with -1
            return dict(zip(self._items[rows[0][found]].tolist(), cosines[0][found].tolist(), strict=True))

    def _follow(self, database: Database) -> None:
        last = last_sequence(database)
        if last <= self._sequence:
            return
        is_due = len(self._items) > 1000 and last // 1000 != self._sequence // 1000
        if is_due and len(self._items) > 2 * database.value("SELECT count(*) FROM embedded"):
            self._clear(self._edition)
        items, position = [self._items], self._sequence
        while batch := database.rows(_SINCE, position, self._layers):
            position = batch[-1][0]
            vectors = vectors_of([code for _, _, code in batch])
            if self._faiss is None:
                self._faiss = _new_index(vectors.shape[1])
            self._faiss.add(vectors)
            items.append(np.array([item for _, item, _ in batch], np.int64))
        self._items, self._sequence = np.concatenate(items), last


def _new_index(dimensions: int) -> "faiss.IndexScalarQuantizer":
    index = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT)
    # A fixed range, so that nothing depends on which vectors came first. Few models have a larger component.
    bound = max(0.5, min(1.0, 4 / dimensions**0.5))
    index.train(np.array([[-bound] * dimensions, [bound] * dimensions], np.float32))
    return index
