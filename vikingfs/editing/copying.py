"""Copies files from elsewhere into the tree, as private as they were there."""

import os
import re
from collections.abc import Iterator

from ..errors import reason_of
from ..layout import MEMORY_FOLDERS
from ..tree.files import Content
from ..tree.ignore import IGNORE_FILES, GitRules
from ..uri import join, name_of, parent_of, to_uri
from .batch import Batch


def copy_in(batch: Batch, path: str, content: Content, source: str, git: GitRules) -> None:
    """What git ignores at its source, it ignores here too. It is indexed all the same."""
    if git.ignores(source):
        pattern = "/" + re.sub(r"([\\*?\[ ])", r"\\\1", name_of(path)).replace("\n", "?").replace("\r", "?")
        lines = [pattern] if path.partition("/")[0] in MEMORY_FOLDERS else [pattern, f"!{pattern}"]
        for name, line in zip(IGNORE_FILES, lines, strict=False):
            text = batch.read(rules := join(parent_of(path), name)) or ""
            if line not in text.split("\n"):
                batch.put(rules, f"{text.removesuffix(chr(10))}\n{line}\n" if text else f"{line}\n", keep=False)
        batch.warnings.append(f"git ignores {source}, so it is told to ignore {to_uri(path)} too")
    batch.copy(path, content, source)


def files_below(folder: str, warnings: list[str]) -> Iterator[tuple[str, str]]:
    """(relative path, location) of the regular files that are not hidden."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        entries = []
        warnings.append(f"{folder} was not copied: {reason_of(error)}")
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from ((f"{entry.name}/{below}", location) for below, location in files_below(entry.path, warnings))
        elif entry.is_file(follow_symlinks=False):
            yield entry.name, entry.path
        else:
            warnings.append(f"{entry.path} is a link or a special file, and was not copied")
