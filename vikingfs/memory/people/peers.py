"""Peers: a folder each under `peers/`, with its aliases in PEER.md and its card in card.md."""

from collections.abc import Collection, Iterable

from ...browse.people import TEAMMATE, Roster, slug_of
from ...checks import label, one_of, statement
from ...errors import ExistsError, InputError, NotFoundError
from ...index.records import fold_value
from ...layout import OWNER, PEERS, card_of, profile_of_peer
from ...notes.fact import mark_of, same_statement
from ...notes.fields import with_fields
from ...notes.frontmatter import split_note
from ...notes.item_list import ItemList, without_entries
from ...uri import to_uri
from ..results import Peer

KINDS = ("human", "agent", "group")
CARD_LINES, CARD_CHARS = 30, 2000


class Peers(Roster):
    changes = 0
    """Grows whenever a name may have come to stand for another peer."""

    def _update(self, peer: str, **fields: str | list[str]) -> None:
        path = profile_of_peer(peer)
        title = fields.get("name") or peer
        self._batch.put(path, with_fields(self._batch.read(path) or f"# {title}\n", {"peer": peer, **fields}))
        self._profiles[peer] = self._profile(peer)
        self.changes, self._merged, self._resolved = self.changes + 1, {}, {}
        for cached in "_owners", "_members":
            self.__dict__.pop(cached, None)

    def existing(self, name: str) -> str:
        if (peer := self.resolve(label(name, "the peer"))) is None:
            raise NotFoundError(f"there is no peer or alias {name!r}", hint="list_peers")
        return peer

    def subject(self, name: str) -> str:
        """A plain name becomes a peer. An id on some platform, like `telegram:1001`, waits to be made an alias."""
        name = label(name, "the subject")
        return self.resolve(name) or (name if ":" in name else slug_of(name) or name)

    def ids(self) -> list[str]:
        return sorted(peer for peer in self._profiles if self.resolve(peer) == peer)

    def describe(self, peer: str) -> Peer:
        members = self._members.get(peer, [])
        aliases = [alias for member in members for alias in (member, *self._profiles[member].fields.get("aliases", ()))]
        profile = self._profiles[peer]
        return Peer(
            peer,
            to_uri(f"{PEERS}/{peer}"),
            profile.first("name") or peer,
            profile.first("kind") or KINDS[0],
            sorted(set(aliases) - {peer, ""}),
            self.card(peer),
        )

    def add(self, name: str, display_name: str = "", kind: str = "") -> str:
        """Or updates one that exists."""
        peer = self.resolve(label(name, "the peer")) or slug_of(name)
        if not peer:
            raise InputError(f"a peer's id needs a letter or a digit, and {name!r} has none")
        is_new = peer not in self._profiles
        fields = {"name": label(display_name, "the name") if display_name else name if is_new and name != peer else ""}
        fields["kind"] = one_of(kind, KINDS, "kind") if kind else ""
        self._update(peer, **{key: value for key, value in fields.items() if value})
        return peer

    def add_teammate(self, name: str) -> str:
        if self.subject(name) == self.subject(OWNER):
            return OWNER
        self._update(peer := self.add(name), **{TEAMMATE: "true"})
        return peer

    def alias(self, peer: str, alias: str, *, move: bool = False) -> None:
        alias = label(alias, "the alias")
        owner = self.resolve(alias)
        if owner == peer:
            return
        if fold_value(alias) in map(fold_value, self._profiles):
            raise ExistsError(f"{alias!r} is the id of a peer; use `peer merge {alias} {peer}` if they are one")
        if owner and not move and fold_value(alias) in map(fold_value, self.describe(owner).aliases):
            raise ExistsError(f"the alias {alias!r} belongs to {owner}; move it with --move (move=True)")
        self.unalias(alias)
        self._update(peer, aliases=[*filter(None, self._profiles[peer].fields.get("aliases", ())), alias])

    def unalias(self, alias: str) -> bool:
        found = False
        for peer, profile in list(self._profiles.items()):
            aliases = profile.fields.get("aliases", [])
            if (kept := [other for other in aliases if fold_value(other) != fold_value(alias)]) != aliases:
                self._update(peer, aliases=kept)
                found = True
        return found

    def merge(self, source: str, into: str) -> None:
        """Only a pointer is written, so deleting it parts them again."""
        if source == into:
            return
        path = card_of(into)
        ours = [item.text for item in ItemList(self._batch.peek(path)).items]
        theirs = ItemList(self._batch.read(old_path := card_of(source)) or "")
        new = [item.text for item in theirs.items if not any(same_statement(item.text, line) for line in ours)]
        live = self.card(source)
        new.sort(key=lambda line: line not in live)  # a retired line comes too if it fits, as its fact may return
        while new and not fits_card([*ours, *new]):
            self._batch.warnings.append(
                f"the card of {into} is full, so this line is now only in history: {new.pop()!r}"
            )
        self._update(source, merged_into=into)
        units = [unit for _, unit, is_entry in theirs.units() if not is_entry]
        prose = [unit for place, unit in enumerate(units) if place or "\n" in unit or not unit.startswith("# ")]
        if new or prose:
            text = self._batch.read(path) or self._heading(into)
            for line in new:
                text = ItemList(text).with_added(line)
            text = "\n\n".join([text.rstrip("\n"), *(unit for unit in prose if unit not in text)]) + "\n"
            self._batch.put(path, text, quoting=[old_path])
        if split_note(self._batch.read(old_path) or "")[0].fields:
            self._batch.warnings.append(f"the frontmatter of the card of {source} is now only in history")
        self._batch.put(old_path, None)

    def _heading(self, peer: str) -> str:
        name = self._profiles[peer].first("name") if peer in self._profiles else ""
        return f"# Card of {name or peer}\n\n"

    def card(self, peer: str) -> list[str]:
        return [item.text for item in ItemList(self.live_card(card_of(peer))).items]

    def has_card(self, peer: str) -> bool:
        body = split_note(self._batch.peek(path := card_of(peer)))[1]
        return path in self._batch.damaged or any(
            line.strip() and not line.startswith("#") for line in body.split("\n")
        )

    def set_card(self, peer: str, lines: object, quoting: Iterable[str] = ()) -> None:
        if not isinstance(lines, list | tuple):
            raise InputError(f"a card is a list of short lines, not {type(lines).__name__}")
        texts = [" ".join(statement(line, "a line of the card").split()) for line in lines]
        if not fits_card(texts):
            raise InputError(
                f"a card holds at most {CARD_LINES} lines and {CARD_CHARS:,} characters; make the rest facts"
            )
        text = self._heading(peer) + "".join(f"- {line}\n" for line in dict.fromkeys(texts))
        self._batch.put(card_of(peer), text if texts else None, quoting=quoting)

    def has_line(self, peer: str, text: str) -> bool:
        lines = ItemList(self._batch.peek(card_of(peer))).items if self.resolve(peer) else []
        return any(same_statement(line.text, text) for line in lines)

    def add_line(self, peer: str, text: str) -> None:
        if not self.has_line(peer, text):
            card = ItemList(self._batch.read(path := card_of(peer)) or self._heading(peer))
            self._batch.put(path, card.with_added(" ".join(statement(text, "the line").split())))

    def strike(self, peer: str, marks: Collection[str]) -> None:
        """Takes a line off a card, and leaves the rest of the file as it is."""
        card = self._batch.peek(path := card_of(peer))
        if (rest := without_entries(card, lambda line: mark_of(line) in marks)) != card:
            self._batch.put(path, rest)

    def reword(self, peer: str, marks: Collection[str], text: str) -> bool:
        """Whether the card had such a line."""
        listed = ItemList(self._batch.peek(path := card_of(peer)))
        if item := next((item for item in listed.items if mark_of(item.text) in marks), None):
            self._batch.put(path, listed.with_replaced(item, " ".join(text.split())))
        return item is not None


def fits_card(lines: list[str]) -> bool:
    return len(lines) <= CARD_LINES and sum(map(len, lines)) <= CARD_CHARS
