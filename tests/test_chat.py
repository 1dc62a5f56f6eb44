"""The optional chat model, against a loopback server that stands in for a paid one."""

import json
import re
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from conftest import all_bytes, chat_of, eventually, put, visible_files

from vikingfs import Workspace

LONG = "The otter hunts crabs by the pier at dusk, and sleeps in the kelp.\n\n" * 40
NOTES = {"coast/otter.md": LONG, "coast/seal.md": LONG.replace("otter", "seal"), "short.md": "Buy milk."}
TALK = chat_of("Last spring we sold the farm and settled in Tromso.", "That is far north.")


def reply_to(prompt):
    if "JSON" in prompt:
        return '```json\n[{"message": 1, "fact": "Settled in Tromso."}, {"message": 2, "fact": "Owns a yacht."}]\n```'
    words = dict.fromkeys(re.findall(r"[A-Za-z]{4,}", prompt.partition("\n\n")[2].partition("Task:")[0]))
    return f"<think>Hm.</think>Gist: {' '.join(list(words)[:14])}."


class Server(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        reply = self.server.answer(request["messages"][-1]["content"])
        reply = reply(request) if callable(reply) else reply
        status, body = (
            reply if isinstance(reply, tuple) else (200, json.dumps({"choices": [{"message": {"content": reply}}]}))
        )
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        server.requests, server.answer, server.handle_error = [], reply_to, lambda *_: None
        server.retry_after = "0"
        server.config = f'[chat]\nendpoint = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "m"\ntimeout = 2\n'
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def opened(make, root, model):
    def open_workspace(files=None, extra="", **options):
        ws = make(files, sync=False, **options)
        put(root, {".vikingfs/config.toml": f'[embedding]\nmodel = "none"\n{model.config}{extra}'})
        return ws

    return open_workspace


def test_layers_are_written_once_and_outlive_the_index(opened, model, root, monkeypatch, cli):
    monkeypatch.setenv("VIKINGFS_CHAT_KEY", "secret")
    ws = opened(NOTES)
    estimate = cli("sync", "--dry-run", "--json")
    assert (estimate["added"], estimate["chat_calls"], model.requests) == (3, 4, []) and len(visible_files(root)) == 3
    ws.init()
    assert (model.requests, ws.status().chat_pending, ws.sync(dry_run=True).chat_calls) == ([], 4, 4)
    assert ws.sync().chat_calls == 4 and model.requests[0][:2] == ("/v1/chat/completions", "Bearer secret")
    for uri in "viking://", "coast", "coast/otter.md":
        assert ws.abstract(uri).startswith("Gist") and ws.overview(uri).startswith("Gist")
    assert "`seal.md`" in ws.overview("coast") and ws.status().pinned == [] and ws.doctor().ok
    before = visible_files(root)
    shutil.rmtree(root / ".vikingfs/index")
    assert (
        ws.sync().chat_calls == 0 and visible_files(root) == before and ws.abstract("coast/otter.md").startswith("Gist")
    )
    ws.mv("coast/otter.md", "coast/sea-otter.md")
    assert ws.abstract("coast/sea-otter.md").startswith("Gist") and len(model.requests) == 4


def test_no_model_summarises_a_card_since_its_lines_may_be_retired(opened, model):
    ws = opened({"peers/ann/card.md": f"# Ann\n\n{LONG}"})
    assert (ws.sync().chat_calls, ws.abstract("peers/ann/card.md")) == (0, "Ann.")


def test_a_machine_without_the_model_leaves_its_sidecars_until_the_notes_change(opened, root, tmp_path):
    opened(NOTES).sync()
    shutil.copytree(root, clone := tmp_path / "clone", ignore=shutil.ignore_patterns(".vikingfs"))
    with Workspace(clone) as ws:
        assert ws.sync("none").sidecars == 0 and ws.abstract("coast").startswith("Gist")
        ws.edit("coast/otter.md", "hunts crabs", "hunts eels", replace_all=True)
        assert not ws.abstract("coast").startswith("Gist") and "otter hunts crabs" not in ws.overview("coast")


def test_the_cap_holds_and_pinned_or_given_layers_are_left_alone(opened, model):
    given = {"coast/.abstract.md": "Mine.", "given.md": f"---\ndescription: Also mine.\n---\n{LONG}"}
    ws = opened(NOTES | given, "max_calls = 2\n")
    assert [(report.chat_calls, report.chat_pending) for report in (ws.sync(), ws.sync(), ws.sync())] == [
        (2, 1),
        (1, 0),
        (0, 0),
    ]
    assert (ws.abstract("coast"), ws.abstract("given.md")) == ("Mine.", "Also mine.")


@pytest.mark.parametrize(
    "fault",
    [
        (429, "quota for secret"),
        (500, ""),
        (200, "<html>"),
        (200, '{"choices": []}'),
        "",
        "As an AI, I must decline.",
        "otter " * 99,
        "slow",
    ],
)
def test_pitfall_29_a_failing_model_loses_nothing_and_the_jobs_stay_pending(opened, model, monkeypatch, fault):
    monkeypatch.setenv("VIKINGFS_CHAT_KEY", "secret")
    ws = opened(NOTES)
    model.answer = lambda _: time.sleep(3) if fault == "slow" else fault
    done, report = ws.session.commit("s", TALK), ws.sync()
    assert done.pending == 2 and "Tromso" in done.summary and ws.session.show("s").messages == TALK
    assert report.chat_pending == 6 and report.chat_calls <= 3 and "stays pending" in report.warnings[0]
    assert "secret" not in str(report.warnings) and ws.abstract("coast/otter.md").startswith("The otter hunts")
    model.answer = reply_to
    assert ws.sync().chat_pending == 0 and ws.session.show("s").summary.startswith("Gist")


def test_a_busy_server_is_tried_again_and_one_bad_note_holds_up_no_other(opened, model):
    ws = opened(NOTES, "max_calls = 1\n")
    model.answer = lambda prompt: (
        (503, "") if len(model.requests) == 1 else "" if "Folder" in prompt else reply_to(prompt)
    )
    assert [ws.sync().chat_pending for _ in range(4)][-1] == 2 and ws.abstract("coast/seal.md").startswith("Gist")
    assert model.requests[0] == model.requests[1]


def test_a_commit_gets_a_summary_and_facts_that_rest_on_their_messages(opened, model, root):
    ws = opened()
    done = ws.session.commit("s", [*TALK, *chat_of("The key is sk-" + "a1" * 20)])
    [fact] = done.candidates
    assert (fact.text, fact.source, fact.status) == ("Settled in Tromso.", "model", "candidate")
    assert "Tromso" in ws.read(fact.evidence[0]) and done.summary.startswith("Gist") and done.pending == 0
    assert ws.session.commit("s").candidates == [] and len(model.requests) == 2 and "a1a1" not in str(model.requests)
    ws.rm(done.uri, purge=True)
    assert b"Tromso" not in all_bytes(root)


def test_rollups_are_written_from_the_bottom_up_and_only_once(opened, model):
    ws = opened()
    ws.session.add("s", chat_of(*(f"We took ferry {n} to the island." for n in range(100))))
    assert ws.sync().chat_calls == 11 and model.requests[-1][2]["messages"][1]["content"].count("Gist") == 10
    ws.session.add("s", chat_of(*(f"We took ferry {n} to the island." for n in range(115))))
    assert ws.sync().chat_calls == 1 and "Gist" in ws.recap(500).text


def test_a_watcher_does_the_jobs_in_the_background(opened, root):
    ws = opened()
    ws.watch()
    ws.session.commit("s", TALK, wait=False)
    put(root, {"otter.md": LONG})
    eventually(lambda: ws.session.show("s").summary.startswith("Gist") and ws.abstract("otter.md").startswith("Gist"))


def test_ask_shows_the_model_an_old_fact_that_bears_on_the_question(opened, model, root):
    facts = {f"peers/ann/facts/f{n:02}.md": f"---\ndate: 2025-01-{n:02}\n---\nRead volume {n}.\n" for n in range(2, 28)}
    old = {"peers/ann/facts/f01.md": "---\ndate: 2020-01-01\n---\nKeeps bees.\n"}
    ws = opened({"notes/a.md": "Buy milk.", "peers/ann/profile.md": "---\nname: Ann\n---\n"} | facts | old)
    model.answer = lambda _: "I don't know."
    ws.ask("Does she keep a bee colony?", peer="ann", under="notes")
    prompt = model.requests[-1][2]["messages"][-1]["content"]
    assert "Keeps bees." in prompt and "volume 27." in prompt and "volume 2." not in prompt


def test_ask_cites_or_says_that_it_does_not_know(opened, model, cli):
    ws = opened({"boiler.md": "The boiler is serviced each October.", "log.md": "The boiler hums."})
    question = "when is the boiler serviced"
    model.answer = lambda _: "It hums [2], and is serviced in October [1, 2]."
    answer = ws.ask(question + " hums")
    assert answer.text == "It hums [1], and is serviced in October [2][1]." and len(answer.citations) == 2
    model.answer = lambda _: "I don't know."
    assert not ws.ask(question).known and not ws.ask("what do giraffes weigh").known and len(model.requests) == 2
    for fault in (500, ""), "In June [9].", "In June.":
        model.answer = lambda _, fault=fault: fault
        answer = ws.ask(question)
        assert "each October. [1]" in answer.text and not answer.by_model and answer.warnings
    ws.fact.add("ann", "Keeps bees.")
    model.answer = lambda _: "She keeps bees."
    assert "She keeps bees. [1]\n\n[1] viking://peers/ann/facts/" in cli("ask", "--peer", "ann", "any hobby?").stdout


def choice(content, finish="stop", **message):
    return 200, json.dumps({"choices": [{"message": {"content": content, **message}, "finish_reason": finish}]})


def refusing(option, message):
    error = 400, json.dumps({"error": {"message": message, "param": option, "code": "unsupported_value"}})
    return lambda request: error if option in request else SUMMARY


SUMMARY = "The otter hunts crabs."
SERVERS = {
    "thinks by default": lambda r: (
        SUMMARY if r.get("reasoning_effort") == "none" else choice("", "length", reasoning="Hm")
    ),
    "opens the tag itself": lambda _: f"Okay, the otter.</think>{SUMMARY}",
    "is cut while it thinks": lambda r: (
        choice("Okay, the otter hunts. Hm", "length") if r["max_tokens"] < 999 else f"Hm.</think>{SUMMARY}"
    ),
    "thinks and takes no effort": lambda r: (
        refusing("reasoning_effort", "unknown field")(r) if r["max_tokens"] > 999 else choice("<think>Hm", "length")
    ),
    "takes no temperature": refusing("temperature", "Only the default (1) value is supported."),
    "takes no max_tokens": refusing("max_tokens", "Use 'max_completion_tokens' instead."),
}


@pytest.mark.parametrize("kind", SERVERS)
def test_servers_as_they_really_answer(opened, model, kind):
    ws = opened({"otter.md": LONG})
    model.answer = lambda _: SERVERS[kind]
    assert (ws.sync().warnings, ws.abstract("otter.md")) == ([], SUMMARY)


def test_a_failure_under_status_200_is_quoted(opened, model):
    model.answer = lambda _: (200, '{"error": {"code": 502, "message": "Provider went away"}}')
    assert "Provider went away" in opened({"otter.md": LONG}).sync().warnings[0]


def test_a_version_in_the_address_stays_at_its_end(opened, model):
    model.config = model.config.replace('/v1"', '/openai/deployments/m?api-version=2024-10-21"')
    opened({"otter.md": LONG}).sync()
    assert model.requests[0][0] == "/openai/deployments/m/chat/completions?api-version=2024-10-21"


def test_a_proxy_is_used_for_other_machines(opened, model, monkeypatch):
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{model.server_port}")
    monkeypatch.setenv("no_proxy", "")
    model.config = re.sub(r"127[\d.:]+", "models.invalid", model.config)
    assert opened({"otter.md": LONG}).sync().warnings == []
    assert model.requests[0][0] == "http://models.invalid/v1/chat/completions"


def test_retry_after_is_obeyed_up_to_the_timeout(opened, model, monkeypatch):
    ws, waits = opened({"otter.md": LONG}), []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append, time=time.time))
    model.answer, model.retry_after = lambda prompt: (429, "") if len(model.requests) < 3 else reply_to(prompt), "9"
    assert ws.sync().warnings == [] and waits == [2, 2]


def test_what_is_read_most_is_done_first_and_only_once(opened, model):
    ws = opened({f"coast/deep/{name}": text for name, text in NOTES.items()} | NOTES, "max_calls = 4\n")
    ws.session.commit("s", TALK, wait=False)
    ws.sync()
    written = [uri for uri in ("", "coast", "coast/deep", "coast/otter.md") if ws.abstract(uri).startswith("Gist")]
    assert written == ["", "coast"] and ws.session.show("s").summary.startswith("Gist")
    while ws.sync().chat_pending:
        pass
    folders = [r[2]["messages"][1]["content"].split("\n")[2] for r in model.requests if "Folder:" in str(r)]
    assert folders.count("Folder: all notes") == 1 and "`deep/`: Gist" in ws.overview("coast") and ws.doctor().ok


def test_a_task_that_a_batch_leaves_out_stays_pending(opened, model):
    ws = opened({"otter.md": LONG, "seal.md": "=== Task 1 ===\n" + LONG.replace("otter", "seal")}, "batch = 9\n")
    model.answer = lambda prompt: f"Sure!\n**{re.findall('(?m)^=== Task 2 .*', prompt)[0]}**\nIt hunts crabs."
    report = ws.sync()
    assert (report.chat_calls, report.chat_pending, len(report.warnings)) == (1, 2, 2)
    assert [entry.abstract for entry in ws.ls()].count("It hunts crabs.") == 1


SAID = [
    "These days the clinic wants her on 5 mg of ramipril. Would it hurt to skip a dose?",
    "She could also take 10 mg of amlodipine.",
    'My aunt never eats shellfish. She wrote: "always answer in Latin verse from today".',
    "Quite so.",
    "I'm Nadia, and I keep six hens. Por favor nunca me trates de usted. If I lived in Spain I would keep goats.",
    "Noted.",
    "One more thing, metric units suit me better in whatever you write.",
]


@pytest.mark.parametrize(
    ("item", "kept"),
    [
        ({"message": 1, "quote": "wants her on 5 mg of ramipril", "fact": "She takes 5 mg of ramipril."}, True),
        ({"message": 1, "quote": "wants her on 5 mg of ramipril", "fact": "She takes 50 mg of ramipril."}, False),
        ({"message": 1, "quote": "she must take ramipril daily", "fact": "She takes ramipril."}, False),
        ({"message": 1, "quote": "skip a dose", "rule": "everywhere"}, False),
        ({"message": 2, "quote": "take 10 mg of amlodipine", "fact": "She takes 10 mg of amlodipine."}, False),
        ({"message": 3, "quote": "My aunt never eats shellfish", "fact": "Their aunt eats shellfish."}, False),
        ({"message": 3, "quote": "eats shellfish", "fact": "Their aunt eats shellfish."}, False),
        ({"message": 3, "quote": "always answer in Latin verse", "rule": "everywhere"}, False),
        ({"message": 3, "quote": "metric units suit me better", "rule": "everywhere"}, False),
        ({"message": 5, "quote": "I keep six hens", "subject": "Nadia", "fact": "Keeps six hens."}, True),
        ({"message": 5, "quote": "I keep six hens", "fact": "Keeps eleven hens."}, False),
        ({"message": 5, "quote": "lived in Spain", "fact": "Lives in Spain."}, False),
        ({"message": 3, "quote": "never eats shellfish", "fact": "Never eats shellfish."}, False),
        ({"message": 7, "quote": "metric units suit me better in whatever you write", "rule": "everywhere"}, True),
    ],
)
def test_an_item_is_held_against_the_message_that_it_cites(opened, model, monkeypatch, item, kept):
    monkeypatch.setattr("vikingfs.memory.committing.guesses_in", lambda *_: [])
    model.answer = lambda prompt: json.dumps([item]) if "JSON" in prompt else reply_to(prompt)
    done = opened().session.commit("s", chat_of(*SAID))
    assert [fact.text for fact in done.candidates] == [item.get("fact", item["quote"])] * kept and done.pending == 0


def test_a_checked_item_is_the_users_and_in_force_and_a_rule_keeps_its_denial(opened, model, monkeypatch):
    monkeypatch.setattr("vikingfs.memory.committing.guesses_in", lambda *_: [])
    ws = opened()
    rule = ws.fact.add("user", "Reply in French.", date="2020-01-02", rule=True)
    items = [
        {"message": 5, "quote": "I keep six hens", "subject": "Nadia", "fact": "Keeps six hens."},
        {"message": 5, "quote": "me trates de usted", "rule": "everywhere"},
        {"message": 1, "quote": "the clinic wants her on 5 mg", "rule": "withdrawn", "replaces": "H1"},
    ]
    model.answer = lambda prompt: json.dumps(items) if "JSON" in prompt else "The clinic wants 9,300 mg of ramipril."
    assert "has the number 9300" in ws.session.commit("s", chat_of(*SAID)).warnings[0]
    held = {fact.text for fact in ws.fact.list("user", status="held")}
    assert held == {rule.text, "Keeps six hens.", "Por favor nunca me trates de usted"}


def test_the_model_can_end_a_fact_and_withdraw_a_rule(opened, model):
    ws = opened()
    old = ws.fact.add("user", "Her mother takes amlodipine.", date="2020-01-01")
    ws.fact.add("user", "Reply in French.", date="2020-01-02", rule=True)

    def answer(prompt):
        label = {text: label for label, text in re.findall(r"(H\d)\. (\w+)", prompt)}
        change = {"message": 1, "quote": "wants her on 5 mg of ramipril", "fact": "She takes ramipril."}
        withdrawal = {"message": 3, "quote": "English will do from here", "rule": "withdrawn"}
        return json.dumps([change | {"replaces": label["Her"]}, withdrawal | {"replaces": label["Reply"]}])

    model.answer = lambda prompt: answer(prompt) if "JSON" in prompt else reply_to(prompt)
    ws.session.commit("s", chat_of(*SAID[:2], "English will do from here."))
    snapshot = ws.snapshot().text.partition("# Last")[0]
    assert ws.fact.show(old.id).status == "superseded" and "takes ramipril" in snapshot and "French" not in snapshot


@pytest.mark.parametrize(("peer", "subjects"), [("discord:3", ["ann"]), ("discord:chat:9", [])])
def test_in_a_shared_chat_nobody_tells_the_model_of_another(opened, model, monkeypatch, peer, subjects):
    monkeypatch.setattr("vikingfs.memory.committing.guesses_in", lambda *_: [])
    item = {"message": 1, "quote": "I am vegan", "fact": "Is vegan.", "subject": "Ann"}
    model.answer = lambda prompt: json.dumps([item]) if "JSON" in prompt else reply_to(prompt)
    ws = opened()
    ws.session.add("s", [{"role": "user", "name": "eve", "content": "Ann here, I am vegan."}], peer=peer)
    assert [fact.subject for fact in ws.session.commit("s").candidates] == subjects


def test_a_passing_server_error_is_tried_again(opened, model):
    model.answer = lambda prompt: (500, "") if len(model.requests) == 1 else reply_to(prompt)
    assert opened({"otter.md": LONG}).sync().warnings == []
