"""What lies in a workspace without being searched, and what would get it searched."""

import os
from collections import Counter

from ..documents.formats import INSTALL, format_of
from ..documents.source_code import is_code, is_own_code
from ..layers.words import counted, listed

_NO_SUFFIX = "(none)"
_TEXT = (
    ".rst",
    ".org",
    ".adoc",
    ".asciidoc",
    ".tex",
    ".csv",
    ".tsv",
    ".qmd",
    ".rmd",
    ".textile",
    ".wiki",
    ".srt",
    ".vtt",
)


def by_suffix(paths: list[str]) -> dict[str, int]:
    """The most frequent first."""
    counts = Counter(os.path.splitext(path)[1].lower() or _NO_SUFFIX for path in paths)
    return dict(sorted(counts.items(), key=lambda count: (-count[1], count[0])))


def advice_for(attachments: list[str], source_code: bool) -> list[str]:
    advice = []
    if documents := [path for path in attachments if format_of(path)]:
        advice.append(f"to search {_some(documents)}, run {INSTALL}")
    if code := [path for path in attachments if is_own_code(path)]:
        advice.append(f"to search {_some(code)}, set `source_code = true` in config.toml")
    if source_code and (others := [path for path in attachments if is_code(path)]):
        advice.append(
            f"to search {_some(others)} taken for vendored, built or generated code, such as {min(others)}, "
            "add a pattern to `include` in config.toml"
        )
    if texts := [path for path in attachments if path.endswith(_TEXT)]:
        patterns = ", ".join(f'"*{suffix}"' for suffix in by_suffix(texts))
        advice.append(f"to search {_some(texts)}, add {patterns} to `include` in config.toml")
    return advice


def _some(paths: list[str]) -> str:
    suffixes = list(by_suffix(paths))
    return f"{counted(len(paths), 'file')} ({listed(suffixes if len(suffixes) < 6 else [*suffixes[:4], 'others'])})"
