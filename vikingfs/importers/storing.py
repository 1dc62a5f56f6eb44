"""Writes what a reader found into the workspace. It only adds, and a second run adds only what is new."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from ..checks import as_label
from ..editing.erased import path_mark, peer_mark, text_mark
from ..errors import ExistsError, InputError, NotFoundError, UnreadableError, reason_of
from ..layout import CURATED_FILES
from ..memory.conversations.capture import Cleaner, redacted
from ..memory.conversations.messages import checked_all
from ..memory.conversations.sessions import add_to
from ..memory.conversations.summaries import best_summary, write_summary
from ..memory.conversations.transcripts import Library
from ..memory.people.facts import Facts
from ..memory.people.peers import fits_card
from ..memory.prompt.skills import put_skill_folder, skill_named
from ..notes.fact import CANDIDATE
from ..notes.frontmatter import split_note
from ..notes.item_list import ItemList
from ..notes.likeness import normal
from ..notes.text import storable
from ..sync.engine import Engine
from ..sync.progress import silent
from ..tree.paths import resolve
from ..tree.permissions import Readers
from ..uri import name_of, to_uri
from .items import (
    Card,
    Curated,
    Failed,
    Imported,
    ImportedChat,
    JournalEntry,
    Note,
    Person,
    SkillFolder,
    Skipped,
    SourceItem,
    Statement,
)
from .ledger import Ledger, digest, step

_ITEMS_A_STEP = 100
_CHARS_A_STEP = 4_000_000
_REMOVED = "it was imported before, and has been removed"


def store(
    engine: Engine,
    kind: str,
    items: Iterable[SourceItem],
    identities: Mapping[str, str],
    dry_run: bool,
    readers: Readers,
    is_stream: bool,
) -> Imported:
    """The source is read outside the lock, a step at a time. An import that was interrupted is finished by the next.

    The items of a stream do not refer to each other, so no step keeps anything for the next. It shows its own progress.
    """
    report, kept, uris = Imported(dry_run=dry_run), list[Ledger](), dict[str, str]()
    found = iter(items)
    chunk, writer = _next_chunk(found), None  # a source that cannot be read changes nothing
    while chunk or not writer:
        with step(engine, report, kept, silent if is_stream else engine.progress) as ledger:
            ledger.batch.readers = readers
            writer = writer if writer and dry_run and not is_stream else _Writer(ledger, kind, report, uris, identities)
            for item in chunk:
                writer.take(item)
        if is_stream:
            kept, uris = [], {}
        chunk = _next_chunk(found)
    if not dry_run:
        engine.run(lambda: engine.reconcile([]))
    return report


def _next_chunk(found: Iterator[SourceItem]) -> list[SourceItem]:
    chunk, chars = [], 0
    for item in found:
        chunk.append(item)
        chars += len(str(item.messages)) if isinstance(item, ImportedChat) else 0
        if len(chunk) == _ITEMS_A_STEP or chars > _CHARS_A_STEP:
            break
    return chunk


class _Writer:
    def __init__(
        self, ledger: Ledger, kind: str, report: Imported, uris: dict[str, str], identities: Mapping[str, str]
    ):
        self._ledger, self._batch, self._kind, self._report, self._uris = ledger, ledger.batch, kind, report, uris
        self._facts, self._library = Facts(ledger.batch), Library(ledger.batch)
        peers = self._facts.peers
        for alias, peer in identities.items():
            owner = peers.resolve(peer) or peers.add(peer)
            if (other := peers.resolve(alias)) and other.casefold() == alias.casefold():
                peers.merge(other, owner)
            else:
                peers.alias(owner, alias)

    def take(self, item: SourceItem) -> None:
        try:
            match item:
                case Failed():
                    self._report.failed.append(item)
                case Skipped():
                    self._report.skipped.append(item)
                case Curated():
                    self._curated(item)
                case Note():
                    self._note(item)
                case JournalEntry():
                    self._journal(item)
                case SkillFolder():
                    self._skill(item)
                case ImportedChat():
                    self._conversation(item)
                case Person():
                    self._person(item)
                case Statement():
                    self._statement(item)
                case Card():
                    self._card(item)
        except (InputError, ExistsError, NotFoundError) as error:
            name = next(
                getattr(item, key) for key in ("id", "path", "location", "subject", "target") if hasattr(item, key)
            )
            self._report.skipped.append(Skipped(f"{type(item).__name__.lower()} {name}", reason_of(error)))

    def _counted(self, kind: str, is_new: bool) -> bool:
        self._report.count("added" if is_new else "unchanged", kind)
        return is_new

    def _curated(self, item: Curated) -> None:
        """A paragraph of a free-form file becomes an entry too."""
        path = CURATED_FILES[item.target]
        known = set(map(normal, ItemList(self._batch.read(path) or "").statements()))
        for entry in ItemList(self._storable(item.text)).statements_in_context():
            is_new = self._ledger.is_new(self._kind, item.target, entry) and normal(entry) not in known
            if self._counted("entries", is_new and text_mark(entry) not in self._batch.erased):
                ours = ItemList(self._batch.read(path) or f"# {item.target.title()}\n")
                self._batch.put(path, ours.with_added(entry), keep=False)

    def _note(self, item: Note) -> None:
        path, text = resolve(self._batch.home, item.path).path, self._storable(item.text)
        ours, (last, _, origin) = self._batch.read(path), self._ledger.entries.get(digest(path), "").partition(" ")
        is_blank = ours is not None and "\n" not in split_note(ours)[1] and ours.startswith("# ") and not last
        is_from_here = origin == digest(item.origin)
        if ours == text or last == digest(text):
            self._report.count("unchanged", "notes")
        elif last and ((ours is None and is_from_here) or path_mark(path) in self._batch.erased):
            return self._report.skipped.append(Skipped(to_uri(path), _REMOVED))
        elif ours is None or is_blank or (last == digest(ours) and is_from_here):
            self._report.count("updated" if last and ours else "added", "notes")
            self._batch.put(path, text)
        elif is_from_here and not item.spare_path:
            return self._report.skipped.append(Skipped(to_uri(path), "it was edited here, and is kept"))
        else:
            spare = item.spare_path or f"{path.removesuffix('.md')}-{digest(item.origin)[:6]}.md"
            self._report.skipped.append(Skipped(to_uri(path), f"it holds other text, so the copy is {to_uri(spare)}"))
            return self._note(Note(spare, text, item.origin))
        self._ledger.entries[digest(path)] = f"{digest(text)} {digest(item.origin)}"
        return None

    def _journal(self, item: JournalEntry) -> None:
        entry = self._storable(redacted(f"## {item.heading}\n\n{item.text.strip()}\n"))
        ours = (
            self._batch.read(resolve(self._batch.home, item.path).path)
            or f"# {name_of(item.path).removesuffix('.md')}\n"
        )
        if self._counted("journal entries", self._ledger.is_new(item.path, entry) and entry not in ours):
            self._batch.put(item.path, f"{ours}\n{entry}", keep=False)

    def _skill(self, item: SkillFolder) -> None:
        key, before = digest("skill", item.location), self._batch.pending
        if (name := self._ledger.entries.get(key)) and not skill_named(self._batch, name):
            return self._report.skipped.append(Skipped(item.location, _REMOVED))
        try:
            self._ledger.entries[key] = put_skill_folder(self._batch, item.location, "", "", overwrite=False)
        except ExistsError:
            return self._report.skipped.append(
                Skipped(item.location, "the skill of that name here differs, and is kept")
            )
        except (OSError, UnreadableError) as error:
            return self._report.skipped.append(Skipped(item.location, reason_of(error)))
        return self._report.count(
            "unchanged" if self._batch.pending == before else "updated" if name else "added", "skills"
        )

    def _conversation(self, item: ImportedChat) -> None:
        messages = checked_all(Cleaner(self._batch.home.config.capture.exclude_tools).clean_all(item.messages))
        session, about = self._library.get(item.id), item.about
        if digest("session", item.id) in self._ledger.entries and not session.parts:
            return self._report.skipped.append(Skipped(f"session {item.id}", _REMOVED))
        if not messages:
            return self._report.skipped.append(Skipped(f"session {item.id}", "it has no messages to keep"))
        if about.parent and not self._library.get(about.parent).is_known:
            about = replace(about, parent="", relation="")
        title, is_new = "" if session.about.title else as_label(redacted(about.title), 120), not session.parts
        added = add_to(self._library, session, messages, replace(about, title=title), inherits=True)
        if not session.parts:
            return self._report.skipped.append(Skipped(f"session {item.id}", "it was purged"))
        self._ledger.entries[digest("session", item.id)] = ""
        self._counted("sessions", is_new)
        self._report.count("added", "messages", added)
        self._report.count("unchanged", "messages", len(messages) - added)
        self._uris |= {
            str(message.details["id"]): message.uri for message in session.messages if "id" in message.details
        }
        is_wanted = session.messages and not session.erased.parts and not best_summary(session)
        if item.summary and self._ledger.is_new("summary", item.id, item.summary) and is_wanted:
            write_summary(session, self._storable(redacted(item.summary)), "import")
        return None

    def _person(self, item: Person) -> None:
        peers = self._facts.peers
        known = next(filter(None, map(peers.resolve, (item.id, *item.aliases))), None)
        if not known and self._was_purged(item.id, *item.aliases):
            self._report.skipped.append(Skipped(f"peer {item.id}", "they were purged"))
            return
        peer = known or peers.add(item.id, item.name, item.kind)
        self._counted("peers", not known)
        for alias in item.id, *item.aliases:
            if self._ledger.is_new("alias", alias):
                try:
                    peers.alias(peer, alias)
                except ExistsError as error:
                    self._report.skipped.append(Skipped(f"alias {alias}", str(error)))

    def _was_purged(self, *names: str) -> bool:
        """Of a peer who is not here."""
        resolve = self._facts.peers.resolve
        return any(not resolve(name) and peer_mark(name) in self._batch.erased for name in names)

    def _statement(self, item: Statement) -> None:
        subject, text = self._facts.peers.subject(item.subject), self._storable(redacted(item.text))
        is_new = self._ledger.is_new("fact", item.subject, item.observer, item.status, text)
        is_erased = (
            (not text and bool(item.text)) or text_mark(text) in self._batch.erased or self._was_purged(item.subject)
        )
        if self._counted("facts", is_new and not is_erased and not self._facts.saying(subject, text)):
            self._facts.add(
                subject,
                text,
                status=item.status,
                observer=item.observer,
                evidence=[self._uris[message] for message in item.evidence if message in self._uris],
                day=item.day,
                source=f"import:{self._kind}",
                confidence=item.confidence,
            )

    def _card(self, item: Card) -> None:
        """A peer has one card. The lines of any other become candidates."""
        peers = self._facts.peers
        if self._was_purged(item.subject):
            return
        peer = peers.resolve(item.subject) or peers.add(item.subject)
        lines = [line for given in item.lines if (line := self._storable(redacted(given))).strip()]
        if not lines or not self._counted("cards", self._ledger.is_new("card", item.subject, item.observer, *lines)):
            return
        lines = [line for line in lines if text_mark(line) not in self._batch.erased]
        if not peers.has_card(peer):
            with suppress(StopIteration):
                peers.set_card(peer, next(lines[:size] for size in range(len(lines), 0, -1) if fits_card(lines[:size])))
        on_card = set(map(normal, peers.card(peer)))
        for line in lines:
            if normal(line) not in on_card:
                self._statement(Statement(peer, line, CANDIDATE, item.observer))

    def _storable(self, text: str) -> str:
        return self._batch.erased.without_forgotten(storable(text))
