"""The invented conversations in a frozen workspace."""

DELETED = "The shed code is on the blue tag."


def _talk(day, *texts):
    return [
        {"role": ("user", "assistant")[n % 2], "content": text, "timestamp": f"{day}T09:{n // 60:02}:{n % 60:02}+01:00"}
        for n, text in enumerate(texts)
    ]


_CALL = {"id": "c1", "type": "function", "function": {"name": "tides", "arguments": '{"port": "Varrow"}'}}
_EVERY_FIELD = [
    {"role": "system", "content": "You help at a boatyard.", "timestamp": "2026-02-02T08:00:00Z"},
    {"role": "user", "id": "u1", "name": "Ilse", "content": "When is high water?", "timestamp": 1770019260},
    {"role": "assistant", "content": None, "reasoning": "Look it up.\n\n    Then round.", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"high": "14:10"}'},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Is this the buoy?"},
            {"type": "image_url", "image_url": {"url": "b.png"}},
        ],
    },
    {"role": "assistant", "content": "", "usage": {"tokens": [3, 4.5], "cached": None}},
    {"role": "user", "content": "  edges \r\n<!-- m9 content -->\n```open\n&#35; \x07 Blåbær 潮 🛶\n"},
    {"role": "assistant", "content": "".join(f"Plank {n} is sound and needs no work.\n" for n in range(900))},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": "yes"},
]

# For each id: its messages, and the other arguments of `session.add`.
SESSIONS = {
    "log": (_talk("2026-01-05", *(f"Mooring {n} was checked for chafe and rust." for n in range(110))), {}),
    "every field: ø/1": (_EVERY_FIELD, {"title": "Tides and planks"}),
    "two-days": (
        _talk("2026-03-01", "I am allergic to mussels.", "No mussels for the launch supper, then.")
        + _talk("2026-03-02", "I live in Varrow.", "That is close to the slipway."),
        {"peer": "telegram:4711", "title": "Launch supper"},
    ),
    "compacted": (_talk("2026-03-03", "Order the lanterns.", "Six are ordered."), {"parent": "two-days"}),
    "branched": (
        _talk("2026-03-04", "Suppose that we hold the supper indoors.", "The sail loft seats forty."),
        {"parent": "two-days", "relation": "branch"},
    ),
    "delegated": (
        _talk("2026-03-05", "Count the benches.", "There are nine benches."),
        {"parent": "compacted", "relation": "delegation", "peer": "agent"},
    ),
    "pruned": (_talk("2026-03-06", "Where is the varnish?", DELETED, "Thanks, found it.", "Good."), {}),
    "modelled": (
        _talk("2026-03-07", "On Fridays it is me who rows to the island.", "Mind the current beyond the skerry."),
        {"peer": "ilse"},
    ),
    "open": (_talk("2026-01-02", "I work as a rigger.", "Then the shrouds are yours."), {"peer": "slack:U77"}),
}
