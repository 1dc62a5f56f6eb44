"""Which language a text is in, as far as its stemming depends on that, and that language's filler words."""

import re
from collections.abc import Sequence
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from ..layers.languages import is_english
from ..layers.words import FUNCTION_WORDS
from .scripts import respelled

BY_SCRIPT = {"russian": "\u0400-\u052f", "arabic": "\u0621-\u06d3", "greek": "\u0370-\u03ff", "tamil": "\u0b80-\u0bff"}
"""A word's own letters choose these, so they hold for one foreign line too."""
IN_LATIN = (
    *("german", "spanish", "french", "italian", "portuguese", "dutch", "swedish", "danish", "norwegian"),
    *("finnish", "hungarian", "romanian", "turkish"),
)
# Whole lists for the first four. The others lack words for asking.
_NOT_IN_TANTIVY = {
    "romanian": "și în de la cu pe un o este sunt nu că să din pentru care ce mai sau dar cum când unde cine a al fost",
    "turkish": "ve bir bu şu için ile çok de da mi mı mu mü ne gibi daha ama en her olarak olan var yok nasıl nerede hangi kim",
    "arabic": """في من إلى على عن مع ما ماذا لماذا متى أين كيف كم هل هو هي هم أنا نحن أن إن كان كانت التي الذي هذا هذه ذلك تلك
        و أو لا لم قد أي تم بين بعد قبل كل""",
    "greek": "ο η το οι τα του της των τον την και να σε με για από που δεν θα είναι ένα μια στο στη στην τι πώς πότε ποιος γιατί",
    "russian": "почему сколько какое какие каком какого каких какую кем чём который которая является",
    "german": "wann warum wer wem wen wessen woher wohin wofür womit wieso wurde wurden gibt viele",
    "spanish": "cuál cuáles cuándo cuánto cuánta cuántos cuántas cómo dónde quién quiénes",
    "french": "quel quelle quels quelles quand comment pourquoi combien où quoi",
    "italian": "quando cosa quali",
    "portuguese": "quais quanto quantos quantas onde porque",
    "dutch": "wanneer waarom waar welke hoeveel",
}
_SAMPLE_CHARS = 1000
_LEAST_SHARE = 0.1
_WORD = re.compile(r"[^\W\d_]+")


def language_of(text: str) -> str:
    """One of `IN_LATIN`, or empty."""
    return "" if is_english(text) else by_fillers(_WORD.findall(text[:_SAMPLE_CHARS].lower()))


def by_fillers(words: Sequence[str]) -> str:
    """The language that has most of these words, if it has more than English does."""
    counts = {language: len(words) - len(without_fillers(words, language)) for language in IN_LATIN}
    best = max(counts, key=counts.__getitem__)
    least = max(1, _LEAST_SHARE * len(words), sum(word in FUNCTION_WORDS for word in words))
    return best if counts[best] > least else ""


def without_fillers(words: Sequence[str], language: str) -> list[str]:
    """They are in lower case."""
    return _filler_filter(language).analyze(" ".join(words))


@cache
def _filler_filter(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    if language in _NOT_IN_TANTIVY:
        builder = builder.filter(Filter.custom_stopword(respelled(_NOT_IN_TANTIVY[language]).split()))
    has_list = language not in ("romanian", "turkish", "arabic", "greek", "tamil")
    return (builder.filter(Filter.stopword(language)) if has_list else builder).build()
