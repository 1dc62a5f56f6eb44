"""Whether a text is English, so that it may be joined with English words."""

from ..patterns import lazy_regex
from .words import FUNCTION_WORDS

_WORD = lazy_regex(r"[^\W\d_]+")
_OTHER_SCRIPT = lazy_regex("[\u0370-\u1dff\u3040-\ud7ff]")
_COMMONEST = """
    der die das und ist nicht mit für auf ein eine einen den dem von zu im ich wir sich auch nach bei oder wird sind zum zur
    el los las del que y en un una por con para es se al lo su más como pero está hay
    le les des du et est une dans pour pas sur avec je nous au aux ce qui ne il elle à
    di che è della gli non sono alla nel più anche
    os não uma com da dos em é ao são foi
    het een van niet voor zijn op ik ook naar
    się nie na z w jest że od po jak dla
    och att det som på är för inte og ikke til af av
    ve bir bu için ile çok ja ei että dan yang untuk và của là không de la
    saya kami ada ke ini itu dengan tidak akan dari kwa wa za katika
"""
_FOREIGN = frozenset(_COMMONEST.split()) - FUNCTION_WORDS
_LETTERS = bytes(ord(chr(byte).lower()) if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_SAMPLE_CHARS = 500


def is_english(text: str) -> bool:
    """In doubt it is."""
    text = text[:_SAMPLE_CHARS]
    if text.isascii():
        lower = text.encode().translate(_LETTERS).decode().split()
        foreign = sum(map(_FOREIGN.__contains__, lower))
        return foreign < 2 or foreign <= sum(map(FUNCTION_WORDS.__contains__, lower))
    words = _WORD.findall(text)
    if len(_OTHER_SCRIPT.findall(text)) * 4 > sum(map(len, words)):
        return False
    foreign = sum(word.lower() in _FOREIGN or (word.islower() and not word.isascii()) for word in words)
    return foreign < 2 or foreign <= sum(word.lower() in FUNCTION_WORDS for word in words)
