"""Cuts what people type or dictate into sentences and clauses, and tells their own words from what they pasted."""

import re
from collections.abc import Iterator

from ..patterns import lazy_regex

_END = lazy_regex(
    r"(?<=[.!?…।؟])(?<! [A-HJ-Z]\.)(?<!\.[A-Za-z]\.)(?<!\b(?:[Mm]r|[Mm]s|[Dd]r|St|vs|eg|ie)\.)(?<!\b(?:[Mm]rs|etc|Rev)\.)\s+"
    r"|(?<=[.!?][\"”)])\s+|(?<=[。！？])|\n+"
)
_TURN = (
    r"oh|also|anyway|anyways|by the way|btw|one more thing|another thing|before i forget|while i remember|listen|look"
    r"|please|remember|from now on|so yeah|ok(?:ay)? so"
)
_JOINT = lazy_regex(
    rf"(?<=[;:,]) |(?<!\band)(?<!\bbut)(?<!\bso)(?<!\boh) (?=(?:and|but|so|because|you know|{_TURN})\b)", re.IGNORECASE
)
_NEW_SUBJECT = lazy_regex(r"\b(?:anyway|oh and|so yeah|one more thing|another thing)\b", re.IGNORECASE)
_FILLER = lazy_regex(
    r"^(?:(?:oh|ok(?:ay)?|k|yes|yeah|ya|ta|ty|well|also|and|but|so|btw|fyi|k\.|ah|because|mind you|anyway|by the way|incidentally|you know"
    r"|one more thing|listen)[,:!]? )+",
    re.IGNORECASE,
)
_CODE = lazy_regex(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^(?:>|    |\t)[^\n]*|<([a-z][\w-]+)[^<>]*>.*?</\2>")
_QUOTED = lazy_regex(r"\"[^\"]*(?:\"|\Z)|“[^”]*(?:”|\Z)|«[^»]*»|(?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w))*['’](?!\w)")
_PAPER = r"(?:e-?mail|mail|letter|message|note|text|post|ad|advert|bio|review|draft|comment|article|ticket|reply)s?"
_INTRODUCES = lazy_regex(
    rf":\s*$|\b(?:this|these)(?: for me)?(?:,? please)?\W*$|\b(?:below|following|past(?:e|ed|ing)|forward(?:ed|ing)|proofread|summari[sz]e|(?:got|sent|sent me|at) this"
    rf"|here(?: is|'s|s| it is)|(?:this|her|his|their) {_PAPER}|{_PAPER} from|wrote|writes)\b",
    re.IGNORECASE,
)
_LETTER = lazy_regex(
    r"(?m)(?:^\s*(?:(?:From|To|Subject|Sent): |-{3,}\s*(?:Forwarded|Original)|On .{5,80} wrote:|\[?\d\d?[:/]\d\d\b.{0,40}: )"
    r"|(?:^\s*|: )(?:Dear|(?<=[\n:])\s*(?:Hi|Hello|Hey)) (?!(?i:claude|assistant|agent|again|there)\b)[^\n,]{1,40}[,\n])"
)
_REPORTS = r"(?:said|says|saying|wrote|writes|reads|goes|told me|tells me|quote|put it)"
_REPORTED = lazy_regex(
    rf"[^.!?]{{0,80}}\b(?:{_REPORTS}|{_PAPER}|this)(?: \w+){{0,3}}:\s.*"
    r"|(?:\bwho )?(?<!\bi )(?<!\bwe )(?<!\byou )(?<!ve )\b(?:said|says|wrote|writes|reckons|told (?:me|her|him)|tells me"
    r"|keeps (?:saying|telling me)|to quote)\b(?:(?!\banyway\b)[^.!?])*",
    re.IGNORECASE,
)
_MAKE_BELIEVE = lazy_regex(
    r"(?:^|[.!?,] |\n|\b(?:let'?s|please|you|to|now) )(?:pretend|translate|imagine|suppose)\b|\brole-?play|\bin the voice of"
    r"|\bwrite (?:me )?an? (?:\w+ )?(?:story|poem|song|scene|monologue|dialogue)",
    re.IGNORECASE,
)
_TAKEN_BACK = lazy_regex(
    r"[^.!?\n]{1,300}[.!?,]+ (?:no,? |wait,? |actually,? )*(?:scratch that|just kidding|only joking|jk|kidding)\b",
    re.IGNORECASE,
)
_POINTS_BELOW = lazy_regex(
    r"(?:\S+ ){0,12}this\b(?! (?:repo|project|week|morning|time))(?:\W+\w+){0,4}\W*", re.IGNORECASE
)
_NAMED_WORDS = 4  # a shorter quotation names a word, as in: never write "utilise"
_BREATH_CHARS = 220
_GAP = "\n"
ONE_BREATH = 30
"""A sentence of more words is apt to be about several things."""


def sentences_in(text: str) -> list[str]:
    """People who chat do not start a sentence with a capital."""
    return [sentence.strip() for sentence in _END.split(text) if sentence.strip()]


def stretches_of(sentence: str) -> Iterator[tuple[int, int]]:
    """Where a run of clauses starts and ends that might stand alone, for a sentence that runs on."""
    starts = [0, *(joint.end() for joint in _JOINT.finditer(sentence)), len(sentence)]
    for place, start in enumerate(starts):
        for end in starts[place + 1 : place + 5]:
            if _NEW_SUBJECT.search(sentence, start + 10, end):
                break
            if 5 <= len(sentence[start:end].split()) <= ONE_BREATH + 10:
                yield start, end


def in_breaths(text: str) -> Iterator[str]:
    """All of a text, in runs of a few sentences, or of clauses where it has no stops."""
    start = 0
    while len(text) - start > _BREATH_CHARS * 3 // 2:
        low, high = start + _BREATH_CHARS // 2, min(start + _BREATH_CHARS * 3 // 2, len(text) - _BREATH_CHARS // 4)
        found = ([end.end() for end in ends.finditer(text, low, high) if end.end() < high] for ends in (_END, _JOINT))
        cuts = next(filter(None, found), None) or [end.end() for end in _END.finditer(text, high)][:1]
        if not cuts or cuts[0] == len(text):
            break
        cut = min(cuts, key=lambda at: abs(at - low - _BREATH_CHARS // 2))
        yield text[start:cut]
        start = cut
    yield text[start:]


def trimmed(clause: str) -> str:
    return _FILLER.sub("", clause.strip().lstrip("-*• ")).rstrip(",;: ")


def own_words(message: str) -> str:
    """Where it is unclear whose words they are, they are left out."""
    if _MAKE_BELIEVE.search(message):
        return ""
    text = _TAKEN_BACK.sub(_GAP, _CODE.sub(_GAP, message))
    text = _QUOTED.sub(lambda quote: quote[0] if quote[0].count(" ") < _NAMED_WORDS else _GAP, text)
    text = text[: letter.start()] if (letter := _LETTER.search(text)) else text
    own = []
    for line in text.split("\n"):
        own.append(_REPORTED.sub(_GAP, line))
        introduces = _INTRODUCES.search(line) or _POINTS_BELOW.fullmatch(line)
        if introduces and not re.search(r"\b(?:rules?|preferences?|conventions?|about me)\b", line.lower()):
            break
    return "\n".join(own)
