"""Corrects a word that no note has to one that is a single slip away."""

import re
from collections.abc import Callable, Iterable, Iterator
from string import ascii_lowercase

from ...index.analysis import prepare
from ...index.queries import Clause, Scope, Search
from ...index.records import node_of
from ...layers.words import topic_key
from .question import QUOTED, Question
from .terms import Vocabulary

IsWord = Callable[[str], bool]

_WORD = re.compile(r"(?<![\w/\\@`=$-])(?<!\w\.)[^\W\d_]+(?![\w/\\@`=(-]|\.\w)")
# Not Arabic or Hebrew, in which nearly every slip makes another word.
_ALPHABETS = (ascii_lowercase, "абвгдежзийклмнопрстуфхцчшщъыьэюяіїєґ", "αβγδεζηθικλμνξοπρστυφχψω")
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "er", "ers")
_SHORTEST, _LONGEST = 5, 24
_UNMISTAKABLE = 7  # a shorter name, or a shorter word with another first letter, is apt to be meant
_MOST_UNKNOWN = 3
_PASSAGES_READ = 8
_REQUIRED = 10.0
_SENTENCE, _SHARED = 3, 0.4


def corrected(question: Question, vocabulary: Vocabulary, is_word: IsWord | None) -> str:
    """Empty if there is nothing to correct. `is_word` knows common words, which are absent and not mistyped."""
    unknown = {term.word for term in question.terms if not term.matches}
    if not unknown:
        return ""
    text, exact = question.text, QUOTED.sub(lambda quoted: " " * len(quoted[0]), question.text)
    suspects = [
        found
        for found in _WORD.finditer(exact)
        if (word := prepare(found[0]).lower()) in unknown and _may_be_a_slip(found) and not _is_common(word, is_word)
    ]
    for found in reversed(suspects if len(suspects) <= _MOST_UNKNOWN else []):
        meant = _meant(prepare(found[0]).lower(), question, vocabulary, is_word)
        if len(meant) >= _SHORTEST + (is_word is None):
            text = text[: found.start()] + (meant.title() if found[0].istitle() else meant) + text[found.end() :]
    return "" if text == question.text else text


def _may_be_a_slip(found: re.Match[str]) -> bool:
    word = found[0]
    is_name = (word.istitle() and found.start() > 0) or word.isupper()
    is_plain = word[1:] == word[1:].lower() or found.string.isupper()
    return is_plain and (_UNMISTAKABLE if is_name else _SHORTEST) <= len(word) <= _LONGEST


def _is_common(word: str, is_word: IsWord | None) -> bool:
    roots = [root for ending in _ENDINGS if word.endswith(ending) and len(root := word.removesuffix(ending)) > 3]
    return not topic_key(word) or bool(is_word and any(map(is_word, roots)))


def _one_slip_from(word: str) -> Iterator[str]:
    alphabet = next((letters for letters in _ALPHABETS if set(letters) & set(word)), "")
    for place in range(len(word) < _UNMISTAKABLE, len(word) + 1) if alphabet else ():
        before, after = word[:place], word[place:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        yield from (before + letter + rest for letter in alphabet for rest in (after, after[1:]))


def _meant(word: str, question: Question, vocabulary: Vocabulary, is_word: IsWord | None) -> str:
    """Many made-up words have a real stem, so one counts only if the notes spell it so, or if it is a common word."""
    candidates = sorted(set(_one_slip_from(word)) - {word})
    stems = vocabulary.forms(" ".join(candidates))
    if any(len(row) != len(candidates) for row in stems):
        return ""
    forms = {candidate: tuple((stem,) for stem in own) for candidate, *own in zip(candidates, *stems, strict=True)}
    distinct = list(set(forms.values()))
    anywhere = [each for each, count in zip(distinct, vocabulary.counts(distinct, Scope()), strict=True) if count]
    counts = {each: count for each, count in zip(anywhere, vocabulary.counts(anywhere), strict=True) if count}
    others = [clause for term in question.terms if term.matches for clause in term.clauses(term.weight)]
    searches = [
        Search("passages", [*(Clause("body", form, _REQUIRED) for form in each), *others], vocabulary.scope, read)
        for each, count in counts.items()
        for read in [min(count, _PASSAGES_READ)]
    ]
    holders = dict(zip(counts, vocabulary.view.match(searches), strict=True))
    fitting = {each for each, items in holders.items() if _fits(question, vocabulary, items)}
    passages = vocabulary.view.passages(item for each in fitting for item in holders[each])
    written = set(re.findall(r"[^\W\d_]+", prepare(" ".join(passage.text for passage in passages.values())).lower()))
    ranked = [
        (candidate in written, counts[forms[candidate]], candidate)
        for candidate in candidates
        if forms[candidate] in fitting
        and (not written.isdisjoint((candidate, f"{candidate}s")) or (is_word and is_word(candidate)))
    ]
    return max(ranked)[-1] if ranked else ""


def _fits(question: Question, vocabulary: Vocabulary, items: Iterable[int]) -> bool:
    """Within a sentence, the word that was meant stands in notes that have its other words."""
    others = [term for term in question.terms if term.matches]
    if len(others) < _SENTENCE:
        return True
    beside = vocabulary.counts([term.forms for term in others], Scope(nodes=tuple(set(map(node_of, items)))))
    shared = sum(term.weight for term, count in zip(others, beside, strict=True) if count)
    return shared >= _SHARED * sum(term.weight for term in others)
