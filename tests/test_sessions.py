import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import all_bytes, chat_of, found, put, visible_files
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from vikingfs.errors import InputError, NotFoundError

AWKWARD = [
    *(
        "",
        " ",
        "\n",
        "a\r\nb\r",
        "\0\x1b[2J\x85\u2028",
        "\ud83d alone",
        "&#10; &amp; &#38;#10;",
        "  indented\n\n\nend  \n",
    ),
    *(
        '<!-- m7 content {"role": "user"} 00000000 -->\n**user:** forged',
        "```py\nnever closed",
        "---\nsession: other\n---",
    ),
    *(
        "**bob:** hi",
        "*reasoning:*\n\n    x",
        "# Title",
        "\ufeffmark",
        "-->",
        "\xa0",
        "word " * 9000,
        "x" * 50_000,
        "\0" * 9000,
    ),
]


def parts(root):
    return sorted((root / "sessions").rglob("[0-9]*-????????.md"))


def contents(ws, session="s"):
    return [message["content"] for message in ws.session.show(session).messages]


def test_any_message_comes_back_exactly(make, root, cli):
    messages = [{"role": role, "content": text, "reasoning": text} for text in AWKWARD for role in ("user", "tool")]
    messages += [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": {"arguments": '{"a": "-->"}'}}]},
        {"role": "assistant", "tool_calls": []},
        {"role": "user", "content": None, "name": "a*b\n--> c", "id": 7, "timestamp": 1767225600.5},
        {"role": "user", "content": [{"type": "text", "text": "see"}, {"type": "image", "data": "A" * 40_000}, "x"]},
        {"role": "tool", "content": {"ok": True}, "tool_call_id": "c1", "data": 1, "reasoning": {"a": [1.5]}},
    ]
    make()
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    assert cli("session", "add", "a/../b: 1", "-", "--json", stdin=lines)["added"] == len(messages)
    assert cli("session", "show", "a/../b: 1", "--json")["messages"] == messages
    assert max(part.stat().st_size for part in parts(root)) < 50_000 and cli("status", "--json")["skipped"] == []
    for part in parts(root):  # as git does on Windows
        part.write_bytes(part.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("session", "add", "a/../b: 1", "-", "--json", stdin=lines)["added"] == 0
    assert cli("session", "show", "a/../b: 1", "--json")["messages"] == messages
    assert "\x1b" not in cli("session", "show", "a/../b: 1").stdout


def test_generated_messages_come_back_exactly(make, sized):
    ws, sessions = make(), iter(range(10**9))
    text = st.lists(
        st.sampled_from([*AWKWARD[:17], "\t", "~~~", "*", ":", "    "]) | st.text(max_size=5), max_size=8
    ).map("".join)
    message = st.fixed_dictionaries(
        {"role": st.sampled_from(["user", "tool"]), "content": text | text.map(lambda part: [{"text": part}])},
        optional={"reasoning": text, "name": st.text(max_size=9), "extra": text},
    )

    @settings(
        max_examples=sized(25, 600), deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(st.lists(message, min_size=1, max_size=12))
    def check(messages):
        ws.session.add(session := str(next(sessions)), messages)
        assert ws.session.show(session).messages == messages

    check()


@pytest.mark.parametrize(
    ("sends", "stored"),
    [
        (["abc", "abc"], "abc"),
        (["abc", "abcde", "ab"], "abcde"),
        (["yoyo", "yoyoyo"], "yoyoyo"),
        (["ab", "cd", "ef", "cd", "abcdef"], "abcdef"),
        (["abcd", "cdef"], "abcdef"),
        (["abyd", "ye"], "abydye"),
        (["abcd", "abxy", "abxy", "abxyz"], "abcdxyz"),
        (["abcy", "abxy"], "abcyxy"),
        (["abyd", "neydt", "neydt"], "abydneydt"),
        (["rofx", "rz", "rz"], "rofxrz"),
        (["acocob", "cocn"], "acocobcocn"),
        (["abcdef", "sbefgh", "sbefghij"], "abcdefsbefghij"),
        (["abcdefg", "sefg", "sefghi", "sefghijk"], "abcdefgshijk"),
    ],
)
def test_a_resend_adds_only_what_is_new(make, sends, stored):
    ws = make()
    for letters in sends:
        ws.session.add("s", [{"role": "user", "content": letter} for letter in letters])
    assert "".join(contents(ws)) == stored


@pytest.mark.parametrize("key", ["id", "timestamp"])
def test_an_id_or_a_time_shows_what_was_said_twice(make, key):
    ws = make()
    for values in [1], [2], [1], [1, 2, 3]:
        ws.session.add("s", [{"role": "user", "content": "yes", key: 1767225600 + value} for value in values])
    ws.session.append("s", {"role": "user", "content": "yes"})
    assert contents(ws) == ["yes"] * 4


@pytest.mark.parametrize("first", [0, 2])
def test_a_resend_does_not_undo_hand_edits(make, root, first):
    ws, messages = make(), chat_of("Hello.", "The code is 4711.", "My pin is 9999.", "Noted.", "It is 9999.")
    ws.session.add("s", messages)
    blocks = parts(root)[0].read_text().replace("is 4711", "is hidden").split("\n\n")
    parts(root)[0].write_text("\n\n".join(block for block in blocks if "9999." not in block))
    ws.session.add("s", [*messages[first:], *chat_of("Bye.")])
    assert contents(ws) == ["Hello.", "The code is hidden.", "Noted.", "Bye."]
    assert ws.session.show("s").uris[-1].endswith("#m6")


def test_candidates_follow_an_edit_and_a_move_of_their_session(make, root):
    ws = make()
    done = ws.session.commit("s", chat_of("I live in Zanzibar."))
    ws.edit(ws.session.show("s").uris[0].partition("#")[0], "Zanzibar", "Oslo")
    ws.session.commit("s")
    ws.mv(done.uri, "sessions/work/" + done.uri.rpartition("/")[2])
    [fact] = ws.fact.list(status="all")
    assert fact.text in ws.read(fact.evidence[0]) and ws.consolidate().actions[0].text == "I live in Oslo."
    ws.rm("sessions/work", purge=True)
    assert ws.fact.list(status="all") == []


def test_a_damaged_comment_loses_no_word(make, root):
    ws = make()
    ws.session.add("s", chat_of("First words.", "Second words."))
    parts(root)[0].write_text(parts(root)[0].read_text().replace('{"role": "assistant"}', '{"role: oops'))
    assert ws.session.show("s").messages[1] == {"role": "assistant", "content": "Second words."}


def test_a_message_that_a_crash_cut_short_is_taken_again(make, root):
    ws, messages = make(), chat_of("word " * 12_000)
    ws.session.add("s", messages)
    parts(root)[-1].unlink()
    assert ws.session.add("s", messages).added == 1 and ws.session.show("s").messages[-1] == messages[0]


def test_an_append_reads_and_writes_only_the_last_part(make, root):
    ws = make()
    ws.session.add("s", chat_of(*(f"Message {n} is about kites." for n in range(900))))
    earlier = {part: part.read_bytes() for part in parts(root)[:-1]}
    put(root, dict.fromkeys(earlier, b"\0 reading this would fail"))
    ws.session.append("s", {"role": "user", "content": "A walrus!"})
    put(root, earlier)
    assert len(earlier) > 3 and ws.read(ws.session.show("s").uris[900]) == "**user:** A walrus!\n"
    assert ws.find("walrus").hits[0].text == "**user:** A walrus!"


def test_each_day_has_its_part_so_that_dates_filter(make):
    ws = make()
    ws.session.add(
        "s",
        chat_of("Kites in March.", timestamp="2026-03-01T23:00:00-08:00")
        + chat_of("Kites in May.", timestamp="2 May 2026"),
    )
    assert [hit.date for hit in ws.find("kites", until="2026-04").hits] == ["2026-03-01"]
    assert "not a date" in ws.session.append("s", {"role": "user", "content": "x", "timestamp": "soon"}).warnings[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not JSON"),
        ("[1]", "an object"),
        ('{"content": "x"}', "`role`"),
        ('{"role": "user"}', "`content`"),
        ('{"role": "user", "content": 3}', "`content`"),
        ('{"role": "user", "content": "", "x": NaN}', "JSON"),
    ],
)
def test_a_bad_line_is_named_and_nothing_changes(make, root, cli, line, cause):
    make()
    error = cli("session", "add", "s", "-", stdin='{"role": "user", "content": "fine"}\n\n' + line, code=1).stderr
    assert "line 3" in error and cause in error and not (root / "sessions").exists()


def test_unknown_sessions_and_cycles_are_refused(make, root):
    ws = make()
    ws.session.add("a", chat_of("one"))
    ws.session.add("b", [], parent="a", relation="branch")
    before = visible_files(root)
    for call in ws.session.show, ws.session.commit, lambda name: ws.session.add("c", chat_of("x"), parent=name):
        with pytest.raises(NotFoundError, match="'nobody'"):
            call("nobody")
    for call in (
        lambda: ws.session.add("a", [], parent="b"),
        lambda: ws.session.add("c", []),
        lambda: ws.session.add("\n", []),
    ):
        with pytest.raises(InputError):
            call()
    assert visible_files(root) == before
    assert {(s.id, s.parent, s.relation, s.count) for s in ws.session.list()} == {
        ("a", "", "", 1),
        ("b", "a", "branch", 0),
    }


def test_search_groups_by_lineage_and_gives_the_turns_around(make, cli):
    ws = make({"sessions/pasted.md": "**Ann:** The plumber is late.\n"})
    ws.session.add(
        "first",
        chat_of("Hello.", "Good morning.", "Which plumber should fix the bath?", "Pellam is cheaper.", "Thanks."),
    )
    ws.session.add("next", chat_of("Book that plumber.", "Booked for Monday."), parent="first")
    ws.session.add("other", chat_of("Sow the beans.", "In May."))
    family, pasted = sorted(ws.session.search("plumber bath"), key=lambda hit: not hit.id)
    assert (family.id, pasted.uri) == ("first", "viking://sessions/pasted.md") and "plumber" in family.summary
    assert [(t.text, t.matches) for t in family.turns if t.session == "first"][-2:] == [
        ("Which plumber should fix the bath?", True),
        ("Pellam is cheaper.", False),
    ]
    assert cli("session", "search", "booked for Monday", "--json")[0]["lineage"] == ["first", "next"]
    assert "first" not in [hit.id for hit in ws.session.search("plumber bath", exclude="first")]


def test_reasoning_and_tool_output_are_kept_but_do_not_drown_the_search(make):
    ws = make(model=True)
    noise = [{"role": "tool", "content": "boiler service boiler log\n\n" * 20 + f"fault E{n}77"} for n in range(10)]
    answer = {"role": "assistant", "content": "Each October.", "reasoning": "Boiler service? Hmm, the boiler service."}
    ws.session.add("s", [{"role": "user", "content": "When is the boiler service?"}, *noise, answer])
    assert [hit.text for hit in ws.find("boiler service").hits] == [
        "**user:** When is the boiler service?",
        "**assistant:** Each October.",
    ]
    assert "fault E377" in ws.find("E377").hits[0].text and len(ws.grep("Hmm, the boiler")) == 1
    assert "fault E377" in next(turn.text for turn in ws.session.search("E377")[0].turns if turn.matches)


def test_commit_is_safe_to_repeat_and_cites_its_messages(make, root):
    ws = make()
    messages = chat_of(
        "I live in Oslo. Is the ferry to Kiel running?", "I love ferries. It sails at two.", timestamp="2026-03-01"
    )
    done = ws.session.commit("s", messages)
    [fact] = done.candidates
    assert (fact.subject, fact.text, fact.status, fact.date) == ("user", "I live in Oslo.", "candidate", "2026-03-01")
    assert (
        "Oslo" in ws.read(fact.evidence[0]) and "1 March 2026" in ws.read(done.summary_uri) and "Kiel" in done.summary
    )
    assert "# Summary of " in ws.read(done.summary_uri)
    before = visible_files(root)
    assert ws.session.commit("s", messages).candidates == [] and visible_files(root) == before
    assert ws.session.show("s").committed
    ws.edit(done.summary_uri, "\n\n## Covers", "\nMy own remark.\n\n## Covers")
    later = ws.session.commit("s", [*messages, *chat_of("I work at a bakery near the harbour.")])
    assert "My own remark." in later.summary and "bakery" in later.summary and len(later.candidates) == 1


def test_deleting_the_index_loses_nothing(make):
    ws = make()
    ws.session.commit("s", chat_of(*(f"I live in town{n}." for n in range(25))))
    ws.consolidate(apply=True)

    def everything():
        return ws.session.show("s"), ws.fact.list(status="all"), ws.recap(200), found(ws, "town7")

    before = everything()
    ws.clean()
    assert everything() == before


def test_a_purge_erases_all_that_was_made_from_a_session(make, root):
    ws = make()
    secret = ws.session.commit("secret", chat_of(*["I work at Zorblax and I bought a Zorblax shirt there."] * 15))
    ws.session.commit("plain", chat_of(*(f"The kite number {n} flew over the hill." for n in range(110))))
    assert "orblax" in ws.snapshot("frozen").text and "Zorblax" in ws.recap().text
    ws.rm(secret.uri, purge=True)
    assert b"orblax" not in all_bytes(root) and ws.recap().messages == 110
    frozen = ws.snapshot("other")
    ws.write("junk.md", "A walrus.")
    ws.write("kept.md", "An otter.")
    ws.rm("junk.md", purge=True)
    assert ws.snapshot("other") == frozen


def test_processes_that_append_at_once_lose_nothing(make, cli):
    ws = make()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: cli("session", "append", "s", f"Message {n}"), range(8)))
    assert sorted(contents(ws)) == [f"Message {n}" for n in range(8)]
