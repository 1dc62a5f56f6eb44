"""The words of a question that are only its manner, such as "do you remember" and "again"."""

import re

from ...layers.topics import keys_in
from ...layers.words import FUNCTION_WORDS
from ...patterns import lazy_regex

_TEXTED = """u ur r ya pls plz please thx thru b4 btw whats whos wheres whens hows howd whatd whered thats im ive
    dont didnt doesnt cant wont isnt wasnt hm hmm um uh ok okay"""
STOP_WORDS = FUNCTION_WORDS | frozenset(_TEXTED.split())
# Chinese, Japanese, Korean and Thai. They may be part of a word, so they are only given less weight.
_FILLERS = """为什么 什么时候 什么 什麼 怎么样 怎么 怎麼 如何 多少 哪里 哪个 哪些 哪一 我们 可以 一个 [的了是在和吗嗎呢哪谁誰我你有这這那被]
    について ください でしょうか ですか ますか ました でした ません です ます した して する いる ある たい なぜ どうして どこ いつ どの どれ どう
    だれ なに なん いくら これ それ から まで 何 (?<![ぁ-ゖ])[はがをにのでともへか] を
    [입합습]니[까다] 니다 [하주]?세요 [어아해예에]요 인가요 나요 무엇 어디 언제 어떻게 누구 에서 [은는이가을를의에]$
    อะไร ใคร ที่ไหน ไหน เมื่อไหร่ เมื่อไร เมื่อใด อย่างไร ยังไง ทำไม เท่าไหร่ เท่าไร เท่าใด หรือ ไหม ของ ที่ และ เป็น คือ การ ความ ได้ ให้ ใน ใด มี ว่า
    ครับ ค่ะ"""
UNSPACED_FILLERS = lazy_regex("|".join(_FILLERS.split()))

_YOU = r"(?:you|u)"
_MANNER = re.compile(
    rf"\b(?:(?:do|did|can|could|would|will|(?:i wonder(?:ed)? )?(?:if|whether)) {_YOU} (?:(?:can|could|please|kindly|still|ever|by any chance|happen to) )*"
    r"(?:remember|recall|know|remind me|tell me)(?: of| about)?"
    r"|(?:please |kindly |just )?remind me(?: again)?(?: of| about)?(?! to\b)"
    rf"|(?:did|have) i (?:ever |already )?(?:tell|told|mention|mentioned|say|said)(?: to)?(?: {_YOU})?(?: about)?"
    r"|i (?:forget|forgot|have forgotten|keep forgetting|(?:can'?t|cannot|don'?t) (?:remember|recall)|was wondering|wonder)"
    r"(?= wh| how| if|[,.:])|(?:remember|tell me)(?= wh| how)"
    rf"|(?:i|we) (?:told {_YOU}|mentioned|said|talked|spoke)(?: to {_YOU})? about"
    r"|quick (?:question|one)|by the way|by any chance|out of (?:curiosity|interest)|sorry to ask(?: again)?"
    r"|thank you|thanks)\b[,:.!]?"
    r"|^(?:(?:hey|hi|hello|so|oh|well|right|sorry|anyway|good (?:morning|afternoon|evening))\b[,.! ]+)+",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"\b(?:whats?|when|where|whos?|which|how|whether|ask(?:s|ing|ed) (?:about|for))\b[^,.;?!]*", re.IGNORECASE
)
_SEVERAL = lazy_regex(
    r"\b(?:how (?:many|often)|both|all (?:the|of|my|our)|list|in common|(?:what|which|who) (?:are|were|have|has)"
    r"|(?:what|which) (?:[\w+-]+ ){1,4}(?:has|have)"
    r"|(?:what|which) (?!is|was|does|did)(?:[\w+-]+ ){0,4}?(?:(?!does|was)[a-z]+[a-hj-rt-z]s|people) (?:[\w-]+ ){0,3}?"
    r"(?:did|does|do|are|were|is|was|can))\b",
    re.IGNORECASE,
)
_TALK_CHARS = 240
FRAME = frozenset(("name", "names", "named", "called", "kind", "type", "sort", "favourite", "favorite"))
"""They say what form of answer is wanted, and nothing of its subject."""


def without_manner(question: str) -> str:
    """The question itself, if that leaves nothing to look for."""
    rest = " ".join(_MANNER.sub(" ", question.replace("’", "'")).split())
    is_changed = rest != " ".join(question.replace("’", "'").split())
    return rest if is_changed and set(re.findall(r"[\w']+", rest.lower())) - STOP_WORDS else question


def heart_of(question: str) -> str:
    """The clause that asks, as in "the shop wants to know what bike I have, and I forget". Empty if there is none."""
    clauses = (found[0] for found in _ASKING.finditer(question)) if len(question) < _TALK_CHARS else ()
    return next((clause for clause in clauses if keys_in(clause)), "")


def asks_for_several(question: str) -> bool:
    """For a list or a count."""
    return len(question) < _TALK_CHARS and bool(_SEVERAL.search(question))
