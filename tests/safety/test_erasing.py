"""After a purge no file holds the words, and nothing brings them back."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import COMMAND, chat_of, holders, needs, put, visible_files

from vikingfs import VikingError
from vikingfs.agents import Tools

SAID = "I am allergic to zanzibar nuts."


def texts(ws, session="s"):
    return [message["content"] for message in ws.session.show(session).messages]


def part_of(ws):
    return ws.session.show("s").uris[0].partition("#")[0]


def review(ws):
    ws.review.apply({"packet": ws.review.build()["packet"], "sessions": [{"id": "s", "summary": "On zanzibar nuts."}]})


def promote_and_retract(ws):
    ws.consolidate(apply=True)
    ws.fact.retract(ws.fact.list()[0].id)


@pytest.mark.parametrize("purges_part", [False, True])
@pytest.mark.parametrize(
    "before",
    [
        lambda ws: None,
        lambda ws: ws.edit(part_of(ws), "zanzibar", "some"),
        lambda ws: ws.consolidate(apply=True),
        promote_and_retract,
        review,
        lambda ws: (
            ws.consolidate(apply=True),
            ws.peer.card("user", ["Has hens.", SAID]),
            ws.peer.card("user", ["Hens."]),
        ),
        lambda ws: (ws.rm("peers"), ws.rm("sessions/ladder")),
        lambda ws: ws.mv(ws.session.show("s").uri, "sessions/work/" + ws.session.show("s").uri.rpartition("/")[2]),
    ],
)
def test_no_file_holds_a_purged_session(make, root, before, purges_part):
    ws = make()
    ws.session.commit("s", chat_of(SAID, *["Thanks a lot."] * 9, timestamp="2026-01-01"))
    ws.session.commit("s", chat_of("I work at Kiln.", timestamp="2026-01-02"))
    before(ws)
    ws.snapshot("frozen")
    ws.rm(part_of(ws) if purges_part else ws.session.show("s").uri, purge=True)
    assert holders(root, "anzibar") == [] and ws.doctor().ok
    assert texts(ws) == ["I work at Kiln."] if purges_part else ws.session.list() == []


def test_a_fact_that_someone_stated_stays_and_is_named(make):
    ws = make()
    ws.session.commit("s", chat_of(SAID))
    fact = ws.fact.add("ann", "Avoids zanzibar nuts.", evidence=ws.session.show("s").uris)
    assert any(fact.uri in warning for warning in ws.rm(ws.session.show("s").uri, purge=True).warnings)
    assert ws.fact.list() == [fact]


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_a_purged_peer_takes_those_merged_into_them(make, root, is_removed_first):
    ws = make()
    ws.fact.add("telegram:7", "Grows zanzibar beans.")
    ws.fact.add("nan", "Has zanzibar fever.")
    ws.peer.add("annie", aliases=["telegram:7"])
    ws.peer.add("ann")
    ws.peer.card("nan", ["Born on Zanzibar."])
    ws.peer.merge("nan", "annie")
    ws.peer.merge("annie", "ann")
    bob = ws.fact.add("bob", "Keeps bees.")
    if is_removed_first:
        ws.rm("peers/ann")
    assert "viking://peers/nan" in ws.rm("peers/ann", purge=True).updated
    assert holders(root, "anzibar") == [] and ws.fact.list() == [bob]


def test_a_purged_peer_s_lines_leave_the_card_that_they_were_merged_into(make, root):
    ws = make(
        {"peers/ann/card.md": "- Keeps bees.\n", "peers/annie/card.md": "Born on Zanzibar.\n\n- Has zanzibar fever.\n"}
    )
    ws.peer.merge("annie", "ann")
    ws.rm("peers/annie", purge=True)
    assert holders(root, "anzibar") == [] and ws.peer.show("ann").card == ["Keeps bees."]


def a_namesake(ws, root):
    for name in "ann", "ann-work":
        ws.fact.add(name, f"Is {name}.")
    ws.peer.merge("ann-work", "ann")
    return ws.peer.add("ann-smith", name="Ann").uri


def a_copy_of_a_session(ws, root):
    shutil.copytree(root / ws.session.commit("s", chat_of(SAID)).uri.removeprefix("viking://"), root / "backup/copy")
    ws.consolidate(apply=True)
    return "backup"


def a_folder_whose_old_name_is_used_again(ws, root):
    ws.session.add("old", chat_of("Hello.", timestamp="2026-01-01"))
    ws.mv("sessions/2026", "sessions/archive")
    ws.session.commit("s", chat_of(SAID, timestamp="2026-01-02"))
    return "sessions/archive"


def a_session_whose_words_a_person_has_stated(ws, root):
    ws.session.commit("s", chat_of(SAID))
    ws.peer.card(ws.fact.add("user", SAID).subject, [SAID])
    return ws.session.show("s").uri


def a_peer_whose_fact_was_copied(ws, root):
    fact = ws.fact.add("ann", "Keeps bees.")
    ws.write(fact.uri.replace("ann", "bob"), "Keeps hens.")
    return "peers/ann"


@pytest.mark.parametrize(
    "prepare",
    [
        *(a_namesake, a_copy_of_a_session, a_folder_whose_old_name_is_used_again),
        *(a_session_whose_words_a_person_has_stated, a_peer_whose_fact_was_copied),
    ],
)
def test_a_purge_takes_nothing_that_is_another_s(make, root, prepare):
    uri = prepare(ws := make(), root)
    purged = uri.removeprefix("viking://") + "/"

    def of_people():
        files = visible_files(root).items()
        return {
            name: data for name, data in files if name.startswith("peers/") and "/." not in name and purged not in name
        }

    before = of_people()
    assert before and ws.rm(uri, purge=True).updated == [] and of_people() == before


def test_a_line_typed_on_a_card_outlasts_a_candidate_with_its_words(make):
    ws = make({"peers/user/card.md": f"- {SAID}\n"})
    assert ws.rm(ws.session.commit("s", chat_of(SAID)).uri, purge=True).updated and ws.peer.show("user").card == [SAID]


def test_a_damaged_part_still_says_what_it_was_given(make, root):
    ws = make()
    session = ws.session.add("s", said := chat_of(SAID, "Noted.")).uri
    part = root / part_of(ws).removeprefix("viking://")
    part.write_bytes(part.read_bytes() + b"\0")
    assert ws.session.add("s", said).added == 0
    ws.rm(session, purge=True)
    assert ws.session.add("s", said).added == 0 and holders(root, "anzibar") == []


def test_facts_of_two_peers_may_have_one_file_name(make):
    ws = make({"peers/ann/facts/job.md": "Bakes.", "peers/bob/facts/job.md": "Brews."})
    assert sorted(ws.fact.show(fact.id).text for fact in ws.fact.list()) == ["Bakes.", "Brews."]


@pytest.fixture
def say(cli, tmp_path):
    """Adds turns to one of Claude Code's transcripts, and runs its hook."""

    def add(session, *turns, hook=True):
        transcript = tmp_path / "claude" / f"{session}.jsonl"
        transcript.parent.mkdir(exist_ok=True)
        with transcript.open("a") as file:
            for number, text in turns:
                print(json.dumps({"type": "user", "uuid": f"u{number}", "message": chat_of(text)[0]}), file=file)
        event = {"hook_event_name": "Stop", "session_id": session, "transcript_path": str(transcript)}
        assert not hook or cli("hook", "claude-code", stdin=json.dumps(event)).stderr == ""

    return add


@pytest.mark.parametrize("purges_part", [False, True])
def test_no_hook_fork_or_import_brings_a_session_back(make, root, tmp_path, say, purges_part):
    ws, purged = make(), [(1, SAID), (2, "Yes.")]
    say("s", *purged)
    ws.rm(part_of(ws) if purges_part else ws.session.show("s").uri, purge=True)
    say("s")
    assert ws.session.list() == []
    say("s", (3, "Yes."))
    say("fork", *purged, (4, "Another way."))
    say("unseen", *purged, (5, "A third way."), hook=False)
    ws.import_from("claude-code", tmp_path / "claude")
    assert holders(root, "anzibar") == []
    assert [texts(ws, name) for name in ("s", "fork", "unseen")] == [["Yes."], ["Another way."], ["A third way."]]


def test_a_session_that_was_just_deleted_by_hand_can_be_purged(make, root, say):
    ws = make()
    say("s", (1, SAID))
    session = ws.session.commit("s").uri
    ws.consolidate(apply=True)
    shutil.rmtree(root / session.removeprefix("viking://"))
    ws.rm(session, purge=True)
    say("s", (2, "Next."))
    assert texts(ws) == ["Next."] and holders(root, "anzibar") == []


def test_folders_that_are_closed_to_the_user_block_no_search_or_purge(make, root):
    make({"a.md": "A walrus.", "d/fixed/b.md": SAID, "closed/c.md": "C.", "peers/ann/card.md": "- Bees."}).close()
    for folder, mode in ("closed", 0), ("peers/ann", 0), ("d/fixed", 0o555):
        (root / folder).chmod(mode)
    command = [*COMMAND, "-C", root]
    if os.geteuid() == 0:  # root has to give up its right to ignore modes
        needs("setpriv")
        command[:0] = "setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner", "--inh-caps=-all"
    found = subprocess.run([*command, "find", "walrus"], capture_output=True, text=True)
    purged = subprocess.run([*command, "rm", "--purge", "d"], capture_output=True, text=True)
    for folder in "closed", "peers/ann":
        (root / folder).chmod(0o755)
    assert "a.md" in found.stdout and "cannot list viking://closed" in found.stderr
    assert purged.returncode == 0 and holders(root, "anzibar") == []


def test_a_resend_without_ids_records_only_what_is_new(make, root):
    ws, said = make(), [SAID, "Noted.", "Yes.", "Good."]
    ws.session.add("s", chat_of(*said), title="Zanzibar nuts")
    ws.rm(ws.session.show("s").uri, purge=True)
    assert (
        "4 of these messages were purged" in ws.session.commit("s", chat_of(*said)).warnings[0]
        and ws.session.list() == []
    )
    assert ws.session.add("s", chat_of(*said, "Yes."), title="Zanzibar nuts").added == 1
    assert texts(ws) == ["Yes."] and holders(root, "anzibar") == []
    assert ws.session.add("fork", chat_of(*said, "Or else."), parent="s", relation="branch").added == 1
    assert ws.session.add("other", chat_of(*said)).added == 4


def test_a_purged_fact_is_not_extracted_again(make):
    ws = make()
    ws.rm(ws.session.commit("s", chat_of(SAID, "Noted.")).candidates[0].uri, purge=True)
    ws.edit(part_of(ws), "Noted", "Understood")
    assert ws.session.commit("s").candidates == [] and ws.session.commit("t", chat_of(SAID)).candidates


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        ("memory/2026-01-01.md", "agent/imported/openclaw/memory/2026-01-01.md"),
        ("SOUL.md", "agent/SOUL.md"),
        ("MEMORY.md", "agent/MEMORY.md"),
        ("skills/tea/notes.md", "agent/skills/tea/notes.md"),
    ],
)
@pytest.mark.parametrize("is_moved", [False, True])
def test_an_import_does_not_bring_back_what_has_changed_at_its_source(make, root, tmp_path, name, copy, is_moved):
    ws, source = make(), tmp_path / "openclaw"
    put(source, {"USER.md": "- Tea.\n", "skills/tea/SKILL.md": "Boil it.\n", name: "- A zanzibar secret.\n"})
    ws.import_from("openclaw", source)
    ws.rm(ws.mv(copy, "moved.md").uri if is_moved else copy, purge=True)
    ws.init(agent=True)
    put(source, {name: "- A zanzibar secret.\n- One more line.\n", "memory/new.md": "A quokka.\n"})
    ws.import_from("openclaw", source.rename(tmp_path / "elsewhere"))
    assert holders(root, "anzibar") == [] and ws.grep("quokka")


def test_add_passes_over_a_purged_file_unless_it_is_named(make, root, tmp_path):
    put(tmp_path, {"papers/a.md": SAID, "papers/b.md": "Fine."})
    (ws := make()).add(tmp_path / "papers")
    ws.rm("resources/papers/a.md", purge=True)
    assert "purged" in ws.add(tmp_path / "papers").skipped[0].reason and holders(root, "anzibar") == []
    assert ws.add(tmp_path / "papers/a.md", "resources/papers").added == {"files": 1}


def test_a_purged_name_is_in_no_record_of_what_an_agent_was_given(make, root, cli):
    ws = make({"zanzibar.md": "The kayak is called Puffin."})
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "kayak called Puffin"}
    assert "zanzibar" in cli("hook", "claude-code", stdin=json.dumps(event)).stdout
    ws.rm("zanzibar.md", purge=True)
    assert holders(root, "anzibar") == []


@pytest.mark.parametrize(
    "pattern",
    [
        *("peers/ann/facts/*.md", "peers/ann/PEER.md", "peers/ann/card.md", "agent/SOUL.md", "agent/skills/*/SKILL.md"),
        *("sessions/*/*/*-old-*/0*.md", "sessions/*/*/*-old-*/summary*.md", "sessions/ladder/1/*/2*.md"),
    ],
)
@pytest.mark.parametrize("is_link", [False, True])
def test_one_damaged_file_blocks_no_verb_on_others(make, root, cli, pattern, is_link):
    ws = make({"a.md": "Erase me.", "agent/SOUL.md": "Kind.", "agent/skills/tea/SKILL.md": "Boil it."})
    ws.peer.add("ann")
    ws.peer.card("ann", [ws.fact.add("ann", "Keeps bees.").text])
    ws.session.commit("old", chat_of(*(f"The kite number {n} flew." for n in range(10))))
    [damaged] = [file for file in root.glob(pattern) if file.name[0] != "."]
    damaged.unlink()
    damaged.symlink_to("nowhere") if is_link else damaged.write_bytes(bytes(100))
    assert ws.fact.add("bob", "Has hens.") in ws.fact.list() and "bob" in [peer.id for peer in ws.peer.list()]
    assert ws.session.commit("new", chat_of("I live in Oslo.")).candidates and ws.consolidate(apply=True).actions
    assert ws.session.list() and ws.session.search("Oslo") and "Oslo" in ws.recap().text and ws.review.build()["peers"]
    assert ws.snapshot().text and not Tools(ws).call("people", {"action": "list"}).is_error and not ws.sync().warnings
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "x", "prompt": "Bob has hens"}
    assert "hens" in cli("hook", "claude-code", stdin=json.dumps(event)).stdout
    for uri in "a.md", ws.session.show("new").uri:
        ws.rm(uri, purge=True)
    assert damaged.is_symlink() if is_link else damaged.read_bytes() == bytes(100)


def test_a_session_goes_on_after_a_damaged_part_and_a_damaged_file_is_not_overwritten(make, root):
    ws = make({"agent/MEMORY.md": bytes(9)})
    ws.session.commit("s", chat_of("One."))
    for file in (root / ws.session.show("s").uri.removeprefix("viking://")).glob("[0s]*"):
        file.write_bytes(bytes(100))
    assert ws.session.commit("s", chat_of("Two.")).summary_uri and texts(ws) == ["Two."]
    with pytest.raises(VikingError, match=r"MEMORY\.md is not a text note"):
        ws.memory.add("Likes tea.")
