"""The verbs that change a user's files. Each is atomic, and keeps what it destroys."""

import os
from collections.abc import Callable
from contextlib import suppress

from .. import limits
from ..documents.formats import CANVAS, HTML, TEXTUAL, format_of, is_source
from ..errors import ConflictError, ExistsError, InputError, NotFoundError, UnreadableError
from ..hashing import content_hash
from ..notes.text import decode, encode, in_the_form_of, unix_lines
from ..results import Change
from ..tree import long_files
from ..tree.contents import read_content, read_text, text_source
from ..tree.files import Content, flush_directory, make_directories, patient, read_file
from ..tree.home import Home
from ..tree.ignore import Rules
from ..tree.locks import Lock
from ..tree.paths import Target, existing, require_file, resolve, split_heading
from ..uri import is_within, join, name_of, to_path, to_uri
from . import history, journal
from .commit import FileChange, commit

_ATTEMPTS = 20
_SCREENED_BYTES = 4096  # of a long note's end, where flagged text may begin that an append completes

Transform = Callable[[Target, bytes | None], bytes]


class Editor:
    def __init__(self, home: Home):
        self._home = home
        self.lock = Lock(home, "files")

    def write(self, uri: str, text: str, overwrite: bool, expected_hash: str | None) -> Change:
        def replace(target: Target, old: bytes | None) -> bytes:
            if old is None:
                return encode(text)
            if not overwrite and expected_hash is None:
                raise ExistsError(f"{target.uri} exists", hint="overwrite")
            kind = format_of(target.path)
            is_at_stake = self._is_document(target, old) and not is_source(kind, text)
            if is_at_stake and (kind not in TEXTUAL or _repeats_its_text(self._home, target, text)):
                raise _refusal(target)
            return rewritten(target, old, text)

        _require_text(text)
        return self.change(uri, "write", replace, expected_hash)

    def append(self, uri: str, text: str, expected_hash: str | None) -> Change:
        def extend(target: Target, old: bytes | None) -> bytes:
            source = text_source(target, old or b"")
            starts_line = not source.raw or source.raw.endswith(("\n", "\r")) or text[:1] in ("", "\n", "\r")
            return source.replaced([(len(source.raw), len(source.raw), text if starts_line else "\n" + text)])

        _require_text(text)
        if (target := resolve(self._home, uri)).info is None and "#" in name_of(target.path):
            with suppress(NotFoundError):
                note, _ = split_heading(self._home, uri)
                raise InputError(f"`append` adds to the end of {note.uri}; leave out the heading, or use `edit`")
        with self.lock.held():
            return self._append_to_long(uri, text, expected_hash) or self.change(
                uri, "append", self._in_part(extend), expected_hash
            )

    def _append_to_long(self, uri: str, text: str, expected_hash: str | None) -> Change | None:
        """Without reading a long note again. None leaves the append, or the error, to the usual way."""
        target = resolve(self._home, uri)
        info, location = target.info, target.location
        if info is None or info.st_size <= long_files.LONG_BYTES or format_of(target.path) or not text:
            return None
        try:
            known = long_files.recall(location, info) or long_files.learn(location, read_file(location))
            end = long_files.read_end(location, known, max(known.size - _SCREENED_BYTES, 0))
        except (OSError, UnreadableError):
            return None
        if not (end and known.is_plain and os.access(location, os.W_OK)) or expected_hash not in (None, known.digest):
            return None
        added = encode(unix_lines(text if end.endswith(b"\n") or text[0] in "\r\n" else "\n" + text))
        if known.size + len(added) > limits.FILE_BYTES or not (grown := long_files.append(location, known, added)):
            return None
        end = end[end.find(b"\n") + 1 :]
        if warnings := screening_warnings(self._home, target.uri, end, end + added):
            with suppress(OSError, UnreadableError):  # again, for the true numbers of the lines
                old = read_file(location).data[: known.size]
                warnings = screening_warnings(self._home, target.uri, old, old + added)
        return Change(target.uri, "append", hash=grown.digest, warnings=warnings)

    def edit(self, uri: str, old_text: str, new_text: str, replace_all: bool, expected_hash: str | None) -> Change:
        def substitute(target: Target, old: bytes | None) -> bytes:
            source = text_source(target, old or b"")
            spans = source.spans_of(old_text, overlapping=not replace_all)
            if not spans:
                what = "its source" if format_of(target.path) in TEXTUAL else "it"
                raise InputError(
                    f"{target.uri} does not contain {old_text[:80]!r}; read {what} and copy the exact text"
                )
            if len(spans) > 1 and not replace_all:
                raise InputError(f"{target.uri} contains {old_text[:80]!r} {len(spans)} times", hint="replace_all")
            return source.replaced([(start, end, new_text) for start, end in spans])

        _require_text(old_text, new_text)
        if not old_text:
            raise InputError("the text to replace is empty; use `append` or `write` to add text")
        existing(self._home, uri)
        return self.change(uri, "edit", self._in_part(substitute), expected_hash)

    def _is_document(self, target: Target, data: bytes | None) -> bool:
        """By its bytes too: a file that only has such a name holds nothing that text could destroy."""
        if not data or not (kind := format_of(target.path)) or not Rules(self._home).is_converted(target.path):
            return False
        try:
            return is_source(kind, decode(data).text)
        except UnreadableError:
            return kind not in TEXTUAL

    def _in_part(self, transform: Transform) -> Transform:
        """Any text may go into HTML, but a canvas must stay JSON, and a PDF or Word file bears no change."""

        def checked(target: Target, old: bytes | None) -> bytes:
            if (kind := format_of(target.path)) == HTML or not self._is_document(target, old):
                return transform(target, old)
            if kind == CANVAS and is_source(kind, _text_in(new := transform(target, old))):
                return new
            raise _refusal(target)

        return checked

    def change(
        self,
        uri: str,
        action: str,
        transform: Transform,
        expected_hash: str | None = None,
    ) -> Change:
        """Read, transform and replace a file. Editors take no lock, so start over if one saves meanwhile."""
        with self.lock.held():
            for _ in range(_ATTEMPTS):
                target = require_file(resolve(self._home, uri))
                if target.info is None and str(uri).endswith("/"):
                    raise InputError(f"{uri} names a directory; add a file name, or use `mkdir`")
                old = _current(target, expected_hash)
                data = transform(target, old.data if old else None)
                kept = None
                if old is None or data != old.data:
                    step = FileChange.of(target, old, data, "" if action == "append" else action)
                    try:
                        kept = commit(self._home, [step]).get(target.path)
                    except ConflictError:
                        continue
                warnings = screening_warnings(self._home, target.uri, old.data if old else b"", data)
                return Change(target.uri, action, hash=content_hash(data), kept=kept, warnings=warnings)
        raise ConflictError(f"{target.uri} keeps being changed by another program; try again when it is done")

    def mkdir(self, uri: str) -> Change:
        with self.lock.held():
            target = resolve(self._home, uri)
            if target.info is not None and not target.is_dir:
                raise ExistsError(f"{target.uri} is a file; choose another name for the directory")
            make_directories(target.location)
        return Change(target.uri, "mkdir")

    def move_targets(self, source_uri: str, destination_uri: str) -> tuple[Target, Target]:
        source, destination = existing(self._home, source_uri), resolve(self._home, destination_uri)
        self.require_movable(source, "moved")
        wanted = to_path(destination_uri)
        if destination.path == source.path and name_of(wanted) != name_of(source.path):
            return source, Target(wanted, self._home.locate(wanted), None)  # only the spelling changes
        if destination.path != source.path and (
            destination.is_dir or (str(destination_uri).endswith("/") and not source.is_dir)
        ):
            destination = resolve(self._home, join(destination.path, name_of(source.path)))
        if destination.info is not None:
            raise ExistsError(f"{destination.uri} exists, and `mv` never overwrites; remove it or choose another name")
        if is_within(destination.path, source.path):
            raise InputError(f"{source.uri} cannot be moved into itself; choose a place outside it")
        return source, destination

    def mv(self, source_uri: str, destination_uri: str) -> Change:
        with self.lock.held():
            source, destination = self.move_targets(source_uri, destination_uri)
            make_directories(os.path.dirname(destination.location))
            if os.path.lexists(destination.location) and not os.path.samefile(source.location, destination.location):
                raise ExistsError(f"{destination.uri} was made by another program just now, and `mv` never overwrites")
            patient(os.rename)(source.location, destination.location)
            journal.record(self._home, "mv", source.path, destination.path)
            for moved in source, destination:
                flush_directory(os.path.dirname(moved.location))
        return Change(destination.uri, "mv", moved_from=source.uri)

    def rm(self, uri: str) -> Change:
        with self.lock.held():
            target = existing(self._home, uri)
            self.require_movable(target, "removed")
            kept = history.take(self._home, target.path, "rm")
            journal.record(self._home, "rm", target.path)
        return Change(target.uri, "rm", kept=kept)

    def require_movable(self, target: Target, verb: str) -> None:
        if not target.path:
            raise InputError(f"the workspace root cannot be {verb}; name something in it")
        reserved = self._home.reserved_path
        if reserved and is_within(reserved, target.path):
            raise InputError(f"{target.uri} cannot be {verb}, as it holds the state directory {to_uri(reserved)}")


def _repeats_its_text(home: Home, target: Target, text: str) -> bool:
    """Whether a caller writes back what `read` gave it, which would put that in place of the document's source."""
    with suppress(UnreadableError):
        words = set(read_text(home, target).split())
        return 2 * len(words.intersection(text.split())) > len(words)
    return False


def _refusal(target: Target) -> InputError:
    kind = format_of(target.path)
    fix = "use the program that made it"
    if kind in TEXTUAL:
        fix = f"it must stay {'HTML' if kind == HTML else 'valid JSON'}, so start from `read --source` (source=True)"
    return InputError(f"{target.uri} is a document, and is never changed through its text; {fix}")


def screening_warnings(home: Home, uri: str, old: bytes, new: bytes) -> list[str]:
    from ..tree.trust import Trust  # most commands only read

    return Trust(home).warnings(uri, _text_in(old), _text_in(new))


def _text_in(data: bytes) -> str:
    with suppress(UnreadableError):
        return decode(data).text
    return ""


def rewritten(target: Target, old: bytes, text: str) -> bytes:
    try:
        return in_the_form_of(old, text)
    except InputError as error:
        raise InputError(f"{target.uri} was not changed: {error}") from None


def _current(target: Target, expected_hash: str | None) -> Content | None:
    if target.info is None:
        if expected_hash is not None:
            raise ConflictError(f"{target.uri} was removed since you read it; write it without an expected hash")
        return None
    try:
        content = read_content(target)
    except FileNotFoundError:
        raise NotFoundError(f"{target.uri} was removed by another program just now; try again") from None
    if expected_hash is not None and content_hash(content.data) != expected_hash:
        raise ConflictError(f"{target.uri} has changed since you read it; read it again and redo the change")
    return content


def _require_text(*values: object) -> None:
    for value in values:
        if not isinstance(value, str):
            raise InputError(f"text must be a str, not {type(value).__name__}")
