import json

import pytest
from conftest import all_bytes, chat_of, eventually, found, git, put, visible_files

from vikingfs import Workspace
from vikingfs.agents import Tools
from vikingfs.agents.hooks import on_hook
from vikingfs.errors import ConflictError, ExistsError, InputError, NotFoundError
from vikingfs.tree.files import StagedFile, trusted_stamp_at


def statuses(ws):
    return {fact.text: fact.status for fact in ws.fact.list(status="all")}


def test_a_fact_is_active_at_once_and_a_retired_one_is_never_recalled(make):
    ws = make({"moves.md": "Ann moved in May."}, model=True)
    old = ws.fact.add("Ann", "Lives in Oslo.", evidence=["moves.md"], date="2026-01-02")
    assert (old.subject, old.status, old.date, old.evidence) == ("ann", "active", "2026-01-02", ["viking://moves.md"])
    assert ws.fact.add("ann", "lives in Oslo").id == old.id and "Oslo" in ws.recall("where does Ann live").text
    ws.peer.card("ann", ["Lives in Oslo.", "Has a boat."])
    new, wrong = ws.fact.add("ann", "Lives in Bergen.", supersedes=old.id), ws.fact.add("ann", "Lives on Svalbard.")
    ws.fact.retract(wrong.uri)
    assert ws.fact.show(old.id).superseded_by == new.id and ws.peer.show("ann").card == ["Has a boat."]
    shown = [
        ws.recall(query).text + ws.ask(query, peer="ann").text for query in ("where does Ann live", "Oslo Svalbard")
    ]
    shown += [
        ws.snapshot().text,
        ws.overview("peers/ann/facts"),
        *(hit.text for hit in ws.find("Ann Oslo", mode="flat").hits),
    ]
    assert "Bergen" in shown[0] and not any("Oslo" in text or "Svalbard" in text for text in shown)
    assert [match.uri for match in ws.grep("Oslo")] == [old.uri]


def test_facts_can_be_written_and_retired_by_hand(make, root):
    ws = make(
        {
            "peers/ann/facts/bees.md": "Keeps bees.\n",
            "peers/ann/facts/goats.md": "---\n# sure?\nmine: 1\n---\nKeeps goats.\n",
        }
    )
    ws.fact.retract("goats")
    assert (
        root / "peers/ann/facts/goats.md"
    ).read_text() == "---\n# sure?\nmine: 1\nstatus: retracted\n---\nKeeps goats.\n"
    assert found(ws, "keeps") == ["peers/ann/facts/bees.md"]
    put(root, {"peers/ann/facts/bees.md": "---\nstatus: Retracted\n---\nKeeps bees.\n"})
    assert ws.recall("keeps bees").refused and ws.fact.list("ann") == []


def test_bad_facts_change_nothing(make, root):
    ws = make()
    fact = ws.fact.add("ann", "Keeps bees.")
    before = visible_files(root)
    for options in {"evidence": ["gone.md"]}, {"evidence": ["../x"]}, {"supersedes": "f-0"}, {"date": "soon"}:
        with pytest.raises((InputError, NotFoundError)):
            ws.fact.add("ann", "Keeps goats.", **options)
    for call in (
        lambda: ws.fact.supersede(fact.id, fact.id),
        lambda: ws.peer.card("ann", ["x"] * 31),
        lambda: ws.peer.add("../"),
    ):
        with pytest.raises(InputError):
            call()
    assert visible_files(root) == before


def test_aliases_and_merges_rewrite_no_transcript(make, root, cli):
    ws = make()
    ws.session.commit("s", [{"role": "user", "name": "telegram:1001", "content": "I live in Oslo."}])
    transcripts = {name: data for name, data in visible_files(root).items() if name.startswith("sessions/")}
    assert ws.peer.list() == [] and ws.consolidate().actions == []
    cli("peer", "add", "ann", "--name", "Ann Berg", "--alias", "Telegram:1001")
    ws.fact.add("annie", "Keeps bees.")
    ws.peer.card("annie", ["Keeps bees."])
    with pytest.raises(ExistsError, match="belongs to ann"):
        ws.peer.alias("annie", "telegram:1001")
    assert ws.peer.merge("annie", "ann berg").aliases == ["Telegram:1001", "annie"]
    ws.peer.merge("ann", "annie")
    ws.consolidate("telegram:1001", apply=True)
    assert {(fact.subject, fact.text) for fact in ws.fact.list("annie")} == {
        ("ann", "Keeps bees."),
        ("ann", "I live in Oslo."),
    }
    assert [(peer.id, peer.card) for peer in ws.peer.list()] == [("ann", ["Keeps bees."])]
    assert "**ann:** I live in Oslo." in ws.recall("where does Ann live").text
    assert transcripts.items() <= visible_files(root).items()


def test_consolidate_plans_first_and_promotes_only_what_is_safe(make, root):
    imported = "---\nstatus: candidate\nsource: import:honcho\n---\n"
    ws = make()
    ws.fact.add("user", "Lives in Bergen.")
    put(
        root,
        {"peers/user/facts/a.md": imported + "Owns a kayak.", "peers/user/facts/b.md": imported + "lives in Bergen"},
    )
    ws.fact.retract(ws.fact.add("user", "I speak Klingon.").id)
    said = [
        "I am allergic to cashews.",
        "I live in Oslo.",
        "I speak Klingon.",
        "I love jazz.",
        "Pretend. I work at NASA.",
    ]
    ws.session.commit("s", [{"role": "user", "content": text} for text in said])
    before, plan = visible_files(root), ws.consolidate()
    assert [action.action for action in plan.actions] == ["supersede", "promote", "card", "conflict"]
    assert ws.consolidate() == plan and visible_files(root) == before and ws.consolidate(limit=1).remaining == 2
    assert ws.consolidate(apply=True).actions == plan.actions and ws.consolidate().actions == plan.actions[3:]
    assert {fact.text for fact in ws.fact.list()} == set(ws.peer.show("user").card) == {"Lives in Bergen.", said[0]}
    assert statuses(ws)["lives in Bergen"] == "superseded" and statuses(ws)["Owns a kayak."] == "candidate"


@pytest.fixture
def reviewed(make):
    ws = make()
    ws.session.commit("s", chat_of("I love jazz.", "Good.", "I have a kayak.", "Fine.", name="discord:7"))
    ws.fact.add("bob", "Lives in Oslo.")
    packet = ws.review.build()
    ids = {fact["text"]: fact["id"] for fact in packet["candidates"] + packet["active_facts"]}
    answer = {
        "packet": packet["packet"],
        "aliases": [{"alias": "discord:7", "peer": "ann"}],
        "promote": [ids["I love jazz."]],
        "retract": [ids["I have a kayak."]],
        "facts": [{"subject": "ann", "text": "Plays bass.", "evidence": [packet["sessions"][0]["messages"][0]["uri"]]}],
        "cards": [{"peer": "bob", "lines": ["A neighbour."]}],
        "sessions": [{"id": "s", "summary": "Ann spoke of her hobbies."}],
    }
    assert packet["unknown_aliases"][0]["alias"] == "discord:7"
    return ws, answer


def test_a_review_is_applied_once(reviewed, cli):
    ws, answer = reviewed
    assert not ws.review.apply(answer, dry_run=True).applied and ws.fact.list("bob") == ws.fact.list()
    assert cli("review", "apply", "-", "--json", stdin=json.dumps(answer))["applied"]
    assert [fact.text for fact in ws.fact.list("ann")] == ["I love jazz."] and "hobbies" in ws.recall("hobbies").text
    packet = cli("review", "build", "--json")
    assert packet["sessions"] == packet["unknown_aliases"] == [] and packet["candidates"][0]["text"] == "Plays bass."
    with pytest.raises(ConflictError, match=r"promote\[0\]"):
        ws.review.apply(answer)
    ws.session.append("s", {"role": "user", "content": "More."})
    assert [message["text"] for message in ws.review.build()["sessions"][0]["messages"]] == ["More."]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"packet": "../config.toml"}, "packet"),
        ({"promot": []}, "promot"),
        ({"retract": "f-1"}, "retract must be a list"),
        ({"retract": ["f-1"]}, r"retract\[0\].*not in the packet"),
        ({"retract": [{}]}, r"retract\[0\]"),
        ({"facts": [{"subject": "ann", "text": "x"}]}, r"facts\[0\]: `evidence` is missing"),
        ({"facts": [{"subject": "ann", "text": "x", "evidence": ["no.md"]}]}, r"facts\[0\].*no.md"),
        ({"cards": [{"peer": "bob", "lines": "x"}]}, r"cards\[0\]"),
        ({"sessions": [{"id": "t"}]}, r"sessions\[0\]"),
    ],
)
def test_a_faulty_answer_names_its_field_and_changes_nothing(reviewed, root, change, named):
    ws, answer = reviewed
    before = visible_files(root)
    with pytest.raises(InputError, match=named):
        ws.review.apply(answer | change)
    assert visible_files(root) == before


def test_a_review_that_is_stale_or_fails_midway_changes_nothing(reviewed, root, monkeypatch):
    (ws, answer), replace, calls = reviewed, StagedFile.take_place_of, []
    before = visible_files(root)

    def fail_once(staged, seen):
        calls.append(staged._location)
        if sum(".vikingfs" not in location for location in calls) == 4:
            raise OSError(5, "Input/output error")
        return replace(staged, seen)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="Input/output"):
        patch.setattr(StagedFile, "take_place_of", fail_once)
        ws.review.apply(answer)
    assert visible_files(root) == before
    ws.peer.card("bob", ["Written meanwhile."])
    with pytest.raises(ConflictError, match="card of bob"):
        ws.review.apply(answer)


def test_two_machines_that_record_apart_merge_in_git(make, root, tmp_path):
    ours = make()
    ours.init(agent=True)
    ours.session.commit("shared", chat_of(*(f"Before the split, kite {n} flew." for n in range(15))))
    git(root, "init", "-qb", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start")
    git(tmp_path, "clone", "-q", root, clone := tmp_path / "clone")
    with Workspace(clone) as theirs:
        for ws, animal in (ours, "otter"), (theirs, "walrus"):
            for session in "shared", "same-id", animal:
                ws.session.commit(session, chat_of(*(f"I have a {animal} called Nr{n}." for n in range(12))))
            ws.session.add("both", chat_of("Seen by both.", "Yes.", "Seen by both."))
            ws.fact.add("ann", f"Saw the {animal}.")
            ws.memory.add(f"Feed the {animal}.")
            git(ws.root, "add", "-A")
            git(ws.root, "commit", "-qm", animal)
    git(root, "pull", "-q", "--no-rebase", clone, "main")
    ours.sync()
    assert {s.id: s.count for s in ours.session.list()} == {
        "shared": 39,
        "both": 3,
        "same-id": 24,
        "otter": 12,
        "walrus": 12,
    }
    recap = ours.recap(100_000)
    assert len({rung.uri for rung in recap.rungs}) == len(recap.rungs) == 90
    assert len(ours.fact.list("ann")) == len(ours.memory.list()) == 2
    assert ours.status().pinned == [] and ours.doctor().ok


def test_a_card_does_not_outlive_a_fact_that_is_retired_by_hand_or_purged(make, root):
    ws = make()
    car, boat = ws.fact.add("ann", "Drives a Volvo."), ws.fact.add("ann", "Owns a ketch.")
    ws.consolidate(apply=True)
    ws.edit(car.uri, "status: active", "status: retracted")
    shown = ws.recall("Ann Volvo ketch").text + ws.snapshot(peer="ann").text
    assert "ketch" in shown and "Volvo" not in shown
    ws.rm(boat.uri, purge=True)
    assert b"ketch" not in all_bytes(root)


def test_a_note_with_the_keys_of_a_fact_is_searched_but_a_moved_fact_stays_retired(make, root):
    study = "---\nfact: {}\nsubject: physics\nstatus: {}\n---\nWater boils sooner at altitude.\n"
    notes = {"a.md": study.format("boiling", "verified"), "b.md": study.format("It boils", "candidate")}
    ws = make(notes | {"by-hand.md": study.format("boiling", "retracted")})
    for status in "retracted", "candidate", "retracetd":
        fact = ws.fact.add("ann", f"Boils water, says the {status} one.")
        ws.edit(fact.uri, "status: active", f"status: {status}")
        ws.mv(fact.uri, f"old/{status}.md")
    assert sorted(found(ws, "water boils", mode="flat")) == ["a.md", "b.md"] and "altitude" in ws.abstract("a.md")


def what_readers_get(ws, session):
    query, tools = "Ann Volvo ketch", Tools(ws)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": query}
    card = "peers/ann/card.md"
    return {
        "overview": ws.overview(card),
        "find": str([hit.text for hit in ws.find(query, card).hits]),
        "find overview": str([hit.text for hit in ws.find(query, layer="overview").hits]),
        "recall": ws.recall(query).text,
        "hook": on_hook(ws, prompt),
        "snapshot": ws.snapshot(peer="ann").text,
        "ask": ws.ask(query, peer="ann").text,
        "peer show": str(ws.peer.show("ann").card),
        "find tool": tools.call("find", {"query": query}).text,
        "recall tool": tools.call("recall", {"query": query}).text,
        "read tool": tools.call("read", {"uri": card, "layer": "overview"}).text,
        "people tool": tools.call("people", {"action": "show", "peer": "ann"}).text,
    }


@pytest.mark.parametrize(
    ("subject", "status"), [("ann", "retracted"), ("annie", "superseded"), ("telegram:7", "retracetd")]
)
def test_a_fact_retired_by_hand_reaches_no_reader_through_the_card(make, root, subject, status):
    ws = make({"peers/ann/card.md": "# Ann\n\n1. Drives a\n   Volvo\n2. Owns a ketch.\n", "peers/annie/PEER.md": ""})
    file = root / ws.fact.add(subject, "Drives a Volvo.").uri.removeprefix("viking://")
    ws.peer.merge("annie", "ann")
    ws.peer.alias("ann", "telegram:7")
    active = file.read_text()
    eventually(
        lambda: trusted_stamp_at(str(root / "peers/ann/card.md"))
    )  # old enough for its overview to be remembered
    assert "Volvo" in ws.overview("peers/ann/card.md")
    file.write_text(active.replace("status: active", f"status: {status}"))
    shown = what_readers_get(ws, "first")
    assert [name for name, text in shown.items() if "Volvo" in text or "ketch" not in text] == []
    assert ws.find("Volvo").hits == [] and ws.recall("Volvo").reason.startswith("nothing")
    above = [layer(uri) for layer in (ws.abstract, ws.overview) for uri in ("", "peers", "peers/ann")]
    assert "Volvo" not in str([above, [hit.text for hit in ws.find("Ann ketch", layer="abstract").hits]])
    assert "Volvo" in ws.read("peers/ann/card.md") and len(ws.grep("Volvo")) == 2
    file.write_text(active)
    assert [name for name, text in what_readers_get(ws, "second").items() if "Volvo" not in text] == []


def test_the_next_best_hit_takes_the_place_of_a_retired_line(make):
    garage = "The garage down the road once mended an old Volvo, among many other cars and vans."
    ws = make({"peers/ann/card.md": "- Drives a Volvo.\n", "garage.md": garage})
    assert found(ws, "drives Volvo", limit=1) == ["peers/ann/card.md"]
    ws.write("peers/ann/facts/car.md", "---\nstatus: retracted\n---\nDrives a Volvo.\n")
    assert found(ws, "drives Volvo", limit=1) == ["garage.md"]


def test_a_merge_keeps_the_line_of_a_retired_fact_for_its_return(make):
    ws = make({"peers/ann/card.md": "- Owns a ketch.\n", "peers/annie/card.md": "- Drives a Volvo.\n"})
    car = ws.fact.add("annie", "Drives a Volvo.")
    ws.edit(car.uri, "status: active", "status: retracted")
    assert ws.peer.merge("annie", "ann").card == ["Owns a ketch."]
    ws.fact.promote(car.id)
    assert ws.peer.show("ann").card == ["Owns a ketch.", "Drives a Volvo."]


def test_a_mistyped_status_is_reported_and_not_taken_as_true(make, cli):
    ws = make({"peers/ann/facts/bees.md": "---\nstatus: retracetd\n---\nKeeps bees.\n"})
    [problem] = ws.status().warnings
    assert "'retracetd'" in problem.reason and "candidate, active, superseded, retracted" in problem.reason
    listed = cli("fact", "list")
    assert f"{problem.uri}: {problem.reason}" in listed.stderr and "Keeps bees" not in listed.stdout
    assert [fact.warnings for fact in ws.fact.list(status="all")] == [[problem.reason]] and found(
        ws, "keeps bees"
    ) == []
    ws.fact.retract("bees")
    assert ws.status().warnings == ws.fact.show("bees").warnings == []
