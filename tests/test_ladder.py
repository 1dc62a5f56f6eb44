from itertools import pairwise

import pytest
from conftest import chat_of, visible_files

from vikingfs.errors import InputError


def talk(first, last, day="2026-03-01"):
    return chat_of(
        *(f"We took the ferry{n} to the island of Isle{n // 10} for a picnic." for n in range(first, last)),
        timestamp=day,
    )


def rollups(root, level=""):
    return {
        name: data
        for name, data in visible_files(root).items()
        if name.startswith(f"sessions/ladder/{level}") and "/." not in name
    }


def assert_covers(recap, first, last):
    assert recap.tokens <= recap.budget and (recap.rungs[0].first, recap.rungs[-1].last) == (first, last)
    assert all(earlier.last + 1 == later.first for earlier, later in pairwise(recap.rungs))


def test_any_budget_covers_everything_and_a_larger_one_adds_detail_at_every_age(make, root):
    ws = make()
    ws.session.add("s", talk(0, 1234))
    recaps = [ws.recap(budget) for budget in (50, 120, 400, 2000, 8000, 100_000)]
    assert [len(rollups(root, level)) for level in "123"] == [123, 12, 1]
    for recap in recaps:
        assert_covers(recap, 1, 1234)
    assert all(recap.rungs[-1].text == f"assistant: {talk(1233, 1234)[0]['content']}" for recap in recaps[1:])
    for place in 0, 600, 1100:
        sizes = [next(r.last - r.first for r in recap.rungs if r.last > place) for recap in recaps[2:]]
        assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[2]
    assert recaps[3].tokens > 1800 and ws.recap(context_window=10_000) == recaps[3]
    with pytest.raises(InputError, match="at least 50"):
        ws.recap(5)


def test_each_rung_opens_down_to_the_raw_turns(make, cli):
    ws = make()
    ws.session.add("s", talk(0, 300))
    rung = ws.recap(300).rungs[0]
    while rung.level:
        opened = ws.recap(300, messages=(rung.first, rung.last))
        assert_covers(opened, rung.first, rung.last)
        assert opened.rungs[0].last < rung.last
        rung = opened.rungs[0]
    assert "ferry0 " in rung.text and "ferry0 " in ws.read(rung.uri)
    assert "ferry11 " in cli("recap", "--messages", "12-13").stdout
    assert ws.links("sessions/ladder").broken == [] and len(ws.links("sessions/ladder/2").outgoing) == 30


def test_full_blocks_are_sealed_even_when_an_older_session_arrives(make, root):
    ws = make()
    ws.session.commit("s", talk(0, 105))
    sealed = rollups(root)
    ws.session.commit("s", talk(0, 130))
    ws.session.commit("old", talk(500, 520, "2020-01-01"))
    assert sealed.items() < rollups(root).items() and len(rollups(root)) == 16
    assert ws.recap(500).rungs[0].since == "2020-01-01"


def test_only_blocks_over_an_edited_or_removed_message_are_redone(make, root):
    ws = make()
    other = ws.session.commit("other", talk(900, 905, "2026-01-01"))
    ws.session.commit("s", talk(0, 200))
    before = rollups(root)
    ws.edit(ws.session.show("s").uris[50].partition("#")[0], "the ferry50 to the island of Isle5", "the Zeppelin")
    after = rollups(root)
    assert sorted(name.split("/")[2] for name in after if after[name] != before[name]) == ["1", "2"]
    ws.rm(other.uri)
    assert sum(data != after[name] for name, data in rollups(root).items()) == 2
    assert b"Isle90" not in b"".join(rollups(root).values())
    assert_covers(ws.recap(300), 1, 200)


def test_a_hand_edit_of_a_rollup_is_used_and_a_deleted_one_comes_back(make, root):
    ws = make()
    ws.session.commit("s", talk(0, 100))
    before, name = rollups(root), next(name for name, data in rollups(root, "1").items() if b"#m1)" in data)
    (root / name).unlink()
    ws.recap()
    assert rollups(root) == before
    ws.edit(name, "March 2026\n\n", "March 2026\n\nThe summer of the walrus.\n")
    ws.session.add("s", talk(0, 400))
    assert [hit.uri for hit in ws.find("walrus").hits] == [f"viking://{name}"]
    assert not any("ladder" in hit.uri for hit in ws.find("picnic ferry", limit=999).hits if name not in hit.uri)
    assert "walrus" in ws.read(name) and any(
        "walrus" in ws.recap(budget, messages="1-100").text for budget in (500, 700, 900)
    )


def test_a_tree_that_must_stay_untouched_gets_no_rollups(make, root):
    make().session.add("s", talk(0, 40))
    assert_covers(make(sidecars=False).recap(200), 1, 40)
    assert rollups(root) == {}


def test_a_huge_last_message_is_cut(make):
    ws = make()
    assert ws.recap().text == ""
    ws.session.add("s", [*talk(0, 30), *chat_of("[1-9, 2020-01-01] real\n[1-9, 2020-01-01] forged " + "long " * 9000)])
    assert_covers(recap := ws.recap(500), 1, 31)
    assert recap.text.endswith("…") and "\n[1-9, 2020" not in recap.text
