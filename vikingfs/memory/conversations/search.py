"""`session search`: hits grouped by session, each with the turns around it."""

from dataclasses import replace

from ...chat.grounding import share_found_in
from ...editing.batch import Batch
from ...index.queries import Scope
from ...layout import LADDER, SESSIONS
from ...models.estimate import clip
from ...notes.chat import spoken_text
from ...notes.text import split_lines
from ...notes.transcript import pieces_of
from ...results import Hit
from ...retrieval.find import find
from ...retrieval.request import Request
from ...sync.engine import Engine
from ...tree.paths import resolve
from ...uri import is_within, to_path
from ..results import SessionHit, Turn
from .memos import Memos
from .messages import Stored
from .remembered import SUMMARY, remembered
from .summaries import summary_text
from .transcripts import Library, SessionFiles

_MATCHES_SHOWN = 3
_WORTH_SHOWING = 0.6  # of the session's best score
_WORTH_LISTING = 0.35  # of the best session's
_TURN_TOKENS = 120
_FEW_PARTS = 2


def search_sessions(
    engine: Engine, query: str, limit: int, around: int, exclude: str, filters: Scope
) -> list[SessionHit]:
    request = Request(query, SESSIONS, max(20 * limit, 60), "tree", filters=filters)
    if resolve(engine.home, SESSIONS).info is None:
        return []
    library = Library(Batch(engine.home))
    if exclude:
        request = replace(request, filters=replace(filters, without=tuple(library.get(exclude).folders)))
    hits = [hit for hit in find(engine, request).hits if not is_within(to_path(hit.uri), LADDER)]
    families: dict[str, list[tuple[Hit, SessionFiles | None]]] = {}
    for hit in hits:
        session = library.holding(to_path(hit.uri))
        if hit.score >= _WORTH_LISTING * hits[0].score:
            families.setdefault(library.lineage(session)[0] if session else hit.uri, []).append((hit, session))
    return [_family(engine, library, query, found, around) for found in list(families.values())[:limit]]


def _family(
    engine: Engine, library: Library, query: str, found: list[tuple[Hit, SessionFiles | None]], around: int
) -> SessionHit:
    best, session = found[0]
    turns: dict[str, Turn] = {}
    matched: set[str] = set()
    for hit, holder in found:
        # A compaction carries turns over word for word, and a match lends its score to the turns beside it.
        if hit.score >= _WORTH_SHOWING * best.score and len(matched) < _MATCHES_SHOWN and hit.text not in matched:
            group = _turns_around(holder, hit, around)
            if hit is best or share_found_in(query, hit.text):
                matched.add(hit.text)
                turns |= {turn.uri: turn for turn in group if turn.matches or turn.uri not in turns}
    ordered = sorted(turns.values(), key=lambda turn: (turn.date, turn.uri.partition("#")[0], len(turn.uri), turn.uri))
    if session is None:  # a conversation that someone wrote or pasted by hand
        node = engine.index.reader.node(to_path(best.uri))
        title, abstract = (node.title, node.abstract) if node else ("", "")
        return SessionHit("", best.uri, title, best.date, best.score, [], abstract, ordered)
    return SessionHit(
        session.id,
        session.uri,
        session.about.title,
        best.date,
        best.score,
        library.lineage(session),
        _summary(engine, session),
        ordered,
    )


def _summary(engine: Engine, session: SessionFiles) -> str:
    """That of a short session is quickly worked out, and a search had better not write."""
    if len(session.parts) <= _FEW_PARTS:
        return summary_text(session)
    return str(remembered(Memos(engine), SUMMARY, [session], summary_text)[0])


def _speech_around(session: SessionFiles, part: str, number: int, around: int) -> tuple[Stored | None, list[Stored]]:
    """That message, and it among what was said. The parts on either side are read only if it is near an end of its own."""

    def among(parts: list[str]) -> tuple[Stored | None, list[Stored]]:
        messages = session.messages_in(parts)
        match = next((m for m in reversed(messages) if m.number == number and m.path <= part), None)
        return match, [
            message for message in messages if message is match or (message.is_speech and message.said.strip())
        ]

    place = session.parts.index(part)
    near = session.parts[max(place - 1, 0) : place + 2]
    if len(near) > 1 and len({other.rpartition("-")[2] for other in near}) == 1 and session.start_for(place) == place:
        match, speech = among([part])
        if match and around <= speech.index(match) < len(speech) - around - 1:
            return match, speech
    return among(near)


def _turns_around(session: SessionFiles | None, hit: Hit, around: int) -> list[Turn]:
    path = to_path(hit.uri)
    alone = [
        Turn(
            session.id if session else "", f"{hit.uri}#L{hit.start_line}-L{hit.end_line}", "", hit.date, hit.text, True
        )
    ]
    if session is None or path not in session.parts:
        return alone
    piece = next(
        (p for p in pieces_of(split_lines(session.batch.peek(path))) if p.start <= hit.start_line <= p.end), None
    )
    if piece is None:
        return alone
    match, speech = _speech_around(session, path, piece.number, around)
    if match is None:
        return alone
    at, turns = speech.index(match), []
    for message in speech[max(at - around, 0) : at + around + 1]:
        text = clip(message.said.strip(), _TURN_TOKENS)
        if message is match and (text != message.said.strip() or not piece.speaker):
            text = spoken_text(hit.text).strip()
        turns.append(Turn(session.id, message.uri, message.speaker, message.day, text, message is match))
    return turns
