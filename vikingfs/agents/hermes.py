"""What each step of Hermes's memory lifecycle does. `hermes_shim.py` forwards them here."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import yaml

from ..browse.people import slug_of
from ..checks import as_label
from ..editing.batch import Batch
from ..errors import InputError, NotFoundError, VikingError
from ..importers.hermes_chats import Chat, attributed, turn_in, typed_text
from ..importers.ledger import Ledger, digest
from ..layout import OWNER
from ..memory.conversations.transcripts import About
from ..notes.item_list import ItemList
from ..notes.transcript import is_person
from ..results import Hit
from ..verbs.internals import home_of
from ..verbs.recording import capture, commit_if_recorded
from ..workspace import Workspace
from .live import LiveContext
from .tool_table import INSTRUCTIONS
from .tools import Tools

_BUDGET = 800
_PREFETCH_SECONDS = 6  # Hermes waits for 8
_BUILT_IN = {"memory_enabled": "MEMORY.md", "user_profile_enabled": "USER.md"}
_PERSONAL = ("rules", "profile", "last")
_RELATIONS = {"compression": "compaction", "branch": "branch", "": "branch"}


class Shared:
    def __init__(self, workspace: Workspace):
        self.workspace, self.tools = workspace, Tools(workspace, prefix="vikingfs_")
        self.recalls: dict[str, tuple[str, Future[tuple[str, list[Hit]]]]] = {}
        self.lock, self.naming = threading.Lock(), threading.Lock()
        self.is_watching = False


class HermesAgent:
    """Made for each call, so that a process which was started again goes on where the last one ended."""

    def __init__(self, shared: Shared, context: dict[str, Any]):
        self._shared, self._workspace, self._context = shared, shared.workspace, context
        self._session = str(context.get("session_id") or "")
        self._chat = Chat.of(context.get("platform"), context.get("gateway_session_key"), context)
        self._captures = bool(self._session) and context.get("agent_context", "primary") == "primary"
        with shared.lock:
            if self._session and not shared.is_watching:
                shared.is_watching = True
                shared.workspace.watch(wait=False)

    def tool_schemas(self) -> list[dict[str, Any]]:
        return self._shared.tools.schemas()

    def tool(self, name: str, given: dict[str, Any]) -> dict[str, str]:
        result = self._shared.tools.call(name, given)
        return {"error" if result.is_error else "result": result.text}

    def initialize(self) -> None:
        threading.Thread(target=self.warm_up, daemon=True).start()
        if self._chat.user and self._captures:
            self._peer_for({"id": self._chat.user, "name": self._context.get("user_name")})

    def _peer_for(self, author: dict[str, Any]) -> str:
        """A new user gets a peer of their own. Anyone can pick a display name, so it never joins them to another."""
        alias, name = self._chat.alias(author["id"]), as_label(author.get("name"), 60)
        with self._shared.naming:
            if known := self._known(alias):
                return known
            peer = slug_of(name)
            # A name with a colon would stand for the platform's id that it spells.
            if peer in (OWNER, "agent") or not is_person(peer) or ":" in name or self._known(name):
                peer, name = slug_of(alias), ""
            while self._known(peer):
                peer = f"{peer[:50]}-{os.urandom(2).hex()}"
            kind = "agent" if author.get("is_bot") else ""
            return self._workspace.peer.add(peer, name=name, kind=kind, aliases=[alias]).id

    def _known(self, name: str) -> str:
        with suppress(NotFoundError):
            return self._workspace.peer.show(name).id if name else ""
        return ""

    def _speaker(self) -> dict[str, Any]:
        """Of the latest turn. Hermes 0.19.0 names no author, but makes a new agent when another person speaks."""
        given = self._context.get("turn_author") or {}
        return given if given.get("id") else {"id": self._chat.user, "name": self._context.get("user_name")}

    def warm_up(self) -> None:
        with suppress(VikingError):
            self._workspace.find("memory", limit=1)

    def _built_in(self) -> Iterator[str]:
        """The texts that Hermes puts into the prompt itself."""
        home, config = self._context.get("hermes_home") or "", {}
        with (
            suppress(OSError, yaml.YAMLError, ValueError, TypeError, LookupError),
            open(os.path.join(home, "config.yaml"), "rb") as file,
        ):
            config = dict(yaml.safe_load(file)["memory"])
        names = [f"memories/{name}" for key, name in _BUILT_IN.items() if config.get(key, True)]
        for name in [*names, "SOUL.md"] if home else ():
            with suppress(OSError), open(os.path.join(home, name), encoding="utf-8", errors="replace") as text:
                yield from ItemList(text.read()).statements()

    def system_prompt_block(self) -> str:
        """Hermes keeps one prompt for all who share a chat, so that one holds nobody's rules and profile."""
        is_shared = self._chat.is_shared()
        made = self._workspace.snapshot(
            self._session or None,
            budget=2000,
            peer="" if is_shared else self._known(self._chat.peer(False)),
            leave_out=_PERSONAL if is_shared else (),
            known=list(self._built_in()),
        )
        return f"{INSTRUCTIONS} Its tools start with vikingfs_.\n\n{made.text}".strip()

    def begin_recall(self, query: str) -> None:
        future = Future[tuple[str, list[Hit]]]()

        def recall() -> None:
            try:
                future.set_result(
                    LiveContext(self._workspace, self._session).recall(query, _BUDGET, known=self._built_in())
                )
            except Exception as error:  # noqa: BLE001 - it is raised again in `prefetch`
                future.set_exception(error)

        self._shared.recalls[self._session] = query, future
        threading.Thread(target=recall, daemon=True).start()

    def prefetch(self, query: str) -> str:
        if self._shared.recalls.get(self._session, ("",))[0] != query or not query:
            self.begin_recall(query)
        try:
            text, hits = self._shared.recalls.pop(self._session)[1].result(_PREFETCH_SECONDS)
        except TimeoutError:
            return ""
        LiveContext(self._workspace, self._session).injected(hits)
        return text

    def _capture(
        self,
        messages: list[Any],
        session: str = "",
        *,
        is_resend: bool = True,
        said: str = "",
        author: dict[str, Any] | None = None,
    ) -> None:
        """Without Hermes's timestamps, which only some messages have, and which a compaction changes."""
        session, context = session or self._session, self._context
        if self._captures:
            given = [{**message, "timestamp": None, "id": None} for message in messages if isinstance(message, dict)]
            is_shared, latest = self._chat.is_shared(given), _message_with(said, given)
            speaker = self._author_of(latest, is_shared, author or {}) if latest else ""
            given = [attributed(message, is_shared, speaker if message is latest else "") for message in given]
            about = About(as_label(context.get("session_title"), 120), peer=self._chat.peer(is_shared))
            kept = capture(self._workspace, session, given, about, is_resend=is_resend)
            if is_resend and kept:
                LiveContext(self._workspace, session).holds(kept)

    def _author_of(self, message: dict[str, Any], is_shared: bool, author: dict[str, Any]) -> str:
        """Empty if it is the session's own peer, or unknown. A label can only cast doubt, and never names anyone."""
        if not author.get("id"):
            author = self._speaker()
            if is_shared and not turn_in(typed_text(message) or "", True).is_labelled(author["name"]):
                return ""
        return self._peer_for(author) if author["id"] and (is_shared or str(author["id"]) != self._chat.user) else ""

    def sync_turn(
        self,
        user: str,
        assistant: str,
        session_id: str,
        messages: list[Any] | None,
        author: dict[str, Any] | None = None,
    ) -> None:
        turn = [{"role": "user", "content": user}, {"role": "assistant", "content": assistant}]
        self._capture(messages or turn, session_id, is_resend=bool(messages), said=user, author=author)

    def session_end(self, messages: list[Any] | None) -> str:
        self._capture(messages or [])
        return commit_if_recorded(self._workspace, self._session) if self._captures else ""

    def pre_compress(self, messages: list[Any] | None) -> str:
        if not self.session_end(messages):
            return ""
        LiveContext(self._workspace, self._session).compacted()
        return "These turns are stored whole in vikingfs. Say in the summary that vikingfs_session_search finds their details."

    def switch(self, session_id: str, parent: str, reason: str) -> dict[str, Any]:
        """Returns the context for later calls. On a resume, Hermes gives the session being left as the parent."""
        if reason == "rewound":
            LiveContext(self._workspace, self._session).rewound()
        if session_id == self._session:
            return self._context
        if self._captures:
            commit_if_recorded(self._workspace, self._session)
        relation = _RELATIONS.get(reason, "") if parent and parent != session_id else ""
        if relation and self._captures:
            with suppress(NotFoundError, InputError):  # the parent had no turns, or descends from it
                peer = self._chat.peer(self._chat.is_shared())
                self._workspace.session.add(session_id, [], parent=parent, relation=relation, peer=peer)
        return self._context | {"session_id": session_id, "session_title": ""}

    def mirror(self, action: str, target: str, text: str, old: str) -> str:
        """Changes only an entry that came from Hermes, since its `old` may be one word that another entry has too."""
        is_anothers = self._chat.is_shared() and self._known(self._chat.alias(self._speaker()["id"])) != (
            self._known(OWNER) or OWNER
        )
        if target == "user" and is_anothers:  # USER.md is the owner's
            return ""
        memory, ledger = self._workspace.memory, Ledger(Batch(home_of(self._workspace)))
        held = [entry.text for entry in memory.list(target) if action != "add" and (old or text) in entry.text]
        ours = [entry for entry in held if digest("hermes", target, entry) in ledger.entries]
        if action == "remove":
            return memory.remove(ours[0], target).action if len(ours) == 1 else ""
        done = memory.replace(ours[0], text, target) if len(ours) == 1 else memory.add(text, target)
        ledger.is_new("hermes", target, done.text)
        ledger.save()
        return done.action

    def delegation(self, task: str, result: str, child: str) -> None:
        if self._captures:
            messages = [{"role": "user", "content": task}, {"role": "assistant", "content": result}]
            about = About(parent=self._session, relation="delegation", peer="agent")
            capture(self._workspace, child or f"{self._session}/{os.urandom(4).hex()}", messages, about)


def _message_with(said: str, messages: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The one that began a turn. It need not be the last, as the next turn may have begun."""
    if not (wanted := typed_text({"role": "user", "content": said})):
        return None
    for message in messages[::-1]:
        content = message.get("content")
        # Of a message with images, Hermes gives the text after a count of them.
        text = typed_text(message | {"content": content[:1]} if isinstance(content, list) else message)
        if text and (text == wanted or (isinstance(content, list) and wanted.endswith(f"] {text}"))):
            return message
    return None
