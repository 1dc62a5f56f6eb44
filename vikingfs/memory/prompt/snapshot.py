"""The block for a system prompt: soul, rules, what is known, the last conversation, skills and a map of the tree."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache

from ...browse.entries import is_catalogued
from ...browse.lookups import tree
from ...browse.people import Roster
from ...browse.personal import Others, acting_for, curated_file, teammate
from ...checks import label, one_of, whole_number
from ...editing.batch import Batch
from ...errors import UnreadableError, UnsafePathError, reason_of
from ...hashing import content_hash
from ...layers.words import counted
from ...layout import AGENT, CURATED_FILES, OWNER, PEERS, SESSIONS, SKILLS, SOUL, USER
from ...models.estimate import clip
from ...models.tokens import token_counter
from ...notes.frontmatter import split_note
from ...notes.item_list import ItemList
from ...notes.likeness import normal
from ...screening.findings import for_prompt, screen_note, unable_to_close_fence
from ...sync.engine import Engine
from ...tree.git import is_tracked
from ...tree.home import Home
from ...tree.trust import Trust
from ...uri import ROOT, parent_of, to_path, to_uri
from ..people.facts import Facts
from ..results import Snapshot
from .catching_up import catch_up
from .curated import budget_for, fitting
from .skills import skill_files, skill_in
from .standing import standing

SECTIONS = ("soul", "rules", "user", "profile", "memory", "last", "skills", "map")

_DEFAULT_BUDGET = 3000
_MAP_DEPTH_UP_TO = 40  # entries at the top; with more, there is no room for a second level
_NOT_MAPPED = (AGENT, USER)


@dataclass
class _Section:
    name: str
    heading: str
    units: list[str]
    share: float
    """Of the budget, before what others leave unused is handed round."""
    noun: str
    hint: str
    limit: int = 1 << 30
    gap: str = "\n"
    is_sorted: bool = False
    left_out: int = 0
    """Beforehand."""

    def render(self, room: int, count: Callable[[str], int]) -> tuple[str, int]:
        """The text, and how many units it leaves out."""
        room -= count(self.heading) + 3
        fits = fitting(self.units, min(room, self.limit), count)
        if self.left_out or not all(fits):
            room -= count(self._more(len(fits))) + 1
            fits = fitting(self.units, min(room, self.limit), count)
        shown = [unit for unit, fit in zip(self.units, fits, strict=True) if fit]
        omitted = sum(not fit and not unit.startswith("#") for unit, fit in zip(self.units, fits, strict=True))
        omitted += self.left_out
        if room < 0 or not self.units:
            return "", omitted
        body = self.gap.join(
            [*(sorted(shown) if self.is_sorted else shown), *([self._more(omitted)] if omitted else [])]
        )
        return f"{self.heading}\n{body}", omitted

    def _more(self, omitted: int) -> str:
        return f"… and {counted(omitted, f'more {self.noun}')}; {self.hint}."


@dataclass(frozen=True)
class _Wish:
    budget: int
    leave_out: frozenset[str]
    peer: str
    known: frozenset[str]
    project: str
    session: str
    most_chars: int | None


def _frozen_file(session: str) -> str:
    """A teammate who names another's session must not get what was frozen for it."""
    key = "\n".join(filter(None, [label(session, "the session id"), teammate()]))
    return f"snapshots/{content_hash(key.encode())[:32]}"


def _frozen(home: Home, session: str) -> Snapshot | None:
    if (data := home.read_state(_frozen_file(session))) is not None:
        with suppress(ValueError, TypeError):
            return Snapshot(**json.loads(data))
        home.drop_state(_frozen_file(session))  # damaged
    return None


def frozen_snapshots(home: Home) -> Iterator[tuple[str, str]]:
    """(path in the state folder, text). The text is empty if the file is damaged."""
    for name in home.list_state("snapshots"):
        path, text = f"snapshots/{name}", ""
        with suppress(ValueError, LookupError, TypeError):
            text = str(json.loads(home.read_state(path) or "")["text"])
        yield path, text


def frozen_text(home: Home, session: str) -> str:
    return found.text if (found := _frozen(home, session)) else ""


def snapshot(
    engine: Engine,
    session: str | None,
    budget: int | None,
    leave_out: Iterable[str],
    peer: str,
    known: Iterable[str],
    project: str = "",
    most_chars: int | None = None,
) -> Snapshot:
    """The budget is lowered until the text has at most `most_chars`."""
    wish = _Wish(
        _DEFAULT_BUDGET if budget is None else whole_number(budget, "budget"),
        frozenset(
            one_of(name, SECTIONS, "a section") for name in ([leave_out] if isinstance(leave_out, str) else leave_out)
        ),
        teammate() or peer,
        frozenset(map(normal, known)),
        project and label(project, "the project"),
        session or "",
        most_chars,
    )
    if session is None:
        return _fresh(engine, wish)
    if (made := _frozen(engine.home, session)) and is_tracked(engine.home.own("state", _frozen_file(session))):
        return replace(made, text=Trust(engine.home).for_prompt(made.text))  # anyone may have written it
    while not (made := made or _frozen(engine.home, session)):
        data = json.dumps(asdict(replace(_fresh(engine, wish), frozen=True))).encode()
        engine.home.write_state(_frozen_file(session), data, overwrite=False)  # unless another process was first
    return made


def _fresh(engine: Engine, wish: _Wish) -> Snapshot:
    count = cache(token_counter(engine.home.config.tokenizer).count)
    roster = Roster(Batch(engine.home))
    named = roster.resolve(wish.peer) if wish.peer and roster.is_teammate(wish.peer) else None
    with acting_for(teammate() or named or OWNER):
        sections = [each for each in _sections(engine, wish) if each.name not in wish.leave_out and each.units]
    made = _fitted(sections, wish.budget, count)
    while wish.most_chars is not None and len(made.text) > wish.most_chars:
        made = _fitted(sections, made.budget * 4 // 5, count)
    return made


def _fitted(sections: list[_Section], budget: int, count: Callable[[str], int]) -> Snapshot:
    room = budget
    while True:
        whole = sum(section.share for section in sections)
        rendered = [section.render(int(room * section.share / whole), count) for section in sections]
        for place, section in enumerate(sections):
            if rendered[place][1]:
                others = sum(count(text) + 2 for other, (text, _) in enumerate(rendered) if other != place and text)
                rendered[place] = section.render(room - others, count)
        text = "\n\n".join(text for text, _ in rendered if text)
        if (tokens := count(text)) <= budget:
            omitted = {section.name: left for section, (_, left) in zip(sections, rendered, strict=True) if left}
            return Snapshot(text, tokens, budget, omitted)
        room -= tokens - budget


def _sections(engine: Engine, wish: _Wish) -> list[_Section]:
    home, trust = engine.home, Trust(engine.home)
    batch = Batch(home)

    def shown(path: str) -> str:
        try:
            return trust.for_prompt(batch.read(path) or "")
        except (OSError, UnreadableError, UnsafePathError) as error:
            return f"({for_prompt(reason_of(error))})"

    def skill_line(path: str) -> str:
        hidden = [
            found for found in screen_note("", batch.peek(path)) if not found.end and not trust.covers(found.digest)
        ]
        description = f"(masked {hidden[0].kind})" if hidden else clip(skill_in(path, shown(path)).description, 60)
        folder = " ".join(trust.name(parent_of(path)).removeprefix(f"{SKILLS}/").split())
        return unable_to_close_fence(f"- {folder}: {description}")

    def without_title(units: list[str]) -> list[str]:
        return units[1:] if units and units[0].startswith("# ") and "\n" not in units[0] else units

    def curated(target: str, title: str, share: float) -> _Section:
        listed = ItemList(shown(curated_file(target)))
        known = {item.start + 1 for item in listed.items if normal(item.text) in wish.known}
        units = without_title([unit for line, unit, _ in listed.units() if line not in known])
        heading = f"# {title} ({to_uri(curated_file(target))})"
        return _Section(target, heading, units, share, "entry", "search or read the file", budget_for(home, target))

    paragraphs = [part.strip("\n") for part in split_note(shown(SOUL))[1].split("\n\n") if part.strip()]
    paragraphs = [] if wish.known >= set(map(normal, ItemList(shown(SOUL)).statements())) else paragraphs
    peers = (known_facts := Facts(batch, engine)).peers
    is_gone = teammate() and not peers.resolve(wish.peer)  # a token outlasts its peer's folder
    peer = peers.describe(peers.existing(wish.peer)) if wish.peer and not is_gone else None
    card = [f"- {trust.for_prompt(line)}" for line in peer.card] if peer else []
    talking_to = (
        f"# You are talking with {trust.for_prompt(' '.join(peer.name.split()))} ({trust.name(peer.uri)})"
        if peer
        else ""
    )
    listed, mapped = list(map(skill_line, skill_files(home))), _map(engine, peer.id if peer else "user")
    entries = {
        normal(text) for path in map(curated_file, CURATED_FILES) for text in ItemList(batch.peek(path)).statements()
    }
    now = standing(engine, batch, known_facts, wish.peer, wish.project, wish.session, wish.known | entries)
    facts = trust.name(to_uri(f"{PEERS}/{peer.id if peer else peers.resolve('user') or 'user'}/facts"))
    here = f" in {trust.name(wish.project)}" if wish.project else ""
    return [
        _Section(
            "soul",
            f"# Soul ({to_uri(SOUL)})",
            without_title(paragraphs),
            0.25,
            "paragraph",
            "read the file",
            gap="\n\n",
        ),
        _Section(
            "rules",
            f"# Rules that the user gave, the latest first ({facts})",
            now.rules,
            0.3,
            "rule",
            "search that folder",
            left_out=now.more_rules,
        ),
        curated("user", "The user", 0.2),
        _Section("card", talking_to, card, 0.1, "line", "read the card"),
        _Section("profile", "# What the user has said of themselves", now.profile, 0.1, "fact", "use recall"),
        curated("memory", "Memory", 0.3),
        _Section("last", f"# Last time{here}", now.last_time, 0.2, "conversation", "use recap"),
        _Section(
            "skills", f"# Skills (read {to_uri(SKILLS)}/<name>/SKILL.md)", listed, 0.1, "skill", "list the folder"
        ),
        _Section("map", f"# Map of {ROOT}", mapped, 0.15, "entry", "list or search", is_sorted=True),
    ]


def _map(engine: Engine, peer: str) -> list[str]:
    """The top level first, and directories before files, so that those are the last to be left out."""
    if is_catalogued(engine):
        catch_up(engine)
    entries = [entry for entry in tree(engine, ROOT, 1, False) if entry.notes and entry.name not in _NOT_MAPPED]
    for entry in list(entries) if len(entries) <= _MAP_DEPTH_UP_TO else ():
        if entry.is_dir and entry.name != SESSIONS:
            entries += [below for below in tree(engine, entry.uri, 1, False) if below.is_dir and below.notes]
    # Their abstracts quote what may be outdated, and the sections above say it better.
    own = {
        to_uri(f"{PEERS}/{peer}"): "the user's facts and rules",
        to_uri(SESSIONS): "past conversations",
        to_uri(PEERS): "people",
    }
    others = Others(engine)
    entries = [replace(e, abstract=own.get(e.uri, e.abstract)) for e in entries if not others.hold(to_path(e.uri))]
    name = Trust(engine.home).name
    lines = (
        f"- {name(to_path(e.uri))}{'/' if e.is_dir else ''}: {clip(for_prompt(' '.join(e.abstract.split())), 36)}"
        for e in entries
    )
    return [" ".join(line.split()) for line in lines]
