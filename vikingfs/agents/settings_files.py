"""Changes another program's files: in one step, with a backup, and with the user's own entries and comments kept."""

import glob
import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher, unified_diff
from typing import Any

import tomlkit

from ..errors import ConfigError, ConflictError, UnreadableError
from ..notes.text import decode
from ..tree.files import StagedFile, hash_at, make_directories

_BACKUP = ".vikingfs-backup-"


@dataclass
class Installed:
    changed: list[str] = field(default_factory=list)
    """The files that were written or removed; in a dry run, that would be."""
    backups: list[str] = field(default_factory=list)
    diff: str = ""
    next_step: str = ""
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False
    notices: list[str] = field(default_factory=list)
    """What else the user should know, such as which tools now run unasked."""


def text_at(location: str) -> str | None:
    """With its own line ends."""
    try:
        with open(location, "rb") as file:
            return decode(file.read()).shown
    except FileNotFoundError:
        return None
    except UnreadableError as error:
        raise ConfigError(f"{location} is not text ({error}); nothing was changed") from None


def replace_file(location: str, text: str | None, report: Installed, seen: str | None = None) -> None:
    """None removes it. `seen` is its hash from before it was read."""
    if (old := text_at(location)) == text:
        return
    report.changed.append(location)
    if report.dry_run:
        return
    if text is None:
        os.unlink(location)
        return
    make_directories(os.path.dirname(real := os.path.realpath(location)))  # settings are often links into dotfiles
    with StagedFile(real, text.encode(errors="backslashreplace"), like="" if old is None else real) as staged:
        if not staged.take_place_of(hash_at(real) if seen is None else seen):
            raise ConflictError(f"{location} was changed by another program just now; try again")


class SettingsFile:
    """JSON or TOML. Change `data`, and then save it."""

    def __init__(self, location: str):
        self.location, self._is_toml = location, location.endswith(".toml")
        self._seen = hash_at(os.path.realpath(location))
        self._stored = text_at(location)
        self._text = (self._stored or "").replace("\r\n", "\n")
        self._text += "\n" * (self._text[-1:] not in "\n")
        self.data = self._parsed(self._text)

    def _parsed(self, text: str) -> Any:
        try:
            data = tomlkit.parse(text) if self._is_toml else json.loads(text.strip() or "{}")
        except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
            form = "TOML" if self._is_toml else "JSON"
            raise ConfigError(f"{self.location} is not valid {form} ({error}); nothing was changed") from None
        if not isinstance(data, dict):
            raise ConfigError(f"{self.location} is not a JSON object; nothing was changed")
        return data

    def get(self, kind: type[Any], *keys: str) -> Any:
        """The list or table there, or an empty one that is no part of the file."""
        value = self.data
        for depth, key in enumerate(keys, 1):
            wanted = kind if depth == len(keys) else dict
            if not isinstance(value := value.get(key, wanted()), wanted):
                raise self.misshapen(".".join(keys[:depth]))
        return value

    def misshapen(self, name: str) -> ConfigError:
        return ConfigError(f"{self.location} has no `{name}` of the form that its program reads; nothing was changed")

    def put(self, value: Any, *keys: str) -> None:
        """An empty value is taken out, and so is each table that this leaves empty."""
        *above, last = keys
        table = self.get(dict, *above)
        if not value:
            if last in table:
                del table[last]
                if above and not self.get(dict, *above):
                    self.put(None, *above)
        elif self._is_toml and isinstance(value, dict) and last not in table and not _is_inline(table):
            # At the end, or it would come between another table and the comment above that.
            text = self._rendered(self.data)
            self.data = self._parsed(text + "\n" * bool(text) + tomlkit.dumps(_nested(value, keys)))
        elif above and not table:
            self.put({last: value}, *above)
        elif table.get(last) != value:
            table[last] = value

    def _rendered(self, data: Any) -> str:
        return data.as_string() if self._is_toml else json.dumps(data, indent=2, ensure_ascii=False) + "\n"

    def _new_text(self) -> str | None:
        if self.data == self._parsed(self._text):
            return self._stored
        text = self._rendered(self.data)
        text = _with_comments_of(self._text, text) if self._is_toml else text
        return text.replace("\n", "\r\n") if "\r\n" in (self._stored or "") else text

    def _show(self, report: Installed) -> None:
        """With no context lines, as settings hold secrets."""
        before = self._rendered(self._parsed(self._text)) if self._text.strip() else ""
        sides = (text.splitlines(keepends=True) for text in (before, self._rendered(self.data)))
        report.diff += "".join(unified_diff(next(sides), next(sides), self.location, self.location, n=0))

    def save(self, report: Installed) -> None:
        if (text := self._new_text()) == self._stored:
            return
        self._show(report)
        if self._stored is not None and not report.dry_run:
            report.backups.append(f"{self.location}{_BACKUP}{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}")
            shutil.copy2(self.location, report.backups[-1])
        replace_file(self.location, text, report, self._seen)

    def save_for_the_last_time(self, report: Installed) -> None:
        """Our backups go, and so does a file that held nothing else. One that is as it was gets its own layout back."""
        backups, text = sorted(glob.glob(glob.escape(self.location + _BACKUP) + "*")), self._new_text()
        if text != self._stored:
            self._show(report)
            if earlier := [each for each in map(text_at, backups) if self._says_the_same(each or "", text or "")]:
                text = earlier[-1]
            elif (text or "").strip() in ("", "{}") and not os.path.islink(self.location):
                text = None
            replace_file(self.location, text, report, self._seen)
        for backup in backups:
            replace_file(backup, None, report)

    def _says_the_same(self, earlier: str, text: str) -> bool:
        if re.findall("#[^\r\n]*", earlier) != re.findall("#[^\r\n]*", text) and self._is_toml:
            return False
        with suppress(ConfigError):
            return bool(_without_empty(self._parsed(earlier), self.data) == self.data)
        return False


def _is_inline(table: object) -> bool:
    return isinstance(table, tomlkit.items.InlineTable)


def _nested(value: Any, keys: tuple[str, ...]) -> Any:
    return {keys[0]: _nested(value, keys[1:])} if keys else value


def _without_empty(value: Any, now: Any) -> Any:
    """Taking ours out may have taken an empty table along. Those that are there `now` count."""
    if not isinstance(value, dict) or not isinstance(now, dict):
        return value
    inner = {key: _without_empty(each, now.get(key, {})) for key, each in value.items()}
    return {key: each for key, each in inner.items() if key in now or each not in ({}, [])}


def _with_comments_of(old: str, new: str) -> str:
    """A table that is taken out takes along the comments above the next one."""
    before, after, lines = old.splitlines(keepends=True), new.splitlines(keepends=True), []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        lost = before[start:end] if change != "equal" else []
        lines += after[new_start:new_end] + [each for each in lost if each.lstrip()[:1] == "#" and each not in after]
    return "".join(lines)
