"""`ls` and `tree` for a question: the children that bear on it, best first, each in its own words."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ..browse.entries import node_fields
from ..errors import InputError
from ..index.queries import Scope
from ..index.records import Node
from ..layers.sentences import after_title, split_sentences
from ..models.estimate import clip, estimate_tokens
from ..notes.text import lines_named
from ..results import NOTHING_ON_IT, Ranked, folded_line
from ..retrieval import weights
from ..sync.engine import Engine
from ..tree.paths import Target
from ..tree.trust import Trust
from ..uri import ancestors_of, depth_of, parent_of, to_uri
from .matches import Match, Matches
from .quoting import Quote, quote_from

_ENTRY_TOKENS = 16  # its score, size and marks
_CLOSING_TOKENS = 50
_BEST_TOKENS, _LEAST_TOKENS = 150, 45
_QUOTE_TOKENS, _MOST_QUOTES = 32, 4
_COVERAGE = 3.0  # a whole answer in one place decides between children more than between passages
_FURTHER_FILES = (0.12, 0.06)


class _Branch(NamedTuple):
    path: str
    score: float
    matches: list[Match]


def listing(engine: Engine, target: Target, about: str, depth: int | None, budget: int, filters: Scope) -> list[Ranked]:
    """Each directory above `depth` is followed by its own best."""
    matches = Matches(engine, target, about, budget, filters)
    if engine.index.reader.stale_directories():
        engine.reconcile([])
    top = target.path if target.is_dir else parent_of(target.path)
    room, abstracts, scores = budget - _CLOSING_TOKENS, dict[str, str](), dict[str, float]()
    for rank, branch in enumerate(_branches(matches, top, depth)):
        new = [path for path in (*ancestors_of(branch.path)[depth_of(top) + 1 :], branch.path) if path not in scores]
        cost = sum(estimate_tokens(to_uri(path)) + _ENTRY_TOKENS for path in new) + 14 * (len(new) - 1)
        share = min(max(_BEST_TOKENS * 3 // (rank + 3), _LEAST_TOKENS), room - cost)
        if share < _LEAST_TOKENS and scores:
            break
        abstracts[branch.path] = _abstract(engine, matches, branch, share)
        scores |= dict.fromkeys(new, branch.score)
        room -= cost + estimate_tokens(abstracts[branch.path])
    if room < -_CLOSING_TOKENS:
        raise InputError(f"a budget of {budget} tokens cannot hold even one entry; give at least {budget - room}")
    return _entries(engine, top, scores, abstracts, matches.warning, is_whole=target.is_dir)


def _branches(matches: Matches, top: str, depth: int | None) -> list[_Branch]:
    """A directory counts by its best file, and a little by the next two."""
    below: dict[str, list[Match]] = defaultdict(list)
    for match in matches.best_first:
        below["/".join(match.node.path.split("/")[: depth and depth_of(top) + depth])].append(match)
    branches = []
    for path, found in below.items():
        if any(map(matches.bears_on_it, found[:3])):
            scores = sorted((m.scored.score + _COVERAGE * m.scored.coverage, m.node.id) for m in found)
            best, *further = sorted({node: score for score, node in scores}.values(), reverse=True)
            lead = sum(share * max(score - best / 2, 0) for share, score in zip(_FURTHER_FILES, further, strict=False))
            branches.append(_Branch(path, best + lead, found))
    return sorted(branches, key=lambda branch: -branch.score)


def _abstract(engine: Engine, matches: Matches, branch: _Branch, tokens: int) -> str:
    parts: list[str] = []
    source, least = branch.path, 0.0
    for match in branch.matches[:_MOST_QUOTES]:
        below = match.node.path[len(branch.path) + 1 :]
        name = "" if match.node.path == source else f"{Trust(engine.home).name(below)} "
        room = min(_QUOTE_TOKENS if parts else _QUOTE_TOKENS * 3 // 2, tokens - 8 - estimate_tokens(name))
        if parts and (room < _QUOTE_TOKENS // 2 or match.scored.score < 0.75 * branch.matches[0].scored.score):
            break
        quote = _quote(matches, match, max(room, _QUOTE_TOKENS // 2))
        share = matches.share_in(quote.text)
        least = least if parts else 0.7 * share
        # A passage also scores by its neighbours. In a chat that finds the answer, and elsewhere only the next subject.
        if (share >= least or match.scored.passage.speaker) and not any(quote.text in part for part in parts):
            parts.append(f"[{name}{lines_named(quote.start, quote.end)}] {quote.text}")
            source, tokens = match.node.path, tokens - estimate_tokens(parts[-1]) - 1
    return " ".join(parts)


def _quote(matches: Matches, match: Match, tokens: int) -> Quote:
    """Properties, a query or a bare heading are best told by the note's abstract."""
    hit = matches.hit(match)
    is_frontmatter = hit.start_line == 1 and hit.text.lstrip().startswith(("---", "+++"))
    quote = quote_from(hit, tokens, matches.share_in)
    if quote and not is_frontmatter:
        return quote
    sentences = after_title(match.node.abstract, match.node.title) or [match.node.abstract]
    told = clip(max(sentences, key=matches.share_in), tokens)
    if quote and matches.share_in(f"{told} {quote.text}") > matches.share_in(told):
        return quote
    return Quote(1, hit.end_line, told)


def _entries(
    engine: Engine, top: str, scores: dict[str, float], abstracts: dict[str, str], warning: str, *, is_whole: bool
) -> list[Ranked]:
    nodes = {node.path: node for node in engine.index.reader.nodes_at([top, *scores])}
    listed, order = Counter(map(parent_of, scores)), {path: place for place, path in enumerate(scores)}

    def entry(node: Node) -> Ranked:
        parent = nodes.get(parent_of(node.path))
        siblings = parent.details.get("entries", 0) if parent and is_whole else 0
        abstract = abstracts.get(node.path) or clip(next(iter(split_sentences(node.abstract)), ""), 14)
        return Ranked(
            **node_fields(node._replace(abstract=abstract)),
            depth=depth_of(node.path) - depth_of(top),
            score=round(scores[node.path] / weights.SCALE, 4),
            folded=max(siblings - listed[parent_of(node.path)], 0),
            warning=warning,
        )

    def lineage(path: str) -> list[int]:
        return [order[step] for step in (*ancestors_of(path), path) if step in order]

    return [entry(nodes[path]) for path in sorted(scores, key=lineage) if path in nodes]


def overview_of_directory(engine: Engine, target: Target, about: str, budget: int) -> str:
    entries = listing(engine, target, about, 1, budget, Scope())
    if not entries:
        return NOTHING_ON_IT
    lines = [f"- `{e.name}{'/' if e.is_dir else ''}` ({e.score:.2f}): {e.abstract}" for e in entries]
    closing = [folded_line(entries[0].folded), entries[0].warning and f"Note: {entries[0].warning}"]
    return "\n".join([*lines, *filter(None, closing)])
