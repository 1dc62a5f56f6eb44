"""Brings the index level before a snapshot, at a cost that follows what has changed in the memory, not its size."""

from ...layout import PEERS, SESSIONS
from ...sync.engine import Engine
from ...tree.presence import is_watched
from ...uri import is_within
from ..conversations.inventory import Inventory
from ..conversations.memos import Memos

_MEMO = "synced"


def catch_up(engine: Engine) -> None:
    if is_watched(engine.home):
        engine.reconcile([])
        return
    memos, reader = Memos(engine), engine.index.reader
    tops = [node.path for node in reader.nodes_at([PEERS, SESSIONS]) if node.is_dir]
    before = memos.get(_MEMO) or {}
    inventory = Inventory(engine.home, tops, before)
    if tops and all(top in before for top in tops):
        # Summaries and rollups are not among the notes, so their directories are listed.
        listed = [path for path in inventory.changed if is_within(path, SESSIONS) or path not in before]
        engine.reconcile(["", *listed], levels=1, describe=False)
        others = [node.path for node in reader.children("") if node.is_dir and node.path not in tops]
        engine.reconcile([*others, *inventory.notes, *inventory.gone])
    else:
        engine.reconcile()
    if inventory.changed or inventory.gone:
        memos.put({(_MEMO, ""): inventory.listings})
