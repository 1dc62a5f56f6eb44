"""What a running agent has in its context already, so that recall brings only what is new to it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from ..browse.personal import acting_for, curated_file, person, teammate
from ..editing.batch import Batch
from ..errors import VikingError
from ..hashing import content_hash
from ..layout import CURATED_FILES, OWNER, SOUL
from ..memory.conversations.messages import Message, fingerprint
from ..memory.conversations.transcripts import Library, roll_of
from ..memory.prompt.snapshot import frozen_text
from ..notes.item_list import ItemList
from ..notes.likeness import normal
from ..notes.text import split_lines
from ..notes.transcript import pieces_of
from ..recalling.packing import render_hits
from ..recalling.silence import is_worth_telling
from ..results import Hit
from ..tree.files import UNTRUSTED, trusted_stamp_at
from ..tree.locks import Lock
from ..tree.trust import Trust
from ..uri import to_path, to_uri
from ..verbs.internals import has_subject, home_of
from ..workspace import Workspace

_REMEMBERED = 300
_QUERY_CHARS = 2000


class LiveContext:
    """It is kept on disk, since Claude Code's hooks need not run in one process. It holds places and hashes only."""

    def __init__(self, workspace: Workspace, session: str):
        self._workspace, self._session, self._home = workspace, session, home_of(workspace)
        self._file = f"live/{content_hash((teammate() + session).encode(errors='replace'))[:32]}"

    def _load(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self._home.read_state(self._file) or "{}"))
        return {}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        with Lock(self._home, "live").held():
            state = self._load()
            yield state
            self._home.write_state(self._file, json.dumps(state).encode(), durable=False)

    def compacted(self) -> None:
        """All that was said or injected so far has left the context."""
        last = Library(Batch(self._home)).get(self._session).last_number()
        with self._changing() as state:
            state |= {"after": last, "injected": [], "kept": []}

    def rewound(self) -> None:
        with self._changing() as state:
            state["injected"] = []

    def holds(self, messages: Sequence[Message]) -> None:
        """For a runtime that shows its whole context, which may keep some messages through a compaction."""
        with self._changing() as state:
            state["kept"] = [fingerprint(message) for message in messages]

    def recall(self, query: str, budget: int, *, project: str = "", known: Iterable[str] = ()) -> tuple[str, list[Hit]]:
        """The text, which may be empty, and the hits to pass to `injected` once it is delivered.

        `known` are texts that the runtime puts into the prompt itself.
        """
        if not has_subject(self._workspace, query):
            return "", []
        batch, state, curated = Batch(self._home), self._load(), (SOUL, *map(curated_file, CURATED_FILES))
        shown = {
            normal(line.removeprefix("- "))
            for text in (frozen_text(self._home, self._session), *known)
            for line in text.split("\n")
        }
        exclude = [*self._live_turns(batch, state), *self._still_true(batch, state.get("injected", ()))]
        exclude += [path for path in curated if not _unseen(batch.peek(path), shown)]
        query = query if len(query) <= _QUERY_CHARS else f"{query[: _QUERY_CHARS // 2]} {query[-_QUERY_CHARS // 2 :]}"
        with acting_for(person() or OWNER):
            recalled, hits = self._workspace.recall(query, budget=budget, exclude=exclude, project=project), []
        for hit in recalled.hits if is_worth_telling(query, recalled) else ():
            if to_path(hit.uri) in curated:
                hit = replace(hit, text=_unseen(hit.text, shown) if hit.layer == "full" else "")
            if hit.text:
                hits.append(hit)
        return render_hits(hits, Trust(self._home)), hits

    def injected(self, hits: Sequence[Hit]) -> None:
        if not hits:
            return
        digest, stamps = _digests(Batch(self._home)), [self._stamp(hit.uri) for hit in hits]
        spans = [(hit.uri, hit.start_line, hit.end_line) if hit.layer == "full" else (hit.uri, 0, 0) for hit in hits]
        new = [(*span, digest(*span), stamp) for span, stamp in zip(spans, stamps, strict=True)]
        uris = {hit.uri for hit in hits}
        with self._changing() as state:
            # An earlier text that these take the place of would be news again if it came back.
            kept = (old for old in state.get("injected", ()) if old[0] not in uris or old[3] == digest(*old[:3]))
            state["injected"] = [*kept, *new][-_REMEMBERED:]

    def _stamp(self, uri: str) -> int:
        return trusted_stamp_at(self._home.locate(to_path(uri)))

    def _still_true(self, batch: Batch, injected: Iterable[Any]) -> Iterator[str]:
        """Lines that have changed since they were injected are news again."""
        digest = _digests(batch)
        for uri, first, last, old, *stamp in injected:
            if [UNTRUSTED] != stamp == [self._stamp(uri)] or old == digest(uri, first, last):
                yield f"{uri}#L{first}-L{last}"

    def _live_turns(self, batch: Batch, state: dict[str, Any]) -> Iterator[str]:
        library, kept = Library(batch), set(state.get("kept", ()))
        own = library.get(self._session)
        is_new_branch = "kept" not in state and own.about.relation == "branch"
        for session in map(library.get, library.lineage(own)[-3:]):
            after = state.get("after", 0) if session is own else 0 if is_new_branch else 1 << 40
            if not after:
                yield from session.folders
                continue
            for path in reversed(session.parts):
                text = batch.peek(path)
                pieces, roll = pieces_of(split_lines(text)), roll_of(text)
                live = {number for number, print_ in roll if print_ in kept}
                spans = [f"{to_uri(path)}#L{p.start}-L{p.end}" for p in pieces if p.number > after or p.number in live]
                yield from [path] if spans and len(spans) == len(pieces) else spans
                if not kept and pieces and pieces[0].number <= after:
                    break


def _digests(batch: Batch) -> Callable[[str, int, int], str]:
    """Of the lines from the first to the last at a URI."""
    lines_at = cache(lambda uri: split_lines(batch.read(to_path(uri)) or ""))

    def digest(uri: str, first: int, last: int) -> str:
        with suppress(VikingError, OSError):
            return content_hash("\n".join(lines_at(uri)[max(first - 1, 0) : last]).encode())[:16]
        return ""

    return digest


def _unseen(text: str, shown: set[str]) -> str:
    """A curated file's text without its headings, and without what is in the prompt already."""
    listed = ItemList(text)
    entries = {item.start + 1: item.text for item in listed.items}
    return "\n".join(
        unit
        for line, unit, _ in listed.units()
        if not unit.startswith("#")
        and any(normal(part.strip().removeprefix("- ")) not in shown for part in entries.get(line, unit).split("\n"))
    )
