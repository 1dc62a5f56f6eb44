"""`ask`: an answer from what `recall` gives, with its sources."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..chat.grounding import share_found_in
from ..editing.batch import Batch
from ..errors import ModelError
from ..index.analysis import prepare
from ..index.stemmers import word_analyzer
from ..layers.speech import own_words, sentences_in
from ..layers.topics import keys_in, relevance
from ..layout import short_uri
from ..models.chat import Chat
from ..notes.chat import without_label
from ..notes.periods import is_past
from ..recalling.recall import Seen, recall
from ..recalling.values import gives, kind_asked
from ..results import Hit
from ..retrieval.query.wording import STOP_WORDS, heart_of, without_manner
from ..retrieval.request import Request, budget_of
from ..screening.findings import fenced
from ..sync.engine import Engine
from ..tree.trust import Trust
from ..uri import to_path
from .people.facts import Facts
from .people.validity import is_held
from .results import Answer

_UNKNOWN = "I don't know: the notes do not say."
_INSTRUCTION = (
    "Answer the question in a few sentences, using only the numbered notes. Where they disagree, the later date "
    "holds. After each claim, cite its note like [1]. If the notes do not hold the answer, reply: I don't know."
)
_SAYS_UNKNOWN = re.compile(r"\W*(?:i (?:do not|don['’]t) know|unknown\W*$)", re.IGNORECASE)
_CITATION = re.compile(r"\[(\d{1,4}(?:, ?\d{1,4})*)\]")
_GOES_ON = re.compile(r"(?:s?he|it|its|they|his|her|their|that)\b", re.IGNORECASE)
_PEER_FACTS = 20
_QUOTED = 3
_MAY_BE_OUTDATED = " (may be outdated)"
_SURE = 0.8  # with no model to judge the passages, more is asked of them than `recall` asks
_REPLY_TOKENS = 400


def ask(engine: Engine, question: str, peer: str, under: str | Sequence[str], budget: int | None) -> Answer:
    request, profile = Request(question, under, 1, "tree"), list[Hit]()
    if peer:
        name, profile = _profile(engine, peer, question)
        request = replace(request, query=question if name.lower() in question.lower() else f"{name}: {question}")
    recalled = recall(engine, request, budget_of(budget, None, default=1500), Seen(()))
    hits, warnings = [hit for hit in recalled.hits if hit.layer == "full"], list(recalled.warnings)
    sources = hits + [hit for hit in profile if hit.uri not in {found.uri for found in hits}]
    warnings += filter(None, [engine.home.refusal("chat")])
    if sources and (chat := engine.home.chat):
        try:
            return _by_model(Chat(chat), request.query, sources, warnings)
        except ModelError as error:
            warnings.append(f"quoting the notes, as the chat model gave no answer: {error}")
    answers = [hit for hit in hits if _answers(hit, question)] if recalled.confidence >= _SURE else []
    if not answers:
        return Answer(_UNKNOWN, False, [], False, warnings)
    top = max(answers, key=lambda hit: hit.score)
    later = [hit for hit in hits[: hits.index(top)] if top.outdated and not hit.outdated]
    best = [hit for hit in hits if hit in later or (hit in answers and hit.score >= 0.75 * top.score)]
    best = best[: _QUOTED + len(later)]
    quotes = "\n\n".join(
        f"{hit.text} [{number}]{_MAY_BE_OUTDATED if hit.outdated else ''}" for number, hit in enumerate(best, 1)
    )
    return Answer(f"The closest notes say:\n\n{quotes}", True, best, False, warnings)


def _answers(hit: Hit, question: str) -> bool:
    """A note is about one thing. Talk is not, so there one sentence has to do, with those that go on from it."""
    if not short_uri(to_path(hit.uri)):
        return _states(hit, hit.text, question)
    statements: list[str] = []
    for turn in re.split(r"(?m)^(?=\*\*[^*\n]+:\*\*)", hit.text):
        label = turn.removesuffix(said := without_label(turn))
        for place, sentence in enumerate(sentences_in(own_words(said) if label == "**user:** " else said)):
            goes_on = place and _GOES_ON.match(sentence)
            statements.append(f"{statements[-1]} {sentence}" if goes_on else label + sentence)
    return any(_states(hit, statement, question) for statement in statements)


def _states(hit: Hit, text: str, question: str) -> bool:
    """With no model to read it: it names what is asked about, and gives the kind of value that is asked for."""
    stem = word_analyzer("english").analyze
    told = " ".join(s for s in sentences_in(text) if not s.endswith("?"))
    said = set(stem(prepare(" ".join([told, hit.uri, *hit.headings]))))
    asked = without_manner(question)
    wanted = [set(stem(prepare(key))) for key in keys_in(heart_of(asked) or asked) - STOP_WORDS]
    kind = kind_asked(asked)
    has_value = kind in ("", "name") or gives(told, kind) or (kind == "time" and is_past(asked))
    is_news = bool(keys_in(without_label(told)) - keys_in(asked)) or gives(told, kind)
    return (
        has_value
        and is_news
        and sum(not stems <= said for stems in wanted) <= len(wanted) // (4 if heart_of(asked) or "?" in asked else 2)
    )


def _profile(engine: Engine, peer: str, question: str) -> tuple[str, list[Hit]]:
    """The peer's name, card, and the facts that bear most on the question, or else the latest."""
    facts, shown = Facts(Batch(engine.home), engine), Trust(engine.home).for_prompt
    found = facts.peers.describe(facts.peers.existing(peer))
    active = [fact for fact in facts.all(found.id) if is_held(fact)]
    scores = relevance(question, [fact.text for fact in active])
    active = [active[place] for place in sorted(sorted(range(len(active)), key=scores.__getitem__)[-_PEER_FACTS:])]
    texts = [(f"{found.uri}/card.md", "\n".join(map(shown, found.card)), "")] if found.card else []
    texts += [(fact.uri, shown(fact.text), fact.date) for fact in active]
    return shown(found.name), [
        Hit(uri, 0, 0, 0.0, f"{shown(found.name)}: {text[:2000]}", date=day) for uri, text, day in texts
    ]


def _by_model(chat: Chat, question: str, sources: list[Hit], warnings: list[str]) -> Answer:
    texts = [f"({hit.date}) " + _CITATION.sub(r"(\1)", hit.text) for hit in sources]
    notes = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(texts, 1))
    reply = chat.complete(_INSTRUCTION, f"{fenced(notes)}\n\nQuestion: {question}", _REPLY_TOKENS)
    if _SAYS_UNKNOWN.match(reply):
        return Answer(_UNKNOWN, False, [], True, warnings)
    cited = list(dict.fromkeys(int(number) for group in _CITATION.findall(reply) for number in group.split(",")))
    if not cited:  # small models forget to cite, so a reply that plainly rests on one note is given its number
        share, place = max((share_found_in(reply, hit.text), -place) for place, hit in enumerate(sources))
        cited, reply = ([1 - place], f"{reply} [{1 - place}]") if share >= 0.7 else ([], reply)
    if not cited or not all(1 <= number <= len(sources) for number in cited):
        raise ModelError("its reply cites no note, or one that it was not given")

    def renumbered(citation: re.Match[str]) -> str:
        return "".join(f"[{cited.index(int(number)) + 1}]" for number in citation[1].split(","))

    return Answer(_CITATION.sub(renumbered, reply), True, [sources[number - 1] for number in cited], True, warnings)
