"""Stemmers: Snowball's where it has one that suits, and else a list of endings."""

import re
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

LONGEST_TERM = 200
_AFFIXES = {
    "hindi": r"(?<=..)(?:ियों|ियां|[ओए]ं|[ािीुूेों]+)$",
    "hebrew": r"^[ובהלמשכ]+(?=...)",  # a root's own first letters too, so that all its forms agree
    "arabic": r"(?<=..)هاي{0,2}$",  # the Persian plural
    # These two have lost their accents, which Snowball's Turkish needs.
    "slavic": r"(?<=...)(?:owie|ov[aeiy]|[aey]?mi|[aeiy]ch|e[gh]o|emu|i?[aeiouy]m|ow|ou|(?<=d)zie|i?[aeiouy])$",
    "turkish": r"(?<=...)(?:l[ae]r)?(?:[iu]?[mn][iu]z|[iu][mn]|s?[iu])?(?:n?[dt][ae]n?|y?l[ae]|n[iu]n|y?[aeiu])?$",
}
_ENOUGH_LETTERS = {"slavic": 7, "turkish": 5}


def latin_stems(text: str, language: str) -> list[str]:
    if language == "vietnamese":  # it has no endings, but its accents make other words
        return [word.encode().hex() for word in _words_with_accents().analyze(text)]
    if language in _AFFIXES:
        return [_cut_short(word, language) for word in word_analyzer("none").analyze(text)]
    return word_analyzer(language).analyze(text)


@lru_cache(maxsize=100_000)
def _cut_short(word: str, language: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    stem = re.sub(_AFFIXES[language], "", word, count=1)[: _ENOUGH_LETTERS[language]]
    return re.sub("g$", "k", stem) if language == "turkish" else stem  # çocuk, çocuğun


@lru_cache(maxsize=100_000)
def stem_by_script(word: str, language: str) -> str:
    word = re.sub(_AFFIXES[language], "", word, count=1) if language in _AFFIXES else word
    return word if language in ("hindi", "hebrew") else "".join(_whole_words(language).analyze(word.lower())) or word


@cache
def _whole_words(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language)).build()


def _words() -> TextAnalyzerBuilder:
    return TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_TERM)).filter(Filter.lowercase())


@cache
def _words_with_accents() -> TextAnalyzer:
    return _words().build()


@cache
def word_analyzer(language: str) -> TextAnalyzer:
    # Folding comes first, so that a word typed without its accents is stemmed the same.
    builder = _words().filter(Filter.ascii_fold())
    return (builder if language == "none" else builder.filter(Filter.stemmer(language))).build()
