"""Text to index terms, the same way for notes and for queries."""

import re
import unicodedata
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Scripts without spaces are indexed a character at a time, and searched as phrases.
UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff])"
)
_SYMBOL_NAME = re.compile(r"(?<![\w/])([A-Za-z])(\+\+|#)(?![\w+#])")
_LONGEST_TERM = 200


def prepare(text: str) -> str:
    """What the tokenizer would get wrong: `C++`, accents, full-width forms, and scripts without spaces."""
    if "++" in text or "C#" in text or "c#" in text or "F#" in text or "f#" in text:
        text = _SYMBOL_NAME.sub(lambda name: name[1] + ("sharp" if name[2] == "#" else "plusplus"), text)
    if text.isascii():
        return text
    return UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text).replace("\u00ad", ""))


@cache
def word_analyzer(language: str) -> TextAnalyzer:
    builder = (
        TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(_LONGEST_TERM)).filter(Filter.lowercase())
    )
    # Folding comes first, so that a word typed without its accents is stemmed the same.
    builder = builder.filter(Filter.ascii_fold())
    return (builder if language == "none" else builder.filter(Filter.stemmer(language))).build()


def trigram_analyzer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.ngram(3, 3)).build()


def fold_case(text: str) -> str:
    """Equal for any two texts that a case-insensitive match would equate."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()
