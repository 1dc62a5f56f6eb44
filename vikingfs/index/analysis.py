"""Text to index terms, the same way for notes and for queries."""

import re
from functools import cache, lru_cache

from tantivy import TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from .languages import BY_SCRIPT, IN_LATIN, language_of
from .scripts import respelled, spaced, with_marks_as_letters
from .stemmers import LONGEST_TERM, latin_stems, stem_by_script, word_analyzer

_SYMBOL_NAME = re.compile(r"(?<![\w/])([A-Za-z])(\+\+|#)(?![\w+#])")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_INNER_CAPITAL = re.compile(r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{3})[a-z])")
_MIXED_CASE = re.compile(r"\b(?:_*+[A-Z]?+[a-z0-9]*+[A-Z]|\w+_)\w*")
_LANGUAGE_MARK = "ǂ"
_NAMES_REMEMBERED = 2000


def prepare(text: str) -> str:
    """What the tokenizer would get wrong: `C++`, full-width forms, and marks that people leave out."""
    if "++" in text or "C#" in text or "c#" in text or "F#" in text or "f#" in text:
        text = _SYMBOL_NAME.sub(lambda name: name[1] + ("sharp" if name[2] == "#" else "plusplus"), text)
    return text if text.isascii() else respelled(text)


def parts_of(name: str) -> str:
    """`maxUploadTimeout` as "max Upload Timeout"."""
    return _HUMP.sub(" ", name)


def with_parts(text: str) -> str:
    """The parts of its camelCase names come after it, so that its own words stay side by side."""
    if not _INNER_CAPITAL.search(text):
        return text
    names = dict.fromkeys(_MIXED_CASE.findall(text))
    return " ".join([text, *(parts for name in names if (parts := _short_parts(name)) != name)])


@lru_cache(maxsize=50_000)
def _short_parts(name: str) -> str:
    return parts_of(name) if len(name) < LONGEST_TERM / 3 else name


class Analysis:
    """By the `language` setting. The index has one analyzer, so what it would not stem is stemmed before it."""

    def __init__(self, setting: str):
        self.setting = setting
        own = "english" if setting == "auto" else "none" if setting in BY_SCRIPT else setting
        self.analyzer = word_analyzer(own)
        letters = {language: ranges for language, ranges in BY_SCRIPT.items() if setting in ("auto", language)}
        self.terms_in_name = lru_cache(_NAMES_REMEMBERED)(self.terms_in)
        self._scripts = re.compile("|".join(f"(?P<{name}>[{ranges}]+)" for name, ranges in letters.items()) or "(?!)")

    def language_of(self, text: str) -> str:
        """Empty for the index's own."""
        return language_of(text) if self.setting == "auto" else ""

    def indexed(self, text: str, language: str = "") -> str:
        """What the analyzer is given for a note's text."""
        text = with_parts(prepare(text))
        # Vietnamese is also typed without its accents.
        return " ".join(self._stemmed(text, each) for each in [language, *[""] * (language == "vietnamese")])

    def terms(self, prepared: str, language: str = "") -> list[str]:
        return self.analyzer.analyze(self._stemmed(prepared, language))

    def terms_in(self, text: str) -> set[str]:
        return set(self.analyzer.analyze(self.indexed(text)))

    def _stemmed(self, text: str, language: str) -> str:
        if not text.isascii():
            text = with_marks_as_letters(spaced(self._scripts.sub(_stem_by_script, text)))
        if not language:
            return text
        # Marked, so that the German stem of "number" is not the English "numb".
        mark = f"{_LANGUAGE_MARK}{IN_LATIN.index(language)} "
        return "".join(stem + mark for stem in latin_stems(text, language))


analysis_for = cache(Analysis)


def _stem_by_script(word: re.Match[str]) -> str:
    return stem_by_script(word[0], str(word.lastgroup))


def trigram_analyzer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.ngram(3, 3)).build()


def fold_case(text: str) -> str:
    """Equal for any two texts that a case-insensitive match would equate."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()


def name_key(name: str) -> str:
    """Equal for a title and a query that have the same words."""
    return " ".join(word_analyzer("none").analyze(with_marks_as_letters(prepare(name))))
