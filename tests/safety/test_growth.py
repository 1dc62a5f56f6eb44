"""Work grows in proportion to the input. It is counted in calls, which do not vary as times do."""

import cProfile
import json
import pstats

import pytest
from conftest import KEYWORDS_ONLY, chat_of, put

from vikingfs import Workspace


def peers(ws, root, count):
    put(root, {f"peers/p{n}/PEER.md": f"---\naliases: [a{n}]\n---\n" for n in range(count)})
    put(root, {f"peers/p{n}/facts/{name}.md": "Keeps bees.\n" for n in range(count) for name in "ab"})


def merged_in_a_chain(ws, root, count):
    put(root, {f"peers/p{n}/PEER.md": f"---\nmerged_into: p{n + 1}\n---\n" for n in range(count)})


def candidates(ws, root, count):
    ws.session.commit("s", chat_of(*(text for n in range(count) for text in (f"I am allergic to a{n}x b{n}y.", "Oh."))))


def duplicates(ws, root, count):
    put(root, {f"peers/ann/facts/{n}.md": f"Keeps {n // 2} hives.\n" for n in range(count)})


def journal(root, moves):
    events = ({"id": f"20260301T093000.{n:06}Z", "action": "mv", "path": a, "to": b} for n, (a, b) in enumerate(moves))
    put(root, {".vikingfs/history/@journal.jsonl": "\n".join(map(json.dumps, events))})


def moved_in(ws, root, count):
    put(root, {f"done/{n}.md": "A note." for n in range(count)})
    put(root, {f".vikingfs/history/inbox/{n}.md/@20260101T000000.000000Z-edit": "Old." for n in range(0, count, 2)})
    journal(root, [(f"inbox/{n}.md", f"done/{n}.md") for n in range(count)])


def moved_to_and_fro(ws, root, count):
    put(root, {"done/a.md": "A note."})
    journal(root, [("inbox/a.md", "done/a.md")[:: 1 if n % 2 else -1] for n in range(count)])


@pytest.mark.parametrize(
    ("fill", "verb"),
    [
        (peers, lambda ws: ws.peer.list()),
        (peers, lambda ws: ws.consolidate(limit=9999).actions),
        (peers, lambda ws: ws.review.build(limit=9999)["peers"]),
        (merged_in_a_chain, lambda ws: ws.peer.list()[0].aliases),
        (candidates, lambda ws: ws.consolidate(limit=9999).actions),
        (duplicates, lambda ws: ws.consolidate(limit=9999).actions),
        (moved_in, lambda ws: ws.history("done")),
        (moved_to_and_fro, lambda ws: ws.history("done")),
    ],
)
def test_ten_times_the_input_takes_about_ten_times_the_work(tmp_path, fill, verb):
    calls = []
    for count in 30, 300:
        put(root := tmp_path / str(count), {".vikingfs/config.toml": KEYWORDS_ONLY})
        with Workspace(root) as ws:
            fill(ws, root, count)
            assert len(verb(ws)) >= count / 2
            with cProfile.Profile() as profile:
                verb(ws)
        calls.append(pstats.Stats(profile).total_calls)
    assert calls[1] < 13 * calls[0]
