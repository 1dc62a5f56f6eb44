"""Makes each change to the files visible to the next query."""

from collections.abc import Callable
from dataclasses import replace

from ..errors import VikingError, from_os_error
from ..results import Change
from ..tree.edits import Editor
from ..tree.ignore import IGNORE_FILES, SIDECAR_NAMES
from ..tree.scan import Scanner
from ..uri import name_of, to_path
from .engine import Engine


def apply(engine: Engine, edit: Callable[[Editor], Change]) -> Change:
    try:
        engine.reload_config()
        engine.home.create()
        change = edit(Editor(engine.home))
    except OSError as error:
        raise (error if isinstance(error, VikingError) else from_os_error(error)) from None
    paths = [to_path(uri) for uri in (change.uri, change.moved_from, *change.updated) if uri]
    try:
        warnings = engine.run(lambda: _index(engine, change, paths))
    except VikingError as error:
        # The change is on disk. Raising would invite a retry that appends twice.
        warnings = [f"saved, but not yet indexed: {error}"]
    return replace(change, warnings=[*change.warnings, *warnings])


def _index(engine: Engine, change: Change, paths: list[str]) -> list[str]:
    warnings = engine.reconcile(paths).warnings
    if change.action not in ("rm", "purge", "restore") and name_of(paths[0]) not in (
        *IGNORE_FILES,
        *SIDECAR_NAMES.values(),
    ):
        item = Scanner(engine.home).item(paths[0])
        if item is None:
            warnings.append(f"{change.uri} is hidden or ignored, so it is not indexed; see .vikingignore")
        elif item.kind == "attachment" and change.action != "mv":
            warnings.append(f"{change.uri} is not indexed; name it .md or .txt, or add it to `include` in config.toml")
    return warnings
