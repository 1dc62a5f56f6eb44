"""When an agent that has not asked is better told nothing."""

from datetime import date

from ..layers.topics import keys_in
from ..models.judges import Judge
from ..models.provider import ModelProvider
from ..notes.periods import is_past, periods_in
from ..results import Recalled

_SURE, _SURE_WITH_A_GAP = 0.7, 0.995
_BARE_FROM = (0.5, 0.5, 0.75, 0.9, 0.95)  # by the number of its telling words
_SHORT_WORDS = 40
_TELLING_WORDS = 5


def has_subject(prompt: str, models: ModelProvider) -> bool:
    """Otherwise it only carries on from the turn before, as "ok go on" does."""
    if not any(map(str.isalnum, prompt)):
        return False
    if len(prompt.split()) > _SHORT_WORDS or len(keys := keys_in(prompt)) >= len(_BARE_FROM):
        return True
    if is_past(prompt) and any(periods_in(prompt, date.today())):
        return True
    judge = Judge(models)
    # Wording alone cannot tell an unknown noun from a typing error, so there it has to be surer.
    least = max(_BARE_FROM[len(keys)], 0.9 if keys and judge.vector(prompt) is None else 0)
    return judge.chances("subject", prompt)["bare"] < least


def is_worth_telling(prompt: str, recalled: Recalled) -> bool:
    """A short question about a thing that no note names is more likely answered by none than in other words."""
    keys = keys_in(prompt)
    has_gap = len(keys) < _TELLING_WORDS and keys & keys_in(" ".join(recalled.unmatched))
    return recalled.confidence >= (_SURE_WITH_A_GAP if has_gap else _SURE)
