"""The one entry class. It delegates; modules that are slow to import are imported by the verbs that need them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

from .browse import lookups
from .browse.arranging import Arrangement
from .browse.filters import parse_filters
from .browse.reading import Lines
from .editing.unfinished import Unfinished
from .errors import InputError
from .results import (
    Change,
    ChatChoice,
    Cleaned,
    Diagnosis,
    Entry,
    Evaluation,
    Flag,
    Forgotten,
    Found,
    Hit,
    Links,
    Match,
    Pruned,
    Ranked,
    Recalled,
    Stat,
    Status,
    SyncReport,
    Unapproved,
    Version,
)
from .sync import lifecycle
from .sync.engine import Engine
from .sync.progress import Progress
from .tree.paths import outermost
from .uri import ROOT, to_path, to_uri

if TYPE_CHECKING:
    from .browse.upper_layers import UpperLayers
    from .editing.edits import Editor
    from .importers.documents import Paths
    from .importers.items import Imported
    from .memory.api import FactVerbs, MemoryVerbs, PeerVerbs, ReviewVerbs, SessionVerbs, SkillVerbs
    from .memory.results import Answer, Plan, Recap, Snapshot
    from .sync.watcher import Watcher


def _finish(engine: Engine, task: Unfinished) -> Change | None:
    from .upkeep.finishing import finish

    return finish(engine, task)


def _is_question(about: str | None, budget: int | None) -> bool:
    if not isinstance(about, str | None):
        raise InputError(f"about must be a question in words, not {type(about).__name__}")
    if budget is not None and not (about and about.strip()):
        raise InputError("budget limits a listing for a question; give `about` too")
    return bool(about and about.strip())


class Workspace:
    """A folder of notes. Safe to share between threads, and to open from several processes.

    `watch` follows hand edits until `close`. `sidecars=False` with a `state_dir` leaves the folder untouched.
    `progress` is called with (stage, done, total) during long work.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        watch: bool = False,
        sidecars: bool = True,
        state_dir: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ):
        self._engine = Engine(root, state_dir, sidecars, progress, _finish)
        self._watcher: Watcher | None = None
        if watch:
            self.watch()

    @cached_property
    def _layers(self) -> "UpperLayers":
        from .browse.upper_layers import UpperLayers

        return UpperLayers(self._engine)

    @property
    def root(self) -> str:
        """The folder's absolute path."""
        return self._engine.home.root

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop watching, and let go of the index."""
        if self._watcher:
            self._watcher.stop()
            self._watcher = None
        self._engine.close()

    # Upkeep

    def init(self, *, agent: bool = False) -> SyncReport:
        """Make the folder a workspace and index it by keywords. `agent` adds the conventional memory folders."""
        if agent:
            self._engine.run(lambda: lifecycle.lay_out_agent_folders(self._engine.home))
        return self.sync(embed="none", chat=False)

    def sync(self, embed: str = "all", *, rehash: bool = False, chat: bool = True, dry_run: bool = False) -> SyncReport:
        """Bring layers and keywords up to date, then embed `all`, only the `layers`, or `none`.

        `rehash` reads every file, even those whose size and times are unchanged. A chat model, if one is set, gets its
        jobs unless `chat` is false. `dry_run` changes nothing, and says what those jobs would cost.
        """
        from .background.syncing import sync

        return self._engine.run(lambda: sync(self._engine, embed, rehash, chat, dry_run))

    def watch(
        self,
        embed: str = "all",
        *,
        poll: bool = False,
        on_sync: Callable[[SyncReport], None] | None = None,
        wait: bool = True,
    ) -> None:
        """Catch up, then follow the files in the background until `close`. Without `wait`, it catches up there too."""
        from .background.tending import WhenIdle
        from .sync.watcher import Watcher

        if self._watcher is None:
            watcher = Watcher(self._engine, embed, poll, on_sync, WhenIdle(self._engine))
            watcher.start() if wait else watcher.start_in_background()
            self._watcher = watcher

    def chat(self, program: str | None = None, *, model: str = "", dry_run: bool = False) -> ChatChoice:
        """Make the "claude" or "codex" that is installed this workspace's chat model, or turn that "off".

        The choice is kept in your own settings on this machine. The result says what it will cost; with `dry_run`, or
        with no program, nothing changes.
        """
        from .background.chat_choice import choose_chat

        return self._engine.run(lambda: choose_chat(self._engine, program, model, dry_run))

    def status(self) -> Status:
        """Counts, pending work, skipped files and flagged text."""
        from .upkeep.status import status

        return self._engine.run(lambda: status(self._engine))

    def doctor(self, *, fix: bool = False) -> Diagnosis:
        """Check the files against catalog, keywords, vectors and sidecars, and check the models and the watch limit."""
        from .upkeep.doctor import diagnose

        return diagnose(self._engine, fix)

    def clean(self) -> Cleaned:
        """Remove the index and the generated sidecars. Notes, settings, history and pinned sidecars stay."""
        return self._engine.run(lambda: lifecycle.clean(self._engine))

    # Browsing

    def ls(
        self,
        uri: str = ROOT,
        *,
        attachments: bool = False,
        about: str = "",
        budget: int | None = None,
        tags: str | Sequence[str] = (),
        where: Mapping[str, object] | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        sort: str = "",
    ) -> list[Entry] | list[Ranked]:
        """A directory's children, with their abstracts.

        With a question as `about`, only those that bear on it, best first, within `budget` tokens (1,000). Each
        abstract then quotes the notes, with line ranges.

        The filters of `find` keep the notes that meet them, and the directories that hold one. `sort` is "name", "date"
        or a property, and "-date" descends; what has no value comes last.
        """
        return self.tree(
            uri,
            depth=1,
            attachments=attachments,
            about=about,
            budget=budget,
            tags=tags,
            where=where,
            since=since,
            until=until,
            sort=sort,
        )

    def tree(
        self,
        uri: str = ROOT,
        *,
        depth: int | None = None,
        attachments: bool = False,
        about: str = "",
        budget: int | None = None,
        tags: str | Sequence[str] = (),
        where: Mapping[str, object] | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        sort: str = "",
    ) -> list[Entry] | list[Ranked]:
        """Everything below a directory, each directory followed by its contents. The rest works as in `ls`."""
        arrangement = Arrangement(parse_filters(tags, where, since, until), sort)
        if _is_question(about, budget):
            from .navigating.verbs import tree

            return self._engine.run(lambda: tree(self._engine, uri, about, depth, budget, arrangement))
        return self._engine.run(lambda: lookups.tree(self._engine, uri, depth, attachments, arrangement))

    def glob(
        self,
        pattern: str,
        *,
        under: str | Sequence[str] = ROOT,
        attachments: bool = False,
        tags: str | Sequence[str] = (),
        where: Mapping[str, object] | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        sort: str = "",
    ) -> list[Entry]:
        """`*` stays within one directory, and `**` crosses any number. Filters keep only notes; `sort` is as in `ls`."""
        arrangement = Arrangement(parse_filters(tags, where, since, until), sort)
        return self._engine.run(lambda: lookups.glob(self._engine, pattern, under, attachments, arrangement))

    def _listing_hints(self, where: Sequence[str] | None, sort: str) -> list[str]:
        """For the command only: they tell of notes that a confined caller may not see."""
        arrangement = Arrangement(parse_filters((), where, None, None), sort)
        return self._engine.run(lambda: arrangement.hints(self._engine))

    def stat(self, uri: str = ROOT) -> Stat:
        """One node's details."""
        return self._engine.run(lambda: lookups.stat(self._engine, uri))

    def abstract(self, uri: str = ROOT) -> str:
        """A node in up to about 100 tokens."""
        return self._layers.get("abstract", uri)

    def overview(self, uri: str = ROOT, *, about: str = "", budget: int | None = None) -> str:
        """A node in up to about 2,000 tokens.

        With a question as `about`, a directory's children as `ls` ranks them, or a file's outline with the parts that
        bear on it opened, within `budget` tokens (1,000).
        """
        if _is_question(about, budget):
            from .navigating.verbs import overview

            return self._engine.run(lambda: overview(self._engine, uri, about, budget))
        return self._layers.get("overview", uri)

    def read(self, uri: str, *, lines: Lines | None = None, source: bool = False) -> str:
        """The full text, `lines` of it ("10:25" or (10, 25)), or the section that `uri#heading` names.

        A document comes as markdown. With `source`, HTML and a canvas come as they are written.
        """
        return self._engine.run(lambda: lookups.read(self._engine, uri, lines, source))

    # Search

    def grep(
        self,
        pattern: str,
        under: str | Sequence[str] = ROOT,
        *,
        ignore_case: bool = False,
        fixed: bool = False,
        context: int = 0,
        limit: int | None = None,
    ) -> list[Match]:
        """The lines that match a regular expression, or plain text if `fixed`."""
        from .browse.grep import grep

        def matches() -> list[Match]:
            places = [place.uri for place in outermost(self._engine.home, under)]
            return [m for uri in places for m in grep(self._engine, pattern, uri, ignore_case, fixed, context, limit)]

        return self._engine.run(matches)[:limit]

    def find(
        self,
        query: str,
        under: str | Sequence[str] = ROOT,
        limit: int = 10,
        mode: str = "tree",
        *,
        layer: str = "full",
        tags: str | Sequence[str] = (),
        where: Mapping[str, object] | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        recent: bool = False,
        project: str = "",
        require: str | Sequence[str] = (),
        without: str | Sequence[str] = (),
    ) -> Found:
        """The best passages, or with `layer` "abstract" or "overview" the best nodes, and the walk that found them.

        `tags`, `where`, `since` and `until` must all hold. `where` is a mapping such as {"rating": ">=7"}, or a list
        such as ["status=open", "rating>=7"]. `recent` prefers newer notes, and `project` its own. A hit's note holds
        all the words or phrases in `require`, and none of those in `without`. `under` may name several places.
        """
        from .retrieval.find import find
        from .retrieval.request import Request

        filters = parse_filters(tags, where, since, until)
        request = Request(query, under, limit, mode, layer, filters, recent, project, require=require, without=without)
        return self._engine.run(lambda: find(self._engine, request))

    def recall(
        self,
        query: str,
        under: str | Sequence[str] = ROOT,
        budget: int | None = None,
        *,
        context_window: int | None = None,
        exclude: str | Iterable[str | Hit] = (),
        mode: str = "tree",
        tags: str | Sequence[str] = (),
        where: Mapping[str, object] | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        recent: bool = False,
        project: str = "",
        fence: bool = False,
        require: str | Sequence[str] = (),
        without: str | Sequence[str] = (),
    ) -> Recalled:
        """Context for a prompt in at most `budget` tokens (1,000, or a twentieth of `context_window`), or a refusal.

        `exclude` takes URIs, `uri#L3-L9`, and the `hits` of earlier results. `fence` wraps the text in `<memory-context>`.
        """
        from .recalling.recall import Seen, recall
        from .retrieval.request import Request, budget_of

        filters = parse_filters(tags, where, since, until)
        request = Request(query, under, 1, mode, "full", filters, recent, project, require=require, without=without)
        tokens, seen = budget_of(budget, context_window), Seen(exclude or ())
        return self._engine.run(lambda: recall(self._engine, request, tokens, seen, fence))

    def links(self, uri: str = ROOT) -> Links:
        """Outgoing, incoming and broken links of a note, or of all notes in a directory."""
        from .browse.links import links_of

        return self._engine.run(lambda: links_of(self._engine, uri))

    def eval(self, questions: str | os.PathLike[str], *, mode: str = "tree") -> Evaluation:
        """Score `find` on a file of JSON lines, each with a `question` and its `evidence`."""
        from .retrieval.evaluation import evaluate

        return self._engine.run(lambda: evaluate(self._engine, questions, mode))

    # Memory

    @cached_property
    def memory(self) -> "MemoryVerbs":
        """Curated entries: add, replace, remove, list."""
        from .memory.api import MemoryVerbs

        return MemoryVerbs(self._engine)

    @cached_property
    def session(self) -> "SessionVerbs":
        """Transcripts: add, append, commit, show, list, search."""
        from .memory.api import SessionVerbs

        return SessionVerbs(self._engine)

    @cached_property
    def peer(self) -> "PeerVerbs":
        """People and other agents: add, alias, merge, card, show, list."""
        from .memory.api import PeerVerbs

        return PeerVerbs(self._engine)

    @cached_property
    def fact(self) -> "FactVerbs":
        """What is known of peers: add, correct, promote, retract, supersede, show, list."""
        from .memory.api import FactVerbs

        return FactVerbs(self._engine)

    @cached_property
    def skill(self) -> "SkillVerbs":
        """Procedures: add, copy, show, list."""
        from .memory.api import SkillVerbs

        return SkillVerbs(self._engine)

    @cached_property
    def review(self) -> "ReviewVerbs":
        """An agent's judgment on facts, cards and sessions: build, apply."""
        from .memory.api import ReviewVerbs

        return ReviewVerbs(self._engine)

    def snapshot(
        self,
        session: str | None = None,
        *,
        budget: int | None = None,
        leave_out: Iterable[str] = (),
        peer: str = "",
        known: Iterable[str] = (),
        project: str = "",
    ) -> "Snapshot":
        """The block for a system prompt, in at most `budget` tokens (3,000). A session always gets its first one again.

        `leave_out` names sections: "soul", "rules", "user", "profile", "memory", "last", "skills" or "map". `peer` is
        who the agent talks with. `known` lists entries that are in the prompt already. `project` adds its rules and
        its last conversation.
        """
        from .memory.prompt.snapshot import snapshot

        return self._engine.run(lambda: snapshot(self._engine, session, budget, leave_out, peer, known, project))

    def recap(
        self,
        budget: int | None = None,
        *,
        context_window: int | None = None,
        messages: Lines | None = None,
        project: str = "",
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> "Recap":
        """All sessions in at most `budget` tokens (2,000, or a fifth of `context_window`). `messages` opens a rung.

        `project`, `since` and `until` keep only those messages.
        """
        from .memory.conversations.ladder.recap import recap
        from .memory.conversations.sessions import selection

        wanted = selection(project, since, until)
        return self._engine.run(lambda: recap(self._engine, budget, context_window, messages, wanted))

    def consolidate(self, peer: str = "", *, apply: bool = False, limit: int = 100) -> "Plan":
        """Plans to end duplicate and changed facts and to seed empty cards, and names conflicts. Only `apply` does it."""
        from .memory.people.consolidation import consolidate

        return consolidate(self._engine, peer, apply, limit)

    def ask(
        self, question: str, *, peer: str = "", under: str | Sequence[str] = ROOT, budget: int | None = None
    ) -> "Answer":
        """An answer with citations. With no chat model, it quotes the closest passages."""
        from .memory.asking import ask

        return self._engine.run(lambda: ask(self._engine, question, peer, under, budget))

    def trust(self, uri: str, *, line: int | None = None, revoke: bool = False) -> list[Flag]:
        """Stop masking what is flagged in a note or directory now. Text that is added later is screened anew."""
        from .upkeep.flags import set_trust

        return self._engine.run(lambda: set_trust(self._engine, uri, line, revoke))

    def approve(self, kind: str) -> list[Unapproved]:
        """Accept, on this machine, the "endpoints", "trust" marks or "tokens" that came through git. `status` lists them."""
        from .upkeep.approving import approve

        return self._engine.run(lambda: approve(self._engine.home, kind))

    # Bringing things in

    def import_from(
        self,
        kind: str,
        source: str | os.PathLike[str] | None = None,
        *,
        identities: Mapping[str, str] | None = None,
        dry_run: bool = False,
        learn: bool = False,
    ) -> "Imported":
        """Add past chats, or another agent's memory, by default from its usual home.

        `identities` maps names in the source to peers. `learn` also commits its sessions, for their facts and rules.
        """
        from .importers.importing import import_from

        return import_from(self._engine, kind, source, identities, dry_run, learn)

    def add(self, paths: "Paths", to: str = "viking://resources", *, dry_run: bool = False) -> "Imported":
        """Copy files and folders in, with PDF, DOCX and HTML as markdown. A copy that was edited here is kept."""
        from .importers.documents import add_documents

        return add_documents(self._engine, paths, to, dry_run)

    # Writing

    def _change(self, edit: Callable[["Editor"], Change]) -> Change:
        from .background.syncing import change

        return change(self._engine, edit)

    def _resumed(self, action: str, uri: str) -> Change | None:
        """A change that was killed and is asked for again has nothing left to do, once it is finished."""
        finished, wanted = self._engine.finish_interrupted(), (action, to_uri(to_path(uri)))
        return next((done for done in finished if (done.action, done.moved_from or done.uri) == wanted), None)

    def write(self, uri: str, text: str, overwrite: bool = False, *, expected_hash: str | None = None) -> Change:
        """`expected_hash`, from `stat` or an earlier change, permits overwriting exactly that content."""
        return self._change(lambda editor: editor.write(uri, text, overwrite, expected_hash))

    def append(self, uri: str, text: str, *, expected_hash: str | None = None) -> Change:
        """Add text at the end, starting on a new line. Creates the note if need be."""
        return self._change(lambda editor: editor.append(uri, text, expected_hash))

    def edit(
        self, uri: str, old: str, new: str, *, replace_all: bool = False, expected_hash: str | None = None
    ) -> Change:
        """Replace `old`, which must occur exactly once unless `replace_all` is set."""
        return self._change(lambda editor: editor.edit(uri, old, new, replace_all, expected_hash))

    def mkdir(self, uri: str) -> Change:
        """Make a directory, and any above it."""
        return self._change(lambda editor: editor.mkdir(uri))

    def mv(self, src: str, dst: str, *, update_links: bool = False) -> Change:
        """Rename, or move into an existing directory. Never overwrites. `update_links` mends links to and from it."""
        from .upkeep.relink import move_with_links, move_without_links

        if update_links:
            return self._resumed("mv", src) or self._change(partial(move_with_links, self._engine, src, dst))
        return self._change(partial(move_without_links, self._engine, src, dst))

    def rm(self, uri: str, *, purge: bool = False) -> Change:
        """Move a file, or a directory with all that it holds, to history.

        `purge` erases it for good instead, along with all that `history` lists for it.
        """
        if purge:
            from .upkeep.purge import purge_node

            return self._resumed("purge", uri) or purge_node(self._engine, uri)
        return self._change(lambda editor: editor.rm(uri))

    def forget(self, text: str, apply: bool = False) -> Forgotten:
        """Every sentence that holds these words, in every place. `apply` erases them for good, from history too."""
        from .upkeep.forgetting import forget

        return forget(self._engine, text, apply)

    # History

    def history(self, uri: str = ROOT) -> list[Version]:
        """What was kept of a file, or of anything in a directory, newest first."""
        from .editing.versions import history_of

        return self._engine.run(lambda: history_of(self._engine.home, uri))

    def diff(self, uri: str, version: str | int = 1) -> str:
        """A unified diff from a version to now. `version` is an id, or a place in `history` from 1."""
        from .editing.restore import diff

        return self._engine.run(lambda: diff(self._engine.home, uri, version))

    def restore(self, uri: str, version: str | int = 1) -> Change:
        """Put a file or directory back as it was before a change. What that replaces is kept too."""
        from .editing.restore import restore
        from .layers.sidecars import is_generated

        return self._change(lambda _: restore(self._engine.home, uri, version, is_generated))

    def prune_history(
        self, uri: str = ROOT, *, older_than_days: float | None = None, keep: int | None = None
    ) -> Pruned:
        """Drop the versions that are both older than that, and not among the newest `keep` of their path."""
        from .editing.versions import prune

        return self._engine.run(lambda: prune(self._engine.home, uri, older_than_days, keep))
