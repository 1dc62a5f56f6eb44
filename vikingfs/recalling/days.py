"""What was said or written on the days that a question names."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, zip_longest

from ..index.records import first_item, passage_items
from ..layers.topics import keys_in
from ..notes.periods import periods_in
from ..retrieval.evidence import Context
from ..retrieval.scoring import Scored
from .talk import Origin, Origins

_MOST_FILES = 30
_PASSAGES_READ = 150
_TOLD_WITHIN_DAYS = 7


def on_those_days(context: Context, origins: Origins) -> list[Scored]:
    """Best first. The files take turns, and a later one counts for what it says of those days."""
    question, view = context.question, context.view
    days = [day for day in view.dates() if day and question.names(day)]
    whole = (date(*mention) for mention in question.dates if all(mention))
    if not (last := max([*days, *map(str, whole), *(str(period.last) for period in question.periods)], default="")):
        return []
    after = [(date.fromisoformat(last) + timedelta(n + 1)).isoformat() for n in range(_TOLD_WITHIN_DAYS)]
    places = view.places(view.select(replace(context.scope, days=(*days, *after))))
    places = [place for place in places if not place.dormant]
    places.sort(key=lambda p: (p.id in context.favoured, question.date_match(p.date), p.date), reverse=True)
    origins.load(first_item(place.id) for place in places[: 10 * _MOST_FILES])
    files = [origins[first_item(place.id)] for place in places[: 10 * _MOST_FILES]]
    files = [file for file in files if not file.is_fact]
    files = [file for file in files if file.node.details.get("date")] or files  # a day of saving says little
    told = [(file, found) for file in files[:_MOST_FILES] if (found := _passages(context, file))]
    told = [(file, found) for file, found in told if file.node.id in context.favoured] or told
    return [scored for scored in chain.from_iterable(zip_longest(*(found for _, found in told))) if scored]


def _passages(context: Context, file: Origin) -> list[Scored]:
    """Of a conversation: how it began, how it ended, the rest of the user's words, and then the answers."""
    items, day = passage_items(file.node), date.fromisoformat(file.node.date)
    passages = context.view.passages(items[:_PASSAGES_READ])
    found = [Scored(item, 0, passage) for item, passage in sorted(passages.items()) if not passage.role]
    if not context.question.names(file.node.date):
        return [
            scored
            for scored in found
            if any(context.question.names(period.first.isoformat()) for period in periods_in(scored.passage.text, day))
        ]
    if not file.is_conversation:
        return found
    own = [scored for scored in found if file.is_by_user(scored.passage) and len(keys_in(scored.passage.text)) > 1]
    answers = [scored for scored in found if scored.passage.speaker == "assistant"]
    return list({scored.item: scored for scored in (*own[:2], *answers[-1:], *own, *answers)}.values())
