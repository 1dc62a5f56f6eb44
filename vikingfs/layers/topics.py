"""The phrases that a text is about, from that text alone, so that no other file can change them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..patterns import lazy_regex
from .words import FUNCTION_WORDS, phrase_keys, topic_key

_TOKEN = lazy_regex(r"[^\W\d_]\w*(?:['’:./-]\w+)*|\d\w*|[^\w\s]|\n")
# What follows one of these is likely to be a noun phrase.
_ARTICLES = frozenset(["a", "an", "the", "my", "our", "his", "her", "their", "your", "this", "these", "some"])
_PREPOSITIONS = frozenset(["about", "of", "for", "with", "in", "on", "at", "into", "from"])
_SENTENCE_ENDS = frozenset(".!?:\n")
_VERB_ENDINGS = ("ed", "ly", "ful", "ous", "ive", "ize", "able", "est")
_MOST_WORDS = 3
_OF_A_VERB = 0.1


def _phrases(text: str) -> Iterator[tuple[list[str], float]]:
    """Runs of uncommon words, each with how much its setting suggests that it names a thing."""
    run: list[str] = []
    cue, opens_sentence, run_opens_sentence = 0.0, True, False
    for token in _TOKEN.findall(text + "\n"):
        if token[0].isalpha() and topic_key(token):
            if not run:
                run_opens_sentence = opens_sentence
            run.append(token)
            opens_sentence = False
            continue
        if run:
            is_name = run[-1][0].isupper() and not (run_opens_sentence and len(run) == 1)
            while len(run) > 1 and not is_name and run[-1].endswith(_VERB_ENDINGS):
                run.pop()
            is_verb = not is_name and run[-1].endswith(_VERB_ENDINGS)
            yield run[-_MOST_WORDS:], _OF_A_VERB if is_verb else 0.3 + max(cue, is_name)
            run, cue = [], 0.0
        lower = token.lower()
        if lower in _ARTICLES:
            cue = 1.0
        elif lower in _PREPOSITIONS:
            cue = 0.6
        elif lower in FUNCTION_WORDS or not token[0].isalpha():
            cue = 0.0
        opens_sentence = token in _SENTENCE_ENDS


def topics_of(texts: Iterable[str], count: int, leave_out: Iterable[str] = (), least: int = 1) -> list[str]:
    """The best phrases of some texts, best first, with no word twice. Each occurs at least `least` times."""
    unwanted = {key for phrase in leave_out for key in phrase_keys(phrase)}
    word_scores: Counter[str] = Counter()
    phrase_scores: dict[tuple[str, ...], float] = {}
    times: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    things: set[tuple[str, ...]] = set()
    for text in texts:
        for words, strength in _phrases(text):
            keys = tuple(map(topic_key, words))
            if unwanted and _addresses(keys, unwanted):
                continue
            phrase_scores[keys] = phrase_scores.get(keys, 0) + strength
            times[keys] += 1
            if strength > _OF_A_VERB:
                things.add(keys)
            for key in keys:
                word_scores[key] += round(10 * strength)
            spelling = " ".join(words).removesuffix("'s").removesuffix("’s")
            if keys not in spellings or (spelling[0].islower() and spellings[keys][0].isupper()):
                spellings[keys] = spelling

    def score(keys: tuple[str, ...]) -> float:
        return (10 * phrase_scores[keys] + max(word_scores[key] for key in keys)) * (1.5 if len(keys) > 1 else 1)

    ranked = sorted((keys for keys in times if keys in things and times[keys] >= least), key=score, reverse=True)
    return without_repeats((spellings[keys] for keys in ranked), count)


def _addresses(keys: tuple[str, ...], names: set[str]) -> bool:
    """Whether the phrase holds one of the names, or is a short form of one."""
    return any(key in names for key in keys) or (len(keys) == 1 and any(name.startswith(keys[0]) for name in names))


def without_repeats(phrases: Iterable[str], count: int, said: Iterable[str] = ()) -> list[str]:
    """The first phrases that each bring mostly new words."""
    used, chosen = set(said), []
    for phrase in phrases:
        keys = phrase_keys(phrase)
        if keys and sum(key in used for key in keys) * 2 < len(keys):
            chosen.append(phrase)
            used.update(keys)
            if len(chosen) == count:
                break
    return chosen


def keys_in(text: str) -> set[str]:
    return {key for token in _TOKEN.findall(text) if token[0].isalpha() and (key := topic_key(token))}


def relevance(query: str, texts: list[str]) -> list[float]:
    """BM25 within a short list, which has no index."""
    from rank_bm25 import BM25Plus  # BM25Okapi scores a match below 0 in a list of one or two

    corpus = [list(keys_in(text)) for text in texts]
    if not any(corpus):
        return [0.0] * len(texts)
    return list(map(float, BM25Plus(corpus, delta=0).get_scores(sorted(keys_in(query)))))
