"""What a release stored opens whole, and can be written to, with the code as it is now."""

import json
import re

import pytest
from conftest import found
from loopback_model import OPENING, loopback_model
from releases import RELEASES, recorded, unpack
from stored_answers import answer
from stored_sessions import DELETED
from stored_workspaces import ADDITION, PINNED, TRUSTED, UNTRUSTED

from vikingfs import Workspace


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def kept(release, root, tmp_path):
    """Unpacks both workspaces, the full one where `root` is, and gives what their user kept."""
    with loopback_model() as model:
        unpack(release / "workspaces.tar.gz", tmp_path, model.url)
        yield json.loads((tmp_path / "kept.json").read_text())


@pytest.fixture
def ws(kept, root):
    with Workspace(root) as opened:
        yield opened


@pytest.fixture
def external(kept, tmp_path):
    with Workspace(tmp_path / "plain", state_dir=tmp_path / "state", sidecars=False) as opened:
        yield opened


def files_in(top):
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def assert_answers(ws, calls):
    for call in calls:
        assert answer(ws, call) == call["answer"], (call["verb"], call["arguments"])


def test_everything_reads_back_before_and_after_a_sync(release, ws, external):
    answers = recorded(release, "answers")
    for workspace, calls in (ws, answers["full"]), (external, answers["external"]):
        assert_answers(workspace, calls)
        workspace.sync(chat=False)
        assert_answers(workspace, calls)


def test_opening_and_syncing_changes_nothing_that_was_stored(kept, tmp_path, root):
    before = files_in(tmp_path)
    for place, options in (root, {}), (tmp_path / "plain", {"state_dir": tmp_path / "state", "sidecars": False}):
        with Workspace(place, **options) as ws:
            assert ws.sync(chat=False).skipped == []
            ws.recap()
            ws.sync(chat=False, rehash=True)
    after = files_in(tmp_path)
    changed = [name for name in before if after.get(name) != before[name]]
    assert [name for name in changed if name not in kept["derived"] and not name.endswith("/.gitignore")] == []
    assert not (tmp_path / "plain/.vikingfs").exists() and not (tmp_path / "plain/.abstract.md").exists()

    # A sidecar is redone only when the text that it is made from is another. That protects those that a model wrote.
    inputs = re.compile(rb"inputs=\w+ -->")
    redone = [name for name in changed if inputs.search(before[name]) and name in after]
    assert [name for name in redone if inputs.findall(before[name]) == inputs.findall(after[name])] == []


def test_what_a_person_or_the_model_wrote_is_still_told_from_what_was_generated(ws):
    ws.sync(chat=False)
    assert {pin.uri for pin in ws.status().pinned} == {f"viking://{path}" for path in PINNED}
    assert ADDITION in ws.abstract("yard") and ADDITION in ws.overview("plans")
    assert ws.abstract("boats/hull.md").startswith(OPENING) and ws.abstract("boats/mast.md") == "The spruce mast."
    searched = " ".join(found(ws, ADDITION, under="sessions"))
    assert "/summary-" in searched and "sessions/ladder/1/" in searched


def test_the_settings_still_hold(ws):
    ws.sync(chat=False)
    assert found(ws, "adze") == ["yard/tools.rst"] and ws.grep("Not for the index") == []
    first, *_, last = ws.memory.list()
    assert first.in_snapshot and not last.in_snapshot


def test_a_session_that_is_sent_again_gains_only_what_is_new(ws, kept):
    for session, (messages, about) in kept["sessions"].items():
        assert ws.session.add(session, messages, **about).added == 0, session
        assert ws.session.show(session).messages == [m for m in messages if m["content"] != DELETED]
    before, messages = ws.session.show("two-days"), [*kept["sessions"]["two-days"][0]]
    messages.append({"role": "user", "content": "Bring spoons."})
    committed = ws.session.commit("two-days", messages, wait=False)
    assert (committed.uri, committed.added) == (before.uri, 1) and ws.session.show("two-days").messages == messages
    assert committed.summary.startswith(before.summary)
    assert [fact.text for fact in ws.fact.list(status="all")].count("I live in Varrow.") == 1


def test_an_import_that_is_repeated_brings_nothing_back(ws, tmp_path):
    for again in ws.import_from("openclaw", tmp_path / "sources/openclaw"), ws.add(tmp_path / "sources/papers"):
        assert (again.added, again.updated, again.failed) == ({}, {}, []) and again.unchanged
    (tmp_path / "sources/papers/lease.md").write_text("The lease was renewed.\n")
    assert ws.add(tmp_path / "sources/papers").updated == {"files": 1}


def test_versions_can_be_restored(ws, external):
    versions = {version.action: version.id for version in ws.history("plans/launch-day.md")}
    for action, text in ("write", "Launch in April.\n"), ("restore", "Launch in June.\n"):
        ws.restore("plans/launch-day.md", versions[action])
        assert ws.read("plans/launch-day.md") == text
    ws.restore("attic")
    ws.restore("plans/scrapped.md")
    assert ws.read("attic/deep/sails.md") == "One tan mainsail.\n" and "ketch" in ws.read("plans/scrapped.md")
    external.restore("tide.md")
    assert external.read("tide.md") == "High water is at noon.\n"


def test_a_trust_mark_still_unmasks_its_text_and_no_other(ws, external):
    assert TRUSTED in ws.recall("foghorn drill").text and TRUSTED in external.recall("sound the foghorn").text
    masked = ws.recall("dinghy drill").text
    assert "dinghy drill" in masked and UNTRUSTED not in masked


def test_the_review_packet_can_be_applied(ws, kept):
    given = kept["answer"]
    assert ws.review.apply(given).applied
    assert ws.fact.show(given["promote"][0]).status == "active" and ws.peer.show("ilse").card == ["Runs the yard."]
    assert ws.session.show(given["sessions"][0]["id"]).summary.startswith(given["sessions"][0]["summary"])


def test_people_and_entries_can_be_changed(ws, root):
    (old,) = (fact for fact in ws.fact.list("discord:12") if "licence" in fact.text)
    new = ws.fact.add("telegram:4711", "Has a master's ticket.", supersedes=old.id)
    assert (new.subject, ws.fact.show(old.id).superseded_by) == ("ilse", new.id)
    ws.peer.alias("crew", "signal:99")
    assert [fact.text for fact in ws.fact.list("crew")] == ["Delivers the timber."]
    ws.memory.replace("coffee", "Takes tea.", "user")
    assert (root / "user/USER.md").read_text(encoding="utf-8").startswith("Takes tea.\n§\nWorks from six,\n")


def test_a_running_session_is_not_given_a_note_twice(kept, cli):
    def added(session):
        return cli("hook", "claude-code", stdin=json.dumps(kept["asked"] | {"session_id": session})).stdout

    assert "mast.md" in added("another") and "mast.md" not in added(kept["asked"]["session_id"])


def test_the_stored_token_has_its_limits(kept, served):
    api = served().with_token(kept["secret"])
    assert "larch" in api.get("/api/v1/read", params={"uri": "boats/hull.md"}).json()["text"]
    assert api.get("/api/v1/read", params={"uri": "yard/tools.rst"}).status_code == 403
    assert api.post("/api/v1/write", json={"uri": "boats/new.md", "text": "x"}).status_code == 403
