"""Which language a text is in, as far as its stemming depends on that, and that language's filler words."""

import re
from collections.abc import Sequence
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from ..layers.languages import is_english
from ..layers.words import FUNCTION_WORDS
from .scripts import respelled

BY_SCRIPT = {
    "russian": "\u0400-\u052f",
    "arabic": "\u0621-\u06d3",
    "greek": "\u0370-\u03ff",
    "tamil": "\u0b80-\u0bff",
    "hindi": "\u0900-\u0963",
    "hebrew": "\u05d0-\u05ea",
}
"""A word's own letters choose these, so they hold for one foreign line too."""
IN_LATIN = (
    *("german", "spanish", "french", "italian", "portuguese", "dutch", "swedish", "danish", "norwegian"),
    *("finnish", "hungarian", "romanian", "turkish", "slavic", "vietnamese"),
)
_OWN_LETTERS = {"vietnamese": "[\u1ea0-\u1ef9ơư]", "turkish": "[ğı]", "slavic": "[łąęśżźńćřěůč]"}
_UNLISTED = ("romanian", "turkish", "slavic", "vietnamese", "hindi", "hebrew", "arabic", "greek", "tamil")
# Whole lists for those. The others lack words for asking.
_NOT_IN_TANTIVY = {
    "romanian": "și în de la cu pe un o este sunt nu că să din pentru care ce mai sau dar cum când unde cine a al fost",
    "turkish": "ve bir bu şu için ile çok de da mi mı mu mü ne gibi daha ama en her olarak olan var yok nasıl nerede hangi kim",
    "arabic": """في من إلى على عن مع ما ماذا لماذا متى أين كيف كم هل هو هي هم أنا نحن أن إن كان كانت التي الذي هذا هذه ذلك تلك
        و أو لا لم قد أي تم بين بعد قبل كل از به در را که این آن با برای است هست بود چه چی چرا کجا کجاست کی چند چقدر چیست""",
    "slavic": """się nie na z w we jest są że od po jak dla i o co czy kto gdzie kiedy ile dlaczego jaki jaka jakie który która
        je se v že jsou byl kde kdy kdo kolik proč jaký jaká který za""",
    "vietnamese": "và của là không có được các những một trong cho với này đã khi gì nào đâu ai sao bao nhiêu ở tôi",
    "hindi": """है हैं था थी थे का की के को में से पर ने और या यह वह एक भी नहीं क्या कब कहाँ कौन क्यों कैसे किस कितना कितनी कितने
        मैं मेरा मेरी मेरे लिए गया किया""",
    "hebrew": "של את על עם זה זאת הוא היא אני לא כן יש גם או אם כי מה מי מתי איפה למה איך כמה איזה האם היה שלי",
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
_WORD = re.compile(r"\b[^\W\d_]+\b")


def language_of(text: str) -> str:
    """One of `IN_LATIN`, or empty."""
    return "" if is_english(text) else by_its_words(_WORD.findall(respelled(text[:_SAMPLE_CHARS]).lower()))


def by_its_words(words: Sequence[str]) -> str:
    """The language that has most of these words, if it has more than English does. Or else the one whose letters they have."""
    counts = {language: len(words) - len(without_fillers(words, language)) for language in IN_LATIN}
    best = max(counts, key=counts.__getitem__)
    least = max(1, _LEAST_SHARE * len(words), sum(word in FUNCTION_WORDS for word in words))
    if counts[best] > least and (counts[best] > 2 * least or all(map(str.isascii, words))):
        return best
    spelled = {name: sum(bool(re.search(own, word)) for word in words) for name, own in _OWN_LETTERS.items()}
    by_letters = max(spelled, key=spelled.__getitem__)
    return by_letters if spelled[by_letters] >= least else best if counts[best] > least else ""


def without_fillers(words: Sequence[str], language: str) -> list[str]:
    """They are in lower case."""
    return _filler_filter(language).analyze(" ".join(words))


@cache
def _filler_filter(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    if language in _NOT_IN_TANTIVY:
        builder = builder.filter(Filter.custom_stopword(respelled(_NOT_IN_TANTIVY[language]).split()))
    return (builder if language in _UNLISTED else builder.filter(Filter.stopword(language))).build()
