"""When an agent that has not asked is better told nothing."""

from datetime import date

from ..layers.topics import keys_in
from ..models.judges import Judge
from ..models.provider import ModelProvider
from ..notes.periods import is_past, periods_in
from ..results import Recalled

_SURE, _SURE_WITH_A_GAP = 0.7, 0.985
_SHORT_WORDS = 40
_TELLING_WORDS = 5


def has_subject(prompt: str, models: ModelProvider) -> bool:
    """Otherwise it only carries on from the turn before, as "ok go on" does."""
    if not any(map(str.isalnum, prompt)):
        return False
    if len(prompt.split()) > _SHORT_WORDS or len(keys := keys_in(prompt)) >= _TELLING_WORDS:
        return True
    if is_past(prompt) and any(periods_in(prompt, date.today())):
        return True
    judge = Judge(models)
    # Wording alone cannot tell an unknown noun from a typing error, so there it has to be surer.
    return judge.chances("subject", prompt)["bare"] < (0.9 if keys and judge.vector(prompt) is None else 0.5)


def is_worth_telling(prompt: str, recalled: Recalled) -> bool:
    """A short question about a thing that no note names is more likely answered by none than in other words."""
    keys = keys_in(prompt)
    has_gap = len(keys) < _TELLING_WORDS and keys & keys_in(" ".join(recalled.unmatched))
    return recalled.confidence >= (_SURE_WITH_A_GAP if has_gap else _SURE)
