"""What `ls`, `tree` and `overview` do when they are given a question."""

from ..browse.arranging import Arrangement
from ..browse.lookups import check_depth
from ..errors import InputError
from ..results import Ranked
from ..retrieval.request import budget_of
from ..sync.engine import Engine
from ..tree.paths import Target, existing, spelled_out, split_groups
from .listing import listing, overview_of_directory
from .outline import overview_of_file


def _target(engine: Engine, uri: str) -> Target:
    if group := split_groups(engine.home, uri):
        raise InputError(f"a question is put to a whole directory, and not to a group; name {group[0].uri}")
    return existing(engine.home, spelled_out(engine.home, uri))


def tree(
    engine: Engine, uri: str, about: str, depth: int | None, budget: int | None, arrangement: Arrangement
) -> list[Ranked]:
    check_depth(depth)
    if arrangement.sort:
        raise InputError("a listing for a question is sorted by how well it answers; give `about` or `sort`, not both")
    return listing(engine, _target(engine, uri), about, depth, budget_of(budget, None), arrangement.filters)


def overview(engine: Engine, uri: str, about: str, budget: int | None) -> str:
    target = _target(engine, uri)
    return (overview_of_directory if target.is_dir else overview_of_file)(
        engine, target, about, budget_of(budget, None)
    )
