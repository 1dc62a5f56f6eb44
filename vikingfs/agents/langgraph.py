"""A LangGraph store whose items are notes. It needs the `langgraph` extra."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..errors import InputError
from ..layers.topics import keys_in
from ..workspace import Workspace
from .store_items.files import ItemFile, checked
from .store_items.filters import fits, passes
from .store_items.ranking import Ranking
from .store_items.tree import ItemTree, Located, Namespace

try:
    from langgraph.store import base
except ImportError as error:
    raise ImportError(f'VikingStore needs an extra ({error}); run pip install "vikingfs[langgraph]"') from None

__all__ = ["VikingStore"]


class VikingStore(base.BaseStore):
    """A namespace is a folder below `under`, and an item a markdown file in it. The caller closes the workspace."""

    def __init__(self, workspace: Workspace, *, under: str = "viking://store"):
        self._tree, self._ranking = ItemTree(workspace, under), Ranking(workspace)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Reads see the store as it was before the batch. Of several puts to one key, the last holds."""
        results: list[base.Result] = []
        puts: dict[tuple[Namespace, str], ItemFile | None] = {}
        for op in ops:
            base.validate_op_namespace(op)
            if isinstance(op, base.PutOp):
                puts[tuple(op.namespace), op.key] = _to_put(op)
            results.append(None if isinstance(op, base.PutOp) else self._answer(op))
        for (namespace, key), item in puts.items():
            if item is None:
                self._tree.remove(namespace, key)
            else:
                self._tree.write(namespace, key, item, _indexed(item))
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As `batch`, on another thread."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _answer(self, op: base.Op) -> base.Result:
        if isinstance(op, base.GetOp):
            found = self._read(self._tree.files_of(tuple(op.namespace), op.key))
            return next((base.Item(**_fields(*each)) for each in found), None)
        if isinstance(op, base.SearchOp):
            places, end = self._tree.below(tuple(op.namespace_prefix)), op.offset + op.limit
            if op.query and op.query.strip():
                return list(islice(self._ranked(places, op.query, op.filter), op.offset, end))
            return self._oldest_first(places, op.filter)[op.offset : end]
        if isinstance(op, base.ListNamespacesOp):
            namespaces = {each.namespace for each in self._tree.below(())}
            kept = (each for each in namespaces if all(fits(each, *wanted) for wanted in op.match_conditions or ()))
            return sorted({each[: op.max_depth] for each in kept})[op.offset : op.offset + op.limit]
        raise InputError(f"{type(op).__name__} is no operation of a store")

    def _read(self, places: Iterable[Located]) -> Iterator[tuple[Located, ItemFile]]:
        return ((place, item) for place in places if (item := self._tree.read(place.entry.uri)))

    def _oldest_first(self, places: list[Located], wanted: dict[str, Any] | None) -> list[base.SearchItem]:
        """Namespace by namespace, as InMemoryStore has them."""
        items = [base.SearchItem(**_fields(*each)) for each in self._read(places)]
        by_namespace: dict[Namespace, list[base.SearchItem]] = {}
        for item in sorted(items, key=lambda item: (item.created_at, item.namespace, item.key)):
            by_namespace.setdefault(item.namespace, []).append(item)
        return [item for group in by_namespace.values() for item in group if passes(item.value, wanted or {})]

    def _ranked(self, places: list[Located], query: str, wanted: dict[str, Any] | None) -> Iterator[base.SearchItem]:
        if wanted:
            places = [place for place, item in self._read(places) if passes(item.value, wanted)]
        by_uri = {place.entry.uri: place for place in places}
        for uri, score in self._ranking.best_first(query, [place.entry for place in places]):
            for place, item in self._read([by_uri[uri]]):
                if passes(item.value, wanted or {}) and self._is_indexed_for(query, uri, item):
                    yield base.SearchItem(**_fields(place, item), score=score)

    def _is_indexed_for(self, query: str, uri: str, item: ItemFile) -> bool:
        """The workspace indexes whole notes, so a hit that may be due to the other fields alone is looked at again."""
        if item.index is None:
            return True
        if not (texts := _indexed(item)):
            return False
        shared = keys_in(query) & keys_in(" ".join(base.get_text_at_path(item.value, "*")))
        is_in_doubt = shared and shared.isdisjoint(keys_in(" ".join(texts)))
        return not is_in_doubt or self._ranking.matches_from(query, uri, item.body_line)


def _to_put(op: base.PutOp) -> ItemFile | None:
    if op.ttl is not None:
        raise NotImplementedError("TTL is not supported by VikingStore, where nothing expires; leave out `ttl`")
    if op.value is None:
        return None
    if not op.namespace:
        raise base.InvalidNamespaceError("Namespace cannot be empty.")
    if op.index is None or op.index is False:
        return ItemFile(checked(op.value), index=op.index)
    if not isinstance(op.index, list | tuple) or not all(isinstance(path, str) for path in op.index):
        raise InputError(f"index is None, False or a list of field paths, not {op.index!r}")
    return ItemFile(checked(op.value), index=list(op.index))


def _indexed(item: ItemFile) -> list[str]:
    return [text for path in item.index or () for text in base.get_text_at_path(item.value, path)]


def _fields(place: Located, item: ItemFile) -> dict[str, Any]:
    times = {"created_at": item.created_at, "updated_at": item.updated_at}
    return {"namespace": place.namespace, "key": place.key, "value": item.value, **times}
