"""One spelling for each word, whatever its script, and terms for the scripts that have no spaces."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e80-\u0ecf\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Myanmar, Khmer
    "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
UNSPACED = re.compile(f"[{_UNSPACED}]+")
# A letter with the vowel that is written before it, and the marks and vowels that follow.
_UNIT = re.compile(
    "[\u0e40-\u0e44\u0ec0-\u0ec4]?."
    "(?:[\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d1]|\u17d2.)*"
)
_OF_A_SCRIPT = re.compile("[\u00ad\u0130\u02bc\u0300-\u1fff\u200b-\u200f\u2060\u20e3\u2c00-\ua6df\ufe00-\ufeff]")
# People write these or leave them out at will: stress and vowel points, the Arabic stretch, invisible joiners.
_OPTIONAL = (
    *((0xAD, 0xAD), (0x300, 0x36F), (0x591, 0x5BD), (0x5BF, 0x5BF), (0x5C1, 0x5C2), (0x5C4, 0x5C7), (0x610, 0x61A)),
    *((0x640, 0x640), (0x64B, 0x65F), (0x670, 0x670), (0x6D6, 0x6ED), (0x93C, 0x93C), (0x200C, 0x200F)),
    *((0x2060, 0x2060), (0x20E3, 0x20E3), (0xFE00, 0xFE0F), (0xFEFF, 0xFEFF)),
)
_INTERCHANGEABLE = "ёЁİάέήίόύώϊϋΐΰςΆΈΉΊΌΎΏأإآٱىیک\u02bc\u0901", "еЕIαεηιουωιυιυσΑΕΗΙΟΥΩااااييك'\u0902"
_NASAL = re.compile("[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])")  # Hindi also writes it as a dot
_STAND_INS = 0x20000


def respelled(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    return _NASAL.sub("\u0902", text.translate(_spellings())) if _OF_A_SCRIPT.search(text) else text


@cache
def _spellings() -> dict[int, int | str | None]:
    dropped = {code: None for first, last in _OPTIONAL for code in range(first, last + 1)}
    digits = {code: str(unicodedata.decimal(chr(code))) for code in range(0x660, 0x1820) if chr(code).isdecimal()}
    return {**dropped, **digits, **str.maketrans(*_INTERCHANGEABLE)}


def units_of(run: str) -> list[re.Match[str]]:
    return list(_UNIT.finditer(run))


def spaced(text: str) -> str:
    """With no way to tell where a word ends, each unit is a term, and so is each pair of them."""
    return UNSPACED.sub(_units_and_pairs, text)


def _units_and_pairs(run: re.Match[str]) -> str:
    units = _UNIT.findall(run[0])
    return f" {units[0]} " + "".join(f"{before}{unit} {unit} " for before, unit in pairwise(units))


def with_marks_as_letters(text: str) -> str:
    """The tokenizer would cut a word at a tone mark or a virama, so a rare ideograph stands in for each."""
    return text.translate(_stand_ins()) if _OF_A_SCRIPT.search(text) else text


@cache
def _stand_ins() -> dict[int, int]:
    return {code: _STAND_INS + code for code in range(0x370, 0x2000) if unicodedata.category(chr(code)) in ("Mn", "Mc")}
